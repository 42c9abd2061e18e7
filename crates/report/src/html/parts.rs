//! Tables and bars, which are HTML so that long names wrap and can be copied.

use super::scale::Unit;
use maud::{Markup, html};

/// Sorting by a heading uses each cell's `data-value`, or else its text.
pub fn sortable(headings: &[impl AsRef<str>], rows: Markup) -> Markup {
    html! {
        .scrolls tabindex="0" {
            table.sortable {
                thead { tr { @for heading in headings { th scope="col" { button { (heading.as_ref()) } } } } }
                tbody { (rows) }
            }
        }
    }
}

pub fn cell(unit: Unit, value: f64) -> Markup {
    html! { td data-value=(format!("{value:e}")) { (unit.show(value)) } }
}

pub struct Bar {
    pub label: String,
    /// One for each kind.
    pub values: Vec<f64>,
}

/// Each row has a bar of each kind, with its kind and its value in words. Kinds alternate between hatched and solid.
pub fn bars(caption: &str, unit: Unit, kinds: &[&str], rows: &[Bar]) -> Markup {
    let longest = rows.iter().flat_map(|row| &row.values).fold(f64::MIN_POSITIVE, |most, value| value.max(most));
    html! {
        figure {
            figcaption { (caption) }
            table.bars {
                @for row in rows {
                    tbody {
                        @for (place, (kind, value)) in kinds.iter().zip(&row.values).enumerate() {
                            tr {
                                @if place == 0 { th scope="rowgroup" rowspan=(kinds.len()) { (row.label) } }
                                td.kind { (kind) }
                                td.bar {
                                    div.hatched[(kinds.len() - place).is_multiple_of(2)]
                                        style=(format!("width:{:.2}%", 100.0 * value.max(0.0) / longest)) {}
                                }
                                td { (unit.show(*value)) }
                            }
                        }
                    }
                }
            }
        }
    }
}

pub fn warnings(texts: impl IntoIterator<Item: AsRef<str>>) -> Markup {
    const MOST: usize = 10;
    let texts = Vec::from_iter(texts);
    html! {
        @for text in texts.iter().take(MOST) { p.warning { strong { "Note: " } (text.as_ref()) } }
        @if texts.len() > MOST { p.warning { "And " (texts.len() - MOST) " more." } }
    }
}

pub fn to_copy(text: &str) -> Markup {
    html! { .copy { pre { (text) } button { "Copy" } } }
}
