//! The digests of a file's links, datasets and attributes, which do not depend on its layout.

use crate::attributes::{self, Attribute};
use crate::dataset::Dataset;
use crate::hdf5::*;
use crate::references::OF_OBJECT;
use crate::tiles::{Tile, volume};
use crate::tree::{self, HARD, Kind, Object, Tree, open_at};
use crate::values::{MemoryType, Part, Values};
use std::collections::BTreeMap;
use std::ffi::OsStr;
use xxhash_rust::xxh3::xxh3_64_with_seed as mix_bytes;

/// Objects after this many share one digest, and so do their attributes of each name.
const MOST_NAMED: usize = 1000;
/// No codec packs data this tightly, so such a dataset is mostly unwritten.
const SPARSE_RATIO: u64 = 4096;
const LARGEST_ALWAYS_READ: u64 = 16 << 20;

fn mix(digest: u64, word: u64) -> u64 {
    mix_bytes(&word.to_le_bytes(), digest)
}

struct Digester {
    tree: Tree,
    parts: BTreeMap<String, u64>,
}

pub fn of_file(path: &OsStr) -> Result<Vec<(String, u64)>> {
    let file = open_file(path)?;
    let mut digester = Digester { tree: Tree::of(&file)?, parts: BTreeMap::new() };
    for number in 0..digester.tree.objects.len() {
        let object = &digester.tree.objects[number];
        for (owner, path, digest) in digester.parts_of(object, open_at(&file, object.address)?)? {
            let name = owner + if number < MOST_NAMED { &path } else { "a later object" };
            let sum = digester.parts.entry(name.replace(char::is_control, " ")).or_default();
            *sum = sum.wrapping_add(mix_bytes(path.as_bytes(), digest));
        }
    }
    Ok(digester.parts.into_iter().collect())
}

impl Digester {
    /// Each has the words before its path, that path, and a digest.
    fn parts_of(&self, object: &Object, handle: Handle) -> Result<Vec<(String, String, u64)>> {
        let mut parts = Vec::new();
        for name in attributes::names_of(&handle)? {
            let owner = format!("the attribute {} of ", name.text.to_string_lossy());
            parts.push((owner, object.path.clone(), self.attribute(&Attribute::open(&handle, &name)?)?));
        }
        let own = match object.kind {
            Kind::Dataset => self.dataset(&Dataset::new(handle)?)?,
            Kind::Datatype => 0,
            Kind::Group => {
                let links = tree::links_of(&handle)?;
                let others = links.iter().filter(|link| link.class != HARD);
                parts.extend(others.map(|link| (String::new(), object.path_to(&link.name), mix_bytes(&link.value, 0))));
                links.iter().map(|link| mix_bytes(link.name.to_bytes(), 0)).fold(0, u64::wrapping_add)
            }
        };
        parts.push((String::new(), object.path.clone(), own));
        Ok(parts)
    }

    /// Sums the digests of values, each with its place, so that the order of reading does not matter.
    fn sum(&self, mut values: Values, places: impl Iterator<Item = u64>) -> Result<u64> {
        let path_at = |address: &[u8]| {
            let number = self.tree.number_of(u64::from_ne_bytes(*address.first_chunk()?))?;
            Some(self.tree.objects[number].path.as_bytes())
        };
        places.enumerate().try_fold(0, |sum: u64, (index, mut digest)| {
            values.walk_at(index, |part| {
                digest = match part {
                    Part::Bytes(bytes) => mix_bytes(bytes, digest),
                    Part::Length(length) => mix(digest, length as u64),
                    Part::Reference(address) if address.len() == OF_OBJECT => {
                        mix_bytes(path_at(address).unwrap_or_default(), digest)
                    }
                    // The others hold a place in the file, and no value.
                    Part::Reference(_) => digest,
                };
                Ok(())
            })?;
            Ok(sum.wrapping_add(digest))
        })
    }

    fn attribute(&self, attribute: &Attribute) -> Result<u64> {
        let (kind, [extent, _]) = (MemoryType::native(&attribute.stored_type)?, extent_of(&attribute.space)?);
        let sum = self.sum(attribute.read(&kind)?, 0..H5Sget_simple_extent_npoints(&attribute.space)? as u64)?;
        Ok(extent.into_iter().fold(sum, mix))
    }

    fn dataset(&self, dataset: &Dataset) -> Result<u64> {
        let (stored, bytes) =
            (dataset.stored_bytes(), volume(&dataset.extent).saturating_mul(dataset.kind.size() as u64));
        let is_dense = bytes <= stored.saturating_mul(SPARSE_RATIO).max(LARGEST_ALWAYS_READ);
        // Values that are in other datasets or files are compared there.
        let digest = if dataset.is_elsewhere || H5Sget_simple_extent_npoints(&dataset.space)? == 0 {
            0
        } else if let Some(Ok(digest)) = is_dense.then(|| self.values(dataset)) {
            digest
        } else if dataset.is_chunked() {
            // The program may have had a filter that this process lacks.
            stored_chunks(dataset)?
        } else {
            stored
        };
        Ok(dataset.extent.iter().copied().fold(digest, mix))
    }

    fn values(&self, dataset: &Dataset) -> Result<u64> {
        let (kind, extent) = (MemoryType::native(&dataset.stored_type)?, &dataset.extent);
        let row = Vec::from_iter(
            (0..extent.len()).map(|axis| if axis + 1 == extent.len() { extent[axis].max(1) } else { 1 }),
        );
        let places = |Tile { start, count }| {
            let first =
                start.iter().zip(extent).fold(0, |place: u64, (at, &all)| place.wrapping_mul(all).wrapping_add(*at));
            (0..volume(&count)).map(move |step| first.wrapping_add(step))
        };
        dataset.whole().parts(&dataset.block()).try_fold(0, |sum: u64, block| {
            Ok(sum.wrapping_add(self.sum(dataset.values(&kind, &block)?, block.parts(&row).flat_map(places))?))
        })
    }
}

fn stored_chunks(dataset: &Dataset) -> Result<u64> {
    let (mut sum, mut bytes) = (0u64, Vec::new());
    dataset.each_stored_chunk(|chunk| {
        dataset.read_chunk(&chunk.start, &mut bytes)?;
        sum = sum.wrapping_add(mix_bytes(&bytes, chunk.start.iter().copied().fold(0, mix)));
        Ok(())
    })?;
    Ok(sum)
}
