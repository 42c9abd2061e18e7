//! What differs between releases and builds of HDF5, and the ways of storing data that the model has to know of.

use crate::common::*;
use serde_json::Value;

fn gaps(folder: &Folder, recording: &str) -> String {
    let tuning = folder.json(&format!("tune {recording}"), &[]);
    let advice = tuning["advice"].as_array().unwrap().iter().find(|advice| advice["rule"] == "not_modelled");
    advice.map_or(String::new(), |advice| advice["message"].as_str().unwrap().into())
}

fn datasets(replay: &Value) -> Vec<(&str, u64, u64)> {
    let count = |set: &Value, key: &str| set["chunks"][key].as_u64().unwrap();
    let all = replay["datasets"].as_array().unwrap().iter();
    all.map(|set| (set["name"].as_str().unwrap(), count(set, "reads"), count(set, "writes"))).collect()
}

/// `start` comes before each program.
fn check_untraced(library: &Hdf5, start: &[&str]) {
    let (folder, program) = Folder::with_scenarios(library);
    for scenario in ["plain", "twice", "restarted", "forked", "configured", "failures", "linked"] {
        let command = [start, &[&program, scenario]].concat();
        let output = folder.proftune(&format!("record --out {scenario}"), &command).output().unwrap();
        assert_eq!((stdout(&output), output.status.code()), (folder.run(&command), Some(0)), "{scenario}");
        assert_has(&stderr(&output), &["the metadata cache was not recorded"]);
        let caches = if scenario == "restarted" { 2 } else { 1 };
        assert_eq!(self_checks(&folder.json(&format!("replay {scenario}"), &[])), vec!["unchecked"; caches]);
    }
    assert_has(&gaps(&folder, "plain"), &["HDF5 1.10.4, which cannot be traced"]);
    folder.write("small.toml", fixed_size(50_000));
    let printed = succeed(&mut folder.proftune("run --config small.toml", &[start, &[&program, "plain"]].concat()));
    assert_has(&printed, &["\"max_size\": 50000"]);

    // The chunk cache is still tuned. There are 64 chunks.
    let workload = library.workload("compressed_rows", 8);
    let program = folder.prepare(&workload, None);
    let tuning = folder.json("tune --no-verify --out found.toml", &[start, &program].concat());
    assert!(tuning["changed_fields"].as_array().unwrap().iter().all(|key| key.as_str().unwrap().starts_with("rdcc_")));
    assert_eq!(tuning["recommended"]["chunks"]["reads"], 64);
    assert_eq!(folder.judged("run --config found.toml", &program).raw_reads, 64);
    let real = folder.judged("record --out counted", &[start, &program].concat());
    let counted = serde_json::from_str::<Value>(&folder.read("counted/run.json")).unwrap()["reads"].as_u64().unwrap();
    // A miss may take a second read, and the file's signature takes one.
    assert!((real.raw_reads + real.misses..=real.raw_reads + 2 * real.misses + 1).contains(&counted), "{real:?}");
}

#[test]
#[ignore = "needs HDF5 1.10.4"]
fn a_release_without_a_trace_runs_as_it_would_alone_and_has_its_chunks_recorded() {
    let library = every_library().into_iter().find(|library| !library.has_trace()).unwrap();
    check_untraced(&library, &[]);
}

/// The script that starts a program whose library passes for another release.
fn passing_for(release: &str) -> String {
    let flags = ["-shared".into(), "-fPIC".into(), format!("-DRELEASE={release}")];
    format!("LD_PRELOAD=$LD_PRELOAD:{} exec \"$0\" \"$@\"", compile("tests/programs/other_release.c", &flags))
}

#[test]
fn any_library_can_be_recorded_without_its_trace() {
    check_untraced(&system_library(), &["sh", "-c", &passing_for("1,10,4")]);
}

#[test]
fn a_release_that_was_never_checked_has_no_private_function_hooked() {
    let (folder, program) = Folder::with_scenarios(&system_library());
    let start = ["sh", "-c", &passing_for("2,99,0")];
    let printed =
        succeed(&mut folder.proftune("record --out recording", &[&start[..], &[&program, "failures"]].concat()));
    assert_eq!(printed, folder.run(&[&program, "failures"]));
    assert_eq!(self_checks(&folder.json("replay recording", &[])), ["exact"]);
    assert_has(&gaps(&folder, "recording"), &["HDF5 2.99.0, which was never tested"]);

    folder.write("evict.toml", "evict_on_close = true");
    let output = folder.proftune("run --config evict.toml", &[&start[..], &[&program, "plain"]].concat()).output();
    let output = output.unwrap();
    assert_eq!(stdout(&output), folder.run(&[&program, "plain"]));
    assert_has(&stderr(&output), &["evict_on_close was not applied"]);
}

#[test]
fn a_failed_access_is_survived_in_a_build_that_binds_its_own_calls() {
    for library in libraries() {
        let (folder, program, search) = library.with_direct_binding("tests/programs/scenarios.c");
        let command = |scenario| ["env", &search, &program, scenario];
        folder.run(&command("make"));
        folder.write("evict.toml", "evict_on_close = true");
        let output = folder.proftune("run --config evict.toml", &command("plain")).output().unwrap();
        assert_has(&stderr(&output), &["evict_on_close was not applied"]);

        let printed = succeed(&mut folder.proftune("record --out recording", &command("failures")));
        assert_eq!(printed, folder.run(&command("failures")), "{}", library.name);
        assert_eq!(self_checks(&folder.json("replay recording", &[])), ["exact"], "{}", library.name);

        // The codec is then seen in the library's calls of zlib. The 16 columns each cross four chunks of 1 MiB.
        let (folder, calls, search) = library.with_direct_binding("tests/programs/calls.c");
        let written = folder.json("explain", &["env", &search, &calls, "make", "grid.h5"]);
        let read = folder.json("explain", &["env", &search, &calls, "bands", "grid.h5"]);
        assert_eq!([&written, &read].map(|explained| &explained["datasets"][0]["bytes_moved"]), [4 << 20, 64 << 20]);
    }
}

#[test]
fn a_programs_own_sieve_size_is_modelled() {
    for library in every_library() {
        let (folder, program) = (Folder::new(), library.program("storage"));
        folder.run(&[&program, "make"]);
        for size in ["0", "16384", "65536", "524288"] {
            let real = folder.judged(&format!("record --out {size}"), &[&program, "sieve", size]).raw_reads;
            let replay = folder.json(&format!("replay {size}"), &[]);
            assert_eq!(datasets(&replay), [("/values", real, 0)], "{size} on {}", library.name);
        }
    }
}

#[test]
fn a_page_buffer_and_the_core_driver_are_named() {
    for library in libraries() {
        let (folder, program) = (Folder::new(), library.program("storage"));
        folder.run(&[&program, "make"]);
        for mode in ["paged", "buffered", "core"] {
            folder.json(&format!("record --out {mode}"), &[&program, mode]);
        }
        assert_eq!(gaps(&folder, "paged"), "", "{}", library.name);
        assert_has(&gaps(&folder, "buffered"), &["a page buffer"]);
        assert_has(&gaps(&folder, "core"), &["the core driver"]);
    }
}

/// Each of the five datasets has two chunks, and one is read again through a reference, which gives it no name.
#[test]
fn anonymous_datasets_are_kept_apart_and_cost_no_other_its_name() {
    for library in every_library() {
        let (folder, program) = (Folder::new(), library.program("storage"));
        let real = folder.judged("run --config /dev/null", &[&program, "names"]);
        let recorded = folder.judged("record --out recording", &[&program, "names"]);
        assert_eq!(recorded.accesses, real.accesses, "{} searched for a name", library.name);
        let replay = folder.json("replay recording", &[]);
        let mut found = datasets(&replay);
        found.sort();
        let named = ["/group/last", "/group/late", "/group/plain"].map(|name| (name, 0, 2));
        assert_eq!(found, [[("", 0, 2), ("", 0, 2), ("", 2, 0)], named].concat(), "{}", library.name);
    }
}
