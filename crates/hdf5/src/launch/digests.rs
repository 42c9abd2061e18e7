//! Digests HDF5 files by their values, with the program's own libhdf5.

use crate::worker::{Failure, Installation, Worker};
use proftune_base::files::is_hdf5;
use proftune_base::progress::{Cancelled, Reporter};
use proftune_experiment::rerun::{Parts, ValueDigester};
use proftune_wire::worker::Request;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub struct Hdf5Digester {
    /// The program opened files with each of these.
    pub libraries: BTreeSet<PathBuf>,
}

fn unless_cancelled<T>(result: Result<T, Failure>) -> Result<Option<T>, Cancelled> {
    if let Err(Failure::Cancelled) = result { Err(Cancelled) } else { Ok(result.ok()) }
}

impl ValueDigester for Hdf5Digester {
    fn digest(&self, files: &[&Path], reporter: &mut Reporter) -> Result<Vec<Option<Parts>>, Cancelled> {
        let mut results = vec![None; files.len()];
        for library in &self.libraries {
            let (installation, mut worker) =
                (Installation { library: library.clone(), ..Installation::default() }, None);
            for (&file, parts) in
                files.iter().zip(&mut results).filter(|(file, parts)| parts.is_none() && is_hdf5(file))
            {
                if worker.as_mut().is_none_or(Worker::has_ended) {
                    worker = unless_cancelled(Worker::start(&installation, false, reporter))?;
                }
                let Some(worker) = &mut worker else { break };
                *parts = unless_cancelled(worker.ask(&Request::Digest { file: file.into() }, reporter))?;
            }
        }
        Ok(results)
    }
}
