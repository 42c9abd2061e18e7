//! The series that a trial offers for correlation.

use super::sparse::Sparse;
use crate::analysis::Error;
use crate::analysis::summary::flat_total;
use crate::{Event, EventKind, Trial, ValueType, is_derived, name};
use proftune_base::memory;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

/// One value of one event, or one metadata field, across threads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Series {
    /// The event, user event or field.
    pub event: String,
    /// Empty for the types without one, and `METADATA` for a field. In options, empty means time.
    pub metric: String,
    /// Which value.
    pub value_type: ValueType,
}

impl Series {
    /// Reads `EVENT[:METRIC][:TYPE]` or the name of a metadata field. The event can be given by its routine's name.
    ///
    /// A part left out is the first of its kind in `options`.
    pub fn parse(trial: &Trial, text: &str, options: &CorrelationOptions) -> Result<Self, Error> {
        let typed = text.rsplit_once(':').and_then(|(rest, word)| Some((rest, word.trim().parse::<ValueType>().ok()?)));
        let rest = typed.map_or(text, |(rest, _)| rest);
        let mut colons = rest.match_indices(':').map(|(at, _)| (&rest[..at], rest[at + 1..].trim()));
        let (event, metric) = colons
            .find(|(_, metric)| trial.metric_index(metric).is_some())
            .unwrap_or((rest, options.metrics.first().map_or("", String::as_str)));
        let usual = options.value_types.iter().copied().find(|&of| of != ValueType::Metadata).unwrap_or_default();
        let is_field = || trial.event(event).is_none() && fields(trial).contains(event);
        let value_type = typed.map_or_else(|| if is_field() { ValueType::Metadata } else { usual }, |typed| typed.1);
        Ok(Source::of(trial, &Series { event: event.into(), metric: metric.into(), value_type })?.series)
    }
}

/// A series, and where its values are.
pub struct Source<'a> {
    #[doc(hidden)]
    pub series: Series,
    /// `None` for metadata.
    event: Option<&'a Event>,
    metric: usize,
    /// For a field that the run as a whole lacks: the threads that have it, if they are few.
    holders: Option<Vec<usize>>,
    /// Series that are tied by definition share this.
    pub family: usize,
    /// The event's share of the run, which breaks ties.
    pub weight: f32,
}

/// Two fields say nothing about performance, so they are one family.
const FIELDS: usize = usize::MAX;
/// With a value on fewer threads than one in this many, a series is cheaper to work on without its zeros.
const SPARSE: usize = 32;

impl<'a> Source<'a> {
    #[doc(hidden)]
    pub fn of(trial: &'a Trial, series: &Series) -> Result<Self, Error> {
        if series.value_type == ValueType::Metadata {
            let missing = || Error::Argument(format!("there is no metadata field {:?}", series.event));
            let is_known =
                fields(trial).contains(&*series.event) || trial.metadata_value(None, &series.event).is_some();
            return is_known.then(|| Self::field(&series.event)).ok_or_else(missing);
        }
        let metric = trial.metric_with(series.value_type, Some(&*series.metric).filter(|metric| !metric.is_empty()))?;
        let event = trial.find_event(series.value_type, &series.event)?;
        let family = family(trial, event, &path_counts(trial));
        Ok(Source { family, ..Self::measured(trial, event, metric, series.value_type) })
    }

    #[doc(hidden)]
    pub fn measured(trial: &Trial, event: &'a Event, metric: usize, value_type: ValueType) -> Self {
        let name = if value_type.has_metric() { trial.metrics()[metric].clone() } else { String::new() };
        let series = Series { event: event.name().into(), metric: name, value_type };
        Source { series, event: Some(event), metric, holders: None, family: event.id(), weight: 0.0 }
    }

    fn field(key: &str) -> Self {
        let series =
            Series { event: key.into(), metric: ValueType::Metadata.name().into(), value_type: ValueType::Metadata };
        Source { series, event: None, metric: 0, holders: None, family: FIELDS, weight: 1.0 }
    }

    #[doc(hidden)]
    pub fn is_metadata(&self) -> bool {
        self.event.is_none()
    }

    /// Its values, if only a few threads have one.
    pub fn sparse(&self, trial: &Trial) -> Option<Sparse> {
        let (most, value_type) = (trial.threads().len() / SPARSE, self.series.value_type);
        let Some(event) = self.event else {
            return sparse_field(trial, &self.series.event, self.holders.as_ref()?, most);
        };
        let length = |metric, of| event.column(metric, of).map_or(0, |column| column.values().len());
        if length(self.metric, value_type).max(length(0, value_type.count())) >= most {
            return None;
        }
        let threads = event.callers(self.metric, value_type);
        memory::claim(32 * threads.len() + 128);
        let value = |&thread: &usize| event.value(thread, self.metric, value_type).unwrap_or(f64::NAN);
        let is_zero_elsewhere = value_type.adds_up() && !is_derived(&self.series.metric);
        Some(Sparse { values: threads.iter().map(value).collect(), threads, is_zero_elsewhere })
    }

    /// One for each thread; NaN where it is unknown.
    pub fn values(&self, trial: &Trial) -> Vec<f64> {
        let (threads, value_type) = (trial.threads().len(), self.series.value_type);
        memory::claim(48 * threads);
        let Some(event) = self.event else { return field_values(trial, &self.series.event) };
        let adds_up = value_type.adds_up() && !is_derived(&self.series.metric);
        if let Some(column) =
            event.column(self.metric, value_type).filter(|column| adds_up && column.values().len() == threads)
        {
            return column.values().into();
        }
        let mut values = vec![if adds_up { 0.0 } else { f64::NAN }; threads];
        event.callers(self.metric, value_type).into_iter().for_each(|thread| values[thread] = f64::NAN);
        event.called(self.metric, value_type).for_each(|(thread, value)| values[thread] = value);
        values
    }

    /// The fields that are numbers that vary, and not just labels of processes or moments.
    pub fn numeric_fields(trial: &Trial) -> impl Iterator<Item = Self> {
        let is_label = |key: &str| {
            let key = key.to_lowercase();
            key.contains("timestamp")
                || key.split(|c: char| !c.is_alphanumeric()).any(|word| ["pid", "ppid", "tid"].contains(&word))
        };
        // The least and greatest value of each field, or `None` once one is not a number; and its first threads.
        let (mut ranges, most) =
            (BTreeMap::<&str, (Option<(f64, f64)>, Vec<usize>)>::new(), trial.threads().len() / SPARSE);
        for thread in 0..trial.threads().len() {
            for (key, text) in trial.metadata(Some(thread)) {
                let (range, holders) = ranges.entry(key).or_insert_with(|| {
                    memory::claim(512 + key.len());
                    (
                        trial.metadata_value(None, key).unwrap_or(text).parse().ok().map(|number| (number, number)),
                        Vec::new(),
                    )
                });
                *range = range
                    .and_then(|(least, most)| text.parse().ok().map(|number| (least.min(number), most.max(number))));
                if range.is_some() && holders.len() < most {
                    memory::push(holders, thread);
                }
            }
        }
        memory::claim(512 * ranges.len());
        let varying = ranges.into_iter().filter(|(_, (range, _))| range.is_some_and(|(least, most)| least < most));
        varying.filter(move |(key, _)| !is_label(key)).map(move |(key, (_, holders))| {
            let is_rare = holders.len() < most && trial.metadata_value(None, key).is_none();
            Source { holders: is_rare.then_some(holders), ..Self::field(key) }
        })
    }
}

/// As [`field_values`], on the threads that have a value, if they are fewer than `most`.
fn sparse_field(trial: &Trial, key: &str, holders: &[usize], most: usize) -> Option<Sparse> {
    let process = |thread: usize| trial.threads().get(thread).map(|id| (id.node, id.context));
    let own = |thread: usize| trial.value(thread, key, "", ValueType::Metadata);
    let mut field = Sparse { threads: Vec::new(), values: Vec::new(), is_zero_elsewhere: false };
    for of_process in holders.chunk_by(|&a, &b| process(a) == process(b)) {
        let first = of_process[0];
        for thread in (first..).take_while(|&thread| process(thread) == process(first)).take(most) {
            memory::push(&mut field.threads, thread);
            memory::push(&mut field.values, own(thread).or(own(first)).unwrap_or(f64::NAN));
        }
    }
    Some(field).filter(|field| field.threads.len() < most)
}

/// A process's fields are often recorded on its first thread alone.
fn field_values(trial: &Trial, key: &str) -> Vec<f64> {
    let mut earlier = None;
    let value = |(thread, id): (usize, &crate::ThreadId)| {
        let process = (id.node, id.context);
        let own = trial.value(thread, key, "", ValueType::Metadata);
        earlier = earlier.filter(|&(of, _)| of == process).or(own.map(|value| (process, value)));
        own.or(earlier.map(|(_, value)| value)).unwrap_or(f64::NAN)
    };
    trial.threads().iter().enumerate().map(value).collect()
}

/// Those that differ between threads.
fn fields(trial: &Trial) -> BTreeSet<&str> {
    let keys = (0..trial.threads().len()).flat_map(|thread| trial.metadata(Some(thread))).map(|(key, _)| key);
    let mut fields = BTreeSet::new();
    keys.for_each(|key| memory::claim(if fields.insert(key) { 64 } else { 0 }));
    fields
}

/// How many call paths end in each event, and how many contexts each user event has.
fn path_counts(trial: &Trial) -> FxHashMap<&str, usize> {
    trial.claim_memory(96);
    let mut counts = FxHashMap::default();
    for path in trial.events().iter().filter(|event| event.kind() == EventKind::CallPath) {
        *counts.entry(trial.full_name(name::leaf(path.name()))).or_default() += 1;
    }
    for (whole, _) in trial.user_events().iter().filter_map(|event| event.name().split_once(" : ")) {
        *counts.entry(whole).or_default() += 1;
    }
    counts
}

/// An event's only call path is that event over again.
fn family(trial: &Trial, event: &Event, path_counts: &FxHashMap<&str, usize>) -> usize {
    let leaf = trial.full_name(name::leaf(event.name()));
    match event.kind() {
        EventKind::UserEvent => {
            let whole = event
                .name()
                .split_once(" : ")
                .map(|(whole, _)| whole)
                .filter(|whole| path_counts.get(whole) == Some(&1));
            trial.events().len()
                + whole.and_then(|whole| trial.event_with(ValueType::UserEventCount, whole)).unwrap_or(event).id()
        }
        EventKind::CallPath if path_counts.get(leaf) == Some(&1) => trial.event(leaf).unwrap_or(event).id(),
        _ => event.id(),
    }
}

/// In order of name, with metadata last.
pub fn all<'a>(trial: &'a Trial, options: &CorrelationOptions) -> Result<Vec<Source<'a>>, Error> {
    let usual = [ValueType::Exclusive, ValueType::Metadata];
    let value_types =
        BTreeSet::from_iter(if options.value_types.is_empty() { &usual } else { &options.value_types[..] });
    let mut slots = BTreeSet::new();
    for &value_type in value_types.iter().copied().filter(|&&value_type| value_type != ValueType::Metadata) {
        let names = options.metrics.iter().map(|name| Some(name.as_str()));
        for name in names.chain(options.metrics.is_empty().then_some(None)) {
            slots.insert((trial.metric_with(value_type, name)?, value_type));
        }
    }
    let time = trial.choose_metric(None).unwrap_or(0);
    let (total, path_counts, mut sources) =
        (flat_total(trial, time, ValueType::Exclusive), path_counts(trial), Vec::new());
    for event in trial.events().iter().chain(trial.user_events()) {
        let (family, is_user_event) = (family(trial, event, &path_counts), event.kind() == EventKind::UserEvent);
        let is_repeat = family != event.id() + if is_user_event { trial.events().len() } else { 0 }
            || event.kind() == EventKind::Derived;
        for &(metric, value_type) in
            slots.iter().filter(|&&(metric, value_type)| event.column(metric, value_type).is_some())
        {
            let cost = if value_type == ValueType::Inclusive { value_type } else { ValueType::Exclusive };
            let share = if total > 0.0 { (event.sum(time, cost) / total).max(0.0) } else { 0.0 };
            if (options.trivial || !is_repeat) && (is_user_event || share >= options.min_share) {
                memory::claim(event.name().len() + 128);
                memory::push(
                    &mut sources,
                    Source { family, weight: share as f32, ..Source::measured(trial, event, metric, value_type) },
                );
            }
        }
    }
    if value_types.contains(&ValueType::Metadata) {
        Source::numeric_fields(trial).for_each(|field| memory::push(&mut sources, field));
    }
    Ok(sources)
}

/// Which series to correlate, and how.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CorrelationOptions {
    /// None means time, or else the first metric.
    pub metrics: Vec<String>,
    /// None means exclusive values and numeric metadata.
    pub value_types: Vec<ValueType>,
    /// Pairs this series with each of the others, or with `comparison` alone.
    pub baseline: Option<Series>,
    /// Pairs each of the others with this series.
    pub comparison: Option<Series>,
    /// Correlates ranks. The line is still fitted to the values.
    pub spearman: bool,
    /// Keeps the pairs within one event, and the call paths that only repeat an event.
    pub trivial: bool,
    /// Leaves out the events with less than this fraction of the run's time, exclusive or inclusive as the series is.
    pub min_share: f64,
    /// How many pairs to list; by default 20.
    pub top: Option<usize>,
}
