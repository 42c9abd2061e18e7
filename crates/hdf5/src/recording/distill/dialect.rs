//! The flag bits of a trace, which HDF5 renumbered between 1.10 and 1.14 without changing the header.

#[derive(Clone, Copy)]
pub struct Dialect {
    pub deleted: u32,
    pub dirtied: u32,
    pub pin: u32,
    pub unpin: u32,
    pub read_only: u32,
}

const OLD: Dialect = Dialect { deleted: 0x2, dirtied: 0x4, pin: 0x8, unpin: 0x10, read_only: 0x200 };
pub const NEW: Dialect = Dialect { deleted: 0x1, dirtied: 0x2, pin: 0x4, unpin: 0x8, read_only: 0x80 };

/// The dialect that a protect's or insert's flags betray. Those carry only pin, read-only and flush-last, and the
/// superblock, which comes first, always has the last of these.
pub fn recognise(flags: u32) -> Option<Dialect> {
    let betrays = |dialect: Dialect, flush_last: u32| {
        (flags & (dialect.pin | dialect.read_only | flush_last) != 0).then_some(dialect)
    };
    betrays(OLD, 0x1000).or(betrays(NEW, 0x400))
}
