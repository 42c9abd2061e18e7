//! One rule, and what it does for each combination of facts that it matches.

use super::expression::{Expression, Functions, Template};
use super::join::{BoundFacts, Join};
use crate::{Advice, Error, Fact, Need, Value};
use indexmap::IndexMap;
use proftune_base::memory;
use proftune_base::units::{count, size};

/// Of one rule. They bound what a chain of rules can make.
const MOST_RESULTS: usize = 200_000;
const MOST_TEXT: usize = 64 << 20;

#[derive(Debug)]
pub struct Rule {
    pub name: String,
    /// Its file and line.
    pub origin: (String, usize),
    pub needs: Vec<Need>,
    pub priority: i32,
    pub join: Join,
    pub advises: Option<AdviceTemplate>,
    pub asserts: Option<Assertion>,
}

#[derive(Debug)]
pub struct AdviceTemplate {
    /// The name that the advice goes by.
    pub rule: String,
    pub subject: Option<Template>,
    pub message: Template,
    pub gain: Option<Expression>,
    pub stake: Option<Expression>,
    /// The names of the facts whose seconds the gain comes out of.
    pub claims: Vec<Template>,
    pub evidence: Vec<(String, Expression)>,
}

/// Facts whose `set` fields are equal are one fact, in which the `sum` fields add up.
#[derive(Debug)]
pub struct Assertion {
    pub kind: String,
    pub set: Vec<(String, Expression)>,
    pub sum: Vec<(String, Expression)>,
}

/// A piece of advice, and what decides its place.
pub struct Ranked {
    pub advice: Advice,
    pub stake: Option<f64>,
    pub claims: Vec<String>,
}

#[derive(Default)]
pub struct Consequence {
    pub advice: Vec<Ranked>,
    pub facts: IndexMap<String, Fact>,
}

impl Rule {
    pub fn error(&self, message: String) -> Error {
        Error::Rule {
            file: self.origin.0.clone(),
            line: self.origin.1,
            message: format!("in rule {}: {message}", self.name),
        }
    }

    pub fn run<'a>(
        &'a self,
        functions: &Functions,
        of_kind: impl Fn(&str) -> Vec<&'a Fact>,
    ) -> Result<Consequence, Error> {
        let (mut outcome, mut text) = (Consequence::default(), 0);
        let mut visit = |chosen: &BoundFacts| {
            if let Some(advises) = &self.advises {
                let found = advises.advice(functions, chosen)?;
                let advice = &found.advice;
                text += advice.message.len() + advice.subject.len();
                memory::claim(256 + 2 * (advice.message.len() + advice.subject.len()) + 64 * advice.evidence.len());
                memory::push(&mut outcome.advice, found);
            }
            if let Some(assertion) = &self.asserts {
                let fact = assertion.fact(functions, chosen)?;
                text += fact
                    .fields()
                    .map(|(_, value)| if let Value::Text(text) = value { text.len() } else { 0 })
                    .sum::<usize>();
                assertion.merge(fact, &mut outcome.facts);
            }
            if outcome.advice.len().max(outcome.facts.len()) > MOST_RESULTS || text > MOST_TEXT {
                let (results, text) = (count(MOST_RESULTS as u64), size(MOST_TEXT as u64));
                return Err(format!("it gives more than the limit of {results} results or {text} of text"));
            }
            Ok(())
        };
        self.join.each(functions, of_kind, &mut visit).map_err(|message| self.error(message))?;
        Ok(outcome)
    }
}

impl AdviceTemplate {
    fn advice(&self, functions: &Functions, chosen: &BoundFacts) -> Result<Ranked, String> {
        let number = |expression: &Expression| {
            expression
                .evaluate(functions, chosen)
                .map(|value| if let Some(Value::Number(number)) = value { Some(number) } else { None })
        };
        let mut evidence = Vec::new();
        for (name, expression) in &self.evidence {
            evidence.extend(number(expression)?.map(|value| (name.clone(), value)));
        }
        let first_name = || {
            Ok(chosen[0]
                .map(|fact| fact.name().trim_start_matches(&format!("{}/", fact.kind())))
                .unwrap_or_default()
                .into())
        };
        let advice = Advice {
            rule: self.rule.clone(),
            subject: self.subject.as_ref().map_or_else(first_name, |subject| subject.render(functions, chosen))?,
            message: self.message.render(functions, chosen)?,
            gain: self.gain.as_ref().map(number).transpose()?.flatten(),
            evidence,
        };
        let claims = self.claims.iter().map(|name| name.render(functions, chosen)).collect::<Result<_, _>>()?;
        Ok(Ranked { stake: self.stake.as_ref().map_or(Ok(advice.gain), number)?, advice, claims })
    }
}

impl Assertion {
    fn fact(&self, functions: &Functions, chosen: &BoundFacts) -> Result<Fact, String> {
        let known = |fields: &[(String, Expression)]| {
            let value = |(field, expression): &(String, Expression)| {
                Ok(expression.evaluate(functions, chosen)?.map(|value| (field.clone(), value)))
            };
            fields.iter().map(value).filter_map(Result::transpose).collect::<Result<Vec<_>, String>>()
        };
        let mut set = known(&self.set)?;
        set.sort_by(|a, b| a.0.cmp(&b.0));
        let identity = set.iter().map(|(field, value)| match value {
            Value::Number(number) => format!("{field}={number}"),
            Value::Text(text) => format!("{field}={text:?}"),
            Value::Flag(flag) => format!("{field}={flag}"),
        });
        let fact = Fact::about(&self.kind, &Vec::from_iter(identity).join(", "));
        Ok(set.into_iter().chain(known(&self.sum)?).fold(fact, |fact, (field, value)| fact.with(field, value)))
    }

    pub fn merge(&self, fact: Fact, known: &mut IndexMap<String, Fact>) {
        memory::claim(fact.bytes());
        memory::reserve(known, 1);
        let Some(earlier) = known.get_mut(fact.name()) else { return drop(known.insert(fact.name().into(), fact)) };
        for (field, _) in &self.sum {
            fact.get(field).into_iter().for_each(|more| earlier.accumulate(field, more.clone()));
        }
    }
}
