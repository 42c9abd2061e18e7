//! Narrowing a trial by name, group and thread.

use super::{Error, Event, EventKind, ThreadId, Trial, TrialBuilder, name};
use proftune_base::memory;
use std::ops::RangeInclusive;
use wildmatch::WildMatch;

/// Which part of a trial to keep. An empty list sets no condition.
///
/// A pattern is a whole name or just the routine's, in any letter case; `*` stands for any text and `?` for one
/// character. A call path goes with its last part.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Filter {
    /// Keeps the events and user events that match one of these patterns.
    pub events: Vec<String>,
    /// Drops those that match one of these.
    pub exclude: Vec<String>,
    /// Keeps the events in one of these groups, and no user events.
    pub groups: Vec<String>,
    /// Ranks, as in `0-3,7`, or `NODE.CONTEXT.THREAD` with ranges or `*` for each, as in `*.*.0`.
    pub threads: Option<String>,
}

struct Patterns(Vec<WildMatch>);

impl Patterns {
    fn new(patterns: &[String]) -> Self {
        Patterns(patterns.iter().map(|pattern| WildMatch::new_case_insensitive(&name::collapsed(pattern))).collect())
    }

    fn match_event(&self, event: &Event) -> bool {
        let whole = name::collapsed(event.name());
        let leaf = name::leaf(&whole);
        let (label, brief) = (name::label(&whole, false), name::label(&whole, true));
        let names = [&whole, leaf, name::routine(leaf), &label, &brief];
        self.0.iter().any(|pattern| names.iter().any(|name| pattern.matches(name)))
    }
}

struct ThreadRanges(Vec<[RangeInclusive<u32>; 3]>);

impl ThreadRanges {
    fn parse(text: &str) -> Option<Self> {
        let range = |part: &str| {
            let (first, last) = part.split_once('-').unwrap_or((part, part));
            Some(if part.trim() == "*" {
                0..=u32::MAX
            } else {
                first.trim().parse().ok()?..=last.trim().parse().ok()?
            })
        };
        let item = |item: &str| match item.split('.').map(range).collect::<Option<Vec<_>>>()? {
            ranges if ranges.len() == 1 => Some([ranges[0].clone(), 0..=u32::MAX, 0..=u32::MAX]),
            ranges => ranges.try_into().ok(),
        };
        text.split(',').map(item).collect::<Option<_>>().map(ThreadRanges)
    }

    fn contain(&self, id: ThreadId) -> bool {
        self.0.iter().any(|[n, c, t]| n.contains(&id.node) && c.contains(&id.context) && t.contains(&id.thread))
    }
}

impl Trial {
    /// The part of this trial that the filter keeps. It is an error if that is no thread or no event.
    pub fn select(&self, filter: &Filter) -> Result<Trial, Error> {
        let filters_events = [&filter.events, &filter.exclude, &filter.groups].iter().any(|list| !list.is_empty());
        if !filters_events && filter.threads.is_none() {
            return Ok(self.clone());
        }
        let threads = filter.threads.as_deref().unwrap_or("*");
        let ranges = ThreadRanges::parse(threads).ok_or_else(|| {
            Error::Argument(format!(
                "{threads:?} is not a list of threads, such as 0-3,7 for ranks or *.*.0 for threads"
            ))
        })?;
        let (wanted, unwanted) = (Patterns::new(&filter.events), Patterns::new(&filter.exclude));
        let is_wanted = |group: &String| filter.groups.iter().any(|wanted| wanted.trim().eq_ignore_ascii_case(group));
        let has_event = |event: &Event| {
            (filter.groups.is_empty() || event.groups().iter().any(is_wanted))
                && (wanted.0.is_empty() || wanted.match_event(event))
                && (unwanted.0.is_empty() || !unwanted.match_event(event))
        };
        let has_thread = |thread: usize| ranges.contain(self.threads()[thread]);
        let mut part = memory::catch(|| Ok::<_, Error>(TrialBuilder::from_part(self, has_thread, has_event).finish()))?;
        if let (Some(first), Some(last), []) = (self.threads().first(), self.threads().last(), part.threads()) {
            return Err(Error::Argument(format!("no thread matches {threads:?}; they run from {first} to {last}")));
        }
        if filters_events && part.events().is_empty() && part.user_events().is_empty() {
            let mut groups = std::collections::BTreeSet::new();
            groups.extend(self.events().iter().flat_map(Event::groups).map(String::as_str));
            let groups = Vec::from_iter(groups);
            return Err(Error::Argument(match filter.groups.is_empty() {
                true => "no event matches the filter; to match part of a name, put * on both sides".into(),
                false => format!("no event matches the filter; the groups are: {}", groups.join(", ")),
            }));
        }
        let lists = [
            ("threads", filter.threads.as_slice()),
            ("events", &filter.events),
            ("groups", &filter.groups),
            ("events other than", &filter.exclude),
        ];
        let given = lists.iter().filter(|(_, list)| !list.is_empty());
        part.note_filter(&Vec::from_iter(given.map(|(what, list)| format!("{what} {}", list.join(", ")))).join("; "));
        Ok(part)
    }

    /// The one event that a person means by `text`: its name, its label in a table, or its routine's name.
    #[doc(hidden)]
    pub fn find_event(&self, value_type: super::ValueType, text: &str) -> Result<&Event, Error> {
        if let Some(event) = self.event_with(value_type, text) {
            return Ok(event);
        }
        let pattern = Patterns::new(&[text.into()]);
        let mut matches: Vec<_> =
            self.events_with(value_type).iter().filter(|event| pattern.match_event(event)).collect();
        if matches.iter().any(|event| event.kind().is_flat()) {
            matches.retain(|event| event.kind().is_flat() || event.kind() == EventKind::Sample);
        }
        match matches[..] {
            [event] => Ok(event),
            [] => Err(Error::Argument(format!("there is no event {text:?}"))),
            [a, b, ..] => Err(Error::Argument(format!("{text:?} could be {:?} or {:?}", a.name(), b.name()))),
        }
    }
}
