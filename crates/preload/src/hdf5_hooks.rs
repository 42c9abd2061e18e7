//! The table of the HDF5 functions that the preload stands in front of.
//!
//! A row has a function's [role](Role) in the call log, its name, that of its asynchronous form if it has one, its
//! signature, and a body. The body gets the caller's library, and the real function with the plain form's parameters.
//! It runs as the preload's [own code](crate::nesting), so the HDF5 calls that it makes reach no public hook and leave
//! `errno` alone. Private functions have no role. Functions that are only timed have no body, and must take nothing but
//! integers and pointers. Those that only read a field in memory are left out, since timing them would cost more.
//!
//! SAFETY, throughout: each row has the signature of its function, and passes its arguments on.

#![allow(non_snake_case, clippy::too_many_arguments)]

use crate::calls::Role::{self, *};
use crate::calls::{self, Function, codec, meter};
use crate::creation_list::{self, Creation};
use crate::hdf5::{Buffer, Id, Status};
use crate::hook_table::{OwnWork, log, private_target, public_target, real_of};
use crate::interpose::{Text, Word, function};
use crate::substitute;
use crate::{accelerator, dataset_calls as sets, file_calls as files, private_calls as private};
use proftune_settings::CacheConfig;
use std::ffi::{c_int, c_uint};

type Ids = *const Id;

hooks! {
    public {
        [OpenFile { access: 2 }] H5Fopen | H5Fopen_async(path: Text, flags: c_uint, access: Id) -> Id =
            |library, real| files::open(library, path, flags, access, |access| real(substitute::name_for(path), flags, access));
        [OpenFile { access: 3 }] H5Fcreate | H5Fcreate_async(path: Text, flags: c_uint, creation: Id, access: Id) -> Id =
            |library, real| files::create(library, path, flags, access, |access| real(path, flags, creation, access));
        [Plain] H5Fstart_swmr_write(file: Id) -> Status = |library, real| files::start_swmr(library, file, || real(file));
        [Plain] H5Fset_mdc_config(file: Id, config: *const CacheConfig) -> Status =
            |library, real| files::configure(library, file, config, |config| real(file, config));
        [Plain] H5Freset_mdc_hit_rate_stats(file: Id) -> Status =
            |library, real| files::reset_hit_rate(library, file, || real(file));
        [Plain] H5Pset_vol(list: Id, connector: Id, info: Word) -> Status =
            |_, real| accelerator::connector_chosen(real(list, connector, info));
        [Plain] H5Zregister(class: Word) -> Status = |library, real| calls::filter_registered(library, class, real(class));
        [Close] H5Fclose | H5Fclose_async(file: Id) -> Status = |library, real| files::close(library, file, || real(file));
        // h5py closes everything this way.
        [Release] H5Idec_ref(id: Id) -> c_int = |library, real| files::release(library, id, || sets::closed(library, id, real(id)));
        [CloseAll] H5close() -> Status = |library, real| files::close_all(library, real);

        [Open] H5Dopen1(place: Id, name: Text) -> Id =
            |library, real| sets::open(library, place, name, 0, |access| match access {
                0 => real(place, name),
                _ => (library.H5Dopen2)(place, name, access),
            });
        [Open] H5Dopen2 | H5Dopen_async(place: Id, name: Text, access: Id) -> Id =
            |library, real| sets::open(library, place, name, access, |access| real(place, name, access));
        // h5py opens its datasets this way.
        [Open] H5Oopen | H5Oopen_async(place: Id, name: Text, access: Id) -> Id =
            |library, real| sets::open(library, place, name, access, |access| real(place, name, access));
        [OpenByIndex] H5Oopen_by_idx | H5Oopen_by_idx_async(place: Id, group: Text, by: c_int, order: c_int, n: u64, access: Id) -> Id =
            |library, real| sets::open(library, place, c"".as_ptr(), access, |access| real(place, group, by, order, n, access));
        [Create] H5Dcreate1(place: Id, name: Text, kind: Id, space: Id, list: Id) -> Id =
            |library, real| sets::create(library, Creation { place, name, kind, space, list }, 0, |list, access| match access {
                0 => real(place, name, kind, space, list),
                _ => (library.H5Dcreate2)(place, name, kind, space, 0, list, access),
            });
        [Create] H5Dcreate2 | H5Dcreate_async(place: Id, name: Text, kind: Id, space: Id, link: Id, list: Id, access: Id) -> Id =
            |library, real| sets::create(library, Creation { place, name, kind, space, list }, access, |list, access| {
                real(place, name, kind, space, link, list, access)
            });
        // h5py makes its datasets this way, and links them once they are written.
        [CreateAnonymous] H5Dcreate_anon(place: Id, kind: Id, space: Id, list: Id, access: Id) -> Id =
            |library, real| sets::create(library, Creation { place, name: std::ptr::null(), kind, space, list }, access, |list, access| {
                real(place, kind, space, list, access)
            });
        [Link] H5Olink(object: Id, place: Id, name: Text, link: Id, access: Id) -> Status =
            |library, real| sets::linked(library, object, name, real(object, place, name, link, access));
        [Role::READ] H5Dread | H5Dread_async(set: Id, kind: Id, memory: Id, space: Id, list: Id, buffer: Buffer) -> Status =
            |library, real| {
                let status = accelerator::read(library, space, || real(set, kind, memory, space, list, buffer));
                sets::read(library, 1, &set, &space, list, status)
            };
        [Role::WRITE] H5Dwrite | H5Dwrite_async(set: Id, kind: Id, memory: Id, space: Id, list: Id, buffer: Buffer) -> Status =
            |library, real| {
                let call = accelerator::Write { set, kind, memory, space, buffer };
                let status = accelerator::write(library, call, || real(set, kind, memory, space, list, buffer));
                sets::written(library, 1, &set, &space, list, status)
            };
        [TransferMany { is_write: false }] H5Dread_multi | H5Dread_multi_async(n: usize, ids: Ids, kinds: Ids, memory: Ids, spaces: Ids, list: Id, buffers: Buffer) -> Status =
            |library, real| sets::read(library, n, ids, spaces, list, real(n, ids, kinds, memory, spaces, list, buffers));
        [TransferMany { is_write: true }] H5Dwrite_multi | H5Dwrite_multi_async(n: usize, ids: Ids, kinds: Ids, memory: Ids, spaces: Ids, list: Id, buffers: Buffer) -> Status =
            |library, real| sets::written(library, n, ids, spaces, list, real(n, ids, kinds, memory, spaces, list, buffers));
        [TransferChunk { is_write: true }] H5Dwrite_chunk(set: Id, list: Id, mask: u32, start: Word, size: usize, bytes: Word) -> Status =
            |library, real| creation_list::write_chunk(library, set, || real(set, list, mask, start, size, bytes));
        [Resize] H5Dset_extent | H5Dset_extent_async(set: Id, lengths: *const u64) -> Status =
            |library, real| sets::resize(library, set, || real(set, lengths));
        [Close] H5Dclose | H5Dclose_async(set: Id) -> Status = |library, real| sets::closed(library, set, real(set));
        [Close] H5Oclose | H5Oclose_async(object: Id) -> Status = |library, real| sets::closed(library, object, real(object));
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

        // `a` and `b` are the two halves of the callback for a failure.
        H5Z_pipeline(filters: Word, flags: c_uint, mask: *mut c_uint, checks: c_int, a: Word, b: Word, length: *mut usize, room: *mut usize, data: *mut Word) -> Status =
            |library, real| codec::pipeline(flags, length, data, || {
                let chunk = accelerator::Chunk { filters, flags, mask, checks, length, room, data };
                accelerator::filter(library, chunk, || real(filters, flags, mask, checks, a, b, length, room, data))
            });
        H5Z_register(class: Word) -> Status =
            |library, real| accelerator::filter_registered(calls::filter_registered(library, class, real(class)));
        H5D__flush_real(set: Word) -> Status = |library, real| accelerator::flush(library, set, || real(set));
        H5D__chunk_lookup(set: Word, coordinates: Word, entry: Word) -> Status =
            |library, real| accelerator::looked_up(library, set, entry, real(set, coordinates, entry));
        H5F_block_read(file: Word, kind: c_int, address: u64, length: usize, data: Word) -> Status =
            |_, real| accelerator::read_block(address, length, data, || meter::of_kind(kind, || real(file, kind, address, length, data)));
        H5F_shared_block_read(file: Word, kind: c_int, address: u64, length: usize, data: Word) -> Status =
            |_, real| accelerator::read_block(address, length, data, || real(file, kind, address, length, data));
        H5F_block_write(file: Word, kind: c_int, address: u64, length: usize, data: Word) -> Status =
            |_, real| meter::of_kind(kind, || real(file, kind, address, length, data));
    }

    timed {
        [ShareFile] H5Freopen | H5Freopen_async, H5Iget_file_id;
        [Open] H5Gopen1, H5Gopen2 | H5Gopen_async;
        [Create] H5Gcreate1, H5Gcreate2 | H5Gcreate_async;
        [CreateAnonymous] H5Gcreate_anon;
        [OpenUnnamed] H5Oopen_by_addr, H5Oopen_by_token, H5Rdereference1, H5Rdereference2,
            H5Ropen_object | H5Ropen_object_async;
        [OpenAttribute { name: 1, object: None }] H5Aopen | H5Aopen_async, H5Aopen_name, H5Aopen_idx;
        [OpenAttribute { name: 2, object: Some(1) }] H5Aopen_by_name | H5Aopen_by_name_async;
        [OpenAttribute { name: 4, object: Some(1) }] H5Aopen_by_idx | H5Aopen_by_idx_async;
        [CreateAttribute { name: 1, object: None }] H5Acreate1, H5Acreate2 | H5Acreate_async;
        [CreateAttribute { name: 2, object: Some(1) }] H5Acreate_by_name | H5Acreate_by_name_async;
        [TransferAttribute] H5Aread | H5Aread_async, H5Awrite | H5Awrite_async;
        [TransferChunk { is_write: false }] H5Dread_chunk, H5Dread_chunk1, H5Dread_chunk2;
        [Refresh] H5Dextend, H5Drefresh, H5Orefresh | H5Orefresh_async;
        [Flush] H5Fflush | H5Fflush_async, H5Dflush, H5Gflush, H5Oflush | H5Oflush_async;
        [Select] H5Sselect_elements, H5Sselect_hyperslab;
        [Select] H5Sextent_copy, H5Smodify_select, H5Soffset_simple, H5Sselect_adjust, H5Sselect_all,
            H5Sselect_copy, H5Sselect_none, H5Sset_extent_none, H5Sset_extent_simple;
        [Role::iterate(3)] H5Lvisit, H5Lvisit1, H5Lvisit2, H5Ovisit, H5Ovisit1, H5Ovisit2, H5Ovisit3;
        [Role::iterate(4)] H5Aiterate2, H5Literate, H5Literate1, H5Literate2, H5Lvisit_by_name, H5Lvisit_by_name1,
            H5Lvisit_by_name2, H5Ovisit_by_name, H5Ovisit_by_name1, H5Ovisit_by_name2, H5Ovisit_by_name3;
        [Role::iterate(5)] H5Aiterate_by_name, H5Literate_by_name, H5Literate_by_name1, H5Literate_by_name2;
        [Iterate { callback: 2, arity: 3 }] H5Aiterate1;
        [Iterate { callback: 3, arity: 3 }] H5Giterate;
        [Iterate { callback: 2, arity: 5 }] H5Dchunk_iter;
        [Close] H5Aclose | H5Aclose_async, H5Gclose | H5Gclose_async, H5Pclose, H5Sclose, H5Tclose | H5Tclose_async;
        [Make] H5Dget_space | H5Dget_space_async, H5Dget_type;
        [Make] H5Aget_create_plist, H5Aget_space, H5Aget_type, H5Dget_access_plist, H5Dget_create_plist,
            H5Fget_access_plist, H5Fget_create_plist, H5Gget_create_plist, H5Pcopy, H5Pcreate, H5Rget_region,
            H5Ropen_attr | H5Ropen_attr_async, H5Ropen_region | H5Ropen_region_async, H5Scombine_hyperslab,
            H5Scombine_select, H5Scopy, H5Screate, H5Screate_simple, H5Tarray_create2, H5Tcopy, H5Tcreate,
            H5Tenum_create, H5Tget_member_type, H5Tget_native_type, H5Tget_super, H5Topen1, H5Topen2 | H5Topen_async,
            H5Tvlen_create;
        [Plain] H5Dfill, H5Dget_num_chunks, H5Dvlen_get_buf_size, H5Dvlen_reclaim, H5Fdelete, H5Fget_file_image,
            H5Fmount, H5Funmount, H5Gunlink, H5Ldelete | H5Ldelete_async, H5Ldelete_by_idx | H5Ldelete_by_idx_async,
            H5Literate_async, H5Ocopy | H5Ocopy_async, H5Rget_name, H5Rget_obj_name, H5Tconvert, H5Treclaim;
        [Query] H5Adelete, H5Adelete_by_idx, H5Adelete_by_name, H5Aexists | H5Aexists_async,
            H5Aexists_by_name | H5Aexists_by_name_async, H5Aget_info, H5Aget_info_by_idx, H5Aget_info_by_name,
            H5Aget_name_by_idx, H5Aget_num_attrs, H5Arename | H5Arename_async,
            H5Arename_by_name | H5Arename_by_name_async, H5Dget_chunk_info, H5Dget_chunk_info_by_coord,
            H5Dget_chunk_storage_size, H5Dget_space_status, H5Dget_storage_size, H5Fget_filesize, H5Fget_freespace,
            H5Fget_info1, H5Fget_info2, H5Fget_obj_count, H5Fget_obj_ids, H5Fis_accessible, H5Fis_hdf5,
            H5Gget_info | H5Gget_info_async, H5Gget_info_by_idx | H5Gget_info_by_idx_async,
            H5Gget_info_by_name | H5Gget_info_by_name_async, H5Gget_num_objs, H5Gget_objinfo, H5Gget_objname_by_idx,
            H5Gget_objtype_by_idx, H5Glink, H5Glink2, H5Gmove, H5Gmove2, H5Grefresh, H5Iget_name, H5Lcopy,
            H5Lcreate_external, H5Lcreate_hard | H5Lcreate_hard_async, H5Lcreate_soft | H5Lcreate_soft_async,
            H5Lexists | H5Lexists_async, H5Lget_info, H5Lget_info1, H5Lget_info2, H5Lget_info_by_idx,
            H5Lget_info_by_idx1, H5Lget_info_by_idx2, H5Lget_name_by_idx, H5Lget_val, H5Lget_val_by_idx, H5Lmove,
            H5Oexists_by_name, H5Oget_comment, H5Oget_info, H5Oget_info1, H5Oget_info2, H5Oget_info3,
            H5Oget_info_by_idx, H5Oget_info_by_idx1, H5Oget_info_by_idx2, H5Oget_info_by_idx3, H5Oget_info_by_name,
            H5Oget_info_by_name1, H5Oget_info_by_name2, H5Oget_info_by_name3 | H5Oget_info_by_name_async,
            H5Oget_native_info, H5Oget_native_info_by_name, H5Rcreate, H5Rcreate_object, H5Rget_obj_type2,
            H5Tcommit2 | H5Tcommit_async;
    }
}
