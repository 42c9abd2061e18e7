//! The digester: `digester LIBHDF5 FILE...` prints digests of the values in HDF5 files, whatever their layout.
//!
//! It is a process of its own so that it can use the very library that wrote the files, and so that a crash in that
//! library harms no one. For each file that it can read, it prints lines of `NUMBER DIGEST PART`, with the file's
//! number from 0, and then `NUMBER end`.

mod hdf5;
mod objects;
mod values;

use std::ffi::CString;
use std::io::{self, Write};
use std::os::unix::ffi::OsStringExt;

fn main() -> io::Result<()> {
    let mut words = std::env::args_os().skip(1).flat_map(|word| CString::new(word.into_vec()));
    let library = words.next().and_then(|path| hdf5::Library::load(&path)).ok_or(io::ErrorKind::NotFound)?;
    for (number, path) in words.enumerate() {
        if let Some(parts) = objects::digest_file(&library, &path) {
            let lines = parts
                .iter()
                .map(|(part, digest)| format!("{number} {digest} {}\n", part.replace(char::is_control, " ")));
            io::stdout().write_all((String::from_iter(lines) + &format!("{number} end\n")).as_bytes())?;
        }
    }
    Ok(())
}
