//! Who does a run's I/O.

use super::activity::Activity;
use super::breakdown::TimeBreakdown;
use super::teams::Slack;
use proftune_rules::Fact;

pub struct InputOutput {
    /// For each rank's first thread.
    seconds: Vec<(usize, f64)>,
    busiest: (usize, f64),
    /// The ranks with a tenth of the busiest one's time.
    working: usize,
    /// The busiest rank does little else, so it has been set aside for this.
    is_server: bool,
}

impl InputOutput {
    pub fn of(breakdown: &TimeBreakdown) -> Option<Self> {
        let by_thread = breakdown.by_thread(|timer| timer.activity == Activity::Io);
        let longest = |process: std::ops::Range<usize>| by_thread[process].iter().copied().fold(0.0, f64::max);
        let seconds = Vec::from_iter(breakdown.processes().map(|process| (process.start, longest(process))));
        let busiest = seconds.iter().copied().max_by(|a, b| a.1.total_cmp(&b.1)).filter(|&(_, most)| most > 0.0)?;
        let working = seconds.iter().filter(|&&(_, own)| own >= busiest.1 / 10.0).count();
        let computing = |lead: usize| breakdown.work[lead] - by_thread[lead];
        let most = breakdown.main_threads.iter().map(|&lead| computing(lead)).fold(0.0, f64::max);
        let is_server = computing(busiest.0) < most / 10.0 && most > 0.8 * breakdown.seconds;
        Some(InputOutput { seconds, busiest, working, is_server })
    }

    /// One rank does it, or a few of very many.
    pub fn is_serial(&self) -> bool {
        self.seconds.len() > 1 && !self.is_server && self.working <= (self.seconds.len() / 16).max(1)
    }

    /// What the other ranks wait for it, where it is serial.
    pub fn waited(&self, breakdown: &TimeBreakdown) -> f64 {
        let slack = || Slack::new(&breakdown.slack, &breakdown.main_threads);
        if self.is_serial() { slack().mean_wait(self.busiest.1, &self.seconds) } else { 0.0 }
    }

    pub fn fact(&self, breakdown: &TimeBreakdown) -> Fact {
        Fact::new("input_output", "input_output")
            .with("seconds", self.busiest.1)
            .with("busiest", breakdown.thread_name(self.busiest.0))
            .with("ranks_working", self.working)
            .with("serial", self.is_serial())
            .with("waited", self.waited(breakdown))
    }
}
