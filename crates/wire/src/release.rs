//! The releases of HDF5, and what differs between them.

/// By their first two numbers: those whose private functions and whose cache were checked against the preload and the model.
const CHECKED: [[u32; 2]; 7] = [[1, 10], [1, 12], [1, 14], [2, 0], [2, 1], [2, 2], [2, 3]];

/// The major, minor and patch numbers, or zeros if they were not recorded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release(pub [u32; 3]);

impl Release {
    pub fn is_checked(self) -> bool {
        let [major, minor, _] = self.0;
        self.0 >= [1, 10, 4] && CHECKED.contains(&[major, minor])
    }

    /// Earlier ones fail to open a file whose access list asks for the trace.
    pub fn has_trace(self) -> bool {
        self.0 >= [1, 10, 5]
    }

    /// Whether a chunk may be larger than 4 GiB.
    pub fn has_large_chunks(self) -> bool {
        self.0 >= [2, 0, 0]
    }

    /// Whether a chunk that bypasses the cache moves through the sieve buffer.
    pub fn sieves_chunks(self) -> bool {
        self.0 >= [2, 1, 0]
    }
}

impl std::fmt::Display for Release {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let [major, minor, patch] = self.0;
        write!(out, "{major}.{minor}.{patch}")
    }
}
