//! Lets the accelerator encode ahead in a dataset that HDF5 is writing or flushing.

use super::Chunk;
use super::hints::Plan;
use super::internals::IndexEntry;
use super::transfer::{self, Transfer};
use super::with_room;
use crate::hdf5::Library;
use crate::interpose::Word;
use proftune_accelerator::{Accelerator, Block, Grid, Recipe};

struct Writing<'a> {
    library: &'a Library,
    dataset: Word,
    call: u64,
    grid: Grid,
    chunk: u64,
    plan: &'a Plan,
}

/// # Safety
/// HDF5 must have just looked up `entry` in `dataset`, during the write that `plan` was made for.
pub unsafe fn expect(library: &Library, dataset: Word, entry: &IndexEntry, call: u64, plan: &Plan) -> Option<()> {
    let mut grid = Grid::default();
    let chunk = unsafe { entry.locate_in(library, &mut grid) }?;
    with_room(|engine| engine.expect_writes(&Writing { library, dataset, call, grid, chunk, plan })).ok()?
}

/// # Safety
/// `chunk` must be what HDF5 is having encoded now.
pub unsafe fn expect_flushes(engine: &mut Accelerator, library: &Library, chunk: Chunk, recipe: Recipe) -> Option<()> {
    let Transfer::Flush { dataset, started } = transfer::current() else { return None };
    let (entry, length) = unsafe { (&*IndexEntry::around(chunk.mask), *chunk.length) };
    let chunks = unsafe { entry.dirty_after(library, dataset, chunk.filters, length) }?;
    let started = engine.expect_flushes(recipe, length, chunks, started.saturating_sub(1));
    transfer::set_current(Transfer::Flush { dataset, started });
    Some(())
}

impl proftune_accelerator::Writing for Writing<'_> {
    fn call(&self) -> u64 {
        self.call
    }

    fn grid(&self) -> &Grid {
        &self.grid
    }

    fn chunk(&self) -> u64 {
        self.chunk
    }

    fn recipe(&self) -> Recipe {
        self.plan.storage.recipe
    }

    fn block(&self) -> &Block {
        &self.plan.block
    }

    fn is_padded(&self) -> bool {
        self.plan.storage.is_padded
    }

    fn is_cached(&self, chunk: u64) -> bool {
        // SAFETY: the dataset is that of the write under way.
        unsafe { IndexEntry::of(self.library, self.dataset, &self.grid, chunk) }.is_none_or(|entry| entry.is_cached())
    }
}
