//! The run, its memory and its ranks, as facts.

use super::MemoryUse;
use super::account::{Account, Place, Process, one_line};
use super::prospects::{NANOSECOND, seconds};
use super::totals::Totals;
use crate::chunks::slots_for;
use proftune_base::numeric::median;
use proftune_base::units::counted;
use proftune_rules::Fact;
use std::collections::BTreeMap;

/// A dataspace with a selection takes about this much. Most other objects are no smaller.
const IDENTIFIER_BYTES: u64 = 1800;
/// What the kernel takes to give a process a byte of new memory, and to take it back, at most.
const MOST_SECONDS_PER_NEW_BYTE: f64 = 2.0 * NANOSECOND;

impl Place {
    /// The words that name it in a sentence, with a space before them. There are none if it is not known.
    pub fn in_words(&self) -> String {
        match &self.location[..] {
            location if location.is_empty() || self.binding.is_tool() && !self.has_line => String::new(),
            location => format!(" {} {location}", if self.has_line { "at" } else { "in" }),
        }
    }
}

impl Account {
    /// The first of some datasets, and how many more there are.
    pub fn label(&self, datasets: &[usize]) -> String {
        let Some(((file, name), _)) = datasets.first().and_then(|&first| self.datasets.get_index(first)) else {
            return String::new();
        };
        let name = if matches!(&name[..], b"" | b"*") { "a dataset with no name".into() } else { one_line(name) };
        let others = if datasets.len() > 1 {
            format!(" (and {})", counted(datasets.len() as u64 - 1, "similar dataset"))
        } else {
            String::new()
        };
        format!("{name} in {}{others}", one_line(&self.files[*file].given))
    }

    fn largest_process(&self) -> Option<&Process> {
        self.processes.iter().max_by_key(|process| process.counters.peak_resident)
    }
}

/// Each part is an estimate, so it gets no more than the ones before it have left.
pub fn memory_use(account: &Account) -> MemoryUse {
    let Some(Process { counters, leak, transfer_growth, .. }) = account.largest_process() else {
        return MemoryUse::default();
    };
    let mut left = counters.peak_resident.saturating_sub(counters.starting_resident);
    let mut take = |bytes: u64| {
        let taken = bytes.min(left);
        left -= taken;
        taken
    };
    let (chunk_caches, identifiers) =
        (take(counters.chunk_cache_bytes), take(leak.count.saturating_mul(IDENTIFIER_BYTES)));
    // Leaked identifiers make the peak rise in all kinds of call.
    let transfers = take(transfer_growth.saturating_sub(identifiers));
    let metadata = take(counters.growth_in_other_calls.saturating_sub(identifiers));
    MemoryUse { peak: counters.peak_resident, chunk_caches, transfers, metadata, identifiers }
}

fn run(account: &Account, totals: &Totals, memory: &MemoryUse) -> Fact {
    let (time, sites) = (totals.time, || account.sites.values());
    let site = sites().max_by_key(|(counters, _)| counters.nanos).map(|(_, place)| place);
    let dataset =
        account.datasets.values().enumerate().max_by_key(|(_, sum)| sum.counters.nanos).map(|(place, _)| place);
    Fact::new("io_run", "io_run")
        .with("wall", totals.wall)
        .with("seconds", time.total())
        .with("codec", time.codec)
        .with("storage", time.storage)
        .with("library", time.library)
        .with("outside", time.outside)
        .with("hdf5_gain", totals.gain(time.in_hdf5()))
        .with("processes", account.processes.len())
        .with("flushes", account.files.values().map(|file| file.counters.flushes as f64).sum::<f64>())
        .with("peak_memory", memory.peak)
        .with("metadata_calls", sites().map(|(counters, _)| counters.costs.metadata_calls as f64).sum::<f64>())
        .with("at", site.map(|place| place.in_words()).unwrap_or_default())
        .with_known("function", site.map(|place| &*place.function))
        .with_known("caller", site.map(|place| place.binding.name()))
        .with_known("dataset", dataset.map(|place| account.label(&[place])))
        .with("is_tuned", false)
        .with("tuned_gain", 0.0)
        .with("is_cache_judged", false)
}

fn idle_caches(account: &Account, memory: &MemoryUse) -> Option<Fact> {
    let process = account.largest_process()?;
    let (idle, first) = (&process.idle_caches, &account.datasets[*process.idle_caches.datasets.first()?]);
    let (enough, description) = (idle.enough.next_multiple_of(1 << 20), first.description.as_ref()?);
    let fact = Fact::new("io_idle_caches", "io_idle_caches")
        .with("dataset", account.label(&idle.datasets))
        .with("at", first.transfer_site.in_words())
        .with("bytes", memory.chunk_caches)
        .with("gain_bytes", idle.share * memory.chunk_caches as f64)
        .with("enough", enough)
        .with(
            "cure",
            first.transfer_site.binding.chunk_cache(enough, slots_for(enough / description.chunk_bytes().max(1))),
        );
    Some(fact)
}

fn leak(account: &Account, totals: &Totals, memory: &MemoryUse) -> Option<Fact> {
    let worst = account.processes.iter().max_by_key(|process| process.leak.count)?;
    let (first, sites) = (worst.leak.sites.first()?, &worst.leak.sites);
    let saved = |process: &Process| {
        let new_pages = process.leak.count as f64 * IDENTIFIER_BYTES as f64 * MOST_SECONDS_PER_NEW_BYTE;
        process.leak.closing_seconds
            + (seconds(process.counters.system_nanos) - process.time.storage).min(new_pages).max(0.0)
    };
    let mut closings = Vec::from_iter(sites.iter().map(|site| site.binding.closing(&site.function)));
    closings.dedup();
    let makers = Vec::from_iter(sites.iter().map(|site| format!("{}{}", site.function, site.in_words())));
    let fact = Fact::new("io_leak", "io_leak")
        .with("count", worst.leak.count)
        .with("site", &*first.location)
        .with("makers", makers.join(" and "))
        .with_known("dataset", worst.costliest_dataset.map(|place| account.label(&[place])))
        .with("bytes", memory.identifiers)
        .with("gain", totals.gain(account.processes.iter().map(saved).sum()))
        .with("cure", closings.join(" and "));
    Some(fact)
}

/// The rank with the most of a figure.
fn slowest_rank(account: &Account, cause: &str, figure: impl Fn(&Process) -> f64) -> Option<Fact> {
    let mut ranks = BTreeMap::<u32, (f64, &Process)>::new();
    for (rank, process) in account.processes.iter().filter_map(|process| Some((process.rank?, process))) {
        ranks.entry(rank).or_insert((0.0, process)).0 += figure(process);
    }
    let rank = *ranks.iter().filter(|_| ranks.len() > 1).max_by(|a, b| a.1.0.total_cmp(&b.1.0))?.0;
    let (own, process) = ranks.remove(&rank)?;
    let usual = |figure: &dyn Fn(&(f64, &Process)) -> f64| median(&Vec::from_iter(ranks.values().map(figure)));
    let bytes =
        |process: &Process| process.functions.values().map(|counters| counters.bytes_wanted as f64).sum::<f64>();
    let calls =
        |process: &Process| process.functions.values().map(|counters| counters.costs.raw_calls as f64).sum::<f64>();
    let dataset = process.costliest_dataset?;
    let fact = Fact::about("io_rank", cause)
        .with("cause", cause)
        .with("rank", u64::from(rank))
        .with("host", &*process.host)
        .with("seconds", own)
        .with("others_seconds", usual(&|other| other.0))
        .with("next_seconds", ranks.values().map(|other| other.0).fold(0.0, f64::max))
        .with("bytes", bytes(process))
        .with("others_bytes", usual(&|other| bytes(other.1)))
        .with("storage", process.time.storage)
        .with("storage_calls", calls(process))
        .with("others_storage_calls", usual(&|other| calls(other.1)))
        .with("dataset", account.label(&[dataset]))
        .with("at", account.datasets[dataset].transfer_site.in_words());
    Some(fact)
}

pub fn facts(account: &Account, totals: &Totals, memory: &MemoryUse) -> impl Iterator<Item = Fact> {
    // In a collective transfer, a few ranks may be chosen to write for all.
    let all_store =
        account.processes.iter().all(|process| process.rank.is_none() || process.collective_storage_seconds > 0.0);
    let transferring = |process: &Process| {
        process.independent_seconds + if all_store { process.collective_storage_seconds } else { 0.0 }
    };
    let facts = [
        Some(run(account, totals, memory)),
        idle_caches(account, memory),
        leak(account, totals, memory),
        slowest_rank(account, "transfers", transferring),
        slowest_rank(account, "late", |process| seconds(process.counters.gaps_until_last_transfer)),
    ];
    facts.into_iter().flatten()
}
