//! Input with no end, and writes that are cut off. `scripts/stress` does the same at full size.

use crate::common::*;
use proftune::flow::{FlowProfile, FunctionProfile, Graph};
use proftune::profile::Trial;
use proftune::timers::Timers;
use std::fs;
use std::time::{Duration, Instant};

const HEADING: &str = "thread,event,metric,value\n";

/// Runs the command in 1.5 GiB and 20 seconds, and gives its status and all that it printed.
fn capped(folder: &Folder, arguments: &str) -> (Option<i32>, String) {
    let script = format!("ulimit -v 1572864; MALLOC_ARENA_MAX=2 exec timeout 20 \"$0\" {arguments}");
    let output = folder.command(&["sh", "-c", &script, PROFTUNE]).output().unwrap();
    (output.status.code(), stderr(&output) + &stdout(&output))
}

#[track_caller]
fn assert_refused(folder: &Folder, arguments: &str, words: &str) {
    let (status, said) = capped(folder, arguments);
    assert_eq!(status, Some(1), "{arguments}: {said:.300}");
    assert_has(&said, &[words]);
}

#[test]
fn an_item_with_no_end_is_refused_before_it_fills_the_memory() {
    let folder = Folder::new();
    let endless_list = b"\0P\0P\0K\0\0\0\x01\0\0\0\x01\0\0\0\0\x7f\xff\xff\xff";
    for (start, words) in [
        (HEADING.as_bytes(), "a row is over the limit of 16 MiB"),
        (b"<profile_xml>", "over the limit of 256 MiB"),
        (endless_list, "over the limit of 4194304 items"),
        (format!("[{{\"event\":\"{}", "x".repeat(17 << 20)).as_bytes(), "a row is over the limit of 16 MiB"),
    ] {
        folder.write("endless", start);
        fs::File::options().write(true).open(folder.path("endless")).unwrap().set_len(2 << 30).unwrap();
        assert_refused(&folder, "profile summary endless", words);
    }
}

#[test]
fn the_limit_is_on_each_row_and_not_on_their_sum() {
    let (folder, padding) = (Folder::new(), " ".repeat(1 << 20));
    let rows = |row: &dyn Fn(u32) -> String| Vec::from_iter((0..18).map(row));
    let json = rows(&|rank| format!(r#"{{"thread":{rank},"event":"f","metric":"TIME","value":1{padding}}}"#));
    for text in [
        HEADING.to_owned() + &rows(&|rank| format!("{rank},f,TIME,1{padding}\n")).concat(),
        format!("[{}]", json.join(",")),
    ] {
        folder.write("table", text);
        assert_eq!(folder.json("profile summary table", &[])["threads"], 18);
    }
}

#[test]
fn a_pipe_in_a_folder_is_not_waited_for() {
    let folder = Folder::new();
    folder.run(&["cp", "-r", &format!("{ROOT}/tests/stored/spool-1"), "in"]);
    folder.run(&["mkdir", "tau"]);
    folder.run(&["mkfifo", "tau/profile.0.0.0", "in/run.json", "in/a.gcno"]);
    assert_refused(&folder, "profile summary tau", "tau");
    assert_refused(&folder, "flow show in", "a.gcno: this is a pipe");
    assert_eq!(capped(&folder, "replay in").0, Some(0));
}

#[test]
fn small_input_cannot_ask_for_endless_work() {
    let folder = Folder::new();
    folder.write("sparse", HEADING.to_owned() + &String::from_iter((0..3000).map(|n| format!("{n},e{n},m{n},1\n"))));
    for format in ["tau", "ppk"] {
        assert_refused(&folder, &format!("profile convert sparse --to {format} --out dense"), "over the limit");
    }
    let (kind, typo) = ("k".repeat(400_000), "j".repeat(400_000));
    folder.write("rules", format!("[facts.{kind}]\n[[rule]]\nname = 'r'\nfor = {{ e = '{typo}' }}\nmessage = 'm'"));
    assert_refused(&folder, &format!("profile advise {ROOT}/examples/heat.profile --rules rules"), "no kind of fact");

    // Each of 60 records inherits all those before it.
    let mut spool = b"proftune spool\n\x01".to_vec();
    for _ in 0..60 {
        spool.extend([17, 1, b'a', spool.len() as u8 | 0x80, (spool.len() >> 7) as u8]);
    }
    folder.write("a", spool);
    assert_refused(&folder, "replay a", "damaged");
}

#[test]
fn a_size_with_too_many_digits_is_refused() {
    let sizes = ["184467440737095516159", "18446744073709551616", "18446744073709551615", "0000000000000000000001K"];
    assert_eq!(sizes.map(|text| proftune::units::parse_size(text).ok()), [None, None, Some(u64::MAX), Some(1024)]);
}

#[test]
fn a_kill_while_writing_leaves_the_older_file_and_nothing_else() {
    let folder = Folder::new();
    let mut random = fastrand::Rng::with_seed(9);
    let rows = (0..100_000).map(|n| format!("{},e{},TIME,{}\n", n / 100, n % 100, random.f64()));
    folder.write("table", HEADING.to_owned() + &String::from_iter(rows));
    fs::create_dir(folder.path("out")).unwrap();
    let older = "{\"format\":1,\"rows\":[]}";
    folder.write("out/result", older);
    let out = folder.path("out").canonicalize().unwrap();
    let mut writer = folder.proftune("profile convert table --to json --out out/result", &[]).spawn().unwrap();
    let descriptors = format!("/proc/{}/fd", writer.id());
    let is_draft = |entry: fs::DirEntry| fs::read_link(entry.path()).is_ok_and(|file| file.starts_with(&out));
    let start = Instant::now();
    while !fs::read_dir(&descriptors).unwrap().flatten().any(is_draft) {
        assert!(start.elapsed() < Duration::from_secs(20), "it was never seen writing");
    }
    writer.kill().unwrap();
    writer.wait().unwrap();
    assert_eq!(folder.read("out/result"), older);
    let has_unnamed_files =
        folder.command(&[&python(), "-c", "import os; os.open('.', os.O_TMPFILE | os.O_RDWR)"]).status();
    assert_eq!(fs::read_dir(out).unwrap().count(), if has_unnamed_files.unwrap().success() { 1 } else { 2 });
}

#[test]
fn a_signal_while_writing_a_folder_leaves_no_draft() {
    let folder = Folder::new();
    folder.write("table", HEADING.to_owned() + &String::from_iter((0..50_000).map(|n| format!("{n},f,TIME,1\n"))));
    fs::create_dir(folder.path("out")).unwrap();
    let mut writer = folder.proftune("profile convert table --to tau --out out/result", &[]).spawn().unwrap();
    while fs::read_dir(folder.path("out")).unwrap().next().is_none() {
        assert!(writer.try_wait().unwrap().is_none(), "it was never seen writing");
    }
    folder.run(&["sh", "-c", &format!("kill -TERM {}", writer.id())]);
    assert!(!writer.wait().unwrap().success());
    assert_eq!(fs::read_dir(folder.path("out")).unwrap().count(), 0);
}

/// Raises the limit on memory until the command succeeds. Below that it must say so, and never abort.
#[track_caller]
fn assert_fails_cleanly_until_it_fits(folder: &Folder, arguments: &str) {
    let run = |mebibytes: u32, arguments: &str| {
        let script =
            format!("ulimit -c 0; ulimit -v {}; exec timeout 60 \"$0\" {arguments} >/dev/null", mebibytes << 10);
        folder.command(&["sh", "-c", &script, PROFTUNE]).output().unwrap()
    };
    let least = (8..).step_by(4).find(|&mebibytes| run(mebibytes, "--version").status.success()).unwrap() + 4;
    let limits = std::iter::successors(Some(least), |mebibytes| Some(mebibytes * 5 / 4));
    for (step, mebibytes) in limits.take_while(|&mebibytes| mebibytes < 2000).enumerate() {
        let output = run(mebibytes, arguments);
        if output.status.success() {
            return assert!(step >= 2, "{arguments} fits in {mebibytes} MiB, which tests nothing");
        }
        assert_eq!(output.status.code(), Some(1), "{arguments} in {mebibytes} MiB: {}", stderr(&output));
        assert_has(&stderr(&output), &["memory"]);
    }
    panic!("{arguments} never fits");
}

#[test]
fn a_profile_that_does_not_fit_in_memory_is_an_error() {
    let folder = Folder::new();
    let rows = (0..300_000).map(|n| format!("{},e{},TIME,{}\n", n / 300, n % 300, n % 977));
    folder.write("dense", HEADING.to_owned() + &String::from_iter(rows));
    folder.write("wide", HEADING.to_owned() + &String::from_iter((0..20_000).map(|n| format!("{n},e{n},TIME,{n}\n"))));
    folder.json("profile convert wide --to ppk --out wide.ppk", &[]);
    let commands = [
        "stats wide.ppk --json",
        "compare wide wide --csv",
        "convert wide --to folded --out stacks.folded",
        "summary dense",
        "correlate dense",
        "advise wide",
        "report wide --out page.html",
    ];
    for arguments in sweep(3, commands) {
        assert_fails_cleanly_until_it_fits(&folder, &format!("profile {arguments}"));
    }
}

#[test]
fn a_recording_or_a_flow_profile_that_does_not_fit_in_memory_is_an_error() {
    let folder = Folder::new();
    let stored = fs::read_to_string(format!("{ROOT}/tests/stored/hdf5-1.trace")).unwrap();
    let entries = (1..300_000).map(|n| format!("H5AC_insert_entry {:#x} 0 0x0 64 0\n", n * 64));
    folder.write("trace", String::from_iter(stored.split_inclusive('\n').take(2).map(String::from).chain(entries)));
    assert_fails_cleanly_until_it_fits(&folder, "replay trace");

    let mut profile = FlowProfile::default();
    for number in 0..2000 {
        let graph = Graph::new(50, (1..50).map(|block| (block - 1, block))).unwrap();
        profile.add(FunctionProfile::new(format!("f{number}"), graph)).unwrap();
    }
    profile.write(folder.path("large.flow")).unwrap();
    assert_fails_cleanly_until_it_fits(&folder, "flow show large.flow --json");
}

#[test]
fn a_timer_for_each_rank_takes_memory_by_the_values() {
    // A value for each rank and timer would take 3.2 GB.
    let (folder, ranks) = (Folder::new(), 20_000);
    let rows = (0..ranks).map(|n| format!("{n},main,TIME,{}\n{n},write {n},TIME,{}\n", 1000 + n % 17, n + 1));
    folder.write("table", HEADING.to_owned() + &String::from_iter(rows));
    for arguments in sweep(2, ["advise", "correlate", "report --out page.html", "correlate --baseline main --spearman"])
    {
        let (status, said) = capped(&folder, &format!("profile {arguments} table"));
        assert_eq!(status, Some(0), "{arguments}: {said:.300}");
    }
    let found = folder.json("profile correlate table --exclude main", &[]);
    assert_eq!(found["pairs_tested"], ranks * (ranks - 1) / 2);
    assert!((found["pairs"][0]["correlation"].as_f64().unwrap() * (ranks - 1) as f64 + 1.0).abs() < 1e-9);
}

#[test]
fn runs_with_timers_of_their_own_are_compared_in_memory_by_the_values() {
    // A value for each run and timer would take 640 MB.
    let folder = Folder::new();
    fs::create_dir(folder.path("runs")).unwrap();
    for run in 0..1000 {
        let rows = (0..16).map(|step| format!("0,write job{run}_{step},TIME,{}\n", run * 16 + step));
        folder.write(&format!("runs/{run}.csv"), HEADING.to_owned() + &String::from_iter(rows));
    }
    let script = "ulimit -v 262144; exec \"$0\" profile compare runs/0.csv runs --json --top 1";
    let found: serde_json::Value = folder.run(&["sh", "-c", script, PROFTUNE]).parse().unwrap();
    assert_eq!(found["events"][0]["event"], "write job999_15");
    assert!((found["events"][0]["after"].as_f64().unwrap() - 15.999).abs() < 1e-9);
}

#[test]
fn a_recording_of_part_of_a_run_says_so_to_every_reader() {
    let folder = Folder::new();
    folder.run(&["cp", "-r", &format!("{ROOT}/tests/stored/recording-1"), "part"]);
    for (summary, words) in [
        (Some(r#"{"format": 1, "cut_short": true}"#), "stopped before the program did"),
        (Some(r#"{"format": 1, "exit_status": 130}"#), "ended with status 130"),
        (None, "was never finished"),
    ] {
        match summary {
            Some(summary) => folder.write("part/run.json", summary),
            None => fs::remove_file(folder.path("part/run.json")).unwrap(),
        }
        for command in ["replay", "tune", "profile summary"] {
            assert_has(&capped(&folder, &format!("{command} part")).1, &[words, "only part"]);
            assert_has(&folder.json(&format!("{command} part"), &[]).to_string(), &[words]);
        }
    }
}

#[test]
fn timers_that_could_not_finish_writing_say_so_until_they_do() {
    let (folder, timers) = (Folder::new(), Timers::new("all", &Default::default()).unwrap());
    let warnings = || {
        let trial = Trial::open(folder.path(""), &Default::default(), &mut proftune::progress::ignore).unwrap();
        trial.warnings().concat()
    };
    std::thread::scope(|scope| scope.spawn(|| drop(timers.timer("f").unwrap().scope())).join().unwrap());
    let own = timers.snapshot().trial().threads().to_vec();
    timers.write(folder.path("")).unwrap();
    let obstacle = folder.path(&format!("profile.{}", own[1]));
    fs::remove_file(&obstacle).and_then(|()| fs::create_dir(&obstacle)).unwrap();
    timers.write(folder.path("")).unwrap_err();
    assert_has(&warnings(), &["did not finish writing"]);
    fs::remove_dir(obstacle).unwrap();
    timers.write(folder.path("")).unwrap();
    let mut names = Vec::from_iter(fs::read_dir(folder.path("")).unwrap().map(|entry| entry.unwrap().file_name()));
    names.retain(|name| name != ".runs");
    assert_eq!((warnings(), names.len()), (String::new(), 2));
}
