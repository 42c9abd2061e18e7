//! Interned names.

use indexmap::IndexSet;
use proftune_base::memory;
use rustc_hash::FxBuildHasher;
use std::sync::Arc;

/// Strings, numbered in the order first seen.
#[derive(Clone, Default)]
pub(super) struct Names(IndexSet<Arc<str>, FxBuildHasher>);

impl Names {
    pub fn intern(&mut self, name: &str) -> u32 {
        let add = |names: &mut Self| {
            memory::claim(64 + name.len());
            memory::reserve(&mut names.0, 1);
            names.0.insert_full(name.into()).0
        };
        self.0.get_index_of(name).unwrap_or_else(|| add(self)) as u32
    }

    pub fn get(&self, number: u32) -> &str {
        &self.0[number as usize]
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|name| &**name)
    }

    pub fn into_sorted(self) -> (Vec<Arc<str>>, Vec<u32>) {
        sorted(self.0)
    }
}

/// The items in order, and the place there of each as it came.
pub(super) fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> (Vec<T>, Vec<u32>) {
    let mut numbered = memory::collect(items.into_iter().zip(0..));
    memory::claim(size_of_val(&numbered[..]) + 4 * numbered.len());
    numbered.sort_unstable();
    let mut places = vec![0; numbered.len()];
    numbered.iter().zip(0..).for_each(|(&(_, number), place)| places[number] = place);
    (numbered.into_iter().map(|(item, _)| item).collect(), places)
}
