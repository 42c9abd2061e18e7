//! `proftune profile advise`: advice, what could not be diagnosed, and the facts.

use super::json::advice_value;
use super::listing::note;
use super::table::{WIDTH, printable};
use super::{Form, Render, overview, records};
use proftune_advice::Facts;
use proftune_base::memory;
use proftune_base::units::{amount, counted, duration};
use proftune_rules as advice;
use proftune_rules::{Advice, DataNeeded, Findings, Need};
use serde_json::{Value, json};

/// Of one rule, in text.
const MOST_ALIKE: usize = 5;

impl Render for Findings {
    fn render(&self, form: Form) -> String {
        let (needed, records) = (&self.data_needed, self.advice.iter().map(advice_value));
        match form {
            Form::Csv => records::csv(&["rule", "subject", "gain_seconds", "message"], records),
            Form::Json => {
                let names = |needs: &[Need]| Value::from_iter(needs.iter().map(|need| need.name()));
                let skipped =
                    needed.not_possible.iter().map(|(rule, needs)| json!({"rule": rule, "needs": names(needs)}));
                let environment = Value::from_iter(needed.environment.iter().cloned());
                let needed = json!({
                    "missing": names(&needed.missing),
                    "not_possible": Value::from_iter(skipped),
                    "environment": environment,
                    "command": needed.command,
                    "further_runs": needed.further_runs,
                });
                let overview = self.overview.as_ref().map(overview::value);
                records::json(json!({"overview": overview, "data_needed": needed}), "advice", records)
            }
            Form::Text(width) => {
                let opening = self.overview.as_ref().map(|overview| overview::text(overview, prose_width(width)));
                let advice = match self.advice.is_empty() {
                    true => format!("\n{}", note(no_advice(self), prose_width(width))),
                    false => advice_text(&self.advice, width),
                };
                (opening.unwrap_or_default() + &advice).trim_start().to_owned() + &needed_text(needed, width)
            }
        }
    }
}

pub fn prose_width(width: usize) -> usize {
    if width == 0 { WIDTH } else { width.clamp(20, WIDTH) }
}

pub fn no_advice(findings: &Findings) -> &'static str {
    match &findings.overview {
        Some(overview) if overview.seconds.is_some() && overview.compute < 0.7 => {
            "The time outside computation has several small causes, so start with the hot spots."
        }
        Some(overview) if overview.seconds.is_some() => {
            "No large part of the run is lost, so any gain must come from making the hot spots faster."
        }
        Some(_) => "Start with the hot spots. The rules need a profile of time to say more.",
        None if findings.data_needed.missing.is_empty() => "No rule found anything to fix.",
        None => "The profile measures no time, so there is nothing to judge.",
    }
}

/// Each piece after a blank line. Only a message's first line is wrapped: the rest may be a list to copy.
pub fn advice_text(advice: &[Advice], width: usize) -> String {
    let indented = crate::listing::wrapping(prose_width(width), "   ");
    let mut counts = rustc_hash::FxHashMap::<&str, usize>::default();
    let shown = advice
        .iter()
        .filter(|advice| *counts.entry(&advice.rule).and_modify(|count| *count += 1).or_insert(1) <= MOST_ALIKE);
    let piece = |(place, advice): (usize, &Advice)| {
        let gain = advice.gain.filter(|&gain| gain > 0.0).map(|gain| format!(": up to {} to gain", duration(gain)));
        let mut lines = advice.message.lines().map(printable);
        let first = textwrap::fill(&lines.next().unwrap_or_default(), &indented);
        let rest: String = lines.map(|line| format!("     {line}\n")).collect();
        let evidence = Vec::from_iter(
            advice
                .evidence
                .iter()
                .map(|(name, value)| format!("{}={}", printable(name), amount(*value).replace(' ', ""))),
        );
        let evidence = if evidence.is_empty() {
            String::new()
        } else {
            textwrap::fill(&format!("Evidence: {}", evidence.join("  ")), &indented) + "\n"
        };
        format!("\n{}. {}{}\n{first}\n{rest}{evidence}", place + 1, printable(&advice.rule), gain.unwrap_or_default())
    };
    let pieces = Vec::from_iter(shown.enumerate().map(piece));
    let more = (advice.len() > pieces.len()).then(|| {
        format!("\n--json has {} of the same kinds.\n", counted((advice.len() - pieces.len()) as u64, "more finding"))
    });
    pieces.into_iter().chain(more).collect()
}

/// The lines to type for a run that would have what is needed.
pub fn next_run(needed: &DataNeeded) -> Vec<String> {
    let exports = needed.environment.iter().map(|(name, value)| format!("export {name}={value}"));
    let mut lines = Vec::from_iter(exports.chain(needed.command.clone()));
    lines.extend(needed.further_runs.iter().map(|run| format!("# in another run: {run}")));
    let words = lines.iter().flat_map(|line| line.split([':', ',', '=', ' ']));
    let counter = words.filter(|word| word.starts_with("PAPI_")).take(2);
    let check = Some(Vec::from_iter(counter).join(" ")).filter(|counters| !counters.is_empty());
    lines
        .extend(check.map(|counters| format!("# check each set first, as with: papi_event_chooser PRESET {counters}")));
    lines
}

fn needed_text(needed: &DataNeeded, width: usize) -> String {
    if needed.not_possible.is_empty() {
        return String::new();
    }
    let missing = Vec::from_iter(needed.missing.iter().map(|need| need.name())).join(", ");
    let settings = String::from_iter(next_run(needed).iter().map(|line| format!("  {line}\n")));
    let rules = counted(needed.not_possible.len() as u64, "rule");
    let text = format!("{rules} could not run, because the profile lacks: {missing}. For the next run:");
    format!("\n{}{settings}", note(&text, prose_width(width)))
}

impl Render for Facts {
    fn render(&self, form: Form) -> String {
        let fields = |fact: &advice::Fact| {
            Value::from_iter(fact.fields().map(|(field, value)| match value {
                advice::Value::Number(number) => (field, json!(number)),
                advice::Value::Text(text) => (field, json!(text)),
                advice::Value::Flag(flag) => (field, json!(flag)),
                _ => (field, Value::Null),
            }))
        };
        let records = self.iter().map(|fact| json!({"kind": fact.kind(), "name": fact.name(), "fields": fields(fact)}));
        match form {
            Form::Text(_) => self.iter().fold(String::new(), |mut text, fact| {
                memory::push_str(
                    &mut text,
                    &format!("{}\n  {}\n", printable(fact.name()), printable(&fields(fact).to_string())),
                );
                text
            }),
            Form::Json => records::json(json!({"count": self.iter().count()}), "facts", records),
            Form::Csv => records::csv(&["kind", "name", "fields"], records),
        }
    }
}
