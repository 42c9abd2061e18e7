//! An open dataset: how it is stored, and moving its values or its chunks.

use crate::hdf5::*;
use crate::tiles::{Tile, grown, volume};
use crate::values::{MemoryType, Values};
use proftune_wire::calls::{Filter, Layout};
use proftune_wire::worker::Storage;
use std::ffi::{CStr, c_uint};

/// HDF5 takes some kilobytes for each chunk of one transfer.
const CHUNKS_AT_ONCE: u64 = 1024;
/// A value with a string or a sequence can be of any size.
const VARIABLE_VALUES_AT_ONCE: u64 = 1024;
/// It is worth a call, and fits the processor's caches.
pub const BLOCK_BYTES: u64 = 4 << 20;
/// The least that is worth reading from a disk at once. A page will do for a dataset that the page cache can hold.
const DISK_READ_BYTES: u64 = 64 << 10;
const CACHED_DATASET_BYTES: u64 = 256 << 20;
/// The steps that finding a sparse dataset's chunks may take, of about a microsecond each.
const MOST_STEPS: u64 = 1 << 30;

pub struct Dataset {
    pub handle: Handle,
    pub stored_type: Handle,
    pub kind: MemoryType,
    pub space: Handle,
    pub creation_list: Handle,
    pub extent: Vec<u64>,
    pub layout: Layout,
    pub storage: Storage,
    /// Its values are in other datasets, or in files that are not HDF5's.
    pub is_elsewhere: bool,
}

/// Each comes with its flags.
pub fn filters_of(list: &Handle) -> Result<Vec<(Filter, c_uint)>> {
    let filter = |place| {
        let (mut flags, mut parameters, mut name) = (0, [0; 256], [0; 256]);
        let (mut count, room) = (parameters.len(), name.len());
        let number = H5Pget_filter2(list, place, &mut flags, &mut count, &mut parameters, room, &mut name, &mut 0)?;
        let name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_bytes().into();
        let parameters = parameters.into_iter().take(count).map(u64::from).collect();
        Ok((Filter { number: number as u64, name, parameters }, flags))
    };
    (0..H5Pget_nfilters(list)?).map(filter).collect()
}

/// Whether the filter can both decode and encode here.
pub fn is_loaded(filter: u64) -> bool {
    let mut abilities = 0;
    H5Zfilter_avail(filter as i32) == Ok(true)
        && H5Zget_filter_info(filter as i32, &mut abilities).is_ok()
        && abilities == 3
}

impl Dataset {
    pub fn new(handle: Handle) -> Result<Dataset> {
        let (stored_type, space, list) = (H5Dget_type(&handle)?, H5Dget_space(&handle)?, H5Dget_create_plist(&handle)?);
        let (layout, mut chunk) = (Layout::of(H5Pget_layout(&list)? as u64), [0; MOST_DIMENSIONS]);
        let rank = if layout == Layout::Chunked { H5Pget_chunk(&list, MOST_DIMENSIONS as i32, &mut chunk)? } else { 0 };
        let filters = filters_of(&list)?.into_iter().map(|(filter, _)| filter).collect();
        let [extent, _] = extent_of(&space)?;
        Ok(Dataset {
            kind: MemoryType::exact(&stored_type)?,
            storage: Storage { chunk: chunk[..rank as usize].into(), filters },
            is_elsewhere: layout == Layout::Virtual || H5Pget_external_count(&list)? > 0,
            creation_list: list,
            handle,
            stored_type,
            space,
            extent,
            layout,
        })
    }

    pub fn is_chunked(&self) -> bool {
        self.layout == Layout::Chunked
    }

    pub fn whole(&self) -> Tile {
        Tile::whole(&self.extent)
    }

    /// How many of its elements take this many bytes.
    pub fn elements_in(&self, bytes: u64) -> u64 {
        bytes / self.kind.size() as u64
    }

    pub fn stored_bytes(&self) -> u64 {
        H5Dget_storage_size(&self.handle).unwrap_or(0)
    }

    /// The least that it is worth reading or writing at once.
    pub fn unit(&self) -> Vec<u64> {
        if self.is_chunked() {
            return self.storage.chunk.clone();
        }
        let is_cached = volume(&self.extent) <= self.elements_in(CACHED_DATASET_BYTES);
        let bytes = if is_cached { PAGE_BYTES } else { DISK_READ_BYTES };
        grown(&vec![1; self.extent.len()], &self.extent, self.elements_in(bytes))
    }

    /// Whole units, in a size that suits reading it from start to end.
    pub fn block(&self) -> Vec<u64> {
        grown(&self.unit(), &self.extent, self.elements_in(BLOCK_BYTES))
    }

    pub fn check_filters(&self) -> Result<()> {
        let missing = self.storage.filters.iter().find(|filter| !is_loaded(filter.number));
        missing.map_or(Ok(()), |filter| Err(filter.why_it_is_missing()))
    }

    /// It is empty if the dataset has none.
    pub fn fill_value(&self) -> Result<Values<'_>> {
        let mut status = 0;
        H5Pfill_value_defined(&self.creation_list, &mut status)?;
        let get =
            |value: &mut [u8]| unsafe { H5Pget_fill_value(&self.creation_list, &self.kind.handle, value.as_mut_ptr()) };
        // HDF5's own is all zeros.
        const OWN: i32 = 1;
        Values::read(&self.kind, (status > 0).into(), |value| if status == OWN { Ok(0) } else { get(value) })
    }

    /// Calls `transfer` with the spaces in memory and in the file, for each of as few parts as are safe.
    fn each_selection(&self, tile: &Tile, mut transfer: impl FnMut(&Handle, &Handle) -> Result<i32>) -> Result<()> {
        if self.extent.is_empty() {
            return transfer(DEFAULT, DEFAULT).map(drop);
        }
        let (memory, unit) = (simple_space(&tile.count)?, self.unit());
        let step = grown(&unit, &self.extent, volume(&unit).saturating_mul(CHUNKS_AT_ONCE));
        let is_small = tile.part_count(&unit) <= CHUNKS_AT_ONCE || !self.is_chunked();
        tile.parts(if is_small { &self.extent } else { &step }).try_for_each(|part| {
            let within = Vec::from_iter(part.start.iter().zip(&tile.start).map(|(start, own)| start - own));
            for (space, start) in [(&memory, &within), (&self.space, &part.start)] {
                let none = std::ptr::null();
                unsafe { H5Sselect_hyperslab(space, 0, start.as_ptr(), none, part.count.as_ptr(), none) }?;
            }
            transfer(&memory, &self.space).map(drop)
        })
    }

    fn read_as(&self, kind: &MemoryType, tile: &Tile, values: &mut [u8]) -> Result<()> {
        let values = values[..volume(&tile.count) as usize * kind.size()].as_mut_ptr();
        self.each_selection(tile, |memory, file| unsafe {
            H5Dread(&self.handle, &kind.handle, memory, file, DEFAULT, values)
        })
    }

    pub fn values<'a>(&self, kind: &'a MemoryType, tile: &Tile) -> Result<Values<'a>> {
        Values::read(kind, volume(&tile.count) as usize, |values| self.read_as(kind, tile, values))
    }

    /// For a plain type. What was never written, and has no fill value, comes as zeros.
    pub fn read(&self, tile: &Tile, values: &mut Vec<u8>) -> Result<()> {
        values.clear();
        values.resize(volume(&tile.count) as usize * self.kind.size(), 0);
        self.read_as(&self.kind, tile, values)
    }

    pub fn write(&self, tile: &Tile, values: &[u8]) -> Result<()> {
        let (values, kind) =
            (values[..volume(&tile.count) as usize * self.kind.size()].as_ptr().cast_mut(), &self.kind.handle);
        self.each_selection(tile, |memory, file| unsafe { H5Dwrite(&self.handle, kind, memory, file, DEFAULT, values) })
    }

    /// It is 0 for a chunk that was never written.
    pub fn chunk_size(&self, start: &[u64]) -> u64 {
        let mut size = 0;
        unsafe { H5Dget_chunk_storage_size(&self.handle, start[..self.extent.len()].as_ptr(), &mut size) }
            .map_or(0, |_| size)
    }

    /// Reads a chunk as it is stored, and gives a bit for each filter that it skipped.
    pub fn read_chunk(&self, start: &[u64], bytes: &mut Vec<u8>) -> Result<u32> {
        let mut mask = 0;
        bytes.resize(self.chunk_size(start) as usize, 0);
        if bytes.is_empty() {
            return Err(format!("it has no chunk at {start:?}"));
        }
        unsafe { H5Dread_chunk(&self.handle, DEFAULT, start.as_ptr(), &mut mask, bytes.as_mut_ptr()) }.map(|_| mask)
    }

    pub fn write_chunk(&self, start: &[u64], mask: u32, bytes: &[u8]) -> Result<()> {
        let start = start[..self.extent.len()].as_ptr();
        unsafe { H5Dwrite_chunk(&self.handle, DEFAULT, mask, start, bytes.len(), bytes.as_ptr().cast_mut()) }.map(drop)
    }

    /// HDF5 before 1.10.5 cannot say.
    fn stored_chunk_count(&self) -> Option<u64> {
        let mut count = 0;
        H5Dget_num_chunks(&self.handle, &H5Dget_space(&self.handle).ok()?, &mut count).ok().map(|_| count)
    }

    /// The share of its chunks that have been written, as far as that can be told quickly.
    pub fn written_share(&self) -> f64 {
        match self.stored_bytes() {
            0 => 0.0,
            _ if !self.is_chunked() => 1.0,
            _ => self
                .stored_chunk_count()
                .map_or(1.0, |count| count as f64 / self.whole().part_count(&self.unit()).max(1) as f64),
        }
    }

    /// Visits what lies in the dataset of each chunk that has been written.
    pub fn each_stored_chunk(&self, mut visit: impl FnMut(&Tile) -> Result<()>) -> Result<()> {
        let (whole, chunk, mut left) = (self.whole(), &self.storage.chunk, self.stored_bytes());
        let mut visit_if_stored = |tile: Tile| match self.chunk_size(&tile.start) {
            0 => Ok(()),
            size => visit(&tile).map(|()| left = left.wrapping_sub(size)),
        };
        // Asking for a chunk by its number walks the index from the start.
        let (count, all) = (self.stored_chunk_count(), whole.part_count(chunk));
        match count.map(|count| (count, count.saturating_mul(count) / 100)) {
            Some((count, steps)) if steps < all.min(MOST_STEPS) && count < all / 16 => {
                let space = H5Dget_space(&self.handle)?;
                (0..count).try_for_each(|index| {
                    let mut start = [0; MOST_DIMENSIONS];
                    H5Dget_chunk_info(&self.handle, &space, index, &mut start, &mut 0, &mut 0, &mut 0)?;
                    let count =
                        (0..chunk.len()).map(|axis| chunk[axis].min(self.extent[axis].saturating_sub(start[axis])));
                    visit_if_stored(Tile { count: count.collect(), start: start[..chunk.len()].into() })
                })?;
            }
            _ if all <= MOST_STEPS => whole.parts(chunk).try_for_each(visit_if_stored)?,
            _ => {
                return Err(format!(
                    "it has room for {all} chunks, which is too many to search for those that were written"
                ));
            }
        }
        // A failure to find a chunk looks just like its absence.
        if left == 0 { Ok(()) } else { Err("some of its chunks cannot be found".into()) }
    }

    /// Visits all that has been written, in tiles that are small enough to hold whatever the type.
    pub fn each_written_tile(&self, mut visit: impl FnMut(&Tile) -> Result<()>) -> Result<()> {
        let elements = if self.kind.is_plain() { self.elements_in(BLOCK_BYTES) } else { VARIABLE_VALUES_AT_ONCE };
        let mut in_pieces = |tile: &Tile| {
            let piece = grown(&vec![1; self.extent.len()], &self.extent, elements);
            let cell = if volume(&tile.count) <= elements { &self.extent } else { &piece };
            tile.parts(cell).try_for_each(|part| visit(&part))
        };
        if H5Sget_simple_extent_npoints(&self.space)? == 0 {
            return Ok(());
        }
        if self.is_chunked() {
            return self.each_stored_chunk(in_pieces);
        }
        let mut is_allocated = 0;
        H5Dget_space_status(&self.handle, &mut is_allocated)?;
        if is_allocated == 0 { Ok(()) } else { in_pieces(&self.whole()) }
    }
}
