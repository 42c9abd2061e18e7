//! Jobs as people really write them, on real software with synthetic data. They were not designed to suit proftune, so
//! they judge it. It prints Markdown tables, and fails if a target is missed. Arguments name the sections, and the
//! jobs, to run. It needs the software that `source scripts/setup.sh --all --field` installs.

mod accelerator;
mod bulk;
mod codec;
#[path = "../../tests/common/mod.rs"]
mod common;
mod costs;
mod cures;
mod diagnoses;
#[path = "../common/measure.rs"]
mod measure;
mod repack;
mod rewriting;
mod suite;
mod tuned;
mod workspace;

use std::cell::LazyCell;
use std::process::ExitCode;
use suite::JOBS;

fn main() -> ExitCode {
    let named = Vec::from_iter(JOBS.iter().copied().filter(|job| std::env::args().any(|word| word == job.name())));
    let jobs = if named.is_empty() { JOBS } else { &named };
    // Several sections look at these, which take minutes to make.
    let cured = LazyCell::new(|| Vec::from_iter(jobs.iter().map(cures::Cured::new)));
    let repacked = Vec::from_iter(jobs.iter().map(|&job| repack::Candidate::new(job)));
    measure::run_sections(
        "field",
        &[
            ("accelerated", &|verdict| accelerator::gains(jobs, verdict)),
            ("bulk", &bulk::operations),
            ("harmless", &accelerator::harmlessness),
            ("repacked", &|verdict| repack::gains(&repacked, verdict)),
            ("grid", &|verdict| repack::against_a_grid(&repacked, verdict)),
            ("rewriting", &|verdict| rewriting::against_h5repack(&repacked, verdict)),
            ("flat", &rewriting::memory),
            ("tuned", &tuned::gains),
            ("jobs", &|verdict| cures::results(&cured, verdict)),
            ("diagnoses", &|verdict| diagnoses::causes(jobs, verdict)),
            ("twins", &|verdict| diagnoses::healthy_twins(jobs, verdict)),
            ("sites", &|verdict| diagnoses::planted_lines(jobs, verdict)),
            ("codec", &|verdict| codec::shares(jobs, verdict)),
            ("costs", &|verdict| costs::by_job(jobs, verdict)),
            ("calls", &costs::by_call),
            ("cures", &|verdict| cures::gains(&cured, verdict)),
        ],
    )
}
