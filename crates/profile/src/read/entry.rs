//! A file or folder in the folder of a profile.

use std::path::PathBuf;

pub struct Entry {
    /// In lower case, without `.gz`.
    pub name: String,
    pub path: PathBuf,
    pub is_folder: bool,
}
