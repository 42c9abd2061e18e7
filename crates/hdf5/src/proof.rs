//! The proof: an experiment with the baseline and under the best few settings.

use super::reruns::Reruns;
use super::search::SearchResult;
use super::{Error, TuneOptions};
use crate::launch::Launch;
use proftune_base::mention;
use proftune_base::progress::Reporter;
use proftune_base::units::counted;
use proftune_experiment as experiment;
use proftune_experiment::rerun::{FirstRun, Stage};
use proftune_experiment::{Conclusion, Measurement, Objection, Plan, Speedup, Stop, Verdict};
use proftune_settings::Settings;
use std::time::Instant;

/// A proof that may take longer than this is announced with its cost.
const LONG_PROOF_SECONDS: f64 = 120.0;

/// What the reruns showed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verification {
    /// Settings are recommended only if this is a gain.
    pub verdict: Verdict,
    /// That of the candidate, or 1 if there is none.
    pub speedup: Speedup,
    /// The program under its own settings.
    pub baseline: Measurement,
    /// Under the recommendation; the same as `baseline` when that is to change nothing.
    pub recommended: Measurement,
    /// The settings that the verdict is about. There are none if nothing was worth trying, or all were ruled out.
    pub candidate: Option<Candidate>,
    /// The pairs of runs that the verdict rests on.
    pub runs: u32,
    /// Half the width of the interval, as a time.
    pub noise_seconds: f64,
}

/// The best of the settings that were tried.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Candidate {
    #[allow(missing_docs)]
    pub settings: Settings,
    /// The median of its runs.
    pub measured: Measurement,
    /// About how many pairs of runs would settle an inconclusive verdict.
    pub runs_to_settle: u32,
}

pub(super) struct Proof {
    pub verification: Verification,
    /// The recommended one among the finalists.
    pub winner: Option<usize>,
    /// The memory that the caches took under the recommendation.
    pub cache_bytes: u64,
    /// By their place among the finalists.
    pub ruled_out: Vec<(usize, Objection)>,
}

/// Why there is no proof.
pub(super) struct NotRerun {
    /// What would have to change: `budget`, `input` or `effects`. The rules choose the remedy by it.
    pub cause: &'static str,
    /// In words about the program as "it".
    pub reason: String,
}

pub(super) type Attempt = Result<Proof, NotRerun>;

fn not_rerun(cause: &'static str, reason: String) -> Result<Attempt, Error> {
    Ok(Err(NotRerun { cause, reason }))
}

pub(super) struct Prover<'a> {
    pub launch: Launch<'a>,
    pub options: &'a TuneOptions,
    pub found: &'a SearchResult,
    /// What the first run took.
    pub recorded: Measurement,
    /// The latency of a read on the storage at hand.
    pub own_latency: f64,
    /// The budget is counted from here.
    pub start: Instant,
}

fn roughly(seconds: f64) -> String {
    match (seconds / 60.0).ceil() as u64 {
        minutes @ ..120 => counted(minutes, "minute"),
        minutes => counted((minutes + 30) / 60, "hour"),
    }
}

impl Prover<'_> {
    /// The result when the search has left nothing to try, which takes no rerun.
    pub fn without_candidates(&self) -> Proof {
        let (verdict, speedup, baseline) = (Verdict::NoGain, Speedup::NONE, self.recorded);
        self.proof_of(Conclusion { verdict, speedup, baseline, candidate: None, pairs: 0, ruled_out: Vec::new() })
    }

    pub fn prove(&self, first: &FirstRun, reporter: &mut Reporter) -> Result<Attempt, Error> {
        if let Some(reason) = first.unrepeatable_input() {
            return not_rerun("input", reason.into());
        }
        let prepare = self.options.prepare.as_deref();
        let (obstacle, has_failed) = match first.contained(prepare) {
            Ok(stage) => match self.experiment(&stage, reporter) {
                Err(Stop::BaselineFailed(how)) => (format!("in a private view of its files it {how}"), true),
                other => return self.attempt_of(other),
            },
            Err(obstacle) => (obstacle, false),
        };
        let stage = match first.in_place(prepare) {
            // It may have failed on trying to write what the first run did not.
            Ok(stage) if has_failed && !stage.writes_real_files() && !stage.forbids_changes() => {
                return not_rerun("effects", obstacle);
            }
            Ok(stage) => stage,
            Err(risk) if risk == obstacle => return not_rerun("effects", risk),
            Err(risk) => return not_rerun("effects", format!("{obstacle}, and {risk}")),
        };
        match self.experiment(&stage, reporter) {
            Err(Stop::BaselineFailed(how)) if !stage.repair() => Err(Error::Program(format!(
                "when run again after {}, {} {how}. Its files are as that run left them.",
                mention::option("prepare"),
                self.launch.program.name()
            ))),
            other => self.attempt_of(other),
        }
    }

    fn attempt_of(&self, result: Result<Conclusion, Stop<Error>>) -> Result<Attempt, Error> {
        match result {
            Ok(conclusion) => Ok(Ok(self.proof_of(conclusion))),
            Err(Stop::Executor(error)) => Err(error),
            Err(Stop::BaselineFailed(how)) => {
                not_rerun("effects", format!("when run again with nothing changed it {how}"))
            }
            Err(Stop::OutOfTime) => not_rerun("budget", "the budget leaves no time to run it four times more".into()),
        }
    }

    fn finalist(&self, place: usize) -> &Settings {
        &self.found.evaluations[self.found.finalists[place]].prediction.settings
    }

    fn plan(&self, stage: &Stage) -> Plan {
        let (expected_seconds, usual_bytes) =
            (self.recorded.wall_seconds, self.found.evaluations[0].prediction.resident_bytes);
        let closing_run = if stage.writes_real_files() { expected_seconds } else { 0.0 };
        Plan {
            variants: self.found.finalists.len(),
            pairs: self.options.runs,
            expected_seconds,
            deadline_seconds: self.options.budget.map(|budget| budget.as_secs_f64() - closing_run),
            read_latency: self.found.latency.read,
            added_latency: self.found.latency.read - self.own_latency,
            memory_allowance: self.options.memory.map(|limit| limit as f64 - usual_bytes as f64),
            seed: fastrand::u64(..),
        }
    }

    fn announcement(&self, plan: &Plan) -> String {
        let (fewest, most) = plan.runs();
        let runs = if fewest == most { most.to_string() } else { format!("{fewest} to {most}") };
        let [shortest, longest] = [fewest, most].map(|runs| f64::from(runs) * plan.expected_seconds);
        let cost = match self.options.budget {
            Some(budget) => format!(", as far as the budget of {} allows", humantime::format_duration(budget)),
            None if longest > LONG_PROOF_SECONDS => format!(
                ", which will take about {} if the result is clear and {} at most; {} sets a limit",
                roughly(shortest),
                roughly(longest),
                mention::option("budget")
            ),
            None => String::new(),
        };
        format!("checking {} with {runs} more runs{cost}", counted(plan.variants as u64 + 1, "configuration"))
    }

    fn experiment(&self, stage: &Stage, reporter: &mut Reporter) -> Result<Conclusion, Stop<Error>> {
        let plan = self.plan(stage);
        let displaced = stage.displaced_file().map(|file| {
            format!(
                "reruns write to another device than {} is on; to time that one, set TMPDIR to a folder on it",
                file.display()
            )
        });
        for notice in [self.announcement(&plan)].into_iter().chain(displaced) {
            reporter.notice(&notice).map_err(|cancelled| Stop::Executor(cancelled.into()))?;
        }
        let variants = (0..plan.variants).map(|place| Launch { settings: self.finalist(place), ..self.launch });
        let launches = [self.launch].into_iter().chain(variants).collect();
        let mut reruns = Reruns::new(stage, launches, self.recorded, plan.runs().1, self.start, reporter);
        let result = experiment::run(&plan, &mut reruns);
        reruns.leave_plain_files().and(result)
    }

    fn proof_of(&self, conclusion: Conclusion) -> Proof {
        let Conclusion { verdict, speedup, baseline, candidate, pairs, ruled_out } = conclusion;
        let winner = candidate.filter(|_| verdict.is_gain());
        let recommended = winner.map_or(baseline, |winner| winner.measurement);
        let noise_share = ((1.0 / speedup.low - 1.0 / speedup.high) / 2.0).min(1.0);
        Proof {
            winner: winner.map(|winner| winner.variant - 1),
            // A run shows only the whole process's memory, so the caches' share starts from the baseline's estimate.
            cache_bytes: (self.found.evaluations[0].prediction.resident_bytes + recommended.peak_rss)
                .saturating_sub(baseline.peak_rss),
            ruled_out: ruled_out.into_iter().map(|(variant, objection)| (variant - 1, objection)).collect(),
            verification: Verification {
                verdict,
                speedup,
                baseline,
                recommended,
                candidate: candidate.map(|candidate| Candidate {
                    settings: self.finalist(candidate.variant - 1).clone(),
                    measured: candidate.measurement,
                    runs_to_settle: candidate.pairs_to_settle,
                }),
                runs: pairs,
                noise_seconds: noise_share * baseline.wall_seconds,
            },
        }
    }
}
