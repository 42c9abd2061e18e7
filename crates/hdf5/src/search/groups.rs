//! Files that belong together by their names.

use crate::model::{ClosedCache, cost};

/// With more kinds of name than this, no pattern would be worth reading.
pub const MOST_GROUPS: usize = 8;

/// The work of the files whose names differ only in their numbers.
#[derive(Clone, Copy, Default)]
pub struct Group {
    pub io_seconds: f64,
    pub reads: u64,
    pub writes: u64,
    pub caches: usize,
    pub largest_footprint: u64,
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
