//! What each language supplies, and what they share.

use crate::setting::Setting;
use crate::validate::exact_size;
use crate::value::{Kind, Value};

pub struct Syntax {
    pub template: &'static str,
    /// Gives a setting its value.
    pub statement: fn(&Setting, &Value) -> Option<String>,
    /// What starts a comment, and what ends it.
    pub comment: [&'static str; 2],
    /// What must come before that statement can be compiled.
    pub declaration: fn(&Setting) -> Option<String>,
    /// Opens a branch, from whether it is the first, the pattern, and the variable that must match it.
    pub branch: fn(bool, &str, &str) -> String,
    /// The body of a branch that does nothing.
    pub nothing: Option<&'static str>,
    /// Closes the last branch.
    pub end: Option<&'static str>,
}

impl Syntax {
    /// Runs the code of the first pattern that matches.
    pub fn choice<'a>(
        &self,
        [whole, last]: [&str; 2],
        branches: impl Iterator<Item = (&'a str, Vec<String>)>,
    ) -> Vec<String> {
        let mut lines = Vec::new();
        for (pattern, body) in branches {
            lines.push((self.branch)(lines.is_empty(), pattern, if pattern.contains('/') { whole } else { last }));
            let body = body.iter().flat_map(|code| code.lines()).chain(self.nothing);
            lines.extend(body.map(|code| format!("    {code}")));
        }
        lines.extend(self.end.filter(|_| !lines.is_empty()).map(Into::into));
        lines
    }
}

/// What a number means, where its digits do not say.
pub fn remark(setting: &Setting, value: &Value, before: &str, after: &str) -> String {
    let meaning = match (setting.kind, value) {
        (Kind::Size, Value::Integer(bytes)) => exact_size(*bytes),
        _ => setting.kind.mode_name(value).map(String::from),
    };
    meaning.map(|text| format!("{before}{text}{after}")).unwrap_or_default()
}

pub fn is_plain(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b" ./_-*[]".contains(&byte)
}

/// Octal escapes end after three digits, so no neighbour can join one, and no trigraph or quote survives.
pub fn c_string(bytes: &[u8]) -> String {
    bytes.iter().map(|&byte| if is_plain(byte) { char::from(byte).into() } else { format!("\\{byte:03o}") }).collect()
}
