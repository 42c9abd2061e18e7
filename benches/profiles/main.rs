//! The profile commands' targets, each as a ratio to a peer measured in the same run. It prints Markdown tables, and
//! fails if a target is missed. Arguments name the sections to run.

#[path = "../../tests/common/mod.rs"]
mod common;
mod correlation;
mod formats;
mod loading;
#[path = "../common/measure.rs"]
mod measure;

use std::process::ExitCode;

fn main() -> ExitCode {
    measure::run_sections(
        "profiles",
        &[
            ("load", &loading::load),
            ("advise", &loading::advise),
            ("report", &loading::report),
            ("formats", &formats::against_readers),
            ("growth", &formats::growth),
            ("sampling", &formats::sampling),
            ("correlate", &correlation::all_pairs),
        ],
    )
}
