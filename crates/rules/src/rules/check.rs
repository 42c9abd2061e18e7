//! Checks an expression's names and types when its file loads, and readies it to run.

use crate::Value;
use cel::IdedExpr;
use cel::common::ast::{CallExpr, Expr, LiteralValue, SelectExpr, operators::*};
use indexmap::IndexMap;
use std::collections::BTreeSet;

/// Evaluation recurses this deep.
const DEEPEST: usize = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Type {
    Number,
    Text,
    Flag,
}
use Type::*;

impl Type {
    pub fn of(value: &Value) -> Self {
        match value {
            Value::Number(_) => Number,
            Value::Text(_) => Text,
            Value::Flag(_) => Flag,
        }
    }

    pub fn phrase(self) -> &'static str {
        ["a number", "text", "true or false"][self as usize]
    }
}

/// The fields of each kind of fact.
pub type Kinds = IndexMap<String, IndexMap<String, Type>>;

/// What each function and operator takes and gives. A method's receiver comes first.
const SIGNATURES: &[(&[&str], &[Type], Type)] = &[
    (&[LOGICAL_AND, LOGICAL_OR], &[Flag, Flag], Flag),
    (&[LOGICAL_NOT], &[Flag], Flag),
    (&[ADD, SUBSTRACT, MULTIPLY, DIVIDE, "min", "max"], &[Number, Number], Number),
    (&[NEGATE, "abs", "sqrt", "log2", "floor"], &[Number], Number),
    (&[LESS, LESS_EQUALS, GREATER, GREATER_EQUALS, EQUALS, NOT_EQUALS], &[Number, Number], Flag),
    (&[LESS, LESS_EQUALS, GREATER, GREATER_EQUALS, EQUALS, NOT_EQUALS], &[Text, Text], Flag),
    (&[EQUALS, NOT_EQUALS], &[Flag, Flag], Flag),
    (&[ADD], &[Text, Text], Text),
    (&[".contains", ".startsWith", ".endsWith", ".matches"], &[Text, Text], Flag),
    (&["seconds", "percent", "amount", "count", "memory"], &[Number], Text),
    (&["counted"], &[Number, Text], Text),
    (&["label", "option", "call"], &[Text], Text),
    (&[CONDITIONAL], &[Flag, Number, Number], Number),
    (&[CONDITIONAL], &[Flag, Text, Text], Text),
    (&[CONDITIONAL], &[Flag, Flag, Flag], Flag),
];

/// Adds the nearest of `known` if it is near, and otherwise all of them.
pub fn suggest<'a>(message: String, wrong: &str, known: impl Iterator<Item = &'a str>) -> String {
    let known = Vec::from_iter(known);
    // Comparing takes memory as the product of the lengths.
    let distance = |name: &str| match name.len().max(wrong.len()) {
        ..=100 => strsim::damerau_levenshtein(name, wrong),
        _ => usize::MAX,
    };
    match known.iter().min_by_key(|name| distance(name)) {
        Some(near) if distance(near) <= 2 && wrong.len() > 2 => {
            format!("{message}; did you mean {near}?")
        }
        Some(_) => format!("{message}; there are: {}", known.join(", ")),
        None => message,
    }
}

/// What one rule's expressions may refer to, and what they did.
pub struct Checker<'a> {
    pub kinds: &'a Kinds,
    /// Each name that the rule gives to a fact, with its kind.
    pub bindings: &'a [(String, String)],
    /// The places of the bindings that were used.
    pub used: BTreeSet<usize>,
}

impl Checker<'_> {
    /// Turns each field into a variable, and each number into a double, so that `2 * e.mean` works.
    pub fn check(&mut self, node: &mut IdedExpr, depth: usize) -> Result<Type, String> {
        if depth > DEEPEST {
            return Err(format!("the expression is nested past the limit of {DEEPEST}"));
        }
        let double = |number: f64| Expr::Literal(LiteralValue::Double(number.into()));
        let (replacement, found) = match &mut node.expr {
            Expr::Literal(LiteralValue::Int(number)) => (double(i64::from(*number) as f64), Number),
            Expr::Literal(LiteralValue::Double(_)) => return Ok(Number),
            Expr::Literal(LiteralValue::String(_)) => return Ok(Text),
            Expr::Literal(LiteralValue::Boolean(_)) => return Ok(Flag),
            Expr::Select(select) => self.field(select)?,
            Expr::Call(call) => return self.call(call, depth),
            Expr::Ident(name) => {
                self.binding(name)?;
                return Err(format!("{name} is a whole fact; name one of its fields, as in {name}.name"));
            }
            _ => return Err("rules take numbers, text, true, false, fields, and lists only after `in`".into()),
        };
        node.expr = replacement;
        Ok(found)
    }

    fn binding(&self, name: &str) -> Result<usize, String> {
        let names = || self.bindings.iter().map(|(name, _)| name.as_str());
        names()
            .position(|known| known == name)
            .ok_or_else(|| suggest(format!("no fact is called {name} here"), name, names()))
    }

    fn field(&mut self, select: &SelectExpr) -> Result<(Expr, Type), String> {
        let (Expr::Ident(name), field) = (&select.operand.expr, &select.field) else {
            return Err(format!("only a fact has fields such as {}", select.field));
        };
        let place = self.binding(name)?;
        let kind = &self.bindings[place].1;
        let fields = &self.kinds[kind];
        let unknown =
            || suggest(format!("no fact of kind {kind} has a field {field}"), field, fields.keys().map(String::as_str));
        let found = fields.get(field).copied().or((field == "name").then_some(Text)).ok_or_else(unknown)?;
        self.used.insert(place);
        Ok((Expr::Ident(field_variable(place, field, select.test)), if select.test { Flag } else { found }))
    }

    fn call(&mut self, call: &mut CallExpr, depth: usize) -> Result<Type, String> {
        if let (IN, [item, IdedExpr { expr: Expr::List(list), .. }]) = (&*call.func_name, &mut call.args[..]) {
            let wanted = self.check(item, depth + 1)?;
            let types = list
                .elements
                .iter_mut()
                .map(|element| self.check(element, depth + 1))
                .collect::<Result<Vec<_>, _>>()?;
            let is_uniform = types.iter().all(|&found| found == wanted);
            return if is_uniform {
                Ok(Flag)
            } else {
                Err(format!("each item of the list must be {}", wanted.phrase()))
            };
        }
        let name = format!("{}{}", if call.target.is_some() { "." } else { "" }, call.func_name);
        let shown = name.trim_start_matches('@').replace('_', "");
        let mut candidates = SIGNATURES.iter().filter(|(names, ..)| names.contains(&&*name)).peekable();
        if candidates.peek().is_none() {
            let functions =
                SIGNATURES.iter().flat_map(|(names, ..)| names.iter().copied()).filter(|name| !name.contains('_'));
            return Err(suggest(format!("rules have no function or operator {shown}"), &name, functions));
        }
        let arguments = call.target.iter_mut().map(|target| &mut **target).chain(&mut call.args);
        let types = arguments.map(|argument| self.check(argument, depth + 1)).collect::<Result<Vec<_>, _>>()?;
        if name == ".matches" {
            let [IdedExpr { expr: Expr::Literal(LiteralValue::String(pattern)), .. }] = &call.args[..] else {
                return Err(".matches takes one pattern, written out in quotes".into());
            };
            regex::Regex::new(pattern.inner()).map_err(|error| error.to_string())?;
            call.args.splice(..0, call.target.take().map(|target| *target));
            call.func_name = MATCHES.into();
        }
        candidates.find(|(_, takes, _)| *takes == types).map(|&(.., gives)| gives).ok_or_else(|| {
            format!("{shown} cannot take {}", Vec::from_iter(types.iter().map(|found| found.phrase())).join(" and "))
        })
    }
}

/// The variable that stands for a field, or for whether the fact has it. No rule can spell it.
pub fn field_variable(binding: usize, field: &str, is_test: bool) -> String {
    format!("{binding}{}{field}", if is_test { '?' } else { '/' })
}

/// Stands in for `.matches`, which would compile its pattern at every call.
pub const MATCHES: &str = "matches_compiled";
