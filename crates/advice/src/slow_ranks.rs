//! Ranks, or a whole node, that are slow in all their work and not just in one routine.

use super::activity::Activity;
use super::breakdown::TimeBreakdown;
use super::roles::Role;
use super::spread::noise_allowance;
use proftune_base::numeric::median;
use proftune_rules::Fact;
use std::collections::BTreeMap;

const HOST_FIELDS: [&str; 3] = ["Hostname", "Node Name", "MPI Processor Name"];
/// An event counts towards the breadth of the slowness if it has this share of the computation.
const SIGNIFICANT: f64 = 0.02;
const LEAST_BREADTH: f64 = 0.8;

pub struct SlowRanks {
    /// Ascending.
    pub threads: Vec<usize>,
    others: Vec<usize>,
    host: Option<String>,
    /// Their work over the others'.
    factor: f64,
}

fn host<'a>(breakdown: &TimeBreakdown<'a>, thread: usize) -> Option<&'a str> {
    HOST_FIELDS.iter().find_map(|key| breakdown.trial.metadata_value(Some(thread), key))
}

pub fn find(breakdown: &TimeBreakdown) -> Option<SlowRanks> {
    let ranks = if breakdown.main_threads.len() > 1 {
        breakdown.main_threads.clone()
    } else {
        (0..breakdown.threads()).filter(|&thread| breakdown.roles[thread] == Role::Member).collect()
    };
    let work = |threads: &[usize]| Vec::from_iter(threads.iter().map(|&thread| breakdown.work[thread]));
    let mut sorted = work(&ranks);
    sorted.sort_by(f64::total_cmp);
    // The lower median, since half may be slow where they are one node's.
    let typical = *sorted.get(ranks.len().saturating_sub(1) / 2).filter(|&&work| work > 0.0 && ranks.len() >= 3)?;
    let spread = 1.5 * median(&Vec::from_iter(sorted.iter().map(|work| (work - typical).abs())));
    let bar = typical + (typical * 0.15).max(spread.min(typical * 0.05) * noise_allowance(ranks.len()));
    let mut by_host = BTreeMap::<_, Vec<_>>::new();
    ranks.iter().for_each(|&rank| by_host.entry(host(breakdown, rank)).or_default().push(rank));
    let is_slow = |ranks: &[usize]| {
        ranks.len() > 1
            && median(&work(ranks)) > typical * 1.15
            && work(ranks).iter().all(|&work| work > typical * 1.05)
    };
    let slow_hosts = Vec::from_iter(by_host.iter().filter_map(|(&host, ranks)| host.filter(|_| is_slow(ranks))));
    let is_on_slow_host = |rank| host(breakdown, rank).is_some_and(|host| slow_hosts.binary_search(&host).is_ok());
    let threads =
        Vec::from_iter(ranks.iter().copied().filter(|&rank| breakdown.work[rank] > bar || is_on_slow_host(rank)));
    let host = (!slow_hosts.is_empty()).then(|| slow_hosts.join(", "));
    let others = Vec::from_iter(ranks.iter().copied().filter(|rank| threads.binary_search(rank).is_err()));
    if threads.is_empty() || threads.len() * if host.is_some() { 2 } else { 3 } > ranks.len() {
        return None;
    }
    let slow = SlowRanks { factor: median(&work(&threads)) / median(&work(&others)), threads, others, host };
    // They must stand apart, and not be the top of a slope.
    let fastest_slow = work(&slow.threads).into_iter().fold(f64::MAX, f64::min);
    let gap = if slow_hosts.len() == 1 { 0.9 } else { 0.75 };
    let stands_apart = work(&slow.others).into_iter().fold(0.0, f64::max) < typical + gap * (fastest_slow - typical);
    Some(slow).filter(|slow| stands_apart && slow.factor.is_finite() && slow.is_broad(breakdown))
}

impl SlowRanks {
    fn is_broad(&self, breakdown: &TimeBreakdown) -> bool {
        let computing = || {
            breakdown
                .timers
                .iter()
                .filter(|timer| matches!(timer.activity, Activity::Computation | Activity::Unmeasured))
        };
        let least = computing().map(|timer| timer.total).sum::<f64>() * SIGNIFICANT;
        let (mut slowed, mut all, mut count) = (0.0, 0.0, 0);
        // With many small events, the largest few must do.
        for (_, timer) in computing()
            .enumerate()
            .filter(|(place, timer)| *place < 2 && timer.total > least / 10.0 || timer.total >= least)
            // No more can have such a share, unless there is no computation at all.
            .take(SIGNIFICANT.recip() as usize + 2)
        {
            let [slow, usual] =
                [&self.threads, &self.others].map(|threads| median(&breakdown.on(timer.event, threads)));
            let is_slowed = usual > 0.0 && slow >= usual * (1.0 + (self.factor - 1.0) / 3.0);
            (all, slowed, count) =
                (all + timer.total, slowed + timer.total * f64::from(is_slowed), count + usize::from(is_slowed));
        }
        slowed >= all * LEAST_BREADTH && (count >= 2 || self.host.is_some())
    }

    pub fn fact(&self, breakdown: &TimeBreakdown) -> Fact {
        let slowest = |threads: &[usize]| {
            threads.iter().copied().max_by(|&a, &b| breakdown.work[a].total_cmp(&breakdown.work[b])).unwrap_or(0)
        };
        let (worst, next) = (slowest(&self.threads), slowest(&self.others));
        let mut names = Vec::from_iter(self.threads.iter().take(8).map(|&thread| breakdown.thread_name(thread)));
        names.extend((self.threads.len() > 8).then(|| format!("and {} more", self.threads.len() - 8)));
        let costliest = breakdown.timers.iter().find(|timer| timer.activity.is_work()).map(|timer| timer.event.name());
        Fact::new("slow_ranks", "slow_ranks")
            .with("ranks", names.join(", "))
            .with("count", self.threads.len())
            .with("is_node", self.host.is_some())
            .with_known("host", self.host.as_deref().or(host(breakdown, worst)))
            .with("factor", self.factor)
            .with("work", breakdown.work[worst])
            .with("recoverable", (breakdown.work[worst] - breakdown.work[next]).min(breakdown.slack[next]))
            .with_known("costliest_event", costliest)
    }
}
