//! The proof: an experiment with the baseline and a few variants, on a stage where that is safe.

use crate::Error;
use crate::launch::Launch;
use crate::reruns::Reruns;
use proftune_base::mention;
use proftune_base::progress::Reporter;
use proftune_base::units::counted;
use proftune_experiment as experiment;
use proftune_experiment::rerun::{FirstRun, Stage};
use proftune_experiment::{Conclusion, Measurement, Plan, Stop};
use std::ffi::OsStr;
use std::time::{Duration, Instant};

/// A proof that may take longer than this is announced with its cost.
const LONG_PROOF_SECONDS: f64 = 120.0;

/// Why there is no proof.
pub(super) struct NotRerun {
    /// What would have to change: `budget`, `input` or `effects`. The rules choose the remedy by it.
    pub cause: &'static str,
    /// In words about the program as "it".
    pub reason: String,
}

pub(super) type Attempt = Result<Conclusion, NotRerun>;

fn not_rerun(cause: &'static str, reason: String) -> Result<Attempt, Error> {
    Ok(Err(NotRerun { cause, reason }))
}

pub(super) struct Prover<'a> {
    /// The baseline's comes first.
    pub launches: Vec<Launch<'a>>,
    /// What is being checked, in words.
    pub subject: String,
    /// All but the variants, the times and the seed.
    pub plan: Plan,
    pub prepare: Option<&'a OsStr>,
    pub budget: Option<Duration>,
    /// What the first run took.
    pub recorded: Measurement,
    /// The budget is counted from here.
    pub start: Instant,
}

pub(super) fn check_runs(runs: Option<u32>) -> Result<(), Error> {
    match runs {
        Some(runs @ (0 | 1 | 101..)) => Err(Error::Options(format!("runs is {runs}, but it takes 2 to 100"))),
        _ => Ok(()),
    }
}

fn roughly(seconds: f64) -> String {
    match (seconds / 60.0).ceil() as u64 {
        minutes @ ..120 => counted(minutes, "minute"),
        minutes => counted((minutes + 30) / 60, "hour"),
    }
}

impl Prover<'_> {
    pub fn prove(&self, first: &FirstRun, reporter: &mut Reporter) -> Result<Attempt, Error> {
        if let Some(reason) = first.unrepeatable_input() {
            return not_rerun("input", reason.into());
        }
        let prepare = self.prepare;
        let (obstacle, has_failed) = match first.contained(prepare) {
            Ok(stage) => match self.experiment(&stage, reporter) {
                Err(Stop::BaselineFailed(how)) => (format!("in the sandbox it {how}"), true),
                other => return Self::attempt_of(other),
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
                self.launches[0].program.name()
            ))),
            other => Self::attempt_of(other),
        }
    }

    fn attempt_of(result: Result<Conclusion, Stop<Error>>) -> Result<Attempt, Error> {
        match result {
            Ok(conclusion) => Ok(Ok(conclusion)),
            Err(Stop::Executor(error)) => Err(error),
            Err(Stop::BaselineFailed(how)) => {
                not_rerun("effects", format!("when run again with nothing changed it {how}"))
            }
            Err(Stop::OutOfTime) => not_rerun("budget", "the budget leaves no time to run it four times more".into()),
        }
    }

    fn plan(&self, stage: &Stage) -> Plan {
        let expected_seconds = self.recorded.wall_seconds;
        let closing_run = if stage.writes_real_files() { expected_seconds } else { 0.0 };
        let deadline_seconds = self.budget.map(|budget| budget.as_secs_f64() - closing_run);
        Plan {
            variants: self.launches.len() - 1,
            expected_seconds,
            deadline_seconds,
            first_system_seconds: stage.has_overlays().then_some(self.recorded.system_seconds),
            seed: fastrand::u64(..),
            ..self.plan
        }
    }

    fn announcement(&self, plan: &Plan) -> String {
        let (fewest, most) = plan.runs();
        let runs = if fewest == most { most.to_string() } else { format!("{fewest} to {most}") };
        let [shortest, longest] = [fewest, most].map(|runs| f64::from(runs) * plan.expected_seconds);
        let cost = match self.budget {
            Some(budget) => format!(", as far as the budget of {} allows", humantime::format_duration(budget)),
            None if longest > LONG_PROOF_SECONDS => format!(
                ", which will take about {} if the result is clear and {} at most; {} sets a limit",
                roughly(shortest),
                roughly(longest),
                mention::option("budget")
            ),
            None => String::new(),
        };
        format!("checking {} with {runs} more runs{cost}", self.subject)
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
        let mut reruns = Reruns::new(stage, self.launches.clone(), self.recorded, plan.runs().1, self.start, reporter);
        let result = experiment::run(&plan, &mut reruns);
        reruns.leave_plain_files().and(result)
    }
}
