//! Parallel HDF5 under Open MPI, with all ranks on this host.

use super::{message, number, replay_of_unchanged_writer, rules};
use crate::common::*;
use serde_json::{Value, json};

const MPIRUN: [&str; 5] = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "4"];

fn parallel() -> String {
    compile("tests/programs/parallel.c", &[package_flags("hdf5-openmpi"), package_flags("ompi-c")].concat())
}

fn with_data() -> (Folder, String) {
    let (folder, program) = (Folder::new(), parallel());
    folder.run(&[&MPIRUN[..], &[&program, "write", "data.h5"]].concat());
    (folder, program)
}

fn ranks(replay: &Value) -> Vec<u64> {
    let mut ranks =
        Vec::from_iter(replay["files"].as_array().unwrap().iter().map(|file| file["rank"].as_u64().unwrap()));
    ranks.sort_unstable();
    ranks
}

#[test]
fn a_reader_is_exact_and_is_tuned_end_to_end() {
    let (folder, program) = with_data();
    let tuning =
        folder.json("tune --read-latency 1ms --runs 2", &[&MPIRUN[..], &[&program, "read", "data.h5"]].concat());
    assert_eq!((&tuning["self_check"], rules(&tuning)), (&json!("exact"), vec!["cache_too_small"]));
    let saved = |figures: &Value| number(&figures["baseline"]["reads"]) - number(&figures["recommended"]["reads"]);
    assert!(saved(&tuning) > 10_000.0 && (saved(&tuning["verified"]) / saved(&tuning) - 1.0).abs() < 0.01, "{tuning}");
}

#[test]
fn a_writer_makes_the_same_file_and_its_advice_rests_on_real_runs() {
    let (folder, program) = (Folder::new(), parallel());
    let writer = [&MPIRUN[..], &[&program, "write", "FILE"]].concat();
    assert_eq!(ranks(&replay_of_unchanged_writer(&folder, &writer)), [0, 1, 2, 3]);
    let tuning = folder.json("tune --runs 2 --out found.toml", &writer);
    assert_has(message(&tuning, "not_modelled"), &["writing with parallel HDF5", "measured ones alone"]);
    folder.json("run --config found.toml", &writer);
    assert_eq!(folder.run(&["h5diff", "alone.h5", "FILE"]), "");
}

#[test]
fn ranks_record_side_by_side_and_those_alike_count_in_full() {
    let (folder, program) = with_data();
    folder.run(&[&MPIRUN[..], &[PROFTUNE, "record", "--out", "job", "--", &program, "read", "data.h5"]].concat());
    let replay = folder.json("replay job", &[]);
    assert_eq!((ranks(&replay), self_checks(&replay)), (vec![0, 1, 2, 3], vec!["exact"; 4]));
    let alone = |rank| sum(&folder.json(&format!("replay job/rank-{rank}"), &[]), "misses");
    assert_eq!(folder.json("tune job", &[])["baseline"]["misses"], (0..4).map(alone).sum::<u64>());

    // The odd ranks do twice the work.
    let statistics = folder.json("profile stats job --metric READS", &[]);
    let headers = statistics["events"].as_array().unwrap().iter().find(|row| row["event"] == "object header").unwrap();
    assert!(number(&headers["max"]) > 1.5 * number(&headers["min"]), "{headers}");
    assert_eq!(folder.json("profile summary job", &[])["threads"], 4);

    // Only the first of two ranks that are alike is read.
    let twin = folder.path("job/rank-2").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let twin = twin.into_iter().find(|path| path.extension().unwrap() == "cache").unwrap();
    let mut bytes = std::fs::read(&twin).unwrap();
    bytes[100..200].fill(0);
    std::fs::write(&twin, bytes).unwrap();
    assert_eq!(sum(&folder.json("replay job", &[]), "misses"), sum(&replay, "misses"));

    std::fs::remove_dir_all(folder.path("job/rank-1")).unwrap();
    assert_has(message(&folder.json("tune job", &[]), "ranks_missing"), &["Of 4 ranks, these left no recording: 1."]);
}

#[test]
fn a_rank_that_dies_leaves_the_recordings_usable() {
    let (folder, program) = with_data();
    let dying = [&MPIRUN[..], &[PROFTUNE, "record", "--out", "job", "--", &program, "die", "data.h5"]].concat();
    assert!(!folder.command(&dying).output().unwrap().status.success());
    assert_eq!(ranks(&folder.json("replay job", &[])), [0, 1, 2, 3]);
    assert!(folder.json("tune job --read-latency 1ms", &[])["changed_fields"] != json!([]));
}

/// Two of the ranks start as they would on another host: through a remote shell, which passes no environment.
#[test]
fn ranks_on_another_host_get_the_settings_or_none_does() {
    let (folder, program) = with_data();
    let shell = "#!/bin/sh\nwhile [ \"${1#-}\" != \"$1\" ]; do shift; done; shift\nexec env -i PATH=\"$PATH\" HOME=\"$HOME\" TMPDIR=\"$(mktemp -d)\" sh -c \"$*\"";
    folder.write("remote", shell);
    folder.run(&["chmod", "+x", "remote"]);
    let options = format!(
        "--host localhost:2,elsewhere:2 --mca plm_rsh_agent {} --mca opal_if_do_not_resolve 1 --mca oob_tcp_if_include lo \
         --mca btl self,tcp --mca btl_tcp_if_include lo --mca rtc ^hwloc --mca mpi_yield_when_idle 1 {program} read data.h5",
        folder.path("remote").display()
    );
    let job = [&MPIRUN[..], &Vec::from_iter(options.split_whitespace())].concat();
    folder.write("large.toml", "max_size = '99M'");
    let everywhere = |size: u64| format!("own {} in force {size}\n", 32 << 20).repeat(4);
    assert_eq!(succeed(&mut folder.proftune("record --out direct --config large.toml", &job)), everywhere(99 << 20));
    assert_eq!(ranks(&folder.json("replay direct", &[])), [0, 1, 2, 3]);

    let wrapped = [&["sh", "-c", "\"$@\"", "sh"], &job[..]].concat();
    let output = folder.proftune("record --out wrapped --config large.toml", &wrapped).output().unwrap();
    assert_eq!(stdout(&output), everywhere(32 << 20));
    assert_has(&stderr(&output), &["ranks on other hosts may lack them", "of 4 ranks, these left no recording: 2-3"]);
}

#[test]
fn a_preload_of_the_users_own_keeps_the_recorder_too() {
    let folder = Folder::new();
    let show = ["sh", "-c", "echo $LD_PRELOAD"];
    for options in [&["-x", "LD_PRELOAD=libm.so.6"][..], &["--mca", "mca_base_env_list", "LD_PRELOAD=libm.so.6"]] {
        let printed = succeed(&mut folder.proftune("run --config /dev/null", &[&MPIRUN[..], options, &show].concat()));
        assert_eq!(printed.matches("recorder.so:libm.so.6\n").count(), 4, "{printed}");
    }
}
