//! Fits `base + coefficient × term(p)` to an event's times at several numbers of ranks.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// A term is believed only if it changes the time by this much over the sizes measured.
const LEAST_CHANGE: f64 = 0.08;
/// A shrinking base must fit this many times better than a constant one, as it is the bolder claim.
const SHRINKING_PENALTY: f64 = 4.0;
/// A model that is off by more than this, on the whole or at the largest size, says nothing of a larger one.
const GREATEST_ERROR: f64 = 0.25;
/// Nor does one whose range is this many times the prediction and the last measurement.
const WIDEST_RANGE: f64 = 2.0;

/// How a time depends on the number of ranks, p.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Term {
    Constant,
    Inverse,
    InverseRoot,
    Log,
    Linear,
    LinearLog,
    Square,
    Cube,
}
use Term::*;

impl Term {
    /// Such as `p log p`. Logarithms are to base 2.
    pub fn name(self) -> &'static str {
        ["constant", "1/p", "1/sqrt(p)", "log p", "p", "p log p", "p^2", "p^3"][self as usize]
    }

    fn at(self, p: f64) -> f64 {
        match self {
            Constant => 1.0,
            Inverse => p.recip(),
            InverseRoot => p.sqrt().recip(),
            Log => p.log2(),
            Linear => p,
            LinearLog => p * p.log2(),
            Square => p * p,
            Cube => p * p * p,
        }
    }
}

/// The model `base × base_term(p) + coefficient × term(p)`, and what it predicts at the target.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Fit {
    pub term: Term,
    /// 0 for a constant.
    pub coefficient: f64,
    /// Constant, or 1/p for a time that first shrinks and then grows.
    pub base_term: Term,
    pub base: f64,
    /// The typical distance of a measurement from the model, as a fraction of it.
    pub error: f64,
    pub predicted: f64,
    /// With `high`, the 95% intervals of all the models that the measurements cannot rule out.
    pub low: f64,
    pub high: f64,
    /// Of the sum of all events' predictions.
    pub share: f64,
    /// The model follows the measurements, and its range is narrow enough to act on.
    pub is_supported: bool,
}

impl Fit {
    /// The model's formula without its factors, such as `1/p + log p`.
    pub fn model(&self) -> String {
        format!("{}{}", if self.base_term == Inverse { "1/p + " } else { "" }, self.term.name())
    }
}

struct Point {
    ranks: f64,
    value: f64,
    /// Noise is in proportion to the value.
    weight: f64,
}

#[derive(Clone, Copy)]
struct Model {
    terms: [Term; 2],
    factors: [f64; 2],
    /// The inverse of the normal equations' matrix: its first, mixed and second entry.
    inverse: [f64; 3],
    residual: f64,
}

impl Model {
    fn at(&self, ranks: f64) -> f64 {
        self.factors[0] * self.terms[0].at(ranks) + self.factors[1] * self.terms[1].at(ranks)
    }

    /// Weighted least squares. A base may be negative only beside a logarithm, whose zero is arbitrary.
    fn fit(terms: [Term; 2], points: &[Point]) -> Option<Self> {
        let sum = |term: &dyn Fn(f64, f64, f64) -> f64| -> f64 {
            points
                .iter()
                .map(|point| point.weight * term(terms[0].at(point.ranks), terms[1].at(point.ranks), point.value))
                .sum()
        };
        let (aa, ab, bb) = (sum(&|a, _, _| a * a), sum(&|a, b, _| a * b), sum(&|_, b, _| b * b));
        let (ay, by, determinant) = (sum(&|a, _, y| a * y), sum(&|_, b, y| b * y), aa * bb - ab * ab);
        let (factors, inverse) = match [(bb * ay - ab * by) / determinant, (aa * by - ab * ay) / determinant] {
            _ if terms[1] == Constant => ([ay / aa, 0.0], [aa.recip(), 0.0, 0.0]),
            [_, coefficient] if coefficient.is_nan() || coefficient <= 0.0 => return None,
            [base, _] if base < 0.0 && terms != [Constant, Log] => ([0.0, by / bb], [0.0, 0.0, bb.recip()]),
            factors => (factors, [bb, -ab, aa].map(|entry| entry / determinant)),
        };
        Some(Model { terms, factors, inverse, residual: sum(&|a, b, y| (y - factors[0] * a - factors[1] * b).powi(2)) })
    }

    fn score(&self) -> f64 {
        (self.residual + 1e-20) * if self.terms[0] == Inverse { SHRINKING_PENALTY } else { 1.0 }
    }

    /// Half the width of the prediction interval, in units of the noise.
    fn uncertainty(&self, ranks: f64) -> f64 {
        let ([a, b], [aa, ab, bb]) = (self.terms.map(|term| term.at(ranks)), self.inverse);
        (a * a * aa + 2.0 * a * b * ab + b * b * bb + self.at(ranks).powi(2)).max(0.0).sqrt()
    }
}

/// `measured` is sizes and values, at three sizes or more, ascending. Only a problem's size may count cubed.
pub fn fit(measured: &[(f64, f64)], target: f64, is_of_problem: bool) -> Option<Fit> {
    let greatest = measured.iter().map(|&(_, value)| value).fold(0.0, f64::max);
    // A run without the event would otherwise outweigh all the others.
    let floor = if measured.iter().any(|&(_, value)| value <= 0.0) { greatest * 0.1 } else { 0.0 };
    // A problem that is small enough to stay in a cache follows another law.
    let floor = if is_of_problem { floor.max(greatest * 0.05) } else { floor };
    let points = Vec::from_iter(measured.iter().map(|&(ranks, value)| Point {
        ranks,
        value,
        weight: value.max(floor).powi(-2),
    }));
    let constant = Model::fit([Constant; 2], &points).filter(|_| greatest > 0.0)?;
    let on_constant = [Inverse, InverseRoot, Log, Linear, LinearLog, Square].map(|term| [Constant, term]);
    let candidates = on_constant.into_iter().chain([Log, Linear, LinearLog, Square].map(|term| [Inverse, term]));
    let candidates = candidates.chain(is_of_problem.then_some([Constant, Cube]));
    let models = Vec::from_iter(candidates.filter_map(|terms| Model::fit(terms, &points)));

    let freedom = points.len() as f64 - 2.0;
    let student = StudentsT::new(0.0, 1.0, freedom).ok()?.inverse_cdf(0.975);
    let is_as_good = |model: &Model, best: &Model| model.score() <= best.score() * (1.0 + student * student / freedom);
    let changes = |model: &Model| {
        let (least, most) = points
            .iter()
            .map(|point| model.at(point.ranks))
            .fold((f64::MAX, 0.0f64), |(least, most), value| (least.min(value), most.max(value)));
        most - least > LEAST_CHANGE * most
    };
    // Three sizes can prove little, so a change that is far beyond any noise is believed without the test.
    let is_believed = |model: &Model| {
        changes(model)
            && (!is_as_good(&constant, model)
                || constant.residual > 0.04 * freedom && model.residual < constant.residual / 2.0)
    };
    let best =
        models.iter().copied().min_by(|a, b| a.score().total_cmp(&b.score())).filter(is_believed).unwrap_or(constant);
    let is_constant = best.terms[1] == Constant;
    let noise = |model: &Model| (model.residual / (freedom + f64::from(model.terms[1] == Constant))).sqrt();
    let rivals = models.iter().filter(|model| is_as_good(model, &best) && (!is_constant || changes(model)));
    let (low, high) = rivals.chain([&best]).fold((f64::MAX, 0.0f64), |(low, high), model| {
        let (centre, margin) = (model.at(target), student * noise(model) * model.uncertainty(target));
        (low.min(centre - margin), high.max(centre + margin))
    });
    let ([base_term, term], [base, coefficient]) = (best.terms, best.factors);
    let (predicted, low, &(largest, _)) = (best.at(target).max(0.0), low.max(0.0), measured.last()?);
    let repeats = measured.iter().filter(|&&(size, _)| size == largest);
    let last = repeats.clone().map(|&(_, value)| value).sum::<f64>() / repeats.count() as f64;
    let follows = noise(&best) <= GREATEST_ERROR && (best.at(largest) - last).abs() <= GREATEST_ERROR * last;
    Some(Fit {
        term,
        coefficient,
        base_term,
        base,
        error: noise(&best),
        predicted,
        low,
        high,
        share: 0.0,
        is_supported: follows && high - low <= WIDEST_RANGE * predicted.max(last),
    })
}
