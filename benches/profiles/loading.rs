//! Loading and statistics, against `mawk` summing one column of the same files.

use crate::common::{Folder, PROFTUNE};
use crate::measure::{MIB, Verdict, heading, paired, run};
use std::fmt::Write;

const EVENTS: usize = 500;

/// Writes a run of the usual shape, with 80 metadata fields on each rank. Gives its files and their size.
pub fn write_run(folder: &Folder, ranks: usize) -> (Vec<String>, f64) {
    let (mut random, mut bytes) = (fastrand::Rng::with_seed(1), 0);
    std::fs::create_dir(folder.path(&ranks.to_string())).unwrap();
    let write = |rank: usize| {
        let mut text =
            format!("{EVENTS} templated_functions_MULTI_TIME\n# Name Calls Subrs Excl Incl ProfileCalls # <metadata>");
        for field in 0..80 {
            let value = if field < 8 { random.u64(..1 << 40).to_string() } else { format!("setting {field}") };
            write!(text, "<attribute><name>TAU_FIELD_{field}</name><value>{value}</value></attribute>").unwrap();
        }
        text += "</metadata>\n";
        for event in 0..EVENTS {
            let own = (1e8 / (event + 1) as f64 * (0.9 + 0.2 * random.f64())).round();
            let (calls, whole) = (random.u32(1000..2000), own * 1.25);
            let name = match event % 10 {
                0 => format!("MPI_Routine_{event}()  \" {calls} 0 {own} {own} 0 GROUP=\"MPI\""),
                _ => format!(
                    "void routine_{event}(double *, int) C [{{solver.c}} {{{event},1}}-{{{},1}}]  \" {calls} 40 {own} {whole} 0 GROUP=\"TAU_USER\"",
                    event + 30
                ),
            };
            writeln!(text, "\"{name} ").unwrap();
        }
        text += "0 aggregates\n1 userevents\n# eventname numevents max min mean sumsqr\n\"Message size\" 2 8 4 6 80\n";
        let name = format!("{ranks}/profile.{rank}.0.0");
        bytes += text.len();
        folder.write(&name, text);
        name
    };
    ((0..ranks).map(write).collect(), bytes as f64)
}

pub fn load(verdict: &mut Verdict) {
    let folder = Folder::new();
    let stats = |ranks: &str| run(&folder, &[PROFTUNE, "profile", "stats", ranks, "--json"]);
    heading(&["ranks", "files, MiB", "`stats`, CPU s", "`mawk`, CPU s", "ratio", "peak MiB"]);
    let peaks = [1024, 10_240].map(|ranks| {
        let ((files, bytes), name) = (write_run(&folder, ranks), ranks.to_string());
        let mawk = ["mawk", "NF > 5 { sum += $(NF - 3) } END { print sum }"].into_iter();
        let mawk: Vec<_> = mawk.chain(files.iter().map(String::as_str)).collect();
        let [own, peer, ratio] = paired(9, || stats(&name).cpu_seconds, || run(&folder, &mawk).cpu_seconds);
        let peak = stats(&name).peak_bytes;
        println!("| {ranks} | {:.0} | {own:.3} | {peer:.3} | {ratio:.2} | {:.0} |", bytes / MIB, peak / MIB);
        verdict.require(ratio <= 1.0, &name, "no more CPU time than mawk");
        verdict.require(peak <= bytes, &name, "no more memory than the files' size");
        peak
    });
    let [.., growth] = paired(9, || stats("10240").cpu_seconds, || stats("1024").cpu_seconds);
    println!("\nWith ten times the ranks, time grows {growth:.1} times and memory {:.1} times.", peaks[1] / peaks[0]);
    verdict.require(growth <= 11.0 && peaks[1] <= 11.0 * peaks[0], "10240", "at most 11 times the time and memory");
}

pub fn report(verdict: &mut Verdict) {
    let folder = Folder::new();
    write_run(&folder, 10_240);
    let seconds = |words: &[&str]| run(&folder, &[&[PROFTUNE, "profile"], words, &["10240"]].concat()).cpu_seconds;
    let [own, peer, ratio] = paired(7, || seconds(&["report", "--out", "page.html"]), || seconds(&["summary"]));
    let megabytes = folder.read("page.html").len() as f64 / 1e6;
    heading(&["ranks", "`report`, CPU s", "`summary`, CPU s", "ratio", "page, MB"]);
    println!("| 10240 | {own:.2} | {peer:.2} | {ratio:.2} | {megabytes:.2} |");
    verdict.require(ratio <= 2.0 && megabytes < 5.0, "report", "at most twice the time of summary, and under 5 MB");
}

pub fn advise(verdict: &mut Verdict) {
    let folder = Folder::new();
    write_run(&folder, 1024);
    let seconds = |command| run(&folder, &[PROFTUNE, "profile", command, "1024"]).cpu_seconds;
    let [own, peer, ratio] = paired(15, || seconds("advise"), || seconds("summary"));
    heading(&["ranks", "`advise`, CPU s", "`summary`, CPU s", "ratio"]);
    println!("| 1024 | {own:.3} | {peer:.3} | {ratio:.2} |");
    verdict.require(ratio <= 2.0, "advise", "at most twice the time of summary");
}
