//! References, which hold addresses and so mean nothing in another file until they are made again there.
//!
//! SAFETY, throughout: a reference is as HDF5 read it from the file that it is followed in.

use crate::hdf5::*;
use crate::tree::{OBJECT_REFERENCE, Tree, address_of, open_at};
use std::ffi::{CStr, CString};

const REGION_REFERENCE: i32 = 1;
/// The sizes of the two kinds that came before HDF5 1.12.
pub const OF_OBJECT: usize = 8;
const OF_REGION: usize = 12;

pub enum Target {
    /// It was never set, or its object has been deleted.
    Nothing,
    Object {
        number: usize,
        part: Option<Part>,
    },
}

pub enum Part {
    Region(Handle),
    Attribute(CString),
}

/// A file whose references can be followed.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub file: &'a Handle,
    pub path: &'a CStr,
    pub tree: &'a Tree,
}

impl Source<'_> {
    pub fn follow(self, reference: &mut [u8]) -> Result<Target> {
        const NEW_REGION: i32 = 3;
        const NEW_ATTRIBUTE: i32 = 4;
        if reference.iter().all(|&byte| byte == 0) {
            return Ok(Target::Nothing);
        }
        let (size, reference) = (reference.len(), reference.as_mut_ptr());
        let (object, part) = unsafe {
            match size {
                OF_OBJECT => match reference.cast::<u64>().read_unaligned() {
                    address if self.tree.number_of(address).is_some() => return self.target_at(address, None),
                    address => (open_at(self.file, address), None),
                },
                OF_REGION => (
                    H5Rdereference2(self.file, DEFAULT, REGION_REFERENCE, reference),
                    Some(H5Rget_region(self.file, REGION_REFERENCE, reference).map(Part::Region)),
                ),
                _ => {
                    let file = text_from(|name, room| H5Rget_file_name(reference, name, room))?;
                    // HDF5 writes such a reference only after it has opened that file, and for writing.
                    if *file != *self.path {
                        return Err(format!("it refers to an object in another file, {}", file.to_string_lossy()));
                    }
                    let part = match H5Rget_type(reference)? {
                        NEW_REGION => Some(H5Ropen_region(reference, DEFAULT, DEFAULT).map(Part::Region)),
                        NEW_ATTRIBUTE => {
                            Some(text_from(|name, room| H5Rget_attr_name(reference, name, room)).map(Part::Attribute))
                        }
                        _ => None,
                    };
                    (H5Ropen_object(reference, DEFAULT, DEFAULT), part)
                }
            }
        };
        object.map_or(Ok(Target::Nothing), |object| self.target_at(address_of(&object)?, part.transpose()?))
    }

    fn target_at(self, address: u64, part: Option<Part>) -> Result<Target> {
        let number = self.tree.number_of(address).ok_or("it refers to an object that no link leads to")?;
        Ok(Target::Object { number, part })
    }
}

/// The kind and the size of a selection, and its points or blocks. `H5Sencode` would depend on the file's format.
fn corners_of(space: &Handle) -> Result<Vec<u64>> {
    const POINTS: i32 = 1;
    const BLOCKS: i32 = 2;
    let (kind, rank) = (H5Sget_select_type(space)?, extent_of(space)?[0].len());
    let (count, corners, list): (_, _, unsafe fn(&Handle, u64, usize, *mut u64) -> _) = match kind {
        POINTS => (H5Sget_select_elem_npoints(space)?, 1, H5Sget_select_elem_pointlist),
        BLOCKS => (H5Sget_select_hyper_nblocks(space)?, 2, H5Sget_select_hyper_blocklist),
        _ => return Ok(vec![kind as u64]),
    };
    let mut numbers = vec![0; count * corners * rank];
    unsafe { list(space, 0, count, numbers.as_mut_ptr()) }?;
    Ok([vec![kind as u64, count as u64], numbers].concat())
}

impl Target {
    /// Appends what two targets have in common if they are the same place in two copies of a file.
    pub fn describe(&self, out: &mut Vec<u8>) -> Result<()> {
        match self {
            Target::Nothing => out.push(0),
            Target::Object { number, .. } => out.extend([&[1], &number.to_le_bytes()[..]].concat()),
        }
        match self {
            Target::Object { part: Some(Part::Attribute(name)), .. } => out.extend(name.to_bytes_with_nul()),
            Target::Object { part: Some(Part::Region(space)), .. } => {
                out.extend(corners_of(space)?.iter().flat_map(|number| number.to_le_bytes()));
            }
            _ => {}
        }
        Ok(())
    }

    /// Makes the reference that it came from point into `copy`, whose objects are at these addresses.
    pub fn redirect(self, reference: &mut [u8], copy: &Handle, addresses: &[u64]) -> Result<()> {
        let (size, bytes) = (reference.len(), reference.as_mut_ptr());
        let (address, part) = match self {
            Target::Nothing => (None, None),
            Target::Object { number, part } => (Some(addresses[number]), part),
        };
        if size > OF_REGION && reference.iter().any(|&byte| byte != 0) {
            unsafe { H5Rdestroy(bytes) }?;
        }
        reference.fill(0);
        let Some(address) = address else { return Ok(()) };
        let object = open_at(copy, address)?;
        unsafe {
            match (size, part) {
                (OF_OBJECT, _) => H5Rcreate(bytes, &object, c".", OBJECT_REFERENCE, NO_REGION),
                (OF_REGION, Some(Part::Region(space))) => H5Rcreate(bytes, &object, c".", REGION_REFERENCE, &space),
                (_, Some(Part::Region(space))) => H5Rcreate_region(&object, c".", &space, DEFAULT, bytes),
                (_, Some(Part::Attribute(name))) => H5Rcreate_attr(&object, c".", &name, DEFAULT, bytes),
                (_, None) => H5Rcreate_object(&object, c".", DEFAULT, bytes),
            }
        }
        .map(drop)
    }
}
