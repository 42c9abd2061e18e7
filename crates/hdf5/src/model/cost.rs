//! What the cache's work costs in time and memory.
//!
//! The constants were fitted to the workloads at fixed cache sizes, on HDF5 1.14.6 with files in the page cache.
//! They rank configurations well, but the times are one machine's: the proof has the last word.

use super::ledger::{KindCounts, Ledger};
use crate::EntryKind as Kind;

const MICROSECOND: f64 = 1e-6;
const NANOSECOND: f64 = 1e-9;

/// This is mostly the cache's hash table, which has a fixed size.
pub const OPEN_FILE_FOOTPRINT: u64 = 530 << 10;
/// Writing an entry takes this long, whatever its size.
pub const WRITE_SECONDS: f64 = 4.0 * MICROSECOND;
/// The trace adds about this to a recorded run, where no call log has measured that.
pub const TRACE_SECONDS_PER_EVENT: f64 = 400.0 * NANOSECOND;

/// The memory behind an entry of `size` bytes in the file: its image, and the structures decoded from it.
#[inline]
pub fn footprint(kind: Kind, size: u32) -> u64 {
    let size = u64::from(size);
    let between = |least: u64, most: u64| size.clamp(least, most) - least;
    let decoded = match kind {
        // A dataset's own messages fill the first 280 bytes. Those past 400 are small attributes, the dearest of all.
        Kind::HEADER => 700 + 13 * between(0, 280) + 26 * between(400, 4096),
        Kind::HEADER_CHUNK => 300 + 30 * between(0, 2048),
        // A node of a chunk index keeps room for keys of 32 dimensions. A group's nodes are smaller than this.
        Kind::BTREE_NODE if size > 1024 => 16_500,
        Kind::BTREE_NODE | Kind::BTREE2_HEADER => 1200,
        Kind::FRACTAL_HEADER | Kind::FREE_SPACE_SECTIONS | Kind::EXTENSIBLE_HEADER => 1800,
        // A table with room for the smallest objects that the heap could hold.
        Kind::GLOBAL_HEAP => 300 + size * 3 / 2,
        Kind::SYMBOL_NODE | Kind::BTREE2_INTERNAL | Kind::BTREE2_LEAF | Kind::FREE_SPACE_HEADER => 450,
        _ => 300,
    };
    2 * size + decoded
}

/// Without free lists, a global heap's table comes from `calloc`, and on fresh pages only the part in use is resident.
#[inline]
pub fn untouched_on_fresh_pages(global_heap_bytes: u64) -> u64 {
    global_heap_bytes * 9 / 8
}

/// The footprint of a type at its peak, from the mean size of its entries.
pub fn typical_footprint(kind: Kind, counts: &KindCounts) -> f64 {
    let mean = ((counts.bytes_read + counts.bytes_written) / (counts.misses + counts.writes).max(1)).max(1);
    counts.peak_size as f64 / mean as f64 * footprint(kind, mean as u32) as f64
}

/// This covers reading, checking, decoding, and freeing again.
pub fn load_seconds(kind: Kind, entries: u64, bytes: u64) -> f64 {
    let (each, per_byte) = match kind {
        Kind::HEADER => (4.5, 5.0),
        Kind::HEADER_CHUNK => (2.0, 5.0),
        Kind::LOCAL_HEAP_PREFIX | Kind::LOCAL_HEAP | Kind::GLOBAL_HEAP | Kind::FRACTAL_DIRECT => (1.5, 0.6),
        Kind::BTREE_NODE | Kind::SYMBOL_NODE => (1.5, 1.3),
        _ => (1.5, 2.3),
    };
    entries as f64 * each * MICROSECOND + bytes as f64 * per_byte * NANOSECOND
}

pub fn kind_seconds(kind: Kind, counts: &KindCounts) -> f64 {
    let writing = counts.writes as f64 * WRITE_SECONDS + counts.bytes_written as f64 * 0.8 * NANOSECOND;
    load_seconds(kind, counts.misses, counts.bytes_read) + writing
}

pub fn io_seconds(ledger: &Ledger) -> f64 {
    Kind::all().zip(&ledger.by_kind).map(|(kind, counts)| kind_seconds(kind, counts)).sum()
}

/// This covers faulting memory in, and freeing it.
pub fn memory_seconds(peak_footprint: u64) -> f64 {
    peak_footprint as f64 * 1.2 * NANOSECOND
}

/// An object header is many small allocations. Once the cache outgrows the processor's, each of them is a miss there,
/// which is how a cache with fewer reads comes to be slower.
pub fn cold_memory_seconds(ledger: &Ledger, peak_footprint: u64) -> f64 {
    let coldness = (peak_footprint as f64 / f64::from(64 << 20)).min(1.0);
    ledger.by_kind[Kind::HEADER.index()].misses as f64 * coldness * 10.0 * MICROSECOND
}

/// A floor under the rest of the program's time, for a recording that did not measure it.
pub fn least_other_seconds(ledger: &Ledger) -> f64 {
    ledger.accesses as f64 * 0.8 * MICROSECOND
}
