//! What each cure gains, and whether the advice said so.

use crate::measure::{MIB, Run, Verdict, heading, median};
use crate::suite::{Cause, Job, Stake};
use crate::workspace::Workspace;
use serde_json::Value;

const PAIRS: usize = 5;

struct Cure {
    cause: &'static Cause,
    keeps_results: bool,
    /// Each pair is a plain run and then a cured one.
    pairs: Vec<[Run; 2]>,
}

/// A job's advice, and its runs with each of its cures.
pub struct Cured {
    job: Job,
    advice: Vec<Value>,
    cures: Vec<Cure>,
}

impl Cured {
    pub fn new(job: &Job) -> Self {
        let workspace = Workspace::new(job);
        let expected = workspace.results(&[], "run");
        let advice = workspace.advice("explain", "run");
        let try_cure = |cause: &'static Cause| {
            let cure = cause.cure?;
            let keeps_results = workspace.results(&[], cure) == expected;
            let pairs = (0..PAIRS).map(|_| ["run", cure].map(|form| workspace.measure(&[], form))).collect();
            Some(Cure { cause, keeps_results, pairs })
        };
        Cured { job: *job, advice, cures: job.causes.iter().filter_map(try_cure).collect() }
    }
}

/// The stake in seconds or in MiB.
fn amount(stake: Stake, run: Run) -> f64 {
    match stake {
        Stake::Time => run.wall_seconds,
        Stake::Memory => run.peak_bytes / MIB,
    }
}

/// Checks the suite itself, without proftune: a cure must not change what its job computes.
pub fn results(cured: &[Cured], verdict: &mut Verdict) {
    heading(&["job", "cure for", "wall s", "cured", "peak MiB", "cured"]);
    for Cured { job, cures, .. } in cured {
        let name = job.name();
        for Cure { cause: Cause { rule, .. }, keeps_results, pairs } in cures {
            verdict.require(*keeps_results, name, &format!("the same results from the cure for `{rule}`"));
            let medians = |stake| [0, 1].map(|side| median(pairs.iter().map(|pair| amount(stake, pair[side]))));
            let ([seconds, cured_seconds], [peak, cured_peak]) = (medians(Stake::Time), medians(Stake::Memory));
            println!("| {name} | `{rule}` | {seconds:.2} | {cured_seconds:.2} | {peak:.0} | {cured_peak:.0} |");
        }
        if cures.is_empty() {
            let workspace = Workspace::new(job);
            let runs = Vec::from_iter((0..PAIRS).map(|_| workspace.measure(&[], "run")));
            let typical = |stake| median(runs.iter().map(|&run| amount(stake, run)));
            println!("| {name} | | {:.2} | | {:.0} | |", typical(Stake::Time), typical(Stake::Memory));
        }
    }
}

pub fn gains(cured: &[Cured], verdict: &mut Verdict) {
    heading(&["job", "rule", "gain stated", "measured", "ratio"]);
    let states_gains = |cured: &&Cured| cured.job.causes.iter().any(|cause| !cause.stakes.is_empty());
    for Cured { job, advice, cures } in cured.iter().filter(states_gains) {
        let name = job.name();
        let is_named = job.causes.iter().any(|cause| advice.iter().any(|piece| piece["rule"] == cause.rule));
        verdict.require(is_named, name, "advice with a gain to check");
        for Cure { cause: Cause { rule, stakes, .. }, pairs, .. } in cures {
            // The cured form fixes every dataset that the rule names, so their gains add up.
            let pieces = Vec::from_iter(advice.iter().filter(|piece| piece["rule"] == *rule));
            if pieces.is_empty() {
                continue;
            }
            let sum = |key| pieces.iter().filter_map(|piece| piece.pointer(key)?.as_f64()).sum::<f64>();
            for &stake in *stakes {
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
