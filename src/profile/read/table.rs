//! The rows of a table of measurements, whether they come as CSV or as JSON.

use super::fault::{number, quoted};
use crate::profile::{ThreadId, TrialBuilder, ValueType, is_time};
use rustc_hash::{FxHashMap, FxHashSet};

/// The first four are required.
pub const COLUMNS: [&str; 7] = ["thread", "event", "metric", "value", "type", "group", "unit"];

/// In any letter case, singular or plural.
pub fn column_named(name: &str) -> Option<usize> {
    let name = name.trim().trim_end_matches(['s', 'S']);
    COLUMNS.iter().position(|known| known.eq_ignore_ascii_case(name))
}

pub struct Table<'a> {
    builder: &'a mut TrialBuilder,
    metrics: FxHashMap<String, u32>,
    /// Thread, event, metric and type.
    seen: FxHashSet<(u32, u32, u32, ValueType)>,
    /// Whether numbers may have a comma for their point: a spreadsheet that writes them so parts cells otherwise.
    allows_comma: bool,
    decimal_mark: Option<char>,
}

impl<'a> Table<'a> {
    pub fn new(builder: &'a mut TrialBuilder, allows_comma: bool) -> Self {
        Table { builder, metrics: FxHashMap::default(), seen: FxHashSet::default(), allows_comma, decimal_mark: None }
    }

    /// `cells` are in the order of [`COLUMNS`].
    pub fn add(&mut self, cells: [&str; 7]) -> Result<(), String> {
        let [thread, event, metric, value, value_type, groups, unit] = cells.map(str::trim);
        let named_type = (!value_type.is_empty()).then(|| value_type.parse::<ValueType>()).transpose();
        let named_type = named_type.map_err(|error| error.to_string())?;
        let value_type = named_type.unwrap_or_default();
        if event.is_empty() {
            return Err("the event is missing".into());
        }
        if value_type == ValueType::Metadata {
            let thread = (!thread.is_empty()).then(|| self.thread(thread)).transpose()?;
            self.builder.put_metadata(thread, event, value);
            return Ok(());
        }
        // Such a row is how an event that no thread called is kept.
        let is_declaration = thread.is_empty() && value.is_empty();
        let id = if is_declaration { None } else { Some(self.thread(thread)?) };
        let number = if value.is_empty() { None } else { Some(self.number(value)? * scale(unit, metric, value_type)?) };
        if metric.is_empty() && value_type.has_metric() && number.is_some() {
            return Err("the metric is missing".into());
        }
        let event_number = self.builder.events_with(value_type).intern(event);
        if !groups.is_empty() {
            self.builder.events_with(value_type).at(event_number).join(groups);
        }
        let (Some(thread), Some(number)) = (id.map(|id| self.builder.thread(id)), number) else { return Ok(()) };
        let metric_number = if value_type.has_metric() { self.metric(metric) } else { 0 };
        // A lone value is all that is known of the event, with or without what it calls.
        for value_type in [value_type].into_iter().chain(named_type.is_none().then_some(ValueType::Inclusive)) {
            if !self.seen.insert((thread, event_number as u32, metric_number, value_type)) {
                let (event, id) = (quoted(event), id.unwrap_or_default().short());
                return Err(format!(
                    "an earlier row also gives this value of {event} on thread {id}; add them up or drop one"
                ));
            }
            self.builder.events_with(value_type).at(event_number).put(thread, metric_number, value_type, number);
        }
        Ok(())
    }

    /// People type one metric in several letter cases.
    fn metric(&mut self, name: &str) -> u32 {
        *self.metrics.entry(name.to_lowercase()).or_insert_with(|| self.builder.metrics.intern(name))
    }

    fn thread(&self, cell: &str) -> Result<ThreadId, String> {
        // A program that holds the ranks as real numbers writes 3.0.
        let whole = cell.split_once(['.', ',']).filter(|(_, zeros)| zeros.bytes().all(|digit| digit == b'0'));
        let rank = whole.map_or(cell, |(rank, _)| rank).parse().ok().map(ThreadId::rank);
        rank.or_else(|| ThreadId::parse(cell))
            .ok_or_else(|| format!("the thread is {}; expected a rank such as 3, or NODE.CONTEXT.THREAD", quoted(cell)))
    }

    fn number(&mut self, cell: &str) -> Result<f64, String> {
        let mark = cell.chars().find(|c| ['.', ','].contains(c));
        let parsed = match mark {
            Some(',') if self.allows_comma => number(cell.replacen(',', ".", 1).as_bytes()),
            _ => number(cell.as_bytes()),
        };
        let advice = "write it without a unit or thousands separators, and with a point for decimals";
        let parsed = parsed.ok_or_else(|| format!("the value {} is not a plain number; {advice}", quoted(cell)))?;
        match (self.decimal_mark, mark) {
            (Some(earlier), Some(mark)) if earlier != mark => {
                return Err(format!(
                    "the value {} has {mark:?} where earlier ones have {earlier:?}; {advice}",
                    quoted(cell)
                ));
            }
            (None, Some(',')) if is_like_thousands(cell) => {
                return Err(format!(
                    "the comma in the value {} could mark decimals or thousands; {advice}",
                    quoted(cell)
                ));
            }
            (earlier, mark) => self.decimal_mark = earlier.or(mark),
        }
        Ok(parsed)
    }
}

fn is_like_thousands(cell: &str) -> bool {
    let is_group = |(whole, rest): (&str, &str)| whole.len() <= 3 && !whole.starts_with('0') && rest.len() == 3;
    cell.trim_start_matches('-').split_once(',').is_some_and(is_group)
}

/// A trial keeps times in microseconds. Other units are only labels.
fn scale(unit: &str, metric: &str, value_type: ValueType) -> Result<f64, String> {
    if unit.is_empty() || !value_type.has_metric() || !is_time(metric) {
        return Ok(1.0);
    }
    match unit.to_lowercase().trim_end_matches('s') {
        "" | "sec" | "second" => Ok(1e6),
        "m" | "msec" | "millisecond" if unit.len() > 1 => Ok(1e3),
        "u" | "µ" | "μ" | "usec" | "microsecond" => Ok(1.0),
        "n" | "nsec" | "nanosecond" => Ok(1e-3),
        _ => Err(format!("the unit of {metric} is {}; expected s, ms, us or ns", quoted(unit))),
    }
}
