//! What `explain` adds to a program's time and memory.

use crate::common::{Folder, PROFTUNE, compile, system_library};
use crate::measure::{MIB, Verdict, heading, median, paired, run};
use crate::suite::Job;
use crate::workspace::Workspace;

const EXPLAIN: &[&str] = &[PROFTUNE, "explain", "--"];
const PAIRS: usize = 11;
const CALLS: u64 = 1_000_000;

pub fn by_job(jobs: &[Job], verdict: &mut Verdict) {
    heading(&["job", "CPU s", "added by `explain`, ms", "share"]);
    for job in jobs {
        let workspace = Workspace::new(job);
        let seconds = |prefix| workspace.measure(prefix, "run").cpu_seconds;
        let [_, plain, ratio] = paired(PAIRS, || seconds(EXPLAIN), || seconds(&[]));
        let (share, added) = (ratio - 1.0, (ratio - 1.0) * plain);
        println!("| {} | {plain:.2} | {:.0} | {:.1}% |", job.name(), added * 1e3, share * 100.0);
        verdict.require(share <= 0.05 || added <= 0.03, job.name(), "at most 5% or 30 ms added");
    }
}

struct LoopCost {
    nanoseconds_a_call: f64,
    program_peak_bytes: f64,
    /// That of the program or of the command, whichever is larger.
    overall_peak_bytes: f64,
}

pub fn by_call(verdict: &mut Verdict) {
    let (folder, program) = (Folder::new(), compile("benches/field/tight_loop.c", &system_library().flags));
    let cost = |prefix: &[&str], kind: &str, calls: u64| {
        let whole = run(&folder, &[prefix, &[&program, kind, &calls.to_string()]].concat());
        let [nanoseconds_a_call, program_peak_bytes] = serde_json::from_str(&folder.read("cost.json")).unwrap();
        LoopCost { nanoseconds_a_call, program_peak_bytes, overall_peak_bytes: whole.peak_bytes }
    };

    heading(&["loop", "ns a call", "added by `explain`"]);
    for (kind, name) in [("select", "select one value"), ("read", "select and read one value")] {
        let pair = |_| [&[], EXPLAIN].map(|prefix| cost(prefix, kind, CALLS).nanoseconds_a_call);
        let pairs = Vec::from_iter((0..PAIRS).map(pair));
        let added = median(pairs.iter().map(|[plain, explained]| explained - plain));
        println!("| {name} | {:.0} | {added:.0} |", median(pairs.iter().map(|[plain, _]| *plain)));
        verdict.require(added <= 150.0, name, "at most 150 ns added to a call");
    }

    println!();
    heading(&["million calls under `explain`", "peak MiB: the program", "with the command"]);
    let [few, many] = [CALLS, 10 * CALLS].map(|calls| {
        let cost = cost(EXPLAIN, "read", calls);
        let peaks = [cost.program_peak_bytes / MIB, cost.overall_peak_bytes / MIB];
        println!("| {} | {:.1} | {:.1} |", calls / 1_000_000, peaks[0], peaks[1]);
        peaks
    });
    let is_flat = few.into_iter().zip(many).all(|(few, many)| many <= 1.1 * few);
    verdict.require(is_flat, "ten times the calls", "peak memory within 10%");
}
