//! Which job this process belongs to, as far as its launcher and the system tell.

use proftune_base::procfs;
use proftune_wire::rank::Task;
use std::ffi::OsString;
use std::fs;
use std::hash::Hasher;
use std::sync::atomic::{AtomicI32, AtomicU32, AtomicU64, Ordering::Relaxed};

/// This many shells and wrappers may stand between a rank and its launcher.
const MOST_ANCESTORS: usize = 16;

/// These are the process that loaded the library, and the first that made timers. A child of `fork` inherits both.
static LOADER: AtomicU32 = AtomicU32::new(0);
static OWNER: AtomicU32 = AtomicU32::new(0);
/// These two are kept because the owner may have ended by the time that its child writes.
static OWNER_START: AtomicU64 = AtomicU64::new(0);
static OWNER_GROUP: AtomicI32 = AtomicI32::new(0);

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = {
    extern "C" fn note_loader() {
        LOADER.store(std::process::id(), Relaxed);
    }
    note_loader
};

pub fn rank() -> Option<u32> {
    Task::own().map(|task| task.rank.number)
}

fn start_time(id: u32) -> Option<u64> {
    procfs::Process(id).start_time()
}

/// MPICH's launcher names the job in no variable, but each host's proxy is told the same address to report to.
fn hydra_address() -> Option<OsString> {
    procfs::Process::own().ancestors().take(MOST_ANCESTORS).find_map(|ancestor| {
        let mut words = ancestor.command_line().into_iter();
        words.next().filter(|program| program.as_encoded_bytes().ends_with(b"hydra_pmi_proxy"))?;
        words.skip_while(|word| word != "--control-port").nth(1)
    })
}

/// This is called when timers are made. A rank's child must not take the rank's place, even if it makes timers first.
pub fn note_process() {
    if OWNER.load(Relaxed) == 0 {
        let loader = Some(LOADER.load(Relaxed)).filter(|&loader| loader != 0 && rank().is_some());
        let owner = loader.unwrap_or_else(std::process::id);
        OWNER_START.store(start_time(owner).unwrap_or(0), Relaxed);
        // SAFETY: it has no conditions.
        OWNER_GROUP.store(unsafe { libc::getpgrp() }, Relaxed);
        OWNER.store(owner, Relaxed);
    }
}

/// This process, or the one that it was forked from.
pub struct Process {
    /// It is the same for all ranks of a job. Without a launcher, it is the same for one process group on one host.
    pub job: String,
    pub rank: Option<u32>,
    /// It holds the id and the start time, which no other process of the host has.
    pub name: String,
}

impl Process {
    pub fn own() -> Self {
        let (task, mut job) = (Task::own(), fnv::FnvHasher::default());
        match task {
            Some(task) => {
                job.write(task.job().as_bytes());
                job.write(hydra_address().unwrap_or_default().as_encoded_bytes());
            }
            None => {
                job.write(&fs::read("/proc/sys/kernel/random/boot_id").unwrap_or_default());
                // Each container of a host numbers its processes afresh.
                job.write(fs::read_link("/proc/self/ns/pid").unwrap_or_default().as_os_str().as_encoded_bytes());
                job.write_i32(OWNER_GROUP.load(Relaxed));
            }
        }
        Process {
            job: format!("{:016x}", job.finish()),
            rank: task.map(|task| task.rank.number),
            name: format!("{} {}", OWNER.load(Relaxed), OWNER_START.load(Relaxed)),
        }
    }

    /// The name of this process itself, if it is a child of `fork`.
    pub fn forked_name() -> Option<String> {
        let id = std::process::id();
        (OWNER.load(Relaxed) != id).then(|| format!("{id} {}", start_time(id).unwrap_or(0)))
    }

    /// Whether the process of this host with such a name is still running.
    pub fn is_running(name: &str) -> bool {
        let id = name.split(' ').next().and_then(|id| id.parse().ok());
        id.and_then(|id| Some(format!("{id} {}", start_time(id)?))).is_some_and(|now| now == name)
    }
}
