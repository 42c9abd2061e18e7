//! The facts about a run as a whole: where its time went, and what it did not measure.

use super::TrialOptions;
use super::accounts::{Accounts, Peers};
use super::activity::{Activity, plain_name};
use super::balance::Balances;
use super::{events, traffic};
use proftune_profile::EventKind;
use proftune_profile::ValueType::*;
use proftune_rules::{Fact, Need, needs};

/// TAU's timers cost about this at most, in seconds.
const DEAREST_TIMER: f64 = 1e-6;
/// With fewer calls, the clock's steps make the time of one unsure.
const FREQUENT: f64 = 10_000.0;

/// No call can take less than the part of its timer that it sees, and the cheapest is often little more.
fn timer_cost(accounts: &Accounts) -> f64 {
    let per_call = accounts.timers.iter().filter(|timer| timer.activity == Activity::Computation).filter_map(|timer| {
        let calls = Some(timer.event.sum(0, Calls)).filter(|&calls| calls >= FREQUENT)?;
        Some(accounts.total(timer.event, Inclusive) / calls).filter(|&seconds| seconds > 0.0)
    });
    per_call.fold(DEAREST_TIMER, f64::min)
}

pub fn fact(accounts: &Accounts, balances: &Balances, options: &TrialOptions) -> Fact {
    let (trial, ranks) = (accounts.trial, accounts.leads.len());
    let fact =
        Fact::new("run", "run").with("trial", trial.name()).with("threads", accounts.threads()).with("ranks", ranks);
    if accounts.clock.is_none() || accounts.seconds <= 0.0 {
        return fact;
    }
    let spent = |activity| accounts.on_leads(|timer| timer.activity == activity);
    let costliest =
        |activity| accounts.timers.iter().find(|timer| timer.activity == activity).map(|timer| timer.event.name());
    let workers = accounts.threads() - ranks;
    let outermost = accounts.timers.iter().filter(|timer| timer.activity == Activity::Unmeasured);
    let idle = outermost.flat_map(|timer| accounts.cells(timer.event)).filter(|&(thread, _)| !accounts.is_lead(thread));
    let idle = idle.fold(0.0, |sum, (_, seconds)| sum + seconds) / workers as f64;
    // A first thread that only starts workers and joins them is not doing unmeasured work meanwhile.
    let mut by_worker = vec![0.0; accounts.threads()];
    let of_workers = accounts
        .timers
        .iter()
        .filter(|timer| workers > 0 && timer.activity.is_work() && accounts.peers(timer) == Peers::Workers);
    of_workers.flat_map(|timer| accounts.cells(timer.event)).for_each(|(thread, seconds)| by_worker[thread] += seconds);
    let delegated = by_worker.into_iter().fold(0.0, f64::max);
    let waits = accounts
        .timers
        .iter()
        .filter(|timer| timer.activity == Activity::Waiting && !plain_name(timer.event).starts_with("mpi_"));
    let waiting: f64 = waits.clone().map(|timer| timer.total).sum();
    let samples =
        trial.events().iter().filter(|event| event.kind() == EventKind::Sample && Activity::of(event).is_work());
    let hottest = samples.map(|event| (event, accounts.total(event, Exclusive))).max_by(|a, b| a.1.total_cmp(&b.1));
    fact.with("seconds", accounts.seconds)
        .with("communication", spent(Activity::Communication))
        .with("explained_waiting", balances.explained_waiting())
        .with("computation", spent(Activity::Computation))
        .with_known("main_event", accounts.main.map(|main| main.name()))
        .with("io", spent(Activity::Io))
        .with("startup", spent(Activity::Startup))
        .with("unmeasured", (spent(Activity::Unmeasured) - delegated).max(0.0))
        .with("waiting", waiting / accounts.threads() as f64)
        .with_known("outermost", costliest(Activity::Unmeasured))
        .with_known("costliest_wait", waits.clone().next().map(|timer| timer.event.name()))
        .with("idle_workers", idle)
        .with("timer_cost", options.timer_cost.map_or_else(|| timer_cost(accounts), |cost| cost.as_secs_f64()))
        .with_known("costliest_communication", costliest(Activity::Communication))
        .with_known("costliest_io", costliest(Activity::Io))
        .with_known("hottest_sample", hottest.map(|(event, _)| event.name()))
}

pub fn data_needed(accounts: &Accounts) -> Fact {
    let trial = accounts.trial;
    let is_lacking = |need| match need {
        Need::CallPaths => !trial.events().iter().any(|event| event.kind() == EventKind::CallPath),
        Need::Time => accounts.clock.is_none(),
        Need::MessageSizes => traffic::MESSAGES.is_unsized(accounts),
        Need::IoSizes => traffic::WRITES.is_unsized(accounts) && traffic::READS.sizes(trial).next().is_none(),
        counted => events::counter(trial, counted).is_none(),
    };
    Need::all().fold(Fact::new(needs::FACT, needs::FACT), |fact, need| fact.with(need.name(), is_lacking(need)))
}
