//! What the library has to know of a file in order to choose its layouts.

use crate::attributes;
use crate::dataset::{Dataset, filters_of, is_loaded};
use crate::hdf5::*;
use crate::original::Original;
use crate::tree::{Kind, Tree, address_of, open_at};
use proftune_wire::calls::{Filter, Layout};
use proftune_wire::worker::{self, Survey};
use std::ffi::CString;

/// Rewriting takes as long for what was never written as for the rest.
const LEAST_WRITTEN_SHARE: f64 = 1.0 / 16.0;

pub fn of(original: &Original, names: Vec<Vec<u8>>, other_filters: Vec<u64>) -> Result<Survey> {
    let (tree, mut filters) = (Tree::of(&original.handle)?, Vec::<(Filter, String)>::new());
    for object in tree.objects.iter().filter(|object| object.kind == Kind::Dataset) {
        let own =
            open_at(&original.handle, object.address).and_then(|dataset| filters_of(&H5Dget_create_plist(&dataset)?));
        for (filter, _) in own.map_err(|why| format!("{} cannot be read: {why}", object.path))? {
            if filters.iter().all(|(known, _)| known.number != filter.number) {
                filters.push((filter, object.path.clone()));
            }
        }
    }
    let numbers = filters.iter().map(|(filter, _)| filter.number).chain(other_filters);
    let loaded_filters = numbers.filter(|&number| is_loaded(number)).collect();
    let datasets = names.into_iter().map(|name| changeable(original, &tree, name)).collect();
    Ok(Survey { datasets, filters, loaded_filters })
}

fn changeable(original: &Original, tree: &Tree, name: Vec<u8>) -> Option<worker::Dataset> {
    let dataset = Dataset::new(H5Oopen(&original.handle, &CString::new(name).ok()?, DEFAULT).ok()?).ok()?;
    // An external link may have led into another file.
    let is_here = *text_from(|name, room| unsafe { H5Fget_name(&dataset.handle, name, room) }).ok()? == *original.path;
    let object = &tree.objects[tree.number_of(address_of(&dataset.handle).ok()?).filter(|_| is_here)?];
    // PyTables takes the shape of an index's chunks for that of the index, and expects its arrays to keep their chunks.
    let is_index = object.path.split('/').any(|part| part.starts_with("_i_"));
    let has_class = attributes::names_of(&dataset.handle).ok()?.iter().any(|name| *name.text == *c"CLASS");
    let ([extent, most], written_share) = (extent_of(&dataset.space).ok()?, dataset.written_share());
    let is_stored = matches!(dataset.layout, Layout::Chunked | Layout::Contiguous) && !dataset.is_elsewhere;
    let is_possible = is_stored && dataset.kind.is_plain() && !is_index && written_share >= LEAST_WRITTEN_SHARE;
    (is_possible && !extent.is_empty() && !extent.contains(&0)).then(|| worker::Dataset {
        address: object.address,
        name: object.path.clone(),
        element_size: dataset.kind.size() as u64,
        stored_bytes: dataset.stored_bytes(),
        needs_chunks: extent != most || dataset.is_chunked() && (has_class || written_share < 1.0),
        storage: dataset.storage,
        extent,
        written_share,
    })
}
