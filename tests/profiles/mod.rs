//! Reading, writing and analysing profiles.

mod analysis;
mod judged;
mod other_formats;
mod outputs;
mod public_sets;
mod reading_packed;
mod reading_tables;
mod reading_text;
mod reading_xml;
mod recording;
mod sparse;
mod units;
mod writing;

use crate::common::Folder;
use flate2::{Compression, write::GzEncoder};
use proftune::profile::{Error, OpenOptions, Trial, ValueType};
use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

fn try_open(path: impl AsRef<Path>, salvage: bool) -> Result<Trial, Error> {
    let mut options = OpenOptions::default();
    options.salvage = salvage;
    Trial::open(path, &options, &mut proftune::progress::ignore)
}

#[track_caller]
fn open(path: impl AsRef<Path>) -> Trial {
    try_open(path, false).unwrap()
}

fn folder_with(files: &[(&str, impl AsRef<[u8]>)]) -> Folder {
    let folder = Folder::new();
    for (name, contents) in files {
        std::fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
        folder.write(name, contents);
    }
    folder
}

fn load(contents: impl AsRef<[u8]>) -> Result<Trial, Error> {
    try_open(folder_with(&[("input", contents)]).path("input"), false)
}

#[track_caller]
fn refusal(contents: impl AsRef<[u8]>) -> String {
    load(contents).unwrap_err().to_string()
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn text_profile(metric: &str, timers: &[&str]) -> String {
    let lines: String = timers.iter().map(|timer| format!("{timer}\n")).collect();
    format!(
        "{} templated_functions_MULTI_{metric}\n# Name Calls Subrs Excl Incl ProfileCalls\n{lines}0 aggregates\n",
        timers.len()
    )
}

fn exclusive(trial: &Trial, thread: usize, event: &str) -> Option<f64> {
    trial.value(thread, event, "TIME", ValueType::Exclusive)
}

/// Everything that a trial holds but its zeros, for comparing two. Runs of spaces are as TAU's text files have them.
fn contents(trial: &Trial) -> BTreeMap<String, String> {
    let mut contents = BTreeMap::from([("threads".into(), format!("{:?} {:?}", trial.threads(), trial.metrics()))]);
    let mut add =
        |key: String, value: String| contents.insert(key.split_whitespace().collect::<Vec<_>>().join(" "), value);
    for (events, types) in [(trial.events(), &ValueType::ALL[..4]), (trial.user_events(), &ValueType::ALL[4..9])] {
        for event in events {
            add(format!("{} {:?}", event.name(), event.kind()), format!("{:?}", event.groups()));
            for (metric, &of) in trial.metrics().iter().flat_map(|metric| types.iter().map(move |of| (metric, of))) {
                let cells = trial.column(event.name(), metric, of).into_iter().flat_map(|column| column.iter());
                add(
                    format!("{} {metric} {of:?}", event.name()),
                    format!("{:?}", Vec::from_iter(cells.filter(|cell| cell.1 != 0.0))),
                );
            }
        }
    }
    for thread in (0..trial.threads().len()).map(Some) {
        for (key, _) in trial.metadata(None).chain(trial.metadata(thread)).filter(|(key, _)| *key != "Metric Name") {
            add(format!("{thread:?} {key}"), trial.metadata_value(thread, key).unwrap().into());
        }
    }
    contents
}

#[track_caller]
fn assert_same(found: &Trial, expected: &Trial, case: &str) {
    let (found, expected) = (contents(found), contents(expected));
    for key in found.keys().chain(expected.keys()) {
        assert_eq!(found.get(key), expected.get(key), "{case}: {key}");
    }
}

/// The same text as Windows and editors save it.
fn assert_survives_resaving(text: &str) {
    let utf16 = |to_bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(to_bytes).collect();
    let forms: [(&str, Vec<u8>); 8] = [
        ("CRLF", text.replace('\n', "\r\n").into()),
        ("BOM", format!("\u{feff}{text}").into()),
        ("UTF-16LE", utf16(u16::to_le_bytes)),
        ("UTF-16BE", utf16(u16::to_be_bytes)),
        ("blank lines", format!("\n{}", text.replace('\n', "\n\n")).into()),
        ("trailing spaces", text.replace('\n', " \t\n").into()),
        ("no last line break", text.trim_end().into()),
        ("gzip", gzip(text)),
    ];
    let clean = load(text).unwrap();
    for (form, bytes) in forms {
        assert_same(&load(bytes).unwrap_or_else(|error| panic!("{form}: {error}")), &clean, form);
    }
}
