//! Caliper's JSON: the `json-split` that Hatchet reads, and plain lists of records.

use super::stream::SAMPLED_LINE;
use super::{Context, Records};
use crate::read::fault::Fault;
use crate::read::input::Input;
use crate::read::json::{fault_of, has_key};
use crate::read::tree::CallTree;
use proftune_base::memory;
use serde_json::{Map, Value};
use std::borrow::Cow;
use std::path::Path;

/// The regions that a record was taken in.
const PATH: &str = "path";

pub fn recognises(head: &[u8]) -> bool {
    let opening = Vec::from_iter(head.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).take(10));
    let is_table = || has_key(head, "event") && has_key(head, "value");
    opening == b"{\"data\":[["
        || has_key(head, "column_metadata")
        || has_key(head, PATH)
            && !is_table()
            && (has_key(head, "time") || memchr::memmem::find(head, b".duration").is_some())
}

fn shown(value: &Value) -> Cow<'_, str> {
    match value {
        Value::String(text) => text.into(),
        Value::Null => "".into(),
        other => other.to_string().into(),
    }
}

fn list<'a>(object: &'a Value, key: &str) -> Result<&'a [Value], Fault> {
    let missing = || Fault::whole(format!("it has no list {key:?}, so it is not Caliper's JSON or a table of rows"));
    object[key].as_array().map(Vec::as_slice).ok_or_else(missing)
}

/// Rows of numbers, some of which are indexes into a tree of labels.
fn read_split(document: &Value, records: &mut Records, tree: &mut CallTree) -> Result<(), Fault> {
    let (columns, described) = (list(document, "columns")?, list(document, "column_metadata")?);
    let mut nodes: Vec<(Context, Cow<str>)> = Vec::new();
    let missing = || Fault::whole("it refers to a node that it does not define");
    for node in list(document, "nodes")? {
        let parent =
            node["parent"].as_u64().map(|parent| nodes.get(parent as usize).ok_or_else(missing)).transpose()?;
        let (mut context, label) = (parent.map_or(Context::EMPTY, |parent| parent.0), shown(&node["label"]));
        let column = node["column"].as_str().unwrap_or(PATH);
        context.note(column, column.trim().eq_ignore_ascii_case(PATH), &label, tree);
        memory::push(&mut nodes, (context, if column == SAMPLED_LINE { label } else { "".into() }));
    }
    let columns = Vec::from_iter(columns.iter().zip(described).map(|(name, described)| {
        let (name, unit) = (shown(name), described["attribute.unit"].as_str().unwrap_or_default());
        let number = (described["is_value"] == true).then(|| records.column(&name, unit));
        (name, number)
    }));
    let mut numbers = Vec::new();
    for (place, row) in list(document, "data")?.iter().enumerate() {
        let uneven = || Fault::whole(format!("row {} of its data has not one value for each column", place + 1));
        let row = row.as_array().filter(|row| row.len() == columns.len()).ok_or_else(uneven)?;
        let (mut context, mut line) = (Context::EMPTY, "");
        numbers.clear();
        for (value, (name, number)) in row.iter().zip(&columns).filter(|(value, _)| !value.is_null()) {
            let Some(number) = number else {
                let node = value.as_u64().and_then(|index| nodes.get(index as usize)).ok_or_else(missing)?;
                (context, line) = (context.with(node.0), if node.1.is_empty() { line } else { &node.1 });
                continue;
            };
            if value.as_f64().is_some_and(|value| value.fract() != 0.0)
                || !context.note(name, false, shown(value).trim_end_matches(".0"), tree)
            {
                numbers.extend(value.as_f64().map(|value| (*number, value)));
            }
        }
        records.add(context, line, &numbers, tree);
    }
    Ok(())
}

/// One object for each record, in which the parts of a path are joined by slashes.
fn read_record(record: &Map<String, Value>, attributes: &Value, records: &mut Records, tree: &mut CallTree) {
    let (mut context, mut numbers) = (Context::EMPTY, Vec::new());
    for (name, value) in record {
        let is_path = name == PATH || name.ends_with("#callpath.address");
        let text = shown(value);
        let parts = text.split(|c| is_path && c == '/');
        if !parts.fold(false, |_, part| context.note(name, name == PATH, part, tree)) {
            let unit = attributes[name]["attribute.unit"].as_str().unwrap_or_default();
            numbers.extend(text.parse().ok().map(|value: f64| (records.column(name, unit), value)));
        }
    }
    records.add(context, record.get(SAMPLED_LINE).and_then(Value::as_str).unwrap_or_default(), &numbers, tree);
}

pub fn read(input: Input, _: &Path, tree: &mut CallTree) -> Result<(), Fault> {
    let bytes = input.whole()?;
    memory::claim(24 * bytes.len());
    let (document, mut records) = (serde_json::from_slice::<Value>(&bytes).map_err(fault_of)?, Records::default());
    let globals = document["globals"].as_object().or(document.as_object()).into_iter().flatten();
    let globals = globals.filter(|(_, value)| !value.is_array() && !value.is_object());
    records.globals.extend(globals.map(|(key, value)| (key.clone(), shown(value).into())));
    match document.as_array().or(document["records"].as_array()) {
        Some(all) => {
            let objects = all.iter().filter_map(Value::as_object);
            objects.for_each(|record| read_record(record, &document["attributes"], &mut records, tree));
        }
        None => read_split(&document, &mut records, tree)?,
    }
    records.finish(tree)
}
