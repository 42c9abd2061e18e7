//! Finds the line of the user's own code behind each site of a compiled program.

use super::fortran_lines::FortranLines;
use super::log::{Log, Object};
use proftune_symbols::{Frame, Symbols};
use proftune_wire::calls::{Site, Source};
use rustc_hash::FxHashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;

/// The starts of the names of libraries that stand between a program and HDF5, or that start the program.
const LIBRARIES: [&str; 12] = [
    "libhdf5",
    "libnetcdf",
    "libc.so",
    "libc-",
    "ld-",
    "libpthread",
    "libstdc++",
    "libgfortran",
    "libgomp",
    "libpython",
    "libjvm",
    "libjni",
];
/// Code from these folders is compiled into a program, but is not its author's.
const FOREIGN_SOURCES: [&str; 7] =
    ["/usr/include/", "/include/c++/", "/highfive/", "/h5cpp/", "/h5pp/", "/rustc/", "/.cargo/registry/"];

/// The ranks of a job share it.
#[derive(Default)]
pub struct Sources {
    /// What is known of each address, by its object's path.
    frames: FxHashMap<Vec<u8>, FxHashMap<u64, Vec<Frame>>>,
    fortran: FortranLines,
}

pub fn file_name(path: &[u8]) -> &[u8] {
    path.rsplit(|&byte| byte == b'/').next().unwrap_or_default()
}

fn is_users(object: &Object) -> bool {
    let is_installed = [b"site-packages/", b"dist-packages/"]
        .iter()
        .any(|folder| memchr::memmem::find(&object.path, *folder).is_some());
    !is_installed && !LIBRARIES.iter().any(|library| file_name(&object.path).starts_with(library.as_bytes()))
}

/// The lines of a program that was built again would be wrong.
fn is_unchanged(object: &Object) -> bool {
    let file = std::fs::metadata(OsStr::from_bytes(&object.path));
    file.is_ok_and(|file| file.is_file() && [file.len(), file.mtime() as u64] == object.stamp)
}

impl Sources {
    /// Gives a source to each site that has neither one nor a line of Python.
    pub fn resolve(&mut self, log: &mut Log) {
        let mut open =
            Vec::from_iter(log.sites.iter_mut().filter(|one| one.source.is_none() && one.site.script.is_none()));
        for (place, object) in log.objects.iter().enumerate().filter(|(_, object)| is_users(object)) {
            let known = self.frames.entry(object.path.clone()).or_default();
            let frames = open.iter().flat_map(|one| &one.site.frames);
            let frames = frames.filter(|&&[of, address]| of == place as u64 && !known.contains_key(&address));
            let addresses = Vec::from_iter(frames.map(|&[_, address]| address));
            if !addresses.is_empty() && is_unchanged(object) {
                let found =
                    Symbols::open(OsStr::from_bytes(&object.path).as_ref()).map(|file| file.callers(&addresses));
                known.extend(addresses.into_iter().zip(found.into_iter().flatten()));
            }
        }
        open.iter_mut().for_each(|one| one.source = Some(self.source_of(&one.site, &log.objects)));
    }

    /// The nearest line of the user's, or else the nearest function with a name.
    fn source_of(&mut self, site: &Site, objects: &[Object]) -> Source {
        let known = |&[object, address]: &[u64; 2]| self.frames.get(&objects[object as usize].path)?.get(&address);
        let frames = || site.frames.iter().filter_map(known).flatten();
        let is_own =
            |frame: &&Frame| frame.line > 0 && !FOREIGN_SOURCES.iter().any(|folder| frame.path.contains(folder));
        match frames().find(is_own) {
            Some(Frame { path, line, function }) => {
                let line = self.fortran.corrected(path, *line, &site.function);
                Source { path: path.clone().into(), line: line.into(), function: function.clone().into() }
            }
            None => {
                let named = frames().map(|frame| &frame.function).find(|name| !name.is_empty() && *name != "_start");
                Source { function: named.cloned().unwrap_or_default().into(), ..Source::default() }
            }
        }
    }
}
