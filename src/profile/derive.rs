//! Metrics computed from others.

use super::{Column, Error, Trial, TrialBuilder, ValueType};
use crate::memory;
use exmex::{BinOp, Express, FlatEx, MakeOperators, Operator};

const LONGEST_EXPRESSION: usize = 500;

/// Arithmetic alone, so that no metric's name can clash with a function's or a constant's.
#[derive(Clone, Debug)]
struct Arithmetic;

impl MakeOperators<f64> for Arithmetic {
    fn make<'a>() -> Vec<Operator<'a, f64>> {
        let binary = |apply, prio| BinOp { apply, prio, is_commutative: false };
        vec![
            Operator::make_bin("^", binary(f64::powf, 3)),
            Operator::make_bin("~", binary(|a, b| a * b, 2)),
            Operator::make_bin("*", binary(|a, b| a * b, 1)),
            Operator::make_bin("/", binary(|a, b| a / b, 1)),
            Operator::make_bin("+", binary(|a, b| a + b, 0)),
            Operator::make_bin_unary("-", binary(|a, b| a - b, 0), |a| -a),
        ]
    }
}

/// exmex applies a sign before `^`, and mathematics after. So a sign becomes a factor, joined by `~`, which binds
/// between `^` and `/`. Gives `None` if the expression has a `~` of its own.
fn with_signs_as_factors(expression: &str) -> Option<String> {
    let (mut text, mut before, mut is_name) = (String::new(), '(', false);
    for letter in expression.chars() {
        is_name = letter == '{' || is_name && letter != '}';
        match letter {
            _ if is_name || letter.is_whitespace() => text.push(letter),
            '~' => return None,
            '-' if "(*/+-".contains(before) => text += "(-1)~",
            '-' if before == '^' => text.push(letter),
            _ => {
                text.push(letter);
                before = letter;
            }
        }
    }
    Some(text)
}

/// Takes exponents, as in `1e6`.
#[derive(Clone, Debug)]
struct Numbers;

impl exmex::MatchLiteral for Numbers {
    fn is_literal(text: &str) -> Option<&str> {
        let starts_well = text.starts_with(|c: char| c.is_ascii_digit() || c == '.');
        fast_float2::parse_partial::<f64, _>(text).ok().filter(|_| starts_well).map(|(_, length)| &text[..length])
    }
}

impl Trial {
    /// This trial with one more metric, such as `PAPI_L1_DCM / PAPI_L1_DCA`, and that metric's name: the expression in
    /// parentheses.
    ///
    /// It takes numbers, `+ - * / ^`, parentheses, metrics, `calls` and `subroutines`. A name with other characters
    /// than letters, digits and `_` goes in braces. Where the result is not finite, the thread has no value.
    pub fn derive(&self, expression: &str) -> Result<(Trial, String), Error> {
        memory::catch(|| self.with_derived(expression))
    }

    fn with_derived(&self, expression: &str) -> Result<(Trial, String), Error> {
        if expression.len() > LONGEST_EXPRESSION {
            return Err(Error::Argument(format!("the expression is over the limit of {LONGEST_EXPRESSION} bytes")));
        }
        let unreadable = || {
            let (problem, metrics) =
                ("is not a metric of this profile, or an expression of them", self.metrics().join(", "));
            Error::Argument(format!("{expression:?} {problem}; the profile has {metrics}"))
        };
        let parse = |text: String| FlatEx::<f64, Arithmetic, Numbers>::parse(&text).ok();
        let formula = with_signs_as_factors(expression).and_then(parse).ok_or_else(unreadable)?;
        let source = |name: &String| match name.parse() {
            Ok(count @ (ValueType::Calls | ValueType::Subroutines)) if self.metric_index(name).is_none() => {
                Ok((0, Some(count)))
            }
            _ => self.choose_metric(Some(name)).map(|metric| (metric, None)),
        };
        let sources = formula.var_names().iter().map(source).collect::<Result<Vec<_>, _>>()?;
        if sources.is_empty() {
            return Err(Error::Argument(format!("the expression {expression:?} names no metric")));
        }
        let name = format!("({})", expression.trim());
        let mut builder = TrialBuilder::from(self);
        let metric = builder.metrics.intern(&name);
        let mut inputs = Vec::new();
        for event in self.events() {
            let draft = builder.events.named(event.name());
            for value_type in [ValueType::Inclusive, ValueType::Exclusive] {
                let columns = sources.iter().map(|&(metric, count)| event.column(metric, count.unwrap_or(value_type)));
                let Some(columns) = columns.collect::<Option<Vec<&Column>>>() else { continue };
                for &thread in columns[0].threads() {
                    inputs.clear();
                    inputs.extend(columns.iter().map_while(|column| column.get(thread as usize)));
                    if let Some(value) = formula.eval(&inputs).ok().filter(|value| value.is_finite()) {
                        draft.put(thread, metric, value_type, value);
                    }
                }
            }
        }
        Ok((builder.finish(), name))
    }
}
