//! Moves a dataset's values into another layout, in bounded memory.

use crate::dataset::{BLOCK_BYTES, Dataset};
use crate::encoder::Encoder;
use crate::hdf5::*;
use crate::processes;
use crate::tiles::{Tile, block_for, grown, repeats, volume};
use proftune_wire::worker::Storage;
use std::path::Path;

/// Writing all values once more, and reading them back, takes about as long as decoding them this often.
const MOST_REPEATS: f64 = 6.0;
/// Two processes can then each hold a block and what it is encoded to.
const BLOCKS_IN_MEMORY: u64 = 4;

/// What a rewrite may use beside the two files.
#[derive(Clone, Copy)]
pub struct Room<'a> {
    pub memory: u64,
    pub folder: &'a Path,
}

/// `list` is what `to` was made with.
pub fn rechunk(from: &Dataset, to: &Dataset, list: &Handle, room: Room) -> Result<()> {
    let (old, new, extent) = (from.unit(), to.unit(), &from.extent);
    let elements = from.elements_in(room.memory / BLOCKS_IN_MEMORY);
    let bytes = volume(extent).saturating_mul(from.kind.size() as u64);
    let has_disk = || rustix::fs::statvfs(room.folder).is_ok_and(|disk| disk.f_bavail * disk.f_frsize / 3 > bytes);
    // The disk then works while the next blocks are made. SAFETY: the call takes no memory.
    let descriptor = descriptor_of(&to.handle)?;
    let write_back = || _ = unsafe { libc::sync_file_range(descriptor, 0, 0, libc::SYNC_FILE_RANGE_WRITE) };
    if repeats(&block_for(&new, &old, extent, elements), &old, extent) <= MOST_REPEATS || !has_disk() {
        return in_blocks(from, to, list, room.memory, write_back);
    }
    // The values go through an unfiltered file whose chunks suit the blocks of both layouts.
    let [reading, writing] =
        [[&old, &new], [&new, &old]].map(|[own, other]| block_for(own, other, extent, elements / 2));
    let chunk = reading.into_iter().zip(writing).map(|(reading, writing)| reading.min(writing)).collect();
    let (path, own_list) = (room.folder.join("between"), from.list_for(Some(&Storage { chunk, filters: Vec::new() }))?);
    let file = create_file(path.as_os_str(), DEFAULT, &file_access()?)?;
    std::fs::remove_file(path).ok();
    let between =
        Dataset::new(H5Dcreate2(&file, c"values", &from.kind.handle, &from.space, DEFAULT, &own_list, DEFAULT)?)?;
    in_blocks(from, &between, &own_list, room.memory, || {})?;
    H5Fflush(&file, 0)?;
    in_blocks(&between, to, list, room.memory, write_back)
}

/// Cuts blocks into chunks, and encodes those.
pub struct Cutter {
    chunk: Vec<u64>,
    element_size: usize,
    encoder: Encoder,
    /// A chunk of the fill value, which is what a dataset that grows must find beyond its old edge.
    blank: Vec<u8>,
    /// A chunk that is blank need not be stored.
    pub skips_blanks: bool,
    values: Vec<u8>,
}

impl Cutter {
    /// `list` is what the dataset was made with.
    pub fn new(to: &Dataset, list: &Handle) -> Result<Cutter> {
        let (chunk, element_size, mut fill) = (to.storage.chunk.clone(), to.kind.size(), to.fill_value()?);
        fill.bytes.resize(element_size, 0);
        let blank = fill.bytes.repeat(volume(&chunk) as usize);
        Ok(Cutter {
            chunk,
            element_size,
            encoder: Encoder::new(to, list)?,
            values: blank.clone(),
            blank,
            skips_blanks: false,
        })
    }

    /// Appends each chunk's mask of skipped filters, its length, and its bytes.
    pub fn cut(&mut self, block: &Tile, values: &[u8], out: &mut Vec<u8>) -> Result<()> {
        block.parts(&self.chunk).try_for_each(|part| {
            if part.count != self.chunk {
                self.values.copy_from_slice(&self.blank);
            }
            let whole = Tile { start: part.start.clone(), count: self.chunk.clone() };
            part.copy((values, block), (&mut self.values, &whole), self.element_size);
            let mut store = |mask: u32, bytes: &[u8]| {
                out.extend([mask.into(), bytes.len() as u64].map(u64::to_ne_bytes).as_flattened());
                out.extend_from_slice(bytes);
                Ok(())
            };
            if self.skips_blanks && self.values == self.blank {
                store(0, &[])
            } else {
                self.encoder.encode(&self.values, store)
            }
        })
    }
}

/// Writes what [`Cutter::cut`] made of a block.
pub fn store(to: &Dataset, block: &Tile, mut chunks: &[u8]) -> Result<()> {
    block.parts(&to.storage.chunk).try_for_each(|part| {
        let (head, rest) = chunks.split_first_chunk::<16>().ok_or("a chunk is missing")?;
        let [mask, length] = [0, 1].map(|place| u64::from_ne_bytes(head.as_chunks().0[place]));
        let (bytes, rest) = rest.split_at(length as usize);
        chunks = rest;
        if bytes.is_empty() { Ok(()) } else { to.write_chunk(&part.start, mask as u32, bytes) }
    })
}

fn in_blocks(from: &Dataset, to: &Dataset, list: &Handle, memory: u64, after_block: impl Fn()) -> Result<()> {
    const NEVER: i32 = 1;
    let block = block_for(&to.unit(), &from.unit(), &from.extent, from.elements_in(memory / BLOCKS_IN_MEMORY));
    let most =
        from.elements_in(BLOCK_BYTES.min(memory / BLOCKS_IN_MEMORY)).min(volume(&from.extent) / processes::cores());
    let (block, whole) = (grown(&block, &from.extent, most), from.whole());
    // With nothing to decode or encode, handing a block to another process costs more than it saves.
    let has_filters = [from, to].iter().any(|dataset| !dataset.storage.filters.is_empty());
    let is_worth_sharing = has_filters || from.is_chunked();
    let processes =
        if is_worth_sharing { processes::cores().min(from.elements_in(memory / 2) / volume(&block)) } else { 1 };
    if !to.is_chunked() {
        let read = |block: &Tile, values: &mut _| from.read(block, values);
        return processes::map(&from.handle, whole.parts(&block), processes, read, |block, values| {
            to.write(block, values)
        });
    }
    let (mut cutter, mut values, mut fill_time) = (Cutter::new(to, list)?, Vec::new(), 0);
    H5Pget_fill_time(list, &mut fill_time)?;
    cutter.skips_blanks = from.written_share() < 1.0 && fill_time != NEVER && !to.fill_value()?.bytes.is_empty();
    let cut = |block: &Tile, out: &mut _| from.read(block, &mut values).and_then(|()| cutter.cut(block, &values, out));
    processes::map(&from.handle, whole.parts(&block), processes, cut, |block, chunks| {
        store(to, block, chunks).map(|()| after_block())
    })
}
