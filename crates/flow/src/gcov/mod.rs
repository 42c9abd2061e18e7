//! Profiles from the files of `--coverage` builds, by gcc or clang.

mod counters;
mod lost_arcs;
mod notes;
mod records;
mod solving;

use super::open::read;
use super::{Error, FlowProfile, FunctionProfile, Source};
use counters::{Counters, Counts};
use notes::Notes;
use proftune_base::memory;
use proftune_base::parallel::share_out;
use proftune_base::progress::{Reporter, Stage};
use solving::{CountCaveat, solve};
use solving::{Fault, cut_short_in};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use walkdir::os::unix::FileTypeExt;

const MOST_NAMED: usize = 20;
const REBUILD: &str = "compile it again";
const RERUN: &str = "delete it and run the program again";

pub(super) fn is_coverage_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "gcda" || extension == "gcno")
}

/// The functions of one object file.
#[derive(Default)]
struct Object {
    functions: Vec<FunctionProfile>,
    doubts: Vec<(CountCaveat, String)>,
}

pub(super) fn open(path: &Path, reporter: &mut Reporter) -> Result<FlowProfile, Error> {
    let mut notes = BTreeSet::<PathBuf>::new();
    for entry in walkdir::WalkDir::new(path) {
        let entry = entry.map_err(|error| Error::Io {
            path: error.path().unwrap_or(path).into(),
            source: error.into_io_error().unwrap_or_else(|| std::io::Error::other("a loop of links")),
        })?;
        if is_coverage_file(entry.path()) && entry.file_type().is_fifo() {
            return Err(Error::format(entry.path(), "this is a pipe, and not a coverage file"));
        }
        memory::claim(128 + 2 * entry.path().as_os_str().len());
        notes.extend(is_coverage_file(entry.path()).then(|| entry.path().with_extension("gcno")));
        reporter.tick()?;
    }
    if notes.is_empty() {
        return Err(Error::format(path, "there is no .gcno or .gcda file here; build with --coverage, and run"));
    }
    let shares = share_out(&Vec::from_iter(notes), Stage::Reading, reporter, |share, watch| {
        share
            .iter()
            .map(|notes| read_object(notes).and_then(|object| Ok(watch.finish_job().map(|()| object)?)))
            .collect()
    })?;
    let mut profile = FlowProfile::of(Source::Coverage);
    let mut doubted = BTreeMap::<CountCaveat, BTreeSet<String>>::new();
    for object in shares.into_iter().flat_map(Vec::<Object>::into_iter) {
        object.doubts.into_iter().for_each(|(doubt, name)| _ = doubted.entry(doubt).or_default().insert(name));
        object.functions.into_iter().for_each(|function| profile.include(function));
    }
    profile.warn_if_no_counts();
    for (doubt, names) in doubted {
        let more =
            if names.len() > MOST_NAMED { format!(" and {} more", names.len() - MOST_NAMED) } else { String::new() };
        let names = Vec::from_iter(names.into_iter().take(MOST_NAMED)).join(", ");
        profile.warn(format!("counts may be wrong in {names}{more}: {}", doubt.explain()));
    }
    Ok(profile)
}

fn read_object(notes_path: &Path) -> Result<Object, Error> {
    let counters_path = notes_path.with_extension("gcda");
    if !notes_path.exists() {
        let name = notes_path.file_name().unwrap_or_default().display();
        return Err(Error::format(&counters_path, format!("{name} is missing; copy it here from the build folder")));
    }
    let notes = notes::parse(&read(notes_path)?).map_err(|fault| with_remedy(notes_path, fault, REBUILD))?;
    let counters = match counters_path.exists() {
        true => {
            Some(counters::parse(&read(&counters_path)?).map_err(|fault| with_remedy(&counters_path, fault, RERUN))?)
        }
        false => None,
    };
    join(notes, counters).map_err(|fault| match fault {
        Fault::Notes(fault) => with_remedy(notes_path, fault, REBUILD),
        Fault::OtherBuild => {
            with_remedy(&counters_path, format!("this is from another build than {}", notes_path.display()), RERUN)
        }
    })
}

/// A fault that names its own remedy keeps that.
fn with_remedy(path: &Path, fault: String, remedy: &str) -> Error {
    Error::format(path, if fault.contains("; ") { fault } else { format!("{fault}; {remedy}") })
}

fn join(notes: Notes, counters: Option<Counters>) -> Result<Object, Fault> {
    let mut object = Object::default();
    if counters.as_ref().is_some_and(|counters| (counters.version, counters.stamp) != (notes.version, notes.stamp)) {
        return Err(Fault::OtherBuild);
    }
    let mut unclaimed = counters.map(|counters| counters.functions).unwrap_or_default();
    for function in notes.functions {
        let expected = function.arcs.iter().filter(|arc| arc.has_counter).count();
        let counts = match unclaimed.remove(&function.identity) {
            Some(Counts::Written(counts)) if counts.len() == expected => counts,
            Some(Counts::Zeros(count)) if count == expected => vec![0; expected],
            None => vec![0; expected],
            Some(_) => return Err(cut_short_in(&function.symbol)),
        };
        memory::claim(256 * (function.blocks.len() + function.arcs.len()));
        let (profile, doubt) = solve(function, counts, notes.compiler)?;
        object.doubts.extend(doubt.map(|doubt| (doubt, profile.name())));
        memory::push(&mut object.functions, profile);
    }
    match unclaimed.is_empty() {
        true => Ok(object),
        false => Err(Fault::Notes("the file is cut short or damaged: it lacks functions that the .gcda has".into())),
    }
}

pub(super) fn fuzz(bytes: &[u8]) -> Option<FlowProfile> {
    let (notes, counters) = bytes.split_at(memchr::memmem::find(bytes, b"adcg").unwrap_or(bytes.len()));
    let mut profile = FlowProfile::of(Source::Coverage);
    let object = join(notes::parse(notes).ok()?, counters::parse(counters).ok()).ok()?;
    object.functions.into_iter().for_each(|function| profile.include(function));
    Some(profile)
}
