//! An object's attributes.

use crate::hdf5::*;
use crate::values::{MemoryType, Values};
use std::ffi::{CStr, CString, c_char, c_int, c_void};

pub struct Attribute {
    pub handle: Handle,
    pub stored_type: Handle,
    pub space: Handle,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Name {
    pub text: CString,
    encoding: c_int,
}

unsafe extern "C" fn collect(_: i64, name: *const c_char, about: *const u8, names: *mut c_void) -> c_int {
    // An `H5A_info_t` starts with whether it has a place in the order of creation, that place, and the encoding.
    unsafe {
        let order = if about.read() != 0 { about.add(4).cast::<u32>().read() } else { 0 };
        let name = Name { text: CStr::from_ptr(name).into(), encoding: about.add(8).cast::<c_int>().read() };
        (*names.cast::<Vec<(u32, Name)>>()).push((order, name));
    }
    0
}

/// In the order of their creation if the object keeps that, and else as they are stored.
pub fn names_of(object: &Handle) -> Result<Vec<Name>> {
    const AS_STORED: c_int = 2;
    let mut names = Vec::<(u32, Name)>::new();
    unsafe { H5Aiterate2(object, BY_NAME, AS_STORED, &mut 0, collect, (&raw mut names).cast()) }?;
    names.sort_by_key(|(order, _)| *order);
    Ok(names.into_iter().map(|(_, name)| name).collect())
}

impl Name {
    /// Puts it before a reason.
    pub fn blame(&self, why: String) -> String {
        format!("its attribute {}: {why}", self.text.to_string_lossy())
    }
}

impl Attribute {
    pub fn open(object: &Handle, name: &Name) -> Result<Attribute> {
        let handle = H5Aopen(object, &name.text, DEFAULT)?;
        Ok(Attribute { stored_type: H5Aget_type(&handle)?, space: H5Aget_space(&handle)?, handle })
    }

    pub fn read<'a>(&self, kind: &'a MemoryType) -> Result<Values<'a>> {
        let count = H5Sget_simple_extent_npoints(&self.space)?;
        Values::read(kind, count, |values| unsafe { H5Aread(&self.handle, &kind.handle, values.as_mut_ptr()) })
    }
}
