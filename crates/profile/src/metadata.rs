//! Named text about a run and each of its threads.

use super::names::Names;
use proftune_base::memory;
use std::sync::Arc;

/// Keys and values, as numbers of texts. Sorted by key once finished.
pub type Fields = Vec<(u32, u32)>;

#[derive(Debug)]
pub(super) struct Metadata {
    texts: Vec<Arc<str>>,
    run: Fields,
    threads: Vec<Fields>,
}

impl Metadata {
    fn of(&self, thread: Option<usize>) -> &[(u32, u32)] {
        thread.map_or(&self.run, |thread| self.threads.get(thread).map_or(&[], Vec::as_slice))
    }

    pub fn fields(&self, thread: Option<usize>) -> impl Iterator<Item = (&str, &str)> {
        self.of(thread).iter().map(|&(key, value)| (&*self.texts[key as usize], &*self.texts[value as usize]))
    }

    pub fn get(&self, thread: Option<usize>, wanted: &str) -> Option<&str> {
        let fields = self.of(thread);
        let place = fields.binary_search_by_key(&wanted, |&(key, _)| &self.texts[key as usize]).ok()?;
        Some(&self.texts[fields[place].1 as usize])
    }
}

#[derive(Clone, Default)]
pub(super) struct Draft {
    texts: Names,
    run: Fields,
    threads: Vec<Fields>,
}

impl Draft {
    pub fn put(&mut self, thread: Option<u32>, key: &str, value: &str) {
        let field = self.intern(key, value);
        memory::push(self.of(thread), field);
    }

    pub fn intern(&mut self, key: &str, value: &str) -> (u32, u32) {
        (self.texts.intern(key), self.texts.intern(value))
    }

    pub fn of(&mut self, thread: Option<u32>) -> &mut Fields {
        let Some(thread) = thread else { return &mut self.run };
        memory::lengthen(&mut self.threads, thread as usize + 1);
        &mut self.threads[thread as usize]
    }

    pub fn append(&mut self, other: Draft, renumbered: &[u32]) {
        let texts = memory::collect(other.texts.iter().map(|text| self.texts.intern(text)));
        let owners = renumbered.iter().map(|&thread| Some(thread)).zip(other.threads);
        for (owner, fields) in owners.chain([(None, other.run)]) {
            memory::reserve(self.of(owner), fields.len());
            self.of(owner).extend(fields.iter().map(|&(key, value)| (texts[key as usize], texts[value as usize])));
        }
    }

    /// Of several values for one key, the last stands. What all threads agree on becomes the run's.
    pub fn finish(mut self, renumbered: &[u32]) -> Metadata {
        let (texts, sorted) = self.texts.into_sorted();
        let settle = |fields: &mut Fields| {
            memory::claim(2 * size_of_val(&fields[..]));
            fields.reverse();
            fields.sort_by_key(|&(key, _)| key);
            fields.dedup_by_key(|&mut (key, _)| key);
        };
        for fields in self.threads.iter_mut().chain([&mut self.run]) {
            fields.iter_mut().for_each(|field| *field = (sorted[field.0 as usize], sorted[field.1 as usize]));
            settle(fields);
        }
        memory::claim(size_of::<Fields>() * renumbered.len());
        let mut threads = vec![Fields::new(); renumbered.len()];
        renumbered.iter().zip(self.threads).for_each(|(&thread, fields)| threads[thread as usize] = fields);
        let mut common = threads.first().cloned().unwrap_or_default();
        threads.iter().for_each(|fields| common.retain(|field| fields.binary_search(field).is_ok()));
        for fields in &mut threads {
            fields.retain(|field| common.binary_search(field).is_err());
            fields.shrink_to_fit();
        }
        self.run.extend(common);
        settle(&mut self.run);
        Metadata { texts, run: self.run, threads }
    }
}
