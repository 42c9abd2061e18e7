//! Which job this process belongs to, as far as its launcher and the system tell.

use std::fs;
use std::hash::Hasher;
use std::sync::atomic::{AtomicI32, AtomicU32, AtomicU64, Ordering::Relaxed};

/// Each launcher's variable for the rank, and those that are the same on all ranks of one job.
///
/// They are Open MPI's, PMIx's, MPICH's and Intel's, MVAPICH's, Cray's, and last Slurm's, which a whole `mpirun` can
/// inherit.
const LAUNCHERS: [(&str, &[&str]); 6] = [
    ("OMPI_COMM_WORLD_RANK", &["OMPI_COMM_WORLD_SIZE", "PMIX_NAMESPACE"]),
    ("PMIX_RANK", &["PMIX_NAMESPACE"]),
    ("PMI_RANK", &["PMI_SIZE", "PMI_JOBID", "PALS_APID"]),
    ("MV2_COMM_WORLD_RANK", &["MV2_COMM_WORLD_SIZE"]),
    ("PALS_RANKID", &["PALS_APID"]),
    ("SLURM_PROCID", &["SLURM_JOB_ID", "SLURM_STEP_ID"]),
];
/// How many shells and wrappers may stand between a rank and its launcher.
const MOST_ANCESTORS: usize = 16;

/// The process that loaded the library, and the first that made timers. A child of `fork` inherits both.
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

fn launcher() -> Option<(u32, &'static [&'static str])> {
    // A batch script has a rank of 0 too, but is no step of its job.
    let is_script = std::env::var_os("SLURM_JOB_ID").is_some() && std::env::var_os("SLURM_STEP_ID").is_none();
    let mut launchers = LAUNCHERS.iter().filter(|(rank, _)| !(is_script && *rank == "SLURM_PROCID"));
    launchers.find_map(|&(rank, of_job)| Some((std::env::var(rank).ok()?.trim().parse().ok()?, of_job)))
}

pub fn rank() -> Option<u32> {
    launcher().map(|(rank, _)| rank)
}

/// A running process's parent, and its start in ticks since the boot.
fn parent_and_start(id: u32) -> Option<(u32, u64)> {
    let stat = fs::read(format!("/proc/{id}/stat")).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    let fields = Vec::from_iter(stat.rsplit_once(')')?.1.split_whitespace());
    (*fields.first()? != "Z").then_some((fields.get(1)?.parse().ok()?, fields.get(19)?.parse().ok()?))
}

/// MPICH's launcher names the job in no variable, but each host's proxy is told the same address to report to.
fn hydra_address() -> Option<Vec<u8>> {
    let ancestors = std::iter::successors(Some(std::process::id()), |&id| Some(parent_and_start(id)?.0));
    ancestors.skip(1).take(MOST_ANCESTORS).find_map(|id| {
        let command = fs::read(format!("/proc/{id}/cmdline")).ok()?;
        let mut words = command.split(|&byte| byte == 0);
        words.next().filter(|program| program.ends_with(b"hydra_pmi_proxy"))?;
        words.skip_while(|&word| word != b"--control-port").nth(1).map(Into::into)
    })
}

/// Called when timers are made. A rank's child must not take the rank's place, even if it makes timers first.
pub fn note_process() {
    if OWNER.load(Relaxed) == 0 {
        let loader = Some(LOADER.load(Relaxed)).filter(|&loader| loader != 0 && rank().is_some());
        let owner = loader.unwrap_or_else(std::process::id);
        OWNER_START.store(parent_and_start(owner).map_or(0, |(_, start)| start), Relaxed);
        // SAFETY: it has no conditions.
        OWNER_GROUP.store(unsafe { libc::getpgrp() }, Relaxed);
        OWNER.store(owner, Relaxed);
    }
}

/// This process, or the one that it was forked from.
pub struct Process {
    /// The same for all ranks of a job; without a launcher, for the processes of one group on one host.
    pub job: String,
    pub rank: Option<u32>,
    /// Its id and its start, which no other process of the host has.
    pub name: String,
}

impl Process {
    pub fn own() -> Self {
        let (launcher, mut job) = (launcher(), fnv::FnvHasher::default());
        match launcher {
            Some((_, variables)) => {
                let values = variables.iter().map(|name| format!("{name}={:?}", std::env::var_os(name)));
                values.for_each(|value| job.write(value.as_bytes()));
                job.write(&variables.contains(&"PMI_SIZE").then(hydra_address).flatten().unwrap_or_default());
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
            rank: launcher.map(|(rank, _)| rank),
            name: format!("{} {}", OWNER.load(Relaxed), OWNER_START.load(Relaxed)),
        }
    }

    /// The name of this process itself, if it is a child of `fork`.
    pub fn forked_name() -> Option<String> {
        let id = std::process::id();
        (OWNER.load(Relaxed) != id).then(|| format!("{id} {}", parent_and_start(id).map_or(0, |(_, start)| start)))
    }

    /// Whether the process of this host with such a name is still running.
    pub fn is_running(name: &str) -> bool {
        let id = name.split(' ').next().and_then(|id| id.parse().ok());
        id.and_then(|id| Some(format!("{id} {}", parent_and_start(id)?.1))).is_some_and(|now| now == name)
    }
}
