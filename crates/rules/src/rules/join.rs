//! Finds the combinations of facts that meet a rule's condition.

use super::expression::{Expression, Functions};
use crate::{Fact, Value};
use proftune_base::memory;
use proftune_base::units::count;
use rustc_hash::FxHashMap;
use std::cell::Cell;

/// Of one rule.
const MOST_COMBINATIONS: u64 = 2_000_000;

pub type BoundFacts<'a> = [Option<&'a Fact>];

/// One of the facts that a rule names.
#[derive(Debug)]
struct Binding {
    kind: String,
    /// The parts of the condition that are about this fact alone.
    own: Vec<Expression>,
    /// Those that tie it to earlier ones.
    ties: Vec<Expression>,
}

#[derive(Debug)]
pub struct Join {
    /// The first `matched` must be found. The others must not.
    bindings: Vec<Binding>,
    matched: usize,
}

#[derive(PartialEq, Eq, Hash)]
enum Key<'a> {
    Number(u64),
    Text(&'a str),
    Flag(bool),
}

fn key<'a>(fact: &'a Fact, field: &str) -> Option<Key<'a>> {
    Some(match fact.get(field) {
        // Adding 0 makes -0 the same as 0.
        Some(Value::Number(number)) => Key::Number((number + 0.0).to_bits()),
        Some(Value::Text(text)) => Key::Text(text),
        Some(Value::Flag(flag)) => Key::Flag(*flag),
        None => Key::Text((field == "name").then_some(fact.name())?),
    })
}

/// The facts that pass a binding's own conditions.
enum Candidates<'a> {
    All(Vec<&'a Fact>),
    /// By the field that must equal this field of this earlier binding, so that such a join is not quadratic.
    Indexed(FxHashMap<Key<'a>, Vec<&'a Fact>>, (usize, &'a str)),
}

impl Join {
    pub fn new(named: &[(String, String)], matched: usize, conditions: Vec<Expression>) -> Result<Self, String> {
        let mut bindings = Vec::from_iter(named.iter().map(|(_, kind)| Binding {
            kind: kind.clone(),
            own: Vec::new(),
            ties: Vec::new(),
        }));
        for condition in conditions {
            if condition.uses.range(matched..).count() > 1 {
                return Err("a part of the condition can speak of only one fact from without".into());
            }
            let binding = &mut bindings[condition.uses.last().copied().unwrap_or(0)];
            if condition.uses.len() > 1 { &mut binding.ties } else { &mut binding.own }.push(condition);
        }
        Ok(Join { bindings, matched })
    }

    pub fn kinds(&self) -> impl Iterator<Item = &str> {
        self.bindings.iter().map(|binding| binding.kind.as_str())
    }

    pub fn each<'a>(
        &'a self,
        functions: &Functions,
        of_kind: impl Fn(&str) -> Vec<&'a Fact>,
        visit: &mut dyn FnMut(&BoundFacts<'a>) -> Result<(), String>,
    ) -> Result<(), String> {
        let mut search = Search { join: self, functions, candidates: Vec::new(), tried: Cell::new(0) };
        let mut chosen = vec![None; self.bindings.len()];
        for (place, binding) in self.bindings.iter().enumerate() {
            let mut passing = Vec::new();
            for fact in of_kind(&binding.kind) {
                chosen[place] = Some(fact);
                if search.hold(&binding.own, &chosen)? {
                    memory::push(&mut passing, fact);
                }
            }
            if passing.is_empty() && place < self.matched {
                return Ok(());
            }
            search.candidates.push(match binding.ties.iter().find_map(Expression::equated_fields) {
                None => Candidates::All(passing),
                Some([a, b]) => {
                    let (earlier, (_, field), mut index) = (a.min(b), a.max(b), FxHashMap::<_, Vec<_>>::default());
                    memory::claim(256 * passing.len());
                    let keyed = passing.into_iter().filter_map(|fact| Some((key(fact, field)?, fact)));
                    keyed.for_each(|(key, fact)| index.entry(key).or_default().push(fact));
                    Candidates::Indexed(index, earlier)
                }
            });
        }
        search.descend(0, &mut chosen, visit)
    }
}

struct Search<'a, 'f> {
    join: &'a Join,
    functions: &'f Functions,
    candidates: Vec<Candidates<'a>>,
    tried: Cell<u64>,
}

impl<'a> Search<'a, '_> {
    /// A condition that needs a missing field does not hold.
    fn hold(&self, conditions: &[Expression], chosen: &BoundFacts) -> Result<bool, String> {
        for condition in conditions {
            if condition.evaluate(self.functions, chosen)? != Some(Value::Flag(true)) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn descend(
        &self,
        place: usize,
        chosen: &mut BoundFacts<'a>,
        visit: &mut dyn FnMut(&BoundFacts<'a>) -> Result<(), String>,
    ) -> Result<(), String> {
        let candidates = match self.candidates.get(place) {
            None => return visit(chosen),
            Some(Candidates::All(facts)) => &facts[..],
            Some(Candidates::Indexed(index, (earlier, field))) => {
                chosen[*earlier].and_then(|fact| index.get(&key(fact, field)?)).map_or(&[][..], Vec::as_slice)
            }
        };
        let is_matched = place < self.join.matched;
        for &fact in candidates {
            if self.tried.replace(self.tried.get() + 1) == MOST_COMBINATIONS {
                let limit = count(MOST_COMBINATIONS);
                return Err(format!(
                    "it tries more than the limit of {limit} combinations of facts; narrow it, or join with =="
                ));
            }
            chosen[place] = Some(fact);
            match self.hold(&self.join.bindings[place].ties, chosen)? {
                true if is_matched => self.descend(place + 1, chosen, visit)?,
                true => return Ok(()),
                false => {}
            }
        }
        if is_matched { Ok(()) } else { self.descend(place + 1, chosen, visit) }
    }
}
