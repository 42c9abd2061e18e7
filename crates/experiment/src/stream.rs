//! Digests bytes as they pass, line by line, so that a time stamp in one line does not excuse a change in another.

use regex::bytes::Regex;
use std::collections::BTreeMap;
use std::sync::LazyLock;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

/// In a stream with more lines than this, they are told apart only by their shape.
const MOST_LINES: usize = 2000;
const MOST_LINES_WHEN_COARSE: usize = 16;
/// A longer line is taken for data, and only its start has a shape.
const LONGEST_MESSAGE: usize = 256;
/// A message quotes this much of a line.
const LONGEST_QUOTE: usize = 60;

/// Durations and rates, which are steady if they are rounded, and which a faster variant must change.
static TIMINGS: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let (number, unit) = (r"\d+(\.\d+)?", r"[mu]?s|secs?|seconds?|mins?|minutes?|hours?|\w{1,8}/s");
    Regex::new(&format!(
        r"(?i-u){number} ?({unit})\b|\d+(:\d\d)+(\.\d+)?|(elapsed|took|(wall|cpu|run|total) ?time)\D{{0,12}}{number}"
    ))
    .ok()
});

pub struct StreamDigest {
    most_parts: usize,
    /// These are the digest and the start of a line that continues in the next piece.
    open_line: Option<(Xxh3Default, Vec<u8>)>,
    line_count: usize,
    in_order: u64,
    in_any_order: u64,
    lines: BTreeMap<Part, u64>,
    /// The sum of the lines of each shape, for the shapes whose digests are at most `last_shape`.
    shapes: BTreeMap<u64, u64>,
    last_shape: u64,
}

impl Default for StreamDigest {
    fn default() -> Self {
        let (open_line, line_count, in_order, in_any_order, lines, shapes) = Default::default();
        let (most_parts, last_shape) = (MOST_LINES, u64::MAX);
        StreamDigest { most_parts, open_line, line_count, in_order, in_any_order, lines, shapes, last_shape }
    }
}

impl StreamDigest {
    /// Makes one that keeps less, for a run with many streams.
    pub fn coarse() -> Self {
        StreamDigest { most_parts: MOST_LINES_WHEN_COARSE, ..StreamDigest::default() }
    }

    pub fn update(&mut self, bytes: &[u8]) {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', bytes) {
            let line = &bytes[start..=end];
            if self.open_line.is_some() {
                self.extend_line(line);
                self.end_line();
            } else {
                self.count_line(xxh3_64(line), &line[..line.len().min(LONGEST_MESSAGE)]);
            }
            start = end + 1;
        }
        if start < bytes.len() {
            self.extend_line(&bytes[start..]);
        }
    }

    fn extend_line(&mut self, bytes: &[u8]) {
        let (hasher, start) = self.open_line.get_or_insert_default();
        hasher.update(bytes);
        start.extend(bytes.iter().take(LONGEST_MESSAGE - start.len()));
    }

    fn end_line(&mut self) {
        if let Some((hasher, start)) = self.open_line.take() {
            self.count_line(hasher.digest(), &start);
        }
    }

    fn count_line(&mut self, hash: u64, start: &[u8]) {
        let is_message = start.len() < LONGEST_MESSAGE && str::from_utf8(start).is_ok();
        let timings = TIMINGS.as_ref().filter(|timings| is_message && timings.is_match(start));
        let masked = timings.map(|timings| timings.replace_all(start, "…".as_bytes()));
        let (hash, start) = masked.as_deref().map_or((hash, start), |masked| (xxh3_64(masked), masked));
        self.in_order = xxh3_64([self.in_order, hash].map(u64::to_ne_bytes).as_flattened());
        self.in_any_order = self.in_any_order.wrapping_add(hash);
        self.line_count += 1;
        if self.line_count <= self.most_parts {
            let quote = String::from_utf8_lossy(&start[..start.len().min(LONGEST_QUOTE)]);
            *self.lines.entry(Part::Line { hash, start: quote.trim().replace(char::is_control, " ") }).or_default() +=
                1;
        }
        self.count_shape(hash, start);
    }

    /// Which shapes are kept depends on no order, since among parallel processes that is a matter of chance.
    fn count_shape(&mut self, hash: u64, start: &[u8]) {
        let (mut words, mut length) = ([0; LONGEST_MESSAGE], 0);
        for (slot, &byte) in words.iter_mut().zip(start.iter().filter(|byte| !byte.is_ascii_digit() && **byte != b' '))
        {
            (*slot, length) = (byte, length + 1);
        }
        let shape = xxh3_64(&words[..length]);
        if shape <= self.last_shape {
            let sum = self.shapes.entry(shape).or_default();
            *sum = sum.wrapping_add(hash);
        }
        while self.shapes.len() > self.most_parts {
            self.last_shape /= 2;
            self.shapes.retain(|&shape, _| shape <= self.last_shape);
        }
    }

    pub(super) fn finish(mut self) -> BTreeMap<Part, u64> {
        self.end_line();
        let shapes = self.shapes.into_iter().map(|(shape, sum)| (Part::Shape(shape), sum));
        let mut parts = if self.line_count <= self.most_parts { self.lines } else { shapes.collect() };
        parts.extend([(Part::Named(String::new()), self.in_any_order), (Part::Order, self.in_order)]);
        parts
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Part {
    /// A part is a dataset, say, or all the lines in any order. An empty name stands for the whole source.
    Named(String),
    /// The value is how often the line occurs.
    Line { hash: u64, start: String },
    /// All the lines of a long stream that differ only in their digits.
    Shape(u64),
    /// The order of the lines, which parallel processes vary by chance.
    Order,
}
