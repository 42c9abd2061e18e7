//! Times the filters, and notices chunks that are decoded only to be encoded again.
//!
//! SAFETY, throughout: the pointers are those that HDF5 passes, and are read only once the real function has succeeded
//! or where it would read them itself.

use super::meter;
use super::role::Role;
use crate::accelerator;
use crate::hdf5::Status;
use crate::interpose::Word;
use crate::zlib_hooks::Stream;
use proftune_wire::calls::{Costs, Counters};
use std::ffi::{c_int, c_uint};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use xxhash_rust::xxh3::xxh3_64;

/// The words of a chunk that its fingerprint is made of.
const SAMPLED_WORDS: usize = 256;
/// A fingerprint misses small edits, so these first bytes, and one chunk in this many after them, are hashed whole.
const FIRST_HASHED_BYTES: u64 = 32 << 20;
const HASHED_ONE_IN: u64 = 16;

/// For the chunks that were read last: the top half of the fingerprint with the compressed size, and the hash or 0.
static DECODED: [[AtomicU64; 2]; 1 << 13] = [const { [const { AtomicU64::new(0) }; 2] }; 1 << 13];
static HASHED_BYTES: AtomicU64 = AtomicU64::new(0);
/// The chunks whose fingerprint matched and that had a hash: those that were edited, and those that were not.
static VERDICTS: [AtomicU64; 2] = [const { AtomicU64::new(0) }; 2];

unsafe fn fingerprint(data: Word, length: usize) -> u64 {
    let words = length / 8;
    // An odd step does not fall on the same column of each row.
    let sampled = (0..words).step_by((words / SAMPLED_WORDS) | 1);
    let sampled = sampled.map(|place| unsafe { (data as *const u64).add(place).read_unaligned() });
    sampled.fold(length as u64, |hash, word| (hash ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29))
}

unsafe fn whole_hash(data: Word, length: usize) -> u64 {
    meter::as_overhead(|| xxh3_64(unsafe { std::slice::from_raw_parts(data as *const u8, length) }))
}

fn slot_of(fingerprint: u64) -> Option<&'static [AtomicU64; 2]> {
    DECODED.get(fingerprint as usize % DECODED.len())
}

unsafe fn count_decoded(costs: &mut Costs, data: Word, length: usize, packed: usize) -> Option<()> {
    costs.decodes += 1;
    costs.decoded_bytes += length as u64;
    costs.packed_bytes += packed as u64;
    // A write decodes a chunk in order to change it.
    meter::current().filter(|call| call.function.role == Role::READ && length > 0)?;
    let fingerprint = unsafe { fingerprint(data, length) };
    let is_hashed = HASHED_BYTES.fetch_add(length as u64, Relaxed) < FIRST_HASHED_BYTES
        || (fingerprint >> 32).is_multiple_of(HASHED_ONE_IN);
    let [mark, hash] = slot_of(fingerprint)?;
    mark.store(fingerprint >> 32 << 32 | u64::from(packed as u32), Relaxed);
    hash.store(if is_hashed { unsafe { whole_hash(data, length) } } else { 0 }, Relaxed);
    Some(())
}

/// The compressed size that a chunk had when it was read, if it is unchanged. One with no hash goes by the others.
unsafe fn size_if_unchanged(data: Word, length: usize) -> Option<usize> {
    let fingerprint = unsafe { fingerprint(data, length) };
    let [mark, hash] = slot_of(fingerprint)?.each_ref().map(|word| word.load(Relaxed));
    (mark >> 32 == fingerprint >> 32 && length > 0).then_some(())?;
    let is_unchanged = if hash == 0 {
        let [edited, unchanged] = VERDICTS.each_ref().map(|count| count.load(Relaxed));
        unchanged > 9 * edited
    } else {
        let is_unchanged = hash == unsafe { whole_hash(data, length) };
        VERDICTS.get(usize::from(is_unchanged))?.fetch_add(1, Relaxed);
        is_unchanged
    };
    is_unchanged.then_some(mark as u32 as usize)
}

fn count_encoded(costs: &mut Costs, earlier_size: Option<usize>, length: usize, packed: usize) {
    costs.encodes += 1;
    costs.encoded_bytes += length as u64;
    costs.packed_bytes += packed as u64;
    if earlier_size.is_some_and(|earlier| earlier.abs_diff(packed) <= packed / 10) {
        costs.recompressed_bytes += length as u64;
    }
}

/// The hook of `H5Z_pipeline`, which runs all of a chunk's filters.
pub unsafe fn pipeline(
    flags: c_uint,
    length: *const usize,
    data: *const Word,
    real: impl FnOnce() -> Status,
) -> Status {
    if !super::is_on() {
        return real();
    }
    let (before, is_decoding) = (unsafe { *length }, flags & accelerator::REVERSE != 0);
    let earlier_size = if is_decoding { None } else { unsafe { size_if_unchanged(*data, before) } };
    meter::filter(real, |costs, nanos, status| {
        let ahead = accelerator::take_reads_ahead();
        costs.add(&ahead);
        *(if is_decoding { &mut costs.decode_nanos } else { &mut costs.encode_nanos }) +=
            nanos.saturating_sub(ahead.storage_nanos);
        match (status >= 0, is_decoding) {
            (true, true) => _ = unsafe { count_decoded(costs, *data, *length, before) },
            (true, false) => count_encoded(costs, earlier_size, before, unsafe { *length }),
            (false, _) => {}
        }
    })
}

/// The hook of zlib's `inflate`.
pub unsafe fn inflate(stream: *const Stream, real: impl FnOnce() -> c_int) -> c_int {
    meter::filter(real, |costs, nanos, status| {
        costs.decode_nanos += nanos;
        if status == Stream::END {
            let Stream { total_in, next_out, total_out, .. } = unsafe { *stream };
            unsafe { count_decoded(costs, next_out as Word - total_out, total_out, total_in) };
        }
    })
}

/// The hook of zlib's `compress2`.
pub unsafe fn compress(packed: *const usize, data: Word, length: usize, real: impl FnOnce() -> c_int) -> c_int {
    meter::filter(real, |costs, nanos, _| {
        costs.encode_nanos += nanos;
        unsafe { count_encoded(costs, size_if_unchanged(data, length), length, *packed) };
    })
}
