//! What the recommendations gain on the real library, and how well they were predicted.

use crate::common::*;
use crate::measure::{MIB, fastest, heading, paired, run};
use crate::{Case, Verdict};

/// Differences in CPU time under this share are noise on a shared machine.
pub const NOISE: f64 = 0.1;
const PAIRS: usize = 7;

pub fn tuned<'a>(program: &[&'a str]) -> Vec<&'a str> {
    [&[PROFTUNE, "run", "--config", "found.toml", "--"], program].concat()
}

fn tune(folder: &Folder, options: &str, program: &[&str]) -> serde_json::Value {
    folder.json(&format!("tune --out found.toml {options}"), program)
}

pub fn local(library: &Hdf5, cases: &[Case], verdict: &mut Verdict) {
    heading(&["workload", "CPU s", "speed-up", "peak MiB", "tuned", "change predicted", "measured"]);
    for &case in cases {
        let (folder, name) = (Folder::new(), case.name());
        let workload = library.workload(case.workload, 8);
        let program = folder.prepare(&workload, case.format);
        let tuning = tune(&folder, "", &program);
        if tuning["recommended"] == tuning["baseline"] {
            println!("| {name} | | no change | | | | |");
            let has_target =
                ["compressed_rows", "long_names", "vlen_strings", "many_chunks latest", "many_files", "attr_walk"]
                    .contains(&name.as_str());
            verdict.require(!has_target, &name, "a gain");
            continue;
        }
        let (mut peak, mut tuned_peak) = (0.0, 0.0);
        let timed = |words: &[&str], peak: &mut f64| {
            let run = run(&folder, words);
            *peak = run.peak_bytes.max(*peak);
            run.cpu_seconds
        };
        let [seconds, _, speed_up] =
            paired(PAIRS, || timed(&program, &mut peak), || timed(&tuned(&program), &mut tuned_peak));
        let memory_share = tuned_peak / peak;
        let resident = |side: &str| tuning[side]["resident_bytes"].as_f64().unwrap() / MIB;
        let (predicted, measured) = (resident("recommended") - resident("baseline"), (tuned_peak - peak) / MIB);
        println!(
            "| {name} | {seconds:.2} | {speed_up:.2} | {:.0} | {:.0} | {predicted:+.1} | {measured:+.1} |",
            peak / MIB,
            tuned_peak / MIB
        );
        match name.as_str() {
            "compressed_rows" => verdict.require(speed_up >= 10.0, &name, "10 times faster"),
            "long_names" => verdict.require(speed_up >= 5.0, &name, "5 times faster"),
            "vlen_strings" => verdict.require(speed_up >= 2.5, &name, "2.5 times faster"),
            "many_chunks latest" => verdict.require(speed_up >= 1.4, &name, "1.4 times faster"),
            "many_files" => verdict.require(memory_share <= 1.0 / 3.0, &name, "a third of the memory"),
            "attr_walk" => verdict.require(memory_share <= 0.5, &name, "half the memory"),
            _ => {}
        }
        verdict.require(speed_up >= 1.0 - NOISE, &name, "no slower");
        verdict.require(memory_is_close(predicted, measured), &name, "memory predicted");
    }
}

fn memory_is_close(predicted: f64, measured: f64) -> bool {
    (predicted - measured).abs() <= (measured.abs() / 4.0).max(4.0)
}

/// The peer is the largest cache that HDF5 allows, which makes the fewest reads of any.
pub fn slow_storage(library: &Hdf5, cases: &[Case], verdict: &mut Verdict) {
    heading(&["workload", "misses", "tuned", "fewest possible", "share of that cut", "MiB predicted", "measured"]);
    for &case in cases {
        let (folder, name, workload) = (Folder::new(), case.name(), library.workload(case.workload, 8));
        let program = folder.prepare(&workload, case.format);
        let tuning = tune(&folder, "--read-latency 1ms --runs 2", &program);
        folder.write("largest.toml", fixed_size(128 << 20));
        let misses = |file| folder.judged(&format!("run --config {file}"), &program).misses as f64;
        let [before, after, fewest] = ["/dev/null", "found.toml", "largest.toml"].map(misses);
        // The tuner recommends no change for a gain under 5%.
        let share = if before > fewest * 1.05 { (before - after) / (before - fewest) } else { 1.0 };
        let [old, new] = fastest(&folder, [&program, &tuned(&program)], 1);
        let resident = |side: &str| tuning[side]["resident_bytes"].as_f64().unwrap() / MIB;
        let (predicted, measured) =
            (resident("recommended") - resident("baseline"), (new.peak_bytes - old.peak_bytes) / MIB);
        println!(
            "| {name} | {before} | {after} | {fewest} | {:.0}% | {predicted:+.1} | {measured:+.1} |",
            share * 100.0
        );
        verdict.require(share >= 0.9 && after <= before * 1.01, &name, "90% of the best cut in reads");
        verdict.require(memory_is_close(predicted, measured), &name, "memory predicted");
    }
}

/// The tests check the same at an eighth of the size.
pub fn accuracy(_: &Hdf5, cases: &[Case], verdict: &mut Verdict) {
    let libraries = libraries();
    heading(
        &[&["worst error in misses"][..], &libraries.iter().map(|library| library.name.as_str()).collect::<Vec<_>>()]
            .concat(),
    );
    let mut random = fastrand::Rng::with_seed(7);
    for &case in cases {
        let errors = libraries.iter().map(|library| {
            let (folder, name, workload) = (Folder::new(), case.name(), library.workload(case.workload, 8));
            let program = folder.prepare(&workload, case.format);
            let mut record = |out: &str, settings: String| {
                folder.write("settings.toml", settings);
                let real = folder.judged(&format!("record --out {out} --config settings.toml"), &program).misses as f64;
                let exact =
                    self_checks(&folder.json(&format!("replay {out}"), &[])).iter().all(|&check| check == "exact");
                verdict.require(exact, &name, "an exact self-check");
                (sum(&folder.json("replay default --config settings.toml", &[]), "misses") as f64 - real).abs() / real
            };
            // The floor keeps `big_group` off its cliff, where a run takes minutes.
            let drawn = std::iter::repeat_with(|| random_settings(&mut random)).find(|text| {
                proftune::cache::config::Settings::parse(text)
                    .unwrap()
                    .applied_to(&Default::default())
                    .unwrap()
                    .min_size
                    >= 1 << 20
            });
            let worst =
                [("default", String::new()), ("random", drawn.unwrap())].map(|(out, settings)| record(out, settings));
            verdict.require(worst[1] <= 0.01, &name, "misses within 1%");
            format!("{:.2}%", worst[1] * 100.0)
        });
        println!("| {} | {} |", case.name(), errors.collect::<Vec<_>>().join(" | "));
    }
}
