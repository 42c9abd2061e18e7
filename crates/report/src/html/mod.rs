//! The report: one HTML file that opens offline, with the advice first and then the pictures that support it.
//!
//! `maud` escapes every text, and the script holds no data, so names from users' files stay text.

mod chart;
mod chunk_grid;
mod explanation;
mod flame;
mod flow;
mod heat;
mod overview;
mod parts;
mod repacking;
mod runs;
mod scale;
mod scatter;
mod source;
mod trial;
mod tuning;

pub use trial::PageOptions;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use proftune_base::destination::{self, Kind};
use proftune_base::units::{counted, duration, in_full};
use proftune_base::{files, memory};
use proftune_profile::analysis;
use proftune_rules as advice;
use proftune_rules::Advice;
use std::path::{Path, PathBuf};

const MOST_ADVICE: usize = 40;
/// The browser itself then refuses any request.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

/// A report, as one HTML document that needs no network.
#[derive(Clone, Debug)]
pub struct Page(String);

/// Why a report could not be made or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    #[error("cannot write {}: {source}", path.display())]
    Io { path: PathBuf, source: std::io::Error },
    #[error(transparent)]
    Analysis(#[from] analysis::Error),
    #[error(transparent)]
    Advice(#[from] advice::Error),
    #[error(transparent)]
    Memory(#[from] proftune_base::memory::OutOfMemory),
}

/// A place in the page: its id, and the words of a link to it.
type Link = (String, String);

/// A picture or a table, which advice can link to.
struct Section {
    id: &'static str,
    title: &'static str,
    body: Markup,
}

impl Page {
    /// The whole document.
    pub fn html(&self) -> &str {
        &self.0
    }

    /// Whether a page could be written at `path`, for refusing before long work.
    pub fn check_destination(path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        destination::check_ahead(path, Kind::Page).map_err(|source| Error::Io { path: path.into(), source })
    }

    /// Writes it whole or not at all. It replaces no other kind of file.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let written = destination::check(path, Kind::Page).and_then(|()| files::write_whole(path, self.0.as_bytes()));
        written.map_err(|source| Error::Io { path: path.into(), source })
    }

    /// `support` gives the links for a piece of advice. Without any, it links to the first section.
    fn new(
        title: &str,
        lead: Markup,
        advice: &[Advice],
        support: impl Fn(&Advice) -> Vec<Link>,
        sections: Vec<Section>,
    ) -> Self {
        Page::opened_by(title, lead, (html! {}, "No rule found anything to fix."), advice, support, sections)
    }

    /// The overview comes before the advice, with the words for there being none.
    fn opened_by(
        title: &str,
        lead: Markup,
        (overview, no_advice): (Markup, &str),
        advice: &[Advice],
        support: impl Fn(&Advice) -> Vec<Link>,
        sections: Vec<Section>,
    ) -> Self {
        let links = |advice| Some(support(advice)).filter(|links| !links.is_empty());
        let first = Vec::from_iter(sections.first().map(Section::link));
        let opening = html! {
            (overview)
            section #advice {
                h2 { "Advice" }
                @if advice.is_empty() { p { (no_advice) } }
                ol {
                    @for one in advice.iter().take(MOST_ADVICE) {
                        (piece(one, links(one).as_ref().unwrap_or(&first)))
                    }
                }
                @if advice.len() > MOST_ADVICE {
                    p.note { "The JSON form has " (counted((advice.len() - MOST_ADVICE) as u64, "more finding")) "." }
                }
            }
        };
        Page::framed(title, lead, opening, sections)
    }

    /// `opening` comes before the links to the sections.
    fn framed(title: &str, lead: Markup, opening: Markup, sections: Vec<Section>) -> Self {
        memory::claim(4 * sections.iter().map(|section| section.body.0.len()).sum::<usize>());
        let document = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta http-equiv="Content-Security-Policy" content=(POLICY);
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    link rel="icon" href="data:,";
                    title { (title) " · proftune" }
                    style { (PreEscaped(include_str!("page.css"))) }
                }
                body {
                    header { h1 { (title) } (lead) }
                    (opening)
                    nav { @for section in &sections { a href={ "#" (section.id) } { (section.title) } } }
                    @for section in &sections { section id=(section.id) { h2 { (section.title) } (section.body) } }
                    footer { "proftune " (env!("CARGO_PKG_VERSION")) }
                    script { (PreEscaped(include_str!("page.js"))) }
                }
            }
        };
        // In a name, one of these would turn the rest of its sentence backwards.
        let steers_direction = |character| matches!(character, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
        Page(document.into_string().replace(steers_direction, "\u{FFFD}"))
    }
}

impl Section {
    fn link(&self) -> Link {
        (self.id.into(), self.title.into())
    }
}

/// The links to those of `ids` that the page has.
fn links_to(sections: &[Link], ids: &[&str]) -> Vec<Link> {
    ids.iter().filter_map(|id| sections.iter().find(|section| section.0 == *id).cloned()).collect()
}

/// A message's lines after the first may be something to copy.
fn piece(advice: &Advice, links: &[Link]) -> Markup {
    let (first, rest) = advice.message.split_once('\n').unwrap_or((&advice.message, ""));
    html! {
        li {
            p {
                @if let Some(gain) = advice.gain.filter(|&gain| gain > 0.0) {
                    strong { "Estimated gain: " (duration(gain)) "." } " "
                }
                (first)
            }
            @if !rest.is_empty() { pre { (rest) } }
            p.note {
                @for (id, words) in links { a href={ "#" (id) } { "↓ " (words) } }
                code { (advice.rule) }
                // A decimal prefix would disagree with the message's binary one.
                @for (name, value) in &advice.evidence { span { (name) " = " (in_full(*value)) } }
            }
        }
    }
}
