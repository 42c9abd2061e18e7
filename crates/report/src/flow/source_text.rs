//! Lines of source, from the files that a profile names, where those are still there.

use rustc_hash::FxHashMap;
use std::path::Path;

const LARGEST_SOURCE: u64 = 16 << 20;

/// The endings of source files, in any letter case.
const ENDINGS: &str = "c h i cc cp cpp cxx c++ hh hp hpp hxx h++ ii ipp tpp tcc txx inl inc def cppm ixx cu cuh hip cl \
    ispc upc m mm f for ftn fpp fypp f77 f90 f95 f03 f08 f18 cuf y yy l ll s asm rs d go zig swift adb ads pas chpl jl \
    nim py pyx pxd java kt scala cs js ts lua r ml hs";

/// A profile may come from anyone, and a report is passed on, so a profile must not bring a key or a password into one.
fn is_source(path: &Path) -> bool {
    match path.extension() {
        Some(ending) => ENDINGS.split(' ').any(|known| ending.eq_ignore_ascii_case(known)),
        // The headers of C++'s own library have no ending.
        None => path.iter().any(|folder| folder == "include"),
    }
}

#[derive(Default)]
pub struct SourceText(FxHashMap<String, Vec<String>>);

impl SourceText {
    pub fn line(&mut self, file: &str, line: u32) -> Option<&str> {
        let read = || {
            let path = std::fs::canonicalize(file).ok().filter(|path| path.is_file() && is_source(path))?;
            let bytes = proftune_base::files::read_bytes(&path, LARGEST_SOURCE).ok()?;
            Some(String::from_utf8_lossy(&bytes).lines().map(|line| line.trim_end().replace('\t', "    ")).collect())
        };
        let lines = self.0.entry(file.into()).or_insert_with(|| read().unwrap_or_default());
        lines.get((line as usize).checked_sub(1)?).map(String::as_str)
    }
}
