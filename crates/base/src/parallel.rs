//! Work on several cores, in a private pool: the global one belongs to the host.

use crate::memory;
use crate::progress::{Cancelled, Reporter, Stage};
use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

/// Each share has its own names and results, and a cluster's login node is shared.
const MOST_SHARES: usize = 8;

/// The address space that the C library takes while it makes a thread's heap.
const ROOM_FOR_A_THREAD: usize = 128 << 20;

/// Twice a stack, for what a thread allocates as it starts.
const ROOM_FOR_A_STACK: usize = 4 << 20;

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// How many threads to start, if a limit on memory leaves room for fewer than there are cores.
fn threads_with_room() -> Option<usize> {
    memory::room_under_limits().map(|room| (room / ROOM_FOR_A_THREAD).max(1)).filter(|&threads| threads < cores())
}

/// The pool's threads end with the closure.
pub fn with_pool<T, E: From<ThreadPoolBuildError>>(work: impl FnOnce(&ThreadPool) -> Result<T, E>) -> Result<T, E> {
    pool_builder().num_threads(threads_with_room().unwrap_or(0)).build_scoped(|thread| thread.run(), work)?
}

/// The link between the workers and the calling thread, which alone may report progress.
#[derive(Default)]
pub struct WorkerProgress {
    done: AtomicU64,
    cancelled: AtomicBool,
}

impl WorkerProgress {
    pub fn check(&self) -> Result<(), Cancelled> {
        if self.cancelled.load(Relaxed) { Err(Cancelled) } else { Ok(()) }
    }

    pub fn finish_job(&self) -> Result<(), Cancelled> {
        self.done.fetch_add(1, Relaxed);
        self.check()
    }
}

/// Gives each core an unbroken share of the jobs. The results are in the jobs' order.
pub fn share_out<J: Sync, T: Send, E: From<ThreadPoolBuildError> + From<Cancelled> + Send>(
    jobs: &[J],
    stage: Stage,
    reporter: &mut Reporter,
    work: impl Fn(&[J], &WorkerProgress) -> Result<T, E> + Sync,
) -> Result<Vec<T>, E> {
    reporter.step(stage, 0, jobs.len() as u64)?;
    let cores = threads_with_room().unwrap_or_else(cores).min(MOST_SHARES);
    // A stack needs new address space, so what the allocator holds in reserve does not count.
    if memory::room_under_limits().is_some_and(|room| room < cores * ROOM_FOR_A_STACK) {
        memory::give_up();
    }
    let shares = jobs.chunks(jobs.len().div_ceil(cores).max(1));
    let mut results: Vec<_> = shares.clone().map(|_| None).collect();
    let (watch, work) = (&WorkerProgress::default(), &work);
    let run = |pool: &ThreadPool| {
        pool.in_place_scope(|scope| {
            let (working, idle) = mpsc::channel::<()>();
            for (share, result) in shares.clone().zip(&mut results) {
                let working = working.clone();
                scope.spawn(move |_| {
                    *result = Some(work(share, watch));
                    drop(working);
                });
            }
            drop(working);
            while idle.recv_timeout(Duration::from_millis(100)) == Err(RecvTimeoutError::Timeout) {
                if reporter.step(stage, watch.done.load(Relaxed), jobs.len() as u64).is_err() {
                    return watch.cancelled.store(true, Relaxed);
                }
            }
        })
    };
    pool_builder().num_threads(shares.len().max(1)).build_scoped(|thread| thread.run(), run)?;
    watch.check()?;
    results.into_iter().flatten().collect()
}

fn pool_builder() -> ThreadPoolBuilder {
    ThreadPoolBuilder::new().thread_name(|_| crate::threads::NAME.into())
}
