//! Sections by file pattern, for a program whose files want different settings.

use super::frontier::{Point, leanest_nearly_fastest};
use super::groups::MOST_GROUPS;
use super::state::Evaluation;
use super::totals::Totals;
use crate::latency::Latency;
use crate::model::cost;
use proftune_settings::Settings;

/// Gives each group the settings of the evaluation that suits it, and says whether all of those have a ceiling.
///
/// `tolerance` is the seconds that may be given for less memory.
pub fn compose(
    baseline: &Evaluation,
    evaluations: &[&Evaluation],
    latency: Latency,
    tolerance: f64,
) -> Option<(Settings, bool)> {
    let groups = Some(&baseline.totals.groups).filter(|groups| (2..=MOST_GROUPS).contains(&groups.len()))?;
    let (mut settings, mut has_ceiling) = (Settings::default(), true);
    for pattern in groups.keys() {
        let group = |totals: &Totals| totals.groups.get(pattern).copied().unwrap_or_default();
        let point = |evaluation: &Evaluation| {
            let group = group(&evaluation.totals);
            let bytes = group.largest_footprint * group.caches.min(evaluation.totals.most_open) as u64;
            let waiting = latency.seconds(group.reads, group.writes);
            Point { seconds: group.io_seconds + cost::memory_seconds(bytes) + waiting, bytes: bytes as f64 }
        };
        let is_no_worse =
            |evaluation: &&Evaluation| group(&evaluation.totals).reads <= group(&baseline.totals).reads * 11 / 10;
        let chosen =
            leanest_nearly_fastest(&Vec::from_iter(evaluations.iter().copied().filter(is_no_worse)), point, tolerance);
        let chosen = chosen.filter(|chosen| point(chosen).improves_on(point(baseline))).unwrap_or(baseline);
        has_ceiling &= chosen.has_ceiling;
        settings.sections.push((pattern.clone(), chosen.prediction.settings.clone()));
    }
    // The first match counts, so the more exact patterns go first. An empty section may shield a file from a later one.
    settings.sections.sort_by_key(|(pattern, _)| (pattern.contains('*'), std::cmp::Reverse(pattern.len())));
    let all = settings.clone();
    settings.sections.retain(|(pattern, _)| all.has_fields_matching(pattern.replace('*', "0").as_bytes()));
    Some((settings, has_ceiling))
}
