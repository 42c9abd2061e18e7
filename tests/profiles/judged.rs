//! Other profilers' formats, against each format's own tool or an independent reader.

use super::*;
use crate::common::{ROOT, assert_has, compile, python, scipy_python};
use proftune::profile::{Filter, Format, name};

type Totals = BTreeMap<String, [f64; 2]>;

pub fn sampled(flags: &[&str]) -> String {
    compile(
        "tests/programs/sampled.c",
        &Vec::from_iter(["-g", "-pthread"].iter().chain(flags).map(|&flag| flag.into())),
    )
}

/// Writes a generated profile, and gives its path.
pub fn make(folder: &Folder, format: &str, nodes: usize, ranks: usize) -> String {
    let (script, path) = (format!("{ROOT}/tests/programs/make_profile.py"), folder.path(format).display().to_string());
    folder.run(&[&python(), &script, format, &path, &nodes.to_string(), &ranks.to_string()]);
    path
}

fn judge(folder: &Folder, words: &[&str]) -> Totals {
    let script = format!("{ROOT}/tests/programs/profile_judges.py");
    serde_json::from_str(&folder.run(&[&[&*scipy_python(), &script], words].concat())).unwrap()
}

/// Over all threads. Namesakes are added up, as the judges add them.
pub fn totals(trial: &Trial, metric: &str) -> Totals {
    let mut totals = Totals::new();
    for event in trial.events().iter().filter(|event| event.kind().is_flat()) {
        let sums = totals
            .entry(name::split_location(event.name()).map_or(event.name(), |(name, ..)| name).into())
            .or_default();
        for (sum, of) in sums.iter_mut().zip([ValueType::Exclusive, ValueType::Inclusive]) {
            *sum += trial.column(event.name(), metric, of).map_or(0.0, |column| column.values().iter().sum());
        }
    }
    totals
}

/// Each routine of the judge's must agree to within `slack`, and none of proftune's with a plain name may be missing.
#[track_caller]
fn assert_agree(found: &Totals, expected: &Totals, slack: f64, case: &str) {
    assert!(expected.len() >= 3, "{case}: {expected:?}");
    let named = found.keys().filter(|name| !name.starts_with(['[', '<']));
    for name in expected.keys().chain(named) {
        let [found, expected] = [found, expected].map(|totals| totals.get(name).copied().unwrap_or_default());
        let is_near = |place: usize| (found[place] - expected[place]).abs() <= slack + 1e-9 * expected[place];
        assert!(is_near(0) && is_near(1), "{case}: {name} has {found:?}, and not {expected:?}");
    }
}

fn only(totals: &Totals, names: &[&str]) -> Totals {
    names.iter().map(|&name| (name.into(), totals[name])).collect()
}

fn record_with_perf(folder: &Folder, options: &str, program: &[&str]) {
    let ids = folder.path("ids").display().to_string();
    let perf = format!(
        "perf --buildid-dir {ids} record --no-bpf-event -q -o perf.data --user-callchains -e cpu-clock:u -c 1000000 {options} --"
    );
    folder.run(&[&Vec::from_iter(perf.split_whitespace())[..], program].concat());
}

#[test]
fn perf_data_and_its_script_agree_with_perf_report() {
    let (optimised, with_pointers) = (sampled(&[]), sampled(&["-fno-omit-frame-pointer", "-O1"]));
    let cases = [
        ("", &optimised),
        ("-g", &with_pointers),
        ("--call-graph dwarf", &optimised),
        ("-z --call-graph dwarf", &optimised),
    ];
    for (options, program) in cases {
        let folder = Folder::new();
        record_with_perf(&folder, options, &[program, "recursion", "200"]);
        // perf's own unwinder sometimes stops at the C library's first frames.
        let own = |mut totals: Totals| {
            totals.retain(|name, _| !name.starts_with('_'));
            totals
        };
        let (expected, trial) = (own(judge(&folder, &["perf", "perf.data"])), open(folder.path("perf.data")));
        assert_agree(&own(totals(&trial, "TIME")), &expected, 0.0, options);
        let place = trial.event("odd").unwrap().location().unwrap();
        assert!(place.file.ends_with("tests/programs/sampled.c") && place.line == 52, "{place:?}");
        if !options.is_empty() {
            assert!(expected["odd"][1] > expected["odd"][0] + expected["even"][0] / 2.0, "{expected:?}");
        }
        for fields in ["--no-inline", "--no-inline --header -F+pid"] {
            folder.write("script", folder.run(&["sh", "-c", &format!("perf script -i perf.data {fields}")]));
            assert_agree(&own(totals(&open(folder.path("script")), "TIME")), &expected, 0.0, fields);
        }
        assert_survives_resaving(&folder.read("script"));
    }
}

#[test]
fn perf_data_keeps_threads_and_events_also_zipped_or_piped() {
    let (folder, program) = (Folder::new(), sampled(&[]));
    record_with_perf(&folder, "-e page-faults/period=1/u", &[&program, "family"]);
    let trial = open(folder.path("perf.data"));
    assert_eq!((trial.metrics(), trial.warnings()), (&["TIME".into(), "page-faults".into()][..], &[][..]));
    assert_eq!(Vec::from_iter(trial.threads().iter().map(ToString::to_string)), ["0.0.0", "0.0.1", "1.0.0"]);
    for (thread, routine) in ["heavy", "in_thread", "in_child"].into_iter().enumerate() {
        assert_eq!(trial.column(routine, "TIME", ValueType::Exclusive).unwrap().threads(), [thread as u32]);
    }
    assert_eq!(trial.value(0, "heavy", "", ValueType::Calls), None);
    let faults = folder.run(&["sh", "-c", "perf script -i perf.data -F event | grep -c page-faults"]);
    assert_eq!(
        totals(&trial, "page-faults").values().map(|[own, _]| own).sum::<f64>(),
        faults.trim().parse::<f64>().unwrap()
    );

    let bytes = std::fs::read(folder.path("perf.data")).unwrap();
    assert_same(&load(gzip(&bytes)).unwrap(), &trial, "gzipped");
    folder.run(&[
        "sh",
        "-c",
        "perf record --no-bpf-event -e cpu-clock:u -c 1000000 -o - -- \"$0\" recursion >piped",
        &program,
    ]);
    assert_agree(&totals(&open(folder.path("piped")), "TIME"), &judge(&folder, &["perf", "piped"]), 0.0, "piped");
}

#[test]
fn perf_data_that_is_cut_short_gives_the_start_of_the_run() {
    let folder = Folder::new();
    // perf writes each processor's buffer in turn. With one buffer, the start of the file is the start of the run.
    record_with_perf(&folder, "--per-thread", &[&sampled(&[])]);
    let (bytes, whole) = (std::fs::read(folder.path("perf.data")).unwrap(), judge(&folder, &["perf", "perf.data"]));
    folder.write("cut", &bytes[..bytes.len() / 2]);
    assert_has(&try_open(folder.path("cut"), false).unwrap_err().to_string(), &["cut short", "salvage"]);
    let start = totals(&try_open(folder.path("cut"), true).unwrap(), "TIME");
    assert!(start["heavy"][0] > 0.0 && start["heavy"][0] <= whole["heavy"][0], "{start:?} of {whole:?}");
}

#[test]
fn a_rebuilt_program_is_not_given_the_wrong_names() {
    let folder = Folder::new();
    folder.run(&["cp", &sampled(&[]), "app"]);
    record_with_perf(&folder, "", &["./app", "recursion"]);
    folder.run(&["cp", "--remove-destination", &sampled(&["-O1"]), "app"]);
    let trial = open(folder.path("perf.data"));
    assert!(trial.event("odd").is_none() && trial.event("[app]").is_some());
    assert_has(&trial.warnings().join(" "), &["app is gone or has been rebuilt"]);
    let mut with_copies = folder.proftune("profile summary perf.data", &[]);
    assert_has(&crate::common::succeed(with_copies.env("PERF_BUILDID_DIR", folder.path("ids"))), &["odd"]);
}

#[test]
fn callgrind_agrees_with_callgrind_annotate() {
    let (folder, program) = (Folder::new(), sampled(&[]));
    for options in ["", "--dump-instr=yes --collect-jumps=yes", "--compress-strings=no --compress-pos=no"] {
        let valgrind = format!("valgrind --tool=callgrind --callgrind-out-file=out {options} {program} recursion 1");
        folder.run(&Vec::from_iter(valgrind.split_whitespace()));
        let (trial, expected) = (open(folder.path("out")), judge(&folder, &["callgrind", "out"]));
        let (found, own) = (totals(&trial, "Ir"), ["main", "even", "odd", "leaf", "puts", "(below main)"]);
        let exclusive =
            |totals: &Totals| Totals::from_iter(totals.iter().map(|(name, sums)| (name.clone(), [sums[0], 0.0])));
        assert_agree(&exclusive(&found), &exclusive(&expected), 0.0, options);
        assert_agree(&only(&found, &own[..5]), &only(&expected, &own[..5]), 0.0, options);
        let calls = ["even", "odd", "leaf", "main => leaf"].map(|event| trial.value(0, event, "", ValueType::Calls));
        assert_eq!(calls, [60.0, 50.0, 70.0, 10.0].map(Some));
        assert_eq!(trial.value(0, "main => leaf", "Ir", ValueType::Exclusive), None);
        assert_eq!(trial.event("odd").unwrap().location().unwrap().line, 52);
    }
    let text = folder.read("out");
    assert_survives_resaving(&text);
    assert_has(&refusal(&text[..text.rfind("\nfn=").unwrap()]), &["cut short"]);
    assert_has(&refusal("events: Ir\nfn=f\n1 2\n3 x\n"), &["input:4", "whole number"]);

    folder.run(&[
        "sh",
        "-c",
        "mkdir run; valgrind --tool=callgrind --separate-threads=yes --callgrind-out-file=run/out.%p \"$0\" family 1",
        &program,
    ]);
    assert_eq!(
        Vec::from_iter(open(folder.path("run")).threads().iter().map(ToString::to_string)),
        ["0.0.0", "0.0.1", "1.0.0"]
    );
}

#[test]
fn cprofile_agrees_with_pstats() {
    let (folder, script) = (Folder::new(), format!("{ROOT}/tests/programs/recursive.py"));
    let others = std::env::var("PROFTUNE_TEST_PYTHONS").unwrap_or_default();
    let pythons = others.split(':').filter(|python| !python.is_empty()).map(String::from);
    for python in pythons.chain([python()]) {
        folder.run(&[&python, "-m", "cProfile", "-o", "out", &script, "2"]);
        let trial = open(folder.path("out"));
        assert_agree(&totals(&trial, "TIME"), &judge(&folder, &["cprofile", "out"]), 0.0, &python);
        let calls = ["fibonacci", "solve => fibonacci"].map(|event| trial.value(0, event, "", ValueType::Calls));
        assert_eq!(calls, [Some(2.0 * 21891.0), Some(2.0)]);
        assert!([7, 12].iter().all(|line| trial.event(&format!("__init__ [{{{script}}} {{{line}}}]")).is_some()));
    }
    assert_has(&refusal(&std::fs::read(folder.path("out")).unwrap()[..200]), &["cut short"]);
}

#[test]
fn clangs_trace_agrees_with_its_own_sums() {
    let folder = Folder::new();
    folder.write("a.cpp", "#include <map>\nint f() { return std::map<int, std::map<int, int>>()[1][2]; }");
    folder.run(&["clang++", "-O1", "-c", "-ftime-trace", "-ftime-trace-granularity=0", "a.cpp"]);
    let trial = open(folder.path("a.json"));
    let found = totals(&trial, "TIME");
    // Where rounding makes a callee outlast its caller, the judge's exclusive time goes below 0.
    assert_agree(&found, &judge(&folder, &["chrome", "a.json"]), 100.0, "clang");
    let trace: serde_json::Value = serde_json::from_str(&folder.read("a.json")).unwrap();
    for name in ["InstantiateFunction", "InstantiateClass", "ParseClass", "Backend"] {
        let sum =
            trace["traceEvents"].as_array().unwrap().iter().find(|event| event["name"] == format!("Total {name}"));
        let (sum, calls) = (sum.unwrap()["dur"].as_f64().unwrap(), trial.value(0, name, "", ValueType::Calls).unwrap());
        assert!((found[name][1] - sum).abs() <= calls, "{name}: {found:?} and {sum}");
    }
    assert_eq!(trial.threads().len(), 1);
}

#[test]
#[ignore = "needs Go"]
fn pprof_agrees_with_go_both_ways() {
    let folder = Folder::new();
    folder.run(&["go", "run", &format!("{ROOT}/tests/programs/sampled.go"), "cpu.pb.gz"]);
    let trial = open(folder.path("cpu.pb.gz"));
    assert_agree(&totals(&trial, "TIME"), &judge(&folder, &["pprof", "cpu.pb.gz"]), 0.0, "Go");
    assert_eq!(trial.metrics(), ["TIME", "samples"]);
    assert!(trial.event("main.descend").unwrap().location().unwrap().file.ends_with("sampled.go"));

    let cube = make(&folder, "cube", 60, 3);
    folder.json(&format!("profile convert {cube} --to pprof --out cube.pb.gz"), &[]);
    assert_agree(&judge(&folder, &["pprof", "cube.pb.gz"]), &judge(&folder, &["cube", &cube]), 0.1, "written");
    folder.json("profile record --out run", &[&sampled(&[])]);
    let shown = judge(&folder, &["pprof", "run/profile.pb.gz"]);
    assert_agree(&totals(&open(folder.path("run")), "TIME"), &shown, 0.0, "recorded");
}

#[test]
fn generated_profiles_agree_with_their_readers() {
    let cases: [(&str, &[&str], &str, usize); 8] = [
        ("cali", &["cali", "sum#time.duration"], "TIME", 3),
        ("caliper_json", &["caliper_json", "1e6"], "TIME", 3),
        ("cube", &["cube"], "TIME", 3),
        ("zipped_big_endian_cube", &["cube", "bytes_sent"], "bytes_sent", 3),
        ("hpctoolkit", &["hpctoolkit"], "TIME", 3),
        ("chrome", &["cube"], "", 3),
        ("folded", &["folded"], "samples", 1),
        ("cprofile", &["cprofile"], "TIME", 1),
    ];
    let folder = Folder::new();
    for (format, reader, metric, ranks) in cases {
        let path = make(&folder, format, 60, 3);
        let trial = open(&path);
        assert_eq!((trial.threads().len(), trial.warnings()), (ranks, &[][..]), "{format}");
        if format == "chrome" {
            // It holds the same tree as the archive does, in other units.
            let mut expected = judge(&folder, &["cube", "cube"]);
            expected.values_mut().flatten().for_each(|total| *total *= 4.096);
            assert_agree(&totals(&trial, "TIME"), &expected, 0.0, format);
        } else {
            assert_agree(
                &totals(&trial, metric),
                &judge(&folder, &[&[reader[0], &path], &reader[1..]].concat()),
                0.0,
                format,
            );
        }
        assert!(format == "cprofile" || trial.event("MPI_Send").unwrap().groups() == ["MPI"], "{format}");
        if ["cali", "caliper_json", "chrome", "folded"].contains(&format) {
            assert_survives_resaving(&folder.read(format));
        }
    }
    let (cali, cube) = (open(folder.path("cali")), open(folder.path("cube")));
    assert_eq!(
        [cali.metadata_value(None, "cmdline"), cube.metadata_value(None, "Hostname")],
        [Some("app -n=1,2"), Some("n1")]
    );
    let place = cube.event("main").unwrap().location().unwrap();
    assert_eq!((place.file, place.line, place.end_line), ("a&b.c", 1, 9));
}

#[test]
fn every_cut_of_a_binary_profile_is_an_error() {
    let folder = Folder::new();
    let cut_of = |path: &str, opened: &str, used: fn(&[u8]) -> usize| {
        let bytes = std::fs::read(folder.path(path)).unwrap();
        for length in (0..used(&bytes)).step_by(bytes.len() / 40) {
            folder.write(path, &bytes[..length]);
            assert!(try_open(folder.path(opened), false).is_err(), "{path} at {length}");
        }
        folder.write(path, bytes);
    };
    ["cube", "cprofile", "hpctoolkit"].into_iter().for_each(|format| drop(make(&folder, format, 20, 2)));
    open(folder.path("cube")).write(folder.path("pprof"), &Format::Pprof).unwrap();
    cut_of("cube", "cube", |bytes| bytes.iter().rposition(|&byte| byte != 0).unwrap());
    ["cprofile", "pprof"].into_iter().for_each(|path| cut_of(path, path, <[u8]>::len));
    ["hpctoolkit/meta.db", "hpctoolkit/profile.db"]
        .into_iter()
        .for_each(|path| cut_of(path, "hpctoolkit", <[u8]>::len));
}

#[test]
fn the_viewers_formats_hold_every_stack() {
    let folder = Folder::new();
    let cube = make(&folder, "cube", 60, 3);
    let (trial, expected) = (open(&cube), judge(&folder, &["cube", &cube]));
    for (format, reader) in [("speedscope", "speedscope"), ("folded", "folded")] {
        folder.json(&format!("profile convert cube --to {format} --out {format}.folded"), &[]);
        assert_agree(&judge(&folder, &[reader, &format!("{format}.folded")]), &expected, 30.0, format);
    }
    assert_agree(&totals(&open(folder.path("folded.folded")), "samples"), &expected, 30.0, "read back");
    for format in [Format::Pprof, Format::Json, Format::Csv] {
        let path = folder.path(&format!("{format:?}"));
        (0..2).for_each(|_| trial.write(&path, &format).unwrap());
        let copy = open(path);
        assert_agree(&totals(&copy, "TIME"), &expected, 0.1, "read back");
        assert_eq!((copy.threads(), copy.metrics()), (trial.threads(), trial.metrics()));
        assert_eq!(copy.metadata_value(Some(1), "Profiler"), Some("Score-P"));
        assert_eq!(copy.event("routine_0").unwrap().location().map(|at| (at.file, at.line)), Some(("a&b.c", 3)));
    }
    assert_has(&folder.refusal("profile convert Json --to pprof --out cube", &[]), &["not replaced"]);
}

/// `PROFTUNE_TEST_TAU` names the folder of TAU's sets, which the others lie beside.
#[test]
#[ignore = "needs the public profiles"]
fn public_sets_of_other_tools_agree_with_their_readers() {
    let sets = std::env::var("PROFTUNE_TEST_TAU").expect("PROFTUNE_TEST_TAU names no folder") + "/../profiles";
    let cases: [(&str, &[&str], &str); 13] = [
        ("caliper/lulesh-annotation-profile.cali", &["cali", "sum#time.duration"], "TIME"),
        (
            "caliper/caliper_cuda_activity_profile_summary_v2.cali",
            &["cali", "inclusive#scale#sum#cupti.host.duration"],
            "TIME",
        ),
        ("caliper/lulesh-annotation-profile.json", &["caliper_json", "1"], "TIME"),
        ("caliper/cpi-callpath-profile.json", &["caliper_json", "1"], "TIME"),
        ("hpctoolkit", &["hpctoolkit"], "TIME"),
        ("cube/cpi.cubex", &["cube"], "TIME"),
        ("cube/cpi.cubex", &["cube", "bytes_sent"], "bytes_sent"),
        ("cube/kripke.cubex", &["cube"], "TIME"),
        ("cube/kripke.cubex", &["cube", "PAPI_TOT_INS"], "PAPI_TOT_INS"),
        ("cube/cube4.8_with_checksum_bug.cubex", &["cube"], "TIME"),
        ("cube/call_tree_test/call_tree_test.cubex", &["cube"], "TIME"),
        ("cube/time.p4.n2000.x1.r0/profile.cubex", &["cube"], "TIME"),
        ("cube/time.p4.n2000.x1.r0/profile.cubex", &["cube", "bytes_received"], "bytes_received"),
    ];
    let folder = Folder::new();
    for (set, reader, metric) in cases {
        let path = format!("{sets}/{set}");
        let (expected, mut filter) = (judge(&folder, &[&[reader[0], &path], &reader[1..]].concat()), Filter::default());
        // Hatchet reads only the calls of HPCToolkit's main threads.
        filter.threads = (set == "hpctoolkit").then(|| "*.*.0".into());
        // Caliper's text has six decimals of a second.
        let slack = if set.ends_with(".cali") { 5.0 } else { 1e-3 };
        assert_agree(&totals(&open(&path).select(&filter).unwrap(), metric), &expected, slack, set);
    }
    // Its outermost region is MPI's, but is no call.
    assert_eq!(open(format!("{sets}/cube/kripke.cubex")).event("LTimes").unwrap().groups(), [] as [&str; 0]);
}
