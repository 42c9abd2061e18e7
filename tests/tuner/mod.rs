//! The tuner's decisions, on real programs. Those on reruns rest on counted reads or memory, never on the clock.

mod account;
mod advice;
mod callers;
mod chunks;
mod cliffs;
mod eviction;
mod files;
mod guards;
mod h5py_suite;
mod metadata;
mod mpi;
mod reruns;
mod slurm;
mod values;

use crate::common::{Folder, succeed};
use serde_json::Value;

/// Those that only the call log's times lead to are left out, since they depend on the machine.
fn rules(tuning: &Value) -> Vec<&str> {
    let timed = [
        "outside_hdf5",
        "compression_dominates",
        "many_small_calls",
        "many_small_objects",
        "many_attributes",
        "setting_not_tried",
    ];
    let all = tuning["advice"].as_array().unwrap().iter().map(|advice| advice["rule"].as_str().unwrap());
    all.filter(|rule| !timed.contains(rule)).collect()
}

#[track_caller]
fn message<'a>(tuning: &'a Value, rule: &str) -> &'a str {
    let advice = tuning["advice"].as_array().unwrap().iter().find(|advice| advice["rule"] == rule);
    advice.unwrap_or_else(|| panic!("no {rule} in {:#}", tuning["advice"]))["message"].as_str().unwrap()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

fn peak_memory(folder: &Folder, settings: &str, program: &[&str]) -> u64 {
    let timed = [&["/usr/bin/time", "-f%M", "-opeak"], program].concat();
    succeed(&mut folder.proftune(&format!("run --config {settings}"), &timed));
    folder.read("peak").trim().parse::<u64>().unwrap() << 10
}

/// Settings that touch every cache.
const EVERYTHING: &str =
    "initial_size = '64K'\nmin_size = '64K'\nevict_on_close = true\nrdcc_nbytes = '3M'\nrdcc_nslots = 997";

/// Checks that what a writer makes of `FILE` is the same alone, recorded and under settings, and gives its replay.
fn replay_of_unchanged_writer(folder: &Folder, program: &[&str]) -> Value {
    let writing = |file| Vec::from_iter(program.iter().map(|&word| if word == "FILE" { file } else { word }));
    folder.write("everything.toml", EVERYTHING);
    folder.run(&writing("alone.h5"));
    folder.json("record --out written", &writing("recorded.h5"));
    folder.json("run --config everything.toml", &writing("tuned.h5"));
    for file in ["recorded.h5", "tuned.h5"] {
        folder.run(&["h5diff", "alone.h5", file]);
    }
    folder.json("replay written", &[])
}
