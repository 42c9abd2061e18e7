//! Replays every dataset's transfers under several policies at once.

use super::cache::Cache;
use super::codec_rates::{CodecRates, Rate};
use super::counts::Access;
use super::counts::ChunkCounts;
use crate::model::{Op, Policy, cost};
use crate::recording::{Block, Origin, Step};
use crate::sweep::Listener;
use proftune_base::memory;
use proftune_wire::chunks::{Dataset, MOST_PIECES, Transfer, bits_of};
use proftune_wire::record::Control;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// One dataset's work while its file was open.
#[derive(Clone, Default)]
pub struct ClosedDataset {
    pub path: Vec<u8>,
    /// As it was last described.
    pub dataset: Dataset,
    /// What the program's reads selected.
    pub bytes_wanted: u64,
    /// What its writes did.
    pub bytes_given: u64,
    /// The numbers of those reads and writes.
    pub transfers: [u64; 2],
    pub rate: Rate,
    /// The size of the chunks that it touched, each once.
    pub bytes_touched: u64,
    /// The times that it got a new cache.
    pub opens: u64,
    /// The times that its file was opened afresh, once those of one name are summed.
    pub file_opens: u64,
    /// Some chunk was part of more than one transfer.
    pub is_revisited: bool,
    /// The most chunks in one transfer.
    pub largest_transfer: u64,
    /// For each policy.
    pub counts: Vec<ChunkCounts>,
}

impl ClosedDataset {
    fn chunk_elements(&self) -> u32 {
        let elements = self.dataset.axes.iter().fold(1u64, |product, axis| product.saturating_mul(axis[0]));
        elements.try_into().unwrap_or(u32::MAX)
    }

    pub fn chunk_bytes(&self) -> u64 {
        u64::from(self.chunk_elements()) * u64::from(self.dataset.element_size)
    }

    pub fn seconds(&self, policy: usize) -> f64 {
        self.counts[policy].seconds(self.rate)
    }
}

/// A whole recording's work under one policy.
#[derive(Clone, Copy, Default)]
pub struct ChunkTotals {
    pub counts: ChunkCounts,
    pub seconds: f64,
    /// The peak of one process's chunk caches.
    pub resident_bytes: u64,
}

#[derive(Default)]
struct Known {
    report: ClosedDataset,
    /// The chunks touched, each with whether it was written.
    touched: FxHashMap<u64, bool>,
    /// For each policy, while the dataset is open.
    caches: Vec<Cache>,
    /// The chunks so far of a transfer that takes several records.
    unfinished_transfer: u64,
}

#[derive(Default)]
struct File {
    path: Vec<u8>,
    /// The path that decides its settings.
    holder: Vec<u8>,
    datasets: BTreeMap<u64, Known>,
    /// The datasets written since the last flush.
    dirty: FxHashSet<u64>,
}

/// Hands each dataset to `closed` as its file ends.
pub struct ChunkReplayer<'a, F> {
    policies: &'a [Policy],
    rates: &'a CodecRates,
    closed: F,
    pub totals: Vec<ChunkTotals>,
    origins: Vec<Origin>,
    files: BTreeMap<u32, File>,
    current: u32,
    /// For each policy: the memory of this process's caches now, and at its highest.
    memory: Vec<[u64; 2]>,
}

fn bits_in(dataset: &Dataset) -> Vec<u32> {
    dataset.axes.iter().skip(1).map(|&[chunk, length, _]| bits_of(chunk, length).min(63)).collect()
}

impl Known {
    /// Lets `change` work on each policy's cache, and follows the memory.
    fn each_cache(&mut self, memory: &mut [[u64; 2]], change: impl Fn(&mut Cache, &mut ChunkCounts)) {
        for ((cache, counts), [now, peak]) in self.caches.iter_mut().zip(&mut self.report.counts).zip(memory) {
            let before = cache.resident_bytes();
            change(cache, counts);
            *now = now.saturating_add(cache.resident_bytes()).saturating_sub(before);
            *peak = (*peak).max(*now);
        }
    }

    fn describe(&mut self, dataset: &Dataset, holder: &[u8], policies: &[Policy], memory: &mut [[u64; 2]]) {
        memory::claim(512 * (1 + policies.len()) + dataset.name.len());
        let (old, new) = (bits_in(&self.report.dataset), bits_in(dataset));
        if old != new && old.len() == new.len() {
            let new_place = |mut place: u64| {
                let (mut low, mut shift) = (0, 0);
                for (&old, &new) in old.iter().zip(&new).rev() {
                    (low, shift, place) =
                        (low | (place & ((1 << old) - 1)).wrapping_shl(shift), shift + new, place >> old);
                }
                low | place.wrapping_shl(shift)
            };
            memory::claim(40 * self.touched.len());
            self.touched = self.touched.drain().map(|(place, written)| (new_place(place), written)).collect();
            self.each_cache(memory, |cache, counts| cache.move_all(new_place, counts));
        }
        self.report.dataset = dataset.clone();
        self.report.counts.resize(policies.len(), ChunkCounts::default());
        if self.caches.is_empty() {
            self.report.opens += 1;
            let elements = self.report.chunk_elements();
            for ((policy, counts), [now, _]) in policies.iter().zip(&mut self.report.counts).zip(memory) {
                let mut cache = Cache::new(policy.chunk_cache(dataset, holder), elements, dataset);
                if let Some(growth) = policy.growth() {
                    cache.grow_data(growth);
                }
                counts.table_bytes = counts.table_bytes.saturating_add(cache.table_bytes());
                *now = now.saturating_add(cache.resident_bytes());
                self.caches.push(cache);
            }
        }
    }

    fn transfer(&mut self, Transfer { is_write, pieces, .. }: &Transfer, memory: &mut [[u64; 2]]) {
        let (chunk_bytes, report) = (self.report.chunk_bytes(), &mut self.report);
        memory::reserve(&mut self.touched, pieces.len());
        let chunks = self.unfinished_transfer + pieces.len() as u64;
        report.transfers[usize::from(*is_write)] += u64::from(self.unfinished_transfer == 0);
        report.largest_transfer = report.largest_transfer.max(chunks);
        self.unfinished_transfer = if pieces.len() == MOST_PIECES { chunks } else { 0 };
        let accesses = Vec::from_iter(pieces.iter().map(|&piece| {
            let was_written = self.touched.get(&piece.place).copied();
            self.touched.insert(piece.place, *is_write || was_written == Some(true));
            report.is_revisited |= was_written.is_some();
            let selected = if *is_write { &mut report.bytes_given } else { &mut report.bytes_wanted };
            *selected = selected.saturating_add(u64::from(piece.elements) * u64::from(report.dataset.element_size));
            report.bytes_touched = report.bytes_touched.saturating_add(u64::from(was_written.is_none()) * chunk_bytes);
            let exists = !piece.is_new || was_written == Some(true);
            Access { piece, is_write: *is_write, exists, is_first: was_written.is_none() }
        }));
        self.each_cache(memory, |cache, counts| accesses.iter().for_each(|&access| cache.access(access, counts)));
    }

    fn close(&mut self, memory: &mut [[u64; 2]]) {
        self.each_cache(memory, Cache::flush);
        let caches = std::mem::take(&mut self.caches).into_iter();
        caches.zip(memory).for_each(|(cache, [now, _])| *now = now.saturating_sub(cache.resident_bytes()));
    }
}

impl<'a, F: FnMut(ClosedDataset, &[Origin])> ChunkReplayer<'a, F> {
    pub fn new(policies: &'a [Policy], rates: &'a CodecRates, closed: F) -> Self {
        let (totals, memory) = (vec![ChunkTotals::default(); policies.len()], vec![[0; 2]; policies.len()]);
        ChunkReplayer {
            policies,
            rates,
            closed,
            totals,
            origins: Vec::new(),
            files: BTreeMap::new(),
            current: 0,
            memory,
        }
    }

    fn apply_control(&mut self, control: &Control) -> Option<()> {
        match control {
            Control::Switch(number) => self.current = *number,
            Control::Open { path } => {
                self.files.insert(self.current, File { path: path.clone(), holder: path.clone(), ..File::default() });
            }
            Control::Close { .. } => self.files.remove(&self.current).map(|file| self.end_file(file))?,
            _ => {
                let (file, memory) = (self.files.get_mut(&self.current)?, &mut self.memory);
                match control {
                    Control::LinkedFrom(holder) => file.holder.clone_from(holder),
                    Control::Dataset(dataset) => file.datasets.entry(dataset.key).or_default().describe(
                        dataset,
                        &file.holder,
                        self.policies,
                        memory,
                    ),
                    Control::Transfer(transfer) => {
                        file.dirty.extend(transfer.is_write.then_some(transfer.key));
                        file.datasets.get_mut(&transfer.key)?.transfer(transfer, memory);
                    }
                    Control::DatasetClosed(key) => file.datasets.get_mut(key)?.close(memory),
                    Control::Forked => file.datasets.values_mut().for_each(|known| {
                        known.report.counts.fill(ChunkCounts::default());
                        (known.report.bytes_wanted, known.report.bytes_given, known.report.transfers) = (0, 0, [0; 2]);
                    }),
                    _ => {}
                }
            }
        }
        Some(())
    }

    fn end_file(&mut self, file: File) {
        for mut known in file.datasets.into_values() {
            known.close(&mut self.memory);
            known.report.rate = self.rates.of(&known.report.dataset);
            for (policy, totals) in self.totals.iter_mut().enumerate() {
                totals.counts.add(&known.report.counts[policy], self.origins.len() as u64);
                totals.seconds += known.report.seconds(policy) * self.origins.len() as f64;
            }
            (self.closed)(ClosedDataset { path: file.path.clone(), ..known.report }, &self.origins);
        }
    }
}

impl<F: FnMut(ClosedDataset, &[Origin]) + Send> Listener for ChunkReplayer<'_, F> {
    fn begin_process(&mut self, origins: &[Origin]) {
        self.origins = origins.into();
    }

    fn take(&mut self, block: &Block) {
        for step in block.steps() {
            match step {
                Step::Control(control) => _ = self.apply_control(control),
                Step::Ops(ops) => {
                    let Some(file) = self.files.get_mut(&self.current) else { continue };
                    if !file.dirty.is_empty() && ops.contains(&Op::Flush) {
                        for key in file.dirty.drain() {
                            file.datasets
                                .entry(key)
                                .and_modify(|known| known.each_cache(&mut self.memory, Cache::flush));
                        }
                    }
                }
            }
        }
    }

    fn end_process(&mut self) {
        std::mem::take(&mut self.files).into_values().for_each(|file| self.end_file(file));
        for (totals, [_, peak]) in self.totals.iter_mut().zip(self.memory.iter_mut().map(std::mem::take)) {
            totals.resident_bytes = totals.resident_bytes.max(peak);
            totals.seconds += cost::memory_seconds(peak) * self.origins.len() as f64;
        }
    }
}
