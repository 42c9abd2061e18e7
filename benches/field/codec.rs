//! The codec's share of the time, as `explain` measures it and as perf samples it.

use crate::measure::{Verdict, heading, median};
use crate::suite::Job;
use crate::workspace::Workspace;

const ROUNDS: usize = 3;
/// A codec's page faults are part of its time, so the kernel is sampled too. That takes root, or
/// `kernel.perf_event_paranoid` at 1 or less.
const RECORD: &str = "perf record -q --no-buildid-cache -e cpu-clock:uk -F 499 --call-graph dwarf -o perf.data --";
/// HDF5 calls every filter from the first of these. The libraries catch a codec's own threads, and a stack that perf
/// cannot unwind.
const CODEC_FRAMES: [&str; 6] = ["H5Z_pipeline", "/libz.so", "/libz-", "/libh5bshuf", "/libblosc", "/liblz4"];
/// OpenBLAS's threads spin for a while after NumPy is imported, beside the job and at no cost to its wall time.
const IDLE_FRAME: &str = "blas_thread_server";

fn sampled_share(workspace: &Workspace) -> f64 {
    workspace.run(&Vec::from_iter(RECORD.split(' ')), "run");
    let stacks = workspace.folder.run(&["perf", "script", "-i", "perf.data", "--no-inline", "-F", "ip,sym,dso"]);
    let samples = Vec::from_iter(stacks.split_terminator("\n\n").filter(|stack| !stack.contains(IDLE_FRAME)));
    let in_codec = samples.iter().filter(|stack| CODEC_FRAMES.iter().any(|frame| stack.contains(frame)));
    in_codec.count() as f64 / samples.len() as f64
}

fn explained_share(workspace: &Workspace) -> f64 {
    let time = &workspace.json("explain", "run")["time"];
    let [codec, storage, library, outside] =
        ["codec", "storage", "library", "outside"].map(|key| time[key].as_f64().unwrap());
    codec / (codec + storage + library + outside)
}

pub fn shares(jobs: &[Job], verdict: &mut Verdict) {
    heading(&["share in the codec", "`explain`", "perf", "perf, when the job was written"]);
    for job in jobs {
        let workspace = Workspace::new(job);
        let [explained, sampled] =
            [explained_share, sampled_share].map(|share| 100.0 * median((0..ROUNDS).map(|_| share(&workspace))));
        println!("| {} | {explained:.0}% | {sampled:.0}% | {}% |", job.name(), job.codec_percent);
        verdict.require((explained - sampled).abs() <= 10.0, job.name(), "within 10 points of perf");
    }
}
