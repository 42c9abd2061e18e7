//! HDF5's shuffle, which stores the first bytes of all elements, then their second bytes, and so on.
//!
//! The loops are written for the compiler to vectorise, and are compiled once more for AVX2.
//!
//! SAFETY, throughout: both pointers have room for `count` elements of `size` bytes, and do not overlap.

use crate::Buffer;

/// Larger elements are moved this many of their bytes at a time, and this many elements.
const STRIP: usize = 8;
const TILE: usize = 128;

/// Moves `count` elements of `N` bytes. Their planes are `distance` apart.
#[inline(always)]
unsafe fn transpose<const N: usize, const JOINS: bool>(from: *const u8, to: *mut u8, count: usize, distance: usize) {
    for element in 0..count {
        for byte in 0..N {
            let (joined, apart) = (element * N + byte, byte * distance + element);
            unsafe { if JOINS { *to.add(joined) = *from.add(apart) } else { *to.add(apart) = *from.add(joined) } }
        }
    }
}

#[inline(always)]
unsafe fn transpose_in_strips<const JOINS: bool>(from: *const u8, to: *mut u8, count: usize, size: usize) {
    let mut tile = [[0u8; STRIP]; TILE];
    for first in (0..count).step_by(TILE) {
        let width = TILE.min(count - first);
        // The last strip may overlap the one before it.
        for byte in (0..size).step_by(STRIP).map(|byte| byte.min(size - STRIP)) {
            let (apart, joined) = (byte * count + first, |element| (first + element) * size + byte);
            unsafe {
                if JOINS {
                    transpose::<STRIP, true>(from.add(apart), tile.as_mut_ptr().cast(), width, count);
                    (0..width).zip(&tile).for_each(|(at, strip)| *to.add(joined(at)).cast() = *strip);
                } else {
                    (0..width).zip(&mut tile).for_each(|(at, strip)| *strip = *from.add(joined(at)).cast());
                    transpose::<STRIP, false>(tile.as_ptr().cast(), to.add(apart), width, count);
                }
            }
        }
    }
}

#[inline(always)]
unsafe fn transpose_any<const JOINS: bool>(from: *const u8, to: *mut u8, count: usize, size: usize) {
    macro_rules! by_size {
        ($($size:literal)*) => {
            match size {
                $($size => transpose::<$size, JOINS>(from, to, count, count),)*
                _ => transpose_in_strips::<JOINS>(from, to, count, size),
            }
        };
    }
    unsafe { by_size!(1 2 3 4 5 6 7 8) }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
unsafe fn transpose_with_avx2<const JOINS: bool>(from: *const u8, to: *mut u8, count: usize, size: usize) {
    unsafe { transpose_any::<JOINS>(from, to, count, size) }
}

/// The bytes after the last whole element stay as they are.
fn append<const JOINS: bool>(bytes: &[u8], size: usize, out: &mut Buffer) -> Option<()> {
    let count = bytes.len().checked_div(size)?;
    let fill = |spare: &mut [std::mem::MaybeUninit<u8>]| unsafe {
        let (from, to) = (bytes.as_ptr(), spare.get_mut(..count * size)?.as_mut_ptr().cast());
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            transpose_with_avx2::<JOINS>(from, to, count, size);
            return Some(count * size);
        }
        transpose_any::<JOINS>(from, to, count, size);
        Some(count * size)
    };
    unsafe { out.append(fill) }?;
    out.extend(bytes.get(count * size..)?)
}

pub fn shuffle(bytes: &[u8], element_size: usize, out: &mut Buffer) -> Option<()> {
    append::<false>(bytes, element_size, out)
}

pub fn unshuffle(bytes: &[u8], element_size: usize, out: &mut Buffer) -> Option<()> {
    append::<true>(bytes, element_size, out)
}
