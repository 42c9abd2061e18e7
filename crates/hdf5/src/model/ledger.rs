//! What one cache did: by entry type, and over time.

use crate::EntryKind;
use proftune_base::memory;

/// The work done for one type of entry.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct KindCounts {
    /// Accesses that had to read the entry.
    pub misses: u64,
    /// The misses on entries that the cache had held before: all that a larger cache could save.
    pub reloads: u64,
    /// The size of the entries read.
    pub bytes_read: u64,
    /// Entries written, on eviction, flush or close.
    pub writes: u64,
    /// The size of the entries written.
    pub bytes_written: u64,
    /// The most bytes of this type held at once.
    pub peak_size: u64,
    /// The size of the largest entry that was read more than once.
    pub largest_reloaded: u64,
    pub(crate) bytes_reloaded: u64,
    /// Misses that took a second read, since HDF5 guessed the entry's size too low.
    pub(crate) second_reads: u64,
}

impl KindCounts {
    #[doc(hidden)]
    pub fn add(&mut self, other: &KindCounts, times: u64) {
        self.misses += times * other.misses;
        self.reloads += times * other.reloads;
        self.bytes_read += times * other.bytes_read;
        self.writes += times * other.writes;
        self.bytes_written += times * other.bytes_written;
        self.peak_size = self.peak_size.max(other.peak_size);
        self.largest_reloaded = self.largest_reloaded.max(other.largest_reloaded);
        self.bytes_reloaded += times * other.bytes_reloaded;
        self.second_reads += times * other.second_reads;
    }
}

/// A cache at one moment. The counts run from the file's opening.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Sample {
    /// Accesses so far.
    pub accesses: u64,
    /// Misses so far.
    pub misses: u64,
    /// Entries written so far.
    pub writes: u64,
    /// Bytes read so far.
    pub bytes_read: u64,
    /// The size limit.
    pub max_size: u64,
    /// The bytes held.
    pub cur_size: u64,
}

/// How the epochs of a full cache ended, which explains why it grew or did not.
#[derive(Clone, Copy, Debug, Default)]
pub struct Growth {
    pub epochs: u64,
    pub grew: u64,
    pub hit_rate_was_enough: u64,
    pub peak_limit: u64,
}

const MOST_SAMPLES: usize = 128;

#[derive(Clone, Debug, Default)]
pub struct Ledger {
    pub accesses: u64,
    pub misses: u64,
    pub writes: u64,
    /// The objects closed, whose entries could have been evicted then.
    pub closes: u64,
    /// The flushes that wrote something, and the entries that they wrote.
    pub flushes: u64,
    pub flushed: u64,
    pub by_kind: [KindCounts; EntryKind::COUNT],
    pub peak_size: u64,
    pub growth: Growth,
    pub timeline: Vec<Sample>,
    sample_doublings: u32,
}

/// HDF5 first reads a guessed length of these types, and reads again if the entry is longer.
#[inline]
fn takes_second_read(kind: EntryKind, size: u32) -> bool {
    match kind {
        EntryKind::HEADER | EntryKind::LOCAL_HEAP_PREFIX => size > 512,
        EntryKind::GLOBAL_HEAP => size > 4096,
        _ => false,
    }
}

impl Ledger {
    #[inline]
    pub(super) fn count_load(&mut self, kind: EntryKind, size: u32, again: bool) {
        let counts = &mut self.by_kind[kind.index()];
        counts.misses += 1;
        counts.bytes_read += u64::from(size);
        counts.second_reads += u64::from(takes_second_read(kind, size));
        if again {
            counts.reloads += 1;
            counts.bytes_reloaded += u64::from(size);
            counts.largest_reloaded = counts.largest_reloaded.max(size.into());
        }
    }

    pub(super) fn count_write(&mut self, kind: EntryKind, size: u32) {
        if kind != EntryKind::PROXY {
            let counts = &mut self.by_kind[kind.index()];
            self.writes += 1;
            counts.writes += 1;
            counts.bytes_written += u64::from(size);
        }
    }

    pub fn total(&self) -> KindCounts {
        let mut total = KindCounts::default();
        self.by_kind.iter().for_each(|counts| total.add(counts, 1));
        KindCounts { peak_size: self.peak_size, ..total }
    }

    /// Sums counts and keeps the higher peaks. The timeline is not touched.
    pub fn add(&mut self, other: &Ledger, times: u64) {
        self.writes += times * other.writes;
        self.closes += times * other.closes;
        self.flushes += times * other.flushes;
        self.flushed += times * other.flushed;
        self.accesses += times * other.accesses;
        self.misses += times * other.misses;
        self.by_kind.iter_mut().zip(&other.by_kind).for_each(|(sum, counts)| sum.add(counts, times));
        self.peak_size = self.peak_size.max(other.peak_size);
    }

    /// The access count at which the next sample is due.
    pub(super) fn next_sample(&self) -> u64 {
        (self.timeline.len() as u64 + 1) << (4 + self.sample_doublings)
    }

    pub(super) fn now(&self, max_size: u64, cur_size: u64) -> Sample {
        let KindCounts { writes, bytes_read, .. } = self.total();
        Sample { accesses: self.accesses, misses: self.misses, writes, bytes_read, max_size, cur_size }
    }

    /// When the timeline is full, every other sample goes and the interval doubles.
    pub(super) fn take_sample(&mut self, max_size: u64, cur_size: u64) {
        let sample = self.now(max_size, cur_size);
        memory::push(&mut self.timeline, sample);
        if self.timeline.len() == MOST_SAMPLES {
            self.timeline = self.timeline.iter().copied().skip(1).step_by(2).collect();
            self.sample_doublings += 1;
        }
    }
}
