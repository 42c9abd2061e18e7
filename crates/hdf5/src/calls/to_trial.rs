//! A call log as a trial, so that the analyses of profiles apply to I/O.

use super::account::Account;
use super::prospects::seconds;
use crate::to_trial::thread_ids;
use proftune_profile::ValueType::*;
use proftune_profile::{Trial, TrialBuilder};
use proftune_wire::calls::SiteCounters;

const METRICS: [&str; 5] = ["TIME", "CODEC_TIME", "STORAGE_TIME", "BYTES_WANTED", "BYTES_MOVED"];
/// Its exclusive time is that outside HDF5.
const WHOLE: &str = "program";

fn values_of(counters: &SiteCounters) -> [f64; 5] {
    let costs = &counters.costs;
    let [all, codec, storage] =
        [counters.nanos, costs.codec_nanos(), costs.storage_nanos].map(|nanos| seconds(nanos) * 1e6);
    [all, codec, storage, counters.bytes_wanted as f64, costs.bytes_moved() as f64]
}

pub fn trial(account: &Account, warning: Option<String>) -> Trial {
    let mut builder = TrialBuilder::default();
    builder.set_name("HDF5 calls");
    let ids = thread_ids(&Vec::from_iter(account.processes.iter().map(|process| process.rank)));
    for (id, process) in ids.into_iter().zip(&account.processes) {
        builder.put_metadata(Some(id), "Hostname", &process.host);
        builder.put_metadata(Some(id), "Executable", &process.program);
        builder.put(id, WHOLE, "", Calls, 1.0);
        let mut sums = [0.0; 5];
        for (function, counters) in &process.functions {
            builder.add_event(function, "HDF5");
            builder.put(id, function, "", Calls, counters.calls.max(1) as f64);
            for ((metric, value), sum) in METRICS.into_iter().zip(values_of(counters)).zip(&mut sums) {
                [Exclusive, Inclusive].into_iter().for_each(|of| builder.put(id, function, metric, of, value));
                *sum += value;
            }
        }
        let outside = (process.seconds(account.processes.len() == 1) * 1e6 - sums[0]).max(0.0);
        for ((metric, sum), own) in METRICS.into_iter().zip(sums).zip([outside, 0.0, 0.0, 0.0, 0.0]) {
            builder.put(id, WHOLE, metric, Exclusive, own);
            builder.put(id, WHOLE, metric, Inclusive, own + sum);
        }
    }
    let mut trial = builder.finish();
    trial.set_warnings(Vec::from_iter(warning));
    trial
}
