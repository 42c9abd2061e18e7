//! How a CSV file is laid out, as its first lines show.

use super::fault::{Fault, quoted, text};
use super::headings::Headings;
use super::table::{COLUMNS, VALUE, column_named, unit_in_heading};
use crate::write::CSV_HEADER;
use std::io::Read;

/// A title, or Excel's `sep=` line, can stand above the header.
const MOST_LINES_ABOVE: usize = 20;
const SEPARATORS: [u8; 4] = *b",;\t|";

/// What the header says.
pub struct Layout {
    /// The bytes and lines before the header.
    pub above: (u64, u64),
    pub separator: u8,
    /// Where each of [`COLUMNS`] is.
    pub places: [Option<usize>; 7],
    /// That of all rows, or empty.
    pub unit: String,
    pub is_export: bool,
    /// They take the place of `places` and `unit` if the columns have other names.
    pub headings: Option<Headings>,
}

impl Layout {
    /// The header is the first line that names the columns, under whichever separator makes it do so.
    pub fn find(head: &[u8]) -> Result<Self, Fault> {
        let (mut above, mut nearest, mut renamed) = ((0, 0), (1, 0, Vec::new()), None);
        for line in head.split_inclusive(|&byte| byte == b'\n').take(MOST_LINES_ABOVE + 1) {
            for separator in SEPARATORS {
                let cells = reader(line, separator).into_byte_records().next().and_then(Result::ok).unwrap_or_default();
                let columns: Vec<_> =
                    cells.iter().map(|cell| column_named(text(cell).trim().trim_matches('"'))).collect();
                let places = std::array::from_fn(|column| columns.iter().position(|&named| named == Some(column)));
                let missing: Vec<_> =
                    (0..4).filter(|&column| places[column].is_none()).map(|column| COLUMNS[column]).collect();
                if missing.is_empty() && columns.iter().flatten().count() > places.iter().flatten().count() {
                    return Err(Fault::at(above.1 + 1, "the header names a column twice"));
                } else if missing.is_empty() {
                    let heading = text(places[VALUE].and_then(|place| cells.get(place)).unwrap_or_default());
                    let unit = unit_in_heading(heading.trim().trim_matches('"')).unwrap_or_default().into();
                    let is_export = separator == b',' && cells == CSV_HEADER[..];
                    return Ok(Layout { above, separator, places, unit, is_export, headings: None });
                } else if 4 - missing.len() > nearest.0 {
                    nearest = (4 - missing.len(), above.1 + 1, missing);
                }
                let names = Vec::from_iter(cells.iter().map(|cell| text(cell).trim().trim_matches('"').to_owned()));
                renamed = renamed.or_else(|| {
                    let headings = Some(Headings::of(&Vec::from_iter(names.iter().map(String::as_str)))?);
                    Some(Layout { above, separator, places, unit: String::new(), is_export: false, headings })
                });
            }
            above = (above.0 + line.len() as u64, above.1 + 1);
        }
        renamed.ok_or_else(|| match nearest {
            (_, line, missing) if line > 0 => {
                Fault::at(line, format!("the header lacks the column {}", missing.join(" and ")))
            }
            _ => Fault::whole(format!(
                "it is not a profile in a known format, or a table with a header such as rank,region,time or \
                 thread,event,metric,value; it begins {}",
                quoted(text(head).trim_start().lines().next().unwrap_or_default())
            )),
        })
    }
}

pub fn reader<R: Read>(source: R, separator: u8) -> ::csv::Reader<R> {
    ::csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(source)
}
