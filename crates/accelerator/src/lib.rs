//! Runs HDF5's filters faster: with quicker codecs, ahead of time on other cores, and once for a chunk that comes back.
//!
//! HDF5 still makes every transfer itself. This only answers when it asks for some bytes to be decoded or encoded, and
//! only from work that was done on those same bytes. So a wrong guess about what comes next can cost time, and nothing
//! else. Nothing here calls HDF5, and `None` always means that HDF5 is to do the work.

#![deny(clippy::indexing_slicing)]

mod audit;
mod block;
mod buffer;
mod cache;
mod checksum;
mod codec;
mod drafts;
mod grid;
mod lengths;
mod pattern;
mod pool;
mod read_ahead;
mod recipe;
mod resources;
mod shuffle;
#[cfg(test)]
mod tests;

pub use block::Block;
pub use buffer::Buffer;
pub use cache::Vacancy;
pub use codec::{Codec, Encoder, Zlib};
pub use drafts::Writing;
pub use grid::{Grid, MOST_DIMENSIONS, Run, Selection};
pub use read_ahead::Reading;
pub use recipe::{Filter, Recipe};
pub use resources::{Census, Neighbours, allowed_memory, coarse_milliseconds};

use audit::Auditor;
use cache::Cache;
use drafts::{Drafts, Method};
use lengths::Lengths;
use pool::Pool;
use proftune_settings::Acceleration;
use read_ahead::{Outlook, ReadAhead};
use resources::{Resources, Share};
use std::mem::take;
use std::time::{Duration, Instant};

/// Handing a smaller chunk to another thread takes about as long as decoding it.
pub const SMALLEST_SHARED: usize = 8 << 10;

/// Where a chunk is stored in its file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Hash)]
#[allow(missing_docs)]
pub struct Place {
    pub address: u64,
    pub length: usize,
    /// A bit for each filter that was skipped.
    pub mask: u32,
}

/// A chunk that HDF5 has read, and wants decoded.
#[derive(Clone, Copy)]
pub struct Stored<'a> {
    /// A hash of all that decides the result, apart from the bytes and the mask.
    pub filters: u64,
    /// If the fast codecs have all its filters.
    pub recipe: Option<Recipe>,
    #[allow(missing_docs)]
    pub place: Place,
    #[allow(missing_docs)]
    pub bytes: &'a [u8],
    /// What it must decode to.
    pub decoded_length: usize,
}

/// Where an answer came from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    /// The cache of decoded chunks.
    Cache,
    /// The fast codecs, started ahead of time so that any thread could run them.
    Threads,
    /// The fast codecs, on the calling thread.
    Codec,
}

/// The accelerator of one process.
pub struct Accelerator {
    options: Acceleration,
    resources: Resources,
    pool: Pool,
    cache: Cache,
    read_ahead: ReadAhead,
    drafts: Drafts,
    auditor: Auditor,
    zlib: Option<Zlib>,
    lengths: Lengths,
}

impl Accelerator {
    /// It starts no thread, and holds no chunk, until there is work for it.
    pub fn new(options: Acceleration, neighbours: Neighbours) -> Self {
        Accelerator {
            options,
            resources: Resources::new(options, neighbours),
            pool: Pool::default(),
            cache: Cache::default(),
            read_ahead: ReadAhead::default(),
            drafts: Drafts::default(),
            auditor: Auditor::default(),
            zlib: None,
            lengths: Lengths::default(),
        }
    }

    /// Without a result, HDF5's own can be given to [`keep`](Self::keep) with the vacancy.
    pub fn decode(&mut self, stored: Stored, reading: Option<&dyn Reading>) -> Result<(Buffer, Source), Vacancy> {
        let share = self.resources.share();
        let vacancy = match self.cache.find(stored, share.cache_bytes) {
            Ok(decoded) => return Ok((decoded, Source::Cache)),
            Err(vacancy) => vacancy,
        };
        let Some(recipe) = stored.recipe.filter(|_| self.options.fast_codecs) else { return Err(vacancy) };
        let job = reading.zip(self.share_for(stored.decoded_length)).and_then(|(reading, share)| {
            let is_cached = |place| self.cache.has(Stored { place, ..stored });
            let outlook = Outlook { share, passes_calls: self.options.read_ahead, is_cached: &is_cached };
            self.read_ahead.advance(stored, reading, outlook, &mut self.pool)
        });
        let (result, source) = match job {
            Some(job) => (self.pool.finish(&job), Source::Threads),
            None => {
                let start = Instant::now();
                let out = Buffer::with_room(recipe.room_to_decode(stored.decoded_length));
                let decoded =
                    out.and_then(|out| self.pool.codec.decode(recipe, stored.bytes, stored.decoded_length, out));
                (decoded.map(|decoded| (decoded, start.elapsed())), Source::Codec)
            }
        };
        let Some((decoded, time)) = result else { return Err(vacancy) };
        self.cache.reward(time);
        let threads = if source == Source::Threads { share.threads } else { 1 };
        self.keep(vacancy, &decoded, time / threads.min(2) as u32);
        Ok((decoded, source))
    }

    /// Offers the cache a chunk that took `time` to decode.
    pub fn keep(&mut self, vacancy: Vacancy, decoded: &[u8], time: Duration) {
        self.cache.fill(vacancy, decoded, time);
    }

    /// The stored bytes at `place`, if they were read ahead during this same call.
    pub fn fetched(&self, dataset: u64, call: u64, place: Place) -> Option<&[u8]> {
        self.read_ahead.fetched(dataset, call, place)
    }

    /// Decodes a zlib stream of which nothing else is known.
    pub fn inflate(&mut self, bytes: &[u8]) -> Option<(Buffer, Source)> {
        let place = Place { address: xxhash_rust::xxh3::xxh3_64(bytes), length: bytes.len(), mask: 0 };
        let stored =
            |decoded_length| Stored { filters: 0, recipe: Some(Recipe::INFLATE), place, bytes, decoded_length };
        if let Some(Ok(answer)) = self.lengths.of(place.address).map(|length| self.decode(stored(length), None)) {
            return Some(answer);
        }
        self.options.fast_codecs.then_some(())?;
        let (start, decoded) = (Instant::now(), self.pool.codec.inflate_all(bytes, self.lengths.last())?);
        self.cache.reward(start.elapsed());
        self.lengths.note(place.address, decoded.len());
        if let Err(vacancy) = self.cache.find(stored(decoded.len()), self.resources.share().cache_bytes) {
            self.keep(vacancy, &decoded, start.elapsed());
        }
        Some((decoded, Source::Codec))
    }

    /// Nothing is deflated without it, since the fast encoder is audited against it.
    pub fn use_zlib(&mut self, zlib: Zlib) {
        self.zlib.get_or_insert(zlib);
    }

    fn method_for(&self, recipe: Recipe, length: usize) -> Option<Method> {
        let is_possible = self.options.fast_codecs && (self.zlib.is_some() || recipe.deflate_level.is_none());
        let encoder = self.zlib.map(|zlib| self.auditor.encoder_for(recipe, length, zlib)).unwrap_or_default();
        is_possible.then_some(Method { recipe, encoder, length })
    }

    /// The share of the machine, if chunks of this length are worth giving to other threads.
    fn share_for(&mut self, length: usize) -> Option<Share> {
        let share = Some(self.resources.share()).filter(|share| share.threads > 1 && length >= SMALLEST_SHARED)?;
        self.pool.set_threads(share.threads);
        Some(share)
    }

    /// Starts to encode the chunks that a write is about to fill.
    pub fn expect_writes(&mut self, writing: &dyn Writing) -> Option<()> {
        let method = self.method_for(writing.recipe(), writing.grid().chunk_bytes)?;
        let share = self.share_for(method.length)?;
        self.drafts.advance(writing, method, share, &mut self.pool)
    }

    /// Starts to encode some of the chunks that a flush will come to, and gives their number.
    ///
    /// `started` of them were given before.
    pub fn expect_flushes<'a>(
        &mut self,
        recipe: Recipe,
        length: usize,
        chunks: impl Iterator<Item = &'a [u8]>,
        started: usize,
    ) -> usize {
        let Some((method, share)) = self.method_for(recipe, length).zip(self.share_for(length)) else { return 0 };
        let next = chunks.take(share.window(length)).skip(started);
        started + next.map(|chunk| self.drafts.add(method, chunk, share, &mut self.pool)).count()
    }

    /// The result is the same whichever thread made it.
    pub fn encode(&mut self, recipe: Recipe, chunk: &[u8]) -> Option<(Buffer, Source)> {
        let method = self.method_for(recipe, chunk.len())?;
        let drafted = self.drafts.take(method, chunk).and_then(|job| self.pool.finish(&job));
        let (codec, source) = (&mut self.pool.codec, if drafted.is_some() { Source::Threads } else { Source::Codec });
        let encoded = drafted.map(|(encoded, _)| encoded).or_else(|| codec.encode(recipe, method.encoder, chunk))?;
        match self.zlib.filter(|_| recipe.deflate_level.is_some()) {
            Some(zlib) => Some((self.auditor.review(recipe, chunk, encoded, zlib, codec)?, source)),
            None => Some((encoded, source)),
        }
    }

    /// Whether the process is about to run out of address space. A small allocation here could then end it.
    pub fn is_cramped(&mut self) -> bool {
        let is_cramped = self.resources.share().is_cramped;
        if is_cramped {
            (self.cache, self.read_ahead, self.drafts) = Default::default();
        }
        is_cramped
    }

    /// Waits for the threads to end. They start again when there is more work.
    pub fn stop_threads(&mut self) {
        self.pool.stop();
    }

    /// For the child of a fork, where a thread that no longer exists may hold a job or the queue.
    pub fn abandon_threads(&mut self) {
        std::mem::forget((take(&mut self.pool), take(&mut self.read_ahead), take(&mut self.drafts)));
        self.resources.look_again();
    }
}
