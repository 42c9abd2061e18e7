//! The types of entry that the metadata cache holds.

/// One of HDF5's 30 types of cache entry, under the number that its trace uses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EntryKind(u8);

const NAMES: [&str; EntryKind::COUNT] = [
    "B-tree node",
    "symbol table node",
    "local heap prefix",
    "local heap",
    "global heap",
    "object header",
    "object header chunk",
    "v2 B-tree header",
    "v2 B-tree internal node",
    "v2 B-tree leaf",
    "fractal heap header",
    "fractal heap direct block",
    "fractal heap indirect block",
    "free-space header",
    "free-space section list",
    "shared message table",
    "shared message list",
    "extensible array header",
    "extensible array index block",
    "extensible array super block",
    "extensible array data block",
    "extensible array data page",
    "fixed array header",
    "fixed array data block",
    "fixed array data page",
    "superblock",
    "driver info block",
    "epoch marker",
    "proxy",
    "prefetched block",
];

impl EntryKind {
    pub(crate) const COUNT: usize = 30;

    pub(crate) const BTREE_NODE: Self = Self(0);
    pub(crate) const SYMBOL_NODE: Self = Self(1);
    pub(crate) const LOCAL_HEAP_PREFIX: Self = Self(2);
    pub(crate) const LOCAL_HEAP: Self = Self(3);
    pub(crate) const GLOBAL_HEAP: Self = Self(4);
    pub(crate) const HEADER: Self = Self(5);
    pub(crate) const HEADER_CHUNK: Self = Self(6);
    pub(crate) const BTREE2_HEADER: Self = Self(7);
    pub(crate) const BTREE2_INTERNAL: Self = Self(8);
    pub(crate) const BTREE2_LEAF: Self = Self(9);
    pub(crate) const FRACTAL_HEADER: Self = Self(10);
    pub(crate) const FRACTAL_DIRECT: Self = Self(11);
    pub(crate) const FRACTAL_INDIRECT: Self = Self(12);
    pub(crate) const FREE_SPACE_HEADER: Self = Self(13);
    pub(crate) const FREE_SPACE_SECTIONS: Self = Self(14);
    pub(crate) const EXTENSIBLE_HEADER: Self = Self(17);
    pub(crate) const EXTENSIBLE_INDEX: Self = Self(18);
    pub(crate) const EXTENSIBLE_SUPER: Self = Self(19);
    pub(crate) const EXTENSIBLE_DATA: Self = Self(20);
    pub(crate) const EXTENSIBLE_PAGE: Self = Self(21);
    pub(crate) const FIXED_HEADER: Self = Self(22);
    pub(crate) const FIXED_DATA: Self = Self(23);
    pub(crate) const FIXED_PAGE: Self = Self(24);
    pub(crate) const EPOCH_MARKER: Self = Self(27);
    pub(crate) const PROXY: Self = Self(28);

    pub(crate) fn from_number(number: u8) -> Option<Self> {
        (usize::from(number) < Self::COUNT).then_some(Self(number))
    }

    #[doc(hidden)]
    pub fn all() -> impl Iterator<Item = Self> {
        (0..Self::COUNT as u8).map(Self)
    }

    #[doc(hidden)]
    pub fn index(self) -> usize {
        self.0.into()
    }

    /// HDF5's number for this type, 0 to 29.
    pub fn number(self) -> u8 {
        self.0
    }

    pub(crate) fn plural(self) -> String {
        match self {
            Self::BTREE2_LEAF => "v2 B-tree leaves".into(),
            Self::LOCAL_HEAP_PREFIX => "local heaps".into(),
            _ => format!("{}s", self.name()),
        }
    }

    /// A name in the singular, such as `object header`.
    pub fn name(self) -> &'static str {
        NAMES[self.index()]
    }
}
