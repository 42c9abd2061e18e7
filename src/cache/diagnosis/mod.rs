//! Puts the search's result into words: what was wrong, and what else the user should know.

mod causes;
mod caveats;

use super::proof::Proof;
use super::search::Found;
use super::{Recording, TuneOptions};
use crate::advice::Advice;

/// `chosen` is the recommended outcome, which is 0 for the program as it is.
pub(super) fn advise(
    recording: &Recording,
    found: &Found,
    chosen: usize,
    proof: Option<&Proof>,
    options: &TuneOptions,
) -> Vec<Advice> {
    let (before, after) = (&found.outcomes[0], &found.outcomes[chosen]);
    let mut advice = Vec::new();
    let forgone = options.memory.and_then(|budget| caveats::budget_costs_time(found, after, budget));
    match proof.filter(|_| chosen == 0 && !found.finalists.is_empty()) {
        Some(proof) => advice.extend(caveats::not_confirmed(found, proof)),
        None if chosen == 0 && forgone.is_some() => {}
        None if chosen == 0 => advice.push(causes::already_right(before)),
        None => advice.push(causes::main_cause(before, after, found.over_budget)),
    }
    advice.extend(causes::beyond_any_setting(before));
    advice.extend(caveats::more_reads(before, after).filter(|_| options.read_latency.is_zero()));
    let needed = proof.map_or(after.prediction.resident_bytes, |proof| proof.cache_bytes);
    advice.extend(options.memory.and_then(|budget| caveats::budget_missed(needed, budget)).or(forgone));
    advice.extend(proof.into_iter().flat_map(|proof| caveats::from_reruns(found, proof)));
    advice.extend(caveats::from_recording(recording, &found.as_recorded));
    advice
}
