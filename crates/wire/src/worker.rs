//! What the library asks of the worker, and what that answers. Each message is a line of JSON, on the worker's stdin.
//!
//! A dataset goes by the address of its header, since it may have several names.

use crate::calls::Filter;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;

#[derive(Serialize, Deserialize)]
pub enum Request {
    /// It comes first.
    Load {
        library: OsString,
        plugins: Vec<OsString>,
    },
    /// Gives a name and a digest for each part of the file.
    Digest {
        file: OsString,
    },
    /// Gives a [`Survey`].
    Survey {
        file: OsString,
        names: Vec<Vec<u8>>,
        other_filters: Vec<u64>,
    },
    /// Gives a [`Sample`] for each pipeline, or nothing for one that fails or changes a value.
    Try {
        file: OsString,
        dataset: u64,
        chunk: Vec<u64>,
        pipelines: Vec<Vec<Filter>>,
    },
    Rewrite(Rewrite),
    /// Fails at the first difference.
    Compare {
        file: OsString,
        copy: OsString,
    },
}

#[derive(Serialize, Deserialize)]
pub enum Reply<T> {
    /// The stored bytes that have been compared so far. More replies follow.
    Progress(u64),
    Done(T),
    Failed(String),
}

#[derive(Serialize, Deserialize)]
pub struct Rewrite {
    pub file: OsString,
    /// It is in a folder of its own, where other files may come and go.
    pub copy: OsString,
    pub changes: Vec<(u64, Storage)>,
    /// Whether to use the format of HDF5 1.10.
    pub newer_format: bool,
    /// What the buffers of all processes may take together, where memory is plentiful.
    pub memory: u64,
}

/// How a dataset's values lie in the file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Storage {
    /// It is empty unless the layout is chunked.
    pub chunk: Vec<u64>,
    pub filters: Vec<Filter>,
}

#[derive(Serialize, Deserialize)]
pub struct Survey {
    /// For each name, its dataset if that could be given another layout.
    pub datasets: Vec<Option<Dataset>>,
    /// The filters that the file uses, each with a dataset that has it.
    pub filters: Vec<(Filter, String)>,
    /// Those among them, and among the others asked for, that the worker can both read and write.
    pub loaded_filters: Vec<u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Dataset {
    pub address: u64,
    pub name: String,
    pub extent: Vec<u64>,
    pub element_size: u64,
    pub storage: Storage,
    pub stored_bytes: u64,
    /// The share of its chunks that have been written.
    pub written_share: f64,
    pub needs_chunks: bool,
}

/// What a layout did with some of a dataset's real values.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Sample {
    /// The stored bytes for each byte of values.
    pub stored_share: f64,
    /// The time to load a chunk from memory, divided by its size.
    pub seconds_per_byte: f64,
}
