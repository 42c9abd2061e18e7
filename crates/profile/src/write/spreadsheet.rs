//! Keeps users' text from running as a formula when a spreadsheet opens a CSV file.

use std::borrow::Cow;

fn needs_guard(text: &str) -> bool {
    text.trim_start_matches('\'').starts_with(['=', '+', '-', '@', '\t', '\r'])
}

#[doc(hidden)]
pub fn guarded(text: &str) -> Cow<'_, str> {
    if needs_guard(text) { format!("'{text}").into() } else { text.into() }
}

#[doc(hidden)]
pub fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| needs_guard(text)).unwrap_or(cell)
}

/// Quotes every cell that is not a number, so that a spreadsheet set to another separator cannot split a name.
pub fn writer<W: std::io::Write>(output: W) -> csv::Writer<W> {
    csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_writer(output)
}
