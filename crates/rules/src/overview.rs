//! Where a whole run's time went, whether or not any of it is lost.

use super::{Fact, FactBase, Value};

/// A name for scripts, and the fields of an event whose quotient it is.
const RATIOS: [(&str, &str, &str); 5] = [
    ("instructions_per_cycle", "instructions", "cycles"),
    ("flops_per_second", "floating_point", "seconds"),
    ("l1_miss_rate", "l1_misses", "l1_accesses"),
    ("l2_miss_rate", "l2_misses", "l2_accesses"),
    ("l3_miss_rate", "l3_misses", "l3_accesses"),
];

/// One of the costliest routines.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct HotSpot {
    /// As the profile names it.
    pub event: String,
    /// Its exclusive part of the run, from 0 to 1.
    pub share: f64,
    /// The commonest samples in it, each with its part of the run.
    pub samples: Vec<(String, f64)>,
    /// What its hardware counters show, such as `instructions_per_cycle` and `l1_miss_rate`.
    pub counters: Vec<(String, f64)>,
}

/// The account of a run. Its four parts are shares of all the threads' time, and add up to 1.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Overview {
    /// The one that the shares are of.
    pub metric: String,
    /// The longest thread's time, unless the metric is a counter.
    pub seconds: Option<f64>,
    /// The costliest first.
    pub hot_spots: Vec<HotSpot>,
    pub compute: f64,
    pub communication: f64,
    pub io: f64,
    pub idle: f64,
    /// The product of the next two, as the POP method defines them. A run with one thread has none of the three.
    pub parallel_efficiency: Option<f64>,
    pub load_balance: Option<f64>,
    pub communication_efficiency: Option<f64>,
}

impl Overview {
    pub(super) fn of(facts: &FactBase) -> Option<Self> {
        let account = facts.get("account")?;
        let whole = account.number("seconds")?;
        let part = |field| Some(account.number(field)? / whole);
        let of_kind = |kind| facts.iter().filter(move |fact| fact.kind() == kind);
        let named_share = |fact: &Fact| Some((fact.text("event")?.to_owned(), fact.number("share")?));
        let hot_spot = |(event, share): (String, f64)| {
            let samples = of_kind("hot_sample").filter(|sample| sample.text("within") == Some(&event));
            let counts = facts.get(&format!("event/{event}"));
            // What a processor does while it waits is of no interest.
            let counts = counts.filter(|fact| matches!(fact.text("activity"), Some("computation" | "unmeasured")));
            let ratio = |&(name, above, below): &(&str, _, _)| {
                let ratio = counts?.number(above)? / counts?.number(below)?;
                ratio.is_finite().then(|| (name.into(), ratio))
            };
            let (samples, counters) =
                (samples.filter_map(named_share).collect(), RATIOS.iter().filter_map(ratio).collect());
            HotSpot { event, share, samples, counters }
        };
        Some(Overview {
            metric: account.text("metric")?.into(),
            seconds: (account.get("is_time") == Some(&Value::Flag(true))).then_some(whole),
            hot_spots: of_kind("hot_spot").filter_map(named_share).map(hot_spot).collect(),
            compute: part("compute")?,
            communication: part("communication")?,
            io: part("io")?,
            idle: part("idle")?,
            parallel_efficiency: account.number("parallel_efficiency"),
            load_balance: account.number("load_balance"),
            communication_efficiency: account.number("communication_efficiency"),
        })
    }
}
