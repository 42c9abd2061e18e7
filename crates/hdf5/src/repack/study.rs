//! The layouts that some datasets could have, and what each would cost.

use super::model::{Access, Layout, UNFILTERED, sieve_of, tiling};
use super::pipelines::pipelines;
use super::shapes::{SMALLEST_CHUNK, Shapes};
use super::usage::{Reader, Reads, Run, Usage};
use super::{NewLayout, SlowerAccess};
use crate::calls::prospects::{commonest_lengths, volume};
use crate::calls::{Binding, picture_of};
use crate::worker::Failure;
use indexmap::{IndexMap, IndexSet};
use proftune_wire::calls::Filter;
use proftune_wire::worker::{Dataset, Sample, Storage};

/// Datasets that take less of a recording's time are left as they are, and so are all after this many kinds.
const LEAST_SHARE: f64 = 0.01;
const MOST_GROUPS: usize = 16;
/// The model knows only the costs that a layout changes, so at most this many times those are put down to it.
const MOST_MODEL_ERROR: f64 = 4.0;
/// Chunks of this size compress nearly as well as any.
const ROOMY_CHUNK: u64 = 128 << 10;
const INDEX_BYTES_PER_CHUNK: f64 = 64.0;
/// A layout counts as the best if it costs no more than this times that, and this share of the present cost or of the
/// rest of the run, whichever is less.
const NEARLY: f64 = 1.1;
const UNNOTICED_SHARE: f64 = 0.01;
const NOTABLE_SLOWDOWN: f64 = 2.0;
const MOST_SLOWER: usize = 3;

/// Measures some pipelines in chunks of one shape.
pub type Sampler<'a> = dyn FnMut(&Dataset, &[u64], &[Vec<Filter>]) -> Result<Vec<Option<Sample>>, Failure> + 'a;

/// Datasets that are stored and read alike, and so get one layout.
pub struct Group<'a> {
    /// The costliest comes first, and stands for the others.
    pub members: Vec<&'a Dataset>,
    /// By the recording's place: the first member's reads, and the seconds of all members'.
    reads: IndexMap<usize, (Vec<&'a Reads>, f64)>,
}

pub struct Candidate {
    pub storage: Storage,
    sample: Option<Sample>,
    /// The wall time that it saves, by the recording's place.
    pub gains: IndexMap<usize, f64>,
    /// Of all members.
    pub growth_bytes: f64,
    /// What the recorded reads cost, and what others would.
    pub seconds: f64,
    pub harm: f64,
}

/// A group, with its own layout and others.
pub struct Study<'a> {
    pub group: Group<'a>,
    pub own: Candidate,
    pub others: Vec<Candidate>,
}

/// The most that a layout may cost and still count as the best.
pub fn nearly(best: f64, present: f64, runs: &[Run]) -> f64 {
    let rest = runs.iter().map(|run| run.wall_seconds).sum::<f64>() - present;
    NEARLY * best + UNNOTICED_SHARE * present.min(rest).max(0.0)
}

/// The lengths of its commonest selection, and its tiling.
fn habit_of(reader: &Reader) -> [Vec<u64>; 2] {
    let selections = Vec::from_iter(reader.selections.iter().filter(|one| one.rank == reader.selections[0].rank));
    [commonest_lengths(&selections), tiling(&selections)]
}

/// `datasets` has one for each name of the usage, if that can be changed. The costliest group comes first.
pub fn groups<'a>(usage: &'a Usage, datasets: &'a [Option<Dataset>], pinned: &[Option<Dataset>]) -> Vec<Group<'a>> {
    let mut singles = IndexMap::<u64, Group>::new();
    for (reads, dataset) in
        usage.reads.values().zip(datasets).filter_map(|(reads, dataset)| Some((reads, dataset.as_ref()?)))
    {
        let is_alike =
            |reads: &Reads| reads.readers.iter().all(|reader| habit_of(reader)[0].len() == dataset.extent.len());
        for (&run, reads) in reads.iter().filter(|(_, reads)| is_alike(reads)) {
            let group = singles
                .entry(dataset.address)
                .or_insert_with(|| Group { members: vec![dataset], reads: IndexMap::new() });
            let (all, seconds) = group.reads.entry(run).or_default();
            all.push(reads);
            *seconds += reads.seconds;
        }
    }
    singles.retain(|&address, _| pinned.iter().flatten().all(|pinned| pinned.address != address));
    let share = |group: &Group| {
        let shares = group
            .reads
            .iter()
            .map(|(&run, (_, seconds))| seconds * usage.runs[run].wall_share / usage.runs[run].wall_seconds);
        shares.fold(0.0, f64::max)
    };
    singles.sort_by(|_, a, _, b| share(b).total_cmp(&share(a)));
    let mut groups = IndexMap::<_, Group>::new();
    for single in singles.into_values() {
        let Dataset { extent, element_size, storage, needs_chunks, .. } = single.members[0];
        let habits = Vec::from_iter(single.reads.iter().map(|(&run, (all, _))| (run, habit_of(&all[0].readers[0]))));
        match groups.entry((extent, element_size, storage, needs_chunks, habits)) {
            indexmap::map::Entry::Vacant(place) => _ = place.insert(single),
            indexmap::map::Entry::Occupied(mut group) => {
                group.get_mut().members.extend(single.members);
                group.get_mut().reads.values_mut().zip(single.reads.values()).for_each(|(sum, more)| sum.1 += more.1);
            }
        }
    }
    let mut groups = Vec::from_iter(groups.into_values().filter(|group| share(group) >= LEAST_SHARE));
    groups.sort_by(|a, b| share(b).total_cmp(&share(a)));
    groups.truncate(MOST_GROUPS);
    groups
}

/// The model of one group, scaled to what was measured.
struct Costs<'a> {
    group: &'a Group<'a>,
    /// For each recording: its place, its accesses, and the wall time that a modelled second stands for.
    runs: Vec<(usize, Vec<Access<'a>>, f64)>,
    own: Layout<'a>,
    /// Reading it whole, and in the pieces that it has now.
    usual: [Access<'a>; 2],
}

fn own_unit(dataset: &Dataset) -> Vec<u64> {
    let chunk = dataset.storage.chunk.iter().zip(&dataset.extent).map(|(&length, &all)| length.min(all));
    if dataset.storage.chunk.is_empty() { sieve_of(dataset) } else { chunk.collect() }
}

impl<'a> Costs<'a> {
    fn new(group: &'a Group, own: Layout<'a>, usage: &Usage) -> Self {
        let dataset = group.members[0];
        let run = |(&run, (all, seconds)): (&usize, &(Vec<&Reads>, f64))| {
            let readers = || all.iter().flat_map(|reads| &reads.readers);
            let accesses = Vec::from_iter(readers().filter_map(|reader| Access::recorded(dataset, reader)));
            let modelled: f64 = accesses.iter().map(|access| access.seconds(own)).sum();
            let measured = readers().map(|reader| reader.seconds).sum::<f64>().max(1e-9);
            (
                run,
                accesses,
                (measured / modelled).min(MOST_MODEL_ERROR) * seconds / measured * usage.runs[run].wall_share,
            )
        };
        let usual = [&dataset.extent, &own_unit(dataset)].map(|lengths| Access::once(dataset, lengths));
        Costs { group, runs: group.reads.iter().map(run).collect(), own, usual }
    }

    fn by_run(&self, layout: Layout) -> impl Iterator<Item = (usize, f64)> {
        let seconds = move |accesses: &[Access]| accesses.iter().map(|access| access.seconds(layout)).sum::<f64>();
        self.runs.iter().map(move |(run, accesses, scale)| (*run, seconds(accesses) * scale))
    }

    fn seconds(&self, layout: Layout) -> f64 {
        self.by_run(layout).map(|(_, seconds)| seconds).sum()
    }

    fn harm(&self, layout: Layout) -> f64 {
        self.usual.iter().map(|access| access.seconds(layout)).product()
    }

    /// The fastest shape, the one that is nearly as fast and does least harm, and the fastest that compresses well.
    fn shortlist(&self, shapes: &Shapes, filters: Option<Sample>, runs: &[Run]) -> [Vec<u64>; 3] {
        let seconds = |chunk: &[u64]| self.seconds(Layout { chunk, filters });
        let fastest = shapes.descend(&shapes.first, SMALLEST_CHUNK, seconds);
        // Measured filters will differ a little from these, so this keeps away from the limit.
        let limit = seconds(&fastest).midpoint(nearly(seconds(&fastest), self.seconds(self.own), runs));
        let harm =
            |chunk: &[u64]| if seconds(chunk) <= limit { self.harm(Layout { chunk, filters }) } else { f64::MAX };
        [shapes.descend(&fastest, SMALLEST_CHUNK, harm), shapes.descend(&fastest, ROOMY_CHUNK, seconds), fastest]
    }

    fn candidate(&self, storage: Storage, sample: Option<Sample>) -> Candidate {
        let (layout, Dataset { extent, element_size, .. }) =
            (Layout { chunk: &storage.chunk, filters: sample }, self.group.members[0]);
        let chunks = volume(extent.iter().zip(&storage.chunk).map(|(all, &length)| all.div_ceil(length)));
        // Compression takes away what pads the chunks at the edges.
        let is_padded = !storage.chunk.is_empty() && sample.is_none_or(|sample| sample.stored_share >= 1.0);
        let elements =
            if is_padded { chunks * volume(storage.chunk.iter().copied()) } else { volume(extent.iter().copied()) };
        let bytes = elements * *element_size as f64 * sample.unwrap_or(UNFILTERED).stored_share
            + chunks * INDEX_BYTES_PER_CHUNK;
        Candidate {
            gains: self
                .by_run(self.own)
                .zip(self.by_run(layout))
                .map(|((run, old), (_, new))| (run, old - new))
                .collect(),
            growth_bytes: self
                .group
                .members
                .iter()
                .map(|one| bytes * one.written_share - one.stored_bytes as f64)
                .sum(),
            seconds: self.seconds(layout),
            harm: self.harm(layout),
            storage,
            sample,
        }
    }
}

impl<'a> Study<'a> {
    /// `allowed` has the numbers of the compressors that may be brought in.
    pub fn new(group: Group<'a>, usage: &Usage, allowed: &[u64], sampler: &mut Sampler) -> Result<Self, Failure> {
        let dataset = group.members[0];
        let (own, pipelines) = (&dataset.storage, pipelines(&dataset.storage.filters, dataset.element_size, allowed));
        let filtered = Vec::from_iter(pipelines.iter().filter(|pipeline| !pipeline.is_empty()).cloned());
        let own_sample = match &own.filters[..] {
            [] => None,
            // A filter that loses something cannot be sampled, and is taken to be as slow as deflate.
            _ => sampler(dataset, &own.chunk, std::slice::from_ref(&own.filters))?[0]
                .or(Some(Sample { stored_share: 0.5, seconds_per_byte: 4e-9 })),
        };
        let costs = Costs::new(&group, Layout { chunk: &own.chunk, filters: own_sample }, usage);
        let mut readers = Vec::from_iter(group.readers());
        readers.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        let shapes = Shapes::new(dataset, &Vec::from_iter(readers.into_iter().map(habit_of)));
        let mut others = Vec::new();
        if filtered.len() < pipelines.len() {
            let unchunked = (!dataset.needs_chunks).then(Vec::new);
            let all =
                costs.shortlist(&shapes, None, &usage.runs).into_iter().chain([own.chunk.clone()]).chain(unchunked);
            others.extend(all.map(|chunk| costs.candidate(Storage { chunk, filters: Vec::new() }, None)));
        }
        let tried =
            (!filtered.is_empty()).then(|| costs.shortlist(&shapes, own_sample.or(Some(UNFILTERED)), &usage.runs));
        for chunk in IndexSet::<_>::from_iter(tried.into_iter().flatten().chain(own_sample.map(|_| own.chunk.clone())))
        {
            let lossless =
                sampler(dataset, &chunk, &filtered)?.into_iter().zip(&filtered).filter(|(sample, _)| sample.is_some());
            others.extend(lossless.map(|(sample, filters)| {
                costs.candidate(Storage { chunk: chunk.clone(), filters: filters.clone() }, sample)
            }));
        }
        others.retain(|other| other.storage != *own);
        let own = costs.candidate(own.clone(), own_sample);
        Ok(Study { group, own, others })
    }

    /// Reading it whole, in the pieces that it had, and by lines and slices along each dimension.
    fn slower_under(&self, chosen: &Candidate) -> Vec<SlowerAccess> {
        let (dataset, extent) = (self.group.members[0], &self.group.members[0].extent);
        let along = |axis: usize, is_line: bool| {
            Vec::from_iter(
                extent.iter().enumerate().map(|(other, &all)| if (other == axis) == is_line { all } else { 1 }),
            )
        };
        let cuts =
            [false, true].into_iter().flat_map(|is_line| (0..extent.len()).map(move |axis| along(axis, is_line)));
        let judged = |selection: Vec<u64>| {
            let access = Access::once(dataset, &selection);
            let [old, new] = [&self.own, chosen]
                .map(|one| access.seconds(Layout { chunk: &one.storage.chunk, filters: one.sample }));
            SlowerAccess { selection, slowdown: new / old }
        };
        let all = IndexSet::<_>::from_iter([extent.clone(), own_unit(dataset)].into_iter().chain(cuts));
        let mut slower = Vec::from_iter(all.into_iter().map(judged).filter(|one| one.slowdown >= NOTABLE_SLOWDOWN));
        slower.sort_by(|a, b| b.slowdown.total_cmp(&a.slowdown));
        slower.truncate(MOST_SLOWER);
        slower
    }

    pub fn new_layouts(&self, chosen: &Candidate) -> Vec<NewLayout> {
        let (old, new, first) = (&self.own.storage, &chosen.storage, self.group.members[0]);
        let binding: Binding = self.group.reads[0].0[0].binding;
        let (slower, source_arguments) = (self.slower_under(chosen), binding.storage(old, new));
        let mut picture =
            self.group.readers().next().and_then(|reader| picture_of(&first.extent, &new.chunk, &reader.selections));
        let layout = |dataset: &&Dataset| NewLayout {
            name: dataset.name.clone(),
            shape: dataset.extent.clone(),
            old_chunk: old.chunk.clone(),
            chunk: new.chunk.clone(),
            old_filters: old.filters.iter().map(Filter::label).collect(),
            filters: new.filters.iter().map(Filter::label).collect(),
            source_arguments: source_arguments.clone(),
            slower: slower.clone(),
            picture: picture.take(),
        };
        self.group.members.iter().map(layout).collect()
    }
}

impl Group<'_> {
    fn readers(&self) -> impl Iterator<Item = &Reader> {
        self.reads.values().flat_map(|(all, _)| all).flat_map(|reads| &reads.readers)
    }
}
