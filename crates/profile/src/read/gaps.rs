//! Warnings about what a trial lacks, which would otherwise pass for zeros.

use super::MOST_WARNINGS;
use crate::record::RANKS;
use crate::{Trial, ValueType};
use proftune_base::memory;
use proftune_base::units::counted;

/// With a number, the field in which a recording keeps a warning.
pub const WARNING: &str = "Recording Warning ";

fn of_recording(trial: &Trial) -> Vec<String> {
    let fields =
        [None].into_iter().chain((0..trial.threads().len()).map(Some)).flat_map(|thread| trial.metadata(thread));
    let kept = fields.filter(|(key, _)| key.starts_with(WARNING)).map(|(_, warning)| warning);
    let mut warnings =
        Vec::from_iter(indexmap::IndexSet::<_>::from_iter(kept).into_iter().take(MOST_WARNINGS).map(String::from));
    let found = trial.threads().chunk_by(|a, b| a.node == b.node).count();
    if let Some(ranks) = trial.value(0, RANKS, "", ValueType::Metadata).filter(|&ranks| ranks > found as f64) {
        warnings.push(format!("it has the profiles of only {found} of the job's {ranks} ranks"));
    }
    let size = |thread: usize| trial.metadata_value(Some(thread), RANKS);
    if let Some(other) = (1..trial.threads().len()).find(|&thread| size(thread) != size(0)) {
        let [first, other] = [0, other].map(|thread| trial.threads()[thread].node);
        warnings
            .push(format!("ranks {first} and {other} are of jobs of different sizes, so the folder mixes two runs"));
    }
    warnings
}

pub fn find(trial: &Trial) -> Vec<String> {
    trial.claim_memory(32);
    let mut warnings = of_recording(trial);
    let (mut not_finite, mut measured) = (0, vec![Vec::new(); trial.metrics().len()]);
    for (slot, column) in trial.events().iter().chain(trial.user_events()).flat_map(|event| &event.columns) {
        not_finite += column.values().iter().map(|value| u64::from(!value.is_finite())).sum::<u64>();
        if slot.value_type == ValueType::Exclusive {
            memory::push(&mut measured[slot.metric as usize], column.threads());
        }
    }
    if not_finite > 0 {
        warnings.push(format!("sums and statistics leave out nan and inf: {}", counted(not_finite, "value")));
    }
    let misordered =
        (0..trial.threads().len()).find_map(|thread| trial.metadata_value(Some(thread), crate::MISORDERED));
    warnings.extend(misordered.map(Into::into));
    let split = trial.events().iter().filter(|event| event.kind().is_flat() && event.is_throttled());
    let split = Vec::from_iter(split.filter_map(|event| {
        trial.event(event.name().strip_suffix("[THROTTLED]")?).filter(|twin| !twin.is_throttled())
    }));
    if let Some(first) = split.first() {
        let (routines, example) = (counted(split.len() as u64, "routine"), first.name());
        warnings.push(format!(
            "TAU throttled {routines} on only some threads, which makes two events of each, as of {}",
            crate::name::label(example, true)
        ));
    }
    let covered = measured.into_iter().map(|mut lists| {
        if lists.iter().any(|list| list.len() == trial.threads().len()) {
            return trial.threads().len();
        }
        lists.dedup();
        let mut threads = rustc_hash::FxHashSet::default();
        for thread in lists.into_iter().flatten() {
            memory::reserve(&mut threads, 1);
            threads.insert(thread);
        }
        threads.len()
    });
    let covered: Vec<_> = covered.collect();
    let most = covered.iter().copied().max().unwrap_or(0);
    let partial =
        trial.metrics().iter().zip(covered).filter(|&(name, threads)| threads < most && !crate::is_derived(name));
    let describe =
        |(name, threads)| format!("only {threads} of {} threads have the metric {name}", trial.threads().len());
    warnings.extend(partial.take(MOST_WARNINGS).map(describe));
    warnings
}
