//! The digest of one value in memory. It skips padding, and follows pointers and references.
//!
//! SAFETY, throughout: a value is as HDF5 read it for the type that its form was made from.

use crate::hdf5::{Handle, Id, Library, Text};
use std::collections::HashMap;
use std::ffi::CStr;

const STRING: i32 = 3;
const COMPOUND: i32 = 6;
const REFERENCE: i32 = 7;
const SEQUENCE: i32 = 9;
const ARRAY: i32 = 10;

/// The digest of the name of the object at each address.
pub type Names = HashMap<u64, u64>;

/// SplitMix64's finaliser, under which a change of one bit changes half of all.
pub fn mix(digest: u64, word: u64) -> u64 {
    let mut bits = (digest.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15)) ^ word;
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

pub fn mix_bytes(digest: u64, bytes: &[u8]) -> u64 {
    let (words, rest) = bytes.as_chunks();
    let digest = words.iter().fold(digest, |digest, &word| mix(digest, u64::from_ne_bytes(word)));
    mix(digest, rest.iter().fold(1, |word, &byte| word << 8 | u64::from(byte)))
}

pub struct Form {
    pub size: usize,
    kind: Kind,
}

enum Kind {
    Bytes,
    String,
    /// Each with its offset.
    Members(Vec<(usize, Form)>),
    Array(Box<Form>),
    Sequence(Box<Form>),
    ObjectReference,
    /// A reference to a region, which holds a place in the file and no value.
    Place,
}

impl Form {
    /// The type to read a stored one as, and its form.
    pub fn in_memory(library: &Library, stored: Id) -> Option<(Handle<'_>, Self)> {
        const SMALLEST_THAT_FITS: i32 = 1;
        let native = library.own(unsafe { (library.H5Tget_native_type)(stored, SMALLEST_THAT_FITS) });
        let kind = native.or_else(|| library.own(unsafe { (library.H5Tcopy)(stored) }))?;
        Form::of(library, kind.id).map(|form| (kind, form))
    }

    fn of(library: &Library, id: Id) -> Option<Self> {
        let part = |id| Form::of(library, library.own(id)?.id);
        unsafe {
            let size = Some((library.H5Tget_size)(id)).filter(|&size| size > 0)?;
            let member = |number| {
                Some(((library.H5Tget_member_offset)(id, number), part((library.H5Tget_member_type)(id, number))?))
            };
            let kind = match (library.H5Tget_class)(id) {
                STRING if (library.H5Tis_variable_str)(id) > 0 => Kind::String,
                COMPOUND => {
                    Kind::Members((0..(library.H5Tget_nmembers)(id).max(0) as u32).map(member).collect::<Option<_>>()?)
                }
                ARRAY => Kind::Array(part((library.H5Tget_super)(id))?.into()),
                SEQUENCE => Kind::Sequence(part((library.H5Tget_super)(id))?.into()),
                REFERENCE if size == size_of::<u64>() => Kind::ObjectReference,
                REFERENCE => Kind::Place,
                _ => Kind::Bytes,
            };
            Some(Form { size, kind })
        }
    }

    /// Whether HDF5 allocates memory for a value, which must be given back.
    pub fn holds_pointers(&self) -> bool {
        match &self.kind {
            Kind::Bytes | Kind::ObjectReference => false,
            Kind::Members(members) => members.iter().any(|(_, form)| form.holds_pointers()),
            Kind::Array(form) => form.holds_pointers(),
            Kind::String | Kind::Sequence(_) | Kind::Place => true,
        }
    }

    pub unsafe fn digest(&self, seed: u64, value: *const u8, names: &Names) -> u64 {
        unsafe {
            let each = |form: &Form, first: *const u8, count: usize| {
                (0..count).fold(mix(seed, count as u64), |digest, place| {
                    form.digest(digest, first.add(place * form.size), names)
                })
            };
            match &self.kind {
                Kind::Bytes => mix_bytes(seed, std::slice::from_raw_parts(value, self.size)),
                Kind::String => match value.cast::<Text>().read_unaligned() {
                    text if text.is_null() => mix_bytes(seed, b""),
                    text => mix_bytes(seed, CStr::from_ptr(text).to_bytes()),
                },
                Kind::Members(members) => {
                    members.iter().fold(seed, |digest, (offset, form)| form.digest(digest, value.add(*offset), names))
                }
                Kind::Array(form) => each(form, value, self.size / form.size),
                // An `hvl_t` is a length and a pointer.
                Kind::Sequence(form) => each(
                    form,
                    value.cast::<*const u8>().add(1).read_unaligned(),
                    value.cast::<usize>().read_unaligned(),
                ),
                Kind::ObjectReference => {
                    mix(seed, names.get(&value.cast::<u64>().read_unaligned()).copied().unwrap_or(0))
                }
                Kind::Place => seed,
            }
        }
    }
}
