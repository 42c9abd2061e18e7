//! Opens, transfers and bytes, and the bound on the log.

use super::*;
use serde_json::json;

#[test]
fn a_reopened_file_and_its_dataset_keep_their_identity() {
    for library in every_library() {
        let (folder, program) = with_data(&library);
        let explained = folder.json("explain", &[&program, "bands", "data.h5"]);
        assert_eq!(item(&explained, "files", "path", "data.h5")["opens"], 16);
        assert_eq!(counts(&explained, "/grid"), [16, 16, 0, 16 * 2048 * 4], "{}", library.name);
        let grid =
            ["bytes_moved", "shape", "layout", "chunk", "type", "filters"].map(|key| &explained["datasets"][0][key]);
        assert_eq!(json!(grid), json!([64 * MIB, [2048, 2048], "chunked", [512, 512], "H5T_STD_I32LE", ["deflate 1"]]));
    }
}

#[test]
fn each_kind_of_transfer_is_counted_in_its_plain_and_its_asynchronous_form() {
    let asynchronous = format!("-include{ROOT}/tests/programs/asynchronous.h");
    for library in every_library() {
        let (folder, plain) = with_data(&library);
        for program in [plain].into_iter().chain(sweep(0, [()]).map(|()| build(&library, &[&asynchronous]))) {
            let read = folder.json("explain", &[&program, "reads", "data.h5"]);
            assert_eq!(item(&read, "files", "path", "data.h5")["opens"], 2);
            assert_eq!(counts(&read, "/group/plain"), [2, 5, 0, (1000 + 21 + 30 + 2 + 1000) * 8], "{}", library.name);
            assert_eq!((counts(&read, "/group/raw"), counts(&read, "/far")), ([1, 1, 0, 8], [1, 1, 0, 4000]));
            assert!(item(&read, "datasets", "name", "/far")["path"].as_str().unwrap().ends_with("other.h5"));

            let written = folder.json("explain", &[&program, "writes", "data.h5"]);
            for (name, length) in [("/late", 1000), ("/grown", 3000)] {
                assert_eq!(counts(&written, name), [1, 0, 1, 4 * length], "{}", library.name);
                let dataset = item(&written, "datasets", "name", name);
                assert_eq!((&dataset["bytes_moved"], &dataset["shape"]), (&json!(4 * length), &json!([length])));
            }
        }
    }
}

/// A long call is logged in parts, and here each part holds one chunk for the two datasets to share.
#[test]
fn a_slow_flush_is_shared_out_whole() {
    let (folder, program) = with_data(&system_library());
    let slowed = ["strace", "-o", "/dev/null", "-e", "inject=pwrite64:delay_exit=15ms", &program, "writes", "data.h5"];
    let explained = folder.json("explain", &slowed);
    let moved = ["/late", "/grown"].map(|name| &item(&explained, "datasets", "name", name)["bytes_moved"]);
    assert_eq!(moved, [4000, 12000]);
}

#[test]
fn ten_times_the_calls_are_all_counted_in_a_log_of_much_the_same_size() {
    let (folder, program) = with_data(&system_library());
    let [few, many] = [30_000, 300_000].map(|count| {
        let out = format!("calls-{count}");
        folder.json(
            &format!("record --calls-only --out {out}"),
            &[&program, "single_values", "data.h5", &count.to_string()],
        );
        assert_eq!(counts(&folder.json(&format!("explain {out}"), &[]), "/group/plain"), [1, count, 0, 8 * count]);
        std::fs::read_dir(folder.path(&out)).unwrap().map(|entry| entry.unwrap().metadata().unwrap().len()).sum::<u64>()
    });
    // Each doubling of the transfers adds 1,024 selections of under 24 bytes.
    assert!(many < few + 4 * 1024 * 24, "{few} {many}");
}

#[test]
fn datasets_past_the_limit_are_summed_as_a_series() {
    let (folder, program) = with_data(&system_library());
    let explained = folder.json("explain", &[&program, "many_datasets", "data.h5", "4200"]);
    assert_eq!(explained["datasets"].as_array().unwrap().len(), 4096 + 1);
    assert_eq!((counts(&explained, "/step_4095"), counts(&explained, "/step_*")), ([1, 0, 1, 8], [104, 0, 104, 832]));
}

#[test]
fn a_forked_child_counts_only_its_own_calls() {
    let (folder, program) = with_data(&system_library());
    let explained = folder.json("explain", &[&program, "forked", "data.h5"]);
    assert_eq!(
        (counts(&explained, "/group/plain"), explained["processes"].as_array().unwrap().len()),
        ([1, 3, 0, 24_000], 3)
    );
}

#[test]
fn a_virtual_dataset_keeps_its_extent() {
    let (folder, program) = with_data(&system_library());
    let command = [&*program, "growing_source", "data.h5"];
    folder.run(&command);
    assert_eq!(folder.json("explain", &command)["exit_status"], 0);
    folder.json("record --out traced", &command);
}

#[test]
fn calls_are_counted_after_an_error_handler_jumps_out_of_one() {
    let (folder, program) = with_data(&system_library());
    assert_eq!(counts(&folder.json("explain", &[&program, "abandoned", "data.h5"]), "/group/plain"), [1, 10, 0, 80]);
}

#[test]
fn the_calls_are_a_profile() {
    let (folder, program) = with_data(&system_library());
    folder.json("record --calls-only --out calls", &[&program, "bands", "data.h5"]);
    folder.json("explain calls --profile calls.json", &[]);
    for path in ["calls", "calls.json"] {
        use proftune::profile::{Trial, ValueType::*};
        let trial = Trial::open(folder.path(path), &Default::default(), &mut proftune::progress::ignore).unwrap();
        assert_eq!(trial.metric_for(proftune::profile::MetricRole::Time), Some("TIME"));
        let reading = [("", Calls), ("BYTES_WANTED", Exclusive), ("BYTES_MOVED", Exclusive)];
        let expected = [16, 16 * 2048 * 4, 64 * MIB].map(|figure| Some(figure as f64));
        assert_eq!(reading.map(|(metric, of)| trial.value(0, "H5Dread", metric, of)), expected);
    }
}
