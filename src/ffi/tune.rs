//! Tuning.

use super::advice::{lend_advice, proftune_advice};
use super::boundary::{self, *};
use super::config::proftune_settings;
use super::explain::proftune_explanation;
use super::lend::Lender;
use super::progress::{forward, proftune_progress_callback};
use super::record::{proftune_recording, program};
use super::replay::{lend_chunks, proftune_chunk_counts, proftune_self_check};
use super::report::form_of;
use super::status::{Failure, proftune_status};
use crate::cache::config::CacheConfig;
use crate::cache::{self, Measurement, Prediction, TuneOptions, Tuning};
use crate::experiment::{Speedup, Verdict};
use crate::progress::OnProgress;
use crate::report::Render;
use std::ffi::{c_char, c_int, c_void};
use std::time::Duration;

/// What the tuner found.
pub struct proftune_tuning {
    pub(super) tuning: Tuning,
    result: proftune_tuning_result,
    _lent: Lender,
}

/// Options for `proftune_tune` and `proftune_recording_tune`. The latter runs nothing, and ignores those from `prepare` on.
#[repr(C)]
pub struct proftune_tune_options {
    /// `sizeof(proftune_tune_options)`.
    pub size: usize,
    /// A bound on the resident memory of one process's caches, all files together, in bytes. 0 sets none.
    pub memory: u64,
    /// What another machine's storage adds to each read. 0 means what was measured while recording.
    pub read_latency_seconds: f64,
    pub on_progress: proftune_progress_callback,
    pub progress_data: *mut c_void,
    /// A shell command that resets what the program changes, or NULL. It allows reruns that cannot be contained.
    pub prepare: *const c_char,
    /// The pairs of runs that judge the best settings, 2 to 100. With 0, more are added while the result is open.
    pub runs: u64,
    /// 1 trusts the model, and runs the program only to record it.
    pub no_verify: c_int,
    /// 1 sends what the recorded run prints to stderr. What the reruns print is never shown.
    pub stdout_to_stderr: c_int,
    /// No rerun goes on once this much time has passed since the call began. 0 sets no limit.
    pub budget_seconds: f64,
    /// 1 allows settings that change how the program's own files are stored: their chunks, compression and format.
    pub change_output: c_int,
    /// Must be 0.
    pub reserved: c_int,
}

/// What real runs say of the best settings.
#[repr(C)]
pub enum proftune_verdict {
    /// There were none, so the result is a prediction.
    PROFTUNE_VERDICT_PREDICTED = 0,
    PROFTUNE_VERDICT_FASTER = 1,
    /// They take less memory, and are not slower unless a memory limit asks for that.
    PROFTUNE_VERDICT_LEANER = 2,
    /// They gain too little to matter, or there were none that could be used.
    PROFTUNE_VERDICT_NO_GAIN = 3,
    /// The runs were too few or too noisy to tell.
    PROFTUNE_VERDICT_INCONCLUSIVE = 4,
}

/// What the model expects of the whole program under some settings.
#[repr(C)]
pub struct proftune_prediction {
    /// Empty for the baseline.
    pub settings: *const proftune_settings,
    /// The settings laid over the program's own configuration.
    pub config: *const CacheConfig,
    pub misses: u64,
    pub writes: u64,
    pub bytes_read: u64,
    /// With those of raw data, if the recording counted them.
    pub reads: u64,
    pub seconds: f64,
    /// The peak memory of one process's caches, all open files together.
    pub resident_bytes: u64,
    pub chunks: *const proftune_chunk_counts,
}

/// The median of several real runs under one configuration.
#[repr(C)]
pub struct proftune_measurement {
    pub reads: u64,
    pub cpu_seconds: f64,
    pub wall_seconds: f64,
    /// The peak resident memory of the largest process, in bytes.
    pub peak_rss: u64,
}

#[repr(C)]
pub struct proftune_tuning_result {
    /// The program under its own settings.
    pub baseline: *const proftune_prediction,
    /// The same pointer as `baseline` when the advice is to change nothing.
    pub recommended: *const proftune_prediction,
    /// From the leanest to the fastest, the configurations that no other beats in both time and memory.
    pub frontier: *const *const proftune_prediction,
    pub frontier_count: usize,
    /// This and the next are NULL if the result is a prediction.
    pub measured_baseline: *const proftune_measurement,
    pub measured_recommended: *const proftune_measurement,
    /// The pairs of runs that the verdict rests on.
    pub runs: u64,
    /// Half the width of the speed-up's interval, as a time.
    pub noise_seconds: f64,
    /// The most important first.
    pub advice: *const *const proftune_advice,
    pub advice_count: usize,
    /// What the predicted times include for each read and write.
    pub read_latency_seconds: f64,
    pub write_latency_seconds: f64,
    /// The size of the chunks that the program touched, each once.
    pub chunk_bytes: u64,
    /// How the program uses HDF5: "c", "h5py", "netcdf", "fortran", "java" or "tool".
    pub caller: *const c_char,
    /// The ranks of an MPI job that left no recording.
    pub missing_ranks: *const u32,
    pub missing_rank_count: usize,
    pub self_check: proftune_self_check,
    pub verdict: proftune_verdict,
    /// The baseline's time, divided by the candidate's, with its 99% interval. All are 1 if there is no candidate.
    pub speedup: f64,
    pub speedup_low: f64,
    pub speedup_high: f64,
    /// The settings that the verdict is about, and their runs. Both are NULL if there are none.
    pub candidate: *const proftune_settings,
    pub measured_candidate: *const proftune_measurement,
    /// About how many pairs of runs would settle an inconclusive verdict. Otherwise 0.
    pub runs_to_settle: u64,
    /// Where the recorded run's time went, or NULL if it has no call log. Its own advice leaves the tuning out.
    pub explanation: *const proftune_explanation,
}

fn lend_prediction(lender: &mut Lender, prediction: &Prediction) -> proftune_prediction {
    let Prediction { misses, writes, bytes_read, reads, seconds, resident_bytes, .. } = *prediction;
    let (settings, config) =
        (lender.one(proftune_settings(prediction.settings.clone())), lender.one(prediction.config.clone()));
    let chunks = lend_chunks(lender, &prediction.chunks);
    proftune_prediction { settings, config, misses, writes, bytes_read, reads, seconds, resident_bytes, chunks }
}

pub(super) fn lend_measurement(lender: &mut Lender, measured: Option<Measurement>) -> *const proftune_measurement {
    measured.map_or(std::ptr::null(), |Measurement { reads, cpu_seconds, wall_seconds, peak_rss, .. }| {
        lender.one(proftune_measurement { reads, cpu_seconds, wall_seconds, peak_rss })
    })
}

pub(super) fn verdict_of(verdict: Option<Verdict>) -> proftune_verdict {
    use proftune_verdict::*;
    verdict.map_or(PROFTUNE_VERDICT_PREDICTED, |verdict| match verdict {
        Verdict::Faster => PROFTUNE_VERDICT_FASTER,
        Verdict::Leaner => PROFTUNE_VERDICT_LEANER,
        Verdict::NoGain => PROFTUNE_VERDICT_NO_GAIN,
        Verdict::Inconclusive => PROFTUNE_VERDICT_INCONCLUSIVE,
        other => unreachable!("C has no name for {other:?}"),
    })
}

/// Nothing for 0.
pub(super) fn duration(seconds: f64, name: &str) -> CallResult<Option<Duration>> {
    let duration = (seconds != 0.0).then(|| Duration::try_from_secs_f64(seconds)).transpose();
    duration.map_err(|_| Failure::argument(format!("{name} is {seconds}, but it takes 0 or more")))
}

/// Nothing for 0.
pub(super) fn pairs(runs: u64) -> Option<u32> {
    (runs != 0).then(|| runs.try_into().unwrap_or(u32::MAX))
}

fn lend(tuning: Tuning) -> proftune_tuning {
    let mut lender = Lender::default();
    let [baseline, recommended] = [&tuning.baseline, &tuning.recommended].map(|prediction| {
        let lent = lend_prediction(&mut lender, prediction);
        lender.one(lent)
    });
    let verified = tuning.verified.as_ref();
    let (verdict, speedup) =
        (verified.map(|verified| verified.verdict), verified.map_or(Speedup::NONE, |verified| verified.speedup));
    let candidate = verified.and_then(|verified| verified.candidate.as_ref());
    let explanation = tuning.explanation.as_ref().map(proftune_explanation::copy_of);
    let result = proftune_tuning_result {
        baseline,
        recommended: if tuning.recommended.settings.is_empty() { baseline } else { recommended },
        frontier: lender.list(&tuning.frontier, lend_prediction),
        frontier_count: tuning.frontier.len(),
        measured_baseline: lend_measurement(&mut lender, verified.map(|verified| verified.baseline)),
        measured_recommended: lend_measurement(&mut lender, verified.map(|verified| verified.recommended)),
        runs: verified.map_or(0, |verified| verified.runs.into()),
        noise_seconds: verified.map_or(0.0, |verified| verified.noise_seconds),
        advice: lender.list(&tuning.advice, lend_advice),
        advice_count: tuning.advice.len(),
        read_latency_seconds: tuning.read_latency.as_secs_f64(),
        write_latency_seconds: tuning.write_latency.as_secs_f64(),
        chunk_bytes: tuning.chunk_bytes,
        caller: lender.text(tuning.caller.name()),
        missing_ranks: lender.array(tuning.missing_ranks.clone()),
        missing_rank_count: tuning.missing_ranks.len(),
        self_check: tuning.self_check.into(),
        verdict: verdict_of(verdict),
        speedup: speedup.estimate,
        speedup_low: speedup.low,
        speedup_high: speedup.high,
        candidate: candidate
            .map_or(std::ptr::null(), |candidate| lender.one(proftune_settings(candidate.settings.clone()))),
        measured_candidate: lend_measurement(&mut lender, candidate.map(|candidate| candidate.measured)),
        runs_to_settle: candidate
            .filter(|_| verdict == Some(Verdict::Inconclusive))
            .map_or(0, |candidate| candidate.runs_to_settle.into()),
        explanation: explanation.map_or(std::ptr::null(), |explanation| lender.one(explanation)),
    };
    proftune_tuning { tuning, result, _lent: lender }
}

unsafe fn tune_with(
    options: *const proftune_tune_options,
    tuning: *mut *mut proftune_tuning,
    tune: impl FnOnce(&TuneOptions, c_int, OnProgress) -> CallResult<Tuning>,
) -> proftune_status {
    let make = || {
        let given = unsafe { boundary::options(options) }?;
        let mut options = TuneOptions::default();
        options.memory = Some(given.memory).filter(|&bytes| bytes > 0);
        options.read_latency = duration(given.read_latency_seconds, "read_latency_seconds")?;
        options.budget = duration(given.budget_seconds, "budget_seconds")?;
        options.no_verify = boolean(given.no_verify, "no_verify")?;
        options.prepare = unsafe { bytes(given.prepare, "prepare") }.ok().map(Into::into);
        options.runs = pairs(given.runs);
        options.change_output = boolean(given.change_output, "change_output")?;
        unused(given.reserved)?;
        tune(&options, given.stdout_to_stderr, &mut forward(given.on_progress, given.progress_data)).map(lend)
    };
    unsafe { give(tuning, "tuning", make) }
}

/// Records a program, searches for the best settings, and proves them by running it again.
///
/// `argv` ends with NULL, as for `execvp`. How many runs it takes comes as a notice to the callback beforehand.
/// Afterwards the files are as one plain run would have left them. Where no rerun is safe, the result is a prediction.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_tune(
    argv: *const *const c_char,
    options: *const proftune_tune_options,
    tuning: *mut *mut proftune_tuning,
) -> proftune_status {
    unsafe {
        tune_with(options, tuning, |options, to_stderr, progress| {
            Ok(cache::tune(&program(argv, to_stderr)?, options, progress)?)
        })
    }
}

/// Searches for the best settings for a recording. The result is the model's prediction.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_recording_tune(
    recording: *const proftune_recording,
    options: *const proftune_tune_options,
    tuning: *mut *mut proftune_tuning,
) -> proftune_status {
    unsafe {
        tune_with(options, tuning, |options, to_stderr, progress| {
            boolean(to_stderr, "stdout_to_stderr")?;
            Ok(borrow(recording, "recording")?.0.tune(options, progress)?)
        })
    }
}

/// The tuning's settings, figures and advice, borrowed from it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_tuning_get(
    tuning: *const proftune_tuning,
    result: *mut *const proftune_tuning_result,
) -> proftune_status {
    unsafe { fill(result, "result", std::ptr::null(), || Ok(&raw const borrow(tuning, "tuning")?.result)) }
}

/// What `proftune tune` prints, in a `proftune_form`. Its text has one width, whatever `width` is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_tuning_render(
    tuning: *const proftune_tuning,
    form: c_int,
    width: usize,
    text: *mut *mut c_char,
) -> proftune_status {
    unsafe { give_text(text, || Ok(borrow(tuning, "tuning")?.tuning.render(form_of(form, width)?))) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_tuning_free(tuning: *mut proftune_tuning) {
    unsafe { free(tuning) }
}
