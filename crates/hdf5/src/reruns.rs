//! Runs the program in each of the proof's variants, for an experiment.

use super::Error;
use crate::launch::Launch;
use proftune_base::progress::{self, Reporter};
use proftune_experiment::rerun::{Ending, Stage};
use proftune_experiment::{BASELINE, Executor, Measurement, Output, Run, Stop};
use std::slice;
use std::time::Instant;

pub(super) struct Reruns<'a, 'r> {
    stage: &'a Stage<'a>,
    /// By the variant's number.
    launches: Vec<Launch<'a>>,
    recorded: Measurement,
    start: Instant,
    reporter: &'a mut Reporter<'r>,
    done: u32,
    most: u32,
    last_baseline: Option<Output>,
    /// The last run left real files that the baseline would not have.
    left_other_files: bool,
}

impl<'a, 'r> Reruns<'a, 'r> {
    pub fn new(
        stage: &'a Stage,
        launches: Vec<Launch<'a>>,
        recorded: Measurement,
        most: u32,
        start: Instant,
        reporter: &'a mut Reporter<'r>,
    ) -> Self {
        Reruns {
            stage,
            launches,
            recorded,
            start,
            reporter,
            done: 0,
            most,
            last_baseline: None,
            left_other_files: false,
        }
    }

    /// However the experiment ended, the user must be left with the files of the baseline.
    pub fn leave_plain_files(&mut self) -> Result<(), Stop<Error>> {
        if !self.left_other_files {
            return Ok(());
        }
        let is_cancelled =
            self.reporter.notice("running it once more under its own settings, for the files that it leaves").is_err();
        match self.rerun(BASELINE, f64::INFINITY).map_err(Stop::Executor)? {
            Run::Failed(how) => Err(Stop::BaselineFailed(how)),
            _ if is_cancelled => Err(Stop::Executor(Error::Cancelled)),
            _ => Ok(()),
        }
    }

    fn rerun(&mut self, variant: usize, limit_seconds: f64) -> Result<Run, Error> {
        let (command, session) = self.launches[variant].begin()?;
        let ending = self.stage.run(command, limit_seconds, self.reporter);
        if self.stage.writes_real_files() {
            self.note_real_files(variant, &ending);
        }
        let (finished, io_calls, output, output_bytes) = match ending {
            Ending::Succeeded { usage, io_calls, output, output_bytes } => {
                (session.finish(usage), io_calls, output, output_bytes)
            }
            Ending::Failed(how) => return Ok(Run::Failed(how)),
            Ending::TimedOut => return Ok(Run::TimedOut),
            Ending::Cancelled => return Err(Error::Cancelled),
        };
        let (reads, first_reads) = (finished.reads, self.recorded.reads);
        Ok(match finished.unreached {
            Some(_) => Run::Failed("opened no HDF5 file".into()),
            None if variant == BASELINE && reads * 2 + 100 < first_reads => {
                Run::Failed(format!("did less work: {reads} reads, against {first_reads} the first time"))
            }
            None if self.launches[variant].substitute.is_some() && !finished.has_opened_substitute => {
                Run::Failed("still read the original, in a way that cannot be redirected".into())
            }
            None => {
                let mut measurement = finished.measurement();
                (measurement.io_calls, measurement.output_bytes) = (io_calls, output_bytes);
                Run::Finished(measurement, output)
            }
        })
    }

    fn note_real_files(&mut self, variant: usize, ending: &Ending) {
        self.left_other_files = match (ending, &self.last_baseline) {
            (Ending::TimedOut, _) => true,
            _ if variant == BASELINE => false,
            (Ending::Succeeded { output, .. }, Some(usual)) => {
                Output::difference(slice::from_ref(usual), slice::from_ref(output)).is_some()
            }
            _ => true,
        };
        if let (Ending::Succeeded { output, .. }, BASELINE) = (ending, variant) {
            self.last_baseline = Some(output.clone());
        }
    }
}

impl Executor for Reruns<'_, '_> {
    type Error = Error;

    fn run(&mut self, variant: usize, limit_seconds: f64) -> Result<Run, Error> {
        self.reporter.step(progress::Stage::Proving, self.done.into(), self.most.max(self.done + 1).into())?;
        self.done += 1;
        self.rerun(variant, limit_seconds)
    }

    fn elapsed_seconds(&self) -> f64 {
        self.start.elapsed().as_secs_f64()
    }
}
