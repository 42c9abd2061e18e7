//! The units of a table, in cells and in names. Times become microseconds, and sizes become bytes.

use super::fault::quoted;
use crate::metric::{TIME_SUFFIX, is_derived, is_time};

/// Beside one of these, a bare `s` means seconds. In `flop_s` it means a rate.
const TIME_WORDS: [&str; 14] = [
    "wall", "elapsed", "duration", "latency", "clock", "cpu", "user", "sys", "real", "wait", "total", "self", "excl",
    "incl",
];

#[derive(Clone, Debug, PartialEq)]
pub enum Unit {
    /// With the microseconds in one.
    Time(f64),
    /// With the bytes in one.
    Size(f64),
    /// Any other, which is never converted.
    Label(String),
}

impl Unit {
    pub fn parse(text: &str) -> Self {
        let text = text.trim().trim_matches(['(', ')', '[', ']']);
        let lower = text.to_lowercase();
        let singular = lower.strip_suffix('s').filter(|rest| rest.len() > 2).unwrap_or(&lower);
        let is_bits = text.ends_with('b') && text.starts_with(char::is_uppercase);
        let label = || Unit::Label(if text.len() > 3 { singular } else { text }.into());
        microseconds(singular)
            .map(Unit::Time)
            .or(bytes(singular).filter(|_| !is_bits).map(Unit::Size))
            .unwrap_or_else(label)
    }

    pub fn scale(&self) -> f64 {
        match *self {
            Unit::Time(scale) | Unit::Size(scale) => scale,
            Unit::Label(_) => 1.0,
        }
    }

    /// Whether values in the two can stand side by side once scaled.
    pub fn converts_to(&self, other: &Unit) -> bool {
        matches!((self, other), (Unit::Time(_), Unit::Time(_)) | (Unit::Size(_), Unit::Size(_))) || self == other
    }
}

fn microseconds(unit: &str) -> Option<f64> {
    Some(match unit {
        "ps" | "psec" | "picosecond" => 1e-6,
        "ns" | "nsec" | "nano" | "nanosec" | "nanosecond" => 1e-3,
        "us" | "µs" | "μs" | "usec" | "µsec" | "μsec" | "micro" | "microsec" | "microsecond" => 1.0,
        "ms" | "msec" | "milli" | "millisec" | "millisecond" => 1e3,
        "s" | "sec" | "second" => 1e6,
        "min" | "minute" => 60e6,
        "h" | "hr" | "hrs" | "hour" => 3600e6,
        "day" => 86_400e6,
        _ => return None,
    })
}

fn bytes(unit: &str) -> Option<f64> {
    const PREFIXES: [[&str; 4]; 5] = [
        ["k", "kilo", "ki", "kibi"],
        ["m", "mega", "mi", "mebi"],
        ["g", "giga", "gi", "gibi"],
        ["t", "tera", "ti", "tebi"],
        ["p", "peta", "pi", "pebi"],
    ];
    let prefix = unit.strip_suffix("byte").or(unit.strip_suffix('b'))?;
    let scale = |(spellings, power): (&[&str; 4], i32)| {
        let place = spellings.iter().position(|&spelling| spelling == prefix)?;
        Some(if place < 2 { 1000f64 } else { 1024f64 }.powi(power))
    };
    if prefix.is_empty() { Some(1.0) } else { PREFIXES.iter().zip(1..).find_map(scale) }
}

/// Parts `time (ms)`, `time [ms]`, `time_ms`, `time in ms` or `timeMs` into `time` and `ms`.
pub fn split_last_word(name: &str) -> (&str, &str) {
    let is_separator = |c: char| c.is_whitespace() || "_-./,:".contains(c);
    let start = match name.strip_suffix([')', ']']) {
        Some(rest) => rest.rfind(['(', '[']),
        None => {
            let starts_word = |&((_, before), (_, letter)): &((usize, char), (usize, char))| {
                is_separator(before) || before.is_lowercase() && letter.is_uppercase() && !name.ends_with("iB")
            };
            let neighbours = name.char_indices().zip(name.char_indices().skip(1));
            neighbours.filter(starts_word).map(|(_, (at, _))| at).last()
        }
    };
    let (stem, word) = name.split_at(start.unwrap_or(0));
    let stem = stem.trim_end_matches(is_separator);
    let without_in = stem.strip_suffix("in").filter(|rest| rest.ends_with(is_separator));
    (without_in.map_or(stem, |rest| rest.trim_end_matches(is_separator)), word)
}

/// The rest of a metric's name, and the time or size that it ends in.
pub fn in_name(name: &str) -> Option<(&str, Unit)> {
    let (stem, word) = split_last_word(name);
    let (unit, lower) = (Unit::parse(word), stem.to_lowercase());
    let is_bracketed = word.starts_with(['(', '[']);
    let is_rate = split_last_word(&lower).1 == "per" || name[stem.len()..].contains('/') && !is_time(stem);
    let is_plain = match unit {
        Unit::Label(_) => false,
        Unit::Size(_) => !is_time(stem),
        Unit::Time(_) if is_minimum_or_minutes(word) => false,
        Unit::Time(_) if is_bracketed || is_time(stem) => true,
        Unit::Time(_) => match word.to_lowercase().as_str() {
            "ms" | "us" | "µs" | "μs" | "ns" | "msec" | "usec" | "nsec" => true,
            "s" | "sec" => stem.is_empty() || TIME_WORDS.iter().any(|word| split_last_word(&lower).1.contains(word)),
            word => ["seconds", "secs", "minutes", "hours"].iter().any(|unit| word.ends_with(unit)),
        },
    };
    (is_plain && !is_rate && !is_derived(name)).then_some((stem, unit))
}

fn is_minimum_or_minutes(word: &str) -> bool {
    word.trim_matches(['(', ')', '[', ']']).eq_ignore_ascii_case("min")
}

/// The name that a metric has in the trial, which must not speak of a unit that its values are no longer in.
pub fn converted_name(name: &str, unit: Option<&Unit>) -> String {
    let named = in_name(name);
    let stem = named.as_ref().map_or(name, |(stem, _)| stem);
    match unit.or(named.as_ref().map(|(_, unit)| unit)) {
        Some(Unit::Time(_)) if stem.is_empty() => "time".into(),
        Some(Unit::Time(_)) if is_time(stem) || is_derived(stem) => stem.into(),
        Some(Unit::Time(_)) => format!("{stem}{TIME_SUFFIX}"),
        Some(Unit::Size(_)) if named.as_ref().is_some_and(|(_, unit)| unit.scale() != 1.0) => {
            if stem.is_empty() {
                "bytes".into()
            } else {
                format!("{stem} (bytes)")
            }
        }
        _ => name.into(),
    }
}

/// The unit of a metric's value, from its row or else from the metric's name.
pub fn of_metric(name: &str, cell: &str) -> Result<Option<Unit>, String> {
    let (named, given) = (in_name(name).map(|(_, unit)| unit), (!cell.is_empty()).then(|| Unit::parse(cell)));
    let (metric, word) = (quoted(name), split_last_word(name).1);
    match (named, given) {
        // `BYTES` says what is counted, and may well be given in GB.
        (Some(Unit::Size(1.0)), Some(given @ Unit::Size(_))) => Ok(Some(given)),
        (Some(named), Some(given)) if named != given => {
            Err(format!("the unit is {}, but the name of the metric {metric} says another; fix one", quoted(cell)))
        }
        (_, Some(Unit::Size(_) | Unit::Label(_))) if is_time(name) => {
            Err(format!("the unit of {metric} is {}; expected ns, us, ms, s, min or h", quoted(cell)))
        }
        (None, None) if is_time(name) && is_minimum_or_minutes(word) => {
            Err(format!("in the metric {metric}, min could be minutes or a minimum; give the row a unit"))
        }
        (named, given) => Ok(given.or(named)),
    }
}
