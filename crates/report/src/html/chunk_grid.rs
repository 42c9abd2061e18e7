//! A dataset's first selections, drawn over its chunks along two of its dimensions.

use maud::{Markup, html};
use proftune_base::units::{count, counted};
use proftune_hdf5::Picture;

const SIZE: [f64; 2] = [520.0, 300.0];
/// Across, and then down.
const CORNER: [f64; 2] = [40.0, 10.0];
const PLOT: [f64; 2] = [470.0, 250.0];
/// Closer lines would merge, so the picture is then cut to the start of the selections.
const MOST_CHUNKS: u64 = 60;
const THINNEST: f64 = 1.5;

pub fn lengths(lengths: &[u64]) -> String {
    Vec::from_iter(lengths.iter().map(u64::to_string)).join("×")
}

/// The part of one dimension that is drawn.
struct Side {
    dimension: usize,
    range: [u64; 2],
    chunk: Option<u64>,
}

impl Side {
    fn new(picture: &Picture, dimension: usize) -> Self {
        let (length, chunk) = (picture.shape[dimension].max(1), picture.chunk.get(dimension).copied());
        let most = chunk.map_or(length, |chunk| chunk.saturating_mul(MOST_CHUNKS));
        let first = if length > most { picture.boxes[0][dimension][0].min(length - most) } else { 0 };
        let first = first - first % chunk.unwrap_or(1);
        Side { dimension, range: [first, length.min(first.saturating_add(most))], chunk }
    }

    /// From 0 to 1.
    fn place(&self, at: u64) -> f64 {
        let [first, end] = self.range;
        (at.clamp(first, end) - first) as f64 / (end - first) as f64
    }

    fn edges(&self) -> impl Iterator<Item = f64> {
        let [first, end] = self.range;
        self.chunk.into_iter().flat_map(move |chunk| (first..end).step_by(chunk as usize)).map(|at| self.place(at))
    }

    fn caption(&self, picture: &Picture) -> String {
        let ([first, end], length) = (self.range, picture.shape[self.dimension]);
        format!("dimension {}: {} to {} of {}", self.dimension, count(first), count(end), count(length))
    }
}

/// Those along which the first selection and a chunk differ most, in each direction. One dimension gives only the first.
fn dimensions(picture: &Picture) -> [Option<usize>; 2] {
    let ratio = |dimension: usize| {
        let [first, end] = picture.boxes[0][dimension];
        (end - first) as f64 / *picture.chunk.get(dimension).unwrap_or(&picture.shape[dimension]) as f64
    };
    let mut order = Vec::from_iter(0..picture.shape.len());
    order.sort_by(|&a, &b| ratio(a).total_cmp(&ratio(b)));
    match order[..] {
        [narrowest, .., widest] => [Some(narrowest.max(widest)), Some(narrowest.min(widest))],
        _ => [order.first().copied(), None],
    }
}

pub fn figure(picture: &Picture) -> Markup {
    let sides = dimensions(picture).map(|dimension| dimension.map(|dimension| Side::new(picture, dimension)));
    let position = |axis: usize, share: f64| ((CORNER[axis] + share * PLOT[axis]) * 10.0).round() / 10.0;
    let edges = |axis: usize| sides[axis].iter().flat_map(Side::edges).map(move |share| position(axis, share));
    let across = edges(0).map(|at| format!("M{at} {}v{}", CORNER[1], PLOT[1]));
    let grid: String = across.chain(edges(1).map(|at| format!("M{} {at}h{}", CORNER[0], PLOT[0]))).collect();
    // With one dimension, the selections go down the picture in their order.
    let span = |axis: usize, number: usize, spans: &[[u64; 2]]| match &sides[axis] {
        Some(side) => spans[side.dimension].map(|at| side.place(at)),
        None => [number, number + 1].map(|at| at as f64 / picture.boxes.len() as f64),
    };
    let boxes = picture.boxes.iter().enumerate().map(|(number, spans)| [0, 1].map(|axis| span(axis, number, spans)));
    let [below, beside] =
        sides.each_ref().map(|side| side.as_ref().map_or("selections in order".into(), |side| side.caption(picture)));
    let layout =
        if picture.chunk.is_empty() { "no chunks".into() } else { format!("chunks of {}", lengths(&picture.chunk)) };
    html! {
        figure {
            figcaption { (picture.label) }
            svg role="img" aria-label="selections over the grid of chunks" viewBox={ "0 0 " (SIZE[0]) " " (SIZE[1]) } {
                path.edges d={ "M" (CORNER[0]) " " (CORNER[1]) "h" (PLOT[0]) "v" (PLOT[1]) "h-" (PLOT[0]) "z" (grid) } {}
                @for shares in boxes.filter(|shares| shares.iter().all(|[first, end]| first < end)) {
                    @let [width, height] = [0, 1].map(|axis| ((shares[axis][1] - shares[axis][0]) * PLOT[axis]).round().max(THINNEST));
                    rect.selected x=(position(0, shares[0][0])) y=(position(1, shares[1][0])) width=(width) height=(height) {}
                }
                text.axis x=(CORNER[0] + PLOT[0] / 2.0) y=(SIZE[1] - 16.0) text-anchor="middle" { (below) }
                text.axis transform="rotate(-90)" x=(-(CORNER[1] + PLOT[1] / 2.0)) y="26" text-anchor="middle" { (beside) }
            }
            p.note {
                "It has " (lengths(&picture.shape)) " elements, and " (layout) ". The shading is the first "
                (counted(picture.boxes.len() as u64, "block")) " that the program selects."
            }
        }
    }
}
