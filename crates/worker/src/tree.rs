//! The objects of a file, and the links between them.

use crate::hdf5::*;
use rustc_hash::FxHashMap;
use std::ffi::{CStr, CString, c_char, c_int, c_void};

pub const HARD: c_int = 0;
pub const SOFT: c_int = 1;
pub const OBJECT_REFERENCE: c_int = 0;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Group,
    Datatype,
    Dataset,
}

pub struct Object {
    pub address: u64,
    pub kind: Kind,
    /// The shortest that leads to it.
    pub path: String,
}

pub struct Link {
    pub name: CString,
    pub class: c_int,
    pub encoding: c_int,
    order: i64,
    /// That of a hard link's object. For any other, the size of `value`.
    pub address: u64,
    pub value: Vec<u8>,
}

/// Objects are numbered breadth first, so two files with the same links give them the same numbers.
pub struct Tree {
    pub objects: Vec<Object>,
    numbers: FxHashMap<u64, usize>,
}

unsafe extern "C" fn collect(_: i64, name: *const c_char, about: *const u8, links: *mut c_void) -> c_int {
    // Both versions of `H5L_info_t` have these offsets, and the native connector's token starts with the address.
    unsafe {
        (*links.cast::<Vec<Link>>()).push(Link {
            name: CStr::from_ptr(name).into(),
            class: about.cast::<c_int>().read(),
            order: if about.add(4).read() != 0 { about.add(8).cast::<i64>().read() } else { 0 },
            encoding: about.add(16).cast::<c_int>().read(),
            address: about.add(24).cast::<u64>().read(),
            value: Vec::new(),
        });
    }
    0
}

/// In the order of their creation if the group keeps that, and else by name.
pub fn links_of(group: &Handle) -> Result<Vec<Link>> {
    const INCREASING: c_int = 0;
    let mut links = Vec::<Link>::new();
    unsafe { H5Literate(group, BY_NAME, INCREASING, &mut 0, collect, (&raw mut links).cast()) }?;
    links.sort_by_key(|link| link.order);
    for link in links.iter_mut().filter(|link| link.class != HARD) {
        link.value.resize(link.address as usize, 0);
        unsafe { H5Lget_val(group, &link.name, link.value.as_mut_ptr(), link.value.len(), DEFAULT) }?;
    }
    Ok(links)
}

pub fn address_of(object: &Handle) -> Result<u64> {
    let mut address = 0u64;
    unsafe { H5Rcreate((&raw mut address).cast(), object, c".", OBJECT_REFERENCE, NO_REGION) }.map(|_| address)
}

pub fn open_at(file: &Handle, mut address: u64) -> Result<Handle> {
    unsafe { H5Rdereference2(file, DEFAULT, OBJECT_REFERENCE, (&raw mut address).cast()) }
}

impl Kind {
    pub fn of(object: &Handle) -> Result<Kind> {
        match H5Iget_type(object)? {
            2 => Ok(Kind::Group),
            3 => Ok(Kind::Datatype),
            5 => Ok(Kind::Dataset),
            _ => Err("it is neither a group, a dataset nor a datatype".into()),
        }
    }

    pub fn creation_list(self, object: &Handle) -> Result<Handle> {
        match self {
            Kind::Group => H5Gget_create_plist(object),
            Kind::Datatype => H5Tget_create_plist(object),
            Kind::Dataset => H5Dget_create_plist(object),
        }
    }
}

impl Object {
    pub fn path_to(&self, name: &CStr) -> String {
        format!("{}/{}", self.path.trim_end_matches('/'), name.to_string_lossy())
    }
}

impl Tree {
    pub fn of(file: &Handle) -> Result<Tree> {
        let address = address_of(&H5Oopen(file, c"/", DEFAULT)?)?;
        let root = Object { address, kind: Kind::Group, path: "/".into() };
        let mut tree = Tree { objects: vec![root], numbers: FxHashMap::from_iter([(address, 0)]) };
        let mut next = 0;
        while let Some(object) = tree.objects.get(next) {
            if object.kind == Kind::Group {
                let links = open_at(file, object.address).and_then(|group| links_of(&group));
                for link in links.map_err(|why| format!("{} cannot be read: {why}", object.path))? {
                    tree.add(file, next, &link)?;
                }
            }
            next += 1;
        }
        Ok(tree)
    }

    fn add(&mut self, file: &Handle, group: usize, link: &Link) -> Result<()> {
        if link.class == HARD && self.number_of(link.address).is_none() {
            let (address, path) = (link.address, self.objects[group].path_to(&link.name));
            let kind = open_at(file, address).and_then(|object| Kind::of(&object));
            let kind = kind.map_err(|why| format!("{path} cannot be read: {why}"))?;
            self.numbers.insert(address, self.objects.len());
            self.objects.push(Object { address, kind, path });
        }
        Ok(())
    }

    pub fn number_of(&self, address: u64) -> Option<usize> {
        self.numbers.get(&address).copied()
    }
}
