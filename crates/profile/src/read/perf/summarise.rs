//! Turns the samples into a tree, once the names of all events and functions are known.

use super::binaries::Frame;
use super::container::{Event, Header, KERNEL_RELEASE};
use super::events::{Metrics, is_clock, name_of};
use super::samples::{COUNT, Samples, Task};
use crate::group::{self, KERNEL, PYTHON};
use crate::read::fault::Fault;
use crate::read::tree::{CallTree, Cell, Owner, ROOT, Routine, TIME};
use indexmap::IndexMap;
use linux_perf_event_reader::{AttrFlags, PerfEventType, SamplingPolicy};
use proftune_base::memory;
use proftune_base::units::{counted, percent};
use proftune_symbols::SymbolTable;
use rustc_hash::FxHashSet;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A helper thread with less than this share of the busiest thread's time would only dilute the means.
const LEAST_SHARE: f64 = 0.02;
/// Beside MPI's ranks, a process with less than this share is taken for their launcher, and is left out.
const LAUNCHERS_SHARE: f64 = 0.25;

#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// Every function and thread, as perf shows them.
    Full,
    /// The insides of the kernel, of MPI and of Python's interpreter count to the calls that the program made.
    OwnCode,
}

/// The time in the kernel, where its functions are not told apart.
fn system() -> Routine {
    Routine::named("[system]").in_module(super::KERNEL_MODULE).in_groups(&[KERNEL])
}

/// The running kernel's symbols serve if it is the same release. It may lie elsewhere since a reboot.
fn kernel_symbols(samples: &Samples, header: &Header) -> (SymbolTable, u64) {
    let release = rustix::system::uname();
    let is_same = header
        .fields
        .iter()
        .all(|(key, value)| *key != KERNEL_RELEASE || **value == *release.release().to_string_lossy());
    let text = is_same.then(|| std::fs::read_to_string("/proc/kallsyms").ok()).flatten().unwrap_or_default();
    let shift = samples.kernel_anchor.as_ref().and_then(|(symbol, then)| {
        let line = text.lines().find(|line| line.rsplit(' ').next() == Some(symbol))?;
        Some(u64::from_str_radix(line.split(' ').next()?, 16).ok()?.wrapping_sub(*then))
    });
    (SymbolTable::of_kernel(&text), shift.unwrap_or(0))
}

/// Where a path has got to.
#[derive(Clone, Copy)]
struct Place {
    node: u32,
    is_in_mpi: bool,
    is_in_python: bool,
}

fn is_interpreter(routine: &Routine) -> bool {
    let file = routine.source.module.rsplit('/').next().unwrap_or_default();
    file.starts_with("python") || file.starts_with("libpython")
}

/// For each of the samples' paths, where it is in the tree.
fn places(samples: &Samples, header: &Header, tree: &mut CallTree) -> Vec<Place> {
    let (frames, is_full) = (memory::collect(samples.frames.iter().copied()), samples.detail == Detail::Full);
    let kernel = || if is_full { kernel_symbols(samples, header) } else { Default::default() };
    let routines = samples.binaries.routines(&frames, kernel, &samples.parents).into_iter().zip(frames);
    let routines = memory::collect(routines.map(|(routine, frame)| {
        let mut routine = if !is_full && matches!(frame, Frame::InKernel(_)) { system() } else { routine };
        let name = routine.name.to_lowercase();
        let is_mpi =
            group::without_profiling_prefix(&name).starts_with("mpi_") && routine.source.module.contains("libmp");
        if is_mpi && !is_full {
            routine.name = routine.name.trim_start_matches(['P', 'p']).into();
        }
        (is_mpi, routine.groups.contains(&PYTHON), is_interpreter(&routine), tree.routine(routine))
    }));
    samples.paths.map(Place { node: ROOT, is_in_mpi: false, is_in_python: false }, |above, frame| {
        let (is_mpi, is_python, is_interpreter, routine) = routines[frame as usize];
        if !is_full && (above.is_in_mpi || above.is_in_python && is_interpreter) {
            return above;
        }
        let (is_in_mpi, is_in_python) = (above.is_in_mpi || is_mpi, above.is_in_python || is_python);
        Place { node: tree.call(above.node, routine), is_in_mpi, is_in_python }
    })
}

/// By the metric of the samples' cells: the tree's metric, and the factor for it.
fn metrics(header: &Header, tree: &mut CallTree) -> Result<IndexMap<u16, (u16, f64)>, Fault> {
    let names = Vec::from_iter(header.events.iter().enumerate().map(|(place, event)| name_of(event, place)));
    let (mut known, mut metrics, has_clock) =
        (Metrics::default(), IndexMap::new(), names.iter().any(|name| is_clock(name)));
    for ((event, name), place) in header.events.iter().zip(&names).zip(0..).filter(|((_, name), _)| *name != "dummy") {
        // Where the machine has no cycles, perf samples its clock again in their place.
        let modes = |event: &Event| event.attributes.flags & (AttrFlags::EXCLUDE_USER | AttrFlags::EXCLUDE_KERNEL);
        let mut earlier = header.events.iter().zip(&names).take(place.into());
        let is_software = matches!(event.attributes.type_, PerfEventType::Software(_));
        if is_software && earlier.any(|(other, other_name)| other_name == name && modes(other) == modes(event)) {
            continue;
        }
        metrics.insert(place, known.of(name, tree)?);
        // perf keeps changing the period so as to take so many samples in each second on the processor.
        if let (SamplingPolicy::Frequency(rate @ 1..), "cycles", false) =
            (event.attributes.sampling_policy, &**name, has_clock)
        {
            metrics.insert(COUNT | place, (tree.metric(TIME)?, 1e6 / rate as f64));
        }
    }
    Ok(metrics)
}

struct Thread {
    process: i32,
    id: i32,
    task: Task,
    cells: Vec<Cell>,
    microseconds: f64,
}

/// Gives each thread the index of the one that it is counted with. Threads that never lived at the same time share
/// one, as the commands of a script do, and a helper that hardly ran joins its rank's first thread.
fn pool(threads: &[Thread], rank_of: impl Fn(&Thread) -> i32) -> Vec<usize> {
    let least = threads.iter().map(|thread| thread.microseconds).fold(0.0, f64::max) * LEAST_SHARE;
    let (mut order, mut pools) = (memory::collect(0..threads.len()), memory::collect(0..threads.len()));
    order.sort_by_key(|&place| (rank_of(&threads[place]), threads[place].task.start));
    for rank in order.chunk_by(|&a, &b| rank_of(&threads[a]) == rank_of(&threads[b])) {
        let (mut ends, mut sums) = (BinaryHeap::new(), IndexMap::<usize, f64>::new());
        for &place in rank {
            let Thread { task, microseconds, .. } = &threads[place];
            let is_free = ends.peek().is_some_and(|&Reverse((end, _))| end <= task.start);
            pools[place] = is_free.then(|| ends.pop()).flatten().map_or(place, |Reverse((_, pool))| pool);
            ends.push(Reverse((task.end, pools[place])));
            *sums.entry(pools[place]).or_default() += microseconds;
        }
        let first = sums.iter().find(|&(_, &sum)| sum >= least).map_or(rank[0], |(&pool, _)| pool);
        for &place in rank {
            pools[place] = if sums[&pools[place]] < least { first } else { pools[place] };
        }
    }
    pools
}

/// Without the right to sample the kernel, its time is what a thread ran beyond its samples. A thread can end just
/// short of its next sample, so one period is allowed for.
fn unsampled_period(header: &Header) -> Option<f64> {
    let clock = header.events.iter().find(|event| is_clock(&name_of(event, 0)))?.attributes;
    let has_switches = header.events.iter().any(|event| event.attributes.flags.contains(AttrFlags::CONTEXT_SWITCH));
    match clock.sampling_policy {
        _ if !has_switches || !clock.flags.contains(AttrFlags::EXCLUDE_KERNEL) => None,
        SamplingPolicy::Period(nanoseconds) => Some(nanoseconds.get() as f64 / 1e3),
        SamplingPolicy::Frequency(rate) => Some(1e6 / rate as f64),
        SamplingPolicy::NoSampling => None,
    }
}

fn warnings(samples: &Samples) -> Vec<String> {
    let lost = format!("perf lost {}, so some totals are too low; lower the rate", counted(samples.lost, "record"));
    let throttled = "the kernel throttled the sampling, so some totals are too low; lower the rate";
    let [cut, all] = samples.walker.cut_of_all;
    let deep = format!(
        "{} of the stacks were too deep to copy whole, so the outer routines' inclusive values are too low",
        percent(cut as f64 / all as f64)
    );
    let missing = samples.binaries.missing();
    let missing = missing.map(|path| format!("{path} is gone or has been rebuilt, so its functions have no names"));
    (samples.lost > 0)
        .then_some(lost)
        .into_iter()
        .chain(samples.was_throttled.then(|| throttled.into()))
        .chain((cut > 10 + all / 4).then_some(deep))
        .chain(missing)
        .collect()
}

/// Gives the ids of the processes.
pub fn into_tree(mut samples: Samples, header: &Header, tree: &mut CallTree) -> Result<Vec<i32>, Fault> {
    let (metrics, places) = (metrics(header, tree)?, places(&samples, header, tree));
    let clock = header.events.iter().position(|event| is_clock(&name_of(event, 0))).map(|place| place as u16);
    header.fields.iter().for_each(|(key, value)| tree.set(key, value));
    tree.warnings.extend(warnings(&samples));
    let (period, mut threads) = (unsampled_period(header).filter(|_| samples.lost == 0), Vec::new());
    let names = IndexMap::<_, _>::from_iter(samples.tasks.iter().map(|(&ids, task)| (ids, task.name.clone())));
    for ((process, id), mut task) in std::mem::take(&mut samples.tasks) {
        let microseconds = clock.map_or(0.0, |clock| task.cells.sum(clock) / 1e3);
        let cells = std::mem::take(&mut task.cells).finish();
        let microseconds = microseconds.max(period.map_or(0.0, |period| task.running as f64 / 1e3 - period));
        if !cells.is_empty() || microseconds > 0.0 {
            memory::push(&mut threads, Thread { process, id, task, cells, microseconds });
        }
    }
    let uses_mpi = |thread: &&Thread| thread.cells.iter().any(|cell| places[cell.node as usize].is_in_mpi);
    let ranks = FxHashSet::from_iter(threads.iter().filter(uses_mpi).map(|thread| thread.process));
    let rank_of = |thread: &Thread| if ranks.len() > 1 && ranks.contains(&thread.process) { thread.process } else { 0 };
    let busiest = threads.iter().map(|thread| thread.microseconds).fold(0.0, f64::max);
    if samples.detail == Detail::OwnCode && ranks.len() > 1 {
        threads.retain(|thread| rank_of(thread) != 0 || thread.microseconds > LAUNCHERS_SHARE * busiest);
    }
    let pools = (samples.detail == Detail::OwnCode).then(|| pool(&threads, rank_of));
    for (place, thread) in threads.iter().enumerate() {
        let first = pools.as_ref().map_or(thread, |pools| &threads[pools[place]]);
        let (process, program) = match &pools {
            Some(_) => (rank_of(first), if rank_of(first) == 0 { "" } else { "rank" }),
            None => (first.process, names.get(&(first.process, first.process)).map_or("", String::as_str)),
        };
        let owner = Owner::Task { process: process.into(), thread: first.id.into() };
        if std::ptr::eq(first, thread) {
            let own = tree.thread(owner);
            own.program = program.into();
            own.set("Thread Name", &thread.task.name);
            own.set("Process ID", thread.process);
            own.set("Thread ID", thread.id);
        }
        let mut unsampled = thread.microseconds;
        for cell in &thread.cells {
            let Some(&(metric, scale)) = metrics.get(&cell.metric) else { continue };
            tree.add(owner, places[cell.node as usize].node, metric, cell.value * scale);
            unsampled -= if Some(cell.metric) == clock { cell.value * scale } else { 0.0 };
        }
        if unsampled >= 1.0 {
            let (routine, time) = (tree.routine(system()), tree.metric(TIME)?);
            let node = tree.call(ROOT, routine);
            tree.add(owner, node, time, unsampled.round());
        }
    }
    Ok(memory::collect(names.keys().filter(|(process, thread)| process == thread).map(|&(process, _)| process)))
}
