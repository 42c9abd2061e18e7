//! Reads and writes of chunked datasets, as they are stored.

use super::codec::{Cursor, put, put_bytes, put_near};
use proftune_settings::ChunkCache;

pub const MOST_DIMENSIONS: usize = 32;
/// In one record, which must fit the spool's window.
pub const MOST_PIECES: usize = 1024;
/// HDF5's default size for the sieve buffer, which version 1 took every program to have.
const DEFAULT_SIEVE_SIZE: u64 = 64 << 10;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Filter {
    #[default]
    None,
    Deflate,
    Other,
}

/// Comes before an open dataset's first transfer, and again now and then.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dataset {
    /// The same for every opening of it in one cache.
    pub key: u64,
    pub name: Vec<u8>,
    pub element_size: u32,
    pub filter: Filter,
    /// The bytes of the buffer through which a chunk that bypasses the cache moves, or 0 if there is none.
    pub sieve_size: u64,
    /// For each dimension: the chunk's length, the dataset's, and that of the selection that comes next.
    pub axes: Vec<[u64; 3]>,
    /// What the program asked for, and what it got.
    pub own: ChunkCache,
    pub in_force: ChunkCache,
    /// The path that sections for datasets were matched against, where that is not `name`. An empty one matches none.
    pub opened_as: Option<Vec<u8>>,
}

/// The part of a transfer that falls in one chunk.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Piece {
    /// The chunk's coordinates in one number, which HDF5 divides by the number of slots.
    pub place: u64,
    pub elements: u32,
    /// The system calls that it takes if the chunk bypasses the cache.
    pub runs: u32,
    /// The chunk was not in the file when the program first met the dataset.
    pub is_new: bool,
    /// It covers the sieve's whole window, so a write through that needs no read.
    pub fills_window: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Transfer {
    pub key: u64,
    pub is_write: bool,
    pub pieces: Vec<Piece>,
}

/// The bits that a dimension takes in a place.
pub fn bits_of(chunk_length: u64, length: u64) -> u32 {
    u64::BITS - length.div_ceil(chunk_length.max(1)).saturating_sub(1).leading_zeros()
}

impl Dataset {
    pub fn encode(&self, out: &mut Vec<u8>) {
        put_bytes(out, &self.name);
        let head = [self.key, self.element_size.into(), self.filter as u64, self.sieve_size, self.axes.len() as u64];
        let caches =
            [self.own, self.in_force].map(|cache| [cache.nbytes, cache.nslots, cache.w0.to_bits().swap_bytes()]);
        head.iter().chain(caches.as_flattened()).chain(self.axes.as_flattened()).for_each(|&number| put(out, number));
        self.opened_as.as_ref().inspect(|path| put_bytes(out, path));
    }

    pub fn decode(input: &mut Cursor, version: u8) -> Option<Self> {
        let (name, key, element_size) = (input.bytes()?.into(), input.number()?, input.narrow()?);
        let filter = *[Filter::None, Filter::Deflate].get(input.narrow::<usize>()?).unwrap_or(&Filter::Other);
        let sieve_size =
            input.number().map(|size| if version == 1 { size.min(1) * DEFAULT_SIEVE_SIZE } else { size })?;
        let rank = input.narrow().filter(|rank| (1..=MOST_DIMENSIONS).contains(rank))?;
        let mut triple = || Some([input.number()?, input.number()?, input.number()?]);
        let [own, in_force] = [triple()?, triple()?].map(|[nbytes, nslots, w0]| ChunkCache {
            nbytes,
            nslots,
            w0: f64::from_bits(w0.swap_bytes()),
        });
        let axes = (0..rank).map(|_| triple()).collect::<Option<_>>()?;
        let opened_as = if version > 1 && !input.0.is_empty() { Some(input.bytes()?.into()) } else { None };
        Some(Dataset { key, name, element_size, filter, sieve_size, axes, own, in_force, opened_as })
    }
}

impl Transfer {
    pub fn encode(&self, out: &mut Vec<u8>) {
        put(out, self.key);
        put(out, (self.pieces.len() as u64) << 1 | u64::from(self.is_write));
        let mut last = 0;
        for piece in &self.pieces {
            put_near(out, &mut last, piece.place);
            put(out, piece.elements.into());
            put(out, u64::from(piece.runs) << 2 | u64::from(piece.fills_window) << 1 | u64::from(piece.is_new));
        }
    }

    pub fn decode(input: &mut Cursor) -> Option<Self> {
        let (key, count, mut last) = (input.number()?, input.number().filter(|&n| n >> 1 <= MOST_PIECES as u64)?, 0);
        let piece = |_| {
            let (place, elements, runs) = (input.near(&mut last)?, input.narrow()?, input.number()?);
            Some(Piece {
                place,
                elements,
                runs: (runs >> 2) as u32,
                is_new: runs & 1 != 0,
                fills_window: runs & 2 != 0,
            })
        };
        Some(Transfer { key, is_write: count & 1 == 1, pieces: (0..count >> 1).map(piece).collect::<Option<_>>()? })
    }
}
