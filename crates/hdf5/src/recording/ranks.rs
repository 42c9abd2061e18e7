//! The ranks in a recording: their folders, those that are alike, and those that are missing.

use super::{Part, packed};
use proftune_wire::rank::Rank;
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::{Path, PathBuf};

const FOLDER_PREFIX: &str = "rank-";

/// One process that a part stands for.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    /// This is its place among the recording's processes.
    pub process: usize,
    pub rank: Option<Rank>,
}

/// Each rank records in a folder of its own, so that ranks that are each launched under `record` need not know of each other.
pub fn folder_for(folder: &Path, rank: Rank) -> PathBuf {
    folder.join(format!("{FOLDER_PREFIX}{}", rank.number))
}

pub(super) fn number_of_folder(path: &Path) -> Option<u32> {
    path.file_name()?.to_str()?.strip_prefix(FOLDER_PREFIX)?.parse().ok()
}

pub fn in_name(path: &Path) -> Option<Rank> {
    Rank::in_name(path.file_name()?.to_str()?)
}

/// Keeps the first of each set of ranks that did exactly the same, which then stands for them all.
pub(super) fn fold_twins(parts: Vec<Part>) -> Vec<Part> {
    let (mut kept, mut places) = (Vec::<Part>::new(), FxHashMap::default());
    for (process, part) in parts.into_iter().enumerate() {
        let rank = in_name(&part.path);
        let origin = Origin { process, rank };
        let fingerprint = rank.and_then(|_| packed::fingerprint(&part.path));
        let place = fingerprint.map_or(kept.len(), |fingerprint| *places.entry(fingerprint).or_insert(kept.len()));
        match kept.get_mut(place) {
            Some(twin) => twin.origins.push(origin),
            None => kept.push(Part { origins: vec![origin], ..part }),
        }
    }
    kept
}

/// Gives the size of the job, and its ranks that left no recording. A job of unknown size ends at the last rank seen.
pub(super) fn missing(ranks: &[Rank]) -> (u32, Vec<u32>) {
    let size = ranks.iter().map(|rank| rank.of.unwrap_or(rank.number + 1)).max().unwrap_or(0);
    let present = FxHashSet::from_iter(ranks.iter().map(|rank| rank.number));
    (size, (0..size).filter(|rank| !present.contains(rank)).collect())
}
