//! Measuring whole processes, with no help from proftune.

#![allow(dead_code, reason = "each benchmark uses a part")]

use crate::common::{Folder, succeed};
use std::process::ExitCode;
use std::time::Instant;

pub const MIB: f64 = 1048576.0;

#[derive(Clone, Copy)]
pub struct Run {
    pub wall_seconds: f64,
    pub cpu_seconds: f64,
    pub peak_bytes: f64,
}

fn children_cpu_seconds() -> f64 {
    // SAFETY: zeros are a valid `rusage`, which outlives the call.
    let mut usage: libc::rusage = unsafe { std::mem::zeroed() };
    unsafe { libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage) };
    [usage.ru_utime, usage.ru_stime].iter().map(|time| time.tv_sec as f64 + time.tv_usec as f64 / 1e6).sum()
}

/// The peak comes from GNU time, whose children do not start from this process's own peak.
pub fn run(folder: &Folder, words: &[&str]) -> Run {
    let (start, before) = (Instant::now(), children_cpu_seconds());
    succeed(&mut folder.command(&[&["/usr/bin/time", "-f%M", "-opeak"], words].concat()));
    Run {
        wall_seconds: start.elapsed().as_secs_f64(),
        cpu_seconds: children_cpu_seconds() - before,
        peak_bytes: folder.read("peak").trim().parse::<f64>().unwrap() * 1024.0,
    }
}

/// Runs the commands in turn, and keeps each one's fastest run: on a shared machine, noise only adds time.
pub fn fastest<const N: usize>(folder: &Folder, commands: [&[&str]; N], rounds: usize) -> [Run; N] {
    let mut best = [Run { wall_seconds: f64::MAX, cpu_seconds: f64::MAX, peak_bytes: 0.0 }; N];
    for _ in 0..rounds {
        for (best, command) in best.iter_mut().zip(commands) {
            std::fs::remove_dir_all(folder.path("scratch")).ok();
            let run = run(folder, command);
            *best = if run.cpu_seconds < best.cpu_seconds { run } else { *best };
        }
    }
    best
}

pub fn heading(columns: &[&str]) {
    println!("| {} |\n|---|{}", columns.join(" | "), "--:|".repeat(columns.len() - 1));
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

pub fn geometric_mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let logarithms = Vec::from_iter(values.into_iter().map(f64::ln));
    (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp()
}

/// The median times of two things run in turn, and the median of the rounds' ratios, in which drift cancels out.
pub fn paired(rounds: usize, mut first: impl FnMut() -> f64, mut second: impl FnMut() -> f64) -> [f64; 3] {
    let times: Vec<_> = (0..rounds).map(|_| [first(), second()]).map(|[a, b]| [a, b, a / b]).collect();
    [0, 1, 2].map(|column| median(times.iter().map(|round| round[column])))
}

/// The targets that were missed.
#[derive(Default)]
pub struct Verdict(Vec<String>);

impl Verdict {
    pub fn require(&mut self, met: bool, subject: &str, target: &str) {
        if !met {
            self.0.push(format!("{subject}: {target}"));
        }
    }
}

pub type Section<'a> = (&'a str, &'a dyn Fn(&mut Verdict));

/// Runs those that the arguments name, or all. Each prints Markdown, then its missed targets, under a heading that
/// `scripts/update_figures.py` reads.
pub fn run_sections(benchmark: &str, sections: &[Section]) -> ExitCode {
    let is_named = |name: &str| std::env::args().any(|word| word == name);
    let (runs_all, mut status) = (!sections.iter().any(|(name, _)| is_named(name)), ExitCode::SUCCESS);
    for (name, section) in sections.iter().filter(|(name, _)| runs_all || is_named(name)) {
        println!("<!-- {benchmark} {name} -->");
        let (start, mut verdict) = (Instant::now(), Verdict::default());
        section(&mut verdict);
        for missed in verdict.0 {
            println!("\nMissed, {missed}.");
            status = ExitCode::FAILURE;
        }
        println!("<!-- end -->");
        eprintln!("`{benchmark} {name}` took {} s.", start.elapsed().as_secs());
    }
    status
}
