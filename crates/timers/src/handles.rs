//! Timers and averages as a program holds them.

use super::accumulator::{Accumulator, Distribution, Samples, bucket};
use super::clock::Clocks;
use super::registry::{Core, OVERALL};
use super::snapshot::{self, Reading};
use super::{Error, local};
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// One named timer. Each thread starts and stops it for itself.
#[derive(Clone)]
pub struct Timer {
    pub(super) owner: u64,
    pub(super) index: u32,
    /// The owner if a start or stop needs only the cycle counter, and otherwise no object's id.
    quick_owner: u64,
    core: Arc<Core>,
}

/// Stops its timer when dropped.
#[must_use = "the timer stops when this is dropped"]
pub struct Scope<'a>(Option<&'a Timer>, PhantomData<*const ()>);

impl Drop for Scope<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.map(Timer::end_scope);
    }
}

impl Timer {
    pub(super) fn new(core: &Arc<Core>, index: u32) -> Self {
        Timer {
            owner: core.id,
            index,
            quick_owner: if core.clocks.is_counter_alone { core.id } else { u64::MAX },
            core: core.clone(),
        }
    }

    #[doc(hidden)]
    pub fn number(&self) -> usize {
        self.index as usize
    }

    /// The usual case, which cannot fail or panic. It does nothing and gives false in any other.
    #[inline(always)]
    #[doc(hidden)]
    pub fn start_quickly(&self) -> bool {
        let Some(local) = local::recent(&self.quick_owner) else { return false };
        local.enter_known(self.index).map(|node| node.wall.start(Clocks::counter())).is_some()
    }

    #[inline(always)]
    #[doc(hidden)]
    pub fn stop_quickly(&self) -> bool {
        let Some(local) = local::recent(&self.quick_owner) else { return false };
        local.leave_innermost(self.index).map(|node| node.wall.stop(Clocks::counter())).is_some()
    }

    /// Starts it within whichever timer this thread is in, itself included. Only the overall timer can refuse.
    #[inline]
    pub fn start(&self) -> Result<(), Error> {
        if self.start_quickly() { Ok(()) } else { self.switch(true) }
    }

    /// It must be the innermost timer running on this thread. Otherwise nothing changes.
    #[inline]
    pub fn stop(&self) -> Result<(), Error> {
        if self.stop_quickly() { Ok(()) } else { self.switch(false) }
    }

    /// As [`stop`](Self::stop), for the end of a block, where no one can see an error. Timers that still run inside
    /// it are stopped too, so that later times stay right, and every report names them.
    #[inline]
    pub fn end_scope(&self) -> Result<(), Error> {
        self.stop().inspect_err(|_| local::with(&self.core, |local| local.unwind(&self.core, self.index)))
    }

    /// Says what kind of work it times. The advice knows `MPI`, `IO` and `WAITING`.
    pub fn set_group(&self, group: &str) -> Result<(), Error> {
        let group = group.trim();
        if group.is_empty() || !group.chars().all(|c| c.is_alphanumeric() || "_-/ ".contains(c)) {
            return Err(Error::Argument(format!("{group:?} cannot be a group: it must be words, such as MPI or IO")));
        }
        self.core.with(|object| object.labels.groups.insert(self.index, group.into()));
        Ok(())
    }

    /// Starts it until the guard is dropped.
    #[inline]
    pub fn scope(&self) -> Scope<'_> {
        Scope(self.start().ok().map(|()| self), PhantomData)
    }

    fn switch(&self, on: bool) -> Result<(), Error> {
        let switch = |local: &local::Local| match (self.index, on) {
            (OVERALL, false) if local.is_in_any_timer() => Err(local.order_error(&self.core, OVERALL)),
            (OVERALL, _) => self.switch_overall(on),
            (timer, false) => local.stop(&self.core, timer),
            (timer, true) => {
                local.start(&self.core, timer);
                Ok(())
            }
        };
        local::recent(&self.owner).map_or_else(|| local::with(&self.core, switch), switch)
    }

    fn switch_overall(&self, on: bool) -> Result<(), Error> {
        self.core.with(|object| {
            if object.is_running == on {
                let (verb, state) = if on { ("start", "running") } else { ("stop", "not running") };
                return Err(Error::Order(format!("cannot {verb} {:?}, which is {state}", object.name)));
            }
            snapshot::switch_overall(object, on);
            object.fixed_rate = (!on).then(|| object.clocks.ticks_per_nanosecond());
            Ok(())
        })
    }

    /// Its figures up to now, summed over threads. The overall timer's are those of the thread that made it.
    pub fn read(&self) -> Reading {
        self.core.with(|object| snapshot::reading(object, self.index))
    }

    /// Forgets its time and its averages on all threads, with the time of what ran within it. It may be running.
    pub fn reset(&self) {
        self.core.with(|object| snapshot::reset(object, self.index));
    }
}

/// A running average, such as of the sizes that a component works on.
#[derive(Clone)]
pub struct Average {
    owner: u64,
    index: usize,
    resets: Arc<AtomicU64>,
    core: Arc<Core>,
}

impl Average {
    pub(super) fn new(core: &Arc<Core>, index: usize, resets: Arc<AtomicU64>) -> Self {
        Average { owner: core.id, index, resets, core: core.clone() }
    }

    #[doc(hidden)]
    pub fn number(&self) -> usize {
        self.index
    }

    /// The usual case, which cannot fail or panic. It does nothing and gives false in any other.
    #[inline(always)]
    #[doc(hidden)]
    pub fn add_quickly(&self, value: f64) -> bool {
        let Some(local) = local::recent(&self.owner) else { return false };
        let Some(accumulator) = local.accumulator(self.index) else { return false };
        let Some(bucket) = bucket(value) else { return false };
        accumulator.add(value, bucket, self.resets.load(Relaxed));
        true
    }

    /// Adds a sample, which must be finite.
    #[inline]
    pub fn add(&self, value: f64) -> Result<(), Error> {
        if self.add_quickly(value) { Ok(()) } else { self.add_slowly(value) }
    }

    fn add_slowly(&self, value: f64) -> Result<(), Error> {
        let bucket =
            bucket(value).ok_or_else(|| Error::Argument(format!("a sample must be finite, and not {value}")))?;
        local::with(&self.core, |local| {
            let mut accumulators = local.accumulators.borrow_mut();
            let length = accumulators.len().max(self.index + 1);
            accumulators.resize(length, None);
            let accumulator = accumulators[self.index].get_or_insert_with(|| {
                let accumulator = Arc::new(Accumulator::new());
                self.core.with(|object| {
                    object.threads[local.place].samples.insert(self.index, Samples::Live(accumulator.clone()))
                });
                accumulator
            });
            accumulator.add(value, bucket, self.resets.load(Relaxed));
        });
        Ok(())
    }

    /// The samples of all threads.
    pub fn read(&self) -> Distribution {
        self.core.with(|object| {
            let accumulators = object.threads.iter().filter_map(|record| record.samples.get(&self.index));
            accumulators.fold(Distribution::default(), |all, own| all.merge(&own.read(self.resets.load(Relaxed))))
        })
    }

    /// Forgets the samples of all threads.
    pub fn reset(&self) {
        self.resets.fetch_add(1, Relaxed);
    }
}
