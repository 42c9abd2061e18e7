//! `proftune flow show`.

mod dot;
mod function_text;
mod hottest;
mod json;
mod ranking;
mod source_text;

pub use dot::flow_dot;
pub(super) use function_text::{histogram_rows, iteration_noun, loop_figures, short_place};
pub(super) use source_text::SourceText;

use super::{Form, Render, records};
use proftune_base::memory;
use proftune_flow::{Error, FlowProfile, FunctionProfile};
use serde_json::{Value, json};
use wildmatch::WildMatch;

/// Some of a flow profile's functions, the hottest first, ready to print.
#[derive(Clone, Debug)]
pub struct FlowView<'a> {
    profile: &'a FlowProfile,
    /// Each with its share of the whole profile's work.
    functions: Vec<(&'a FunctionProfile, f64)>,
    total_work: f64,
    is_narrowed: bool,
    top: Option<usize>,
}

impl<'a> FlowView<'a> {
    /// `function` is a name or symbol, in which `*` matches anything; it is an error if none matches. `top` limits each
    /// list, which by default has 10 rows in text, and all in JSON and CSV.
    pub fn new(profile: &'a FlowProfile, function: Option<&str>, top: Option<usize>) -> Result<Self, Error> {
        let (pattern, mut view) =
            (function.map(WildMatch::new), memory::catch(|| Ok::<_, Error>(FlowView::whole(profile)))?);
        let is_chosen = |(one, _): &(&FunctionProfile, f64)| {
            pattern.as_ref().is_none_or(|pattern| {
                let name = one.name();
                let bare = name.split('(').next().unwrap_or_default();
                [&one.symbol, &name, bare, bare.rsplit("::").next().unwrap_or_default()]
                    .iter()
                    .any(|name| pattern.matches(name))
            })
        };
        view.functions.retain(is_chosen);
        match function {
            Some(name) if view.functions.is_empty() => {
                Err(Error::Argument(format!("the profile has no function `{name}`; `*` matches any part of a name")))
            }
            _ => Ok(FlowView { is_narrowed: function.is_some(), top, ..view }),
        }
    }

    pub(super) fn whole(profile: &'a FlowProfile) -> Self {
        memory::claim(48 * profile.functions().len());
        let total_work = profile.total_work().max(1.0);
        let mut functions = Vec::from_iter(profile.functions().iter().map(|one| (one, one.total_work() / total_work)));
        functions.sort_by(|a, b| b.1.total_cmp(&a.1));
        FlowView { profile, functions, total_work, is_narrowed: false, top: None }
    }

    /// The one that did the most work.
    pub fn hottest(&self) -> Option<&'a FunctionProfile> {
        self.functions.first().map(|&(function, _)| function)
    }
}

const COLUMNS: [&str; 6] = ["name", "file", "line", "hash", "calls", "share"];

impl Render for FlowView<'_> {
    fn render(&self, form: Form) -> String {
        let listed = self.functions.iter().take(self.top.unwrap_or(usize::MAX));
        match form {
            Form::Text(width) if self.is_narrowed => {
                let each = listed.map(|(function, _)| function_text::text(function, self.top, width));
                Vec::from_iter(each).join("\n")
            }
            Form::Text(width) => hottest::text(self, width),
            Form::Csv => records::csv(&COLUMNS, listed.map(|&(function, share)| json::heading(function, Some(share)))),
            Form::Json => {
                let stale = Value::from_iter(self.profile.stale().iter().map(json::stale));
                let head =
                    json!({"source": self.profile.source(), "warnings": self.profile.warnings(), "stale": stale});
                records::json(head, "functions", listed.map(|&(function, share)| json::function(function, Some(share))))
            }
        }
    }
}

/// All that is known of it. In CSV, its blocks.
impl Render for FunctionProfile {
    fn render(&self, form: Form) -> String {
        match form {
            Form::Text(width) => function_text::text(self, Some(usize::MAX), width),
            Form::Json => format!("{:#}\n", json::function(self, None)),
            Form::Csv => records::csv(&["count", "lines", "instructions"], json::blocks(self)),
        }
    }
}
