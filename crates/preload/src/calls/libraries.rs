//! Which libhdf5 opened a file, and where the code of its filters is, so that the file can be rewritten with the same.

use super::log::Locked;
use super::objects::put_name;
use crate::hdf5::{Library, Status};
use crate::interpose::Word;
use crate::lock::Lock;
use crate::objects::Object;
use crate::{nesting, session};
use proftune_wire::calls::{FIRST_PLUGIN, Kind};
use proftune_wire::codec::put;
use std::ffi::{OsStr, c_int};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

const MOST_OBJECTS: usize = 256;

/// The address of a library, and the path of an object that holds one of its filters. Most come before any log.
static FILTER_CODE: Lock<Vec<(usize, Vec<u8>)>> = Lock::new(Vec::new());

/// What the log has been told.
#[derive(Default)]
pub struct Libraries {
    /// For each: its address, and how much of [`FILTER_CODE`] has been looked through for it.
    known: Vec<(usize, usize)>,
}

/// An `H5Z_class2_t`.
#[repr(C)]
struct FilterClass {
    version: c_int,
    number: c_int,
    abilities: [u32; 2],
    others: [Word; 3],
    filter: Word,
}

fn absolute(object: Object) -> Option<Vec<u8>> {
    Some(std::path::absolute(OsStr::from_bytes(object.path.to_bytes())).ok()?.into_os_string().into_vec())
}

/// # Safety
/// `status` must be what HDF5 gave for registering `class`.
pub unsafe fn filter_registered(library: &Library, class: Word, status: Status) -> Status {
    if status >= 0 && session::get().calls_folder.is_some() {
        nesting::own_code(|| unsafe { remember(library, class) });
    }
    status
}

unsafe fn remember(library: &Library, class: Word) -> Option<()> {
    // The older and shorter struct starts with the filter's number.
    let class = unsafe { (*(class as *const c_int) == 1).then(|| &*(class as *const FilterClass)) }?;
    let object = (class.number as u64 >= FIRST_PLUGIN).then(|| Object::at(class.filter))??;
    let entry = (std::ptr::from_ref(library) as usize, absolute(object)?);
    FILTER_CODE.with(|all| (all.len() < MOST_OBJECTS && !all.contains(&entry)).then(|| all.push(entry)))?
}

impl Locked {
    /// Gives the library's place in the log, which it brings up to date with the library's filters.
    pub fn note_library(&mut self, library: &Library) -> Option<u64> {
        let address = std::ptr::from_ref(library) as usize;
        if self.libraries.known.iter().all(|&(known, _)| known != address) {
            self.file
                .add_words(Kind::Library, &[], |out| put_name(out, &absolute(library.object).unwrap_or_default()))?;
            self.libraries.known.push((address, 0));
        }
        let (place, (_, seen)) = (0..).zip(&mut self.libraries.known).find(|(_, (known, _))| *known == address)?;
        let fresh =
            FILTER_CODE.with(|all| Vec::from_iter(all.iter().skip(std::mem::replace(seen, all.len())).cloned()));
        for (_, path) in fresh.into_iter().flatten().filter(|(of, _)| *of == address) {
            self.file.add_words(Kind::FilterCode, &[], |out| {
                put(out, place);
                put_name(out, &path);
            })?;
        }
        Some(place)
    }
}
