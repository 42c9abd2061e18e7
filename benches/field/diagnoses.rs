//! Whether the advice names each job's cause and line, and leaves healthy programs alone.

use crate::measure::{Verdict, heading};
use crate::suite::Job;
use crate::workspace::{Workspace, source_path};
use serde_json::Value;

/// `explain` does not record the cache trace.
const NEEDS_CACHE_TRACE: [&str; 1] = ["cache_too_large"];
/// These rules say that there is nothing to cure.
const ALL_CLEAR: [&str; 2] = ["outside_hdf5", "cache_already_right"];
const PLANTED: &str = "This is the planted line.";

fn rule(piece: &Value) -> &str {
    piece["rule"].as_str().unwrap()
}

fn listed<'a>(rules: impl Iterator<Item = &'a str>, separator: &str) -> String {
    let rules = Vec::from_iter(rules.map(|rule| format!("`{rule}`")));
    if rules.is_empty() { "none".into() } else { rules.join(separator) }
}

pub fn causes(jobs: &[Job], verdict: &mut Verdict) {
    heading(&["job", "cause", "first two from `explain`", "from `tune`"]);
    for job in jobs {
        let (workspace, expected) = (Workspace::new(job), || job.causes.iter().map(|cause| cause.rule));
        let names_cause = |piece: &Value| {
            expected().any(|cause| cause == rule(piece))
                && job.slow_rank.is_none_or(|rank| piece["evidence"]["rank"].as_f64() == Some(rank as f64))
        };
        let cause =
            listed(expected(), " or ") + &job.slow_rank.map_or(String::new(), |rank| format!(" on rank {rank}"));
        let [explained, tuned] = ["explain", "tune"].map(|subcommand| {
            let advice = workspace.advice(subcommand, "run");
            let is_excused = subcommand == "explain" && expected().all(|cause| NEEDS_CACHE_TRACE.contains(&cause));
            let is_named = advice.iter().take(2).any(names_cause);
            verdict.require(is_named || is_excused, job.name(), &format!("{cause} from `{subcommand}`"));
            listed(advice.iter().take(2).map(rule), ", ")
        });
        println!("| {} | {cause} | {explained} | {tuned} |", job.name());
    }
}

pub fn healthy_twins(jobs: &[Job], verdict: &mut Verdict) {
    heading(&["healthy twin of", "advice from `explain`", "from `tune`"]);
    for job in jobs.iter().filter(|job| job.has_healthy_twin) {
        let workspace = Workspace::new(job);
        let [explained, tuned] = ["explain", "tune"].map(|subcommand| {
            let advice = workspace.advice(subcommand, "cured");
            let is_clear = advice.iter().all(|piece| ALL_CLEAR.contains(&rule(piece)));
            verdict.require(is_clear, job.name(), &format!("no fault found in its twin by `{subcommand}`"));
            listed(advice.iter().map(rule), ", ")
        });
        println!("| {} | {explained} | {tuned} |", job.name());
    }
}

pub fn planted_lines(jobs: &[Job], verdict: &mut Verdict) {
    heading(&["job", "planted line", "first site"]);
    for job in jobs {
        let source = std::fs::read_to_string(source_path(job.source)).unwrap();
        let Some(index) = source.lines().position(|line| line.contains(PLANTED)) else { continue };
        let planted = format!("{}:{}", job.source, index + 1);
        let explained = Workspace::new(job).json("explain", "run");
        let first =
            explained["sites"][0]["location"].as_str().and_then(|path| path.rsplit('/').next()).unwrap_or("none");
        println!("| {} | {planted} | {first} |", job.name());
        verdict.require(first == planted, job.name(), "the planted line as the first site");
    }
}
