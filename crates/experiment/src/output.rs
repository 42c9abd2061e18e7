//! Digests of what a run produced, and whether a variant's differ from the baseline's.

use super::stream::Part;
use super::stream::StreamDigest;
use std::collections::{BTreeMap, BTreeSet};

/// For each source, such as stdout or a file, a digest of each of its parts.
#[derive(Clone, Debug, Default)]
pub struct Output(BTreeMap<String, BTreeMap<Part, u64>>);

impl Output {
    /// Parts that are added under the same name count as one.
    pub fn add(&mut self, source: &str, part: &str, digest: u64) {
        let sum = self.0.entry(source.into()).or_default().entry(Part::Named(part.into())).or_default();
        *sum = sum.wrapping_add(digest);
    }

    #[doc(hidden)]
    pub fn add_stream(&mut self, source: &str, stream: StreamDigest) {
        self.0.insert(source.into(), stream.finish());
    }

    fn get(&self, source: &str, part: &Part) -> Option<u64> {
        self.0.get(source)?.get(part).copied()
    }

    /// Names a part that is the same in all the baseline's runs, and different in one of the variant's.
    pub fn difference(baselines: &[Output], variants: &[Output]) -> Option<String> {
        let (first, others) = baselines.split_first()?;
        // Where the names of files or objects hold a time stamp, a new name says nothing.
        let has_steady_names = others.iter().all(|other| other.0.keys().eq(first.0.keys()));
        let added = variants.iter().flat_map(|variant| variant.0.keys()).find(|source| !first.0.contains_key(*source));
        if let Some(source) = added.filter(|_| has_steady_names) {
            return Some(source.clone());
        }
        first.0.iter().find_map(|(source, parts)| {
            let is_steady =
                |part: &Part| others.iter().all(|other| other.get(source, part) == parts.get(part).copied());
            let is_changed = |part: &Part| {
                let mut changes = variants.iter().map(|variant| variant.get(source, part) != parts.get(part).copied());
                if *part == Part::Order { variants.len() >= 3 && changes.all(|is| is) } else { changes.any(|is| is) }
            };
            let same_parts = |other: &Output| other.0.get(source).is_some_and(|theirs| theirs.keys().eq(parts.keys()));
            let new_parts = variants.iter().filter_map(|variant| variant.0.get(source)).flat_map(BTreeMap::keys);
            let new_parts = new_parts.filter(|part| matches!(part, Part::Named(_)) && !parts.contains_key(part));
            let suspects = parts.keys().chain(new_parts.filter(|_| others.iter().all(same_parts)));
            let changed = BTreeSet::from_iter(suspects.filter(|part| is_changed(part) && is_steady(part)));
            let named = changed.iter().find_map(|part| match part {
                Part::Line { start, .. } => Some(format!("the line \"{start}\" of {source}")),
                Part::Named(name) if !name.is_empty() => Some(format!("{name} in {source}")),
                _ => None,
            });
            named.or_else(|| (!changed.is_empty()).then(|| source.clone()))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn printed(text: &str, piece: usize) -> Output {
        let (mut stream, mut output) = (StreamDigest::default(), Output::default());
        text.as_bytes().chunks(piece).for_each(|piece| stream.update(piece));
        output.add_stream("stdout", stream);
        output
    }

    fn difference(baselines: &[&str], variants: &[&str]) -> Option<String> {
        let all = |texts: &[&str], piece| Vec::from_iter(texts.iter().map(|text| printed(text, piece)));
        Output::difference(&all(baselines, 3), &all(variants, 1000))
    }

    #[test]
    fn a_time_stamp_does_not_count_and_hides_no_other_change() {
        let baselines = ["at 10:01\nsum 7\n", "at 10:02\nsum 7\n"];
        assert_eq!(difference(&baselines, &["at 10:03\nsum 7\n"]), None);
        assert_eq!(difference(&baselines, &["at 10:03\nsum 8\n"]).unwrap(), "the line \"sum 7\" of stdout");
    }

    #[test]
    fn an_added_line_counts_and_so_does_an_order_that_always_differs() {
        let baselines = ["a\nb\n", "a\nb\n"];
        assert_eq!(difference(&baselines, &["a\nb\nc"]).unwrap(), "stdout");
        assert_eq!(difference(&baselines, &["b\na\n", "a\nb\n", "b\na\n"]), None);
        assert_eq!(difference(&baselines, &["b\na\n"; 3]).unwrap(), "stdout");
    }

    #[test]
    fn a_change_far_into_a_long_stream_counts() {
        let long = |last: &str| String::from_iter((0..6000).map(|line| format!("{line}\n"))) + last;
        assert_eq!(difference(&[&long("x"), &long("x")], &[&long("x")]), None);
        assert_eq!(difference(&[&long("x"), &long("x")], &[&long("y")]).unwrap(), "stdout");
    }

    #[test]
    fn a_time_stamp_hides_no_change_in_a_long_stream() {
        let table = |second: u32, factor: u32| {
            format!("made at {second}\n") + &String::from_iter((0..6000).map(|row| format!("{row},{}\n", row * factor)))
        };
        assert_eq!(difference(&[&table(1, 2), &table(2, 2)], &[&table(3, 2)]), None);
        assert_eq!(difference(&[&table(1, 2), &table(2, 2)], &[&table(3, 3)]).unwrap(), "stdout");
    }

    #[test]
    fn a_shorter_duration_is_no_change() {
        let report = |time: &str, sum: u32| {
            format!("{sum} samples in {time}s, {time} MB/s, 00:0{}\nElapsed: {time}\n", &time[..1])
        };
        assert_eq!(difference(&[&report("2.0", 7), &report("2.0", 7)], &[&report("1.5", 7)]), None);
        assert!(difference(&[&report("2.0", 7), &report("2.0", 7)], &[&report("2.0", 8)]).is_some());
    }

    #[test]
    fn a_file_that_comes_or_goes_counts_unless_names_vary() {
        let files = |names: &[&str]| {
            let mut output = Output::default();
            names.iter().for_each(|name| output.add(name, "/x", 1));
            output
        };
        let steady = [files(&["a"]), files(&["a"])];
        assert_eq!(Output::difference(&steady, &[files(&["a", "b"])]).unwrap(), "b");
        assert_eq!(Output::difference(&steady, &[files(&[])]).unwrap(), "/x in a");
        assert_eq!(Output::difference(&[files(&["a", "1"]), files(&["a", "2"])], &[files(&["a", "3"])]), None);
    }
}
