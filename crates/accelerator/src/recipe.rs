//! The pipelines that the fast codecs can run.

use crate::checksum;

const DEFLATE: u32 = 1;
const SHUFFLE: u32 = 2;
const FLETCHER32: u32 = 3;

/// One step of a pipeline.
#[derive(Clone, Copy, Hash)]
#[allow(missing_docs)]
pub struct Filter<'a> {
    pub number: u32,
    pub parameters: &'a [u32],
}

/// Shuffle, deflate or both, in that order. netCDF puts a checksum before them, and h5py after them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct Recipe {
    pub has_inner_checksum: bool,
    /// The size of the elements to shuffle, or 1.
    pub element_size: usize,
    pub deflate_level: Option<u32>,
    pub has_outer_checksum: bool,
}

impl Recipe {
    /// For decoding, the level makes no difference.
    pub(crate) const INFLATE: Recipe = Recipe::deflate(0);

    /// Deflate alone.
    pub const fn deflate(level: u32) -> Recipe {
        Recipe { has_inner_checksum: false, element_size: 1, deflate_level: Some(level), has_outer_checksum: false }
    }

    /// `filters` are in the order of writing, without those that a chunk's mask skips.
    pub fn of<'a>(filters: impl Iterator<Item = Filter<'a>>) -> Option<Recipe> {
        let mut filters = filters.peekable();
        let mut next = |number, is_valid: fn(&[u32]) -> bool| {
            let filter = filters.next_if(|filter| filter.number == number && is_valid(filter.parameters))?;
            Some(filter.parameters.first().copied().unwrap_or(0))
        };
        let recipe = Recipe {
            has_inner_checksum: next(FLETCHER32, |_| true).is_some(),
            element_size: next(SHUFFLE, |size| matches!(size, [1..=u32::MAX])).unwrap_or(1) as usize,
            deflate_level: next(DEFLATE, |level| matches!(level, [0..=9])),
            has_outer_checksum: next(FLETCHER32, |_| true).is_some(),
        };
        (filters.next().is_none() && (recipe.element_size > 1 || recipe.deflate_level.is_some())).then_some(recipe)
    }

    /// For a chunk of this length.
    pub fn room_to_decode(self, length: usize) -> usize {
        length.saturating_add(if self.has_inner_checksum { checksum::LENGTH } else { 0 })
    }

    /// Deflate adds five bytes to each block that it cannot compress, and a block has at least 5,000.
    pub fn room_to_encode(self, length: usize) -> usize {
        length.saturating_add(length / 512 + 64)
    }
}
