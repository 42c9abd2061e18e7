//! The `.gcda` file, which the program writes as it ends: a counter for some of each function's arcs.

use super::records::{FUNCTION, Input, Parsed, Version};
use proftune_base::memory;
use rustc_hash::FxHashMap;

const ARC_COUNTERS: u32 = 0x01a1_0000;

pub enum Counts {
    Zeros(usize),
    Written(Vec<u64>),
}

pub struct Counters {
    pub version: Version,
    pub stamp: u32,
    /// By identity. A function that the linker dropped is absent.
    pub functions: FxHashMap<[u32; 3], Counts>,
}

pub fn parse(bytes: &[u8]) -> Parsed<Counters> {
    let (mut input, stamp) = Input::open(bytes, b"gcda")?;
    let (mut functions, mut current) = (FxHashMap::default(), None);
    while let Some(record) = input.record(true)? {
        let mut body = record.body;
        memory::claim(32 + 8 * body.words_left());
        memory::reserve(&mut functions, 1);
        match (record.tag, current) {
            (FUNCTION, _) if body.is_empty() => current = None,
            (FUNCTION, _) => current = Some([body.word()?, body.word()?, body.word()?]),
            (ARC_COUNTERS, Some(identity)) if record.zeros > 0 => {
                functions.insert(identity, Counts::Zeros(record.zeros / 8));
            }
            (ARC_COUNTERS, Some(identity)) => {
                let counts: Parsed<_> = (0..body.words_left() / 2).map(|_| body.counter()).collect();
                functions.insert(identity, Counts::Written(counts?));
            }
            _ => {}
        }
    }
    Ok(Counters { version: input.version, stamp, functions })
}
