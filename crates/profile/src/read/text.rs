//! Parses one of TAU's text profiles: `profile.N.C.T`.

use super::fault::{CUT_SHORT, Fault, clamp_negative, quoted, text};
use super::text_line::{LineCache, Timer, timer, user_event};
use memchr::{memchr2, memmem};
use proftune_base::memory;
use proftune_base::units::counted;

/// One file, parsed but not yet in the trial: a thread goes in whole or not at all.
#[derive(Default)]
pub struct Sheet<'a> {
    pub metric: String,
    /// The XML, and its line.
    pub metadata: Option<(&'a [u8], u64)>,
    pub timers: Vec<Timer<'a>>,
    pub user_events: Vec<(&'a [u8], [f64; 5])>,
    pub warnings: Vec<(u64, String)>,
}

/// The lines that are not blank, trimmed.
struct Lines<'a> {
    rest: &'a [u8],
    /// Of the line given last.
    number: u64,
    /// Whether that line had its line break.
    is_ended: bool,
}

impl<'a> Iterator for Lines<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        while !self.rest.is_empty() {
            let (line, rest) = self.rest.split_at(memchr2(b'\n', b'\r', self.rest).unwrap_or(self.rest.len()));
            self.rest = rest.strip_prefix(b"\r\n").unwrap_or(rest.get(1..).unwrap_or_default());
            self.number += 1;
            if let line @ [_, ..] = line.trim_ascii() {
                self.is_ended = !rest.is_empty();
                return Some(line);
            }
        }
        None
    }
}

impl Lines<'_> {
    fn cut_short(&self) -> Fault {
        Fault::at(self.number.max(1), CUT_SHORT)
    }

    fn unexpected(&self, line: &[u8], expected: &str) -> Fault {
        if !self.is_ended {
            return self.cut_short();
        }
        Fault::at(self.number, format!("expected {expected}, but found {}", quoted(&text(line))))
    }
}

/// A line such as `23 userevents`: the count, and the rest.
fn heading(line: &[u8]) -> Option<(u64, &[u8])> {
    let (count, rest) = line.split_at(line.iter().position(u8::is_ascii_whitespace)?);
    let count = std::str::from_utf8(count).ok()?.parse::<f64>().ok()?;
    Some((count as u64, rest.trim_ascii()))
}

fn count_of(line: &[u8], word: &str) -> Option<u64> {
    heading(line).filter(|(_, rest)| rest.eq_ignore_ascii_case(word.as_bytes())).map(|(count, _)| count)
}

/// The number of timers and the metric, from a profile's first line.
pub fn opening(line: &[u8]) -> Option<(u64, String)> {
    let (count, word) = heading(line)?;
    let word = text(word);
    let lower = word.to_ascii_lowercase();
    let metric = match lower.strip_prefix("templated_functions")?.find("_multi_") {
        Some(at) => word["templated_functions".len() + at + "_multi_".len()..].trim(),
        None if lower.contains("hw_counters") => "Hardware Counter",
        None => "Time",
    };
    Some((count, metric.into()))
}

impl<'a> Sheet<'a> {
    pub fn parse(bytes: &'a [u8], spellings: &LineCache) -> Result<Self, Fault> {
        let mut lines = Lines { rest: bytes, number: 0, is_ended: true };
        let first = lines.next().ok_or_else(|| lines.cut_short())?;
        let (declared, metric) =
            opening(first).ok_or_else(|| lines.unexpected(first, "a TAU profile's \"N templated_functions\""))?;
        let mut sheet = Sheet { metric, timers: Vec::with_capacity((bytes.len() / 64).min(4096)), ..Sheet::default() };
        let aggregates = sheet.parse_timers(&mut lines, spellings)?;
        if sheet.timers.len() as u64 != declared {
            let found = sheet.timers.len();
            sheet.warnings.push((1, format!("it declares {} and holds {found}", counted(declared, "timer"))));
        }
        // TAU writes no aggregates, so a count that is wrong must not swallow the user events.
        let mut after = lines.by_ref().zip(0..).skip_while(|&(line, at)| at < aggregates && line.starts_with(b"\""));
        if let Some((line, _)) = after.next() {
            let declared = count_of(line, "userevents").ok_or_else(|| lines.unexpected(line, "\"N userevents\""))?;
            sheet.parse_user_events(&mut lines, declared)?;
        }
        Ok(sheet)
    }

    /// Gives the count on the line that ends them.
    fn parse_timers(&mut self, lines: &mut Lines<'a>, spellings: &LineCache) -> Result<u64, Fault> {
        let (mut has_negative, mut next) = (false, 0);
        loop {
            while let Some((timer, rest)) = spellings.expect(next, lines.rest) {
                memory::push(&mut self.timers, timer);
                (lines.rest, lines.number, next) = (rest, lines.number + 1, next + 1);
            }
            let start = lines.rest;
            let line = lines.next().ok_or_else(|| lines.cut_short())?;
            if let Some(mut timer) = timer(line, &start[..start.len() - lines.rest.len()]) {
                next = spellings.after(&timer).unwrap_or(next);
                if clamp_negative(&mut timer.values) && !std::mem::replace(&mut has_negative, true) {
                    self.warnings.push((lines.number, "negative values count as 0".into()));
                }
                memory::push(&mut self.timers, timer);
            } else if line.starts_with(b"#") {
                let xml = memmem::find(line, b"<metadata>").map(|start| (&line[start..], lines.number));
                self.metadata = self.metadata.or(xml);
            } else {
                let expected = "a timer's name in quotes, then its calls, subroutines, exclusive and inclusive value";
                return count_of(line, "aggregates").ok_or_else(|| lines.unexpected(line, expected));
            }
        }
    }

    fn parse_user_events(&mut self, lines: &mut Lines<'a>, declared: u64) -> Result<(), Fault> {
        let (heading, declaration) = (lines.number, format!("it declares {}", counted(declared, "user event")));
        while let Some(line) = lines.next() {
            if line.starts_with(b"#") {
                continue;
            }
            if self.user_events.len() as u64 == declared {
                // What follows can be the end of a longer profile that was written here before.
                self.warnings.push((lines.number, format!("{declaration}, so the lines from here on are ignored")));
                return Ok(());
            }
            let expected = "a user event's name in quotes, then its count, max, min, mean and sum of squares";
            let row @ (_, [count, _, _, mean, squares]) =
                user_event(line).ok_or_else(|| lines.unexpected(line, expected))?;
            // An editor may drop the last line break. A cut in the last number leaves less than the least possible.
            if !lines.is_ended && squares < 0.99 * count * mean * mean {
                return Err(lines.cut_short());
            }
            memory::push(&mut self.user_events, row);
        }
        if (self.user_events.len() as u64) < declared {
            if !lines.is_ended {
                return Err(lines.cut_short());
            }
            self.warnings.push((heading, format!("{declaration} and holds {}", self.user_events.len())));
        }
        Ok(())
    }
}
