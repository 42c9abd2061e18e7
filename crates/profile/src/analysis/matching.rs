//! Lines up the events of several runs, though their addresses and line numbers moved.

use super::Error;
use super::summary::flat_total;
use crate::{Event, MetricRole, Trial, ValueType, group, is_derived, is_time, name};
use indexmap::IndexMap;
use proftune_base::memory;

/// The metric of runs that have none in common.
const SHARE: &str = "percent of the run";

/// One event across the runs.
pub struct Row {
    /// As the last run that has it spells it.
    pub event: String,
    /// The runs that have it, each with the mean over threads of its exclusive value.
    cells: Vec<(usize, f64)>,
}

impl Row {
    /// By run. They are not kept so, since each of many runs may have events of its own.
    pub fn values(&self, runs: usize) -> Vec<Option<f64>> {
        let mut values = vec![None; runs];
        self.cells.iter().for_each(|&(run, value)| values[run] = Some(value));
        values
    }
}

pub struct Matched {
    /// The first run's name for it.
    pub metric: String,
    /// By run: the longest thread's time, or for a counter the mean over threads.
    pub totals: Vec<f64>,
    pub rows: Vec<Row>,
}

impl Matched {
    /// Adds a row for what each total has beyond its events, which are means, if that is ever 2% of it.
    pub fn add_lag(&mut self, event: &str) {
        let mut lags = self.totals.clone();
        self.rows.iter().flat_map(|row| &row.cells).for_each(|&(run, value)| lags[run] -= value);
        if lags.iter().zip(&self.totals).any(|(lag, total)| *lag > 0.02 * total) {
            self.rows.push(Row {
                event: event.into(),
                cells: lags.into_iter().map(|lag| lag.max(0.0)).enumerate().collect(),
            });
        }
    }
}

/// Each run's index of the metric named, or else of its clock, or else of the first that all have.
fn common_metric(runs: &[&Trial], named: Option<&str>) -> Result<Vec<usize>, Error> {
    let in_all = |name: &str| runs.iter().map(|run| run.metric_index(name)).collect::<Option<Vec<_>>>();
    let clock = |run: &&Trial| run.metric_index(run.metric_for(MetricRole::Time).filter(|name| is_time(name))?);
    let shared = |role: Option<MetricRole>| match role {
        Some(role) => in_all(runs[0].metric_for(role)?),
        None => runs[0].metrics().iter().filter(|name| !is_derived(name)).find_map(|name| in_all(name)),
    };
    let by_role = |role| runs.iter().map(|run| run.metric_index(run.metric_for(role)?)).collect::<Option<Vec<_>>>();
    let found = match named {
        Some(name) => in_all(name),
        None => shared(Some(MetricRole::Time))
            .or_else(|| runs.iter().map(clock).collect())
            .or_else(|| [MetricRole::Cycles, MetricRole::Instructions].into_iter().find_map(by_role))
            .or(shared(None)),
    };
    found.ok_or_else(|| {
        let mut lists = Vec::from_iter(runs.iter().map(|run| (run.name(), run.metrics().join(", "))));
        lists.dedup_by(|a, b| a.1 == b.1);
        let lists =
            Vec::from_iter(lists.iter().take(5).map(|(run, metrics)| format!("{run} has {metrics}"))).join("; ");
        let problem = named.map_or("the runs have no metric in common".into(), |name| {
            format!("not every run has the metric {name:?}")
        });
        Error::Argument(format!("{problem}: {lists}"))
    })
}

/// The name without what changes from build to build.
fn identity(event: &Event) -> String {
    let name = event.name().trim_end_matches("[THROTTLED]");
    let name = name::split_location(name).map_or(name.into(), |(before, _, after)| format!("{before} {after}"));
    let mut pieces = name.split("0x");
    let first = pieces.next().unwrap_or_default();
    let masked =
        [first].into_iter().chain(pieces.map(|piece| piece.trim_start_matches(|c: char| c.is_ascii_hexdigit())));
    name::collapsed(&Vec::from_iter(masked).join("0x")).into()
}

/// What is left of a routine's name in every tool's spelling: without types, letter case, Fortran's marks, MPI's second
/// name or the compiler's suffixes.
#[doc(hidden)]
pub fn routine_identity(name: &str) -> String {
    let name = proftune_symbols::demangle(name::routine(name.trim_end_matches("[THROTTLED]"))).to_lowercase();
    let copies = [".constprop", ".isra", ".part.", ".cold", ".lto_priv"];
    let name = &name[..copies.iter().filter_map(|mark| name.find(mark)).min().unwrap_or(name.len())];
    group::without_profiling_prefix(name).trim_end_matches('_').into()
}

fn identity_across_tools(event: &Event) -> String {
    let name = routine_identity(event.name());
    // cProfile leaves out a function's class.
    let is_python = event.groups().iter().any(|own| own == group::PYTHON);
    if is_python { name.rsplit('.').next().unwrap_or_default().into() } else { name }
}

/// The longest thread's time, or for a counter the mean over threads.
pub fn run_total(run: &Trial, metric: usize) -> f64 {
    let mut by_thread = vec![0.0; run.threads().len()];
    let columns = run
        .events()
        .iter()
        .filter(|event| event.kind().is_flat())
        .filter_map(|event| event.column(metric, ValueType::Exclusive));
    columns
        .flat_map(|column| column.iter())
        .filter(|(_, value)| value.is_finite())
        .for_each(|(thread, value)| by_thread[thread] += value);
    let is_clock = run.metric_for(MetricRole::Time) == Some(&run.metrics()[metric]) || is_time(&run.metrics()[metric]);
    if is_clock {
        by_thread.into_iter().fold(0.0, f64::max)
    } else {
        by_thread.iter().sum::<f64>() / by_thread.len() as f64
    }
}

/// Events that share an identity, such as a routine's loops, pair off in the order of the source. If the runs have
/// different numbers of them, those with the very same name pair off where all do, and otherwise they are pooled.
pub fn match_events<'a>(runs: &[&'a Trial], metric: Option<&str>) -> Result<Matched, Error> {
    let is_one_tool = runs.windows(2).all(|pair| pair[0].named_profiler() == pair[1].named_profiler());
    // Instructions and samples cannot be set against time, but the routines' shares of them can.
    let (metrics, is_by_share) = match common_metric(runs, metric) {
        Err(_) if !is_one_tool && metric.is_none() => {
            (runs.iter().map(|run| run.choose_metric(None)).collect::<Result<_, _>>()?, true)
        }
        common => (common?, false),
    };
    let divisors = Vec::from_iter(runs.iter().zip(&metrics).map(|(run, &metric)| match is_by_share {
        true => flat_total(run, metric, ValueType::Exclusive) / 100.0,
        false => run.threads().len() as f64,
    }));
    let identity = if is_one_tool { identity } else { identity_across_tools };
    let mut groups = IndexMap::<String, Vec<(usize, &Event)>>::new();
    for (place, run) in runs.iter().enumerate() {
        for event in run.events().iter().filter(|event| {
            event.kind().is_flat() && event.called(metrics[place], ValueType::Exclusive).next().is_some()
        }) {
            memory::claim(192 + event.name().len());
            memory::reserve(&mut groups, 1);
            memory::push(groups.entry(identity(event)).or_default(), (place, event));
        }
    }
    let by_run = |group: Vec<(usize, &'a Event)>| {
        let mut by_run = vec![Vec::new(); runs.len()];
        memory::claim(256 * group.len());
        group.into_iter().for_each(|(place, event)| by_run[place].push(event));
        // At worst, each namesake gets a row of its own.
        memory::claim(64 * runs.len() * by_run.iter().map(Vec::len).max().unwrap_or(0));
        by_run
    };
    let row = |by_run: Vec<Vec<&Event>>| {
        let mean = |(place, events): (usize, &Vec<&Event>)| {
            let sums = events.iter().map(|event| event.sum(metrics[place], ValueType::Exclusive));
            sums.reduce(|a, b| a + b).map(|sum| (place, sum / divisors[place]))
        };
        let latest = by_run.iter().rfind(|events| !events.is_empty()).map_or(&[][..], Vec::as_slice);
        memory::claim(128 + latest.first().map_or(0, |event| event.name().len()));
        let others = if latest.len() > 1 { format!(" and {} alike", latest.len() - 1) } else { String::new() };
        Row {
            event: format!("{}{others}", latest.first().map_or("", |event| event.name())),
            cells: memory::collect(by_run.iter().enumerate().filter_map(mean)),
        }
    };
    let rows = memory::collect(groups.into_values().map(by_run).flat_map(split_by_file).flat_map(pair_off).map(row));
    runs.iter().for_each(|run| run.claim_memory(0));
    if is_by_share {
        return Ok(Matched { metric: SHARE.into(), totals: vec![100.0; runs.len()], rows });
    }
    let totals = runs.iter().zip(&metrics).map(|(run, &metric)| run_total(run, metric)).collect();
    Ok(Matched { metric: runs[0].metrics()[metrics[0]].clone(), totals, rows })
}

fn file(event: &Event) -> Option<&str> {
    event.location()?.file.rsplit('/').next()
}

/// Namesakes in a file that every run has match only each other. The rest may have moved between files.
fn split_by_file(by_run: Vec<Vec<&Event>>) -> Vec<Vec<Vec<&Event>>> {
    let mut parts = IndexMap::<_, Vec<Vec<&Event>>>::new();
    for (place, event) in
        by_run.iter().enumerate().flat_map(|(place, events)| events.iter().map(move |&event| (place, event)))
    {
        parts.entry(file(event)).or_insert_with(|| vec![Vec::new(); by_run.len()])[place].push(event);
    }
    let is_in_all =
        |part: &Vec<Vec<&Event>>| part.iter().zip(&by_run).all(|(own, all)| own.is_empty() == all.is_empty());
    let (settled, moved): (Vec<_>, Vec<_>) = parts.into_values().partition(is_in_all);
    let together =
        || (0..by_run.len()).map(|place| moved.iter().flat_map(|part| part[place].iter().copied()).collect()).collect();
    settled.into_iter().chain((!moved.is_empty()).then(together)).collect()
}

/// From each run's events of one identity, to rows that each hold some events of each run.
fn pair_off(mut by_run: Vec<Vec<&Event>>) -> Vec<Vec<Vec<&Event>>> {
    fn in_source(event: &Event) -> (Option<(Option<&str>, u32)>, usize, &str) {
        (event.location().map(|at| (at.file.rsplit('/').next(), at.line)), event.name().len(), event.name())
    }
    by_run.iter_mut().for_each(|events| events.sort_by_cached_key(|event| in_source(event)));
    let fullest = by_run.iter().max_by_key(|events| events.len()).cloned().unwrap_or_default();
    if by_run.iter().all(|events| events.is_empty() || events.len() == fullest.len()) {
        return (0..fullest.len())
            .map(|place| by_run.iter().map(|events| Vec::from_iter(events.get(place).copied())).collect())
            .collect();
    }
    let mut by_name = IndexMap::<_, Vec<Vec<&Event>>>::from_iter(
        fullest.iter().map(|event| (event.name(), vec![Vec::new(); by_run.len()])),
    );
    for (place, event) in
        by_run.iter().enumerate().flat_map(|(place, events)| events.iter().map(move |&event| (place, event)))
    {
        let Some(row) = by_name.get_mut(event.name()) else { return vec![by_run.clone()] };
        row[place].push(event);
    }
    by_name.into_values().collect()
}
