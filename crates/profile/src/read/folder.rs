//! Finds the files of one run among whatever else a folder holds.

use super::entry::Entry;
use super::fault::Fault;
use super::formats::{Format, Reader};
use super::input::Input;
use super::timer_runs;
use crate::run_folder::{self, LEDGER, UNFINISHED};
use crate::{Error, Profiler, ThreadId};
use proftune_base::memory;
use proftune_base::parallel::WorkerProgress;
use proftune_base::units::counted;
use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

const FILE_ENDINGS: [&str; 4] = [".ppk", ".xml", ".csv", ".json"];

pub enum Job {
    /// A file of any kind.
    File(PathBuf),
    /// One thread's text profiles: one for each metric.
    Thread(ThreadId, Vec<PathBuf>),
}

impl Job {
    fn thread(&self) -> Option<ThreadId> {
        if let Job::Thread(id, _) = self { Some(*id) } else { None }
    }
}

fn list(folder: &Path) -> Result<Vec<Entry>, Error> {
    let entry = |entry: std::io::Result<fs::DirEntry>| {
        let entry = entry?;
        memory::claim(256 + 2 * folder.as_os_str().len());
        let (path, file_type) = (entry.path(), entry.file_type()?);
        let is_folder = file_type.is_dir() || file_type.is_symlink() && path.is_dir();
        // Opening a pipe could wait for ever.
        Ok((!file_type.is_fifo()).then(|| Entry { name: plain_name(&path), path, is_folder }))
    };
    let mut entries = Vec::new();
    let listed = fs::read_dir(folder).and_then(|listing| {
        listing
            .map(entry)
            .filter_map(Result::transpose)
            .try_for_each(|entry| entry.map(|entry| memory::push(&mut entries, entry)))
    });
    listed.map_err(|source| Error::Io { path: folder.into(), source })?;
    entries.sort_unstable_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
    Ok(entries)
}

fn plain_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase().trim_end_matches(".gz").into()
}

pub fn thread_in_name(path: &Path) -> Option<ThreadId> {
    ThreadId::parse(plain_name(path).split_once('.')?.1)
}

fn numbered(entries: &[Entry], prefix: &str, warnings: &mut Vec<String>) -> BTreeMap<ThreadId, PathBuf> {
    let mut files = BTreeMap::<_, PathBuf>::new();
    for entry in entries.iter().filter(|entry| !entry.is_folder) {
        let Some(thread) = entry.name.strip_prefix(prefix).and_then(ThreadId::parse) else { continue };
        memory::claim(384 + entry.path.as_os_str().len());
        let chosen = files.entry(thread).or_insert_with(|| entry.path.clone());
        if *chosen != entry.path {
            warnings.push(format!("{}: ignored, as {} is the same thread's", entry.path.display(), chosen.display()));
        }
    }
    files
}

fn text_jobs(folders: &[&[Entry]], prefix: &str, warnings: &mut Vec<String>) -> Vec<Job> {
    let mut threads = BTreeMap::<_, Vec<_>>::new();
    for entries in folders {
        let files = numbered(entries, prefix, warnings);
        memory::claim(256 * files.len());
        files.into_iter().for_each(|(id, path)| threads.entry(id).or_default().push(path));
    }
    threads.into_iter().map(|(thread, paths)| Job::Thread(thread, paths)).collect()
}

/// Whether no thread is in both lists, which are sorted.
fn are_apart(some: &[Job], others: &[Job]) -> bool {
    some.iter().all(|job| others.binary_search_by_key(&job.thread(), Job::thread).is_err())
}

/// The format of a file in a folder. perf's copy of the recording before the latest is no part of a run.
fn format_of(entry: &Entry) -> Option<&'static Format> {
    let is_candidate = !entry.is_folder && !entry.name.starts_with('.') && !entry.name.ends_with(".old");
    let watch = WorkerProgress::default();
    let input =
        Input::open(Some(&entry.path).filter(|path| is_candidate && path.is_file())?, &watch).ok()?.with_head().ok()?;
    let format = Format::of(input.head()).ok()?;
    // Other JSON, and other lines that end in numbers, lie in many folders.
    let is_sure = match format.reader {
        Reader::Table(_) => FILE_ENDINGS.iter().any(|ending| entry.name.ends_with(ending)),
        Reader::Calls(Profiler::Folded, _) => input.head().contains(&b';') || entry.name.contains("folded"),
        Reader::TauText | Reader::TauFile(_) => false,
        _ => true,
    };
    is_sure.then_some(format)
}

/// The files of a profiler other than TAU, one for each rank or process, or else the tables. Gives nothing for a folder
/// that has several such formats, or whole runs beside them.
fn by_contents(entries: &[Entry], looks_into_folders: bool) -> Option<Vec<Job>> {
    let files = memory::collect(entries.iter().filter_map(|entry| Some((entry, format_of(entry)?))));
    let of_profilers = Vec::from_iter(files.iter().filter(|(_, format)| matches!(format.reader, Reader::Calls(..))));
    let tables = files.iter().filter(|(_, format)| matches!(format.reader, Reader::Table(_)));
    let chosen = if of_profilers.is_empty() { tables.collect() } else { of_profilers };
    let is_whole_run = |entry: &Entry| match entry.is_folder {
        true => looks_into_folders && find_jobs(&entry.path, &mut Vec::new(), false).is_ok(),
        false => entry.name.ends_with(".ppk") || entry.name.ends_with("tauprofile.xml"),
    };
    let name = chosen.first()?.1.name;
    let is_one_run = chosen.iter().all(|(_, format)| format.name == name) && !entries.iter().any(is_whole_run);
    is_one_run.then(|| memory::collect(chosen.iter().map(|(entry, _)| Job::File(entry.path.clone()))))
}

pub fn jobs(path: &Path, warnings: &mut Vec<String>) -> Result<Vec<Job>, Error> {
    find_jobs(path, warnings, true)
}

fn find_jobs(path: &Path, warnings: &mut Vec<String>, looks_into_folders: bool) -> Result<Vec<Job>, Error> {
    if !fs::metadata(path).map_err(|source| Error::Io { path: path.into(), source })?.is_dir() {
        return Ok(vec![Job::File(path.into())]);
    }
    let entries = list(path)?;
    if let Some(latest) = timer_runs::latest(path, &entries, warnings) {
        return jobs(latest, warnings);
    }
    warnings.extend(entries.iter().filter_map(|entry| entry.name.strip_prefix(UNFINISHED)).map(|writer| {
        let rank = writer.split('.').next().unwrap_or_default();
        format!("{}: rank {rank} did not finish writing, so its profiles may be missing or older", path.display())
    }));
    let of_metrics = entries.iter().filter(|entry| entry.is_folder && entry.name.starts_with("multi__"));
    let mut list_metric = |entry: &Entry| {
        let is_profile = |file: &Entry| thread_in_name(&file.path).is_some();
        let empty = || format!("{}: it holds no profile, so its metric is missing", entry.path.display());
        list(&entry.path).inspect(|files| warnings.extend((!files.iter().any(is_profile)).then(empty)))
    };
    let of_metrics = of_metrics.map(&mut list_metric).collect::<Result<Vec<_>, _>>()?;
    let of_metrics: Vec<_> = of_metrics.iter().map(Vec::as_slice).collect();
    let alone = |is_wanted: fn(&str) -> bool| {
        let files =
            entries.iter().filter(|entry| !entry.is_folder && !entry.name.starts_with('.') && is_wanted(&entry.name));
        Some(files.map(|entry| Job::File(entry.path.clone())).collect::<Vec<_>>()).filter(|jobs| jobs.len() == 1)
    };
    let (mut plain, mut multi) =
        (text_jobs(&[&entries], "profile.", warnings), text_jobs(&of_metrics, "profile.", warnings));
    // Of one run's timers, some may measure CPU time and some not.
    if are_apart(&plain, &multi) && (path.join(LEDGER).exists() || run_folder::number(&plain_name(path)).is_some()) {
        plain.append(&mut multi);
    }
    warnings.extend(timer_runs::missing_ranks(path, plain.iter().chain(&multi).filter_map(Job::thread)));
    let kinds = [
        ("profile.N.C.T files", plain),
        ("MULTI__ folders", multi),
        ("tauprofile.xml", alone(|name| name == "tauprofile.xml").unwrap_or_default()),
        ("snapshots", numbered(&entries, "snapshot.", warnings).into_values().map(Job::File).collect()),
        ("dump.N.C.T files", text_jobs(&[&entries], "dump.", warnings)),
        ("dumps in MULTI__ folders", text_jobs(&of_metrics, "dump.", warnings)),
        (".ppk file", alone(|name| name.ends_with(".ppk")).unwrap_or_default()),
    ];
    let mut present = kinds.into_iter().filter(|(_, jobs)| !jobs.is_empty());
    let Some((chosen, jobs)) = present.next() else {
        return by_contents(&entries, looks_into_folders).ok_or_else(|| Fault::whole(describe(&entries)).of(path));
    };
    warnings.extend(present.map(|(other, _)| format!("{}: read the {chosen}, and not the {other}", path.display())));
    Ok(jobs)
}

/// As far as can be told before its files are read. The earlier runs of timers are not repeats of a missing latest one.
pub fn is_one_run(path: &Path) -> Result<bool, Error> {
    Ok(!matches!(jobs(path, &mut Vec::new()), Err(Error::Format { .. })) || path.join(LEDGER).exists())
}

/// The runs in a folder, or else the folder itself, whose opening then says what is wrong with it.
pub fn runs(path: &Path) -> Result<Vec<PathBuf>, Error> {
    let is_run = |entry: &Entry| match entry.is_folder {
        true => jobs(&entry.path, &mut Vec::new()).is_ok(),
        false => {
            FILE_ENDINGS.iter().any(|ending| entry.name.ends_with(ending))
                || format_of(entry).is_some_and(|format| format.refusal().is_none())
        }
    };
    let runs = list(path)?.into_iter().filter(|entry| !entry.name.starts_with('.') && is_run(entry));
    Ok(Some(Vec::from_iter(runs.map(|entry| entry.path))).filter(|runs| !runs.is_empty()).unwrap_or(vec![path.into()]))
}

fn describe(entries: &[Entry]) -> String {
    const SHOWN: usize = 5;
    if entries.is_empty() {
        return "the folder is empty".into();
    }
    let name = |entry: &Entry| {
        format!("{}{}", entry.path.file_name().unwrap_or_default().display(), if entry.is_folder { "/" } else { "" })
    };
    let mut names: Vec<_> = entries.iter().take(SHOWN).map(name).collect();
    names.extend((entries.len() > SHOWN).then(|| format!("and {}", counted((entries.len() - SHOWN) as u64, "other"))));
    let holds =
        |endings: &[&str]| entries.iter().any(|entry| endings.iter().any(|ending| entry.name.ends_with(ending)));
    let formats = Vec::from_iter(entries.iter().take(1000).filter_map(|entry| Some((entry, format_of(entry)?))));
    let is_any_read = formats.iter().any(|(_, format)| format.refusal().is_none());
    let refusal = formats.iter().find_map(|(entry, format)| Some(format!("{} {}", name(entry), format.refusal()?)));
    let hint = match () {
        _ if entries.iter().any(|entry| entry.name.starts_with(UNFINISHED)) => "The latest run did not finish writing",
        _ if !is_any_read && refusal.is_some() => &refusal.unwrap_or_default(),
        _ if holds(&[".trc", ".otf2"]) => "That is a trace: run again with TAU_PROFILE=1",
        _ if holds(&["profile.-1.0.0"]) => "Node -1 is a process that MPI never gave a rank: name the file to read it",
        _ if holds(&FILE_ENDINGS) || is_any_read => "Name one file",
        _ => "Name the folder that holds one run's files, such as profile.N.C.T or MULTI__ folders",
    };
    format!("the folder is not one run's profile; it holds {}. {hint}", names.join(", "))
}
