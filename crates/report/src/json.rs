//! The JSON that scripts rely on. Keys may be added, but never renamed or removed.

use proftune_experiment::{Speedup, Verdict};
use proftune_hdf5::{ChunkCounts, DatasetReplay, FileReplay, KindCounts, Measurement, Prediction, Replay, Tuning};
use proftune_rules::Advice;
use proftune_settings::value::Value as FieldValue;
use proftune_settings::{CacheConfig, Settings};
use serde_json::{Map, Value, json};

fn pretty(value: Value) -> String {
    format!("{value:#}\n")
}

/// The 30 fields, with modes as the numbers that the struct holds.
pub fn config_json(config: &CacheConfig) -> String {
    settings_json(&Settings::whole(config))
}

/// The fields that are given, as [`config_json`] has them, and any sections under `files` and `datasets`.
pub fn settings_json(settings: &Settings) -> String {
    pretty(settings_value(settings))
}

fn settings_value(settings: &Settings) -> Value {
    let fields = settings.entries().map(|(key, value)| {
        let value = match value {
            FieldValue::Flag(set) => json!(set),
            FieldValue::Integer(number) => json!(number),
            FieldValue::Real(real) => json!(real),
            FieldValue::Bytes(bytes) => json!(String::from_utf8_lossy(bytes)),
        };
        (key.name, value)
    });
    let kinds = [("files", &settings.sections), ("datasets", &settings.datasets)];
    let sections = kinds.into_iter().filter(|(_, sections)| !sections.is_empty()).map(|(key, sections)| {
        (key, sections.iter().map(|(pattern, section)| (pattern, settings_value(section))).collect())
    });
    fields.chain(sections).collect()
}

/// What `proftune replay --json` prints.
pub fn replay_json(replay: &Replay) -> String {
    // One file at a time, since a tree of values for them all would be many times the size of its text.
    let files: Vec<_> = replay.files.iter().map(|file| file_value(file).to_string()).collect();
    format!(
        "{{\"events\":{},\"resident_bytes\":{},\"missing_ranks\":{},\"warnings\":{},\
         \"files\":[\n{}\n],\"datasets\":[\n{}\n]}}\n",
        replay.events,
        replay.resident_bytes,
        json!(replay.missing_ranks),
        json!(replay.warning.as_slice()),
        files.join(",\n"),
        Vec::from_iter(replay.datasets.iter().map(|dataset| dataset_value(dataset).to_string())).join(",\n")
    )
}

fn chunks_value(counts: &ChunkCounts) -> Value {
    let ChunkCounts { reads, writes, bytes_read, bytes_written, first_reads, .. } = counts;
    json!({"reads": reads, "first_reads": first_reads, "writes": writes, "bytes_read": bytes_read, "bytes_written": bytes_written})
}

fn dataset_value(dataset: &DatasetReplay) -> Value {
    let DatasetReplay { name, rank, chunk, is_filtered, bytes_wanted, .. } = dataset;
    let (path, chunks) = (dataset.path.to_string_lossy(), chunks_value(&dataset.counts));
    json!({"path": path, "name": name, "rank": rank, "chunk": chunk, "filtered": is_filtered, "bytes_wanted": bytes_wanted, "chunks": chunks})
}

fn counts_value(counts: &KindCounts) -> Map<String, Value> {
    let figures = [
        ("misses", counts.misses),
        ("reloads", counts.reloads),
        ("writes", counts.writes),
        ("bytes_read", counts.bytes_read),
        ("bytes_written", counts.bytes_written),
        ("peak_size", counts.peak_size),
    ];
    figures.into_iter().map(|(name, figure)| (name.into(), figure.into())).collect()
}

pub(super) fn file_value(file: &FileReplay) -> Value {
    let state = file.final_state;
    let timeline = file.timeline.iter().map(|at| {
        json!({"accesses": at.accesses, "misses": at.misses, "writes": at.writes, "bytes_read": at.bytes_read, "max_size": at.max_size, "cur_size": at.cur_size})
    });
    let mut object = Map::from_iter([
        ("path".into(), json!(file.path.to_string_lossy())),
        ("rank".into(), json!(file.rank)),
        ("accesses".into(), json!(file.accesses)),
    ]);
    object.extend(counts_value(&file.total));
    object.extend([
        ("final".into(), json!({"max_size": state.max_size, "cur_size": state.cur_size, "entries": state.entries, "hit_rate": state.hit_rate})),
        ("self_check".into(), json!(file.self_check.name())),
        ("by_type".into(), file.by_kind.iter().map(|(kind, counts)| (kind.name(), counts_value(counts))).collect()),
        ("timeline".into(), timeline.collect()),
    ]);
    object.into()
}

/// What `proftune tune --json` prints.
pub fn tuning_json(tuning: &Tuning) -> String {
    let verified = tuning.verified.as_ref().map(|verified| {
        let candidate = verified.candidate.as_ref().map(|candidate| {
            json!({
                "settings": settings_value(&candidate.settings),
                "measured": measurement_value(&candidate.measured),
                "runs_to_settle": (verified.verdict == Verdict::Inconclusive).then_some(candidate.runs_to_settle),
            })
        });
        json!({
            "verdict": verified.verdict.name(),
            "speedup": speedup_value(verified.speedup),
            "candidate": candidate,
            "baseline": measurement_value(&verified.baseline),
            "recommended": measurement_value(&verified.recommended),
            "runs": verified.runs,
            "noise_seconds": verified.noise_seconds,
        })
    });
    let keys = tuning.recommended.settings.parts().flat_map(Settings::entries);
    let changed = indexmap::IndexSet::<_>::from_iter(keys.map(|(key, _)| key.name));
    pretty(json!({
        "baseline": prediction_value(&tuning.baseline),
        "recommended": prediction_value(&tuning.recommended),
        "changed_fields": Value::from_iter(changed),
        "frontier": Value::from_iter(tuning.frontier.iter().map(prediction_value)),
        "verified": verified,
        "explanation": tuning.explanation.as_ref().map(super::explanation::overview_value),
        "advice": Value::from_iter(tuning.advice.iter().map(advice_value)),
        "self_check": tuning.self_check.name(),
        "caller": tuning.caller.name(),
        "read_latency": tuning.read_latency.as_secs_f64(),
        "write_latency": tuning.write_latency.as_secs_f64(),
        "chunk_bytes": tuning.chunk_bytes,
        "missing_ranks": tuning.missing_ranks,
    }))
}

pub(super) fn prediction_value(prediction: &Prediction) -> Value {
    json!({
        "misses": prediction.misses,
        "writes": prediction.writes,
        "bytes_read": prediction.bytes_read,
        "reads": prediction.reads,
        "seconds": prediction.seconds,
        "resident_bytes": prediction.resident_bytes,
        "chunks": chunks_value(&prediction.chunks),
        "config": settings_value(&prediction.settings.with_all_fields(&prediction.config)),
        "settings": settings_value(&prediction.settings),
    })
}

pub(super) fn speedup_value(Speedup { estimate, low, high, .. }: Speedup) -> Value {
    json!({"estimate": estimate, "low": low, "high": high})
}

pub(super) fn measurement_value(measured: &Measurement) -> Value {
    json!({"reads": measured.reads, "cpu_seconds": measured.cpu_seconds, "wall_seconds": measured.wall_seconds, "peak_rss": measured.peak_rss})
}

pub(super) fn advice_value(advice: &Advice) -> Value {
    json!({"rule": advice.rule, "subject": advice.subject, "message": advice.message, "gain_seconds": advice.gain, "evidence": Value::from_iter(advice.evidence.iter().cloned())})
}
