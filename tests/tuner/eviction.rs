//! Evict-on-close, against the real library.

use super::{message, peak_memory};
use crate::common::*;
use serde_json::Value;

fn evicts(prediction: &Value) -> bool {
    prediction["settings"].to_string().contains("\"evict_on_close\":true")
}

#[test]
fn misses_are_predicted_from_a_run_without_it_and_a_run_with_it_is_replayed_exactly() {
    for library in libraries() {
        for (name, format) in sweep(1, FORMATS)
            .flat_map(|format| ["attr_walk", "big_group", "logger", "churn"].map(|name| (name, format)))
        {
            let (folder, workload) = (Folder::new(), library.workload(name, 1));
            let (program, case) = (folder.prepare(&workload, format), format!("{name} {format:?} on {}", library.name));
            folder.write("evict.toml", "evict_on_close = true");
            folder.json("record --out plain", &program);
            folder.json("record --out evicting --config evict.toml", &program);
            let replay = folder.json("replay evicting", &[]);
            assert!(self_checks(&replay).iter().all(|&check| check == "exact"), "{case}");
            let predicted = sum(&folder.json("replay plain --config evict.toml", &[]), "misses");
            let real = folder.judged("run --config evict.toml", &program).misses;
            assert!(predicted.abs_diff(real) * 100 <= real, "{case}: {predicted}, not {real}");
        }
    }
}

#[test]
fn a_programs_own_evictions_flushes_and_refreshes_of_objects_are_replayed_exactly() {
    for library in libraries() {
        let (folder, program) = (Folder::new(), library.program("files"));
        for scenario in ["evicting", "flushing_objects", "refreshing"] {
            folder.json(&format!("record --out {scenario}"), &[&program, scenario]);
            let replay = folder.json(&format!("replay {scenario}"), &[]);
            assert!(
                !self_checks(&replay).is_empty() && self_checks(&replay).iter().all(|&check| check == "exact"),
                "{scenario} on {}",
                library.name
            );
            let real = folder.judged("run --config /dev/null", &[&program, scenario]).writes;
            assert!(sum(&replay, "writes").abs_diff(real) * 200 <= real, "{scenario} on {}", library.name);
        }
    }
}

#[test]
fn it_is_on_the_frontier_for_many_open_files_and_every_limit_is_kept() {
    let (folder, workload) = (Folder::new(), system_library().workload("many_files", 4));
    let program = folder.prepare(&workload, None);
    folder.json("record --out recording", &program);
    let tuning = folder.json("tune recording", &[]);
    assert!(tuning["frontier"].as_array().unwrap().iter().any(evicts));
    assert_has(message(&tuning, "cache_too_large"), &["metadata caches of 30 files", "chunk cache is not the cause"]);
    folder.write("evict.toml", "evict_on_close = true");
    assert!(peak_memory(&folder, "evict.toml", &program) * 3 < peak_memory(&folder, "/dev/null", &program));

    // The program with one small file stands for all that is not cache.
    let (small, idle) = (system_library().workload("compressed_rows", 1), Folder::new());
    let without_caches = peak_memory(&idle, "/dev/null", &idle.prepare(&small, None)) - (2 << 20);
    for mebibytes in [24, 40] {
        let tuning = folder.json(&format!("tune recording --memory {mebibytes}M --out found.toml"), &[]);
        assert!(peak_memory(&folder, "found.toml", &program) - without_caches <= mebibytes << 20, "{tuning}");
    }
}

#[test]
fn it_is_never_recommended_for_a_logger() {
    let (folder, workload) = (Folder::new(), system_library().workload("logger", 4));
    folder.json("record --out recording", &folder.prepare(&workload, None));
    for options in ["", "--memory 2M", "--memory 16M", "--memory 100K", "--read-latency 1ms"] {
        assert!(!evicts(&folder.json(&format!("tune recording {options}"), &[])["recommended"]), "{options}");
    }
}

/// HDF5 itself crashes if it evicts a group that is being visited.
#[test]
fn closes_inside_an_iteration_evict_nothing_and_rule_it_out() {
    for library in libraries() {
        let (folder, program) = (Folder::new(), library.program("files"));
        folder.write("evict.toml", "evict_on_close = true");
        folder.json("run --config evict.toml", &[&program, "visiting"]);
        let tuning = folder.json("tune --no-verify", &[&program, "visiting"]);
        assert!(!tuning["frontier"].as_array().unwrap().iter().any(evicts));
    }
}

#[test]
#[ignore = "needs Open MPI"]
fn it_is_not_recommended_for_a_build_that_refuses_it() {
    let flags = [package_flags("hdf5-openmpi"), package_flags("ompi-c")].concat();
    let (folder, workload) = (Folder::new(), Hdf5 { name: "parallel".into(), flags }.workload("many_files", 4));
    folder.json("record --out recording", &folder.prepare(&workload, None));
    let tuning = folder.json("tune recording --memory 24M", &[]);
    assert!(!tuning["frontier"].as_array().unwrap().iter().chain([&tuning["recommended"]]).any(evicts), "{tuning}");
}
