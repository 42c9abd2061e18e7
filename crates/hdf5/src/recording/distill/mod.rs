//! Turns HDF5's trace into operations that hold under any configuration.
//!
//! The trace mixes what the program asked for with the cache's own doing: chunks loaded because their header missed,
//! pins taken and dropped by children, addresses assigned on writing. To tell them apart, a model of the recorded
//! cache, the shadow, runs alongside. `docs/model.md` gives the rules.

mod dialect;
mod family;
mod file;
mod pending;
mod pins;
mod placement;
mod searches;

use super::block::{Block, BlockSource};
use super::error::Error;
use file::FileDistiller;
use proftune_base::memory;
use proftune_wire::record::{Control, Record};
use rustc_hash::FxHashMap;

pub trait RecordSource: Send {
    fn next(&mut self) -> Result<Option<Record>, Error>;
}

/// This bounds a block that many events add no operation to.
const EVENTS_PER_BLOCK: u64 = 1 << 24;

pub struct Distiller<S> {
    source: S,
    number: u32,
    current: Option<Box<FileDistiller>>,
    others: FxHashMap<u32, Box<FileDistiller>>,
}

impl<S> Distiller<S> {
    pub fn new(source: S) -> Self {
        Distiller { source, number: 0, current: None, others: FxHashMap::default() }
    }

    fn follow(&mut self, control: &Control, out: &mut Block) {
        if let Some(file) = &mut self.current {
            file.control(control, out);
        }
        match *control {
            Control::Switch(number) => {
                self.others.extend(self.current.take().map(|file| (self.number, file)));
                (self.number, self.current) = (number, self.others.remove(&number));
            }
            Control::Open { .. } => {
                memory::claim(2 * size_of::<FileDistiller>());
                self.current = Some(Box::new(FileDistiller::new()));
            }
            Control::Close { .. } => self.current = None,
            _ => {}
        }
    }

    /// An interim checkpoint that nothing followed shows the cache's final state.
    fn check_unclosed(&mut self, out: &mut Block) {
        let mut unclosed =
            Vec::from_iter(self.others.drain().chain(self.current.take().map(|file| (self.number, file))));
        unclosed.sort_by_key(|&(number, _)| number);
        for (number, state) in
            unclosed.into_iter().filter_map(|(number, file)| Some((number, file.interim_checkpoint?)))
        {
            out.push_control(Control::Switch(number));
            out.push_control(Control::Checkpoint(state));
        }
    }
}

impl<S: RecordSource> BlockSource for Distiller<S> {
    fn refill(&mut self, block: &mut Block) -> Result<bool, Error> {
        block.clear();
        while !block.is_full() && block.events < EVENTS_PER_BLOCK {
            match self.source.next()? {
                Some(Record::Event(event)) => {
                    block.events += u64::from(event.is_line());
                    if let Some(file) = &mut self.current {
                        file.event(event, block);
                    }
                }
                Some(Record::Control(Control::InterimCheckpoint(state))) => {
                    self.current.iter_mut().for_each(|file| file.interim_checkpoint = Some(state));
                }
                Some(Record::Control(control)) => {
                    self.follow(&control, block);
                    block.push_control(control);
                }
                Some(Record::Inherit { .. } | Record::Unknown) => {}
                None => {
                    self.check_unclosed(block);
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }
}
