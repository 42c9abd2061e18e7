//! Which threads share a run's work, and which only start the others, serve them or pass through.

use super::activity::Activity;
use super::breakdown::{Peers, TimeBreakdown, Timer};
use proftune_profile::group;

/// A thread with less than this part of the others' time has another job than theirs.
const SHORT: f64 = 0.25;
/// A first thread that is busy for less of the run than this only starts and joins the others.
const COORDINATING: f64 = 0.05;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// It has a processor for the whole run.
    Member,
    /// The run loses nothing while it is idle or gone.
    Helper,
    /// A first thread whose workers do all the work.
    Coordinator,
}

/// Such as the threads by which MPI makes progress. OpenMP's own code runs on the program's threads.
fn is_library_code(timer: &Timer) -> bool {
    let (library, groups) = (timer.event.library(), timer.event.groups());
    (library.contains(".so") || groups.iter().any(|own| own == group::KERNEL))
        && !groups.iter().any(|own| own == group::OPENMP)
}

/// For each process: the time that its first thread spends in no routine because its workers are at work.
pub fn delegated(breakdown: &TimeBreakdown) -> Vec<f64> {
    let has_workers = breakdown.main_threads.len() < breakdown.threads();
    let of_workers = breakdown
        .by_thread(|timer| has_workers && timer.activity.is_work() && breakdown.peers(timer) == Peers::Workers);
    let unmeasured = breakdown.by_thread(|timer| has_workers && timer.activity == Activity::Unmeasured);
    let longest = |process: std::ops::Range<usize>| of_workers[process].iter().copied().fold(0.0, f64::max);
    breakdown.processes().map(|process| unmeasured[process.start].min(longest(process))).collect()
}

pub fn of(breakdown: &TimeBreakdown) -> Vec<Role> {
    let (mut roles, whole) = (vec![Role::Member; breakdown.threads()], &breakdown.whole);
    if breakdown.main_threads.len() == breakdown.threads() {
        return roles;
    }
    let in_libraries = breakdown.by_thread(is_library_code);
    for (process, delegated) in breakdown.processes().zip(delegated(breakdown)) {
        let (lead, workers) = (process.start, process.start + 1..process.end);
        let longest = whole[workers.clone()].iter().copied().fold(0.0, f64::max);
        let busy = breakdown.work[lead] + breakdown.communication[lead] - delegated;
        if busy < COORDINATING * longest {
            roles[lead] = Role::Coordinator;
        }
        // One long thread among short ones is an imbalance, and several are a team of their own.
        let has_team = workers.clone().filter(|&worker| whole[worker] >= SHORT * longest).count() > 1;
        for worker in workers {
            let serves = whole[worker] < SHORT * breakdown.seconds && in_libraries[worker] >= 0.9 * whole[worker];
            if serves || has_team && whole[worker] < SHORT * longest {
                roles[worker] = Role::Helper;
            }
        }
    }
    roles
}
