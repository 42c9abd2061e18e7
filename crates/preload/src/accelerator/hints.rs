//! What a read or a write is about to touch. HDF5 is asked before the call, since it cannot be entered during one.
//!
//! A hint may be missing or wrong, at no cost but time. The questions are rationed unless filters are at work.
//!
//! SAFETY, throughout: each identifier is checked before it is used, and the pointers are to live values.

use super::eligibility;
use crate::hdf5::{Buffer, Id, Library};
use crate::layout;
use proftune_accelerator::{Block, Filter, Recipe, Run, SMALLEST_SHARED, Selection, coarse_milliseconds};
use proftune_wire::calls::Form;
use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

/// `H5S_ALL`.
const ALL: Id = 0;
/// After a filter has run on a large chunk, this many calls are asked about.
const AFTER_A_FILTER: u32 = 16;
/// Otherwise one is in this many milliseconds, and this many may be saved up.
const MILLISECONDS_FOR_ONE: u64 = 4;
const MOST_SAVED: u64 = 32;
/// A write of this size is worth a question in any case.
const LARGE_WRITE: u64 = 1 << 20;

/// The arguments of `H5Dwrite`.
#[derive(Clone, Copy)]
pub struct Write {
    pub set: Id,
    pub kind: Id,
    pub memory: Id,
    pub space: Id,
    pub buffer: Buffer,
}

/// How a dataset's chunks are written.
#[derive(Clone, Copy)]
pub struct Storage {
    pub recipe: Recipe,
    pub is_padded: bool,
    chunk_elements: u64,
}

pub struct Plan {
    pub storage: Storage,
    pub block: Block,
}

struct Ration {
    free: Cell<u32>,
    /// The read that has just begun may be asked about.
    is_granted: Cell<bool>,
    /// The time up to which the others have been used.
    spent: Cell<u64>,
    /// The datasets that were written last, by their identifier.
    known: [Cell<(Id, Option<Storage>)>; 16],
}

thread_local! {
    static RATION: Ration = const { Ration { free: Cell::new(0), is_granted: Cell::new(false), spent: Cell::new(0), known: [const { Cell::new((0, None)) }; 16] } };
}

pub fn note_filtered(length: usize) {
    (length >= SMALLEST_SHARED).then(|| RATION.with(|ration| ration.free.set(AFTER_A_FILTER)));
}

#[inline]
pub fn grant_read() -> bool {
    let is_granted = may_ask();
    RATION.with(|ration| ration.is_granted.set(is_granted));
    is_granted
}

#[inline]
fn may_ask() -> bool {
    RATION.with(|ration| {
        if ration.free.replace(ration.free.get().saturating_sub(1)) > 0 {
            return true;
        }
        let now = coarse_milliseconds();
        let spent =
            ration.spent.get().max(now.saturating_sub(MOST_SAVED * MILLISECONDS_FOR_ONE)) + MILLISECONDS_FOR_ONE;
        (spent <= now).then(|| ration.spent.set(spent)).is_some()
    })
}

impl Library {
    fn is_of_type(&self, id: Id, kind: Id) -> bool {
        id >> 56 == kind && unsafe { (self.H5Iis_valid)(id) } > 0
    }

    /// `None` if it is no dataspace, or nothing is selected.
    fn elements_selected(&self, space: Id) -> Option<u64> {
        const DATASPACE: Id = 4;
        self.is_of_type(space, DATASPACE).then(|| unsafe { self.selected_in(space) }).filter(|&count| count > 0)
    }

    fn boxes_in(&self, space: Id) -> Option<Selection> {
        self.elements_selected(space)?;
        let found = unsafe { self.quietly(|| self.selection_in(space)) };
        let (numbers, rank) = (&found.numbers, found.rank.max(1));
        let between = |corners: &[u64]| {
            let (first, last) = corners.split_at(rank);
            Vec::from_iter(
                first
                    .iter()
                    .zip(last)
                    .map(|(&first, &last)| Run::solid(first, last.wrapping_sub(first).wrapping_add(1))),
            )
        };
        let regular = |&[start, stride, count, block]: &[u64; 4]| Run { start, stride, count, block };
        Some(match found.form {
            _ if found.left_out > 0 => return None,
            Form::All => Selection::All,
            Form::Regular => Selection::Boxes(numbers.as_chunks().0.iter().map(regular).collect()),
            Form::Points => Selection::Boxes(numbers.iter().map(|&at| Run::solid(at, 1)).collect()),
            Form::Blocks => Selection::Boxes(numbers.chunks_exact(2 * rank).flat_map(between).collect()),
        })
    }

    /// For each dimension of a selection without gaps: its start, its length, and that of the space.
    fn block_in(&self, space: Id) -> Option<Vec<[u64; 3]>> {
        self.elements_selected(space)?;
        let (found, lengths) = unsafe { (self.quietly(|| self.selection_in(space)), self.lengths_of(space)) };
        let side = |([start, stride, count, block], all): ([u64; 4], u64)| {
            (count == 1 || stride == block).then(|| Some([start, count.checked_mul(block)?, all]))?
        };
        match found.form {
            Form::All => Some(whole(lengths)),
            Form::Regular => found.numbers.as_chunks().0.iter().copied().zip(lengths).map(side).collect(),
            Form::Points | Form::Blocks => None,
        }
    }

    unsafe fn storage_of(&self, set: Id) -> Option<Storage> {
        const USERS_OWN: i32 = 2;
        let ask = |list| unsafe {
            let filters =
                Vec::from_iter((0..(self.H5Pget_nfilters)(list).max(0) as u32).map(|place| self.filter(list, place)));
            let parameters = Vec::from_iter(
                filters.iter().map(|filter| Vec::from_iter(filter.parameters.iter().map(|&one| one as u32))),
            );
            let each = filters
                .iter()
                .zip(&parameters)
                .map(|(filter, parameters)| Filter { number: filter.number as u32, parameters });
            let (recipe, mut fill) = (Recipe::of(each)?, 0);
            (self.H5Pfill_value_defined)(list, &mut fill);
            Some(Storage {
                recipe,
                is_padded: fill != USERS_OWN,
                chunk_elements: layout::chunk_of(self, list)?.iter().product(),
            })
        };
        unsafe { self.quietly(|| layout::with_creation_list(self, set, ask)) }?
    }
}

fn whole(lengths: Vec<u64>) -> Vec<[u64; 3]> {
    lengths.into_iter().map(|all| [0, all, all]).collect()
}

pub fn for_read(library: &Library, space: Id) -> Option<Selection> {
    RATION.with(|ration| ration.is_granted.take()).then_some(())?;
    match space {
        ALL => Some(Selection::All),
        _ => library.is_hooked_inside.load(Relaxed).then(|| library.boxes_in(space))?,
    }
}

/// Whether the fast codecs were found to have no part in writing the dataset.
#[inline]
pub fn is_known_to_be_unfiltered(set: Id) -> bool {
    let is_it = |known: &Cell<_>| matches!(known.get(), (id, None::<Storage>) if id == set);
    RATION.with(|ration| ration.known.get(set as usize % ration.known.len()).is_some_and(is_it))
}

fn storage_for(library: &Library, Write { set, space, .. }: Write) -> Option<Storage> {
    RATION.with(|ration| {
        let known = ration.known.get(set as usize % ration.known.len())?;
        if known.get().0 != set {
            let is_large = || library.elements_selected(space).is_some_and(|count| count >= LARGE_WRITE / 8);
            ((may_ask() || is_large()) && library.is_dataset(set)).then_some(())?;
            known.set((set, unsafe { library.storage_of(set) }));
        }
        known.get().1
    })
}

/// # Safety
/// The plan must not be used after the call, nor before HDF5 has checked the call's arguments.
pub unsafe fn for_write(library: &Library, write: Write) -> Option<Plan> {
    const DATATYPE: Id = 3;
    let Write { set, kind, memory, space, buffer } = write;
    (library.is_hooked_inside.load(Relaxed) && eligibility::of_write(Some(Ok(()))).is_ok()).then_some(())?;
    let storage = storage_for(library, write)?;
    (space == ALL || library.elements_selected(space)? >= storage.chunk_elements / 4).then_some(())?;
    // The library's own types do not count as valid.
    (library.is_dataset(set) && unsafe { (library.H5Iget_type)(kind) } == DATATYPE as i32 && !buffer.is_null())
        .then_some(())?;
    unsafe { library.with_type(set, |stored| (library.H5Tequal)(stored, kind) > 0) }.then_some(())?;
    let in_file =
        if space == ALL { whole(unsafe { library.shape_of(set, false) }?) } else { library.block_in(space)? };
    let in_memory = if memory == ALL { in_file.clone() } else { library.block_in(memory)? };
    let block = unsafe { Block::new(&in_file, &in_memory, buffer.cast(), (library.H5Tget_size)(kind)) }?;
    Some(Plan { storage, block })
}
