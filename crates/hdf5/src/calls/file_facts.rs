//! What is done to files as a whole, as facts: opening and flushing them, and their many small objects and attributes.

use super::account::{Account, DatasetSum, FileSum, Place, one_line};
use super::binding::Binding;
use super::dataset_facts::preparation_seconds;
use super::prospects::{BULK_SECONDS_PER_BYTE, seconds};
use super::reuse::Lifetime;
use super::totals::Totals;
use indexmap::IndexMap;
use proftune_base::units::counted;
use proftune_rules::Fact;
use proftune_wire::calls::{AttributeCounters, Counters, FileCounters};

const MOST_GROUPS: usize = 4;
/// Opening a smaller dataset takes longer than moving its data.
const SMALL_DATASET: f64 = 65536.0;

/// The files that one site opens.
#[derive(Default)]
struct Group<'a> {
    /// The costliest comes first.
    members: Vec<&'a FileSum>,
    counters: FileCounters,
    reopens: u64,
    is_written: bool,
    /// What their datasets would save by staying open, and the one that would save most.
    keeping_seconds: f64,
    costliest: Option<(f64, usize, &'a DatasetSum)>,
}

fn label(files: &[&FileSum]) -> String {
    let others = if files.len() > 1 {
        format!(" (and {})", counted(files.len() as u64 - 1, "similar file"))
    } else {
        String::new()
    };
    one_line(&files[0].given) + &others
}

fn groups_of(account: &Account) -> Vec<Group<'_>> {
    let mut groups = IndexMap::<&str, Group>::new();
    for file in account.files.values() {
        let group = groups.entry(&file.open_site.location).or_default();
        group.members.push(file);
        group.counters.add(&file.counters);
        group.reopens = group.reopens.saturating_add(file.reopens);
    }
    for (place, ((file, _), sum)) in account.datasets.iter().enumerate() {
        let group = &mut groups[&*account.files[*file].open_site.location];
        // A dataset that is opened no more often than its file is reopened because of that.
        let share = sum.reopens.min(account.files[*file].reopens) as f64 / sum.counters.opens.max(1) as f64;
        let reopening = share * seconds(sum.counters.preparation.call_nanos);
        let saved = reopening + sum.saved_by_keeping(Lifetime::Process);
        group.is_written |= sum.counters.writes > 0;
        group.keeping_seconds += saved;
        group.costliest = group.costliest.filter(|costliest| costliest.0 >= saved).or(Some((saved, place, sum)));
    }
    let mut groups = Vec::from_iter(groups.into_values());
    groups.iter_mut().for_each(|group| group.members.sort_by_key(|file| std::cmp::Reverse(file.counters.nanos)));
    groups.sort_by_key(|group| std::cmp::Reverse(group.counters.nanos));
    groups
}

/// The part of the work between the last transfer before a close and the first after it that staying open would save.
fn reopening_seconds(group: &Group) -> f64 {
    let (mut work, binding) = (group.counters.reopening, group.members[0].open_site.binding);
    // Opening takes h5py about as long as it takes HDF5. Any more is the work of whatever calls h5py.
    if binding == Binding::H5py {
        work.gap_nanos = work.gap_nanos.min(work.call_nanos);
    }
    // What a close writes would have to be written later.
    preparation_seconds(work, binding) * if group.is_written { 0.5 } else { 1.0 }
}

fn file(place: usize, group: &Group, account: &Account, totals: &Totals) -> Fact {
    let (first, counters) = (group.members[0], &group.counters);
    let reopening = reopening_seconds(group);
    let cached = group.costliest.filter(|(saved, _, sum)| sum.saved_by_keeping(Lifetime::Process) > 0.5 * saved);
    let cached = cached.filter(|_| group.keeping_seconds > 0.1 * reopening);
    Fact::about("io_file", &place.to_string())
        .with("file", label(&group.members))
        .with("path", one_line(&first.given))
        .with("at", first.open_site.in_words())
        .with("caller", first.open_site.binding.name())
        .with("files", group.members.len())
        .with("opens", counters.opens)
        .with("reopens", group.reopens)
        .with("reopening_seconds", reopening)
        .with("keeping_gain", totals.gain(reopening + group.keeping_seconds))
        .with("keeping_cure", first.open_site.binding.open_file_once())
        .with_known("cached_dataset", cached.map(|(_, place, _)| account.label(&[place])))
        .with_known("cache_cure", cached.and_then(|(_, _, sum)| sum.cache_cure(Lifetime::Process)))
        .with("flushes", counters.flushes)
        .with("flushed_at", first.flush_site.in_words())
        .with("flush_seconds", seconds(counters.flush_nanos))
        .with("flush_gain", totals.gain(0.9 * seconds(counters.flush_nanos)))
}

fn small_objects(account: &Account, totals: &Totals) -> Option<Fact> {
    let (mut count, mut bytes, mut time, mut is_written) = (0.0, 0.0, 0.0, false);
    let (mut sites, mut files) = (IndexMap::<&str, (f64, &Place, usize)>::new(), IndexMap::<usize, f64>::new());
    for (place, ((file, _), sum)) in account.datasets.iter().enumerate() {
        let members = if sum.counters.is_series > 0 { sum.transfers().min(sum.counters.opens as f64) } else { 1.0 };
        let each = (sum.bytes_wanted() + sum.hidden_bytes()) / sum.transfers().max(1.0);
        if sum.transfers() > 0.0 && sum.transfers() <= 16.0 * members && each <= SMALL_DATASET {
            (count, bytes, time) = (count + members, bytes + sum.bytes_wanted(), time + sum.handling_seconds());
            is_written |= sum.counters.creates > 0;
            sites.entry(&sum.transfer_site.location).or_insert((0.0, &sum.transfer_site, place)).0 +=
                sum.handling_seconds();
            *files.entry(*file).or_default() += members;
        }
    }
    let (_, site, example) = sites.into_values().max_by(|a, b| a.0.total_cmp(&b.0))?;
    // Files that hold only a few small datasets would be merged too.
    let small_files =
        files.iter().filter(|&(&file, &members)| members <= 16.0 * account.files[file].counters.opens as f64);
    let opening = |file: &FileSum| preparation_seconds(file.counters.opening, file.open_site.binding);
    let time = time + small_files.map(|(&file, _)| opening(&account.files[file])).sum::<f64>();
    let fact = Fact::new("io_small_objects", "io_small_objects")
        .with("dataset", account.label(&[example]))
        .with("at", site.in_words())
        .with("caller", site.binding.name())
        .with("is_written", is_written)
        .with("datasets", count)
        .with("groups", files.keys().map(|&file| account.files[file].counters.groups_opened as f64).sum::<f64>())
        .with("bytes", bytes)
        .with("seconds", time)
        .with("gain", totals.gain(time - bytes * BULK_SECONDS_PER_BYTE));
    Some(fact)
}

fn attributes(account: &Account, totals: &Totals) -> Option<Fact> {
    let owners = &account.attribute_owners;
    let ((file, name), (_, site)) = owners.iter().max_by_key(|(_, (counters, _))| counters.work.call_nanos)?;
    let mut all = AttributeCounters::default();
    owners.values().for_each(|(counters, _)| all.add(counters));
    let time = preparation_seconds(all.work, site.binding);
    let fact = Fact::new("io_attributes", "io_attributes")
        .with("object", format!("{} in {}", one_line(name), one_line(&account.files[*file].given)))
        .with("at", site.in_words())
        .with("caller", site.binding.name())
        .with("objects", owners.len())
        .with("opens", all.opens)
        .with("creates", all.creates)
        .with("seconds", time)
        .with("gain", totals.gain(time));
    Some(fact)
}

pub fn facts(account: &Account, totals: &Totals) -> Vec<Fact> {
    let groups = groups_of(account);
    let files = groups.iter().take(MOST_GROUPS).enumerate().map(|(place, group)| file(place, group, account, totals));
    files.chain(small_objects(account, totals)).chain(attributes(account, totals)).collect()
}
