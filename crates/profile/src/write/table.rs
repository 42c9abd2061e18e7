//! The whole trial as a table with one value a row, in CSV or JSON.

use super::spreadsheet::{self, guarded};
use super::{CSV_HEADER, JSON_FORMAT, number};
use crate::read::LOCATION;
use crate::trial::by_id;
use crate::{EventKind, Trial, ValueType};
use serde_json::Value;
use std::io::{self, Write};

struct Row<'a> {
    /// Empty for the run's metadata, and for an event that no thread has.
    thread: &'a str,
    event: &'a str,
    metric: &'a str,
    value_type: &'a str,
    value: Cell<'a>,
    groups: &'a str,
}

#[derive(Clone, Copy)]
enum Cell<'a> {
    Number(f64),
    Text(&'a str),
}

fn each_row(trial: &Trial, mut write: impl FnMut(Row) -> io::Result<()>) -> io::Result<()> {
    let threads: Vec<_> = trial.threads().iter().map(|id| id.short()).collect();
    for event in by_id(trial.events()).into_iter().chain(by_id(trial.user_events())) {
        let (name, groups) = (event.name(), &event.groups().join("|"));
        if event.columns.is_empty() {
            let value_type =
                if event.kind() == EventKind::UserEvent { ValueType::UserEventCount } else { ValueType::Calls };
            write(Row {
                thread: "",
                event: name,
                metric: "",
                value_type: value_type.name(),
                value: Cell::Text(""),
                groups,
            })?;
        }
        for (slot, column) in &event.columns {
            let value_type = slot.value_type;
            let metric = if value_type.has_metric() { &trial.metrics()[slot.metric as usize] } else { "" };
            for (thread, value) in column.iter() {
                write(Row {
                    thread: &threads[thread],
                    event: name,
                    metric,
                    value_type: value_type.name(),
                    value: Cell::Number(value),
                    groups,
                })?;
            }
        }
        if let Some(source) = &event.source {
            let end = if source.end_line > 0 { format!("-{}", source.end_line) } else { String::new() };
            let place =
                if source.line > 0 { format!("{}:{}{end}", source.file, source.line) } else { source.file.clone() };
            let value = Cell::Text(&place);
            write(Row { thread: "", event: name, metric: &source.module, value_type: LOCATION, value, groups })?;
        }
    }
    for owner in [None].into_iter().chain((0..threads.len()).map(Some)) {
        let (thread, value_type) = (owner.map_or("", |thread| &threads[thread]), ValueType::Metadata.name());
        for (key, value) in trial.metadata(owner) {
            write(Row { thread, event: key, metric: "", value_type, value: Cell::Text(value), groups: "" })?;
        }
    }
    Ok(())
}

pub fn write_csv(trial: &Trial, file: &mut dyn Write) -> io::Result<()> {
    let mut table = spreadsheet::writer(file);
    table.write_record(CSV_HEADER)?;
    each_row(trial, |row| {
        let value = match row.value {
            Cell::Number(value) => number(value),
            Cell::Text(text) => guarded(text).into(),
        };
        let [event, metric, groups] = [row.event, row.metric, row.groups].map(guarded);
        Ok(table.write_record([row.thread, &event, &metric, row.value_type, &value, &groups])?)
    })?;
    table.flush()
}

pub fn write_json(trial: &Trial, file: &mut dyn Write) -> io::Result<()> {
    write!(file, "{{\"format\":{JSON_FORMAT},\"rows\":[")?;
    let mut separator = "";
    each_row(trial, |row| {
        let value = match row.value {
            Cell::Number(value) if value.is_finite() => number(value),
            Cell::Number(value) => Value::from(number(value)).to_string(),
            Cell::Text(text) => Value::from(text).to_string(),
        };
        let [thread, event, metric, value_type, groups] =
            [row.thread, row.event, row.metric, row.value_type, row.groups].map(Value::from);
        let before = std::mem::replace(&mut separator, ",");
        write!(file, "{before}\n{{\"thread\":{thread},\"event\":{event},\"metric\":{metric},")?;
        write!(file, "\"type\":{value_type},\"value\":{value},\"group\":{groups}}}")
    })?;
    writeln!(file, "\n]}}")
}
