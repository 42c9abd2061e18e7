//! The spool: what one process writes while it runs.
//!
//! A spool is a row of windows of `WINDOW` bytes. The first starts with `SPOOL_MAGIC` and a version. Each holds whole records, then
//! zeros. A record's first byte is written last and is never zero, so a killed process leaves no half record.
//!
//! Events have short, fixed forms. Every other record is a control: a tag, a length, and its fields. A reader skips a
//! control that it does not know, and fields after those that it knows, so adding either needs no new version.

use super::chunks::{Dataset, Transfer};
use super::codec::{Cursor, put, put_bytes, put_config, put_near, put_with_length};
use super::release::Release;
use super::trace_line::{Admission, Event};
use proftune_settings::CacheConfig;

pub const WINDOW: usize = 64 << 10;
pub const SPOOL_MAGIC: &[u8] = b"proftune spool\n";
/// Of spools and of finished recordings. The controls of version 1 have no length.
pub const VERSION: u8 = 2;
pub const SPOOL_EXTENSION: &str = "spool";

/// What `H5Fget_mdc_size` and `H5Fget_mdc_hit_rate` reported.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Checkpoint {
    pub max_size: u64,
    pub cur_size: u64,
    pub entries: u64,
    pub hit_rate: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Configuration {
    /// What the program asked for.
    pub own: CacheConfig,
    /// What it got, after the settings of `record --config`.
    pub in_force: CacheConfig,
}

/// The interface through which the program opened a file.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Interface {
    #[default]
    C,
    H5py,
    NetCdf,
    Fortran,
    Java,
    Tool,
}

/// How a file is being used. Features may be added later in its life.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct FileInfo {
    pub release: Release,
    pub interface: Interface,
    pub features: u32,
}

impl FileInfo {
    pub const WRITABLE: u32 = 1;
    pub const PARALLEL: u32 = 2;
    pub const SINGLE_WRITER: u32 = 4;
    pub const CACHE_IMAGE: u32 = 8;
    /// A virtual dataset was read or written.
    pub const VIRTUAL: u32 = 16;
    /// An object was closed in the callback of an iteration, where evict-on-close is not safe.
    pub const CLOSES_IN_ITERATION: u32 = 32;
    pub const PAGE_BUFFER: u32 = 64;
    /// The whole file is in memory.
    pub const CORE_DRIVER: u32 = 128;
    /// The library cannot trace the metadata cache, so only the transfers of datasets are recorded.
    pub const UNTRACED: u32 = 256;
    /// The library was built with MPI, whether or not this file uses it.
    pub const MPI_BUILD: u32 = 512;

    pub fn has(self, feature: u32) -> bool {
        self.features & feature != 0
    }
}

/// Everything about a cache that is not an operation on its entries.
#[derive(Clone, Debug, PartialEq)]
pub enum Control {
    /// What follows concerns the cache with this number.
    Switch(u32),
    Open {
        path: Vec<u8>,
    },
    Configure(Box<Configuration>),
    /// The real cache's state, taken before a close.
    Checkpoint(Checkpoint),
    /// The close left the cache alive, for another handle or an open object.
    StillOpen,
    ResetHitRate,
    /// The library was built to take all its memory straight from `malloc`.
    NoFreeLists,
    /// What came before was the work of the parent process.
    Forked,
    Close {
        unix_nanos: u64,
    },
    FileInfo(FileInfo),
    /// The file was reached by a link, and takes its settings from the one that the program opened under this path.
    LinkedFrom(Vec<u8>),
    /// A checkpoint that counts only if nothing follows it, for a process that may end without a close.
    InterimCheckpoint(Checkpoint),
    Dataset(Box<Dataset>),
    Transfer(Transfer),
    DatasetClosed(u64),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Record {
    Event(Event),
    Control(Control),
    /// The current cache was open at a fork: its history is in the first `length` bytes of another spool.
    Inherit {
        spool: Vec<u8>,
        length: u64,
    },
    /// A control that a later release added.
    Unknown,
}

/// Tags from here up are controls, in spools and in finished recordings alike.
pub const FIRST_CONTROL_TAG: u8 = 64;

impl Control {
    fn number(&self) -> u8 {
        match self {
            Control::Switch(_) => 0,
            Control::Open { .. } => 1,
            Control::Configure(_) => 2,
            Control::Checkpoint(_) => 3,
            Control::StillOpen => 4,
            Control::ResetHitRate => 5,
            Control::Forked => 6,
            Control::Close { .. } => 7,
            Control::NoFreeLists => 8,
            Control::FileInfo(_) => 9,
            Control::LinkedFrom(_) => 10,
            Control::InterimCheckpoint(_) => 11,
            Control::Dataset(_) => 12,
            Control::Transfer(_) => 13,
            Control::DatasetClosed(_) => 14,
        }
    }

    pub fn encode(&self, out: &mut Vec<u8>) {
        out.push(FIRST_CONTROL_TAG + self.number());
        put_with_length(out, |out| self.encode_fields(out));
    }

    fn encode_fields(&self, out: &mut Vec<u8>) {
        let mut numbers = |numbers: &[u64]| numbers.iter().for_each(|&number| put(out, number));
        match self {
            Control::Switch(cache) => numbers(&[(*cache).into()]),
            Control::Open { path } | Control::LinkedFrom(path) => put_bytes(out, path),
            Control::Configure(configuration) => {
                put_config(out, &configuration.own);
                put_config(out, &configuration.in_force);
            }
            Control::Checkpoint(real) | Control::InterimCheckpoint(real) => {
                numbers(&[real.max_size, real.cur_size, real.entries, real.hit_rate.to_bits()])
            }
            Control::StillOpen | Control::ResetHitRate | Control::NoFreeLists | Control::Forked => {}
            Control::Close { unix_nanos: number } | Control::DatasetClosed(number) => numbers(&[*number]),
            Control::FileInfo(FileInfo { release: Release([major, minor, patch]), interface, features }) => {
                numbers(&[*major, *minor, *patch, *interface as u32, *features].map(u64::from))
            }
            Control::Dataset(dataset) => dataset.encode(out),
            Control::Transfer(transfer) => transfer.encode(out),
        }
    }

    /// `None` if it is damaged, and `Some(None)` if it was skipped.
    pub fn decode(tag: u8, input: &mut Cursor, version: u8) -> Option<Option<Self>> {
        let number = tag.checked_sub(FIRST_CONTROL_TAG)?;
        match version {
            1 => Self::decode_fields(number, input, version)?.map(Some),
            _ => Self::decode_fields(number, &mut Cursor(input.bytes()?), version),
        }
    }

    fn decode_fields(number: u8, input: &mut Cursor, version: u8) -> Option<Option<Self>> {
        Some(Some(match number {
            0 => Control::Switch(input.narrow()?),
            1 => Control::Open { path: input.bytes()?.into() },
            2 => {
                let mut valid_config = || input.config().filter(|config| config.validate().is_ok());
                Control::Configure(Box::new(Configuration { own: valid_config()?, in_force: valid_config()? }))
            }
            3 => Control::Checkpoint(checkpoint(input)?),
            4 => Control::StillOpen,
            5 => Control::ResetHitRate,
            6 => Control::Forked,
            7 => Control::Close { unix_nanos: input.number()? },
            8 => Control::NoFreeLists,
            9 => {
                use Interface::*;
                let release = Release([input.narrow()?, input.narrow()?, input.narrow()?]);
                let interface = *[C, H5py, NetCdf, Fortran, Java, Tool].get(input.narrow::<usize>()?).unwrap_or(&C);
                Control::FileInfo(FileInfo { release, interface, features: input.narrow()? })
            }
            10 => Control::LinkedFrom(input.bytes()?.into()),
            11 => Control::InterimCheckpoint(checkpoint(input)?),
            12 => Control::Dataset(Box::new(Dataset::decode(input, version)?)),
            13 => Control::Transfer(Transfer::decode(input)?),
            14 => Control::DatasetClosed(input.number()?),
            _ => return Some(None),
        }))
    }
}

fn checkpoint(input: &mut Cursor) -> Option<Checkpoint> {
    let (max_size, cur_size, entries) = (input.number()?, input.number()?, input.number()?);
    Some(Checkpoint { max_size, cur_size, entries, hit_rate: f64::from_bits(input.number()?) })
}

/// The context that makes records short. A writer and a reader each keep one for the whole spool.
pub struct SpoolCodec {
    version: u8,
    address: u64,
    protected: Admission,
}

impl SpoolCodec {
    /// `version` is for decoding. Records are always encoded in the latest.
    pub fn new(version: u8) -> Self {
        SpoolCodec { version, address: 0, protected: Admission::default() }
    }

    pub fn encode(&mut self, record: &Record, out: &mut Vec<u8>) {
        match record {
            Record::Event(event) => self.encode_event(*event, out),
            Record::Control(control) => control.encode(out),
            Record::Inherit { spool, length } => {
                out.push(17);
                put_bytes(out, spool);
                put(out, *length);
            }
            Record::Unknown => {}
        }
    }

    fn encode_event(&mut self, event: Event, out: &mut Vec<u8>) {
        let mut write = |tag: u8, addresses: &[u64], numbers: &[u32]| {
            out.push(tag);
            addresses.iter().for_each(|&address| put_near(out, &mut self.address, address));
            numbers.iter().for_each(|&number| put(out, number.into()));
        };
        match event {
            Event::Protect(entry) if entry == self.protected => write(1, &[], &[]),
            Event::Unprotect { address, flags: 0 } if address == self.protected.address => write(2, &[], &[]),
            Event::Protect(entry) => {
                write(3, &[entry.address], &[entry.kind.into(), entry.flags, entry.size]);
                self.protected = entry;
            }
            Event::Insert(entry) => write(4, &[entry.address], &[entry.kind.into(), entry.flags, entry.size]),
            Event::Unprotect { address, flags } => write(5, &[address], &[flags]),
            Event::Resize { address, size } => write(6, &[address], &[size]),
            Event::Move { from, to } => write(7, &[from, to], &[]),
            Event::Link { parent, child } => write(8, &[parent, child], &[]),
            Event::Unlink { parent, child } => write(9, &[parent, child], &[]),
            Event::Remove(address) => write(10, &[address], &[]),
            Event::MarkDirty(address) => write(11, &[address], &[]),
            Event::MarkClean(address) => write(12, &[address], &[]),
            Event::Pin(address) => write(13, &[address], &[]),
            Event::Unpin(address) => write(14, &[address], &[]),
            Event::Flush => write(15, &[], &[]),
            Event::Expunge { address, kind } => write(16, &[address], &[kind.into()]),
            Event::Owner(address) => write(18, &[address], &[]),
            Event::FlushObject(address) => write(19, &[address], &[]),
            Event::EvictObject(address) => write(24, &[address], &[]),
            Event::EvictAll => write(25, &[], &[]),
            Event::Closed { address, own, in_force } => {
                write(20 + u8::from(own) + 2 * u8::from(in_force), &[address], &[])
            }
        }
    }

    pub fn decode(&mut self, input: &mut Cursor) -> Option<Record> {
        let last = &mut self.address;
        let event = match input.byte()? {
            1 => Event::Protect(self.protected),
            2 => Event::Unprotect { address: self.protected.address, flags: 0 },
            3 => {
                self.protected = admission(input, last)?;
                Event::Protect(self.protected)
            }
            4 => Event::Insert(admission(input, last)?),
            5 => Event::Unprotect { address: input.near(last)?, flags: input.narrow()? },
            6 => Event::Resize { address: input.near(last)?, size: input.narrow()? },
            7 => Event::Move { from: input.near(last)?, to: input.near(last)? },
            8 => Event::Link { parent: input.near(last)?, child: input.near(last)? },
            9 => Event::Unlink { parent: input.near(last)?, child: input.near(last)? },
            10 => Event::Remove(input.near(last)?),
            11 => Event::MarkDirty(input.near(last)?),
            12 => Event::MarkClean(input.near(last)?),
            13 => Event::Pin(input.near(last)?),
            14 => Event::Unpin(input.near(last)?),
            15 => Event::Flush,
            16 => Event::Expunge { address: input.near(last)?, kind: input.narrow()? },
            17 => return Some(Record::Inherit { spool: input.bytes()?.into(), length: input.number()? }),
            18 => Event::Owner(input.near(last)?),
            19 => Event::FlushObject(input.near(last)?),
            tag @ 20..24 => Event::Closed { address: input.near(last)?, own: tag & 1 != 0, in_force: tag & 2 != 0 },
            24 => Event::EvictObject(input.near(last)?),
            25 => Event::EvictAll,
            tag => return Some(Control::decode(tag, input, self.version)?.map_or(Record::Unknown, Record::Control)),
        };
        Some(Record::Event(event))
    }
}

fn admission(input: &mut Cursor, last: &mut u64) -> Option<Admission> {
    Some(Admission { address: input.near(last)?, kind: input.narrow()?, flags: input.narrow()?, size: input.narrow()? })
}
