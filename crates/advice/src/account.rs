//! The account of a whole run: all of its threads' time in parts that add up, and the POP method's efficiencies.

use super::activity::{Activity, plain_name};
use super::breakdown::{Peers, TimeBreakdown, Timer};
use super::roles::{self, Role};
use proftune_profile::ValueType::Calls;
use proftune_rules::Fact;

/// Seconds, summed over the threads. No second is in two of the fields.
#[derive(Default)]
pub struct Account {
    compute: f64,
    /// With the start and end of MPI.
    communication: f64,
    io: f64,
    /// Workers wait while their first thread computes alone.
    serial: f64,
    barriers: f64,
    fork_join: f64,
    /// Before a thread's start, after its end, or in no region.
    absent: f64,
}

pub fn is_mpi(timer: &Timer) -> bool {
    plain_name(timer.event).trim_start_matches('p').starts_with("mpi_")
}

/// Takes up to `wanted` from the pools, in their order, and gives what it got.
fn draw(wanted: f64, pools: [&mut f64; 2]) -> f64 {
    pools.into_iter().fold(0.0, |got, pool| {
        let taken = (wanted - got).min(*pool).max(0.0);
        *pool -= taken;
        got + taken
    })
}

impl Account {
    pub fn new(breakdown: &TimeBreakdown) -> Self {
        use Activity::*;
        let of = |activity| breakdown.by_thread(|timer| timer.activity == activity);
        let [compute, io, overhead, unmeasured] = [Computation, Io, Overhead, Unmeasured].map(of);
        let is_in_mpi = |timer: &Timer| {
            matches!(timer.activity, Communication | Startup) || timer.activity == Waiting && is_mpi(timer)
        };
        let communication = breakdown.by_thread(is_in_mpi);
        let waiting = breakdown.by_thread(|timer| timer.activity == Waiting && !is_mpi(timer));
        let has_workers = breakdown.main_threads.len() < breakdown.threads();
        let alone = breakdown
            .by_thread(|timer| has_workers && timer.activity == Computation && breakdown.peers(timer) == Peers::Leads);
        let mut account = Account::default();
        for (process, delegated) in breakdown.processes().zip(roles::delegated(breakdown)) {
            let lead = process.start;
            let own_unmeasured = unmeasured[lead] - delegated;
            let hidden = breakdown.hidden[lead].min(compute[lead] + own_unmeasured);
            for thread in process {
                account.compute += compute[thread] + if thread == lead { own_unmeasured - hidden } else { 0.0 };
                account.communication += communication[thread];
                account.io += io[thread];
                if breakdown.roles[thread] != Role::Member {
                    continue;
                }
                let in_no_region = if thread == lead { delegated + hidden } else { unmeasured[thread] };
                let (mut absent, mut waiting) =
                    (breakdown.seconds - breakdown.whole[thread] + in_no_region, waiting[thread]);
                // What holds up a first thread holds up its workers too.
                if thread != lead && breakdown.roles[lead] == Role::Member {
                    let mut held = |seconds| draw(seconds, [&mut absent, &mut waiting]);
                    account.communication += held(communication[lead] - communication[thread]);
                    account.io += held(io[lead] - io[thread]);
                    account.serial += held(alone[lead] + own_unmeasured - hidden);
                }
                account.absent += absent;
                account.barriers += waiting;
                account.fork_join += overhead[thread];
            }
        }
        account
    }

    fn idle(&self) -> f64 {
        self.serial + self.barriers + self.fork_join + self.absent
    }

    /// What an event's total is a share of.
    pub fn thread_seconds(&self) -> f64 {
        self.compute + self.communication + self.io + self.idle()
    }

    /// Its figures are seconds of the run.
    pub fn fact(&self, breakdown: &TimeBreakdown) -> Fact {
        let scale = breakdown.seconds / self.thread_seconds();
        let forks = breakdown.timers.iter().find(|timer| timer.activity == Activity::Overhead);
        let parts = [
            ("compute", self.compute),
            ("communication", self.communication),
            ("io", self.io),
            ("idle", self.idle()),
            ("serial", self.serial),
            ("barriers", self.barriers),
            ("fork_join", self.fork_join),
            ("absent", self.absent),
        ];
        let fact = parts
            .into_iter()
            .fold(Fact::new("account", "account"), |fact, (part, seconds)| fact.with(part, seconds.max(0.0) * scale));
        let most_calls = |timer: &Timer| timer.event.column(0, Calls)?.values().iter().copied().reduce(f64::max);
        let fact = fact
            .with("seconds", breakdown.seconds)
            .with_known("fork_event", forks.map(|timer| timer.event.name()))
            .with_known("forks", forks.and_then(most_calls));
        efficiencies(breakdown).into_iter().fold(fact, |fact, [balance, communication]| {
            fact.with("load_balance", balance)
                .with("communication_efficiency", communication)
                .with("parallel_efficiency", balance * communication)
        })
    }
}

/// Load balance is the mean useful time over the greatest, and communication efficiency is that over the run's. Time
/// is useful outside MPI, OpenMP's runtime and waiting.
fn efficiencies(breakdown: &TimeBreakdown) -> Option<[f64; 2]> {
    let in_mpi_io = breakdown.by_thread(|timer| timer.activity == Activity::Io && is_mpi(timer));
    let mut useful = Vec::from_iter(breakdown.work.iter().zip(in_mpi_io).map(|(work, in_mpi)| work - in_mpi));
    breakdown.main_threads.iter().zip(roles::delegated(breakdown)).for_each(|(&lead, idle)| useful[lead] -= idle);
    let members = useful.into_iter().zip(&breakdown.roles).filter(|&(_, &role)| role == Role::Member);
    let useful = Vec::from_iter(members.map(|(seconds, _)| seconds.max(0.0)));
    let (mean, most) = (useful.iter().sum::<f64>() / useful.len() as f64, useful.iter().copied().fold(0.0, f64::max));
    (useful.len() > 1)
        .then(|| [if most > 1e-9 * breakdown.seconds { mean / most } else { 1.0 }, most / breakdown.seconds])
}
