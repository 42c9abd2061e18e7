//! Runs the digester, which reads HDF5 files with the program's own libhdf5.

use proftune_base::files::is_hdf5;
use proftune_base::process;
use proftune_base::progress::{Cancelled, Reporter};
use proftune_embedded::{DIGESTER, install};
use proftune_experiment::rerun::{Parts, ValueDigester};
use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Keeps the command line short.
const FILES_AT_ONCE: usize = 256;

pub struct Hdf5Digester {
    /// The program opened files with each of these.
    pub libraries: BTreeSet<PathBuf>,
}

impl ValueDigester for Hdf5Digester {
    fn digest(&self, files: &[&Path], reporter: &mut Reporter) -> Result<Vec<Option<Parts>>, Cancelled> {
        let mut results = vec![None; files.len()];
        for library in &self.libraries {
            let unread = files.iter().zip(&mut results).filter(|(file, parts)| parts.is_none() && is_hdf5(file));
            let (paths, slots): (Vec<&Path>, Vec<_>) = unread.map(|(&file, parts)| (file, parts)).unzip();
            slots.into_iter().zip(digest_with(library, &paths, reporter)?).for_each(|(slot, parts)| *slot = parts);
        }
        Ok(results)
    }
}

fn digest_with(library: &Path, files: &[&Path], reporter: &mut Reporter) -> Result<Vec<Option<Parts>>, Cancelled> {
    let mut results = vec![None; files.len()];
    for (files, results) in files.chunks(FILES_AT_ONCE).zip(results.chunks_mut(FILES_AT_ONCE)) {
        let (Ok(digester), Ok(mut printed)) = (install(&DIGESTER), tempfile::tempfile()) else { break };
        let mut command = Command::new(digester);
        command
            .arg(library)
            .args(files)
            .env("HDF5_USE_FILE_LOCKING", "FALSE")
            .stdin(Stdio::null())
            .stderr(Stdio::null());
        command.stdout(printed.try_clone().map_or(Stdio::null(), Into::into));
        if let Err(process::Error::Cancelled) = process::run(&mut command, reporter) {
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
