//! Control-flow profiles, against the real compilers and their coverage tools.

mod advice;
mod coverage;
mod graphs;
mod stored;
mod traced;

use crate::common::Folder;
use serde_json::Value;

const STRICT: &str = "-Wall -Wextra -Werror";

fn items<'a>(value: &'a Value, key: &str) -> &'a [Value] {
    value[key].as_array().unwrap_or_else(|| panic!("no {key} in {value}"))
}

fn function<'a>(profile: &'a Value, name: &str) -> &'a Value {
    let is_it = |one: &&Value| one["name"].as_str().unwrap().split('(').next() == Some(name);
    items(profile, "functions").iter().find(is_it).unwrap_or_else(|| panic!("no {name}"))
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap()
}

fn counts(function: &Value, key: &str) -> Vec<u64> {
    items(function, key).iter().map(|item| number(&item["count"])).collect()
}

/// A folder in which `./app` is a traced build.
fn traced_build(compiler: &str, flags: &str, sources: &[impl AsRef<str>]) -> Folder {
    let folder = Folder::new();
    folder.build(compiler, &format!("{} {flags} -o app", folder.trace_flags()), sources);
    folder
}

fn record(folder: &Folder, program: &[&str]) -> Value {
    folder.json("flow record --out app.flow", program);
    folder.json("flow show app.flow", &[])
}
