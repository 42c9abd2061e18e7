//! Keeps HDF5's trace from crashing the program.
//!
//! When a protect fails, as it does on a damaged file or a write to a read-only one, the trace reads the address of the
//! entry that it did not get. A hook leaves that line out. No such hook runs in a build that binds its own
//! calls directly, or in a release that was never checked. There the same check goes into the table of functions through
//! which HDF5 writes its trace, if that has exactly the shape that it has had since 1.10.5.

use crate::hdf5::{Library, Status};
use crate::interpose::{Word, function};
use crate::objects::{self, Object};
use libc::{PF_R, PF_W, PF_X, PT_LOAD};
use std::sync::atomic::{AtomicUsize, Ordering::*};

/// `H5C_log_class_t`: a name, a function to tear down, seven that the trace leaves null, and one for each kind of line.
type Table = [usize; 26];
const PROTECT: usize = 19;

/// It has five parameters today. A sixth would be passed on too.
type WriteProtect = unsafe extern "C" fn(Word, Word, Word, Word, Word, Word) -> Status;

/// One for each library in the process, with the function that it replaces.
static GUARDS: [(WriteProtect, AtomicUsize); 4] = [
    (guard::<0>, AtomicUsize::new(0)),
    (guard::<1>, AtomicUsize::new(0)),
    (guard::<2>, AtomicUsize::new(0)),
    (guard::<3>, AtomicUsize::new(0)),
];

#[inline]
pub fn unless_failed(entry: Word, write_line: impl FnOnce() -> Status) -> Status {
    if entry == 0 { 0 } else { write_line() }
}

unsafe extern "C" fn guard<const N: usize>(log: Word, entry: Word, a: Word, b: Word, c: Word, d: Word) -> Status {
    // SAFETY: the address was taken from the place in the table that this function has now.
    let real = GUARDS.get(N).and_then(|(_, real)| unsafe { function::<WriteProtect>(real.load(Acquire)) });
    unless_failed(entry, || real.map_or(0, |real| unsafe { real(log, entry, a, b, c, d) }))
}

/// Says whether the library's trace is safe now. A configuration must have been set, to show whether hooks are reached.
pub fn install(library: &Library) -> bool {
    library.is_hooked_inside.load(Relaxed) || objects::exclusively(|| patch(&library.object)).is_some()
}

fn find_table(object: &Object) -> Option<*mut Table> {
    const NAME: &[u8; 6] = b"trace\0";
    let is_in = |flags, address| object.segments(PT_LOAD, flags).any(|segment| segment.contains(&address));
    let is_table = |&[name, tear_down, ref rest @ ..]: &Table| {
        let (unused, lines) = rest.split_at(7);
        let is_code = |&address: &usize| is_in(PF_X, address) || GUARDS.iter().any(|guard| guard.0 as usize == address);
        name != 0
            && unused.iter().all(|&address| address == 0)
            && lines.iter().chain([&tear_down]).all(is_code)
            && [name, name.wrapping_add(NAME.len() - 1)].into_iter().all(|address| is_in(PF_R, address))
            // SAFETY: those bytes are in a readable segment.
            && unsafe { &*(name as *const [u8; 6]) } == NAME
    };
    let places = object.segments(PT_LOAD, PF_W).flat_map(|segment| {
        (segment.start.next_multiple_of(align_of::<Table>())..=segment.end.saturating_sub(size_of::<Table>()))
            .step_by(align_of::<Table>())
    });
    // SAFETY: each place is aligned, and a whole table's length inside a segment.
    places.map(|place| place as *mut Table).find(|&table| is_table(&unsafe { table.read_volatile() }))
}

fn patch(object: &Object) -> Option<()> {
    // SAFETY: the place is inside the table, which lasts as long as the pinned library.
    let slot = unsafe { AtomicUsize::from_ptr(find_table(object)?.cast::<usize>().add(PROTECT)) };
    // Another thread came first.
    if !object.span().contains(&slot.load(Relaxed)) {
        return Some(());
    }
    let (guard, real) = GUARDS.iter().find(|(_, real)| real.load(Relaxed) == 0)?;
    real.store(slot.load(Relaxed), Release);
    object.overwrite(slot, *guard as usize)
}
