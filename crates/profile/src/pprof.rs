//! The messages of pprof's `profile.proto`, as far as proftune reads and writes them.
//!
//! A text is an index into the table of strings. Other messages are named by their ids, where 0 means none.

use prost::Message;

/// The first comment of a profile that proftune wrote, before its version. The other comments are then metadata.
pub const MARK: &str = "proftune format ";
pub const VERSION: u32 = 1;
/// The label that gives a sample's `NODE.CONTEXT.THREAD` in such a profile.
pub const THREAD: &str = "thread";
/// A field of the run is the comment `KEY: VALUE`, and a thread's is `thread N.C.T: KEY: VALUE`.
pub const SEPARATOR: &str = ":\t";

#[derive(Clone, PartialEq, Message)]
pub struct Profile {
    #[prost(message, repeated, tag = "1")]
    pub sample_types: Vec<SampleType>,
    #[prost(message, repeated, tag = "2")]
    pub samples: Vec<Sample>,
    #[prost(message, repeated, tag = "3")]
    pub mappings: Vec<Mapping>,
    #[prost(message, repeated, tag = "4")]
    pub locations: Vec<Location>,
    #[prost(message, repeated, tag = "5")]
    pub functions: Vec<Function>,
    #[prost(bytes = "vec", repeated, tag = "6")]
    pub strings: Vec<Vec<u8>>,
    #[prost(int64, tag = "10")]
    pub duration_nanoseconds: i64,
    #[prost(uint64, repeated, tag = "13")]
    pub comments: Vec<u64>,
    #[prost(uint64, tag = "14")]
    pub default_sample_type: u64,
}

#[derive(Clone, PartialEq, Message)]
pub struct SampleType {
    #[prost(uint64, tag = "1")]
    pub name: u64,
    #[prost(uint64, tag = "2")]
    pub unit: u64,
}

#[derive(Clone, PartialEq, Message)]
pub struct Sample {
    /// The innermost comes first.
    #[prost(uint64, repeated, tag = "1")]
    pub locations: Vec<u64>,
    #[prost(int64, repeated, tag = "2")]
    pub values: Vec<i64>,
    #[prost(message, repeated, tag = "3")]
    pub labels: Vec<Label>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Label {
    #[prost(uint64, tag = "1")]
    pub key: u64,
    #[prost(uint64, tag = "2")]
    pub text: u64,
    #[prost(int64, tag = "3")]
    pub number: i64,
}

#[derive(Clone, PartialEq, Message)]
pub struct Mapping {
    #[prost(uint64, tag = "1")]
    pub id: u64,
    #[prost(uint64, tag = "5")]
    pub file: u64,
    /// Viewers then do not look for the binary.
    #[prost(bool, tag = "7")]
    pub has_functions: bool,
}

#[derive(Clone, PartialEq, Message)]
pub struct Location {
    #[prost(uint64, tag = "1")]
    pub id: u64,
    #[prost(uint64, tag = "2")]
    pub mapping: u64,
    /// Of inlined functions, the innermost comes first.
    #[prost(message, repeated, tag = "4")]
    pub lines: Vec<Line>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Line {
    #[prost(uint64, tag = "1")]
    pub function: u64,
    #[prost(int64, tag = "2")]
    pub line: i64,
}

#[derive(Clone, PartialEq, Message)]
pub struct Function {
    #[prost(uint64, tag = "1")]
    pub id: u64,
    #[prost(uint64, tag = "2")]
    pub name: u64,
    #[prost(uint64, tag = "4")]
    pub file: u64,
    #[prost(int64, tag = "5")]
    pub start_line: i64,
}
