//! Jobs on a Slurm cluster of two nodes, which each test starts for itself, under `srun`, Open MPI and MPICH.

use super::{message, number};
use crate::common::*;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

const SRUN: &str = "srun --mpi=pmix -N 2";
const MPIRUN: &str = "mpirun -N 1";
/// Open MPI does not use the loopback interface unless it is told to.
const OPEN_MPI_SETTINGS: [(&str, &str); 7] = [
    ("OMPI_MCA_btl", "self,tcp"),
    ("OMPI_MCA_btl_tcp_if_include", "lo"),
    ("OMPI_MCA_oob_tcp_if_include", "lo"),
    ("OMPI_MCA_pml", "ob1"),
    ("OMPI_MCA_mpi_yield_when_idle", "1"),
    ("OMPI_ALLOW_RUN_AS_ROOT", "1"),
    ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"),
];

/// Its daemons end with their input, so they end with the test however that ends.
struct Cluster {
    namespaces: Child,
    state: Folder,
    folder: Folder,
}

fn is_root() -> bool {
    // SAFETY: it has no conditions.
    unsafe { libc::geteuid() == 0 }
}

impl Cluster {
    fn start() -> Self {
        let (state, folder) = (Folder::new(), Folder::new());
        let mut unshare = state.command(&["unshare", "--net", "--uts", "--mount-proc", "--pid", "--kill-child"]);
        // The daemons cannot run as the root of a user namespace, which may not set its groups.
        unshare.args(["--map-current-user", "--keep-caps"].iter().filter(|_| !is_root()));
        unshare.arg(format!("{ROOT}/tests/programs/slurm_cluster.sh")).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut cluster = Cluster { namespaces: unshare.spawn().unwrap(), state, folder };
        let first_line = BufReader::new(cluster.namespaces.stdout.take().unwrap()).lines().next();
        assert_eq!(first_line.expect("the cluster did not start").unwrap(), "ready");
        cluster
    }

    /// Runs a shell script on the near node, in an allocation of both. `$proftune` is the command under test.
    fn command(&self, script: &str) -> Command {
        let first = std::fs::read_to_string(format!("/proc/{0}/task/{0}/children", self.namespaces.id())).unwrap();
        let mut command = self.folder.command(&["nsenter", "--net", "--uts", "--mount", "--pid", "-t", first.trim()]);
        command.args(["--user", "--preserve-credentials"].iter().filter(|_| !is_root()));
        command.args(["env", "-C"]).arg(self.folder.path(""));
        command.args(["timeout", "-s", "KILL", "300", "salloc", "--quiet", "-N", "2", "sh", "-ec", script]);
        command.env("SLURM_CONF", self.state.path("slurm.conf")).envs(OPEN_MPI_SETTINGS);
        command.env("proftune", PROFTUNE).env("elsewhere", self.state.path(""));
        command
    }

    fn run(&self, script: &str) -> String {
        succeed(&mut self.command(script))
    }

    /// Counted reads decide the verdict, since each is taken to wait for a millisecond.
    fn tune(&self, options: &str, job: &str) -> Value {
        let script = format!("$proftune --json tune --read-latency 1ms --runs 2 {options} -- {job}");
        serde_json::from_str(&self.run(&script)).unwrap()
    }

    /// Gives the program that wrote `data.h5`.
    fn with_data(datasets: u32) -> (Self, String) {
        let flags = [package_flags("hdf5-openmpi"), package_flags("ompi-c"), vec![format!("-DDATASETS={datasets}")]];
        let (cluster, program) = (Cluster::start(), compile("tests/programs/parallel.c", &flags.concat()));
        cluster.run(&format!("{SRUN} {program} write data.h5"));
        (cluster, program)
    }

    /// Gives the name, size and time of change of each file in the working folder.
    fn files(&self) -> String {
        self.folder.run(&["find", ".", "-mindepth", "1", "-printf", "%p %s %C@\n"])
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        // This closes the input first.
        self.namespaces.wait().ok();
    }
}

fn mpich_prefix() -> String {
    std::env::var("PROFTUNE_TEST_MPICH").expect("PROFTUNE_TEST_MPICH must name the prefix of MPICH and its HDF5")
}

fn mpiexec() -> String {
    format!("{}/bin/mpiexec -ppn 1 -n 2", mpich_prefix())
}

fn mpich_program(datasets: u32) -> String {
    let flags =
        format!("-I{0}/include -L{0}/lib -Wl,-rpath,{0}/lib -lhdf5 -lmpi -DDATASETS={datasets}", mpich_prefix());
    compile("tests/programs/parallel.c", &Vec::from_iter(flags.split(' ').map(String::from)))
}

fn check_run_and_record(cluster: &Cluster, launcher: &str, program: &str) {
    cluster.folder.write("large.toml", "max_size = '99M'");
    for command in ["run", "record --out job"] {
        let proftune = format!("$proftune {command} --config large.toml --");
        for job in [format!("{proftune} {launcher}"), format!("{launcher} {proftune}")] {
            let output = cluster.command(&format!("rm -rf job; {job} {program} read data.h5")).output().unwrap();
            let expected = format!("own {} in force {}\n", 32 << 20, 99 << 20).repeat(2);
            assert_eq!((stdout(&output), output.status.code()), (expected, Some(0)), "{job}: {}", stderr(&output));
            assert!(!stderr(&output).contains("proftune:"), "{job}: {}", stderr(&output));
            if command != "run" {
                let replay = cluster.folder.json("replay job", &[]);
                assert_eq!((super::mpi::ranks(&replay), self_checks(&replay)), (vec![0, 1], vec!["exact"; 2]), "{job}");
            }
        }
    }
}

#[test]
#[ignore = "needs Slurm and Open MPI"]
fn run_and_record_work_before_and_after_srun_and_mpirun() {
    let (cluster, program) = Cluster::with_data(80);
    assert_eq!(cluster.run(&format!("{SRUN} hostname | sort; {MPIRUN} hostname | sort")), "far\nnear\n".repeat(2));
    check_run_and_record(&cluster, SRUN, &program);
    check_run_and_record(&cluster, MPIRUN, &program);
}

#[test]
#[ignore = "needs Slurm, Open MPI and MPICH"]
fn run_and_record_work_before_and_after_mpiexec_with_either_way_to_reach_it() {
    let (cluster, program) = (Cluster::with_data(80).0, mpich_program(80));
    assert_eq!(cluster.run(&format!("{} hostname | sort", mpiexec())), "far\nnear\n");
    check_run_and_record(&cluster, &mpiexec(), &program);
    check_run_and_record(&cluster, &format!("{} -pmi-port", mpiexec()), &program);
}

#[track_caller]
fn assert_is_proven(tuning: &Value) {
    assert_eq!(tuning["verified"]["verdict"], "faster", "{tuning:#}");
    let saved = |figures: &Value| number(&figures["baseline"]["reads"]) - number(&figures["recommended"]["reads"]);
    assert!(saved(tuning) > 5000.0 && (saved(&tuning["verified"]) / saved(tuning) - 1.0).abs() < 0.01, "{tuning:#}");
}

#[test]
#[ignore = "needs Slurm and Open MPI"]
fn a_reader_on_two_nodes_is_tuned_by_real_reruns_that_leave_no_trace() {
    let (cluster, program) = Cluster::with_data(8000);
    let files = cluster.files();
    // A wrapper on the far node starts the reader where the first run's watcher cannot see.
    for job in [format!("{SRUN} env sh -c '{program} read data.h5; :'"), format!("{MPIRUN} {program} read data.h5")] {
        let tuning = cluster.tune("", &job);
        assert_eq!(tuning["self_check"], "exact");
        assert_is_proven(&tuning);
        assert_eq!(cluster.files(), files);
    }
}

#[test]
#[ignore = "needs Slurm, Open MPI and MPICH"]
fn a_reader_under_mpich_is_tuned_by_real_reruns() {
    let (cluster, program) = (Cluster::with_data(8000).0, mpich_program(8000));
    assert_is_proven(&cluster.tune("", &format!("{} {program} read data.h5", mpiexec())));
}

#[test]
#[ignore = "needs Slurm and Open MPI"]
fn a_job_that_may_change_a_file_on_another_node_is_rerun_only_with_prepare() {
    let (cluster, program) = Cluster::with_data(8000);
    let (reader, append) = (format!("{program} read data.h5"), "echo once >>$elsewhere/log");
    let unseen = compile("tests/programs/append.c", &["-static".into()]);
    let on_far_node =
        |action: &str| format!("{SRUN} sh -c 'if [ $SLURMD_NODENAME = far ]; then {action}; fi; {reader}'");
    let without_preload = format!("sh -c \"srun -N 1 -w far --export=NONE /bin/sh -c '{append}'; {SRUN} {reader}\"");
    for job in [on_far_node(append), on_far_node(&format!("{unseen} $elsewhere/log")), without_preload] {
        cluster.state.write("log", "");
        let tuning = cluster.tune("", &job);
        assert_eq!((&tuning["verified"], cluster.state.read("log")), (&json!(null), "once\n".into()), "{job}");
        assert_has(message(&tuning, "not_rerun"), &["other hosts"]);
    }
    assert_is_proven(&cluster.tune("--prepare ': >$elsewhere/log'", &on_far_node(append)));
    assert_eq!(cluster.state.read("log"), "once\n");
}

#[test]
#[ignore = "needs Slurm and Open MPI"]
fn a_cancelled_rerun_leaves_no_task_behind() {
    let (cluster, program) = Cluster::with_data(8000);
    let rank =
        format!("[ -n \"$PROFTUNE_RECORD\" ] || {{ touch rerun.$SLURM_PROCID; sleep 600; }}; {program} read data.h5");
    let steps = cluster.run(&format!(
        "$proftune tune --read-latency 1ms -- {SRUN} sh -c '{rank}' >&2 &
         until [ -e rerun.0 ] && [ -e rerun.1 ]; do kill -0 $!; sleep 0.1; done
         kill $!; wait $! || echo $?; ps -e -o state= -o comm= | grep '^[^Z] sleep' || :"
    ));
    assert_eq!(steps, format!("{}\n", 128 + libc::SIGTERM));
}

#[test]
#[ignore = "needs Slurm and MPICH"]
fn the_preload_reaches_every_rank_whatever_the_launcher_is_told_to_pass_on() {
    let cluster = Cluster::start();
    let show = "/bin/sh -c 'echo \"${PROFTUNE_SETTINGS+settings} $LD_PRELOAD $0\"' --export=kept";
    let mpiexec = |options| format!("{} {options}", mpiexec());
    let own = ":libm.so.6";
    for (before, launcher, theirs) in [
        ("", "srun -N 2 --export=NONE".into(), ""),
        ("", "srun -l --export HOME,LD_PRELOAD=libm.so.6 -N 2".into(), own),
        ("", "srun -N 2 --export=ALL,LD_PRELOAD=libm.so.6".into(), own),
        ("SLURM_EXPORT_ENV=NONE", "srun -N 2".into(), ""),
        ("", mpiexec("-genv LD_PRELOAD libm.so.6"), own),
        ("", mpiexec("-genv=LD_PRELOAD=libm.so.6"), own),
        ("", mpiexec("-genvnone -env LD_PRELOAD libm.so.6"), own),
        ("", mpiexec("-genvlist HOME"), ""),
    ] {
        let printed = cluster.run(&format!("{before} $proftune run --config /dev/null -- {launcher} {show}"));
        let is_right =
            |line: &&str| line.contains("settings /") && line.ends_with(&format!(".so{theirs} --export=kept"));
        assert_eq!(printed.lines().filter(is_right).count(), 2, "{launcher}: {printed}");
    }
}

/// Each rank lingers after the first signal, to catch a second.
const LISTENER: &str = "import os, signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
open(f'ready.{os.getpid()}', 'w').close()
signal.sigwait([signal.SIGUSR1])
os.write(1, b'twice\\n' if signal.sigtimedwait([signal.SIGUSR1], 0.5) else b'once\\n')";

#[test]
#[ignore = "needs Slurm, Open MPI and MPICH"]
fn a_signal_to_the_launcher_or_its_group_reaches_each_rank_once() {
    let (cluster, proftune) = (Cluster::start(), "$proftune run --config /dev/null --");
    cluster.folder.write("listen.py", LISTENER);
    // The ranks stay on one node, since a launcher's own `srun` would die of a signal to the group.
    for launcher in ["srun -N 2".into(), "mpirun -H near:2 -n 2".into(), format!("{} -launcher fork", mpiexec())] {
        for job in [format!("{proftune} {launcher}"), format!("{launcher} {proftune}")] {
            let script = format!(
                "for group in '' -; do
                     rm -f ready.*; setsid {job} {} listen.py &
                     until [ $(ls | grep -c ready) = 2 ]; do kill -0 $!; sleep 0.1; done
                     kill -s USR1 -- $group$!; wait $!
                 done",
                python()
            );
            assert_eq!(cluster.run(&script), "once\n".repeat(4), "{job}");
        }
    }
}
