//! Runs the digester, whose source is in `digester/`.

use super::child;
use super::install::{self, Embedded};
use crate::progress::{Cancelled, Reporter};
use std::io::{BufRead, BufReader, Seek};
use std::path::Path;
use std::process::{Command, Stdio};

const DIGESTER: Embedded =
    Embedded { name: "proftune-digester", bytes: include_bytes!(concat!(env!("OUT_DIR"), "/digester")) };
/// Keeps the command line short.
const FILES_AT_ONCE: usize = 256;

/// The name and digest of each part of a file, or nothing if the library cannot read it.
type Parts = Option<Vec<(String, u64)>>;

/// Gives one result for each file.
pub fn digest_hdf5_files(library: &Path, files: &[&Path], reporter: &mut Reporter) -> Result<Vec<Parts>, Cancelled> {
    let mut results = vec![None; files.len()];
    for (files, results) in files.chunks(FILES_AT_ONCE).zip(results.chunks_mut(FILES_AT_ONCE)) {
        let (Ok(digester), Ok(mut printed)) = (install::install(&DIGESTER), tempfile::tempfile()) else { break };
        let mut command = Command::new(digester);
        command
            .arg(library)
            .args(files)
            .env("HDF5_USE_FILE_LOCKING", "FALSE")
            .stdin(Stdio::null())
            .stderr(Stdio::null());
        command.stdout(printed.try_clone().map_or(Stdio::null(), Into::into));
        if let Err(child::Error::Cancelled) = child::run(&mut command, reporter) {
            return Err(Cancelled);
        }
        let (_, mut parts) = (printed.rewind(), Vec::new());
        for line in BufReader::new(printed).lines().map_while(Result::ok) {
            match Vec::from_iter(line.splitn(3, ' '))[..] {
                [_, digest, part] => parts.extend(digest.parse().map(|digest| (part.to_owned(), digest))),
                [number, "end"] => {
                    let result = number.parse().ok().and_then(|number: usize| results.get_mut(number));
                    result.map(|result| result.replace(std::mem::take(&mut parts)));
                }
                _ => {}
            }
        }
    }
    Ok(results)
}
