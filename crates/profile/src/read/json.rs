//! A table of measurements as JSON: an array of rows, alone or under `rows`. Rows are taken as they are read.

use super::fault::{CUT_SHORT, Fault};
use super::headings::Headings;
use super::input::{Input, Item};
use super::table::{COLUMNS, Table, UNIT, agreed_unit, column_named, unit_in_heading};
use crate::TrialBuilder;
use crate::write::JSON_FORMAT;
use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_json::error::Category;
use std::io::BufReader;
use std::path::Path;

pub fn read(mut input: Input, path: &Path, builder: &mut TrialBuilder) -> Result<(), Fault> {
    let row = input.limit_rows();
    let mut json = serde_json::Deserializer::from_reader(BufReader::with_capacity(1 << 16, input));
    Rows(&mut Table::new(builder, path, false), &row, "")
        .deserialize(&mut json)
        .and_then(|()| json.end())
        .map_err(fault_of)
}

pub fn fault_of(error: serde_json::Error) -> Fault {
    match error.classify() {
        Category::Io => std::io::Error::from(error).into(),
        Category::Eof => Fault::at(error.line() as u64, CUT_SHORT),
        _ => {
            let message = error.to_string().replace(&format!(" at line {}", error.line()), ", at");
            Fault::at(
                error.line() as u64,
                message.replace("expected value", "expected a JSON value (NaN needs quotes)"),
            )
        }
    }
}

/// Whether an object in the head of a file has this key.
pub fn has_key(head: &[u8], key: &str) -> bool {
    let quoted = format!("\"{key}\"");
    memchr::memmem::find_iter(head, &quoted).any(|at| head[at + quoted.len()..].trim_ascii_start().starts_with(b":"))
}

/// Takes a row whose keys are people's own names, and gives whether it was one.
fn add_by_headings(row: &serde_json::Map<String, Value>, table: &mut Table) -> Result<bool, String> {
    let keys = Vec::from_iter(row.keys().map(String::as_str));
    let has_all = [0, 1, 3].into_iter().all(|column| keys.iter().any(|key| column_named(key) == Some(column)));
    let Some(mut headings) = (!has_all).then(|| Headings::of(&keys)).flatten() else { return Ok(false) };
    let cells = Vec::from_iter(row.values().map(|value| match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }));
    headings.add(&Vec::from_iter(cells.iter().map(String::as_str)), table).map(|()| true)
}

/// With the unit of all rows, which may be empty.
struct Rows<'t, 'b>(&'t mut Table<'b>, &'t Item, &'t str);

impl<'de> DeserializeSeed<'de> for Rows<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Rows<'_, '_> {
    type Value = ();

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("an array of rows")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut rows: A) -> Result<(), A::Error> {
        while let Some(row) = rows.next_element::<serde_json::Map<String, Value>>()? {
            self.1.begin();
            if add_by_headings(&row, self.0).map_err(Error::custom)? {
                continue;
            }
            let mut cells: [Option<String>; 7] = Default::default();
            let mut in_key = String::new();
            for (key, value) in row {
                let Some(column) = column_named(&key) else { continue };
                if cells[column].is_some() {
                    return Err(Error::custom(format!("the row that ends here gives its {} twice", COLUMNS[column])));
                }
                in_key.extend(unit_in_heading(&key));
                cells[column] = Some(match value {
                    Value::String(text) => text,
                    Value::Null => String::new(),
                    Value::Number(number) => number.to_string(),
                    _ => return Err(Error::custom(format!("{} must be text or a number", COLUMNS[column]))),
                });
            }
            if let Some(column) = [0, 1, 3].into_iter().find(|&column| cells[column].is_none()) {
                return Err(Error::custom(format!("the row that ends here has no {:?}", COLUMNS[column])));
            }
            let mut cells = cells.each_ref().map(|cell| cell.as_deref().unwrap_or_default());
            let unit = agreed_unit(cells[UNIT], &in_key).and_then(|unit| agreed_unit(unit, self.2));
            cells[UNIT] = unit.map_err(Error::custom)?;
            self.0.add(cells).map_err(Error::custom)?;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<(), A::Error> {
        let (mut has_rows, mut unit) = (false, String::new());
        while let Some(key) = object.next_key::<String>()? {
            match key.to_lowercase().as_str() {
                "format" => match object.next_value::<f64>()? {
                    format if format <= JSON_FORMAT.into() => self.0.is_export = true,
                    format => return Err(Error::custom(format!("format {format} needs a newer proftune"))),
                },
                "rows" => {
                    object.next_value_seed(Rows(self.0, self.1, &unit))?;
                    has_rows = true;
                }
                key if column_named(key) == Some(UNIT) && has_rows => {
                    return Err(Error::custom("the unit must come before \"rows\", or be given in each row"));
                }
                key if column_named(key) == Some(UNIT) => unit = object.next_value()?,
                _ => drop(object.next_value::<IgnoredAny>()?),
            }
        }
        let expected = "expected an array of rows, alone or under \"rows\", each with thread, event, metric and value";
        if has_rows { Ok(()) } else { Err(Error::custom(expected)) }
    }
}
