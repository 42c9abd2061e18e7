//! The facts that each kind of result asserts. The rules crate's `builtin/facts.toml` describes their fields.

mod activity;
mod balance;
mod breakdown;
mod events;
mod flow;
mod kernel;
mod results;
mod run;
mod slow_ranks;
mod spread;
mod teams;
mod traffic;

use breakdown::TimeBreakdown;
use proftune_profile::Trial;
use proftune_rules::{Fact, FactBase};
use std::ops::{Deref, DerefMut};
use std::time::Duration;

/// What a profile cannot say about itself.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TrialOptions {
    /// What starting and stopping a timer costs. By default the time of the cheapest frequent call, up to 1 µs.
    pub timer_cost: Option<Duration>,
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
    /// Asserts all that the rules for profiles need, in place of any earlier trial's facts.
    pub fn assert_trial(&mut self, trial: &Trial, options: &TrialOptions) {
        self.forget(&[
            "run",
            "event",
            "balance",
            "work",
            "slow_ranks",
            "driver",
            "call",
            "user_event",
            "traffic",
            "kernel",
        ]);
        trial.claim_memory(192);
        let breakdown = TimeBreakdown::new(trial);
        let slow = slow_ranks::find(&breakdown);
        let balances = balance::Balances::new(&breakdown, slow.as_ref());
        self.assert(run::fact(&breakdown, &balances, options));
        self.assert(run::data_needed(&breakdown));
        self.extend(kernel::fact(&breakdown));
        self.extend(events::facts(&breakdown).chain(events::calls(&breakdown)));
        balances.assert(self);
        self.extend(slow.map(|slow| slow.fact(&breakdown)));
        self.extend(traffic::facts(&breakdown));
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
