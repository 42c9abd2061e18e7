//! What the filters of each dataset cost.

use proftune_wire::calls::{Costs, Counters};
use proftune_wire::chunks::{Dataset, Filter};
use rustc_hash::FxHashMap;

/// The nanoseconds that a byte of a chunk takes, before compression and with the file in the page cache.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rate {
    pub read: f64,
    pub write: f64,
}

/// What the call log measured: for each name, and for all datasets together.
#[derive(Clone, Debug, Default)]
pub struct CodecRates {
    by_name: FxHashMap<Vec<u8>, Costs>,
    all: Costs,
}

const UNFILTERED: Rate = Rate { read: 0.15, write: 0.4 };

impl CodecRates {
    pub fn measured<'a>(datasets: impl Iterator<Item = (&'a [u8], &'a Costs)>) -> Self {
        let mut rates = CodecRates::default();
        for (name, costs) in datasets.filter(|(_, costs)| costs.bytes_moved() > 0) {
            rates.by_name.entry(name.into()).or_default().add(costs);
            rates.all.add(costs);
        }
        rates
    }

    /// Slow storage is left to the latency, so only a faster rate than the usual one counts.
    fn unfiltered(&self, dataset: &Dataset) -> Rate {
        let measured = self
            .by_name
            .get(&dataset.name)
            .map_or(f64::MAX, |costs| costs.storage_nanos as f64 / costs.raw_bytes as f64);
        Rate { read: UNFILTERED.read.min(measured), write: UNFILTERED.write.min(measured) }
    }

    /// Where nothing was measured, the rates are deflate's at level 1, and a fast filter's such as LZ4.
    pub fn of(&self, dataset: &Dataset) -> Rate {
        let usual = match dataset.filter {
            Filter::None => return self.unfiltered(dataset),
            Filter::Deflate => Rate { read: 2.5, write: 10.0 },
            Filter::Other => Rate { read: 0.8, write: 2.0 },
        };
        let costs = self.by_name.get(&dataset.name).unwrap_or(&self.all);
        let per_byte = |nanos: u64, bytes: u64| (bytes > 0).then(|| nanos as f64 / bytes as f64);
        Rate {
            read: per_byte(costs.decode_nanos, costs.decoded_bytes).map_or(usual.read, |rate| rate + UNFILTERED.read),
            write: per_byte(costs.encode_nanos, costs.encoded_bytes)
                .map_or(usual.write, |rate| rate + UNFILTERED.write),
        }
    }
}
