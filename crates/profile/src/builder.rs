//! Collects values in any order, and turns them into a trial.

use super::column::Draft;
use super::event::{Slot, Source};
use super::names::Names;
use super::names::sorted;
use super::trial::{Contents, Origin};
use super::{Column, Event, EventKind, ThreadId, Trial, ValueType, metadata};
use indexmap::{IndexMap, IndexSet};
use proftune_base::memory;
use rustc_hash::FxBuildHasher;
use std::sync::Arc;

#[derive(Clone, Default)]
pub(super) struct EventDraft {
    groups: Vec<String>,
    pub source: Option<Box<Source>>,
    /// Sorted.
    columns: Vec<(Slot, Draft)>,
}

impl EventDraft {
    /// Takes `A | B` too.
    pub fn join(&mut self, groups: &str) {
        memory::claim(4 * groups.len());
        self.groups.extend(groups.split('|').map(str::trim).filter(|group| !group.is_empty()).map(Into::into));
        self.groups.sort();
        self.groups.dedup();
    }

    #[inline]
    pub fn column(&mut self, metric: u32, value_type: ValueType) -> &mut Draft {
        let slot = Slot::new(metric as usize, value_type);
        let place = self.columns.binary_search_by_key(&slot, |&(slot, _)| slot).unwrap_or_else(|place| {
            memory::reserve(&mut self.columns, 1);
            self.columns.insert(place, (slot, Draft::default()));
            place
        });
        &mut self.columns[place].1
    }

    pub fn put(&mut self, thread: u32, metric: u32, value_type: ValueType, value: f64) {
        let column = self.column(metric, value_type);
        match column.latest(thread) {
            Some(earlier) => *earlier = value,
            None => column.push(thread, value),
        }
    }

    /// Adds to the thread's value, which must be the latest if it has one.
    pub fn add(&mut self, thread: u32, metric: u32, value_type: ValueType, value: f64) {
        let column = self.column(metric, value_type);
        match column.latest(thread) {
            Some(sum) => *sum += value,
            None => column.push(thread, value),
        }
    }

    /// `row` is calls and subroutines, then exclusive and inclusive for each of `metrics`.
    pub fn put_timer(&mut self, thread: u32, metrics: &[u32], row: &[f64]) {
        use ValueType::*;
        let measured = metrics.iter().flat_map(|&metric| [(metric, Exclusive), (metric, Inclusive)]);
        let slots = [(0, Calls), (0, Subroutines)].into_iter().chain(measured);
        slots.zip(row).for_each(|((metric, value_type), &value)| self.put(thread, metric, value_type, value));
    }

    /// In the order of [`ValueType::OF_USER_EVENTS`].
    pub fn put_user_event(&mut self, thread: u32, values: [f64; 5]) {
        ValueType::OF_USER_EVENTS.into_iter().zip(values).for_each(|(of, value)| self.put(thread, 0, of, value));
    }
}

/// Events by name, numbered in the order first seen.
#[derive(Clone, Default)]
pub(super) struct Events(IndexMap<String, EventDraft, FxBuildHasher>);

impl Events {
    pub fn intern(&mut self, name: &str) -> usize {
        self.0.get_index_of(name).unwrap_or_else(|| {
            memory::claim(128 + name.len());
            memory::reserve(&mut self.0, 1);
            self.0.insert_full(name.into(), EventDraft::default()).0
        })
    }

    #[inline]
    pub fn at(&mut self, number: usize) -> &mut EventDraft {
        &mut self.0[number]
    }

    pub fn named(&mut self, name: &str) -> &mut EventDraft {
        let number = self.intern(name);
        self.at(number)
    }

    fn append(&mut self, other: Events, threads: &[u32], metrics: &[u32]) {
        for (name, added) in other.0 {
            memory::reserve(&mut self.0, 1);
            let event = self.0.entry(name).or_default();
            event.join(&added.groups.join("|"));
            event.source = added.source.or(event.source.take());
            for (slot, column) in added.columns {
                let metric = metrics.get(slot.metric as usize).copied().unwrap_or(0);
                event.column(metric, slot.value_type).append(column, threads);
            }
        }
    }

    fn finish(self, threads: &[u32], metrics: &[u32], kind: impl Fn(&str, &[String]) -> EventKind) -> Vec<Event> {
        memory::claim(8 * threads.len());
        let all_threads: Arc<[u32]> = (0..threads.len() as u32).collect();
        let finish = |(id, (name, draft)): (usize, (String, EventDraft))| {
            memory::claim(128 * draft.columns.len());
            let mut columns: Vec<(Slot, Column)> = Vec::with_capacity(draft.columns.len());
            for (slot, column) in draft.columns {
                let previous = columns.last().map_or(&all_threads, |(_, previous)| previous.shared_threads());
                let column = column.finish(threads, [&all_threads, previous]);
                let metric = metrics.get(slot.metric as usize).copied().unwrap_or(0);
                columns.push((Slot::new(metric as usize, slot.value_type), column));
            }
            columns.sort_by_key(|&(slot, _)| slot);
            Event { kind: kind(&name, &draft.groups), name, id, groups: draft.groups, source: draft.source, columns }
        };
        let mut events = memory::collect(self.0.into_iter().enumerate().map(finish));
        events.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        events
    }
}

/// Makes a [`Trial`]. Threads, events and metrics come into being when first named; names are trimmed.
#[derive(Clone, Default)]
pub struct TrialBuilder {
    pub(super) origin: Origin,
    pub(super) threads: IndexSet<ThreadId, FxBuildHasher>,
    pub(super) metrics: Names,
    pub(super) events: Events,
    pub(super) user_events: Events,
    pub(super) metadata: metadata::Draft,
}

impl TrialBuilder {
    /// Sets one value, in place of any earlier one. `metric` matters only for inclusive and exclusive values.
    pub fn put(&mut self, thread: ThreadId, event: &str, metric: &str, value_type: ValueType, value: f64) {
        if value_type == ValueType::Metadata {
            return self.put_metadata(Some(thread), event, &value.to_string());
        }
        let thread = self.thread(thread);
        let metric = if value_type.has_metric() { self.metrics.intern(metric.trim()) } else { 0 };
        self.events_with(value_type).named(event.trim()).put(thread, metric, value_type, value);
    }

    /// Sets a field of one thread, or with `None` of the run.
    pub fn put_metadata(&mut self, thread: Option<ThreadId>, key: &str, value: &str) {
        let thread = thread.map(|thread| self.thread(thread));
        self.metadata.put(thread, key.trim(), value.trim());
    }

    /// Adds a timer if it is new, which gives it the next id, and puts it in `groups`, written as `A | B`.
    pub fn add_event(&mut self, event: &str, groups: &str) {
        self.events.named(event.trim()).join(groups);
    }

    /// Sets what [`Trial::name`] gives.
    pub fn set_name(&mut self, name: &str) {
        self.origin.name = name.into();
    }

    /// Sets what [`Trial::id`] gives.
    pub fn set_id(&mut self, id: i64) {
        self.origin.id = id;
    }

    /// Sets what [`Trial::original_threads`] gives.
    pub fn set_original_threads(&mut self, threads: usize) {
        self.origin.threads = threads;
    }

    /// Sorts the threads, events and metrics.
    pub fn finish(self) -> Trial {
        let (threads, thread_places) = sorted(self.threads);
        let (metrics, metric_places) = self.metrics.into_sorted();
        Trial::new(Contents {
            origin: Origin { threads: self.origin.threads.max(threads.len()), ..self.origin },
            threads,
            metrics: metrics.iter().map(|metric| metric.to_string()).collect(),
            events: self.events.finish(&thread_places, &metric_places, EventKind::of),
            user_events: self.user_events.finish(&thread_places, &[], |_, _| EventKind::UserEvent),
            metadata: self.metadata.finish(&thread_places),
            aliases: Default::default(),
        })
    }

    #[doc(hidden)]
    pub fn warn(&mut self, warning: String) {
        memory::claim(warning.len());
        memory::push(&mut self.origin.warnings, warning);
    }

    #[doc(hidden)]
    pub fn thread(&mut self, thread: ThreadId) -> u32 {
        memory::reserve(&mut self.threads, 1);
        self.threads.insert_full(thread).0 as u32
    }

    pub(super) fn events_with(&mut self, value_type: ValueType) -> &mut Events {
        if value_type.is_of_user_event() { &mut self.user_events } else { &mut self.events }
    }

    /// As if `other`'s calls had followed this one's.
    #[doc(hidden)]
    pub fn append(&mut self, other: TrialBuilder) {
        let threads = memory::collect(other.threads.into_iter().map(|thread| self.thread(thread)));
        let metrics: Vec<_> = other.metrics.iter().map(|metric| self.metrics.intern(metric)).collect();
        self.events.append(other.events, &threads, &metrics);
        self.user_events.append(other.user_events, &threads, &[]);
        self.metadata.append(other.metadata, &threads);
        other.origin.warnings.into_iter().for_each(|warning| self.warn(warning));
        self.origin.left_out.extend(other.origin.left_out);
        self.origin.is_in_taus_format |= other.origin.is_in_taus_format;
    }

    /// Starts from those of a trial's threads, by index, and events that are wanted.
    pub(super) fn from_part(
        trial: &Trial,
        has_thread: impl Fn(usize) -> bool,
        has_event: impl Fn(&Event) -> bool,
    ) -> Self {
        trial.claim_memory(8);
        let mut builder = TrialBuilder { origin: trial.origin().clone(), ..Self::default() };
        let ids = trial.threads().iter().enumerate();
        let threads: Vec<_> = ids.map(|(index, &id)| has_thread(index).then(|| builder.thread(id))).collect();
        trial.metrics().iter().for_each(|metric| _ = builder.metrics.intern(metric));
        for (events, drafts) in [(trial.events(), &mut builder.events), (trial.user_events(), &mut builder.user_events)]
        {
            for event in super::trial::by_id(events).into_iter().filter(|event| has_event(event)) {
                let draft = drafts.named(&event.name);
                draft.groups.clone_from(&event.groups);
                draft.source.clone_from(&event.source);
                for (slot, column) in &event.columns {
                    let kept = column.iter().filter_map(|(thread, value)| Some((threads[thread]?, value)));
                    kept.for_each(|(thread, value)| draft.column(slot.metric, slot.value_type).push(thread, value));
                }
            }
        }
        let kept = threads.iter().enumerate().filter(|(_, thread)| thread.is_some());
        for (old, new) in kept.map(|(old, &new)| (Some(old), new)).chain([(None, None)]) {
            trial.metadata(old).for_each(|(key, value)| builder.metadata.put(new, key, value));
        }
        builder
    }
}

impl From<&Trial> for TrialBuilder {
    /// Starts from a copy of the trial.
    fn from(trial: &Trial) -> Self {
        Self::from_part(trial, |_| true, |_| true)
    }
}
