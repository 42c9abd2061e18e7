//! What is brought up to date every few milliseconds: the timeline, and the process's time and memory.

use super::charge::{Charge, share};
use super::log::Log;
use super::meter;
use crate::{accelerator, nesting};
use proftune_wire::calls::{SLICES, Timeline};
use proftune_wire::session::own_peak_resident;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const PERIOD: u64 = 2_000_000;
/// The peak of memory is dear to read, so that waits for this many page faults, or a rise in `ru_maxrss`.
const FAULTS_BETWEEN_LOOKS: i64 = 256;

static DUE: AtomicU64 = AtomicU64::new(0);

pub struct Upkeep {
    timeline: &'static mut Timeline,
    last: u64,
    /// Since then: the time of the codec, of the storage, and of the rest of the library; and that of all transfers.
    recent: [u64; 3],
    recent_transfer_nanos: u64,
    /// The page faults and `ru_maxrss` at the last look.
    seen: [i64; 2],
    /// The rise of the peak during transfers, until the transfer that it belongs to has ended.
    unsettled_growth: Option<u64>,
    recent_bytes_read: u64,
}

#[inline]
pub fn is_due(now: u64) -> bool {
    now >= DUE.load(Relaxed)
}

impl Upkeep {
    pub fn new(timeline: &'static mut Timeline, start: u64) -> Self {
        let (recent, seen) = ([0; 3], [0; 2]);
        Upkeep {
            timeline,
            last: start,
            recent,
            recent_transfer_nanos: 0,
            seen,
            unsettled_growth: None,
            recent_bytes_read: 0,
        }
    }

    #[inline]
    pub fn add(&mut self, charge: Charge, is_transfer: bool) {
        let [codec, storage] = charge.costs.map_or([0; 2], |costs| [costs.codec_nanos(), costs.storage_nanos]);
        let [all_codec, all_storage, library] = &mut self.recent;
        (*all_codec, *all_storage) = (*all_codec + codec, *all_storage + storage);
        *library += charge.nanos.saturating_sub(codec + storage);
        self.recent_transfer_nanos += if is_transfer { charge.nanos } else { 0 };
    }

    /// Gives the rise of the peak that is HDF5's own, and not the first touch of the buffers that it read into.
    #[inline]
    pub fn settle_growth(&mut self, bytes_read: u64) -> u64 {
        self.recent_bytes_read += bytes_read;
        self.unsettled_growth
            .take()
            .map_or(0, |growth| growth.saturating_sub(std::mem::take(&mut self.recent_bytes_read)))
    }

    /// Spreads the recent time evenly. The bounds count from the start of the process.
    fn extend_timeline(&mut self, from: u64, to: u64) {
        let Timeline { slice_nanos, slices } = &mut *self.timeline;
        while to / *slice_nanos >= SLICES as u64 {
            let narrow = std::mem::replace(slices, [[0; 3]; SLICES]);
            for (wide, [first, second]) in slices.iter_mut().zip(narrow.as_chunks().0) {
                wide.iter_mut().zip(first.iter().zip(second)).for_each(|(sum, (first, second))| *sum = first + second);
            }
            *slice_nanos *= 2;
        }
        for (place, slice) in
            (0..).zip(slices).take((to / *slice_nanos) as usize + 1).skip((from / *slice_nanos) as usize)
        {
            let overlap = to.min((place + 1) * *slice_nanos) - from.max(place * *slice_nanos);
            slice.iter_mut().zip(self.recent).for_each(|(sum, nanos)| *sum += share(nanos, overlap, to - from));
        }
    }
}

impl Log {
    #[cold]
    pub fn do_upkeep(&mut self, now: u64) {
        DUE.store(now + PERIOD, Relaxed);
        let (from, to) = (self.upkeep.last, now.max(self.upkeep.last + 1));
        self.upkeep.extend_timeline(from - self.start, to - self.start);
        self.process.elapsed_nanos = self.process.elapsed_nanos.max(to - self.start);
        self.process.outcomes = accelerator::outcomes();
        let growth = meter::as_overhead(|| self.look_at_usage()).unwrap_or(0);
        let upkeep = &mut self.upkeep;
        let (in_calls, in_transfers) = (upkeep.recent.iter().sum::<u64>(), upkeep.recent_transfer_nanos);
        self.process.growth_in_other_calls += share(growth, in_calls.saturating_sub(in_transfers), to - from);
        *upkeep.unsettled_growth.get_or_insert(0) += share(growth, in_transfers, to - from);
        (upkeep.last, upkeep.recent, upkeep.recent_transfer_nanos) = (to, [0; 3], 0);
    }

    /// Gives the rise in the peak of memory.
    fn look_at_usage(&mut self) -> Option<u64> {
        let mut usage = MaybeUninit::uninit();
        // SAFETY: a call that succeeds fills the value in.
        let usage =
            unsafe { (libc::getrusage(libc::RUSAGE_SELF, usage.as_mut_ptr()) == 0).then(|| usage.assume_init()) }?;
        let nanos = |time: libc::timeval| time.tv_sec as u64 * 1_000_000_000 + time.tv_usec as u64 * 1000;
        self.process.system_nanos = nanos(usage.ru_stime);
        self.process.cpu_nanos = nanos(usage.ru_utime) + self.process.system_nanos;
        let [faults, most] = self.upkeep.seen;
        if usage.ru_minflt < faults + FAULTS_BETWEEN_LOOKS && usage.ru_maxrss == most {
            return None;
        }
        self.upkeep.seen = [usage.ru_minflt, usage.ru_maxrss];
        let peak = nesting::own_io(own_peak_resident)?.max(self.process.peak_resident);
        Some(peak - std::mem::replace(&mut self.process.peak_resident, peak))
    }
}
