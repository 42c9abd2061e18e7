//! The tuner's targets, each as a ratio to a peer measured in the same run. It prints Markdown tables, and fails if a
//! target is missed. Arguments name the sections, and the workloads, to run.

#[path = "../../tests/common/mod.rs"]
mod common;
mod costs;
mod gains;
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

type Section = fn(&common::Hdf5, &[Case], &mut Verdict);

fn main() -> ExitCode {
    let words: Vec<_> = std::env::args().skip(1).collect();
    let chosen = |name: &str, among: &[&str]| {
        words.iter().any(|word| word == name) || !words.iter().any(|word| among.contains(&word.as_str()))
    };
    let workloads = common::WORKLOADS.into_iter().filter(|name| chosen(name, &common::WORKLOADS));
    let cases: Vec<_> =
        workloads.flat_map(|workload| common::FORMATS.map(|format| Case { workload, format })).collect();
    let libraries = common::libraries();
    let library = libraries.get(1).unwrap_or(&libraries[0]);
    let sections: [(&str, Section); 6] = [
        ("gains", gains::local),
        ("latency", gains::slow_storage),
        ("costs", costs::by_workload),
        ("scale", costs::at_scale),
        ("ranks", ranks::alike),
        ("accuracy", gains::accuracy),
    ];
    let mut verdict = Verdict::default();
    for (name, section) in sections.into_iter().filter(|(name, _)| chosen(name, &sections.map(|section| section.0))) {
        println!("\n## {name}, on {}\n", library.name);
        section(library, &cases, &mut verdict);
    }
    verdict.conclude()
}
