//! Lets `Trial::open` read a recording, as the figures of its replay.

use crate::{Recording, RecordingError};
use proftune_base::progress::OnProgress;
use proftune_profile::{Error, FOLDER_READER, FolderReader, Trial};
use std::path::Path;

#[doc(hidden)]
pub extern "C" fn open_recordings_as_trials() {
    FOLDER_READER.get_or_init(|| FolderReader { recognises: crate::is_recording, read });
}

fn read(path: &Path, on_progress: OnProgress) -> Result<Trial, Error> {
    let trial = Recording::open(path).map_err(Into::into).and_then(|recording| recording.trial(on_progress));
    trial.map_err(|error| match error {
        crate::Error::Cancelled => Error::Cancelled,
        crate::Error::Recording(RecordingError::Memory(error)) => error.into(),
        error => Error::Format { path: path.into(), line: None, message: error.to_string() },
    })
}
