//! Lets `Trial::open` read a recording, as the figures of its replay.
//!
//! It is in this crate because a static link takes only the objects that a program refers to.

use crate::cache::{self, Recording, RecordingError};
use crate::profile::{Error, FolderReader, Trial};
use crate::progress::OnProgress;
use std::path::Path;

inventory::submit!(FolderReader { recognises: cache::is_recording, read });

fn read(path: &Path, on_progress: OnProgress) -> Result<Trial, Error> {
    let trial = Recording::open(path).map_err(Into::into).and_then(|recording| recording.trial(on_progress));
    trial.map_err(|error| match error {
        cache::Error::Cancelled => Error::Cancelled,
        cache::Error::Recording(RecordingError::Memory(error)) => error.into(),
        error => Error::Format { path: path.into(), line: None, message: error.to_string() },
    })
}
