//! After `tune`, the files are as one plain run would have left them. A twin account has that plain run.

use super::account::*;
use super::{message, rules};
use crate::common::*;
use serde_json::Value;
use std::net::TcpListener;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Stdio;

const FILES: &str = "
    for name in appended replaced removed moved edited locked ../beside/log; do echo $name > $name; done
    for name in folder rotated pruned; do mkdir -p $name/inner; echo $name > $name/inner/file; done
    ln -s appended link; mkdir queue; touch queue/1 queue/2 queue/3";
const CHANGES: &str = "
    echo more >> link; echo new > replaced; rm removed; mv moved ../beside; sed -i s/ed/ing/ edited; chmod 400 locked
    mv folder renamed; mv rotated rotated.1; mkdir rotated; rm -r pruned; ln -sf replaced link; echo more >> ../beside/log
    mkdir -p made/deep; cp data.h5 made/deep; rm \"$(ls queue/* | head -1)\"; draft=$(mktemp); rm $draft
    scenarios appending; rm log.h5; scenarios thrashing";

fn verdict(tuning: &Value) -> &str {
    tuning["verified"]["verdict"].as_str().unwrap_or_else(|| panic!("{:#}", tuning["advice"]))
}

#[track_caller]
fn assert_predicted(tuning: &Value, reason: &[&str]) {
    assert!(tuning["verified"].is_null() && tuning["recommended"] != tuning["baseline"], "{tuning}");
    assert_has(message(tuning, "not_rerun"), reason);
}

/// Two accounts with the same files, and the job made to fail unless it starts from those.
fn twins(kernel: &'static str, files: &str, job: &str) -> (Account, Account, String) {
    let [tuned, plain] = [(); 2].map(|()| Account::new(kernel));
    plain.run(&format!("cp {} .", tuned.path("job/data.h5").display()));
    let [before, _] = [&tuned, &plain].map(|account| account.run(&format!("{files}\n{FINGERPRINT}")));
    plain.run(job);
    (tuned, plain, format!("[ \"$({FINGERPRINT})\" = '{}' ]\n{job}", before.trim()))
}

#[test]
fn every_kind_of_change_is_made_once_and_each_rerun_starts_from_the_first_state() {
    for kernel in KERNELS {
        let (tuned, plain, job) = twins(kernel, FILES, CHANGES);
        let tuning = tuned.tune("", &job);
        match kernel {
            "full" => assert_eq!(verdict(&tuning), "faster"),
            _ => assert_predicted(&tuning, &["sandbox for its files cannot be made", "it changes", "--prepare"]),
        }
        assert_eq!(tuned.run(FINGERPRINT), plain.run(FINGERPRINT));
        assert!(!tuned.has_temporary_files());
    }
}

#[test]
fn the_changes_of_a_program_that_cannot_be_watched_are_undone_too() {
    let unseen = compile("tests/programs/unseen.c", &["-static".into()]);
    for kernel in KERNELS {
        let account = Account::new(kernel);
        account.add_program("unseen", &unseen);
        account.run("echo old > log; touch input");
        let tuning = account.tune("", "[ $(cat log) = old ]; unseen log input; scenarios thrashing");
        match kernel {
            "full" => assert_eq!(verdict(&tuning), "faster"),
            _ => assert_predicted(&tuning, &["it changes"]),
        }
        assert_eq!(account.run("ls; cat log"), "data.h5\nlog\nold\nunseen\n");

        // Beyond the working folder nothing was saved, and nothing can be written.
        account.run("touch ../beside/input");
        let tuning = account
            .tune("", "unseen ../beside/log ../beside/input || true; scenarios thrashing; test ! -e ../beside/input");
        assert_eq!(account.run("cat ../beside/log"), "unseen\n");
        if kernel != "full" {
            assert_predicted(&tuning, &["unseen changes cannot be seen"]);
        }
    }
}

#[test]
fn a_reader_is_rerun_on_any_kernel_with_the_same_input_from_a_file_or_a_pipe() {
    let job = "[ \"$(head -c 588895 | cksum)\" = \"$(seq 100000 | cksum)\" ]; draft=$(mktemp); rm $draft; scenarios thrashing";
    for kernel in KERNELS {
        let account = Account::new(kernel);
        account.run("(echo first; seq 100000; echo last) > ../beside/input");
        let between = format!("{{ read word; {TUNE} -- sh -ec \"$JOB\"; cat > ../beside/rest; }}");
        for command in [format!("{between} < ../beside/input"), format!("cat ../beside/input | {between}")] {
            assert_eq!(verdict(&account.json(&command, job)), "faster");
            assert_eq!(account.run("cat ../beside/rest"), "last\n");
        }
    }
}

#[test]
fn a_file_that_is_made_and_removed_in_the_working_folder_is_a_change() {
    let tuning = Account::new("bare").tune("", "touch lock; scenarios thrashing; rm lock");
    assert_predicted(&tuning, &["it changes", "/job/lock"]);
}

#[test]
fn prepare_allows_reruns_in_place_and_the_last_files_are_those_of_the_program_as_it_is() {
    for kernel in KERNELS {
        let account = Account::new(kernel);
        let tuning = account.tune("--prepare 'rm -f log'", "test ! -e log; scenarios thrashing; echo once >> log");
        assert_eq!((verdict(&tuning), &*account.run("cat log")), ("faster", "once\n"));
        let tuning = account.tune("--prepare true", "scenarios telling > told");
        assert_has(message(&tuning, "output_changed"), &["/job/told"]);
        assert_eq!(account.run("cat told"), account.run("scenarios telling"));
    }
    let output =
        Account::new("full").shell(&format!("{TUNE} --prepare false -- scenarios thrashing")).output().unwrap();
    assert_has(&stderr(&output), &["command of --prepare exited with status 1"]);
}

#[test]
fn a_server_and_a_named_pipe_are_used_once() {
    let (account, server) = (Account::new("full"), TcpListener::bind("127.0.0.1:0").unwrap());
    let address = server.local_addr().unwrap();
    let job = format!("bash -c 'echo row > /dev/tcp/127.0.0.1/{}'; scenarios thrashing", address.port());
    assert_predicted(&account.tune("", &job), &[&format!("talked to a server at {address}")]);
    server.set_nonblocking(true).unwrap();
    assert_eq!(server.incoming().map_while(Result::ok).count(), 1);

    let command = format!("mkfifo feed; echo item > feed & {TUNE} -- sh -ec \"$JOB\"");
    assert_predicted(&account.json(&command, "read item < feed; scenarios thrashing"), &["used the pipe", "feed"]);
}

/// On another host, no watcher answers to the name that a process is given.
#[test]
fn a_job_with_processes_elsewhere_is_rerun_only_if_they_change_nothing() {
    let (account, elsewhere) = (Account::new("full"), "PROFTUNE_WATCH=elsewhere");
    assert_eq!(verdict(&account.tune("", &format!("{elsewhere} scenarios thrashing"))), "faster");
    let tuning = account.tune("", &format!("{elsewhere} sh -c 'echo row >> ../beside/log; scenarios thrashing'"));
    assert_predicted(&tuning, &["on other hosts or in containers", "may change files"]);
    assert_eq!(account.run("cat ../beside/log"), "row\n");
}

#[test]
fn what_a_process_does_after_the_program_has_ended_is_done_once() {
    for (kernel, seconds) in [("full", 0.2), ("bare", 0.2), ("bare", 2.0)] {
        let account = Account::new(kernel);
        account.tune(
            "",
            &format!("scenarios thrashing; (sleep {seconds}; echo done >> ../beside/log) > /dev/null 2>&1 &"),
        );
        wait_until(|| account.processes().is_empty());
        assert_eq!(account.run("cat ../beside/log"), "done\n");
    }
}

#[test]
fn reruns_get_each_input_in_the_form_that_the_first_run_did() {
    let job = "[ -p /dev/stdin ]; [ $(dd bs=20000 count=1 status=none | wc -c) = 13893 ]; [ $(cat <&3) = 2 ]; scenarios thrashing";
    for kernel in KERNELS {
        let command =
            format!("seq 2 > two; exec 3< two; read one <&3; bash -c '{TUNE} -- sh -ec \"$JOB\" <<< $(seq 3000)'");
        assert_eq!(verdict(&Account::new(kernel).json(&command, job)), "faster");
    }
    let account = Account::new("full");
    account
        .json(&format!("echo a > log; {TUNE} -- sh -ec \"$JOB\" < log"), "echo b >> /dev/stdin; scenarios thrashing");
    assert_eq!(account.run("cat log"), "a\nb\n");
    account.run("ln log twin");
    assert_eq!(verdict(&account.tune("", "[ $(wc -l < twin) = 2 ]; echo c >> log; scenarios thrashing")), "faster");
}

#[test]
fn a_program_that_was_answered_at_a_terminal_is_not_rerun() {
    let account = Account::new("bare");
    let job = "read answer || true; [ \"$answer\" = no ] || echo lost > data; scenarios thrashing";
    let command =
        format!("echo no | script -qec '{TUNE} -- sh -ec \"$JOB\" > ../tuning' /dev/null > /dev/null; cat ../tuning");
    assert_predicted(&account.json(&command, job), &["typed at a terminal"]);
    assert_eq!(account.run("ls"), "data.h5\n");
    assert_eq!(verdict(&account.json(&command, "scenarios thrashing")), "faster");
}

#[test]
fn the_first_results_come_back_if_a_prepared_rerun_fails() {
    for kernel in KERNELS {
        let account = Account::new(kernel);
        let job = "scenarios thrashing; mkdir out; echo half > out/result; [ -n \"$PROFTUNE_RECORD\" ]; echo whole >> out/result";
        assert_predicted(&account.tune("--prepare 'rm -rf out'", job), &["exited with status 1"]);
        assert_eq!(account.run("ls -A out; cat out/result"), "result\nhalf\nwhole\n");
    }
}

#[test]
fn an_inherited_descriptor_gets_the_output_of_one_run() {
    for kernel in KERNELS {
        let account = Account::new(kernel);
        let tuning = account.json(&format!("{TUNE} -- sh -ec \"$JOB\" 3>> log"), "echo once >&3; scenarios thrashing");
        assert_eq!((verdict(&tuning), &*account.run("cat log")), ("faster", "once\n"));
    }
}

/// A rerun is the run that records nothing.
const PAUSE_IN_RERUN: &str = "[ -n \"$PROFTUNE_RECORD\" ] || sleep";

#[test]
fn a_signal_during_a_rerun_leaves_no_trace() {
    let writer = |seconds| {
        format!("echo half > result; {PAUSE_IN_RERUN} {seconds}; seq 300000; scenarios thrashing; echo whole >> result")
    };
    let reader = format!("trap 'echo checkpoint > result' TERM INT HUP; {PAUSE_IN_RERUN} 600; scenarios thrashing");
    let cases = [
        ("full", "", writer(600), "half\nwhole\n"),
        ("bare", "", reader, ""),
        ("bare", "--prepare 'rm result'", writer(1), "half\nwhole\n"),
    ];
    for (kernel, options, job, result) in cases {
        for signal in [libc::SIGINT, libc::SIGKILL] {
            let account = Account::new(kernel);
            account.run("touch result");
            let mut command = account.shell(&format!("exec env --default-signal {TUNE} {options} -- sh -ec \"$JOB\""));
            command.env("JOB", &job).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
            let mut tune = command.spawn().unwrap();
            wait_until(|| account.processes().iter().any(|words| words.starts_with("sleep")));
            // SAFETY: the group is this test's own.
            unsafe { libc::killpg(tune.id() as _, signal) };
            assert_eq!(tune.wait().unwrap().signal(), Some(signal));
            wait_until(|| account.processes().is_empty() && !account.has_temporary_files());
            assert_eq!(
                account.run("ls; cat result"),
                format!("data.h5\nresult\n{result}"),
                "{kernel} {options} {signal}"
            );
        }
    }
}

#[test]
fn a_result_that_differs_rules_the_settings_out_and_a_time_stamp_does_not() {
    let account = Account::new("full");
    let into_hdf5 = "scenarios telling | cksum | cut -c1-6 > $TMPDIR/sum; rm -f out.h5
        h5import $TMPDIR/sum -dims 1 -path sum -type TEXTIN -size 32 -o out.h5; rm $TMPDIR/sum";
    for (job, part) in
        [("scenarios telling", "of stdout"), ("scenarios telling > out", "/job/out"), (into_hdf5, "/sum in")]
    {
        let tuning = account.tune("", &format!("date +%N; {job}"));
        assert_eq!((verdict(&tuning), &tuning["recommended"]), ("no_gain", &tuning["baseline"]));
        assert_has(message(&tuning, "output_changed"), &[part]);
    }
    assert_eq!(
        verdict(&account.tune("", "date +%N; date +%N > out; touch $(date +%N); scenarios thrashing")),
        "faster"
    );
}

#[test]
fn nothing_that_reruns_print_is_stored() {
    let command = format!("ulimit -f 8000; {TUNE} -- sh -ec \"$JOB\" 2> /dev/null");
    let job = "head -c 20000000 /dev/zero; head -c 20000000 /dev/zero >&2; scenarios thrashing";
    assert_eq!(verdict(&Account::new("full").json(&command, job)), "faster");
}

#[test]
fn what_cannot_be_saved_or_repeated_gives_the_prediction() {
    let account = Account::new("full");
    account.run("head -c 20000000 /dev/zero > large");
    let tuning = account.json(&format!("ulimit -f 8000; {TUNE} -- sh -ec \"$JOB\""), "rm large; scenarios thrashing");
    assert_predicted(&tuning, &["large could not be saved", "ulimit -f"]);
    for (in_rerun, reason) in
        [("exit 0", "opened no HDF5 file"), ("exec scenarios thrashing 1", "did less work"), ("exit 3", "status 3")]
    {
        assert_predicted(
            &account.tune("", &format!("[ -n \"$PROFTUNE_RECORD\" ] || {in_rerun}; scenarios thrashing")),
            &[reason],
        );
    }
    let tuning = account.tune("--budget 1ms", "scenarios thrashing");
    assert_predicted(&tuning, &["budget leaves no time", "more time with --budget"]);
}

#[test]
fn with_no_candidate_there_is_no_rerun() {
    let account = Account::new("bare");
    let tuning = account.tune("--prepare true", "echo run >> tally; scenarios appending");
    assert_eq!((verdict(&tuning), rules(&tuning)), ("no_gain", vec!["cache_already_right"]));
    assert_eq!((&tuning["verified"]["runs"], &*account.run("cat tally")), (&0.into(), "run\n"));
}
