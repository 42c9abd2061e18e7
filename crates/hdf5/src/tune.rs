//! From a program or a recording to a recommendation.

use super::search::{MOST_FINALISTS, SearchResult, search};
use super::{Caller, Error, Explanation, Prediction, Program, Recording, Sample, SelfCheck, Verification, facts};
use crate::TuneOptions;
use crate::calls::Proposal;
use crate::first_run::run_first;
use crate::launch::Launch;
use crate::proof::{Prover, check_runs};
use crate::verification::{Attempt, Proof};
use proftune_base::mention;
use proftune_base::progress::{OnProgress, Reporter};
use proftune_base::units::counted;
use proftune_experiment::rerun::{Scratch, Watch};
use proftune_experiment::{Measurement, Plan};
use proftune_rules::{Advice, FactBase, Rules};
use proftune_settings::Settings;
use proftune_wire::rank::Rank;
use std::time::{Duration, Instant};

/// What the tuner found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Tuning {
    /// Where the recorded run's time went, unless it has no call log. Its own advice leaves the tuning out.
    pub explanation: Option<Explanation>,
    /// The program under its own settings.
    pub baseline: Prediction,
    /// Its settings are empty when the advice is to change nothing.
    pub recommended: Prediction,
    /// From the leanest to the fastest, the configurations that no other beats in both time and memory.
    pub frontier: Vec<Prediction>,
    /// Nothing if the result is only a prediction.
    pub verified: Option<Verification>,
    /// What was wrong and what to know, the most important first.
    pub advice: Vec<Advice>,
    /// `Exact` if the model reproduced every recorded cache that could be checked, and at least one could.
    pub self_check: SelfCheck,
    /// The caches in the recording: one for each time that a file was opened afresh.
    pub caches: u64,
    /// The accesses to them.
    pub accesses: u64,
    /// The latency of a read that the predicted times include.
    pub read_latency: Duration,
    /// The same for a write.
    pub write_latency: Duration,
    /// The size of the chunks that the program touched, each once for each cache of their file.
    pub chunk_bytes: u64,
    /// How the program uses its costliest file.
    pub caller: Caller,
    /// The ranks of an MPI job that left no recording.
    pub missing_ranks: Vec<u32>,
    /// The part of `read_latency` that the reruns did not meet.
    #[doc(hidden)]
    pub added_latency: f64,
    /// The model does not cover all that the program does.
    #[doc(hidden)]
    pub is_estimate: bool,
    #[doc(hidden)]
    pub facts: FactBase,
    /// No emitted code would serve its caller, such as pandas.
    #[doc(hidden)]
    pub is_behind_binding: bool,
    /// The recommended chunk cache, as such a caller would set it.
    #[doc(hidden)]
    pub own_cache_setting: Option<String>,
    #[doc(hidden)]
    pub costliest_file: String,
    /// Of the baseline, and of the recommendation.
    #[doc(hidden)]
    pub histories: [CacheHistory; 2],
}

/// What a report draws of the metadata caches under some settings.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct CacheHistory {
    /// Of the costliest file.
    pub timeline: Vec<Sample>,
    /// By the entry kind's index.
    pub misses: Vec<u64>,
}

impl Recording {
    /// Searches for the best settings. With no program to rerun, the result is the model's prediction.
    pub fn tune(&self, options: &TuneOptions, on_progress: OnProgress) -> Result<Tuning, Error> {
        check_runs(options.runs)?;
        let reporter = &mut Reporter::new(on_progress);
        let (recording, explanation) = self.clone().calibrated(reporter)?;
        let found = search(&recording, options, reporter)?;
        let proposals = proposals(&recording, explanation.as_ref(), &found);
        conclude(&recording, &found, None, options, explanation, &proposals)
    }

    /// Gives the model the costs that the call log measured, if there is one.
    fn calibrated(self, reporter: &mut Reporter) -> Result<(Recording, Option<Explanation>), Error> {
        self.check_has_trace()?;
        if self.call_logs.is_empty() {
            return Ok((self, None));
        }
        let explanation = self.explain_with(reporter)?;
        let (codec_rates, overhead_seconds) = (explanation.codec_rates.clone(), Some(explanation.overhead_seconds));
        Ok((Recording { codec_rates, overhead_seconds, ..self }, Some(explanation)))
    }
}

/// Records `program`, searches for the best settings, and proves them by running it again.
///
/// Afterwards the files are as one plain run would have left them. Where no rerun is safe, the result is the model's
/// prediction and the advice says why. How many runs it takes is given as a notice. What reruns print is not shown.
pub fn tune(program: &Program, options: &TuneOptions, on_progress: OnProgress) -> Result<Tuning, Error> {
    check_runs(options.runs)?;
    let (start, reporter, name) = (Instant::now(), &mut Reporter::new(on_progress), program.name());
    let (_, most_reruns) = Plan { variants: MOST_FINALISTS, pairs: options.runs, ..Plan::default() }.runs();
    reporter.notice(&match options.no_verify {
        true => format!("{name} will run once, to be recorded"),
        false => format!("{name} will run once to be recorded, then up to {most_reruns} times to check the result"),
    })?;
    if Rank::own().is_some() {
        reporter
            .notice("each rank of this job is being tuned alone; to tune the job, put the launcher after proftune")?;
    }
    let scratch = program.temporary_folder().and_then(|parent| Scratch::new_in(&parent)).map_err(Error::Scratch)?;
    let mut watch = (!options.no_verify).then(|| Watch::start(scratch.path())).transpose().map_err(Error::Scratch)?;
    let (unchanged, folder) = (Settings::default(), scratch.path().join("recording"));
    let launch = Launch { measure: true, scratch_folder: Some(scratch.path()), ..Launch::new(program, &unchanged) };
    let if_failed = format!(
        "so it was not tuned. Make it succeed first, or keep a failing run with {} and tune that.",
        mention::call("record")
    );
    let traced = Launch { traces_caches: true, ..launch };
    let recorded = run_first(traced, &folder, watch.as_mut(), options.prepare.as_deref(), &if_failed, reporter)?;
    let traced =
        Recording::open(&folder).map_err(Error::from).and_then(|found| found.check_has_trace().map(|()| found));
    let recording = traced.map_err(|error| match recorded.warnings.last() {
        Some(warning) => Error::Program(format!("nothing was recorded: {warning}")),
        None => error,
    })?;
    let measurement = recorded.measurement();
    let first = watch.map(|watch| watch.finish(recorded.sightings, !recording.missing_ranks().1.is_empty()));
    let (recording, explanation) = recording.calibrated(reporter)?;
    let mut found = search(&recording, options, reporter)?;
    let proposals = proposals(&recording, explanation.as_ref(), &found);
    if let Some(explanation) = explanation.as_ref().filter(|_| first.is_some()) {
        found.add_accelerated(explanation.prospect, options.memory);
        let allowed = proposals.iter().filter(|one| options.change_output || !one.settings().changes_output());
        found.add_proposals(&Vec::from_iter(allowed.cloned()));
    }
    let found = &found;
    let attempt = first.map(|first| match found.finalists[..] {
        [] => Ok(Ok(Proof::without_candidates(found, measurement))),
        _ => {
            let prover = prover(launch, found, &recording, options, measurement, start);
            prover.prove(&first, reporter).map(|attempt| attempt.map(|conclusion| Proof::new(found, conclusion)))
        }
    });
    conclude(&recording, found, attempt.transpose()?, options, explanation, &proposals)
}

fn proposals(recording: &Recording, explanation: Option<&Explanation>, found: &SearchResult) -> Vec<Proposal> {
    let reads = recording.summary.as_ref().map_or(0, |summary| summary.reads);
    explanation.map(|explanation| explanation.proposals.worth_trying(reads, found.latency.read)).unwrap_or_default()
}

fn prover<'a>(
    baseline: Launch<'a>,
    found: &'a SearchResult,
    recording: &Recording,
    options: &'a TuneOptions,
    recorded: Measurement,
    start: Instant,
) -> Prover<'a> {
    let variants = (0..found.finalists.len()).map(|place| Launch { settings: found.finalist(place), ..baseline });
    let plan = Plan {
        pairs: options.runs,
        read_latency: found.latency.read,
        added_latency: found.latency.read - recording.latency().read,
        memory_allowance: options
            .memory
            .map(|limit| limit as f64 - found.evaluations[0].prediction.resident_bytes as f64),
        ..Plan::default()
    };
    let (launches, subject) =
        ([baseline].into_iter().chain(variants).collect(), counted(found.finalists.len() as u64 + 1, "configuration"));
    Prover { launches, subject, plan, prepare: options.prepare.as_deref(), budget: options.budget, recorded, start }
}

fn conclude(
    recording: &Recording,
    found: &SearchResult,
    attempt: Option<Attempt>,
    options: &TuneOptions,
    explanation: Option<Explanation>,
    proposals: &[Proposal],
) -> Result<Tuning, Error> {
    let proof = attempt.as_ref().and_then(|attempt| attempt.as_ref().ok());
    let finalist = proof.map_or(found.is_trusted.then_some(0), |proof| proof.winner);
    let chosen = finalist.and_then(|finalist| found.finalists.get(finalist).copied()).unwrap_or(0);
    let prediction = |index: usize| found.evaluations[index].prediction.clone();
    let recorded = &found.as_recorded;
    let facts = facts::facts(
        recording,
        found,
        found.modelled(chosen),
        attempt.as_ref(),
        options,
        explanation.as_ref(),
        proposals,
    );
    let behind_binding =
        explanation.as_ref().filter(|all| all.datasets.first().is_some_and(|one| !one.binding.has_emitted_code()));
    let own_cache_setting =
        behind_binding.and_then(|explanation| facts::cache_cure(explanation, found, &prediction(chosen)));
    let mut advice = Rules::builtin()?.advise(&facts)?.advice;
    // The model's costs are not this machine's, and can add up to more than the whole run took.
    if let Some(time) = explanation.as_ref().and_then(|all| all.time).filter(|_| options.read_latency.is_none()) {
        let in_hdf5 = time.codec + time.storage + time.library;
        advice.iter_mut().flat_map(|advice| &mut advice.gain).for_each(|gain| *gain = gain.min(in_hdf5));
    }
    Ok(Tuning {
        is_behind_binding: behind_binding.is_some(),
        explanation,
        own_cache_setting,
        baseline: prediction(0),
        recommended: prediction(chosen),
        frontier: found.frontier.iter().map(|&index| prediction(index)).collect(),
        advice,
        facts,
        costliest_file: recorded.costliest.iter().map(|cache| String::from_utf8_lossy(&cache.path)).collect(),
        histories: [0, chosen].map(|index| &found.evaluations[index].totals).map(|totals| CacheHistory {
            timeline: totals.timeline.clone(),
            misses: totals.ledger.by_kind.iter().map(|counts| counts.misses).collect(),
        }),
        verified: proof.map(|proof| proof.verification.clone()),
        self_check: match recorded {
            _ if recorded.differing > 0 => SelfCheck::Differs,
            _ if recorded.unchecked == recorded.caches => SelfCheck::Unchecked,
            _ => SelfCheck::Exact,
        },
        caches: recorded.caches,
        accesses: recorded.ledger.accesses,
        read_latency: Duration::from_secs_f64(found.latency.read.min(1e9)),
        write_latency: Duration::from_secs_f64(found.latency.write),
        chunk_bytes: found.datasets.bytes_touched,
        caller: recorded.costliest.as_ref().map(|cache| Caller::of(cache.info.interface)).unwrap_or_default(),
        missing_ranks: recording.missing_ranks().1,
        added_latency: found.latency.read - recording.latency().read,
        is_estimate: !recorded.gaps.is_empty(),
    })
}
