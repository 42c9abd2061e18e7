//! The few of HDF5's private structures that are read, as the releases that were checked lay them out.
//!
//! SAFETY, throughout: each address comes from HDF5, during a call that keeps the structure alive.

use crate::hdf5::Library;
use crate::interpose::Word;
use proftune_accelerator::{Filter, Grid, MOST_DIMENSIONS, Place};
use std::ffi::c_uint;
use std::mem::offset_of;
use std::slice::from_raw_parts;

/// A mask has a bit for each.
const MOST_FILTERS: usize = 32;
const SIZES: usize = MOST_DIMENSIONS + 1;

pub type Chunks<'a> = Box<dyn Iterator<Item = &'a [u8]> + 'a>;

/// `H5D_chunk_ud_t`: what the index says of one chunk.
#[derive(Default)]
#[repr(C)]
pub struct IndexEntry {
    layout: Word,
    storage: Word,
    coordinates: Word,
    cache_slot: c_uint,
    address: u64,
    length: u64,
    mask: c_uint,
    _rest: [u32; 3],
}

/// `H5O_layout_chunk_t`, whose lengths grew to 64 bits in HDF5 2. The last dimension is that of an element's bytes.
#[repr(C)]
struct Layout<Length> {
    _index: [u32; 2],
    dimensions: c_uint,
    lengths: [Length; SIZES],
    _encoding: c_uint,
    bytes: Length,
    chunks: u64,
    _most_chunks: u64,
    counts: [u64; SIZES],
}

/// `H5D_rdcc_ent_t`: a chunk in HDF5's own cache.
#[repr(C)]
struct CachedChunk<Length> {
    _is_locked: u8,
    is_dirty: u8,
    skips_filters: c_uint,
    coordinates: [u64; SIZES],
    _bytes_left: [Length; 2],
    address: u64,
    length: u64,
    _number: u64,
    bytes: *const u8,
    cache_slot: c_uint,
    next: *const Self,
}

/// `H5O_pline_t`.
#[repr(C)]
pub struct Pipeline {
    _shared: [Word; 5],
    _version: c_uint,
    allocated: usize,
    used: usize,
    filters: *const FilterInfo,
}

/// `H5Z_filter_info_t`.
#[repr(C)]
struct FilterInfo {
    number: u32,
    _flags_and_name: [u32; 7],
    count: usize,
    _own_parameters: [u32; 4],
    parameters: *const u32,
}

impl<Length: Copy + Into<u64>> Layout<Length> {
    /// The products must come out right, which they would not if a build laid the fields out otherwise.
    fn fill(&self, grid: &mut Grid) -> Option<()> {
        let lengths = self.lengths.get(..self.dimensions as usize)?;
        let bytes = lengths.iter().try_fold(1u64, |all, &length| all.checked_mul(length.into()))?;
        grid.axes.clear();
        grid.axes
            .extend(lengths.split_last()?.1.iter().zip(self.counts).map(|(&length, count)| [length.into(), count]));
        grid.chunk_bytes = bytes as usize;
        (bytes == self.bytes.into() && bytes > 0 && grid.count() == self.chunks).then_some(())
    }
}

impl<Length: 'static> CachedChunk<Length> {
    /// The chunks that a flush will encode after the one with these coordinates, if that is as the index describes it.
    unsafe fn dirty_after<'a>(coordinates: Word, known: &IndexEntry, length: usize) -> Option<Chunks<'a>> {
        const MOST_VISITED: usize = 256;
        let own = unsafe { &*((coordinates - offset_of!(Self, coordinates)) as *const Self) };
        ((own.address, own.length, own.cache_slot) == (known.address, known.length, known.cache_slot)).then_some(())?;
        let later = std::iter::successors(Some(own), |chunk| unsafe { chunk.next.as_ref() }).skip(1).take(MOST_VISITED);
        let dirty = later.filter(|chunk| chunk.is_dirty != 0 && chunk.skips_filters == 0 && !chunk.bytes.is_null());
        Some(Box::new(dirty.map(move |chunk| unsafe { from_raw_parts(chunk.bytes, length) })))
    }
}

impl IndexEntry {
    /// Where the entry would be that holds this mask.
    pub fn around(mask: *mut c_uint) -> *const IndexEntry {
        mask.wrapping_byte_sub(offset_of!(IndexEntry, mask)).cast()
    }

    /// During a flush of `dataset`: the chunks that will be encoded after this one, which has `length` bytes.
    ///
    /// The entry may be any bytes on the stack. It counts only if it points into the description that `filters` is in.
    pub unsafe fn dirty_after<'a>(
        &self,
        library: &Library,
        dataset: Word,
        filters: Word,
        length: usize,
    ) -> Option<Chunks<'a>> {
        const LARGEST_DESCRIPTION: usize = 4096;
        let is_near = |address: Word| address.abs_diff(filters) < LARGEST_DESCRIPTION;
        (is_near(self.layout) && is_near(self.storage) && self.length == length as u64).then_some(())?;
        let mut grid = Grid::default();
        let number = unsafe { self.locate_in(library, &mut grid) }.filter(|_| grid.chunk_bytes == length)?;
        let known = unsafe { IndexEntry::of(library, dataset, &grid, number) }.filter(IndexEntry::is_cached)?;
        match library.release.has_large_chunks() {
            true => unsafe { CachedChunk::<u64>::dirty_after(self.coordinates, &known, length) },
            false => unsafe { CachedChunk::<u32>::dirty_after(self.coordinates, &known, length) },
        }
    }

    pub fn is_cached(&self) -> bool {
        self.cache_slot != c_uint::MAX
    }

    /// If HDF5 has to read it.
    pub fn place(&self) -> Option<Place> {
        let place = Place { address: self.address, length: self.length as usize, mask: self.mask };
        (!self.is_cached() && self.address != u64::MAX && self.length > 0).then_some(place)
    }

    /// Fills in the dataset's grid, and gives the chunk's number in it.
    pub unsafe fn locate_in(&self, library: &Library, grid: &mut Grid) -> Option<u64> {
        match library.release.has_large_chunks() {
            true => unsafe { &*(self.layout as *const Layout<u64>) }.fill(grid),
            false => unsafe { &*(self.layout as *const Layout<u32>) }.fill(grid),
        }?;
        let coordinates = unsafe { from_raw_parts(self.coordinates as *const u64, grid.axes.len()) };
        let mut each = coordinates.iter().zip(&grid.axes);
        each.try_fold(0u64, |number, (&at, &[_, count])| {
            number.checked_mul(count)?.checked_add(at).filter(|_| at < count)
        })
    }

    /// Asks the index about another chunk of a dataset that HDF5 is reading or writing.
    pub unsafe fn of(library: &Library, dataset: Word, grid: &Grid, chunk: u64) -> Option<IndexEntry> {
        // A later release may have more fields.
        let (coordinates, mut entries) = (grid.coordinates(chunk)?, <[IndexEntry; 2]>::default());
        let status = unsafe { library.H5D__chunk_lookup?(dataset, coordinates.as_ptr(), entries.as_mut_ptr() as Word) };
        let [entry, _] = entries;
        library.forgetting_failure(status).map(|()| entry)
    }
}

impl Pipeline {
    pub unsafe fn at<'a>(address: Word) -> Option<&'a Pipeline> {
        let is_sound =
            |own: &&Pipeline| (1..=own.allocated.min(MOST_FILTERS)).contains(&own.used) && !own.filters.is_null();
        unsafe { (address as *const Pipeline).as_ref() }.filter(is_sound)
    }

    /// In the order of writing, without those that `mask` skips.
    pub fn filters(&self, mask: u32) -> impl Iterator<Item = Filter<'_>> {
        let all = unsafe { from_raw_parts(self.filters, self.used) }.iter().enumerate();
        all.filter(move |(place, _)| mask >> place & 1 == 0).map(|(_, info)| Filter {
            number: info.number,
            parameters: if info.parameters.is_null() {
                &[]
            } else {
                unsafe { from_raw_parts(info.parameters, info.count) }
            },
        })
    }

    /// What HDF5 leaves of a mask when no filter has failed.
    pub fn trimmed(&self, mask: u32) -> u32 {
        mask & (u32::MAX >> (MOST_FILTERS - self.used))
    }

    /// HDF5 would fail, or look for a plugin, if one were missing.
    pub fn is_available(&self, library: &Library) -> bool {
        library.H5Z_all_filters_avail.is_some_and(|ask| unsafe { ask(std::ptr::from_ref(self) as Word) } > 0)
    }
}

impl Library {
    /// What went wrong on a guess is no error of the program's call. HDF5 will meet it again if it matters.
    pub fn forgetting_failure(&self, status: i32) -> Option<()> {
        if status < 0 {
            self.H5E_clear_stack.map(|clear| unsafe { clear(0) });
        }
        (status >= 0).then_some(())
    }

    pub unsafe fn file_of(&self, dataset: Word) -> Option<Word> {
        unsafe { self.H5D_oloc?(dataset).as_ref().copied() }
    }

    /// A build that checks its heap has blocks that `free` cannot take.
    pub fn uses_plain_heap(&self) -> bool {
        self.H5MM_sanity_check_all.is_none()
    }
}
