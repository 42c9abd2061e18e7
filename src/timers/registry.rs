//! All that threads share, behind one lock. Starting, stopping and sampling take it only to make something new.

use super::accumulator::Accumulator;
use super::clock::{Clocks, Stopwatch, nanoseconds};
use super::output;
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
    pub accumulators: BTreeMap<usize, Arc<Accumulator>>,
    /// The overall ticks and the thread's CPU time when it began to use the timers, and when it ended.
    pub begun: [u64; 2],
    pub ended: Option<[u64; 2]>,
    pub cpu_clock: libc::clockid_t,
    pub thread: libc::pthread_t,
}

/// One `Timers`.
pub struct Object {
    pub name: String,
    pub clocks: Arc<Clocks>,
    pub overall: Stopwatch,
    /// Kept while the overall timer is stopped, so that the figures then stay the same to the last digit.
    pub fixed_rate: Option<f64>,
    pub timers: IndexSet<String>,
    /// By timer and name: how often each was reset.
    pub averages: IndexMap<(u32, String), Arc<AtomicU64>>,
    pub threads: Vec<Record>,
    /// Until the profiles are written there.
    pub folder: Option<PathBuf>,
    /// How many this process made before it.
    pub ordinal: u32,
    pub is_forked: bool,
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
    pub fn end_thread(&mut self, place: usize) {
        let (now, cpu) = (self.clocks.ticks(), self.cpu_now(self.threads[place].cpu_clock));
        let record = &mut self.threads[place];
        for (node, _) in record.nodes.iter().filter(|(node, _)| node.wall.glimpse().is_running()) {
            node.wall.stop(now);
            if node.cpu.glimpse().is_running() {
                node.cpu.stop(cpu);
            }
            node.was_left_running.store(true, Relaxed);
        }
        record.ended = Some([self.overall.glimpse().ticks(now), cpu]);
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
    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        locked(|_| work(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner)))
    }
}

/// Only the thread that forked goes on in the child, and its CPU clock starts again.
extern "C" fn in_child() {
    unlock();
    // SAFETY: it has no conditions.
    let own = unsafe { libc::pthread_self() };
    locked(|state| {
        for object in state.objects.values_mut() {
            object.is_forked = true;
            for place in 0..object.threads.len() {
                match &mut object.threads[place] {
                    Record { ended: Some(_), .. } => {}
                    record if record.thread == own => record.cpu_clock = super::local::own_cpu_clock(),
                    _ => object.end_thread(place),
                }
            }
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
        HOOKS.call_once(|| unsafe {
            libc::pthread_atfork(Some(lock), Some(unlock), Some(in_child));
            libc::atexit(output::at_exit);
        });
        let (clocks, overall) = (Arc::new(clocks), Stopwatch::default());
        overall.start(clocks.ticks());
        locked(|state| {
            let (timers, averages, threads) = Default::default();
            let ordinal = state.made as u32;
            let object = Object {
                name,
                clocks: clocks.clone(),
                overall,
                fixed_rate: None,
                timers,
                averages,
                threads,
                folder,
                ordinal,
                is_forked: false,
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
