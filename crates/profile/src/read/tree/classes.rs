//! Puts routines in groups, by their own names and by the calls that they run under.
//!
//! A sampler finds MPI's time in `opal_progress` and `memcpy`, and a write's in the kernel. So a routine joins the
//! groups of the call that it spends most of its time under.

use super::{CallTree, Cell, ROOT, Routine};
use crate::group::{self, IO, KERNEL, MPI, WAITING};
use crate::name;
use proftune_base::memory;
use rustc_hash::FxHashMap;

type Groups = &'static [&'static str];

fn library(routine: &Routine) -> &str {
    routine.source.module.rsplit('/').next().unwrap_or_default()
}

fn is_in_kernel(routine: &Routine) -> bool {
    routine.groups.contains(&KERNEL) || library(routine).starts_with("[kernel")
}

/// The kernel's `read` is no call of the program's.
fn by_name(routine: &Routine) -> Groups {
    let plain = if routine.name.starts_with('<') { &routine.name } else { name::routine(&routine.name) };
    if is_in_kernel(routine) { &[KERNEL] } else { group::of(plain, library(routine)) }
}

/// Each routine's groups, as `A|B`.
pub fn groups(tree: &CallTree, threads: &[Vec<Cell>], clock: u16, has_whole_paths: bool) -> Vec<String> {
    let routines = memory::collect(tree.routines.keys());
    let own = memory::collect(routines.iter().map(|routine| [routine.groups, by_name(routine)]));
    // A thread that waits at a barrier may run the program's own tasks meanwhile.
    let is_system = |routine| is_in_kernel(routine) || library(routine).starts_with("libc.");
    let enclosing = tree.paths.map::<Groups>(&[], |above, routine| {
        let is_passed_on = |groups: &Groups| [MPI, IO, WAITING].iter().any(|group| groups.contains(group));
        let is_kept = !above.is_empty() && (!above.contains(&WAITING) || is_system(routines[routine as usize]));
        if is_kept { above } else { own[routine as usize].into_iter().rfind(is_passed_on).unwrap_or_default() }
    });
    let (mut totals, mut shares) = (vec![0.0; routines.len()], FxHashMap::<_, f64>::default());
    for cell in threads.iter().flatten().filter(|cell| has_whole_paths && cell.metric == clock && cell.node != ROOT) {
        let routine = tree.routine_at(cell.node) as usize;
        totals[routine] += cell.value;
        if !enclosing[cell.node as usize].is_empty() {
            memory::reserve(&mut shares, 1);
            *shares.entry((routine, enclosing[cell.node as usize])).or_default() += cell.value;
        }
    }
    let mut groups = memory::collect(own.iter().map(|lists| lists.concat()));
    for ((routine, inherited), _) in shares.into_iter().filter(|&((routine, _), share)| share > totals[routine] / 2.0) {
        groups[routine].retain(|group| ![MPI, IO].contains(group));
        groups[routine].extend(inherited);
    }
    memory::collect(groups.iter().map(|groups| groups.join("|")))
}
