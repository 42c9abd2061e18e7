//! The timers' costs through the shared library, beside bare reads of the clocks. It fails if a target is missed.

#[path = "../../tests/common/mod.rs"]
mod common;
#[path = "../common/measure.rs"]
mod measure;

use measure::{Verdict, heading, median};
use std::process::ExitCode;

fn main() -> ExitCode {
    measure::run_sections("timers", &[("costs", &costs)])
}

fn costs(verdict: &mut Verdict) {
    let (folder, built) = (common::Folder::new(), std::env::current_exe().unwrap().with_file_name("libproftune.so"));
    std::os::unix::fs::symlink(&built, folder.path("libproftune.so.0")).unwrap();
    let flags = [format!("-I{}/include", common::ROOT), built.display().to_string(), "-pthread".into()];
    let program = common::compile("benches/timers/costs.c", &flags);
    let printed = common::succeed(folder.command(&[program]).env("LD_LIBRARY_PATH", folder.path("")));
    let rounds = Vec::from_iter(printed.lines().map(|line| serde_json::from_str::<[f64; 7]>(line).unwrap()));
    let figure = |of: fn([f64; 7]) -> f64| median(rounds.iter().map(|&round| of(round)));
    let [bare, system, pair, sample] = [0, 1, 2, 3].map(|column| median(rounds.iter().map(|round| round[column])));
    let (of_allowed, of_system) =
        (figure(|round| round[2] / (1.3 * round[0] + 10.0)), figure(|round| round[2] / round[1]));
    let (shared, apart) = (figure(|round| round[4] / round[2]), figure(|round| round[5] / round[6]));
    heading(&["", "ns", "ratio"]);
    println!("| two bare reads of the timers' clock | {bare:.1} | |\n| two `clock_gettime` calls | {system:.1} | |");
    println!(
        "| start and stop, against 1.3 × bare + 10 ns | {pair:.1} | {of_allowed:.2} |\n| the same, against `clock_gettime` | | {of_system:.2} |"
    );
    println!("| a sample | {sample:.1} | |\n| start and stop on each of two threads, against one | | {shared:.2} |");
    println!("| the same for bare reads: what the machine itself adds | | {apart:.2} |");
    verdict.require(of_allowed <= 1.0, "start and stop", "at most 1.3 times two bare reads plus 10 ns");
    verdict.require(
        of_system < 1.0 || !cfg!(target_arch = "x86_64"),
        "start and stop",
        "less than two clock_gettime calls",
    );
    verdict.require(sample <= 15.0, "a sample", "at most 15 ns");
    verdict.require(shared <= 1.1, "two threads", "each at most 1.1 times one");
}
