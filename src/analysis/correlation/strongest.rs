//! The strongest few of many correlations, in memory that follows the few.

/// Correlations closer than this differ only by rounding.
const STEP: f64 = 1e-12;

#[derive(Clone, Copy)]
struct Entry {
    /// The less, the stronger.
    order: (u64, u32, [u32; 2]),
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
            let weakness = ((1.0 - correlation.abs()) / STEP).round() as u64;
            self.entries
                .push(Entry { order: (weakness, !weight.to_bits(), sides.map(|side| side as u32)), correlation });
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
        self.entries.extend(other.entries);
        self
    }

    pub fn into_sorted(mut self) -> impl Iterator<Item = (f64, [usize; 2])> {
        self.prune();
        self.entries.sort_unstable_by_key(|entry| entry.order);
        self.entries.into_iter().map(|entry| (entry.correlation, entry.order.2.map(|side| side as usize)))
    }
}
