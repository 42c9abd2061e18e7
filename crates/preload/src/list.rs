//! A list that any thread or signal handler can read and add to without a lock. Its items are never freed.

use std::sync::atomic::{AtomicPtr, Ordering::*};

pub struct List<T: 'static>(AtomicPtr<Node<T>>);

struct Node<T: 'static> {
    item: T,
    older: Option<&'static Node<T>>,
}

fn items<T>(newest: *mut Node<T>) -> impl Iterator<Item = &'static T> {
    // SAFETY: a node is never changed or freed once it is in a list.
    std::iter::successors(unsafe { newest.as_ref() }, |node| node.older).map(|node| &node.item)
}

impl<T: Sync> List<T> {
    pub const fn new() -> Self {
        List(AtomicPtr::new(std::ptr::null_mut()))
    }

    #[inline]
    pub fn find(&self, matches: impl Fn(&T) -> bool) -> Option<&'static T> {
        items(self.0.load(Acquire)).find(|item| matches(item))
    }

    /// Adds `item`, unless another thread has added one that matches.
    pub fn find_or_add(&self, matches: impl Fn(&T) -> bool, item: T) -> &'static T {
        let node = Box::leak(Box::new(Node { item, older: None }));
        loop {
            let newest = self.0.load(Acquire);
            if let Some(found) = items(newest).find(|item| matches(item)) {
                return found;
            }
            // SAFETY: as in `items`.
            node.older = unsafe { newest.as_ref() };
            if self.0.compare_exchange(newest, node, Release, Relaxed).is_ok() {
                return &node.item;
            }
        }
    }

    pub fn clear(&self) {
        self.0.store(std::ptr::null_mut(), Release);
    }
}
