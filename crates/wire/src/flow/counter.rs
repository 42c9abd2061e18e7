//! Counts one thread's paths and trips as its blocks run.
//!
//! A call is known by its frame pointer. No hook marks a return: a call has ended once a block runs higher up the
//! stack, or its own place is taken. The area is shared with the library, which finishes it however the program ended.

use super::table::{AT_TEST, CUT, LOOPS, Node, Step, Table, scatter};

pub const SLOTS: usize = 100;
pub const MOST_FRAMES: usize = 1 << 18;
const MOST_OPEN_LOOPS: usize = 1 << 19;
const TALLIES: usize = 1 << 15;
/// More than one function's loops can need.
const SPARE_LOOPS: usize = 256;
/// Marks the trips of a loop that was joined midway, as after a fork.
const JOINED: u64 = 1 << 63;

/// The histogram slot of a count.
pub fn slot_of(count: u64) -> u8 {
    if count <= 64 { count as u8 } else { ((count - 1).ilog2() as u8 + 59).min(SLOTS as u8 - 1) }
}

/// What a tally counts.
#[derive(Clone, Copy)]
pub enum Counted {
    /// The way from `start` whose increments add up to `sum`, to its end, or broken off at `last`.
    Way { start: u32, sum: u64, last: Option<u32> },
    /// One entry of a loop, by its slots.
    Entry { ring: u32, trips: u8, iterations: u8 },
}

impl Counted {
    /// The first word is never 0.
    #[inline(always)]
    fn key(self, table: u32) -> [u64; 2] {
        let (kind, first, second, number) = match self {
            Counted::Way { start, sum, last } => (1 + u64::from(last.is_some()), start, last.unwrap_or(0), sum),
            Counted::Entry { ring, trips, iterations } => (3, ring, trips.into(), iterations.into()),
        };
        [kind << 62 | u64::from(table) << 48 | u64::from(first) << 24 | u64::from(second), number]
    }

    fn from_key([word, number]: [u64; 2]) -> (u32, Self) {
        let [table, first, second] = [word >> 48 & 0x3fff, word >> 24 & 0xff_ffff, word & 0xff_ffff].map(|n| n as u32);
        let outcome = match word >> 62 {
            3 => Counted::Entry { ring: first, trips: second as u8, iterations: number as u8 },
            kind => Counted::Way { start: first, sum: number, last: (kind == 2).then_some(second) },
        };
        (table, outcome)
    }
}

#[repr(C)]
#[derive(Default)]
struct Tally {
    key: [u64; 2],
    times: u64,
}

/// A call that may still be running.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Frame {
    base: u64,
    sum: u64,
    /// Those of its table, where the program has them.
    nodes: *const Node,
    bias: u64,
    /// The runs since the last tally of one path, from `start` back to there, and its sum.
    streak: u64,
    streak_sum: u64,
    start: u32,
    node: u32,
    table: u32,
}

impl Frame {
    /// The step that an event takes, if it is this call's and one of the usual.
    ///
    /// # Safety
    /// The frame must have been made in this process.
    #[inline(always)]
    pub unsafe fn usual_step(&self, address: u64, base: u64) -> Option<&'static Step> {
        self.is_at(base)
            .then(|| unsafe { &*self.nodes.add(self.node as usize) }.usual_step(address.wrapping_sub(self.bias)))?
    }

    #[inline(always)]
    pub fn is_at(&self, base: u64) -> bool {
        self.base == base
    }

    /// For a step with no flags. It touches nothing that a signal handler's events would.
    #[inline(always)]
    pub fn advance(&mut self, step: &Step) {
        (self.node, self.sum) = (step.to, self.sum.wrapping_add(step.increment));
    }

    /// The same for a step that repeats a loop, if that is by the same path as last time. Says whether it is.
    #[inline(always)]
    pub fn extend_streak(&mut self, step: &Step) -> bool {
        let is_same = self.start == step.to && self.sum.wrapping_add(step.increment) == self.streak_sum;
        if is_same {
            (self.node, self.sum, self.streak) = (step.to, 0, self.streak.wrapping_add(1));
        }
        is_same
    }
}

/// A table, and what to take from an address to get its hook.
#[derive(Clone, Copy)]
pub struct Loaded<'a> {
    pub id: u32,
    pub bias: u64,
    pub table: &'a Table<'a>,
}

pub trait Tables {
    fn by_id(&self, id: u32) -> Option<Loaded<'_>>;
    /// `likely` is worth trying first.
    fn by_address(&self, address: u64, likely: u32) -> Option<Loaded<'_>>;
}

/// Zeros are an empty one.
#[repr(C)]
pub struct Area {
    /// The library's number for it.
    pub id: u64,
    /// The blocks that ran deeper in the stack than there is room for.
    pub too_deep: u64,
    /// The blocks of signal handlers that interrupted the counting.
    pub interrupted: u64,
    depth: usize,
    open_loops: usize,
    used: usize,
    tallies: [Tally; TALLIES],
    trips: [u64; MOST_OPEN_LOOPS],
    frames: [Frame; MOST_FRAMES],
}

impl Area {
    /// Takes a step that repeats a loop, in the innermost call.
    #[inline(always)]
    pub fn repeat(&mut self, step: &Step) -> Option<()> {
        self.settle_streak();
        let frame = self.top()?;
        if frame.start != step.to {
            let Frame { start, sum, table, .. } = *frame;
            (frame.start, frame.node, frame.sum) = (step.to, step.to, 0);
            return self.count_repeats(table, start, sum.wrapping_add(step.increment), 1);
        }
        frame.streak_sum = frame.sum.wrapping_add(step.increment);
        frame.extend_streak(step).then_some(())
    }

    #[inline(always)]
    fn settle_streak(&mut self) -> Option<()> {
        let frame = self.top().filter(|frame| frame.streak > 0)?;
        let (times, Frame { start, streak_sum, table, .. }) = (std::mem::take(&mut frame.streak), *frame);
        self.count_repeats(table, start, streak_sum, times)
    }

    #[inline(always)]
    fn count_repeats(&mut self, table: u32, start: u32, sum: u64, times: u64) -> Option<()> {
        self.count(table, Counted::Way { start, sum, last: None }, times);
        self.trips.get_mut(self.open_loops.wrapping_sub(1)).map(|trips| *trips = trips.wrapping_add(times))
    }

    /// Any event, once the calls below `base` have [ended](Self::end_calls_below).
    pub fn arrive(&mut self, address: u64, base: u64, tables: &impl Tables) -> Option<()> {
        let top = self.top().copied();
        if let Some(frame) = top.filter(|frame| frame.base == base) {
            self.settle_streak();
            let loaded = tables.by_id(frame.table)?;
            if let Some(step) = loaded.table.step(frame.node, address.wrapping_sub(loaded.bias)) {
                return self.take(step, loaded);
            }
        }
        let loaded = tables.by_address(address, top.map_or(0, |frame| frame.table))?;
        let (table, hook) = (loaded.table, address.wrapping_sub(loaded.bias));
        let node = table.node_at(hook)?;
        let entry = table.node(node)?.entry;
        let first_step = table.step(entry, hook);
        if let Some(frame) = top.filter(|frame| frame.base == base) {
            if first_step.is_none() && frame.table == loaded.id && table.node(frame.node)?.entry == entry {
                self.count(loaded.id, Counted::Way { start: frame.start, sum: frame.sum, last: Some(frame.node) }, 1);
                return self.join(node, loaded);
            }
            self.end_call(tables);
        }
        if self.depth >= MOST_FRAMES || self.open_loops + SPARE_LOOPS > MOST_OPEN_LOOPS {
            self.too_deep += 1;
            return None;
        }
        let (nodes, bias) = (table.nodes.as_ptr(), loaded.bias);
        *self.frames.get_mut(self.depth)? =
            Frame { base, nodes, bias, sum: 0, streak: 0, streak_sum: 0, start: entry, node: entry, table: loaded.id };
        self.depth += 1;
        match first_step {
            Some(step) => self.take(step, loaded),
            None => self.join(node, loaded),
        }
    }

    /// Says whether it got through them all; if not, the area must be drained before another try.
    pub fn end_calls_below(&mut self, base: u64, tables: &impl Tables) -> bool {
        while !self.is_crowded() && self.top().is_some_and(|frame| frame.base < base) {
            self.end_call(tables);
        }
        !self.is_crowded()
    }

    /// Whether it must be drained before the next event.
    #[inline(always)]
    pub fn is_crowded(&self) -> bool {
        self.used >= TALLIES / 2
    }

    /// Takes out the counts, each with its table's number.
    pub fn drain(&mut self, mut receive: impl FnMut(u32, Counted, u64)) {
        for tally in self.tallies.iter_mut().filter(|tally| tally.key != [0, 0]) {
            let Tally { key, times } = std::mem::take(tally);
            let (table, outcome) = Counted::from_key(key);
            receive(table, outcome, times);
        }
        self.used = 0;
    }

    #[inline(always)]
    pub fn top(&mut self) -> Option<&mut Frame> {
        self.frames.get_mut(self.depth.wrapping_sub(1))
    }

    #[inline(always)]
    fn take(&mut self, step: &Step, loaded: Loaded) -> Option<()> {
        let frame = self.top()?;
        let from = frame.node;
        frame.advance(step);
        let Frame { start, sum, .. } = *frame;
        if step.flags & CUT != 0 {
            (frame.start, frame.sum) = (step.to, 0);
            self.count(loaded.id, Counted::Way { start, sum, last: None }, 1);
        }
        if step.flags & LOOPS != 0 {
            self.cross_loops(from, step.to, step.flags & AT_TEST != 0, loaded);
        }
        Some(())
    }

    /// Goes on at a node that no edge led to, as after `longjmp`.
    fn join(&mut self, node: u32, loaded: Loaded) -> Option<()> {
        let frame = self.top()?;
        let from = frame.node;
        (frame.start, frame.node, frame.sum) = (node, node, 0);
        self.cross_loops(from, node, false, loaded)
    }

    fn end_call(&mut self, tables: &impl Tables) -> Option<()> {
        self.settle_streak();
        let frame = *self.top()?;
        self.depth -= 1;
        let loaded = tables.by_id(frame.table)?;
        let node = loaded.table.node(frame.node)?;
        let (sum, last) = match node.exit {
            0 => (frame.sum, Some(frame.node)),
            exit => (frame.sum.wrapping_add(exit - 1), None),
        };
        self.count(frame.table, Counted::Way { start: frame.start, sum, last }, 1);
        if node.ring == 0 { Some(()) } else { self.cross_loops(frame.node, node.entry, false, loaded) }
    }

    /// Ends the loops around `from` that are not around `to`, starts those that are new, and counts a trip at a header.
    #[inline(always)]
    fn cross_loops(&mut self, from: u32, to: u32, mut at_test: bool, loaded: Loaded) -> Option<()> {
        let ring = |ring: u32| loaded.table.rings.get(ring as usize);
        let target = loaded.table.node(to)?.ring;
        let (mut leaving, mut entering, mut entered) = (loaded.table.node(from)?.ring, target, 0);
        while leaving != entering {
            if ring(leaving)?.depth < ring(entering)?.depth {
                (entering, entered) = (ring(entering)?.parent, entered + 1);
                continue;
            }
            self.open_loops = self.open_loops.checked_sub(1)?;
            let trips = *self.trips.get(self.open_loops)?;
            if trips & JOINED == 0 {
                let iterations = slot_of(trips.saturating_sub(u64::from(at_test)));
                self.count(loaded.id, Counted::Entry { ring: leaving, trips: slot_of(trips), iterations }, 1);
            }
            (leaving, at_test) = (ring(leaving)?.parent, false);
        }
        for _ in 0..entered {
            *self.trips.get_mut(self.open_loops)? = JOINED;
            self.open_loops += 1;
        }
        if target != 0 && ring(target)?.header == to {
            let trips = self.trips.get_mut(self.open_loops.wrapping_sub(1))?;
            *trips = if entered > 0 { 1 } else { trips.wrapping_add(1) };
        }
        Some(())
    }

    #[inline(always)]
    fn count(&mut self, table: u32, outcome: Counted, more: u64) {
        let key @ [word, number] = outcome.key(table);
        let first = scatter(word.rotate_left(29) ^ number);
        for place in first..first + TALLIES {
            let Some(Tally { key: known, times }) = self.tallies.get_mut(place % TALLIES) else { return };
            if *known == key {
                return *times = times.wrapping_add(more);
            } else if *known == [0, 0] {
                return (*known, *times, self.used) = (key, more, self.used + 1);
            }
        }
    }
}
