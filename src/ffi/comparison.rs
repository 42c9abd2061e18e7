//! Comparing runs.

use super::advice::{lend_advice, proftune_advice};
use super::boundary::{self, *};
use super::lend::Lender;
use super::report::{Lent, get, render, top};
use super::rules::{proftune_rules, rules_of};
use super::status::proftune_status;
use super::trial::{proftune_trial, trials_of};
use crate::advice::Facts;
use crate::analysis::{Change, Comparison, ComparisonOptions, Status, compare};
use crate::report::Advised;
use std::ffi::{c_char, c_int};

/// What changed between two runs, or two sets of repeated runs.
pub struct proftune_comparison(pub(super) Lent<Advised<Comparison>, proftune_comparison_result>);

/// Options for `proftune_compare`.
#[repr(C)]
pub struct proftune_comparison_options {
    /// `sizeof(proftune_comparison_options)`.
    pub size: usize,
    /// NULL means time, or else the first metric that all runs have.
    pub metric: *const c_char,
    /// For the advice; NULL means the built-in ones.
    pub rules: *const proftune_rules,
    /// How many events to list; 0 means all.
    pub top: usize,
    /// Points to the fraction by which the total may grow before `failed` is set, or is NULL.
    pub fail_above: *const f64,
}

/// One event's exclusive value before and after: the mean over threads, and over repeated runs.
#[repr(C)]
pub struct proftune_change {
    pub event: *const c_char,
    pub before: f64,
    pub after: f64,
    /// From Welch's t-test; NaN unless each side has two runs or more.
    pub p_value: f64,
    /// At 5%, allowing for the number of events; false without a p-value.
    pub significant: bool,
    pub is_new: bool,
    pub has_vanished: bool,
}

#[repr(C)]
pub struct proftune_comparison_result {
    pub metric: *const c_char,
    /// The longest thread's time; for a counter, the mean over threads.
    pub total: *const proftune_change,
    /// By the size of the change, either way.
    pub events: *const *const proftune_change,
    pub event_count: usize,
    pub advice: *const *const proftune_advice,
    pub advice_count: usize,
    /// The total grew by more than was allowed, and not, as far as repeated runs can tell, by chance.
    pub failed: bool,
}

fn lend_change(lender: &mut Lender, change: &Change) -> proftune_change {
    proftune_change {
        event: lender.text(&*change.event),
        before: change.before,
        after: change.after,
        p_value: change.p_value.unwrap_or(f64::NAN),
        significant: change.significant == Some(true),
        is_new: change.status == Status::New,
        has_vanished: change.status == Status::Vanished,
    }
}

fn lend(lender: &mut Lender, Advised { result, findings, .. }: &Advised<Comparison>) -> proftune_comparison_result {
    let total = lend_change(lender, &result.total);
    proftune_comparison_result {
        metric: lender.text(&*result.metric),
        total: lender.one(total),
        events: lender.list(&result.events, lend_change),
        event_count: result.events.len(),
        advice: lender.list(&findings.advice, lend_advice),
        advice_count: findings.advice.len(),
        failed: result.failed,
    }
}

/// Compares the runs `after` with the runs `before`. Events are matched though their lines and addresses moved.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_compare(
    before: *const *const proftune_trial,
    before_count: usize,
    after: *const *const proftune_trial,
    after_count: usize,
    options: *const proftune_comparison_options,
    comparison: *mut *mut proftune_comparison,
) -> proftune_status {
    let make = || unsafe {
        let given = boundary::options(options)?;
        let (metric, fail_above) = (optional_text(given.metric, "metric")?, given.fail_above.as_ref().copied());
        let mut options = ComparisonOptions::default();
        options.metric = metric;
        options.fail_above = fail_above;
        options.top = top(given.top);
        let result = compare(&trials_of(before, before_count)?, &trials_of(after, after_count)?, &options)?;
        Ok(proftune_comparison(Lent::new(
            Advised::new(result, Facts::assert_comparison, &rules_of(given.rules)?)?,
            lend,
        )))
    };
    unsafe { give(comparison, "comparison", make) }
}

/// The figures, borrowed from the object.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_comparison_get(
    comparison: *const proftune_comparison,
    result: *mut *const proftune_comparison_result,
) -> proftune_status {
    unsafe { get(comparison.as_ref().map(|comparison| &comparison.0), result) }
}

/// What `proftune profile compare` prints, in a `proftune_form`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_comparison_render(
    comparison: *const proftune_comparison,
    form: c_int,
    width: usize,
    text: *mut *mut c_char,
) -> proftune_status {
    unsafe { render(comparison.as_ref().map(|comparison| &comparison.0), form, width, text) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_comparison_free(comparison: *mut proftune_comparison) {
    unsafe { free(comparison) }
}
