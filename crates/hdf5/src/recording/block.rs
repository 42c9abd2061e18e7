//! A stretch of one process's recording, ready to replay, and its stored form.

use super::error::Error;
use crate::EntryKind;
use crate::model::{FIRST_ENTRY, Id, NO_ENTRY, Op};
use proftune_wire::codec::{Cursor, put, put_near};
use proftune_wire::record::{Control, FIRST_CONTROL_TAG};
use rustc_hash::FxHashMap;

/// Small enough to stay in the processor's cache between being decoded and being replayed.
const OPS_PER_BLOCK: usize = 1 << 15;
const HEAVY_CONTROLS_PER_BLOCK: usize = 1024;

#[derive(Default)]
pub struct Block {
    ops: Vec<Op>,
    /// Each with the number of operations that come before it.
    controls: Vec<(usize, Control)>,
    heavy_controls: usize,
    /// The lines of HDF5's trace that the block stands for.
    pub events: u64,
}

pub enum Step<'a> {
    Ops(&'a [Op]),
    Control(&'a Control),
}

impl Block {
    pub fn steps(&self) -> impl Iterator<Item = Step<'_>> {
        let mut done = 0;
        let ends = self.controls.iter().map(|(end, control)| (*end, Some(control))).chain([(self.ops.len(), None)]);
        ends.flat_map(move |(end, control)| {
            let ops = &self.ops[std::mem::replace(&mut done, end)..end];
            (!ops.is_empty()).then_some(Step::Ops(ops)).into_iter().chain(control.map(Step::Control))
        })
    }

    pub fn is_full(&self) -> bool {
        self.ops.len() + self.controls.len() >= OPS_PER_BLOCK || self.heavy_controls >= HEAVY_CONTROLS_PER_BLOCK
    }

    pub fn clear(&mut self) {
        self.ops.clear();
        self.controls.clear();
        (self.events, self.heavy_controls) = (0, 0);
    }

    pub fn push_control(&mut self, control: Control) {
        self.heavy_controls += usize::from(match &control {
            Control::Open { .. } | Control::Configure(_) | Control::LinkedFrom(_) => true,
            Control::Dataset(dataset) => dataset.name.len() + 30 * dataset.axes.len() > 256,
            Control::Transfer(transfer) => transfer.pieces.len() > 16,
            _ => false,
        });
        self.controls.push((self.ops.len(), control));
    }

    /// Joins a protect with its unprotect, and a touch with its repeats: half of a trace is such pairs.
    #[inline]
    pub fn push(&mut self, op: Op) {
        let start = self.controls.last().map_or(0, |control| control.0);
        // Marking an entry dirty twice running is the same as once, and writers do it by the dozen.
        if matches!(op, Op::MarkDirty(_)) && self.ops[start..].last() == Some(&op) {
            return;
        }
        let Op::Unprotect(unprotected) = op else { return self.ops.push(op) };
        match self.ops[start..] {
            [.., Op::Touch { id, ref mut times }, Op::Protect(next)]
                if [id, next] == [unprotected; 2] && *times < u8::MAX =>
            {
                *times += 1;
                self.ops.pop();
            }
            [.., Op::Protect(id) | Op::ProtectHeader(id)] if id == unprotected => {
                self.ops.pop();
                self.ops.push(Op::Touch { id, times: 1 });
            }
            _ => self.ops.push(op),
        }
    }

    /// `hasher` gets all of it but the times of closing.
    pub fn encode(&self, out: &mut Vec<u8>, hasher: &mut impl std::hash::Hasher) {
        let mut hashed = out.len();
        put(out, self.events);
        let mut last_address = 0;
        let mut last_defined = 0;
        for step in self.steps() {
            match step {
                Step::Ops(ops) => ops.iter().for_each(|&op| encode_op(op, &mut last_defined, &mut last_address, out)),
                Step::Control(control @ Control::Close { .. }) => {
                    hasher.write(&out[hashed..]);
                    control.encode(out);
                    hashed = out.len();
                }
                Step::Control(control) => control.encode(out),
            }
        }
        hasher.write(&out[hashed..]);
    }
}

/// Set in a tag when the entry is the one defined last, whose number is then left out.
const NEWEST: u8 = 32;

fn encode_op(op: Op, last_defined: &mut u64, last_address: &mut u64, out: &mut Vec<u8>) {
    let (tag, id, extra) = match op {
        Op::Flush => return out.push(0),
        Op::EvictAll => return out.push(31),
        Op::Define { id, kind, size } => {
            out.extend([1, kind.number()]);
            put_near(out, last_defined, id.into());
            return put(out, size.into());
        }
        Op::Touch { id, times: 1 } => (2, id, None),
        Op::Touch { id, times } => (3, id, Some(times.into())),
        Op::Protect(id) => (4, id, None),
        Op::ProtectHeader(id) => (5, id, None),
        Op::LoadChunk(id) => (6, id, None),
        Op::ProtectUnlessPinned(id) => (7, id, None),
        Op::Unprotect(id) => (8, id, None),
        Op::UnprotectDirty(id) => (9, id, None),
        Op::Insert(id) => (10, id, None),
        Op::InsertPinned(id) => (11, id, None),
        Op::Pin(id) => (12, id, None),
        Op::Unpin(id) => (13, id, None),
        Op::MarkDirty(id) => (14, id, None),
        Op::MarkClean(id) => (15, id, None),
        Op::Move(id) => (16, id, None),
        Op::Remove(id) => (17, id, None),
        Op::Resize { id, size } => (18, id, Some(size)),
        Op::SetSize { id, size } => (19, id, Some(size)),
        Op::SetParent { id, parent } => (20, id, Some(parent)),
        Op::Hold { holder, id } => (21, id, Some(holder)),
        Op::SetAddress { id, .. } => (22, id, None),
        Op::ProtectUnlessRemembered(id) => (23, id, None),
        Op::FlushObject(id) => (24, id, None),
        Op::EvictObject(id) => (30, id, None),
        Op::SetOwner { id, owner } => (25, id, Some(owner)),
        Op::Close { id, own, in_force } => (26 + u8::from(own) + 2 * u8::from(in_force), id, None),
    };
    if u64::from(id) == *last_defined {
        out.push(tag | NEWEST);
    } else {
        out.push(tag);
        put(out, id.into());
    }
    if let Some(extra) = extra {
        put(out, extra.into());
    } else if let Op::SetAddress { address, .. } = op {
        put_near(out, last_address, address);
    }
}

/// Reads blocks back, and lets through only entries that were defined, so that the model need not check.
pub struct BlockDecoder {
    version: u8,
    current: u32,
    /// One past the highest entry of the current cache, or 0 if it is not open.
    defined: Id,
    defined_elsewhere: FxHashMap<u32, Id>,
}

impl BlockDecoder {
    pub fn new(version: u8) -> Self {
        BlockDecoder { version, current: 0, defined: 0, defined_elsewhere: FxHashMap::default() }
    }

    pub fn decode(&mut self, bytes: &[u8], block: &mut Block) -> Option<()> {
        let mut input = Cursor(bytes);
        block.events = input.narrow::<u32>()?.into();
        let (mut last_defined, mut last_address) = (0, 0);
        while let Some(tag) = input.byte() {
            match tag {
                0 => block.ops.push(Op::Flush),
                31 => block.ops.push(Op::EvictAll),
                1 => block.ops.push(self.decode_definition(&mut input, &mut last_defined)?),
                FIRST_CONTROL_TAG.. => {
                    // On a copy, so that the cursor of this loop can stay in registers.
                    let mut rest = Cursor(input.0);
                    let control = Control::decode(tag, &mut rest, self.version)?;
                    input.0 = rest.0;
                    if let Some(control) = control {
                        self.follow(&control);
                        block.push_control(control);
                    }
                }
                _ => {
                    let id = self.known(if tag & NEWEST != 0 { last_defined } else { input.number()? })?;
                    match tag & !NEWEST {
                        3 => block.ops.push(Op::Touch { id, times: input.narrow()? }),
                        22 => block.ops.push(Op::SetAddress { id, address: input.near(&mut last_address)? }),
                        tag @ (18..=21 | 25) => block.ops.push(self.op_with_number(tag, id, input.narrow()?)?),
                        tag => block.ops.push(plain_op(tag, id)?),
                    }
                }
            }
        }
        Some(())
    }

    fn follow(&mut self, control: &Control) {
        match *control {
            Control::Switch(next) => {
                if self.defined != 0 {
                    self.defined_elsewhere.insert(self.current, self.defined);
                }
                (self.current, self.defined) = (next, self.defined_elsewhere.remove(&next).unwrap_or(0));
            }
            Control::Open { .. } => self.defined = FIRST_ENTRY,
            Control::Close { .. } => self.defined = 0,
            _ => {}
        }
    }

    #[inline(always)]
    fn known(&self, id: u64) -> Option<Id> {
        (u64::from(FIRST_ENTRY)..self.defined.into()).contains(&id).then_some(id as Id)
    }

    #[inline(always)]
    fn decode_definition(&mut self, input: &mut Cursor, last_defined: &mut u64) -> Option<Op> {
        let kind = EntryKind::from_number(input.byte()?)?;
        let id = input.near(last_defined)?.try_into().ok().filter(|id| (FIRST_ENTRY..=self.defined).contains(id))?;
        self.defined = self.defined.max(Id::checked_add(id, 1)?);
        Some(Op::Define { id, kind, size: input.narrow()? })
    }

    #[inline(always)]
    fn op_with_number(&self, tag: u8, id: Id, number: u32) -> Option<Op> {
        Some(match tag {
            18 => Op::Resize { id, size: number },
            19 => Op::SetSize { id, size: number },
            20 if number == NO_ENTRY => Op::SetParent { id, parent: NO_ENTRY },
            20 => Op::SetParent { id, parent: self.known(number.into())? },
            25 if number == NO_ENTRY => Op::SetOwner { id, owner: NO_ENTRY },
            25 => Op::SetOwner { id, owner: self.known(number.into())? },
            _ => Op::Hold { id, holder: self.known(number.into())? },
        })
    }
}

/// The operations that carry only an entry.
#[inline(always)]
fn plain_op(tag: u8, id: Id) -> Option<Op> {
    Some(match tag {
        2 => Op::Touch { id, times: 1 },
        4 => Op::Protect(id),
        5 => Op::ProtectHeader(id),
        6 => Op::LoadChunk(id),
        7 => Op::ProtectUnlessPinned(id),
        8 => Op::Unprotect(id),
        9 => Op::UnprotectDirty(id),
        10 => Op::Insert(id),
        11 => Op::InsertPinned(id),
        12 => Op::Pin(id),
        13 => Op::Unpin(id),
        14 => Op::MarkDirty(id),
        15 => Op::MarkClean(id),
        16 => Op::Move(id),
        17 => Op::Remove(id),
        23 => Op::ProtectUnlessRemembered(id),
        24 => Op::FlushObject(id),
        30 => Op::EvictObject(id),
        26..30 => Op::Close { id, own: (tag - 26) & 1 != 0, in_force: tag >= 28 },
        _ => return None,
    })
}

pub(crate) trait BlockSource: Send {
    /// Replaces the block's contents with what comes next, and says whether more may follow.
    fn refill(&mut self, block: &mut Block) -> Result<bool, Error>;
}
