//! The real compilers, and a real library for them to build.

use super::{Folder, ROOT, succeed};
use serde_json::Value;
use std::path::Path;
use std::process::Command;

pub struct Toolchain {
    pub c: String,
    pub cpp: String,
    /// Nothing for clang, whose tool is `llvm-cov`.
    pub gcov: Option<String>,
}

/// The system's gcc, clang, and the newer gcc whose tools' names start with `PROFTUNE_TEST_GCC`.
pub fn toolchains() -> Vec<Toolchain> {
    let gcc = |start: &str| Toolchain {
        c: format!("{start}gcc"),
        cpp: format!("{start}g++"),
        gcov: Some(format!("{start}gcov")),
    };
    let newer = std::env::var("PROFTUNE_TEST_GCC").ok().filter(|start| !start.is_empty());
    let usual = [gcc(""), Toolchain { c: "clang".into(), cpp: "clang++".into(), gcov: None }];
    usual.into_iter().chain(newer.map(|start| gcc(&start))).collect()
}

/// zlib's sources, from the crate that carries them, with a program that uses them and the flags for both.
pub fn zlib() -> Vec<String> {
    let mut cargo = Command::new(env!("CARGO"));
    let listing = succeed(cargo.args(["metadata", "--locked", "--format-version=1"]).current_dir(ROOT));
    let listing: Value = serde_json::from_str(&listing).unwrap();
    let package = listing["packages"].as_array().unwrap().iter().find(|one| one["name"] == "libz-sys").unwrap();
    let folder = Path::new(package["manifest_path"].as_str().unwrap()).with_file_name("src/zlib");
    let files = folder.read_dir().unwrap().map(|entry| entry.unwrap().path().display().to_string());
    let mut words = Vec::from_iter(files.filter(|file| file.ends_with(".c")));
    words.sort();
    words.extend([format!("{ROOT}/tests/programs/squeeze.c"), format!("-I{}", folder.display())]);
    words.push("-DHAVE_UNISTD_H".into());
    words
}

impl Folder {
    /// `flags` are split at spaces.
    pub fn build(&self, compiler: &str, flags: &str, sources: &[impl AsRef<str>]) {
        let sources = sources.iter().map(AsRef::as_ref);
        self.run(&Vec::from_iter([compiler].into_iter().chain(sources).chain(flags.split_whitespace())));
    }

    /// Those of a traced build that is compiled and linked in one step.
    pub fn trace_flags(&self) -> String {
        ["flow cflags", "flow ldflags"].map(|command| succeed(&mut self.proftune(command, &[]))).join(" ")
    }
}
