//! Streams a recording past several listeners at once, so that it is read once however many there are.

use super::recording::{Block, Origin};
use super::{Error, Recording, RecordingError};
use proftune_base::memory;
use proftune_base::progress::Reporter;
use rayon::ThreadPool;
use rayon::prelude::*;

pub trait Listener: Send {
    /// The blocks that follow stand for each of these processes.
    fn begin_process(&mut self, origins: &[Origin]);
    fn take(&mut self, block: &Block);
    fn end_process(&mut self);
}

/// As [`memory::catch`], where a lack of memory is the recording's error.
pub fn within_memory<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    memory::catch(|| Ok::<_, RecordingError>(work()))?
}

/// Gives the number of trace lines that the recording stands for. Without a pool, all runs on this thread.
pub fn sweep(
    recording: &Recording,
    listeners: &mut [&mut dyn Listener],
    pool: Option<&ThreadPool>,
    reporter: &mut Reporter,
) -> Result<u64, Error> {
    within_memory(|| stream(recording, listeners, pool, reporter))
}

fn stream(
    recording: &Recording,
    listeners: &mut [&mut dyn Listener],
    pool: Option<&ThreadPool>,
    reporter: &mut Reporter,
) -> Result<u64, Error> {
    let (mut block, mut next, mut events) = (Block::default(), Block::default(), 0);
    for part in &recording.parts {
        listeners.iter_mut().for_each(|listener| listener.begin_process(&part.origins));
        let mut source = part.read()?;
        let mut more = source.refill(&mut block)?;
        loop {
            reporter.tick()?;
            events += block.events * part.origins.len() as u64;
            let more_after = match pool {
                Some(pool) => {
                    let read_ahead = || more.then(|| source.refill(&mut next));
                    let listen = || listeners.par_iter_mut().with_max_len(1).for_each(|listener| listener.take(&block));
                    let more_after = pool.join(read_ahead, listen).0;
                    std::mem::swap(&mut block, &mut next);
                    more_after
                }
                None => {
                    listeners.iter_mut().for_each(|listener| listener.take(&block));
                    more.then(|| source.refill(&mut block))
                }
            };
            let Some(more_after) = more_after else { break };
            more = more_after?;
        }
        listeners.iter_mut().for_each(|listener| listener.end_process());
    }
    Ok(events)
}
