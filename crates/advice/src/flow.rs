//! The facts of a flow profile: its loops and two-way branches, the hottest first.

use crate::{Facts, flow_times};
use proftune_flow::{Compiler, FlowProfile, FunctionProfile, Histogram, LoopProfile, Source};
use proftune_profile::{Trial, analysis};
use proftune_rules::Fact;

/// What has less of the run gets no fact, which bounds their number.
const LEAST_SHARE: f64 = 0.001;

impl Facts {
    /// A `flow_loop` and a `flow_branch` for each that has 0.1% of the run, in place of any earlier profile's.
    pub fn assert_flow(&mut self, profile: &FlowProfile) {
        self.assert_weighed(profile, &vec![profile.total_work(); profile.functions().len()], false);
    }

    /// The same, with shares of the time in `samples`, a profile of the optimised build. It is an error if the two have
    /// no function in common.
    pub fn assert_timed_flow(&mut self, profile: &FlowProfile, samples: &Trial) -> Result<(), analysis::Error> {
        self.assert_weighed(profile, &flow_times::work_of_a_run(profile, samples)?, true);
        Ok(())
    }

    /// `wholes` has for each function the work of its own that would take the whole run.
    fn assert_weighed(&mut self, profile: &FlowProfile, wholes: &[f64], is_timed: bool) {
        self.forget(&["flow_loop", "flow_branch"]);
        let mut facts = Vec::new();
        for (place, function) in profile.functions().iter().enumerate().filter(|(_, one)| !one.has_not_run()) {
            let total = wholes[place];
            let about = |kind: &str, number: usize, line: Option<u32>, share: f64| {
                Fact::about(kind, &format!("{place}/{number}"))
                    .with("function", function.name())
                    .with("place", function.place(line))
                    .with_known("line", line.map(u64::from))
                    .with("compiler", function.compiler.map_or("unknown", Compiler::name))
                    .with("source", profile.source().name())
                    .with("is_fortran", is_fortran(&function.file))
                    .with("share", share)
                    .with("is_timed", is_timed)
            };
            for (number, one) in function.loops().iter().enumerate() {
                let share = one.work() / total;
                if share >= LEAST_SHARE {
                    let is_openmp = one.shape().depth == 1
                        && ["._omp_fn", ".omp_outlined"].iter().any(|mark| function.symbol.contains(mark));
                    let fact = about("flow_loop", number, one.line(), share).with("is_openmp", is_openmp);
                    facts.push((share, of_loop(fact, one)));
                }
            }
            // clang's coverage files do not tell a branch from a call that may throw.
            let hides_throws = (profile.source(), function.compiler) == (Source::Coverage, Some(Compiler::Clang));
            for block in (0..function.blocks().len()).filter(|_| !(hides_throws && function.symbol.starts_with("_Z"))) {
                let (share, line) = (function.work([block]) / total, function.blocks()[block].lines.last().copied());
                if share >= LEAST_SHARE {
                    let fact = of_branch(about("flow_branch", block, line, share), function, block);
                    facts.extend(fact.map(|fact| (share, fact)));
                }
            }
        }
        facts.sort_by(|a, b| b.0.total_cmp(&a.0));
        self.extend(facts.into_iter().map(|(_, fact)| fact));
    }
}

fn is_fortran(file: &str) -> bool {
    file.rsplit_once('.').is_some_and(|(_, extension)| extension.starts_with(['f', 'F']))
}

fn of_loop(fact: Fact, one: &LoopProfile) -> Fact {
    let entries_from = |least| one.iteration_histogram().map(|histogram| histogram.share_from(least, |_| 1.0));
    let [from_1, from_2, from_3, from_8] = [1, 2, 3, 8].map(entries_from);
    // An entry costs about as much as an iteration, so many short entries outweigh a few long ones.
    let work_from = |least| one.iteration_histogram().map(|histogram| histogram.share_from(least, |count| count + 1.0));
    let usual = one.iteration_histogram().and_then(|histogram| histogram.iter().max_by_key(|&(_, entries)| entries));
    let usual = usual.filter(|&(slot, _)| *Histogram::range_of(slot).end() == slot as u64);
    fact.with("entries", one.entries())
        .with_known("usual_iterations", usual.map(|(iterations, _)| iterations))
        .with_known("entries_with_usual", usual.map(|(_, entries)| entries as f64 / one.entries() as f64))
        .with("iterations", one.iterations())
        .with_known("mean_iterations", one.mean_iterations())
        .with("is_innermost", one.is_innermost())
        .with("tests_first", !one.tests().is_empty())
        .with_known("has_call", one.has_call())
        .with_known("instructions", one.instructions().map(u64::from))
        .with_known("unroll", one.unroll().map(u64::from))
        .with_known("entries_with_0", from_1.map(|share| 1.0 - share))
        .with_known("entries_with_1", from_1.zip(from_2).map(|(from_1, from_2)| from_1 - from_2))
        .with_known("entries_from_3", from_3)
        .with_known("entries_from_8", from_8)
        .with_known("work_from_3", work_from(3))
        .with_known("work_from_8", work_from(8))
        .with_known("work_from_64", work_from(64))
}

fn of_branch(fact: Fact, function: &FunctionProfile, block: usize) -> Option<Fact> {
    let graph = function.graph();
    let mut edges: [usize; 2] =
        graph.outgoing(block).try_into().ok().filter(|_| !function.blocks()[block].may_throw)?;
    edges.sort_by_key(|&edge| function.edge_counts()[edge]);
    let [rare, usual] = edges.map(|edge| function.edge_counts()[edge] as f64);
    let targets = edges.map(|edge| graph.edges()[edge].to);
    let [rare_line, usual_line] = targets.map(|to| function.blocks()[to].lines.first().copied().map(u64::from));
    let around = graph.loop_of(block).map(|number| &graph.loops()[number]);
    Some(
        fact.with("runs", rare + usual)
            .with("bias", usual / (rare + usual))
            .with_known("usual_line", usual_line)
            .with_known("rare_line", rare_line)
            .with("leaves_loop", around.is_some_and(|around| targets.iter().any(|&to| !around.contains(to)))),
    )
}
