//! Settings for some files or datasets, which a pattern selects.

use crate::chunk_cache::ChunkSettings;
use crate::settings::Settings;
use std::ffi::CString;
use std::path::Path;

/// A pattern is the shell's, but `*` matches a slash too. One with no slash is for the last part of a path, and one
/// with a slash for all of it.
fn matches(pattern: &str, path: &[u8]) -> bool {
    let name = path.rsplit(|&byte| byte == b'/').next().filter(|_| !pattern.contains('/')).unwrap_or(path);
    let (Ok(pattern), Ok(name)) = (CString::new(pattern), CString::new(name)) else { return false };
    // SAFETY: both are C strings.
    unsafe { libc::fnmatch(pattern.as_ptr(), name.as_ptr(), libc::FNM_NOESCAPE) == 0 }
}

fn first_match<'a>(sections: &'a [(String, Settings)], path: &[u8]) -> Option<&'a Settings> {
    sections.iter().find(|(pattern, _)| matches(pattern, path)).map(|(_, section)| section)
}

impl Settings {
    /// The settings for one file: those of the first section that its path matches, over the others.
    pub fn for_file(&self, path: impl AsRef<Path>) -> Settings {
        self.for_name(path.as_ref().as_os_str().as_encoded_bytes())
    }

    #[doc(hidden)]
    pub fn for_name(&self, path: &[u8]) -> Settings {
        self.under(first_match(&self.sections, path).unwrap_or(&Settings::default()))
    }

    /// The settings for one dataset, by its whole path in its file. Call it on the result of [`Settings::for_file`].
    pub fn for_dataset(&self, path: impl AsRef<[u8]>) -> Settings {
        let section = self.dataset_section(path.as_ref());
        Settings { datasets: Vec::new(), ..self.under(section.unwrap_or(&Settings::default())) }
    }

    #[doc(hidden)]
    pub fn has_dataset_sections(&self) -> bool {
        self.parts().any(|part| !part.datasets.is_empty())
    }

    /// A section laid over these. Its own sections for datasets are tried first.
    #[doc(hidden)]
    pub fn under(&self, section: &Settings) -> Settings {
        let mut values = self.values.clone();
        values.extend(section.values.clone());
        Settings { values, sections: Vec::new(), datasets: [&section.datasets[..], &self.datasets].concat() }
    }

    /// Whether any section for files that sets something matches, be it the first to match or not.
    #[doc(hidden)]
    pub fn has_fields_matching(&self, path: &[u8]) -> bool {
        self.sections.iter().any(|(pattern, section)| !section.is_empty() && matches(pattern, path))
    }

    /// As `for_name(path).evict_on_close()`, but with no copy, since it is asked at each close of an object.
    #[doc(hidden)]
    pub fn evict_on_close_for(&self, path: &[u8]) -> Option<bool> {
        first_match(&self.sections, path).and_then(Settings::evict_on_close).or(self.evict_on_close())
    }

    /// As `for_name(file).for_dataset(dataset).chunk_cache()`, but with no copy, since it is asked at each open.
    #[doc(hidden)]
    pub fn chunk_cache_for(&self, file: &[u8], dataset: &[u8]) -> ChunkSettings {
        let for_file = first_match(&self.sections, file).into_iter().chain([self]);
        let for_dataset = for_file.clone().find_map(|part| part.dataset_section(dataset));
        for_dataset.into_iter().chain(for_file).map(Settings::chunk_cache).fold(Default::default(), ChunkSettings::or)
    }

    /// A dataset without a path matches no section.
    fn dataset_section(&self, path: &[u8]) -> Option<&Settings> {
        first_match(&self.datasets, path).filter(|_| !path.is_empty())
    }
}
