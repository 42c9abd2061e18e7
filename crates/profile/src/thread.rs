//! Which thread of which process.

use std::fmt;

/// A thread, as TAU numbers it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ThreadId {
    /// Usually the MPI rank.
    pub node: u32,
    /// Nearly always 0.
    pub context: u32,
    /// The thread within the process.
    pub thread: u32,
}

impl ThreadId {
    /// The first thread of a rank.
    pub fn rank(node: u32) -> Self {
        ThreadId { node, context: 0, thread: 0 }
    }

    /// Reads `N.C.T`.
    #[doc(hidden)]
    pub fn parse(text: &str) -> Option<Self> {
        let mut parts = text.split('.').map(|part| part.parse().ok());
        let id = ThreadId { node: parts.next()??, context: parts.next()??, thread: parts.next()?? };
        parts.next().is_none().then_some(id)
    }

    /// The rank alone, where that says it all.
    #[doc(hidden)]
    pub fn short(self) -> String {
        if self == Self::rank(self.node) { self.node.to_string() } else { self.to_string() }
    }
}

impl fmt::Display for ThreadId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}.{}.{}", self.node, self.context, self.thread)
    }
}
