//! A process's place in an MPI job, as its launcher tells it.

use std::env::var_os;

/// The names of the variables that one launcher sets.
struct Variables {
    rank: &'static str,
    size: Option<&'static str>,
    /// This one counts the ranks on the same host.
    local_size: Option<&'static str>,
    /// These are the same on all ranks of one job.
    job: &'static [&'static str],
}

const OPEN_MPI: &str = "OMPI_COMM_WORLD_RANK";
const PMIX: &str = "PMIX_RANK";
const SLURM: &str = "SLURM_PROCID";

/// The first that is set counts. Slurm comes last, since it may have started another launcher's daemons.
const LAUNCHERS: [Variables; 10] = [
    // jsrun sets Open MPI's variables too.
    Variables {
        rank: "JSM_NAMESPACE_RANK",
        size: Some("JSM_NAMESPACE_SIZE"),
        local_size: Some("JSM_NAMESPACE_LOCAL_SIZE"),
        job: &["LSB_JOBID", "PMIX_NAMESPACE"],
    },
    Variables {
        rank: OPEN_MPI,
        size: Some("OMPI_COMM_WORLD_SIZE"),
        local_size: Some("OMPI_COMM_WORLD_LOCAL_SIZE"),
        job: &["PMIX_NAMESPACE"],
    },
    Variables {
        rank: "MV2_COMM_WORLD_RANK",
        size: Some("MV2_COMM_WORLD_SIZE"),
        local_size: Some("MV2_COMM_WORLD_LOCAL_SIZE"),
        job: &[],
    },
    // MPICH and Intel MPI use PMI, and so may Slurm, Flux and PALS.
    Variables {
        rank: "PMI_RANK",
        size: Some("PMI_SIZE"),
        local_size: Some("MPI_LOCALNRANKS"),
        job: &["PMI_JOBID", "PALS_APID", "FLUX_JOB_ID"],
    },
    // With `-pmi-port`, MPICH tells a rank the job's size only over the socket.
    Variables { rank: "PMI_ID", size: None, local_size: None, job: &[] },
    Variables { rank: "FLUX_TASK_RANK", size: Some("FLUX_JOB_SIZE"), local_size: None, job: &["FLUX_JOB_ID"] },
    Variables { rank: "PALS_RANKID", size: None, local_size: None, job: &["PALS_APID"] },
    Variables { rank: "ALPS_APP_PE", size: None, local_size: None, job: &["ALPS_APP_ID"] },
    Variables { rank: PMIX, size: None, local_size: None, job: &["PMIX_NAMESPACE"] },
    Variables {
        rank: SLURM,
        size: Some("SLURM_STEP_NUM_TASKS"),
        local_size: None,
        job: &["SLURM_JOB_ID", "SLURM_STEP_ID"],
    },
];
const HOST_COUNTS: [&str; 2] = ["FLUX_JOB_NNODES", "SLURM_STEP_NUM_NODES"];
/// This keeps a strange name or variable from making a list of missing ranks huge.
const MOST_RANKS: u32 = 1 << 24;

fn number_in(variable: &str) -> Option<u32> {
    var_os(variable)?.to_str()?.trim().parse().ok()
}

impl Variables {
    fn apply(&self) -> bool {
        match self.rank {
            // A batch script has a rank of 0 too, but is no step of its job.
            SLURM => var_os("SLURM_JOB_ID").is_none() || var_os("SLURM_STEP_ID").is_some(),
            // Slurm's own variables also give the size.
            PMIX => !var_os("PMIX_NAMESPACE").is_some_and(|name| name.as_encoded_bytes().starts_with(b"slurm.pmix.")),
            _ => true,
        }
    }
}

/// This process, as one that a launcher started. Its children inherit the role.
#[derive(Clone, Copy)]
pub struct Task {
    pub rank: Rank,
    variables: &'static Variables,
}

impl Task {
    pub fn own() -> Option<Self> {
        LAUNCHERS.iter().filter(|variables| variables.apply()).find_map(|variables| {
            let rank = Rank { number: number_in(variables.rank)?, of: variables.size.and_then(number_in) };
            Some(Task { rank, variables })
        })
    }

    /// All ranks of one job get the same text. MPICH's launcher names no job, so its jobs of one size get the same too.
    pub fn job(self) -> String {
        let names = self.variables.size.iter().chain(self.variables.job);
        names.map(|name| format!("{name}={:?}", var_os(name))).collect()
    }

    /// Gives nothing if the launcher does not say.
    pub fn spans_hosts(self) -> Option<bool> {
        let sizes = self.variables.local_size.and_then(number_in).zip(self.rank.of);
        sizes.map(|(here, all)| here < all).or_else(|| Some(HOST_COUNTS.into_iter().find_map(number_in)? > 1))
    }

    /// With this one. Where the launcher gives only totals, the ranks are taken to be spread evenly.
    pub fn ranks_on_host(self) -> u32 {
        let hosts = HOST_COUNTS.into_iter().find_map(number_in).unwrap_or(1).max(1);
        let told = self.variables.local_size.and_then(number_in);
        told.or(self.rank.of.map(|all| all.div_ceil(hosts))).unwrap_or(1)
    }

    /// Whether its launcher passes to other hosts only the variables that it is told to.
    pub fn has_selective_launcher(self) -> bool {
        self.variables.rank == OPEN_MPI || var_os("MPIRUN_RSH_LAUNCH").is_some()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rank {
    pub number: u32,
    /// Some launchers do not give the size of the job.
    pub of: Option<u32>,
}

impl Rank {
    fn is_one_of_many(&self) -> bool {
        self.number < self.of.unwrap_or(MOST_RANKS) && self.of.is_none_or(|of| (2..=MOST_RANKS).contains(&of))
    }

    /// Gives nothing in a job of one rank.
    pub fn own() -> Option<Self> {
        Some(Task::own()?.rank).filter(Rank::is_one_of_many)
    }

    /// This is a part of a file's name, between dashes.
    pub fn label(self) -> String {
        format!("rank{}{}", self.number, self.of.map(|of| format!("of{of}")).unwrap_or_default())
    }

    pub fn from_label(label: &str) -> Option<Self> {
        let numbers = label.strip_prefix("rank")?;
        Some(match numbers.split_once("of") {
            Some((number, of)) => Rank { number: number.parse().ok()?, of: Some(of.parse().ok()?) },
            None => Rank { number: numbers.parse().ok()?, of: None },
        })
    }

    pub fn in_name(name: &str) -> Option<Self> {
        name.split('-').find_map(Rank::from_label).filter(Rank::is_one_of_many)
    }
}
