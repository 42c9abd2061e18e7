//! Recognises what a path holds, and reads its files in parallel.

mod bytes;
mod caliper;
mod callgrind;
mod chrome;
mod cprofile;
mod csv;
mod csv_layout;
mod cube;
mod entry;
mod fault;
mod folded;
mod folder;
mod formats;
mod gaps;
mod headings;
mod hpctoolkit;
mod input;
mod json;
mod loader;
mod markup;
mod marshal;
mod perf;
mod ppk;
mod pprof;
mod table;
pub(super) mod table_units;
mod text;
mod text_line;
mod text_metadata;
mod text_threads;
mod timer_runs;
pub(super) mod tree;
mod xml;

pub(super) use gaps::WARNING;
pub use loader::fuzz;
#[doc(hidden)]
pub use perf::WALL_SECONDS;
pub(super) use perf::events::plain_name as plain_event_name;
pub(super) use perf::{Detail, map_of_compiled_code, read_stream as read_perf_stream};
pub(super) use table::LOCATION;

use super::{Error, Trial, TrialBuilder};
use fault::Fault;
use folder::Job;
use loader::Loader;
use proftune_base::destination::is_same_file;
use proftune_base::memory;
use proftune_base::mention;
use proftune_base::parallel::{WorkerProgress, share_out};
use proftune_base::progress::{OnProgress, Reporter, Stage};
use proftune_base::units::counted;
use std::path::Path;
use std::sync::OnceLock;
use tree::Overlap;

const MOST_WARNINGS: usize = 20;

/// How to open a profile.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct OpenOptions {
    /// Loads what is whole where a file is cut short or damaged. [`Trial::left_out`] then lists the rest.
    pub salvage: bool,
}

/// A reader for a kind of folder that this crate knows nothing of.
#[doc(hidden)]
pub struct FolderReader {
    pub recognises: fn(&Path) -> bool,
    pub read: fn(&Path, OnProgress) -> Result<Trial, Error>,
}

#[doc(hidden)]
pub static FOLDER_READER: OnceLock<FolderReader> = OnceLock::new();

impl Trial {
    /// Reads one run from a file or a folder, in whichever format it is: that of TAU, perf, Caliper, Score-P,
    /// HPCToolkit, callgrind, pprof or cProfile, a Chrome trace, folded stacks, or a CSV or JSON table.
    pub fn open(path: impl AsRef<Path>, options: &OpenOptions, on_progress: OnProgress) -> Result<Trial, Error> {
        let path = path.as_ref();
        Trial::open_run(path, options, on_progress)?.map_err(|Overlap(thread)| {
            let cause = format!("several files hold rank {}", thread.short());
            Fault::whole(format!("the folder is not one run's profile: {cause}. Name one file")).of(path)
        })
    }

    fn open_run(path: &Path, options: &OpenOptions, on_progress: OnProgress) -> Result<Result<Trial, Overlap>, Error> {
        memory::catch(|| Trial::read(path, options, on_progress)).map_err(|error| match error {
            Error::Memory(error) => Error::Io { path: path.into(), source: error.into() },
            error => error,
        })
    }

    fn read(path: &Path, options: &OpenOptions, on_progress: OnProgress) -> Result<Result<Trial, Overlap>, Error> {
        let mut warnings = Vec::new();
        if let Some(reader) = FOLDER_READER.get().filter(|reader| (reader.recognises)(path)) {
            return (reader.read)(path, on_progress).map(Ok);
        }
        let jobs = folder::jobs(path, &mut warnings)?;
        let read_share = |share: &[Job], watch: &WorkerProgress| {
            let mut loader = Loader::default();
            // The other shares are appended to the first.
            loader.text.expected_threads = if share.as_ptr() == jobs.as_ptr() { jobs.len() } else { share.len() };
            for job in share {
                let Err(error) = loader.load(job, watch) else {
                    watch.finish_job()?;
                    continue;
                };
                watch.check()?;
                if !options.salvage {
                    return Ok((loader, Some(error)));
                }
                loader.builder.origin.left_out.push(error.to_string());
            }
            loader.text.flush(&mut loader.builder);
            Ok::<_, Error>((loader, None))
        };
        let mut whole: Option<Loader> = None;
        for (loader, error) in share_out(&jobs, Stage::Reading, &mut Reporter::new(on_progress), read_share)? {
            if let Some(error) = error {
                return Err(with_salvage_hint(error, jobs.len() > 1 || !loader.is_empty()));
            }
            match &mut whole {
                Some(whole) => whole.append(loader).map_err(|fault| fault.of(path))?,
                None => whole = Some(loader),
            }
        }
        match whole.unwrap_or_default().finish() {
            Ok(builder) => conclude(builder, path, warnings).map(Ok),
            Err(overlap) => Ok(Err(overlap)),
        }
    }

    /// Reads one run as [`open`](Self::open) does, or each run in a folder of runs, in order of name.
    pub fn open_all(
        path: impl AsRef<Path>,
        options: &OpenOptions,
        on_progress: OnProgress,
    ) -> Result<Vec<Trial>, Error> {
        let path = path.as_ref();
        if memory::catch(|| folder::is_one_run(path))?
            && let Ok(trial) = Trial::open_run(path, options, on_progress)?
        {
            return Ok(vec![trial]);
        }
        memory::catch(|| folder::runs(path))?.iter().map(|run| Trial::open(run, options, on_progress)).collect()
    }
}

/// Whether opening `source` reads the file at `path`.
pub(super) fn reads(source: &Path, path: &Path) -> bool {
    let is_it = |job: &Job| match job {
        Job::File(file) => is_same_file(file, path),
        Job::Thread(_, files) => files.iter().any(|file| is_same_file(file, path)),
    };
    path.is_file() && folder::jobs(source, &mut Vec::new()).is_ok_and(|jobs| jobs.iter().any(is_it))
}

fn with_salvage_hint(mut error: Error, has_more: bool) -> Error {
    if let (Error::Format { message, .. }, true) = (&mut error, has_more) {
        *message += if message.ends_with('?') { " " } else { ". " };
        *message += &format!("With {}, the rest of the profile is loaded", mention::option("salvage"));
    }
    error
}

fn conclude(mut builder: TrialBuilder, path: &Path, mut warnings: Vec<String>) -> Result<Trial, Error> {
    if builder.threads.is_empty() {
        let cause = builder.origin.left_out.first().map(|first| format!(" that could be salvaged. {first}"));
        return Err(Fault::whole(format!("it holds no measurements{}", cause.unwrap_or_default())).of(path));
    }
    let named = path.file_name().map(Path::new).map(Into::into).or_else(|| std::fs::canonicalize(path).ok());
    builder.set_name(&named.unwrap_or_default().file_name().unwrap_or_default().to_string_lossy());
    builder.origin.source = Some(path.into());
    warnings.append(&mut builder.origin.warnings);
    if warnings.len() > MOST_WARNINGS {
        let more = warnings.drain(MOST_WARNINGS..).count();
        warnings.push(format!("and {}", counted(more as u64, "more warning")));
    }
    let mut trial = builder.finish();
    warnings.extend(gaps::find(&trial));
    trial.set_warnings(warnings);
    Ok(trial)
}
