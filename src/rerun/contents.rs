//! Digests of the files that a rerun wrote: of their values for HDF5 files, and of their bytes for others.

use crate::experiment::{Output, StreamDigest};
use crate::files::is_hdf5;
use crate::inject::digest_hdf5_files;
use crate::progress::{Cancelled, Reporter};
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::FileTypeExt;
use std::path::PathBuf;
use xxhash_rust::xxh3::xxh3_64;

/// Beyond this many files, single lines are not told apart.
const MOST_BY_LINE: usize = 32;

pub struct Written {
    /// The path that the program knows it by.
    pub path: PathBuf,
    pub stored_at: PathBuf,
}

/// `libraries` are the HDF5 libraries that the program uses. What none of them can read is compared by its bytes.
pub fn digest(files: &[Written], libraries: &[PathBuf], reporter: &mut Reporter) -> Result<Output, Cancelled> {
    let (mut output, name) = (Output::default(), |file: &Written| file.path.display().to_string());
    let (mut hdf5, mut others) = (Vec::new(), Vec::new());
    for file in files {
        match fs::symlink_metadata(&file.stored_at).map(|metadata| metadata.file_type()) {
            Ok(kind) if kind.is_file() && is_hdf5(&file.stored_at) => hdf5.push(file),
            Ok(kind) if kind.is_file() => others.push(file),
            // This is how a layer marks a file as removed.
            Ok(kind) if kind.is_char_device() => output.add(&name(file), "", 0),
            _ => fs::read_link(&file.stored_at).into_iter().for_each(|target| {
                output.add(&name(file), "", xxh3_64(target.as_os_str().as_encoded_bytes()));
            }),
        }
    }
    for library in libraries {
        let paths = Vec::from_iter(hdf5.iter().map(|file| file.stored_at.as_path()));
        let mut digests = digest_hdf5_files(library, &paths, reporter)?.into_iter();
        hdf5.retain(|file| {
            let parts = digests.next().flatten();
            parts.iter().flatten().for_each(|(part, digest)| output.add(&name(file), part, *digest));
            parts.is_none()
        });
    }
    let (is_by_line, mut buffer) = (others.len() + hdf5.len() <= MOST_BY_LINE, vec![0; 1 << 20]);
    for file in others.into_iter().chain(hdf5) {
        let mut stream = if is_by_line { StreamDigest::default() } else { StreamDigest::coarse() };
        let Ok(mut opened) = File::open(&file.stored_at) else { continue };
        while let Ok(length @ 1..) = opened.read(&mut buffer) {
            stream.update(&buffer[..length]);
            reporter.tick()?;
        }
        output.add_stream(&name(file), stream);
    }
    Ok(output)
}
