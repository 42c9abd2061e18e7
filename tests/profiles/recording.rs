//! `profile record`, on the real perf.

use super::judged::{sampled, totals};
use super::*;
use crate::common::{PROFTUNE, ROOT, assert_has, package_flags, stderr, stdout, succeed};
use serde_json::Value;

const MPIRUN: [&str; 10] =
    ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader", "--map-by", "node", "-n", "4"];

/// Root gives up its capabilities, so the kernel treats it as it does any user.
fn unprivileged() -> &'static [&'static str] {
    // SAFETY: it touches no memory.
    if unsafe { libc::geteuid() } == 0 { &["setpriv", "--bounding-set=-all", "--inh-caps=-all"] } else { &[] }
}

fn record(folder: &Folder, before: &[&str], out: &str, program: &[&str]) -> Trial {
    folder.run(&[before, &[PROFTUNE, "profile", "record", "--out", out, "--"], program].concat());
    open(folder.path(out))
}

/// Other tests can keep the program from a processor.
fn advice(folder: &Folder, run: &str) -> Vec<Value> {
    let all = folder.json(&format!("profile advise {run}"), &[])["advice"].as_array().unwrap().clone();
    all.into_iter().filter(|advice| advice["rule"] != "off_processor").collect()
}

#[track_caller]
fn assert_near(microseconds: f64, milliseconds: f64) {
    assert!((microseconds / 1e3 / milliseconds - 1.0).abs() < 0.2, "{microseconds} µs for {milliseconds} ms");
}

#[test]
fn it_finds_the_stacks_threads_and_children_of_an_optimised_program() {
    let folder = Folder::new();
    folder.run(&["cp", &sampled(&[]), "app"]);
    for (out, before) in [("own", &[][..]), ("unprivileged", unprivileged())] {
        let trial = record(&folder, before, out, &["./app", "family", "200"]);
        let found = totals(&trial, "TIME");
        for (routine, milliseconds) in
            [("heavy", 600.0), ("light", 200.0), ("solve", 800.0), ("main", 1000.0), ("in_thread", 400.0)]
        {
            assert_near(found[routine][1], milliseconds);
        }
        assert_eq!((trial.threads().len(), trial.warnings()), (3, &[][..]));
        assert!(trial.events().iter().any(|event| event.name().ends_with("main => solve => heavy")));
    }
    std::fs::remove_file(folder.path("app")).unwrap();
    assert_eq!(open(folder.path("own")).event("heavy").unwrap().location().unwrap().line, 33);
    assert_has(&folder.refusal("profile record --out own", &["touch", "ran"]), &["own", "not empty"]);
    assert_has(
        &folder.refusal("profile convert unprivileged --to pprof --out own/profile.pb.gz", &[]),
        &["not replaced"],
    );
    assert!(!folder.path("ran").exists());
}

#[test]
fn the_commands_of_a_script_add_up_and_are_no_imbalance() {
    let folder = Folder::new();
    let trial = record(&folder, &[], "run", &["sh", "-c", "\"$0\" split 25; \"$0\" split 100; true", &sampled(&[])]);
    assert_eq!((trial.threads().len(), advice(&folder, "run")), (1, vec![]));
    assert_near(totals(&trial, "TIME")["solve"][1], 500.0);
}

#[test]
fn no_event_counts_twice_and_many_small_writes_are_named() {
    let folder = Folder::new();
    folder.json("profile record --out run --event cpu-clock,cycles --event page-faults", &[&sampled(&[])]);
    assert_near(totals(&open(folder.path("run")), "TIME")["solve"][1], 400.0);
    record(&folder, unprivileged(), "writes", &["dd", "if=/dev/zero", "of=out", "bs=1", "count=500000"]);
    assert_has(&format!("{:?}", advice(&folder, "writes")), &["system_time"]);
}

#[test]
fn a_run_that_mostly_sleeps_is_said_to() {
    let folder = Folder::new();
    record(&folder, &[], "run", &["sh", "-c", "\"$0\" split 10; sleep 1", &sampled(&[])]);
    assert_eq!(folder.json("profile advise run", &[])["advice"][0]["rule"], "off_processor");
    folder.json("profile record --rate 1 --out short", &["true"]);
    assert_has(&folder.json("profile summary short", &[])["warnings"].to_string(), &["before its first sample"]);
}

#[test]
fn the_program_keeps_its_input_output_environment_and_status() {
    let folder = Folder::new();
    folder.write("input", "typed");
    let script = "cat; echo \" $PATH\"; ls /proc/self/fd; echo said >&2; \"$0\" split 10; exit 7";
    let run = |before: &[&str]| {
        let mut command = folder.command(&[before, &["sh", "-c", script, &sampled(&[])]].concat());
        command.stdin(std::fs::File::open(folder.path("input")).unwrap()).output().unwrap()
    };
    let (plain, recorded) = (run(&[]), run(&[PROFTUNE, "profile", "record", "--out", "run", "--"]));
    assert_eq!((recorded.status.code(), stdout(&recorded)), (Some(7), stdout(&plain)));
    assert!(stderr(&recorded).starts_with("said\n") && open(folder.path("run")).event("heavy").is_some());
    let killed = folder
        .proftune("profile record --out killed", &["sh", "-c", "\"$0\" split 10; kill -9 $$", &sampled(&[])])
        .output();
    assert_eq!(killed.unwrap().status.code(), Some(137));
    assert!(open(folder.path("killed")).event("heavy").is_some());
}

#[test]
fn it_says_what_to_install_or_set_and_runs_nothing() {
    let folder = Folder::new();
    let refusal = |path: &str, options: &str| {
        let output = folder
            .proftune(&format!("profile record --out run {options}"), &["/bin/touch", "ran"])
            .env("PATH", path)
            .output();
        assert!(!folder.path("ran").exists());
        stderr(&output.unwrap())
    };
    assert_has(&refusal("/nowhere", ""), &["perf", "apt install linux-perf"]);
    assert_has(&refusal("/usr/bin:/bin", "--event no-such-event"), &["no-such-event", "perf list"]);
    assert_has(&refusal("/usr/bin:/bin", "--rate 0"), &["--rate must be from 1"]);
    // The real perf is told that it has no permission.
    let denied =
        ["strace", "-fo", "/dev/null", "-e", "trace=perf_event_open", "-e", "inject=perf_event_open:error=EACCES"];
    let output = folder
        .command(&[&denied[..], &[PROFTUNE, "profile", "record", "--out", "run", "--", "true"]].concat())
        .output();
    assert_has(&stderr(&output.unwrap()), &["perf cannot sample here", "kernel.perf_event_paranoid"]);
    assert_has(&folder.refusal("profile record --out run", &["./absent"]), &["cannot start ./absent"]);
}

#[test]
fn page_faults_are_named_and_their_cure_removes_them() {
    let (folder, program) = (Folder::new(), sampled(&[]));
    let faults = |trial: &Trial| totals(trial, "page-faults").values().map(|[own, _]| own).sum::<f64>();
    for (out, before) in [("own", &[][..]), ("unprivileged", unprivileged())] {
        // Each of 50 rounds touches 10,240 pages, unless the kernel gives huge ones.
        let trial = record(&folder, before, out, &[&program, "reallocating"]);
        assert!((faults(&trial) / 512e3 - 1.0).abs() < 0.05, "{}", faults(&trial));
        let first = &advice(&folder, out)[0];
        assert_eq!([&first["rule"], &first["subject"]], ["page_faults", "use_arrays"]);
    }
    let message = advice(&folder, "own")[0]["message"].as_str().unwrap().to_owned();
    assert_has(&message, &["MALLOC_TRIM_THRESHOLD_=", "MALLOC_MMAP_THRESHOLD_="]);
    let cure = format!("{}; exec \"$0\" reallocating", message.lines().last().unwrap());
    assert!(faults(&record(&folder, &[], "cured", &["sh", "-c", &cure, &program])) < 15e3);
    record(&folder, &[], "healthy", &[&program, "reusing", "2000"]);
    assert_eq!(advice(&folder, "healthy"), [] as [Value; 0]);
}

#[test]
#[ignore = "needs Open MPI"]
fn the_imbalanced_routine_is_found_before_or_after_mpirun() {
    let flags = package_flags("ompi-c");
    let program = sampled(&Vec::from_iter(flags.iter().map(String::as_str).chain(["-DWITH_MPI"])));
    let (folder, job) = (Folder::new(), [&*program, "uneven"]);
    let inside = [&["sh", "-c", "\"$@\"", "sh"], &MPIRUN[..], &job].concat();
    let runs =
        [("after", &MPIRUN[..], &job[..]), ("before", &[], &[&MPIRUN[..], &job].concat()), ("script", &[], &inside)];
    for (out, before, program) in runs {
        let trial = record(&folder, before, out, program);
        assert_eq!(trial.threads().last().unwrap().node, 3, "{out}");
        assert_eq!(trial.event("MPI_Barrier").unwrap().groups(), ["MPI"]);
        let advice = advice(&folder, out);
        let found =
            advice.iter().find(|advice| advice["rule"] == "load_imbalance").unwrap_or_else(|| panic!("{advice:?}"));
        assert_eq!(found["subject"], "heavy", "{out}");
        assert!(out == "script" || found["message"].as_str().unwrap().contains(" 2"), "{found}");
    }
    std::fs::remove_file(folder.path("before/rank-1.pb.gz")).unwrap();
    assert_has(&open(folder.path("before")).warnings().join(" "), &["only 3 of the job's 4 ranks"]);
}

#[test]
#[ignore = "needs Python 3.12 and later"]
fn pythons_functions_are_named() {
    let (pythons, script) =
        (std::env::var("PROFTUNE_TEST_PYTHONS").unwrap(), format!("{ROOT}/tests/programs/recursive.py"));
    let newer = Vec::from_iter(
        pythons.split(':').filter(|python| (12..20).any(|minor| python.contains(&format!("-3.{minor}/")))),
    );
    assert!(newer.len() >= 3);
    for python in newer {
        let folder = Folder::new();
        let trial = record(&folder, &[], "run", &[python, &script, "200"]);
        let found = totals(&trial, "TIME");
        assert!(found["fibonacci"][0] > 0.3 * found["solve"][1], "{python}: {found:?}");
        assert!(
            found["solve"][1] >= found["fibonacci"][1] + 0.9 * found["Grid.__init__.<locals>.<genexpr>"][1],
            "{python}: {found:?}"
        );
        assert_eq!(trial.event("solve").unwrap().location().unwrap().file, script);
        succeed(&mut folder.command(&[python, "-m", "cProfile", "-o", "timed", &script, "20"]));
        let rows = folder.json("profile compare timed run", &[]);
        let row = rows["events"].as_array().unwrap().iter().find(|row| row["event"] == "fibonacci").unwrap().clone();
        assert!(row["before"].is_number() && row["after"].is_number(), "{row}");
    }
}
