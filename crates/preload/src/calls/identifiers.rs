//! Finds the identifiers that are never closed, by keeping a sample of those made and asking HDF5 which are still valid.

use super::log::Locked;
use crate::hdf5::{Id, Library};

/// A census is taken when the sample has twice this many, and leaves no more than this.
const KEPT: usize = 256;
const LEAST_WEIGHT: u64 = 32;

#[derive(Clone, Copy)]
struct Sample {
    library: &'static Library,
    id: Id,
    site: u32,
    /// How many it stands for, and how many of those its site has counted as open.
    weight: u64,
    counted: u64,
}

#[derive(Default)]
pub struct Identifiers {
    samples: Vec<Sample>,
    /// Those made since the last sample.
    unsampled: u64,
    /// The weight of a new sample doubles whenever the sample is thinned.
    thinnings: u32,
}

impl Locked {
    /// The identifier stands for `weight`.
    #[inline]
    pub fn note_identifier(&mut self, library: &'static Library, id: Id, site: u32, weight: u64) -> Option<()> {
        self.identifiers.unsampled += weight;
        let weight = self.identifiers.unsampled;
        if weight < LEAST_WEIGHT << self.identifiers.thinnings || !self.random().is_multiple_of(4) {
            return Some(());
        }
        self.identifiers.unsampled = 0;
        self.identifiers.samples.push(Sample { library, id, site, weight, counted: 0 });
        if self.identifiers.samples.len() >= 2 * KEPT { self.take_census(library) } else { Some(()) }
    }

    /// It must be safe to call this library.
    #[cold]
    pub fn take_census(&mut self, library: &Library) -> Option<()> {
        let samples = std::mem::take(&mut self.identifiers.samples);
        // SAFETY: it takes any number.
        let is_open =
            |sample: &Sample| !std::ptr::eq(sample.library, library) || unsafe { (library.H5Iis_valid)(sample.id) } > 0;
        let mut open =
            self.unlocked(|| super::meter::as_overhead(|| Vec::from_iter(samples.iter().copied().filter(is_open))))?;
        if open.len() > KEPT {
            let (pairs, rest) = open.as_chunks();
            let merged = pairs.iter().map(|[a, b]| Sample {
                weight: a.weight + b.weight,
                ..*if self.random().is_multiple_of(2) { a } else { b }
            });
            open = merged.chain(rest.iter().copied()).collect();
            self.identifiers.thinnings = (self.identifiers.thinnings + 1).min(40);
        }
        for sample in &samples {
            self.sites.counters(sample.site)?.open_identifiers -= sample.counted;
        }
        for sample in &mut open {
            sample.counted = if std::ptr::eq(sample.library, library) { sample.weight } else { sample.counted };
            self.sites.counters(sample.site)?.open_identifiers += sample.counted;
        }
        self.identifiers.samples.append(&mut open);
        // Only a call of the other library can make room, so the sample is not left to grow meanwhile.
        self.identifiers.samples.truncate(2 * KEPT - KEPT / 2);
        Some(())
    }

    /// Counts what is open as the library shuts down. Its identifiers start again after that.
    pub fn take_last_census(&mut self, library: &Library) -> Option<()> {
        if self.identifiers.samples.iter().any(|sample| std::ptr::eq(sample.library, library)) {
            self.take_census(library)?;
            self.identifiers.samples.retain(|sample| !std::ptr::eq(sample.library, library));
        }
        Some(())
    }
}
