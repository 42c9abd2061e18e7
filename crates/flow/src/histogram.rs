//! How many entries of a loop ran each number of times.

use proftune_wire::flow::counter::{SLOTS, slot_of};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

/// Frequencies in 100 slots. Counts up to 64 have their own; slot 65 is 65 to 128, slot 66 is 129 to 256, and so on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Histogram(BTreeMap<u8, u64>);

impl Histogram {
    /// The counts that a slot holds. The last takes all above 2^40.
    pub fn range_of(slot: usize) -> RangeInclusive<u64> {
        match slot {
            0..=64 => slot as u64..=slot as u64,
            65..99 => (1 << (slot - 59)) + 1..=1 << (slot - 58),
            _ => (1 << 40) + 1..=u64::MAX,
        }
    }

    /// The slots that are not empty, in order, each with its frequency.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (usize, u64)> {
        self.0.iter().map(|(&slot, &frequency)| (slot.into(), frequency))
    }

    /// All 100 frequencies.
    pub fn slots(&self) -> [u64; SLOTS] {
        std::array::from_fn(|slot| self.0.get(&(slot as u8)).copied().unwrap_or(0))
    }

    pub(super) fn add(&mut self, count: u64, times: u64) {
        self.add_to_slot(slot_of(count), times);
    }

    pub(super) fn add_to_slot(&mut self, slot: u8, times: u64) {
        if times > 0 {
            let frequency = self.0.entry(slot).or_default();
            *frequency = frequency.saturating_add(times);
        }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        other.0.iter().for_each(|(&slot, &times)| self.add_to_slot(slot, times));
    }

    pub(super) fn is_valid(&self) -> bool {
        self.iter().all(|(slot, frequency)| slot < SLOTS && frequency > 0)
    }

    /// `7`, or `65-128`.
    #[doc(hidden)]
    pub fn label(slot: usize) -> String {
        let (first, last) = Self::range_of(slot).into_inner();
        if first == last { first.to_string() } else { format!("{first}-{last}") }
    }

    /// The part of the total, weighted by `weight` of each slot's least count, that lies in slots from `least` up.
    #[doc(hidden)]
    pub fn share_from(&self, least: u64, weight: impl Fn(f64) -> f64) -> f64 {
        let weighed = |least| {
            let slots = self.iter().map(|(slot, frequency)| (*Self::range_of(slot).start(), frequency as f64));
            slots
                .filter(|&(count, _)| count >= least)
                .map(|(count, times)| times * weight(count as f64))
                .fold(0.0, |a, b| a + b)
        };
        weighed(least) / weighed(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slots_are_exact_to_64_and_double_from_there() {
        let counts = [0, 1, 64, 65, 128, 129, 256, 257, 1 << 40, (1 << 40) + 1, u64::MAX];
        assert_eq!(counts.map(slot_of), [0, 1, 64, 65, 65, 66, 66, 67, 98, 99, 99]);
        assert!(counts.iter().all(|count| Histogram::range_of(slot_of(*count).into()).contains(count)));
    }
}
