//! What a rule can need from a profile, and how to have TAU measure it.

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

/// Each need's name, and the setting that meets it. Misses at one level serve as the accesses to the next.
const NEEDS: [(Need, &str, &str, &str); 14] = [
    (CallPaths, "call_paths", "TAU_CALLPATH", "1"),
    (FloatingPoint, "floating_point", METRICS, "PAPI_FP_OPS"),
    (Instructions, "instructions", METRICS, "PAPI_TOT_INS"),
    (Time, "time", METRICS, "TIME"),
    (L1Accesses, "l1_accesses", METRICS, "PAPI_L1_DCA"),
    (L1Misses, "l1_misses", METRICS, "PAPI_L1_DCM"),
    (L2Accesses, "l2_accesses", METRICS, "PAPI_L1_DCM"),
    (L2Misses, "l2_misses", METRICS, "PAPI_L2_DCM"),
    (L3Accesses, "l3_accesses", METRICS, "PAPI_L2_DCM"),
    (L3Misses, "l3_misses", METRICS, "PAPI_L3_TCM"),
    (TlbMisses, "tlb_misses", METRICS, "PAPI_TLB_DM"),
    (Cycles, "cycles", METRICS, "PAPI_TOT_CYC"),
    (MessageSizes, "message_sizes", "TAU_TRACK_MESSAGE", "1"),
    (IoSizes, "io_sizes", "TAU_OPTIONS", "-optTrackIO"),
];
const METRICS: &str = "TAU_METRICS";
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
}

impl DataNeeded {
    /// From the rules that could not run, and all that they need.
    pub(super) fn new(skipped: &[(&str, &[Need])], facts: &FactBase) -> Self {
        let lacking = |needs: &[Need]| Vec::from_iter(needs.iter().copied().filter(|need| need.is_lacking(facts)));
        let needed = Vec::from_iter(Need::all().filter(|need| skipped.iter().any(|(_, needs)| needs.contains(need))));
        let missing = lacking(&needed);
        let setting = |need: &Need| (NEEDS[*need as usize].2, NEEDS[*need as usize].3);
        let mut environment = Vec::from_iter(missing.iter().map(setting).filter(|&(name, _)| name != METRICS));
        // A ratio needs both of its counters in one run, so those that are there are listed again.
        let counters = [Time].iter().chain(&needed).map(setting).filter(|&(name, _)| name == METRICS);
        let counters =
            Vec::from_iter(indexmap::IndexSet::<_>::from_iter(counters.map(|(_, counter)| counter))).join(":");
        if environment.len() < missing.len() {
            environment.insert(0, (METRICS, &counters));
        }
        DataNeeded {
            missing,
            not_possible: skipped.iter().map(|&(rule, needs)| (rule.into(), lacking(needs))).collect(),
            environment: environment.into_iter().map(|(name, value)| (name.into(), value.into())).collect(),
        }
    }
}
