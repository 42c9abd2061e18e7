//! The account of a run, which opens its advice.

use super::listing::note;
use super::table::printable;
use proftune_base::units::{amount, duration, percent};
use proftune_profile::name;
use proftune_rules::{HotSpot, Overview};
use serde_json::{Value, json};

/// Each part's name and share, the largest first.
pub fn parts(overview: &Overview) -> [(&'static str, f64); 4] {
    let Overview { compute, communication, io, idle, .. } = *overview;
    let mut parts = [("computation", compute), ("communication", communication), ("I/O", io), ("idle", idle)];
    parts.sort_by(|a, b| b.1.total_cmp(&a.1));
    parts
}

pub fn sentences(overview: &Overview) -> String {
    let parts = parts(overview).into_iter().filter(|&(_, share)| share >= 0.0005);
    let parts = Vec::from_iter(parts.map(|(part, share)| format!("{} {part}", percent(share)))).join(", ");
    let split = match overview.seconds {
        Some(seconds) => format!("The run takes {}: {parts}.", duration(seconds)),
        None => format!("By {}, the run is {parts}.", overview.metric),
    };
    let factors = [overview.parallel_efficiency, overview.load_balance, overview.communication_efficiency];
    match factors.map(|factor| factor.map(percent)) {
        [Some(all), Some(balance), Some(communication)] => format!(
            "{split} Parallel efficiency is {all}: load balance {balance} times communication efficiency {communication}."
        ),
        _ => split,
    }
}

pub fn counters(spot: &HotSpot) -> String {
    let phrase = |(name, value): &(String, f64)| match name.strip_suffix("_miss_rate") {
        Some(cache) => format!("{} {} misses", percent(*value), cache.to_uppercase()),
        None if name == "flops_per_second" => format!("{} MFLOP/s", amount(value / 1e6)),
        None => format!("{} instructions a cycle", amount(*value)),
    };
    Vec::from_iter(spot.counters.iter().map(phrase)).join(", ")
}

pub fn text(overview: &Overview, width: usize) -> String {
    let line = |indent: usize, event: &str, share: f64| {
        format!("{:>indent$}  {}\n", percent(share), printable(&name::label(event, true)))
    };
    let spot = |spot: &HotSpot| {
        let counters = Some(counters(spot)).filter(|text| !text.is_empty()).map(|text| format!("{:10}{text}\n", ""));
        let samples = spot.samples.iter().map(|(sample, share)| line(15, sample, *share));
        line(8, &spot.event, spot.share) + &String::from_iter(counters.into_iter().chain(samples))
    };
    let heading = if overview.hot_spots.is_empty() { "No routine has 1% of it.\n" } else { "Hot spots:\n" };
    note(&sentences(overview), width) + heading + &String::from_iter(overview.hot_spots.iter().map(spot))
}

pub fn value(overview: &Overview) -> Value {
    let spot = |spot: &HotSpot| {
        let samples = spot.samples.iter().map(|(event, share)| json!({"event": event, "share": share}));
        let (samples, counters) = (Value::from_iter(samples), Value::from_iter(spot.counters.iter().cloned()));
        json!({"event": spot.event, "share": spot.share, "samples": samples, "counters": counters})
    };
    json!({
        "metric": overview.metric,
        "seconds": overview.seconds,
        "hot_spots": Value::from_iter(overview.hot_spots.iter().map(spot)),
        "compute": overview.compute,
        "communication": overview.communication,
        "io": overview.io,
        "idle": overview.idle,
        "parallel_efficiency": overview.parallel_efficiency,
        "load_balance": overview.load_balance,
        "communication_efficiency": overview.communication_efficiency,
    })
}
