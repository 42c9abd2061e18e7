//! The chunks and the hash table that suit a selection.

/// A chunk should fit HDF5's smallest default cache, and be worth its entry in the index.
const LARGEST_GOOD_CHUNK: u64 = 1 << 20;
const SMALLEST_GOOD_CHUNK: u64 = 8 << 10;

/// The lengths of a selection in a dataset of these `lengths`, halved or doubled to a good size.
pub fn shape_for(lengths: &[u64], selection: &[u64], element_size: u64) -> Vec<u64> {
    let mut shape =
        Vec::from_iter(lengths.iter().zip(selection).map(|(&length, &selected)| selected.min(length).max(1)));
    let bytes =
        |shape: &[u64]| shape.iter().fold(element_size.max(1), |product, &length| product.saturating_mul(length));
    while bytes(&shape) > LARGEST_GOOD_CHUNK
        && let Some(longest) = shape.iter_mut().filter(|length| **length > 1).max()
    {
        *longest = longest.div_ceil(2);
    }
    while bytes(&shape) < SMALLEST_GOOD_CHUNK
        && let Some((length, &most)) = shape.iter_mut().zip(lengths).rfind(|(length, most)| **length < **most)
    {
        *length = (*length * 2).min(most);
    }
    shape
}

/// A table of more slots takes longer to clear at each open than its hits are likely to save.
pub const MOST_SLOTS: u64 = 4 << 20;

pub const SLOTS_FOR_A_CHUNK: u64 = 10;

pub fn prime_from(least: u64) -> u64 {
    (least.max(3)..).find(|&number| (2..=number.isqrt()).all(|divisor| number % divisor != 0)).unwrap_or(least)
}

/// For a cache of this many chunks. They are never fewer than HDF5's smallest default.
pub fn slots_for(chunks: u64) -> u64 {
    prime_from(chunks.saturating_mul(SLOTS_FOR_A_CHUNK).clamp(521, MOST_SLOTS))
}
