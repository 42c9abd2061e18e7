//! Looking up a trial's values.

use super::boundary::*;
use super::status::{Failure, proftune_status};
use super::trial::{proftune_trial, trial_of};
use crate::profile::{Column, MetricRole, Trial, ValueType};
use std::ffi::{c_char, c_int};

/// Which of an event's values is meant. The numbers are PerfExplorer's.
#[repr(C)]
#[allow(dead_code, reason = "calls take it as an int")]
pub enum proftune_value_type {
    PROFTUNE_INCLUSIVE = 0,
    PROFTUNE_EXCLUSIVE = 1,
    PROFTUNE_CALLS = 2,
    PROFTUNE_SUBROUTINES = 3,
    PROFTUNE_USEREVENT_NUMEVENTS = 4,
    PROFTUNE_USEREVENT_MAX = 5,
    PROFTUNE_USEREVENT_MIN = 6,
    PROFTUNE_USEREVENT_MEAN = 7,
    PROFTUNE_USEREVENT_SUMSQR = 8,
    /// The next three name the figures of a `proftune_pair`. A trial does not hold them.
    PROFTUNE_CORRELATION = 9,
    PROFTUNE_SLOPE = 10,
    PROFTUNE_INTERCEPT = 11,
    /// A metadata field, named in the event's place.
    PROFTUNE_METADATA = 12,
}

pub(super) fn value_type(code: c_int) -> CallResult<ValueType> {
    let known = ValueType::ALL.iter().copied().find(|&known| known as c_int == code);
    known.ok_or_else(|| Failure::argument(format!("the type is {code}, but a trial's types are 0 to 8, and 12")))
}

/// A type's word, such as "EXCLUSIVE", or "" for an unknown code. Never NULL.
#[unsafe(no_mangle)]
pub extern "C" fn proftune_value_type_name(value_type: c_int) -> *const c_char {
    let name = match value_type {
        9 => c"CORRELATION",
        10 => c"SLOPE",
        11 => c"INTERCEPT",
        code => self::value_type(code).map_or(c"", ValueType::c_name),
    };
    name.as_ptr()
}

/// What a metric measures, whichever counter the machine had for it.
#[repr(C)]
#[allow(dead_code, reason = "calls take it as an int")]
pub enum proftune_metric_role {
    /// A clock, or failing that a count of cycles.
    PROFTUNE_METRIC_TIME = 0,
    PROFTUNE_METRIC_FLOATING_POINT = 1,
    PROFTUNE_METRIC_INSTRUCTIONS = 2,
    PROFTUNE_METRIC_L1_ACCESS = 3,
    PROFTUNE_METRIC_L1_MISS = 4,
    PROFTUNE_METRIC_L2_ACCESS = 5,
    PROFTUNE_METRIC_L2_MISS = 6,
    PROFTUNE_METRIC_L3_ACCESS = 7,
    PROFTUNE_METRIC_L3_MISS = 8,
    PROFTUNE_METRIC_TLB_MISS = 9,
    PROFTUNE_METRIC_CYCLES = 10,
}

/// The name of the metric that plays a `proftune_metric_role`, borrowed from the trial; NULL if none does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_trial_metric(
    trial: *const proftune_trial,
    role: c_int,
    metric: *mut *const c_char,
) -> proftune_status {
    use MetricRole::*;
    let find = || {
        let roles =
            [Time, FloatingPoint, Instructions, L1Access, L1Miss, L2Access, L2Miss, L3Access, L3Miss, TlbMiss, Cycles];
        let trial = unsafe { borrow(trial, "trial") }?;
        Ok(trial.lent_metric(trial.trial.metric_for(choice(role, "role", roles)?)))
    };
    unsafe { fill(metric, "metric", std::ptr::null(), find) }
}

/// The threads that have a value, as ascending indexes, and their values. Both are borrowed from the trial.
/// This struct will not grow.
#[repr(C)]
pub struct proftune_column {
    pub threads: *const u32,
    pub values: *const f64,
    pub count: usize,
}

unsafe fn column_of(
    trial: &Trial,
    event: *const c_char,
    metric: *const c_char,
    code: c_int,
) -> CallResult<Option<&Column>> {
    let (name, value_type) = (unsafe { text(event, "event") }?, value_type(code)?);
    let metric = trial.metric_with(value_type, unsafe { optional_text(metric, "metric") }?.as_deref())?;
    Ok(trial.find_event(value_type, name)?.column(metric, value_type))
}

fn thread_index(trial: &Trial, thread: i64) -> CallResult<usize> {
    let count = trial.threads().len();
    let index = usize::try_from(thread).ok().filter(|&index| index < count);
    index.ok_or_else(|| Failure::argument(format!("thread is {thread}, but the trial has {count}")))
}

/// One value across threads, without a copy. A thread that never called the event is not listed, or has 0 calls.
///
/// Here and below, `value_type` is a `proftune_value_type`. `metric` matters only for inclusive and exclusive values,
/// and NULL means time, or else the first metric. "f" also finds "f [THROTTLED]". An unknown name is an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_trial_column(
    trial: *const proftune_trial,
    event: *const c_char,
    metric: *const c_char,
    value_type: c_int,
    column: *mut proftune_column,
) -> proftune_status {
    const EMPTY: proftune_column = proftune_column { threads: std::ptr::null(), values: std::ptr::null(), count: 0 };
    let lend = |found: &Column| {
        let (threads, values) = (found.threads(), found.values());
        proftune_column { threads: threads.as_ptr(), values: values.as_ptr(), count: values.len() }
    };
    unsafe {
        fill(
            column,
            "column",
            EMPTY,
            || Ok(column_of(trial_of(trial)?, event, metric, value_type)?.map_or(EMPTY, lend)),
        )
    }
}

/// One thread's value, which is 0 if it has none. With `PROFTUNE_METADATA`, a field of the thread or run as a number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_trial_value(
    trial: *const proftune_trial,
    thread: i64,
    event: *const c_char,
    metric: *const c_char,
    value_type: c_int,
    value: *mut f64,
) -> proftune_status {
    let find = || unsafe {
        let trial = trial_of(trial)?;
        let thread = thread_index(trial, thread)?;
        if value_type == ValueType::Metadata as c_int {
            let key = text(event, "event")?;
            let number = trial.value(thread, key, "", ValueType::Metadata);
            return number.ok_or_else(|| Failure::argument(format!("this thread has no numeric field {key:?}")));
        }
        Ok(column_of(trial, event, metric, value_type)?.and_then(|column| column.get(thread)).unwrap_or(0.0))
    };
    unsafe { fill(value, "value", 0.0, find) }
}

/// For `proftune_trial_sort_events`, in place of a thread's index: the sum over them all.
pub const PROFTUNE_ALL_THREADS: i64 = -1;

/// Sorts the events, or for their types the user events, by one thread's value or `PROFTUNE_ALL_THREADS`.
///
/// The greatest is first. `indexes` gets the first `count` places in the trial's list, and `values`, unless it is NULL,
/// their values. `count` must be no more than there are.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_trial_sort_events(
    trial: *const proftune_trial,
    thread: i64,
    metric: *const c_char,
    value_type: c_int,
    count: usize,
    indexes: *mut usize,
    values: *mut f64,
) -> proftune_status {
    guard(|| unsafe {
        let (trial, value_type) = (trial_of(trial)?, self::value_type(value_type)?);
        let thread = (thread != PROFTUNE_ALL_THREADS).then(|| thread_index(trial, thread)).transpose()?;
        let sorted = trial.sorted_events(thread, optional_text(metric, "metric")?.as_deref(), value_type)?;
        if count > sorted.len() || indexes.is_null() && count > 0 {
            return Err(Failure::argument(format!("indexes is NULL, or count is over the {} events", sorted.len())));
        }
        for (place, (event, value)) in sorted.into_iter().take(count).enumerate() {
            indexes
                .add(place)
                .write(trial.events_with(value_type).partition_point(|other| other.name() < event.name()));
            if !values.is_null() {
                values.add(place).write(value);
            }
        }
        Ok(())
    })
}
