//! What `proftune repack` gains with no options, and how its choice compares with shapes that are really tried.

use crate::common::{Folder, PROFTUNE, system_library};
use crate::measure::{MIB, Verdict, heading, median, paired};
use crate::suite::Job;
use crate::workspace::{Workspace, python};
use proftune::cache::worker::{Installation, Worker};
use proftune::progress::{Reporter, ignore};
use proftune_wire::worker::{Request, Rewrite, Storage, Survey};
use serde_json::Value;
use std::cell::OnceCell;
use std::path::{Path, PathBuf};

const PAIRS: usize = 7;

pub struct Target {
    job: &'static str,
    speedup: f64,
    /// The lengths to try along each dimension. Neighbouring dimensions with the same lengths vary together.
    grid: &'static [&'static [u64]],
}

const TARGETS: [Target; 4] = [
    Target { job: "loader", speedup: 8.0, grid: &[&[1, 2, 8, 32], &[16, 32, 64], &[16, 32, 64], &[3]] },
    Target { job: "detector", speedup: 6.0, grid: &[&[10, 38, 300], &[8, 16, 32, 64, 128], &[8, 16, 32, 64, 128]] },
    Target { job: "tiny_record_chunks", speedup: 8.0, grid: &[&[64, 1024, 16384, 150000], &[1, 6]] },
    Target { job: "pixel_traces", speedup: 5.0, grid: &[&[100, 700, 1400], &[1, 4, 16, 32], &[1, 4, 16, 32]] },
];

impl Target {
    fn shapes(&self) -> Vec<Vec<u64>> {
        let mut shapes = vec![Vec::new()];
        for (axis, lengths) in self.grid.iter().enumerate() {
            let follows = axis > 0 && self.grid[axis - 1] == *lengths;
            let longer = |shape: &Vec<u64>| {
                let choices = if follows { &shape[axis - 1..] } else { *lengths };
                Vec::from_iter(choices.iter().map(|&length| [&shape[..], &[length]].concat()))
            };
            shapes = shapes.iter().flat_map(longer).collect();
        }
        shapes
    }
}

/// A job, whose input is repacked when a section first asks for it.
pub struct Candidate {
    job: Job,
    repacked: OnceCell<Option<Repacked>>,
}

impl Candidate {
    pub fn new(job: Job) -> Self {
        Candidate { job, repacked: OnceCell::new() }
    }

    fn repacked(&self) -> Option<&Repacked> {
        self.repacked.get_or_init(|| Repacked::new(&self.job)).as_ref()
    }

    fn target(&self) -> Option<&'static Target> {
        TARGETS.iter().find(|target| target.job == self.job.name())
    }
}

pub fn with_targets(candidates: &[Candidate]) -> impl Iterator<Item = (&Job, &'static Target, &Repacked)> {
    candidates.iter().filter_map(|candidate| Some((&candidate.job, candidate.target()?, candidate.repacked().unwrap())))
}

pub fn shape_text(lengths: &Value) -> String {
    let lengths = Vec::from_iter(lengths.as_array().into_iter().flatten().map(Value::to_string));
    if lengths.is_empty() { "contiguous".into() } else { lengths.join("x") }
}

/// A job whose costliest input has been through `repack`.
pub struct Repacked {
    pub original: Workspace,
    pub input: String,
    pub result: Value,
    pub elsewhere: Folder,
}

impl Repacked {
    fn new(job: &Job) -> Option<Self> {
        let (original, elsewhere) = (Workspace::new(job), Folder::new());
        let explained = original.json("explain", "run");
        let read = explained["datasets"].as_array()?.iter().filter_map(|dataset| dataset["path"].as_str());
        let input = read.filter_map(|path| path.rsplit('/').next()).find(|name| original.has_input(name))?.to_owned();
        let out = elsewhere.path("new").display().to_string();
        let printed = original.run(&[PROFTUNE, "repack", &input, "--out", &out, "--json", "--"], "run");
        Some(Repacked { original, input, result: serde_json::from_str(&printed).unwrap(), elsewhere })
    }

    fn reading(&self, job: &Job, file: &Path) -> Workspace {
        let workspace = Workspace::new(job);
        workspace.replace(&self.input, file);
        workspace
    }
}

fn speedup(old: &Workspace, new: &Workspace, form: &str) -> f64 {
    paired(PAIRS, || old.measure(&[], form).wall_seconds, || new.measure(&[], form).wall_seconds)[2]
}

pub fn gains(candidates: &[Candidate], verdict: &mut Verdict) {
    heading(&[
        "job",
        "old chunk",
        "new chunk",
        "times as fast",
        "at other places",
        "MiB before",
        "after",
        "paid after runs",
    ]);
    let mut unchanged = Vec::new();
    for candidate in candidates.iter().filter(|candidate| candidate.job.ranks == 0) {
        let Some(repacked) = candidate.repacked() else { continue };
        let (job, result, target) = (&candidate.job, &repacked.result, candidate.target());
        if result["written"] == false {
            verdict.require(target.is_none(), job.name(), "a new file");
            unchanged.push(job.name());
            continue;
        }
        let (old, new) = (&repacked.original, repacked.reading(job, &repacked.elsewhere.path("new")));
        verdict.require(old.results(&[], "run") == new.results(&[], "run"), job.name(), "the same results");
        let (gain, shifted) = (speedup(old, &new, "run"), target.map(|_| speedup(old, &new, "shifted")));
        let [old_chunk, chunk] = ["old_chunk", "chunk"].map(|key| shape_text(&result["datasets"][0][key]));
        let [before, after] = ["bytes_before", "bytes_after"].map(|key| result[key].as_f64().unwrap() / MIB);
        let (elsewhere, runs) =
            (shifted.map_or(String::new(), |gain| format!("{gain:.1}")), &result["break_even_runs"]);
        println!(
            "| {} | {old_chunk} | {chunk} | {gain:.1} | {elsewhere} | {before:.0} | {after:.0} | {runs} |",
            job.name()
        );
        let least = target.map_or(1.0, |target| target.speedup);
        verdict.require(gain >= least, job.name(), &format!("{least} times as fast"));
        verdict.require(shifted.is_none_or(|gain| gain > 1.0), job.name(), "a gain at other places");
    }
    if !unchanged.is_empty() {
        println!("\nNothing was written for {}.", unchanged.join(", "));
    }
}

/// Where hdf5plugin keeps its filters.
pub fn plugin_folder() -> PathBuf {
    Folder::new().run(&[&python(), "-c", "import hdf5plugin; print(hdf5plugin.PLUGIN_PATH, end='')"]).into()
}

/// Writes the input with one dataset in other chunks, and with the filters that it has.
fn rechunk(file: &Path, dataset: &str, chunk: &[u64], copy: &Path) {
    let filter_code = [plugin_folder().join("libh5bshuf.so")].into();
    let installation = Installation { library: system_library().path(), filter_code, python: None };
    let mut ignore = ignore;
    let reporter = &mut Reporter::new(&mut ignore);
    let mut worker = Worker::start(&installation, false, reporter).ok().unwrap();
    let survey = Request::Survey { file: file.into(), names: vec![dataset.into()], other_filters: Vec::new() };
    let found = worker.ask::<Survey>(&survey, reporter).ok().unwrap().datasets.remove(0).unwrap();
    let changes = vec![(found.address, Storage { chunk: chunk.into(), ..found.storage })];
    let rewrite = Rewrite { file: file.into(), copy: copy.into(), changes, newer_format: false, memory: 1 << 30 };
    worker.ask::<Value>(&Request::Rewrite(rewrite), reporter).ok().unwrap();
}

pub fn against_a_grid(candidates: &[Candidate], verdict: &mut Verdict) {
    heading(&["job", "chosen", "shapes tried", "the best", "the choice's time over the best's", "the worst's"]);
    for (job, target, repacked) in with_targets(candidates) {
        let (layout, input) = (&repacked.result["datasets"][0], repacked.original.folder.path(&repacked.input));
        let try_shape = |chunk: Vec<u64>| {
            let copy = repacked.elsewhere.path("tried");
            rechunk(&input, layout["name"].as_str().unwrap(), &chunk, &copy);
            let workspace = repacked.reading(job, &copy);
            std::fs::remove_file(copy).unwrap();
            (median((0..3).map(|_| workspace.measure(&[], "run").wall_seconds)), chunk, workspace)
        };
        let mut tried = Vec::from_iter(target.shapes().into_iter().map(try_shape));
        tried.sort_by(|a, b| a.0.total_cmp(&b.0));
        // The best is timed again, since it may have won by luck.
        let (chosen, (fastest, best, workspace)) = (repacked.reading(job, &repacked.elsewhere.path("new")), &tried[0]);
        let (ratio, worst) = (speedup(&chosen, workspace, "run"), tried[tried.len() - 1].0 / fastest);
        let [choice, best] = [&layout["chunk"], &best.clone().into()].map(shape_text);
        println!("| {} | {choice} | {} | {best} | {ratio:.2} | {worst:.1} |", job.name(), tried.len());
        verdict.require(ratio <= 1.2, job.name(), "within 20% of the best shape");
    }
}
