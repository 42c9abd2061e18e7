//! From a program or a recording to a recommendation.

use super::config::Settings;
use super::proof::{Input, Proof, Prover};
use super::record::record_into;
use super::search::{Found, MOST_FINALISTS, search};
use super::{Caller, Error, Prediction, Program, Recording, Sample, SelfCheck, Verification, facts};
use crate::advice::{Advice, Facts, Rules};
use crate::inject::describe_status;
use crate::progress::{OnProgress, Reporter};
use crate::units::counted;
use std::ffi::OsString;
use std::time::Duration;

const USUAL_RUNS: u32 = 5;
/// A program that takes longer than this is measured more steadily, and its reruns cost more.
const LONG_RUN_SECONDS: f64 = 30.0;
const RUNS_WHEN_LONG: u32 = 3;
/// The program as it is, and the finalists.
const MOST_CONTENDERS: u32 = MOST_FINALISTS as u32 + 1;

/// What to tune for. The default suits the machine at hand.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TuneOptions {
    /// A bound on the resident memory of one process's caches, all files together, in bytes.
    pub memory: Option<u64>,
    /// What another machine's storage adds to each read. By default, what was measured while recording.
    pub read_latency: Option<Duration>,
    /// Trusts the model, and runs the program only to record it.
    pub no_verify: bool,
    /// A shell command that resets the program's files before each run.
    pub prepare: Option<OsString>,
    /// The reruns under each configuration, 2 to 100. By default 5, or 3 for a program that takes over 30 seconds.
    pub runs: Option<u32>,
}

/// What the tuner found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Tuning {
    /// The program as it is.
    pub baseline: Prediction,
    /// Its settings are empty when the advice is to change nothing.
    pub recommended: Prediction,
    /// From the leanest to the fastest, the configurations that no other beats in both time and memory.
    pub frontier: Vec<Prediction>,
    /// The reruns, if there were any.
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
    pub(crate) added_latency: f64,
    /// The model does not cover all that the program does.
    pub(crate) is_estimate: bool,
    pub(crate) facts: Facts,
    pub(crate) costliest_file: String,
    /// Of the baseline, and of the recommendation.
    pub(crate) portraits: [Portrait; 2],
}

/// What a report draws of the metadata caches under some settings.
#[derive(Clone, Debug)]
pub(crate) struct Portrait {
    /// Of the costliest file.
    pub timeline: Vec<Sample>,
    /// By the entry kind's index.
    pub misses: Vec<u64>,
}

impl TuneOptions {
    fn check(&self) -> Result<(), Error> {
        match self.runs {
            Some(runs @ (0 | 1 | 101..)) => Err(Error::Options(format!("runs is {runs}, but it takes 2 to 100"))),
            _ => Ok(()),
        }
    }
}

impl Recording {
    /// Searches for the best settings. With no program to rerun, the result is the model's prediction.
    pub fn tune(&self, options: &TuneOptions, on_progress: OnProgress) -> Result<Tuning, Error> {
        options.check()?;
        let found = search(self, options, &mut Reporter::new(on_progress))?;
        conclude(self, &found, None, options)
    }
}

/// Records `program`, searches for the best settings, and proves them by running it again.
///
/// How many runs that takes is given as a notice beforehand. What the reruns print is not shown.
pub fn tune(program: &Program, options: &TuneOptions, on_progress: OnProgress) -> Result<Tuning, Error> {
    options.check()?;
    let (reporter, name) = (&mut Reporter::new(on_progress), program.name());
    let most_reruns = MOST_CONTENDERS * options.runs.unwrap_or(USUAL_RUNS);
    reporter.notice(&match options.no_verify {
        true => format!("{name} will run once, to be recorded"),
        false => format!("{name} will run once to be recorded, then up to {most_reruns} times to check the result"),
    })?;
    let mut prover = Prover { program, options, input: Input::capture(), added_latency: 0.0 };
    prover.prepare(reporter)?;
    let folder = program.scratch_folder("proftune-recording-").map_err(Error::Scratch)?;
    let recorded = record_into(program, folder.path(), &Settings::default(), reporter)?;
    if !recorded.status.success() {
        let failure = describe_status(recorded.status);
        return Err(Error::Program(format!(
            "{name} {failure}, so it was not tuned. Make it succeed first, or keep a failing run with `proftune record` and tune that."
        )));
    }
    if let Some(reason) = recorded.unreached {
        return Err(Error::Program(reason));
    }
    if let Some(changed) =
        recorded.changed_files.into_iter().next().filter(|_| !options.no_verify && options.prepare.is_none())
    {
        return Err(Error::NeedsPrepare { file: changed.path, recording: folder.keep() });
    }
    let recording = Recording::open(folder.path()).map_err(|error| match recorded.warnings.last() {
        Some(warning) => Error::Program(format!("nothing was recorded: {warning}")),
        None => error.into(),
    })?;
    let found = search(&recording, options, reporter)?;
    if options.no_verify {
        return conclude(&recording, &found, None, options);
    }

    let runs =
        options.runs.unwrap_or(if recorded.wall_seconds > LONG_RUN_SECONDS { RUNS_WHEN_LONG } else { USUAL_RUNS });
    let contenders = found.finalists.len() as u64 + 1;
    let total = u64::from(runs) * contenders;
    reporter.notice(&format!("checking {} with {total} more runs", counted(contenders, "configuration")))?;
    prover.added_latency = found.latency[0] - recording.latency()[0];
    let proof = prover.prove(&found, recorded.reads, runs, reporter)?;
    conclude(&recording, &found, Some(proof), options)
}

fn conclude(
    recording: &Recording,
    found: &Found,
    proof: Option<Proof>,
    options: &TuneOptions,
) -> Result<Tuning, Error> {
    let finalist = proof.as_ref().map_or(found.is_trusted.then_some(0), |proof| proof.winner);
    let chosen = finalist.and_then(|finalist| found.finalists.get(finalist).copied()).unwrap_or(0);
    let prediction = |index: usize| found.outcomes[index].prediction.clone();
    let recorded = &found.as_recorded;
    let facts = facts::facts(recording, found, chosen, proof.as_ref(), options);
    Ok(Tuning {
        baseline: prediction(0),
        recommended: prediction(chosen),
        frontier: found.frontier.iter().map(|&index| prediction(index)).collect(),
        advice: Rules::builtin()?.advise(&facts)?.advice,
        facts,
        costliest_file: recorded.costliest.iter().map(|cache| String::from_utf8_lossy(&cache.path)).collect(),
        portraits: [0, chosen].map(|index| &found.outcomes[index].totals).map(|totals| Portrait {
            timeline: totals.timeline.clone(),
            misses: totals.ledger.by_kind.iter().map(|counts| counts.misses).collect(),
        }),
        verified: proof.map(|proof| proof.verification),
        self_check: match recorded {
            _ if recorded.differing > 0 => SelfCheck::Differs,
            _ if recorded.unchecked == recorded.caches => SelfCheck::Unchecked,
            _ => SelfCheck::Exact,
        },
        caches: recorded.caches,
        accesses: recorded.ledger.accesses,
        read_latency: Duration::from_secs_f64(found.latency[0].min(1e9)),
        write_latency: Duration::from_secs_f64(found.latency[1]),
        chunk_bytes: found.survey.bytes_touched,
        caller: recorded.costliest.as_ref().map(|cache| cache.traits.caller).unwrap_or_default(),
        missing_ranks: recording.missing_ranks().1,
        added_latency: found.latency[0] - recording.latency()[0],
        is_estimate: !recorded.gaps.is_empty(),
    })
}
