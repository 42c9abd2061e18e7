//! Encodes chunks before HDF5 asks for that, which it does only when they leave its cache.
//!
//! A draft is made from a copy of the program's data, and is used only for a chunk with the same 128-bit hash.

use crate::pool::{Job, Pool, Task, Work};
use crate::resources::Share;
use crate::{Block, Buffer, Encoder, Grid, Recipe};
use std::collections::VecDeque;
use std::sync::Arc;
use xxhash_rust::xxh3::xxh3_128;

/// The call that HDF5 is in, and the dataset that it is writing.
pub trait Writing {
    /// A number that tells the call from the others.
    fn call(&self) -> u64;
    #[allow(missing_docs)]
    fn grid(&self) -> &Grid;
    /// The number of the chunk that is to be filled now.
    fn chunk(&self) -> u64;
    /// The dataset's.
    fn recipe(&self) -> Recipe;
    /// What the call writes.
    fn block(&self) -> &Block;
    /// Whether the part of a new chunk that lies outside the dataset holds zeros.
    fn is_padded(&self) -> bool;
    /// Whether HDF5's cache has a chunk already. One that is written over and over is encoded only at the end.
    fn is_cached(&self, chunk: u64) -> bool;
}

/// How a chunk of some length is encoded.
#[derive(Clone, Copy)]
pub struct Method {
    pub recipe: Recipe,
    pub encoder: Encoder,
    pub length: usize,
}

struct Draft {
    method: Method,
    hash: u128,
    made: u64,
    job: Arc<Job>,
}

#[derive(Default)]
pub struct Drafts {
    /// The oldest first.
    waiting: VecDeque<Draft>,
    bytes: usize,
    /// Time is counted in the bytes that HDF5 has had encoded.
    now: u64,
    call: u64,
    /// The chunks of that call, and how many of them have been looked at.
    plan: Vec<u64>,
    seen: usize,
}

impl Method {
    fn is_for(self, other: Method) -> bool {
        (self.recipe, self.length) == (other.recipe, other.length)
    }
}

impl Drafts {
    /// Drops those that will not be claimed: after a change of encoder, or because their chunk was changed again.
    fn tidy(&mut self, method: Method, share: Share) {
        let is_outdated =
            |draft: &Draft| draft.method.is_for(method) && draft.method.encoder.rank() != method.encoder.rank();
        let is_old = |draft: &Draft| self.now - draft.made > 2 * share.working_bytes as u64;
        while self.waiting.front().is_some_and(|oldest| is_old(oldest) || is_outdated(oldest)) {
            self.bytes -= self.waiting.pop_front().map_or(0, |draft| draft.method.length);
        }
    }

    pub fn advance(&mut self, writing: &dyn Writing, method: Method, share: Share, pool: &mut Pool) -> Option<()> {
        let grid = writing.grid();
        if std::mem::replace(&mut self.call, writing.call()) != self.call {
            (self.plan, self.seen) = (grid.plan(&writing.block().selection()), 0);
        }
        self.tidy(method, share);
        let (position, window) = (self.plan.binary_search(&writing.chunk()).ok()?, share.window(method.length));
        self.seen = self.seen.max(position);
        while self.seen < position + window && self.bytes + method.length <= share.working_bytes {
            let Some(&chunk) = self.plan.get(self.seen) else { break };
            self.seen += 1;
            let input = (!writing.is_cached(chunk)).then(|| writing.block().chunk(grid, chunk, writing.is_padded()));
            input.flatten().and_then(|input| self.start(method, xxh3_128(&input), input, pool));
        }
        // Each job that waits holds a copy of its chunk.
        while pool.help(2 * window) {}
        Some(())
    }

    /// For a chunk that is in HDF5's cache, and may have a draft already.
    pub fn add(&mut self, method: Method, chunk: &[u8], share: Share, pool: &mut Pool) -> Option<()> {
        self.tidy(method, share);
        let hash = xxh3_128(chunk);
        (self.position(method, hash).is_none() && self.bytes + chunk.len() <= share.working_bytes).then_some(())?;
        self.start(method, hash, Buffer::copy_of(chunk)?, pool)
    }

    fn start(&mut self, method: Method, hash: u128, input: Buffer, pool: &mut Pool) -> Option<()> {
        let Method { recipe, encoder, length } = method;
        let output = Buffer::with_room(recipe.room_to_encode(length))?;
        let job = pool.submit(Task { recipe, input: Arc::new(input), work: Work::Encode(encoder), output });
        self.waiting.push_back(Draft { method, hash, made: self.now, job });
        self.bytes += length;
        Some(())
    }

    fn position(&self, method: Method, hash: u128) -> Option<usize> {
        let is_alike = |own: Method| own.is_for(method) && own.encoder.rank() == method.encoder.rank();
        self.waiting.iter().position(|draft| draft.hash == hash && is_alike(draft.method))
    }

    /// The job that encodes these bytes in this way, if there is one.
    pub fn take(&mut self, method: Method, chunk: &[u8]) -> Option<Arc<Job>> {
        self.now += chunk.len() as u64;
        let hash = self.waiting.iter().any(|draft| draft.method.is_for(method)).then(|| xxh3_128(chunk))?;
        let draft = self.waiting.remove(self.position(method, hash)?)?;
        self.bytes -= method.length;
        Some(draft.job)
    }
}
