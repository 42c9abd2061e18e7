//! Finds the layout that suits the programs that read a file, writes a copy that has it, and proves the gain.

mod choice;
mod draft;
mod model;
mod options;
mod pipelines;
mod result;
mod rewrite;
mod shapes;
mod study;
mod trial_run;
mod usage;

pub use options::RepackOptions;
pub use result::{NewLayout, RepackProof, Repacking, SlowerAccess};

use crate::sweep::within_memory;
use crate::worker::Failure;
use crate::{Error, Program, Recording};
use draft::Stamp;
use proftune_base::files::is_hdf5;
use proftune_base::mention;
use proftune_base::progress::{OnProgress, Reporter};
use rewrite::{Rewriter, Rewritten};
use std::path::Path;
use std::time::Instant;
use trial_run::{Judgement, TrialRun};
use usage::{Usage, files_of, spellings_of};

/// Writes `out`, a copy of `file` in the layout that suits `program` and the recordings among the options.
///
/// The original is only read. The copy appears once all its objects and values have been compared with the original's,
/// and `program` has run faster on it. Without a program, the gain is a prediction. If nothing gains, nothing is written.
pub fn repack(
    file: impl AsRef<Path>,
    out: impl AsRef<Path>,
    program: Option<&Program>,
    options: &RepackOptions,
    on_progress: OnProgress,
) -> Result<Repacking, Error> {
    let (file, out, reporter, start) = (file.as_ref(), out.as_ref(), &mut Reporter::new(on_progress), Instant::now());
    let refuse = |reason: String| Error::Repack { path: file.into(), reason };
    options.check()?;
    if program.is_none() && options.recordings.is_empty() {
        return Err(Error::Options("give a program that reads the file, or a recording of one".into()));
    }
    let whole_path = file.canonicalize().and_then(|path| std::fs::File::open(&path).map(|_| path));
    let whole_path = whole_path.map_err(|error| refuse(error.to_string()))?;
    if !whole_path.is_file() || !is_hdf5(&whole_path) {
        return Err(refuse("it is not an HDF5 file".into()));
    }
    draft::check_destination(out).map_err(refuse)?;

    let trial = program.map(|program| TrialRun::record(program, options, start, reporter)).transpose()?;
    let mut result = Repacking { path: file.into(), out: out.into(), predicted_speedup: 1.0, ..Repacking::default() };
    let usage = within_memory(|| {
        usage_of(file, trial.as_ref().map(|trial| &trial.recording), options, &mut result.warnings, reporter)
    })?;
    result.bytes_before = whole_path.metadata().map_err(|error| refuse(error.to_string()))?.len();
    let rewriter = Rewriter { file: &whole_path, out, bytes: result.bytes_before, usage: &usage, options };
    let Rewritten { draft, datasets, seconds, gain } = match rewriter.rewrite(reporter) {
        Ok(Ok(rewritten)) => rewritten,
        Ok(Err(reason)) => return Ok(Repacking { why_not_written: Some(reason), ..result }),
        Err(Failure::Failed(reason)) => return Err(refuse(reason)),
        Err(Failure::Cancelled) => return Err(Error::Cancelled),
    };
    let wall: f64 = usage.runs.iter().map(|run| run.wall_seconds).sum();
    (result.rewrite_seconds, result.predicted_speedup) = (seconds, wall / (wall - gain).max(wall / 1000.0));

    let (stamp, mut saved) = (Stamp::of(&draft.path).ok(), gain / usage.runs.len() as f64);
    match trial.map(|trial| trial.judge(&whole_path, &draft.path, &usage.runs[0], reporter)).transpose()? {
        None => {}
        Some(Judgement::NotRerun(reason)) => result.warnings.push(reason),
        Some(Judgement::Gains(proof)) => {
            let is_faster = proof.speedup.low > 1.0;
            saved = if is_faster { proof.baseline.wall_seconds - proof.repacked.wall_seconds } else { 0.0 };
            result.verified = Some(proof);
        }
        Some(Judgement::Rejects(verified, reason)) => {
            return Ok(Repacking { verified, why_not_written: Some(reason), ..result });
        }
    }
    if Stamp::of(&draft.path).ok() != stamp {
        return Err(refuse("the program changed the copy after it had been compared with the original".into()));
    }
    let (bytes_after, break_even_runs) = (Some(draft.bytes()), (saved > 0.0).then(|| (seconds / saved).ceil() as u64));
    reporter.tick()?;
    draft.publish(&whole_path, out).map_err(refuse)?;
    Ok(Repacking { datasets, bytes_after, break_even_runs, ..result })
}

/// `own` is the recording of the program that was given, which must have read the file itself.
fn usage_of(
    file: &Path,
    own: Option<&Recording>,
    options: &RepackOptions,
    warnings: &mut Vec<String>,
    reporter: &mut Reporter,
) -> Result<Usage, Error> {
    let mut usage = Usage::default();
    for (recording, is_own) in
        own.map(|own| (own, true)).into_iter().chain(options.recordings.iter().map(|one| (one, false)))
    {
        let opened = files_of(recording, reporter)?;
        let Some(example) = opened.first().map(|path| path.display().to_string()) else {
            let remedy = mention::call("record");
            return Err(Error::Program(format!(
                "a recording has no call log, and so no selections; make a new one with {remedy}"
            )));
        };
        let mut files = spellings_of(file, &opened);
        if files.is_empty() && is_own {
            let reason = format!(
                "the program does not open it by name, but {example}{}; for a source of a virtual dataset, give a run that reads it directly",
                if opened.len() > 1 { " and others" } else { "" }
            );
            return Err(Error::Repack { path: file.into(), reason });
        }
        if files.is_empty() {
            warnings.push(format!("a recording does not have this file, so any datasets of the same names in its own, such as {example}, stand in"));
            files = opened;
        }
        warnings.extend(recording.warning());
        usage.add(recording, &files, reporter)?;
    }
    Ok(usage)
}
