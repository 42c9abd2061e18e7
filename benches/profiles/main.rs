//! The profile commands' targets, each as a ratio to a peer measured in the same run. It prints Markdown tables, and
//! fails if a target is missed. Arguments name the sections to run.

#[path = "../../tests/common/mod.rs"]
mod common;
mod correlation;
mod loading;
#[path = "../common/measure.rs"]
mod measure;

use measure::Verdict;
use std::process::ExitCode;

type Section = fn(&mut Verdict);

fn main() -> ExitCode {
    let sections: [(&str, Section); 3] =
        [("load", loading::load), ("advise", loading::advise), ("correlate", correlation::all_pairs)];
    let is_named = |name: &str| std::env::args().any(|word| word == name);
    let runs_all = !sections.iter().any(|(name, _)| is_named(name));
    let mut verdict = Verdict::default();
    for (name, section) in sections.into_iter().filter(|(name, _)| runs_all || is_named(name)) {
        println!("\n## {name}\n");
        section(&mut verdict);
    }
    verdict.conclude()
}
