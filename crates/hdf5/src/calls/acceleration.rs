//! What the accelerator did in a run, and what it could do in one that went without.

use super::account::Account;
use super::prospects::seconds;
use super::reuse::Lifetime;
use super::totals::Totals;
use proftune_wire::calls::{DEFLATE, FLETCHER32, Outcome};

/// Deflate's time under the accelerator, as a part of zlib's. It is between those of one core and of two.
const FAST_SHARE: f64 = 0.4;

/// The chunks that the accelerator dealt with in one way.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct AcceleratorShare {
    /// What it did, such as `cache`, or why it left them to HDF5, such as `other_filter`.
    pub outcome: &'static str,
    /// The same in words.
    pub description: &'static str,
    #[allow(missing_docs)]
    pub is_accelerated: bool,
    /// Their size before compression.
    pub bytes: u64,
}

#[rustfmt::skip]
const OUTCOMES: [(Outcome, &str, &str); 15] = [
    (Outcome::Cache,        "cache",         "served from the cache of decoded chunks"),
    (Outcome::Threads,      "threads",       "shared among the cores"),
    (Outcome::Codec,        "codec",         "run through the fast codecs on one core"),
    (Outcome::ZlibOnly,     "zlib_only",     "given to libdeflate on one core, as this build of HDF5 allows no more"),
    (Outcome::OtherFilter,  "other_filter",  "under a filter that has no fast codec"),
    (Outcome::Mpi,          "mpi",           "in a process that shares a file through MPI"),
    (Outcome::SingleWriter, "single_writer", "in a file under single-writer access"),
    (Outcome::Driver,       "driver",        "in a file with another driver"),
    (Outcome::Connector,    "connector",     "in a process that uses a VOL connector"),
    (Outcome::Small,        "small",         "written in chunks of under 1 KiB"),
    (Outcome::Damaged,      "damaged",       "damaged, or stored in an unusual form"),
    (Outcome::OtherPath,    "other_path",    "outside a plain read or write"),
    (Outcome::Busy,         "busy",          "met while another thread had the accelerator"),
    (Outcome::SwitchedOff,  "switched_off",  "met with fast_codecs switched off"),
    (Outcome::NoMemory,     "no_memory",     "met within 64 MiB of the limit on address space"),
];

/// The largest first.
pub fn shares(account: &Account) -> Vec<AcceleratorShare> {
    let share = |(outcome, name, description): (Outcome, _, _)| AcceleratorShare {
        outcome: name,
        description,
        is_accelerated: outcome as usize <= Outcome::ZlibOnly as usize,
        bytes: account.processes.iter().map(|one| one.counters.outcomes[outcome as usize]).fold(0, u64::saturating_add),
    };
    let mut shares = Vec::from_iter(OUTCOMES.map(share).into_iter().filter(|share| share.bytes > 0));
    shares.sort_by_key(|share| std::cmp::Reverse(share.bytes));
    shares
}

/// What the accelerator would save. Times are in seconds, summed over processes.
#[derive(Clone, Copy, Debug, Default)]
pub struct AcceleratorProspect {
    /// The wall time, if it is enough to speak of.
    pub gain: Option<f64>,
    /// In decoding the same chunks again, and the cache that saves that.
    pub repeated_seconds: f64,
    pub cache_bytes: u64,
    /// In the rest of the codec's work.
    pub codec_seconds: f64,
}

pub fn prospect(account: &Account, totals: &Totals) -> AcceleratorProspect {
    let (mut all, is_plain) = (AcceleratorProspect::default(), shares(account).is_empty());
    for ((file, _), sum) in account.datasets.iter().filter(|_| is_plain) {
        let (costs, cache) = (&sum.counters.costs, sum.prospects.caches[Lifetime::Process as usize]);
        if account.files[*file].counters.is_parallel != 0 {
            continue;
        }
        let repeated = cache.seconds.min(seconds(costs.decode_nanos));
        all.repeated_seconds += repeated;
        all.cache_bytes += if repeated > 0.01 * totals.wall { cache.bytes } else { 0 };
        // A virtual dataset's filters are those of its sources.
        let numbers = || sum.description.iter().flat_map(|known| &known.filters).map(|filter| filter.number);
        if numbers().all(|number| (DEFLATE..=FLETCHER32).contains(&number)) {
            all.codec_seconds += (seconds(costs.codec_nanos()) - repeated) * (1.0 - FAST_SHARE);
        }
    }
    let gain = totals.gain(all.repeated_seconds + all.codec_seconds);
    AcceleratorProspect { gain: (gain >= (0.05 * totals.wall).max(0.03)).then_some(gain), ..all }
}
