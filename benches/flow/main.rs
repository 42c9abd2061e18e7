//! The figures for flow profiles. Usage: `flow [reading|tracing|advice]`.

mod advice;
#[path = "../../tests/common/mod.rs"]
mod common;
mod costs;
#[path = "../common/measure.rs"]
mod measure;

use std::process::ExitCode;

fn main() -> ExitCode {
    measure::run_sections(
        "flow",
        &[("reading", &costs::reading), ("tracing", &costs::tracing), ("advice", &advice::effect)],
    )
}
