//! The accelerator on the real libraries. A plain run of the same program is the judge.

mod commands;
mod differential;
mod guards;
mod resources;
mod suites;

use crate::common::*;
use serde_json::Value;

/// The size of the dataset that `packed.py` writes.
const DATA: u64 = 16 << 20;

fn pack(arguments: &str) -> String {
    format!("{} {ROOT}/tests/programs/packed.py {arguments}", python())
}

/// A folder with that dataset, and the line that gives its sum.
fn packed() -> (Folder, String) {
    let folder = Folder::new();
    let sum = folder.run(&["sh", "-c", &pack("1")]);
    (folder, sum)
}

fn bytes_by(explained: &Value, outcome: &str) -> u64 {
    let shares = explained["acceleration"].as_array().unwrap().iter();
    shares.filter(|share| share["outcome"] == outcome).map(|share| share["bytes"].as_u64().unwrap()).sum()
}

fn words<'a>(program: &'a str, steps: &'a str) -> Vec<&'a str> {
    [program].into_iter().chain(steps.split(' ')).collect()
}
