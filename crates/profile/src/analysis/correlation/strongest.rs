//! The strongest few of many correlations, in memory that follows the few.

use proftune_base::memory;

/// Correlations closer than this differ only by rounding.
const STEP: f64 = 1e-12;

/// The less, the stronger.
pub type Order = (u64, u32, [u32; 2]);

#[inline]
pub fn order(correlation: f64, weight: f32, sides: [usize; 2]) -> Order {
    (((1.0 - correlation.abs()) / STEP).round() as u64, !weight.to_bits(), sides.map(|side| side as u32))
}

#[derive(Clone, Copy)]
struct Entry {
    order: Order,
    correlation: f64,
}

pub struct Strongest {
    wanted: usize,
    entries: Vec<Entry>,
    floor: f64,
}

impl Strongest {
    pub fn new(wanted: usize) -> Self {
        Strongest { wanted, entries: Vec::new(), floor: 0.0 }
    }

    /// No weaker correlation can be among the strongest.
    pub fn floor(&self) -> f64 {
        self.floor
    }

    #[inline]
    pub fn offer(&mut self, correlation: f64, weight: f32, sides: [usize; 2]) {
        if correlation.abs() >= self.floor {
            let correlation = correlation.clamp(-1.0, 1.0);
            memory::push(&mut self.entries, Entry { order: order(correlation, weight, sides), correlation });
            if self.entries.len() > self.wanted.saturating_mul(2).max(256) {
                self.prune();
            }
        }
    }

    pub fn prune(&mut self) {
        if self.entries.len() > self.wanted {
            let (_, first_dropped, _) = self.entries.select_nth_unstable_by_key(self.wanted, |entry| entry.order);
            self.floor = first_dropped.correlation.abs() - 2.0 * STEP;
            self.entries.truncate(self.wanted);
        }
    }

    pub fn merge(mut self, other: Self) -> Self {
        memory::reserve(&mut self.entries, other.entries.len());
        self.entries.extend(other.entries);
        self
    }

    pub fn into_sorted(mut self) -> impl Iterator<Item = (f64, [usize; 2])> {
        self.prune();
        self.entries.sort_unstable_by_key(|entry| entry.order);
        self.entries.into_iter().map(|entry| (entry.correlation, entry.order.2.map(|side| side as usize)))
    }
}
