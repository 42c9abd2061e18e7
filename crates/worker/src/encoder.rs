//! Turns a chunk's values into the bytes that are stored.

use crate::creation::in_memory;
use crate::dataset::Dataset;
use crate::hdf5::*;
use proftune_accelerator::{Codec, Filter, Recipe};

pub enum Encoder {
    Unfiltered,
    Fast(Recipe, Box<Codec>),
    /// HDF5 runs the filters, on a dataset of one chunk. The bytes are those of the last.
    Library(Box<Dataset>, Vec<u8>),
}

impl Encoder {
    /// `list` is what the dataset was made with.
    pub fn new(dataset: &Dataset, list: &Handle) -> Result<Encoder> {
        let filters = &dataset.storage.filters;
        let narrow = |wide: &[u64]| Vec::from_iter(wide.iter().map(|&parameter| parameter as u32));
        let parameters = Vec::from_iter(filters.iter().map(|filter| narrow(&filter.parameters)));
        let steps = filters
            .iter()
            .zip(&parameters)
            .map(|(filter, parameters)| Filter { number: filter.number as u32, parameters });
        Ok(match Recipe::of(steps) {
            _ if filters.is_empty() => Encoder::Unfiltered,
            Some(recipe) => Encoder::Fast(recipe, Box::default()),
            None => Encoder::Library(in_memory(&dataset.kind.handle, &dataset.storage.chunk, list)?.into(), Vec::new()),
        })
    }

    /// `store` gets a bit for each filter that was skipped, and the bytes.
    pub fn encode(&mut self, values: &[u8], store: impl FnOnce(u32, &[u8]) -> Result<()>) -> Result<()> {
        match self {
            Encoder::Unfiltered => store(0, values),
            Encoder::Fast(recipe, codec) => {
                store(0, &codec.encode(*recipe, Default::default(), values).ok_or("there is no memory to compress it")?)
            }
            Encoder::Library(dataset, bytes) => {
                let whole = dataset.whole();
                dataset.write(&whole, values)?;
                H5Dflush(&dataset.handle)?;
                store(dataset.read_chunk(&whole.start, bytes)?, bytes)
            }
        }
    }
}
