//! What the dataspaces in recent use select. Following the calls that select spares a transfer from asking HDF5.

use super::log::Locked;
use super::meter::Call;
use super::role::Role;
use crate::hdf5::{Id, Library};
use crate::interpose::Word;

const SLOTS: usize = 16;
/// A selection with more dimensions is asked for.
const HIGHEST_RANK: usize = 6;

#[derive(Clone, Copy, Default)]
pub struct Size {
    pub elements: u64,
    /// The blocks or points that they are in.
    pub blocks: u64,
}

#[derive(Default)]
pub struct Space {
    owner: (usize, Id),
    rank: Option<usize>,
    pub size: Option<Size>,
    is_regular: bool,
    /// The start, stride, count and block of each dimension.
    patterns: [[u64; 4]; HIGHEST_RANK],
}

#[derive(Default)]
pub struct Spaces([Space; SLOTS]);

impl Size {
    #[inline]
    pub fn of_regular(patterns: &[[u64; 4]]) -> Size {
        patterns.iter().fold(Size { elements: 1, blocks: 1 }, |size, &[_, stride, count, block]| Size {
            elements: size.elements.saturating_mul(count).saturating_mul(block),
            blocks: size.blocks.saturating_mul(if stride == block { 1 } else { count }),
        })
    }
}

impl Space {
    /// Its patterns, if it is known to select a regular hyperslab.
    #[inline]
    pub fn regular(&self) -> Option<&[[u64; 4]]> {
        self.patterns.get(..self.rank.filter(|_| self.is_regular)?)
    }
}

impl Spaces {
    /// It takes the place of another if need be, and then nothing is known of it.
    #[inline]
    pub fn entry(&mut self, library: &Library, id: Id) -> Option<&mut Space> {
        let (owner, space) = ((std::ptr::from_ref(library) as usize, id), self.0.get_mut(id as usize % SLOTS)?);
        if space.owner != owner {
            (space.owner, space.rank, space.size, space.is_regular) = (owner, None, None, false);
        }
        Some(space)
    }

    pub fn forget(&mut self, call: Call) {
        if let Some(space) = self.entry(call.library, call.subject) {
            space.owner = (0, 0);
        }
    }
}

/// # Safety
/// The arguments must be those of `H5Sselect_hyperslab` or `H5Sselect_elements`, which succeeded.
#[inline]
pub unsafe fn selected(log: &mut Locked, call: Call, arguments: &[Word]) -> Option<()> {
    const SET: i32 = 0;
    let (Call { library, subject, .. }, &[_, operation, start, stride, count, block]) =
        (call, arguments.first_chunk()?);
    let mut space = log.spaces.entry(library, subject)?;
    (space.size, space.is_regular) = (None, false);
    if operation as i32 != SET {
        return Some(());
    }
    if call.function.role == Role::SelectPoints {
        space.size = Some(Size { elements: start as u64, blocks: start as u64 });
        return Some(());
    }
    if space.rank.is_none() {
        let rank = log.unlocked(|| unsafe { (library.H5Sget_simple_extent_ndims)(subject) })?;
        space = log.spaces.entry(library, subject)?;
        space.rank = usize::try_from(rank).ok();
    }
    if let Some(patterns) = space.rank.and_then(|rank| space.patterns.get_mut(..rank)) {
        for (axis, pattern) in patterns.iter_mut().enumerate() {
            // HDF5 takes a missing stride or block to be 1.
            let at = |list: Word| if list == 0 { 1 } else { unsafe { (list as *const u64).add(axis).read() } };
            *pattern = [at(start), at(stride), at(count), at(block)];
        }
        (space.size, space.is_regular) = (Some(Size::of_regular(patterns)), true);
    }
    Some(())
}
