//! The chunked datasets of the baseline: which cost most, and what sizes of cache they could use.

use crate::ChunkCounts;
use crate::chunks::ClosedDataset;
use crate::model::DataGrowth;
use std::collections::BTreeMap;

const MOST_NAMED: usize = 3;

/// Datasets of one name and layout may be the shards of one array.
type Series = (Vec<u8>, Vec<u64>, u32, u8);

fn series_of(closed: &ClosedDataset) -> Series {
    let dataset = &closed.dataset;
    (
        dataset.name.clone(),
        dataset.axes.iter().map(|axis| axis[0]).collect(),
        dataset.element_size,
        dataset.filter as u8,
    )
}

/// The work on one dataset, summed over all processes and all opens of its file.
pub struct DatasetTotal {
    pub sum: ClosedDataset,
    /// It tells the dataset from the others that are named.
    pub label: String,
    /// It stands for a whole series, which has too many members to name.
    is_series: bool,
}

impl DatasetTotal {
    fn new(closed: &ClosedDataset) -> Self {
        let (dataset, path, counts) = (closed.dataset.clone(), closed.path.clone(), vec![ChunkCounts::default()]);
        let label = match &dataset.name[..] {
            [] => "a dataset with no name".into(),
            name => String::from_utf8_lossy(name).into(),
        };
        DatasetTotal {
            sum: ClosedDataset { path, dataset, counts, rate: closed.rate, ..Default::default() },
            label,
            is_series: false,
        }
    }

    pub fn covers(&self, closed: &ClosedDataset) -> bool {
        let (own, other) = (&self.sum.dataset, &closed.dataset);
        let is_same = self.sum.path == closed.path && (!own.name.is_empty() || own.key == other.key);
        own.name == other.name && (is_same || self.is_series) && series_of(&self.sum) == series_of(closed)
    }

    fn add(&mut self, other: &ClosedDataset, times: u64) {
        let sum = &mut self.sum;
        sum.bytes_wanted = sum.bytes_wanted.saturating_add(other.bytes_wanted.saturating_mul(times));
        sum.bytes_touched = sum.bytes_touched.saturating_add(other.bytes_touched.saturating_mul(times));
        sum.file_opens += other.file_opens.max(1) * times;
        sum.opens += other.opens * times;
        other.counts.last().inspect(|counts| sum.counts[0].add(counts, times));
    }
}

#[derive(Default)]
pub struct DatasetSummary {
    /// The costliest comes first.
    pub costliest: Vec<DatasetTotal>,
    pub bytes_touched: u64,
    /// These two are about the datasets whose chunks move more than once. The first is the most bytes in one file.
    pub largest_reused: u64,
    pub smallest_reused_chunk: Option<u64>,
    pub most_slots: u64,
    /// This is the largest `rdcc_nbytes` that the program gives a dataset.
    pub largest_own_size: u64,
    /// A smaller `rdcc_nbytes` would take from some dataset what it could come to need.
    pub smallest_safe_size: u64,
    all: BTreeMap<Series, Vec<DatasetTotal>>,
}

/// A chunk cache never grows, so one below the dataset's own must hold ten times all that the program comes back for.
/// If it comes back for nothing, that is still one transfer's chunks: larger transfers may no longer end where chunks do.
fn smallest_safe_size(closed: &ClosedDataset) -> u64 {
    let needed = match closed.is_revisited {
        true => closed.bytes_touched,
        false => closed.largest_transfer.saturating_mul(closed.chunk_bytes()),
    };
    needed.saturating_mul(DataGrowth::MOST).min(closed.dataset.own.nbytes)
}

impl DatasetSummary {
    /// Takes the dataset's counts under the last policy.
    pub fn add(&mut self, closed: &ClosedDataset, times: u64) {
        let counts = closed.counts.last().copied().unwrap_or_default();
        self.bytes_touched = self.bytes_touched.saturating_add(closed.bytes_touched.saturating_mul(times));
        self.most_slots = self.most_slots.max(closed.dataset.own.nslots);
        self.largest_own_size = self.largest_own_size.max(closed.dataset.own.nbytes);
        if counts.reads > counts.first_reads || counts.bytes_written > closed.bytes_touched {
            self.largest_reused = self.largest_reused.max(closed.bytes_touched);
            self.smallest_reused_chunk = self.smallest_reused_chunk.into_iter().chain([closed.chunk_bytes()]).min();
        }
        self.smallest_safe_size = self.smallest_safe_size.max(smallest_safe_size(closed));

        let members = self.all.entry(series_of(closed)).or_default();
        let place = members.iter().position(|member| member.covers(closed)).unwrap_or_else(|| {
            members.push(DatasetTotal::new(closed));
            members.len() - 1
        });
        members[place].add(closed, times);
        if members.len() > MOST_NAMED {
            members.split_off(1).iter().for_each(|other| members[0].add(&other.sum, 1));
            members[0].is_series = true;
        }
    }

    pub fn choose_costliest(&mut self, read_latency: f64) {
        let mut totals = Vec::from_iter(std::mem::take(&mut self.all).into_values().flatten());
        let cost = |DatasetTotal { sum, .. }: &DatasetTotal| sum.seconds(0) + sum.counts[0].reads as f64 * read_latency;
        totals.sort_by(|a, b| cost(b).total_cmp(&cost(a)));
        let is_ambiguous = |total: &DatasetTotal| totals.iter().filter(|other| other.label == total.label).count() > 1;
        let ambiguous = Vec::from_iter(totals.iter().take(MOST_NAMED).map(is_ambiguous));
        for (mut total, is_ambiguous) in totals.into_iter().zip(ambiguous) {
            if is_ambiguous {
                let others = if total.is_series { " and other files" } else { "" };
                total.label += &format!(" in {}{others}", String::from_utf8_lossy(&total.sum.path));
            }
            if self.costliest.iter().any(|other| other.label == total.label) {
                total.label += &format!(" (number {})", self.costliest.len() + 1);
            }
            self.costliest.push(total);
        }
    }
}
