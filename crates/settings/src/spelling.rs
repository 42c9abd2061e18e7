//! Names and values as people write them, in a file or in a call by name.

use crate::setting::Setting;
use crate::storage::lengths_in;
use crate::table::SETTINGS;
use crate::value::{Kind, Value};
use proftune_base::units;
use toml::de::DeValue;

/// In any letter case. The error suggests a name.
pub fn setting(name: &str) -> Result<&'static Setting, String> {
    let name = name.trim().to_ascii_lowercase();
    Setting::named(&name).ok_or_else(|| {
        // Comparing a very long key would take seconds, and none is near a name.
        let names = SETTINGS.iter().map(|setting| setting.name).chain(["format"]).filter(|_| name.len() <= 100);
        let likeness =
            |other: &&str| strsim::normalized_damerau_levenshtein(&name, other) + strsim::jaro_winkler(&name, other);
        match names.max_by(|a, b| likeness(a).total_cmp(&likeness(b))).filter(|other| likeness(other) > 1.1) {
            Some("format") if name == "format" => "format goes at the top of the file".into(),
            Some(other) => format!("unknown key `{name}`; did you mean `{other}`?"),
            None => {
                let others = Vec::from_iter(SETTINGS.iter().filter(|other| !other.is_field()).map(|other| other.name));
                format!(
                    "unknown key `{name}`; the settings are the fields of H5AC_cache_config_t, {}",
                    others.join(", ")
                )
            }
        }
    })
}

/// `written` is the value as the error should show it.
pub fn value(setting: &Setting, value: &DeValue, written: &str) -> Result<Value, String> {
    let accepted = of_kind(setting.kind, value).filter(|value| setting.accepts(value));
    accepted.ok_or_else(|| format!("{} is {written}, but it takes {}", setting.name, expected(setting)))
}

/// With no quotes and no unit.
pub fn plain_text(setting: &Setting, value: &Value) -> String {
    match value {
        Value::Flag(set) => set.to_string(),
        Value::Real(real) => toml::Value::Float(*real).to_string(),
        Value::Bytes(bytes) => String::from_utf8_lossy(bytes).into(),
        Value::Integer(number) => setting.kind.mode_name(value).map_or_else(|| number.to_string(), Into::into),
    }
}

fn expected(setting: &Setting) -> String {
    match (setting.kind, setting.most) {
        (Kind::Flag, _) => "true or false".into(),
        (Kind::Count, None) => "a whole number that fits its C type".into(),
        (Kind::Count, Some(most)) => format!("a whole number from 0 to {}", units::count(most)),
        (Kind::Size, None) => "a number of bytes, or a size such as \"8MiB\"".into(),
        (Kind::Size, Some(most)) => format!("a size of up to {}, such as \"16MiB\"", units::size(most)),
        (Kind::Real, None) => "a number such as 0.5".into(),
        (Kind::Real, Some(most)) => format!("a number from 0 to {most}"),
        (Kind::Path, _) => "a path of at most 1024 bytes, in quotes".into(),
        (Kind::Shape, _) => "a length for each dimension, such as \"1x512x512\"".into(),
        (Kind::Mode(_, names), _) => format!("one of \"{}\", or its number", names.join("\", \"")),
    }
}

pub fn integer(value: &DeValue) -> Option<i128> {
    match value {
        DeValue::Integer(number) => i128::from_str_radix(number.as_str(), number.radix()).ok(),
        _ => real(value).filter(|real| real.fract() == 0.0).map(|real| real as i128),
    }
}

fn real(value: &DeValue) -> Option<f64> {
    match value {
        DeValue::Integer(_) => integer(value).map(|number| number as f64),
        DeValue::Float(number) => number.as_str().parse().ok(),
        DeValue::String(text) => text.trim().parse().ok(),
        _ => None,
    }
}

fn of_kind(kind: Kind, value: &DeValue) -> Option<Value> {
    match (kind, value) {
        (Kind::Flag, DeValue::Boolean(set)) => Some(Value::Flag(*set)),
        (Kind::Flag, DeValue::String(text)) if real(value).is_none() => {
            text.trim().to_ascii_lowercase().parse().ok().map(Value::Flag)
        }
        (Kind::Flag, _) => integer(value).filter(|number| matches!(number, 0 | 1)).map(|set| Value::Flag(set == 1)),
        (Kind::Path, _) => {
            value.as_str().filter(|path| path.len() <= 1024 && !path.contains('\0')).map(|p| Value::Bytes(p.into()))
        }
        (Kind::Shape, _) => {
            let length = |value: &DeValue| integer(value).map(|length| length.to_string());
            let listed = value
                .as_array()
                .and_then(|all| all.iter().map(|one| length(one.get_ref())).collect::<Option<Vec<_>>>());
            let text = listed.map(|all| all.join("x")).or_else(|| length(value)).or(value.as_str().map(Into::into))?;
            let lengths = lengths_in(text.as_bytes())?;
            Some(Value::Bytes(Vec::from_iter(lengths.iter().map(u64::to_string)).join("x").into()))
        }
        (Kind::Real, _) => real(value).map(Value::Real),
        (Kind::Size, DeValue::String(text)) => units::parse_size(text).ok().map(|bytes| Value::Integer(bytes.into())),
        (Kind::Mode(prefix, names), DeValue::String(text)) => {
            let text = text.trim().to_ascii_lowercase().replace(['-', ' '], "_");
            let bare = text.strip_prefix(&prefix.to_ascii_lowercase()).unwrap_or(&text);
            let named = names.iter().position(|&name| name == bare).map(|number| number as i128);
            named.or_else(|| integer(value)).map(Value::Integer)
        }
        (Kind::Count | Kind::Size | Kind::Mode(..), _) => integer(value).map(Value::Integer),
    }
}
