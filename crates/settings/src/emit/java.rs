//! Settings as Java, for bytedeco's HDF5.

use super::syntax::{Syntax, c_string, remark};
use crate::setting::{Call, Risk, Setting};
use crate::value::{Kind, Value};

pub(super) const SYNTAX: Syntax = Syntax {
    template: include_str!("tuned_cache.java.in"),
    statement,
    comment: ["// ", ""],
    declaration: |_| None,
    branch: |is_first, pattern, subject| {
        let start = if is_first { "if" } else { "} else if" };
        format!("{start} ({subject}.matches(\"(?s){}\")) {{", regex(pattern).replace('\\', "\\\\"))
    },
    nothing: None,
    end: Some("}"),
};

fn statement(setting: &Setting, value: &Value) -> Option<String> {
    let name = setting.name;
    let literal = match value {
        Value::Flag(set) => set.to_string(),
        Value::Integer(number) if setting.kind == Kind::Size || i32::try_from(*number).is_err() => {
            format!("{}L", *number as i64)
        }
        Value::Integer(number) => number.to_string(),
        Value::Real(real) if real.is_finite() => format!("{real:?}"),
        Value::Real(real) => real.to_string().replace("inf", "Double.POSITIVE_INFINITY").replace("NaN", "Double.NaN"),
        Value::Bytes(path) => {
            let bytes = format!("\"{}\\0\".getBytes(java.nio.charset.StandardCharsets.ISO_8859_1)", c_string(path));
            return Some(format!("config.{name}().put({bytes});"));
        }
    };
    let code = match (&setting.call, setting.risk) {
        (Call::CacheConfig { .. }, _) => format!("config.{name}({literal});"),
        (Call::Accelerator | Call::Preload, _) => return None,
        (Call::ChunkCache, _) => format!("{name}.put({literal});"),
        (Call::Setter { function, .. }, Risk::None | Risk::OtherWriters | Risk::ChangesOutput) => {
            format!("if ({function}(fapl, {literal}) < 0) return -1;")
        }
        (Call::Setter { function, .. }, Risk::NotInEveryBuild) => {
            format!("{function}(fapl, {literal}); // Some builds of HDF5 refuse it.")
        }
    };
    Some(code + &remark(setting, value, " // ", ""))
}

const CLASSES: [&str; 12] =
    ["Alnum", "Alpha", "Blank", "Cntrl", "Digit", "Graph", "Lower", "Print", "Punct", "Space", "Upper", "XDigit"];

/// Java has no `fnmatch`, and its globs treat `/` and braces otherwise.
fn regex(pattern: &str) -> String {
    let (mut regex, mut rest) = (String::new(), pattern);
    while let Some(next) = rest.chars().next() {
        rest = &rest[next.len_utf8()..];
        match (next, (next == '[').then(|| set(rest)).flatten()) {
            (_, Some((members, after))) => (regex, rest) = (regex + &members, after),
            ('*', _) => regex += ".*",
            ('?', _) => regex += ".",
            _ => regex += &literal(next),
        }
    }
    regex
}

/// From what follows a `[`, the set and the rest. Without its `]`, it is no set.
fn set(text: &str) -> Option<(String, &str)> {
    let negated = text.strip_prefix(['!', '^']);
    let (mut members, mut rest) = (String::new(), negated.unwrap_or(text));
    while members.is_empty() || !rest.starts_with(']') {
        let class = rest.strip_prefix("[:").and_then(|class| class.split_once(":]"));
        let in_java = |name: &str| CLASSES.iter().find(|class| class.to_ascii_lowercase() == name);
        if let Some((name, after)) = class.and_then(|(name, after)| Some((in_java(name)?, after))) {
            (members, rest) = (format!("{members}\\p{{{name}}}"), after);
            continue;
        }
        let mut characters = rest.chars();
        let first = characters.next()?;
        rest = characters.as_str();
        if let (Some('-'), Some(last)) = (characters.next(), characters.next().filter(|&last| last != ']')) {
            // A backward range matches nothing; no path holds a NUL.
            members += &if first <= last { format!("{}-{}", literal(first), literal(last)) } else { literal('\0') };
            rest = characters.as_str();
        } else {
            members += &literal(first);
        }
    }
    Some((format!("[{}{members}]", if negated.is_some() { "^" } else { "" }), &rest[1..]))
}

fn literal(character: char) -> String {
    match character {
        '.' | '-' => format!("\\{character}"),
        _ if character.is_ascii_alphanumeric() || " _/".contains(character) => character.into(),
        _ => format!("\\x{{{:x}}}", u32::from(character)),
    }
}
