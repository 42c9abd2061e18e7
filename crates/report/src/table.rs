//! Plain columns and paragraphs.

pub const WIDTH: usize = 100;

/// The first column is aligned to the left and the rest to the right.
pub fn table(rows: &[Vec<String>]) -> String {
    let width = |column: usize| rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max();
    let widths: Vec<_> = (0..).map_while(width).collect();
    let line = |row: &Vec<String>| {
        let pad = |(column, (cell, &width))| {
            if column == 0 { format!("  {cell:<width$}") } else { format!("   {cell:>width$}") }
        };
        row.iter().zip(&widths).enumerate().map(pad).collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

pub fn paragraph(text: &str) -> String {
    textwrap::fill(text, crate::listing::wrapping(WIDTH, "  ")) + "\n"
}

/// A user's text with its control characters made visible, so that it cannot steer a terminal.
pub fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { c.escape_default().collect() } else { String::from(c) }).collect()
}
