//! What limits the recommendation, or the trust that it deserves.

use crate::advice::Advice;
use crate::cache::Recording;
use crate::cache::proof::Proof;
use crate::cache::search::frontier::leanest_nearly_fastest;
use crate::cache::search::{Found, Outcome, Totals};
use crate::units::{counted, seconds, size};

pub fn not_confirmed(found: &Found, proof: &Proof) -> Option<Advice> {
    if proof.failures.len() == found.finalists.len() {
        return None;
    }
    let noise = proof.verification.noise_seconds;
    let message = format!(
        "The model expected a gain, but on the real library no setting made one beyond the noise ({}) and within any memory limit.",
        seconds(noise)
    );
    Some(Advice::new("gain_not_confirmed", "reruns", message, &[("noise_seconds", noise)]))
}

pub fn more_reads(before: &Outcome, after: &Outcome) -> Option<Advice> {
    let (old, new) = (before.prediction.reads, after.prediction.reads);
    let message = "These settings read more often, which is cheap on a local disk. For a network or parallel file \
                   system, tune with --read-latency.";
    let evidence = [("reads_before", old as f64), ("reads_after", new as f64)];
    (new > old + old / 10).then(|| Advice::new("more_reads", "storage", message.into(), &evidence))
}

pub fn budget_costs_time(found: &Found, chosen: &Outcome, budget: u64) -> Option<Advice> {
    let all: Vec<_> = found.outcomes.iter().map(|outcome| &outcome.prediction).collect();
    let (best, chosen) = (leanest_nearly_fastest(&all, |prediction| prediction.point(), 0.0)?, &chosen.prediction);
    let message = format!(
        "The memory limit of {} costs time: with {}, the predicted {} would be {}.",
        size(budget),
        size(best.resident_bytes),
        seconds(chosen.seconds),
        seconds(best.seconds)
    );
    let evidence = [("resident_bytes", best.resident_bytes as f64), ("seconds", best.seconds)];
    let forgone = best.resident_bytes > budget && best.point().is_faster_than(chosen.point(), 0.0);
    forgone.then(|| Advice::new("memory_limit_costs_time", "memory", message, &evidence))
}

pub fn budget_missed(needed: u64, budget: u64) -> Option<Advice> {
    let message = format!(
        "The memory limit of {} cannot be met: the nearest is {}. HDF5 takes about half a MiB for each open file, and \
         keeps the entries in use whatever their size.",
        size(budget),
        size(needed)
    );
    let evidence = [("memory_limit", budget as f64), ("resident_bytes", needed as f64)];
    (needed > budget).then(|| Advice::new("memory_limit_not_met", "memory", message, &evidence))
}

pub fn from_reruns(found: &Found, proof: &Proof) -> Vec<Advice> {
    let failed = proof.failures.first().map(|(finalist, failure)| {
        let settings = &found.outcomes[found.finalists[*finalist]].prediction.settings;
        let fields: Vec<_> =
            settings.toml_lines().map(|line| line.split("  #").next().unwrap_or_default().to_owned()).collect();
        let message = format!(
            "Ruled out {} under which the program failed. With {} it {failure}.",
            counted(proof.failures.len() as u64, "configuration"),
            fields.join(", ")
        );
        Advice::new("settings_break_program", "reruns", message, &[("configurations", proof.failures.len() as f64)])
    });
    let changed = proof.output_changed.then(|| {
        let message = "The program's output is the same on every run as it is, but differs under these settings. \
                       Compare the two before relying on them.";
        Advice::new("output_changed", "reruns", message.into(), &[])
    });
    failed.into_iter().chain(changed).collect()
}

pub fn from_recording(recording: &Recording, totals: &Totals) -> Vec<Advice> {
    let differs = (totals.differing > 0).then(|| {
        let message = format!(
            "The model did not reproduce {} of {}, so its predictions are less sure. HDF5's trace leaves out \
             flushes of single objects, evict-on-close, single-writer access and more.",
            totals.differing,
            counted(totals.caches, "recorded cache")
        );
        Advice::new("model_differs", "recording", message, &[("caches", totals.differing as f64)])
    });
    let partial =
        recording.summary.as_ref().filter(|summary| summary.cut_short || summary.exit_status != 0).map(|summary| {
            let cause = match summary.cut_short {
                true => "The recording stopped before the program did".into(),
                false => format!("The recorded run ended with status {}", summary.exit_status),
            };
            let message = format!("{cause}, so this may cover only part of the program's work.");
            Advice::new("recording_partial", "recording", message, &[("exit_status", summary.exit_status.into())])
        });
    differs.into_iter().chain(partial).collect()
}
