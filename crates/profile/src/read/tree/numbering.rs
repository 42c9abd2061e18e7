//! Gives ranks and thread numbers to the processes and threads of a run's files.

use super::{DEVICE, Map, Owner, Part, Thread};
use crate::ThreadId;
use proftune_base::memory;
use rustc_hash::FxHashMap;

/// Two files hold the same thread, so they are of separate runs.
pub struct Overlap(pub ThreadId);

/// The 3 of `rank3.data` or `out.rank-3.pb.gz`.
pub fn rank_in_name(name: &str) -> Option<u32> {
    let name = name.to_lowercase();
    let mut marks = name.match_indices("rank").filter(|&(at, _)| !name[..at].ends_with(char::is_alphabetic));
    let rest = name[marks.next()?.0 + "rank".len()..].trim_start_matches(['-', '_', '.', '=']);
    rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// With it, `out.9` sorts before `out.10`.
fn natural_key(name: &str) -> Vec<(usize, Vec<u8>)> {
    let pieces = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    pieces.map(|piece| (if piece[0].is_ascii_digit() { piece.len() } else { 0 }, piece.into())).collect()
}

fn busiest_program<'a>(threads: impl Iterator<Item = &'a Thread>, clock: u16) -> String {
    let mut totals = Map::<&str, f64>::default();
    for thread in threads.filter(|thread| thread.program != DEVICE) {
        memory::reserve(&mut totals, 1);
        *totals.entry(&thread.program).or_default() += thread.cells.sum(clock);
    }
    totals.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).map_or("", |(program, _)| program).into()
}

/// Each thread with its number and the index of its part, in the order of those numbers.
type Numbered = Vec<(ThreadId, usize, Thread)>;

/// Where a file names no rank, each process of its busiest program becomes one. Launchers, shells and GPUs would pass
/// for idle ranks, so theirs become further threads of the file's first rank.
pub fn number(files: Map<String, (Part, Map<Owner, Thread>)>, clock: u16) -> Result<(Vec<Part>, Numbered), Overlap> {
    let mut files = memory::collect(files);
    files.sort_by_cached_key(|(name, _)| natural_key(name));
    let mut next_rank =
        files.iter().filter_map(|(_, (part, _))| part.rank).max().map_or(0, |last| last.saturating_add(1));
    let (mut parts, mut numbered) = (Vec::new(), Numbered::new());
    for (_, (part, threads)) in files {
        let (main, mut tasks) = (busiest_program(threads.values(), clock), Vec::new());
        for (owner, thread) in threads {
            match owner {
                Owner::Numbered(id) => memory::push(&mut numbered, (id, parts.len(), thread)),
                Owner::Task { .. } if thread.cells.is_empty() && thread.series.is_empty() => {}
                Owner::Task { process, thread: id } => {
                    let is_aside = thread.program != main || thread.cells.is_empty();
                    memory::push(&mut tasks, ((is_aside, process, id != process, id), thread));
                }
            }
        }
        tasks.sort_unstable_by_key(|&(order, _)| order);
        let (mut ranks, mut counts, first_rank) = (FxHashMap::default(), FxHashMap::default(), next_rank);
        for ((is_aside, process, ..), thread) in tasks {
            memory::claim(64);
            let node = part.rank.or(ranks.get(&process).copied()).unwrap_or_else(|| {
                let rank = if is_aside { first_rank } else { next_rank };
                next_rank = next_rank.max(rank.saturating_add(1));
                *ranks.entry(process).or_insert(rank)
            });
            let id = ThreadId { node, context: 0, thread: *counts.entry(node).and_modify(|n| *n += 1).or_insert(0) };
            memory::push(&mut numbered, (id, parts.len(), thread));
        }
        memory::push(&mut parts, part);
    }
    numbered.sort_unstable_by_key(|&(id, ..)| id);
    match numbered.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        Some(pair) => Err(Overlap(pair[0].0)),
        None => Ok((parts, numbered)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_word_rank_gives_a_rank() {
        let names = ["rank3.data", "out.Rank-12.pb.gz", "crank5.cali", "perf.data.4", "ranks.folded"];
        assert_eq!(names.map(rank_in_name), [Some(3), Some(12), None, None, None]);
    }
}
