//! The tuner's targets, each as a ratio to a peer measured in the same run. It prints Markdown tables, and fails if a
//! target is missed. Arguments name the sections, and the workloads, to run.

#[path = "../../tests/common/mod.rs"]
mod common;
mod costs;
mod gains;
mod growth;
#[path = "../common/measure.rs"]
mod measure;
mod ranks;

use measure::Verdict;
use std::process::ExitCode;

/// One workload in one file format.
#[derive(Clone, Copy)]
struct Case {
    workload: &'static str,
    format: Option<&'static str>,
}

impl Case {
    fn name(self) -> String {
        [self.workload].into_iter().chain(self.format).collect::<Vec<_>>().join(" ")
    }
}

fn main() -> ExitCode {
    let words: Vec<_> = std::env::args().skip(1).collect();
    let chosen = |name: &str, among: &[&str]| {
        words.iter().any(|word| word == name) || !words.iter().any(|word| among.contains(&word.as_str()))
    };
    let workloads = common::WORKLOADS.into_iter().filter(|name| chosen(name, &common::WORKLOADS));
    let cases: Vec<_> =
        workloads.flat_map(|workload| common::FORMATS.map(|format| Case { workload, format })).collect();
    let libraries = common::libraries();
    // The cost model was fitted to this release, and the figures name it.
    let library = libraries.iter().find(|library| library.name == "hdf5-1.14").expect("bench.sh installs HDF5 1.14");
    measure::run_sections(
        "tuner",
        &[
            ("gains", &|verdict| gains::local(library, &cases, verdict)),
            ("growth", &|verdict| growth::larger_data(library, &cases, verdict)),
            ("latency", &|verdict| gains::slow_storage(library, &cases, verdict)),
            ("costs", &|verdict| costs::by_workload(library, &cases, verdict)),
            ("scale", &|verdict| costs::at_scale(library, &cases, verdict)),
            ("ranks", &|verdict| ranks::alike(library, &cases, verdict)),
            ("accuracy", &|verdict| gains::accuracy(library, &cases, verdict)),
        ],
    )
}
