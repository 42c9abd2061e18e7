//! Mends a fault of clang's. Where it splits an edge to make room for a counter, it drops both the counter and the arc
//! into the new block. `llvm-cov` takes that arc as never run, and gives wrong counts without a word.

use super::notes::{Arc, Function};
use crate::Edge;

/// Each costs another solving of the function.
const MOST_MENDED: usize = 64;

/// Adds the lost arcs after the others, and says how many. A new block follows its source, and has its branch's line.
pub fn restore(function: &mut Function) -> usize {
    let (blocks, before) = (&function.blocks, function.arcs.len());
    let (mut entering, mut leaving) = (vec![0; blocks.len()], vec![0; blocks.len()]);
    for arc in &function.arcs {
        entering[arc.edge.to] += 1;
        leaving[arc.edge.from] += 1;
    }
    let mut from = 0;
    for to in 2..blocks.len() {
        let has_its_line =
            blocks[to].lines.len() <= 1 && blocks[to].lines.iter().all(|line| blocks[from].lines.contains(line));
        if (entering[to], leaving[to]) == (0, 1) && from > 0 && has_its_line {
            function.arcs.push(Arc { edge: Edge { from, to }, has_counter: true, is_fake: false });
        } else {
            from = to;
        }
    }
    function.arcs.len() - before
}

/// Gives each lost arc the least count that keeps the others from being negative, and says whether no other would do.
///
/// `effect_of` gives the counts that follow from one run of a lost arc, and none of any other counted arc.
pub fn bound(counts: &mut [i128], lost: usize, effect_of: impl Fn(usize) -> Option<Vec<i128>>) -> bool {
    let effects = Vec::from_iter((0..lost.min(MOST_MENDED)).filter_map(effect_of));
    let moved = |counts: &[i128], effect: &[i128], sign| {
        counts.iter().zip(effect).filter(|&(_, &step)| step == sign).map(|(&count, _)| count).min()
    };
    for effect in &effects {
        let runs = moved(counts, effect, 1).map_or(0, |least| (-least).max(0));
        counts.iter_mut().zip(effect).for_each(|(count, step)| *count += runs * step);
    }
    effects.len() == lost && effects.iter().all(|effect| moved(counts, effect, -1) == Some(0))
}
