//! The costliest datasets and the codec, as facts. Datasets that are stored and used alike count as one.

use super::account::{Account, DatasetSum, one_line};
use super::binding::Binding;
use super::explanation::layout_name;
use super::prospects::{BULK_SECONDS_PER_BYTE, MOST_MEMORY, NANOSECOND, TRANSFER_SECONDS, library_seconds, seconds};
use super::reuse::Lifetime;
use super::totals::Totals;
use crate::chunk_facts::{repack_command, shape_text};
use crate::chunks::slots_for;
use indexmap::IndexMap;
use proftune_rules::Fact;
use proftune_wire::calls::{Costs, Counters, DEFLATE, Datatype, Description, Filter, Preparation};

const MOST_GROUPS: usize = 8;
/// A chunk cache to try where the chunks are not known.
const LARGE_CACHE: u64 = 64 << 20;
/// Deflate's own time is much the same at the lowest levels, and this one compresses best among them.
const FAST_LEVEL: u64 = 4;
/// What zlib takes at that level, for each byte that goes in and each that comes out.
const FAST_LEVEL_SECONDS: [f64; 2] = [7.0 * NANOSECOND, 25.0 * NANOSECOND];

/// Datasets with one layout and one site.
pub struct Group {
    /// Their places, the costliest first. The sum has that one's shape and sites.
    pub members: Vec<usize>,
    pub sum: DatasetSum,
    file_reopens: u64,
    is_parallel: bool,
    /// Most of its file's time goes to flushes, which no replay of selections shows.
    is_flushed_often: bool,
}

pub fn preparation_seconds(preparation: Preparation, binding: Binding) -> f64 {
    seconds(preparation.call_nanos) + if binding.is_heavy() { seconds(preparation.gap_nanos) } else { 0.0 }
}

impl DatasetSum {
    pub fn transfers(&self) -> f64 {
        self.counters.reads as f64 + self.counters.writes as f64
    }

    pub fn bytes_wanted(&self) -> f64 {
        self.counters.bytes_read as f64 + self.counters.bytes_written as f64
    }

    /// Values of variable length are selected by their references, and only the storage shows their size.
    pub fn hidden_bytes(&self) -> f64 {
        let is_variable =
            self.description.as_ref().is_some_and(|known| known.stored_type.class == Datatype::VARIABLE_LENGTH);
        if is_variable { self.counters.costs.raw_bytes as f64 } else { 0.0 }
    }

    fn is_mostly_written(&self) -> bool {
        let (counters, costs) = (&self.counters, &self.counters.costs);
        if costs.codec_nanos() > 0 {
            costs.encoded_bytes >= costs.decoded_bytes
        } else {
            counters.writes > counters.reads
        }
    }

    pub fn preparation_seconds(&self) -> f64 {
        preparation_seconds(self.counters.preparation, self.transfer_site.binding)
    }

    /// What its transfers take, with their preparation and without the codec.
    pub fn handling_seconds(&self) -> f64 {
        self.preparation_seconds() + library_seconds(&self.counters) + seconds(self.counters.costs.storage_nanos)
    }

    /// What a cache with this lifetime would save, if a good part of that needs so long a life.
    pub fn saved_by_keeping(&self, lifetime: Lifetime) -> f64 {
        let [shorter, own] =
            [lifetime as usize - 1, lifetime as usize].map(|place| self.prospects.caches[place].seconds);
        if own - shorter >= 0.3 * own { own } else { 0.0 }
    }

    /// The setting that such a cache needs, unless the dataset's own is large enough.
    pub fn cache_cure(&self, lifetime: Lifetime) -> Option<String> {
        let (cache, own) = (self.prospects.caches[lifetime as usize], self.description.as_ref()?);
        let is_too_small =
            cache.chunks.saturating_mul(own.chunk_bytes()) > own.cache_bytes || cache.chunks > own.cache_slots / 2;
        is_too_small
            .then(|| self.transfer_site.binding.chunk_cache(cache.bytes.max(own.cache_bytes), slots_for(cache.chunks)))
    }

    /// What it takes to move this many bytes in large transfers. Those that it did not move may need decoding too.
    fn bulk_seconds(&self, bytes: f64) -> f64 {
        let (costs, moved) = (&self.counters.costs, self.counters.costs.bytes_moved().max(1) as f64);
        (bytes + 2.0 * self.hidden_bytes()) * BULK_SECONDS_PER_BYTE
            + seconds(costs.codec_nanos()) * (bytes / moved - 1.0).max(0.0)
    }

    fn saved_by_batching(&self) -> f64 {
        let (range, wanted) = (self.prospects.range_bytes, self.bytes_wanted());
        // A writer can gather only what it writes, and a reader needs room for all that it picks from.
        let is_possible = range <= 4.0 * wanted || self.counters.writes == 0 && range <= MOST_MEMORY as f64;
        let bytes = if self.counters.writes > 0 { wanted } else { range };
        if is_possible && range > 0.0 { self.handling_seconds() - self.bulk_seconds(bytes) } else { 0.0 }
    }

    fn saved_by_enclosing(&self) -> f64 {
        let enclosing = self.prospects.enclosing_bytes;
        let is_possible = enclosing > 0.0 && enclosing / self.transfers() <= MOST_MEMORY as f64;
        let least = self.bulk_seconds(enclosing)
            + self.bytes_wanted() * BULK_SECONDS_PER_BYTE
            + self.transfers() * TRANSFER_SECONDS;
        if is_possible { self.handling_seconds() - least } else { 0.0 }
    }

    /// The library's time beyond what its calls, its chunks and the first touch of a buffer explain.
    fn converting_seconds(&self) -> f64 {
        let calls = (self.transfers() + self.prospects.chunks_visited) * TRANSFER_SECONDS;
        library_seconds(&self.counters) - calls - self.bytes_wanted() * BULK_SECONDS_PER_BYTE / 2.0
    }

    /// The share of its codec's time that neither a cache nor other chunks would save.
    fn needed_share(&self) -> f64 {
        let costs = &self.counters.costs;
        if self.prospects.chunks_visited == 0.0 && self.bytes_wanted() > 0.0 {
            return (self.bytes_wanted() / costs.bytes_moved() as f64).min(1.0);
        }
        let is_wasteful = costs.bytes_moved() as f64 >= 3.0 * self.bytes_wanted();
        let avoidable = self.prospects.caches[Lifetime::Process as usize].seconds.max(if is_wasteful {
            self.prospects.rechunking
        } else {
            0.0
        });
        (1.0 - avoidable / (seconds(costs.codec_nanos()) + seconds(costs.storage_nanos))).max(0.0)
    }
}

fn groups_of(account: &Account) -> Vec<Group> {
    let mut order = Vec::from_iter(account.datasets.iter().enumerate().filter(|(_, (_, sum))| sum.transfers() > 0.0));
    order.sort_by_key(|(_, (_, sum))| std::cmp::Reverse(sum.counters.nanos));
    let mut groups = IndexMap::<_, Group>::new();
    for (place, ((file, _), sum)) in order {
        let file = &account.files[*file];
        let fresh = || Group {
            members: Vec::new(),
            sum: sum.clone(),
            file_reopens: 0,
            is_parallel: file.counters.is_parallel > 0,
            is_flushed_often: file.counters.flushes >= 50 && file.counters.flush_nanos > file.counters.nanos / 2,
        };
        let group = groups
            .entry((&sum.transfer_site.location, &sum.description, sum.counters.writes > 0))
            .or_insert_with(fresh);
        if !group.members.is_empty() {
            group.sum.counters.add(&sum.counters);
            group.sum.prospects.add(&sum.prospects);
            (group.sum.reopens, group.sum.growth) =
                (group.sum.reopens.saturating_add(sum.reopens), group.sum.growth.saturating_add(sum.growth));
        }
        group.members.push(place);
        group.file_reopens = group.file_reopens.saturating_add(file.reopens);
    }
    let mut groups = Vec::from_iter(groups.into_values());
    let cost = |group: &Group| seconds(group.sum.counters.nanos) + group.sum.preparation_seconds();
    groups.sort_by(|a, b| cost(b).total_cmp(&cost(a)));
    groups
}

/// The fields that every fact about some datasets has.
fn about(kind: &str, name: &str, group: &Group, account: &Account) -> Fact {
    let (site, made) = (&group.sum.transfer_site, &group.sum.open_site);
    let is_made_here = group.sum.counters.creates > 0;
    let first = account.datasets.get_index(group.members[0]).map(|((_, name), _)| one_line(name));
    Fact::about(kind, name)
        .with("dataset", account.label(&group.members))
        .with_known("first_name", first)
        .with("at", site.in_words())
        .with("caller", site.binding.name())
        .with("is_made_here", is_made_here)
        .with("made_at", if is_made_here { made.in_words() } else { String::new() })
}

fn dataset(place: usize, group: &Group, account: &Account, totals: &Totals) -> Fact {
    let (sum, unknown) = (&group.sum, Description::default());
    let (counters, prospects, description) =
        (&sum.counters, &sum.prospects, sum.description.as_ref().unwrap_or(&unknown));
    let (binding, is_written) = (sum.transfer_site.binding, sum.is_mostly_written());
    let reopened_share = (sum.reopens as f64 / sum.transfers()).min(1.0);
    let file = account.datasets.get_index(group.members[0]).filter(|_| counters.creates == 0);
    let command = file.and_then(|((file, _), _)| repack_command(&account.files[*file].given, ""));
    let keeping = sum.saved_by_keeping(Lifetime::File) + 0.8 * reopened_share * sum.preparation_seconds();
    let one_chunk_each = seconds(counters.transfer_nanos) - 2.0 * sum.bytes_wanted() * BULK_SECONDS_PER_BYTE;
    about("io_dataset", &place.to_string(), group, account)
        .with("opened_at", sum.open_site.in_words())
        .with("layout", layout_name(description.layout))
        .with("chunk", shape_text(&description.chunk))
        .with("chunk_bytes", description.chunk_bytes())
        .with("cache_bytes", description.cache_bytes)
        .with("selection", shape_text(&prospects.selection))
        .with("better_chunk", shape_text(&prospects.better_chunk))
        .with("is_filtered", counters.costs.codec_nanos() > 0)
        .with("is_written", is_written)
        .with("is_parallel", group.is_parallel)
        .with("is_flushed_often", group.is_flushed_often)
        .with("is_converted", description.is_converted)
        .with("stored_type", binding.type_name(description.stored_type))
        .with("memory_type", binding.type_name(description.memory_type))
        .with("datasets", if counters.is_series > 0 { counters.opens } else { group.members.len() as u64 })
        .with("opens", counters.opens)
        .with("reopens", sum.reopens)
        .with("file_reopens", group.file_reopens)
        .with("transfers", sum.transfers())
        .with("collective_transfers", counters.collective_transfers)
        .with("blocks", prospects.blocks)
        .with("chunks_visited", prospects.chunks_visited)
        .with("storage_calls", counters.costs.raw_calls)
        .with("bytes_wanted", sum.bytes_wanted())
        .with(
            "bytes_moved",
            counters.costs.decoded_bytes.max(counters.costs.encoded_bytes).max(counters.costs.raw_bytes),
        )
        .with("seconds", seconds(counters.nanos))
        .with("handling_seconds", sum.handling_seconds())
        .with("growth", sum.growth)
        .with("cache_gain", totals.gain(prospects.caches[Lifetime::Dataset as usize].seconds))
        .with_known("cache_cure", sum.cache_cure(Lifetime::Dataset))
        .with("large_cache_cure", binding.chunk_cache(LARGE_CACHE, slots_for(LARGE_CACHE >> 16)))
        .with("keeping_gain", totals.gain(binding.open_dataset_once().map_or(0.0, |_| keeping)))
        .with_known("keeping_cure", binding.open_dataset_once())
        .with_known(
            "keeping_cache_cure",
            sum.cache_cure(Lifetime::File).filter(|_| sum.saved_by_keeping(Lifetime::File) > 0.0),
        )
        .with("rechunking_gain", totals.gain(prospects.rechunking))
        .with("rechunking_cure", binding.chunks(&prospects.better_chunk))
        .with_known("rechunking_command", command)
        .with("batching_gain", totals.gain(sum.saved_by_batching()))
        .with("batching_cure", binding.one_transfer(is_written))
        .with("enclosing_gain", totals.gain(sum.saved_by_enclosing()))
        .with("enclosing_cure", binding.select_in_memory())
        .with("conversion_gain", totals.gain(sum.converting_seconds()))
        .with("rank_chunks_gain", totals.gain(one_chunk_each))
        .with("rank_chunks_cure", binding.chunks(&prospects.selection))
}

/// Decoding or encoding, over all datasets. `recompressed` is the share of that which only copies chunks.
fn codec(is_encoding: bool, recompressed: f64, groups: &[Group], account: &Account, totals: &Totals) -> Option<Fact> {
    let figures = |costs: &Costs| match is_encoding {
        true => (seconds(costs.encode_nanos), costs.encoded_bytes as f64),
        false => (seconds(costs.decode_nanos), costs.decoded_bytes as f64),
    };
    let each =
        || groups.iter().map(|group| (group, figures(&group.sum.counters.costs))).filter(|(_, (time, _))| *time > 0.0);
    let (first, _) = each().max_by(|a, b| a.1.0.total_cmp(&b.1.0))?;
    let filters = first.sum.description.iter().flat_map(|description| &description.filters);
    let level_of = |group: &Group| {
        let mut filters = group.sum.description.iter().flat_map(|description| &description.filters);
        filters.find(|filter| filter.number == DEFLATE)?.parameters.first().copied()
    };
    let packed_of = |group: &Group, bytes: f64| {
        bytes * group.sum.counters.costs.packed_bytes as f64 / group.sum.counters.costs.bytes_moved().max(1) as f64
    };
    let (mut time, mut needed, mut bytes, mut packed, mut above_fast_level) = (0.0, 0.0, 0.0, 0.0, 0.0);
    for (group, (own_time, own_bytes)) in each() {
        (time, bytes, packed) = (time + own_time, bytes + own_bytes, packed + packed_of(group, own_bytes));
        needed += own_time * group.sum.needed_share();
        if is_encoding && level_of(group).is_some_and(|level| level > FAST_LEVEL) {
            above_fast_level +=
                (own_time - FAST_LEVEL_SECONDS[0] * own_bytes - FAST_LEVEL_SECONDS[1] * packed_of(group, own_bytes))
                    .max(0.0);
        }
    }
    let other_way = groups.iter().map(|group| {
        let costs = &group.sum.counters.costs;
        (seconds(costs.codec_nanos()) - figures(costs).0) * group.sum.needed_share()
    });
    let lowers_level = above_fast_level >= 0.5 * time;
    let members =
        each().map(|(group, _)| group).filter(|&group| !std::ptr::eq(group, first)).flat_map(|group| &group.members);
    let fact = about("io_codec", if is_encoding { "encoding" } else { "decoding" }, first, account)
        .with("dataset", account.label(&Vec::from_iter(first.members.iter().chain(members).copied())))
        .with("is_encoding", is_encoding)
        .with("filters", Vec::from_iter(filters.map(Filter::label)).join(" and "))
        .with("seconds", time)
        .with("needed_seconds", needed * (1.0 - recompressed))
        .with("other_way_seconds", other_way.sum::<f64>() * (1.0 - recompressed))
        .with("bytes", bytes)
        .with("packed_bytes", packed)
        .with_known("lower_level", lowers_level.then_some(FAST_LEVEL))
        .with("gain", totals.gain(if lowers_level { above_fast_level } else { time - bytes * BULK_SECONDS_PER_BYTE }))
        .with("cure", first.sum.transfer_site.binding.compression(if lowers_level { FAST_LEVEL } else { 0 }));
    Some(fact)
}

fn recompression(
    all: &Costs,
    [decoded, encoded]: [f64; 2],
    groups: &[Group],
    account: &Account,
    totals: &Totals,
) -> Option<Fact> {
    let copied = |group: &&Group| group.sum.counters.costs.recompressed_bytes;
    let first = groups.iter().max_by_key(copied).filter(|group| copied(group) > 0)?;
    let time = decoded * seconds(all.decode_nanos) + encoded * seconds(all.encode_nanos);
    let fact = about("io_recompression", "all", first, account)
        .with("bytes", all.recompressed_bytes)
        .with("seconds", time)
        .with("gain", totals.gain(time))
        .with("cure", first.sum.transfer_site.binding.copy_chunks());
    Some(fact)
}

pub fn facts(account: &Account, totals: &Totals) -> Vec<Fact> {
    let (groups, mut all) = (groups_of(account), Costs::default());
    groups.iter().for_each(|group| all.add(&group.sum.counters.costs));
    let shares = [all.decoded_bytes, all.encoded_bytes]
        .map(|bytes| (all.recompressed_bytes as f64 / bytes.max(1) as f64).min(1.0));
    let datasets =
        groups.iter().take(MOST_GROUPS).enumerate().map(|(place, group)| dataset(place, group, account, totals));
    let others = [
        codec(false, shares[0], &groups, account, totals),
        codec(true, shares[1], &groups, account, totals),
        recompression(&all, shares, &groups, account, totals),
    ];
    datasets.chain(others.into_iter().flatten()).collect()
}
