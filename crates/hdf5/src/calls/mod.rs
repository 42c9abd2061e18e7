//! The call log: where a run's time went, and what would save it.

mod acceleration;
mod account;
mod binding;
mod cures;
mod dataset_facts;
mod explanation;
mod file_facts;
mod fortran_lines;
mod from_trace;
pub(crate) mod log;
mod proposals;
pub(crate) mod prospects;
pub(crate) mod reuse;
mod run_facts;
mod sources;
mod to_trial;
mod totals;

pub use acceleration::{AcceleratorProspect, AcceleratorShare};
pub(crate) use account::picture_of;
pub(crate) use binding::Binding;
pub(crate) use explanation::path_of;
pub use explanation::{
    DatasetCost, Explanation, FileCost, MemoryUse, Picture, ProcessCost, SiteCost, TimeSlice, TimeSplit,
};
pub(crate) use proposals::Proposal;

use crate::launch::Launch;
use crate::record::record_into;
use crate::sweep::within_memory;
use crate::{Error, Program, Recording};
use account::Account;
use log::Log;
use proftune_base::files;
use proftune_base::progress::{OnProgress, Reporter, Stage};
use proftune_settings::Settings;
use proftune_wire::rank::Rank;
use sources::Sources;
use std::path::PathBuf;

/// Runs `program` once under `settings`, and says where its time goes and why.
///
/// A program that fails or is killed is explained up to its end.
pub fn explain(program: &Program, settings: &Settings, on_progress: OnProgress) -> Result<Explanation, Error> {
    let reporter = &mut Reporter::new(on_progress);
    if Rank::own().is_some_and(|rank| rank.number == 0) {
        reporter.notice("each rank is being explained alone; to compare them, put the launcher after proftune")?;
    }
    let scratch = program
        .temporary_folder()
        .and_then(|parent| files::private_folder(&parent.canonicalize()?))
        .map_err(Error::Scratch)?;
    let folder = scratch.path().join("recording");
    let launch = Launch { scratch_folder: Some(scratch.path()), ..Launch::new(program, settings) };
    let finished = record_into(&folder, launch, |_| {}, reporter)?;
    let mut explanation =
        match (Recording::open(&folder), finished.unreached.clone().or(finished.warnings.last().cloned())) {
            (Ok(recording), _) => recording.explain_with(reporter)?,
            // Whoever leaves this on in production still needs the program's own status.
            (Err(_), Some(reason)) => {
                let (warnings, exit_status) = (vec![reason], Some(finished.shell_status()));
                return Ok(Explanation { warnings, exit_status, ..Explanation::default() });
            }
            (Err(error), None) => return Err(error.into()),
        };
    explanation.exit_status = Some(finished.shell_status());
    explanation.warnings.extend(finished.unreached);
    Ok(explanation)
}

/// Adds to each log what the program's debug information says now, since that may be gone when the log is read.
pub(crate) fn add_sources(logs: &[PathBuf], reporter: &mut Reporter) -> Result<(), Error> {
    let mut sources = Sources::default();
    within_memory(|| {
        logs.iter().try_for_each(|path| {
            reporter.tick()?;
            let mut log = Log::read(path)?;
            sources.resolve(&mut log);
            Ok(log.write_with_sources(path)?)
        })
    })
}

impl Recording {
    /// Says where the recorded run's time went, and why. Without a call log it gives what the cache trace shows.
    pub fn explain(&self, on_progress: OnProgress) -> Result<Explanation, Error> {
        self.explain_with(&mut Reporter::new(on_progress))
    }

    pub(crate) fn explain_with(&self, reporter: &mut Reporter) -> Result<Explanation, Error> {
        if self.call_logs.is_empty() {
            return within_memory(|| from_trace::explanation(self, reporter));
        }
        let (mut account, mut sources) = (Account::default(), Sources::default());
        within_memory(|| {
            for (done, path) in self.call_logs.iter().enumerate() {
                reporter.step(Stage::Replaying, done as u64, self.call_logs.len() as u64)?;
                let mut log = Log::read(path)?;
                sources.resolve(&mut log);
                if log.process.id > 0 {
                    account.add(log);
                }
            }
            Explanation::new(account, self)
        })
    }
}
