//! A finished recording of one process: `MAGIC` and a version, then a zstd stream of blocks, each behind its 32-bit length,
//! then a frame that zstd skips, with a fingerprint of all but the times in them.

use super::block::BlockSource;
use super::block::{Block, BlockDecoder};
use super::error::Error;
use proftune_base::files;
use proftune_base::memory;
use proftune_base::progress::Reporter;
use proftune_wire::record::VERSION;
use std::fs::File;
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, BufReader, Read, Seek, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

pub const MAGIC: &[u8] = b"proftune cache\n";
pub const EXTENSION: &str = "cache";

/// Well above what a full block takes, and the most that a damaged length can make a reader allocate.
const LARGEST_BLOCK: u32 = 32 << 20;

/// The start of a skippable frame of 8 bytes.
const TRAILER: [u8; 8] = [0x50, 0x2a, 0x4d, 0x18, 8, 0, 0, 0];

/// The same for two processes that did the same. A file need not have one.
pub fn fingerprint(path: &Path) -> Option<u64> {
    let (file, mut tail) = (File::open(path).ok()?, [[0; 8]; 2]);
    file.read_exact_at(tail.as_flattened_mut(), file.metadata().ok()?.len().checked_sub(16)?).ok()?;
    (tail[0] == TRAILER).then(|| u64::from_le_bytes(tail[1]))
}

/// Writes all of `source` to `path`, whole or not at all.
pub fn write(source: &mut dyn BlockSource, path: &Path, reporter: &mut Reporter) -> Result<(), crate::Error> {
    let failed = |source| Error::io(path, source);
    let mut draft = files::draft_of(path).map_err(failed)?;
    draft.file.write_all(&[MAGIC, &[VERSION]].concat()).map_err(failed)?;
    let mut packer = zstd::Encoder::new(&mut draft.file, 3).map_err(failed)?;
    packer.include_checksum(true).map_err(failed)?;
    let (mut block, mut bytes, mut hasher) = (Block::default(), Vec::new(), DefaultHasher::new());
    loop {
        reporter.tick()?;
        let more = source.refill(&mut block)?;
        bytes.clear();
        block.encode(&mut bytes, &mut hasher);
        packer
            .write_all(&(bytes.len() as u32).to_le_bytes())
            .and_then(|()| packer.write_all(&bytes))
            .map_err(failed)?;
        if !more {
            break;
        }
    }
    packer.write_all(&0u32.to_le_bytes()).map_err(failed)?;
    packer
        .finish()
        .and_then(|file| file.write_all([TRAILER, hasher.finish().to_le_bytes()].as_flattened()))
        .map_err(failed)?;
    Ok(files::commit(draft, path).map_err(failed)?)
}

pub struct Reader {
    path: PathBuf,
    unpacker: zstd::Decoder<'static, BufReader<File>>,
    decoder: BlockDecoder,
    bytes: Vec<u8>,
}

impl Reader {
    pub fn open(path: &Path, version: u8) -> Result<Self, Error> {
        let after_version = |mut file: File| file.seek_relative(MAGIC.len() as i64 + 1).map(|()| file);
        let unpacker = File::open(path).and_then(after_version).and_then(zstd::Decoder::new);
        let unpacker = unpacker.map_err(|source| Error::io(path, source))?;
        Ok(Reader { path: path.into(), unpacker, decoder: BlockDecoder::new(version), bytes: Vec::new() })
    }

    fn read_block(&mut self, block: &mut Block) -> io::Result<bool> {
        let invalid = || io::Error::other("a block makes no sense");
        let mut length = [0; 4];
        self.unpacker.read_exact(&mut length)?;
        match u32::from_le_bytes(length) {
            // Reading on to the end is what checks the checksum.
            0 => {
                if self.unpacker.read(&mut [0])? == 0 {
                    Ok(false)
                } else {
                    Err(invalid())
                }
            }
            length @ ..=LARGEST_BLOCK => {
                // A byte can be an operation.
                memory::claim(if length as usize > self.bytes.capacity() { 32 * length as usize } else { 0 });
                self.bytes.resize(length as usize, 0);
                self.unpacker.read_exact(&mut self.bytes)?;
                self.decoder.decode(&self.bytes, block).map(|()| true).ok_or_else(invalid)
            }
            _ => Err(invalid()),
        }
    }
}

impl BlockSource for Reader {
    fn refill(&mut self, block: &mut Block) -> Result<bool, Error> {
        block.clear();
        self.read_block(block).map_err(|error| match error.raw_os_error() {
            Some(_) => Error::io(&self.path, error),
            None => Error::format(&self.path, format!("the recording is damaged or cut short ({error})")),
        })
    }
}
