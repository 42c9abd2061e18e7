//! The property lists that make an object like another.

use crate::dataset::{Dataset, filters_of};
use crate::hdf5::*;
use proftune_wire::calls::{FIRST_PLUGIN, Filter, Layout};
use proftune_wire::worker::Storage;
use std::ffi::c_uint;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A group's own list also holds the addresses of its links, which must not get into another file.
pub fn copy_group_properties(group: &Handle, to: &Handle) -> Result<()> {
    let (from, [mut first, mut second]) = (H5Gget_create_plist(group)?, [0; 2]);
    H5Pget_link_creation_order(&from, &mut first).and_then(|_| H5Pset_link_creation_order(to, first))?;
    H5Pget_attr_creation_order(&from, &mut first).and_then(|_| H5Pset_attr_creation_order(to, first))?;
    H5Pget_link_phase_change(&from, &mut first, &mut second)
        .and_then(|_| H5Pset_link_phase_change(to, first, second))?;
    H5Pget_attr_phase_change(&from, &mut first, &mut second)
        .and_then(|_| H5Pset_attr_phase_change(to, first, second))?;
    let mut tracks_times = 0;
    H5Pget_obj_track_times(&from, &mut tracks_times)
        .and_then(|_| H5Pset_obj_track_times(to, tracks_times != 0))
        .map(drop)
}

fn set_filters(list: &Handle, filters: &[(Filter, c_uint)]) -> Result<()> {
    const ALL: i32 = 0;
    H5Premove_filter(list, ALL)?;
    filters.iter().try_for_each(|(filter, flags)| {
        let mut parameters = Vec::from_iter(filter.parameters.iter().map(|&parameter| parameter as u32));
        unsafe { H5Pset_filter(list, filter.number as i32, *flags, parameters.len(), parameters.as_mut_ptr()) }
            .map(drop)
    })
}

/// A dataset in a file of its own that is only in memory.
pub fn in_memory(kind: &Handle, extent: &[u64], list: &Handle) -> Result<Dataset> {
    static MADE: AtomicU64 = AtomicU64::new(0);
    let access = file_access()?;
    H5Pset_fapl_core(&access, 1 << 20, false)?;
    // HDF5 tries to open a file of that name first, and there can be none below a device.
    let file = create_file(format!("/dev/null/{}", MADE.fetch_add(1, Relaxed)).as_ref(), DEFAULT, &access)?;
    Dataset::new(H5Dcreate2(&file, c"values", kind, &simple_space(extent)?, DEFAULT, list, DEFAULT)?)
}

impl Dataset {
    /// Its filters as its maker gave them. Some plugins, such as bitshuffle, put parameters of their own before those.
    fn given_filters(&self) -> Result<Vec<(Filter, c_uint)>> {
        let (mut filters, list) = (filters_of(&self.creation_list)?, H5Pcopy(&self.creation_list)?);
        for (filter, flags) in filters.iter_mut().filter(|(filter, _)| filter.number >= FIRST_PLUGIN) {
            let without_first =
                |count: usize| Filter { parameters: filter.parameters[count..].into(), ..filter.clone() };
            let agreement = |count: &usize| {
                set_filters(&list, &[(without_first(*count), *flags)]).ok()?;
                let made =
                    in_memory(&self.kind.handle, &self.storage.chunk, &list).ok()?.storage.filters.pop()?.parameters;
                let equal = made.iter().zip(&filter.parameters).filter(|(made, stored)| made == stored).count();
                (made.len() == filter.parameters.len()).then_some(equal)
            };
            let best = (0..=filter.parameters.len()).rev().filter_map(|count| Some((count, agreement(&count)?)));
            *filter = without_first(best.max_by_key(|&(_, equal)| equal).map_or(0, |(count, _)| count));
        }
        Ok(filters)
    }

    /// What makes a dataset like it, with its own storage or another.
    pub fn list_for(&self, change: Option<&Storage>) -> Result<Handle> {
        const OPTIONAL: c_uint = 1;
        const AS_THE_LAYOUT_SUGGESTS: i32 = 0;
        let (list, given) = (H5Pcopy(&self.creation_list)?, self.given_filters()?);
        let Some(Storage { chunk, filters }) = change else {
            let has_plugin = given.iter().any(|(filter, _)| filter.number >= FIRST_PLUGIN);
            return if has_plugin { set_filters(&list, &given).map(|()| list) } else { Ok(list) };
        };
        let as_given = |filter: &Filter| {
            let place = self.storage.filters.iter().position(|own| own == filter);
            place.map_or((filter.clone(), OPTIONAL), |place| given[place].clone())
        };
        set_filters(&list, &Vec::from_iter(filters.iter().map(as_given)))?;
        match chunk.len() {
            0 => H5Pset_layout(&list, Layout::Contiguous as i32),
            rank => unsafe { H5Pset_chunk(&list, rank, chunk.as_ptr()) },
        }?;
        // Any other time of allocation would write each chunk twice.
        H5Pset_alloc_time(&list, AS_THE_LAYOUT_SUGGESTS).map(|_| list)
    }
}
