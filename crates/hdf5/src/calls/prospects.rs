//! What each cure would save on one dataset of one process. The costs are the measured ones wherever there are any.

use super::log::Dataset;
use super::reuse::{Lifetime, Visits, boxes, span};
use crate::chunks::shape_for;
use proftune_wire::calls::{DatasetCounters, Description, Layout, Selection};
use rustc_hash::FxHashMap;

pub const NANOSECOND: f64 = 1e-9;
/// What a large transfer takes for each byte, with the first touch of its buffer.
pub const BULK_SECONDS_PER_BYTE: f64 = 0.4 * NANOSECOND;
const COPY_SECONDS_PER_BYTE: f64 = 0.1 * NANOSECOND;
/// The library's own work for a transfer, and for each chunk in it.
pub const TRANSFER_SECONDS: f64 = 3000.0 * NANOSECOND;
const CHUNK_SECONDS: f64 = 3000.0 * NANOSECOND;
const LEAST_LATENCY: f64 = 500.0 * NANOSECOND;
/// No cure asks for a larger cache or array.
pub const MOST_MEMORY: u64 = 1 << 30;
/// HDF5's default before version 2, which a dataset that is given chunks can count on.
const DEFAULT_CACHE: u64 = 1 << 20;

/// A chunk cache, and the seconds that it would save.
#[derive(Clone, Copy, Default)]
pub struct CacheProspect {
    pub seconds: f64,
    pub bytes: u64,
    pub chunks: u64,
}

/// Times are in seconds, and are what would be saved.
#[derive(Clone, Default)]
pub struct Prospects {
    /// By [`Lifetime`].
    pub caches: [CacheProspect; 3],
    /// The smallest cache that would serve as well as its own, if that is known.
    pub enough_cache: Option<u64>,
    /// The lengths of its commonest selection, and the chunks that suit that.
    pub selection: Vec<u64>,
    pub better_chunk: Vec<u64>,
    pub rechunking: f64,
    pub chunks_visited: f64,
    /// The separate blocks or points that the selections are made of.
    pub blocks: f64,
    /// The bytes of the box around each selection, and around all of them.
    pub enclosing_bytes: f64,
    pub range_bytes: f64,
}

impl Prospects {
    /// The shapes stay those of the first that has any.
    pub fn add(&mut self, other: &Prospects) {
        for (sum, more) in self.caches.iter_mut().zip(other.caches) {
            let (bytes, chunks) = (sum.bytes.max(more.bytes), sum.chunks.max(more.chunks));
            *sum = CacheProspect { seconds: sum.seconds + more.seconds, bytes, chunks };
        }
        if self.selection.is_empty() {
            (self.selection, self.better_chunk) = (other.selection.clone(), other.better_chunk.clone());
        }
        self.rechunking += other.rechunking;
        self.chunks_visited += other.chunks_visited;
        self.blocks += other.blocks;
        self.enclosing_bytes += other.enclosing_bytes;
        self.range_bytes += other.range_bytes;
    }
}

pub fn seconds(nanos: u64) -> f64 {
    nanos as f64 * NANOSECOND
}

/// The part of a dataset's transfers that is neither the codec's nor the storage's.
pub fn library_seconds(counters: &DatasetCounters) -> f64 {
    (seconds(counters.transfer_nanos) - loading_seconds(counters)).max(0.0)
}

fn loading_seconds(counters: &DatasetCounters) -> f64 {
    seconds(counters.costs.codec_nanos()) + seconds(counters.costs.storage_nanos)
}

/// What loading or storing chunks costs on this dataset.
struct Rates {
    per_load: f64,
    per_byte: f64,
}

impl Rates {
    fn of(counters: &DatasetCounters) -> Rates {
        let costs = &counters.costs;
        match costs.decoded_bytes.max(costs.encoded_bytes) {
            0 => {
                let waiting = seconds(costs.storage_nanos) - costs.raw_bytes as f64 * COPY_SECONDS_PER_BYTE;
                Rates {
                    per_load: (waiting / costs.raw_calls.max(1) as f64).max(LEAST_LATENCY),
                    per_byte: COPY_SECONDS_PER_BYTE,
                }
            }
            bytes => Rates { per_load: 0.0, per_byte: loading_seconds(counters) / bytes as f64 },
        }
    }

    fn seconds(&self, loads: f64, chunk_bytes: u64) -> f64 {
        loads * (self.per_load + self.per_byte * chunk_bytes as f64)
    }
}

/// The box around some selections, as the first element and the one after the last along each dimension.
fn bounds<'a>(selections: impl Iterator<Item = &'a Selection>) -> Vec<[u64; 2]> {
    let spans = selections.flat_map(boxes).map(|patterns| Vec::from_iter(patterns.into_iter().map(span)));
    let around =
        |a: Vec<[u64; 2]>, b: Vec<[u64; 2]>| a.iter().zip(b).map(|(a, b)| [a[0].min(b[0]), a[1].max(b[1])]).collect();
    spans.reduce(around).unwrap_or_default()
}

pub fn volume(lengths: impl Iterator<Item = u64>) -> f64 {
    lengths.map(|length| length as f64).product()
}

fn blocks_in(selection: &Selection) -> f64 {
    let separate = |[_, stride, count, block]: [u64; 4]| if stride == block { 1 } else { count };
    boxes(selection).map(|patterns| volume(patterns.into_iter().map(separate))).sum::<f64>() + selection.left_out as f64
}

pub fn commonest_lengths(selections: &[&Selection]) -> Vec<u64> {
    let mut counts = FxHashMap::<Vec<u64>, u64>::default();
    for patterns in selections.iter().filter_map(|selection| boxes(selection).next()) {
        *counts.entry(patterns.into_iter().map(span).map(|[first, end]| end - first).collect()).or_default() += 1;
    }
    counts.into_iter().max_by(|a, b| (a.1, &a.0).cmp(&(b.1, &b.0))).unwrap_or_default().0
}

struct Study<'a> {
    dataset: &'a Dataset,
    description: &'a Description,
    selections: Vec<&'a Selection>,
    /// The dataset's transfers for each that was logged.
    scale: f64,
    rates: Rates,
}

impl Study<'_> {
    /// A sample of a long run shows few returns, but a cache that holds the whole dataset loads each chunk once.
    fn loads(&self, visits: &Visits, chunk: &[u64], capacity: u64, lifetime: Lifetime) -> f64 {
        let all = volume(self.dataset.shape.iter().zip(chunk).map(|(length, &chunk)| length.div_ceil(chunk)));
        let lives =
            self.selections.last().map_or(1, |last| [last.dataset_opening, last.file_opening, 1][lifetime as usize]);
        let is_counted = lives <= 1 || self.scale == 1.0;
        let most = if capacity as f64 >= all && is_counted { all * lives.max(1) as f64 } else { f64::MAX };
        (visits.loads(capacity, lifetime) * self.scale).min(most)
    }

    fn cache(&self, visits: &Visits, lifetime: Lifetime) -> CacheProspect {
        let (chunk, chunk_bytes) = (&self.description.chunk, self.description.chunk_bytes().max(1));
        let most = MOST_MEMORY / chunk_bytes;
        let all = volume(self.dataset.shape.iter().zip(chunk).map(|(length, &chunk)| length.div_ceil(chunk))) as u64;
        let cost = |&chunks: &u64| {
            let loading = self.rates.seconds(self.loads(visits, chunk, chunks, lifetime), chunk_bytes);
            loading + chunks.saturating_mul(chunk_bytes) as f64 * BULK_SECONDS_PER_BYTE
        };
        let sizes =
            [0.5, 0.9, 1.0].map(|share| visits.enough_for(share, most, lifetime)).into_iter().chain([all.min(most)]);
        let chunks = sizes.min_by(|a, b| cost(a).total_cmp(&cost(b))).unwrap_or(1);
        // The room to spare is for data that does not start on a chunk's edge.
        let bytes = (chunks + chunks / 4).saturating_mul(chunk_bytes).next_multiple_of(1 << 20);
        CacheProspect { seconds: (loading_seconds(&self.dataset.counters) - cost(&chunks)).max(0.0), bytes, chunks }
    }

    fn enough_cache(&self, visits: &Visits) -> Option<u64> {
        let (chunk_bytes, moved) = (self.description.chunk_bytes().max(1), self.dataset.counters.costs.bytes_moved());
        let never_hits = moved as f64 >= 0.95 * visits.count * self.scale * chunk_bytes as f64;
        let chunks = visits.enough_for(1.0, self.description.cache_bytes / chunk_bytes, Lifetime::Dataset);
        // With a `w0` of 1, HDF5 keeps partly used chunks past the cache's size, and so loads fewer than it should.
        let expected =
            self.loads(visits, &self.description.chunk, self.description.cache_bytes / chunk_bytes, Lifetime::Dataset);
        let is_understood =
            self.scale == 1.0 && visits.is_all_followed() && moved as f64 >= 0.7 * expected * chunk_bytes as f64;
        (never_hits || is_understood).then(|| (2 * chunks).saturating_mul(chunk_bytes))
    }

    fn rechunking(&self, prospects: &Prospects, allowance: &mut f64) -> f64 {
        let (counters, size) = (&self.dataset.counters, self.description.stored_type.size);
        let better = &prospects.better_chunk;
        let chunk_bytes = (volume(better.iter().copied()) as u64).saturating_mul(size).max(1);
        let visits = Visits::new(&self.selections, better, allowance);
        let cache_bytes =
            if self.description.layout == Layout::Chunked { self.description.cache_bytes } else { DEFAULT_CACHE };
        let loads = self.loads(&visits, better, cache_bytes / chunk_bytes, Lifetime::Dataset);
        let transfers = counters.reads as f64 + counters.writes as f64;
        let wanted = counters.bytes_read as f64 + counters.bytes_written as f64;
        let library = library_seconds(counters);
        // The library's work goes by chunks and unbroken stretches, unless the selections themselves are intricate.
        let is_intricate = prospects.blocks > (2.0 * transfers).max(prospects.chunks_visited);
        let chunk_work = visits.count * self.scale * CHUNK_SECONDS;
        let least_library = transfers * TRANSFER_SECONDS + wanted * BULK_SECONDS_PER_BYTE;
        let new_library = chunk_work + if is_intricate { library } else { least_library.min(library) };
        (loading_seconds(counters) + library - self.rates.seconds(loads, chunk_bytes) - new_library).max(0.0)
    }
}

/// `allowance` is the number of visits to chunks that there is time to follow.
pub fn of(dataset: &Dataset, has_cache: bool, allowance: &mut f64) -> Option<Prospects> {
    let (description, shape) = (dataset.description.as_ref()?, &dataset.shape);
    let selections = Vec::from_iter(dataset.selections.iter().filter(|selection| selection.rank == shape.len()));
    let transfers = dataset.counters.reads as f64 + dataset.counters.writes as f64;
    let scale = (!selections.is_empty()).then(|| (transfers / selections.len() as f64).max(1.0))?;
    let study = Study { dataset, description, selections, scale, rates: Rates::of(&dataset.counters) };
    let bytes_in = |bounds: Vec<[u64; 2]>| {
        volume(bounds.iter().map(|[first, end]| end - first)) * description.stored_type.size as f64
    };
    let whole = bytes_in(shape.iter().map(|&length| [0, length]).collect());
    let enclosing =
        study.selections.iter().map(|&one| if one.left_out > 0 { whole } else { bytes_in(bounds([one].into_iter())) });
    let mut prospects = Prospects {
        selection: commonest_lengths(&study.selections),
        blocks: study.selections.iter().map(|selection| blocks_in(selection)).sum::<f64>() * scale,
        enclosing_bytes: enclosing.sum::<f64>() * scale,
        range_bytes: if scale == 1.0 { bytes_in(bounds(study.selections.iter().copied())) } else { whole },
        ..Prospects::default()
    };
    // The blocks that were cut from a selection could be anywhere.
    if study.selections.iter().any(|selection| selection.left_out > 0) {
        return Some(Prospects { range_bytes: whole, ..prospects });
    }
    if description.layout == Layout::Chunked && description.chunk.len() == shape.len() {
        let mut half = *allowance / 2.0;
        let visits = Visits::new(&study.selections, &description.chunk, &mut half);
        *allowance = *allowance / 2.0 + half;
        prospects.chunks_visited = visits.count * scale;
        if has_cache {
            prospects.caches =
                [Lifetime::Dataset, Lifetime::File, Lifetime::Process].map(|life| study.cache(&visits, life));
            let wants_more =
                prospects.caches[Lifetime::Dataset as usize].seconds > 0.1 * loading_seconds(&dataset.counters);
            prospects.enough_cache = study.enough_cache(&visits).filter(|_| !wants_more);
        }
    }
    if matches!(description.layout, Layout::Chunked | Layout::Contiguous) && prospects.selection.len() == shape.len() {
        prospects.better_chunk = shape_for(shape, &prospects.selection, description.stored_type.size);
        prospects.rechunking = study.rechunking(&prospects, allowance);
    }
    Some(prospects)
}
