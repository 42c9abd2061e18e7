//! The JSON that scripts rely on. Keys may be added, but never renamed or removed.

use crate::advice::Advice;
use crate::cache::config::CacheConfig;
use crate::cache::config::fields::{FIELDS, Value as FieldValue};
use crate::cache::{FileReplay, KindCounts, Measurement, Prediction, Replay, Tuning};
use serde_json::{Map, Value, json};

fn pretty(value: Value) -> String {
    format!("{value:#}\n")
}

/// The 30 fields, with modes as the numbers that the struct holds.
pub fn config_json(config: &CacheConfig) -> String {
    pretty(config_value(config))
}

fn config_value(config: &CacheConfig) -> Value {
    let fields = FIELDS.iter().map(|field| {
        let value = match (field.get)(config) {
            FieldValue::Flag(set) => json!(set),
            FieldValue::Integer(number) => json!(number),
            FieldValue::Real(real) => json!(real),
            FieldValue::Bytes(bytes) => json!(String::from_utf8_lossy(&bytes)),
        };
        (field.name, value)
    });
    fields.collect()
}

/// What `proftune replay --json` prints.
pub fn replay_json(replay: &Replay) -> String {
    // One file at a time, since a tree of values for them all would be many times the size of its text.
    let files: Vec<_> = replay.files.iter().map(|file| file_value(file).to_string()).collect();
    format!(
        "{{\"events\":{},\"resident_bytes\":{},\"files\":[\n{}\n]}}\n",
        replay.events,
        replay.resident_bytes,
        files.join(",\n")
    )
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

fn file_value(file: &FileReplay) -> Value {
    let state = file.final_state;
    let timeline = file.timeline.iter().map(|at| {
        json!({"accesses": at.accesses, "misses": at.misses, "writes": at.writes, "bytes_read": at.bytes_read, "max_size": at.max_size, "cur_size": at.cur_size})
    });
    let mut object = Map::from_iter([
        ("path".into(), json!(file.path.to_string_lossy())),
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
        json!({
            "baseline": measurement_value(&verified.baseline),
            "recommended": measurement_value(&verified.recommended),
            "runs": verified.runs,
            "noise_seconds": verified.noise_seconds,
        })
    });
    pretty(json!({
        "baseline": prediction_value(&tuning.baseline),
        "recommended": prediction_value(&tuning.recommended),
        "changed_fields": Value::from_iter(tuning.recommended.settings.entries().map(|(field, _)| field.name)),
        "frontier": Value::from_iter(tuning.frontier.iter().map(prediction_value)),
        "verified": verified,
        "advice": Value::from_iter(tuning.advice.iter().map(advice_value)),
        "self_check": tuning.self_check.name(),
    }))
}

fn prediction_value(prediction: &Prediction) -> Value {
    json!({
        "misses": prediction.misses,
        "writes": prediction.writes,
        "bytes_read": prediction.bytes_read,
        "reads": prediction.reads,
        "seconds": prediction.seconds,
        "resident_bytes": prediction.resident_bytes,
        "config": config_value(&prediction.config),
    })
}

fn measurement_value(measured: &Measurement) -> Value {
    json!({"reads": measured.reads, "cpu_seconds": measured.cpu_seconds, "wall_seconds": measured.wall_seconds, "peak_rss": measured.peak_rss})
}

pub(super) fn advice_value(advice: &Advice) -> Value {
    json!({"rule": advice.rule, "subject": advice.subject, "message": advice.message, "gain_seconds": advice.gain, "evidence": Value::from_iter(advice.evidence.iter().cloned())})
}
