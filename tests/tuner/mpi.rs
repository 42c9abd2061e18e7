//! Parallel HDF5 under Open MPI with all ranks on this host, and the variables and options of other launchers.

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

pub fn ranks(replay: &Value) -> Vec<u64> {
    let mut ranks =
        Vec::from_iter(replay["files"].as_array().unwrap().iter().map(|file| file["rank"].as_u64().unwrap()));
    ranks.sort_unstable();
    ranks
}

#[test]
#[ignore = "needs Open MPI"]
fn a_reader_is_exact_and_is_tuned_end_to_end() {
    let (folder, program) = with_data();
    let tuning =
        folder.json("tune --read-latency 1ms --runs 2", &[&MPIRUN[..], &[&program, "read", "data.h5"]].concat());
    assert_eq!((&tuning["self_check"], rules(&tuning)), (&json!("exact"), vec!["cache_too_small"]));
    let saved = |figures: &Value| number(&figures["baseline"]["reads"]) - number(&figures["recommended"]["reads"]);
    assert!(saved(&tuning) > 10_000.0 && (saved(&tuning["verified"]) / saved(&tuning) - 1.0).abs() < 0.01, "{tuning}");
}

#[test]
#[ignore = "needs Open MPI"]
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
#[ignore = "needs Open MPI"]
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
#[ignore = "needs Open MPI"]
fn a_rank_that_dies_leaves_the_recordings_usable() {
    let (folder, program) = with_data();
    let dying = [&MPIRUN[..], &[PROFTUNE, "record", "--out", "job", "--", &program, "die", "data.h5"]].concat();
    assert!(!folder.command(&dying).output().unwrap().status.success());
    assert_eq!(ranks(&folder.json("replay job", &[])), [0, 1, 2, 3]);
    assert!(folder.json("tune job --read-latency 1ms", &[])["changed_fields"] != json!([]));
}

/// Two of the ranks start as they would on another host: through a remote shell, which passes no environment.
#[test]
#[ignore = "needs Open MPI"]
fn ranks_on_another_host_get_the_settings_or_none_does() {
    let (folder, program) = with_data();
    let shell = "#!/bin/sh\nwhile [ \"${1#-}\" != \"$1\" ]; do shift; done; shift\nexec env -i PATH=\"$PATH\" HOME=\"$HOME\" PROFTUNE_CACHE_DIR=\"$PROFTUNE_CACHE_DIR\" TMPDIR=\"$(mktemp -d)\" sh -c \"$*\"";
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

    let (launcher, reader) = job.split_at(job.len() - 3);
    let after = [launcher, &[PROFTUNE, "run", "--config", "large.toml", "--"], reader].concat();
    assert_eq!(folder.run(&after), everywhere(99 << 20));

    let wrapped = [&["sh", "-c", "\"$@\"", "sh"], &job[..]].concat();
    let output = folder.proftune("record --out wrapped --config large.toml", &wrapped).output().unwrap();
    assert_eq!(stdout(&output), everywhere(32 << 20));
    assert_has(&stderr(&output), &["ranks on other hosts may lack them", "of 4 ranks, these left no recording: 2-3"]);
}

#[test]
#[ignore = "needs Open MPI"]
fn a_preload_of_the_users_own_keeps_the_recorder_too() {
    let folder = Folder::new();
    let show = ["sh", "-c", "echo $LD_PRELOAD"];
    for options in [&["-x", "LD_PRELOAD=libm.so.6"][..], &["--mca", "mca_base_env_list", "LD_PRELOAD=libm.so.6"]] {
        let printed = succeed(&mut folder.proftune("run --config /dev/null", &[&MPIRUN[..], options, &show].concat()));
        assert_eq!(printed.matches("recorder.so:libm.so.6\n").count(), 4, "{printed}");
    }
}

#[test]
#[ignore = "needs Open MPI"]
fn a_list_of_variables_in_one_of_open_mpis_files_is_extended() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path(".openmpi")).unwrap();
    folder.write(".openmpi/mca-params.conf", "mca_base_env_list = FIRST=a:b;LD_PRELOAD=libm.so.6\n");
    folder.write("other.conf", "mca_base_env_list_delimiter = +\nmca_base_env_list = FIRST=a:b+LD_PRELOAD=libm.so.6\n");
    let show = ["sh", "-c", "echo $LD_PRELOAD $FIRST"];
    for (home, options) in [("", &[][..]), ("none", &["--mca", "mca_base_param_files", "other.conf"])] {
        let mut command = folder.proftune("run --config /dev/null", &[&MPIRUN[..], options, &show].concat());
        let printed = succeed(command.env("HOME", folder.path(home)));
        assert_eq!(printed.matches(".so:libm.so.6 a:b\n").count(), 4, "{printed}");
    }
}

/// The names are those in each launcher's manual. Slurm's belong to the daemon that started the rank.
#[test]
fn a_rank_is_known_by_the_variables_of_any_launcher() {
    let (folder, program) = Folder::with_scenarios(&system_library());
    let slurm = "SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=2";
    for (variables, missing) in [
        ("PMI_RANK=1 PMI_SIZE=3", json!([0, 2])),
        ("MV2_COMM_WORLD_RANK=1 MV2_COMM_WORLD_SIZE=3", json!([0, 2])),
        ("JSM_NAMESPACE_RANK=1 JSM_NAMESPACE_SIZE=3", json!([0, 2])),
        ("FLUX_TASK_RANK=1 FLUX_JOB_SIZE=3 PMIX_RANK=1", json!([0, 2])),
        ("PMIX_RANK=1 PMIX_NAMESPACE=slurm.pmix.7.0 SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=3", json!([0, 2])),
        ("PMI_ID=1", json!([0])),
        ("PMIX_RANK=1", json!([0])),
        ("PALS_RANKID=1", json!([0])),
        ("ALPS_APP_PE=1", json!([0])),
    ] {
        let variables = slurm.split(' ').chain(variables.split(' ')).flat_map(|pair| pair.split_once('='));
        succeed(folder.proftune("record --out job", &[&program, "plain"]).envs(variables.clone()));
        let replay = folder.json("replay job", &[]);
        assert_eq!((ranks(&replay), &replay["missing_ranks"]), (vec![1], &missing), "{:?}", Vec::from_iter(variables));
        std::fs::remove_dir_all(folder.path("job/rank-1")).unwrap();
    }
}

/// These launchers cannot be installed, so a script shows what each would be given.
#[test]
fn mpirun_rsh_jsrun_and_flux_get_what_their_manuals_ask_for() {
    let folder = Folder::new();
    let given = |job: &str, variable: &str| {
        let job = Vec::from_iter(job.split(' '));
        folder.write("script", format!("#!/bin/sh\necho \"$* ${variable}\""));
        folder.run(&["install", "script", job[0]]);
        succeed(folder.proftune("run --config /dev/null", &job).env("OMPI_LD_PRELOAD_PREPEND", "theirs.so"))
    };
    let preload = given("./plain", "LD_PRELOAD").trim().to_owned();
    assert_eq!(
        given("./mpirun_rsh -np 2 a b LD_PRELOAD=libm.so.6 app", "PROFTUNE_EVERY_RANK"),
        format!("-export -np 2 a b LD_PRELOAD={preload}:libm.so.6 app 1\n")
    );
    assert_eq!(given("./jsrun -n 2 app", "OMPI_LD_PRELOAD_PREPEND"), format!("-n 2 app {preload}:theirs.so\n"));
    // Other hosts see the cache folder, and seldom `TMPDIR`.
    assert_has(
        &given("./flux run --env=LD_PRELOAD=x app", "PROFTUNE_SESSION"),
        &[&format!("{preload}:x app"), "/cache/"],
    );
}
