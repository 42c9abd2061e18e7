//! Summaries.

use super::boundary::{self, *};
use super::lend::Lender;
use super::report::{Lent, get, render, top};
use super::status::proftune_status;
use super::trial::{proftune_trial, trial_of};
use super::trial_info::{lend_event, proftune_event};
use crate::analysis::{Summary, SummaryOptions, TopEvent, summarize};
use std::ffi::{c_char, c_int};

/// A trial's costliest events.
pub struct proftune_summary(Lent<Summary, proftune_summary_result>);

/// Options for `proftune_trial_summarize`.
#[repr(C)]
pub struct proftune_summary_options {
    /// `sizeof(proftune_summary_options)`.
    pub size: usize,
    /// NULL means time, or else the first metric.
    pub metric: *const c_char,
    /// How many events to list; 0 means all.
    pub top: usize,
}

/// One event's sums over all threads.
#[repr(C)]
pub struct proftune_top_event {
    pub event: *const proftune_event,
    pub exclusive_sum: f64,
    pub inclusive_sum: f64,
    /// NaN if the profile counts no calls of it.
    pub calls_sum: f64,
}

#[repr(C)]
pub struct proftune_summary_result {
    pub metric: *const c_char,
    /// The exclusive values of all timers and phases on all threads: each unit once.
    pub total: f64,
    /// The events that are not call paths, by their summed exclusive value.
    pub top: *const *const proftune_top_event,
    pub top_count: usize,
}

fn lend(lender: &mut Lender, summary: &Summary) -> proftune_summary_result {
    let top = lender.list(&summary.top, |lender, &TopEvent { event, exclusive_sum, inclusive_sum, calls_sum, .. }| {
        let event = lend_event(lender, &summary.trial.events()[event]);
        proftune_top_event { event: lender.one(event), exclusive_sum, inclusive_sum, calls_sum }
    });
    proftune_summary_result {
        metric: lender.text(&*summary.metric),
        total: summary.total,
        top,
        top_count: summary.top.len(),
    }
}

/// Sums each event over the threads.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_trial_summarize(
    trial: *const proftune_trial,
    options: *const proftune_summary_options,
    summary: *mut *mut proftune_summary,
) -> proftune_status {
    let make = || unsafe {
        let given = boundary::options(options)?;
        let mut options = SummaryOptions::default();
        options.metric = optional_text(given.metric, "metric")?;
        options.top = top(given.top);
        Ok(proftune_summary(Lent::new(summarize(trial_of(trial)?, &options)?, lend)))
    };
    unsafe { give(summary, "summary", make) }
}

/// The figures, borrowed from the object.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_summary_get(
    summary: *const proftune_summary,
    result: *mut *const proftune_summary_result,
) -> proftune_status {
    unsafe { get(summary.as_ref().map(|summary| &summary.0), result) }
}

/// What `proftune profile summary` prints, in a `proftune_form`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_summary_render(
    summary: *const proftune_summary,
    form: c_int,
    width: usize,
    text: *mut *mut c_char,
) -> proftune_status {
    unsafe { render(summary.as_ref().map(|summary| &summary.0), form, width, text) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_summary_free(summary: *mut proftune_summary) {
    unsafe { free(summary) }
}
