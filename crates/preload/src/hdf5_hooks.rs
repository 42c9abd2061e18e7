//! The table of the HDF5 functions that the preload stands in front of.
//!
//! A row has a function's name, that of its asynchronous form if it has one, its signature, and a body. The body gets
//! the caller's library, and the real function with the plain form's parameters. It runs as the preload's
//! [own code](nesting), so the HDF5 calls that it makes reach no public hook and leave `errno` alone.
//!
//! SAFETY, throughout: each row has the signature of its function, and passes its arguments on.

#![allow(non_snake_case, clippy::too_many_arguments)]

use crate::hdf5::{Buffer, Id, Library, Status};
use crate::interpose::{Text, Word, function};
use crate::{dataset_calls as sets, file_calls as files, locate, nesting, private_calls as private};
use proftune_settings::CacheConfig;
use std::ffi::{c_int, c_uint};

type Ids = *const Id;

macro_rules! hooks {
    ($($access:ident {$(
        $name:ident $(| $asynchronous:ident)? ($($parameter:ident: $type:ty),*) -> $result:ty =
            |$library:pat_param, $real:ident| $body:expr;
    )*})*) => {
        #[allow(non_camel_case_types)]
        enum Hook { $($($name, $($asynchronous,)?)*)* }
        const HOOKS: &[locate::Hook] = &[$($($name::HOOK, $($asynchronous::HOOK,)?)*)*];
        $($(hooks!(@row $access $name $($asynchronous)? ($($parameter: $type),*) $result, $library, $real, $body);)*)*
    };
    (@row $access:ident $name:ident $asynchronous:ident ($($parameter:ident: $type:ty),*) $result:ty,
        $library:pat_param, $real:ident, $body:expr) => {
        hooks!(@row $access $name ($($parameter: $type),*) $result, $library, $real, $body);
        hooks!(@row $access $asynchronous (source: Text, caller: Text, line: c_uint, $($parameter: $type,)* events: Id)
            $result, $library, real, {
                let $real = |$($parameter),*| real(source, caller, line, $($parameter,)* events);
                $body
            });
    };
    (@row $access:ident $name:ident ($($parameter:ident: $type:ty),*) $result:ty,
        $library:pat_param, $real:ident, $body:expr) => {
        mod $name {
            use super::*;

            unsafe extern "C" fn body($($parameter: $type),*) -> $result {
                let found = unsafe { real_of::<unsafe extern "C" fn($($type),*) -> $result>(Hook::$name) };
                let Some(($library, real)) = found else { return Default::default() };
                unsafe { hooks!(@run $access real($($parameter),*), $real, $body) }
            }
            extern "C" fn route(caller: usize, _: Word) -> usize {
                target(caller, Hook::$name, hooks!(@acts $access), body as *const () as usize)
            }
            export_routed!($name($($parameter: $type),*) -> $result, route);

            unsafe extern "C" fn entry<const N: usize>($($parameter: $type),*) -> $result {
                let address = route(locate::entry_address(N), 0);
                let next = unsafe { function::<unsafe extern "C" fn($($type),*) -> $result>(address) };
                next.map_or(Default::default(), |next| unsafe { next($($parameter),*) })
            }
            pub const HOOK: locate::Hook = locate::Hook {
                name: c_name!($name),
                entries: [entry::<0> as _, entry::<1> as _, entry::<2> as _, entry::<3> as _],
            };
        }
    };
    (@acts public) => { |_| !nesting::is_nested() };
    (@run public $next:ident($($parameter:ident),*), $real:ident, $body:expr) => {{
        let $real = |$($parameter),*| nesting::program_call(|| $next($($parameter),*));
        nesting::own_code(|| $body)
    }};
    // These also serve the preload's own calls. Their signatures are known only for the releases that were checked.
    (@acts private) => { |library| library.is_checked };
    (@run private $next:ident($($parameter:ident),*), $real:ident, $body:expr) => {{
        let $real = |$($parameter),*| $next($($parameter),*);
        $body
    }};
}

/// Where a call goes: to the hook's body, or straight to HDF5.
#[inline]
fn target(caller: usize, hook: Hook, acts: impl Fn(&Library) -> bool, body: usize) -> usize {
    extern "C" fn missing() -> isize {
        -1
    }
    let loaded = locate::for_caller(caller, HOOKS);
    match loaded.and_then(|loaded| Some((*loaded.real.get(hook as usize)?, &loaded.library))) {
        None | Some((0, _)) => missing as *const () as usize,
        Some((_, Some(library))) if acts(library) => body,
        Some((real, _)) => real,
    }
}

/// What [`target`] has just found.
#[inline]
unsafe fn real_of<F: Copy>(hook: Hook) -> Option<(&'static Library, F)> {
    let loaded = locate::latest()?;
    Some((loaded.library.as_ref()?, unsafe { function(*loaded.real.get(hook as usize)?) }?))
}

hooks! {
    public {
        H5Fopen | H5Fopen_async(path: Text, flags: c_uint, access: Id) -> Id =
            |library, real| files::open(library, path, flags, access, |access| real(path, flags, access));
        H5Fcreate | H5Fcreate_async(path: Text, flags: c_uint, creation: Id, access: Id) -> Id =
            |library, real| files::create(library, path, flags, access, |access| real(path, flags, creation, access));
        H5Fstart_swmr_write(file: Id) -> Status = |library, real| files::start_swmr(library, file, || real(file));
        H5Fset_mdc_config(file: Id, config: *const CacheConfig) -> Status =
            |library, real| files::configure(library, file, config, |config| real(file, config));
        H5Freset_mdc_hit_rate_stats(file: Id) -> Status =
            |library, real| files::reset_hit_rate(library, file, || real(file));
        H5Fclose | H5Fclose_async(file: Id) -> Status = |library, real| files::close(library, file, || real(file));
        // h5py closes everything this way.
        H5Idec_ref(id: Id) -> c_int = |library, real| files::release(library, id, || sets::closed(library, id, real(id)));
        H5close() -> Status = |library, real| files::close_all(library, real);

        H5Dopen1(place: Id, name: Text) -> Id =
            |library, real| sets::open(library, place, name, 0, |access| match access {
                0 => real(place, name),
                _ => (library.H5Dopen2)(place, name, access),
            });
        H5Dopen2 | H5Dopen_async(place: Id, name: Text, access: Id) -> Id =
            |library, real| sets::open(library, place, name, access, |access| real(place, name, access));
        // h5py opens its datasets this way.
        H5Oopen | H5Oopen_async(place: Id, name: Text, access: Id) -> Id =
            |library, real| sets::open(library, place, name, access, |access| real(place, name, access));
        H5Oopen_by_idx | H5Oopen_by_idx_async(place: Id, group: Text, by: c_int, order: c_int, n: u64, access: Id) -> Id =
            |library, real| sets::open(library, place, c"".as_ptr(), access, |access| real(place, group, by, order, n, access));
        H5Dcreate1(place: Id, name: Text, kind: Id, space: Id, creation: Id) -> Id =
            |library, real| sets::create(library, place, name, 0, |access| match access {
                0 => real(place, name, kind, space, creation),
                _ => (library.H5Dcreate2)(place, name, kind, space, 0, creation, access),
            });
        H5Dcreate2 | H5Dcreate_async(place: Id, name: Text, kind: Id, space: Id, link: Id, creation: Id, access: Id) -> Id =
            |library, real| sets::create(library, place, name, access, |access| real(place, name, kind, space, link, creation, access));
        // h5py makes its datasets this way, and links them once they are written.
        H5Dcreate_anon(place: Id, kind: Id, space: Id, creation: Id, access: Id) -> Id =
            |library, real| sets::create(library, place, std::ptr::null(), access, |access| real(place, kind, space, creation, access));
        H5Olink(object: Id, place: Id, name: Text, link: Id, access: Id) -> Status =
            |library, real| sets::linked(library, object, name, real(object, place, name, link, access));
        H5Dread | H5Dread_async(set: Id, kind: Id, memory: Id, space: Id, list: Id, buffer: Buffer) -> Status =
            |library, real| sets::read(library, 1, &set, &space, list, real(set, kind, memory, space, list, buffer));
        H5Dwrite | H5Dwrite_async(set: Id, kind: Id, memory: Id, space: Id, list: Id, buffer: Buffer) -> Status =
            |library, real| sets::written(library, 1, &set, &space, list, real(set, kind, memory, space, list, buffer));
        H5Dread_multi | H5Dread_multi_async(n: usize, ids: Ids, kinds: Ids, memory: Ids, spaces: Ids, list: Id, buffers: Buffer) -> Status =
            |library, real| sets::read(library, n, ids, spaces, list, real(n, ids, kinds, memory, spaces, list, buffers));
        H5Dwrite_multi | H5Dwrite_multi_async(n: usize, ids: Ids, kinds: Ids, memory: Ids, spaces: Ids, list: Id, buffers: Buffer) -> Status =
            |library, real| sets::written(library, n, ids, spaces, list, real(n, ids, kinds, memory, spaces, list, buffers));
        H5Dset_extent | H5Dset_extent_async(set: Id, lengths: *const u64) -> Status =
            |library, real| sets::resize(library, set, || real(set, lengths));
        H5Dclose | H5Dclose_async(set: Id) -> Status = |library, real| sets::closed(library, set, real(set));
        H5Oclose | H5Oclose_async(object: Id) -> Status = |library, real| sets::closed(library, object, real(object));
    }

    private {
        H5AC_validate_config(config: Word) -> Status = |library, real| private::reached(library, || real(config));
        H5C_log_write_protect_entry_msg(cache: Word, entry: Word, kind: c_int, flags: c_uint, status: Status) -> Status =
            |_, real| crate::trace_guard::unless_failed(entry, || real(cache, entry, kind, flags, status));
        H5O_get_create_plist(place: Word, list: Word) -> Status = |_, real| private::read_header(|| real(place, list));

        H5FO_delete(file: Word, address: u64) -> Status = |_, real| private::object_closed(address, real(file, address));
        H5F_get_evict_on_close(file: Word) -> bool = |library, real| private::evicts_on_close(library, file, real(file));
        H5AC_flush_tagged_metadata(file: Word, address: u64) -> Status =
            |library, real| private::object_flushed(library, file, address, real(file, address));
        H5AC_evict_tagged_metadata(file: Word, address: u64, global: Word) -> Status =
            |library, real| private::object_evicted(library, file, address, real(file, address, global));
        H5AC_evict(file: Word) -> Status = |library, real| private::all_evicted(library, file, real(file));
        H5A__dense_iterate(a: Word, b: Word, c: Word, d: Word, e: Word, f: Word, g: Word, h: Word, i: Word) -> Status =
            |_, real| private::iterate(|| real(a, b, c, d, e, f, g, h, i));
        H5D__chunk_iter(a: Word, b: Word, c: Word) -> Status = |_, real| private::iterate(|| real(a, b, c));
        H5G__obj_iterate(a: Word, b: Word, c: Word, d: Word, e: Word, f: Word, g: Word) -> Status =
            |_, real| private::iterate(|| real(a, b, c, d, e, f, g));
    }
}
