//! `proftune._native`: the library's calls, for the typed Python classes in `../proftune` to build on.

mod array;
mod call;
mod profile;
mod programs;
mod report;
mod settings;
mod table;
mod timers;
mod worker_exit;

use proftune_base::mention;
use pyo3::prelude::*;

/// The library's messages then name Python's arguments, and the command, which every installation has.
const KEYWORDS: mention::Spelling = mention::Spelling {
    option: |name| if name == "calls_only" { "--calls-only".into() } else { format!("the argument `{name}`") },
    call: |name| format!("`proftune {}`", name.replace('_', " ")),
};

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        array::Array,
        profile::Profile,
        programs::{explain, repack, run, tune},
        report::Report,
        settings::Settings,
        timers::{Timer, Timers},
        worker_exit::{write_timers, write_timers_on_terminate},
    };
    use pyo3::prelude::*;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn start(_module: &Bound<'_, PyModule>) -> PyResult<()> {
        super::mention::spell_with(super::KEYWORDS);
        Ok(())
    }
}
