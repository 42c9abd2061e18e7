//! What a rule can need from a profile, and how to have its profiler measure it.

use super::{FactBase, Value};

/// Something that a profile may lack. The first eight are PerfExplorer's data types, with its numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Need {
    CallPaths,
    FloatingPoint,
    Instructions,
    Time,
    L1Accesses,
    L1Misses,
    L2Accesses,
    L2Misses,
    L3Accesses,
    L3Misses,
    TlbMisses,
    Cycles,
    MessageSizes,
    IoSizes,
}
use Need::*;

/// Each need's name, and the counter that meets it in PAPI and in perf. Misses at one level serve as the accesses to
/// the next.
const NEEDS: [(Need, &str, &str, &str); 14] = [
    (CallPaths, "call_paths", "", ""),
    (FloatingPoint, "floating_point", "PAPI_FP_OPS", ""),
    (Instructions, "instructions", "PAPI_TOT_INS", "instructions"),
    (Time, "time", "", ""),
    (L1Accesses, "l1_accesses", "PAPI_L1_DCA", "L1-dcache-loads"),
    (L1Misses, "l1_misses", "PAPI_L1_DCM", "L1-dcache-load-misses"),
    (L2Accesses, "l2_accesses", "PAPI_L1_DCM", "L1-dcache-load-misses"),
    (L2Misses, "l2_misses", "PAPI_L2_DCM", "LLC-loads"),
    (L3Accesses, "l3_accesses", "PAPI_L2_DCM", "LLC-loads"),
    (L3Misses, "l3_misses", "PAPI_L3_TCM", "LLC-load-misses"),
    (TlbMisses, "tlb_misses", "PAPI_TLB_DM", "dTLB-load-misses"),
    (Cycles, "cycles", "PAPI_TOT_CYC", "cycles"),
    (MessageSizes, "message_sizes", "", ""),
    (IoSizes, "io_sizes", "", ""),
];
/// What PAPI can count in one run on most processors. It starts none of a set that the processor cannot count whole.
const PAPI_SETS: [&[Need]; 4] =
    [&[Instructions, Cycles], &[L1Accesses, L1Misses, L2Misses], &[L3Accesses, L3Misses, TlbMisses], &[FloatingPoint]];
/// The kind and the name of the fact that says what is lacking.
#[doc(hidden)]
pub const FACT: &str = "data_needed";

impl Need {
    /// Its word in rule files and JSON, such as `l1_misses`.
    pub fn name(self) -> &'static str {
        NEEDS[self as usize].1
    }

    #[doc(hidden)]
    pub fn all() -> impl Iterator<Item = Self> {
        NEEDS.iter().map(|&(need, ..)| need)
    }

    pub(super) fn named(name: &str) -> Option<Self> {
        Self::all().find(|need| need.name().eq_ignore_ascii_case(name))
    }

    pub(super) fn is_lacking(self, facts: &FactBase) -> bool {
        facts.get(FACT).and_then(|fact| fact.get(self.name())) == Some(&Value::Flag(true))
    }
}

/// What the rules needed and the profile lacked.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct DataNeeded {
    /// Sorted.
    pub missing: Vec<Need>,
    /// The rules that could not run, each with what it lacked.
    pub not_possible: Vec<(String, Vec<Need>)>,
    /// The environment variables for a run that would let them.
    pub environment: Vec<(String, String)>,
    /// The command for such a run, where the profiler takes no variables. `PROGRAM` stands for the user's own.
    pub command: Option<String>,
    /// A processor counts few things at once, so each of these is one more run: a variable to change, or a command.
    pub further_runs: Vec<String>,
}

impl DataNeeded {
    /// From the rules that could not run, and all that they need.
    pub(super) fn new(skipped: &[(&str, &[Need])], facts: &FactBase) -> Self {
        let lacking = |needs: &[Need]| Vec::from_iter(needs.iter().copied().filter(|need| need.is_lacking(facts)));
        let needed = Vec::from_iter(Need::all().filter(|need| skipped.iter().any(|(_, needs)| needs.contains(need))));
        let missing = lacking(&needed);
        let profiler = facts.get(FACT).and_then(|fact| fact.text("profiler")).unwrap_or_default();
        // It is known only of a profile that proftune recorded, whose next run should be recorded so too.
        let has_counters = facts.get(FACT).and_then(|fact| fact.get("has_counters"));
        let profiler = if has_counters.is_some() { "" } else { profiler };
        let sets = PAPI_SETS.into_iter().filter(|set| set.iter().any(|need| missing.contains(need)));
        let mut sets = sets.map(|set| Vec::from_iter(set.iter().map(|&need| NEEDS[need as usize].2)));
        let first = sets.next().unwrap_or_default();
        let (environment, mut command) =
            if missing.is_empty() { Default::default() } else { next_run(profiler, &needed, &missing, &first) };
        let what_differs = |papi: Vec<&str>| {
            let (others, other_command) = next_run(profiler, &needed, &missing, &papi);
            let variable = others.into_iter().find(|variable| !environment.contains(variable));
            variable
                .map(|(name, value)| format!("{name}={value}"))
                .or(other_command.filter(|other| Some(other) != command.as_ref()))
        };
        let further_runs = sets.filter_map(what_differs).collect();
        if has_counters == Some(&Value::Flag(false)) {
            command = command.map(|command| command + "  # where perf has hardware counters; this machine had none");
        }
        DataNeeded {
            missing,
            not_possible: skipped.iter().map(|&(rule, needs)| (rule.into(), lacking(needs))).collect(),
            environment: environment.into_iter().map(|(name, value)| (name.into(), value)).collect(),
            command,
            further_runs,
        }
    }
}

/// The variables, or the command, with which a profiler measures what is missing.
fn next_run(
    profiler: &str,
    needed: &[Need],
    missing: &[Need],
    papi: &[&str],
) -> (Vec<(&'static str, String)>, Option<String>) {
    let (lacks, lacks_counters) = (|need| missing.contains(&need), !papi.is_empty());
    // perf takes turns among any number. A ratio needs both of its counters, so those that are there are listed again.
    let perf =
        needed.iter().map(|&need| NEEDS[need as usize].3).filter(|counter| lacks_counters && !counter.is_empty());
    let perf = Vec::from_iter(indexmap::IndexSet::<_>::from_iter(perf));
    let variables = |all: &[(bool, &'static str, &str)]| {
        (all.iter().filter(|(is_set, ..)| *is_set).map(|&(_, name, value)| (name, value.into())).collect(), None)
    };
    let options =
        |flag: &str, counters: &[&str]| String::from_iter(counters.iter().map(|name| format!(" {flag} {name}")));
    let command = match profiler {
        "TAU" => {
            return variables(&[
                (lacks_counters || lacks(Time), "TAU_METRICS", &[&["TIME"], papi].concat().join(":")),
                (lacks(CallPaths), "TAU_CALLPATH", "1"),
                (lacks(MessageSizes), "TAU_TRACK_MESSAGE", "1"),
                (lacks(IoSizes), "TAU_OPTIONS", "-optTrackIO"),
            ]);
        }
        "Score-P" => {
            return variables(&[
                (lacks_counters, "SCOREP_METRIC_PAPI", &papi.join(",")),
                (lacks(MessageSizes), "SCOREP_MPI_ENABLE_GROUPS", "default"),
                (lacks(IoSizes), "SCOREP_IO_POSIX", "true"),
            ]);
        }
        "Caliper" => {
            let sizes = [(MessageSizes, ",profile.mpi,mpi.message.size,mpi.message.count"), (IoSizes, ",io.bytes")];
            let sizes = String::from_iter(sizes.iter().filter(|(need, _)| lacks(*need)).map(|(_, options)| *options));
            return variables(&[
                (true, "CALI_CONFIG", &format!("hatchet-region-profile,output.format=cali,region.count{sizes}")),
                // No built-in configuration takes a list of counters, so they go to a profile of their own.
                (lacks_counters, "CALI_SERVICES_ENABLE", "aggregate,event,papi,recorder,timer"),
                (lacks_counters, "CALI_PAPI_COUNTERS", &papi.join(",")),
            ]);
        }
        "HPCToolkit" => format!("hpcrun -e CPUTIME{} PROGRAM", options("-e", papi)),
        "perf" => {
            format!(
                "perf record --call-graph dwarf --user-callchains -e {} -- PROGRAM",
                [&["cpu-clock"], &perf[..]].concat().join(",")
            )
        }
        _ if perf.is_empty() => "proftune profile record --out DIR -- PROGRAM".into(),
        _ => format!("proftune profile record --out DIR --event {} -- PROGRAM", perf.join(",")),
    };
    (Vec::new(), Some(command))
}
