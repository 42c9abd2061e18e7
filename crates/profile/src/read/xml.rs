//! Merged `tauprofile.xml` files and snapshots.

use super::fault::{Fault, clamp_negative, number, quoted};
use super::input::Input;
use super::markup::{Markup, Tag};
use super::text_threads::pooled;
use crate::{ThreadId, TrialBuilder, name};
use indexmap::IndexMap;
use proftune_base::memory;
use rustc_hash::{FxHashMap, FxHashSet};
use std::io::BufReader;
use std::path::Path;

const ALL_THREADS: &str = "*";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Defined {
    Metric,
    Event,
    UserEvent,
}

#[derive(Default)]
struct Thread {
    /// Held back until the thread has a whole profile.
    metadata: Vec<(String, String)>,
    /// The name of its latest snapshot.
    snapshot: Option<String>,
}

/// The rows of one `<interval_data>`, one after another, with the builder's number in place of each id.
struct Intervals {
    metrics: Vec<u32>,
    numbers: Vec<f64>,
}

struct Reader<'a> {
    markup: Markup<BufReader<Input<'a>>>,
    builder: &'a mut TrialBuilder,
    ids: FxHashMap<String, ThreadId>,
    threads: IndexMap<ThreadId, Thread>,
    /// By the file's key for a thread: the builder's number for each of that thread's ids.
    definitions: FxHashMap<String, FxHashMap<(Defined, u32), u32>>,
    negative_line: Option<u64>,
    unnumbered: FxHashSet<String>,
}

pub fn read<'a>(mut input: Input<'a>, path: &Path, builder: &'a mut TrialBuilder) -> Result<(), Fault> {
    let element = input.limit_elements();
    let mut reader = Reader {
        markup: Markup::limited(BufReader::with_capacity(1 << 16, input), element),
        builder,
        ids: FxHashMap::default(),
        threads: IndexMap::new(),
        definitions: FxHashMap::default(),
        negative_line: None,
        unnumbered: FxHashSet::default(),
    };
    let result = reader.roots();
    reader.finish(path);
    result
}

impl Reader<'_> {
    fn roots(&mut self) -> Result<(), Fault> {
        while let Some(root) = self.markup.child()? {
            if !root.is("profile_xml") {
                return Err(self.markup.fault("this XML is not a TAU profile, whose roots are <profile_xml>"));
            }
            while let Some(tag) = self.markup.child()? {
                match () {
                    _ if tag.is("thread") => self.thread(&tag)?,
                    _ if tag.is("definitions") => self.define(self.attribute(&tag, "thread")?)?,
                    _ if tag.is("profile") => self.profile(&self.attribute::<String>(&tag, "thread")?)?,
                    _ => self.markup.skip()?,
                }
            }
        }
        Ok(())
    }

    fn attribute<T: std::str::FromStr>(&self, tag: &Tag, key: &str) -> Result<T, Fault> {
        let value = tag.get(key).ok_or_else(|| self.markup.fault(format!("the attribute {key} is missing")))?;
        value.parse().map_err(|_| self.markup.fault(format!("{key} is {}, and not a whole number", quoted(&value))))
    }

    fn thread(&mut self, tag: &Tag) -> Result<(), Fault> {
        let [node, context, thread] = ["node", "context", "thread"].map(|key| self.attribute::<i32>(tag, key));
        let [Ok(node), Ok(context), Ok(thread)] = [node?, context?, thread?].map(u32::try_from) else {
            // As in TAU's reader. A process is node -1 until MPI gives it a rank.
            self.unnumbered.insert(self.attribute(tag, "id")?);
            return self.markup.skip();
        };
        let id = ThreadId { node, context, thread };
        memory::claim(128);
        memory::reserve(&mut self.ids, 1);
        memory::reserve(&mut self.threads, 1);
        self.ids.insert(self.attribute(tag, "id")?, id);
        let metadata = &mut self.threads.entry(id).or_default().metadata;
        while let Some(tag) = self.markup.child()? {
            match tag.is("metadata") {
                true => self.markup.attributes(|key, value| {
                    memory::claim(64 + key.len() + value.len());
                    memory::push(metadata, (key.into(), value.into()));
                })?,
                false => self.markup.skip()?,
            }
        }
        Ok(())
    }

    fn define(&mut self, owner: String) -> Result<(), Fault> {
        use Defined::*;
        let (mut texts, mut defined) = (Default::default(), Vec::new());
        while let Some(tag) = self.markup.child()? {
            let kinds = [("metric", Metric), ("event", Event), ("userevent", UserEvent)];
            let Some((_, kind)) = kinds.into_iter().find(|(name, _)| tag.is(name)) else {
                self.markup.skip()?;
                continue;
            };
            let id = self.attribute(&tag, "id")?;
            self.markup.fields(["name", "group"], &mut texts)?;
            let [name, groups] = &texts;
            let number = match kind {
                Metric => self.builder.metrics.intern(name.trim()),
                UserEvent => self.builder.user_events.intern(&name::collapsed(name)) as u32,
                Event => {
                    let number = self.builder.events.intern(name.trim());
                    self.builder.events.at(number).join(groups);
                    number as u32
                }
            };
            memory::push(&mut defined, ((kind, id), number));
        }
        memory::reserve(&mut self.definitions, 1);
        memory::claim(128 + 64 * defined.len());
        self.definitions.entry(owner).or_default().extend(defined);
        Ok(())
    }

    /// Turns one thread's ids into the builder's numbers.
    fn resolver(&self, owner: &str, kind: Defined) -> impl Fn(&str, u64) -> Result<u32, Fault> {
        let tables = [owner, ALL_THREADS].map(|owner| self.definitions.get(owner));
        move |word, line| {
            let defined = |id| tables.iter().flatten().find_map(|table| table.get(&(kind, id)).copied());
            let what = ["metric", "event", "user event"][kind as usize];
            word.parse()
                .ok()
                .and_then(defined)
                .ok_or_else(|| Fault::at(line, format!("no {what} has the id {}", quoted(word))))
        }
    }

    /// The current element's numbers. Each row of `width` starts with an id.
    fn rows(&mut self, owner: &str, kind: Defined, width: usize) -> Result<Vec<f64>, Fault> {
        let (first_line, mut text, mut numbers) = (self.markup.line(), String::new(), Vec::new());
        self.markup.text(&mut text)?;
        let (resolve, mut ragged) = (self.resolver(owner, kind), None);
        for (words, line) in text.lines().zip(first_line..) {
            for word in words.split_ascii_whitespace() {
                memory::reserve(&mut numbers, 1);
                numbers.push(match numbers.len() % width {
                    0 => resolve(word, line)?.into(),
                    _ => number(word.as_bytes())
                        .ok_or_else(|| Fault::at(line, format!("{} is not a number", quoted(word))))?,
                });
            }
            // Rows may be broken across lines, but the first line that ends within one is the likely fault.
            ragged = if numbers.len() % width == 0 { None } else { ragged.or(Some(line)) };
        }
        ragged.map_or(Ok(numbers), |line| Err(Fault::at(line, format!("expected {width} numbers in a row"))))
    }

    /// A snapshot's values run from the start, so each takes the place of the one before.
    fn profile(&mut self, owner: &str) -> Result<(), Fault> {
        if self.unnumbered.contains(owner) && !self.ids.contains_key(owner) {
            return self.markup.skip();
        }
        let undeclared = || self.markup.fault(format!("no thread has the id {}", quoted(owner)));
        let id = *self.ids.get(owner).ok_or_else(undeclared)?;
        let (mut snapshot, mut intervals, mut atomics) = (String::new(), Vec::new(), Vec::new());
        while let Some(tag) = self.markup.child()? {
            if tag.is("interval_data") {
                let (listed, line) = (self.attribute::<String>(&tag, "metrics")?, self.markup.line());
                let resolve = self.resolver(owner, Defined::Metric);
                let metrics = listed
                    .split_ascii_whitespace()
                    .map(move |word| resolve(word, line))
                    .collect::<Result<Vec<_>, _>>()?;
                let mut numbers = self.rows(owner, Defined::Event, 3 + 2 * metrics.len())?;
                self.negative_line = self.negative_line.or(clamp_negative(&mut numbers).then_some(line));
                let add = |sum: &mut [f64], row: &[f64]| sum.iter_mut().zip(row).for_each(|(sum, more)| *sum += more);
                join_namesakes(&mut numbers, 3 + 2 * metrics.len(), add);
                intervals.push(Intervals { metrics, numbers });
            } else if tag.is("atomic_data") {
                atomics.extend(self.rows(owner, Defined::UserEvent, 6)?);
            } else if tag.is("name") {
                self.markup.text(&mut snapshot)?;
            } else {
                self.markup.skip()?;
            }
        }
        let thread = self.builder.thread(id);
        self.threads.entry(id).or_default().snapshot = Some(snapshot.trim().into());
        self.put_metadata(id);
        intervals.iter().for_each(|intervals| intervals.put(thread, self.builder));
        join_namesakes(&mut atomics, 6, |sum, row| {
            let [earlier, later] = [&*sum, row].map(|values| std::array::from_fn(|place| values[place]));
            sum.copy_from_slice(&pooled(earlier, later));
        });
        for &[number, values @ ..] in atomics.as_chunks::<6>().0 {
            self.builder.user_events.at(number as usize).put_user_event(thread, values);
        }
        Ok(())
    }

    fn put_metadata(&mut self, id: ThreadId) {
        for (key, value) in std::mem::take(&mut self.threads.entry(id).or_default().metadata) {
            self.builder.put_metadata(Some(id), &key, &value);
        }
    }

    fn finish(mut self, path: &Path) {
        let mut warnings =
            Vec::from_iter(self.negative_line.map(|line| format!(":{line}: negative values count as 0")));
        warnings.extend((!self.unnumbered.is_empty()).then(|| ": threads with negative numbers are left out".into()));
        for id in self.threads.keys().copied().collect::<Vec<_>>() {
            let Some(snapshot) = &self.threads[&id].snapshot else {
                warnings.push(format!(": thread {id} has no whole profile, and is left out"));
                continue;
            };
            if !["", "final"].contains(&snapshot.as_str()) {
                warnings.push(format!(": thread {id} ends at the snapshot {}, and not \"final\"", quoted(snapshot)));
            }
            self.put_metadata(id);
        }
        self.builder.origin.warnings.extend(warnings.iter().map(|warning| format!("{}{warning}", path.display())));
    }
}

/// Several ids can have one name. Leaves one row for each name, into which `join` has taken the later rows' values.
fn join_namesakes(numbers: &mut Vec<f64>, width: usize, join: impl Fn(&mut [f64], &[f64])) {
    // Ids that ascend, as they nearly always do, cannot repeat.
    if numbers.iter().step_by(width).is_sorted_by(|a, b| a < b) {
        return;
    }
    let (mut places, mut length) = (FxHashMap::default(), 0);
    memory::reserve(&mut places, numbers.len() / width);
    for start in (0..numbers.len()).step_by(width) {
        let first = *places.entry(numbers[start] as u32).or_insert(length);
        if first == length {
            numbers.copy_within(start..start + width, length);
            length += width;
        } else {
            let (earlier, row) = numbers.split_at_mut(start);
            join(&mut earlier[first + 1..first + width], &row[1..width]);
        }
    }
    numbers.truncate(length);
}

impl Intervals {
    fn put(&self, thread: u32, builder: &mut TrialBuilder) {
        for row in self.numbers.chunks_exact(3 + 2 * self.metrics.len()) {
            builder.events.at(row[0] as usize).put_timer(thread, &self.metrics, &row[1..]);
        }
    }
}
