//! Metrics computed from others.

use super::{Column, Error, Trial, TrialBuilder, ValueType};
use crate::formula::Formula;
use proftune_base::memory;

const LONGEST_EXPRESSION: usize = 500;

impl Trial {
    /// Takes each of `metrics` that is no metric's name for an expression, adds that metric, and puts its name there.
    #[doc(hidden)]
    pub fn derive_unknown<'a>(mut self, metrics: impl IntoIterator<Item = &'a mut String>) -> Result<Trial, Error> {
        for metric in metrics {
            if self.metric_named(metric).is_none() {
                (self, *metric) = self.derive(metric)?;
            }
        }
        Ok(self)
    }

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
        let formula = Formula::parse(expression).ok_or_else(unreadable)?;
        let source = |name: &String| match name.parse() {
            Ok(count @ (ValueType::Calls | ValueType::Subroutines)) if self.metric_index(name).is_none() => {
                Ok((0, Some(count)))
            }
            _ => self.choose_metric(Some(name)).map(|metric| (metric, None)),
        };
        let sources = formula.variables.iter().map(source).collect::<Result<Vec<_>, _>>()?;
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
                    if let Some(value) = formula.evaluate(&inputs).filter(|value| value.is_finite()) {
                        draft.put(thread, metric, value_type, value);
                    }
                }
            }
        }
        Ok((builder.finish(), name))
    }
}
