//! Tables whose columns have the names that people use, such as `rank,region,time`.

use super::fault::{number, quoted};
use super::table::{COLUMNS, Table, UNIT, VALUE, agreed_unit, column_named, unit_in_heading};
use super::table_units::{converted_name, in_name};
use crate::is_time;

const RANKS: [&str; 8] = ["rank", "mpirank", "process", "proc", "pe", "task", "image", "node"];
const THREADS: [&str; 4] = ["thread", "threadid", "tid", "ompthread"];
const EVENTS: [&str; 12] = [
    "event", "region", "routine", "function", "func", "timer", "kernel", "section", "phase", "symbol", "label", "name",
];
const CALLS: [&str; 6] = ["call", "ncall", "numcall", "count", "visit", "invocation"];
/// Numbers that measure nothing.
const IDS: [&str; 7] = ["", "id", "index", "line", "pid", "depth", "unnamed0"];
const INCLUSIVE: [&str; 5] = ["inclusive", "incl", "inc", "cumulative", "cum"];
const EXCLUSIVE: [&str; 4] = ["exclusive", "excl", "exc", "self"];

fn key(heading: &str) -> String {
    heading.replace(|c: char| !c.is_alphanumeric(), "").to_lowercase().trim_end_matches('s').into()
}

/// The place of the heading that comes first among the names.
fn find(keys: &[String], names: &[&str]) -> Option<usize> {
    names.iter().find_map(|name| keys.iter().position(|key| *key == name.trim_end_matches('s')))
}

/// A column that holds one metric's values.
struct Measure {
    place: usize,
    metric: String,
    value_type: &'static str,
    /// Unless its heading says, its first value does.
    is_numeric: Option<bool>,
}

impl Measure {
    /// `time (inc)` and `inclusive_time` are both the inclusive values of `time`.
    fn new(place: usize, heading: &str) -> Self {
        let words = || heading.split(|c: char| !c.is_alphanumeric());
        let named = |names: &[&str]| words().find(|word| names.iter().any(|name| name.eq_ignore_ascii_case(word)));
        let (mark, value_type) = match (named(&INCLUSIVE), named(&EXCLUSIVE)) {
            _ if CALLS.contains(&&*key(heading)) => (None, "calls"),
            (None, None) => (None, ""),
            (Some(word), _) => (Some(word), "inclusive"),
            (_, word) => (word, "exclusive"),
        };
        let rest =
            mark.map_or(heading.into(), |word| heading.replacen(word, "", 1).replace("()", "").replace("__", "_"));
        let rest = rest.trim_matches([' ', '_', '-', '.']);
        let is_unit = mark.is_some() && in_name(&format!("time {rest}")).is_some_and(|(stem, _)| stem == "time");
        let metric = if rest.is_empty() || is_unit { format!("time {rest}").trim().into() } else { rest.to_owned() };
        let is_timed = is_time(&metric) && !key(&metric).contains("stamp") || in_name(&metric).is_some();
        Measure { place, is_numeric: (is_timed || value_type == "calls").then_some(true), metric, value_type }
    }
}

pub struct Headings {
    rank: Option<usize>,
    /// Where each of [`COLUMNS`] is.
    places: [Option<usize>; 7],
    /// Where there is no column of values: one for each metric.
    measures: Vec<Measure>,
    unit: String,
}

impl Headings {
    /// Gives nothing unless they name an event, and either a metric and its value or something measured.
    pub fn of(headings: &[&str]) -> Option<Self> {
        let keys = Vec::from_iter(headings.iter().map(|heading| key(heading)));
        let mut places: [_; 7] =
            std::array::from_fn(|column| headings.iter().position(|&heading| column_named(heading) == Some(column)));
        (places[0], places[1]) = (find(&keys, &THREADS), Some(find(&keys, &EVENTS)?));
        let (rank, is_wide) = (find(&keys, &RANKS), places[2].is_none() && places[VALUE].is_none());
        let is_measure = |&(place, heading): &(usize, &&str)| {
            let is_known = places.contains(&Some(place))
                || [&RANKS[..], &IDS].concat().iter().any(|name| key(name) == keys[place]);
            is_wide && !is_known && !heading.contains('%')
        };
        let measures = headings.iter().enumerate().filter(is_measure);
        let mut measures =
            Vec::from_iter(measures.map(|(place, heading)| Measure::new(place, heading.trim())).take(256));
        // Beside a column of the one kind, a plain column of the same metric is of the other.
        let quantity = |measure: &Measure| converted_name(&measure.metric, None).to_lowercase();
        for place in 0..measures.len() {
            let is_twin = |other: &&Measure| quantity(other) == quantity(&measures[place]);
            match measures.iter().filter(is_twin).map(|other| other.value_type).max() {
                Some("inclusive") if measures[place].value_type.is_empty() => measures[place].value_type = "exclusive",
                Some("exclusive") if measures[place].value_type.is_empty() => measures[place].value_type = "inclusive",
                _ => {}
            }
        }
        let has_owner = rank.or(places[0]).is_some();
        let is_whole = match is_wide {
            true => has_owner && !measures.is_empty() || measures.iter().any(|measure| measure.is_numeric.is_some()),
            false => has_owner && places[2].and(places[VALUE]).is_some(),
        };
        let unit = places[VALUE].and_then(|place| unit_in_heading(headings[place])).unwrap_or_default().into();
        is_whole.then_some(Headings { rank, places, measures, unit })
    }

    pub fn add(&mut self, row: &[&str], table: &mut Table) -> Result<(), String> {
        let cell = |place: Option<usize>| place.and_then(|place| row.get(place)).map_or("", |cell| cell.trim());
        let mut cells: [&str; COLUMNS.len()] = self.places.map(cell);
        let thread = match (self.rank.map(|_| cell(self.rank)), self.places[0].map(|_| cells[0])) {
            (Some(rank), Some(thread)) if !rank.is_empty() => format!("{}.0.{}", whole(rank)?, whole(thread)?),
            (rank, thread) => rank.or(thread).map_or_else(|| table.rank_of_file.to_string(), String::from),
        };
        (cells[0], cells[UNIT]) = (&thread, agreed_unit(cells[UNIT], &self.unit)?);
        if self.measures.is_empty() {
            return table.add(cells);
        }
        for measure in self.measures.iter_mut().filter(|measure| !cell(Some(measure.place)).is_empty()) {
            let value = cell(Some(measure.place));
            if *measure.is_numeric.get_or_insert_with(|| number(value.replace(',', ".").as_bytes()).is_some()) {
                let unit =
                    if is_time(&measure.metric) || in_name(&measure.metric).is_some() { cells[UNIT] } else { "" };
                if unit.is_empty() && is_time(&measure.metric) && in_name(&measure.metric).is_none() {
                    table.note_missing_unit(&measure.metric);
                }
                table.add([cells[0], cells[1], &measure.metric, value, measure.value_type, cells[5], unit])?;
            }
        }
        Ok(())
    }
}

fn whole(cell: &str) -> Result<u32, String> {
    let number = cell.strip_suffix(".0").unwrap_or(cell).parse();
    number.map_err(|_| format!("the rank or thread is {}; expected a whole number", quoted(cell)))
}
