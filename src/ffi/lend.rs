//! Storage for what a result lends to C.

use super::boundary::c_string;
use std::any::Any;
use std::ffi::c_char;

/// Everything put here stays at its address until this is dropped.
#[derive(Default)]
pub(super) struct Lender(Vec<Box<dyn Any>>);

impl Lender {
    pub fn array<T: 'static>(&mut self, items: Vec<T>) -> *const T {
        let address = items.as_ptr();
        self.0.push(Box::new(items));
        address
    }

    pub fn one<T: 'static>(&mut self, item: T) -> *const T {
        self.array(vec![item])
    }

    /// An array of pointers, so that the items' struct can grow in a later release.
    pub fn list<S, T: 'static>(&mut self, sources: &[S], convert: impl Fn(&mut Self, &S) -> T) -> *const *const T {
        let lend = |source| {
            let item = convert(self, source);
            self.one(item)
        };
        let pointers = sources.iter().map(lend).collect();
        self.array(pointers)
    }

    pub fn text(&mut self, text: impl Into<Vec<u8>>) -> *const c_char {
        self.array(c_string(text).into_bytes_with_nul()).cast()
    }
}
