//! Fetches the chunks that HDF5 is about to need, and has them decoded: the rest of the call's, and then those that the
//! program's walk through the dataset leads to.

use crate::pattern::Trail;
use crate::pool::{Job, Pool, Task, Work};
use crate::resources::Share;
use crate::{Buffer, Grid, Place, Selection, Stored};
use std::collections::VecDeque;
use std::sync::Arc;

/// The datasets that a program may take turns with.
const MOST_WALKS: usize = 16;

/// The call that HDF5 is in, and the dataset that it is reading.
pub trait Reading {
    /// Numbers that tell the dataset from the others, and the call.
    fn dataset_and_call(&self) -> [u64; 2];
    #[allow(missing_docs)]
    fn grid(&self) -> &Grid;
    /// The number of the chunk that is to be decoded now.
    fn chunk(&self) -> u64;
    /// The call's, if that is known.
    fn selection(&self) -> Option<&Selection>;
    /// Where a chunk is, unless it has not been written or HDF5's own cache has it.
    fn locate(&self, chunk: u64) -> Option<Place>;
    /// The bytes that are there.
    fn read(&self, place: Place) -> Option<Buffer>;
}

/// What decides how far to look ahead.
pub struct Outlook<'a> {
    pub share: Share,
    /// Whether to go past what the call selects.
    pub passes_calls: bool,
    pub is_cached: &'a dyn Fn(Place) -> bool,
}

struct Fetched {
    /// These two are as in [`Stored`].
    filters: u64,
    decoded_length: usize,
    place: Place,
    bytes: Arc<Buffer>,
    call: u64,
    job: Arc<Job>,
}

#[derive(Default)]
struct Walk {
    dataset: u64,
    call: u64,
    /// The chunks of that call.
    plan: Vec<u64>,
    trail: Trail,
    /// How many chunks may be fetched on a guess. It doubles with each good one.
    lead: usize,
    /// The chunks that are expected, in order. Some need no decoding.
    ahead: VecDeque<(u64, Option<Fetched>)>,
    chunk_bytes: usize,
}

#[derive(Default)]
pub struct ReadAhead {
    /// The last to be used comes first.
    walks: VecDeque<Walk>,
}

impl Walk {
    /// Gives what was fetched for the chunk that HDF5 has now reached.
    fn arrive(&mut self, reading: &dyn Reading, window: usize) -> Option<Fetched> {
        let ([_, call], chunk) = (reading.dataset_and_call(), reading.chunk());
        let position = self.ahead.iter().position(|&(expected, _)| expected == chunk);
        if call != self.call || self.plan.binary_search(&chunk).is_err() {
            let was_foreseen = position.is_some() || self.trail.continuation().next() == Some(chunk);
            self.lead = if was_foreseen { (2 * self.lead + 2).min(window) } else { 0 };
        }
        if std::mem::replace(&mut self.call, call) != call {
            self.plan = reading.selection().map(|selection| reading.grid().plan(selection)).unwrap_or_default();
        }
        self.trail.push(chunk);
        self.ahead.drain(..position.unwrap_or(self.ahead.len()));
        self.ahead.pop_front()?.1
    }

    /// The chunks to expect after those that are already.
    fn next_chunks(&self, current: u64, window: usize, lead: usize) -> Vec<u64> {
        let (last, room) =
            (self.ahead.back().map_or(current, |&(chunk, _)| chunk), window.saturating_sub(self.ahead.len()));
        let planned = self.plan.binary_search(&last).ok().and_then(|position| self.plan.get(position + 1..));
        let mut next = Vec::from_iter(planned.unwrap_or_default().iter().copied().take(room));
        if next.len() < room && lead > 0 {
            let (mut trail, expected) = (self.trail.clone(), self.ahead.iter().map(|&(chunk, _)| chunk));
            let guessed = expected.clone().filter(|chunk| self.plan.binary_search(chunk).is_err()).count();
            expected.chain(next.iter().copied()).for_each(|chunk| trail.push(chunk));
            next.extend(trail.continuation().take(lead.saturating_sub(guessed).min(room - next.len())));
        }
        next
    }
}

fn fetch(chunk: u64, like: Stored, reading: &dyn Reading, outlook: &Outlook, pool: &mut Pool) -> Option<Fetched> {
    let (Stored { filters, decoded_length, .. }, recipe) = (like, like.recipe?);
    // A damaged index could give any length.
    let is_like = |place: &Place| place.mask == like.place.mask && place.length / 2 <= decoded_length;
    let place = reading.locate(chunk).filter(|place| is_like(place) && !(outlook.is_cached)(*place))?;
    let (bytes, output) = (Arc::new(reading.read(place)?), Buffer::with_room(recipe.room_to_decode(decoded_length))?);
    let job = pool.submit(Task { recipe, input: bytes.clone(), work: Work::Decode(decoded_length), output });
    Some(Fetched { filters, decoded_length, place, bytes, call: reading.dataset_and_call()[1], job })
}

impl ReadAhead {
    /// Keeps the threads supplied, and gives the job that decodes these very bytes, if there is one.
    pub fn advance(
        &mut self,
        stored: Stored,
        reading: &dyn Reading,
        outlook: Outlook,
        pool: &mut Pool,
    ) -> Option<Arc<Job>> {
        let ([dataset, _], window) = (reading.dataset_and_call(), outlook.share.window(stored.decoded_length));
        let known = self.walks.iter().position(|walk| walk.dataset == dataset).and_then(|at| self.walks.remove(at));
        let mut walk = Walk { dataset, chunk_bytes: stored.decoded_length, ..known.unwrap_or_default() };
        let fetched = walk.arrive(reading, window);
        let window = window.max(outlook.share.window_within(walk.plan.len(), stored.decoded_length));
        // Refilling in batches wakes the threads less often.
        if walk.ahead.len() < window - window / 4 {
            let next = walk.next_chunks(reading.chunk(), window, if outlook.passes_calls { walk.lead } else { 0 });
            walk.ahead.extend(next.into_iter().map(|chunk| (chunk, fetch(chunk, stored, reading, &outlook, pool))));
        }
        self.walks.push_front(walk);
        let mut held = 0;
        let fitting = self.walks.iter().take(MOST_WALKS).take_while(|walk| {
            held += 2 * walk.ahead.len() * walk.chunk_bytes;
            held <= outlook.share.working_bytes
        });
        self.walks.truncate(fitting.count().max(1));
        let is_same = |fetched: &Fetched| {
            (fetched.filters, fetched.place, fetched.decoded_length)
                == (stored.filters, stored.place, stored.decoded_length)
                && **fetched.bytes == *stored.bytes
        };
        fetched.filter(is_same).map(|fetched| fetched.job)
    }

    pub fn fetched(&self, dataset: u64, call: u64, place: Place) -> Option<&[u8]> {
        let ahead = &self.walks.front().filter(|walk| walk.dataset == dataset)?.ahead;
        let fetched =
            ahead.iter().filter_map(|(_, fetched)| fetched.as_ref()).find(|fetched| fetched.place == place)?;
        (fetched.call == call).then_some(&fetched.bytes)
    }
}
