//! The finished table, and the ways of looking things up in it.

use super::metadata::Metadata;
use super::metric::TIME_SUFFIX;
use super::read::table_units;
use super::{Column, Error, Event, MetricRole, ThreadId, ValueType, name};
use proftune_base::memory;
use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

/// What a trial says of itself, and passes on to those made from it.
#[derive(Clone, Debug, Default)]
pub(super) struct Origin {
    pub name: String,
    pub id: i64,
    pub source: Option<PathBuf>,
    pub threads: usize,
    pub warnings: Vec<String>,
    pub left_out: Vec<String>,
    /// Those that made it from a larger trial, in words.
    pub filters: Vec<String>,
    pub is_in_taus_format: bool,
}

/// Which run a result is of, and why it may not be the whole of that run.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct Provenance {
    pub name: String,
    pub caveats: Vec<String>,
}

#[derive(Debug)]
pub(super) struct Contents {
    pub origin: Origin,
    pub threads: Vec<ThreadId>,
    pub metrics: Vec<String>,
    pub events: Vec<Event>,
    pub user_events: Vec<Event>,
    pub metadata: Metadata,
    /// Of the events, and of the user events.
    pub aliases: [Aliases; 2],
}

/// One run's measurements: threads × events × metrics. It never changes, and a clone shares it.
///
/// Threads are named by their index in [`threads`](Self::threads). Times are in microseconds.
#[derive(Clone, Debug)]
pub struct Trial(Arc<Contents>);

impl Trial {
    pub(super) fn new(contents: Contents) -> Self {
        Trial(Arc::new(contents))
    }

    /// Only while the trial has no clone.
    #[doc(hidden)]
    pub fn set_warnings(&mut self, warnings: Vec<String>) {
        Arc::get_mut(&mut self.0).into_iter().for_each(|contents| contents.origin.warnings.clone_from(&warnings));
    }

    /// Only while the trial has no clone.
    pub(super) fn note_filter(&mut self, filter: &str) {
        Arc::get_mut(&mut self.0).into_iter().for_each(|contents| contents.origin.filters.push(filter.into()));
    }

    #[doc(hidden)]
    pub fn provenance(&self) -> Provenance {
        let Origin { name, warnings, left_out, filters, .. } = self.origin();
        let filters = filters.iter().map(|filter| format!("filtered to {filter}"));
        let caveats =
            filters.chain(left_out.iter().map(|loss| format!("left out: {loss}"))).chain(warnings.iter().cloned());
        Provenance { name: name.clone(), caveats: caveats.collect() }
    }

    /// Claims the memory for work that takes `per_event` bytes for each event, and a few numbers for each thread.
    #[doc(hidden)]
    pub fn claim_memory(&self, per_event: usize) {
        memory::claim(per_event * (self.events().len() + self.user_events().len()) + 192 * self.threads().len());
    }

    pub(super) fn origin(&self) -> &Origin {
        &self.0.origin
    }

    /// That of its file or folder, unless a builder set one.
    pub fn name(&self) -> &str {
        &self.0.origin.name
    }

    /// A number for the caller's own use; 0 unless a builder set it.
    pub fn id(&self) -> i64 {
        self.0.origin.id
    }

    /// What it was read from.
    pub fn source(&self) -> Option<&Path> {
        self.0.origin.source.as_deref()
    }

    /// The number of threads before any filter.
    pub fn original_threads(&self) -> usize {
        self.0.origin.threads
    }

    /// What was odd about the files, though they loaded.
    pub fn warnings(&self) -> &[String] {
        &self.0.origin.warnings
    }

    /// What salvaging could not load, and why.
    pub fn left_out(&self) -> &[String] {
        &self.0.origin.left_out
    }

    /// Sorted.
    pub fn threads(&self) -> &[ThreadId] {
        &self.0.threads
    }

    /// Sorted.
    pub fn metrics(&self) -> &[String] {
        &self.0.metrics
    }

    /// Timers, call paths and samples, sorted by name.
    pub fn events(&self) -> &[Event] {
        &self.0.events
    }

    /// Sorted by name.
    pub fn user_events(&self) -> &[Event] {
        &self.0.user_events
    }

    /// The fields of one thread, or with `None` those of the run, sorted by key.
    pub fn metadata(&self, thread: Option<usize>) -> impl Iterator<Item = (&str, &str)> {
        self.0.metadata.fields(thread)
    }

    /// A field of one thread, or failing that of the run.
    pub fn metadata_value(&self, thread: Option<usize>, key: &str) -> Option<&str> {
        self.0.metadata.get(thread, key).or_else(|| self.0.metadata.get(None, key))
    }

    /// The metric that measures time, or cache misses, or whatever the role is.
    pub fn metric_for(&self, role: MetricRole) -> Option<&str> {
        role.find(self.metrics())
    }

    /// Finds `f [THROTTLED]` when asked for `f`, and overlooks runs of spaces.
    pub fn event(&self, name: &str) -> Option<&Event> {
        self.event_with(ValueType::Exclusive, name)
    }

    /// One value across threads. `metric` matters only for inclusive and exclusive values.
    pub fn column(&self, event: &str, metric: &str, value_type: ValueType) -> Option<&Column> {
        let metric = if value_type.has_metric() { self.metric_index(metric)? } else { 0 };
        self.event_with(value_type, event)?.column(metric, value_type)
    }

    /// One value, or `None` if the thread has none.
    pub fn value(&self, thread: usize, event: &str, metric: &str, value_type: ValueType) -> Option<f64> {
        match value_type {
            ValueType::Metadata => self.metadata_value(Some(thread), event)?.parse().ok(),
            _ => self.column(event, metric, value_type)?.get(thread),
        }
    }

    /// The event with the greatest inclusive time on any thread, and that time. A tie goes to the first seen.
    ///
    /// Without a time metric, the first metric stands in.
    pub fn main_event(&self) -> Option<(&Event, f64)> {
        let metric = self.choose_metric(None).ok()?;
        let peaks = self.events().iter().filter(|event| !event.is_path()).filter_map(|event| {
            let values = event.column(metric, ValueType::Inclusive)?.values().iter().copied();
            Some((event, values.filter(|value| value.is_finite()).reduce(f64::max)?))
        });
        peaks.max_by(|a, b| a.1.total_cmp(&b.1).then(b.0.id().cmp(&a.0.id())))
    }

    /// The events or user events by one thread's value, or with `None` by the sum over threads. The greatest is first.
    pub fn sorted_events(
        &self,
        thread: Option<usize>,
        metric: Option<&str>,
        value_type: ValueType,
    ) -> Result<Vec<(&Event, f64)>, Error> {
        let metric = self.metric_with(value_type, metric)?;
        let value = |event: &Event| match thread {
            Some(thread) => event.value(thread, metric, value_type).unwrap_or(0.0),
            None => event.sum(metric, value_type),
        };
        memory::catch(|| {
            self.claim_memory(48);
            Ok::<_, Error>(())
        })?;
        let mut events: Vec<_> = self.events_with(value_type).iter().map(|event| (event, value(event))).collect();
        events.sort_by(|a, b| a.1.is_nan().cmp(&b.1.is_nan()).then(b.1.total_cmp(&a.1)));
        Ok(events)
    }

    /// The name of the event that a frame stands for. A call path does not mark its frames as throttled.
    #[doc(hidden)]
    pub fn full_name<'a>(&'a self, frame: &'a str) -> &'a str {
        self.event(frame).map_or(frame, Event::name)
    }

    #[doc(hidden)]
    pub fn events_with(&self, value_type: ValueType) -> &[Event] {
        match value_type {
            ValueType::Metadata => &[],
            _ if value_type.is_of_user_event() => self.user_events(),
            _ => self.events(),
        }
    }

    #[doc(hidden)]
    pub fn event_with(&self, value_type: ValueType, name: &str) -> Option<&Event> {
        let events = Some(self.events_with(value_type)).filter(|events| !events.is_empty())?;
        self.0.aliases[usize::from(value_type.is_of_user_event())].find(events, name)
    }

    /// The metric that a person means by `name`: in any letter case, or as a table spelt it before its unit was
    /// converted.
    pub fn metric_named(&self, name: &str) -> Option<&str> {
        self.metric_index(name).map(|index| self.metrics()[index].as_str())
    }

    /// The place of [`metric_named`](Self::metric_named).
    #[doc(hidden)]
    pub fn metric_index(&self, name: &str) -> Option<usize> {
        let exact = self.metrics().binary_search_by_key(&name, String::as_str).ok();
        let loose = |name: &str| self.metrics().iter().position(|metric| metric.eq_ignore_ascii_case(name));
        exact
            .or_else(|| loose(name))
            .or_else(|| loose(&table_units::converted_name(name, None)))
            .or_else(|| loose(&format!("{name}{TIME_SUFFIX}")))
    }

    /// The metric named, or else time, or else the first.
    #[doc(hidden)]
    pub fn choose_metric(&self, name: Option<&str>) -> Result<usize, Error> {
        let measured = || self.metrics().iter().find(|metric| !super::is_derived(metric)).or(self.metrics().first());
        let name = name.or(self.metric_for(MetricRole::Time)).or(measured().map(String::as_str));
        let name = name.ok_or_else(|| Error::Argument("the profile has no metric".into()))?;
        self.metric_index(name).ok_or_else(|| {
            Error::Argument(format!("there is no metric {name:?}; the profile has {}", self.metrics().join(", ")))
        })
    }

    /// As [`choose_metric`](Self::choose_metric), for the types that have one.
    #[doc(hidden)]
    pub fn metric_with(&self, value_type: ValueType, name: Option<&str>) -> Result<usize, Error> {
        if value_type.has_metric() { self.choose_metric(name) } else { Ok(0) }
    }
}

/// Events by their names with runs of spaces as one, and also without the mark of throttling. Made when first needed.
#[derive(Debug, Default)]
pub(super) struct Aliases(OnceLock<FxHashMap<String, usize>>);

impl Aliases {
    fn find<'a>(&self, events: &'a [Event], wanted: &str) -> Option<&'a Event> {
        let aliases = || {
            let renamed = events.iter().filter(|event| event.is_throttled() || event.name().contains("  "));
            memory::claim(renamed.map(|event| 2 * (128 + event.name().len())).sum());
            let named = |trim: fn(&str) -> &str| {
                let all =
                    events.iter().enumerate().map(move |(index, event)| (name::collapsed(trim(event.name())), index));
                all.filter(|(alias, index)| alias != events[*index].name()).map(|(alias, index)| (alias.into(), index))
            };
            named(|name| name.trim_end_matches("[THROTTLED]")).chain(named(|name| name)).collect()
        };
        let exact = |name: &str| events.binary_search_by_key(&name, Event::name).ok();
        let loose = |name: &str| exact(name).or_else(|| self.0.get_or_init(aliases).get(name).copied());
        exact(wanted).or_else(|| loose(&name::collapsed(wanted))).map(|index| &events[index])
    }
}

pub(super) fn by_id(events: &[Event]) -> Vec<&Event> {
    let mut events: Vec<_> = events.iter().collect();
    events.sort_unstable_by_key(|event| event.id());
    events
}
