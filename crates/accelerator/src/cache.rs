//! Decoded chunks, kept for the life of the process.
//!
//! An entry is served only for stored bytes that have the same 128-bit hash, so no change to a file can make it stale.
//! A chunk is taken in when it is decoded a second time, or at once while chunks are seen to come back. It pushes out only
//! chunks that have gone unused for longer than it had, so a loop over too much data keeps a part of that.
//!
//! Fresh memory can cost more time than a fast filter does. So the cache grows only out of time that was saved already,
//! and a small allowance.

use crate::{Buffer, Stored};
use lru::LruCache;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use std::time::{Duration, Instant};
use xxhash_rust::xxh3::xxh3_128;

const SMALLEST_KEPT: usize = 512;
const ENTRY_OVERHEAD: usize = 128;
/// Filling fresh memory and copying out of it take about as long as a codec that is faster than this.
const FASTEST_BYTES_A_SECOND: f64 = 4e9;
/// The allowance: these seconds, and this share of the time that HDF5's own filters take.
const FIRST_CREDIT: f64 = 0.005;
const FILTERS_SHARE: f64 = 0.02;
const SIGHTINGS: usize = 1 << 16;
/// A chunk that comes back after more than this many times the cache's size is not worth keeping.
const FARTHEST_RETURN: u64 = 2;

struct Entry {
    stored_hash: u128,
    decoded: Buffer,
    used: u64,
    /// What decoding it took.
    time: Duration,
}

pub struct Cache {
    entries: LruCache<u64, Entry, FxBuildHasher>,
    bytes: usize,
    /// The key and the time of chunks that were decoded, by their key.
    sightings: Vec<[u64; 2]>,
    /// Time is counted in the bytes that were asked for.
    now: u64,
    /// The bytes that may be taken in at first sight, which returning chunks have earned.
    trust: usize,
    /// The seconds that may be spent on taking chunks in.
    credit: f64,
}

/// The place for a chunk that the cache lacks.
pub struct Vacancy {
    key: u64,
    length: usize,
    /// If there is room for it.
    stored_hash: Option<u128>,
}

impl Default for Cache {
    fn default() -> Self {
        let entries = LruCache::unbounded_with_hasher(FxBuildHasher);
        Cache { entries, bytes: 0, sightings: Vec::new(), now: 0, trust: 0, credit: FIRST_CREDIT }
    }
}

fn key_of(stored: Stored) -> u64 {
    FxBuildHasher.hash_one((stored.filters, stored.place, stored.decoded_length))
}

impl Cache {
    /// Whether it is likely to have it. The bytes are not looked at.
    pub fn has(&self, stored: Stored) -> bool {
        self.entries.contains(&key_of(stored))
    }

    pub fn find(&mut self, stored: Stored, limit: usize) -> Result<Buffer, Vacancy> {
        let (key, length) = (key_of(stored), stored.decoded_length);
        let vacancy = |stored_hash| Vacancy { key, length, stored_hash };
        self.now += length as u64;
        self.make_room(0, limit, u64::MAX);
        if length < SMALLEST_KEPT || length > limit {
            return Err(vacancy(None));
        }
        if let Some(entry) = self.entries.get_mut(&key) {
            let start = Instant::now();
            if entry.stored_hash == xxh3_128(stored.bytes) {
                (entry.used, self.trust) = (self.now, (self.trust + 2 * length).min(limit / 4));
                let copy = Buffer::copy_of(&entry.decoded).ok_or(vacancy(None));
                self.credit += entry.time.saturating_sub(start.elapsed()).as_secs_f64();
                return copy;
            }
            self.entries.pop(&key);
            self.bytes -= length + ENTRY_OVERHEAD;
            return Err(vacancy(None));
        }
        let earliest = self.now.saturating_sub(FARTHEST_RETURN * limit as u64);
        let sighting = self.sightings.get(key as usize % SIGHTINGS).filter(|[seen, _]| *seen == key);
        let is_wanted = match sighting.map(|&[_, time]| time) {
            _ if self.credit <= 0.0 => false,
            Some(time) if time >= earliest => {
                self.trust = (self.trust + 2 * length).min(limit / 4);
                self.make_room(length + ENTRY_OVERHEAD, limit, time)
            }
            None if self.trust >= length => {
                self.trust -= length;
                self.make_room(length + ENTRY_OVERHEAD, limit, earliest)
            }
            _ => false,
        };
        Err(vacancy(is_wanted.then(|| xxh3_128(stored.bytes))))
    }

    /// Says whether there is room, after dropping only entries that were last used `before` that time.
    fn make_room(&mut self, bytes: usize, limit: usize, before: u64) -> bool {
        while self.bytes + bytes > limit && self.entries.peek_lru().is_some_and(|(_, oldest)| oldest.used < before) {
            self.bytes -= self.entries.pop_lru().map_or(0, |(_, oldest)| oldest.decoded.len() + ENTRY_OVERHEAD);
        }
        self.bytes + bytes <= limit
    }

    /// The fast codecs have taken this long, and so have saved at least as much.
    pub fn reward(&mut self, time: Duration) {
        self.credit += time.as_secs_f64();
    }

    pub fn fill(
        &mut self,
        Vacancy { key, length, stored_hash }: Vacancy,
        decoded: &[u8],
        time: Duration,
    ) -> Option<()> {
        self.credit += FILTERS_SHARE * time.as_secs_f64();
        let is_costly = time.as_secs_f64() * FASTEST_BYTES_A_SECOND >= length as f64;
        (is_costly && length >= SMALLEST_KEPT && decoded.len() == length).then_some(())?;
        if self.sightings.is_empty() {
            self.sightings.try_reserve_exact(SIGHTINGS).ok()?;
            self.sightings.resize(SIGHTINGS, [0; 2]);
        }
        *self.sightings.get_mut(key as usize % SIGHTINGS)? = [key, self.now];
        let (stored_hash, start) = (stored_hash?, Instant::now());
        let entry = Entry { stored_hash, decoded: Buffer::copy_of(decoded)?, used: self.now, time };
        self.credit -= start.elapsed().as_secs_f64();
        self.bytes += self.entries.put(key, entry).map_or(length + ENTRY_OVERHEAD, |_| 0);
        Some(())
    }
}
