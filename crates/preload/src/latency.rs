//! Counts the program's reads, and while it is being recorded, times its small reads and writes.

use crate::calls::meter;
use crate::session;
use proftune_wire::session::{Counter, Timed};
use std::ffi::c_int;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

/// A larger transfer shows the storage's bandwidth, not its latency.
const LARGEST_TIMED: usize = 256 << 10;

/// A bit for each place that was read, by its hash.
static SEEN: [AtomicU64; 1 << 15] = [const { AtomicU64::new(0) }; 1 << 15];

fn was_read_before(descriptor: c_int, offset: i64) -> bool {
    let hash = (offset as u64 ^ (descriptor as u64) << 48).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 43;
    SEEN.get(hash as usize / 64).is_some_and(|word| word.fetch_or(1 << (hash % 64), Relaxed) >> (hash % 64) & 1 == 1)
}

fn timed(length: usize, kind: impl FnOnce() -> Timed, real: impl FnOnce() -> isize) -> isize {
    let real = || meter::read_or_write(real);
    let session = session::get_if_ready().filter(|session| session.spool_folder.is_some() && length <= LARGEST_TIMED);
    let Some(session) = session else { return real() };
    let (kind, start, result) = (kind(), Instant::now(), real());
    session.time(kind, start.elapsed().as_nanos() as u64);
    result
}

pub fn read(descriptor: c_int, length: usize, offset: impl FnOnce() -> i64, real: impl FnOnce() -> isize) -> isize {
    if let Some(session) = session::get_if_ready().filter(|session| session.measuring) {
        session.count(Counter::Reads);
    }
    timed(length, || if was_read_before(descriptor, offset()) { Timed::Reread } else { Timed::FirstRead }, real)
}

pub fn write(length: usize, real: impl FnOnce() -> isize) -> isize {
    timed(length, || Timed::Write, real)
}
