//! The threads, and the jobs that they share with the calling thread.

use crate::{Buffer, Codec, Encoder, Recipe};
use std::collections::VecDeque;
use std::mem::MaybeUninit;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

/// A thread that has had no work for this long ends.
const PATIENCE: Duration = Duration::from_millis(200);
const STACK_BYTES: usize = 256 << 10;

/// The caller allocates the output, so that it comes from the heap that HDF5 gives it back to.
pub struct Task {
    pub recipe: Recipe,
    pub input: Arc<Buffer>,
    pub work: Work,
    pub output: Buffer,
}

pub enum Work {
    /// To this length.
    Decode(usize),
    Encode(Encoder),
}

enum State {
    Waiting(Task),
    Running,
    Done(Option<(Buffer, Duration)>),
}

/// Dropping it takes it out of the queue.
pub struct Job {
    state: Mutex<State>,
    is_done: Condvar,
}

#[derive(Default)]
struct Queue {
    jobs: VecDeque<Weak<Job>>,
    threads: Vec<JoinHandle<()>>,
    /// How many of them wait for work, and how many there may be.
    idle: usize,
    allowed: usize,
}

#[derive(Default)]
struct Shared {
    queue: Mutex<Queue>,
    has_work: Condvar,
}

#[derive(Default)]
pub struct Pool {
    /// The calling thread's.
    pub codec: Codec,
    shared: Arc<Shared>,
    helpers: usize,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Job {
    /// It does nothing if another thread has taken it.
    fn run(&self, codec: &mut Codec) {
        let mut state = lock(&self.state);
        let Task { recipe, input, work, output } = match std::mem::replace(&mut *state, State::Running) {
            State::Waiting(task) => task,
            other => return *state = other,
        };
        drop(state);
        let start = Instant::now();
        let result = match work {
            Work::Decode(length) => codec.decode(recipe, &input, length, output),
            Work::Encode(encoder) => codec.encode_into(recipe, encoder, &input, output).map(Buffer::shrunk),
        };
        *lock(&self.state) = State::Done(result.map(|output| (output, start.elapsed())));
        self.is_done.notify_one();
    }
}

fn work(shared: &Shared) {
    let (mut codec, mut queue) = (Codec::default(), lock(&shared.queue));
    while queue.allowed >= queue.threads.len().max(1) {
        if let Some(job) = queue.jobs.pop_front() {
            drop(queue);
            job.upgrade().inspect(|job| job.run(&mut codec));
            queue = lock(&shared.queue);
            continue;
        }
        queue.idle += 1;
        let waited;
        (queue, waited) = shared.has_work.wait_timeout(queue, PATIENCE).unwrap_or_else(PoisonError::into_inner);
        queue.idle -= 1;
        if waited.timed_out() && queue.jobs.is_empty() {
            break;
        }
    }
    // Dropping its handle detaches it. One that is being stopped is joined instead.
    queue.threads.retain(|thread| thread.thread().id() != std::thread::current().id());
}

/// A thread starts with the signals blocked that its parent has.
fn with_signals_blocked<T>(start: impl FnOnce() -> T) -> T {
    let (mut all, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: each set is filled in before it is read.
    unsafe {
        libc::sigfillset(all.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_SETMASK, all.as_ptr(), before.as_mut_ptr());
        let result = start();
        libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), std::ptr::null_mut());
        result
    }
}

impl Pool {
    /// The calling thread counts as one.
    pub fn set_threads(&mut self, threads: usize) {
        self.helpers = threads.saturating_sub(1);
    }

    pub fn submit(&mut self, task: Task) -> Arc<Job> {
        let job = Arc::new(Job { state: Mutex::new(State::Waiting(task)), is_done: Condvar::new() });
        let mut queue = lock(&self.shared.queue);
        queue.jobs.push_back(Arc::downgrade(&job));
        queue.allowed = self.helpers;
        if queue.jobs.len() > queue.idle && queue.threads.len() < queue.allowed {
            // If it cannot be started, the calling thread does the work.
            let (shared, builder) = (self.shared.clone(), std::thread::Builder::new().name("proftune-codec".into()));
            queue.threads.extend(with_signals_blocked(|| builder.stack_size(STACK_BYTES).spawn(move || work(&shared))));
        }
        let has_idle = queue.idle > 0;
        drop(queue);
        has_idle.then(|| self.shared.has_work.notify_one());
        job
    }

    /// Runs a job if more than `left` are waiting, and says whether that was so.
    pub fn help(&mut self, left: usize) -> bool {
        let mut queue = lock(&self.shared.queue);
        let job = (queue.jobs.len() > left).then(|| queue.jobs.pop_front()).flatten();
        drop(queue);
        job.map(|job| job.upgrade().inspect(|job| job.run(&mut self.codec))).is_some()
    }

    /// Gives its output and the time that it took. Other jobs are run rather than waiting for it.
    pub fn finish(&mut self, job: &Job) -> Option<(Buffer, Duration)> {
        job.run(&mut self.codec);
        let is_running = |state: &mut State| matches!(state, State::Running);
        while is_running(&mut lock(&job.state)) && self.help(0) {}
        match &mut *job.is_done.wait_while(lock(&job.state), is_running).unwrap_or_else(PoisonError::into_inner) {
            State::Done(result) => result.take(),
            _ => None,
        }
    }

    pub fn stop(&mut self) {
        let mut queue = lock(&self.shared.queue);
        queue.allowed = 0;
        let threads = std::mem::take(&mut queue.threads);
        drop(queue);
        self.shared.has_work.notify_all();
        threads.into_iter().for_each(|thread| _ = thread.join());
    }
}
