//! Lets the accelerator look ahead in a dataset that HDF5 is reading, on HDF5's own thread and through its own functions.
//!
//! SAFETY, throughout: the dataset and its file are those of the read that is under way.

use super::internals::IndexEntry;
use crate::calls;
use crate::hdf5::Library;
use crate::interpose::Word;
use proftune_accelerator::{Buffer, Grid, Place, Selection};
use proftune_wire::calls::Costs;
use std::cell::Cell;

thread_local! {
    /// The nanoseconds, the number and the bytes of reads ahead, for the call log.
    static READS: Cell<[u64; 3]> = const { Cell::new([0; 3]) };
}

pub struct Reading<'a> {
    pub library: &'a Library,
    pub dataset: Word,
    pub file: Word,
    pub call: u64,
    pub grid: &'a Grid,
    pub chunk: u64,
    pub selection: Option<&'a Selection>,
}

/// The storage's part of the time that a filter seemed to take.
pub fn take_reads_ahead() -> Costs {
    let [storage_nanos, raw_calls, raw_bytes] = READS.take();
    Costs { storage_nanos, raw_calls, raw_bytes, ..Costs::default() }
}

impl proftune_accelerator::Reading for Reading<'_> {
    fn dataset_and_call(&self) -> [u64; 2] {
        [self.dataset as u64, self.call]
    }

    fn grid(&self) -> &Grid {
        self.grid
    }

    fn chunk(&self) -> u64 {
        self.chunk
    }

    fn selection(&self) -> Option<&Selection> {
        self.selection
    }

    fn locate(&self, chunk: u64) -> Option<Place> {
        unsafe { IndexEntry::of(self.library, self.dataset, self.grid, chunk) }?.place()
    }

    fn read(&self, Place { address, length, .. }: Place) -> Option<Buffer> {
        const RAW_DATA: i32 = 3;
        let (read, mut bytes) = (self.library.H5F_block_read?, Buffer::with_room(length)?);
        let start = calls::is_on().then(calls::now);
        unsafe {
            bytes.append(|spare| {
                let status = read(self.file, RAW_DATA, address, length, spare.as_mut_ptr().cast());
                self.library.forgetting_failure(status).map(|()| length)
            })
        }?;
        if let Some(start) = start {
            let [nanos, reads, all] = READS.get();
            READS.set([nanos + calls::now().saturating_sub(start), reads + 1, all + length as u64]);
        }
        Some(bytes)
    }
}
