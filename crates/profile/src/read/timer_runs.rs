//! Finds the latest run in a folder that timers write to, and says what is not part of it.

use super::entry::Entry;
use crate::ThreadId;
use crate::run_folder::{self, LEDGER, MOVING};
use proftune_base::units::counted;
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

fn numbers_in(folder: &Path) -> BTreeSet<u32> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
}

/// The folder of the latest run that wrote anything, unless that run is on top.
pub fn latest<'a>(path: &Path, entries: &'a [Entry], warnings: &mut Vec<String>) -> Option<&'a Path> {
    let (begun, top) = (numbers_in(&path.join(LEDGER)), run_folder::run_on_top(path));
    let folders = || entries.iter().filter(|entry| entry.is_folder);
    let runs = folders().filter_map(|entry| Some((run_folder::number(&entry.name)?, entry.path.as_path())));
    let mut runs = Vec::from_iter(runs.filter(|_| !begun.is_empty()));
    runs.sort_unstable();
    let (mut warn, others) = (|text: String| warnings.push(format!("{}: {text}", path.display())), runs.len());
    let latest = runs.pop_if(|(number, _)| top.is_none_or(|top| *number > top));
    if others > 0 {
        let example = runs.last().map_or(path, |(_, folder)| folder).display();
        warn(format!("read the latest run, and not {}, as in {example}", counted(others as u64, "earlier run")));
    }
    if begun.last().copied() > latest.map(|(number, _)| number).or(top) {
        warn("a later run has written nothing; it is still running, or was killed".into());
    }
    if entries.iter().any(|entry| entry.name == MOVING) {
        warn("a later run was stopped as it moved the profiles on top into their own folder".into());
    }
    let forks = Vec::from_iter(folders().filter(|entry| run_folder::is_fork(&entry.name)));
    if let Some(first) = forks.first() {
        let forks = counted(forks.len() as u64, "forked child's profile");
        warn(format!("read the parents, and not {forks}, as in {}", first.path.display()));
    }
    latest.map(|(_, folder)| folder)
}

/// A warning, if some ranks of the run in this folder began to time but have none of the `threads`.
pub fn missing_ranks(path: &Path, threads: impl Iterator<Item = ThreadId>) -> Option<String> {
    let set_aside = || Some((path.parent()?, run_folder::number(path.file_name()?.to_str()?)?));
    let (folder, run) = run_folder::run_on_top(path).map(|top| (path, top)).or_else(set_aside)?;
    let mut ranks = numbers_in(&run_folder::ranks(folder, run));
    threads.for_each(|thread| _ = ranks.remove(&thread.node));
    let (first, count) = (ranks.first()?, counted(ranks.len() as u64, "rank"));
    Some(format!(
        "{}: no profile from {count} that made timers, such as rank {first}: killed, or still running",
        path.display()
    ))
}
