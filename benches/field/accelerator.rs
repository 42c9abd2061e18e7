//! What `proftune run` gains with no configuration, and that it slows nothing.

use crate::bulk::RUN;
use crate::common::{Folder, PROFTUNE, WORKLOADS, system_library};
use crate::measure::{self, MIB, Run, Verdict, geometric_mean, heading, median, paired};
use crate::suite::Job;
use crate::workspace::Workspace;

/// Those whose time goes to deflate in some measure. The mean is over them.
const DEFLATING: [&str; 10] = [
    "pandas_select",
    "xarray_points",
    "loader",
    "pynwb_trials",
    "cooler_pileup",
    "ncrcat",
    "nccopy",
    "depth_profiles",
    "reopen_per_band",
    "gzip_nine",
];
const PAIRS: usize = 5;
/// A loss of 3% takes more pairs to tell from the noise.
const MOST_PAIRS: usize = 25;

/// Prints a row, and gives the speed-up.
fn compare(name: &str, run: impl Fn(&[&str]) -> Run, verdict: &mut Verdict) -> f64 {
    let mut pairs = Vec::new();
    loop {
        pairs.extend((0..PAIRS).map(|_| [run(&[]), run(RUN)]));
        let of = |figure: fn(&[Run; 2]) -> f64| median(pairs.iter().map(figure));
        let (plain, speedup) =
            (of(|[plain, _]| plain.wall_seconds), of(|[plain, fast]| plain.wall_seconds / fast.wall_seconds));
        let is_harmless = 1.0 / speedup <= 1.03 || plain / speedup - plain <= 0.02;
        if is_harmless || pairs.len() >= MOST_PAIRS {
            let memory = of(|[plain, fast]| fast.peak_bytes - plain.peak_bytes) / MIB;
            println!("| {name} | {plain:.2} | {speedup:.2} | {:.0} |", memory.round() + 0.0);
            verdict.require(is_harmless, name, "at most 3% or 20 ms slower");
            return speedup;
        }
    }
}

const COLUMNS: [&str; 4] = ["program", "plain, s", "times as fast under `run`", "more memory, MiB"];

pub fn gains(jobs: &[Job], verdict: &mut Verdict) {
    heading(&COLUMNS);
    let mut speedups = Vec::new();
    for job in jobs {
        let workspace = Workspace::new(job);
        verdict.require(workspace.results(RUN, "run") == workspace.results(&[], "run"), job.name(), "the same results");
        let speedup = compare(job.name(), |prefix| workspace.measure(prefix, "run"), verdict);
        speedups.extend(DEFLATING.contains(&job.name()).then_some(speedup));
    }
    if speedups.len() == DEFLATING.len() {
        let mean = geometric_mean(speedups);
        println!("\nThe geometric mean is {mean:.2} over {}.", DEFLATING.join(", "));
        verdict.require(mean >= 2.4, "the geometric mean", "at least 2.4");
    }
    if let Some(job) = jobs.iter().find(|job| job.name() == "pandas_select") {
        let (workspace, elsewhere) = (Workspace::new(job), Folder::new());
        let settings = elsewhere.path("tuned.toml").display().to_string();
        let tuned = [PROFTUNE, "run", "--config", &settings, "--"];
        workspace.run(&[PROFTUNE, "tune", "--out", &settings, "--"], "run");
        let seconds = |prefix| workspace.measure(prefix, "run").wall_seconds;
        let [.., speedup] = paired(PAIRS, || seconds(&[]), || seconds(&tuned));
        println!("With the settings from `tune`, pandas_select is {speedup:.2} times as fast.");
        verdict.require(speedup >= 3.3, "pandas_select after tune", "3.3 times as fast");
    }
}

/// The tuner's workloads, and the cases in which the accelerator has least to gain.
pub fn harmlessness(verdict: &mut Verdict) {
    heading(&COLUMNS);
    for name in WORKLOADS {
        let (folder, program) = (Folder::new(), system_library().workload(name, 8));
        let words = folder.prepare(&program, None);
        compare(name, |prefix| measure::run(&folder, &[prefix, &words].concat()), verdict);
    }
    let cores = std::thread::available_parallelism().unwrap().get() as u32;
    for job in [
        Job::plain("tiny_packed_chunks.c"),
        Job::plain("fast_plugin.py"),
        Job::plain("rank_per_core.c").on_ranks(cores),
    ] {
        let workspace = Workspace::new(&job);
        compare(job.name(), |prefix| workspace.measure(prefix, "run"), verdict);
    }
}
