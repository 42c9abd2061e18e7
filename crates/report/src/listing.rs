//! Tables of events, fitted to a terminal, and their numbers with units.

use super::table::printable;
use proftune_base::memory;
use proftune_base::mention;
use proftune_base::units;
use proftune_profile::{ValueType, is_time, name};
use rustc_hash::FxHashMap;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Before names get shorter than this, optional columns are dropped.
const ROOM_FOR_A_NAME: usize = 26;
const SHORTEST_NAME: usize = 10;
const GAP: &str = "  ";

#[derive(Clone, Copy, PartialEq)]
pub enum Heading<'a> {
    /// Its cells are events' names, which may be shortened.
    Name(&'a str),
    /// Shortened and aligned like a name, but taken as it is.
    Text(&'a str),
    Figure(&'a str),
    /// Dropped if there is no room; the last of them first.
    Optional(&'a str),
}
use Heading::*;

/// A row has a cell for each heading. With a `width` of 0, everything is shown.
pub fn listing(headings: &[Heading], rows: impl IntoIterator<Item = Vec<String>>, width: usize) -> String {
    let is_name = |column: usize| matches!(headings[column], Name(_) | Text(_));
    let titles = headings
        .iter()
        .map(|&(Name(title) | Text(title) | Figure(title) | Optional(title))| title.to_owned())
        .collect();
    let bytes = |row: &Vec<String>| row.iter().map(|cell| 64 + cell.len()).sum::<usize>();
    let given: Vec<Vec<String>> =
        memory::collect([titles].into_iter().chain(rows).inspect(|row| memory::claim(bytes(row))));
    memory::claim(if width > 0 { 4 } else { 1 } * given.iter().map(bytes).sum::<usize>());
    let labelled = |brief: bool| -> Vec<Vec<String>> {
        let show = |(column, cell): (usize, &String)| {
            if matches!(headings[column], Name(_)) { printable(&name::label(cell, brief)) } else { printable(cell) }
        };
        given.iter().map(|row| row.iter().enumerate().map(show).collect()).collect()
    };
    let widest = |rows: &[Vec<String>]| -> Vec<usize> {
        (0..headings.len()).map(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0)).collect()
    };
    // Names lose their types first, and then their middles.
    let mut rows = labelled(false);
    if width > 0 && widest(&rows).iter().sum::<usize>() + GAP.len() * (headings.len() - 1) > width {
        let (full, mut meanings) = (std::mem::replace(&mut rows, labelled(true)), FxHashMap::default());
        // Overloads keep their types, or they would look the same.
        for (brief, full) in rows.iter().flatten().zip(full.iter().flatten()) {
            meanings
                .entry(brief.clone())
                .and_modify(|sole| *sole = Some(full).filter(|_| *sole == Some(full)))
                .or_insert(Some(full));
        }
        let cells = rows.iter_mut().flatten().zip(full.iter().flatten());
        cells.filter(|(brief, _)| meanings[*brief].is_none()).for_each(|(brief, full)| brief.clone_from(full));
    }
    let needs = widest(&rows);
    let mut columns = Vec::from_iter(0..headings.len());
    let length = |columns: &[usize], room: usize| {
        let each = columns.iter().map(|&column| if is_name(column) { needs[column].min(room) } else { needs[column] });
        each.sum::<usize>() + GAP.len() * (columns.len() - 1)
    };
    while width > 0 && length(&columns, ROOM_FOR_A_NAME) > width {
        let Some(last) = columns.iter().rposition(|&column| matches!(headings[column], Optional(_))) else { break };
        columns.remove(last);
    }
    let room = match width {
        0 => usize::MAX,
        _ => {
            (SHORTEST_NAME..=width.min(10_000)).rfind(|&room| length(&columns, room) <= width).unwrap_or(SHORTEST_NAME)
        }
    };
    let line = |row: &Vec<String>| {
        let cells = columns.iter().map(|&column| {
            let width = if is_name(column) { needs[column].min(room) } else { needs[column] };
            let cell = fitted(&row[column], width);
            let padding = " ".repeat(width.saturating_sub(cell.width()));
            if is_name(column) { cell + &padding } else { padding + &cell }
        });
        cells.collect::<Vec<_>>().join(GAP).trim_end().to_owned() + "\n"
    };
    // Callers copy the text into their own.
    memory::claim(4 * rows.len() * (length(&columns, room) + 1));
    rows.iter().map(line).collect()
}

fn fitted(text: &str, room: usize) -> String {
    if text.width() <= room {
        return text.into();
    }
    let fit = |characters: &mut dyn Iterator<Item = char>, mut room: usize| -> Vec<char> {
        characters.take_while(|c| room.checked_sub(c.width().unwrap_or(0)).map(|left| room = left).is_some()).collect()
    };
    let (start, end) = (fit(&mut text.chars(), room / 2), fit(&mut text.chars().rev(), (room - 1) / 2));
    start.into_iter().chain(['…']).chain(end.into_iter().rev()).collect()
}

/// Lines break only at spaces, so that a flag or a path can be copied.
pub fn wrapping(width: usize, indent: &str) -> textwrap::Options<'_> {
    let options = textwrap::Options::new(width).break_words(false).word_splitter(textwrap::WordSplitter::NoHyphenation);
    options.initial_indent(indent).subsequent_indent(indent)
}

pub fn note(text: &str, width: usize) -> String {
    textwrap::fill(&printable(text), wrapping(if width == 0 { usize::MAX } else { width.max(20) }, "")) + "\n"
}

pub fn more_events(unlisted: usize, width: usize) -> String {
    let line = || {
        note(&format!("and {} (see {})", units::counted(unlisted as u64, "more event"), mention::option("top")), width)
    };
    if unlisted > 0 { line() } else { String::new() }
}

/// How the values of one metric and type are shown.
#[derive(Clone, Copy)]
pub struct Unit {
    pub is_time: bool,
}

impl Unit {
    pub fn of(metric: &str, value_type: ValueType) -> Self {
        Unit { is_time: value_type.has_metric() && is_time(metric) }
    }

    pub fn show(self, value: f64) -> String {
        if self.is_time { units::duration(value / 1e6) } else { units::amount(value) }
    }
}

/// Such as `exclusive TIME`, or `calls`.
pub fn value_name(metric: &str, value_type: ValueType) -> String {
    let word = value_type.name().to_lowercase();
    if value_type.has_metric() { format!("{word} {metric}") } else { word }
}
