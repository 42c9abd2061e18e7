//! The metadata cache's size, and the proof.

use super::{message, number, peak_memory, rules};
use crate::common::*;

#[test]
fn the_shipped_recording_is_explained_on_one_screen() {
    let folder = Folder::new();
    let command = format!("tune {ROOT}/examples/long_names.recording --out found.toml");
    let text = succeed(&mut folder.proftune(&command, &[]));
    assert_has(
        &text,
        &[
            "local heap of 61 MiB",
            "max_size is 32 MiB",
            "max_size = 134217728",
            "latest format",
            "at every open",
            "run --config found.toml",
        ],
    );
    assert!(text.lines().count() <= 30 && text.lines().all(|line| line.chars().count() <= 100), "{text}");
    let tuning = folder.json(&command, &[]);
    assert_eq!(tuning["recommended"]["config"]["max_size"], folder.json("config show found.toml", &[])["max_size"]);
    assert!(tuning["verified"].is_null());
    let frontier = tuning["frontier"].as_array().unwrap();
    assert!(frontier.is_sorted_by(|a, b| number(&a["resident_bytes"]) <= number(&b["resident_bytes"])
        && number(&a["seconds"]) > number(&b["seconds"])));
}

#[test]
fn a_heap_near_the_largest_cache_gets_a_warning() {
    let (folder, workload) = (Folder::new(), libraries()[0].workload("long_names", 16));
    let program = folder.prepare(&workload, None);
    folder.json("record --out recording", &program);
    assert_has(
        message(&folder.json("tune recording", &[]), "group_needs_latest_format"),
        &["122 MiB", "next doubling is past the 128 MiB", "latest format", "narrower groups"],
    );
}

#[test]
fn slow_storage_gets_a_larger_cache_and_the_predicted_reads() {
    for library in libraries() {
        let (folder, workload) = (Folder::new(), library.workload("vlen_strings", 2));
        let program = folder.prepare(&workload, None);
        let tuning = folder.json("tune --read-latency 10ms --runs 2 --out found.toml", &program);
        assert_eq!((rules(&tuning)[0], &tuning["advice"][0]["subject"]), ("cache_too_small", &"global heap".into()));
        assert_eq!(tuning["baseline"]["reads"], tuning["verified"]["baseline"]["reads"]);
        // The model leaves out reading in blocks, so its reads are checked with only the settings that it covers.
        assert!(tuning["verified"]["recommended"]["reads"].as_u64() < tuning["recommended"]["reads"].as_u64());
        let modelled = folder.json("tune --read-latency 10ms --no-verify --out modelled.toml", &program);
        let traced = ["strace", "-f", "-P", program[2], "-e", "pread64", "-o", "reads", PROFTUNE, "run", "--config"];
        folder.run(&[&traced[..], &["modelled.toml", "--"], &program].concat());
        assert_eq!(modelled["recommended"]["reads"], folder.read("reads").matches("pread64").count());
        let real = folder.judged("run --config found.toml", &program);
        assert_eq!(tuning["recommended"]["misses"], real.misses);
        assert!(real.misses * 10 < tuning["baseline"]["misses"].as_u64().unwrap());
        let config = &tuning["recommended"]["config"];
        assert!(number(&config["max_size"]) >= 2.0 * number(&config["initial_size"]));
    }
}

#[test]
fn a_single_pass_gets_a_smaller_cache_that_still_serves_twice_the_data() {
    let (folder, library) = (Folder::new(), system_library());
    let [workload, doubled] = [4, 8].map(|eighths| library.workload("attr_walk", eighths));
    let program = folder.prepare(&workload, None);
    let tuning = folder.json("tune --no-verify --out found.toml", &program);
    assert_eq!((rules(&tuning), &tuning["advice"][0]["subject"]), (vec!["cache_too_large"], &"object header".into()));
    assert!(peak_memory(&folder, "found.toml", &program) * 2 < peak_memory(&folder, "/dev/null", &program));

    let program = folder.prepare(&doubled, None);
    let [tuned, as_it_is] =
        ["found.toml", "/dev/null"].map(|file| folder.judged(&format!("run --config {file}"), &program).misses);
    assert!(tuned < 2 * as_it_is);
}

#[test]
fn a_memory_limit_is_kept_or_said_to_be_out_of_reach() {
    let (folder, workload) = (Folder::new(), system_library().workload("many_chunks", 2));
    let program = folder.prepare(&workload, None);
    folder.json("record --out recording", &program);
    folder.write("least.toml", fixed_size(1024));
    let without_cache = peak_memory(&folder, "least.toml", &program);
    for mebibytes in [6, 24] {
        let tuning =
            folder.json(&format!("tune recording --read-latency 1ms --memory {mebibytes}M --out found.toml"), &[]);
        let taken = peak_memory(&folder, "found.toml", &program) - without_cache;
        assert!((mebibytes << 19..=mebibytes << 20).contains(&taken), "{taken} {tuning}");
    }
    let tuning = folder.json("tune recording --memory 100K", &[]);
    assert!(rules(&tuning).contains(&"memory_limit_not_met"));
    assert!(number(&tuning["recommended"]["resident_bytes"]) < 2e6);
}

#[test]
fn a_cache_that_is_right_is_left_alone() {
    let (folder, workload) = (Folder::new(), system_library().program("chunks"));
    let program = [&workload, "make", "plain"];
    let tuning = folder.json("tune --runs 2 --out found.toml", &program);
    assert_eq!(rules(&tuning), ["cache_already_right"]);
    assert_eq!(tuning["recommended"], tuning["baseline"]);
    assert_eq!(tuning["verified"]["recommended"], tuning["verified"]["baseline"]);
    assert_eq!(folder.json("config show found.toml", &[]), folder.json("config show", &[]));
}

#[test]
fn the_runs_are_announced_and_the_gain_has_an_interval() {
    let (folder, program) = Folder::with_scenarios(&system_library());
    let output = folder.proftune("tune --json --read-latency 1s --runs 5", &[&program, "thrashing"]).output().unwrap();
    assert_has(&stderr(&output), &["up to 22 times", "more runs"]);
    let verified = &serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap()["verified"];
    let [low, estimate, high] = ["low", "estimate", "high"].map(|key| number(&verified["speedup"][key]));
    let [before, after] = ["baseline", "recommended"].map(|side| number(&verified[side]["reads"]));
    assert_eq!((&verified["verdict"], &verified["runs"]), (&"faster".into(), &5.into()));
    assert!(
        1.0 < low && low <= estimate && estimate <= high && (estimate * after / before - 1.0).abs() < 0.2,
        "{verified}"
    );
}

#[test]
fn a_gain_that_the_counts_do_not_explain_is_inconclusive_after_few_runs() {
    let (folder, program) = Folder::with_scenarios(&system_library());
    let waiting = ["sh", "-c", "[ $(\"$0\" telling) = 1 ] || sleep 0.5", &program];
    let mut command =
        folder.proftune("tune --read-latency 10us --runs 5 --out found.toml --report page.html", &waiting);
    assert_has(
        &succeed(&mut command),
        &[
            "is inconclusive",
            "Not proved by 5 runs",
            "99% interval",
            "The candidate",
            "max_size = ",
            "again with --runs",
        ],
    );
    assert_has(&folder.read("page.html"), &["is inconclusive", "max_size = "]);
    assert_eq!(folder.json("config show found.toml", &[]), folder.json("config show", &[]));
}

#[test]
fn settings_that_break_the_program_are_never_recommended() {
    let (folder, program) = Folder::with_scenarios(&system_library());
    let tuning = folder.json("tune --read-latency 10ms --runs 2 --out found.toml", &[&program, "fragile"]);
    assert_eq!(rules(&tuning), ["settings_break_program"]);
    assert_eq!(tuning["recommended"], tuning["baseline"]);
    succeed(&mut folder.proftune("run --config found.toml", &[&program, "fragile"]));
}

#[test]
fn a_run_that_outlives_its_launcher_is_refused() {
    let (folder, program) = Folder::with_scenarios(&system_library());
    let script = "mkfifo ready; \"$0\" waiting > ready 2>&1 & echo $! > pid; read word < ready";
    assert_has(&folder.refusal("tune", &["sh", "-c", script, &program]), &["still runs"]);
    folder.run(&["sh", "-c", "kill $(cat pid)"]);
}

#[test]
fn a_memory_limit_holds_on_each_library_and_says_what_it_costs() {
    for library in libraries() {
        let (folder, workload) = (Folder::new(), library.workload("vlen_strings", 4));
        let program = folder.prepare(&workload, None);
        folder.write("least.toml", fixed_size(1024));
        let tuning = folder.json("tune --no-verify --memory 16M --out found.toml", &program);
        assert!(
            peak_memory(&folder, "found.toml", &program) - peak_memory(&folder, "least.toml", &program) <= 16 << 20
        );
        assert!(rules(&tuning).contains(&"memory_limit_costs_time"), "{tuning}");
    }
}

/// Global heaps take less in a build without free lists, such as conda-forge's before 2.0.
#[test]
fn the_memory_for_variable_length_data_is_predicted_on_every_build() {
    for library in libraries() {
        let (folder, workload) = (Folder::new(), library.workload("vlen_strings", 8));
        let program = folder.prepare(&workload, None);
        folder.json("record --out recording", &program);
        let [small, large] = [1 << 20, 128 << 20].map(|size| {
            folder.write("sized.toml", fixed_size(size));
            let predicted = number(&folder.json("replay recording --config sized.toml", &[])["resident_bytes"]);
            (predicted, peak_memory(&folder, "sized.toml", &program) as f64)
        });
        let (predicted, measured) = (large.0 - small.0, large.1 - small.1);
        assert!((predicted / measured - 1.0).abs() < 0.15, "{}: {predicted} and not {measured}", library.name);
    }
}
