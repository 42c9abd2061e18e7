//! Recognises what a path holds, and reads its files in parallel.

mod csv;
mod csv_layout;
mod entry;
mod fault;
mod folder;
mod input;
mod json;
mod markup;
mod ppk;
mod table;
pub(super) mod table_units;
mod text;
mod text_line;
mod text_metadata;
mod text_threads;
mod timer_runs;
mod xml;

use super::{Error, ThreadId, Trial, TrialBuilder, ValueType};
use fault::Fault;
use folder::Job;
use input::{Input, Kind};
use proftune_base::destination::is_same_file;
use proftune_base::memory;
use proftune_base::mention;
use proftune_base::parallel::{WorkerProgress, share_out};
use proftune_base::progress::{OnProgress, Reporter, Stage};
use proftune_base::units::counted;
use std::path::Path;

const MOST_WARNINGS: usize = 20;

/// How to open a profile.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct OpenOptions {
    /// Loads what is whole where a file is cut short or damaged. [`Trial::left_out`] then lists the rest.
    pub salvage: bool,
}

/// A reader for a kind of folder that this crate knows nothing of. It joins the table with `inventory::submit!`.
#[doc(hidden)]
pub struct FolderReader {
    pub recognises: fn(&Path) -> bool,
    pub read: fn(&Path, OnProgress) -> Result<Trial, Error>,
}
inventory::collect!(FolderReader);

impl Trial {
    /// Reads a folder of TAU profiles or snapshots, or one text, XML, `.ppk`, CSV or JSON file, gzipped or not.
    pub fn open(path: impl AsRef<Path>, options: &OpenOptions, on_progress: OnProgress) -> Result<Trial, Error> {
        let path = path.as_ref();
        memory::catch(|| Trial::read(path, options, on_progress)).map_err(|error| match error {
            Error::Memory(error) => Error::Io { path: path.into(), source: error.into() },
            error => error,
        })
    }

    fn read(path: &Path, options: &OpenOptions, on_progress: OnProgress) -> Result<Trial, Error> {
        let mut warnings = Vec::new();
        if let Some(reader) = inventory::iter::<FolderReader>.into_iter().find(|reader| (reader.recognises)(path)) {
            return (reader.read)(path, on_progress);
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
        let mut whole: Option<TrialBuilder> = None;
        for (loader, error) in share_out(&jobs, Stage::Reading, &mut Reporter::new(on_progress), read_share)? {
            if let Some(error) = error {
                return Err(with_salvage_hint(error, jobs.len() > 1 || !loader.builder.threads.is_empty()));
            }
            match &mut whole {
                Some(whole) => whole.append(loader.builder),
                None => whole = Some(loader.builder),
            }
        }
        conclude(whole.unwrap_or_default(), path, warnings)
    }

    /// Reads one run as [`open`](Self::open) does, or each run in a folder of runs, in order of name.
    pub fn open_all(
        path: impl AsRef<Path>,
        options: &OpenOptions,
        on_progress: OnProgress,
    ) -> Result<Vec<Trial>, Error> {
        memory::catch(|| folder::runs(path.as_ref()))?
            .iter()
            .map(|run| Trial::open(run, options, on_progress))
            .collect()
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
        *message += &format!(". With {}, the rest of the profile is loaded", mention::option("salvage"));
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
    warnings.extend(gaps(&trial));
    trial.set_warnings(warnings);
    Ok(trial)
}

/// What would otherwise pass for zeros.
fn gaps(trial: &Trial) -> Vec<String> {
    trial.claim_memory(32);
    let mut warnings = Vec::new();
    let (mut not_finite, mut measured) = (0, vec![Vec::new(); trial.metrics().len()]);
    for (slot, column) in trial.events().iter().chain(trial.user_events()).flat_map(|event| &event.columns) {
        not_finite += column.values().iter().map(|value| u64::from(!value.is_finite())).sum::<u64>();
        if slot.value_type == ValueType::Exclusive {
            memory::push(&mut measured[slot.metric as usize], column.threads());
        }
    }
    if not_finite > 0 {
        warnings.push(format!("sums and statistics leave out nan and inf: {}", counted(not_finite, "value")));
    }
    let split = trial.events().iter().filter(|event| event.kind().is_flat() && event.is_throttled());
    let split = Vec::from_iter(split.filter_map(|event| {
        trial.event(event.name().strip_suffix("[THROTTLED]")?).filter(|twin| !twin.is_throttled())
    }));
    if let Some(first) = split.first() {
        let (routines, example) = (counted(split.len() as u64, "routine"), first.name());
        warnings.push(format!(
            "TAU throttled {routines} on only some threads, which makes two events of each, as of {example}"
        ));
    }
    let covered = measured.into_iter().map(|mut lists| {
        if lists.iter().any(|list| list.len() == trial.threads().len()) {
            return trial.threads().len();
        }
        lists.dedup();
        let mut threads = rustc_hash::FxHashSet::default();
        for thread in lists.into_iter().flatten() {
            memory::reserve(&mut threads, 1);
            threads.insert(thread);
        }
        threads.len()
    });
    let covered: Vec<_> = covered.collect();
    let most = covered.iter().copied().max().unwrap_or(0);
    let partial =
        trial.metrics().iter().zip(covered).filter(|&(name, threads)| threads < most && !super::is_derived(name));
    let describe =
        |(name, threads)| format!("only {threads} of {} threads have the metric {name}", trial.threads().len());
    warnings.extend(partial.take(MOST_WARNINGS).map(describe));
    warnings
}

/// One core's share of the reading.
#[derive(Default)]
struct Loader {
    builder: TrialBuilder,
    text: text_threads::Reader,
    /// The files of one thread. The memory serves each thread in turn.
    files: Vec<Vec<u8>>,
}

impl Loader {
    fn load(&mut self, job: &Job, watch: &WorkerProgress) -> Result<(), Error> {
        match job {
            Job::File(path) => {
                let input = Input::open(path, watch).map_err(|fault| fault.of(path))?;
                self.load_file(input, path)
            }
            Job::Thread(thread, paths) => {
                self.files.resize_with(paths.len(), Vec::new);
                for (path, bytes) in paths.iter().zip(&mut self.files) {
                    Input::open(path, watch).and_then(|input| input.read_all(bytes)).map_err(|fault| fault.of(path))?;
                }
                self.text.read(*thread, paths.iter().map(|path| path.as_path()).zip(&self.files), &mut self.builder)
            }
        }
    }

    fn load_file(&mut self, input: Input, path: &Path) -> Result<(), Error> {
        let builder = &mut self.builder;
        let result = match input.recognise() {
            Ok((Kind::Text, input)) => {
                let mut bytes = Vec::new();
                input.read_all(&mut bytes).map_err(|fault| fault.of(path))?;
                let thread = folder::thread_in_name(path).unwrap_or(ThreadId::rank(0));
                return self.text.read(thread, [(path, &bytes)].into_iter(), builder);
            }
            Ok((Kind::Xml, input)) => xml::read(input, path, builder),
            Ok((Kind::Ppk, input)) => ppk::read(input, builder),
            Ok((Kind::Json, input)) => json::read(input, builder),
            Ok((Kind::Csv(layout), input)) => csv::read(input, layout, builder),
            Err(fault) => Err(fault),
        };
        result.map_err(|fault| fault.of(path))
    }
}

/// The fuzz targets' way in, with no file. Whatever loaded before a fault is kept, as in salvaging.
#[doc(hidden)]
pub fn fuzz(bytes: &[u8]) -> Trial {
    let (mut loader, watch) = (Loader::default(), WorkerProgress::default());
    if let Ok(input) = Input::new(bytes, &watch) {
        loader.load_file(input, Path::new("fuzz")).ok();
    }
    loader.text.flush(&mut loader.builder);
    loader.builder.finish()
}
