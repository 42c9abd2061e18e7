//! The recorder in real programs, which print what the real library says of their cache.

use crate::common::*;
use serde_json::Value;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

fn states(printed: &str) -> Vec<Value> {
    printed.lines().filter(|line| line.starts_with('{')).map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn finals(replay: &Value) -> Vec<Value> {
    replay["files"].as_array().unwrap().iter().map(|file| file["final"].clone()).collect()
}

#[test]
fn each_way_of_opening_and_closing_is_replayed_exactly() {
    for library in libraries() {
        let (folder, program) = Folder::with_scenarios(&library);
        for (scenario, checks) in [
            ("plain", &["exact"][..]),
            ("twice", &["exact"]),
            ("outlived", &["exact"]),
            ("unclosed", &["exact"]),
            ("restarted", &["exact", "exact"]),
            ("forked", &["exact", "exact"]),
            ("configured", &["exact"]),
            ("asynchronous", &["exact"]),
            ("failures", &["exact"]),
            ("linked", &["unchecked", "exact"]),
        ] {
            let case = format!("{scenario} on {}", library.name);
            let alone = folder.run(&[&program, scenario]);
            assert_eq!(
                succeed(&mut folder.proftune(&format!("record --out {scenario}"), &[&program, scenario])),
                alone,
                "{case}"
            );
            let replay = folder.json(&format!("replay {scenario}"), &[]);
            assert_eq!(self_checks(&replay), checks, "{case}");
            assert!(finals(&replay).ends_with(&states(&alone)), "{case}: {:?} against {alone}", finals(&replay));
        }
        // The child looked up 10 groups, and the parent 4000.
        let files = &folder.json("replay forked", &[])["files"];
        assert!(files[0]["accesses"].as_u64().unwrap() * 300 < files[1]["accesses"].as_u64().unwrap());
    }
}

#[test]
fn child_programs_are_recorded_in_order_of_closing() {
    let (folder, program) = Folder::with_scenarios(&system_library());
    let script = "cd / && cd - >/dev/null && \"$0\" plain 500 && \"$0\" plain 5";
    let printed = succeed(&mut folder.proftune("record --out both", &["sh", "-c", script, &program]));
    assert_eq!(finals(&folder.json("replay both", &[])), states(&printed));
}

#[test]
fn settings_win_over_the_programs_own_and_leave_the_rest() {
    for library in libraries() {
        let (folder, program) = Folder::with_scenarios(&library);
        folder.write(
            "some.toml",
            "initial_size = 123456\nmin_size = 1024\nmax_size = 123456\nincr_mode = 0\ndecr_mode = 0",
        );
        folder.json("record --out own", &[&program, "configured"]);
        let real = states(&succeed(&mut folder.proftune("run --config some.toml", &[&program, "configured"])));
        assert_eq!(real[0]["max_size"], 123456);
        assert_eq!(finals(&folder.json("replay own --config some.toml", &[])), real);
    }
}

#[test]
fn settings_that_clash_with_the_programs_are_dropped_with_a_warning() {
    let (folder, program) = Folder::with_scenarios(&system_library());
    folder.write("clash.toml", "min_size = '2M'");
    let output = folder.proftune("run --config clash.toml", &[&program, "configured"]).output().unwrap();
    assert_eq!(stdout(&output), folder.run(&[&program, "configured"]));
    assert_has(&stderr(&output), &["clashed"]);
}

#[test]
fn a_programs_own_trace_is_left_to_it() {
    let (folder, program) = Folder::with_scenarios(&system_library());
    folder.run(&[&program, "own_trace"]);
    let alone = folder.read("cache.trace");
    assert_has(&folder.refusal("tune", &[&program, "own_trace"]), &["its own cache trace"]);
    assert_eq!(folder.read("cache.trace"), alone);
}

#[test]
fn a_killed_program_is_recorded_up_to_its_last_access() {
    let (folder, program) = Folder::with_scenarios(&system_library());
    let status = folder.proftune("record --out killed", &[&program, "killed"]).output().unwrap().status;
    assert_eq!(status.code(), Some(128 + 9));
    let replay = folder.json("replay killed", &[]);
    assert_eq!(self_checks(&replay), ["unchecked"]);
    assert_eq!(finals(&replay), states(&folder.run(&[&program, "plain"])));
}

#[test]
fn a_signal_reaches_the_program_and_even_a_killed_proftune_leaves_a_recording() {
    let (folder, program) = Folder::with_scenarios(&system_library());
    for signal in [libc::SIGTERM, libc::SIGKILL] {
        let mut recorder = folder
            .proftune(&format!("record --out by{signal}"), &[&program, "waiting"])
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(recorder.stdout.take().unwrap()).lines();
        lines.next().unwrap().unwrap();
        // SAFETY: the process is this test's own.
        unsafe { libc::kill(recorder.id() as _, signal) };
        assert_eq!(recorder.wait().unwrap().code(), (signal == libc::SIGTERM).then_some(128 + signal));
        assert!(lines.next().is_none(), "the program has ended too");
        assert_eq!(finals(&folder.json(&format!("replay by{signal}"), &[])), states(&folder.run(&[&program, "plain"])));
    }
}

#[test]
fn running_out_of_space_costs_only_the_rest_of_the_recording() {
    let (folder, program) = Folder::with_scenarios(&system_library());
    let alone = folder.run(&[&program, "plain", "20000"]);
    let limited = |blocks: &str, out: &str| {
        let script = "ulimit -f $1 && exec \"$0\" record --out $2 -- \"$3\" plain 20000";
        let output = folder.command(&["sh", "-c", script, PROFTUNE, blocks, out, &program]).output().unwrap();
        assert_eq!((stdout(&output), output.status.code()), (alone.clone(), Some(0)), "{}", stderr(&output));
        assert_has(&stderr(&output), &["lack of space"]);
    };
    folder.json("record --out whole", &[&program, "plain", "20000"]);
    limited("8", "nothing");
    limited("300", "part");
    let [part, whole] = ["part", "whole"].map(|name| sum(&folder.json(&format!("replay {name}"), &[]), "accesses"));
    assert!(part > 1000 && part < whole);
    let is_called_partial = |name| {
        let tuning = folder.json(&format!("tune {name}"), &[]);
        tuning["advice"].as_array().unwrap().iter().any(|advice| advice["rule"] == "recording_partial")
    };
    assert_eq!(["part", "whole"].map(is_called_partial), [true, false]);
}

#[test]
fn settings_apply_even_with_no_temporary_folder() {
    let (folder, program) = Folder::with_scenarios(&system_library());
    folder.write("small.toml", fixed_size(50_000));
    let mut command = folder.proftune("run --config small.toml", &[&program, "plain"]);
    assert_eq!(states(&succeed(command.env("TMPDIR", "/no/such/folder")))[0]["max_size"], 50_000);
}

#[test]
fn files_written_under_the_recorder_hold_the_same() {
    let (folder, workload) = (Folder::new(), system_library().workload("annotations", 1));
    folder.run(&[&workload, "run", "alone.h5", "latest"]);
    folder.json("record --out recording", &[&workload, "run", "recorded.h5", "latest"]);
    assert_eq!(folder.run(&["h5diff", "alone.h5", "recorded.h5"]), "");
}

#[test]
fn h5py_is_recorded_and_keeps_its_exceptions() {
    let folder = Folder::new();
    let script = "
import h5py
try:
    h5py.File('absent.h5')
except FileNotFoundError:
    print('not found')
with h5py.File('new.h5', 'w') as file:
    for i in range(300):
        file.create_group(str(i)).attrs['i'] = i";
    assert_eq!(succeed(&mut folder.proftune("record --out python", &[&python(), "-c", script])), "not found\n");
    assert_eq!(self_checks(&folder.json("replay python", &[])), ["exact"]);
}

#[test]
fn the_recorder_loads_from_a_folder_with_a_space_and_repairs_a_damaged_copy() {
    let (folder, program) = Folder::with_scenarios(&system_library());
    for out in ["first", "second"] {
        succeed(
            folder.proftune(&format!("record --out {out}"), &[&program, "plain"]).env("PROFTUNE_CACHE_DIR", "my cache"),
        );
        assert_eq!(self_checks(&folder.json(&format!("replay {out}"), &[])), ["exact"]);
        folder.run(&["sh", "-c", "truncate -s 100 my\\ cache/*/*.so"]);
    }
}

#[test]
fn a_program_out_of_reach_is_told_why() {
    let folder = Folder::new();
    folder.write("idle.c", "int main(void) { return 0; }");
    folder.run(&["cc", "-static", "idle.c", "-o", "static"]);
    folder.run(&["h5cc", "-noshlib", &format!("{ROOT}/tests/programs/scenarios.c"), "-o", "built_in"]);
    assert_has(&folder.refusal("tune", &["true"]), &["true opened no HDF5 file"]);
    assert_has(&folder.refusal("tune", &["./static"]), &["statically linked"]);
    assert_has(
        &folder.refusal("tune", &["./built_in", "make"]),
        &["HDF5 linked statically", "-shlib", "open_trace_file"],
    );
    assert_has(&folder.refusal("tune", &["sh", "-c", "./built_in plain"]), &["built_in has HDF5 linked statically"]);
    // The note that names the program comes after one of a kind that is not known.
    let script =
        r#"for notes in "$PROFTUNE_SESSION"/*.notes; do printf '\310\003abc' >> "$notes"; done; ./built_in plain"#;
    assert_has(&folder.refusal("tune", &["sh", "-c", script]), &["built_in has HDF5 linked statically"]);
    assert_has(&folder.refusal("tune", &["sh", "-c", "exit 3"]), &["exited with status 3"]);
    assert_has(&folder.refusal("tune", &["./absent"]), &["cannot run ./absent"]);
    folder.write("none.toml", "");
    for options in ["record --out failed", "run --config none.toml"] {
        assert_eq!(folder.proftune(options, &["sh", "-c", "exit 3"]).output().unwrap().status.code(), Some(3));
    }
    assert_eq!(folder.proftune("tune", &[]).output().unwrap().status.code(), Some(2));
}
