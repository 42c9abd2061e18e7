//! Runs a recipe on one chunk.
//!
//! SAFETY, throughout: libdeflate gets its own objects, and each pointer comes with its length.

use crate::{Buffer, Recipe, checksum, shuffle};
use libdeflate_sys::*;
use std::ptr::NonNull;

const SUCCESS: libdeflate_result = libdeflate_result_LIBDEFLATE_SUCCESS;
const NO_ROOM: libdeflate_result = libdeflate_result_LIBDEFLATE_INSUFFICIENT_SPACE;
/// Deflate cannot compress by more.
const HIGHEST_RATIO: usize = 1032;
/// A larger scratch buffer is given back after each chunk.
const MOST_SCRATCH_KEPT: usize = 4 << 20;

/// zlib's `compress2`.
pub type Zlib = unsafe extern "C" fn(*mut u8, *mut usize, *const u8, usize, i32) -> i32;

/// What deflates, from the fastest to the slowest.
#[derive(Clone, Copy, Default)]
pub enum Encoder {
    /// libdeflate, at the recipe's level.
    #[default]
    SameLevel,
    /// libdeflate, one level higher.
    NextLevel,
    #[allow(missing_docs)]
    Zlib(Zlib),
}

impl Encoder {
    pub(crate) fn rank(self) -> u8 {
        match self {
            Encoder::SameLevel => 0,
            Encoder::NextLevel => 1,
            Encoder::Zlib(_) => 2,
        }
    }
}

/// The working memory of one thread.
#[derive(Default)]
pub struct Codec {
    inflater: Option<Inflater>,
    /// By level.
    deflaters: [Option<Deflater>; 10],
    scratch: Option<Buffer>,
}

struct Inflater(NonNull<libdeflate_decompressor>);
struct Deflater(NonNull<libdeflate_compressor>);

// SAFETY: each may be used by any one thread.
unsafe impl Send for Codec {}

impl Drop for Inflater {
    fn drop(&mut self) {
        unsafe { libdeflate_free_decompressor(self.0.as_ptr()) }
    }
}

impl Drop for Deflater {
    fn drop(&mut self) {
        unsafe { libdeflate_free_compressor(self.0.as_ptr()) }
    }
}

impl Codec {
    /// Appends what a zlib stream holds, if that is sound and fits, and gives libdeflate's status.
    fn try_inflate(&mut self, bytes: &[u8], out: &mut Buffer) -> Option<libdeflate_result> {
        let inflater = match &self.inflater {
            Some(inflater) => inflater,
            None => self.inflater.insert(Inflater(NonNull::new(unsafe { libdeflate_alloc_decompressor() })?)),
        };
        let mut status = SUCCESS;
        unsafe {
            out.append(|spare| {
                let (mut length, from, to) = (0, bytes.as_ptr().cast(), spare.as_mut_ptr().cast());
                status =
                    libdeflate_zlib_decompress(inflater.0.as_ptr(), from, bytes.len(), to, spare.len(), &mut length);
                (status == SUCCESS).then_some(length)
            })
        };
        Some(status)
    }

    fn inflate(&mut self, bytes: &[u8], out: &mut Buffer) -> Option<()> {
        (self.try_inflate(bytes, out)? == SUCCESS).then_some(())
    }

    /// For a stream whose length can only be guessed. Room that is never touched costs nothing.
    pub(crate) fn inflate_all(&mut self, bytes: &[u8], guess: usize) -> Option<Buffer> {
        let mut room = guess.min(bytes.len().saturating_mul(HIGHEST_RATIO)).max(bytes.len().saturating_mul(8));
        loop {
            let mut out = Buffer::with_room(room)?;
            match self.try_inflate(bytes, &mut out)? {
                SUCCESS => return Some(out),
                NO_ROOM => room = room.checked_mul(8).filter(|&more| more > 0)?,
                _ => return None,
            }
        }
    }

    fn deflate(&mut self, bytes: &[u8], level: u32, encoder: Encoder, out: &mut Buffer) -> Option<()> {
        let level = match encoder {
            Encoder::SameLevel => level,
            Encoder::NextLevel => (level + 1).min(9),
            Encoder::Zlib(compress) => unsafe {
                return out.append(|spare| {
                    let mut length = spare.len();
                    let status =
                        compress(spare.as_mut_ptr().cast(), &mut length, bytes.as_ptr(), bytes.len(), level as i32);
                    (status == 0).then_some(length)
                });
            },
        };
        let deflater = match self.deflaters.get_mut(level as usize)? {
            Some(deflater) => deflater,
            none => none.insert(Deflater(NonNull::new(unsafe { libdeflate_alloc_compressor(level as i32) })?)),
        };
        unsafe {
            out.append(|spare| {
                let (from, to) = (bytes.as_ptr().cast(), spare.as_mut_ptr().cast());
                let length = libdeflate_zlib_compress(deflater.0.as_ptr(), from, bytes.len(), to, spare.len());
                (length > 0).then_some(length)
            })
        }
    }

    fn with_scratch(&mut self, room: usize, work: impl FnOnce(&mut Self, &mut Buffer) -> Option<()>) -> Option<()> {
        let kept = self.scratch.take().filter(|scratch| scratch.room() >= room);
        let mut scratch = kept.or_else(|| Buffer::with_room(room))?;
        scratch.truncate(0);
        let result = work(self, &mut scratch);
        self.scratch = (room <= MOST_SCRATCH_KEPT).then_some(scratch);
        result
    }

    /// Fills `out`, if the bytes are sound and hold a chunk of this `length`.
    pub fn decode(&mut self, recipe: Recipe, bytes: &[u8], length: usize, mut out: Buffer) -> Option<Buffer> {
        let bytes = if recipe.has_outer_checksum { checksum::verified(bytes)? } else { bytes };
        match (recipe.deflate_level, recipe.element_size) {
            (None, size) => shuffle::unshuffle(bytes, size, &mut out),
            (Some(_), 1) => self.inflate(bytes, &mut out),
            (Some(_), size) => self.with_scratch(out.room(), |codec, scratch| {
                codec.inflate(bytes, scratch)?;
                shuffle::unshuffle(scratch, size, &mut out)
            }),
        }?;
        if recipe.has_inner_checksum {
            out.truncate(checksum::verified(&out)?.len());
        }
        (out.len() == length).then_some(out)
    }

    #[allow(missing_docs)]
    pub fn encode(&mut self, recipe: Recipe, encoder: Encoder, chunk: &[u8]) -> Option<Buffer> {
        self.encode_into(recipe, encoder, chunk, Buffer::with_room(recipe.room_to_encode(chunk.len()))?)
    }

    pub(crate) fn encode_into(
        &mut self,
        recipe: Recipe,
        encoder: Encoder,
        chunk: &[u8],
        mut out: Buffer,
    ) -> Option<Buffer> {
        if recipe.has_inner_checksum {
            let mut checked = Buffer::with_room(recipe.room_to_decode(chunk.len()))?;
            checked.extend(chunk).and_then(|()| checked.extend(&checksum::of(chunk)))?;
            return self.encode_into(Recipe { has_inner_checksum: false, ..recipe }, encoder, &checked, out);
        }
        match (recipe.deflate_level, recipe.element_size) {
            (None, size) => shuffle::shuffle(chunk, size, &mut out),
            (Some(level), 1) => self.deflate(chunk, level, encoder, &mut out),
            (Some(level), size) => self.with_scratch(chunk.len(), |codec, scratch| {
                shuffle::shuffle(chunk, size, scratch)?;
                codec.deflate(scratch, level, encoder, &mut out)
            }),
        }?;
        if recipe.has_outer_checksum {
            out.extend(&checksum::of(&out))?;
        }
        Some(out)
    }
}
