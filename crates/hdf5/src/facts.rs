//! What a search and its proof found, as facts. The built-in rules of `cache.toml` put them into words.

use super::model::{ClosedCache, cost};
use super::search::frontier::leanest_nearly_fastest;
use super::search::{Evaluation, SearchResult};
use super::{EntryKind, Explanation, KindCounts, Prediction, Recording, TuneOptions, chunk_facts};
use crate::calls::Proposal;
use crate::verification::{Attempt, Proof};
use proftune_base::units::ranges;
use proftune_experiment::{Objection, Verdict};
use proftune_rules::{Fact, FactBase};
use proftune_settings::{INCR_OFF, Settings};

/// `chosen` is the recommended evaluation without what the model does not cover, which is 0 for the baseline.
pub(super) fn facts(
    recording: &Recording,
    found: &SearchResult,
    chosen: usize,
    attempt: Option<&Attempt>,
    options: &TuneOptions,
    explanation: Option<&Explanation>,
    proposals: &[Proposal],
) -> FactBase {
    let proof = attempt.and_then(|attempt| attempt.as_ref().ok());
    let not_rerun = attempt.and_then(|attempt| attempt.as_ref().err());
    let (before, after) = (&found.evaluations[0], &found.evaluations[chosen]);
    let (old, new) = (&before.prediction, &after.prediction);
    let unlimited = options.memory.and_then(|budget| best_over_budget(found, new, budget));
    let avoided = found.avoided_cliff.map(|index| &found.evaluations[index].prediction);
    let winner = proof.and_then(|proof| proof.winner).map(|winner| found.finalist(winner));
    let is_accelerated = winner.is_some_and(Settings::accelerates);
    let had_finalists = found.finalists.iter().any(|&index| found.modelled(index) == index);
    let tuning = Fact::new("tuning", "tuning")
        .with("changed", chosen != 0 || winner.is_some())
        .with("accelerated", is_accelerated)
        .with("metadata_changed", !new.settings.clone().with_chunk_cache(Default::default()).is_empty())
        .with("chunks_changed", new.settings.sets_chunk_cache())
        .with("evicts_on_close", new.settings.evicts_any_file())
        .with("sections", new.settings.sections.len())
        .with("was_rerun", proof.is_some() && !found.finalists.is_empty())
        .with("could_rerun", proof.is_some())
        .with("was_prepared", options.prepare.is_some())
        .with_known("why_not_rerun", not_rerun.map(|why| &*why.reason))
        .with_known("not_rerun_cause", not_rerun.map(|why| why.cause))
        .with("metadata_memory", before.totals.resident_bytes())
        .with("tuned_metadata_memory", after.totals.resident_bytes())
        .with("chunk_memory", before.chunks.totals.resident_bytes)
        .with("tuned_chunk_memory", after.chunks.totals.resident_bytes)
        .with("chunk_index_bytes", chunk_index_bytes(after))
        .with("flushes", after.totals.ledger.flushes)
        .with("flushed", after.totals.ledger.flushed)
        .with("flush_seconds", after.totals.ledger.flushed as f64 * (cost::WRITE_SECONDS + found.latency.write))
        .with("had_finalists", had_finalists)
        .with_known("unsafe_seconds", avoided.map(|best| best.seconds))
        .with_known("unsafe_bytes", avoided.map(|best| best.resident_bytes))
        .with("seconds", old.seconds)
        .with("tuned_seconds", new.seconds)
        .with("resident_bytes", old.resident_bytes)
        .with("tuned_resident_bytes", new.resident_bytes)
        .with("needed_bytes", proof.map_or(new.resident_bytes, |proof| proof.cache_bytes))
        .with("misses", old.misses)
        .with("tuned_misses", new.misses)
        .with("header_misses", counts(before, EntryKind::HEADER).misses)
        .with("reads", old.reads)
        .with("tuned_reads", new.reads)
        .with("bytes_read", old.bytes_read)
        .with("tuned_bytes_read", new.bytes_read)
        .with("metadata_reads", before.totals.reads())
        .with("reloads", before.totals.ledger.total().reloads)
        .with("open_files", before.totals.most_open)
        .with("peak_size", before.totals.ledger.peak_size)
        .with("largest_local_heap", counts(before, EntryKind::LOCAL_HEAP).largest_reloaded)
        .with("read_latency", found.latency.read)
        .with("write_latency", found.latency.write)
        .with("latency_is_measured", options.read_latency.is_none())
        .with_known("memory_limit", options.memory)
        .with("over_budget", found.over_budget)
        .with_known("unlimited_seconds", unlimited.map(|best| best.seconds))
        .with_known("unlimited_bytes", unlimited.map(|best| best.resident_bytes))
        .with("caches", found.as_recorded.caches)
        .with("differing_caches", found.as_recorded.differing)
        .with("unfinished", recording.is_unfinished)
        .with_known("cut_short", recording.summary.as_ref().map(|summary| summary.cut_short))
        .with_known("exit_status", recording.summary.as_ref().map(|summary| f64::from(summary.exit_status)));
    let seconds = |evaluation, kind| cost::kind_seconds(kind, &counts(evaluation, kind));
    let slowest = entries("slowest", [before, after], |kind| seconds(before, kind) - seconds(after, kind));
    let largest = entries("largest", [before, after], |kind| cost::typical_footprint(kind, &counts(before, kind)));
    let logged = explanation.map(|explanation| &explanation.datasets[..]).unwrap_or_default();
    let cached = logged.iter().find(|dataset| !dataset.chunk.is_empty());
    let peak = recording.summary.as_ref().map_or(0, |summary| summary.peak_resident).max(old.resident_bytes);
    let tuning = tuning
        .with("seconds_per_byte", 0.8 * old.seconds / peak as f64)
        .with_known("cache_cure", explanation.and_then(|explanation| cache_cure(explanation, found, new)))
        .with_known("cached_dataset", cached.map(|dataset| format!("{}{}", dataset.name, dataset.at)));
    let mut facts = explanation.map(|explanation| explanation.facts.clone()).unwrap_or_default();
    if let Some(run) = facts.remove("io_run") {
        let is_refuted = proof.is_some_and(|proof| proof.verification.verdict != Verdict::Inconclusive)
            && had_finalists
            && !is_accelerated;
        let is_judged = new.settings.sets_chunk_cache() || is_refuted || options.memory.is_some() || avoided.is_some();
        let wall = explanation.map_or(0.0, |explanation| explanation.wall_seconds);
        let run = run.with("tuned_gain", wall * (1.0 - new.seconds / old.seconds).max(0.0));
        facts.assert(run.with("is_tuned", true).with("is_cache_judged", is_judged));
    }
    facts.extend([with_run_facts(tuning, recording, found), slowest, largest]);
    let datasets = found.datasets.costliest.iter().zip(&after.chunks.costliest).enumerate();
    facts.extend(datasets.map(|(place, (dataset, tuned))| {
        let same = logged.iter().find(|other| other.name.as_bytes() == dataset.sum.dataset.name);
        chunk_facts::fact(place, dataset, tuned, found.latency, same.map(|same| &*same.at))
    }));
    facts.extend(
        before.totals.costliest.as_deref().map(growth).into_iter().chain(proof.map(|proof| reruns(found, proof))),
    );
    facts.extend(proposals.iter().enumerate().map(|(place, one)| proposal(place, one, proof, winner, options)));
    facts
}

fn proposal(
    place: usize,
    proposal: &Proposal,
    proof: Option<&Proof>,
    winner: Option<&Settings>,
    options: &TuneOptions,
) -> Fact {
    let (changes_output, runs) = (proposal.settings().changes_output(), proof.map(|proof| &proof.verification));
    let sizes = runs.map(|runs| [runs.baseline, runs.recommended].map(|side| side.output_bytes as f64));
    let is_given = |settings: &Settings| settings.parts().any(|part| part.value(proposal.setting).is_some());
    Fact::about("setting_proposal", &place.to_string())
        .with("setting", proposal.setting)
        .with("value", &*proposal.value)
        .with("about", &*proposal.subject)
        .with("gain", proposal.gain)
        .with_known("cure", proposal.cure.as_deref())
        .with("changes_output", changes_output)
        .with("is_allowed", options.change_output || !changes_output)
        .with("was_tried", proof.is_some() && (options.change_output || !changes_output))
        .with("is_recommended", winner.is_some_and(is_given))
        .with_known("size_ratio", sizes.filter(|[before, _]| *before > 0.0).map(|[before, after]| after / before))
}

/// The recommended chunk cache, as the caller of the costliest chunked dataset would set it.
pub(super) fn cache_cure(explanation: &Explanation, found: &SearchResult, recommended: &Prediction) -> Option<String> {
    let binding = explanation.datasets.iter().find(|dataset| !dataset.chunk.is_empty())?.binding;
    let (wanted, own) = (recommended.settings.chunk_cache(), found.datasets.costliest.first()?.sum.dataset.own);
    let cache = wanted.laid_over(own);
    recommended.settings.sets_chunk_cache().then(|| binding.chunk_cache(cache.nbytes, cache.nslots))
}

fn with_run_facts(tuning: Fact, recording: &Recording, found: &SearchResult) -> Fact {
    const MOST_RANKS_NAMED: usize = 200;
    let ((ranks, missing), costliest) = (recording.missing_ranks(), found.as_recorded.costliest.as_ref());
    let gaps = Vec::from_iter(found.as_recorded.gaps.iter().map(|gap| gap.describe())).join(" or ");
    let named = ranges(&missing[..missing.len().min(MOST_RANKS_NAMED)])
        + if missing.len() > MOST_RANKS_NAMED { " and more" } else { "" };
    tuning
        .with_known("caller", costliest.map(|cache| crate::Caller::of(cache.info.interface).name()))
        .with_known("gaps", (!gaps.is_empty()).then_some(gaps))
        .with("ranks", u64::from(ranks))
        .with("missing_count", missing.len())
        .with_known("missing_ranks", (!missing.is_empty()).then_some(named))
}

/// The nodes of a group's B-tree are smaller than a chunk index's.
fn chunk_index_bytes(evaluation: &Evaluation) -> f64 {
    let nodes = counts(evaluation, EntryKind::BTREE_NODE);
    if nodes.bytes_read > 1024 * nodes.misses { cost::typical_footprint(EntryKind::BTREE_NODE, &nodes) } else { 0.0 }
}

fn counts(evaluation: &Evaluation, kind: EntryKind) -> KindCounts {
    evaluation.totals.ledger.by_kind[kind.index()]
}

/// The best prediction, if it is faster than the chosen one and the budget rules it out.
fn best_over_budget<'a>(found: &'a SearchResult, chosen: &Prediction, budget: u64) -> Option<&'a Prediction> {
    let all: Vec<_> = found.evaluations.iter().map(|evaluation| &evaluation.prediction).collect();
    let best = leanest_nearly_fastest(&all, |prediction| prediction.point(), 0.0)?;
    (best.resident_bytes > budget && best.point().is_faster_than(chosen.point())).then_some(best)
}

/// The type of entry with the highest score.
fn entries(role: &str, evaluations: [&Evaluation; 2], score: impl Fn(EntryKind) -> f64) -> Fact {
    let kind = EntryKind::all().max_by(|&a, &b| score(a).total_cmp(&score(b))).unwrap_or_default();
    let purpose = match kind.number() {
        0 => " (the index of a group or of a dataset's chunks)",
        1..=3 => " (the members of groups)",
        4 => " (variable-length data)",
        5 | 6 => " (of datasets and groups, with their attributes)",
        7..=12 => " (links, attributes or chunk indexes)",
        17..=24 => " (the index of a dataset's chunks)",
        _ => "",
    };
    let [counts, tuned] = evaluations.map(|evaluation| counts(evaluation, kind));
    Fact::about("cache_entries", role)
        .with("role", role)
        .with("entry", kind.name())
        .with("entries", format!("{}{purpose}", kind.plural()))
        .with("reloads", counts.reloads)
        .with("bytes_reloaded", counts.bytes_reloaded)
        .with("writes", counts.writes)
        .with("tuned_reloads", tuned.reloads)
        .with("tuned_writes", tuned.writes)
        .with("largest_entry", counts.largest_reloaded)
}

fn growth(cache: &ClosedCache) -> Fact {
    let (config, ledger) = (&cache.config, &cache.ledger);
    Fact::new("cache_growth", "cache_growth")
        .with("max_size", config.max_size)
        .with("reached", ledger.growth.peak_limit)
        .with("fixed", config.min_size == config.max_size)
        .with("can_grow", config.incr_mode != INCR_OFF)
        .with("epochs", ledger.growth.epochs)
        .with("epochs_grown", ledger.growth.grew)
        .with("epochs_content", ledger.growth.hit_rate_was_enough)
        .with("epoch_length", config.epoch_length as f64)
        .with("accesses", ledger.accesses)
        .with("hit_rate", 1.0 - ledger.misses as f64 / ledger.accesses.max(1) as f64)
        .with("lower_hr_threshold", config.lower_hr_threshold)
}

fn reruns(found: &SearchResult, proof: &Proof) -> Fact {
    let in_one_line = |finalist: usize| found.finalist(finalist).in_one_line();
    let (mut failures, mut changes) = (Vec::new(), Vec::new());
    for (finalist, objection) in &proof.ruled_out {
        match objection {
            Objection::Failed(how) => failures.push((*finalist, how.as_str())),
            Objection::ChangedOutput(part) => changes.push((*finalist, part.as_str())),
            Objection::FarSlower | Objection::TooMuchMemory | Objection::TooMuchOutput => {}
        }
    }
    let verification = &proof.verification;
    Fact::new("cache_proof", "cache_proof")
        .with("verdict", verification.verdict.name())
        .with("speedup", verification.speedup.estimate)
        .with("noise_seconds", verification.noise_seconds)
        .with("finalists", found.finalists.len())
        .with("failures", failures.len())
        .with_known("failed_settings", failures.first().map(|&(finalist, _)| in_one_line(finalist)))
        .with_known("failure", failures.first().map(|&(_, how)| how))
        .with("output_changed", !changes.is_empty())
        .with("output_changes", changes.len())
        .with_known("changing_settings", changes.first().map(|&(finalist, _)| in_one_line(finalist)))
        .with_known("changed_output", changes.first().map(|&(_, part)| part))
}
