//! What the storage adds to each call.

/// Both are in seconds.
#[derive(Clone, Copy, Default)]
pub struct Latency {
    pub read: f64,
    pub write: f64,
}

impl Latency {
    pub fn seconds(self, reads: u64, writes: u64) -> f64 {
        reads as f64 * self.read + writes as f64 * self.write
    }
}
