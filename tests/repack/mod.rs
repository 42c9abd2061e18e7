//! `repack`, and the settings that change how files are read and made, on the real libraries. The field benchmark has
//! the gains.

mod choice;
mod fidelity;
mod guards;
mod settings;
mod wheels;

use crate::common::*;
use serde_json::Value;

/// A folder with `film.h5`, and the program that reads it.
fn with_film(library: &Hdf5) -> (Folder, String) {
    let (folder, program) = (Folder::new(), compile("c_tests/film.c", &library.flags));
    folder.run(&[&program, "make", "film.h5"]);
    (folder, program)
}

fn record(folder: &Folder, name: &str, program: &[&str]) {
    folder.json(&format!("record --calls-only --out {name}"), program);
}

fn lengths(value: &Value) -> Vec<u64> {
    value.as_array().unwrap().iter().map(|length| length.as_u64().unwrap()).collect()
}

fn names_in(folder: &Folder) -> String {
    folder.run(&["ls", "-A"])
}

fn preloaded(source: &str) -> String {
    compile(&format!("tests/programs/{source}.c"), &["-shared".into(), "-fPIC".into()])
}
