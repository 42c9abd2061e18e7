//! What changed between two runs, or two sets of repeated runs.

use super::Error;
use super::matching::match_events;
use crate::{Provenance, Trial, is_time};
use proftune_base::memory;
use proftune_base::numeric::{Centre, welch_p_value};

/// The chance of a false alarm for the total, and the share of false ones among the events called significant.
const LEVEL: f64 = 0.05;

/// What to compare.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ComparisonOptions {
    /// By default time, or else the first metric that all runs have.
    pub metric: Option<String>,
    /// The fraction by which the total may grow before [`Comparison::failed`] is set.
    pub fail_above: Option<f64>,
    /// How many events to list; by default all.
    pub top: Option<usize>,
}

/// Which side has an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Status {
    Both,
    New,
    Vanished,
}

impl Status {
    /// Its word in JSON and CSV.
    pub fn name(self) -> &'static str {
        ["both", "new", "vanished"][self as usize]
    }
}

/// One event's exclusive value before and after: the mean over threads, and over repeated runs.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Change {
    /// Empty for the total.
    pub event: String,
    pub status: Status,
    pub before: f64,
    pub after: f64,
    /// From Welch's t-test, if each side has two runs or more.
    pub p_value: Option<f64>,
    /// At 5%; among the events, by Benjamini and Hochberg's procedure.
    pub significant: Option<bool>,
}

/// Two sides compared.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Comparison {
    /// As the first run calls it.
    pub metric: String,
    /// How many runs are before, and how many after.
    pub runs: [usize; 2],
    /// The longest thread's time; for a counter, the mean over threads.
    pub total: Change,
    /// By the size of the change, either way.
    pub events: Vec<Change>,
    /// How many more there are.
    pub unlisted: usize,
    /// The run's fields that differ between the sides and not within one: key, before and after.
    pub metadata: Vec<[String; 3]>,
    /// The total grew by more than was allowed, and not, as far as repeated runs can tell, by chance.
    pub failed: bool,
    /// Those before, then those after.
    #[doc(hidden)]
    pub inputs: Vec<Provenance>,
}

impl Comparison {
    #[doc(hidden)]
    pub fn is_time(&self) -> bool {
        is_time(&self.metric)
    }
}

/// Compares the runs `after` with the runs `before`.
pub fn compare(before: &[Trial], after: &[Trial], options: &ComparisonOptions) -> Result<Comparison, Error> {
    memory::catch(|| comparison(before, after, options))
}

fn comparison(before: &[Trial], after: &[Trial], options: &ComparisonOptions) -> Result<Comparison, Error> {
    if before.is_empty()
        || after.is_empty()
        || options.fail_above.is_some_and(|fraction| fraction.is_nan() || fraction < 0.0)
    {
        return Err(Error::Argument("a comparison needs a run on each side, and a limit that is not negative".into()));
    }
    let matched = match_events(&Vec::from_iter(before.iter().chain(after)), options.metric.as_deref())?;
    memory::claim(192 * matched.rows.len());
    let change = |event: String, values: &[Option<f64>]| {
        let sides = [&values[..before.len()], &values[before.len()..]];
        let status = match sides.map(|side| side.iter().any(Option::is_some)) {
            [false, _] => Status::New,
            [_, false] => Status::Vanished,
            _ => Status::Both,
        };
        let [old, new] = sides.map(|side| Vec::from_iter(side.iter().map(|value| value.unwrap_or(0.0))));
        let p_value = welch_p_value(&old, &new);
        let (before, after) = (Centre::of(&old).mean(), Centre::of(&new).mean());
        Change { event, status, before, after, p_value, significant: p_value.map(|p| p <= LEVEL) }
    };
    // Few repeats make a weak test, so it is enough that every run after is too far above every run before.
    let (old, new) = matched.totals.split_at(before.len());
    let least_growth = new.iter().copied().fold(f64::MAX, f64::min) / old.iter().copied().fold(0.0, f64::max) - 1.0;
    let total = change(String::new(), &Vec::from_iter(matched.totals.into_iter().map(Some)));
    let mut events = Vec::from_iter(matched.rows.into_iter().map(|row| {
        let values = row.values(before.len() + after.len());
        change(row.event, &values)
    }));
    let mut p_values = Vec::from_iter(events.iter().filter_map(|change| change.p_value));
    p_values.sort_by(f64::total_cmp);
    let bar = p_values.iter().enumerate().rfind(|&(place, &p)| p <= LEVEL * (place + 1) as f64 / p_values.len() as f64);
    events
        .iter_mut()
        .for_each(|change| change.significant = change.p_value.map(|p| bar.is_some_and(|(_, &bar)| p <= bar)));
    events.sort_by(|a, b| (b.after - b.before).abs().total_cmp(&(a.after - a.before).abs()));
    let is_likely = total.p_value.is_none_or(|two_sided| two_sided / 2.0 <= LEVEL);
    let growth = if is_likely { total.after / total.before - 1.0 } else { least_growth };
    Ok(Comparison {
        metric: matched.metric,
        runs: [before.len(), after.len()],
        failed: options.fail_above.is_some_and(|fraction| growth > fraction + 1e-12),
        unlisted: events.drain(options.top.unwrap_or(usize::MAX).min(events.len())..).count(),
        metadata: differing_fields(before, after),
        inputs: before.iter().chain(after).map(Trial::provenance).collect(),
        total,
        events,
    })
}

fn differing_fields(before: &[Trial], after: &[Trial]) -> Vec<[String; 3]> {
    let common = |runs: &[Trial], key: &str| {
        let first = runs[0].metadata_value(None, key)?;
        runs.iter().all(|run| run.metadata_value(None, key) == Some(first)).then(|| first.to_owned())
    };
    let is_of_the_moment = |key: &str| {
        ["timestamp", "local time", "utc time", "pid", "tid", "process id", "thread id"]
            .iter()
            .any(|end| key.to_lowercase().ends_with(end))
    };
    let keys = before[0].metadata(None).map(|(key, _)| key).filter(|key| !is_of_the_moment(key));
    let threads = [before, after].map(|runs| runs[0].threads().len().to_string());
    let fields = keys.filter_map(|key| Some([key.into(), common(before, key)?, common(after, key)?]));
    [["threads".into(), threads[0].clone(), threads[1].clone()]]
        .into_iter()
        .chain(fields)
        .filter(|[_, before, after]| before != after)
        .collect()
}
