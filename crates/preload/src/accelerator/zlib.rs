//! Answers libhdf5's calls of zlib, in a build whose private functions are out of reach. `None` leaves one to zlib.
//!
//! SAFETY, throughout: the arguments are those of zlib's function, as HDF5's deflate filter passes them.

use super::filters::SMALLEST_ENCODED;
use super::{count, eligibility, is_on, with_room};
use crate::interpose::Word;
use crate::zlib_hooks::Stream;
use proftune_accelerator::{Buffer, Recipe, Source};
use proftune_wire::calls::Outcome;
use std::cell::Cell;
use std::ffi::c_int;
use std::mem::ManuallyDrop;

thread_local! {
    /// A chunk that HDF5 takes in pieces, as it grows its buffer. A destructor here would run too early at exit.
    static DECODED: ManuallyDrop<Cell<Option<Buffer>>> = const { ManuallyDrop::new(Cell::new(None)) };
}

unsafe fn decode(stream: &Stream) -> Option<Buffer> {
    let bytes = unsafe { std::slice::from_raw_parts(stream.next_in, stream.avail_in as usize) };
    let failure = if eligibility::has_fast_codecs() { Outcome::Damaged } else { Outcome::SwitchedOff };
    let answer = eligibility::of_any_read().and_then(|()| with_room(|engine| engine.inflate(bytes))?.ok_or(failure));
    let (decoded, source) = answer.inspect_err(|&reason| count(reason, bytes.len())).ok()?;
    count(if source == Source::Cache { Outcome::Cache } else { Outcome::ZlibOnly }, decoded.len());
    Some(decoded)
}

pub unsafe fn inflate(stream: *mut Stream) -> Option<c_int> {
    let (stream, earlier) = (unsafe { stream.as_mut() }.filter(|_| is_on())?, DECODED.with(|decoded| decoded.take()));
    let decoded = if (stream.total_in, stream.total_out) == (0, 0) { unsafe { decode(stream) } } else { earlier }?;
    let rest = decoded.get(stream.total_out..)?;
    let length = rest.len().min(stream.avail_out as usize);
    unsafe { stream.next_out.copy_from_nonoverlapping(rest.as_ptr(), length) };
    (stream.next_out, stream.total_out) = (stream.next_out.wrapping_add(length), stream.total_out + length);
    stream.avail_out -= length as u32;
    stream.total_in += std::mem::take(&mut stream.avail_in) as usize;
    if length == rest.len() {
        return Some(Stream::END);
    }
    DECODED.with(|kept| kept.set(Some(decoded)));
    Some(Stream::OK)
}

pub unsafe fn compress(out: *mut u8, room: *mut usize, data: Word, length: usize, level: c_int) -> Option<c_int> {
    let recipe = Recipe::deflate(u32::try_from(level).ok().filter(|&level| level <= 9 && is_on())?);
    let bytes = unsafe { std::slice::from_raw_parts(data as *const u8, length) };
    let allowed = eligibility::of_write(None).and((length >= SMALLEST_ENCODED).then_some(()).ok_or(Outcome::Small));
    let answer = allowed.and_then(|()| with_room(|engine| engine.encode(recipe, bytes))?.ok_or(Outcome::OtherPath));
    count(answer.as_ref().map_or_else(|&reason| reason, |_| Outcome::ZlibOnly), length);
    let (encoded, _) = answer.ok().filter(|(encoded, _)| encoded.len() <= unsafe { *room })?;
    unsafe {
        out.copy_from_nonoverlapping(encoded.as_ptr(), encoded.len());
        *room = encoded.len();
    }
    Some(Stream::OK)
}
