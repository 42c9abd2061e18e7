//! What the model does not cover.

use proftune_wire::record::Traits;

/// The releases of HDF5 that the model was checked against, by their first two numbers.
const TESTED: [[u32; 2]; 6] = [[1, 10], [1, 14], [2, 0], [2, 1], [2, 2], [2, 3]];

/// A reason why the model's figures for a cache are only estimates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    /// Its ranks write dirty entries together, at points that the trace does not show.
    ParallelWriting,
    SingleWriter,
    CacheImage,
    /// HDF5 opens their sources by itself, each with a chunk cache.
    VirtualDatasets,
    /// The program made far fewer reads than its chunks would need if they all existed.
    SparseDatasets,
    Version([u32; 3]),
}

impl Gap {
    pub fn all_in(traits: Traits) -> impl Iterator<Item = Gap> {
        let [major, minor, _] = traits.version;
        let gaps = [
            (Gap::ParallelWriting, traits.has(Traits::PARALLEL) && traits.has(Traits::WRITABLE)),
            (Gap::SingleWriter, traits.has(Traits::SINGLE_WRITER)),
            (Gap::CacheImage, traits.has(Traits::CACHE_IMAGE)),
            (Gap::VirtualDatasets, traits.has(Traits::VIRTUAL)),
            (Gap::Version(traits.version), major > 0 && !TESTED.contains(&[major, minor])),
        ];
        gaps.into_iter().filter_map(|(gap, is_there)| is_there.then_some(gap))
    }

    /// Whether the model's choice is worth giving without reruns.
    pub fn allows_prediction(self) -> bool {
        self == Gap::ParallelWriting
    }

    /// A release that was never tested does not count, since the self-check shows whether the model holds there.
    pub fn affects_metadata_cache(self) -> bool {
        matches!(self, Gap::ParallelWriting | Gap::SingleWriter | Gap::CacheImage)
    }

    pub fn describe(self) -> String {
        match self {
            Gap::ParallelWriting => "writing with parallel HDF5".into(),
            Gap::SingleWriter => "single-writer access (SWMR)".into(),
            Gap::CacheImage => "a cache image".into(),
            Gap::VirtualDatasets => "the chunk caches behind virtual datasets".into(),
            Gap::SparseDatasets => "reads of chunks that were never written".into(),
            Gap::Version([major, minor, release]) => format!("HDF5 {major}.{minor}.{release}, which was never tested"),
        }
    }
}
