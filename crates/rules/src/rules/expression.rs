//! CEL expressions, and text with expressions in braces.

use super::check::MATCHES;
use super::check::{Checker, Type};
use crate::{Fact, Value};
use cel::common::ast::{Expr, operators};
use cel::common::types::{CelBool, CelDouble, CelString};
use cel::common::value::CowVal;
use cel::context::VariableResolver;
use cel::{Context, ExecutionError, IdedExpr};
use proftune_base::mention;
use proftune_base::routine_name as name;
use proftune_base::units;
use regex::Regex;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

const LONGEST: usize = 2000;

/// The fact that each of a rule's names stands for, so far.
struct Bound<'a>(&'a [Option<&'a Fact>]);

impl VariableResolver for Bound<'_> {
    fn resolve<'b>(&'b self, variable: &str) -> Option<CowVal<'b, 'b>> {
        let ([digit, mark], field) = (*variable.as_bytes().first_chunk()?, variable.get(2..)?);
        let fact = (*self.0.get(usize::from(digit.checked_sub(b'0')?))?)?;
        Some(match fact.get(field) {
            value if mark == b'?' => CowVal::owned(CelBool::from(value.is_some())),
            Some(Value::Number(number)) => CowVal::owned(CelDouble::from(*number)),
            Some(Value::Text(text)) => CowVal::owned(CelString::from(text.as_str())),
            Some(Value::Flag(flag)) => CowVal::owned(CelBool::from(*flag)),
            None => CowVal::owned(CelString::from((field == "name").then_some(fact.name())?)),
        })
    }
}

type Unary<T> = (&'static str, fn(f64) -> T);

/// CEL's standard functions and ours.
pub struct Functions(Context<'static, 'static>);

impl Functions {
    pub fn new() -> Self {
        let mut context = Context::default();
        let numeric: [Unary<f64>; 4] =
            [("abs", f64::abs), ("sqrt", f64::sqrt), ("log2", f64::log2), ("floor", f64::floor)];
        let shown: [Unary<String>; 5] = [
            ("seconds", units::duration),
            ("percent", units::percent),
            ("amount", units::amount),
            ("count", |number| units::count(number.round() as u64)),
            ("memory", |bytes| units::size(bytes.round() as u64)),
        ];
        // Adding fails only for a name that CEL has, and the tests call each of these.
        numeric.into_iter().for_each(|(name, function)| drop(context.add_function(name, move |x: f64| function(x))));
        shown.into_iter().for_each(|(name, show)| drop(context.add_function(name, move |x: f64| show(x))));
        context.add_function("min", |a: f64, b: f64| a.min(b)).ok();
        context.add_function("max", |a: f64, b: f64| a.max(b)).ok();
        context.add_function("counted", |number: f64, noun: Arc<String>| units::counted(number as u64, &noun)).ok();
        context.add_function("label", |event: Arc<String>| name::label(&event, true)).ok();
        context.add_function("option", |name: Arc<String>| mention::option(&name)).ok();
        context.add_function("call", |name: Arc<String>| mention::call(&name)).ok();
        let compiled = Mutex::new(FxHashMap::default());
        let matches = move |text: Arc<String>, pattern: Arc<String>| {
            let mut compiled = compiled.lock().unwrap_or_else(PoisonError::into_inner);
            let regex = compiled.entry(pattern).or_insert_with_key(|pattern| Regex::new(pattern));
            regex.as_ref().is_ok_and(|regex| regex.is_match(&text))
        };
        context.add_function(MATCHES, matches).ok();
        Functions(context)
    }
}

#[derive(Clone, Debug)]
pub struct Expression {
    tree: IdedExpr,
    pub result: Type,
    /// The places of the bindings that it refers to.
    pub uses: BTreeSet<usize>,
}

fn parse(source: &str) -> Result<IdedExpr, String> {
    if source.len() > LONGEST {
        return Err(format!("the expression is over the limit of {LONGEST} bytes"));
    }
    cel::parser::PrattParser::new().parse(source).map_err(|errors| {
        let cause = errors.errors.first().map(|error| error.msg.as_str()).unwrap_or_default();
        format!("cannot read `{}`: {cause}", source.split_whitespace().collect::<Vec<_>>().join(" "))
    })
}

impl Expression {
    fn checked(mut tree: IdedExpr, wanted: Option<Type>, checker: &mut Checker) -> Result<Self, String> {
        let result = checker.check(&mut tree, 0)?;
        match wanted.filter(|&wanted| wanted != result) {
            Some(wanted) => Err(format!("expected {}, but this gives {}", wanted.phrase(), result.phrase())),
            None => Ok(Expression { tree, result, uses: std::mem::take(&mut checker.used) }),
        }
    }

    pub fn new(source: &str, wanted: Option<Type>, checker: &mut Checker) -> Result<Self, String> {
        Self::checked(parse(source)?, wanted, checker)
    }

    /// The parts of a condition that `&&` joins, so that each can be tested as soon as its facts are chosen.
    pub fn conditions(source: &str, checker: &mut Checker) -> Result<Vec<Self>, String> {
        let (mut pending, mut parts) = (vec![parse(source)?], Vec::new());
        while let Some(mut tree) = pending.pop() {
            match &mut tree.expr {
                Expr::Call(call) if call.func_name == operators::LOGICAL_AND => {
                    pending.extend(call.args.drain(..).rev())
                }
                _ => parts.push(Self::checked(tree, Some(Type::Flag), checker)?),
            }
        }
        Ok(parts)
    }

    /// For `a.x == b.y`: each side's binding and field.
    pub fn equated_fields(&self) -> Option<[(usize, &str); 2]> {
        let Expr::Call(call) = &self.tree.expr else { return None };
        let field = |place: usize| match &call.args.get(place)?.expr {
            Expr::Ident(name) => name.split_once('/').and_then(|(binding, field)| Some((binding.parse().ok()?, field))),
            _ => None,
        };
        (call.func_name == operators::EQUALS).then_some([field(0)?, field(1)?])
    }

    /// `None` if it needs a field that its fact lacks, or gives a number that is not finite.
    pub fn evaluate(&self, functions: &Functions, facts: &[Option<&Fact>]) -> Result<Option<Value>, String> {
        let bound = Bound(facts);
        let mut scope = functions.0.new_inner_scope();
        scope.set_variable_resolver(&bound);
        match scope.resolve(&self.tree) {
            Ok(cel::Value::Float(number)) => Ok(number.is_finite().then_some(number.into())),
            Ok(cel::Value::Bool(flag)) => Ok(Some(flag.into())),
            Ok(cel::Value::String(text)) => Ok(Some(Arc::unwrap_or_clone(text).into())),
            Ok(_) | Err(ExecutionError::UndeclaredReference(_)) => Ok(None),
            // CEL refuses to order NaN, as from 0 / 0.
            Err(error) if error.to_string().contains("(double, double)") => Ok(None),
            Err(error) => Err(format!("{error}; is a fact's field not of its declared type?")),
        }
    }
}

/// Text, each piece followed by an expression except the last.
#[derive(Debug)]
pub struct Template(Vec<(String, Option<Expression>)>);

impl Template {
    pub fn new(source: &str, checker: &mut Checker) -> Result<Self, String> {
        let (mut pieces, mut text, mut rest) = (Vec::new(), String::new(), source.trim());
        while let Some((before, after)) = rest.split_once('{') {
            text += before;
            if let Some(after) = after.strip_prefix('{') {
                (text, rest) = (text + "{", after);
                continue;
            }
            let (source, after) = after.split_once('}').ok_or("a { has no }; write {{ for the character itself")?;
            pieces.push((std::mem::take(&mut text).replace("}}", "}"), Some(Expression::new(source, None, checker)?)));
            rest = after;
        }
        pieces.push(((text + rest).replace("}}", "}"), None));
        Ok(Template(pieces))
    }

    pub fn render(&self, functions: &Functions, facts: &[Option<&Fact>]) -> Result<String, String> {
        let mut rendered = String::new();
        for (text, expression) in &self.0 {
            rendered += text;
            rendered +=
                &match expression.as_ref().map(|expression| expression.evaluate(functions, facts)).transpose()? {
                    None => String::new(),
                    Some(None) => "unknown".into(),
                    Some(Some(Value::Number(number))) => units::amount(number),
                    Some(Some(Value::Text(text))) => text,
                    Some(Some(Value::Flag(flag))) => flag.to_string(),
                };
        }
        Ok(rendered)
    }
}
