//! Arithmetic on named values: numbers, `+ - * / ^` and parentheses.
//!
//! The rules' language cannot serve here: it has no `^`, and no way to quote a name.

/// Each operator with its precedence. All group from the left.
const OPERATORS: [(char, u8, Operation); 5] = [
    ('+', 0, |a, b| a + b),
    ('-', 0, |a, b| a - b),
    ('*', 1, |a, b| a * b),
    ('/', 1, |a, b| a / b),
    ('^', POWER, f64::powf),
];
const POWER: u8 = 2;

type Operation = fn(f64, f64) -> f64;

enum Term {
    Number(f64),
    Variable(usize),
    Binary(Operation, Box<[Term; 2]>),
}

pub struct Formula {
    root: Term,
    /// In the order in which `evaluate` takes their values.
    pub variables: Vec<String>,
}

impl Formula {
    /// The caller bounds the text's length, and with it the depth of recursion.
    pub fn parse(text: &str) -> Option<Self> {
        let mut parser = Parser { rest: text, variables: Vec::new() };
        let root = parser.expression(0).filter(|_| parser.rest.trim().is_empty())?;
        Some(Formula { root, variables: parser.variables })
    }

    /// Gives `None` if a value is missing.
    pub fn evaluate(&self, values: &[f64]) -> Option<f64> {
        (values.len() == self.variables.len()).then(|| self.root.evaluate(values))
    }
}

impl Term {
    fn evaluate(&self, values: &[f64]) -> f64 {
        match self {
            Term::Number(number) => *number,
            Term::Variable(index) => values[*index],
            Term::Binary(operation, sides) => operation(sides[0].evaluate(values), sides[1].evaluate(values)),
        }
    }
}

struct Parser<'a> {
    rest: &'a str,
    variables: Vec<String>,
}

impl Parser<'_> {
    fn take(&mut self, symbol: char) -> bool {
        self.rest.trim_start().strip_prefix(symbol).map(|rest| self.rest = rest).is_some()
    }

    /// Reads as far as operators have at least this precedence.
    fn expression(&mut self, least: u8) -> Option<Term> {
        let mut left = match self.take('-') {
            // As in mathematics, `-a^2` is `-(a^2)`.
            true => Term::Binary(|a, b| a * b, Box::new([Term::Number(-1.0), self.expression(least.max(POWER))?])),
            false => self.operand()?,
        };
        while let Some(&(_, precedence, operation)) =
            OPERATORS.iter().find(|&&(symbol, precedence, _)| precedence >= least && self.take(symbol))
        {
            left = Term::Binary(operation, Box::new([left, self.expression(precedence + 1)?]));
        }
        Some(left)
    }

    fn operand(&mut self) -> Option<Term> {
        if self.take('(') {
            return self.expression(0).filter(|_| self.take(')'));
        }
        let text = self.rest.trim_start();
        if text.starts_with(|letter: char| letter.is_ascii_digit() || letter == '.') {
            let (number, length) = fast_float2::parse_partial(text).ok()?;
            self.rest = &text[length..];
            return Some(Term::Number(number));
        }
        let name;
        (name, self.rest) = match text.strip_prefix('{') {
            Some(quoted) => quoted.split_once('}')?,
            None => text.split_at(text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len())),
        };
        let index = self.variables.iter().position(|known| known == name).unwrap_or_else(|| {
            self.variables.push(name.into());
            self.variables.len() - 1
        });
        (!name.is_empty()).then_some(Term::Variable(index))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operators_bind_as_in_mathematics() {
        let cases = [
            ("1 + x * 2", 7.0),
            ("-x^2", -9.0),
            ("18 / -x^2", -2.0),
            ("12 / -x * 2", -8.0),
            ("2^-1^2", 0.25),
            ("2^x^2", 64.0),
            ("x - 1 - -1e1", 12.0),
            ("( {x} + x ) / .5", 12.0),
        ];
        for (text, expected) in cases {
            let formula = Formula::parse(text).unwrap();
            assert_eq!(formula.evaluate(&[3.0][..formula.variables.len()]), Some(expected), "{text}");
        }
        for text in ["", "x +", "(x", "x)", "{x", "x y", "2x", "x ~ 2", "{}"] {
            assert!(Formula::parse(text).is_none(), "{text}");
        }
    }
}
