//! Storage for what a result lends to C.

use super::boundary::c_string;
use crate::memory;
use std::any::Any;
use std::ffi::c_char;

/// Everything put here stays at its address until this is dropped.
#[derive(Default)]
pub(super) struct Lender(Vec<Box<dyn Any>>);

impl Lender {
    pub fn array<T: 'static>(&mut self, items: Vec<T>) -> *const T {
        let address = items.as_ptr();
        memory::claim(64 + size_of_val(&items[..]));
        memory::push(&mut self.0, Box::new(items));
        address
    }

    pub fn one<T: 'static>(&mut self, item: T) -> *const T {
        self.array(vec![item])
    }

    /// An array of pointers, so that the items' struct can grow in a later release.
    pub fn list<S, T: 'static>(&mut self, sources: &[S], convert: impl Fn(&mut Self, &S) -> T) -> *const *const T {
        let items = memory::collect(sources.iter().map(|source| convert(self, source)));
        let first = self.array(items);
        self.array(memory::collect((0..sources.len()).map(|index| first.wrapping_add(index))))
    }

    pub fn text(&mut self, text: impl Into<Vec<u8>>) -> *const c_char {
        self.array(c_string(text).into_bytes_with_nul()).cast()
    }

    pub fn optional_text(&mut self, text: Option<impl Into<Vec<u8>>>) -> *const c_char {
        text.map_or(std::ptr::null(), |text| self.text(text))
    }

    pub fn texts(&mut self, texts: &[impl AsRef<str>]) -> *const *const c_char {
        let pointers = memory::collect(texts.iter().map(|text| self.text(text.as_ref())));
        self.array(pointers)
    }
}
