//! What a metric's name says about it.

/// What a metric measures, whichever counter the machine had for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum MetricRole {
    /// A clock, or failing that a count of cycles.
    Time,
    FloatingPoint,
    Instructions,
    L1Access,
    L1Miss,
    L2Access,
    L2Miss,
    L3Access,
    L3Miss,
    TlbMiss,
    Cycles,
    PageFaults,
}
use MetricRole::*;

/// Added to the name of a metric that only its unit showed to be a time, so that every file format keeps the fact.
pub const TIME_SUFFIX: &str = " (time)";

impl MetricRole {
    /// The first of the sorted `metrics` that plays this role. Plain `TIME` comes before other times.
    pub(super) fn find(self, metrics: &[String]) -> Option<&str> {
        // A miss at one level is an access to the next.
        let marks: &[&str] = match self {
            Time => &["TIME"],
            FloatingPoint => &["PAPI_FP_"],
            Instructions => &["PAPI_TOT_INS"],
            L1Access => &["PAPI_L1_TCA", "PAPI_L1_DCA"],
            L1Miss | L2Access => &["PAPI_L1_TCM", "PAPI_L1_DCM", "PAPI_L2_TCA", "PAPI_L2_DCA"],
            L2Miss | L3Access => &["PAPI_L2_TCM", "PAPI_L2_DCM", "PAPI_L3_TCA", "PAPI_L3_DCA"],
            L3Miss => &["PAPI_L3_TCM", "PAPI_L3_DCM"],
            Cycles | PageFaults => &[],
            TlbMiss => &["PAPI_TLB_CM", "PAPI_TLB_DM"],
        };
        let marked = metrics.iter().filter(|name| is_marked(name, marks));
        let found = marked.min_by_key(|name| (name.ends_with(TIME_SUFFIX), !name.eq_ignore_ascii_case("TIME")));
        let is_named = |name: &&String| self.other_names().iter().any(|other| other.eq_ignore_ascii_case(name));
        found
            .or_else(|| metrics.iter().find(is_named))
            .or_else(|| metrics.iter().find(|name| matches!(self, Time | Cycles) && is_cycles(name)))
            .map(String::as_str)
    }

    /// What perf, and for instructions callgrind, call it.
    fn other_names(self) -> &'static [&'static str] {
        match self {
            Instructions => &["instructions", "Ir"],
            L1Access => &["L1-dcache-loads"],
            L1Miss | L2Access => &["L1-dcache-load-misses"],
            L2Miss | L3Access => &["LLC-loads"],
            L3Miss => &["LLC-load-misses"],
            TlbMiss => &["dTLB-load-misses"],
            PageFaults => &["page-faults", "faults", "minor-faults"],
            Time | FloatingPoint | Cycles => &[],
        }
    }
}

fn is_marked(name: &str, marks: &[&str]) -> bool {
    let upper = name.to_uppercase();
    !is_derived(name) && marks.iter().any(|mark| upper.contains(mark))
}

fn is_cycles(name: &str) -> bool {
    ["PAPI_TOT_CYC", "CPU_CYCLES", "cpu-cycles", "cycles"].iter().any(|cycles| name.eq_ignore_ascii_case(cycles))
}

/// Such a metric is in microseconds.
pub fn is_time(name: &str) -> bool {
    is_marked(name, &["TIME"])
}

/// As in PerfExplorer, the mark is in the name, so it survives every file format.
pub fn is_derived(name: &str) -> bool {
    name.starts_with('(')
}
