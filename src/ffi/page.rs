//! The HTML report of each kind of result.

use super::boundary::{self, *};
use super::comparison::proftune_comparison;
use super::explain::proftune_explanation;
use super::facts::timer_cost;
use super::flow::{flow_of, proftune_flow};
use super::progress::{forward, proftune_progress_callback};
use super::repack::proftune_repacking;
use super::rules::{proftune_rules, rules_of};
use super::scaling::proftune_scaling;
use super::status::proftune_status;
use super::trial::{proftune_trial, trial_of};
use super::tune::proftune_tuning;
use crate::report::{Page, PageOptions};
use std::ffi::{c_char, c_void};

/// Options for `proftune_trial_advise`, `proftune_trial_report` and `proftune_flow_report`. The last uses only
/// `rules` and `samples`.
#[repr(C)]
pub struct proftune_report_options {
    /// `sizeof(proftune_report_options)`.
    pub size: usize,
    /// For the advice; NULL means the built-in ones.
    pub rules: *const proftune_rules,
    /// That of the pictures, and if it is a clock of the advice. NULL means time, or else the first metric.
    pub metric: *const c_char,
    /// What starting and stopping a timer costs; with 0 it is estimated.
    pub timer_cost_seconds: f64,
    pub on_progress: proftune_progress_callback,
    pub progress_data: *mut c_void,
    /// For a flow report: a profile of the optimised build, by which to rank the advice; or NULL.
    pub samples: *const proftune_trial,
}

unsafe fn write(path: *const c_char, make: impl FnOnce() -> CallResult<Page>) -> proftune_status {
    guard(|| {
        let path = unsafe { bytes(path, "path") }?;
        Ok(make()?.write(path)?)
    })
}

/// Writes the page of `proftune tune --report`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_tuning_report(
    tuning: *const proftune_tuning,
    path: *const c_char,
) -> proftune_status {
    unsafe { write(path, || Ok(Page::of_tuning(&borrow(tuning, "tuning")?.tuning))) }
}

/// Writes the page of `proftune explain --report`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_explanation_report(
    explanation: *const proftune_explanation,
    path: *const c_char,
) -> proftune_status {
    unsafe { write(path, || Ok(Page::of_explanation(&borrow(explanation, "explanation")?.0.value))) }
}

/// Writes the page of `proftune repack --report`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_repacking_report(
    repacking: *const proftune_repacking,
    path: *const c_char,
) -> proftune_status {
    unsafe { write(path, || Ok(Page::of_repacking(&borrow(repacking, "repacking")?.0.value))) }
}

/// Writes the page of `proftune profile report`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_trial_report(
    trial: *const proftune_trial,
    path: *const c_char,
    options: *const proftune_report_options,
) -> proftune_status {
    let make = || unsafe {
        let (trial, given) = (trial_of(trial)?, boundary::options(options)?);
        let mut options = PageOptions::default();
        options.metric = optional_text(given.metric, "metric")?;
        options.timer_cost = timer_cost(given.timer_cost_seconds)?;
        Ok(Page::of_trial(
            trial,
            &rules_of(given.rules)?,
            &options,
            &mut forward(given.on_progress, given.progress_data),
        )?)
    };
    unsafe { write(path, make) }
}

/// Writes the page of `proftune profile compare --report`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_comparison_report(
    comparison: *const proftune_comparison,
    path: *const c_char,
) -> proftune_status {
    unsafe { write(path, || Ok(Page::of_comparison(&borrow(comparison, "comparison")?.0.value))) }
}

/// Writes the page of `proftune profile scaling --report`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_scaling_report(
    scaling: *const proftune_scaling,
    path: *const c_char,
) -> proftune_status {
    unsafe { write(path, || Ok(Page::of_scaling(&borrow(scaling, "scaling")?.0.value))) }
}

/// Writes the page of `proftune flow show --report`, with lines from the source files that the profile names.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_flow_report(
    flow: *const proftune_flow,
    path: *const c_char,
    options: *const proftune_report_options,
) -> proftune_status {
    let make = || unsafe {
        let (flow, given) = (flow_of(flow)?, boundary::options(options)?);
        let rules = rules_of(given.rules)?;
        Ok(match given.samples.is_null() {
            true => Page::of_flow(flow, &rules)?,
            false => Page::of_timed_flow(flow, trial_of(given.samples)?, &rules)?,
        })
    };
    unsafe { write(path, make) }
}
