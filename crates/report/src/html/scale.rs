//! An axis: its unit, its range and its ticks.

use proftune_base::units::{amount, duration, percent, size};
use proftune_profile::is_time;

/// What a number measures.
#[derive(Clone, Copy)]
pub enum Unit<'a> {
    Bytes,
    Seconds,
    Microseconds,
    Fraction,
    /// Of these things.
    Count(&'a str),
}

impl<'a> Unit<'a> {
    pub fn of_metric(metric: &str) -> Self {
        if is_time(metric) { Unit::Microseconds } else { Unit::Count("count") }
    }

    pub fn show(self, value: f64) -> String {
        match self {
            Unit::Bytes => size(value as u64),
            Unit::Seconds => duration(value),
            Unit::Microseconds => duration(value / 1e6),
            Unit::Fraction => percent(value),
            Unit::Count(_) => amount(value),
        }
    }

    /// The multiple that suits values up to `largest`: its size and its name.
    fn multiple(self, largest: f64) -> (f64, &'a str) {
        let steps: &[(f64, &str)] = match self {
            Unit::Bytes => &[(1.0, "bytes"), (1024.0, "KiB"), (1048576.0, "MiB"), (1073741824.0, "GiB")],
            Unit::Seconds => &[(1e-6, "µs"), (1e-3, "ms"), (1.0, "s")],
            Unit::Microseconds => &[(1.0, "µs"), (1e3, "ms"), (1e6, "s")],
            Unit::Fraction => &[(0.01, "%")],
            Unit::Count(things) => return (1.0, things),
        };
        *steps.iter().rfind(|(step, _)| largest >= 2.0 * step).unwrap_or(&steps[0])
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Span {
    FromZero,
    /// Only as far as the values go.
    Tight,
    /// Logarithmic, with ticks at powers of two.
    Doubling,
}

#[derive(Clone, Copy)]
pub struct Axis<'a> {
    pub title: &'a str,
    pub unit: Unit<'a>,
    pub span: Span,
}

/// An axis fitted to values.
pub struct Scale {
    pub caption: String,
    pub ticks: Vec<(f64, String)>,
    ends: [f64; 2],
    is_log: bool,
}

const MOST_STEPS: f64 = 6.0;

impl Axis<'_> {
    pub fn fit(self, values: impl Iterator<Item = f64>) -> Scale {
        let is_log = self.span == Span::Doubling;
        let start = if self.span == Span::FromZero { (0.0, 0.0) } else { (f64::MAX, f64::MIN) };
        let usable = values.filter(|value| value.abs() < 1e300 && (!is_log || *value > 0.0));
        let (least, most) = usable.fold(start, |(least, most), value| (value.min(least), value.max(most)));
        let (least, most) = if least > most { (1.0, 1.0) } else { (least, most) };
        let (multiple, name) = self.unit.multiple(most.abs().max(least.abs()));
        let [least, most] = [least, most].map(|end| if is_log { (end / multiple).log2() } else { end / multiple });
        let rough = if most > least { (most - least).max(most.abs() * 1e-6) } else { most.abs().max(1.0) } / MOST_STEPS;
        let power = 10f64.powf(rough.log10().floor());
        let round = [1.0, 2.0, 5.0].map(|factor| factor * power).into_iter().find(|&step| step >= rough);
        let step = if is_log { rough.ceil() } else { round.unwrap_or(10.0 * power) };
        let first = (least / step).floor();
        let steps = ((most / step).ceil() - first).clamp(1.0, 2.0 * MOST_STEPS) as u32;
        let tick = |index: u32| {
            let at = (first + f64::from(index)) * step;
            let (value, decimals) = if is_log { (at.exp2(), 0.0) } else { (at, -step.log10().floor()) };
            let is_plain = decimals > 0.0 && decimals < 8.0;
            (value * multiple, if is_plain { format!("{value:.*}", decimals as usize) } else { amount(value) })
        };
        let caption = format!("{} ({name}{})", self.title, if is_log { ", log scale" } else { "" });
        Scale { caption, ends: [tick(0).0, tick(steps).0], ticks: (0..=steps).map(tick).collect(), is_log }
    }
}

impl Scale {
    /// From 0 to 1 within the axis.
    pub fn place(&self, value: f64) -> f64 {
        let [value, first, last] =
            [value, self.ends[0], self.ends[1]].map(|at| if self.is_log { at.log2() } else { at });
        (value - first) / (last - first)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_in_the_axis_unit() {
        let labels = |unit, span, values: &[f64]| {
            let scale = Axis { title: "x", unit, span }.fit(values.iter().copied());
            format!("{} {}", scale.caption, Vec::from_iter(scale.ticks.into_iter().map(|tick| tick.1)).join(" "))
        };
        assert_eq!(labels(Unit::Bytes, Span::FromZero, &[50e6]), "x (MiB) 0 10 20 30 40 50");
        assert_eq!(labels(Unit::Fraction, Span::Tight, &[0.9912, 0.9996]), "x (%) 99.0 99.2 99.4 99.6 99.8 100.0");
        assert_eq!(labels(Unit::Count("ranks"), Span::Doubling, &[6.0, 32.0]), "x (ranks, log scale) 4 8 16 32");
    }

    #[test]
    fn any_values_lie_within_their_axis() {
        let mut random = fastrand::Rng::with_seed(9);
        for round in 0..3000 {
            let base = 10f64.powi(random.i32(-20..30));
            let values = [base, base * (1.0 + random.f64() * 10f64.powi(random.i32(-18..4)))];
            let span = [Span::FromZero, Span::Tight, Span::Doubling][round % 3];
            let scale = Axis { title: "", unit: Unit::Seconds, span }.fit(values.into_iter().chain([f64::NAN]));
            assert!(values.iter().all(|&value| (-1e-6..1.000001).contains(&scale.place(value))), "{values:?}");
        }
    }
}
