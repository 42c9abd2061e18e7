//! Sections by file pattern, for a program whose files want different settings.

use super::frontier::{Point, leanest_nearly_fastest};
use super::groups::MOST_GROUPS;
use super::{Outcome, Totals};
use crate::model::cost;
use proftune_settings::Settings;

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
