//! The spool: what one process writes while it runs.
//!
//! A spool is a row of windows of `WINDOW` bytes. The first starts with `SPOOL_MAGIC`. Each holds whole records, then
//! zeros. A record's first byte is written last and is never zero, so a killed process leaves no half record.

use super::chunks::{Dataset, Transfer};
use super::codec::{Cursor, put, put_bytes, put_config, put_near};
use super::trace_line::{Admission, Event};
use proftune_settings::CacheConfig;

pub const WINDOW: usize = 64 << 10;
/// The last byte is the format's version.
pub const SPOOL_MAGIC: &[u8; 16] = b"proftune spool\n\x01";
pub const SPOOL_EXTENSION: &str = "spool";

/// What `H5Fget_mdc_size` and `H5Fget_mdc_hit_rate` report.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CacheState {
    /// The current size limit, in bytes.
    pub max_size: u64,
    /// The bytes held.
    pub cur_size: u64,
    /// The entries held.
    pub entries: u64,
    /// The share of accesses that hit since the current epoch began.
    pub hit_rate: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Configuration {
    /// What the program asked for.
    pub own: CacheConfig,
    /// What it got, after the settings of `record --config`.
    pub in_force: CacheConfig,
}

/// The interface through which a program uses HDF5, which decides how it can apply settings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Caller {
    /// Or C++.
    #[default]
    C,
    H5py,
    NetCdf,
    Fortran,
    Java,
    /// One of HDF5's own, such as `h5repack`.
    Tool,
}

impl Caller {
    /// `c`, `h5py`, `netcdf`, `fortran`, `java` or `tool`.
    pub fn name(self) -> &'static str {
        ["c", "h5py", "netcdf", "fortran", "java", "tool"].get(self as usize).copied().unwrap_or_default()
    }
}

/// What kind of cache this is. Features may be added later in its life.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Traits {
    /// The library's, or zeros if that was not recorded.
    pub version: [u32; 3],
    pub caller: Caller,
    pub features: u32,
}

impl Traits {
    pub const WRITABLE: u32 = 1;
    pub const PARALLEL: u32 = 2;
    pub const SINGLE_WRITER: u32 = 4;
    pub const CACHE_IMAGE: u32 = 8;
    /// A virtual dataset was read or written.
    pub const VIRTUAL: u32 = 16;
    /// An object was closed in the callback of an iteration, where evict-on-close is not safe.
    pub const CLOSES_IN_ITERATION: u32 = 32;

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
    Checkpoint(CacheState),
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
    Traits(Traits),
    /// The file was reached by a link, and takes its settings from the one that the program opened under this path.
    HeldBy(Vec<u8>),
    /// A checkpoint that counts only if nothing follows it, for a process that may end without a close.
    Glance(CacheState),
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
}

/// Tags from here up are controls, in spools and in finished recordings alike.
pub const FIRST_CONTROL_TAG: u8 = 64;

impl Control {
    pub fn encode(&self, out: &mut Vec<u8>) {
        let mut numbers = |tag: u8, numbers: &[u64]| {
            out.push(FIRST_CONTROL_TAG + tag);
            numbers.iter().for_each(|&number| put(out, number));
        };
        match self {
            Control::Switch(cache) => numbers(0, &[(*cache).into()]),
            Control::Open { path } => {
                numbers(1, &[]);
                put_bytes(out, path);
            }
            Control::Configure(configuration) => {
                numbers(2, &[]);
                put_config(out, &configuration.own);
                put_config(out, &configuration.in_force);
            }
            Control::Checkpoint(real) | Control::Glance(real) => {
                let tag = if matches!(self, Control::Glance(_)) { 11 } else { 3 };
                numbers(tag, &[real.max_size, real.cur_size, real.entries, real.hit_rate.to_bits()])
            }
            Control::StillOpen => numbers(4, &[]),
            Control::ResetHitRate => numbers(5, &[]),
            Control::NoFreeLists => numbers(8, &[]),
            Control::Forked => numbers(6, &[]),
            Control::Close { unix_nanos } => numbers(7, &[*unix_nanos]),
            Control::Traits(Traits { version: [major, minor, release], caller, features }) => {
                numbers(9, &[*major, *minor, *release, *caller as u32, *features].map(u64::from))
            }
            Control::HeldBy(path) => {
                numbers(10, &[]);
                put_bytes(out, path);
            }
            Control::Dataset(dataset) => {
                numbers(12, &[]);
                dataset.encode(out);
            }
            Control::Transfer(transfer) => {
                numbers(13, &[]);
                transfer.encode(out);
            }
            Control::DatasetClosed(key) => numbers(14, &[*key]),
        }
    }

    pub fn decode(tag: u8, input: &mut Cursor) -> Option<Self> {
        Some(match tag.checked_sub(FIRST_CONTROL_TAG)? {
            0 => Control::Switch(input.narrow()?),
            1 => Control::Open { path: input.bytes()?.into() },
            2 => {
                let mut valid_config = || input.config().filter(|config| config.validate().is_ok());
                Control::Configure(Box::new(Configuration { own: valid_config()?, in_force: valid_config()? }))
            }
            tag @ (3 | 11) => (if tag == 3 { Control::Checkpoint } else { Control::Glance })(CacheState {
                max_size: input.number()?,
                cur_size: input.number()?,
                entries: input.number()?,
                hit_rate: f64::from_bits(input.number()?),
            }),
            4 => Control::StillOpen,
            5 => Control::ResetHitRate,
            6 => Control::Forked,
            8 => Control::NoFreeLists,
            7 => Control::Close { unix_nanos: input.number()? },
            9 => {
                use Caller::*;
                let version = [input.narrow()?, input.narrow()?, input.narrow()?];
                let caller = *[C, H5py, NetCdf, Fortran, Java, Tool].get(input.narrow::<usize>()?)?;
                Control::Traits(Traits { version, caller, features: input.narrow()? })
            }
            10 => Control::HeldBy(input.bytes()?.into()),
            12 => Control::Dataset(Box::new(Dataset::decode(input)?)),
            13 => Control::Transfer(Transfer::decode(input)?),
            14 => Control::DatasetClosed(input.number()?),
            _ => return None,
        })
    }
}

/// The context that makes records short. A writer and a reader each keep one for the whole spool.
#[derive(Default)]
pub struct SpoolCodec {
    address: u64,
    protected: Admission,
}

impl SpoolCodec {
    pub fn encode(&mut self, record: &Record, out: &mut Vec<u8>) {
        match record {
            Record::Event(event) => self.encode_event(*event, out),
            Record::Control(control) => control.encode(out),
            Record::Inherit { spool, length } => {
                out.push(17);
                put_bytes(out, spool);
                put(out, *length);
            }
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
            tag => return Control::decode(tag, input).map(Record::Control),
        };
        Some(Record::Event(event))
    }
}

fn admission(input: &mut Cursor, last: &mut u64) -> Option<Admission> {
    Some(Admission { address: input.near(last)?, kind: input.narrow()?, flags: input.narrow()?, size: input.narrow()? })
}
