//! A file for speedscope, with a profile for each thread.

use super::frames::Frame;
use super::{by_thread, folded};
use crate::{Event, Trial, is_time};
use indexmap::IndexSet;
use proftune_base::destination::SPEEDSCOPE_OPENING;
use proftune_base::memory;
use serde_json::{Value, json};
use std::io::{self, Write};

const SCHEMA: &str = "https://www.speedscope.app/file-format-schema.json";

pub fn write(trial: &Trial, metric: usize, file: &mut dyn Write) -> io::Result<()> {
    let name = &trial.metrics()[metric];
    let unit = if name.to_lowercase().contains("bytes") { "bytes" } else { "none" };
    let (unit, mut frames) = (if is_time(name) { "microseconds" } else { unit }, IndexSet::new());
    write!(file, "{SPEEDSCOPE_OPENING},\"$schema\":\"{SCHEMA}\",\"name\":{},\"profiles\":[", json!(trial.name()))?;
    for (thread, events) in by_thread(trial, trial.events()).into_iter().enumerate() {
        let (mut samples, mut weights) = (Vec::new(), Vec::new());
        let value_of = |event: &Event, of| event.value(thread, metric, of).filter(|value| value.is_finite());
        folded::each_stack(trial, &events, value_of, |stack, value| {
            memory::claim(256 + 96 * stack.len());
            if value > 0.0 {
                samples.push(Vec::from_iter(stack.iter().map(|&frame| frames.insert_full(frame).0)));
                weights.push(value);
            }
        });
        let profile = json!({
            "type": "sampled", "name": format!("{name}, thread {}", trial.threads()[thread]), "unit": unit,
            "startValue": 0, "endValue": weights.iter().fold(0.0, |sum, weight| sum + weight),
            "samples": samples, "weights": weights,
        });
        write!(file, "{}\n{profile}", if thread > 0 { "," } else { "" })?;
    }
    write!(file, "\n],\"shared\":{{\"frames\":[")?;
    for (place, frame) in frames.into_iter().enumerate() {
        let Frame { name, file: source, line, .. } = Frame::of(trial, frame);
        let place_in_source = [("file", json!(source)), ("line", json!(line))];
        let known = place_in_source.into_iter().take(usize::from(!source.is_empty()) + usize::from(line > 0));
        let frame = Value::from_iter([("name", json!(name))].into_iter().chain(known));
        write!(file, "{}\n{frame}", if place > 0 { "," } else { "" })?;
    }
    writeln!(file, "\n]}}}}")
}
