//! Serves HDF5's small reads of a read-only file from large blocks, for storage on which each read has to wait.

use crate::interpose::{Text, Word};
use crate::nesting;
use lru::LruCache;
use proftune_accelerator::Buffer;
use proftune_settings::LARGEST_READ_BLOCK;
use rustc_hash::FxBuildHasher;
use std::cell::Cell;
use std::ffi::{CStr, c_int};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

/// A block costs this much credit, a read that it serves earns this much, and one that went without earns 1. So reads
/// that are too scattered for blocks to pay soon go without.
const PRICE: u32 = 256;
const REWARD: u32 = 64;
const MOST_CREDIT: u32 = 32 * PRICE;

/// By descriptor: 0, or a number that no other opening has, above the size of its blocks.
static OPENINGS: [AtomicU64; 4096] = [const { AtomicU64::new(0) }; 4096];
static OPENED: AtomicU32 = AtomicU32::new(0);
static BLOCKS: Mutex<Option<Blocks>> = Mutex::new(None);

thread_local! {
    /// While HDF5 opens a file that is to be read in blocks: its path, and their size.
    static WANTED: Cell<Option<(Text, u32)>> = const { Cell::new(None) };
}

struct Blocks {
    /// By the opening and the block's start.
    held: LruCache<(u64, u64), Buffer, FxBuildHasher>,
    bytes: usize,
    credit: u32,
}

/// `open` has HDF5 open `path`, which no one may write meanwhile.
pub fn while_opening<T>(path: Text, block_size: Option<u64>, open: impl FnOnce() -> T) -> T {
    let outer = WANTED.replace(block_size.filter(|&size| size > 0).map(|size| (path, size as u32)));
    let result = open();
    WANTED.set(outer);
    result
}

/// # Safety
/// `path` must be the C string that `descriptor` was opened by.
pub unsafe fn opened(descriptor: c_int, path: Text, flags: c_int) {
    let is_wanted = |&(wanted, _): &(Text, u32)| {
        flags & libc::O_ACCMODE == libc::O_RDONLY && unsafe { CStr::from_ptr(wanted) == CStr::from_ptr(path) }
    };
    match WANTED.get().filter(is_wanted).zip(OPENINGS.get(descriptor as usize)) {
        Some(((_, size), slot)) => slot.store(u64::from(OPENED.fetch_add(1, Relaxed)) << 32 | u64::from(size), Relaxed),
        None => closed(descriptor),
    }
}

/// Its blocks stay until others need their room, since the child of a `vfork` must not free anything.
#[inline]
pub fn closed(descriptor: c_int) {
    OPENINGS.get(descriptor as usize).filter(|slot| slot.load(Relaxed) != 0).inspect(|slot| slot.store(0, Relaxed));
}

/// A child may close its descriptors in ways that pass no hook.
pub fn after_fork_in_child() {
    if OPENED.load(Relaxed) > 0 {
        (0..OPENINGS.len() as c_int).for_each(closed);
    }
}

/// It never waits. Whoever finds the blocks in use does without.
fn with_blocks<T>(work: impl FnOnce(&mut Blocks) -> Option<T>) -> Option<T> {
    let fresh = || Blocks { held: LruCache::unbounded_with_hasher(FxBuildHasher), bytes: 0, credit: MOST_CREDIT };
    nesting::own_code(|| work(BLOCKS.try_lock().ok()?.get_or_insert_with(fresh)))
}

impl Blocks {
    /// Copies as much as one block has, which HDF5 takes as it would any short read.
    unsafe fn serve(&mut self, key: (u64, u64), offset: u64, buffer: Word, length: usize) -> Option<isize> {
        let rest = self.held.get(&key)?.get((offset - key.1) as usize..).filter(|rest| !rest.is_empty())?;
        let length = length.min(rest.len());
        unsafe { (buffer as *mut u8).copy_from_nonoverlapping(rest.as_ptr(), length) };
        self.credit = (self.credit + REWARD).min(MOST_CREDIT);
        Some(length as isize)
    }

    fn pay(&mut self) -> Option<()> {
        let left = self.credit.checked_sub(PRICE);
        self.credit = left.unwrap_or(self.credit + 1);
        left.map(drop)
    }

    fn keep(&mut self, key: (u64, u64), block: Buffer) {
        self.bytes += block.room();
        self.bytes -= self.held.put(key, block).map_or(0, |old| old.room());
        while self.bytes > LARGEST_READ_BLOCK as usize
            && let Some((_, oldest)) = self.held.pop_lru()
        {
            self.bytes -= oldest.room();
        }
    }
}

fn file_size(descriptor: c_int) -> Option<u64> {
    let mut file = std::mem::MaybeUninit::uninit();
    // SAFETY: a call that succeeds fills the value in.
    unsafe { (libc::fstat(descriptor, file.as_mut_ptr()) == 0).then(|| file.assume_init().st_size as u64) }
}

/// `real` is `pread` on that descriptor.
///
/// # Safety
/// `buffer` must have room for `length` bytes.
#[inline]
pub unsafe fn read(
    descriptor: c_int,
    buffer: Word,
    length: usize,
    offset: i64,
    real: impl Fn(Word, usize, i64) -> isize,
) -> isize {
    let opening = OPENINGS.get(descriptor as usize).map_or(0, |slot| slot.load(Relaxed));
    let from_block = || {
        let (size, offset) = (u64::from(opening as u32), u64::try_from(offset).ok()?);
        let key = (opening, offset - offset.checked_rem(size)?);
        let serve = |blocks: &mut Blocks| unsafe { blocks.serve(key, offset, buffer, length) };
        with_blocks(serve).or_else(|| {
            (length as u64 <= size / 4).then(|| with_blocks(Blocks::pay))??;
            let mut block =
                nesting::own_code(|| Buffer::with_room(size.min(file_size(descriptor)?.checked_sub(key.1)?) as usize))?;
            unsafe {
                block.append(|spare| real(spare.as_mut_ptr() as Word, spare.len(), key.1 as i64).try_into().ok())
            }?;
            with_blocks(|blocks| (blocks.keep(key, block), serve(blocks)).1)
        })
    };
    (opening != 0).then(from_block).flatten().unwrap_or_else(|| real(buffer, length, offset))
}
