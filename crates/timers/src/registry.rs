//! All that threads share, behind one lock. Starting, stopping and sampling take it only to make something new.

use super::accumulator::Samples;
use super::clock::{Clocks, Stopwatch, nanoseconds};
use indexmap::{IndexMap, IndexSet};
use std::cell::UnsafeCell;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Once, PoisonError};

/// In place of a named timer's number, which starts at 1.
pub const OVERALL: u32 = 0;
pub const OVERFLOW: u32 = u32::MAX;
pub const OVERFLOW_NAME: &str = "[overflow]";

/// One call path of one thread. It has a cache line to itself, so that threads do not slow each other.
#[derive(Default)]
#[repr(align(64))]
pub struct Node {
    pub timer: u32,
    /// Its place among the thread's nodes, where the root is first and a parent is before its children.
    pub place: u32,
    pub parent_place: u32,
    pub depth: u32,
    pub parent: AtomicPtr<Node>,
    pub calls: AtomicU64,
    pub wall: Stopwatch,
    pub cpu: Stopwatch,
    /// It was running when its thread ended.
    pub was_left_running: AtomicBool,
}

/// What one thread has measured. It outlives the thread.
pub struct Record {
    /// Each with its calls, ticks and CPU nanoseconds when it was last reset.
    pub nodes: Vec<(Arc<Node>, [u64; 3])>,
    /// By the average's number.
    pub samples: BTreeMap<usize, Samples>,
    /// The wall and CPU time that its timers ran while the overall one was stopped, which counts as overall time too.
    pub overtime: [u64; 2],
    /// While the overall timer is stopped: what its timers had taken by then.
    pub before_pause: Option<[u64; 2]>,
    pub has_ended: bool,
    /// It had ended when all was reset.
    pub is_forgotten: bool,
    /// A child of `fork` has no other way to learn it.
    pub cpu_at_fork: u64,
    pub cpu_clock: libc::clockid_t,
    pub thread: libc::pthread_t,
}

impl Record {
    /// The root's watches are the thread's overall time. They are switched only under the lock.
    pub fn switch_root(&self, on: bool, now: u64, cpu_now: u64) {
        let root = &self.nodes[0].0;
        for (watch, now) in [(&root.wall, now), (&root.cpu, cpu_now)]
            .into_iter()
            .filter(|(watch, _)| watch.reading().is_running() != on)
        {
            if on { watch.start(now) } else { watch.stop(now) }
        }
    }
}

/// What a program has said about its run, and what it did wrong.
#[derive(Clone, Debug, Default)]
pub struct Labels {
    /// By the timer's number.
    pub groups: BTreeMap<u32, String>,
    pub metadata: IndexMap<String, String>,
    /// Each timer that a scope's end found running inside it, with that scope's timer.
    pub misordered: IndexSet<(u32, u32)>,
}

/// One `Timers`.
pub struct Object {
    pub name: String,
    pub clocks: Arc<Clocks>,
    pub is_running: bool,
    /// Kept while the overall timer is stopped, so that the figures then stay the same to the last digit.
    pub fixed_rate: Option<f64>,
    pub timers: IndexSet<String>,
    pub labels: Labels,
    /// By timer and name: how often each was reset.
    pub averages: IndexMap<(u32, String), Arc<AtomicU64>>,
    pub threads: Vec<Record>,
    /// For the profiles, until the last are written.
    pub folder: Option<PathBuf>,
    /// How many this process made before it.
    pub ordinal: u32,
}

impl Object {
    pub fn timer_name(&self, timer: u32) -> &str {
        match timer {
            OVERALL => &self.name,
            OVERFLOW => OVERFLOW_NAME,
            named => &self.timers[named as usize - 1],
        }
    }

    pub fn cpu_now(&self, clock: libc::clockid_t) -> u64 {
        if self.clocks.cpu_time { nanoseconds(clock) } else { 0 }
    }

    /// Closes and marks what the thread left running.
    fn stop_thread(&mut self, place: usize, cpu_now: u64) {
        let (now, record) = (self.clocks.ticks(), &mut self.threads[place]);
        record.switch_root(false, now, cpu_now);
        for (node, _) in record.nodes.iter().filter(|(node, _)| node.wall.reading().is_running()) {
            node.wall.stop(now);
            if node.cpu.reading().is_running() {
                node.cpu.stop(cpu_now);
            }
            node.was_left_running.store(true, Relaxed);
        }
        record.has_ended = true;
    }

    /// Also frees most of the memory of its samples.
    pub fn end_thread(&mut self, place: usize, cpu_now: u64) {
        self.stop_thread(place, cpu_now);
        let samples = self.threads[place].samples.iter_mut();
        samples.for_each(|(&index, samples)| samples.close(self.averages[index].load(Relaxed)));
    }
}

pub struct State {
    pub objects: BTreeMap<u64, Object>,
    made: u64,
}

/// A C mutex, since `fork` must be able to hold it without a guard: a child that inherited it locked would hang.
struct Registry(UnsafeCell<libc::pthread_mutex_t>, UnsafeCell<State>);

// SAFETY: the state is reached only with the mutex held.
unsafe impl Sync for Registry {}

static REGISTRY: Registry = Registry(
    UnsafeCell::new(libc::PTHREAD_MUTEX_INITIALIZER),
    UnsafeCell::new(State { objects: BTreeMap::new(), made: 0 }),
);

extern "C" fn lock() {
    // SAFETY: the mutex is static.
    unsafe { libc::pthread_mutex_lock(REGISTRY.0.get()) };
}

extern "C" fn unlock() {
    // SAFETY: each call follows one of `lock`.
    unsafe { libc::pthread_mutex_unlock(REGISTRY.0.get()) };
}

pub fn locked<T>(work: impl FnOnce(&mut State) -> T) -> T {
    struct Held;
    impl Drop for Held {
        fn drop(&mut self) {
            unlock();
        }
    }
    lock();
    let _held = Held;
    // SAFETY: the mutex is held, and is not recursive.
    work(unsafe { &mut *REGISTRY.1.get() })
}

/// A mutex that no thread holds during a `fork`.
#[derive(Default)]
pub struct ForkSafe<T>(Mutex<T>);

impl<T> ForkSafe<T> {
    #[doc(hidden)]
    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        locked(|_| work(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner)))
    }
}

extern "C" fn before_fork() {
    lock();
    // SAFETY: the mutex is held.
    for object in unsafe { &mut *REGISTRY.1.get() }.objects.values_mut().filter(|object| object.clocks.cpu_time) {
        object
            .threads
            .iter_mut()
            .filter(|record| !record.has_ended)
            .for_each(|record| record.cpu_at_fork = nanoseconds(record.cpu_clock));
    }
}

/// Only the thread that forked goes on in the child, and its CPU clock starts again from 0. So do the timers, since the
/// time before the fork is in the parent's profile. Nothing here may allocate, as another thread may have held the
/// allocator's lock.
extern "C" fn in_child() {
    unlock();
    // SAFETY: it has no conditions.
    let own = unsafe { libc::pthread_self() };
    locked(|state| {
        for object in state.objects.values_mut() {
            for place in 0..object.threads.len() {
                let record = &mut object.threads[place];
                let at_fork = record.cpu_at_fork;
                if !record.has_ended && record.thread == own {
                    record.cpu_clock = super::local::own_cpu_clock();
                    for (node, _) in record.nodes.iter().filter(|(node, _)| node.cpu.reading().is_running()) {
                        node.cpu.stop(at_fork);
                        node.cpu.start(0);
                    }
                } else if !record.has_ended {
                    object.stop_thread(place, at_fork);
                }
            }
            super::snapshot::reset(object, OVERALL);
        }
    });
}

/// What handles hold. The object lasts as long as the last of them.
pub struct Core {
    /// Never used again, so a thread can tell whether what it remembers is this object's.
    pub id: u64,
    pub clocks: Arc<Clocks>,
}

impl Core {
    pub fn new(name: String, clocks: Clocks, folder: Option<PathBuf>) -> Arc<Self> {
        static HOOKS: Once = Once::new();
        // SAFETY: the handlers are plain functions, and the library is never unloaded.
        HOOKS.call_once(|| _ = unsafe { libc::pthread_atfork(Some(before_fork), Some(unlock), Some(in_child)) });
        let clocks = Arc::new(clocks);
        locked(|state| {
            let (timers, labels, averages, threads) = Default::default();
            let ordinal = state.made as u32;
            let object = Object {
                name,
                clocks: clocks.clone(),
                is_running: true,
                fixed_rate: None,
                timers,
                labels,
                averages,
                threads,
                folder,
                ordinal,
            };
            state.made += 1;
            state.objects.insert(state.made, object);
            Arc::new(Core { id: state.made, clocks })
        })
    }

    pub fn with<T>(&self, work: impl FnOnce(&mut Object) -> T) -> T {
        locked(|state| match state.objects.get_mut(&self.id) {
            Some(object) => work(object),
            None => unreachable!("an object is removed only with its core"),
        })
    }
}

impl Drop for Core {
    fn drop(&mut self) {
        drop(locked(|state| state.objects.remove(&self.id)));
    }
}
