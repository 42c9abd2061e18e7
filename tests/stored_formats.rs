//! Each format and version that users may have stored opens whole, and the next version is refused.
//!
//! Never change a file in `stored/`: add one for a new version. Flow profiles and rule files are also run, in
//! `flow/stored.rs` and `advice/rule_files.rs`.

use crate::common::*;
use proftune::profile::{Trial, ValueType::*};
use serde_json::{Value, json};
use std::fs;
use std::io::Read;

fn stored(name: &str) -> String {
    format!("{ROOT}/tests/stored/{name}")
}

/// The figures are those of the real library, from the scenarios `plain` and `own_trace 1` that these files hold.
#[test]
fn recordings_give_the_real_caches_state() {
    let folder = Folder::new();
    let real: Value = serde_json::from_str(include_str!("stored/real_state.json")).unwrap();
    for name in ["recording-1", "spool-1", "recording-2", "spool-2"] {
        let replay = folder.json(&format!("replay {}", stored(name)), &[]);
        assert_eq!((self_checks(&replay), &replay["files"][0]["final"]), (vec!["exact"], &real));
        assert_eq!(replay["warnings"] == json!([]), name.starts_with("recording"));
    }
    // Eight rows were read across eight chunks, with room for four.
    let replay = folder.json(&format!("replay {}", stored("spool-1-chunks")), &[]);
    assert_eq!((self_checks(&replay), &replay["datasets"][1]["chunks"]["reads"]), (vec!["exact"; 2], &64.into()));

    let replay = folder.json(&format!("replay {}", stored("hdf5-1.trace")), &[]);
    let real = json!({"max_size": 100_000, "cur_size": 91_736, "entries": 8, "hit_rate": 3.0 / 11.0});
    assert_eq!(replay["files"][0]["final"], real);
}

#[test]
fn a_recording_keeps_its_chunks_ranks_and_summary() {
    let folder = Folder::new();
    let replay = folder.json(&format!("replay {}", stored("recording-1-chunks")), &[]);
    assert_eq!((self_checks(&replay), &replay["datasets"][1]["chunks"]["reads"]), (vec!["exact"; 2], &64.into()));
    assert_eq!((&replay["files"][0]["rank"], &replay["missing_ranks"]), (&json!(1), &json!([0, 2])));
    assert_has(&replay["warnings"].to_string(), &["status 7"]);
    let tuning = folder.json(&format!("tune {}", stored("recording-1-chunks")), &[]);
    assert_eq!([&tuning["read_latency"], &tuning["write_latency"]], [0.25, 0.5]);
}

/// A column was read from two chunks of 1 MiB: by HDF5 2.2 with a sieve of 16 KiB, with a page buffer and with the core
/// driver, and then by HDF5 1.10.4, at a call for each of its 512 values.
#[test]
fn version_2_keeps_the_sieve_size_and_the_ways_of_storing() {
    let folder = Folder::new();
    let reads = |name: &str| {
        let replay = folder.json(&format!("replay {}", stored(name)), &[]);
        Vec::from_iter(
            replay["datasets"].as_array().unwrap().iter().map(|set| set["chunks"]["reads"].as_u64().unwrap()),
        )
    };
    assert_eq!((reads("spool-2-chunks"), reads("recording-2-chunks")), (vec![128], vec![128, 32, 32, 512]));
    let advice = folder.json(&format!("tune {}", stored("recording-2-chunks")), &[])["advice"].to_string();
    assert_has(&advice, &["a page buffer", "the core driver", "HDF5 1.10.4, which cannot be traced"]);
}

/// Each read one column at each of 16 opens, across four chunks of 1 MiB. One is as the recorder leaves it.
#[test]
fn call_logs_keep_their_counts_and_lines() {
    for name in ["calls-1", "calls-1-unfinished"] {
        let explained = Folder::new().json(&format!("explain {}", stored(name)), &[]);
        let grid = ["name", "opens", "reads", "bytes_wanted", "bytes_moved", "chunk"]
            .map(|key| &explained["datasets"][0][key]);
        assert_eq!(json!(grid), json!(["/grid", 16, 16, 16 * 2048 * 4, 64 << 20, [512, 512]]), "{name}");
        assert_has(&explained["advice"].to_string(), &["file_reopened", "selects 2048x1 at a time"]);
        assert_eq!(explained["sites"][0]["location"], if name == "calls-1" { "calls.c:57" } else { "calls.py:13" });
    }
}

#[test]
fn configurations_keep_every_key() {
    let show = |name: &str| Folder::new().json(&format!("config show {}", stored(name)), &[]);
    let config = show("settings-1.toml");
    assert_eq!([&config["max_size"], &config["decr_mode"]], [64 << 20, 2]);

    let config = show("settings-1-sections.toml");
    assert_eq!([&config["rdcc_nbytes"], &config["rdcc_nslots"]], [24 << 20, 1283]);
    assert_eq!(config["rdcc_w0"], 0.5);
    assert_eq!(config["files"], json!({"shard_*.h5": {"evict_on_close": true, "max_size": 4 << 20}}));

    let written: toml::Table = fs::read_to_string(stored("settings-1-all.toml")).unwrap().parse().unwrap();
    let config = show("settings-1-all.toml");
    assert_eq!(written.len(), 30);
    written.iter().for_each(|(key, value)| assert_eq!(config[key], json!(value), "{key}"));
}

/// Each holds one made-up run. Version 1 of `.ppk` has no metadata.
#[test]
fn profiles_keep_every_value() {
    for name in ["profile-tau", "profile-1.csv", "profile-1.json", "profile-1.ppk", "profile-2.ppk"] {
        let trial = Trial::open(stored(name), &Default::default(), &mut proftune::progress::ignore).unwrap();
        let counts = [trial.threads().len(), trial.events().len(), trial.user_events().len(), trial.metrics().len()];
        assert_eq!((counts, trial.warnings()), ([3, 3, 1, 2], &[][..]), "{name}");
        assert_eq!(trial.event("solve").unwrap().groups(), ["A", "B"], "{name}");
        for thread in 0..3 {
            let rank = thread as f64;
            let (calls, time) = (rank + 2.0, 10.0 * (rank + 1.0));
            let solve = [calls, 0.0, time, time];
            let rows = [("main", [1.0, calls, 2.5, time + 2.5]), ("solve", solve), ("main => solve", solve)];
            for (event, [calls, subroutines, exclusive, inclusive]) in rows {
                for (metric, scale) in [("TIME", 1.0), ("PAPI_TOT_INS", 1000.0)] {
                    let found =
                        [Calls, Subroutines, Exclusive, Inclusive].map(|of| trial.value(thread, event, metric, of));
                    assert_eq!(found, [calls, subroutines, exclusive * scale, inclusive * scale].map(Some), "{name}");
                }
            }
            let types = [UserEventCount, UserEventMax, UserEventMin, UserEventMean, UserEventSumOfSquares];
            let expected = [2.0, rank + 3.0, 1.0, (rank + 4.0) / 2.0, (rank + 3.0).powi(2) + 1.0];
            assert_eq!(types.map(|of| trial.value(thread, "=bytes", "", of)), expected.map(Some), "{name}");
            if name != "profile-1.ppk" {
                assert_eq!(trial.metadata_value(Some(thread), "Host"), Some(&*format!("node{thread}")), "{name}");
                assert_eq!(trial.metadata_value(None, "Application"), Some("été, \"a\" & b"), "{name}");
            }
        }
    }
}

/// A program spent 60 ms in `heavy` and 20 ms in `light`, both below `solve`. `go tool pprof` gives these figures.
#[test]
fn a_sampled_profile_keeps_its_stacks_lines_and_fields() {
    let trial = Trial::open(stored("sampled-1"), &Default::default(), &mut proftune::progress::ignore).unwrap();
    let inclusive =
        ["heavy", "light", "solve"].map(|routine| trial.value(0, routine, "TIME", Inclusive).map(f64::round));
    assert_eq!(inclusive, [60_453.0, 20_151.0, 80_605.0].map(Some));
    assert_eq!(trial.event("heavy").unwrap().location().map(|at| at.line), Some(33));
    assert_eq!(
        ["Profiler", "Command Line"].map(|key| trial.metadata_value(None, key)),
        [Some("perf"), Some("./app split 20")]
    );
}

#[test]
fn the_next_version_of_each_is_refused_as_such() {
    let folder = Folder::new();
    let text = |name: &str, old: &str| {
        let next = fs::read_to_string(stored(name)).unwrap().replacen(old, &old.replace('1', "2"), 1);
        next.into_bytes()
    };
    let binary = |name: &str| {
        let mut files = fs::read_dir(stored(name)).unwrap().map(|entry| fs::read(entry.unwrap().path()).unwrap());
        let mut bytes = files.find(|bytes| bytes.starts_with(b"proftune")).unwrap();
        bytes[15] += 1;
        bytes
    };
    let mut packed = Vec::new();
    flate2::read::GzDecoder::new(fs::File::open(stored("profile-2.ppk")).unwrap()).read_to_end(&mut packed).unwrap();
    (packed[9], packed[13]) = (3, 3);
    let mut sampled = Vec::new();
    flate2::read::GzDecoder::new(fs::File::open(stored("sampled-1/profile.pb.gz")).unwrap())
        .read_to_end(&mut sampled)
        .unwrap();
    let mark = sampled.windows(17).position(|bytes| bytes == b"proftune format 1").unwrap();
    sampled[mark + 16] += 1;
    let advise = format!("profile advise {} --rules", stored("profile-tau"));
    for (command, bytes, words) in [
        ("replay", binary("recording-2"), "format 3, which only a newer proftune"),
        ("replay", binary("spool-2"), "format 3, which only a newer proftune"),
        ("replay", text("hdf5-1.trace", "version 1"), "only version 1"),
        ("config check", text("settings-1.toml", "format = 1"), "format is 2, but this proftune reads format 1"),
        (&advise, text("rules-1.toml", "format = 1"), "format 2 is unknown"),
        ("flow show", text("flow-1.flow", "\"version\":1"), "has version 2"),
        ("profile summary", text("profile-1.json", "\"format\":1"), "format 2 needs a newer proftune"),
        ("profile summary", sampled, "format 2 needs a newer proftune"),
        ("profile summary", packed, "version 3; proftune reads up to 2"),
    ] {
        folder.write("next", bytes);
        assert_has(&folder.refusal(&format!("{command} next"), &[]), &["next", words]);
    }
    let mut log =
        fs::read(fs::read_dir(stored("calls-1-unfinished")).unwrap().next().unwrap().unwrap().path()).unwrap();
    log[23] += 1;
    folder.write("next.calls", log);
    assert_has(&folder.refusal("explain next.calls", &[]), &["next.calls", "format 2, which only a newer proftune"]);
    // A later format may give a key another type.
    folder.run(&["cp", "-r", &stored("recording-1"), "recording"]);
    folder.write("recording/run.json", r#"{"format": 2, "reads": [1, 2]}"#);
    assert_has(&folder.refusal("replay recording", &[]), &["run.json", "format 2, which only a newer proftune"]);
}
