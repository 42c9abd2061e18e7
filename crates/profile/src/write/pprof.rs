//! A profile for `pprof`, with a sample for each stack of each thread. Labels give its rank and thread.

use super::frames::Frame;
use super::{by_thread, folded};
use crate::pprof::*;
use crate::profiler::FIELD;
use crate::{Trial, is_derived, is_time};
use flate2::{Compression, GzBuilder};
use indexmap::{IndexMap, IndexSet};
use proftune_base::destination::PPROF_COMMENT;
use proftune_base::memory;
use prost::Message;
use std::io::{self, Write};

#[derive(Default)]
struct Tables<'a> {
    strings: IndexSet<String>,
    /// A location's id, and its function's, is its place here plus one.
    frames: IndexSet<&'a str>,
}

impl Tables<'_> {
    fn text(&mut self, text: &str) -> u64 {
        memory::claim(128 + text.len());
        self.strings.get_index_of(text).unwrap_or_else(|| self.strings.insert_full(text.into()).0) as u64
    }
}

fn comments(trial: &Trial) -> Vec<String> {
    let field = |(key, value)| format!("{key}{SEPARATOR}{value}");
    let of_threads = trial.threads().iter().enumerate().flat_map(|(place, id)| {
        // A comment of its own keeps a thread that has no sample.
        let own = trial.metadata(Some(place)).map(field).chain([String::new()]);
        own.map(move |own| format!("{THREAD} {id}{SEPARATOR}{own}"))
    });
    // Every stack is now whole, which the profiler's name must not contradict.
    let is_kept = |&(key, _): &(&str, &str)| key != FIELD || trial.profiler().is_some_and(|it| it.has_whole_paths());
    let of_run = trial.metadata(None).filter(is_kept).map(field);
    memory::collect([format!("{MARK}{VERSION}")].into_iter().chain(of_run).chain(of_threads))
}

/// pprof has only whole numbers, so times become nanoseconds, and ratios are left out.
fn message(trial: &Trial) -> Profile {
    let (mut profile, mut tables) = (Profile::default(), Tables::default());
    tables.text("");
    let metrics = Vec::from_iter(trial.metrics().iter().enumerate().filter(|(_, name)| !is_derived(name)));
    for (_, name) in &metrics {
        let unit = if name.to_lowercase().contains("bytes") { "bytes" } else { "count" };
        let unit = tables.text(if is_time(name) { "nanoseconds" } else { unit });
        profile.sample_types.push(SampleType { name: tables.text(name), unit });
    }
    profile.default_sample_type = trial.choose_metric(None).map_or(0, |main| tables.text(&trial.metrics()[main]));
    for (thread, events) in by_thread(trial, trial.events()).into_iter().enumerate() {
        let (id, mut stacks) = (trial.threads()[thread], IndexMap::<_, Vec<f64>>::new());
        for (place, &(metric, name)) in metrics.iter().enumerate() {
            let value_of = |event: &crate::Event, of| event.value(thread, metric, of).filter(|value| value.is_finite());
            folded::each_stack(trial, &events, value_of, |frames, value| {
                let value = value * if is_time(name) { 1e3 } else { 1.0 };
                if value >= 0.5 {
                    memory::claim(256 + 16 * frames.len() + 16 * metrics.len());
                    let ids = frames.iter().rev().map(|frame| tables.frames.insert_full(frame).0 as u64 + 1);
                    stacks.entry(Vec::from_iter(ids)).or_insert_with(|| vec![0.0; metrics.len()])[place] += value;
                }
            });
        }
        let labels = [("rank", id.node.to_string()), (THREAD, id.to_string())];
        let labels = labels.map(|(key, value)| Label { key: tables.text(key), text: tables.text(&value), number: 0 });
        for (locations, values) in stacks {
            let values = values.into_iter().map(|value| value.round() as i64).collect();
            memory::push(&mut profile.samples, Sample { locations, values, labels: labels.to_vec() });
        }
    }
    let mut modules = IndexSet::new();
    for (frame, id) in std::mem::take(&mut tables.frames).into_iter().zip(1..) {
        let frame = Frame::of(trial, frame);
        let (name, file, line) = (tables.text(&frame.name), tables.text(frame.file), frame.line.into());
        let mapping = modules.insert_full(tables.text(frame.module)).0 as u64 + 1;
        memory::push(&mut profile.functions, Function { id, name, file, start_line: line });
        memory::push(&mut profile.locations, Location { id, mapping, lines: vec![Line { function: id, line }] });
    }
    profile.mappings =
        modules.into_iter().zip(1..).map(|(file, id)| Mapping { id, file, has_functions: true }).collect();
    profile.comments = memory::collect(comments(trial).iter().map(|comment| tables.text(comment)));
    profile.strings = memory::collect(tables.strings.into_iter().map(String::into_bytes));
    profile
}

/// Only a conversion is marked as one, so that a later conversion replaces it and never a measurement.
pub fn write(trial: &Trial, is_conversion: bool, file: &mut dyn Write) -> io::Result<()> {
    let (profile, gzip) = (message(trial), GzBuilder::new());
    let gzip = if is_conversion { gzip.comment(PPROF_COMMENT) } else { gzip };
    memory::claim(profile.encoded_len());
    let mut zipped = gzip.write(file, Compression::default());
    zipped.write_all(&profile.encode_to_vec())?;
    zipped.finish().map(drop)
}
