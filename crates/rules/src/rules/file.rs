//! The rule file format.

use super::check::{Checker, Kinds, Type, suggest};
use super::expression::{Expression, Template};
use super::join::Join;
use super::rule::{AdviceTemplate, Assertion, Rule};
use crate::{Error, Need};
use indexmap::IndexMap;
use serde::Deserialize;
use std::sync::Arc;
use toml::Spanned;

const FORMAT: i64 = 1;
/// A binding's place is one digit in the names of its variables.
const MOST_BINDINGS: usize = 8;
const MOST_RULES: usize = 1000;

type Text = Spanned<String>;

/// In the order written.
#[derive(Default, Deserialize)]
#[serde(from = "IndexMap<String, Text>")]
struct Table(IndexMap<String, Text>);

impl From<IndexMap<String, Text>> for Table {
    fn from(mut entries: IndexMap<String, Text>) -> Self {
        entries.sort_by_cached_key(|_, text| text.span().start);
        Table(entries)
    }
}

impl std::ops::Deref for Table {
    type Target = IndexMap<String, Text>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

#[derive(Deserialize)]
struct Version {
    format: Option<Spanned<i64>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "format")]
    _format: Option<i64>,
    #[serde(default)]
    off: Vec<Text>,
    #[serde(default)]
    facts: IndexMap<String, IndexMap<String, Spanned<Type>>>,
    #[serde(default)]
    rule: Vec<Spanned<RuleDefinition>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RuleDefinition {
    name: Text,
    #[serde(rename = "for")]
    matched: Spanned<Table>,
    #[serde(default)]
    without: Table,
    when: Option<Text>,
    #[serde(default)]
    needs: Vec<Text>,
    subject: Option<Text>,
    message: Option<Text>,
    reported_as: Option<Text>,
    gain: Option<Text>,
    stake: Option<Text>,
    #[serde(default)]
    claims: Vec<Text>,
    #[serde(default)]
    evidence: Table,
    #[serde(default)]
    priority: i32,
    assert: Option<Text>,
    #[serde(default)]
    set: Table,
    #[serde(default)]
    sum: Table,
}

/// Built-in rules of earlier releases, which a stored file may still turn off.
const RETIRED: [&str; 1] = ["no_unroll_pragma"];

/// A message, and the offset in the file that it is about.
type Fault = (usize, String);

fn at<T>(place: &Spanned<T>) -> impl Fn(String) -> Fault + use<T> {
    let offset = place.span().start;
    move |message| (offset, message)
}

/// Adds the kinds of fact that the file declares, or that its rules assert, to `kinds`, and takes the rules that it turns
/// off out of `earlier`.
pub fn parse(text: &str, file: &str, kinds: &mut Kinds, earlier: &mut Vec<Arc<Rule>>) -> Result<Vec<Rule>, Error> {
    let text = text.trim_start_matches('\u{feff}');
    let line = |offset: usize| 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
    let mut read = || {
        let syntax =
            |error: toml::de::Error| (error.span().map_or(0, |span| span.start), error.message().trim().to_owned());
        if let Some(format) =
            toml::from_str::<Version>(text).map_err(syntax)?.format.filter(|format| *format.get_ref() != FORMAT)
        {
            return Err(at(&format)(format!("format {format} is unknown; this proftune reads format {FORMAT}")));
        }
        let File { off, facts, rule: written, .. } = toml::from_str(text).map_err(syntax)?;
        for name in off.iter().filter(|name| !RETIRED.contains(&name.get_ref().as_str())) {
            let names = || earlier.iter().map(|rule| rule.name.as_str());
            let unknown = || suggest(format!("no rule is called {name}"), name.get_ref(), names());
            earlier.remove(names().position(|known| known == name.get_ref()).ok_or_else(unknown).map_err(at(name))?);
        }
        for (kind, fields) in facts {
            kinds.entry(kind.clone()).or_default();
            fields.iter().try_for_each(|(field, of)| declare(kinds, &kind, field, *of.get_ref()).map_err(at(of)))?;
        }
        let mut rules: Vec<Rule> = Vec::new();
        for written in &written {
            let (name, start) = (&written.get_ref().name, written.span().start);
            if name.get_ref().trim().is_empty() {
                return Err(at(name)("a rule's name cannot be empty".into()));
            }
            if rules.len() == MOST_RULES || rules.iter().any(|earlier| earlier.name == *name.get_ref()) {
                return Err(at(name)(format!("a file can have one rule called {name}, and {MOST_RULES} in all")));
            }
            let rule = written.get_ref().compile((file.into(), line(start)), kinds);
            rules.push(rule.map_err(|(offset, message)| (offset, format!("in rule {name}: {message}")))?);
        }
        Ok(rules)
    };
    read().map_err(|(offset, message)| Error::Rule { file: file.into(), line: line(offset), message })
}

fn declare(kinds: &mut Kinds, kind: &str, field: &str, of: Type) -> Result<(), String> {
    match *kinds.entry(kind.into()).or_default().entry(field.into()).or_insert(of) {
        earlier if earlier != of => Err(format!("{kind}.{field} is already {}", earlier.phrase())),
        _ => Ok(()),
    }
}

fn expressions(table: &Table, wanted: Option<Type>, checker: &mut Checker) -> Result<Vec<(String, Expression)>, Fault> {
    let compile = |(name, source): (&String, &Text)| {
        Ok((name.clone(), Expression::new(source.get_ref(), wanted, checker).map_err(at(source))?))
    };
    table.iter().map(compile).collect()
}

impl RuleDefinition {
    fn compile(&self, origin: (String, usize), kinds: &mut Kinds) -> Result<Rule, Fault> {
        let (bindings, matched) = (self.bindings(kinds)?, self.matched.get_ref().len());
        let mut checker = Checker { kinds, bindings: &bindings, used: Default::default() };
        let join = |when: &Text| {
            Join::new(&bindings, matched, Expression::conditions(when.get_ref(), &mut checker).map_err(at(when))?)
                .map_err(at(when))
        };
        let join = self
            .when
            .as_ref()
            .map(join)
            .unwrap_or_else(|| Join::new(&bindings, matched, Vec::new()).map_err(at(&self.name)))?;
        // What the rule does cannot speak of the facts that must be absent.
        checker.bindings = &bindings[..matched];
        let advises = self.advises(&mut checker)?;
        let (set, sum) = (expressions(&self.set, None, &mut checker)?, expressions(&self.sum, None, &mut checker)?);
        let asserts = match &self.assert {
            None if advises.is_none() || !set.is_empty() || !sum.is_empty() => {
                return Err(at(&self.name)("a rule needs a message, or assert; and set and sum need assert".into()));
            }
            None => None,
            Some(kind) => {
                kinds.entry(kind.get_ref().clone()).or_default();
                for ((field, expression), source) in
                    set.iter().chain(&sum).zip(self.set.values().chain(self.sum.values()))
                {
                    declare(kinds, kind.get_ref(), field, expression.result).map_err(at(source))?;
                }
                Some(Assertion { kind: kind.get_ref().clone(), set, sum })
            }
        };
        let need = |name: &Text| {
            let unknown = || suggest(format!("{name} is not a need"), name.get_ref(), Need::all().map(Need::name));
            Need::named(name.get_ref()).ok_or_else(unknown).map_err(at(name))
        };
        let needs = self.needs.iter().map(need).collect::<Result<_, _>>()?;
        Ok(Rule { name: self.name.get_ref().clone(), origin, needs, priority: self.priority, join, advises, asserts })
    }

    /// Those of `for`, then those of `without`.
    fn bindings(&self, kinds: &Kinds) -> Result<Vec<(String, String)>, Fault> {
        let matched = self.matched.get_ref();
        if matched.is_empty()
            || matched.len() + self.without.len() > MOST_BINDINGS
            || self.without.keys().any(|name| matched.contains_key(name))
        {
            return Err(at(&self.matched)(format!(
                "for and without must name 1 to {MOST_BINDINGS} facts, each differently"
            )));
        }
        let bind = |(name, kind): (&String, &Text)| match kinds.contains_key(kind.get_ref()) {
            true => Ok((name.clone(), kind.get_ref().clone())),
            false => {
                let message =
                    format!("no kind of fact is called {kind}: neither [facts.{kind}] nor an earlier rule declares it");
                Err(at(kind)(suggest(message, kind.get_ref(), kinds.keys().map(String::as_str))))
            }
        };
        matched.iter().chain(self.without.iter()).map(bind).collect()
    }

    fn advises(&self, checker: &mut Checker) -> Result<Option<AdviceTemplate>, Fault> {
        let Some(message) = &self.message else {
            let parts = [&self.subject, &self.reported_as, &self.gain, &self.stake].into_iter().flatten();
            let needless =
                |stray| at(stray)("subject, reported_as, gain, claims, stake and evidence need a message".into());
            return parts
                .chain(&self.claims)
                .chain(self.evidence.values())
                .next()
                .map_or(Ok(None), |stray| Err(needless(stray)));
        };
        let mut template = |text: &Text| Template::new(text.get_ref(), checker).map_err(at(text));
        let (subject, message) = (self.subject.as_ref().map(&mut template).transpose()?, template(message)?);
        let claims = self.claims.iter().map(template).collect::<Result<_, _>>()?;
        let mut number = |text: &Text| Expression::new(text.get_ref(), Some(Type::Number), checker).map_err(at(text));
        Ok(Some(AdviceTemplate {
            rule: self.reported_as.as_ref().unwrap_or(&self.name).get_ref().clone(),
            subject,
            message,
            gain: self.gain.as_ref().map(&mut number).transpose()?,
            claims,
            stake: self.stake.as_ref().map(number).transpose()?,
            evidence: expressions(&self.evidence, Some(Type::Number), checker)?,
        }))
    }
}
