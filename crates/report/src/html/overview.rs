//! The account of a run as bars, and its hot spots.

use super::parts::{Bar, bars};
use super::scale::Unit;
use crate::overview::{counters, parts, sentences};
use maud::{Markup, html};
use proftune_base::units::percent;
use proftune_profile::name;
use proftune_rules::Overview;

pub fn section(overview: &Overview) -> Markup {
    let bar = |label: String, share| Bar { label, values: vec![share] };
    let parts = parts(overview).map(|(part, share)| bar(part.into(), share));
    let spots = Vec::from_iter(overview.hot_spots.iter().map(|spot| bar(name::label(&spot.event, true), spot.share)));
    html! {
        section #overview {
            h2 { "Where the time goes" }
            p { (sentences(overview)) }
            .pair {
                (bars("The whole run", Unit::Fraction, &[""], &parts))
                (bars("Hot spots", Unit::Fraction, &[""], &spots))
            }
            @for spot in overview.hot_spots.iter().filter(|spot| spot.samples.len() + spot.counters.len() > 0) {
                @let samples = spot.samples.iter().map(|(at, share)| format!("{} in {}", percent(*share), name::label(at, true)));
                @let details = [counters(spot)].into_iter().chain(samples).filter(|detail| !detail.is_empty());
                p.note { (name::label(&spot.event, true)) ": " (Vec::from_iter(details).join("; ")) "." }
            }
        }
    }
}
