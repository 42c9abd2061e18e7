//! Reading coverage files beside gcov, and a traced zlib beside an optimised one.

use crate::common::compilers::{toolchains, zlib};
use crate::common::{Folder, PROFTUNE};
use crate::measure::{MIB, Verdict, heading, paired, run};

/// Of the library, so that starting a process is not what is measured.
const COPIES: usize = 20;

pub fn reading(verdict: &mut Verdict) {
    heading(&[
        "compiler",
        "objects",
        "`flow show`",
        "`flow show --json`",
        "gcov or llvm-cov",
        "times as fast",
        "with `--json`",
    ]);
    for toolchain in toolchains() {
        let (folder, mut counters) = (Folder::new(), Vec::new());
        for copy in 0..COPIES {
            folder.build(&toolchain.c, &format!("--coverage -o app{copy}"), &zlib());
            folder.run(&[&format!("./app{copy}"), "100"]);
            folder.run(&["sh", "-c", &format!("mkdir {copy} && mv *.gc?? {copy}")]);
            let files = folder.path(&copy.to_string()).read_dir().unwrap().map(|entry| entry.unwrap().path());
            counters.extend(files.map(|file| file.display().to_string()).filter(|file| file.ends_with(".gcda")));
        }
        let tool = match &toolchain.gcov {
            Some(gcov) => vec![gcov, "-b", "--json-format", "-t"],
            None => vec!["llvm-cov", "gcov", "-b", "-t"],
        };
        let peer = [tool, counters.iter().map(String::as_str).collect()].concat();
        let seconds = |words: &[&str]| run(&folder, words).cpu_seconds;
        let [gcov, text, ratio] = paired(9, || seconds(&peer), || seconds(&[PROFTUNE, "flow", "show", "."]));
        let [_, json, json_ratio] =
            paired(9, || seconds(&peer), || seconds(&[PROFTUNE, "flow", "show", "--json", "."]));
        let ([text, json, gcov], name) = ([text, json, gcov].map(|time| time * 1e3), version_of(&folder, &toolchain.c));
        println!(
            "| {name} | {} | {text:.0} ms | {json:.0} ms | {gcov:.0} ms | {ratio:.1} | {json_ratio:.1} |",
            counters.len()
        );
        verdict.require(ratio >= 2.0 || toolchain.gcov.is_none(), &name, "reading at least twice as fast as gcov");
    }
}

fn version_of(folder: &Folder, compiler: &str) -> String {
    let version = folder.run(&[compiler, "-dumpversion"]);
    format!("{} {}", compiler.rsplit('-').next().unwrap(), version.trim().split('.').next().unwrap())
}

pub fn tracing(verdict: &mut Verdict) {
    heading(&[
        "compiler",
        "-O2",
        "traced and counted",
        "times as slow",
        "peak memory",
        "at a tenth of the input",
        "file",
    ]);
    for toolchain in toolchains() {
        let folder = Folder::new();
        folder.build(&toolchain.c, "-O2 -o plain", &zlib());
        folder.build(&toolchain.c, &format!("{} -o traced", folder.trace_flags()), &zlib());
        // Many runs of a small input, so that the program's own buffers do not hide the counting's memory.
        let repeated = |program: &str, runs: u32| format!("for i in $(seq {runs}); do ./{program} 2000; done");
        let traced = |runs| {
            run(
                &folder,
                &[PROFTUNE, "flow", "record", "--out", "app.flow", "--", "sh", "-c", &repeated("traced", runs)],
            )
        };
        let [slow, plain, ratio] =
            paired(9, || traced(2).cpu_seconds, || run(&folder, &["sh", "-c", &repeated("plain", 2)]).cpu_seconds);
        let ([short, long], name) =
            ([1, 10].map(|runs| traced(runs).peak_bytes / MIB), version_of(&folder, &toolchain.c));
        let file = folder.path("app.flow").metadata().unwrap().len() / 1024;
        println!("| {name} | {plain:.2} s | {slow:.2} s | {ratio:.1} | {long:.0} MiB | {short:.0} MiB | {file} KiB |");
        verdict.require(ratio <= 15.0, &name, "a traced run at most 15 times as slow as -O2");
        verdict.require(long <= short + 4.0, &name, "memory that does not follow the running time");
    }
}
