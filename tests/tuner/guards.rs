//! Signals, disk space, permissions, and the place that the recorder is loaded from.

use super::account::*;
use crate::common::*;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::process::Stdio;

/// Prints each signal that it gets, and ends on the first real-time one.
const LISTENER: &str = "import signal
wanted = {int(number) for number in input().split()} | {signal.SIGRTMIN}
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
print('ready', flush=True)
while (number := signal.sigwait(wanted)) != signal.SIGRTMIN: print(int(number), flush=True)";

#[test]
fn each_signal_reaches_the_program_once_however_it_was_sent() {
    use libc::*;
    let (folder, signals) = (Folder::new(), [SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGXCPU, SIGALRM, SIGWINCH]);
    for subcommand in ["run --config /dev/null", "record --out recording", "tune"] {
        let mut command = folder.command(&["env", "--default-signal", PROFTUNE]);
        command.args(subcommand.split(' ')).args(["--", &python(), "-c", LISTENER]).process_group(0);
        let mut proftune = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let (id, mut lines) = (proftune.id() as pid_t, BufReader::new(proftune.stdout.take().unwrap()).lines());
        writeln!(proftune.stdin.as_ref().unwrap(), "{} {SIGUSR2}", signals.map(|signal| signal.to_string()).join(" "))
            .unwrap();
        assert_eq!(lines.next().unwrap().unwrap(), "ready");
        // A second copy would come before the answer to the next signal that proftune passes on.
        for (target, signal) in signals.into_iter().flat_map(|signal| [(-id, signal), (id, SIGUSR2), (id, signal)]) {
            // SAFETY: the process and its group are this test's own.
            unsafe { kill(target, signal) };
            assert_eq!(lines.next().unwrap().unwrap(), signal.to_string(), "{subcommand}");
        }
        // SAFETY: as above.
        unsafe { kill(id, SIGRTMIN()) };
        assert!(lines.next().is_none());
        proftune.wait().unwrap();
    }
}

#[test]
fn all_the_processes_of_a_job_keep_to_one_disk_limit() {
    let job =
        "for i in $(seq 120); do scenarios thrashing 1 > /dev/null; done; head -c 4000000 /dev/zero > ../beside/result";
    let on_small_disk =
        "mount -t tmpfs -o size=8m none ../beside && proftune record --out ../beside/recording -- sh -ec \"$JOB\"";
    let account = Account::new("full");
    let output =
        account.shell("unshare -rm sh -ec \"$ALL\"").env("ALL", on_small_disk).env("JOB", job).output().unwrap();
    assert!(output.status.success(), "{}", stderr(&output));
    assert_has(&stderr(&output), &["lack of space", " processes)"]);
}

#[test]
fn temporary_files_are_private_and_a_replaced_file_keeps_its_mode() {
    let account = Account::new("full");
    account.run("touch found.toml page.html; chmod 600 found.toml; chmod 664 page.html");
    let tune = format!("umask 0; {TUNE} --out found.toml --report page.html -- sh -ec \"$JOB\"");
    account.json(&tune, "[ -z \"$PROFTUNE_RECORD\" ] || stat -c %a $TMPDIR/* > modes; scenarios thrashing");
    assert_eq!(account.run("sort -u modes; stat -c %a found.toml page.html; test -s found.toml"), "700\n600\n664\n");
    assert_eq!(account.run("find ../home -mindepth 1 -perm /022"), "");
}

#[test]
fn settings_never_replace_data() {
    let account = Account::new("full");
    let files = "echo 'steps = 9' > input.toml; echo 1 2 3 > input.txt; ln -s data.h5 link.toml; touch kept.toml; chmod 400 kept.toml";
    let before = account.run(&format!("{files}; {FINGERPRINT}"));
    for name in ["data.h5", "link.toml", "input.toml", "input.txt", "kept.toml"] {
        for option in ["--out", "--report"] {
            let output = account.shell(&format!("{TUNE} {option} {name} -- touch ran")).output().unwrap();
            assert_has(&stderr(&output), &[name, "not replaced"]);
        }
    }
    assert_eq!(account.run(FINGERPRINT), before);
    let output = account
        .shell(&format!("{TUNE} --out made -- sh -c 'echo result > made; scenarios thrashing'"))
        .output()
        .unwrap();
    assert_eq!((output.status.code(), &*account.run("cat made")), (Some(1), "result\n"));
}

#[test]
fn the_recorder_is_loaded_only_from_where_no_one_else_can_write() {
    let account = Account::new("full");
    let run = "proftune run --config /dev/null -- sh -c 'echo $LD_PRELOAD; scenarios thrashing > /dev/null'";
    for (open, folder) in [("open", "open"), ("above", "above/own")] {
        let script = format!("mkdir -p {folder}; chmod 777 {open}; PROFTUNE_CACHE_DIR={folder} {run}");
        let output = account.shell(&script).output().unwrap();
        assert_has(&stderr(&output), &["anyone can change", &format!("{open}, so no code is loaded")]);
        assert_eq!(stdout(&output), "");
    }
    let usual = account.run(run);
    assert_eq!(account.run(&format!("chmod 666 {usual}{run}; stat -c %a {usual}")), format!("{usual}755\n"));
    for home in ["/nowhere", "$PWD/open"] {
        assert!(account.run(&format!("HOME={home} {run}")).starts_with(account.path("tmp").to_str().unwrap()));
    }
}
