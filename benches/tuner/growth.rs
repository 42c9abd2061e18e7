//! What a recommendation does to the same program on larger data.

use crate::common::*;
use crate::gains::{NOISE, tuned};
use crate::measure::{heading, median, run};
use crate::{Case, Verdict};

/// In eighths of the size that was tuned.
const SIZES: [u32; 3] = [10, 16, 80];
const MOST_PAIRS: usize = 7;

/// The median speed-up over pairs of runs. Large data takes long, so it stops once a slowdown is out of the question.
fn speed_up(folder: &Folder, program: &[&str]) -> f64 {
    let mut ratios = Vec::new();
    while ratios.len() < MOST_PAIRS {
        ratios.push(run(folder, program).cpu_seconds / run(folder, &tuned(program)).cpu_seconds);
        let least = ratios.iter().copied().fold(f64::MAX, f64::min);
        if ratios.len() % 2 == 1 && least > if ratios.len() == 1 { 1.4 } else { 1.0 - NOISE } {
            break;
        }
    }
    median(ratios)
}

/// The reruns are left out, since they can only turn a recommendation down or choose another of the finalists.
pub fn larger_data(library: &Hdf5, cases: &[Case], verdict: &mut Verdict) {
    heading(&["speed-up", "1.25 times the data", "2 times", "10 times"]);
    for &case in cases {
        let (folder, name, workload) = (Folder::new(), case.name(), library.workload(case.workload, 8));
        let tuning = folder.json("tune --no-verify --out found.toml", &folder.prepare(&workload, case.format));
        if tuning["recommended"] == tuning["baseline"] {
            println!("| {name} | no change | | |");
            continue;
        }
        let cells = SIZES.map(|eighths| {
            let workload = library.workload(case.workload, eighths);
            let ratio = speed_up(&folder, &folder.prepare(&workload, case.format));
            let target = format!("no slower at {} times the data", f64::from(eighths) / 8.0);
            verdict.require(ratio >= 1.0 - NOISE, &name, &target);
            format!("{ratio:.2}")
        });
        println!("| {name} | {} |", cells.join(" | "));
    }
}
