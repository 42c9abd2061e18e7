//! Writes a trial in each format, whole or not at all.

pub(super) mod folded;
mod frames;
mod ppk;
pub(super) mod pprof;
mod speedscope;
pub mod spreadsheet;
mod table;
mod text;

use super::{Error, Event, Trial, ValueType};
pub(crate) use proftune_base::destination::CSV_HEADER;
use proftune_base::destination::{self, Kind};
use proftune_base::files::{write_folder, write_into_folder, write_whole_with};
use proftune_base::memory;
use proftune_base::progress::{self, OnProgress, Reporter};
use std::io::{self, Write};
use std::path::Path;

pub(super) const JSON_FORMAT: u32 = 1;

/// What to write a trial as.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// A new folder of `profile.N.C.T` files, within `MULTI__` folders if there are several metrics.
    Tau,
    /// ParaProf's packed file.
    Ppk,
    /// A table with one value a row.
    Csv,
    /// The same table as JSON.
    Json,
    /// Stacks for a flame graph, summed over threads. The metric is time unless one is named.
    Folded(Option<String>),
    /// A gzipped profile for `pprof`, with every measured metric.
    Pprof,
    /// A file for speedscope, with each thread's stacks. The metric is time unless one is named.
    Speedscope(Option<String>),
}

impl Trial {
    /// Writes the trial at `path`. It replaces neither a file that the trial was read from, nor another kind of file.
    pub fn write(&self, path: impl AsRef<Path>, format: &Format) -> Result<(), Error> {
        self.write_with_progress(path, format, &mut progress::ignore)
    }

    /// As [`write`](Self::write). A folder of TAU profiles reports each file, and leaves nothing if it is cancelled.
    pub fn write_with_progress(
        &self,
        path: impl AsRef<Path>,
        format: &Format,
        on_progress: OnProgress,
    ) -> Result<(), Error> {
        let (path, mut reporter, mut is_cancelled) = (path.as_ref(), Reporter::new(on_progress), false);
        let metric = if let Format::Folded(name) | Format::Speedscope(name) = format {
            self.choose_metric(name.as_deref())?
        } else {
            0
        };
        let write_file = |kind, write: &dyn Fn(&mut dyn Write) -> io::Result<()>| {
            if self.source().is_some_and(|source| super::read::reads(source, path)) {
                return Err(io::Error::other("the profile was read from this file; name another"));
            }
            if self.threads().is_empty() && destination::holds(path, kind) {
                return Err(io::Error::other("this trial is empty, so it replaces no profile; name another file"));
            }
            destination::check(path, kind).and_then(|()| write_whole_with(path, write))
        };
        let mut before_file = || {
            is_cancelled = reporter.tick().is_err();
            if is_cancelled { Err(io::Error::other("cancelled")) } else { Ok(()) }
        };
        let result = memory::catch(|| {
            self.claim_memory(64);
            match format {
                Format::Tau => write_folder(path, |folder| text::write(self, folder, &mut before_file)),
                Format::Ppk => write_file(Kind::Ppk, &|file| ppk::write(self, file)),
                Format::Csv => write_file(Kind::Csv, &|file| table::write_csv(self, file)),
                Format::Json => write_file(Kind::Json, &|file| table::write_json(self, file)),
                Format::Folded(_) => write_file(Kind::Folded, &|file| folded::write(self, metric, file)),
                Format::Pprof => write_file(Kind::Pprof, &|file| pprof::write(self, true, file)),
                Format::Speedscope(_) => write_file(Kind::Speedscope, &|file| speedscope::write(self, metric, file)),
            }
        });
        result.map_err(|source| if is_cancelled { Error::Cancelled } else { Error::Io { path: path.into(), source } })
    }

    /// TAU text in a folder that other processes share. No file is replaced until all are written.
    #[doc(hidden)]
    pub fn write_beside_others(&self, folder: &Path) -> io::Result<()> {
        write_into_folder(folder, |draft| text::write(self, draft, &mut || Ok(())))
    }
}

/// TAU's formats give every metric to each row of each thread, which for a sparse table is mostly made-up zeros.
fn check_density(trial: &Trial, timers: &[Vec<&Event>]) -> io::Result<()> {
    const FREE_ROWS: usize = 1_000_000;
    const MOST_ROWS_FOR_A_VALUE: usize = 100;
    let values: usize =
        trial.events().iter().flat_map(|event| &event.columns).map(|(_, column)| column.values().len()).sum();
    let rows = timers.iter().map(|events| events.len() + 1).sum::<usize>().saturating_mul(trial.metrics().len());
    if rows > FREE_ROWS + values * MOST_ROWS_FOR_A_VALUE {
        let remedy = "which is over the limit; CSV and JSON hold only the values present";
        return Err(io::Error::other(format!("{values} values would take {rows} rows in this format, {remedy}")));
    }
    Ok(())
}

/// The shortest text that reads back the same, in spellings that C and Java both take.
fn number(value: f64) -> String {
    match value.abs() {
        f64::INFINITY => format!("{}Infinity", if value < 0.0 { "-" } else { "" }),
        0.0 | 1e-5..1e17 => value.to_string(),
        _ => format!("{value:e}"),
    }
}

/// The events of each thread, in the order first seen.
fn by_thread<'a>(trial: &Trial, events: &'a [Event]) -> Vec<Vec<&'a Event>> {
    let mut lists = vec![Vec::new(); trial.threads().len()];
    for event in super::trial::by_id(events) {
        event.threads().into_iter().for_each(|thread| memory::push(&mut lists[thread as usize], event));
    }
    lists
}

/// Calls and subroutines. TAU's formats cannot leave them out, and an event with a value ran at least once.
fn counts(event: &Event, thread: usize) -> [f64; 2] {
    [(ValueType::Calls, 1.0), (ValueType::Subroutines, 0.0)]
        .map(|(of, least)| event.value(thread, 0, of).unwrap_or(least))
}

/// Exclusive and inclusive. If one is missing, the other stands for it, but an undefined ratio stays so.
fn measured(trial: &Trial, event: &Event, thread: usize, metric: usize) -> [f64; 2] {
    let [exclusive, inclusive] = [ValueType::Exclusive, ValueType::Inclusive].map(|of| event.value(thread, metric, of));
    match trial.metrics().get(metric) {
        Some(name) if super::is_derived(name) => [exclusive, inclusive].map(|value| value.unwrap_or(f64::NAN)),
        _ => [exclusive.or(inclusive), inclusive.or(exclusive)].map(|value| value.unwrap_or(0.0)),
    }
}

fn user_values(event: &Event, thread: usize) -> [f64; 5] {
    ValueType::OF_USER_EVENTS.map(|of| event.value(thread, 0, of).unwrap_or(0.0))
}
