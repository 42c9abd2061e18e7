//! What the model does not cover.

use proftune_wire::record::FileInfo;
use proftune_wire::release::Release;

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
    /// It serves many of the reads that the caches ask for.
    PageBuffer,
    /// The file is in memory, so a miss reads nothing.
    CoreDriver,
    /// Nothing is known of the metadata cache.
    Untraced(Release),
    Version(Release),
}

impl Gap {
    pub fn all_in(info: FileInfo) -> impl Iterator<Item = Gap> {
        let (release, is_traced) = (info.release, !info.has(FileInfo::UNTRACED));
        let gaps = [
            (Gap::ParallelWriting, info.has(FileInfo::PARALLEL) && info.has(FileInfo::WRITABLE)),
            (Gap::SingleWriter, info.has(FileInfo::SINGLE_WRITER)),
            (Gap::CacheImage, info.has(FileInfo::CACHE_IMAGE)),
            (Gap::VirtualDatasets, info.has(FileInfo::VIRTUAL)),
            (Gap::PageBuffer, info.has(FileInfo::PAGE_BUFFER)),
            (Gap::CoreDriver, info.has(FileInfo::CORE_DRIVER)),
            (Gap::Untraced(release), !is_traced),
            (Gap::Version(release), is_traced && release != Release::default() && !release.is_checked()),
        ];
        gaps.into_iter().filter_map(|(gap, is_there)| is_there.then_some(gap))
    }

    /// Whether the model's choice is worth giving without reruns.
    pub fn allows_prediction(self) -> bool {
        matches!(self, Gap::ParallelWriting | Gap::Untraced(_))
    }

    /// A release that was never tested does not count, since the self-check shows whether the model holds there.
    pub fn affects_metadata_cache(self) -> bool {
        matches!(self, Gap::ParallelWriting | Gap::SingleWriter | Gap::CacheImage | Gap::Untraced(_))
    }

    pub fn describe(self) -> String {
        match self {
            Gap::ParallelWriting => "writing with parallel HDF5".into(),
            Gap::SingleWriter => "single-writer access (SWMR)".into(),
            Gap::CacheImage => "a cache image".into(),
            Gap::VirtualDatasets => "the chunk caches behind virtual datasets".into(),
            Gap::SparseDatasets => "reads of chunks that were never written".into(),
            Gap::PageBuffer => "a page buffer".into(),
            Gap::CoreDriver => "a file held in memory by the core driver".into(),
            Gap::Untraced(release) => format!("the metadata cache of HDF5 {release}, which cannot be traced"),
            Gap::Version(release) => format!("HDF5 {release}, which was never tested"),
        }
    }
}
