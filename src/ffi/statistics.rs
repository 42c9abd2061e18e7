//! Statistics across threads.

use super::boundary::{self, *};
use super::lend::Lender;
use super::report::{Lent, get, render, top};
use super::status::proftune_status;
use super::trial::{proftune_trial, trial_of};
use super::trial_info::{lend_event, proftune_event};
use super::trial_values;
use crate::analysis::{self, Order, Statistics, StatisticsOptions};
use std::ffi::{c_char, c_int};

/// How each event's value is spread across the threads.
pub struct proftune_statistics(pub(super) Lent<Statistics, proftune_statistics_result>);

/// How to sort the events.
#[repr(C)]
#[allow(dead_code, reason = "calls take it as an int")]
pub enum proftune_order {
    /// The greatest total first; for values that do not add up, such as ratios, the greatest mean.
    PROFTUNE_ORDER_TOTAL = 0,
    PROFTUNE_ORDER_IMBALANCE = 1,
    PROFTUNE_ORDER_NAME = 2,
}

/// Options for `proftune_trial_statistics`.
#[repr(C)]
pub struct proftune_statistics_options {
    /// `sizeof(proftune_statistics_options)`.
    pub size: usize,
    /// Fractions from 0 to 1. None means the quartiles.
    pub quantiles: *const f64,
    pub quantile_count: usize,
    /// How many events to list; 0 means all.
    pub top: usize,
    /// A `proftune_order`.
    pub order: c_int,
    /// 1 leaves out the threads that never called an event. By default they count as 0, where values add up.
    pub called_only: c_int,
    /// 1 divides the variance by n, and not by n - 1.
    pub population: c_int,
    /// 1 lists call paths too. They repeat the values of the events that they end in.
    pub call_paths: c_int,
}

/// One event's value across threads, with times in microseconds. Values that are not finite are left out.
#[repr(C)]
pub struct proftune_event_statistics {
    pub event: *const proftune_event,
    /// The threads that the figures cover, and those of them that called the event.
    pub threads: usize,
    pub threads_called: usize,
    pub total: f64,
    pub mean: f64,
    pub variance: f64,
    pub standard_deviation: f64,
    pub min: f64,
    /// The index of the first thread with that value.
    pub min_thread: usize,
    pub max: f64,
    pub max_thread: usize,
    /// The maximum less the mean: what the slowest thread would save if all had the same share.
    pub imbalance: f64,
    /// One for each of the result's fractions.
    pub quantiles: *const f64,
}

#[repr(C)]
pub struct proftune_statistics_result {
    /// NULL for the types that have none.
    pub metric: *const c_char,
    pub fractions: *const f64,
    pub quantile_count: usize,
    pub events: *const *const proftune_event_statistics,
    pub event_count: usize,
    /// "microseconds" for a time, where the advice and the timers have seconds; NULL for a count.
    pub unit: *const c_char,
}

fn lend(lender: &mut Lender, statistics: &Statistics) -> proftune_statistics_result {
    let events = lender.list(&statistics.events, |lender, row| {
        let event = lend_event(lender, statistics.event(row));
        proftune_event_statistics {
            event: lender.one(event),
            threads: row.threads,
            threads_called: row.threads_called,
            total: row.total,
            mean: row.mean,
            variance: row.variance,
            standard_deviation: row.standard_deviation,
            min: row.min,
            min_thread: row.min_thread,
            max: row.max,
            max_thread: row.max_thread,
            imbalance: row.imbalance,
            quantiles: lender.array(row.quantiles.clone()),
        }
    });
    proftune_statistics_result {
        metric: lender.optional_text(statistics.options.metric.as_deref()),
        fractions: lender.array(statistics.options.quantiles.clone()),
        quantile_count: statistics.options.quantiles.len(),
        events,
        unit: lender.optional_text(statistics.unit()),
        event_count: statistics.events.len(),
    }
}

/// Takes statistics across threads of every event, or for their types of every user event.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_trial_statistics(
    trial: *const proftune_trial,
    metric: *const c_char,
    value_type: c_int,
    options: *const proftune_statistics_options,
    statistics: *mut *mut proftune_statistics,
) -> proftune_status {
    let make = || unsafe {
        let given = boundary::options(options)?;
        let mut options = StatisticsOptions::default();
        options.metric = optional_text(metric, "metric")?;
        options.value_type = trial_values::value_type(value_type)?;
        options.called_only = boolean(given.called_only, "called_only")?;
        options.population = boolean(given.population, "population")?;
        options.call_paths = boolean(given.call_paths, "call_paths")?;
        options.quantiles = slice(given.quantiles, given.quantile_count, "quantiles")?.into();
        options.order = choice(given.order, "order", [Order::Total, Order::Imbalance, Order::Name])?;
        options.top = top(given.top);
        Ok(proftune_statistics(Lent::new(analysis::statistics(trial_of(trial)?, &options)?, lend)))
    };
    unsafe { give(statistics, "statistics", make) }
}

/// The figures, borrowed from the object.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_statistics_get(
    statistics: *const proftune_statistics,
    result: *mut *const proftune_statistics_result,
) -> proftune_status {
    unsafe { get(statistics.as_ref().map(|statistics| &statistics.0), result) }
}

/// What `proftune profile stats` prints, in a `proftune_form`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_statistics_render(
    statistics: *const proftune_statistics,
    form: c_int,
    width: usize,
    text: *mut *mut c_char,
) -> proftune_status {
    unsafe { render(statistics.as_ref().map(|statistics| &statistics.0), form, width, text) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_statistics_free(statistics: *mut proftune_statistics) {
    unsafe { free(statistics) }
}
