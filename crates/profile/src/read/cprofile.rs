//! What Python's `cProfile` and `pstats` save: each function's totals, and its callers.

use super::fault::Fault;
use super::input::Input;
use super::marshal::{self, Value, damaged};
use super::tree::{CallTree, Owner, ROOT, Routine, TIME};
use crate::group::PYTHON;
use proftune_base::memory;
use rustc_hash::FxHashMap;
use std::path::Path;

const MICROSECONDS: f64 = 1e6;
/// The file of a function that is written in C.
const BUILT_IN: &str = "~";

/// It is a dictionary whose first key is a tuple of three.
pub fn recognises(head: &[u8]) -> bool {
    matches!(head, [b'{' | 0xfb, b'(' | b')' | 0xa8 | 0xa9, 3, ..])
}

/// By the address of a function's key, which `marshal` shares among its mentions.
type Known = FxHashMap<*const Value, u32>;

fn routine(key: &Value, known: &mut Known, tree: &mut CallTree) -> Result<u32, Fault> {
    let Value::Tuple(key) = key else { return Err(damaged()) };
    if let Some(&number) = known.get(&key.as_ptr()) {
        return Ok(number);
    }
    let [Value::Text(file), Value::Number(line), Value::Text(name)] = &key[..] else { return Err(damaged()) };
    let file = if **file == *BUILT_IN { "" } else { file };
    memory::reserve(known, 1);
    let number = tree.routine(Routine::named(name).at(file, *line as u32).in_groups(&[PYTHON]));
    Ok(*known.entry(key.as_ptr()).or_insert(number))
}

pub fn read(input: Input, _: &Path, tree: &mut CallTree) -> Result<(), Fault> {
    use Value::Number;
    let Value::Dictionary(functions) = marshal::parse(&input.whole()?)? else { return Err(damaged()) };
    let (time, calls, mut known) = (tree.metric(TIME)?, tree.calls(), Known::default());
    let add = |tree: &mut CallTree, node, [count, exclusive, inclusive]: [f64; 3]| {
        tree.add(Owner::SOLE, node, calls, count);
        tree.add(Owner::SOLE, node, time, exclusive * MICROSECONDS);
        tree.add_inclusive(Owner::SOLE, node, time, inclusive * MICROSECONDS);
    };
    for (key, totals) in functions.iter() {
        let (callee, Value::Tuple(totals)) = (routine(key, &mut known, tree)?, totals) else { return Err(damaged()) };
        let [_, Number(count), Number(exclusive), Number(inclusive), Value::Dictionary(callers)] = &totals[..] else {
            return Err(damaged());
        };
        let node = tree.call(ROOT, callee);
        add(tree, node, [*count, *exclusive, *inclusive]);
        for (caller, share) in callers.iter() {
            let caller = routine(caller, &mut known, tree)?;
            let caller = tree.call(ROOT, caller);
            let edge = tree.call(caller, callee);
            let Value::Tuple(share) = share else { return Err(damaged()) };
            let [Number(count), _, Number(exclusive), Number(inclusive)] = share[..] else { return Err(damaged()) };
            add(tree, edge, [count, exclusive, inclusive]);
        }
    }
    Ok(())
}
