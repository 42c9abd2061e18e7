//! Adds text profiles to a trial, one thread at a time.

use super::fault::{Fault, text};
use super::text::Sheet;
use super::text_line::{LineCache, Timer};
use super::text_metadata::Attributes;
use crate::builder::EventDraft;
use crate::{Error, ThreadId, TrialBuilder, ValueType, name};
use proftune_base::memory;
use rustc_hash::FxHashMap;
use std::path::Path;

/// A file has a few values for each of many columns. Moving them a batch at a time spares the processor's cache.
const BATCH: usize = 16;

struct Row {
    thread: u32,
    /// Calls and subroutines are the same in each metric's file, so only the first gives them.
    has_counts: bool,
    values: [f64; 4],
}

/// The rows of one timer and metric that are not yet in the builder.
#[derive(Default)]
struct Batch(Vec<Row>);

impl Batch {
    fn flush(&mut self, metric: u32, event: &mut EventDraft, expected_threads: usize) {
        use ValueType::*;
        for run in self.0.chunk_by(|a, b| a.thread + 1 == b.thread && a.has_counts == b.has_counts) {
            let types = [Calls, Subroutines, Exclusive, Inclusive].into_iter().enumerate();
            for (place, value_type) in types.filter(|(_, value_type)| run[0].has_counts || value_type.has_metric()) {
                let column = event.column(metric, value_type);
                // A timer that each of the first threads has is likely to be on them all.
                if run[0].thread == 0 && run.len() == BATCH {
                    column.reserve(expected_threads);
                }
                column.extend(run[0].thread, run.iter().map(|row| row.values[place]));
            }
        }
        self.0.clear();
    }
}

#[derive(Default)]
pub struct Reader {
    pub expected_threads: usize,
    spellings: LineCache,
    user_events: FxHashMap<Box<[u8]>, usize>,
    /// By metric, and by timer.
    batches: Vec<Vec<Batch>>,
    /// By timer: the last thread that had it.
    counted: Vec<Option<u32>>,
    attributes: Attributes,
}

impl Reader {
    /// Adds one thread from its files, which are one for each metric. [`flush`](Self::flush) must follow the last.
    pub fn read<'a>(
        &mut self,
        id: ThreadId,
        files: impl Iterator<Item = (&'a Path, &'a Vec<u8>)>,
        builder: &mut TrialBuilder,
    ) -> Result<(), Error> {
        let parse = |(path, bytes): (&'a Path, &'a Vec<u8>)| {
            Sheet::parse(bytes, &self.spellings).map(|sheet| (path, sheet)).map_err(|fault| fault.of(path))
        };
        let sheets = files.map(parse).collect::<Result<Vec<_>, _>>()?;
        let (thread, mut metrics) = (builder.thread(id), Vec::new());
        for (path, mut sheet) in sheets {
            // The timers are worth having even if the metadata is damaged.
            if let Some((xml, line)) = sheet.metadata
                && let Err(Fault::Format { message, .. }) =
                    self.attributes.read(xml, thread, &mut sheet.metric, &mut builder.metadata)
            {
                sheet.warnings.push((line, format!("some metadata is left out: {message}")));
            }
            let metric = builder.metrics.intern(&sheet.metric);
            if metrics.contains(&metric) {
                sheet.warnings.push((1, format!("ignored, as another folder holds the metric {}", sheet.metric)));
            } else {
                self.add_timers(&sheet.timers, thread, metric, builder);
            }
            if metrics.is_empty() {
                self.add_user_events(&sheet.user_events, thread, builder);
            }
            metrics.push(metric);
            let warnings = sheet.warnings.iter().map(|(line, warning)| format!("{}:{line}: {warning}", path.display()));
            warnings.for_each(|warning| builder.warn(warning));
        }
        Ok(())
    }

    pub fn flush(&mut self, builder: &mut TrialBuilder) {
        for (batches, metric) in std::mem::take(&mut self.batches).into_iter().zip(0..) {
            batches
                .into_iter()
                .enumerate()
                .for_each(|(number, mut batch)| batch.flush(metric, builder.events.at(number), 0));
        }
    }

    /// Timers that share a name are added up.
    fn add_timers(&mut self, timers: &[Timer], thread: u32, metric: u32, builder: &mut TrialBuilder) {
        self.batches.resize_with(self.batches.len().max(metric as usize + 1), Vec::new);
        for timer in timers {
            let number = self.spellings.identify(timer, builder);
            let batches = &mut self.batches[metric as usize];
            if batches.len() <= number {
                memory::lengthen(batches, number + 1);
                memory::lengthen(&mut self.counted, number + 1);
            }
            let (batch, counted) = (&mut batches[number], &mut self.counted[number]);
            let has_counts = counted.replace(thread) != Some(thread);
            if let Some(earlier) = batch.0.last_mut().filter(|earlier| !has_counts && earlier.thread == thread) {
                earlier.values = std::array::from_fn(|place| earlier.values[place] + timer.values[place]);
                continue;
            }
            if batch.0.len() == BATCH {
                batch.flush(metric, builder.events.at(number), self.expected_threads);
            }
            memory::push(&mut batch.0, Row { thread, has_counts, values: timer.values });
        }
    }

    fn add_user_events(&mut self, rows: &[(&[u8], [f64; 5])], thread: u32, builder: &mut TrialBuilder) {
        for &(spelling, values) in rows {
            let number = self.user_events.get(spelling).copied().unwrap_or_else(|| {
                let number = builder.user_events.intern(&name::collapsed(&text(spelling)));
                memory::claim(32 + spelling.len());
                memory::reserve(&mut self.user_events, 1);
                self.user_events.insert(spelling.into(), number);
                number
            });
            let event = builder.user_events.at(number);
            let has_earlier = event.column(0, ValueType::UserEventCount).latest(thread).is_some();
            let earlier = has_earlier.then(|| {
                ValueType::OF_USER_EVENTS.map(|of| event.column(0, of).latest(thread).map_or(0.0, |value| *value))
            });
            event.put_user_event(thread, earlier.map_or(values, |earlier| pooled(earlier, values)));
        }
    }
}

/// The figures of two user events as those of one.
pub fn pooled(a: [f64; 5], b: [f64; 5]) -> [f64; 5] {
    match (a, b) {
        ([0.0, ..], other) | (other, [0.0, ..]) => other,
        ([m, max, min, mean, squares], [n, ..]) => {
            [m + n, max.max(b[1]), min.min(b[2]), (m * mean + n * b[3]) / (m + n), squares + b[4]]
        }
    }
}
