//! Tries filters on some of a dataset's real values, in chunks of some shape.

use crate::creation::in_memory;
use crate::dataset::Dataset;
use crate::hdf5::*;
use crate::original::Original;
use crate::rechunk::{Cutter, store};
use crate::tiles::{Tile, grown, volume};
use crate::tree::open_at;
use proftune_wire::calls::Filter;
use proftune_wire::worker::{Sample, Storage};

const PLACES: u64 = 5;
/// At each place: what is tried, if chunks are smaller; what is tried at most; and what may be decoded to get that.
const USUAL_BYTES: u64 = 256 << 10;
const MOST_BYTES: u64 = 8 << 20;
const MOST_DECODED_BYTES: u64 = 48 << 20;
const MOST_CHUNKS: u64 = 256;

/// As much of a chunk as can be had cheaply, and the tile of whole such parts that is tried at each place.
fn sizes_for(dataset: &Dataset, chunk: &[u64]) -> [Vec<u64>; 2] {
    let (unit, mut chunk) = (dataset.unit(), grown(chunk, &dataset.extent, 1));
    let is_dear = |lengths: &[u64]| {
        let units = Tile::whole(lengths).part_count(&unit);
        volume(lengths) > dataset.elements_in(MOST_BYTES).max(1)
            || units > 1 && units.saturating_mul(volume(&unit)) > dataset.elements_in(MOST_DECODED_BYTES)
    };
    while is_dear(&chunk)
        && let Some(axis) = (0..chunk.len()).max_by_key(|&axis| (chunk[axis].div_ceil(unit[axis]), chunk[axis]))
    {
        chunk[axis] = chunk[axis].div_ceil(2);
    }
    let whole_chunks = Vec::from_iter(dataset.extent.iter().zip(&chunk).map(|(all, length)| all / length * length));
    let tile = grown(&chunk, &whole_chunks, dataset.elements_in(USUAL_BYTES).min(MOST_CHUNKS * volume(&chunk)));
    [if is_dear(&tile) { chunk.clone() } else { tile }, chunk]
}

/// They are spread along the first dimension, and by another step along each of the others.
fn places(extent: &[u64], count: &[u64]) -> Vec<Tile> {
    let tile = |place: u64| {
        let start = extent.iter().zip(count).zip((1..PLACES).cycle()).map(|((all, length), step)| {
            let turn = u128::from(2 * (place * step % PLACES) + 1);
            (u128::from(all / length) * turn / u128::from(2 * PLACES)) as u64 * length
        });
        Tile { start: start.collect(), count: count.into() }
    };
    let mut tiles = Vec::from_iter((0..PLACES).map(tile));
    tiles.dedup();
    tiles
}

/// Unlike the time of day, it leaves out what other programs take of the machine.
fn processor_seconds() -> f64 {
    let now = rustix::time::clock_gettime(rustix::time::ClockId::ProcessCPUTime);
    now.tv_sec as f64 + now.tv_nsec as f64 / 1e9
}

/// The stored bytes and the seconds to load them. It fails unless the same values come back.
fn measure(dataset: &Dataset, list: &Handle, count: &[u64], values: &[u8]) -> Result<(u64, f64)> {
    let (trial, mut bytes) = (in_memory(&dataset.kind.handle, count, list)?, Vec::new());
    let whole = trial.whole();
    Cutter::new(&trial, list)?.cut(&whole, values, &mut bytes)?;
    store(&trial, &whole, &bytes)?;
    let (file, stored) = (H5Iget_file_id(&trial.handle)?, trial.stored_bytes());
    drop(trial);
    // Each opening starts with an empty cache. One value of a chunk is enough to load it.
    let open = || Dataset::new(H5Oopen(&file, c"values", DEFAULT)?);
    open()?.read(&whole, &mut bytes)?;
    if bytes != values {
        return Err("it changes values".into());
    }
    let (trial, start) = (open()?, processor_seconds());
    whole
        .parts(&trial.storage.chunk)
        .try_for_each(|chunk| trial.read(&Tile { count: vec![1; count.len()], ..chunk }, &mut bytes))?;
    Ok((stored, processor_seconds() - start))
}

pub fn of(
    original: &Original,
    address: u64,
    chunk: &[u64],
    pipelines: Vec<Vec<Filter>>,
) -> Result<Vec<Option<Sample>>> {
    let dataset = Dataset::new(open_at(&original.handle, address)?)?;
    dataset.check_filters()?;
    let [count, chunk] = sizes_for(&dataset, chunk);
    let read = |tile: &Tile| dataset.values(&dataset.kind, tile);
    let samples = places(&dataset.extent, &count).iter().map(read).collect::<Result<Vec<_>>>()?;
    let bytes: usize = samples.iter().map(|values| values.bytes.len()).sum();
    let try_out = |filters| {
        let list = dataset.list_for(Some(&Storage { chunk: chunk.clone(), filters })).ok()?;
        let each = samples.iter().map(|values| measure(&dataset, &list, &count, &values.bytes).ok());
        let (stored, mut seconds): (Vec<u64>, Vec<f64>) = each.collect::<Option<Vec<_>>>()?.into_iter().unzip();
        // The median leaves out a sample that met a cold cache.
        seconds.sort_by(f64::total_cmp);
        let seconds = seconds[(seconds.len() - 1) / 2] * seconds.len() as f64;
        Some(Sample {
            stored_share: stored.iter().sum::<u64>() as f64 / bytes as f64,
            seconds_per_byte: seconds / bytes as f64,
        })
    };
    Ok(pipelines.into_iter().map(try_out).collect())
}
