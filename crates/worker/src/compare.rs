//! Compares a file with its copy, by reading both afresh: every link, attribute, type, shape, fill value and value.

use crate::attributes::{self, Attribute};
use crate::dataset::Dataset;
use crate::hdf5::*;
use crate::original::Original;
use crate::processes;
use crate::references::Source;
use crate::tiles::{Tile, volume};
use crate::tree::{self, HARD, Kind, Tree, address_of, open_at};
use crate::values::{MemoryType, Part, Values};
use proftune_wire::calls::Layout;
use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::time::{Duration, Instant};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128_with_seed};

const REPORT_EVERY: Duration = Duration::from_millis(100);
/// More processes would only wait for the storage.
const MOST_PROCESSES: u64 = 32;

/// The original's comes first.
type Both<T> = [T; 2];

struct Comparer<'a> {
    sources: Both<Source<'a>>,
    report: &'a mut dyn FnMut(u64),
    last_report: Instant,
    /// The original's stored bytes that have been compared.
    done: u64,
}

fn both<T>(mut get: impl FnMut(usize) -> Result<T>) -> Result<Both<T>> {
    Ok([get(0)?, get(1)?])
}

fn same<T: PartialEq>(what: &str, get: impl FnMut(usize) -> Result<T>) -> Result<T> {
    let [old, new] = both(get)?;
    if old == new { Ok(old) } else { Err(format!("{what} differ")) }
}

/// `report` gets the stored bytes that have been compared so far.
pub fn files(original: &Original, copy: &OsStr, report: &mut dyn FnMut(u64)) -> Result<()> {
    let (handle, path) = (open_file(copy)?, c_path(copy)?);
    let trees = [Tree::of(&original.handle)?, Tree::of(&handle)?];
    let sources = [
        Source { file: &original.handle, path: &original.path, tree: &trees[0] },
        Source { file: &handle, path: &path, tree: &trees[1] },
    ];
    let files = [&original.bytes, &File::open(copy).map_err(|error| error.to_string())?];
    same("the user blocks", |side| {
        let mut bytes = vec![0; original.user_block as usize];
        files[side].read_exact_at(&mut bytes, 0).map(|()| bytes).map_err(|error| error.to_string())
    })?;
    same("the numbers of objects", |side| Ok(trees[side].objects.len()))?;
    let mut comparer = Comparer { sources, report, last_report: Instant::now(), done: 0 };
    let mut objects = trees[0].objects.iter().enumerate();
    objects
        .try_for_each(|(number, object)| comparer.objects(number).map_err(|why| format!("at {}, {why}", object.path)))
}

/// What does not depend on the file that they are in.
fn contents(source: Source, mut values: Values) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    values.walk(|part| {
        match part {
            Part::Bytes(bytes) => out.extend_from_slice(bytes),
            Part::Length(length) => out.extend(length.to_le_bytes()),
            Part::Reference(reference) => source.follow(reference)?.describe(&mut out)?,
        }
        Ok(())
    })?;
    Ok(out)
}

impl Comparer<'_> {
    fn advance(&mut self, bytes: u64) {
        self.done += bytes;
        if self.last_report.elapsed() >= REPORT_EVERY {
            self.last_report = Instant::now();
            (self.report)(self.done);
        }
    }

    fn objects(&mut self, number: usize) -> Result<()> {
        let sources = self.sources;
        let kind = same("the kinds of object", |side| Ok(sources[side].tree.objects[number].kind))?;
        let objects = both(|side| open_at(sources[side].file, sources[side].tree.objects[number].address))?;
        let lists = both(|side| kind.creation_list(&objects[side]))?;
        let flags = |side: usize, get: fn(&Handle, &mut u32) -> Result<i32>| {
            let mut flags = 0;
            get(&lists[side], &mut flags).map(|_| flags)
        };
        same("the comments", |side| text_from(|text, room| unsafe { H5Oget_comment(&objects[side], text, room) }))?;
        let is_ordered = same("the orders of attributes", |side| flags(side, H5Pget_attr_creation_order))? != 0;
        let names = same("the attributes", |side| {
            let mut names = attributes::names_of(&objects[side])?;
            (!is_ordered).then(|| names.sort());
            Ok(names)
        })?;
        names.iter().try_for_each(|name| self.attributes(&objects, name).map_err(|why| name.blame(why)))?;
        match kind {
            Kind::Group => same("the orders of links", |side| flags(side, H5Pget_link_creation_order))
                .and_then(|_| self.links(&objects)),
            Kind::Datatype => self.types(objects.each_ref()),
            Kind::Dataset => {
                let [old, new] = objects.map(Dataset::new);
                self.datasets(&[old?, new?])
            }
        }
    }

    fn links(&self, groups: &Both<Handle>) -> Result<()> {
        let links = |side: usize| {
            let target =
                |link: &tree::Link| (link.class == HARD).then(|| self.sources[side].tree.number_of(link.address));
            let links = tree::links_of(&groups[side])?.into_iter();
            Ok(Vec::from_iter(links.map(|link| (target(&link), link.name, link.class, link.encoding, link.value))))
        };
        same("the links", links).map(drop)
    }

    fn types(&self, types: Both<&Handle>) -> Result<()> {
        let [old, new] = both(|side| H5Tcopy(types[side]))?;
        let name = |side: usize| match H5Tcommitted(types[side])? {
            true => Ok(Some(self.sources[side].tree.number_of(address_of(types[side])?))),
            false => Ok(None),
        };
        same("the committed types", name)?;
        if H5Tequal(&old, &new)? { Ok(()) } else { Err("the types differ".into()) }
    }

    fn shapes(spaces: Both<&Handle>) -> Result<()> {
        same("the shapes", |side| Ok((extent_of(spaces[side])?, H5Sget_simple_extent_npoints(spaces[side])?))).map(drop)
    }

    fn attributes(&self, objects: &Both<Handle>, name: &attributes::Name) -> Result<()> {
        let pair = both(|side| Attribute::open(&objects[side], name))?;
        self.types(pair.each_ref().map(|one| &one.stored_type))?;
        Self::shapes(pair.each_ref().map(|one| &one.space))?;
        let kinds = both(|side| MemoryType::exact(&pair[side].stored_type))?;
        same("the values", |side| contents(self.sources[side], pair[side].read(&kinds[side])?)).map(drop)
    }

    fn datasets(&mut self, pair: &Both<Dataset>) -> Result<()> {
        let ([old, new], sources) = (pair, self.sources);
        self.types([&old.stored_type, &new.stored_type])?;
        same("the fill values", |side| {
            let mut time = 0;
            H5Pget_fill_time(&pair[side].creation_list, &mut time)?;
            Ok((time, contents(sources[side], pair[side].fill_value()?)?))
        })?;
        // The extent of a virtual dataset can depend on files that are found only from the original's folder.
        if old.layout != Layout::Virtual {
            Self::shapes([&old.space, &new.space])?;
        }
        if old.is_elsewhere || new.is_elsewhere {
            let is_same = H5Pequal(&old.creation_list, &new.creation_list)?;
            return if is_same { Ok(()) } else { Err("the places of the values differ".into()) };
        }
        let edge_options = both(|side| {
            let mut options = 0;
            pair[side].is_chunked().then(|| H5Pget_chunk_opts(&pair[side].creation_list, &mut options)).transpose()?;
            Ok(options)
        })?;
        match old.storage == new.storage && edge_options[0] == edge_options[1] {
            true if old.kind.is_plain() && old.is_chunked() => self.stored_chunks(pair),
            false if old.kind.is_plain() => self.digests(pair),
            _ => self.written_values(pair),
        }
    }

    fn stored_chunks(&mut self, pair: &Both<Dataset>) -> Result<()> {
        same("the sizes", |side| Ok(pair[side].stored_bytes()))?;
        let mut bytes = [Vec::new(), Vec::new()];
        pair[0].each_stored_chunk(|chunk| {
            let masks = both(|side| pair[side].read_chunk(&chunk.start, &mut bytes[side]))?;
            self.advance(bytes[0].len() as u64);
            if masks[0] == masks[1] && bytes[0] == bytes[1] {
                Ok(())
            } else {
                Err(format!("the chunks at {:?} differ", chunk.start))
            }
        })
    }

    fn written_values(&mut self, pair: &Both<Dataset>) -> Result<()> {
        let sources = self.sources;
        pair[0].each_written_tile(|tile| {
            let read = |side: usize| {
                let mut values = pair[side].values(&pair[side].kind, tile)?;
                if pair[side].kind.is_plain() {
                    Ok(std::mem::take(&mut values.bytes))
                } else {
                    contents(sources[side], values)
                }
            };
            same("the values", read).map(|bytes| self.advance(bytes.len() as u64))
        })
    }

    /// Each is read in the blocks that suit it, so no chunk is decoded twice. What is hashed is where two blocks meet.
    fn digests(&mut self, pair: &Both<Dataset>) -> Result<()> {
        let (blocks, whole, size) = (pair.each_ref().map(Dataset::block), pair[0].whole(), pair[0].kind.size());
        let (mut values, mut gathered, stored) = (Vec::new(), Vec::new(), pair[0].stored_bytes());
        let digest = |side: usize| {
            let hash = |block: &Tile, out: &mut Vec<u8>| {
                pair[side].read(block, &mut values)?;
                let cells = block.parts(&blocks[1 - side]).map(|cell| {
                    let place = xxh3_64(Vec::from_iter(cell.start.iter().map(|at| at.to_le_bytes())).as_flattened());
                    if cell == *block {
                        return xxh3_128_with_seed(&values, place);
                    }
                    gathered.resize(volume(&cell.count) as usize * size, 0);
                    cell.copy((&values, block), (&mut gathered, &cell), size);
                    xxh3_128_with_seed(&gathered, place)
                });
                out.extend(cells.fold(0, u128::wrapping_add).to_ne_bytes());
                Ok(())
            };
            let (mut sum, step) = (0u128, stored / 2 / whole.part_count(&blocks[side]).max(1));
            let add = |_: &Tile, digest: &[u8]| {
                self.advance(step);
                digest
                    .try_into()
                    .map(|digest| sum = sum.wrapping_add(u128::from_ne_bytes(digest)))
                    .map_err(|error| error.to_string())
            };
            processes::map(
                &pair[side].handle,
                whole.parts(&blocks[side]),
                processes::cores().min(MOST_PROCESSES),
                hash,
                add,
            )?;
            Ok(sum)
        };
        same("the values", digest).map(drop)
    }
}
