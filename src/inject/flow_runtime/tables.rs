//! The tables of the traced program and libraries in this process, each fetched when its code first runs.

use crate::flow_wire::counter::{Loaded, Tables};
use crate::flow_wire::message::{ASK_TABLE, MOST_TABLES};
use crate::flow_wire::table::Table;
use crate::link;
use std::ffi::{c_char, c_int, c_void};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};

struct Module {
    table: OnceLock<Table<'static>>,
    bias: AtomicU64,
    start: AtomicU64,
    /// 0 while it is not loaded.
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
    fn dlsym(handle: *mut c_void, name: *const c_char) -> Option<unsafe extern "C" fn(*mut c_void) -> c_int>;
}

/// Another library may take the addresses of one that was unloaded.
#[unsafe(no_mangle)]
unsafe extern "C" fn dlclose(handle: *mut c_void) -> c_int {
    const NEXT: *mut c_void = usize::MAX as *mut c_void;
    let result = unsafe { dlsym(NEXT, c"dlclose".as_ptr()).map_or(0, |dlclose| dlclose(handle)) };
    let modules = MODULES.iter().take(IN_USE.load(Relaxed));
    modules.filter(|module| !link::is_mapped(module.start.load(Relaxed))).for_each(|gone| gone.end.store(0, Relaxed));
    result
}
