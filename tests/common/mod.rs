//! The real libraries, the programs built against them, and a folder to run the command in. Benchmarks use it too.

#![allow(dead_code, reason = "each test crate uses a part")]

pub mod compilers;

use serde_json::Value;
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");
pub const PROFTUNE: &str = env!("CARGO_BIN_EXE_proftune");
const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");

pub const WORKLOADS: [&str; 11] = [
    "annotations",
    "attr_walk",
    "big_group",
    "churn",
    "compressed_rows",
    "logger",
    "long_names",
    "many_chunks",
    "many_files",
    "open_images",
    "vlen_strings",
];
/// The workloads' last argument, for the oldest file format and the latest.
pub const FORMATS: [Option<&str>; 2] = [None, Some("latest")];

#[derive(Clone, Debug, Hash)]
pub struct Hdf5 {
    pub name: String,
    pub flags: Vec<String>,
}

/// Those of [`every_library`] whose metadata cache can be recorded.
pub fn libraries() -> Vec<Hdf5> {
    every_library().into_iter().filter(Hdf5::has_trace).collect()
}

/// The system's library, then those whose prefixes `PROFTUNE_TEST_HDF5` lists, from the oldest to the newest.
pub fn every_library() -> Vec<Hdf5> {
    // Debian's `hdf5` is the parallel library wherever that is installed too.
    let has_serial = Command::new("pkg-config").arg("hdf5-serial").status().unwrap().success();
    let system = Hdf5 { name: "system".into(), flags: package_flags(if has_serial { "hdf5-serial" } else { "hdf5" }) };
    let prefixes = std::env::var("PROFTUNE_TEST_HDF5").unwrap_or_default();
    let others = prefixes.split(':').filter(|prefix| !prefix.is_empty()).map(|prefix| Hdf5 {
        name: prefix.rsplit('/').next().unwrap().into(),
        flags: vec![
            format!("-I{prefix}/include"),
            format!("-L{prefix}/lib"),
            format!("-Wl,-rpath,{prefix}/lib"),
            "-lhdf5".into(),
        ],
    });
    [system].into_iter().chain(others).collect()
}

/// The first `few` cases of a sweep, or all of them where `PROFTUNE_TEST_ALL` is set.
pub fn sweep<T>(few: usize, cases: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
    cases.into_iter().take(if std::env::var_os("PROFTUNE_TEST_ALL").is_some() { usize::MAX } else { few })
}

pub fn package_flags(package: &str) -> Vec<String> {
    let flags = succeed(Command::new("pkg-config").args(["--cflags", "--libs", package]));
    flags.split_whitespace().map(Into::into).collect()
}

pub fn system_library() -> Hdf5 {
    libraries().remove(0)
}

/// Compiles a C file of this project, unless the same text was compiled the same way before.
pub fn compile(source: &str, flags: &[String]) -> String {
    let source = Path::new(ROOT).join(source);
    let mut hasher = DefaultHasher::new();
    let headers = ["workloads/workload.h", "include/proftune.h", "include/proftune_hdf5.h"]
        .map(|name| fs::read(Path::new(ROOT).join(name)).unwrap());
    (fs::read(&source).unwrap(), headers, flags).hash(&mut hasher);
    let program = format!("{SCRATCH}/{}-{:x}", source.file_stem().unwrap().display(), hasher.finish());
    if !Path::new(&program).exists() {
        let folder = tempfile::tempdir_in(SCRATCH).unwrap();
        let draft = folder.path().join("program");
        succeed(
            Command::new("cc").args(["-O2", "-Wall", "-Wextra", "-Werror", "-o"]).args([&draft, &source]).args(flags),
        );
        // A link fails where a rename would replace a program that another test is running.
        fs::hard_link(draft, &program).ok();
    }
    program
}

impl Hdf5 {
    pub fn has_trace(&self) -> bool {
        self.name != "hdf5-1.10.4"
    }

    /// That of its shared object.
    pub fn path(&self) -> PathBuf {
        let linked = succeed(Command::new("ldd").arg(self.program("scenarios")));
        linked.split_whitespace().find(|word| word.contains("/libhdf5")).unwrap().into()
    }

    pub fn program(&self, name: &str) -> String {
        compile(&format!("tests/programs/{name}.c"), &[&self.flags[..], &[format!("-I{ROOT}/include")]].concat())
    }

    /// A folder with a copy of the library that binds its own calls, a program, and the variable that joins the two.
    pub fn with_direct_binding(&self, source: &str) -> (Folder, String, String) {
        let flags = [&self.flags[..], &["-fPIC".into(), "-Wl,--enable-new-dtags".into()]].concat();
        let (folder, program) = (Folder::new(), compile(source, &flags));
        let linked = folder.run(&["ldd", &program]);
        let path = linked.split_whitespace().find(|word| word.contains("/libhdf5")).unwrap();
        copy_with_direct_binding(&folder, path);
        let search = format!("LD_LIBRARY_PATH=.:{}", path.rsplit_once('/').unwrap().0);
        (folder, program, search)
    }

    pub fn workload(&self, name: &str, eighths: u32) -> String {
        compile(&format!("workloads/{name}.c"), &[&self.flags[..], &[format!("-DEIGHTHS={eighths}")]].concat())
    }
}

/// Copies a shared object, marked as `-Bsymbolic` does. The mark replaces `DT_RELACOUNT`, which is only a hint.
fn copy_with_direct_binding(folder: &Folder, path: &str) {
    let mut bytes = std::fs::read(path).unwrap();
    let listing = folder.run(&["readelf", "--dynamic", path]);
    let offset = listing.split_whitespace().find_map(|word| word.strip_prefix("0x")).unwrap();
    let mut entries = bytes[usize::from_str_radix(offset, 16).unwrap()..].chunks_mut(16);
    let entry = entries.find(|entry| entry[..8] == 0x6fff_fff9u64.to_ne_bytes()).unwrap();
    entry[..8].copy_from_slice(&16u64.to_ne_bytes());
    folder.write(path.rsplit('/').next().unwrap(), bytes);
}

pub fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}\n{}", output.status, stderr(&output));
    stdout(&output)
}

pub fn stdout(output: &Output) -> String {
    String::from_utf8_lossy(&output.stdout).into()
}

pub fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into()
}

#[track_caller]
pub fn assert_has(text: &str, words: &[&str]) {
    let flowed = text.split_whitespace().collect::<Vec<_>>().join(" ");
    for word in words {
        assert!(flowed.contains(word), "no {word:?} in:\n{text}");
    }
}

pub fn sum(replay: &Value, key: &str) -> u64 {
    replay["files"].as_array().unwrap().iter().map(|file| file[key].as_u64().unwrap()).sum()
}

pub fn self_checks(replay: &Value) -> Vec<&str> {
    replay["files"].as_array().unwrap().iter().map(|file| file["self_check"].as_str().unwrap()).collect()
}

pub fn fixed_size(bytes: u64) -> String {
    format!("initial_size = {bytes}\nmin_size = {bytes}\nmax_size = {bytes}\n")
}

/// The real library's own counts.
#[derive(Debug, Default)]
pub struct Judged {
    pub accesses: u64,
    pub misses: u64,
    pub writes: u64,
    pub raw_reads: u64,
    pub raw_writes: u64,
}

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Folder(tempfile::tempdir_in(SCRATCH).unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, words: &[impl AsRef<OsStr>]) -> Command {
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).current_dir(self.0.path()).stdin(Stdio::null());
        command.env("PROFTUNE_CACHE_DIR", format!("{SCRATCH}/cache")).env("TMPDIR", self.0.path());
        command
    }

    pub fn run(&self, words: &[impl AsRef<OsStr>]) -> String {
        succeed(&mut self.command(words))
    }

    /// `options` are split at spaces; `program`, if any, goes after `--`.
    pub fn proftune(&self, options: &str, program: &[&str]) -> Command {
        let mut command = self.command(&[PROFTUNE]);
        command.args(options.split_whitespace()).args(program.first().map(|_| "--")).args(program);
        command
    }

    pub fn json(&self, options: &str, program: &[&str]) -> Value {
        serde_json::from_str(&succeed(&mut self.proftune(&format!("--json {options}"), program))).unwrap()
    }

    /// Gives what the command said on failing with status 1.
    #[track_caller]
    pub fn refusal(&self, options: &str, program: &[&str]) -> String {
        let output = self.proftune(options, program).output().unwrap();
        assert_eq!(output.status.code(), Some(1), "{}{}", stdout(&output), stderr(&output));
        stderr(&output)
    }

    pub fn judged(&self, options: &str, program: &[&str]) -> Judged {
        let judge = compile("tests/programs/judge.c", &["-shared".into(), "-fPIC".into()]);
        succeed(self.proftune(options, program).env("LD_PRELOAD", judge).env("JUDGE_REPORT", self.path("judged")));
        let [accesses, misses, writes, raw_reads, raw_writes] = serde_json::from_str(&self.read("judged")).unwrap();
        Judged { accesses, misses, writes, raw_reads, raw_writes }
    }

    /// Gives each test's name and result. Some fail whatever runs them, such as one of permissions when root does.
    pub fn pytest(&self, start: &[&str], tests: &[&str], least_passed: usize) -> BTreeSet<String> {
        // Explaining a failure takes longer than all the tests do.
        let options = "-m pytest -v --tb=no --assert=plain -p no:cacheprovider -p no:warnings".split(' ');
        let mut command = self.command(&[start, &[&scipy_python()]].concat());
        let output = command.args(options).args(tests).env("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1").output().unwrap();
        let printed = stdout(&output);
        let results = printed.lines().filter(|line| line.ends_with("%]")).filter_map(|line| line.rsplit_once('['));
        let results = BTreeSet::from_iter(results.map(|(result, _)| result.trim().to_owned()));
        let passed = results.iter().filter(|result| result.ends_with("PASSED")).count();
        assert!(passed > least_passed, "{printed}{}", stderr(&output));
        results
    }

    /// Makes a workload's file, and gives the command that runs on it.
    pub fn prepare<'a>(&self, workload: &'a str, format: Option<&'a str>) -> Vec<&'a str> {
        let command = |action| [workload, action, "data.h5"].into_iter().chain(format).collect::<Vec<_>>();
        self.run(&command("make"));
        command("run")
    }

    /// A folder with the file that the scenarios read, and their program.
    pub fn with_scenarios(library: &Hdf5) -> (Self, String) {
        let (folder, program) = (Folder::new(), library.program("scenarios"));
        folder.run(&[&program, "make"]);
        (folder, program)
    }
}

/// A valid configuration from anywhere in HDF5's ranges, from a cache of 1 KiB up.
pub fn random_settings(random: &mut fastrand::Rng) -> String {
    let mut between = |least: f64, most: f64| least + (most - least) * random.f64();
    let min_size = 2f64.powf(between(10.0, 21.0));
    let max_size = min_size * 2f64.powf(between(-1.5, 6.0).max(0.0));
    let lower = 1.0 - between(0.0, 1.0).powi(3);
    let fields = [
        ("min_size", min_size.floor()),
        ("max_size", max_size.floor()),
        ("initial_size", between(min_size, max_size).floor()),
        ("set_initial_size", between(0.8, 2.0).floor()),
        ("min_clean_fraction", between(0.0, 1.0).powi(3)),
        ("epoch_length", 10f64.powf(between(2.0, 5.0)).floor()),
        ("incr_mode", between(0.6, 2.0).floor()),
        ("lower_hr_threshold", lower),
        ("upper_hr_threshold", between(lower, 1.0)),
        ("increment", between(1.0, 3.0)),
        ("apply_max_increment", between(0.0, 2.0).floor()),
        ("max_increment", 2f64.powf(between(8.0, 22.0)).floor()),
        ("flash_incr_mode", between(0.0, 2.0).floor()),
        ("flash_multiple", between(0.1, 4.0)),
        ("flash_threshold", between(0.1, 1.0)),
        ("decr_mode", between(0.0, 4.0).floor()),
        ("decrement", between(0.0, 1.0)),
        ("apply_max_decrement", between(0.0, 2.0).floor()),
        ("max_decrement", 2f64.powf(between(8.0, 21.0)).floor()),
        ("epochs_before_eviction", between(1.0, 11.0).floor()),
        ("apply_empty_reserve", between(0.0, 2.0).floor()),
        ("empty_reserve", between(0.0, 0.7)),
    ];
    fields.iter().map(|(name, value)| format!("{name} = {value}\n")).collect()
}

/// One that has h5py.
pub fn python() -> String {
    std::env::var("PROFTUNE_TEST_PYTHON").unwrap_or("python3".into())
}

/// One that has NumPy, SciPy, and the wheels of h5py and netCDF4.
pub fn scipy_python() -> String {
    std::env::var("PROFTUNE_TEST_SCIPY").unwrap_or("python3".into())
}
