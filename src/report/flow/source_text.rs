//! Lines of source, from the files that a profile names, where those are still there.

use rustc_hash::FxHashMap;
use std::path::Path;

const LARGEST_SOURCE: u64 = 16 << 20;

#[derive(Default)]
pub struct SourceText(FxHashMap<String, Vec<String>>);

impl SourceText {
    pub fn line(&mut self, file: &str, line: u32) -> Option<&str> {
        let read = || {
            let path = Some(Path::new(file)).filter(|path| path.is_file())?;
            let bytes = crate::files::read_bytes(path, LARGEST_SOURCE).ok()?;
            Some(String::from_utf8_lossy(&bytes).lines().map(|line| line.trim_end().replace('\t', "    ")).collect())
        };
        let lines = self.0.entry(file.into()).or_insert_with(|| read().unwrap_or_default());
        lines.get((line as usize).checked_sub(1)?).map(String::as_str)
    }
}
