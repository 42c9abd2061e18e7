//! Values in memory, and their parts. A walk over those skips padding, and follows pointers.
//!
//! SAFETY, throughout: a value is as HDF5 read it for the type that its form was made from.

use crate::hdf5::*;
use std::ffi::{CStr, c_char};

const STRING: i32 = 3;
const COMPOUND: i32 = 6;
const REFERENCE: i32 = 7;
const SEQUENCE: i32 = 9;
const ARRAY: i32 = 10;

pub enum Part<'a> {
    Bytes(&'a [u8]),
    /// It comes before the elements of a sequence, and before the bytes of a string.
    Length(usize),
    /// Its size shows its kind.
    Reference(&'a mut [u8]),
}

struct Form {
    size: usize,
    kind: Kind,
}

enum Kind {
    Bytes,
    String,
    /// Each with its offset.
    Members(Vec<(usize, Form)>),
    Array(Box<Form>),
    Sequence(Box<Form>),
    Reference,
}

impl Form {
    fn of(id: &Handle) -> Result<Self> {
        let member = |number| Ok((H5Tget_member_offset(id, number)?, Form::of(&H5Tget_member_type(id, number)?)?));
        let kind = match H5Tget_class(id)? {
            STRING if H5Tis_variable_str(id)? => Kind::String,
            COMPOUND => Kind::Members((0..H5Tget_nmembers(id)?).map(member).collect::<Result<_>>()?),
            ARRAY => Kind::Array(Form::of(&H5Tget_super(id)?)?.into()),
            SEQUENCE => Kind::Sequence(Form::of(&H5Tget_super(id)?)?.into()),
            REFERENCE => Kind::Reference,
            _ => Kind::Bytes,
        };
        Ok(Form { size: H5Tget_size(id)?.max(1), kind })
    }

    fn holds(&self, is_it: fn(&Kind) -> bool) -> bool {
        is_it(&self.kind)
            || match &self.kind {
                Kind::Members(members) => members.iter().any(|(_, form)| form.holds(is_it)),
                Kind::Array(form) | Kind::Sequence(form) => form.holds(is_it),
                Kind::Bytes | Kind::String | Kind::Reference => false,
            }
    }

    unsafe fn walk(&self, first: *mut u8, count: usize, visit: &mut impl FnMut(Part) -> Result<()>) -> Result<()> {
        if matches!(self.kind, Kind::Bytes) && count > 0 {
            return visit(Part::Bytes(unsafe { std::slice::from_raw_parts(first, count * self.size) }));
        }
        (0..count).try_for_each(|place| unsafe { self.walk_one(first.add(place * self.size), visit) })
    }

    unsafe fn walk_one(&self, value: *mut u8, visit: &mut impl FnMut(Part) -> Result<()>) -> Result<()> {
        unsafe {
            match &self.kind {
                Kind::Bytes => self.walk(value, 1, visit),
                Kind::String => {
                    let text = value.cast::<*const c_char>().read_unaligned();
                    let bytes = if text.is_null() { b"" } else { CStr::from_ptr(text).to_bytes() };
                    visit(Part::Length(bytes.len())).and_then(|()| visit(Part::Bytes(bytes)))
                }
                Kind::Members(members) => members.iter().try_for_each(|(at, form)| form.walk(value.add(*at), 1, visit)),
                Kind::Array(form) => form.walk(value, self.size / form.size, visit),
                // An `hvl_t` is a length and a pointer.
                Kind::Sequence(form) => {
                    let length = value.cast::<usize>().read_unaligned();
                    visit(Part::Length(length))?;
                    form.walk(value.cast::<*mut u8>().add(1).read_unaligned(), length, visit)
                }
                Kind::Reference => visit(Part::Reference(std::slice::from_raw_parts_mut(value, self.size))),
            }
        }
    }
}

/// A type to read values as.
pub struct MemoryType {
    pub handle: Handle,
    form: Form,
}

impl MemoryType {
    /// The stored type itself, so that no number is converted.
    pub fn exact(stored: &Handle) -> Result<Self> {
        H5Tcopy(stored).and_then(MemoryType::of)
    }

    /// This machine's type for the same values.
    pub fn native(stored: &Handle) -> Result<Self> {
        const SMALLEST_THAT_FITS: i32 = 1;
        H5Tget_native_type(stored, SMALLEST_THAT_FITS).or_else(|_| H5Tcopy(stored)).and_then(MemoryType::of)
    }

    fn of(handle: Handle) -> Result<Self> {
        Ok(MemoryType { form: Form::of(&handle)?, handle })
    }

    pub fn size(&self) -> usize {
        self.form.size
    }

    /// Whether its stored bytes mean the same in any file.
    pub fn is_plain(&self) -> bool {
        !self.form.holds(|kind| matches!(kind, Kind::String | Kind::Sequence(_) | Kind::Reference))
    }

    pub fn holds_references(&self) -> bool {
        self.form.holds(|kind| matches!(kind, Kind::Reference))
    }
}

/// It gives back the memory that HDF5 took for strings and sequences.
pub struct Values<'a> {
    kind: &'a MemoryType,
    pub bytes: Vec<u8>,
}

impl<'a> Values<'a> {
    /// `read` fills in `count` values, which start as zeros.
    pub fn read<T>(kind: &'a MemoryType, count: usize, read: impl FnOnce(&mut [u8]) -> Result<T>) -> Result<Self> {
        let mut bytes = vec![0; count.checked_mul(kind.size()).ok_or("it is too large")?];
        if count > 0 {
            read(&mut bytes)?;
        }
        Ok(Values { kind, bytes })
    }

    fn count(&self) -> usize {
        self.bytes.len() / self.kind.size()
    }

    pub fn walk(&mut self, mut visit: impl FnMut(Part) -> Result<()>) -> Result<()> {
        unsafe { self.kind.form.walk(self.bytes.as_mut_ptr(), self.count(), &mut visit) }
    }

    /// Walks over one value.
    pub fn walk_at(&mut self, place: usize, mut visit: impl FnMut(Part) -> Result<()>) -> Result<()> {
        unsafe { self.kind.form.walk(self.bytes[place * self.kind.size()..].as_mut_ptr(), 1, &mut visit) }
    }
}

impl Drop for Values<'_> {
    fn drop(&mut self) {
        if !self.kind.is_plain()
            && !self.bytes.is_empty()
            && let Ok(space) = simple_space(&[self.count() as u64])
        {
            unsafe { H5Treclaim(&self.kind.handle, &space, DEFAULT, self.bytes.as_mut_ptr()) }.ok();
        }
    }
}
