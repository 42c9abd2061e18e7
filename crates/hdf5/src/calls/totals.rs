//! The run as a whole: its time, and how that lies along the clock.

use super::account::{Account, Process};
use super::prospects::seconds;
use super::{TimeSlice, TimeSplit};
use crate::recording::RunSummary;
use proftune_wire::calls::SLICES;

/// A status above this is that of a program which a signal ended.
const SIGNALLED: i32 = 128;

pub struct Totals {
    /// Without the preload's own time.
    pub wall: f64,
    pub time: TimeSplit,
    /// When the first process with a log started, in nanoseconds of Unix time.
    start: u64,
}

impl Process {
    /// A process that is no rank may be waiting for the others, and that is not time outside HDF5.
    pub fn seconds(&self, is_alone: bool) -> f64 {
        let [elapsed, cpu] = [self.counters.elapsed_nanos, self.counters.cpu_nanos]
            .map(|nanos| seconds(nanos.saturating_sub(self.counters.overhead_nanos)));
        let own = if is_alone || self.rank.is_some() { elapsed } else { elapsed.min(cpu + self.time.storage) };
        own.max(self.time.in_hdf5())
    }
}

impl Totals {
    /// It also gives the rest of the run to any call in which a process was killed.
    pub fn new(account: &mut Account, summary: Option<&RunSummary>) -> Self {
        let processes = &mut account.processes;
        let start = processes.iter().map(|process| process.counters.started_unix_nanos).min().unwrap_or(0);
        let end_of = |process: &Process| {
            seconds(process.counters.started_unix_nanos - start) + seconds(process.counters.elapsed_nanos)
        };
        let last_end = processes.iter().map(end_of).fold(0.0, f64::max);
        let wall = summary.map_or(last_end, |summary| summary.wall_seconds);
        if summary.is_some_and(|summary| summary.exit_status > SIGNALLED) {
            let stuck =
                processes.iter_mut().filter(|process| process.counters.is_in_call != 0 && end_of(process) >= last_end);
            stuck.for_each(|process| process.time.library += (wall - last_end).max(0.0));
        }
        let overhead = processes.iter().map(|process| seconds(process.counters.overhead_nanos)).fold(0.0, f64::max);
        let (wall, mut time) = ((wall - overhead).max(wall / 100.0), TimeSplit::default());
        processes.iter().for_each(|process| time += process.time);
        // Launchers, shells and other programs with no log count by their CPU time.
        let logged_cpu: f64 = processes.iter().map(|process| seconds(process.counters.cpu_nanos)).sum();
        let unlogged = summary.map_or(0.0, |summary| (summary.cpu_seconds - logged_cpu).max(0.0));
        let logged: f64 = processes.iter().map(|process| process.seconds(processes.len() == 1)).sum();
        time.outside = ((logged + unlogged).max(wall) - time.in_hdf5()).max(0.0);
        Totals { wall, time, start }
    }

    /// The wall time that is saved if the processes together save `seconds`.
    pub fn gain(&self, seconds: f64) -> f64 {
        (seconds * self.wall / self.time.total()).clamp(0.0, self.wall.max(0.0))
    }

    /// Each process's slice goes to those of the run that it overlaps.
    pub fn timeline(&self, account: &Account) -> Vec<TimeSlice> {
        let each = || {
            account.processes.iter().map(|process| (seconds(process.counters.started_unix_nanos - self.start), process))
        };
        let end = each().map(|(offset, process)| offset + seconds(process.counters.elapsed_nanos)).fold(1e-6, f64::max);
        let width = end / (SLICES / 2) as f64;
        let slice = |place| TimeSlice { start: place as f64 * width, seconds: width, time: TimeSplit::default() };
        let mut slices = Vec::from_iter((0..SLICES / 2).map(slice));
        for (offset, Process { timeline, counters, .. }) in each() {
            let (own_width, own_end) = (seconds(timeline.slice_nanos), offset + seconds(counters.elapsed_nanos));
            for (place, parts) in timeline.slices.iter().enumerate().filter(|(_, parts)| **parts != [0; 3]) {
                let from = offset + place as f64 * own_width;
                let to = (from + own_width).min(own_end);
                for slice in
                    slices.iter_mut().skip((from / width) as usize).take_while(|slice| slice.start < to && from < to)
                {
                    let share = (to.min(slice.start + width) - from.max(slice.start)).max(0.0) / (to - from);
                    let [codec, storage, library] = parts.map(|nanos| seconds(nanos) * share);
                    slice.time += TimeSplit { codec, storage, library, outside: 0.0 };
                }
            }
        }
        slices
    }
}
