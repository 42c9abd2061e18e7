//! Where each thread's time went, in seconds.

use super::activity::{Activity, is_named_for_communication};
use proftune_profile::{Event, MetricRole, Trial, ValueType, is_time};

/// For a profile that counts cycles and does not say how fast they came.
const USUAL_HERTZ: f64 = 2.5e9;

/// A kind of thread.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Peers {
    Leads,
    Workers,
    All,
}

pub struct Timer<'a> {
    pub event: &'a Event,
    pub activity: Activity,
    /// Exclusive, over all threads.
    pub total: f64,
}

pub struct TimeBreakdown<'a> {
    pub trial: &'a Trial,
    /// The time metric, and the seconds in one of its units.
    pub clock: Option<(usize, f64)>,
    /// The timers and phases, the costliest first.
    pub timers: Vec<Timer<'a>>,
    pub main: Option<&'a Event>,
    /// The first thread of each process.
    pub main_threads: Vec<usize>,
    /// The longest thread's time.
    pub seconds: f64,
    /// By thread: computation and I/O.
    pub work: Vec<f64>,
    pub communication: Vec<f64>,
    /// By thread: all the time that may be waiting for others, or after its own end.
    pub slack: Vec<f64>,
}

fn clock(trial: &Trial) -> Option<(usize, f64)> {
    let metric = trial.metric_for(MetricRole::Time)?;
    let megahertz =
        trial.value(0, "CPU MHz", "", ValueType::Metadata).filter(|megahertz| (100.0..1e5).contains(megahertz));
    let unit = if is_time(metric) { 1e-6 } else { megahertz.map_or(USUAL_HERTZ, |megahertz| megahertz * 1e6).recip() };
    Some((trial.metric_index(metric)?, unit))
}

impl<'a> TimeBreakdown<'a> {
    pub fn new(trial: &'a Trial) -> Self {
        let threads = trial.threads();
        let process = |index: usize| (threads[index].node, threads[index].context);
        let main_threads =
            (0..threads.len()).filter(|&index| index == 0 || process(index - 1) != process(index)).collect();
        let zeros = vec![0.0; threads.len()];
        let (mut work, mut communication, mut other) = (zeros.clone(), zeros.clone(), zeros.clone());
        let mut breakdown = TimeBreakdown {
            trial,
            clock: clock(trial),
            timers: Vec::new(),
            main: trial.main_event().map(|(main, _)| main).filter(|main| main.sum(0, ValueType::Subroutines) > 0.0),
            main_threads,
            seconds: 0.0,
            work: Vec::new(),
            communication: Vec::new(),
            slack: Vec::new(),
        };
        let (mut timers, mut whole) = (Vec::new(), zeros);
        let flat = Vec::from_iter(
            trial.events().iter().filter(|event| event.kind().is_flat()).map(|event| (event, Activity::of(event))),
        );
        let sees_waits = flat.iter().any(|(_, activity)| activity.can_wait());
        for (event, activity) in flat {
            let is_hidden = !sees_waits
                && breakdown.main_threads.len() > 1
                && activity == Activity::Computation
                && is_named_for_communication(event);
            let activity = if is_hidden { Activity::Communication } else { activity };
            for (thread, seconds) in breakdown.cells(event) {
                whole[thread] += seconds;
                match activity {
                    // A worker thread is in the outermost timer while it has nothing to do.
                    Activity::Unmeasured if !breakdown.is_main_thread(thread) => {}
                    Activity::Communication => communication[thread] += seconds,
                    Activity::Startup => other[thread] += seconds,
                    _ if activity.is_work() => work[thread] += seconds,
                    _ => {}
                }
            }
            timers.push(Timer { event, activity, total: breakdown.total(event, ValueType::Exclusive) });
        }
        timers.sort_by(|a, b| b.total.total_cmp(&a.total));
        breakdown.seconds = whole.into_iter().fold(0.0, f64::max);
        breakdown.slack =
            work.iter().zip(other).map(|(work, other)| (breakdown.seconds - work - other).max(0.0)).collect();
        TimeBreakdown { timers, work, communication, ..breakdown }
    }

    pub fn threads(&self) -> usize {
        self.trial.threads().len()
    }

    pub fn is_main_thread(&self, thread: usize) -> bool {
        self.main_threads.len() == self.threads() || self.main_threads.binary_search(&thread).is_ok()
    }

    /// Exclusive seconds by thread, where they are known.
    pub fn cells<'e>(&self, event: &'e Event) -> impl Iterator<Item = (usize, f64)> + use<'e> {
        let (metric, unit) = self.clock.unwrap_or_default();
        let column =
            self.clock.and(event.column(metric, ValueType::Exclusive)).into_iter().flat_map(|column| column.iter());
        column.filter(|(_, value)| value.is_finite()).map(move |(thread, value)| (thread, value * unit))
    }

    /// Exclusive seconds on each of `threads`.
    pub fn on(&self, event: &Event, threads: &[usize]) -> Vec<f64> {
        let mut all = vec![0.0; self.threads()];
        self.cells(event).for_each(|(thread, seconds)| all[thread] = seconds);
        if threads.len() == all.len() { all } else { threads.iter().map(|&thread| all[thread]).collect() }
    }

    /// Seconds over all threads; NaN without a clock.
    pub fn total(&self, event: &Event, value_type: ValueType) -> f64 {
        self.clock.map_or(f64::NAN, |(metric, unit)| event.sum(metric, value_type) * unit)
    }

    /// The greatest inclusive seconds of any thread.
    pub fn longest(&self, event: &Event) -> Option<f64> {
        let (metric, unit) = self.clock?;
        Some(event.column(metric, ValueType::Inclusive)?.values().iter().copied().fold(0.0, f64::max) * unit)
    }

    /// The threads that share an event's work: the ranks if no other thread runs it, and the workers if only they do.
    pub fn peers(&self, timer: &Timer) -> Peers {
        let is_run_by = |main_threads: bool| {
            self.cells(timer.event)
                .any(|(thread, seconds)| seconds > 0.0 && self.is_main_thread(thread) == main_threads)
        };
        match () {
            _ if self.main_threads.len() == self.threads()
                || timer.activity == Activity::Unmeasured
                || !is_run_by(false) =>
            {
                Peers::Leads
            }
            _ if !is_run_by(true) => Peers::Workers,
            _ => Peers::All,
        }
    }

    pub fn is_among(&self, peers: Peers, thread: usize) -> bool {
        peers == Peers::All || self.is_main_thread(thread) == (peers == Peers::Leads)
    }

    /// The mean, over the first threads of the processes, of the time in these timers.
    pub fn on_main_threads(&self, is_wanted: impl Fn(&Timer) -> bool) -> f64 {
        let on_main_threads = |timer: &Timer| match self.main_threads.len() == self.threads() {
            true => timer.total,
            false => self
                .cells(timer.event)
                .filter(|&(thread, _)| self.is_main_thread(thread))
                .map(|(_, seconds)| seconds)
                .sum(),
        };
        self.timers.iter().filter(|timer| is_wanted(timer)).map(on_main_threads).fold(0.0, |sum, seconds| sum + seconds)
            / self.main_threads.len() as f64
    }

    /// `rank 3`, or `thread 3.0.1`.
    pub fn thread_name(&self, thread: usize) -> String {
        let id = self.trial.threads()[thread];
        if self.main_threads.len() == self.threads() { format!("rank {}", id.node) } else { format!("thread {id}") }
    }
}
