//! A process's place in an MPI job, as its launcher tells it.

/// Those of Open MPI, of MPICH and Intel MPI, of MVAPICH, and of `srun`. A batch script has no step.
const VARIABLES: [[&str; 2]; 4] = [
    ["OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"],
    ["PMI_RANK", "PMI_SIZE"],
    ["MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"],
    ["SLURM_PROCID", "SLURM_STEP_NUM_TASKS"],
];
/// Keeps a strange name or variable from making a list of missing ranks huge.
const MOST_RANKS: u32 = 1 << 24;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rank {
    pub number: u32,
    pub of: u32,
}

pub fn number_in(variable: &str) -> Option<u32> {
    std::env::var(variable).ok()?.parse().ok()
}

impl Rank {
    fn new(number: u32, of: u32) -> Option<Self> {
        (number < of && (2..=MOST_RANKS).contains(&of)).then_some(Rank { number, of })
    }

    /// Nothing in a job of one rank.
    pub fn own() -> Option<Self> {
        let (number, of) = VARIABLES.iter().find_map(|&[number, of]| Some((number_in(number)?, number_in(of)?)))?;
        Rank::new(number, of)
    }

    /// A part of a file's name, between dashes.
    pub fn label(self) -> String {
        format!("rank{}of{}", self.number, self.of)
    }

    pub fn in_name(name: &str) -> Option<Self> {
        let (number, of) = name.split('-').find_map(|part| part.strip_prefix("rank")?.split_once("of"))?;
        Rank::new(number.parse().ok()?, of.parse().ok()?)
    }
}
