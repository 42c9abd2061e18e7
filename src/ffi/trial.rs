//! Opening a trial, making others from it, and writing it.

use super::boundary::{self, *};
use super::lend::Lender;
use super::progress::{forward, proftune_progress_callback};
use super::status::{Failure, proftune_status};
use super::trial_info::{lend_info, proftune_trial_result};
use crate::profile::{Filter, Format, OpenOptions, Trial};
use crate::progress::OnProgress;
use std::ffi::{OsStr, c_char, c_int, c_void};

/// One run's measurements: threads by events by metrics. It never changes. Times are in microseconds.
pub struct proftune_trial {
    pub(super) trial: Trial,
    pub(super) info: proftune_trial_result,
    _lent: Lender,
}

impl From<Trial> for proftune_trial {
    fn from(trial: Trial) -> Self {
        let mut lender = Lender::default();
        proftune_trial { info: lend_info(&mut lender, &trial), trial, _lent: lender }
    }
}

impl proftune_trial {
    /// The name of a metric, as it is lent to C; NULL if there is no such metric.
    pub(super) fn lent_metric(&self, name: Option<&str>) -> *const c_char {
        let index = name.and_then(|name| self.trial.metric_index(name));
        index.map_or(std::ptr::null(), |index| unsafe { *self.info.metrics.add(index) })
    }
}

pub(super) unsafe fn trial_of<'a>(trial: *const proftune_trial) -> CallResult<&'a Trial> {
    Ok(&unsafe { borrow(trial, "trial") }?.trial)
}

pub(super) unsafe fn trials_of(trials: *const *const proftune_trial, count: usize) -> CallResult<Vec<Trial>> {
    unsafe { slice(trials, count, "the list of trials")?.iter().map(|&trial| trial_of(trial).cloned()).collect() }
}

/// Options for `proftune_trial_open`, `proftune_runs_open` and `proftune_flow_open`.
#[repr(C)]
pub struct proftune_open_options {
    /// `sizeof(proftune_open_options)`.
    pub size: usize,
    pub on_progress: proftune_progress_callback,
    pub progress_data: *mut c_void,
    /// 1 loads what is whole where a file is cut short or damaged; `left_out` then lists the rest. Not for flow.
    pub salvage: c_int,
    /// Keeps the struct free of padding; leave it 0.
    pub reserved: c_int,
}

pub(super) unsafe fn open_with<T, E>(
    path: *const c_char,
    options: *const proftune_open_options,
    open: impl FnOnce(&OsStr, &OpenOptions, OnProgress) -> Result<T, E>,
) -> CallResult<T>
where
    Failure: From<E>,
{
    let (path, given) = unsafe { (bytes(path, "path")?, boundary::options(options)?) };
    unused(given.reserved)?;
    crate::cache::open_recordings_as_trials();
    let mut options = OpenOptions::default();
    options.salvage = boolean(given.salvage, "salvage")?;
    Ok(open(path, &options, &mut forward(given.on_progress, given.progress_data))?)
}

/// Reads one run from a file or a folder, in whichever format it is: that of TAU, perf, Caliper, Score-P, HPCToolkit,
/// callgrind, pprof or cProfile, a Chrome trace, folded stacks, or a CSV or JSON table.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_trial_open(
    path: *const c_char,
    options: *const proftune_open_options,
    trial: *mut *mut proftune_trial,
) -> proftune_status {
    let make = || unsafe {
        open_with(path, options, |path, options, on_progress| Trial::open(path, options, on_progress)).map(Into::into)
    };
    unsafe { give(trial, "trial", make) }
}

/// The runs of a folder.
pub struct proftune_runs {
    result: proftune_runs_result,
    _lent: Lender,
}

#[repr(C)]
pub struct proftune_runs_result {
    pub trials: *const *const proftune_trial,
    pub trial_count: usize,
}

/// Reads one run as `proftune_trial_open` does, or each run in a folder of runs, in order of name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_runs_open(
    path: *const c_char,
    options: *const proftune_open_options,
    runs: *mut *mut proftune_runs,
) -> proftune_status {
    let make = || {
        let (opened, mut lender) = (
            unsafe {
                open_with(path, options, |path, options, on_progress| Trial::open_all(path, options, on_progress))
            }?,
            Lender::default(),
        );
        let trials = lender.list(&opened, |_, trial| proftune_trial::from(trial.clone()));
        Ok(proftune_runs { result: proftune_runs_result { trials, trial_count: opened.len() }, _lent: lender })
    };
    unsafe { give(runs, "runs", make) }
}

/// The trials, borrowed from the runs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_runs_get(
    runs: *const proftune_runs,
    result: *mut *const proftune_runs_result,
) -> proftune_status {
    unsafe { fill(result, "result", std::ptr::null(), || Ok(&raw const borrow(runs, "runs")?.result)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_runs_free(runs: *mut proftune_runs) {
    unsafe { free(runs) }
}

/// Which part of a trial to keep. Each list ends with NULL; no list sets no condition.
///
/// A pattern is a whole name or just the routine's, in any letter case, with * for any text and ? for one character.
#[repr(C)]
pub struct proftune_select_options {
    /// `sizeof(proftune_select_options)`.
    pub size: usize,
    /// Keeps the events and user events that match one of these patterns.
    pub events: *const *const c_char,
    /// Drops those that match one of these.
    pub exclude: *const *const c_char,
    /// Keeps the events in one of these groups, and no user events.
    pub groups: *const *const c_char,
    /// Ranks, as in "0-3,7", or NODE.CONTEXT.THREAD with ranges or a star for each; or NULL.
    pub threads: *const c_char,
}

/// The part of a trial that the filter keeps. It is an error if that is no thread or no event.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_trial_select(
    trial: *const proftune_trial,
    filter: *const proftune_select_options,
    part: *mut *mut proftune_trial,
) -> proftune_status {
    let make = || unsafe {
        let given = options(filter)?;
        let mut filter = Filter::default();
        filter.events = texts(given.events, "events")?;
        filter.exclude = texts(given.exclude, "exclude")?;
        filter.groups = texts(given.groups, "groups")?;
        filter.threads = optional_text(given.threads, "threads")?;
        Ok(trial_of(trial)?.select(&filter)?.into())
    };
    unsafe { give(part, "part", make) }
}

/// A trial with one more metric, such as "PAPI_L1_DCM / PAPI_L1_DCA". Its name is the expression in parentheses.
///
/// It takes numbers, `+ - * / ^`, parentheses, metrics, `calls` and `subroutines`. Put unusual names in braces.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_trial_derive(
    trial: *const proftune_trial,
    expression: *const c_char,
    derived: *mut *mut proftune_trial,
) -> proftune_status {
    unsafe { give(derived, "derived", || Ok(trial_of(trial)?.derive(text(expression, "expression")?)?.0.into())) }
}

/// What to write a trial as.
#[repr(C)]
#[derive(Clone, Copy)]
#[allow(dead_code, reason = "calls take it as an int")]
pub enum proftune_trial_format {
    /// A new folder of profile.N.C.T files, within MULTI__ folders if there are several metrics.
    PROFTUNE_TRIAL_TAU = 0,
    PROFTUNE_TRIAL_PPK = 1,
    PROFTUNE_TRIAL_CSV = 2,
    PROFTUNE_TRIAL_JSON = 3,
    /// Stacks for a flame graph, summed over threads.
    PROFTUNE_TRIAL_FOLDED = 4,
    PROFTUNE_TRIAL_PPROF = 5,
    PROFTUNE_TRIAL_SPEEDSCOPE = 6,
}

/// Writes a trial, whole or not at all. `format` is a `proftune_trial_format`.
///
/// `metric` is that of folded stacks or speedscope, where NULL means time; for the other formats it must be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_trial_write(
    trial: *const proftune_trial,
    path: *const c_char,
    format: c_int,
    metric: *const c_char,
) -> proftune_status {
    guard(|| unsafe {
        let name = optional_text(metric, "metric")?;
        let (folded, speedscope) = (Format::Folded(name.clone()), Format::Speedscope(name));
        let all = [Format::Tau, Format::Ppk, Format::Csv, Format::Json, folded, Format::Pprof, speedscope];
        let format = choice(format, "format", all)?;
        if !metric.is_null() && !matches!(format, Format::Folded(_) | Format::Speedscope(_)) {
            return Err(Failure::argument("metric must be NULL: this format holds all metrics".into()));
        }
        Ok(trial_of(trial)?.write(bytes(path, "path")?, &format)?)
    })
}

/// A trial of your own, from one that may be borrowed. The two share their values.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_trial_copy(
    trial: *const proftune_trial,
    copy: *mut *mut proftune_trial,
) -> proftune_status {
    unsafe { give(copy, "copy", || Ok(trial_of(trial)?.clone().into())) }
}

/// Results made from the trial stay valid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_trial_free(trial: *mut proftune_trial) {
    unsafe { free(trial) }
}

/// What the trial holds, borrowed from it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_trial_get(
    trial: *const proftune_trial,
    result: *mut *const proftune_trial_result,
) -> proftune_status {
    unsafe { fill(result, "result", std::ptr::null(), || Ok(&raw const borrow(trial, "trial")?.info)) }
}
