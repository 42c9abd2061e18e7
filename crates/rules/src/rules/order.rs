//! The order in which rules run. Each runs once, after all that assert what it matches on, so evaluation always ends.

use super::rule::Rule;
use crate::Error;
use rustc_hash::FxHashMap;
use std::sync::Arc;

pub fn order(rules: &[Arc<Rule>]) -> Result<Vec<usize>, Error> {
    let asserted = |index: usize| rules[index].asserts.as_ref().map(|assertion| assertion.kind.as_str());
    let (mut waiting, mut order) = (Vec::from_iter(0..rules.len()), Vec::new());
    while let Some(&first) = waiting.first() {
        let unfinished: FxHashMap<_, _> = waiting.iter().filter_map(|&index| Some((asserted(index)?, index))).collect();
        let blocker = |index: usize| rules[index].join.kinds().find_map(|kind| unfinished.get(kind).copied());
        let (ready, blocked): (Vec<_>, Vec<_>) = waiting.iter().partition(|&&index| blocker(index).is_none());
        if ready.is_empty() {
            // This many steps from any blocked rule end within a circle.
            let culprit = (0..rules.len()).fold(first, |index, _| blocker(index).unwrap_or(index));
            let circle = std::iter::successors(Some(culprit), |&index| blocker(index).filter(|&next| next != culprit));
            let latest = circle.max().unwrap_or(culprit);
            let kind = asserted(latest).unwrap_or_default();
            return Err(
                rules[latest].error(format!("it asserts {kind}, on which it depends itself, so it might never end"))
            );
        }
        order.extend(ready);
        waiting = blocked;
    }
    Ok(order)
}
