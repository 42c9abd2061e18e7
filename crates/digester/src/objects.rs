//! The digests of a file's links, datasets and attributes.
//!
//! SAFETY, throughout: identifiers are open, and each buffer is as large as the call is told or takes it to be.

use crate::hdf5::{BY_NAME, DEFAULT, Handle, INCREASING, Id, Library, Text};
use crate::values::{Form, Names, mix, mix_bytes};
use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_int, c_void};
use std::ptr::{null, null_mut};

/// Objects after this many share one digest, and so do their attributes of each name.
const MOST_NAMED: usize = 1000;
const BLOCK_BYTES: u64 = 16 << 20;
/// No codec packs data this tightly, so such a dataset is mostly unwritten.
const SPARSE_RATIO: u64 = 4096;
const MOST_CHUNKS: u64 = 1 << 22;
const MOST_DIMENSIONS: usize = 32;
const DATASET: c_int = 5;
const VIRTUAL: c_int = 3;

/// A name, and for a hard link the address that it leads to.
type Link = (CString, Option<u64>);

unsafe extern "C" fn collect_link(_: Id, name: Text, about: *const u8, links: *mut c_void) -> c_int {
    // In both versions of `H5L_info_t`, the type comes first and 0 is a hard link. The address is at byte 24.
    unsafe {
        let address = (about.cast::<c_int>().read() == 0).then(|| about.add(24).cast::<u64>().read());
        (*links.cast::<Vec<Link>>()).push((CStr::from_ptr(name).into(), address));
    }
    0
}

unsafe extern "C" fn collect_name(_: Id, name: Text, _: *const u8, names: *mut c_void) -> c_int {
    unsafe { (*names.cast::<Vec<CString>>()).push(CStr::from_ptr(name).into()) };
    0
}

pub fn digest_file(library: &Library, path: &CStr) -> Option<BTreeMap<String, u64>> {
    let file = library.own(unsafe { (library.H5Fopen)(path.as_ptr(), 0, DEFAULT) })?;
    let mut links: Vec<Link> = vec![(c".".into(), Some(0))];
    (unsafe { (library.H5Lvisit)(file.id, BY_NAME, INCREASING, collect_link, (&raw mut links).cast()) } >= 0)
        .then_some(())?;
    let names = links.iter().filter_map(|(name, address)| Some(((*address)?, mix_bytes(0, name.to_bytes())))).collect();
    let (reader, mut parts) = (Reader { library, names }, BTreeMap::<String, u64>::new());
    for (number, (name, address)) in links.iter().enumerate() {
        let label = match number {
            0 => "/".into(),
            1..MOST_NAMED => format!("/{}", name.to_string_lossy()),
            _ => "a later object".into(),
        };
        let mut add = |part: String, digest| {
            let sum = parts.entry(part).or_default();
            *sum = sum.wrapping_add(mix_bytes(digest, name.to_bytes()));
        };
        if address.is_none() {
            let mut target = [0; 8192];
            unsafe { (library.H5Lget_val)(file.id, name.as_ptr(), target.as_mut_ptr(), target.len(), DEFAULT) };
            add(label, mix_bytes(0, &target));
            continue;
        }
        let object = library.own(unsafe { (library.H5Oopen)(file.id, name.as_ptr(), DEFAULT) })?;
        let mut attributes = Vec::<CString>::new();
        unsafe {
            (library.H5Aiterate2)(
                object.id,
                BY_NAME,
                INCREASING,
                null_mut(),
                collect_name,
                (&raw mut attributes).cast(),
            )
        };
        for attribute in attributes {
            add(
                format!("the attribute {} of {label}", attribute.to_string_lossy()),
                reader.attribute(object.id, &attribute)?,
            );
        }
        let is_dataset = unsafe { (library.H5Iget_type)(object.id) } == DATASET;
        add(label, if is_dataset { reader.dataset(object.id)? } else { 0 });
    }
    Some(parts)
}

/// The first corner of each block of a grid, in the order of storage.
fn corners<'a>(extent: &'a [u64], block: &'a [u64]) -> impl Iterator<Item = Vec<u64>> + 'a {
    std::iter::successors((!extent.contains(&0)).then(|| vec![0; extent.len()]), move |corner| {
        let axis = (0..extent.len()).rfind(|&axis| corner[axis] + block[axis] < extent[axis])?;
        Some([&corner[..axis], &[corner[axis] + block[axis]], &vec![0; extent.len() - axis - 1]].concat())
    })
}

fn product(numbers: impl IntoIterator<Item = u64>) -> u64 {
    numbers.into_iter().fold(1, u64::saturating_mul)
}

struct Reader<'a> {
    library: &'a Library,
    names: Names,
}

impl Reader<'_> {
    fn extent(&self, space: Id) -> Option<Vec<u64>> {
        let mut extent = [0; MOST_DIMENSIONS];
        let rank = unsafe { (self.library.H5Sget_simple_extent_dims)(space, extent.as_mut_ptr(), null_mut()) };
        Some(extent.get(..usize::try_from(rank).ok()?)?.into())
    }

    /// Sums the digests of a dataspace's values, each with its place, so that the order of reading does not matter.
    fn sum(
        &self,
        (kind, form): &(Handle, Form),
        space: Id,
        places: impl Iterator<Item = u64>,
        read: impl FnOnce(*mut u8) -> c_int,
    ) -> Option<u64> {
        let count = usize::try_from(unsafe { (self.library.H5Sget_simple_extent_npoints)(space) }).ok()?;
        let mut values = vec![0; count.checked_mul(form.size)?];
        (count == 0 || read(values.as_mut_ptr()) >= 0).then_some(())?;
        let digests = values
            .chunks_exact(form.size)
            .zip(places)
            .map(|(value, place)| unsafe { form.digest(place, value.as_ptr(), &self.names) });
        let sum = digests.fold(0, u64::wrapping_add);
        if count > 0 && form.holds_pointers() {
            unsafe { (self.library.H5Treclaim)(kind.id, space, DEFAULT, values.as_mut_ptr()) };
        }
        Some(sum)
    }

    fn attribute(&self, object: Id, name: &CStr) -> Option<u64> {
        let library = self.library;
        let attribute = library.own(unsafe { (library.H5Aopen)(object, name.as_ptr(), DEFAULT) })?;
        let space = library.own(unsafe { (library.H5Aget_space)(attribute.id) })?;
        let kind = Form::in_memory(library, library.own(unsafe { (library.H5Aget_type)(attribute.id) })?.id)?;
        let sum =
            self.sum(&kind, space.id, 0.., |values| unsafe { (library.H5Aread)(attribute.id, kind.0.id, values) })?;
        Some(self.extent(space.id)?.into_iter().fold(sum, mix))
    }

    fn dataset(&self, dataset: Id) -> Option<u64> {
        let library = self.library;
        let space = library.own(unsafe { (library.H5Dget_space)(dataset) })?;
        let list = library.own(unsafe { (library.H5Dget_create_plist)(dataset) })?;
        let kind = Form::in_memory(library, library.own(unsafe { (library.H5Dget_type)(dataset) })?.id)?;
        let extent = self.extent(space.id)?;
        let mut chunk = vec![1; extent.len()];
        let is_chunked = unsafe { (library.H5Pget_chunk)(list.id, chunk.len() as c_int, chunk.as_mut_ptr()) } > 0;
        let (stored, bytes) = (
            unsafe { (library.H5Dget_storage_size)(dataset) },
            product(extent.iter().copied().chain([kind.1.size as u64])),
        );
        let is_dense = bytes <= stored.saturating_mul(SPARSE_RATIO).max(BLOCK_BYTES);
        let digest = if unsafe {
            (library.H5Pget_layout)(list.id) == VIRTUAL || (library.H5Pget_external_count)(list.id) > 0
        } {
            // Its values are in other datasets or files, which are compared themselves.
            0
        } else if extent.is_empty() {
            self.sum(&kind, space.id, 0.., |values| unsafe {
                (library.H5Dread)(dataset, kind.0.id, DEFAULT, DEFAULT, DEFAULT, values)
            })?
        } else {
            // The program may have had a filter that this process lacks.
            let values = is_dense.then(|| self.values(dataset, &kind, space.id, &extent, &chunk)).flatten();
            values.or_else(|| if is_chunked { self.stored_chunks(dataset, &extent, &chunk) } else { Some(stored) })?
        };
        Some(extent.into_iter().fold(digest, mix))
    }

    /// Reads blocks of whole chunks, so that none is decoded twice.
    fn values(&self, dataset: Id, kind: &(Handle, Form), space: Id, extent: &[u64], chunk: &[u64]) -> Option<u64> {
        let (library, mut block) = (self.library, chunk.to_vec());
        for axis in (0..extent.len()).rev() {
            let bytes = product(block.iter().copied().chain([kind.1.size as u64]));
            block[axis] = (block[axis] * (BLOCK_BYTES / bytes).max(1)).min(extent[axis].max(1));
        }
        corners(extent, &block).try_fold(0u64, |sum, corner| {
            let count = Vec::from_iter((0..extent.len()).map(|axis| block[axis].min(extent[axis] - corner[axis])));
            let memory =
                library.own(unsafe { (library.H5Screate_simple)(count.len() as c_int, count.as_ptr(), null()) })?;
            unsafe { (library.H5Sselect_hyperslab)(space, 0, corner.as_ptr(), null(), count.as_ptr(), null()) };
            let length = *count.last()?;
            let row = [vec![1; count.len() - 1], vec![length]].concat();
            let place = |within: Vec<u64>| {
                (0..extent.len()).fold(0, |place, axis| place * extent[axis] + corner[axis] + within[axis])
            };
            let places = corners(&count, &row).map(place).flat_map(|first| first..first + length);
            let read = |values| unsafe { (library.H5Dread)(dataset, kind.0.id, memory.id, space, DEFAULT, values) };
            Some(sum.wrapping_add(self.sum(kind, memory.id, places, read)?))
        })
    }

    fn stored_chunks(&self, dataset: Id, extent: &[u64], chunk: &[u64]) -> Option<u64> {
        (product(extent.iter().zip(chunk).map(|(extent, &chunk)| extent.div_ceil(chunk))) <= MOST_CHUNKS)
            .then_some(())?;
        corners(extent, chunk).try_fold(0, |digest, corner| {
            let (mut size, mut skipped_filters) = (0, 0);
            let is_stored = unsafe { (self.library.H5Dget_chunk_storage_size)(dataset, corner.as_ptr(), &mut size) }
                >= 0
                && size > 0;
            let mut bytes = vec![0; if is_stored { size as usize } else { 0 }];
            let mut read = || unsafe {
                (self.library.H5Dread_chunk)(
                    dataset,
                    DEFAULT,
                    corner.as_ptr(),
                    &mut skipped_filters,
                    bytes.as_mut_ptr(),
                )
            };
            (!is_stored || read() >= 0).then(|| mix_bytes(digest, &bytes))
        })
    }
}
