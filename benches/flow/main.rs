//! The figures for flow profiles. Usage: `flow [reading|tracing|advice]`.

mod advice;
#[path = "../../tests/common/mod.rs"]
mod common;
mod costs;
#[path = "../common/measure.rs"]
mod measure;

use std::process::ExitCode;

fn main() -> ExitCode {
    let (asked, mut verdict) =
        (std::env::args().skip(1).find(|word| !word.starts_with('-')), measure::Verdict::default());
    let sections = [("reading", costs::reading as fn(&mut _)), ("tracing", costs::tracing), ("advice", advice::effect)];
    for (name, section) in sections.into_iter().filter(|(name, _)| asked.as_deref().is_none_or(|asked| asked == *name))
    {
        println!("\n## {name}\n");
        section(&mut verdict);
    }
    verdict.conclude()
}
