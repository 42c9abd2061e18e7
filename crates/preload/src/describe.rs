//! What the call log and the accelerator ask HDF5 about datasets, types and selections.
//!
//! SAFETY, throughout: each identifier has just served in a call that succeeded, and the pointers are to live values.

use crate::hdf5::{Id, Library};
use crate::layout;
use proftune_wire::calls::{Datatype, Description, Filter, Form, Layout, Selection};
use proftune_wire::chunks::MOST_DIMENSIONS;
use std::ffi::CStr;
use std::ptr::null_mut;

const POINTS: i32 = 1;
const HYPERSLABS: i32 = 2;
/// Of one selection. Its record must fit a window even if each takes ten bytes.
const MOST_NUMBERS: u64 = 6000;

impl Library {
    /// A connector may not answer every question, and the program's error handler must not hear of that.
    pub unsafe fn quietly<T>(&self, questions: impl FnOnce() -> T) -> T {
        let (mut is_current_api, mut handler, mut data) = (0, 0, 0);
        unsafe {
            (self.H5Eauto_is_v2)(0, &mut is_current_api);
            if is_current_api == 0 || (self.H5Eget_auto2)(0, &mut handler, &mut data) < 0 {
                return questions();
            }
            (self.H5Eset_auto2)(0, 0, 0);
            let answer = questions();
            (self.H5Eset_auto2)(0, handler, data);
            (self.H5Eclear2)(0);
            answer
        }
    }

    /// In the file, a string of variable length is a reference to its heap.
    pub unsafe fn stored_size(&self, kind: Id) -> u64 {
        unsafe {
            let size = (self.H5Tget_size)(kind);
            if size == size_of::<usize>() && (self.H5Tis_variable_str)(kind) > 0 { 16 } else { size as u64 }
        }
    }

    pub unsafe fn with_type<T: Default>(&self, dataset: Id, ask: impl FnOnce(Id) -> T) -> T {
        let kind @ 1.. = (unsafe { (self.H5Dget_type)(dataset) }) else { return T::default() };
        let answer = ask(kind);
        unsafe { (self.H5Tclose)(kind) };
        answer
    }

    pub unsafe fn element_size_of(&self, dataset: Id) -> u64 {
        unsafe { self.with_type(dataset, |kind| self.stored_size(kind)) }
    }

    pub unsafe fn elements_in(&self, space: Id) -> u64 {
        unsafe { (self.H5Sget_simple_extent_npoints)(space) }.max(0) as u64
    }

    pub unsafe fn lengths_of(&self, space: Id) -> Vec<u64> {
        let mut lengths = [0; MOST_DIMENSIONS];
        let rank = unsafe { (self.H5Sget_simple_extent_dims)(space, lengths.as_mut_ptr(), null_mut()) };
        lengths.get(..rank.max(0) as usize).unwrap_or_default().into()
    }

    /// Whether it is virtual and follows its sources' extents. Asking for its space would then change its own.
    unsafe fn follows_sources(&self, dataset: Id) -> bool {
        let is_unlimited = |list, place| unsafe {
            let space = (self.H5Pget_virtual_vspace)(list, place);
            let is_unlimited = (self.H5Sget_select_npoints)(space) < 0;
            (self.H5Sclose)(space);
            is_unlimited
        };
        let ask = |list| unsafe {
            let mut count = 0;
            Layout::of((self.H5Pget_layout)(list) as u64) == Layout::Virtual
                && ((self.H5Pget_virtual_count)(list, &mut count) < 0 || (0..count).any(|at| is_unlimited(list, at)))
        };
        unsafe { self.quietly(|| layout::with_creation_list(self, dataset, ask)) }.unwrap_or(true)
    }

    /// It is empty for a scalar, and `None` if it cannot be asked. A file under MPI cannot transfer virtual datasets.
    pub unsafe fn shape_of(&self, dataset: Id, may_be_virtual: bool) -> Option<Vec<u64>> {
        if may_be_virtual && unsafe { self.follows_sources(dataset) } {
            return None;
        }
        let space @ 1.. = (unsafe { (self.H5Dget_space)(dataset) }) else { return None };
        let lengths = unsafe { self.lengths_of(space) };
        unsafe { (self.H5Sclose)(space) };
        Some(lengths)
    }

    /// The start, stride, count and block of each dimension.
    unsafe fn patterns_of(&self, space: Id, rank: usize) -> Vec<[u64; 4]> {
        let [mut first, mut last, mut stride, mut count, mut block] = [[0; MOST_DIMENSIONS]; 5];
        let [a, b, c, d] = [&mut first, &mut stride, &mut count, &mut block].map(|one| one.as_mut_ptr());
        unsafe { (self.H5Sget_regular_hyperslab)(space, a, b, c, d) };
        // Only the bounds include the selection's offset.
        unsafe { (self.H5Sget_select_bounds)(space, first.as_mut_ptr(), last.as_mut_ptr()) };
        let each = first.into_iter().zip(stride).zip(count).zip(block).take(rank);
        each.map(|(((start, stride), count), block)| [start, stride, count, block]).collect()
    }

    pub unsafe fn selected_in(&self, space: Id) -> u64 {
        unsafe { (self.H5Sget_select_npoints)(space) }.max(0) as u64
    }

    /// The size of a dataset that is contiguous, which is far quicker to ask than its type and its space.
    pub unsafe fn contiguous_bytes(&self, dataset: Id) -> Option<u64> {
        unsafe { ((self.H5Dget_offset)(dataset) != u64::MAX).then(|| (self.H5Dget_storage_size)(dataset)) }
    }

    /// Something must be selected.
    pub unsafe fn selection_in(&self, space: Id) -> Selection {
        let lengths = unsafe { self.lengths_of(space) };
        let rank = lengths.len();
        let list = |form, count: i64, each: usize, get: unsafe extern "C" fn(Id, u64, u64, *mut u64) -> i32| {
            let kept = (count.max(0) as u64).min(MOST_NUMBERS / each.max(1) as u64);
            let mut numbers = vec![0; kept as usize * each];
            unsafe { get(space, 0, kept, numbers.as_mut_ptr()) };
            (form, numbers, count.max(0) as u64 - kept)
        };
        let (form, numbers, left_out) = unsafe {
            match (self.H5Sget_select_type)(space) {
                POINTS => {
                    list(Form::Points, (self.H5Sget_select_npoints)(space), rank, self.H5Sget_select_elem_pointlist)
                }
                HYPERSLABS if (self.H5Sis_regular_hyperslab)(space) > 0 => {
                    (Form::Regular, self.patterns_of(space, rank).into_flattened(), 0)
                }
                HYPERSLABS => {
                    let blocks = (self.H5Sget_select_hyper_nblocks)(space);
                    list(Form::Blocks, blocks, 2 * rank, self.H5Sget_select_hyper_blocklist)
                }
                _ => (Form::All, lengths, 0),
            }
        };
        Selection { form, rank, numbers, left_out, ..Selection::default() }
    }

    unsafe fn datatype(&self, kind: Id) -> Datatype {
        unsafe {
            let class = match (self.H5Tis_variable_str)(kind) > 0 {
                true => Datatype::VARIABLE_LENGTH,
                false => (self.H5Tget_class)(kind).max(0) as u64,
            };
            let is_big_endian = class <= Datatype::FLOAT && (self.H5Tget_order)(kind) == 1;
            let is_unsigned = class == Datatype::INTEGER && (self.H5Tget_sign)(kind) == 0;
            Datatype { class, size: self.stored_size(kind), is_big_endian, is_unsigned }
        }
    }

    pub unsafe fn holds_only_numbers(&self, kind: Id) -> bool {
        const STRING: i32 = 3;
        const REFERENCE: i32 = 7;
        let holds = |class| unsafe { (self.H5Tdetect_class)(kind, class) } != 0;
        ![STRING, REFERENCE, Datatype::VARIABLE_LENGTH as i32].into_iter().any(holds)
    }

    /// Strings, references and sequences are converted whatever the program does.
    unsafe fn converts_numbers(&self, stored: Id, in_memory: Id) -> bool {
        unsafe { self.holds_only_numbers(stored) && (self.H5Tequal)(stored, in_memory) == 0 }
    }

    pub unsafe fn filter(&self, list: Id, place: u32) -> Filter {
        let (mut parameters, mut name) = ([0u32; 16], [0u8; 64]);
        let mut count = parameters.len();
        let (counted, values, text) =
            ((&raw mut count).cast(), parameters.as_mut_ptr().cast(), name.as_mut_ptr().cast());
        let number =
            unsafe { (self.H5Pget_filter2)(list, place, null_mut(), counted, values, name.len(), text, null_mut()) };
        Filter {
            number: number.max(0) as u64,
            name: CStr::from_bytes_until_nul(&name).map_or(&name[..], CStr::to_bytes).into(),
            parameters: parameters.into_iter().take(count).map(u64::from).collect(),
        }
    }

    /// Gives the dataset's lengths too. `memory_type` is that of the transfer.
    pub unsafe fn describe(&self, dataset: Id, memory_type: Id, may_ask_layout: bool) -> (Vec<u64>, Description) {
        let questions = || unsafe {
            let (stored_type, is_converted) =
                self.with_type(dataset, |kind| (self.datatype(kind), self.converts_numbers(kind, memory_type)));
            let memory_type = self.datatype(memory_type);
            let mut found = Description { stored_type, memory_type, is_converted, ..Description::default() };
            if (self.H5Dget_offset)(dataset) != u64::MAX {
                found.layout = Layout::Contiguous;
            } else if may_ask_layout {
                layout::with_creation_list(self, dataset, |list| {
                    found.layout = Layout::of((self.H5Pget_layout)(list) as u64);
                    if found.layout == Layout::Chunked {
                        found.chunk = layout::chunk_of(self, list).unwrap_or_default();
                        let filters = 0..(self.H5Pget_nfilters)(list).max(0) as u32;
                        found.filters = filters.map(|place| self.filter(list, place)).collect();
                    }
                });
            }
            if let Some(access @ 1..) = (found.layout == Layout::Chunked).then(|| (self.H5Dget_access_plist)(dataset)) {
                (self.H5Pget_chunk_cache)(access, &mut found.cache_slots, &mut found.cache_bytes, &mut 0.0);
                (self.H5Pclose)(access);
            }
            (self.shape_of(dataset, found.layout == Layout::Virtual).unwrap_or_default(), found)
        };
        unsafe { self.quietly(questions) }
    }
}
