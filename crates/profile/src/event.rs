//! One timer or user event, with its values.

use super::{Column, EventKind, Location, ValueType, name};
use std::borrow::Cow;

type Cells<'a> = (Cow<'a, [u32]>, Cow<'a, [f64]>);

/// Which column of an event. The metric is an index, and 0 for the types that have none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Slot {
    pub metric: u32,
    pub value_type: ValueType,
}

impl Slot {
    pub fn new(metric: usize, value_type: ValueType) -> Self {
        Slot { metric: if value_type.has_metric() { metric as u32 } else { 0 }, value_type }
    }
}

/// Where a routine is, for the formats that keep that apart from its name. What is not known is empty, or 0.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Source {
    pub file: String,
    pub line: u32,
    pub end_line: u32,
    /// The program or library.
    pub module: String,
}

/// A timer, call path, sample or user event.
#[derive(Debug)]
pub struct Event {
    pub(super) name: String,
    pub(super) id: usize,
    pub(super) kind: EventKind,
    pub(super) groups: Vec<String>,
    pub(super) source: Option<Box<Source>>,
    /// Sorted.
    pub(super) columns: Vec<(Slot, Column)>,
}

impl Event {
    /// As the profile has it, trimmed.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its place, from 0, in the order that the events were first seen.
    pub fn id(&self) -> usize {
        self.id
    }

    /// What it measures.
    pub fn kind(&self) -> EventKind {
        self.kind
    }

    /// Such as `MPI` or `TAU_USER`.
    pub fn groups(&self) -> &[String] {
        &self.groups
    }

    /// The parts of a call path, from the outermost caller. Any other event has one part.
    pub fn frames(&self) -> impl Iterator<Item = &str> {
        name::frames(&self.name)
    }

    /// Where it is in the source, if the profile says. That of a call path is its last part's, if its name has it.
    pub fn location(&self) -> Option<Location<'_>> {
        let Some(source) = &self.source else {
            return name::split_location(name::leaf(&self.name)).map(|(_, location, _)| location);
        };
        let mut location = Location::default();
        (location.file, location.line, location.end_line) =
            (&source.file, source.line, source.end_line.max(source.line));
        Some(location).filter(|location| !location.file.is_empty())
    }

    /// The file name of the program or library that it is in, or nothing.
    #[doc(hidden)]
    pub fn library(&self) -> &str {
        self.source.as_ref().and_then(|source| source.module.rsplit('/').next()).unwrap_or_default()
    }

    /// TAU stopped measuring it, so its values are lower bounds.
    pub fn is_throttled(&self) -> bool {
        name::leaf(&self.name).contains("[THROTTLED]")
    }

    pub(crate) fn is_path(&self) -> bool {
        self.kind != EventKind::UserEvent && name::is_path(&self.name)
    }

    #[doc(hidden)]
    pub fn column(&self, metric: usize, value_type: ValueType) -> Option<&Column> {
        let place = self.columns.binary_search_by_key(&Slot::new(metric, value_type), |&(slot, _)| slot).ok()?;
        Some(&self.columns[place].1)
    }

    #[doc(hidden)]
    pub fn value(&self, thread: usize, metric: usize, value_type: ValueType) -> Option<f64> {
        self.column(metric, value_type)?.get(thread)
    }

    #[doc(hidden)]
    pub fn sum(&self, metric: usize, value_type: ValueType) -> f64 {
        self.column(metric, value_type).map_or(0.0, Column::sum)
    }

    /// The values of the threads that called it. TAU also writes rows of zeros for threads that never did.
    #[doc(hidden)]
    pub fn called(&self, metric: usize, value_type: ValueType) -> impl Iterator<Item = (usize, f64)> + Clone {
        let of_user_event = value_type.is_of_user_event();
        let calls = self.column(0, value_type.count());
        let never_called = move |thread| calls.and_then(|calls| calls.get(thread)) == Some(0.0);
        let cells = self.column(metric, value_type).into_iter().flat_map(Column::iter);
        cells.filter(move |&(thread, value)| !((value == 0.0 || of_user_event) && never_called(thread)))
    }

    /// Those of [`called`](Self::called) that are finite, as threads and values. Usually that is the column as it is.
    pub(crate) fn finite(&self, metric: usize, value_type: ValueType) -> Option<Cells<'_>> {
        let column = self.column(metric, value_type)?;
        if !value_type.is_of_user_event() && column.values().iter().fold(true, |all, value| all & value.is_normal()) {
            return Some((column.threads().into(), column.values().into()));
        }
        let cells = self.called(metric, value_type).filter(|(_, value)| value.is_finite());
        let (threads, values): (Vec<_>, Vec<_>) = cells.map(|(thread, value)| (thread as u32, value)).unzip();
        Some((threads.into(), values.into()))
    }

    /// The threads that called it, whether or not they have this value.
    pub(crate) fn callers(&self, metric: usize, value_type: ValueType) -> Vec<usize> {
        let cells = self.called(metric, value_type).chain(self.called(0, value_type.count()));
        let mut threads: Vec<_> = cells.map(|(thread, _)| thread).collect();
        threads.sort();
        threads.dedup();
        threads
    }

    /// The threads that have any value for it.
    pub(crate) fn threads(&self) -> Vec<u32> {
        let mut lists: Vec<_> = self.columns.iter().map(|(_, column)| column.threads()).collect();
        lists.dedup();
        let mut threads = lists.concat();
        threads.sort();
        threads.dedup();
        threads
    }
}
