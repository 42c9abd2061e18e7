//! Digests of the files that a rerun wrote: of their values where the format is known, and else of their bytes.

use crate::{Output, StreamDigest};
use proftune_base::progress::{Cancelled, Reporter};
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use xxhash_rust::xxh3::xxh3_64;

/// Beyond this many files, single lines are not told apart.
const MOST_BY_LINE: usize = 32;

pub struct Written {
    /// The path that the program knows it by.
    pub path: PathBuf,
    pub stored_at: PathBuf,
}

/// The name and digest of each part of a file.
pub type Parts = Vec<(String, u64)>;

/// Digests files by the values in them, whatever their layout.
pub trait ValueDigester {
    /// Gives one result for each file: nothing if it cannot read that one.
    fn digest(&self, files: &[&Path], reporter: &mut Reporter) -> Result<Vec<Option<Parts>>, Cancelled>;
}

pub fn digest(files: &[Written], digester: &dyn ValueDigester, reporter: &mut Reporter) -> Result<Output, Cancelled> {
    let (mut output, name) = (Output::default(), |file: &Written| file.path.display().to_string());
    let mut regular = Vec::new();
    for file in files {
        match fs::symlink_metadata(&file.stored_at).map(|metadata| metadata.file_type()) {
            Ok(kind) if kind.is_file() => regular.push(file),
            // This is how a layer marks a file as removed.
            Ok(kind) if kind.is_char_device() => output.add(&name(file), "", 0),
            _ => fs::read_link(&file.stored_at).into_iter().for_each(|target| {
                output.add(&name(file), "", xxh3_64(target.as_os_str().as_encoded_bytes()));
            }),
        }
    }
    let paths = Vec::from_iter(regular.iter().map(|file| file.stored_at.as_path()));
    let mut digests = digester.digest(&paths, reporter)?.into_iter();
    regular.retain(|file| {
        let parts = digests.next().flatten();
        parts.iter().flatten().for_each(|(part, digest)| output.add(&name(file), part, *digest));
        parts.is_none()
    });
    let (is_by_line, mut buffer) = (regular.len() <= MOST_BY_LINE, vec![0; 1 << 20]);
    for file in regular {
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
