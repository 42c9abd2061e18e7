//! What ran most in a flow profile, each with its share of the whole.

use super::FlowView;
use proftune_base::memory;
use proftune_base::mention;
use proftune_base::units::{count, counted};
use proftune_flow::{FunctionProfile, LoopProfile, Source};

fn hottest<T>(items: impl Iterator<Item = (T, f64)>, top: usize) -> Vec<(T, f64)> {
    let mut items = memory::collect(items.filter(|&(_, share)| share > 0.0));
    memory::claim(size_of_val(&items[..]));
    items.sort_by(|a, b| b.1.total_cmp(&a.1));
    items.truncate(top);
    items
}

impl<'a> FlowView<'a> {
    pub(crate) fn ran(&self) -> impl Iterator<Item = (&'a FunctionProfile, f64)> {
        self.functions.iter().copied().filter(|(function, _)| !function.has_not_run())
    }

    pub(crate) fn overview(&self) -> String {
        let measure = match self.profile.source() {
            Source::Traced => "Shares are of the instructions that the traced build ran.",
            Source::Coverage => &format!(
                "Shares are of the blocks run. Paths, histograms, sizes and unroll counts are absent: a --coverage build \
             has none. For those, see {}.",
                mention::call("flow_cflags")
            ),
            _ => "Shares are of the blocks run, weighted by any sizes given.",
        };
        let all = counted(self.functions.len() as u64, "function");
        format!("{} of {all} ran. {measure}", count(self.ran().count() as u64))
    }

    /// Each is a function, a path's number, and how often that ran.
    pub(crate) fn hottest_paths(&self, top: usize) -> Vec<((&'a FunctionProfile, u64, u64), f64)> {
        let paths = self.ran().flat_map(|(function, _)| {
            function.paths().into_iter().flatten().filter_map(move |(number, times)| {
                let size: f64 =
                    function.graph().path(number).ok()?.blocks.iter().map(|&block| function.size_of(block)).sum();
                Some(((function, number, times), size * times as f64 / self.total_work))
            })
        });
        hottest(paths, top)
    }

    pub(crate) fn hottest_loops(&self, top: usize) -> Vec<((&'a FunctionProfile, LoopProfile<'a>), f64)> {
        let loops = self.ran().flat_map(|(function, _)| function.loops().into_iter().map(move |one| (function, one)));
        hottest(loops.map(|both| (both, both.1.work() / self.total_work)), top)
    }
}
