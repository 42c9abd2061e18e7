//! One value of one event, across the threads that have it.

use proftune_base::memory;
use std::sync::Arc;

/// The threads that have a value, and their values. A thread that is not listed has none, which differs from 0.
#[derive(Clone, Debug, Default)]
pub struct Column {
    threads: Arc<[u32]>,
    values: Vec<f64>,
}

impl Column {
    /// Ascending indexes into [`Trial::threads`](super::Trial::threads).
    pub fn threads(&self) -> &[u32] {
        &self.threads
    }

    /// One for each of [`threads`](Self::threads).
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The value of the thread with this index.
    pub fn get(&self, thread: usize) -> Option<f64> {
        let is_in_place = self.threads.get(thread).is_some_and(|&listed| listed as usize == thread);
        let place = if is_in_place { thread } else { self.threads.binary_search(&thread.try_into().ok()?).ok()? };
        Some(self.values[place])
    }

    /// Each thread's index with its value.
    pub fn iter(&self) -> impl Iterator<Item = (usize, f64)> + Clone {
        self.threads.iter().map(|&thread| thread as usize).zip(self.values.iter().copied())
    }

    pub(super) fn shared_threads(&self) -> &Arc<[u32]> {
        &self.threads
    }

    /// Of the finite values.
    #[doc(hidden)]
    pub fn sum(&self) -> f64 {
        proftune_base::numeric::sum_by(&self.values, |value| if value.is_finite() { value } else { 0.0 })
    }
}

/// A column being filled. Threads that arrive one after another, as most do, take no room.
#[derive(Clone, Default)]
pub(super) struct Draft {
    first: u32,
    /// Empty while the threads are `first`, `first + 1` and so on.
    scattered: Vec<u32>,
    values: Vec<f64>,
}

impl Draft {
    #[inline]
    pub fn push(&mut self, thread: u32, value: f64) {
        memory::reserve(&mut self.values, 1);
        if self.values.is_empty() {
            self.first = thread;
        } else if !self.scattered.is_empty() || thread != self.first + self.values.len() as u32 {
            self.scatter(thread);
        }
        self.values.push(value);
    }

    fn scatter(&mut self, thread: u32) {
        if self.scattered.is_empty() {
            memory::reserve(&mut self.scattered, self.values.len() + 1);
            self.scattered.extend((self.first..).take(self.values.len()));
        }
        memory::push(&mut self.scattered, thread);
    }

    /// The value pushed last, if it is this thread's.
    #[inline]
    pub fn latest(&mut self, thread: u32) -> Option<&mut f64> {
        let last = self.values.len().checked_sub(1)?;
        (self.thread_at(last) == thread).then(|| &mut self.values[last])
    }

    #[inline]
    fn thread_at(&self, place: usize) -> u32 {
        self.scattered.get(place).copied().unwrap_or(self.first + place as u32)
    }

    pub fn reserve(&mut self, threads: usize) {
        memory::reserve_exact(&mut self.values, threads);
    }

    /// The values of `first` and the threads that follow it.
    pub fn extend(&mut self, first: u32, mut values: impl Iterator<Item = f64>) {
        memory::reserve(&mut self.values, values.size_hint().0);
        values.next().inspect(|&value| self.push(first, value));
        match self.scattered.is_empty() {
            true => self.values.extend(values),
            false => values.zip(first + 1..).for_each(|(value, thread)| self.push(thread, value)),
        }
    }

    /// Whether its threads follow one another, also when renumbered.
    fn is_unbroken(&self, renumbered: &[u32]) -> bool {
        let numbers = &renumbered[self.first as usize..];
        let follows = |all: bool, pair: &[u32]| all & (pair[0] + 1 == pair[1]);
        self.scattered.is_empty() && numbers[..self.values.len()].windows(2).fold(true, follows)
    }

    pub fn append(&mut self, other: Draft, renumbered: &[u32]) {
        memory::reserve_exact(&mut self.values, other.values.len());
        if let (Some(&first), true) = (renumbered.get(other.first as usize), other.is_unbroken(renumbered)) {
            return self.extend(first, other.values.into_iter());
        }
        for (place, &value) in other.values.iter().enumerate() {
            self.push(renumbered[other.thread_at(place) as usize], value);
        }
    }

    /// Of several values for one thread, the last stands. A list of threads equal to one in `known` is shared.
    pub fn finish(mut self, renumbered: &[u32], known: [&Arc<[u32]>; 2]) -> Column {
        memory::claim(8 * self.values.len());
        let mut threads: Vec<_> = match self.scattered.is_empty() {
            true => renumbered[self.first as usize..][..self.values.len()].into(),
            false => self.scattered.iter().map(|&thread| renumbered[thread as usize]).collect(),
        };
        if !threads.is_sorted_by(|a, b| a < b) {
            memory::claim(48 * threads.len());
            let mut cells: Vec<_> = threads.into_iter().zip(self.values).rev().collect();
            cells.sort_by_key(|&(thread, _)| thread);
            cells.dedup_by_key(|&mut (thread, _)| thread);
            (threads, self.values) = cells.into_iter().unzip();
        }
        self.values.shrink_to_fit();
        let shared = known.into_iter().find(|list| list[..] == threads[..]).cloned();
        Column { threads: shared.unwrap_or_else(|| threads.into()), values: self.values }
    }
}
