//! Scaling.

use super::advice::{lend_advice, proftune_advice};
use super::boundary::{self, *};
use super::lend::Lender;
use super::report::{Lent, get, render, top};
use super::rules::{proftune_rules, rules_of};
use super::status::proftune_status;
use super::trial::{proftune_trial, trials_of};
use crate::advice::Facts;
use crate::analysis::{self, Fit, Growth, Prediction, Scaling, ScalingOptions, ScalingPoint};
use crate::report::Advised;
use std::ffi::{c_char, c_int};

/// How a series of runs scales.
pub struct proftune_scaling(pub(super) Lent<Advised<Scaling>, proftune_scaling_result>);

/// Options for `proftune_scale`.
#[repr(C)]
pub struct proftune_scaling_options {
    /// `sizeof(proftune_scaling_options)`.
    pub size: usize,
    /// NULL means time, or else the first metric that all runs have.
    pub metric: *const c_char,
    /// For the advice; NULL means the built-in ones.
    pub rules: *const proftune_rules,
    /// How many events to list; 0 means all.
    pub top: usize,
    /// The size to predict for; 0 means four times the largest run's.
    pub target: usize,
    /// 1 if the problem grows with the ranks, so that the ideal is a constant time.
    pub weak: c_int,
    /// Keeps the struct free of padding; leave it 0.
    pub reserved: c_int,
    /// A numeric metadata field that gives each run's size in place of its ranks; or NULL.
    pub over: *const c_char,
}

/// The runs of one size, against those of the smallest.
#[repr(C)]
pub struct proftune_scaling_point {
    /// Threads, if all runs have the same number of ranks.
    pub ranks: usize,
    pub runs: usize,
    pub time: f64,
    /// For a problem of fixed size.
    pub speedup: f64,
    pub efficiency: f64,
    /// For a problem that grows with the ranks.
    pub weak_speedup: f64,
    pub weak_efficiency: f64,
    /// The ranks, or the value of the field that the runs differ in.
    pub size: f64,
}

/// The model base * base_term(p) + coefficient * term(p), and what it predicts at the target.
#[repr(C)]
pub struct proftune_fit {
    /// "constant", "1/p", "1/sqrt(p)", "log p", "p", "p log p", "p^2" or "p^3". Logarithms are to base 2.
    pub term: *const c_char,
    pub coefficient: f64,
    /// "constant" or "1/p".
    pub base_term: *const c_char,
    pub base: f64,
    /// The typical distance of a measurement from the model, as a fraction of it.
    pub error: f64,
    pub predicted: f64,
    /// The 95% intervals of all the models that the measurements cannot rule out.
    pub low: f64,
    pub high: f64,
    /// Of the sum of all events' predictions.
    pub share: f64,
    /// The model follows the measurements, and its range is narrow enough to act on.
    pub supported: bool,
}

/// The whole run's time at the target, with its range.
#[repr(C)]
pub struct proftune_predicted_total {
    pub time: f64,
    pub low: f64,
    pub high: f64,
    /// Supported fits make up most of it.
    pub supported: bool,
}

/// One event across the sizes.
#[repr(C)]
pub struct proftune_growth {
    pub event: *const c_char,
    /// For each point, the mean over threads of its exclusive value.
    pub values: *const f64,
    /// NULL with fewer than three sizes.
    pub fit: *const proftune_fit,
}

#[repr(C)]
pub struct proftune_scaling_result {
    pub metric: *const c_char,
    pub target: usize,
    /// From the smallest.
    pub points: *const *const proftune_scaling_point,
    pub point_count: usize,
    /// By their predicted value.
    pub events: *const *const proftune_growth,
    pub event_count: usize,
    pub advice: *const *const proftune_advice,
    pub advice_count: usize,
    /// Those of the run that took least time.
    pub best_ranks: usize,
    /// NULL with fewer than three sizes.
    pub prediction: *const proftune_predicted_total,
}

fn lend_growth(lender: &mut Lender, growth: &Growth) -> proftune_growth {
    let fit = growth.fit.map_or(
        std::ptr::null(),
        |Fit {
             term,
             coefficient,
             base_term,
             base,
             error,
             predicted,
             low,
             high,
             share,
             is_supported: supported,
             ..
         }| {
            let (term, base_term) = (lender.text(term.name()), lender.text(base_term.name()));
            lender.one(proftune_fit {
                term,
                coefficient,
                base_term,
                base,
                error,
                predicted,
                low,
                high,
                share,
                supported,
            })
        },
    );
    proftune_growth { event: lender.text(&*growth.event), values: lender.array(growth.values.clone()), fit }
}

fn lend(lender: &mut Lender, Advised { result, findings, .. }: &Advised<Scaling>) -> proftune_scaling_result {
    let points = lender.list(&result.points, |_, point| {
        let ScalingPoint { ranks, runs, time, speedup, efficiency, weak_speedup, weak_efficiency, size, .. } = *point;
        proftune_scaling_point { ranks, runs, time, speedup, efficiency, weak_speedup, weak_efficiency, size }
    });
    proftune_scaling_result {
        metric: lender.text(&*result.metric),
        target: result.target,
        points,
        point_count: result.points.len(),
        events: lender.list(&result.events, lend_growth),
        event_count: result.events.len(),
        advice: lender.list(&findings.advice, lend_advice),
        advice_count: findings.advice.len(),
        best_ranks: result.best().map_or(0, |best| best.ranks),
        prediction: result.prediction.map_or(
            std::ptr::null(),
            |Prediction { time, low, high, is_supported, .. }| {
                lender.one(proftune_predicted_total { time, low, high, supported: is_supported })
            },
        ),
    }
}

/// Takes speedup and efficiency over runs of different sizes, and fits each event's growth. Equal sizes are repeats.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_scale(
    runs: *const *const proftune_trial,
    count: usize,
    options: *const proftune_scaling_options,
    scaling: *mut *mut proftune_scaling,
) -> proftune_status {
    let make = || unsafe {
        let given = boundary::options(options)?;
        unused(given.reserved)?;
        let (metric, weak) = (optional_text(given.metric, "metric")?, boolean(given.weak, "weak")?);
        let mut options = ScalingOptions::default();
        options.metric = metric;
        options.weak = weak;
        options.over = optional_text(given.over, "over")?;
        options.target = top(given.target);
        options.top = top(given.top);
        let result = analysis::scale(&trials_of(runs, count)?, &options)?;
        Ok(proftune_scaling(Lent::new(Advised::new(result, Facts::assert_scaling, &rules_of(given.rules)?)?, lend)))
    };
    unsafe { give(scaling, "scaling", make) }
}

/// The figures, borrowed from the object.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_scaling_get(
    scaling: *const proftune_scaling,
    result: *mut *const proftune_scaling_result,
) -> proftune_status {
    unsafe { get(scaling.as_ref().map(|scaling| &scaling.0), result) }
}

/// What `proftune profile scaling` prints, in a `proftune_form`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_scaling_render(
    scaling: *const proftune_scaling,
    form: c_int,
    width: usize,
    text: *mut *mut c_char,
) -> proftune_status {
    unsafe { render(scaling.as_ref().map(|scaling| &scaling.0), form, width, text) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_scaling_free(scaling: *mut proftune_scaling) {
    unsafe { free(scaling) }
}
