//! For a program that links the preload, under the accelerator's name, and needs no launcher.

use crate::hdf5_hooks::HOOKS;
use crate::imports::Tables;
use crate::interpose::symbol;
use crate::locate;
use crate::objects::Object;
use proftune_wire::session::ACCELERATOR_NAME;
use std::sync::atomic::AtomicUsize;

pub fn is_linked() -> bool {
    let needs_it = |tables: Tables| tables.needed().any(|name| name.to_bytes() == ACCELERATOR_NAME.as_bytes());
    Object::find(|&object| Tables::of(object).is_some_and(needs_it)).is_some()
}

/// The loader binds calls to the first library that has them, which is HDF5 if that was linked or loaded first.
pub fn take_over_calls() -> Option<()> {
    let own = Object::at(take_over_calls as *const () as usize)?;
    let (span, is_behind) = (own.span(), |address| address != 0 && !own.span().contains(&address));
    // A preloaded tool that comes first passes its calls on.
    let first = Object::at(Some(symbol(libc::RTLD_DEFAULT, c"H5Fopen")).filter(|&address| is_behind(address))?)?;
    first.span().contains(&symbol(libc::RTLD_DEFAULT, locate::PROBE)).then_some(())?;
    let handle = locate::open(own.path, 0)?;
    let exports = Vec::from_iter(HOOKS.iter().map(|hook| (hook.name, symbol(handle, hook.name))));
    // No object is unloaded during the walk.
    Object::find(|&object| {
        let imports = Tables::of(object).filter(|_| object.span() != span).into_iter().flat_map(Tables::imports);
        for import in imports.filter(|import| import.name.to_bytes().starts_with(b"H5")) {
            if let Some((slot, &(_, export))) = import.slot.zip(exports.iter().find(|(name, _)| *name == import.name)) {
                // SAFETY: the slot is an aligned pointer in the object's offset table.
                object.overwrite(unsafe { AtomicUsize::from_ptr(slot as *mut usize) }, export);
            }
        }
        false
    });
    Some(())
}
