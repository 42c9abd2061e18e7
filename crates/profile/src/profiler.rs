//! Which tool measured a trial.

use crate::{OVERALL_GROUP, Trial};

/// The metadata field that names the profiler, so that every format keeps it.
pub(crate) const FIELD: &str = "Profiler";

/// The tool that made a profile, or its format where many tools write that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Profiler {
    Tau,
    Perf,
    Caliper,
    ScoreP,
    HpcToolkit,
    Callgrind,
    CProfile,
    Pprof,
    ChromeTrace,
    Folded,
}
use Profiler::*;

const NAMES: [(Profiler, &str); 10] = [
    (Tau, "TAU"),
    (Perf, "perf"),
    (Caliper, "Caliper"),
    (ScoreP, "Score-P"),
    (HpcToolkit, "HPCToolkit"),
    (Callgrind, "callgrind"),
    (CProfile, "cProfile"),
    (Pprof, "pprof"),
    (ChromeTrace, "Chrome trace"),
    (Folded, "folded stacks"),
];

impl Profiler {
    pub fn name(self) -> &'static str {
        NAMES[self as usize].1
    }

    /// It records only who calls whom, and each routine's totals beside that.
    pub(crate) fn records_a_graph(self) -> bool {
        matches!(self, Callgrind | CProfile)
    }

    /// Its call paths start at the root.
    pub(crate) fn has_whole_paths(self) -> bool {
        self != Tau && !self.records_a_graph()
    }
}

impl Trial {
    /// The one that its metadata names.
    pub(crate) fn named_profiler(&self) -> Option<Profiler> {
        let field = self.metadata_value(Some(0), FIELD)?;
        NAMES.iter().find(|(_, name)| name.eq_ignore_ascii_case(field)).map(|&(profiler, _)| profiler)
    }

    /// Gives nothing for a table of someone's own, or for proftune's timers.
    #[doc(hidden)]
    pub fn profiler(&self) -> Option<Profiler> {
        self.named_profiler().or_else(|| {
            let groups = || self.events().iter().flat_map(|event| event.groups());
            let has_taus_marks = self.origin().is_in_taus_format
                || self.metadata_value(Some(0), "TAU Version").is_some()
                || groups().any(|group| group.starts_with("TAU_"));
            (has_taus_marks && !groups().any(|group| group == OVERALL_GROUP)).then_some(Tau)
        })
    }
}
