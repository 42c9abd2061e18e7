//! A subset of the fields, with the other caches' settings and sections by file. Shared with the recorder.

use super::fields::{FIELDS, Field, Value};
use super::layout::CacheConfig;
use super::validate::Violation;
use std::ffi::{CString, c_char, c_int};
use std::path::Path;

/// The chunk cache that each open dataset has, by HDF5's names without their `rdcc_`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ChunkCache {
    /// The most bytes of chunks that it holds. A larger chunk bypasses it.
    pub nbytes: u64,
    /// The size of its hash table. Two chunks in one slot evict each other.
    pub nslots: u64,
    /// From 0 to 1: how far to search for a chunk that was wholly read or written, before evicting the oldest.
    pub w0: f64,
}

/// Values for some of a [`ChunkCache`]'s fields.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[allow(missing_docs)]
pub struct ChunkSettings {
    pub nbytes: Option<u64>,
    pub nslots: Option<u64>,
    pub w0: Option<f64>,
}

impl ChunkSettings {
    /// `base`, with the fields that these give.
    pub fn laid_over(self, base: ChunkCache) -> ChunkCache {
        let ChunkSettings { nbytes, nslots, w0 } = self;
        ChunkCache {
            nbytes: nbytes.unwrap_or(base.nbytes),
            nslots: nslots.unwrap_or(base.nslots),
            w0: w0.unwrap_or(base.w0),
        }
    }

    fn or(self, other: Self) -> Self {
        ChunkSettings {
            nbytes: self.nbytes.or(other.nbytes),
            nslots: self.nslots.or(other.nslots),
            w0: self.w0.or(other.w0),
        }
    }
}

/// A pattern is the shell's. One with no slash is for the file's name alone, and one with a slash for its whole path.
fn matches(pattern: &str, path: &[u8]) -> bool {
    unsafe extern "C" {
        fn fnmatch(pattern: *const c_char, name: *const c_char, flags: c_int) -> c_int;
    }
    const NO_ESCAPE: c_int = 2;
    let name = path.rsplit(|&byte| byte == b'/').next().filter(|_| !pattern.contains('/')).unwrap_or(path);
    let (Ok(pattern), Ok(name)) = (CString::new(pattern), CString::new(name)) else { return false };
    // SAFETY: both are C strings.
    unsafe { fnmatch(pattern.as_ptr(), name.as_ptr(), NO_ESCAPE) == 0 }
}

/// What the tuner recommends and a configuration file holds: values for some of the metadata cache's
/// fields, for evict-on-close and for the chunk cache, and sections of the same for some files.
///
/// A field left out keeps the value that the program would have had.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// One bit for each of `FIELDS`.
    #[doc(hidden)]
    pub given: u32,
    #[doc(hidden)]
    pub values: CacheConfig,
    #[doc(hidden)]
    pub evict_on_close: Option<bool>,
    #[doc(hidden)]
    pub chunks: ChunkSettings,
    /// Each after its pattern. They have no sections of their own.
    #[doc(hidden)]
    pub sections: Vec<(String, Settings)>,
}

impl PartialEq for Settings {
    fn eq(&self, other: &Self) -> bool {
        (self.given, self.evict_on_close, self.chunks, &self.sections)
            == (other.given, other.evict_on_close, other.chunks, &other.sections)
            && self.entries().all(|(field, value)| value == (field.get)(&other.values))
    }
}

impl Settings {
    /// Settings that give all 30 fields.
    pub fn whole(config: &CacheConfig) -> Self {
        Settings { given: (1 << FIELDS.len()) - 1, values: config.clone(), ..Settings::default() }
    }

    /// The fields in which `config` differs from `base`.
    pub fn difference(config: &CacheConfig, base: &CacheConfig) -> Self {
        let differs = FIELDS.iter().map(|field| (field.get)(config) != (field.get)(base));
        Settings {
            given: differs.rev().fold(0, |bits, bit| bits << 1 | u32::from(bit)),
            values: config.clone(),
            ..Settings::default()
        }
    }

    /// Whether these settings leave every field alone.
    pub fn is_empty(&self) -> bool {
        self.field_count() == 0
    }

    #[doc(hidden)]
    pub fn field_count(&self) -> usize {
        let ChunkSettings { nbytes, nslots, w0 } = self.chunks;
        let others = [self.evict_on_close.is_some(), nbytes.is_some(), nslots.is_some(), w0.is_some()];
        let in_sections: usize = self.sections.iter().map(|(_, section)| section.field_count()).sum();
        self.given.count_ones() as usize + others.into_iter().filter(|&given| given).count() + in_sections
    }

    /// Whether an object's entries leave the metadata cache when it is closed, if these say. Sections are not looked at.
    pub fn evict_on_close(&self) -> Option<bool> {
        self.evict_on_close
    }

    /// What these say of the chunk cache. Sections are not looked at.
    pub fn chunk_cache(&self) -> ChunkSettings {
        self.chunks
    }

    /// The settings for one file: those of the first section that its path matches, over the others.
    pub fn for_file(&self, path: impl AsRef<Path>) -> Settings {
        self.for_name(path.as_ref().as_os_str().as_encoded_bytes())
    }

    #[doc(hidden)]
    pub fn for_name(&self, path: &[u8]) -> Settings {
        self.under(self.section_of(path).unwrap_or(&Settings::default()))
    }

    #[doc(hidden)]
    pub fn under(&self, section: &Settings) -> Settings {
        Settings {
            given: self.given | section.given,
            values: section.laid_over(&self.values),
            evict_on_close: section.evict_on_close.or(self.evict_on_close),
            chunks: section.chunks.or(self.chunks),
            sections: Vec::new(),
        }
    }

    /// Whether any section that sets something matches, be it the first to match or not.
    #[doc(hidden)]
    pub fn has_fields_matching(&self, path: &[u8]) -> bool {
        self.sections.iter().any(|(pattern, section)| !section.is_empty() && matches(pattern, path))
    }

    fn section_of(&self, path: &[u8]) -> Option<&Settings> {
        self.sections.iter().find(|(pattern, _)| matches(pattern, path)).map(|(_, section)| section)
    }

    #[doc(hidden)]
    pub fn evict_on_close_for(&self, path: &[u8]) -> Option<bool> {
        self.section_of(path).and_then(|section| section.evict_on_close).or(self.evict_on_close)
    }

    /// These, and each of their sections.
    #[doc(hidden)]
    pub fn parts(&self) -> impl Iterator<Item = &Settings> {
        [self].into_iter().chain(self.sections.iter().map(|(_, section)| section))
    }

    #[doc(hidden)]
    pub fn sets_chunk_cache(&self) -> bool {
        self.parts().any(|part| part.chunks != ChunkSettings::default())
    }

    /// `base` with these settings laid over it, unless HDF5 would refuse the result. Sections are not looked at.
    pub fn applied_to(&self, base: &CacheConfig) -> Result<CacheConfig, Violation> {
        let config = self.laid_over(base);
        config.validate().map(|()| config)
    }

    #[doc(hidden)]
    pub fn laid_over(&self, base: &CacheConfig) -> CacheConfig {
        let mut config = base.clone();
        for (field, value) in self.entries() {
            (field.set)(&mut config, &value);
        }
        config
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = (&'static Field, Value)> + '_ {
        let given = FIELDS.iter().enumerate().filter(|(index, _)| self.given >> index & 1 == 1);
        given.map(|(_, field)| (field, (field.get)(&self.values)))
    }
}
