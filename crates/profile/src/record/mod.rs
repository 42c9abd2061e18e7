//! Samples an unmodified program with Linux perf, and leaves a profile that needs neither perf nor the program.

mod sampler;

use crate::read::tree::{CallTree, Owner, Run};
use crate::read::{WALL_SECONDS, WARNING, map_of_compiled_code, plain_event_name};
use crate::write::pprof;
use crate::{Error, Profiler, ThreadId, TrialBuilder};
use proftune_base::files::{check_writable, write_whole_with};
use proftune_base::process::{self, Usage, shell_status};
use proftune_base::program::{self, Program};
use proftune_base::progress::{OnProgress, Reporter, Stage};
use proftune_base::{launcher, memory, mention};
use proftune_wire::rank::{Rank, Task};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// It is a prime, so that it keeps in step with no timer of the program's.
const USUAL_RATE: u32 = 397;
const HIGHEST_RATE: u32 = 10_000;
const ENDING: &str = ".pb.gz";
/// With it, Python 3.12 and later give each of their functions a frame on the stack, and a name in a map.
const PYTHON_SUPPORT: &str = "PYTHONPERFSUPPORT";
/// The field for the size of the job, from which a missing rank's profile is noticed.
pub(crate) const RANKS: &str = "MPI Ranks";
/// The field for the most memory that a process held, in bytes.
#[doc(hidden)]
pub const PEAK_MEMORY: &str = "Peak Memory Bytes";

/// The field that says whether the machine had hardware counters. Only a profile that was recorded here has it.
#[doc(hidden)]
pub const HAS_COUNTERS: &str = "Has Hardware Counters";

/// How to sample a program.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RecordOptions {
    /// The samples in each second that a thread runs. By default 397.
    pub rate: Option<u32>,
    /// perf's names of the counters to sample. By default those for instructions and the L1 cache, if there are any.
    pub events: Vec<String>,
    /// The `proftune` command, which `mpirun` or `srun` is made to start for each rank. By default it is found in `PATH`.
    pub command: Option<PathBuf>,
}

/// How a sampled program ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Recorded {
    /// As a shell gives it.
    pub exit_status: i32,
    /// Why the profile may be incomplete.
    pub warnings: Vec<String>,
}

impl From<process::Error> for Error {
    fn from(error: process::Error) -> Self {
        match error {
            process::Error::Start { program, source } => Error::Program(format!("cannot start {program}: {source}")),
            process::Error::Cancelled => Error::Cancelled,
        }
    }
}

/// Ranks share the folder, so each can check only for its own file.
fn prepare(folder: &Path, file: &Path, is_shared: bool) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    if file.exists() || !is_shared && fs::read_dir(folder)?.next().is_some() {
        return Err(io::Error::new(io::ErrorKind::AlreadyExists, "the folder is not empty; name a new one"));
    }
    check_writable(file)
}

/// Has the launcher start this same recording for each rank, so that it works on any host.
fn launch(
    program: &Program,
    folder: &Path,
    options: &RecordOptions,
    reporter: &mut Reporter,
) -> Result<Recorded, Error> {
    let remedy = format!("put {} after the launcher, before the program", mention::call("profile_record"));
    let command = options.command.clone().or_else(|| program::find_here("proftune".as_ref()));
    let command = command.ok_or_else(|| Error::Program(format!("the proftune command is not in PATH; {remedy}")))?;
    let absolute = |path: &Path| std::path::absolute(path).map_err(|source| Error::Io { path: path.into(), source });
    let mut prefix: Vec<OsString> = vec![absolute(&command)?.into(), "profile".into(), "record".into()];
    prefix.extend(["--out".into(), absolute(folder)?.into()]);
    prefix.extend(options.rate.map(|rate| format!("--rate={rate}").into()));
    prefix.extend(options.events.iter().map(|event| format!("--event={event}").into()).chain(["--".into()]));
    let arguments = launcher::with_prefix(&program.name, &program.arguments, &prefix).ok_or_else(|| {
        Error::Program(format!("no program was found among {}'s arguments; {remedy}", program.name()))
    })?;
    let mut command = program.command();
    command.args(arguments);
    let exit_status = shell_status(program.run(command, reporter)?.status);
    match fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some()) {
        true => Ok(Recorded { exit_status, warnings: Vec::new() }),
        false => Err(Error::Program(format!("the job ended with status {exit_status}, and no rank wrote a profile"))),
    }
}

fn describe(tree: &mut CallTree, program: &Program, usage: &Usage, rank: Option<Rank>) {
    let words = [&program.name].into_iter().chain(&program.arguments).map(|word| word.to_string_lossy());
    tree.set("Command Line", Vec::from_iter(words).join(" "));
    tree.set("Hostname", rustix::system::uname().nodename().to_string_lossy());
    tree.set(WALL_SECONDS, format!("{:.3}", usage.wall_seconds));
    tree.set(HAS_COUNTERS, sampler::has_counters());
    tree.set(PEAK_MEMORY, usage.max_resident);
    if let Some(rank) = rank {
        tree.set_rank(rank.number);
        rank.of.into_iter().for_each(|ranks| tree.set(RANKS, ranks));
    }
}

/// Runs a program under Linux perf, and writes its profile into `folder`, which must be new or empty.
///
/// Under `mpirun` or `srun`, or with one as the program, each rank adds a file. [`Trial::open`](crate::Trial::open)
/// reads the folder. A program that fails is not an error: it is sampled up to its end.
pub fn record(
    program: &Program,
    folder: impl AsRef<Path>,
    options: &RecordOptions,
    on_progress: OnProgress,
) -> Result<Recorded, Error> {
    let (folder, rank, mut reporter) = (folder.as_ref(), Rank::own(), Reporter::new(on_progress));
    let rate = options.rate.unwrap_or(USUAL_RATE);
    if !(1..=HIGHEST_RATE).contains(&rate) {
        return Err(Error::Argument(format!("{} must be from 1 to {HIGHEST_RATE}", mention::option("rate"))));
    }
    let name = rank.map_or("profile".into(), |rank| format!("rank-{}", rank.number)) + ENDING;
    let (file, failed) = (folder.join(&name), |source| Error::Io { path: folder.into(), source });
    prepare(folder, &file, rank.is_some()).map_err(failed)?;
    reporter.step(Stage::Running, 0, 1)?;
    if launcher::is_launcher(&program.name, &program.arguments) {
        return launch(program, folder, options, &mut reporter);
    }
    let (mut command, names_python) = (program.command(), std::env::var_os(PYTHON_SUPPORT).is_none());
    command.args(&program.arguments).envs(names_python.then_some((PYTHON_SUPPORT, "1")));
    let settings = sampler::Settings {
        rate,
        events: &options.events,
        shares_host: Task::own().is_some_and(|task| task.ranks_on_host() > 1),
    };
    let (mut usage, sampled) = sampler::sample(command, &settings, |command| program.run(command, &mut reporter))?;
    usage.wall_seconds -= sampled.delay.as_secs_f64();
    let (mut tree, processes) = (sampled.tree, sampled.processes);
    let mut named_python = false;
    for process in processes.into_iter().filter(|_| names_python) {
        let is_pythons =
            |path: &PathBuf| fs::read(path).is_ok_and(|text| memchr::memmem::find(&text, b" py::").is_some());
        named_python |= Some(map_of_compiled_code(process)).filter(is_pythons).map(fs::remove_file).is_some();
    }
    describe(&mut tree, program, &usage, rank);
    let mut warnings = std::mem::take(&mut tree.warnings);
    if named_python && !usage.status.success() {
        let cause = "naming Python's functions lets it recurse only some thousands of calls deep";
        warnings.push(format!("{cause}; if that is why it failed, set {PYTHON_SUPPORT}=0"));
    }
    let asked = options.events.iter().filter(|event| !event.contains(['/', '{'])).flat_map(|list| list.split(','));
    let lacking = asked.map(plain_event_name).filter(|name| !name.ends_with("-clock") && !tree.has_metric(name));
    warnings.extend(lacking.map(|name| format!("this machine does not count {name}")));
    if tree.is_empty() {
        warnings.push("the program ended before its first sample".into());
        tree.thread(Owner::Numbered(ThreadId::rank(rank.map_or(0, |rank| rank.number))));
    }
    warnings.iter().zip(1..).for_each(|(text, number)| tree.set(&format!("{WARNING}{number}"), text));
    let write = || {
        let mut builder = TrialBuilder::default();
        // Only the threads of two files can overlap.
        Run::of(Profiler::Perf, &name, tree).finish(&mut builder).ok();
        let trial = builder.finish();
        write_whole_with(&file, |file| pprof::write(&trial, false, file))
    };
    memory::catch(write).map_err(failed)?;
    Ok(Recorded { exit_status: shell_status(usage.status), warnings })
}
