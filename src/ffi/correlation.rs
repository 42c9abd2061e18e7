//! Correlation across threads.

use super::boundary::{self, *};
use super::lend::Lender;
use super::progress::{forward, proftune_progress_callback};
use super::report::{Lent, get, render, top};
use super::status::proftune_status;
use super::trial::{proftune_trial, trial_of};
use super::trial_values::value_type;
use crate::analysis::{CorrelationOptions, Correlations, Series, correlate};
use std::ffi::{c_char, c_int, c_void};

/// The strongest correlations.
pub struct proftune_correlations(pub(super) Lent<Correlations, proftune_correlations_result>);

/// One value of one event, or one metadata field, across threads. This struct will not grow.
#[repr(C)]
pub struct proftune_series {
    pub event: *const c_char,
    /// In options, NULL means time. In results it is "" for the types without one, and "METADATA" for a field.
    pub metric: *const c_char,
    /// A `proftune_value_type`.
    pub value_type: c_int,
}

/// Options for `proftune_trial_correlate`.
#[repr(C)]
pub struct proftune_correlation_options {
    /// `sizeof(proftune_correlation_options)`.
    pub size: usize,
    /// A list that ends with NULL. None means time, or else the first metric.
    pub metrics: *const *const c_char,
    /// Each a `proftune_value_type`. None means exclusive values and numeric metadata.
    pub value_types: *const c_int,
    pub value_type_count: usize,
    /// With one of these, that series is paired with each of the others. With both, the result is their one pair.
    pub baseline: *const proftune_series,
    pub comparison: *const proftune_series,
    /// Leaves out the events with less than this fraction of the run's time.
    pub min_share: f64,
    /// How many pairs to list; 0 means 20, and SIZE_MAX all.
    pub top: usize,
    pub on_progress: proftune_progress_callback,
    pub progress_data: *mut c_void,
    /// 1 correlates ranks. The line is still fitted to the values.
    pub spearman: c_int,
    /// 1 keeps the pairs within one event, and the call paths that only repeat an event.
    pub trivial: c_int,
}

/// Two series across threads. A figure that is undefined, as for a constant series, is NaN.
///
/// The line gives the comparison from the baseline. But a metadata field, which is the comparison, is the line's x.
#[repr(C)]
pub struct proftune_pair {
    pub baseline: *const proftune_series,
    pub comparison: *const proftune_series,
    /// The threads on which both are known.
    pub threads: usize,
    pub correlation: f64,
    pub slope: f64,
    pub intercept: f64,
    /// Two-sided, and multiplied by the number of pairs tested (Bonferroni).
    pub p_value: f64,
    pub p_uncorrected: f64,
}

#[repr(C)]
pub struct proftune_correlations_result {
    /// By absolute correlation.
    pub pairs: *const *const proftune_pair,
    pub pair_count: usize,
    pub pairs_tested: u64,
    /// The series that have no correlation, being the same on every thread.
    pub constant: *const *const proftune_series,
    pub constant_count: usize,
    /// The series left out of a search of all pairs because some thread's value is unknown or not finite.
    pub incomplete: *const *const proftune_series,
    pub incomplete_count: usize,
}

fn lend(lender: &mut Lender, found: &Correlations) -> proftune_correlations_result {
    let all = lender.list(&found.series, |lender, series| proftune_series {
        event: lender.text(&*series.event),
        metric: lender.text(&*series.metric),
        value_type: series.value_type as c_int,
    });
    let series = |&index: &usize| unsafe { *all.add(index) };
    let pairs = lender.list(&found.pairs, |_, pair| {
        let figures = [pair.correlation, pair.slope, pair.intercept, pair.p_value, pair.p_uncorrected];
        let [correlation, slope, intercept, p_value, p_uncorrected] = figures.map(|figure| figure.unwrap_or(f64::NAN));
        let (baseline, comparison, threads) = (series(&pair.baseline), series(&pair.comparison), pair.threads);
        proftune_pair { baseline, comparison, threads, correlation, slope, intercept, p_value, p_uncorrected }
    });
    proftune_correlations_result {
        pairs,
        pair_count: found.pairs.len(),
        pairs_tested: found.pairs_tested,
        constant: lender.array(found.constant.iter().map(series).collect()),
        constant_count: found.constant.len(),
        incomplete: lender.array(found.incomplete.iter().map(series).collect()),
        incomplete_count: found.incomplete.len(),
    }
}

unsafe fn series(given: *const proftune_series) -> CallResult<Option<Series>> {
    let Some(given) = (unsafe { given.as_ref() }) else { return Ok(None) };
    let (event, metric) = unsafe { (text(given.event, "event")?, optional_text(given.metric, "metric")?) };
    Ok(Some(Series {
        event: event.into(),
        metric: metric.unwrap_or_default(),
        value_type: value_type(given.value_type)?,
    }))
}

/// Correlates series across threads. A thread that never called an event counts as 0, where values add up.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_trial_correlate(
    trial: *const proftune_trial,
    options: *const proftune_correlation_options,
    correlations: *mut *mut proftune_correlations,
) -> proftune_status {
    let make = || unsafe {
        let given = boundary::options(options)?;
        let codes = slice(given.value_types, given.value_type_count, "value_types")?;
        let mut options = CorrelationOptions::default();
        options.metrics = texts(given.metrics, "metrics")?;
        options.value_types = codes.iter().map(|&code| value_type(code)).collect::<CallResult<_>>()?;
        options.baseline = series(given.baseline)?;
        options.comparison = series(given.comparison)?;
        options.spearman = boolean(given.spearman, "spearman")?;
        options.trivial = boolean(given.trivial, "trivial")?;
        options.min_share = given.min_share;
        options.top = top(given.top);
        let found = correlate(trial_of(trial)?, &options, &mut forward(given.on_progress, given.progress_data))?;
        Ok(proftune_correlations(Lent::new(found, lend)))
    };
    unsafe { give(correlations, "correlations", make) }
}

/// The figures, borrowed from the object.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_correlations_get(
    correlations: *const proftune_correlations,
    result: *mut *const proftune_correlations_result,
) -> proftune_status {
    unsafe { get(correlations.as_ref().map(|correlations| &correlations.0), result) }
}

/// What `proftune profile correlate` prints, in a `proftune_form`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_correlations_render(
    correlations: *const proftune_correlations,
    form: c_int,
    width: usize,
    text: *mut *mut c_char,
) -> proftune_status {
    unsafe { render(correlations.as_ref().map(|correlations| &correlations.0), form, width, text) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_correlations_free(correlations: *mut proftune_correlations) {
    unsafe { free(correlations) }
}
