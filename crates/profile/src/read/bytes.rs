//! Numbers and texts at places in a binary file, none of which may lie past its end.

use super::fault::{Fault, text};
use std::borrow::Cow;

const PAST_THE_END: &str = "the file is cut short or damaged: a part of it lies past its end";

/// Numbers are little-endian.
#[derive(Clone, Copy)]
pub struct Bytes<'a>(pub &'a [u8]);

impl<'a> Bytes<'a> {
    pub fn from(self, at: u64) -> Result<Self, Fault> {
        self.0.get(at as usize..).map(Bytes).ok_or_else(|| Fault::whole(PAST_THE_END))
    }

    pub fn part(self, at: u64, length: u64) -> Result<Self, Fault> {
        self.from(at)?.0.get(..length as usize).map(Bytes).ok_or_else(|| Fault::whole(PAST_THE_END))
    }

    /// Takes so many off its start.
    pub fn take(&mut self, length: u64) -> Result<Self, Fault> {
        let taken = self.part(0, length)?;
        self.0 = &self.0[taken.0.len()..];
        Ok(taken)
    }

    /// The structures of an array.
    pub fn array(self, at: u64, count: u64, stride: u64) -> Result<impl Iterator<Item = Self> + Clone, Fault> {
        let whole = self.part(at, count.saturating_mul(stride.max(1)))?;
        Ok(whole.0.chunks_exact(stride.max(1) as usize).map(Bytes))
    }

    /// An unsigned number of `width` bytes, which is at most 8.
    #[inline]
    pub fn number(self, at: u64, width: usize) -> Result<u64, Fault> {
        let mut bytes = [0; 8];
        bytes[..width].copy_from_slice(self.part(at, width as u64)?.0);
        Ok(u64::from_le_bytes(bytes))
    }

    /// Up to the first NUL.
    pub fn text(self) -> Cow<'a, str> {
        text(&self.0[..memchr::memchr(0, self.0).unwrap_or(self.0.len())])
    }
}
