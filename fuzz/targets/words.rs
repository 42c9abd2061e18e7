//! What users type: expressions, filters and the names of series.

#![no_main]

use proftune::analysis::Series;
use proftune::profile::{Filter, ThreadId, TrialBuilder, ValueType};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut builder = TrialBuilder::default();
    for (event, metric) in [("f", "A"), ("f", "B"), (text, "A")] {
        builder.put(ThreadId::rank(0), event, metric, ValueType::Exclusive, 2.0);
    }
    let (trial, mut by_name, mut by_thread) = (builder.finish(), Filter::default(), Filter::default());
    (by_name.events, by_thread.threads) = (vec![text.into()], Some(text.into()));
    drop((
        trial.derive(text),
        trial.select(&by_name),
        trial.select(&by_thread),
        Series::parse(&trial, text, &Default::default()),
    ));
});
