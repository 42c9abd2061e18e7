//! A fresh folder with a job's inputs, and the commands that run the job there.

use crate::common::{Folder, PROFTUNE, ROOT, succeed};
use crate::measure::{self, Run};
use crate::suite::Job;
use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The ranks may outnumber the cores, so one that waits must yield.
const MPIRUN: &str =
    "mpirun --allow-run-as-root --oversubscribe --bind-to none --mca btl self,vader --mca mpi_yield_when_idle 1 -n";
/// A change to one of these makes every job's inputs again.
const SHARED_SOURCES: [&str; 3] = ["climate.py", "molecules.py", "job.h"];

pub fn source_path(source: &str) -> String {
    format!("{ROOT}/benches/field/jobs/{source}")
}

pub fn python() -> String {
    std::env::var("PROFTUNE_FIELD_PYTHON").expect("run `source scripts/setup.sh --all --field` first")
}

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

/// Holds the job's inputs, and its program if it is compiled.
fn kept_folder(job: &Job) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("field").join(job.name())
}

fn compiler(job: &Job) -> Option<&'static str> {
    match job.source.split_once('.').unwrap().1 {
        "c" if job.ranks > 0 => Some("h5pcc.openmpi"),
        "c" => Some("h5cc"),
        "f90" => Some("h5fc"),
        _ => None,
    }
}

fn command(job: &Job, form: &str) -> Vec<String> {
    let mut words = Vec::new();
    if job.ranks > 0 {
        words.extend(MPIRUN.split(' ').map(String::from).chain([job.ranks.to_string()]));
    }
    if job.source.ends_with(".py") {
        words.push(python());
    }
    let program = if compiler(job).is_some() { format!("./{}", job.name()) } else { source_path(job.source) };
    words.extend([program, form.into()]);
    words
}

/// Builds the job and makes its inputs, unless that was done from the same sources.
fn make(job: &Job) {
    let kept = kept_folder(job);
    let stamp = kept.with_extension("sources");
    let read = |source: &&str| fs::read(source_path(source)).unwrap();
    let sources = Vec::from_iter(SHARED_SOURCES.iter().chain([&job.source]).flat_map(read));
    if kept.exists() && fs::read(&stamp).is_ok_and(|made_from| made_from == sources) {
        return;
    }
    fs::remove_file(&stamp).ok();
    fs::remove_dir_all(&kept).ok();
    fs::create_dir_all(&kept).unwrap();
    if let Some(compiler) = compiler(job) {
        let flags = ["-shlib", "-g", "-O2", "-Wall", "-Wextra", "-Werror", "-o", job.name()];
        succeed(Command::new(compiler).args(flags).arg(source_path(job.source)).current_dir(&kept));
    }
    let words = command(job, "make");
    succeed(Command::new(&words[0]).args(&words[1..]).current_dir(&kept));
    fs::write(stamp, sources).unwrap();
}

pub struct Workspace {
    job: Job,
    pub folder: Folder,
}

impl Workspace {
    /// The inputs are hard links to the kept ones, so nothing may write to them.
    pub fn new(job: &Job) -> Self {
        make(job);
        let folder = Folder::new();
        for input in files_in(&kept_folder(job)) {
            fs::hard_link(&input, folder.path("").join(input.file_name().unwrap())).unwrap();
        }
        Workspace { job: *job, folder }
    }

    /// The job then reads `file` under the name of that input. The kept input stays as it is.
    pub fn replace(&self, input: &str, file: &Path) {
        fs::remove_file(self.folder.path(input)).unwrap();
        fs::hard_link(file, self.folder.path(input)).unwrap();
    }

    pub fn has_input(&self, name: &str) -> bool {
        kept_folder(&self.job).join(name).exists()
    }

    /// Removes earlier outputs, since truncating them would be timed, and gives the form's command after `prefix`.
    fn reset(&self, prefix: &[&str], form: &str) -> Vec<String> {
        let kept = kept_folder(&self.job);
        let is_output = |path: &PathBuf| path.is_file() && !kept.join(path.file_name().unwrap()).exists();
        files_in(&self.folder.path("")).filter(is_output).for_each(|output| fs::remove_file(output).unwrap());
        prefix.iter().map(|&word| word.into()).chain(command(&self.job, form)).collect()
    }

    /// Gives what the form printed. `prefix` is a command to run it under, or empty.
    pub fn run(&self, prefix: &[&str], form: &str) -> String {
        self.folder.run(&self.reset(prefix, form))
    }

    /// Gives what the form printed, and a digest of the values that it wrote.
    pub fn results(&self, prefix: &[&str], form: &str) -> String {
        self.run(prefix, form) + &self.folder.run(&[python(), source_path("digest_outputs.py")])
    }

    pub fn measure(&self, prefix: &[&str], form: &str) -> Run {
        measure::run(&self.folder, &Vec::from_iter(self.reset(prefix, form).iter().map(String::as_str)))
    }

    pub fn json(&self, subcommand: &str, form: &str) -> Value {
        serde_json::from_str(&self.run(&[PROFTUNE, subcommand, "--json", "--"], form)).unwrap()
    }

    pub fn advice(&self, subcommand: &str, form: &str) -> Vec<Value> {
        self.json(subcommand, form)["advice"].as_array().unwrap().clone()
    }
}
