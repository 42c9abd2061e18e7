//! Sections by file pattern, for a program whose files want different settings.

use super::frontier::{Point, leanest_nearly_fastest};
use super::{Outcome, Totals};
use crate::model::{ClosedCache, cost};
use proftune_settings::Settings;

/// With more kinds of name than this, no pattern would be worth reading.
pub const MOST_GROUPS: usize = 8;

/// The work of the files whose names differ only in their numbers.
#[derive(Clone, Copy, Default)]
pub struct Group {
    io_seconds: f64,
    reads: u64,
    writes: u64,
    caches: usize,
    largest_footprint: u64,
}

impl Group {
    pub fn add(&mut self, closed: &ClosedCache, times: u64) {
        self.io_seconds += cost::io_seconds(&closed.ledger) * times as f64;
        self.reads += closed.ledger.misses * times;
        self.writes += closed.ledger.writes * times;
        self.caches += 1;
        self.largest_footprint = self.largest_footprint.max(closed.peak_footprint);
    }
}

/// The file's name, with a `*` for each number that is not part of an extension such as `.h5`.
pub fn pattern_of(path: &[u8]) -> String {
    let name = String::from_utf8_lossy(path.rsplit(|&byte| byte == b'/').next().unwrap_or_default());
    let mut pattern = String::new();
    for c in name.chars().take(60) {
        let in_extension = [".h", ".he", ".hdf", ".nc"].iter().any(|start| pattern.ends_with(start));
        match c {
            '*' | '?' | '[' => pattern.extend(['[', c, ']']),
            _ if !(c.is_ascii_digit() && !in_extension || c.is_control() || c == char::REPLACEMENT_CHARACTER) => {
                pattern.push(c)
            }
            _ if !pattern.ends_with('*') => pattern.push('*'),
            _ => {}
        }
    }
    if name.chars().count() > 60 { pattern + "*" } else { pattern }
}

/// Gives each group the settings of the outcome that suits it, and says whether all of those have a ceiling.
///
/// `latency` is that of a read and of a write. `tolerance` is the seconds that may be given for less memory.
pub fn compose(
    as_it_is: &Outcome,
    outcomes: &[&Outcome],
    latency: [f64; 2],
    tolerance: f64,
) -> Option<(Settings, bool)> {
    let groups = Some(&as_it_is.totals.groups).filter(|groups| (2..=MOST_GROUPS).contains(&groups.len()))?;
    let (mut settings, mut has_ceiling) = (Settings::default(), true);
    for pattern in groups.keys() {
        let group = |totals: &Totals| totals.groups.get(pattern).copied().unwrap_or_default();
        let point = |outcome: &Outcome| {
            let group = group(&outcome.totals);
            let bytes = group.largest_footprint * group.caches.min(outcome.totals.most_open) as u64;
            let waiting = group.reads as f64 * latency[0] + group.writes as f64 * latency[1];
            Point { seconds: group.io_seconds + cost::memory_seconds(bytes) + waiting, bytes: bytes as f64 }
        };
        let is_no_worse = |outcome: &&Outcome| group(&outcome.totals).reads <= group(&as_it_is.totals).reads * 11 / 10;
        let chosen =
            leanest_nearly_fastest(&Vec::from_iter(outcomes.iter().copied().filter(is_no_worse)), point, tolerance);
        let chosen = chosen.filter(|chosen| point(chosen).improves_on(point(as_it_is), 0.0)).unwrap_or(as_it_is);
        has_ceiling &= chosen.has_ceiling;
        settings.sections.push((pattern.clone(), chosen.prediction.settings.clone()));
    }
    // The first match counts, so the more exact patterns go first. An empty section may shield a file from a later one.
    settings.sections.sort_by_key(|(pattern, _)| (pattern.contains('*'), std::cmp::Reverse(pattern.len())));
    let all = settings.clone();
    settings.sections.retain(|(pattern, _)| all.has_fields_matching(pattern.replace('*', "0").as_bytes()));
    Some((settings, has_ceiling))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_become_stars_and_the_shells_signs_stay_text() {
        let names = ["/run/7/shard_012.h5", "data.h5.29", "t2m_1990-01.nc4", "a[1]*.hdf5"];
        assert_eq!(
            names.map(|name| pattern_of(name.as_bytes())),
            ["shard_*.h5", "data.h5.*", "t*m_*-*.nc4", "a[[]*][*].hdf5"]
        );
    }
}
