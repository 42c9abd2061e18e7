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
    /// It names the file that it points into, and so stays as it is.
    OtherFile(CString),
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
                    if *file != *self.path {
                        return Ok(Target::OtherFile(file));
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

impl Target {
    /// Appends what two targets have in common if they are the same place in two copies of a file.
    pub fn describe(&self, out: &mut Vec<u8>) -> Result<()> {
        match self {
            Target::Nothing => out.push(0),
            Target::OtherFile(name) => out.extend([&[1], name.to_bytes_with_nul()].concat()),
            Target::Object { number, .. } => out.extend([&[2], &number.to_le_bytes()[..]].concat()),
        }
        match self {
            Target::Object { part: Some(Part::Attribute(name)), .. } => out.extend(name.to_bytes_with_nul()),
            Target::Object { part: Some(Part::Region(space)), .. } => {
                let (start, mut size, access) = (out.len(), 0, new_list("FILE_ACCESS")?);
                unsafe { H5Sencode2(space, std::ptr::null_mut(), &mut size, &access) }?;
                out.resize(start + size, 0);
                unsafe { H5Sencode2(space, out[start..].as_mut_ptr(), &mut size, &access) }?;
            }
            _ => {}
        }
        Ok(())
    }

    /// Makes the reference that it came from point into `copy`, whose objects are at these addresses.
    pub fn redirect(self, reference: &mut [u8], copy: &Handle, addresses: &[u64]) -> Result<()> {
        let (size, bytes) = (reference.len(), reference.as_mut_ptr());
        let (address, part) = match self {
            Target::OtherFile(_) => return Ok(()),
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
