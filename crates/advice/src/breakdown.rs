//! Where each thread's time went, in seconds.

use super::activity::{Activity, is_named_for_communication, is_named_for_io, plain_name};
use super::hidden_waits;
use super::roles::{self, Role};
use proftune_profile::{Event, MetricRole, Profiler, Trial, ValueType, group, is_time};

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
    /// By thread: all its time.
    pub whole: Vec<f64>,
    /// By thread: waiting that the profile shows as computation. It is in `slack`, and not in `work`.
    pub hidden: Vec<f64>,
    pub roles: Vec<Role>,
}

/// The metric named, or else the usual one, if it counts time or cycles; and the seconds in one of its units.
pub fn clock(trial: &Trial, named: Option<&str>) -> Option<(usize, f64)> {
    let metric = named.map_or(trial.metric_for(MetricRole::Time), |name| trial.metric_named(name))?;
    let megahertz =
        trial.value(0, "CPU MHz", "", ValueType::Metadata).filter(|megahertz| (100.0..1e5).contains(megahertz));
    let cycle = megahertz.map_or(USUAL_HERTZ, |megahertz| megahertz * 1e6).recip();
    let is_cycles = trial.metric_for(MetricRole::Cycles) == Some(metric);
    Some((trial.metric_index(metric)?, if is_time(metric) { Some(1e-6) } else { is_cycles.then_some(cycle) }?))
}

/// A sampler sees every routine, so no time hides in a caller.
pub fn is_sampled(trial: &Trial) -> bool {
    use Profiler::*;
    matches!(trial.profiler(), Some(Perf | HpcToolkit | Pprof | Folded | Callgrind))
}

impl<'a> TimeBreakdown<'a> {
    pub fn new(trial: &'a Trial, clock: Option<(usize, f64)>) -> Self {
        let threads = trial.threads();
        let process = |index: usize| (threads[index].node, threads[index].context);
        let main_threads =
            (0..threads.len()).filter(|&index| index == 0 || process(index - 1) != process(index)).collect();
        let zeros = vec![0.0; threads.len()];
        let (mut work, mut communication, mut other) = (zeros.clone(), zeros.clone(), zeros.clone());
        let mut breakdown = TimeBreakdown {
            trial,
            clock,
            timers: Vec::new(),
            main: trial.main_event().map(|(main, _)| main).filter(|main| main.sum(0, ValueType::Subroutines) > 0.0),
            main_threads,
            seconds: 0.0,
            work: Vec::new(),
            communication: Vec::new(),
            slack: Vec::new(),
            whole: Vec::new(),
            hidden: zeros.clone(),
            roles: Vec::new(),
        };
        let (mut timers, mut whole) = (Vec::new(), zeros);
        let flat = Vec::from_iter(
            trial.events().iter().filter(|event| event.kind().is_flat()).map(|event| (event, Activity::of(event))),
        );
        let sees_waits = flat.iter().any(|(_, activity)| activity.can_wait());
        let sees_io = is_sampled(trial) || flat.iter().any(|&(_, activity)| activity == Activity::Io);
        let hides_waits = !sees_waits && breakdown.main_threads.len() > 1;
        for (event, activity) in flat {
            let activity = match activity {
                Activity::Computation if hides_waits && is_named_for_communication(event) => Activity::Communication,
                Activity::Computation if !sees_io && is_named_for_io(event) => Activity::Io,
                activity => activity,
            };
            for (thread, seconds) in breakdown.cells(event) {
                whole[thread] += seconds;
                match activity {
                    // A worker thread is in the outermost timer while it has nothing to do.
                    Activity::Unmeasured if !breakdown.is_main_thread(thread) => {}
                    Activity::Communication => communication[thread] += seconds,
                    Activity::Startup | Activity::Overhead => other[thread] += seconds,
                    _ if activity.is_work() => work[thread] += seconds,
                    _ => {}
                }
            }
            timers.push(Timer { event, activity, total: breakdown.total(event, ValueType::Exclusive) });
        }
        timers.sort_by(|a, b| b.total.total_cmp(&a.total));
        breakdown.seconds = whole.iter().copied().fold(0.0, f64::max);
        breakdown.slack =
            work.iter().zip(other).map(|(work, other)| (breakdown.seconds - work - other).max(0.0)).collect();
        let mut breakdown = TimeBreakdown { timers, work, communication, whole, ..breakdown };
        let times_waits = breakdown.timers.iter().any(|timer| timer.activity.can_wait());
        if !times_waits && breakdown.threads() > 1 {
            breakdown.hidden = hidden_waits::of(&breakdown);
            for (thread, hidden) in breakdown.hidden.iter().enumerate() {
                breakdown.work[thread] -= hidden;
                breakdown.slack[thread] += hidden;
            }
        }
        TimeBreakdown { roles: roles::of(&breakdown), ..breakdown }
    }

    /// The time that one sample stands for; 0 where there are timers.
    pub fn sample_period(&self) -> f64 {
        if !is_sampled(self.trial) {
            return 0.0;
        }
        let cells = self.timers.iter().flat_map(|timer| self.cells(timer.event));
        cells.map(|(_, seconds)| seconds).filter(|&seconds| seconds > 0.0).reduce(f64::min).unwrap_or(0.0)
    }

    /// The threads of each process, its first thread first.
    pub fn processes(&self) -> impl Iterator<Item = std::ops::Range<usize>> {
        let ends = self.main_threads.iter().copied().skip(1).chain([self.threads()]);
        self.main_threads.iter().zip(ends).map(|(&start, end)| start..end)
    }

    /// Each thread's time in these timers.
    pub fn by_thread(&self, is_wanted: impl Fn(&Timer) -> bool) -> Vec<f64> {
        let mut sums = vec![0.0; self.threads()];
        let cells = self.timers.iter().filter(|timer| is_wanted(timer)).flat_map(|timer| self.cells(timer.event));
        cells.for_each(|(thread, seconds)| sums[thread] += seconds);
        sums
    }

    /// The program's own costliest call. A sampler finds its time in the routines that it runs.
    pub fn costliest(&self, activity: Activity) -> Option<&'a Event> {
        let mut timers = self.timers.iter().filter(|timer| timer.activity == activity).map(|timer| timer.event);
        let is_call = |event: &&Event| match activity {
            Activity::Communication => group::is_communication(&plain_name(event)),
            Activity::Io => group::is_io(&plain_name(event)),
            _ => false,
        };
        let inclusive = |event| self.total(event, ValueType::Inclusive);
        let is_internal = timers.clone().next().is_some_and(|first| !is_call(&first));
        let calls = timers.clone().filter(|event| is_internal && event.column(0, ValueType::Calls).is_none());
        let calls = calls.filter(is_call);
        calls.max_by(|a, b| inclusive(a).total_cmp(&inclusive(b))).or_else(|| timers.next())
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
