//! The call that a thread is in, and what HDF5 has done in it so far.

use super::clock;
use super::role::{Function, Role};
use crate::hdf5::{Id, Library};
use crate::locate::is_in_library;
use crate::nesting;
use crate::objects::return_addresses;
use proftune_wire::calls::Costs;
use std::cell::{Cell, RefCell, RefMut};

/// A longer call is logged in parts, so that it shows in the timeline, and in the log of a run that is killed.
const LONGEST_PART: u64 = 10_000_000;

/// The start of a call that is timed only from its first use of the storage or a filter, if it has any.
pub const UNTIMED: u64 = 0;

#[derive(Clone, Copy)]
pub struct Call {
    pub library: &'static Library,
    pub function: &'static Function,
    /// Its return address.
    pub caller: usize,
    /// Its first argument.
    pub subject: Id,
}

/// A call, or a part of one.
pub struct Span {
    pub start: u64,
    pub end: u64,
    /// The preload's own time before the start, and after it.
    pub overhead: [u64; 2],
    pub costs: Option<Costs>,
}

struct Meter {
    call: Cell<Option<Call>>,
    /// An address on the stack of `call`.
    frame: Cell<usize>,
    start: Cell<u64>,
    earlier_overhead: Cell<u64>,
    overhead: Cell<u64>,
    costs: RefCell<Option<Costs>>,
    is_in_filter: Cell<bool>,
    next_caller: Cell<usize>,
    is_in_metadata: Cell<bool>,
    /// Some return addresses that have been found to call from inside HDF5, as a filter or a driver does.
    inner_callers: [Cell<usize>; 61],
}

thread_local! {
    static METER: Meter = const {
        Meter {
            call: Cell::new(None),
            frame: Cell::new(0),
            start: Cell::new(0),
            earlier_overhead: Cell::new(0),
            overhead: Cell::new(0),
            costs: RefCell::new(None),
            is_in_filter: Cell::new(false),
            next_caller: Cell::new(0),
            is_in_metadata: Cell::new(false),
            inner_callers: [const { Cell::new(0) }; 61],
        }
    };
}

#[inline(always)]
fn stack_address() -> usize {
    let marker = 0u8;
    (&raw const marker) as usize
}

impl Meter {
    /// An exception or a `longjmp` can leave a call without ending it. The stack is then above the call's.
    #[inline(always)]
    fn current(&self) -> Option<Call> {
        self.call.get().filter(|_| stack_address() < self.frame.get())
    }

    /// Says whether the call was left in that way. The program may have gone deeper since, so only its frames can tell.
    #[cold]
    fn drop_abandoned_call(&self, caller: usize) -> bool {
        let Some(known) = self.inner_callers.get(caller % self.inner_callers.len()) else { return false };
        let has_library_above = || nesting::own_code(|| return_addresses::<128>().any(is_in_library));
        if self.current().is_some() && (is_in_library(caller) || known.get() == caller || has_library_above()) {
            known.set(caller);
            return false;
        }
        self.call.set(None);
        self.is_in_metadata.set(false);
        _ = self.costs.try_borrow_mut().map(|mut costs| costs.take());
        true
    }
}

/// Says whether a call from `caller` is one of its own, and not made by a filter or a driver inside another.
#[inline]
pub fn announce(caller: usize) -> bool {
    METER.with(|meter| {
        meter.next_caller.set(caller);
        meter.call.get().is_none() || meter.drop_abandoned_call(caller)
    })
}

#[inline]
pub fn announced_caller() -> usize {
    METER.with(|meter| meter.next_caller.get())
}

/// The call that this thread is in, unless the preload's own code is running.
#[inline]
pub fn current() -> Option<Call> {
    METER.with(Meter::current).filter(|_| !nesting::is_nested())
}

#[inline(always)]
pub fn begin(call: Call, now: u64) {
    resume(call, stack_address(), now);
}

/// What [`resume`] needs in order to go on with the current call.
pub fn frame() -> usize {
    METER.with(|meter| meter.frame.get())
}

#[inline]
pub fn resume(call: Call, frame: usize, now: u64) {
    METER.with(|meter| {
        meter.call.set(Some(call));
        meter.is_in_filter.set(false);
        meter.frame.set(frame);
        meter.start.set(now);
        meter.earlier_overhead.set(meter.overhead.take());
    });
}

/// Says whether the call is still untimed, and then ends it.
#[inline]
pub fn end_if_untimed() -> bool {
    METER.with(|meter| {
        let is_untimed = meter.start.get() == UNTIMED;
        if is_untimed {
            meter.call.set(None);
            meter.overhead.set(meter.overhead.get() + meter.earlier_overhead.take());
        }
        is_untimed
    })
}

#[inline]
pub fn end() -> Span {
    let end = clock::now();
    METER.with(|meter| {
        meter.call.set(None);
        let overhead = [meter.earlier_overhead.take(), meter.overhead.take()];
        Span {
            start: meter.start.get(),
            end,
            overhead,
            costs: meter.costs.try_borrow_mut().ok().and_then(|mut costs| costs.take()),
        }
    })
}

/// Counts time that the program would not have spent without the preload.
#[inline]
pub fn add_overhead(nanos: u64) {
    METER.with(|meter| meter.overhead.set(meter.overhead.get() + nanos));
}

pub fn take_overhead() -> u64 {
    METER.with(|meter| meter.overhead.take())
}

/// Counts the time of `work` as overhead, in place of whatever that counts itself.
#[inline]
pub fn as_overhead<T>(work: impl FnOnce() -> T) -> T {
    let (started, result) = (start_overhead(), work());
    end_overhead(started);
    result
}

impl Meter {
    /// Whether this thread is in a call, and neither in a filter nor in the preload's own code.
    #[inline(always)]
    fn is_measuring(&self) -> bool {
        self.current().is_some() && !self.is_in_filter.get() && !nesting::is_nested()
    }

    /// Times `real`, and gives the costs to add that to.
    #[inline(always)]
    fn time<T>(&self, real: impl FnOnce() -> T) -> (T, u64, Option<RefMut<'_, Costs>>) {
        let (overhead, start) = (self.overhead.get(), clock::now());
        if self.start.get() == UNTIMED {
            self.start.set(start);
        }
        let result = real();
        let nanos = clock::now().saturating_sub(start + self.overhead.get().saturating_sub(overhead));
        (result, nanos, self.costs.try_borrow_mut().ok().map(|costs| RefMut::map(costs, Option::get_or_insert_default)))
    }
}

/// Times a filter if it is part of a call. `charge` gets its nanoseconds and its result.
pub fn filter<T: Copy>(real: impl FnOnce() -> T, charge: impl FnOnce(&mut Costs, u64, T)) -> T {
    METER.with(|meter| {
        if !meter.is_measuring() {
            return real();
        }
        // What a filter reads or writes for itself is the codec's time.
        meter.is_in_filter.set(true);
        let (result, nanos, costs) = meter.time(real);
        meter.is_in_filter.set(false);
        if let Some(mut costs) = costs {
            charge(&mut costs, nanos, result);
        }
        result
    })
}

/// Times a call of the system that is not a read or a write.
#[inline]
pub fn storage<T>(real: impl FnOnce() -> T) -> T {
    METER.with(|meter| {
        if !meter.is_measuring() {
            return real();
        }
        let (result, nanos, costs) = meter.time(real);
        costs.into_iter().for_each(|mut costs| costs.storage_nanos += nanos);
        result
    })
}

/// Times a read or a write, which returns its bytes.
#[inline]
pub fn read_or_write(real: impl FnOnce() -> isize) -> isize {
    METER.with(|meter| {
        if !meter.is_measuring() {
            return real();
        }
        let (bytes, nanos, costs) = meter.time(real);
        let is_due = costs.is_some_and(|mut costs| {
            costs.storage_nanos += nanos;
            if meter.is_in_metadata.get() {
                costs.metadata_calls += 1;
            } else {
                costs.raw_calls += 1;
                costs.raw_bytes += bytes.max(0) as u64;
            }
            costs.storage_nanos + costs.codec_nanos() >= LONGEST_PART
        });
        // Only its end shows how a transfer of many datasets is to be shared out.
        if is_due && meter.current().is_some_and(|call| !matches!(call.function.role, Role::TransferMany { .. })) {
            super::between_parts(|| {});
        }
        bytes
    })
}

/// The reads and writes inside `real` are of raw data only if `kind` is `H5FD_MEM_DRAW`.
pub fn of_kind<T>(kind: i32, real: impl FnOnce() -> T) -> T {
    const RAW_DATA: i32 = 3;
    METER.with(|meter| meter.is_in_metadata.set(kind != RAW_DATA));
    let result = real();
    METER.with(|meter| meter.is_in_metadata.set(false));
    result
}

/// Starts a stretch of the preload's own work, which has no scope because the program's call comes in the middle.
pub fn start_overhead() -> u64 {
    clock::now().wrapping_sub(METER.with(|meter| meter.overhead.get()))
}

/// `started` is what [`start_overhead`] gave. The stretch counts in place of whatever was counted during it.
pub fn end_overhead(started: u64) {
    METER.with(|meter| meter.overhead.set((clock::now().wrapping_sub(started) as i64).max(0) as u64));
}
