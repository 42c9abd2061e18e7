//! Rules: loaded from TOML, checked against the kinds of fact, and run once each.

mod check;
mod expression;
mod file;
mod join;
mod order;
mod rule;

use super::{DataNeeded, Error, Fact, FactBase, Findings, Overview};
use check::Kinds;
use expression::Functions;
use indexmap::IndexMap;
use once_cell::sync::OnceCell;
use proftune_base::memory;
use rule::{Ranked, Rule};
use rustc_hash::FxHashMap;
use std::path::Path;
use std::sync::Arc;

const LARGEST_FILE: u64 = 1 << 20;
const BUILTIN: [(&str, &str); 10] = [
    ("facts.toml", include_str!("../builtin/facts.toml")),
    ("call_facts.toml", include_str!("../builtin/call_facts.toml")),
    ("balance.toml", include_str!("../builtin/balance.toml")),
    ("time.toml", include_str!("../builtin/time.toml")),
    ("counters.toml", include_str!("../builtin/counters.toml")),
    ("runs.toml", include_str!("../builtin/runs.toml")),
    ("calls.toml", include_str!("../builtin/calls.toml")),
    ("cache.toml", include_str!("../builtin/cache.toml")),
    ("storage.toml", include_str!("../builtin/storage.toml")),
    ("flow.toml", include_str!("../builtin/flow.toml")),
];

/// The built-in rules, and any that were added to them.
#[derive(Clone, Debug)]
pub struct Rules {
    kinds: Kinds,
    /// In the order of their files.
    rules: Vec<Arc<Rule>>,
    /// Indexes, such that each kind of fact is complete before a rule matches on it.
    order: Vec<usize>,
}

impl Rules {
    /// The rules that proftune comes with.
    pub fn builtin() -> Result<Self, Error> {
        static RULES: OnceCell<Rules> = OnceCell::new();
        RULES.get_or_try_init(|| Rules::from_files(&BUILTIN)).cloned()
    }

    /// Only those for a call log, which take far less time to load.
    #[doc(hidden)]
    pub fn for_call_logs() -> Result<Self, Error> {
        Rules::from_files(&Vec::from_iter(BUILTIN.into_iter().filter(|(name, _)| name.starts_with("call"))))
    }

    fn from_files(files: &[(&str, &str)]) -> Result<Self, Error> {
        let mut rules = Rules { kinds: Kinds::default(), rules: Vec::new(), order: Vec::new() };
        files.iter().try_for_each(|(name, text)| rules.add_text(text, name)).map(|()| rules)
    }

    /// Whether the fact's kind declares each of its fields, with that type.
    #[doc(hidden)]
    pub fn declare(&self, fact: &Fact) -> bool {
        let declared = |field| self.kinds.get(fact.kind())?.get(field);
        fact.fields().all(|(field, value)| declared(field) == Some(&check::Type::of(value)))
    }

    /// Adds the rules of a file. One with the name of an earlier rule takes its place. On an error nothing changes.
    pub fn add_file(&mut self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let text = proftune_base::files::read_text(path, LARGEST_FILE)
            .map_err(|source| Error::Io { path: path.into(), source })?;
        self.add_text(&text, &path.display().to_string())
    }

    /// As [`add_file`](Self::add_file), from the text of a file. Errors call it `name`.
    pub fn add_text(&mut self, text: &str, name: &str) -> Result<(), Error> {
        let (mut kinds, mut rules) = (self.kinds.clone(), self.rules.clone());
        for rule in file::parse(text, name, &mut kinds, &mut rules)? {
            match rules.iter().position(|earlier| earlier.name == rule.name) {
                Some(place) => rules[place] = rule.into(),
                None => rules.push(rule.into()),
            }
        }
        *self = Rules { order: order::order(&rules)?, kinds, rules };
        Ok(())
    }

    /// Whether any rule matches on facts of this kind, and so whether they are worth asserting.
    #[doc(hidden)]
    pub fn match_on(&self, kind: &str) -> bool {
        self.rules.iter().any(|rule| rule.join.kinds().any(|matched| matched == kind))
    }

    /// Runs the rules. The facts that they assert last only for this call.
    pub fn advise(&self, facts: &FactBase) -> Result<Findings, Error> {
        memory::catch(|| self.run(facts))
    }

    fn run(&self, facts: &FactBase) -> Result<Findings, Error> {
        let mut given = FxHashMap::<&str, Vec<&Fact>>::default();
        facts.iter().for_each(|fact| memory::push(given.entry(fact.kind()).or_default(), fact));
        let mut asserted = FxHashMap::<&str, IndexMap<String, Fact>>::default();
        let (mut advice, mut skipped) = (Vec::<(usize, Ranked)>::new(), Vec::new());
        let functions = Functions::new();
        for &index in &self.order {
            let rule = &self.rules[index];
            if rule.needs.iter().any(|need| need.is_lacking(facts)) {
                skipped.extend(rule.advises.is_some().then_some(index));
                continue;
            }
            let of_kind = |kind: &str| {
                let derived = asserted.get(kind).into_iter().flat_map(IndexMap::values);
                memory::collect(given.get(kind).into_iter().flatten().copied().chain(derived))
            };
            let outcome = rule.run(&functions, of_kind)?;
            memory::reserve(&mut advice, outcome.advice.len());
            advice.extend(outcome.advice.into_iter().map(|found| (index, found)));
            if let Some(assertion) = &rule.asserts {
                let known = asserted.entry(&assertion.kind).or_default();
                outcome.facts.into_values().for_each(|fact| assertion.merge(fact, known));
            }
        }
        let rank = |(index, found): &(usize, Ranked)| (self.rules[*index].priority, found.stake.unwrap_or(f64::MIN));
        memory::claim(size_of_val(&advice[..]));
        let order = |a: &(usize, Ranked), b: &(usize, Ranked)| {
            rank(b).0.cmp(&rank(a).0).then(rank(b).1.total_cmp(&rank(a).1)).then(a.0.cmp(&b.0))
        };
        advice.sort_by(order);
        settle_claims(advice.iter_mut().map(|(_, found)| found), facts);
        advice.sort_by(order);
        skipped.sort_unstable();
        let skipped =
            Vec::from_iter(skipped.iter().map(|&index| (&*self.rules[index].name, &*self.rules[index].needs)));
        Ok(Findings {
            overview: Overview::of(facts),
            advice: advice.into_iter().map(|(_, found)| found.advice).collect(),
            data_needed: DataNeeded::new(&skipped, facts),
        })
    }
}

/// Cuts each gain to what the advice before it left of the seconds that it claims.
fn settle_claims<'a>(advice: impl Iterator<Item = &'a mut Ranked>, facts: &FactBase) {
    let mut spent = FxHashMap::<String, f64>::default();
    for found in advice {
        let Some(wanted) = found.advice.gain else { continue };
        let left = |name: &String| Some(facts.get(name)?.number("seconds")? - spent.get(name).unwrap_or(&0.0));
        let gain = found.claims.iter().filter_map(left).fold(wanted, f64::min);
        found.claims.drain(..).for_each(|name| *spent.entry(name).or_default() += gain.max(0.0));
        if gain < wanted {
            found.advice.gain = (gain > 1e-6 * wanted).then_some(gain);
            found.stake = found.stake.map(|stake| stake.min(gain));
        }
    }
}
