//! Runs perf beside a program, and reads its samples as they come, so that no disk fills with copies of stacks.
//!
//! perf would change the `PATH` and the output of a program that it started itself. So the program is started here,
//! and waits just before its `exec` until perf has attached to it.

use crate::Error;
use crate::read::tree::CallTree;
use crate::read::{Detail, read_perf_stream};
use proftune_base::process::{self, Usage};
use proftune_base::{memory, program};
use rustix::process::{Resource, getrlimit};
use std::io::{self, BufRead, BufReader, PipeReader, PipeWriter, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

/// One page fault in so many is sampled. It is a prime, so that it keeps in step with no loop over arrays.
const FAULTS_A_SAMPLE: u32 = 1021;
/// Each is tried in turn. A processor that cannot count the first may count the second.
const USUAL_COUNTERS: [&[&str]; 2] =
    [&["cycles", "instructions", "L1-dcache-loads", "L1-dcache-load-misses"], &["cycles", "instructions"]];
/// perf starts its own command once it is sampling, so when `cat` gives this line back, the program may go.
const READY: &str = "proftune: ready";
/// So many reads from perf can wait while a large library's symbols are loaded.
const BACKLOG: usize = 256;
const CAP_SYSLOG: libc::c_ulong = 34;
const PIECE: usize = 256 << 10;
const INSTALL: &str =
    "install it, as with `apt install linux-perf`, `apt install linux-tools-generic` or `dnf install perf`";

pub struct Settings<'a> {
    pub rate: u32,
    pub events: &'a [String],
    /// Other ranks on this host draw on the same allowance of locked memory.
    pub shares_host: bool,
}

#[derive(Default)]
pub struct Sampled {
    pub tree: CallTree,
    pub processes: Vec<i32>,
    /// How long the program waited for perf.
    pub delay: Duration,
}

impl Settings<'_> {
    /// The bytes of perf's buffer for each processor. They are locked, so they must fit the user's limit.
    fn buffer(&self) -> u64 {
        // SAFETY: it touches no memory.
        let processors = unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) }.max(1) as u64;
        let limit = getrlimit(Resource::Memlock).current.unwrap_or(u64::MAX).min(32 << 20);
        let least = if self.shares_host { 64 << 10 } else { 512 << 10 };
        1 << (limit / processors).saturating_sub(4096).clamp(least, 2 << 20).ilog2()
    }

    fn command(&self, perf: &Perf, process: u32, counters: &[&str]) -> Command {
        let (buffer, mut command) = (self.buffer(), Command::new(&perf.path));
        command.args(["record", "--output=-", "--switch-events", "--no-buildid", "--no-buildid-cache"]);
        command.arg(format!("--call-graph=dwarf,{}", (buffer / 16).clamp(8 << 10, 32 << 10)));
        command.args([format!("--mmap-pages={}K", buffer >> 10), format!("--pid={process}")]);
        command.arg(format!("--event=cpu-clock/period={}/", 1_000_000_000 / self.rate));
        command.arg(format!("--event=page-faults/period={FAULTS_A_SAMPLE}/"));
        command.arg(format!("--freq={}", self.rate.div_ceil(4)));
        command.args(counters.iter().map(|counter| format!("--event={counter}")));
        command.args(&perf.options).args(["--", "cat"]);
        // In a group of its own, it outlasts a Ctrl-C and sees the program end.
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
        // With this right, root's perf would spend 0.1 s on the kernel's symbols, which are not used.
        // SAFETY: it makes one system call.
        unsafe { command.pre_exec(|| Ok(_ = libc::prctl(libc::PR_CAPBSET_DROP, CAP_SYSLOG, 0, 0, 0))) };
        command
    }
}

/// The perf command, with those of the wanted options that its release knows.
struct Perf {
    path: PathBuf,
    options: Vec<&'static str>,
}

impl Perf {
    fn find() -> Result<Self, Error> {
        // Following BPF programs adds a second to perf's end. Newer kernels refuse a user any chain of the kernel's.
        const WANTED: [&str; 2] = ["--no-bpf-event", "--user-callchains"];
        let missing = || Error::Program(format!("sampling needs Linux perf, which is not in PATH; {INSTALL}"));
        let path = program::find_here("perf".as_ref()).ok_or_else(missing)?;
        let help = Command::new(&path).args(["record", "-h"]).stdin(Stdio::null()).output();
        let help = help.map(|help| [help.stdout, help.stderr].concat()).unwrap_or_default();
        let is_known = |option: &&str| memchr::memmem::find(&help, option.as_bytes()).is_some();
        Ok(Perf { path, options: WANTED.into_iter().filter(is_known).collect() })
    }
}

pub fn has_counters() -> bool {
    let mut sources = std::fs::read_dir("/sys/bus/event_source/devices").into_iter().flatten().flatten();
    sources.any(|source| {
        ["events/instructions", "events/inst_retired"].iter().any(|event| source.path().join(event).exists())
    })
}

/// What to do about what perf said as it failed.
fn refusal(said: &str) -> Error {
    let level = std::fs::read_to_string("/proc/sys/kernel/perf_event_paranoid").unwrap_or_default();
    let remedy = match level.trim().parse::<i32>() {
        _ if said.contains("perf not found for kernel") || said.contains("exec: perf_") => {
            format!("It does not suit this kernel; {INSTALL}")
        }
        _ if said.contains("mapping pages") || said.contains("failed to mmap") => {
            "Raise the limit on locked memory with `ulimit -l`, or have kernel.perf_event_mlock_kb raised".into()
        }
        Ok(level @ 3..) => {
            format!("kernel.perf_event_paranoid is {level}; have it set with `sysctl kernel.perf_event_paranoid=2`")
        }
        // Where it may open no event at all, perf blames the first feature that it tries.
        _ if ["paranoid", "ermission", "not permitted", "context switch"].iter().any(|word| said.contains(word)) => {
            "It needs kernel.perf_event_paranoid at 2 or less, and in a container the right to call perf_event_open, \
             as `--cap-add PERFMON` gives"
                .into()
        }
        _ => "`perf list` shows the events that this machine has".into(),
    };
    let lines = said.lines().map(str::trim).filter(|line| !line.is_empty() && *line != "Error:");
    let lines = lines.take_while(|line| !line.starts_with("Usage:"));
    Error::Program(format!(
        "perf cannot sample here: {}. {remedy}",
        Vec::from_iter(lines.take(2)).join(" ").trim_end_matches('.')
    ))
}

/// perf, while it samples.
struct Attached {
    child: Child,
    messages: BufReader<ChildStderr>,
    pieces: Receiver<Vec<u8>>,
}

/// perf's buffers overflow if it has to wait, so a thread takes its output at once.
fn pump(mut output: ChildStdout, pieces: SyncSender<Vec<u8>>) {
    rustix::pipe::fcntl_setpipe_size(&output, 4 * PIECE).ok();
    let mut buffer = vec![0; PIECE];
    loop {
        match output.read(&mut buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Ok(length @ 1..) if pieces.send(buffer[..length].into()).is_ok() => {}
            _ => return,
        }
    }
}

fn attach(mut command: Command) -> Result<Attached, Error> {
    let cannot = |error: io::Error| Error::Program(format!("cannot start perf: {error}"));
    let mut child = command.spawn().map_err(cannot)?;
    let (sender, pieces) = mpsc::sync_channel(BACKLOG);
    let (Some(output), Some(messages)) = (child.stdout.take(), child.stderr.take()) else {
        return Err(cannot(io::ErrorKind::BrokenPipe.into()));
    };
    let is_pumped = proftune_base::threads::builder().spawn(move || pump(output, sender)).is_ok();
    let (mut messages, mut said) = (BufReader::new(messages), Vec::new());
    child.stdin.iter_mut().for_each(|input| drop(writeln!(input, "{READY}")));
    while is_pumped && messages.read_until(b'\n', &mut said).is_ok_and(|length| length > 0) {
        if said.trim_ascii_end().ends_with(READY.as_bytes()) {
            return Ok(Attached { child, messages, pieces });
        }
    }
    child.wait().ok();
    Err(refusal(&String::from_utf8_lossy(&said)))
}

struct Stream {
    pieces: Receiver<Vec<u8>>,
    current: io::Cursor<Vec<u8>>,
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.current.fill_buf()?.is_empty() {
            self.current = io::Cursor::new(self.pieces.recv().unwrap_or_default());
        }
        self.current.read(buffer)
    }
}

/// The pipes by which the program tells its id and is told to go.
struct Gate {
    ids: PipeReader,
    signal: PipeWriter,
}

impl Gate {
    /// Also gives the program's ends of the pipes, which must stay open until it has been started.
    fn before(command: &mut Command) -> io::Result<(Self, (PipeWriter, PipeReader))> {
        let ((ids, own_id), (wait, signal)) = (io::pipe()?, io::pipe()?);
        let [id_end, wait_end, signal_end] = [own_id.as_raw_fd(), wait.as_raw_fd(), signal.as_raw_fd()];
        // SAFETY: it makes only system calls, on its own buffers.
        let hold = move || unsafe {
            let (id, mut go) = (libc::getpid(), 0u8);
            libc::close(signal_end);
            libc::write(id_end, (&raw const id).cast(), size_of_val(&id));
            while libc::read(wait_end, (&raw mut go).cast(), 1) < 0 && *libc::__errno_location() == libc::EINTR {}
            if go == 1 { Ok(()) } else { Err(io::Error::from_raw_os_error(libc::ECANCELED)) }
        };
        unsafe { command.pre_exec(hold) };
        Ok((Gate { ids, signal }, (own_id, wait)))
    }
}

/// Attaches perf, lets the program go, and reads the samples. `stop` gets perf's input, whose closing ends it.
fn follow(
    perf: &Perf,
    settings: &Settings,
    mut gate: Gate,
    stop: mpsc::Sender<ChildStdin>,
) -> Result<Option<Sampled>, Error> {
    let mut id = [0; 4];
    if gate.ids.read_exact(&mut id).is_err() {
        return Ok(None);
    }
    let start = Instant::now();
    let named = Vec::from_iter(settings.events.iter().map(String::as_str));
    let usual = USUAL_COUNTERS.into_iter().filter(|_| named.is_empty() && has_counters());
    let try_with = |counters: &[&str]| attach(settings.command(perf, u32::from_ne_bytes(id), counters));
    let attached = usual.map(try_with).find(Result::is_ok).unwrap_or_else(|| try_with(&named));
    gate.signal.write_all(&[attached.is_ok().into()]).ok();
    let Attached { mut child, mut messages, pieces } = attached?;
    child.stdin.take().map(|input| stop.send(input));
    let (mut sampled, stream) =
        (Sampled { delay: start.elapsed(), ..Sampled::default() }, Stream { pieces, current: Default::default() });
    let result = memory::catch(|| Ok::<_, Error>(read_perf_stream(stream, Detail::OwnCode, &mut sampled.tree)));
    io::copy(&mut messages, &mut io::sink()).ok();
    child.wait().ok();
    match result? {
        Ok(processes) => sampled.processes = processes,
        Err(fault) => sampled.tree.warnings.push(format!("perf's output could not be read to its end: {fault}")),
    }
    Ok(Some(sampled))
}

/// `run` runs the command to its end.
pub fn sample(
    mut command: Command,
    settings: &Settings,
    run: impl FnOnce(Command) -> Result<Usage, process::Error>,
) -> Result<(Usage, Sampled), Error> {
    let perf = Perf::find()?;
    let failed = |error: io::Error| Error::Program(format!("cannot prepare to sample: {error}"));
    let ((gate, programs_ends), (stop, stopper)) = (Gate::before(&mut command).map_err(failed)?, mpsc::channel());
    thread::scope(|scope| {
        let follower = proftune_base::threads::builder()
            .spawn_scoped(scope, || follow(&perf, settings, gate, stop))
            .map_err(failed)?;
        let usage = run(command);
        drop((programs_ends, stopper.try_recv(), stopper));
        let sampled = follower.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        Ok((usage?, sampled.unwrap_or_default()))
    })
}
