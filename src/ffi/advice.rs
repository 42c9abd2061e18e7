//! Rules, and the advice that they give.

use super::boundary::{self, *};
use super::facts::{proftune_facts, timer_cost};
use super::lend::Lender;
use super::page::proftune_report_options;
use super::progress::forward;
use super::report::{Lent, get, render};
use super::rules::{proftune_rules, rules_of};
use super::status::proftune_status;
use super::trial::{proftune_trial, trial_of};
use crate::advice::{Advice, DataNeeded, Facts, Findings, HotSpot, Need, Overview, TrialOptions};
use std::ffi::{c_char, c_int};

/// What the rules made of some facts.
pub struct proftune_findings(Lent<Findings, proftune_findings_result>);

/// One finding, with the figures behind it.
#[repr(C)]
pub struct proftune_advice {
    /// The kind of finding, as a stable name such as "cache_entry_too_large".
    pub rule: *const c_char,
    pub subject: *const c_char,
    pub message: *const c_char,
    /// The seconds by which the run could be shorter, or NaN where that cannot be estimated.
    pub gain_seconds: f64,
    pub evidence_names: *const *const c_char,
    pub evidence_values: *const f64,
    pub evidence_count: usize,
}

/// Something that a profile may lack. The first eight are PerfExplorer's data types; its CLASSPATH means call paths.
#[repr(C)]
#[allow(dead_code, reason = "it is given as an int")]
pub enum proftune_need {
    PROFTUNE_NEED_NOTHING = -1,
    PROFTUNE_NEED_CALL_PATHS = 0,
    PROFTUNE_NEED_FLOATING_POINT = 1,
    PROFTUNE_NEED_INSTRUCTIONS = 2,
    PROFTUNE_NEED_TIME = 3,
    PROFTUNE_NEED_L1_ACCESSES = 4,
    PROFTUNE_NEED_L1_MISSES = 5,
    PROFTUNE_NEED_L2_ACCESSES = 6,
    PROFTUNE_NEED_L2_MISSES = 7,
    PROFTUNE_NEED_L3_ACCESSES = 8,
    PROFTUNE_NEED_L3_MISSES = 9,
    PROFTUNE_NEED_TLB_MISSES = 10,
    PROFTUNE_NEED_CYCLES = 11,
    PROFTUNE_NEED_MESSAGE_SIZES = 12,
    PROFTUNE_NEED_IO_SIZES = 13,
}

/// What the rules needed and the profile lacked.
#[repr(C)]
pub struct proftune_data_needed {
    /// The rules that could not run.
    pub not_possible: *const *const c_char,
    pub not_possible_count: usize,
    /// The variables for a run that would let them, each as NAME=VALUE.
    pub environment: *const *const c_char,
    pub environment_count: usize,
    /// The `proftune_need` of the first flag that is set.
    pub data_type: c_int,
    pub call_paths: bool,
    pub floating_point: bool,
    pub instructions: bool,
    pub time: bool,
    pub l1_accesses: bool,
    pub l1_misses: bool,
    pub l2_accesses: bool,
    pub l2_misses: bool,
    pub l3_accesses: bool,
    pub l3_misses: bool,
    pub tlb_misses: bool,
    pub cycles: bool,
    pub message_sizes: bool,
    pub io_sizes: bool,
    /// The command for such a run, where the profiler takes no variables; or NULL.
    pub command: *const c_char,
    /// A processor counts few things at once, so each of these is one more run: a NAME=VALUE to change, or a command.
    pub further_runs: *const *const c_char,
    pub further_run_count: usize,
}

/// One of the costliest routines. Shares are of the run, from 0 to 1.
#[repr(C)]
pub struct proftune_hot_spot {
    pub event: *const c_char,
    pub share: f64,
    /// The commonest samples in it.
    pub sample_names: *const *const c_char,
    pub sample_shares: *const f64,
    pub sample_count: usize,
    /// What its hardware counters show, such as "instructions_per_cycle".
    pub counter_names: *const *const c_char,
    pub counter_values: *const f64,
    pub counter_count: usize,
}

/// The account of a run. Its four parts are shares of all the threads' time, and add up to 1.
#[repr(C)]
pub struct proftune_overview {
    pub metric: *const c_char,
    /// The longest thread's time, or NaN if the metric is a counter.
    pub seconds: f64,
    /// The costliest first.
    pub hot_spots: *const *const proftune_hot_spot,
    pub hot_spot_count: usize,
    pub compute: f64,
    pub communication: f64,
    pub io: f64,
    pub idle: f64,
    /// The product of the next two, as the POP method defines them. With one thread, all three are NaN.
    pub parallel_efficiency: f64,
    pub load_balance: f64,
    pub communication_efficiency: f64,
}

#[repr(C)]
pub struct proftune_findings_result {
    /// The most valuable first.
    pub advice: *const *const proftune_advice,
    pub advice_count: usize,
    pub data_needed: *const proftune_data_needed,
    /// NULL unless the facts are of a trial that measured anything.
    pub overview: *const proftune_overview,
}

fn lend_named(lender: &mut Lender, figures: &[(String, f64)]) -> (*const *const c_char, *const f64, usize) {
    let (names, values) = figures.iter().map(|(name, value)| (lender.text(name.as_str()), *value)).unzip();
    (lender.array(names), lender.array(values), figures.len())
}

fn lend_hot_spot(lender: &mut Lender, spot: &HotSpot) -> proftune_hot_spot {
    let (sample_names, sample_shares, sample_count) = lend_named(lender, &spot.samples);
    let (counter_names, counter_values, counter_count) = lend_named(lender, &spot.counters);
    let (event, share) = (lender.text(spot.event.as_str()), spot.share);
    proftune_hot_spot {
        event,
        share,
        sample_names,
        sample_shares,
        sample_count,
        counter_names,
        counter_values,
        counter_count,
    }
}

fn lend_overview(lender: &mut Lender, overview: &Overview) -> *const proftune_overview {
    let lent = proftune_overview {
        metric: lender.text(overview.metric.as_str()),
        seconds: overview.seconds.unwrap_or(f64::NAN),
        hot_spots: lender.list(&overview.hot_spots, lend_hot_spot),
        hot_spot_count: overview.hot_spots.len(),
        compute: overview.compute,
        communication: overview.communication,
        io: overview.io,
        idle: overview.idle,
        parallel_efficiency: overview.parallel_efficiency.unwrap_or(f64::NAN),
        load_balance: overview.load_balance.unwrap_or(f64::NAN),
        communication_efficiency: overview.communication_efficiency.unwrap_or(f64::NAN),
    };
    lender.one(lent)
}

pub(super) fn lend_advice(lender: &mut Lender, advice: &Advice) -> proftune_advice {
    let (evidence_names, evidence_values, evidence_count) = lend_named(lender, &advice.evidence);
    proftune_advice {
        rule: lender.text(advice.rule.as_str()),
        subject: lender.text(advice.subject.as_str()),
        message: lender.text(advice.message.as_str()),
        gain_seconds: advice.gain.unwrap_or(f64::NAN),
        evidence_names,
        evidence_values,
        evidence_count,
    }
}

fn lend_data_needed(lender: &mut Lender, needed: &DataNeeded) -> proftune_data_needed {
    let lacks = |need| needed.missing.contains(&need);
    proftune_data_needed {
        not_possible: lender.texts(&Vec::from_iter(needed.not_possible.iter().map(|(rule, _)| rule))),
        not_possible_count: needed.not_possible.len(),
        environment: lender
            .texts(&Vec::from_iter(needed.environment.iter().map(|(name, value)| format!("{name}={value}")))),
        environment_count: needed.environment.len(),
        data_type: needed.missing.first().map_or(-1, |&need| need as c_int),
        call_paths: lacks(Need::CallPaths),
        floating_point: lacks(Need::FloatingPoint),
        instructions: lacks(Need::Instructions),
        time: lacks(Need::Time),
        l1_accesses: lacks(Need::L1Accesses),
        l1_misses: lacks(Need::L1Misses),
        l2_accesses: lacks(Need::L2Accesses),
        l2_misses: lacks(Need::L2Misses),
        l3_accesses: lacks(Need::L3Accesses),
        l3_misses: lacks(Need::L3Misses),
        tlb_misses: lacks(Need::TlbMisses),
        cycles: lacks(Need::Cycles),
        message_sizes: lacks(Need::MessageSizes),
        io_sizes: lacks(Need::IoSizes),
        command: lender.optional_text(needed.command.as_deref()),
        further_runs: lender.texts(&needed.further_runs),
        further_run_count: needed.further_runs.len(),
    }
}

fn lend(lender: &mut Lender, findings: &Findings) -> proftune_findings_result {
    let needed = lend_data_needed(lender, &findings.data_needed);
    let advice = lender.list(&findings.advice, lend_advice);
    let overview = findings.overview.as_ref().map_or(std::ptr::null(), |overview| lend_overview(lender, overview));
    proftune_findings_result { advice, advice_count: findings.advice.len(), data_needed: lender.one(needed), overview }
}

/// What `proftune profile advise` finds, in one call. The `metric` of the options is the clock to go by.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_trial_advise(
    trial: *const proftune_trial,
    options: *const proftune_report_options,
    findings: *mut *mut proftune_findings,
) -> proftune_status {
    let make = || unsafe {
        let (trial, given) = (trial_of(trial)?, boundary::options(options)?);
        let (rules, mut options) = (rules_of(given.rules)?, TrialOptions::default());
        options.metric = optional_text(given.metric, "metric")?;
        options.timer_cost = timer_cost(given.timer_cost_seconds)?;
        let facts =
            Facts::of_trial(trial, Some(&rules), &options, &mut forward(given.on_progress, given.progress_data))?;
        Ok(proftune_findings(Lent::new(rules.advise(&facts)?, lend)))
    };
    unsafe { give(findings, "findings", make) }
}

/// Runs the rules, or with NULL the built-in ones. The facts that they assert last only for this call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_facts_advise(
    facts: *const proftune_facts,
    rules: *const proftune_rules,
    findings: *mut *mut proftune_findings,
) -> proftune_status {
    let make =
        || unsafe { Ok(proftune_findings(Lent::new(rules_of(rules)?.advise(&borrow(facts, "facts")?.0)?, lend))) };
    unsafe { give(findings, "findings", make) }
}

/// The figures, borrowed from the object.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_findings_get(
    findings: *const proftune_findings,
    result: *mut *const proftune_findings_result,
) -> proftune_status {
    unsafe { get(findings.as_ref().map(|findings| &findings.0), result) }
}

/// What `proftune profile advise` prints, in a `proftune_form`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_findings_render(
    findings: *const proftune_findings,
    form: c_int,
    width: usize,
    text: *mut *mut c_char,
) -> proftune_status {
    unsafe { render(findings.as_ref().map(|findings| &findings.0), form, width, text) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_findings_free(findings: *mut proftune_findings) {
    unsafe { free(findings) }
}
