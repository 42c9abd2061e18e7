//! The facts that each kind of result asserts. `builtin/facts.toml` describes their fields.

mod accounts;
mod activity;
mod balance;
mod events;
mod flow;
mod results;
mod run;
mod slow_ranks;
mod spread;
mod teams;
mod traffic;

use super::Facts;
use crate::profile::Trial;
use accounts::Accounts;
use std::time::Duration;

/// What a profile cannot say about itself.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TrialOptions {
    /// What starting and stopping a timer costs. By default the time of the cheapest frequent call, up to 1 µs.
    pub timer_cost: Option<Duration>,
}

impl Facts {
    /// Asserts all that the rules for profiles need, in place of any earlier trial's facts.
    pub fn assert_trial(&mut self, trial: &Trial, options: &TrialOptions) {
        self.forget(&["run", "event", "balance", "work", "slow_ranks", "driver", "call", "user_event", "traffic"]);
        trial.claim_memory(192);
        let accounts = Accounts::new(trial);
        let slow = slow_ranks::find(&accounts);
        let balances = balance::Balances::new(&accounts, slow.as_ref());
        self.assert(run::fact(&accounts, &balances, options));
        self.assert(run::data_needed(&accounts));
        self.extend(events::facts(&accounts).chain(events::calls(&accounts)));
        balances.assert(self);
        self.extend(slow.map(|slow| slow.fact(&accounts)));
        self.extend(traffic::facts(&accounts));
    }
}
