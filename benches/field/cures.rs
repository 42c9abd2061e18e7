//! What each cure gains, and whether the advice said so.

use crate::measure::{MIB, Run, Verdict, heading, median};
use crate::suite::{Job, Stake};
use crate::workspace::Workspace;

const PAIRS: usize = 5;

/// Each pair is a plain run and then a cured one.
fn pairs(workspace: &Workspace, cure: &str) -> Vec<[Run; 2]> {
    (0..PAIRS).map(|_| ["run", cure].map(|form| workspace.measure(&[], form))).collect()
}

/// The stake in seconds or in MiB.
fn amount(stake: Stake, run: Run) -> f64 {
    match stake {
        Stake::Time => run.wall_seconds,
        Stake::Memory => run.peak_bytes / MIB,
    }
}

/// Checks the suite itself, without proftune: a cure must not change what its job computes.
pub fn results(jobs: &[Job], verdict: &mut Verdict) {
    heading(&["job", "cure for", "wall s", "cured", "peak MiB", "cured"]);
    for job in jobs {
        let workspace = Workspace::new(job);
        let expected = workspace.results(&[], "run");
        for cause in job.causes {
            let Some(cure) = cause.cure else { continue };
            verdict.require(
                workspace.results(&[], cure) == expected,
                job.name(),
                &format!("the same results from `{cure}`"),
            );
            let pairs = pairs(&workspace, cure);
            let medians = |stake| [0, 1].map(|side| median(pairs.iter().map(|pair| amount(stake, pair[side]))));
            let ([seconds, cured_seconds], [peak, cured_peak]) = (medians(Stake::Time), medians(Stake::Memory));
            let (name, rule) = (job.name(), cause.rule);
            println!("| {name} | `{rule}` | {seconds:.2} | {cured_seconds:.2} | {peak:.0} | {cured_peak:.0} |");
        }
        if job.causes.iter().all(|cause| cause.cure.is_none()) {
            let runs = Vec::from_iter((0..PAIRS).map(|_| workspace.measure(&[], "run")));
            let typical = |stake| median(runs.iter().map(|&run| amount(stake, run)));
            println!("| {} | | {:.2} | | {:.0} | |", job.name(), typical(Stake::Time), typical(Stake::Memory));
        }
    }
}

pub fn gains(jobs: &[Job], verdict: &mut Verdict) {
    heading(&["job", "rule", "gain stated", "measured", "ratio"]);
    for job in jobs.iter().filter(|job| job.causes.iter().any(|cause| !cause.stakes.is_empty())) {
        let (workspace, name) = (Workspace::new(job), job.name());
        let advice = workspace.advice("explain", "run");
        let is_named = job.causes.iter().any(|cause| advice.iter().any(|piece| piece["rule"] == cause.rule));
        verdict.require(is_named, name, "advice with a gain to check");
        for cause in job.causes {
            // The cured form fixes every dataset that the rule names, so their gains add up.
            let pieces = Vec::from_iter(advice.iter().filter(|piece| piece["rule"] == cause.rule));
            let Some(cure) = cause.cure.filter(|_| !pieces.is_empty()) else { continue };
            let sum = |key| pieces.iter().filter_map(|piece| piece.pointer(key)?.as_f64()).sum::<f64>();
            let (pairs, rule) = (pairs(&workspace, cure), cause.rule);
            for &stake in cause.stakes {
                let (stated, unit, digits) = match stake {
                    Stake::Time => (sum("/gain_seconds"), "s", 2),
                    Stake::Memory => (sum("/evidence/gain_bytes") / MIB, "MiB", 0),
                };
                let measured = median(pairs.iter().map(|&[plain, cured]| amount(stake, plain) - amount(stake, cured)));
                let ratio = stated / measured;
                println!("| {name} | `{rule}` | {stated:.digits$} {unit} | {measured:.digits$} {unit} | {ratio:.2} |");
                let target = format!("the gain of `{rule}` in {unit} within a factor of two");
                verdict.require((0.5..=2.0).contains(&ratio), name, &target);
            }
        }
    }
}
