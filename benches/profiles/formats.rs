//! Other profilers' formats: loading beside their usual readers, growth with size, and the cost of sampling.

use crate::common::{Folder, PROFTUNE, ROOT, compile, python, scipy_python};
use crate::measure::{MIB, Verdict, heading, median, paired, run};
use proftune::profile::Trial;
use std::time::Instant;

const NODES: usize = 500;
const RANKS: usize = 32;
/// Each format, and who else reads it.
const GENERATED: [(&str, &str); 7] = [
    ("cali", "Hatchet"),
    ("caliper_json", "Hatchet"),
    ("hpctoolkit", "Hatchet"),
    ("chrome", "Hatchet"),
    ("cprofile", "Hatchet"),
    ("cube", "pycubexr"),
    ("folded", ""),
];

fn make(folder: &Folder, format: &str, scale: usize) -> String {
    let (script, path) = (format!("{ROOT}/tests/programs/make_profile.py"), format!("{scale}.{format}"));
    let (nodes, ranks) = match format {
        "cprofile" | "folded" => (NODES * 8 * scale, 1),
        "chrome" => (NODES, RANKS / 8 * scale),
        _ => (NODES, RANKS * scale),
    };
    folder.run(&[&python(), &script, format, &path, &nodes.to_string(), &ranks.to_string()]);
    path
}

fn seconds_to_open(folder: &Folder, path: &str) -> f64 {
    median((0..3).map(|_| {
        let start = Instant::now();
        let _trial = Trial::open(folder.path(path), &Default::default(), &mut proftune::progress::ignore).unwrap();
        start.elapsed().as_secs_f64()
    }))
}

fn sampled() -> String {
    compile("tests/programs/sampled.c", &["-g".into(), "-pthread".into()])
}

fn record_with_perf(folder: &Folder, options: &str, out: &str, scale: usize) {
    let perf = format!(
        "perf record -qN --no-bpf-event -e cpu-clock -F 4000 {options} -o {out} {} recursion {scale}",
        sampled()
    );
    folder.run(&Vec::from_iter(perf.split_whitespace()));
}

pub fn against_readers(verdict: &mut Verdict) {
    let (folder, judges) = (Folder::new(), format!("{ROOT}/tests/programs/profile_judges.py"));
    heading(&["format", "peer", "proftune, ms", "peer, ms", "times as fast"]);
    let mut row = |format: &str, peer: &str, [theirs, own, ratio]: [f64; 3], target: f64| {
        println!("| {format} | {peer} | {:.1} | {:.0} | {ratio:.1} |", own * 1e3, theirs * 1e3);
        verdict.require(ratio >= target, format, &format!("{target} times as fast as {peer}"));
    };
    for (format, peer) in GENERATED.into_iter().filter(|(_, peer)| !peer.is_empty()) {
        let path = make(&folder, format, 1);
        let theirs =
            || folder.run(&[&scipy_python(), &judges, &format!("seconds:{format}"), &path]).trim().parse().unwrap();
        row(format, peer, paired(3, theirs, || seconds_to_open(&folder, &path)), 10.0);
    }
    for (name, options) in [("perf.data, -g", "-g"), ("perf.data, --call-graph dwarf", "--call-graph dwarf")] {
        record_with_perf(&folder, options, "perf.data", 2000);
        let theirs = || run(&folder, &["perf", "report", "-i", "perf.data", "--stdio", "--no-inline"]).wall_seconds;
        row(
            name,
            "perf report",
            paired(5, theirs, || run(&folder, &[PROFTUNE, "profile", "summary", "perf.data"]).wall_seconds),
            1.0,
        );
    }
}

pub fn growth(verdict: &mut Verdict) {
    let folder = Folder::new();
    let mut pairs =
        Vec::from_iter(GENERATED.map(|(format, _)| (format, [4, 40].map(|scale| make(&folder, format, scale)))));
    for scale in [4, 40] {
        record_with_perf(&folder, "--call-graph dwarf", &format!("perf.data-{scale}"), 100 * scale);
        folder.run(&["sh", "-c", &format!("perf script --no-inline -i perf.data-{scale} >perf_script-{scale}")]);
        folder.json(&format!("profile convert {scale}.cube --to pprof --out pprof-{scale}"), &[]);
        let function = |id: usize| format!("fn=({id}) f{id}\n1 5\n+1 7\ncfn=({})\ncalls=2 1\n+1 9\n", id / 2);
        folder.write(
            &format!("callgrind-{scale}"),
            "events: Ir\n".to_owned() + &String::from_iter((0..5000 * scale).map(function)),
        );
    }
    pairs.extend(
        ["perf.data", "perf_script", "pprof", "callgrind"]
            .map(|format| (format, [4, 40].map(|scale| format!("{format}-{scale}")))),
    );
    heading(&["format", "CPU s", "peak MiB", "at ten times the size, time grows", "memory grows"]);
    for (format, [small, large]) in pairs {
        let summary = |path: &str| run(&folder, &[PROFTUNE, "profile", "summary", path]);
        let [_, seconds, time] = paired(3, || summary(&large).cpu_seconds, || summary(&small).cpu_seconds);
        let peaks = [&small, &large].map(|path| summary(path).peak_bytes);
        println!("| {format} | {seconds:.3} | {:.0} | {time:.1} | {:.1} |", peaks[0] / MIB, peaks[1] / peaks[0]);
        verdict.require(time <= 15.0 && peaks[1] <= 15.0 * peaks[0], format, "at most 15 times the time and memory");
    }
}

pub fn sampling(verdict: &mut Verdict) {
    let (folder, program, script) = (Folder::new(), sampled(), format!("{ROOT}/tests/programs/recursive.py"));
    let pythons = std::env::var("PROFTUNE_TEST_PYTHONS").unwrap();
    let newer = pythons.split(':').find(|python| python.contains("-3.13/")).unwrap();
    let both_cores = format!("{program} recursion 5000 & {program} recursion 5000; wait");
    let numpy = "import numpy\na = numpy.random.rand(1 << 20)\nfor _ in range(400): numpy.sort(numpy.sin(a))";
    let jobs: [(&str, &[&str]); 5] = [
        ("C", &[&program, "recursion", "5000"]),
        ("C on both cores", &["sh", "-c", &both_cores]),
        ("C with a page fault every few µs", &[&program, "reallocating", "400"]),
        ("NumPy", &[&scipy_python(), "-c", numpy]),
        ("Python 3.13, with tiny functions", &[newer, &script, "1500"]),
    ];
    heading(&["program", "plain, s", "sampled, s", "ratio"]);
    for (name, job) in jobs {
        let sampled = || {
            std::fs::remove_dir_all(folder.path("run")).ok();
            run(&folder, &[&[PROFTUNE, "profile", "record", "--out", "run", "--"], job].concat()).wall_seconds
        };
        let [own, plain, ratio] = paired(5, sampled, || run(&folder, job).wall_seconds);
        println!("| {name} | {plain:.2} | {own:.2} | {ratio:.3} |");
        verdict.require(ratio <= 1.05, name, "at most 5% slower");
    }
}
