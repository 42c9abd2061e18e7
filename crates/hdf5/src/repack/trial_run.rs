//! The program that a file is rewritten for: its first run, and its reruns on the new file in place of the old.

use super::usage::Run;
use super::{RepackOptions, RepackProof};
use crate::first_run::run_first;
use crate::launch::{Launch, Substitute};
use crate::proof::{NotRerun, Prover};
use crate::{Error, Program, Recording};
use proftune_base::mention;
use proftune_base::progress::Reporter;
use proftune_experiment::rerun::{FirstRun, Scratch, Watch};
use proftune_experiment::{Conclusion, Measurement, Objection, Plan, Verdict};
use proftune_settings::Settings;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Instant;

static UNCHANGED: LazyLock<Settings> = LazyLock::new(Settings::default);

pub struct TrialRun<'a> {
    pub recording: Recording,
    program: &'a Program,
    options: &'a RepackOptions,
    start: Instant,
    measured: Measurement,
    first: FirstRun,
    opened_for_writing: Vec<PathBuf>,
    scratch: Scratch,
}

/// Each text is a whole clause.
pub enum Judgement {
    NotRerun(String),
    Gains(RepackProof),
    Rejects(Option<RepackProof>, String),
}

fn launch<'a>(program: &'a Program, scratch: &'a Scratch) -> Launch<'a> {
    Launch { measure: true, scratch_folder: Some(scratch.path()), ..Launch::new(program, &UNCHANGED) }
}

impl<'a> TrialRun<'a> {
    pub fn record(
        program: &'a Program,
        options: &'a RepackOptions,
        start: Instant,
        reporter: &mut Reporter,
    ) -> Result<Self, Error> {
        let (_, most) = Plan { variants: 1, pairs: options.runs, ..Plan::default() }.runs();
        reporter.notice(&format!(
            "{} will run once to be recorded, then up to {most} times to check the result",
            program.name()
        ))?;
        let scratch = program.temporary_folder().and_then(|parent| Scratch::new_in(&parent)).map_err(Error::Scratch)?;
        let (mut watch, folder) =
            (Watch::start(scratch.path()).map_err(Error::Scratch)?, scratch.path().join("recording"));
        let (prepare, if_failed) = (options.prepare.as_deref(), "so nothing was written");
        let finished = run_first(launch(program, &scratch), &folder, Some(&mut watch), prepare, if_failed, reporter)?;
        let (recording, measured) = (Recording::open(&folder)?, finished.measurement());
        let opened_for_writing = finished.sightings.written.clone();
        let first = watch.finish(finished.sightings, !recording.missing_ranks().1.is_empty());
        Ok(TrialRun { recording, program, options, start, measured, first, opened_for_writing, scratch })
    }

    /// `run` is what its recording shows.
    pub fn judge(self, original: &Path, draft: &Path, run: &Run, reporter: &mut Reporter) -> Result<Judgement, Error> {
        const PREDICTED: &str = "the program was not rerun, so the gain is a prediction";
        let is_writable = self.opened_for_writing.iter().any(|path| path == original);
        if run.is_writer || is_writable && run.is_editor {
            return Ok(Judgement::NotRerun(format!(
                "{PREDICTED}: it changes the file, which the new one holds as it is now"
            )));
        }
        // Even a program that only reads makes HDF5 write to a file that it has opened for that.
        let fresh_copy = is_writable.then(|| self.scratch.path().join("repacked"));
        let (baseline, substitute) =
            (launch(self.program, &self.scratch), Substitute { original, draft, fresh_copy: fresh_copy.as_deref() });
        let RepackOptions { prepare, runs, budget, .. } = self.options;
        let prover = Prover {
            launches: vec![baseline, Launch { substitute: Some(substitute), ..baseline }],
            subject: "the new file".into(),
            plan: Plan { pairs: *runs, ..Plan::default() },
            prepare: prepare.as_deref(),
            budget: *budget,
            recorded: self.measured,
            start: self.start,
        };
        Ok(match prover.prove(&self.first, reporter)? {
            Ok(conclusion) => judgement_of(conclusion),
            Err(NotRerun { cause, reason }) if cause == "effects" && prepare.is_none() => Judgement::NotRerun(format!(
                "{PREDICTED}: {reason}; {} allows reruns on the real files",
                mention::option("prepare")
            )),
            Err(NotRerun { reason, .. }) => Judgement::NotRerun(format!("{PREDICTED}: {reason}")),
        })
    }
}

fn judgement_of(Conclusion { verdict, speedup, baseline, candidate, pairs, ruled_out }: Conclusion) -> Judgement {
    let Some(candidate) = candidate else {
        let reason = match ruled_out.into_iter().next() {
            Some((_, Objection::Failed(how))) => format!("on the new file the program {how}"),
            Some((_, Objection::ChangedOutput(part))) => {
                format!("the program depends on the layout: on the new file, {part} differs")
            }
            _ => "on the new file the program is far slower, or writes far more".into(),
        };
        return Judgement::Rejects(None, reason);
    };
    let proof = RepackProof { verdict, speedup, baseline, repacked: candidate.measurement, runs: pairs };
    let reason = match verdict {
        _ if verdict.is_gain() => return Judgement::Gains(proof),
        Verdict::Inconclusive => {
            let (option, runs) = (mention::option("runs"), candidate.pairs_to_settle);
            format!("the runs were too noisy to show a gain; try again with {option} {runs}, or on a quieter machine")
        }
        _ => "the model expected a gain, but the program was no faster on the new file".into(),
    };
    Judgement::Rejects(Some(proof), reason)
}
