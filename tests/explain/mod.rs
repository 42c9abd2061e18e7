//! `explain` on real programs. Counts are checked against closed forms, and times only where one part dwarfs the rest.
//! The field benchmark checks each diagnosis and its gain.

mod counts;
mod diagnoses;
mod runs;
mod sites;

use crate::common::*;
use serde_json::Value;

const MIB: u64 = 1 << 20;

fn build(library: &Hdf5, more_flags: &[&str]) -> String {
    compile(
        "tests/programs/calls.c",
        &[&library.flags[..], &Vec::from_iter(more_flags.iter().map(|&flag| flag.into()))].concat(),
    )
}

/// A folder with the file of `calls.c`, and that program with debug information.
fn with_data(library: &Hdf5) -> (Folder, String) {
    let (folder, program) = (Folder::new(), build(library, &["-g"]));
    folder.run(&[&program, "make", "data.h5"]);
    (folder, program)
}

#[track_caller]
fn item<'a>(explanation: &'a Value, list: &str, key: &str, wanted: &str) -> &'a Value {
    let found = Vec::from_iter(explanation[list].as_array().unwrap().iter().filter(|item| item[key] == wanted));
    assert_eq!(found.len(), 1, "{wanted} in {:#}", explanation[list]);
    found[0]
}

/// Its opens, reads, writes and bytes wanted.
#[track_caller]
fn counts(explanation: &Value, name: &str) -> [u64; 4] {
    ["opens", "reads", "writes", "bytes_wanted"]
        .map(|key| item(explanation, "datasets", "name", name)[key].as_u64().unwrap())
}

fn message<'a>(explanation: &'a Value, rule: &str) -> &'a str {
    item(explanation, "advice", "rule", rule)["message"].as_str().unwrap()
}

fn share(explanation: &Value, part: &str) -> f64 {
    let time = explanation["time"].as_object().unwrap();
    time[part].as_f64().unwrap() / time.values().map(|seconds| seconds.as_f64().unwrap()).sum::<f64>()
}

/// The end of the location of the line in a test program that holds `mark`.
fn planted(source: &str, mark: &str) -> String {
    let text = std::fs::read_to_string(format!("{ROOT}/tests/programs/{source}")).unwrap();
    format!("{source}:{}", 1 + text.lines().position(|line| line.contains(mark)).unwrap())
}
