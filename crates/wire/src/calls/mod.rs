//! The call log: what one process's HDF5 calls cost, and what they selected.
//!
//! A log is a row of windows of [`WINDOW`](crate::record::WINDOW) bytes, and starts with [`MAGIC`] and a version. A window
//! holds whole records, then zeros. A record is a head, some 64-bit counters, and a payload, padded to eight bytes. The
//! head is written last, and the counters go on changing in place, so the log of a killed process is whole.
//!
//! Once the run is over, the library packs the records into one zstd frame.
//!
//! A record refers to another by its place among those of that kind. A reader skips the kinds that it does not know,
//! and any counters or fields after those that it knows.

mod counters;
mod payloads;

pub use counters::*;
pub use payloads::*;

/// With the version, it fills three words.
pub const MAGIC: &[u8; 23] = b"proftune log of calls\n\0";
pub const VERSION: u8 = 1;
pub const EXTENSION: &str = "calls";
/// No log is larger.
pub const MOST_BYTES: u64 = 32 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Its payload is the texts: program, working folder, and host.
    Process = 1,
    Timeline,
    /// Its payload is the texts: path as given, and path with links resolved.
    File,
    /// Its payload is the file's place, and the name.
    Dataset,
    /// The payload is a dataset's place and a [`Description`]. The counters are the dataset's lengths.
    Description,
    /// The payload is the place of a dataset that was anonymous, and its name.
    Name,
    /// A program or library on the stack of a site. Its payload is its size, its time of change, and its path.
    Object,
    Site,
    Selection,
    /// An object with many attributes. Its payload is the file's place, and the name.
    AttributeOwner,
    /// Added by the library once the run is over. The payload is a site's place and its [`Source`].
    Source,
    /// A libhdf5 that opened a file. Its payload is the path.
    Library,
    /// The payload is a library's place, and the path of an object that holds a filter which was registered with it.
    FilterCode,
}

impl Kind {
    pub fn of(number: u8) -> Option<Kind> {
        use Kind::*;
        let first = [Process, Timeline, File, Dataset, Description, Name, Object, Site, Selection, AttributeOwner];
        first.into_iter().chain([Source, Library, FilterCode]).find(|&kind| kind as u8 == number)
    }
}

/// The first word of a record. It is never zero.
#[derive(Clone, Copy)]
pub struct Head {
    pub kind: u8,
    pub counters: usize,
    pub payload_bytes: usize,
}

impl Head {
    pub fn word(self) -> u64 {
        u64::from(self.kind) | (self.counters as u64) << 16 | (self.payload_bytes as u64) << 32
    }

    pub fn from_word(word: u64) -> Self {
        Head { kind: word as u8, counters: usize::from((word >> 16) as u16), payload_bytes: (word >> 32) as usize }
    }

    /// Those of the whole record.
    pub fn bytes(self) -> usize {
        8 + 8 * self.counters + self.payload_bytes.next_multiple_of(8)
    }
}

/// The name with a `*` for each number, except in an extension such as `.h5`. It stands for a series of names.
pub fn pattern_of(name: &[u8]) -> Vec<u8> {
    let mut pattern = Vec::with_capacity(name.len());
    for &byte in name {
        let is_in_extension = || [&b".h"[..], b".he", b".hdf", b".nc"].iter().any(|start| pattern.ends_with(start));
        match byte {
            _ if !byte.is_ascii_digit() || is_in_extension() => pattern.push(byte),
            _ if !pattern.ends_with(b"*") => pattern.push(b'*'),
            _ => {}
        }
    }
    pattern
}
