//! The tables of the traced program and libraries in this process, each fetched when its code first runs.

use crate::link;
use proftune_wire::flow::counter::{Loaded, Tables};
use proftune_wire::flow::message::{ASK_TABLE, MOST_TABLES};
use proftune_wire::flow::table::Table;
use std::ffi::c_void;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};

struct Module {
    table: OnceLock<Table<'static>>,
    bias: AtomicU64,
    start: AtomicU64,
    /// 0 while it is not known to be loaded.
    end: AtomicU64,
}

/// By the library's numbers.
static MODULES: [Module; MOST_TABLES] = [const {
    Module { table: OnceLock::new(), bias: AtomicU64::new(0), start: AtomicU64::new(0), end: AtomicU64::new(0) }
}; MOST_TABLES];
static IN_USE: AtomicUsize = AtomicUsize::new(0);

pub struct Known;

impl Tables for Known {
    #[inline(always)]
    fn by_id(&self, id: u32) -> Option<Loaded<'_>> {
        let module = MODULES.get(id as usize % MOST_TABLES)?;
        Some(Loaded { id, table: module.table.get()?, bias: module.bias.load(Relaxed) })
    }

    fn by_address(&self, address: u64, likely: u32) -> Option<Loaded<'_>> {
        let holds = |module: &Module| address < module.end.load(Acquire) && address >= module.start.load(Relaxed);
        let mut candidates = [likely as usize].into_iter().chain(0..IN_USE.load(Relaxed));
        self.by_id(candidates.find(|&id| MODULES.get(id).is_some_and(holds)).or_else(|| fetch(address))? as u32)
    }
}

#[cold]
fn fetch(address: u64) -> Option<usize> {
    let (reply, memory) = link::ask(ASK_TABLE, address)?;
    let (id, size, [start, end]) = (reply.id as usize, reply.size as usize, reply.code);
    let module = MODULES.get(id)?;
    // SAFETY: the mapping has that size, and stays unless the table was here already.
    unsafe {
        if module.table.set(Table::from_bytes(std::slice::from_raw_parts(memory, size))?).is_err() {
            link::unmap(memory, size);
        }
    }
    module.bias.store(reply.bias, Relaxed);
    module.start.store(start, Relaxed);
    module.end.store(end, Release);
    IN_USE.fetch_max(id + 1, Relaxed);
    Some(id)
}

unsafe extern "C" {
    fn __cxa_finalize(library: *mut c_void);
}

/// The link flags send a library's last call here. Another may take its addresses, so all are asked about afresh.
#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap___cxa_finalize(library: *mut c_void) {
    unsafe { __cxa_finalize(library) };
    MODULES.iter().take(IN_USE.load(Relaxed)).for_each(|module| module.end.store(0, Relaxed));
}
