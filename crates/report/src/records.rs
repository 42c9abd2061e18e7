//! One list of records as JSON or as CSV, so that the two always agree.

use proftune_base::memory;
use proftune_profile::{Trial, spreadsheet};
use serde_json::{Value, json};

/// `head` with `records` under `key`. They are written one at a time: a tree of them all would dwarf the text.
pub fn json(head: Value, key: &str, records: impl Iterator<Item = Value>) -> String {
    let head = format!("{head:#}");
    let mut text = format!("{},\n  \"{key}\": [", head.trim_end_matches('}').trim_end());
    for (place, record) in records.enumerate() {
        memory::push_str(&mut text, &format!("{}\n    {record}", if place == 0 { "" } else { "," }));
    }
    memory::push_str(&mut text, "\n  ]\n}\n");
    text
}

/// Adds what a script should know about how the profile loaded.
pub fn with_caveats(mut head: Value, trial: &Trial) -> Value {
    head["warnings"] = json!(trial.warnings());
    head["left_out"] = json!(trial.left_out());
    head
}

/// `columns` are keys, with a `/` between those of an object within another, where the header has `_`.
pub fn csv(columns: &[impl AsRef<str>], records: impl Iterator<Item = Value>) -> String {
    let mut table = spreadsheet::writer(memory::Buffer::default());
    let pointers: Vec<_> = columns.iter().map(|column| format!("/{}", column.as_ref())).collect();
    // Writing to memory cannot fail.
    table.write_record(columns.iter().map(|column| column.as_ref().replace('/', "_"))).ok();
    for record in records {
        let cell = |pointer: &String| match record.pointer(pointer) {
            None | Some(Value::Null) => String::new(),
            Some(Value::String(text)) => spreadsheet::guarded(text).into(),
            Some(other) => other.to_string(),
        };
        table.write_record(pointers.iter().map(cell)).ok();
    }
    String::from_utf8(table.into_inner().unwrap_or_default().0).unwrap_or_default()
}
