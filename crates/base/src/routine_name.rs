//! The names of routines, with their call paths and source locations, as profilers write them.

#![allow(missing_docs, reason = "only `Location` is public")]

use std::borrow::Cow;

const LONGEST_LABEL: usize = 80;

/// Where an event is in the source. A number that the profile lacks is 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Location<'a> {
    pub file: &'a str,
    pub line: u32,
    pub column: u32,
    pub end_line: u32,
    pub end_column: u32,
}

/// The callers, then the event itself. C++'s `operator<=>` is no arrow.
pub fn frames(name: &str) -> impl Iterator<Item = &str> {
    let signs = memchr::memchr_iter(b'=', name.as_bytes());
    let arrows = signs.filter(|&at| name[at..].starts_with("=>") && !name[..at].ends_with('<'));
    arrows.chain([name.len()]).scan(0, |start, end| Some(name[std::mem::replace(start, end + 2)..end].trim()))
}

pub fn is_path(name: &str) -> bool {
    frames(name).nth(1).is_some()
}

pub fn leaf(name: &str) -> &str {
    frames(name).last().unwrap_or(name)
}

/// Trimmed, with each run of spaces as one.
pub fn collapsed(name: &str) -> Cow<'_, str> {
    match name.trim() {
        name if name.contains("  ") => {
            name.split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ").into()
        }
        name => name.into(),
    }
}

/// Splits one frame into the text before its location, the location, and the text after.
pub fn split_location(frame: &str) -> Option<(&str, Location<'_>, &str)> {
    let numbers = |text: &str| {
        let mut numbers = text.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok());
        [(); 2].map(|()| numbers.next().unwrap_or(0))
    };
    if let Some((before, rest)) = frame.rsplit_once("[OpenMP location: file:") {
        let (file, rest) = rest.rsplit_once(" <")?;
        let (lines, after) = rest.split_once(">]")?;
        let [line, end_line] = numbers(lines);
        return Some((before.trim_end(), Location { file: file.trim(), line, end_line, ..Location::default() }, after));
    }
    let (before, rest) = frame.rsplit_once("[{")?;
    let (file, rest) = rest.split_once('}')?;
    let (span, after) = rest.split_once(']')?;
    let (start, end) = span.split_once('-').unwrap_or((span, span));
    let ([line, column], [end_line, end_column]) = (numbers(start), numbers(end));
    let before = before.trim_end();
    Some((before.strip_suffix(" C").unwrap_or(before), Location { file, line, column, end_line, end_column }, after))
}

/// One frame without its location, arguments or return type: what a person would call the routine.
pub fn routine(frame: &str) -> &str {
    let signature = split_location(frame).map_or(frame, |(before, ..)| before);
    let signature = signature.trim_end_matches("[THROTTLED]").trim_end();
    let mut depth = 0usize;
    let mut start = 0;
    for (at, character) in signature.char_indices() {
        match character {
            '<' | '[' => depth += 1,
            '(' if signature[at..].starts_with("(anonymous") => depth += 1,
            ')' if signature[..at].ends_with("(anonymous namespace") => depth = depth.saturating_sub(1),
            '>' | ']' => depth = depth.saturating_sub(1),
            ' ' | '*' | '&' if depth == 0 => start = at + 1,
            '(' if signature[..at].ends_with("operator") && signature[at..].starts_with("()") => {}
            '(' if depth == 0 && at > start => return &signature[start..at],
            _ => {}
        }
    }
    signature
}

/// A long name loses its templates' arguments, and then its middle.
fn shortened(name: &str) -> Cow<'_, str> {
    if name.chars().count() <= LONGEST_LABEL {
        return name.into();
    }
    let (mut depth, mut kept) = (0usize, Vec::new());
    for character in name.chars() {
        match (character, depth) {
            ('<', 0) => kept.extend(['<', '…']),
            ('>', 1) | (_, 0) => kept.push(character),
            _ => {}
        }
        depth = (depth + usize::from(character == '<')).saturating_sub(usize::from(character == '>'));
    }
    if kept.len() > LONGEST_LABEL {
        kept.splice(LONGEST_LABEL / 2..kept.len() - LONGEST_LABEL / 2, ['…']);
    }
    String::from_iter(kept).into()
}

/// The name for people: locations as `file:line`, and routines without their types if `brief` or if those are long.
pub fn label(name: &str, brief: bool) -> String {
    let frame_label = |frame| {
        let (text, location, after) = split_location(frame).unwrap_or((frame, Location::default(), ""));
        let mark = text.split_inclusive("] ").next().filter(|mark| mark.starts_with('[') && mark.ends_with("] "));
        let (mark, text) = text.split_at(mark.map_or(0, str::len));
        let file = location.file.rsplit('/').next().unwrap_or_default();
        let place = match location.line {
            _ if file.is_empty() => String::new(),
            0 => format!(" {file}"),
            line => format!(" {file}:{line}"),
        };
        let after = if brief && text.ends_with("[THROTTLED]") { " [THROTTLED]" } else { after };
        let is_long = text.len() > LONGEST_LABEL;
        format!("{mark}{}{place}{after}", shortened(if brief || is_long { routine(text) } else { text }))
    };
    collapsed(&frames(name).map(frame_label).collect::<Vec<_>>().join(" => ")).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_location_is_read() {
        let cases = [
            ("int f(int) C [{a.c} {5,1}-{17,2}]", ("a.c", 5, 1, 17, 2)),
            ("f [{/x/a.c} {5,3}]", ("/x/a.c", 5, 3, 5, 3)),
            ("[SAMPLE] f [{a.c} {5}]", ("a.c", 5, 0, 5, 0)),
            ("f [{} {0,0}]", ("", 0, 0, 0, 0)),
            ("[SUMMARY] f [{a.c}]", ("a.c", 0, 0, 0, 0)),
            ("parallel [OpenMP location: file:/x/a.c <297, 314>]", ("/x/a.c", 297, 0, 314, 0)),
        ];
        for (name, (file, line, column, end_line, end_column)) in cases {
            assert_eq!(split_location(name).unwrap().1, Location { file, line, column, end_line, end_column });
        }
        assert_eq!(split_location("operator[](int)"), None);
    }

    #[test]
    fn paths_split_at_arrows_only() {
        assert_eq!(frames("a  => b=>c").collect::<Vec<_>>(), ["a", "b", "c"]);
        assert!(!is_path("auto operator<=>(A, A)"));
    }

    #[test]
    fn routines_lose_their_types() {
        assert_eq!(routine("char *f(int, char **) C [{a.c} {5,1}]"), "f");
        assert_eq!(routine("std::map<int, A> ns::g<B, C>(int) const"), "ns::g<B, C>");
        assert_eq!(routine("MPI_Wait() [THROTTLED]"), "MPI_Wait");
        assert_eq!(routine("void (anonymous namespace)::f(int)"), "(anonymous namespace)::f");
        assert_eq!(label("void f() [THROTTLED]", true), "f [THROTTLED]");
        assert_eq!(routine("hash::operator()(char const*) const"), "hash::operator()");
        let table = format!("int std::table<{}>::find(int)", "std::pair<int, char>, ".repeat(30));
        assert_eq!(label(&table, false), "std::table<…>::find");
        assert_eq!(routine("Iteration 1"), "Iteration 1");
        assert_eq!(
            label("int m(int) C [{/x/m.c} {5,1}] => [SAMPLE] f(A) [{f.c} {9}]", true),
            "m m.c:5 => [SAMPLE] f f.c:9"
        );
    }
}
