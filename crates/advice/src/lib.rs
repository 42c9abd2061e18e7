//! The facts that each kind of result asserts. The rules crate's `builtin/facts.toml` describes their fields.

mod account;
mod activity;
mod balance;
mod breakdown;
mod events;
mod flow;
mod flow_times;
mod hidden_waits;
mod hot_spots;
mod input_output;
mod kernel;
mod results;
mod roles;
mod run;
mod slow_ranks;
mod spread;
mod teams;
mod traffic;

use account::Account;
use breakdown::TimeBreakdown;
use input_output::InputOutput;
use proftune_base::memory;
use proftune_base::progress::OnProgress;
use proftune_profile::{Trial, analysis};
use proftune_rules::{Fact, FactBase, Rules};
use std::ops::{Deref, DerefMut};
use std::time::Duration;

/// What a profile cannot say about itself.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TrialOptions {
    /// What starting and stopping a timer costs. By default the time of the cheapest frequent call, up to 1 µs.
    pub timer_cost: Option<Duration>,
    /// The clock to go by, where the profile has several. With a counter here, there is an overview and no advice.
    pub metric: Option<String>,
}

/// Each thread's computation and I/O together, in a metric's own unit.
#[doc(hidden)]
pub fn work_by_thread(trial: &Trial, metric: usize) -> Vec<f64> {
    TimeBreakdown::new(trial, Some((metric, 1.0))).work
}

/// For each event, the threads among which its balance is judged.
#[doc(hidden)]
pub fn teams<'a>(trial: &Trial, clock: &str, events: impl Iterator<Item = &'a str>) -> Vec<Vec<usize>> {
    let breakdown = TimeBreakdown::new(trial, breakdown::clock(trial, Some(clock)));
    let teams = teams::Teams::new(&breakdown);
    let team = |event| {
        let timer = breakdown.timers.iter().find(|timer| timer.event.name() == event)?;
        Some(teams.threads(&breakdown, teams.of(&breakdown, timer)))
    };
    events.map(|event| team(event).unwrap_or_default()).collect()
}

/// The facts that rules work on. Results put theirs here through the `assert_` calls.
#[derive(Clone, Debug, Default)]
pub struct Facts(FactBase);

impl Deref for Facts {
    type Target = FactBase;

    fn deref(&self) -> &FactBase {
        &self.0
    }
}

impl DerefMut for Facts {
    fn deref_mut(&mut self) -> &mut FactBase {
        &mut self.0
    }
}

impl Extend<Fact> for Facts {
    fn extend<T: IntoIterator<Item = Fact>>(&mut self, facts: T) {
        self.0.extend(facts);
    }
}

impl Facts {
    /// Those that `proftune profile advise` uses: of [`assert_trial`](Self::assert_trial) and
    /// [`assert_analyses`](Self::assert_analyses). It is an error if the trial lacks the metric of the options.
    pub fn of_trial(
        trial: &Trial,
        rules: Option<&Rules>,
        options: &TrialOptions,
        on_progress: OnProgress,
    ) -> Result<Self, analysis::Error> {
        options.metric.as_deref().map(|metric| trial.choose_metric(Some(metric))).transpose()?;
        memory::catch(|| {
            let mut facts = Facts::default();
            facts.assert_trial(trial, options);
            facts.assert_analyses(trial, rules, on_progress).map(|()| facts)
        })
    }

    /// Asserts all that the rules for profiles need, in place of any earlier trial's facts.
    pub fn assert_trial(&mut self, trial: &Trial, options: &TrialOptions) {
        self.forget(&["run", "account", "hot_spot", "hot_sample", "other_clock", "input_output", "kernel"]);
        self.forget(&["event", "balance", "work", "slow_ranks", "driver", "call", "user_event", "traffic"]);
        trial.claim_memory(192);
        let breakdown = TimeBreakdown::new(trial, breakdown::clock(trial, options.metric.as_deref()));
        let (slow, io) = (slow_ranks::find(&breakdown), InputOutput::of(&breakdown));
        let serial_io = io.as_ref().filter(|io| io.is_serial()).map(|io| io.waited(&breakdown));
        let (balances, account) =
            (balance::Balances::new(&breakdown, slow.as_ref(), serial_io), Account::new(&breakdown));
        self.assert(run::fact(&breakdown, &balances, options));
        self.assert(run::data_needed(&breakdown));
        match (breakdown.clock, trial.choose_metric(options.metric.as_deref())) {
            (None, Ok(counter)) => {
                let counted = TimeBreakdown::new(trial, Some((counter, 1.0)));
                self.assert_account(&counted, &Account::new(&counted), false);
            }
            _ => self.assert_account(&breakdown, &account, true),
        }
        self.extend([run::other_clock(&breakdown), kernel::fact(&breakdown)].into_iter().flatten());
        self.extend(io.map(|io| io.fact(&breakdown)));
        self.extend(events::facts(&breakdown, account.thread_seconds()).chain(events::calls(&breakdown)));
        balances.assert(self);
        self.extend(slow.map(|slow| slow.fact(&breakdown)));
        self.extend(traffic::facts(&breakdown));
    }

    fn assert_account(&mut self, breakdown: &TimeBreakdown, account: &Account, is_time: bool) {
        if let Some((metric, _)) = breakdown.clock.filter(|_| account.thread_seconds() > 0.0) {
            let fact = account.fact(breakdown).with("metric", &*breakdown.trial.metrics()[metric]);
            self.assert(fact.with("is_time", is_time));
            self.extend(hot_spots::facts(breakdown, account.thread_seconds()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trials_facts_are_as_declared() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/heat.profile");
        let trial = Trial::open(path, &Default::default(), &mut proftune_base::progress::ignore).unwrap();
        let (mut facts, rules) = (Facts::default(), proftune_rules::Rules::builtin().unwrap());
        facts.assert_trial(&trial, &Default::default());
        assert!(facts.iter().count() > 0);
        facts.iter().for_each(|fact| assert!(rules.declare(fact), "{fact:?}"));
    }
}
