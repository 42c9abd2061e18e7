//! A plot in SVG. Series differ in dash and mark as well as in colour, which the style sheet sets.

use super::scale::{Axis, Scale};
use maud::{Markup, html};
use rustc_hash::FxHashSet;
use std::fmt::Write;

const SIZE: [f64; 2] = [520.0, 300.0];
const LEFT: f64 = 74.0;
const RIGHT: f64 = 496.0;
const TOP: f64 = 22.0;
const BOTTOM: f64 = 254.0;
/// A circle, a square, a diamond, two triangles and a cross, each around its point.
const MARKS: [&str; 6] = [
    "m-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0",
    "m-3-3h6v6h-6z",
    "m0-4.5 4.5 4.5-4.5 4.5-4.5-4.5z",
    "m0-4 4 7h-8z",
    "m0 4 4-7h-8z",
    "m-4-1h3v-3h2v3h3v2h-3v3h-2v-3h-3z",
];
pub const MOST_SERIES: usize = MARKS.len();

#[derive(Clone, Copy, PartialEq)]
pub enum Draw {
    Line,
    Marks,
    Both,
    /// One point, with its name beside it.
    Named,
}

pub struct Series {
    pub name: String,
    pub draw: Draw,
    pub points: Vec<[f64; 2]>,
    /// Chooses its colour, dash and mark. By default, its place in the list.
    style: Option<usize>,
    /// A point that was not measured, which follows the last.
    predicted: Option<[f64; 2]>,
}

impl Series {
    pub fn new(name: impl Into<String>, draw: Draw, points: impl IntoIterator<Item = [f64; 2]>) -> Self {
        Series { name: name.into(), draw, points: points.into_iter().collect(), style: None, predicted: None }
    }

    pub fn leading_to(self, predicted: Option<[f64; 2]>) -> Self {
        Series { predicted, ..self }
    }

    pub fn styled(self, style: usize) -> Self {
        Series { style: Some(style), ..self }
    }
}

pub fn chart(caption: Markup, axes: [Axis; 2], series: &[Series]) -> Markup {
    let points = || series.iter().flat_map(|series| series.points.iter().chain(&series.predicted));
    let [x, y] = [0, 1].map(|side| axes[side].fit(points().map(|point| point[side])));
    let styled = || series.iter().enumerate().map(|(place, one)| (one.style.unwrap_or(place), one));
    let named = series.iter().filter(|one| one.draw == Draw::Named).filter_map(|one| Some((one, one.points.first()?)));
    html! {
        figure {
            figcaption { (caption) }
            svg role="img" aria-label={ (y.caption) " against " (x.caption) }
                viewBox={ "0 0 " (SIZE[0]) " " (SIZE[1]) } {
                (frame(&x, &y))
                @for (slot, one) in styled() {
                    @let places = Vec::from_iter(one.points.iter().map(|&[a, b]| [across(&x, a), down(&y, b)]));
                    (drawn(slot, one.draw, &places))
                    @if let (Some(&last), Some([a, b])) = (places.last(), one.predicted) {
                        g.predicted { (drawn(slot, one.draw, &[last, [across(&x, a), down(&y, b)]])) }
                    }
                }
                (names(named.map(|(one, &[a, b])| ([across(&x, a), down(&y, b)], &one.name))))
            }
            ul.legend {
                @for (slot, one) in styled() {
                    @let sample = [[0.0, 7.0], [15.0, 7.0], [30.0, 7.0]];
                    li {
                        svg viewBox="0 0 30 14" aria-hidden="true" {
                            @if matches!(one.draw, Draw::Line | Draw::Both) { (drawn(slot, Draw::Line, &sample)) }
                            @if one.draw != Draw::Line { (drawn(slot, Draw::Marks, &sample[1..2])) }
                        }
                        (one.name)
                    }
                }
            }
        }
    }
}

fn across(scale: &Scale, value: f64) -> f64 {
    (LEFT + scale.place(value) * (RIGHT - LEFT)).round()
}

fn down(scale: &Scale, value: f64) -> f64 {
    (BOTTOM - scale.place(value) * (BOTTOM - TOP)).round()
}

fn frame(x: &Scale, y: &Scale) -> Markup {
    html! {
        @for (value, label) in &x.ticks {
            path.grid d={ "M" (across(x, *value)) " " (TOP) "V" (BOTTOM) } {}
            text x=(across(x, *value)) y=(BOTTOM + 17.0) text-anchor="middle" { (label) }
        }
        @for (value, label) in &y.ticks {
            path.grid d={ "M" (LEFT) " " (down(y, *value)) "H" (RIGHT) } {}
            text x=(LEFT - 6.0) y=(down(y, *value) + 4.0) text-anchor="end" { (label) }
        }
        text.axis x=((LEFT + RIGHT) / 2.0) y=(SIZE[1] - 8.0) text-anchor="middle" { (x.caption) }
        text.axis transform="rotate(-90)" x=(-(TOP + BOTTOM) / 2.0) y="13" text-anchor="middle" { (y.caption) }
    }
}

/// Each name goes above its point, or higher still where it would cover the one before it or that one's point.
fn names(named: impl Iterator<Item = ([f64; 2], impl AsRef<str>)>) -> Markup {
    let mut taken = Vec::<[f64; 2]>::new();
    let mut place = |[left, top]: [f64; 2]| {
        let is_free =
            |&at: &f64| taken.iter().all(|other| (other[0] - left).abs() > 90.0 || (other[1] - at).abs() > 13.0);
        let at = [-12.0, -27.0, 22.0, 37.0].map(|shift| top + shift).into_iter().filter(|&at| at > 9.0).find(is_free);
        let at = at.unwrap_or(top - 12.0);
        taken.extend([[left, at], [left, top + 4.0]]);
        [left.min(RIGHT - 28.0), at]
    };
    html! {
        @for (point, name) in named {
            @let [left, top] = place(point);
            text.named x=(left) y=(top) text-anchor="middle" { (name.as_ref()) }
        }
    }
}

fn drawn(slot: usize, draw: Draw, places: &[[f64; 2]]) -> Markup {
    let (mut line, mut marks, mut taken) = (String::new(), String::new(), FxHashSet::default());
    for [left, top] in places.iter().filter(|place| place.iter().all(|at| at.abs() < 1e4)) {
        if matches!(draw, Draw::Line | Draw::Both) {
            write!(line, "{}{left} {top}", if line.is_empty() { "M" } else { "L" }).ok();
        }
        // Marks that would cover each other are drawn once, which bounds the page's size.
        if draw != Draw::Line && taken.insert([left, top].map(|at| (at / 4.0) as i32)) {
            write!(marks, "M{left} {top}{}", MARKS[slot % MOST_SERIES]).ok();
        }
    }
    html! {
        g class={ "s" (slot % MOST_SERIES) } {
            @if !line.is_empty() { path.line d=(line) {} }
            @if !marks.is_empty() { path.marks.large[draw == Draw::Named] d=(marks) {} }
        }
    }
}
