//! Writes a new file with all that the original has, and some of its datasets in other layouts.

use crate::attributes::{self, Attribute};
use crate::creation::copy_group_properties;
use crate::dataset::Dataset;
use crate::hdf5::*;
use crate::original::Original;
use crate::rechunk::{Room, rechunk};
use crate::references::Source;
use crate::tree::{self, HARD, Kind, Link, SOFT, Tree, address_of, open_at};
use crate::values::{MemoryType, Part, Values};
use proftune_wire::worker::{Rewrite, Storage};
use rustc_hash::FxHashMap;
use std::ffi::CStr;
use std::fs::File;
use std::io::Read;
use std::path::Path;

struct Copier<'a> {
    source: Source<'a>,
    copy: &'a Handle,
    changes: FxHashMap<u64, &'a Storage>,
    newer_format: bool,
    room: Room<'a>,
    /// Those of the objects that have been made so far, by their numbers.
    addresses: Vec<u64>,
    /// The copy of each committed type, by the original's address. A dataset may need one before any link leads to it.
    types: FxHashMap<u64, Handle>,
    /// The objects whose attributes or values hold references, and so wait until all others have been made.
    waiting: Vec<usize>,
}

/// `oldest` is an `H5F_libver_t`. Each object gets the oldest form from there on that can hold it.
fn create(original: &Original, job: &Rewrite, oldest: u8) -> Result<Handle> {
    let (creation, access, mut newest) = (H5Fget_create_plist(&original.handle)?, file_access()?, 0);
    copy_group_properties(&H5Oopen(&original.handle, c"/", DEFAULT)?, &creation)?;
    H5Pget_libver_bounds(&access, &mut 0, &mut newest)?;
    H5Pset_libver_bounds(&access, oldest.into(), newest)?;
    create_file(&job.copy, &creation, &access)
}

pub fn write(original: &Original, job: &Rewrite) -> Result<()> {
    // HDF5 1.8 brought version 2 of the superblock, and 1.10 version 3.
    let oldest = if job.newer_format { 2 } else { original.superblock_version.clamp(1, 3) - 1 };
    match write_as(original, job, oldest) {
        // Only the format of 1.8 holds so large an attribute, so the original has that too, behind an older superblock.
        Err(why) if oldest == 0 && why.contains("message is too large") => write_as(original, job, 1),
        written => written,
    }
}

fn write_as(original: &Original, job: &Rewrite, oldest: u8) -> Result<()> {
    let (tree, copy) = (Tree::of(&original.handle)?, create(original, job, oldest)?);
    let mut copier = Copier {
        source: Source { file: &original.handle, path: &original.path, tree: &tree },
        copy: &copy,
        changes: job.changes.iter().map(|(address, storage)| (*address, storage)).collect(),
        newer_format: job.newer_format,
        room: Room {
            memory: job.memory.min(proftune_accelerator::allowed_memory() / 4),
            folder: Path::new(&job.copy).parent().ok_or("the copy has no folder")?,
        },
        addresses: Vec::new(),
        types: FxHashMap::default(),
        waiting: Vec::new(),
    };
    copier.all()?;
    drop(copier);
    let finished = H5Fflush(&copy, 0).and_then(|_| copy.close()).and_then(|()| {
        let file = File::options().write(true).open(&job.copy);
        let copied =
            file.and_then(|mut file| std::io::copy(&mut (&original.bytes).take(original.user_block), &mut file));
        copied.map(drop).map_err(|error| error.to_string())
    });
    finished.map_err(|why| format!("the copy cannot be finished: {why}"))
}

fn blame(path: &str) -> impl FnOnce(String) -> String {
    move |why| format!("{path} cannot be copied: {why}")
}

impl Copier<'_> {
    /// Objects are met in the order of their numbers, as they were when the tree was made.
    fn all(&mut self) -> Result<()> {
        let objects = &self.source.tree.objects;
        self.made(&open_at(self.source.file, objects[0].address)?, &H5Oopen(self.copy, c"/", DEFAULT)?)
            .map_err(blame("/"))?;
        for (number, group) in objects.iter().enumerate().filter(|(_, object)| object.kind == Kind::Group) {
            let [from, to] = self.open(number).map_err(blame(&group.path))?;
            for link in tree::links_of(&from).map_err(blame(&group.path))? {
                self.link(&link, &to).map_err(blame(&group.path_to(&link.name)))?;
            }
        }
        std::mem::take(&mut self.waiting)
            .into_iter()
            .try_for_each(|number| self.with_references(number).map_err(blame(&objects[number].path)))
    }

    /// An object, and its copy.
    fn open(&self, number: usize) -> Result<[Handle; 2]> {
        Ok([
            open_at(self.source.file, self.source.tree.objects[number].address)?,
            open_at(self.copy, self.addresses[number])?,
        ])
    }

    fn link(&mut self, link: &Link, group: &Handle) -> Result<()> {
        let (name, list) = (&*link.name, new_list("LINK_CREATE")?);
        H5Pset_char_encoding(&list, link.encoding)?;
        let number = match link.class {
            HARD => self.source.tree.number_of(link.address).ok_or("it has changed")?,
            SOFT => {
                let target = CStr::from_bytes_until_nul(&link.value).map_err(|error| error.to_string())?;
                return H5Lcreate_soft(target, group, name, &list, DEFAULT).map(drop);
            }
            class => {
                let (value, size) = (link.value.as_ptr().cast_mut(), link.value.len());
                return unsafe { H5Lcreate_ud(group, name, class, value, size, &list, DEFAULT) }.map(drop);
            }
        };
        if let Some(&address) = self.addresses.get(number) {
            return H5Olink(&open_at(self.copy, address)?, group, name, &list, DEFAULT).map(drop);
        }
        let from = open_at(self.source.file, link.address)?;
        match self.source.tree.objects[number].kind {
            Kind::Group => {
                let creation = new_list("GROUP_CREATE")?;
                copy_group_properties(&from, &creation)?;
                H5Gcreate2(group, name, &list, &creation, DEFAULT).map(drop)
            }
            Kind::Datatype => H5Olink(self.committed(&from)?, group, name, &list, DEFAULT).map(drop),
            Kind::Dataset => self.dataset(link, group, &list),
        }?;
        self.made(&from, &H5Oopen(group, name, DEFAULT)?)
    }

    /// Notes the next object, and gives it its comment and, unless they have to wait, its attributes.
    fn made(&mut self, from: &Handle, to: &Handle) -> Result<()> {
        let comment = text_from(|text, room| unsafe { H5Oget_comment(from, text, room) })?;
        if !comment.is_empty() {
            H5Oset_comment(to, &comment)?;
        }
        let holds_references = |kind: &Handle| MemoryType::exact(kind).is_ok_and(|kind| kind.holds_references());
        let mut types = attributes::names_of(from)?
            .into_iter()
            .flat_map(|name| Attribute::open(from, &name))
            .map(|one| one.stored_type);
        if types.any(|kind| holds_references(&kind))
            || Kind::of(from)? == Kind::Dataset && holds_references(&H5Dget_type(from)?)
        {
            self.waiting.push(self.addresses.len());
        } else {
            self.attributes(from, to)?;
        }
        address_of(to).map(|address| self.addresses.push(address))
    }

    fn with_references(&mut self, number: usize) -> Result<()> {
        let [from, to] = self.open(number)?;
        self.attributes(&from, &to)?;
        if Kind::of(&from)? == Kind::Dataset
            && let (from, to) = (Dataset::new(from)?, Dataset::new(to)?)
            && from.kind.holds_references()
            && !from.is_elsewhere
        {
            self.values(&from, &to)?;
        }
        Ok(())
    }

    fn committed(&mut self, kind: &Handle) -> Result<&Handle> {
        let address = address_of(kind)?;
        if !self.types.contains_key(&address) {
            if self.source.tree.number_of(address).is_none() && !attributes::names_of(kind)?.is_empty() {
                return Err("its type has attributes, but no link leads to that".into());
            }
            let copy = H5Tcopy(kind)?;
            H5Tcommit_anon(self.copy, &copy, &H5Tget_create_plist(kind)?, DEFAULT)?;
            self.types.insert(address, copy);
        }
        Ok(&self.types[&address])
    }

    /// What to give the copy of something with this type.
    fn type_for<'k>(&'k mut self, stored: &Handle, kind: &'k MemoryType) -> Result<&'k Handle> {
        if H5Tcommitted(stored)? { self.committed(stored) } else { Ok(&kind.handle) }
    }

    fn redirect(&self, values: &mut Values) -> Result<()> {
        values.walk(|part| match part {
            Part::Reference(reference) => {
                self.source.follow(reference)?.redirect(reference, self.copy, &self.addresses)
            }
            Part::Bytes(_) | Part::Length(_) => Ok(()),
        })
    }

    fn attributes(&mut self, from: &Handle, to: &Handle) -> Result<()> {
        let mut copy = |name: &attributes::Name| {
            let old = Attribute::open(from, name)?;
            let (kind, list) = (MemoryType::exact(&old.stored_type)?, H5Aget_create_plist(&old.handle)?);
            let new = H5Acreate2(to, &name.text, self.type_for(&old.stored_type, &kind)?, &old.space, &list, DEFAULT)?;
            let mut values = old.read(&kind)?;
            self.redirect(&mut values)?;
            if values.bytes.is_empty() {
                Ok(())
            } else {
                unsafe { H5Awrite(&new, &kind.handle, values.bytes.as_mut_ptr()) }.map(drop)
            }
        };
        attributes::names_of(from)?.iter().try_for_each(|name| copy(name).map_err(|why| name.blame(why)))
    }

    fn values(&self, from: &Dataset, to: &Dataset) -> Result<()> {
        from.each_written_tile(|tile| {
            let mut values = from.values(&from.kind, tile)?;
            if from.kind.holds_references() {
                self.redirect(&mut values)?;
            }
            to.write(tile, &values.bytes)
        })
    }

    fn dataset(&mut self, link: &Link, group: &Handle, link_list: &Handle) -> Result<()> {
        const WITHOUT_ATTRIBUTES: u32 = 0x10;
        let (from, change) =
            (Dataset::new(open_at(self.source.file, link.address)?)?, self.changes.get(&link.address).copied());
        // `H5Ocopy` would give it a type of its own, and keep its old index of chunks.
        let is_remade = change.is_some()
            || !from.kind.is_plain()
            || H5Tcommitted(&from.stored_type)?
            || self.newer_format && from.is_chunked() && from.check_filters().is_ok();
        if from.is_elsewhere && from.kind.holds_references() && H5Pget_external_count(&from.creation_list)? > 0 {
            return Err("its references are stored outside the file".into());
        }
        // Making a dataset with external storage could write its fill value there.
        if !is_remade || from.is_elsewhere {
            let options = new_list("OBJECT_COPY")?;
            H5Pset_copy_object(&options, WITHOUT_ATTRIBUTES)?;
            return H5Ocopy(&from.handle, c".", group, &link.name, &options, link_list).map(drop);
        }
        from.check_filters()?;
        let (list, kind) = (from.list_for(change)?, self.type_for(&from.stored_type, &from.kind)?);
        let to = Dataset::new(H5Dcreate2(group, &link.name, kind, &from.space, link_list, &list, DEFAULT)?)?;
        let mut bytes = Vec::new();
        match from.kind.is_plain() {
            _ if from.kind.holds_references() => Ok(()),
            true if change.is_some() => rechunk(&from, &to, &list, self.room),
            true if from.is_chunked() && from.storage == to.storage => from.each_stored_chunk(|chunk| {
                from.read_chunk(&chunk.start, &mut bytes).and_then(|mask| to.write_chunk(&chunk.start, mask, &bytes))
            }),
            _ => self.values(&from, &to),
        }?;
        H5Dflush(&to.handle).map(drop)
    }
}
