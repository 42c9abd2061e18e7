//! Reads all threads' figures while they run.

use super::accumulator::Distribution;
use super::registry::{Labels, Node, OVERALL, OVERFLOW, OVERFLOW_NAME, Object, Record};
use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;

/// One call path of one thread. Times are wall ticks, then CPU nanoseconds.
#[derive(Clone, Copy, Debug, Default)]
#[doc(hidden)]
pub struct Path {
    pub timer: u32,
    /// An earlier path, but for the root's.
    pub parent: usize,
    pub calls: u64,
    pub subroutines: u64,
    pub inclusive: [u64; 2],
    pub exclusive: [u64; 2],
    pub is_running: bool,
    pub was_left_running: bool,
    /// Its timer is running further out too, so its inclusive time is already counted there.
    pub is_recursive: bool,
}

impl Path {
    /// A path that was reset, and not taken since, is as if it never had been.
    pub fn is_used(&self) -> bool {
        self.timer == OVERALL || self.calls > 0 || self.inclusive[0] > 0 || self.is_running
    }

    pub fn add(&mut self, other: &Path, with_inclusive: bool) {
        (self.calls, self.subroutines) = (self.calls + other.calls, self.subroutines + other.subroutines);
        for clock in 0..2 {
            self.exclusive[clock] += other.exclusive[clock];
            self.inclusive[clock] += if with_inclusive { other.inclusive[clock] } else { 0 };
        }
        self.is_running |= other.is_running;
        self.was_left_running |= other.was_left_running;
    }
}

/// A node's calls, ticks and CPU time since it was made, and whether it is running.
fn total(object: &Object, record: &Record, node: &Node) -> ([u64; 3], bool) {
    let (wall, is_running) = node.wall.read(|| object.clocks.ticks());
    let (cpu, _) = node.cpu.read(|| object.cpu_now(record.cpu_clock));
    ([node.calls.load(Relaxed), wall, cpu], is_running && node.place > 0)
}

fn totals(object: &Object, record: &Record) -> Vec<([u64; 3], bool)> {
    // Children first: then a parent, read later, has had all of their time.
    let mut totals = Vec::from_iter(record.nodes.iter().rev().map(|(node, _)| total(object, record, node)));
    totals.reverse();
    let overtime = overtime(record, in_timers(record, &totals));
    (0..2).for_each(|clock| totals[0].0[clock + 1] += overtime[clock]);
    totals
}

/// The wall and CPU time of the outermost timers.
fn in_timers(record: &Record, totals: &[([u64; 3], bool)]) -> [u64; 2] {
    let outermost = record.nodes.iter().zip(totals).filter(|((node, _), _)| node.depth == 1);
    outermost.fold([0; 2], |[wall, cpu], (_, (total, _))| [wall + total[1], cpu + total[2]])
}

/// `now` is the time of the outermost timers.
fn overtime(record: &Record, now: [u64; 2]) -> [u64; 2] {
    let Some(before) = record.before_pause else { return record.overtime };
    [0, 1].map(|clock| record.overtime[clock] + now[clock].saturating_sub(before[clock]))
}

pub(super) fn switch_overall(object: &mut Object, on: bool) {
    object.is_running = on;
    for place in 0..object.threads.len() {
        let (record, totals) = (&object.threads[place], totals(object, &object.threads[place]));
        if !record.has_ended {
            record.switch_root(on, object.clocks.ticks(), object.cpu_now(record.cpu_clock));
        }
        let figures = (overtime(record, in_timers(record, &totals)), (!on).then(|| in_timers(record, &totals)));
        let record = &mut object.threads[place];
        (record.overtime, record.before_pause) = figures;
    }
}

/// The node itself, and then each one that it runs within.
fn callers<'a>(record: &'a Record, node: &'a Node) -> impl Iterator<Item = &'a Node> {
    std::iter::successors(Some(node), |node| (node.place > 0).then(|| &*record.nodes[node.parent_place as usize].0))
}

/// Exclusive times are what the children leave, so they add up to the root's time exactly.
fn paths(object: &Object, record: &Record) -> Vec<Path> {
    let since_reset =
        totals(object, record).into_iter().zip(&record.nodes).map(|((total, is_running), (node, before))| {
            let [calls, wall, cpu] = std::array::from_fn(|figure| total[figure].saturating_sub(before[figure]));
            Path {
                timer: node.timer,
                parent: node.parent_place as usize,
                calls: if node.timer == OVERALL { 1 } else { calls },
                inclusive: [wall, cpu],
                is_running,
                was_left_running: node.was_left_running.load(Relaxed),
                is_recursive: callers(record, node)
                    .any(|caller| caller.timer == node.timer && caller.place != node.place),
                ..Path::default()
            }
        });
    let mut paths = Vec::from_iter(since_reset);
    let mut within = vec![[0; 2]; paths.len()];
    for place in (0..paths.len()).rev() {
        let (path, children) = (&mut paths[place], within[place]);
        path.inclusive = [0, 1].map(|clock| path.inclusive[clock].max(children[clock]));
        path.exclusive = [0, 1].map(|clock| path.inclusive[clock] - children[clock]);
        let Path { parent, calls, inclusive, .. } = *path;
        if place > 0 {
            within[parent] = [0, 1].map(|clock| within[parent][clock] + inclusive[clock]);
            paths[parent].subroutines += calls;
        }
    }
    paths
}

/// It allocates nothing, since a child of `fork` may have inherited the allocator locked.
pub(super) fn reset(object: &mut Object, timer: u32) {
    for place in 0..object.threads.len() {
        let mut outermost = [0; 2];
        for node_place in (0..object.threads[place].nodes.len()).rev() {
            let record = &object.threads[place];
            let node = &record.nodes[node_place].0;
            let ([calls, wall, cpu], is_running) = total(object, record, node);
            if node.depth == 1 {
                outermost = [outermost[0] + wall, outermost[1] + cpu];
            }
            let [more_wall, more_cpu] = if node_place == 0 { overtime(record, outermost) } else { [0; 2] };
            if timer == OVERALL || callers(record, node).any(|caller| caller.timer == timer) {
                node.was_left_running.store(false, Relaxed);
                object.threads[place].nodes[node_place].1 =
                    [calls.saturating_sub(is_running.into()), wall + more_wall, cpu + more_cpu];
            }
        }
        let record = &mut object.threads[place];
        record.is_forgotten |= timer == OVERALL && record.has_ended && place > 0;
    }
    let averages = object.averages.iter().filter(|((under, _), _)| timer == OVERALL || *under == timer);
    averages.for_each(|(_, resets)| _ = resets.fetch_add(1, Relaxed));
}

/// One timer's figures. Recursion counts once in inclusive time. CPU times are NaN unless they were asked for.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Reading {
    /// Those still running too.
    pub calls: u64,
    pub inclusive_seconds: f64,
    pub exclusive_seconds: f64,
    pub inclusive_cpu_seconds: f64,
    pub exclusive_cpu_seconds: f64,
    /// On some thread.
    pub is_running: bool,
}

/// Ticks in a nanosecond, of each clock; NaN for one that is not in use.
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub struct Rates(pub [f64; 2]);

impl Rates {
    fn of(object: &Object) -> Self {
        Rates([
            object.fixed_rate.unwrap_or_else(|| object.clocks.ticks_per_nanosecond()),
            if object.clocks.cpu_time { 1.0 } else { f64::NAN },
        ])
    }

    pub fn reading(self, path: &Path) -> Reading {
        let seconds = |ticks: [u64; 2]| [0, 1].map(|clock| ticks[clock] as f64 / self.0[clock] / 1e9);
        let ([inclusive_seconds, inclusive_cpu_seconds], [exclusive_seconds, exclusive_cpu_seconds]) =
            (seconds(path.inclusive), seconds(path.exclusive));
        Reading {
            calls: path.calls,
            inclusive_seconds,
            exclusive_seconds,
            inclusive_cpu_seconds,
            exclusive_cpu_seconds,
            is_running: path.is_running,
        }
    }
}

pub(super) fn reading(object: &Object, timer: u32) -> Reading {
    let mut sum = Path { is_running: timer == OVERALL && object.is_running, ..Path::default() };
    for record in object.threads.iter().take(if timer == OVERALL { 1 } else { usize::MAX }) {
        paths(object, record)
            .iter()
            .filter(|path| path.timer == timer)
            .for_each(|path| sum.add(path, !path.is_recursive));
    }
    Rates::of(object).reading(&sum)
}

#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct Thread {
    pub paths: Vec<Path>,
    /// By the average's number.
    pub averages: BTreeMap<usize, Distribution>,
}

/// All figures at one moment. It prints as a report, and becomes a [`Trial`](proftune_profile::Trial).
#[derive(Clone, Debug)]
pub struct Snapshot {
    /// By the timer's number.
    names: Vec<String>,
    /// Each one's timer and name.
    #[doc(hidden)]
    pub averages: Vec<(u32, String)>,
    /// In the order of their first use.
    #[doc(hidden)]
    pub threads: Vec<Thread>,
    #[doc(hidden)]
    pub rates: Rates,
    pub(super) ordinal: u32,
    pub(super) labels: Labels,
}

impl Snapshot {
    pub(super) fn take(object: &Object) -> Self {
        let thread = |record: &Record| {
            let averages =
                record.samples.iter().map(|(&index, own)| (index, own.read(object.averages[index].load(Relaxed))));
            Thread {
                paths: paths(object, record),
                averages: averages.filter(|(_, samples)| samples.count > 0).collect(),
            }
        };
        let overall =
            format!("{}{}", object.name, if object.timers.contains(&object.name) { " (overall)" } else { "" });
        Snapshot {
            names: [overall].into_iter().chain(object.timers.iter().cloned()).collect(),
            averages: object.averages.keys().cloned().collect(),
            threads: object.threads.iter().filter(|record| !record.is_forgotten).map(thread).collect(),
            rates: Rates::of(object),
            ordinal: object.ordinal,
            labels: object.labels.clone(),
        }
    }

    #[doc(hidden)]
    pub fn name(&self, timer: u32) -> &str {
        if timer == OVERFLOW { OVERFLOW_NAME } else { &self.names[timer as usize] }
    }

    /// A sentence for each timer that the end of a scope around it had to stop.
    pub fn misorderings(&self) -> impl Iterator<Item = String> {
        self.labels.misordered.iter().map(|&(inner, scope)| {
            let (inner, scope) = (self.name(inner), self.name(scope));
            format!("{inner:?} was still running at the end of the scope of {scope:?}, which stopped it")
        })
    }

    /// The samples of all threads.
    #[doc(hidden)]
    pub fn average(&self, index: usize) -> Distribution {
        self.threads
            .iter()
            .filter_map(|thread| thread.averages.get(&index))
            .fold(Distribution::default(), Distribution::merge)
    }
}
