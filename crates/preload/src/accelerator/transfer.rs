//! What this thread's call has been seen to do so far.
//!
//! An exception or a `longjmp` can leave a call without ending it, so any other public call ends it too.
//!
//! SAFETY, throughout: the arguments are those of a hook.

use super::hints::{self, Plan, Write};
use super::internals::IndexEntry;
use super::{eligibility, is_on, with_engine, writing};
use crate::calls::Role;
use crate::hdf5::{Id, Library, Status};
use crate::interpose::Word;
use crate::nesting;
use proftune_accelerator::{Place, Selection};
use proftune_wire::calls::Outcome;
use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The hints are on the stack of the call.
#[derive(Clone, Copy)]
pub enum Transfer {
    None,
    /// It gets a number once that matters.
    UnhintedRead,
    Read {
        call: u64,
        selection: *const Option<Selection>,
    },
    Write {
        call: u64,
        plan: *const Plan,
    },
    /// A dataset's cached chunks are being written. `started` of those to come are being encoded.
    Flush {
        dataset: Word,
        started: usize,
    },
}

/// A chunk that HDF5 has found in the index, and is about to read and decode.
#[derive(Clone, Copy)]
pub struct Lookup {
    pub dataset: Word,
    pub entry: *const IndexEntry,
    pub place: Place,
    /// Where it was read to, or zero.
    pub buffer: Word,
}

struct Seen {
    transfer: Cell<Transfer>,
    lookup: Cell<Option<Lookup>>,
    /// On the last dataset that was met, where that matters.
    verdict: Cell<Option<Result<(), Outcome>>>,
    public_calls: Cell<u32>,
}

thread_local! {
    static SEEN: Seen = const { Seen { transfer: Cell::new(Transfer::None), lookup: Cell::new(None), verdict: Cell::new(None), public_calls: Cell::new(0) } };
}

fn next_call() -> u64 {
    static CALLS: AtomicU64 = AtomicU64::new(1);
    CALLS.fetch_add(1, Relaxed)
}

fn restart(seen: &Seen, transfer: Transfer) {
    seen.transfer.set(transfer);
    seen.lookup.set(None);
    seen.verdict.set(None);
    seen.public_calls.set(seen.public_calls.get().wrapping_add(1));
}

/// Says whether the call is a transfer that is worth a hint. Any other need not go through a hook's body.
#[inline]
pub fn note_public_call(role: Role, first_argument: Word) -> bool {
    if !is_on() {
        return false;
    }
    let is_read = matches!(role, Role::Transfer { is_write: false } | Role::TransferMany { is_write: false });
    SEEN.with(|seen| restart(seen, if is_read { Transfer::UnhintedRead } else { Transfer::None }));
    match role {
        Role::Transfer { is_write: false } => hints::grant_read(),
        Role::Transfer { is_write: true } => !hints::is_known_to_be_unfiltered(first_argument as Id),
        _ => false,
    }
}

/// It changes if a filter calls HDF5.
pub fn public_calls() -> u32 {
    SEEN.with(|seen| seen.public_calls.get())
}

pub fn current() -> Transfer {
    static NO_HINT: Option<Selection> = None;
    SEEN.with(|seen| {
        if let Transfer::UnhintedRead = seen.transfer.get() {
            seen.transfer.set(Transfer::Read { call: next_call(), selection: &NO_HINT });
        }
        seen.transfer.get()
    })
}

pub fn set_current(transfer: Transfer) {
    SEEN.with(|seen| seen.transfer.set(transfer));
}

pub fn verdict() -> Option<Result<(), Outcome>> {
    SEEN.with(|seen| seen.verdict.get())
}

/// Says whether the dataset's chunks may be encoded.
unsafe fn meet(library: &Library, dataset: Word) -> bool {
    let verdict =
        eligibility::has_written_other_files().then(|| unsafe { eligibility::of_dataset(library, dataset) }.map(drop));
    SEEN.with(|seen| seen.verdict.set(verdict));
    verdict.is_none_or(|verdict| verdict.is_ok())
}

pub fn take_lookup() -> Option<Lookup> {
    SEEN.with(|seen| seen.lookup.take())
}

fn during(transfer: Transfer, real: impl FnOnce() -> Status) -> Status {
    set_current(transfer);
    let status = real();
    SEEN.with(|seen| restart(seen, Transfer::None));
    status
}

/// `space` is the selection in the file.
pub fn read(library: &Library, space: Id, real: impl FnOnce() -> Status) -> Status {
    if !is_on() {
        return real();
    }
    let selection = hints::for_read(library, space);
    during(Transfer::Read { call: next_call(), selection: &selection }, real)
}

pub unsafe fn write(library: &Library, write: Write, real: impl FnOnce() -> Status) -> Status {
    match is_on().then(|| unsafe { hints::for_write(library, write) }).flatten() {
        Some(plan) => during(Transfer::Write { call: next_call(), plan: &plan }, real),
        None => real(),
    }
}

pub unsafe fn flush(library: &Library, dataset: Word, real: impl FnOnce() -> Status) -> Status {
    if is_on() && unsafe { meet(library, dataset) } {
        during(Transfer::Flush { dataset, started: 0 }, real)
    } else {
        real()
    }
}

pub unsafe fn looked_up(library: &Library, dataset: Word, entry: Word, status: Status) -> Status {
    if is_on() && status >= 0 {
        let entry = unsafe { &*(entry as *const IndexEntry) };
        let transfer = SEEN.with(|seen| {
            seen.lookup.set(entry.place().map(|place| Lookup { dataset, entry, place, buffer: 0 }));
            seen.transfer.get()
        });
        if let (true, Transfer::Write { call, plan }) = (unsafe { meet(library, dataset) }, transfer) {
            unsafe { writing::expect(library, dataset, entry, call, &*plan) };
        }
    }
    status
}

/// Bytes that were read ahead in this same call are not read again.
pub unsafe fn read_block(address: u64, length: usize, buffer: Word, real: impl FnOnce() -> Status) -> Status {
    let is_it = |lookup: &Lookup| (lookup.place.address, lookup.place.length) == (address, length);
    let lookup = is_on().then(|| SEEN.with(|seen| seen.lookup.get())).flatten();
    let Some(lookup) = lookup.filter(|lookup| is_it(lookup) && !nesting::is_nested()) else { return real() };
    SEEN.with(|seen| seen.lookup.set(Some(Lookup { buffer, ..lookup })));
    let Transfer::Read { call, .. } = current() else { return real() };
    let copied = with_engine(|engine| {
        let bytes = engine.fetched(lookup.dataset as u64, call, lookup.place)?;
        unsafe { (buffer as *mut u8).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        Some(0)
    });
    copied.flatten().unwrap_or_else(real)
}
