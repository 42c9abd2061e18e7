//! An error, and not an abort, when bulk data does not fit in the memory that the process may have.
//!
//! Rust aborts when an allocation fails, so code that grows with its input first claims the memory. A claim keeps a
//! margin free for the small allocations that nobody counts. One that is refused unwinds, with no message, to the
//! nearest [`catch`]. Each call that reads a file or runs an analysis has one, as has every call from C. In Rust, put
//! one around the calls that return no `Result`, such as `TrialBuilder::put` and `Render::render`.

use indexmap::{IndexMap, IndexSet};
use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::hash::{BuildHasher, Hash};
use std::io::{self, Read};
use std::panic::{self, AssertUnwindSafe};

/// It is many times `STEP`, since each thread has a step of its own, and the C library gives a whole page to each
/// allocation of a thread that it could make no heap for.
const MARGIN: usize = 8 << 20;
/// The system is asked once for this many bytes claimed, or for `FREE_STEP` where the process has no limit of its own.
const STEP: usize = 32 << 10;
const FREE_STEP: usize = 1 << 20;

/// The data does not fit.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("there is not enough memory for this data; raise the limit on it (ulimit -v, ulimit -d), or use less data")]
#[non_exhaustive]
pub struct OutOfMemory;

impl From<OutOfMemory> for io::Error {
    fn from(error: OutOfMemory) -> Self {
        io::Error::new(io::ErrorKind::OutOfMemory, error)
    }
}

/// Runs `work`, and turns a lack of memory within it into an error.
pub fn catch<T, E: From<OutOfMemory>>(work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| match payload.is::<OutOfMemory>() {
        true => Err(OutOfMemory.into()),
        false => panic::resume_unwind(payload),
    })
}

#[cold]
#[doc(hidden)]
pub fn give_up() -> ! {
    panic::resume_unwind(Box::new(OutOfMemory))
}

// The bytes that this thread may claim before the system is asked again.
thread_local!(static CREDIT: Cell<usize> = const { Cell::new(STEP) });

/// Whether it is time to ask.
#[inline]
fn count(bytes: usize) -> bool {
    CREDIT.set(CREDIT.get().saturating_sub(bytes));
    CREDIT.get() == 0
}

/// Goes on only if allocations of up to this many bytes in all can follow.
///
/// On a worker thread, claim many small ones as they come and not at once, since each may take a page.
#[inline]
#[doc(hidden)]
pub fn claim(bytes: usize) {
    if count(bytes) && !has_room(bytes) {
        give_up();
    }
}

#[cold]
fn has_room(bytes: usize) -> bool {
    let (wanted, room) = (bytes.saturating_add(MARGIN), room_under_limits());
    CREDIT.set(if room.is_some() { STEP } else { FREE_STEP });
    // Under a limit, a trial mapping could itself make another thread's allocation fail.
    let is_free = room.map_or_else(|| memmap2::MmapMut::map_anon(wanted).is_ok(), |room| room >= wanted);
    // The allocator may hold on to memory that was freed.
    let mut trial = Vec::<u8>::new();
    is_free || trial.try_reserve_exact(wanted).is_ok() && !std::hint::black_box(trial.as_ptr()).is_null()
}

/// What `ulimit -v` and `ulimit -d` leave, if either is set.
pub(crate) fn room_under_limits() -> Option<usize> {
    let limits = [libc::RLIMIT_AS, libc::RLIMIT_DATA].map(|resource| {
        let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
        // SAFETY: `limit` outlives the call.
        unsafe { libc::getrlimit(resource, &mut limit) };
        limit.rlim_cur
    });
    if limits == [libc::RLIM_INFINITY; 2] {
        return None;
    }
    let mut text = [0; 160];
    let length = File::open("/proc/self/statm").and_then(|mut file| file.read(&mut text)).ok()?;
    let mut pages = str::from_utf8(&text[..length]).ok()?.split(' ').map(str::parse::<u64>);
    let [mapped, data] = [pages.next()?.ok()?, pages.nth(4)?.ok()?];
    // SAFETY: it has no conditions.
    let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64;
    limits[0].saturating_sub(mapped * page).min(limits[1].saturating_sub(data * page)).try_into().ok()
}

/// A collection that can fail to grow.
#[doc(hidden)]
pub trait Growable {
    fn spare(&self) -> usize;
    /// Gives about the bytes that it then takes.
    fn try_grow(&mut self, more: usize) -> Option<usize>;
}

macro_rules! growing {
    ($([$($parameters:tt)*] $collection:ty, $item:ty;)*) => {
        $(impl<$($parameters)*> Growable for $collection {
            #[inline]
            fn spare(&self) -> usize {
                self.capacity() - self.len()
            }

            fn try_grow(&mut self, more: usize) -> Option<usize> {
                self.try_reserve(more).ok().map(|()| self.capacity() * size_of::<$item>())
            }
        })*
    };
}
growing! {
    [T] Vec<T>, T;
    [] String, u8;
    [K: Eq + Hash, V, S: BuildHasher] HashMap<K, V, S>, (K, V);
    [K: Eq + Hash, S: BuildHasher] HashSet<K, S>, K;
    [K, V, S] IndexMap<K, V, S>, (K, V, [usize; 2]);
    [K, S] IndexSet<K, S>, (K, [usize; 2]);
}

/// Makes room for `more` items.
#[inline]
#[doc(hidden)]
pub fn reserve(collection: &mut impl Growable, more: usize) {
    #[cold]
    fn grow(collection: &mut impl Growable, more: usize) {
        collection.try_grow(more).map_or_else(|| give_up(), note_taken);
    }
    if collection.spare() < more {
        grow(collection, more);
    }
}

#[doc(hidden)]
pub fn reserve_exact<T>(items: &mut Vec<T>, more: usize) {
    items.try_reserve_exact(more).map_or_else(|_| give_up(), |()| note_taken(more * size_of::<T>()));
}

/// What was just taken may have been the margin.
fn note_taken(bytes: usize) {
    if count(bytes) && !has_room(0) {
        give_up();
    }
}

#[inline]
#[doc(hidden)]
pub fn push<T>(items: &mut Vec<T>, item: T) {
    reserve(items, 1);
    items.push(item);
}

#[doc(hidden)]
pub fn push_str(text: &mut String, more: &str) {
    reserve(text, more.len());
    text.push_str(more);
}

/// Makes it at least this long.
#[inline]
#[doc(hidden)]
pub fn lengthen<T: Default>(items: &mut Vec<T>, length: usize) {
    if length > items.len() {
        reserve(items, length - items.len());
        items.resize_with(length, T::default);
    }
}

#[doc(hidden)]
pub fn collect<T>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let (items, mut all) = (items.into_iter(), Vec::new());
    reserve_exact(&mut all, items.size_hint().0);
    items.for_each(|item| push(&mut all, item));
    all
}

/// Bytes in memory, for another crate's writer.
#[derive(Default)]
#[doc(hidden)]
pub struct Buffer(pub Vec<u8>);

impl io::Write for Buffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        reserve(&mut self.0, bytes.len());
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
