//! Linux perf: `perf.data`, the stream that `profile record` takes from perf, and the text of `perf script`.

mod address_space;
mod binaries;
mod container;
pub mod events;
mod samples;
pub mod script;
mod summarise;
mod unwind;

use super::fault::Fault;
use super::input::Input;
use super::tree::{CallTree, Routine};
use crate::group::PYTHON;
pub use binaries::map_of_compiled_code;
use container::{Container, MAGIC};
use samples::Samples;
use std::fs::File;
use std::io::{BufReader, Cursor, Read};
use std::path::Path;
pub use summarise::Detail;

/// The field for the time from a run's start to its end. A sampler sees only the time on a processor.
#[doc(hidden)]
pub const WALL_SECONDS: &str = "Wall Seconds";
const KERNEL_MODULE: &str = "[kernel.kallsyms]";

pub fn recognises(head: &[u8]) -> bool {
    head.starts_with(MAGIC)
}

/// `module` may be empty.
pub fn routine_of_symbol(symbol: &str, module: &str) -> Routine {
    // Python names its frames `py::function:file`.
    if let Some((name, file)) = symbol.strip_prefix("py::").and_then(|rest| rest.split_once(':')) {
        return Routine::named(name).at(file, 0).in_groups(&[PYTHON]);
    }
    match symbol {
        "" | "[unknown]" => Routine::unnamed_in(module),
        // The version, as in `memcpy@@GLIBC_2.14`, is no part of the name.
        _ if !module.is_empty() && !symbol.ends_with("@plt") && !symbol.contains(' ') => {
            Routine::named(symbol.split('@').next().unwrap_or(symbol)).in_module(module)
        }
        _ => Routine::named(symbol).in_module(module),
    }
}

fn read_records(container: Container, detail: Detail, tree: &mut CallTree) -> Result<Vec<i32>, Fault> {
    let mut samples = Samples::new(detail);
    let (header, result) = container.each_record(|header, record| samples.add(header, record));
    let processes = summarise::into_tree(samples, &header, tree)?;
    result.map(|()| processes)
}

/// Reads what `perf record -o -` writes, to its end. Gives the ids of the processes.
pub fn read_stream(stream: impl Read, detail: Detail, tree: &mut CallTree) -> Result<Vec<i32>, Fault> {
    read_records(Container::of_stream(BufReader::with_capacity(1 << 16, stream))?, detail, tree)
}

pub fn read(input: Input, path: &Path, tree: &mut CallTree) -> Result<(), Fault> {
    if Container::is_stream(input.head()) {
        return read_stream(input, Detail::Full, tree).map(drop);
    }
    // The events' names and the binaries' ids come after the samples, so the source must be able to seek.
    let (watch, mut magic) = (input.watch(), [0; MAGIC.len()]);
    let plain = path.is_file().then(|| File::open(path).ok()).flatten();
    let container = match plain.filter(|mut file| file.read_exact(&mut magic).is_ok() && magic == *MAGIC) {
        Some(file) => Container::of_file(file, watch)?,
        None => Container::of_file(Cursor::new(input.whole()?), watch)?,
    };
    read_records(container, Detail::Full, tree).map(drop)
}
