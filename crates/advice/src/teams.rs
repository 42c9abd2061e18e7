//! The threads that could share an event's work. Many events have the same team, which is worked out once for them.

use super::breakdown::{Peers, TimeBreakdown, Timer};
use super::roles::Role;

/// Of the costliest events, so many can mark their threads as having a job of their own.
const MOST_JOBS: usize = 10;

/// Which threads: those of a kind that have none of some jobs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct TeamId {
    peers: Peers,
    other_jobs: u16,
}

impl TeamId {
    pub const RANKS: Self = TeamId { peers: Peers::Leads, other_jobs: 0 };
}

pub struct Teams {
    /// By thread: a bit for each large job that it takes part in.
    jobs: Vec<u16>,
    all_jobs: u16,
}

/// The threads that spend more than a trace of time in it.
fn working(breakdown: &TimeBreakdown, timer: &Timer) -> Vec<usize> {
    let most = breakdown.cells(timer.event).map(|(_, seconds)| seconds).fold(0.0, f64::max);
    breakdown.cells(timer.event).filter(|&(_, seconds)| seconds > most * 0.01).map(|(thread, _)| thread).collect()
}

impl Teams {
    pub fn new(breakdown: &TimeBreakdown) -> Self {
        let large = breakdown.timers.iter().filter(|timer| timer.activity.is_work()).take(MOST_JOBS);
        let large =
            large.filter(|timer| breakdown.cells(timer.event).any(|(_, seconds)| seconds > breakdown.seconds * 0.05));
        let dedicated = large.map(|timer| working(breakdown, timer)).filter(|own| own.len() < breakdown.threads());
        let mut teams = Teams { jobs: vec![0; breakdown.threads()], all_jobs: 0 };
        for (job, threads) in dedicated.enumerate() {
            teams.all_jobs |= 1 << job;
            threads.into_iter().for_each(|thread| teams.jobs[thread] |= 1 << job);
        }
        teams
    }

    /// Where the other threads have a large job of their own, as in a program that divides its ranks by task, an
    /// event's team is the threads that do it now.
    pub fn of(&self, breakdown: &TimeBreakdown, timer: &Timer) -> TeamId {
        let own = if self.all_jobs == 0 { Vec::new() } else { working(breakdown, timer) };
        let own_jobs = own.into_iter().map(|thread| self.jobs[thread]).reduce(|a, b| a | b);
        TeamId { peers: breakdown.peers(timer), other_jobs: own_jobs.map_or(0, |own| self.all_jobs & !own) }
    }

    pub fn has(&self, breakdown: &TimeBreakdown, team: TeamId, thread: usize) -> bool {
        breakdown.is_among(team.peers, thread)
            && self.jobs[thread] & team.other_jobs == 0
            && (team.peers == Peers::Leads || breakdown.roles[thread] == Role::Member)
    }

    /// Ascending.
    pub fn threads(&self, breakdown: &TimeBreakdown, team: TeamId) -> Vec<usize> {
        (0..breakdown.threads()).filter(|&thread| self.has(breakdown, team, thread)).collect()
    }
}

/// How long each thread of a team could have waited.
pub struct Slack<'a> {
    by_thread: &'a [f64],
    /// The team's, ascending, each with the sum of those before it.
    sorted: Vec<(f64, f64)>,
    sum: f64,
}

impl<'a> Slack<'a> {
    pub fn new(by_thread: &'a [f64], team: &[usize]) -> Self {
        let (mut sorted, mut sum) = (Vec::from_iter(team.iter().map(|&thread| (by_thread[thread], 0.0))), 0.0);
        sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (slack, before) in &mut sorted {
            (*before, sum) = (sum, sum + *slack);
        }
        Slack { by_thread, sorted, sum }
    }

    pub fn mean(&self) -> f64 {
        self.sum / self.sorted.len() as f64
    }

    /// The mean wait for a thread that takes `max`. `cells` are the threads that took any time, with that time.
    pub fn mean_wait(&self, max: f64, cells: &[(usize, f64)]) -> f64 {
        let wait = |thread: usize, seconds: f64| (max - seconds).min(self.by_thread[thread]);
        let mut sum: f64 = cells.iter().map(|&(thread, seconds)| wait(thread, seconds)).sum();
        if cells.len() < self.sorted.len() {
            let short = self.sorted.partition_point(|&(slack, _)| slack < max);
            let of_short = self.sorted.get(short).map_or(self.sum, |&(_, before)| before);
            let if_all_idle = of_short + max * (self.sorted.len() - short) as f64;
            sum += if_all_idle - cells.iter().map(|&(thread, _)| wait(thread, 0.0)).sum::<f64>();
        }
        sum / self.sorted.len() as f64
    }
}
