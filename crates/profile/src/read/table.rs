//! The rows of a table of measurements, whether they come as CSV or as JSON.

use super::fault::{number, quoted};
use super::table_units::{self, Unit, split_last_word};
use super::tree::rank_in_name;
use crate::event::Source;
use crate::{ThreadId, TrialBuilder, ValueType, is_time};
use proftune_base::memory;
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::Path;

/// The first four are required.
pub const COLUMNS: [&str; 7] = ["thread", "event", "metric", "value", "type", "group", "unit"];
pub const VALUE: usize = 3;
pub const UNIT: usize = 6;
/// The type of a row whose value is its event's `FILE:LINE-LINE`, and whose metric is its program or library.
pub const LOCATION: &str = "LOCATION";

/// In any letter case, singular or plural. A unit that went unnoticed would falsify the values, so its column has
/// more names.
pub fn column_named(name: &str) -> Option<usize> {
    const OF_UNITS: [&str; 6] = ["uom", "unitofmeasure", "unitofmeasurement", "timeunit", "valueunit", "metricunit"];
    let singular = name.trim().trim_end_matches(['s', 'S']);
    let is_of_units = || OF_UNITS.contains(&&*singular.replace(|c: char| !c.is_alphabetic(), "").to_lowercase());
    let known = COLUMNS.iter().position(|known| known.eq_ignore_ascii_case(singular));
    known.or_else(|| is_of_units().then_some(UNIT)).or_else(|| unit_in_heading(name).map(|_| VALUE))
}

/// The `ms` of `value (ms)` or `value_ms`.
pub fn unit_in_heading(name: &str) -> Option<&str> {
    let (stem, word) = split_last_word(name.trim());
    let is_value = || stem.trim_end_matches(['s', 'S']).eq_ignore_ascii_case(COLUMNS[VALUE]);
    let is_unit = || !matches!(Unit::parse(word), Unit::Label(_)) && !word.to_lowercase().contains("min");
    (is_value() && (is_unit() || word.to_lowercase().contains("minute"))).then_some(word)
}

/// The unit that applies to a row, from its own cell or from the one given for all rows.
pub fn agreed_unit<'t>(cell: &'t str, for_all: &'t str) -> Result<&'t str, String> {
    match cell.trim() {
        "" => Ok(for_all),
        _ if for_all.is_empty() || Unit::parse(cell) == Unit::parse(for_all) => Ok(cell),
        _ => Err(format!("the unit is {}, but the heading gives {}; fix one", quoted(cell), quoted(for_all))),
    }
}

/// What has values that are set against each other, and so needs one kind of unit.
#[derive(PartialEq, Eq, Hash)]
enum Quantity {
    Metric(u32),
    Spelling(String),
    UserEvent(usize),
    Field(String),
}

pub struct Table<'a> {
    builder: &'a mut TrialBuilder,
    /// By name in lower case.
    metrics: FxHashMap<String, u32>,
    /// By a row's metric and unit: the metric's number, and the factor for its values.
    conversions: FxHashMap<String, (u32, f64)>,
    key: String,
    /// That of each one's first row.
    units: FxHashMap<Quantity, Option<Unit>>,
    /// proftune wrote it, so its values are in a trial's own units whatever their names say.
    pub is_export: bool,
    /// Thread, event, metric and type.
    seen: FxHashSet<(u32, u32, u32, ValueType)>,
    /// Whether numbers may have a comma for their point: a spreadsheet that writes them so parts cells otherwise.
    allows_comma: bool,
    decimal_mark: Option<char>,
    /// For a table with no column of ranks, that in the file's name.
    pub rank_of_file: u32,
    lacks_a_unit: bool,
}

impl<'a> Table<'a> {
    pub fn new(builder: &'a mut TrialBuilder, path: &Path, allows_comma: bool) -> Self {
        let (metrics, conversions, key, units, seen) = Default::default();
        let rank_of_file = rank_in_name(&path.file_name().unwrap_or_default().to_string_lossy()).unwrap_or(0);
        Table {
            rank_of_file,
            lacks_a_unit: false,
            builder,
            metrics,
            conversions,
            key,
            units,
            is_export: false,
            seen,
            allows_comma,
            decimal_mark: None,
        }
    }

    pub fn note_missing_unit(&mut self, heading: &str) {
        if !std::mem::replace(&mut self.lacks_a_unit, true) {
            let remedy = format!("for seconds, head it {}", quoted(&format!("{heading} (s)")));
            self.builder
                .warn(format!("the column {} has no unit, so it is read as microseconds; {remedy}", quoted(heading)));
        }
    }

    /// `cells` are in the order of [`COLUMNS`].
    pub fn add(&mut self, cells: [&str; 7]) -> Result<(), String> {
        let [thread, event, metric, value, value_type, groups, unit] = cells.map(str::trim);
        if value_type.eq_ignore_ascii_case(LOCATION) {
            self.builder.events.named(event).source = Some(source(value, metric).into());
            return Ok(());
        }
        let is_exported = self.is_export && unit.is_empty() && value_type.starts_with(char::is_uppercase);
        let named_type = (!value_type.is_empty()).then(|| value_type.parse::<ValueType>()).transpose();
        let named_type = named_type.map_err(|error| error.to_string())?;
        let value_type = named_type.unwrap_or_default();
        if event.is_empty() {
            return Err("the event is missing".into());
        }
        if value_type == ValueType::Metadata {
            let thread = (!thread.is_empty()).then(|| self.thread(thread)).transpose()?;
            if !unit.is_empty() {
                // A field is text, which is kept as it is, so even two times must have the very same unit.
                let unit = Unit::Label(format!("{:?}", Unit::parse(unit)));
                self.check_unit(Quantity::Field(event.into()), Some(unit), event)?;
            }
            self.builder.put_metadata(thread, event, value);
            return Ok(());
        }
        // Such a row is how an event that no thread called is kept.
        let is_declaration = thread.is_empty() && value.is_empty();
        let id = if is_declaration { None } else { Some(self.thread(thread)?) };
        let number = if value.is_empty() { None } else { Some(self.number(value)?) };
        if metric.is_empty() && value_type.has_metric() && number.is_some() {
            return Err("the metric is missing".into());
        }
        let event_number = self.builder.events_with(value_type).intern(event);
        if !groups.is_empty() {
            self.builder.events_with(value_type).at(event_number).join(groups);
        }
        let (Some(thread), Some(number)) = (id.map(|id| self.builder.thread(id)), number) else { return Ok(()) };
        let (metric_number, scale) = match value_type {
            ValueType::Inclusive | ValueType::Exclusive if is_exported => (self.exported_metric(metric), 1.0),
            ValueType::Inclusive | ValueType::Exclusive => self.conversion(metric, unit)?,
            ValueType::Calls | ValueType::Subroutines | ValueType::UserEventCount => (0, 1.0),
            ValueType::UserEventSumOfSquares => (0, self.user_event_scale(event_number, event, unit)?.powi(2)),
            _ => (0, self.user_event_scale(event_number, event, unit)?),
        };
        let number = number * scale;
        memory::reserve(&mut self.seen, 2);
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
        memory::reserve(&mut self.metrics, 1);
        *self.metrics.entry(name.to_lowercase()).or_insert_with(|| self.builder.metrics.intern(name))
    }

    fn exported_metric(&mut self, name: &str) -> u32 {
        let (known, number) = (self.metrics.len(), self.metric(name));
        let is_misleading =
            || matches!(table_units::in_name(name), Some((stem, Unit::Time(scale))) if scale != 1.0 && is_time(stem));
        if self.metrics.len() > known && is_misleading() {
            let warning = format!("proftune wrote this table, so {} is read as microseconds", quoted(name));
            self.builder.warn(warning + "; if it is not, add a unit column");
        }
        number
    }

    fn conversion(&mut self, metric: &str, unit: &str) -> Result<(u32, f64), String> {
        self.key.clear();
        self.key.extend([metric, "\0", unit]);
        if let Some(&known) = self.conversions.get(&self.key) {
            return Ok(known);
        }
        let unit = table_units::of_metric(metric, unit)?;
        let number = self.metric(&table_units::converted_name(metric, unit.as_ref()));
        // A time is renamed and a value without a unit is not, so the name as written must agree with itself too.
        self.check_unit(Quantity::Spelling(metric.to_lowercase()), unit.clone(), metric)?;
        let conversion = (number, self.check_unit(Quantity::Metric(number), unit, metric)?);
        memory::reserve(&mut self.conversions, 1);
        self.conversions.insert(self.key.clone(), conversion);
        Ok(conversion)
    }

    fn user_event_scale(&mut self, number: usize, name: &str, unit: &str) -> Result<f64, String> {
        self.check_unit(Quantity::UserEvent(number), (!unit.is_empty()).then(|| Unit::parse(unit)), name)
    }

    /// Gives the factor for a value, unless its unit cannot be set against that of the earlier rows.
    fn check_unit(&mut self, quantity: Quantity, unit: Option<Unit>, name: &str) -> Result<f64, String> {
        memory::claim(4 * name.len());
        memory::reserve(&mut self.units, 1);
        let problem = match (&*self.units.entry(quantity).or_insert_with(|| unit.clone()), &unit) {
            (None, None) => return Ok(1.0),
            (Some(first), Some(unit)) if unit.converts_to(first) => return Ok(unit.scale()),
            (Some(_), Some(_)) => "a unit that cannot be converted to that of its earlier rows; use one unit",
            (Some(_), None) => "no unit here, but has one in an earlier row; give each row its unit",
            (None, Some(_)) => "a unit here, but has none in an earlier row; give each row its unit",
        };
        Err(format!("{} has {problem}", quoted(name)))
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

fn source(place: &str, module: &str) -> Source {
    memory::claim(128 + place.len() + module.len());
    let numbered = place.rsplit_once(':').and_then(|(file, lines)| {
        let (line, end_line) = lines.split_once('-').unwrap_or((lines, "0"));
        Some((file, line.parse().ok()?, end_line.parse().ok()?))
    });
    let (file, line, end_line) = numbered.unwrap_or((place, 0, 0));
    Source { file: file.into(), line, end_line, module: module.into() }
}

fn is_like_thousands(cell: &str) -> bool {
    let is_group = |(whole, rest): (&str, &str)| whole.len() <= 3 && !whole.starts_with('0') && rest.len() == 3;
    cell.trim_start_matches('-').split_once(',').is_some_and(is_group)
}
