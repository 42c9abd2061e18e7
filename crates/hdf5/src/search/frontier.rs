//! Choosing among points of time against memory. The least gains are those that the proof accepts.

use proftune_experiment::{LEAST_BYTES, LEAST_SECONDS, saves_memory};

/// A point is nearly the fastest within this share of the fastest time.
const NEARLY: f64 = 0.03;
/// Memory is saved only at a cost in time under this share.
const AS_FAST: f64 = 0.01;
/// A smaller share of the time is not worth a user's trouble.
const LEAST_TIME_SHARE: f64 = 0.05;

#[derive(Clone, Copy, Debug)]
pub struct Point {
    pub seconds: f64,
    pub bytes: f64,
}

impl Point {
    pub fn is_faster_than(self, other: Point) -> bool {
        other.seconds - self.seconds > (other.seconds * LEAST_TIME_SHARE).max(LEAST_SECONDS)
    }

    pub fn is_leaner_than(self, other: Point) -> bool {
        saves_memory(self.bytes, other.bytes)
    }

    fn is_nearly_as_fast_as(self, other: Point, spare_seconds: f64) -> bool {
        self.seconds - other.seconds <= (other.seconds * NEARLY).max(LEAST_SECONDS).max(spare_seconds)
    }

    /// Whether it is faster, or leaner at no cost in time.
    pub fn improves_on(self, other: Point) -> bool {
        let as_fast = self.seconds - other.seconds <= (other.seconds * AS_FAST).max(LEAST_SECONDS);
        self.is_faster_than(other) || (self.is_leaner_than(other) && as_fast)
    }

    /// Whether the two are too close in both time and memory for the difference to matter.
    pub fn resembles(self, other: Point) -> bool {
        (self.seconds - other.seconds).abs() <= other.seconds * 0.005
            && (self.bytes - other.bytes).abs() <= (other.bytes * 0.03).max(LEAST_BYTES / 16.0)
    }
}

pub fn fastest<T: Copy>(items: &[T], point: impl Fn(T) -> Point) -> Option<T> {
    items.iter().copied().min_by(|&a, &b| point(a).seconds.total_cmp(&point(b).seconds))
}

pub fn leanest<T: Copy>(items: impl IntoIterator<Item = T>, point: impl Fn(T) -> Point) -> Option<T> {
    items
        .into_iter()
        .min_by(|&a, &b| point(a).bytes.total_cmp(&point(b).bytes).then(point(a).seconds.total_cmp(&point(b).seconds)))
}

/// A point within `spare_seconds` of the fastest counts as nearly as fast too.
pub fn leanest_nearly_fastest<T: Copy>(items: &[T], point: impl Fn(T) -> Point, spare_seconds: f64) -> Option<T> {
    let best = point(fastest(items, &point)?);
    leanest(items.iter().copied().filter(|&item| point(item).is_nearly_as_fast_as(best, spare_seconds)), &point)
}

/// Gives the items that nothing beats in both time and memory, from the leanest to the fastest.
pub fn frontier<T: Copy>(items: &[T], point: impl Fn(T) -> Point) -> Vec<T> {
    let mut sorted = items.to_vec();
    sorted.sort_by(|&a, &b| {
        point(a).bytes.total_cmp(&point(b).bytes).then(point(a).seconds.total_cmp(&point(b).seconds))
    });
    sorted.dedup_by(|&mut next, &mut kept| point(next).seconds >= point(kept).seconds);
    sorted
}

#[cfg(test)]
mod tests {
    use super::*;

    fn point((seconds, mebibytes): (f64, f64)) -> Point {
        Point { seconds, bytes: mebibytes * 1048576.0 }
    }

    #[test]
    fn the_frontier_drops_what_is_slower_and_larger() {
        let items = [(5.0, 10.0), (1.0, 40.0), (6.0, 20.0), (2.0, 30.0), (1.0, 50.0), (4.0, 10.0)];
        assert_eq!(frontier(&items, point), [(4.0, 10.0), (2.0, 30.0), (1.0, 40.0)]);
    }

    #[test]
    fn a_little_time_is_given_for_memory_but_not_much() {
        let items = [(1.0, 100.0), (1.02, 50.0), (1.2, 10.0)];
        assert_eq!(leanest_nearly_fastest(&items, point, 0.0), Some((1.02, 50.0)));
        assert_eq!(leanest_nearly_fastest(&items, point, 0.25), Some((1.2, 10.0)));
    }

    #[test]
    fn a_gain_under_a_twentieth_is_none() {
        assert!(point((0.94, 50.0)).improves_on(point((1.0, 50.0))));
        assert!(!point((0.96, 50.0)).improves_on(point((1.0, 50.0))));
    }
}
