//! The functions that a loaded object leaves to the loader to find, and the symbol versions that it asks of them.
//!
//! SAFETY, throughout: these are the tables that the loader itself has read, of an object that is still loaded.

use crate::objects::Object;
use libc::Elf64_Sym;
use std::ffi::CStr;

const DT_NEEDED: usize = 1;
const DT_PLTRELSZ: usize = 2;
const DT_STRTAB: usize = 5;
const DT_SYMTAB: usize = 6;
const DT_RELA: usize = 7;
const DT_RELASZ: usize = 8;
const DT_JMPREL: usize = 23;
const DT_VERSYM: usize = 0x6fff_fff0;
const DT_VERDEF: usize = 0x6fff_fffc;
const DT_VERNEED: usize = 0x6fff_fffe;

/// The relocation types `GLOB_DAT` and `JUMP_SLOT`.
const SLOT_TYPES: &[u32] = if cfg!(target_arch = "x86_64") {
    &[6, 7]
} else if cfg!(target_arch = "aarch64") {
    &[1025, 1026]
} else {
    &[]
};

/// `Elf64_Rela`: a place, the symbol's index above the type, and an addend.
type Relocation = [usize; 3];

pub struct Import {
    pub name: &'static CStr,
    /// Where the loader puts the address, if that is in the global offset table.
    pub slot: Option<usize>,
    /// The slot serves only for calls, so the program never sees the address in it.
    pub is_only_called: bool,
    symbol: usize,
}

pub struct Version {
    pub name: &'static CStr,
    /// The library that had it at link time. `None` if that is the object itself.
    pub file: Option<&'static CStr>,
    index: u16,
}

fn read<T>(address: usize) -> T {
    unsafe { (address as *const T).read_unaligned() }
}

/// Each entry of a version table has the distance to the next one at `link`, or zero.
fn chain(first: Option<usize>, link: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(first, move |&entry| Some(follow(entry, link)).filter(|&next| next != entry))
}

fn follow(entry: usize, link: usize) -> usize {
    entry + read::<u32>(entry + link) as usize
}

/// An object's dynamic section.
#[derive(Clone, Copy)]
pub struct Tables {
    object: Object,
    entries: usize,
    strings: usize,
}

impl Tables {
    pub fn of(object: Object) -> Option<Tables> {
        let tables = Tables { object, entries: object.segments(libc::PT_DYNAMIC, 0).next()?.start, strings: 0 };
        Some(Tables { strings: tables.address(DT_STRTAB)?, ..tables })
    }

    fn values(self, tag: usize) -> impl Iterator<Item = usize> {
        let entries = (self.entries..).step_by(size_of::<[usize; 2]>()).map(read::<[usize; 2]>);
        entries.take_while(|&[tag, _]| tag != 0).filter_map(move |[found, value]| (found == tag).then_some(value))
    }

    fn value(self, tag: usize) -> Option<usize> {
        self.values(tag).next()
    }

    /// The names of the libraries that it was linked with.
    pub fn needed(self) -> impl Iterator<Item = &'static CStr> {
        self.values(DT_NEEDED).map(move |offset| unsafe { CStr::from_ptr((self.strings + offset) as *const _) })
    }

    /// The loader relocates some entries in place, and which ones depends on its release.
    fn address(self, tag: usize) -> Option<usize> {
        let value = self.value(tag)?;
        Some(if self.object.span().contains(&value) { value } else { value.wrapping_add(self.object.bias) })
    }

    /// The string whose offset is stored at `field`.
    fn string(self, field: usize) -> &'static CStr {
        unsafe { CStr::from_ptr((self.strings + read::<u32>(field) as usize) as *const _) }
    }

    pub fn imports(self) -> impl Iterator<Item = Import> {
        let symbols = self.address(DT_SYMTAB);
        let tables = [(DT_JMPREL, DT_PLTRELSZ), (DT_RELA, DT_RELASZ)].into_iter();
        let tables = tables.filter_map(move |(start, size)| Some((self.address(start)?, self.value(size)?)));
        let relocations = tables.flat_map(|(start, size)| (start..start + size).step_by(size_of::<Relocation>()));
        relocations.map(read::<Relocation>).filter_map(move |[place, info, _]| {
            let symbol = Some(info >> 32).filter(|&symbol| symbol != 0)?;
            let slot = SLOT_TYPES.contains(&(info as u32)).then(|| self.object.bias.wrapping_add(place));
            let is_only_called = SLOT_TYPES.last() == Some(&(info as u32));
            Some(Import { slot, is_only_called, name: self.string(symbols? + symbol * size_of::<Elf64_Sym>()), symbol })
        })
    }

    pub fn version_of(self, import: &Import) -> Option<Version> {
        const HIDDEN: u16 = 0x8000;
        let index = read::<u16>(self.address(DT_VERSYM)? + import.symbol * size_of::<u16>()) & !HIDDEN;
        self.needed_versions().chain(self.defined_versions()).find(|version| version.index == index)
    }

    /// Whether the loader would bind a reference of this version here. An object without versions takes them all.
    pub fn accepts(self, wanted: &Version) -> bool {
        self.defined_versions().next().is_none() || self.defined_versions().any(|version| version.name == wanted.name)
    }

    /// The offsets are those of `Elf64_Verneed` and `Elf64_Vernaux`.
    fn needed_versions(self) -> impl Iterator<Item = Version> {
        chain(self.address(DT_VERNEED), 12).flat_map(move |need| {
            let file = Some(self.string(need + 4));
            let version = move |entry| Version { name: self.string(entry + 8), file, index: read(entry + 6) };
            chain(Some(follow(need, 8)), 12).map(version)
        })
    }

    /// The offsets are those of `Elf64_Verdef`. The first entry only names the object.
    fn defined_versions(self) -> impl Iterator<Item = Version> {
        let version = move |entry| Version { name: self.string(follow(entry, 12)), file: None, index: read(entry + 4) };
        chain(self.address(DT_VERDEF), 16).skip(1).map(version)
    }
}
