//! Why the program's cache served it badly, or why it cannot do better.

use crate::advice::Advice;
use crate::cache::config::{INCR_OFF, LARGEST_SIZE};
use crate::cache::model::{ClosedCache, cost};
use crate::cache::search::Outcome;
use crate::cache::{EntryKind, KindCounts};
use crate::units::{count, size};

const CACHE: &str = "metadata cache";

/// What entries of a type are to the user.
fn plural(kind: EntryKind) -> String {
    let purpose = match kind.number() {
        0 => " (the index of a group or of a dataset's chunks)",
        1..=3 => " (the members of groups)",
        4 => " (variable-length data)",
        5 | 6 => " (of datasets and groups, with their attributes)",
        7..=12 => " (links, attributes or chunk indexes)",
        17..=24 => " (the index of a dataset's chunks)",
        _ => "",
    };
    format!("{}{purpose}", kind.plural())
}

fn counts(outcome: &Outcome, kind: EntryKind) -> KindCounts {
    outcome.totals.ledger.by_kind[kind.index()]
}

fn highest(score: impl Fn(EntryKind) -> f64) -> EntryKind {
    EntryKind::all().max_by(|&a, &b| score(a).total_cmp(&score(b))).unwrap_or_default()
}

pub fn main_cause(before: &Outcome, after: &Outcome, over_budget: bool) -> Advice {
    let (old, new) = (&before.prediction, &after.prediction);
    if over_budget || new.resident_bytes < old.resident_bytes && new.bytes_read * 10 > old.bytes_read * 9 {
        return holds_too_much(before, after, over_budget);
    }
    let seconds = |outcome, kind| cost::kind_seconds(kind, &counts(outcome, kind));
    let kind = highest(|kind| seconds(before, kind) - seconds(after, kind));
    let counts = counts(before, kind);
    let evidence = [
        ("reloads", counts.reloads as f64),
        ("bytes_reloaded", counts.bytes_reloaded as f64),
        ("writes", counts.writes as f64),
        ("largest_entry", counts.largest_reloaded as f64),
    ];
    let cache = before.totals.costliest.as_deref();
    let max_size = cache.map_or(0, |cache| cache.config.max_size as u64);
    if counts.largest_reloaded > max_size / 2 {
        let message = format!(
            "A {} of {} does not stay in a cache whose max_size is {}, so it was read again {} times: {} in all.",
            kind.name(),
            size(counts.largest_reloaded),
            size(max_size),
            count(counts.reloads),
            size(counts.bytes_reloaded)
        );
        return Advice::new("cache_entry_too_large", kind.name(), message, &evidence);
    }
    let waste = match counts.reloads {
        0 => format!("are written {} times, as they are pushed out while still in use", count(counts.writes)),
        reloads => {
            format!("were evicted and read again {} times, {} in all", count(reloads), size(counts.bytes_reloaded))
        }
    };
    let message =
        format!("The cache thrashes: {} {waste}. {}", plural(kind), cache.map(why_not_larger).unwrap_or_default());
    Advice::new("cache_too_small", kind.name(), message, &evidence)
}

fn why_not_larger(cache: &ClosedCache) -> String {
    let (config, growth) = (&cache.config, cache.ledger.growth);
    let reached = size(growth.peak_limit);
    let hit_rate = 1.0 - cache.ledger.misses as f64 / cache.ledger.accesses.max(1) as f64;
    if config.min_size == config.max_size {
        format!("It could not grow, because min_size and max_size are both {reached}.")
    } else if growth.peak_limit >= config.max_size as u64 {
        format!("It stopped growing at its max_size of {reached}.")
    } else if config.incr_mode == INCR_OFF {
        format!("It stayed at {reached}, because incr_mode is off.")
    } else if growth.epochs <= growth.grew + 1 && growth.hit_rate_was_enough == 0 {
        format!(
            "It reached only {reached}, because HDF5 grows it once an epoch ({} accesses) and this file had {} accesses.",
            count(config.epoch_length as u64),
            count(cache.ledger.accesses)
        )
    } else if growth.hit_rate_was_enough > 0 {
        format!(
            "It stopped at {reached}, because HDF5 grows it only while the hit rate is under {:.0}%, and cheap hits held that at {:.1}% overall.",
            config.lower_hr_threshold * 100.0,
            hit_rate * 100.0
        )
    } else {
        format!("It grew a step each epoch, and had reached only {reached} by the end.")
    }
}

fn holds_too_much(before: &Outcome, after: &Outcome, over_budget: bool) -> Advice {
    let kind = highest(|kind| cost::typical_footprint(kind, &counts(before, kind)));
    let (memory, open) = (before.prediction.resident_bytes, before.totals.most_open);
    let holder =
        if open > 1 { format!("The caches of {open} files open at once take") } else { "The cache takes".into() };
    let verdict = match over_budget {
        true => "That is more than the memory allowed.",
        false if after.prediction.misses * 100 <= before.prediction.misses * 101 => {
            "A smaller cache needs no more reads."
        }
        false => "Keeping them costs more than reading some of them again.",
    };
    let message = format!(
        "{holder} about {} of memory, mostly {}, which are larger in memory than in the file. {verdict}",
        size(memory),
        plural(kind)
    );
    let evidence = [
        ("resident_bytes", memory as f64),
        ("open_files", open as f64),
        ("peak_size", before.totals.ledger.peak_size as f64),
    ];
    Advice::new("cache_too_large", kind.name(), message, &evidence)
}

pub fn already_right(before: &Outcome) -> Advice {
    let (total, reads) = (before.totals.ledger.total(), before.prediction.reads);
    let metadata_reads = before.totals.reads();
    let mut message = "The metadata cache already suits this program: ".to_owned();
    message += &match total.reloads {
        0 => "no entry is read twice, and it takes little memory.".into(),
        reloads => format!("saving its {} repeated reads, or its memory, would gain too little.", count(reloads)),
    };
    if reads >= 1000 && reads > metadata_reads * 20 {
        message += &format!(
            " Only {} of {} reads are of metadata; if a chunked dataset is slow, look at its chunk cache (H5Pset_chunk_cache).",
            count(metadata_reads),
            count(reads)
        );
    }
    let evidence = [("misses", total.misses as f64), ("reloads", total.reloads as f64), ("reads", reads as f64)];
    Advice::new("cache_already_right", CACHE, message, &evidence)
}

/// A group in the old format keeps all its names in one entry, which doubles as it fills.
pub fn beyond_any_setting(before: &Outcome) -> Option<Advice> {
    let heap = counts(before, EntryKind::LOCAL_HEAP).largest_reloaded;
    let outlook = match heap {
        _ if heap < LARGEST_SIZE as u64 / 8 => return None,
        _ if heap > LARGEST_SIZE as u64 => ", and is past the 128 MiB that any setting can hold",
        _ if heap > LARGEST_SIZE as u64 / 2 => ", and its next doubling is past the 128 MiB that any setting can hold",
        _ => ", and doubles as the group grows",
    };
    let message = format!(
        "A group's names are all in one heap of {}{outlook}. Writing the file in the latest format \
         (H5Pset_libver_bounds) cures this for good, and so do narrower groups.",
        size(heap)
    );
    Some(Advice::new(
        "group_needs_latest_format",
        EntryKind::LOCAL_HEAP.name(),
        message,
        &[("largest_entry", heap as f64)],
    ))
}
