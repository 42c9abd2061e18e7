//! Settings that the call log points to. No model covers them, so only real runs can recommend one.

use super::account::{Account, DatasetSum, one_line, text};
use super::binding::Binding;
use super::dataset_facts::preparation_seconds;
use super::explanation::path_of;
use super::prospects::{BULK_SECONDS_PER_BYTE, seconds};
use super::totals::Totals;
use crate::chunk_facts::shape_text;
use indexmap::IndexMap;
use proftune_settings::{LARGEST_READ_BLOCK, Settings};
use proftune_wire::calls::{DEFLATE, Layout, pattern_of};
use std::cmp::Reverse;
use std::path::{Path, PathBuf};

/// A file up to the second size is read whole, and a larger one in blocks of the first.
const BLOCK_BYTES: [u64; 2] = [4 << 20, 32 << 20];
/// Larger reads take the storage's bandwidth, and no longer its latency.
const LARGEST_SMALL_READ: f64 = (256 << 10) as f64;
const FEWEST_SMALL_READS: u64 = 100;
const MOST_SHAPES: usize = 8;
/// A level to come down to, and about the share of deflate's time that that saves. The highest that is lower is tried.
const LEVELS: [(u64, f64); 3] = [(6, 0.6), (4, 0.4), (1, 0.3)];

#[derive(Clone, Debug)]
pub struct Proposal {
    pub setting: &'static str,
    pub value: String,
    /// The pattern of the datasets that it is for, unless it is for all.
    pattern: Option<String>,
    /// The wall time that it might save.
    pub gain: f64,
    /// The memory that it might add to a process.
    pub bytes: u64,
    /// What it is about, with its site.
    pub subject: String,
    /// The same as the program could do it.
    pub cure: Option<String>,
}

/// What the call log shows, before the storage's latency is known.
#[derive(Clone, Debug, Default)]
pub struct Proposals {
    measured: Vec<Proposal>,
    read_only: Option<ReadOnlyFiles>,
    raw_bytes: f64,
    least_gain: f64,
}

/// Asking for a size is slow on the storage where blocks help, so that waits until they are worth a trial.
#[derive(Clone, Debug)]
struct ReadOnlyFiles {
    /// Each file and how often it was opened, the costliest first.
    openings: Vec<(PathBuf, u64)>,
    subject: String,
    processes: u64,
    /// The wall time for each second that the processes wait.
    wall_share: f64,
}

impl Proposal {
    pub fn settings(&self) -> Settings {
        let (mut own, mut all) = (Settings::default(), Settings::default());
        own.set(self.setting, &self.value).ok();
        self.pattern
            .as_ref()
            .map_or(own.clone(), |pattern| all.add_dataset_section(pattern, &own).map(|()| all).unwrap_or_default())
    }
}

impl Proposals {
    /// Those that are worth a trial, if the run made this many reads and each waits this long.
    pub fn worth_trying(&self, reads: u64, latency: f64) -> Vec<Proposal> {
        let are_small = reads >= FEWEST_SMALL_READS && self.raw_bytes <= LARGEST_SMALL_READ * reads as f64;
        let blocks = self.read_only.as_ref().filter(|_| are_small).and_then(|files| {
            let gain = files.wall_share * reads as f64 * latency;
            (gain >= self.least_gain).then(|| files.block_reads(gain))
        });
        self.measured.iter().filter(|proposal| proposal.gain >= self.least_gain).cloned().chain(blocks).collect()
    }
}

fn subject(account: &Account, places: &[usize]) -> String {
    account.label(places) + &account.datasets[places[0]].transfer_site.in_words()
}

/// The places of the datasets for which `saving` gives any seconds, the largest first, and the sum of those.
fn savings(account: &Account, saving: impl Fn(usize, &DatasetSum) -> Option<f64>) -> Option<(Vec<usize>, f64)> {
    let each =
        account.datasets.iter().enumerate().filter_map(|(place, ((file, _), sum))| Some((place, saving(*file, sum)?)));
    let mut each = Some(Vec::from_iter(each)).filter(|each| !each.is_empty())?;
    each.sort_by(|a, b| b.1.total_cmp(&a.1));
    Some((each.iter().map(|one| one.0).collect(), each.iter().map(|one| one.1).sum()))
}

fn no_sieve(account: &Account, totals: &Totals) -> Option<Proposal> {
    let (places, saved) = savings(account, |_, sum| {
        let (moved, is_contiguous) =
            (sum.counters.costs.raw_bytes as f64, sum.description.as_ref()?.layout == Layout::Contiguous);
        (is_contiguous && moved >= 3.0 * sum.bytes_wanted())
            .then(|| seconds(sum.counters.costs.storage_nanos) * (1.0 - sum.bytes_wanted() / moved))
    })?;
    let (gain, subject) = (totals.gain(saved), subject(account, &places));
    Some(Proposal { setting: "sieve_buf_size", value: "0".into(), pattern: None, gain, bytes: 0, subject, cure: None })
}

impl ReadOnlyFiles {
    fn of(account: &Account, totals: &Totals) -> Option<Self> {
        let mut is_only_read = Vec::from_iter(account.files.values().map(|file| file.counters.is_parallel == 0));
        account.datasets.iter().for_each(|((file, _), sum)| is_only_read[*file] &= sum.counters.writes == 0);
        let files =
            account.files.iter().zip(is_only_read).filter_map(|(file, is_only_read)| is_only_read.then_some(file));
        let mut files = Vec::from_iter(files);
        files.sort_by_key(|(_, file)| Reverse(file.counters.nanos));
        Some(ReadOnlyFiles {
            subject: one_line(&files.first()?.1.given),
            openings: files.iter().map(|(path, file)| (path_of(path), file.counters.opens)).collect(),
            processes: account.processes.len().max(1) as u64,
            wall_share: totals.wall / totals.time.total().max(1e-9),
        })
    }

    fn block_reads(&self, gain: f64) -> Proposal {
        let size_of = |path: &Path| path.metadata().ok().map(|file| file.len());
        let sizes = Vec::from_iter(self.openings.iter().map(|(path, opens)| (size_of(path), *opens)));
        let whole = sizes[0].0.map_or(0, u64::next_power_of_two);
        let block = if whole <= BLOCK_BYTES[1] { whole.max(BLOCK_BYTES[0]) } else { BLOCK_BYTES[0] };
        // Each opening has blocks of its own, which outlive it. A file of unknown size may fill all the room.
        let held = sizes.iter().map(|(size, opens)| size.unwrap_or(LARGEST_READ_BLOCK).saturating_mul(*opens));
        Proposal {
            setting: "read_block_size",
            value: format!("{}MiB", block >> 20),
            pattern: None,
            gain,
            bytes: (held.fold(0, u64::saturating_add) / self.processes).min(LARGEST_READ_BLOCK),
            subject: self.subject.clone(),
            cure: None,
        }
    }
}

fn lower_level(account: &Account, totals: &Totals) -> Option<Proposal> {
    let lower = |sum: &DatasetSum| {
        let level =
            *sum.description.as_ref()?.filters.iter().find(|filter| filter.number == DEFLATE)?.parameters.first()?;
        LEVELS.into_iter().find(|&(lower, _)| lower < level && sum.counters.creates > 0)
    };
    let (places, saved) = savings(account, |_, sum| Some(lower(sum)?.1 * seconds(sum.counters.costs.encode_nanos)))?;
    let first = &account.datasets[places[0]];
    let (level, gain, subject) = (lower(first)?.0, totals.gain(saved), subject(account, &places));
    let cure = Some(first.transfer_site.binding.compression(level));
    Some(Proposal {
        setting: "max_deflate_level",
        value: level.to_string(),
        pattern: None,
        gain,
        bytes: 0,
        subject,
        cure,
    })
}

/// From version 1.8, the format keeps many attributes in a tree.
fn newer_format(account: &Account, totals: &Totals) -> Option<Proposal> {
    let made = account.attribute_owners.iter().filter(|(_, (counters, _))| counters.creates > 0);
    let saved: f64 = made.clone().map(|(_, (counters, _))| preparation_seconds(counters.work, Binding::C)).sum();
    let ((file, name), (_, site)) = made.max_by_key(|(_, (counters, _))| counters.work.call_nanos)?;
    let [name, file] = [name, &account.files[*file].given].map(|bytes| one_line(bytes));
    let (subject, cure) =
        (format!("the attributes of {name} in {file}{}", site.in_words()), site.binding.format_1_8().map(Into::into));
    Some(Proposal {
        setting: "format_version",
        value: "v18".into(),
        pattern: None,
        gain: totals.gain(0.8 * saved),
        bytes: 0,
        subject,
        cure,
    })
}

/// The chunks that suit how it is written, and the seconds that they would save.
fn better_chunk(sum: &DatasetSum, is_parallel: bool) -> Option<(&[u64], f64)> {
    let (counters, description, prospects) = (&sum.counters, sum.description.as_ref()?, &sum.prospects);
    let is_scattered = description.filters.is_empty() && counters.costs.raw_calls as f64 >= 16.0 * sum.transfers();
    let (chunk, saved) = match is_parallel {
        true if is_scattered => {
            (&prospects.selection, seconds(counters.transfer_nanos) - 2.0 * sum.bytes_wanted() * BULK_SECONDS_PER_BYTE)
        }
        true => return None,
        false => (&prospects.better_chunk, prospects.rechunking),
    };
    let is_made_here = counters.creates > 0 && counters.writes > 0;
    (is_made_here && !chunk.is_empty() && *chunk != description.chunk && saved > 0.0).then_some((chunk, saved))
}

/// A dataset's place, its better chunk, and the seconds that that would save.
type Member<'a> = (usize, &'a [u64], f64);

/// Datasets whose names differ only in their numbers share a section.
fn chunk_shapes(account: &Account, totals: &Totals) -> Vec<Proposal> {
    let writes_chunks = account.sites.values().any(|(_, site)| site.function == "H5Dwrite_chunk");
    let mut series = IndexMap::<Vec<u8>, Vec<Member>>::new();
    for (place, ((file, name), sum)) in account.datasets.iter().enumerate().filter(|_| !writes_chunks) {
        let is_literal = str::from_utf8(name).is_ok_and(|name| name.starts_with('/') && !name.contains(['[', '?']));
        if let Some((chunk, saved)) =
            better_chunk(sum, account.files[*file].counters.is_parallel > 0).filter(|_| is_literal)
        {
            series.entry(pattern_of(name)).or_default().push((place, chunk, saved));
        }
    }
    let proposal = |(pattern, mut members): (Vec<u8>, Vec<Member>)| {
        members.sort_by(|a, b| b.2.total_cmp(&a.2));
        let (places, (first, chunk, _)) = (Vec::from_iter(members.iter().map(|one| one.0)), members[0]);
        let ((_, name), sum) = account.datasets.get_index(first)?;
        Some(Proposal {
            setting: "chunk_shape",
            value: shape_text(chunk),
            pattern: Some(text(if places.len() > 1 { &pattern } else { name })),
            gain: totals.gain(members.iter().map(|one| one.2).sum()),
            bytes: 0,
            subject: subject(account, &places),
            cure: Some(sum.transfer_site.binding.chunks(chunk)),
        })
    };
    let mut all = Vec::from_iter(series.into_iter().filter_map(proposal));
    all.sort_by(|a, b| b.gain.total_cmp(&a.gain));
    all.truncate(MOST_SHAPES);
    all
}

pub fn proposals(account: &Account, totals: &Totals) -> Proposals {
    let single = [no_sieve, lower_level, newer_format].into_iter().filter_map(|propose| propose(account, totals));
    Proposals {
        measured: single.chain(chunk_shapes(account, totals)).collect(),
        read_only: ReadOnlyFiles::of(account, totals),
        raw_bytes: account.datasets.values().map(|sum| sum.counters.costs.raw_bytes as f64).sum(),
        least_gain: (0.08 * totals.wall).max(0.03),
    }
}
