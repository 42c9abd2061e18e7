//! Building a trial from a program's own measurements.

use super::boundary::*;
use super::status::{Failure, proftune_status};
use super::trial::proftune_trial;
use super::trial_info::proftune_thread;
use super::trial_values;
use crate::profile::TrialBuilder;
use std::ffi::{c_char, c_int};

/// Takes values in any order. Threads, events and metrics come into being when first named.
pub struct proftune_trial_builder(TrialBuilder);

unsafe fn change(
    builder: *mut proftune_trial_builder,
    body: impl FnOnce(&mut TrialBuilder) -> CallResult,
) -> proftune_status {
    guard(|| body(&mut unsafe { borrow_mut(builder, "builder") }?.0))
}

/// Starts from a copy of `from`, or with NULL from nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_trial_builder_new(
    from: *const proftune_trial,
    builder: *mut *mut proftune_trial_builder,
) -> proftune_status {
    let start = || unsafe { from.as_ref() }.map(|from| TrialBuilder::from(&from.trial)).unwrap_or_default();
    unsafe { give(builder, "builder", || Ok(proftune_trial_builder(start()))) }
}

/// Sets one value, in place of any earlier one. `metric` is needed only for inclusive and exclusive values.
///
/// A metric with TIME in its name is in microseconds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_trial_builder_put(
    builder: *mut proftune_trial_builder,
    thread: proftune_thread,
    event: *const c_char,
    metric: *const c_char,
    value_type: c_int,
    value: f64,
) -> proftune_status {
    let put = |builder: &mut TrialBuilder| {
        let (event, value_type) = (unsafe { text(event, "event") }?, trial_values::value_type(value_type)?);
        let metric = if value_type.has_metric() { unsafe { text(metric, "metric") }? } else { "none" };
        if event.trim().is_empty() || metric.trim().is_empty() {
            return Err(Failure::argument("the name of the event or the metric is empty".into()));
        }
        builder.put(thread.into(), event, metric, value_type, value);
        Ok(())
    };
    unsafe { change(builder, put) }
}

/// Sets a field of one thread, or with NULL of the run.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_trial_builder_put_metadata(
    builder: *mut proftune_trial_builder,
    thread: *const proftune_thread,
    key: *const c_char,
    value: *const c_char,
) -> proftune_status {
    let put = |builder: &mut TrialBuilder| unsafe {
        builder.put_metadata(thread.as_ref().map(|&id| id.into()), text(key, "key")?, text(value, "value")?);
        Ok(())
    };
    unsafe { change(builder, put) }
}

/// Adds a timer if it is new, which gives it the next id, and puts it in `groups`, written as "A | B" or "".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_trial_builder_add_event(
    builder: *mut proftune_trial_builder,
    event: *const c_char,
    groups: *const c_char,
) -> proftune_status {
    let add = |builder: &mut TrialBuilder| unsafe {
        builder.add_event(text(event, "event")?, text(groups, "groups")?);
        Ok(())
    };
    unsafe { change(builder, add) }
}

/// Sets the trial's name, id and number of threads before any filter, which is at least the number that it has.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_trial_builder_describe(
    builder: *mut proftune_trial_builder,
    name: *const c_char,
    id: i64,
    original_threads: usize,
) -> proftune_status {
    let describe = |builder: &mut TrialBuilder| {
        builder.set_name(unsafe { text(name, "name") }?);
        builder.set_id(id);
        builder.set_original_threads(original_threads);
        Ok(())
    };
    unsafe { change(builder, describe) }
}

/// Gives the trial, and leaves the builder empty even if memory runs short. The builder must still be freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_trial_builder_finish(
    builder: *mut proftune_trial_builder,
    trial: *mut *mut proftune_trial,
) -> proftune_status {
    unsafe { give(trial, "trial", || Ok(std::mem::take(&mut borrow_mut(builder, "builder")?.0).finish().into())) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_trial_builder_free(builder: *mut proftune_trial_builder) {
    unsafe { free(builder) }
}
