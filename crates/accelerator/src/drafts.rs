//! Encodes chunks before HDF5 asks for that, which it does only when they leave its cache.
//!
//! A draft is made from a copy of the program's data, and is used only for a chunk with the same 128-bit hash.

use crate::pool::{Job, Pool, Task};
use crate::resources::Share;
use crate::{Block, Buffer, Grid, Recipe};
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

struct Draft {
    recipe: Recipe,
    hash: u128,
    length: usize,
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

impl Drafts {
    pub fn advance(&mut self, writing: &dyn Writing, share: Share, pool: &mut Pool) -> Option<()> {
        let grid = writing.grid();
        if std::mem::replace(&mut self.call, writing.call()) != self.call {
            (self.plan, self.seen) = (grid.plan(&writing.block().selection()), 0);
        }
        // A chunk that was changed again before it left the cache never claims its draft.
        while self.waiting.front().is_some_and(|oldest| self.now - oldest.made > 2 * share.working_bytes as u64) {
            self.bytes -= self.waiting.pop_front()?.length;
        }
        let (position, window) = (self.plan.binary_search(&writing.chunk()).ok()?, share.window(grid.chunk_bytes));
        self.seen = self.seen.max(position);
        while self.seen < position + window && self.bytes + grid.chunk_bytes <= share.working_bytes {
            let Some(&chunk) = self.plan.get(self.seen) else { break };
            self.seen += 1;
            (!writing.is_cached(chunk)).then(|| self.start(writing, chunk, pool));
        }
        // Each job that waits holds a copy of its chunk.
        while pool.help(2 * window) {}
        Some(())
    }

    fn start(&mut self, writing: &dyn Writing, chunk: u64, pool: &mut Pool) -> Option<()> {
        let (recipe, input) = (writing.recipe(), writing.block().chunk(writing.grid(), chunk, writing.is_padded())?);
        let (hash, length) = (xxh3_128(&input), input.len());
        let output = Buffer::with_room(recipe.room_to_encode(length))?;
        let job = pool.submit(Task { recipe, input: Arc::new(input), decoded_length: None, output });
        self.waiting.push_back(Draft { recipe, hash, length, made: self.now, job });
        self.bytes += length;
        Some(())
    }

    /// The job that encodes these bytes, if there is one.
    pub fn take(&mut self, recipe: Recipe, chunk: &[u8]) -> Option<Arc<Job>> {
        self.now += chunk.len() as u64;
        let is_like = |draft: &Draft| (draft.recipe, draft.length) == (recipe, chunk.len());
        let hash = self.waiting.iter().any(is_like).then(|| xxh3_128(chunk))?;
        let draft = self.waiting.remove(self.waiting.iter().position(|draft| draft.hash == hash && is_like(draft))?)?;
        self.bytes -= draft.length;
        Some(draft.job)
    }
}
