//! Joins the accelerator to HDF5.
//!
//! HDF5 makes every transfer itself. For each chunk it looks up the index, reads the stored bytes and runs its filters,
//! and only that last step is answered here. The public calls give no more than hints of which chunks come next.

mod eligibility;
mod filters;
mod hints;
mod internals;
mod reading;
mod transfer;
mod writing;
pub mod zlib;

pub use eligibility::{connector_chosen, file_opened, single_writer_started};
pub use filters::{Chunk, REVERSE, filter, filter_registered};
pub use hints::Write;
pub use reading::take_reads_ahead;
pub use transfer::{flush, looked_up, note_public_call, read, read_block, write};

use crate::{nesting, session};
use proftune_accelerator::{Accelerator, Neighbours, Source};
use proftune_settings::Acceleration;
use proftune_wire::calls::{OUTCOMES, Outcome};
use proftune_wire::rank::Task;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

static ENGINE: OnceLock<Mutex<Accelerator>> = OnceLock::new();
static BYTES: [AtomicU64; OUTCOMES] = [const { AtomicU64::new(0) }; OUTCOMES];

pub fn start() {
    let session = session::get();
    let Some(options) = session.acceleration else { return };
    // Looking ahead in the index would show in the trace as the program's own doing.
    let threads = if session::is_recording() { Some(1) } else { options.threads };
    let ranks = Task::own().map_or(1, Task::ranks_on_host) as usize;
    eligibility::look_at_environment();
    ENGINE.get_or_init(|| {
        Accelerator::new(Acceleration { threads, ..options }, Neighbours { ranks, census: session.census() }).into()
    });
}

#[inline]
pub fn is_on() -> bool {
    ENGINE.get().is_some()
}

/// It never waits. Whoever finds the engine in use, as a signal handler or another library's thread may, does without.
fn with_engine<T>(work: impl FnOnce(&mut Accelerator) -> T) -> Option<T> {
    let mut engine = ENGINE.get()?.try_lock().ok()?;
    Some(nesting::own_io(|| work(&mut engine)))
}

/// For work that allocates. Without memory, HDF5 fails its call, where Rust would end the program.
fn with_room<T>(work: impl FnOnce(&mut Accelerator) -> T) -> Result<T, Outcome> {
    with_engine(|engine| (!engine.is_cramped()).then(|| work(engine))).ok_or(Outcome::Busy)?.ok_or(Outcome::NoMemory)
}

/// Python, among others, warns of a fork in a process that has threads.
pub extern "C" fn before_fork() {
    with_engine(Accelerator::stop_threads);
}

pub fn after_fork_in_child() {
    with_engine(Accelerator::abandon_threads);
    BYTES.iter().for_each(|bytes| bytes.store(0, Relaxed));
}

fn count(outcome: Outcome, length: usize) {
    BYTES.get(outcome as usize).map(|bytes| bytes.fetch_add(length as u64, Relaxed));
}

fn outcome_of(source: Source) -> Outcome {
    match source {
        Source::Cache => Outcome::Cache,
        Source::Threads => Outcome::Threads,
        Source::Codec => Outcome::Codec,
    }
}

/// The size of the chunks that had each outcome.
pub fn outcomes() -> [u64; OUTCOMES] {
    BYTES.each_ref().map(|bytes| bytes.load(Relaxed))
}
