//! Results as text for people, as JSON and CSV for scripts, and as an HTML [`Page`].
//! The command and the C ABI both print through these.

mod cache;
mod comparison;
mod correlations;
mod explanation;
mod findings;
mod flow;
mod html;
mod json;
mod listing;
mod overview;
mod records;
mod repacking;
mod replay_text;
mod scaling;
mod statistics;
mod summary;
mod table;
mod timers;
mod tuning_text;

pub use flow::{FlowView, flow_dot};
pub use html::{Error, Page, PageOptions};
pub use json::{config_json, settings_json};
pub use tuning_text::tuning_text;

use proftune_advice::Facts;
use proftune_base::memory;
use proftune_rules as advice;
use proftune_rules::{Findings, Rules};

/// How to print the result of an analysis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Form {
    /// Tables with units, fitted to this many columns. With 0, no column is left out.
    Text(usize),
    /// One JSON object. Keys may be added, but never renamed or removed.
    Json,
    /// The result's main table.
    Csv,
}

/// A comparison or a scaling, with what the rules made of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Advised<T> {
    pub result: T,
    pub findings: Findings,
}

impl<T> Advised<T> {
    /// Runs `rules` on the facts of `result` alone, which `assert` gives: [`Facts::assert_comparison`], for example.
    pub fn new(result: T, assert: fn(&mut Facts, &T), rules: &Rules) -> Result<Self, advice::Error> {
        let mut facts = Facts::default();
        memory::catch(|| {
            assert(&mut facts, &result);
            Ok(Advised { findings: rules.advise(&facts)?, result })
        })
    }
}

/// A result that prints in each [`Form`].
pub trait Render {
    /// What the command prints.
    fn render(&self, form: Form) -> String;
}
