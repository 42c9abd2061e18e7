//! What it costs to rewrite a file.

use crate::common::{Folder, PROFTUNE, stderr};
use crate::measure::{self, MIB, Verdict, heading, paired};
use crate::repack::{Candidate, Repacked, plugin_folder, shape_text, with_targets};
use crate::workspace::python;
use serde_json::Value;
use std::time::Instant;

/// h5repack is stopped after this many seconds.
const PATIENCE: &str = "30";

/// Like `repack`, it ends with the file on the disk.
fn h5repack_seconds(repacked: &Repacked) -> f64 {
    const TIMED_OUT: i32 = 124;
    let (layout, folder) = (&repacked.result["datasets"][0], &repacked.original.folder);
    let layout = format!("{}:CHUNK={}", layout["name"].as_str().unwrap(), shape_text(&layout["chunk"]));
    let mut h5repack = folder.command(&["timeout", PATIENCE, "h5repack", "-l", &layout, &repacked.input, "peer"]);
    h5repack.env("HDF5_PLUGIN_PATH", plugin_folder());
    let start = Instant::now();
    let output = h5repack.output().unwrap();
    assert!(matches!(output.status.code(), Some(0 | TIMED_OUT)), "{}", stderr(&output));
    folder.run(&["sync", "peer"]);
    let seconds = start.elapsed().as_secs_f64();
    std::fs::remove_file(folder.path("peer")).unwrap();
    seconds
}

pub fn against_h5repack(candidates: &[Candidate], verdict: &mut Verdict) {
    heading(&["job", "rewrite and comparison, s", "h5repack, s", "ratio"]);
    for (job, _, repacked) in with_targets(candidates) {
        let [calls, out] = ["calls", "again"].map(|name| repacked.elsewhere.path(name).display().to_string());
        repacked.original.run(&[PROFTUNE, "record", "--calls-only", "--out", &calls, "--"], "run");
        let own = || {
            let result =
                repacked.original.folder.json(&format!("repack {} --out {out} --for {calls}", repacked.input), &[]);
            std::fs::remove_file(&out).unwrap();
            result["rewrite_seconds"].as_f64().unwrap()
        };
        let [own, peer, ratio] = paired(3, own, || h5repack_seconds(repacked));
        let over = if peer >= PATIENCE.parse().unwrap() { "over " } else { "" };
        println!("| {} | {own:.2} | {over}{peer:.2} | {ratio:.2} |", job.name());
        verdict.require(ratio <= 1.0, job.name(), "no slower than h5repack");
    }
}

/// A film's name, what h5py creates it with, and what a program selects at each step.
type Film = [&'static str; 3];

const PIXEL: &str = ":, 37 * step % 256, 59 * step % 256";
const FILMS: [Film; 3] = [
    ["deep chunks, read by frames", "chunks=(100, 128, 128), compression=1", "100 * step + 7 : 5000 : 400"],
    ["contiguous, read by pixels", "", PIXEL],
    ["a frame a chunk, read by pixels", "chunks=(1, 256, 256), compression=1", PIXEL],
];

/// The sizes of the file, and of the largest process's peak.
fn repack_a_film([_, options, selection]: Film, frames: u32) -> [f64; 2] {
    let making = format!(
        "import h5py, numpy
film = h5py.File('film.h5', 'w').create_dataset('film', ({frames}, 256, 256), 'u1', {options})
for start in range(0, {frames}, 100):
    film[start : start + 100] = numpy.random.default_rng(start).integers(0, 16, (100, 256, 256), 'u1')"
    );
    let reading = format!("import h5py\nfilm = h5py.File('film.h5')['film']\n[film[{selection}] for step in range(4)]");
    let folder = Folder::new();
    folder.run(&[&python(), "-c", &making]);
    folder.run(&[PROFTUNE, "record", "--calls-only", "--out", "calls", "--", &python(), "-c", &reading]);
    let script = "exec \"$0\" repack film.h5 --out new.h5 --for calls --json >result";
    let peak = measure::run(&folder, &["sh", "-c", script, PROFTUNE]).peak_bytes;
    let result: Value = serde_json::from_str(&folder.read("result")).unwrap();
    assert_eq!(result["written"], true, "{result:#}");
    [result["bytes_before"].as_f64().unwrap() / MIB, peak / MIB]
}

pub fn memory(verdict: &mut Verdict) {
    heading(&["film", "MiB", "peak memory, MiB", "ten times as long, MiB", "peak memory, MiB"]);
    for film @ [name, ..] in FILMS {
        let [[size, peak], [larger, larger_peak]] = [5000, 50000].map(|frames| repack_a_film(film, frames));
        println!("| {name} | {size:.0} | {peak:.0} | {larger:.0} | {larger_peak:.0} |");
        verdict.require(larger_peak <= 1.25 * peak, name, "at most a quarter more memory");
    }
}
