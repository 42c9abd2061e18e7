//! A table of measurements as CSV.

use super::csv_layout::Layout;
use super::csv_layout::reader;
use super::fault::Fault;
use super::input::Input;
use super::table::{Table, UNIT, agreed_unit};
use crate::{TrialBuilder, spreadsheet};
use std::io::{self, Read};
use std::path::Path;

pub fn read(mut input: Input, path: &Path, builder: &mut TrialBuilder) -> Result<(), Fault> {
    let mut layout = Layout::find(input.head())?;
    io::copy(&mut input.by_ref().take(layout.above.0), &mut io::sink())?;
    let row = input.limit_rows();
    let mut reader = reader(LineEnds::new(input), layout.separator);
    let (mut table, mut record) = (Table::new(builder, path, layout.separator != b','), ::csv::ByteRecord::new());
    table.is_export = layout.is_export;
    let mut next = |record: &mut ::csv::ByteRecord| {
        row.begin();
        let found = reader.read_byte_record(record).map_err(|error| match error.into_kind() {
            ::csv::ErrorKind::Io(error) => Fault::from(error),
            other => Fault::whole(format!("{other:?}")),
        })?;
        let end = reader.position().byte();
        let line = layout.above.1 + reader.get_mut().line_before(end);
        let breaks =
            record.iter().next_back().map_or(0, |cell| memchr::memchr_iter(b'\n', cell.trim_ascii_end()).count());
        if found && breaks > 0 && reader.get_ref().ends_unquoted(end) {
            return Err(Fault::at(line - breaks as u64, "a quote is never closed"));
        }
        Ok(found.then_some(line))
    };
    next(&mut record)?;
    let header = record.clone();
    let named = header
        .iter()
        .collect::<Vec<_>>()
        .iter()
        .rposition(|name| !name.trim_ascii().is_empty())
        .map_or(0, |last| last + 1);
    while let Some(line) = next(&mut record)? {
        let is_blank = |cell: &[u8]| cell.trim_ascii().is_empty();
        if record.iter().all(is_blank) || record == header {
            continue;
        }
        let is_short = record.len() < named;
        if is_short || !record.iter().skip(named).all(is_blank) {
            let hint = if is_short {
                "; is the file cut short?"
            } else {
                "; a cell that holds the separator needs quotes around it"
            };
            return Err(Fault::at(
                line,
                format!("the header has {named} cells, and this row has {}{hint}", record.len()),
            ));
        }
        let cell = |place: Option<usize>| {
            let text = std::str::from_utf8(place.and_then(|place| record.get(place)).unwrap_or_default());
            text.map(spreadsheet::unguarded).map_err(|_| Fault::at(line, "the text is not UTF-8; save it as UTF-8"))
        };
        if let Some(headings) = &mut layout.headings {
            let row = (0..named).map(|place| cell(Some(place))).collect::<Result<Vec<_>, _>>()?;
            headings.add(&row, &mut table).map_err(|message| Fault::at(line, message))?;
            continue;
        }
        let mut cells = [""; 7];
        for (own, place) in cells.iter_mut().zip(layout.places) {
            *own = cell(place)?;
        }
        cells[UNIT] = agreed_unit(cells[UNIT], &layout.unit).map_err(|message| Fault::at(line, message))?;
        table.add(cells).map_err(|message| Fault::at(line, message))?;
    }
    Ok(())
}

/// Tells which line a byte is on. The `csv` crate's own count is off after CRLF and blank lines.
struct LineEnds<R> {
    source: R,
    served: u64,
    /// The offsets of the line breaks that no question has passed yet.
    ahead: std::collections::VecDeque<u64>,
    behind: u64,
    /// Other than white space.
    last_byte: u8,
}

impl<R> LineEnds<R> {
    fn new(source: R) -> Self {
        LineEnds { source, served: 0, ahead: Default::default(), behind: 0, last_byte: 0 }
    }

    fn ends_unquoted(&self, end: u64) -> bool {
        end == self.served && self.last_byte != b'"'
    }

    fn line_before(&mut self, end: u64) -> u64 {
        self.behind += self.ahead.drain(..self.ahead.partition_point(|&offset| offset + 1 < end)).count() as u64;
        self.behind + 1
    }
}

impl<R: Read> Read for LineEnds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.source.read(buffer)?;
        self.ahead.extend(memchr::memchr_iter(b'\n', &buffer[..length]).map(|at| self.served + at as u64));
        self.last_byte = buffer[..length].trim_ascii_end().last().copied().unwrap_or(self.last_byte);
        self.served += length as u64;
        Ok(length)
    }
}
