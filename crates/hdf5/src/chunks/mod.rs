//! A model of the raw-data chunk cache, of which each open dataset has one.
//!
//! It is replayed apart from the metadata cache, and the two results add up. A hit saves a look-up in the dataset's
//! index too, which this leaves out.

mod cache;
mod codec_rates;
mod counts;
mod replayer;
mod shapes;

pub(crate) use codec_rates::CodecRates;
pub use counts::ChunkCounts;
pub(crate) use replayer::{ChunkReplayer, ChunkTotals, ClosedDataset};
pub(crate) use shapes::{MOST_SLOTS, SLOTS_FOR_A_CHUNK, prime_from, shape_for, slots_for};
