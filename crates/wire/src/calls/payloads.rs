//! The parts of records that never change.

use crate::chunks::MOST_DIMENSIONS;
use crate::codec::{Cursor, put, put_bytes};

fn put_list(out: &mut Vec<u8>, numbers: &[u64]) {
    put(out, numbers.len() as u64);
    numbers.iter().for_each(|&number| put(out, number));
}

fn list(input: &mut Cursor) -> Option<Vec<u64>> {
    (0..input.number()?).map(|_| input.number()).collect()
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Layout {
    Compact,
    Contiguous,
    Chunked,
    Virtual,
    #[default]
    Unknown,
}

impl Layout {
    /// The number is an `H5D_layout_t`.
    pub fn of(number: u64) -> Self {
        use Layout::*;
        *[Compact, Contiguous, Chunked, Virtual].get(number as usize).unwrap_or(&Unknown)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Datatype {
    /// An `H5T_class_t`.
    pub class: u64,
    pub size: u64,
    pub is_big_endian: bool,
    pub is_unsigned: bool,
}

impl Datatype {
    pub const INTEGER: u64 = 0;
    pub const FLOAT: u64 = 1;
    pub const COMPOUND: u64 = 6;
    pub const VARIABLE_LENGTH: u64 = 9;

    fn encode(self, out: &mut Vec<u8>) {
        let numbers = [self.class, self.size, self.is_big_endian.into(), self.is_unsigned.into()];
        numbers.into_iter().for_each(|number| put(out, number));
    }

    fn decode(input: &mut Cursor) -> Option<Self> {
        let (class, size) = (input.number()?, input.number()?);
        Some(Datatype { class, size, is_big_endian: input.number()? != 0, is_unsigned: input.number()? != 0 })
    }
}

/// The numbers of HDF5's own filters. Those of plugins start at the last.
pub const DEFLATE: u64 = 1;
pub const SHUFFLE: u64 = 2;
pub const FLETCHER32: u64 = 3;
pub const FIRST_PLUGIN: u64 = 256;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "worker", derive(serde::Serialize, serde::Deserialize))]
pub struct Filter {
    pub number: u64,
    pub name: Vec<u8>,
    pub parameters: Vec<u64>,
}

impl Filter {
    /// Such as `shuffle` or `deflate 4`.
    pub fn label(&self) -> String {
        // A plugin's name often goes on with where to find it.
        let name = String::from_utf8_lossy(&self.name).replace(char::is_control, "?");
        match (name.split(';').next().unwrap_or_default().trim(), self.parameters.first()) {
            (_, Some(level)) if self.number == DEFLATE => format!("deflate {level}"),
            ("", _) => format!("filter {}", self.number),
            (name, _) => name.into(),
        }
    }

    pub fn why_it_is_missing(&self) -> String {
        let (label, number) = (self.label(), self.number);
        format!(
            "its filter {label} (number {number}) cannot be loaded; set HDF5_PLUGIN_PATH to the folder of its plugin"
        )
    }
}

/// How a dataset is stored, and how it was first used.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Description {
    pub layout: Layout,
    /// It is empty unless the layout is chunked.
    pub chunk: Vec<u64>,
    pub filters: Vec<Filter>,
    pub stored_type: Datatype,
    pub memory_type: Datatype,
    /// HDF5 converts between those two, and they hold nothing but numbers.
    pub is_converted: bool,
    pub cache_bytes: u64,
    pub cache_slots: u64,
}

impl Description {
    /// It is 0 unless the layout is chunked.
    pub fn chunk_bytes(&self) -> u64 {
        let elements = self.chunk.iter().copied().reduce(u64::saturating_mul);
        elements.unwrap_or(0).saturating_mul(self.stored_type.size)
    }

    pub fn encode(&self, out: &mut Vec<u8>) {
        put(out, self.layout as u64);
        put_list(out, &self.chunk);
        put(out, self.filters.len() as u64);
        for filter in &self.filters {
            put(out, filter.number);
            put_bytes(out, &filter.name);
            put_list(out, &filter.parameters);
        }
        self.stored_type.encode(out);
        self.memory_type.encode(out);
        put(out, self.is_converted.into());
        put(out, self.cache_bytes);
        put(out, self.cache_slots);
    }

    pub fn decode(input: &mut Cursor) -> Option<Self> {
        let layout = Layout::of(input.number()?);
        let chunk = list(input).filter(|chunk| chunk.len() <= MOST_DIMENSIONS && !chunk.contains(&0))?;
        let filters = (0..input.number()?)
            .map(|_| Some(Filter { number: input.number()?, name: input.bytes()?.into(), parameters: list(input)? }))
            .collect::<Option<_>>()?;
        let (stored_type, memory_type) = (Datatype::decode(input)?, Datatype::decode(input)?);
        let (is_converted, cache_bytes, cache_slots) = (input.number()? != 0, input.number()?, input.number()?);
        Some(Description { layout, chunk, filters, stored_type, memory_type, is_converted, cache_bytes, cache_slots })
    }
}

/// How a selection's numbers are to be read.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Form {
    /// The dataset's length along each dimension.
    #[default]
    All,
    /// The start, stride, count and block of each dimension.
    Regular,
    /// The first corner and then the last of each block.
    Blocks,
    /// The coordinates of each point.
    Points,
}

/// What one transfer selected in the file.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub dataset: u64,
    /// Its place among the dataset's transfers. A gap shows where some were left out.
    pub sequence: u64,
    /// These change whenever the dataset gets a new chunk cache, and whenever its file is opened.
    pub dataset_opening: u64,
    pub file_opening: u64,
    pub is_write: bool,
    /// The blocks or points that did not fit after those in `numbers`.
    pub left_out: u64,
    pub form: Form,
    pub rank: usize,
    pub numbers: Vec<u64>,
}

impl Selection {
    pub fn encode(&self, out: &mut Vec<u8>) {
        let flags = self.left_out << 3 | (self.form as u64) << 1 | u64::from(self.is_write);
        let head = [self.dataset, self.sequence, self.dataset_opening, self.file_opening, flags, self.rank as u64];
        head.into_iter().for_each(|number| put(out, number));
        put_list(out, &self.numbers);
    }

    pub fn decode(input: &mut Cursor) -> Option<Self> {
        let (dataset, sequence) = (input.number()?, input.number()?);
        let (dataset_opening, file_opening, flags) = (input.number()?, input.number()?, input.number()?);
        let form = *[Form::All, Form::Regular, Form::Blocks, Form::Points].get((flags >> 1 & 3) as usize)?;
        let (rank, numbers) = (input.narrow().filter(|rank| (1..=MOST_DIMENSIONS).contains(rank))?, list(input)?);
        let (is_write, left_out) = (flags & 1 != 0, flags >> 3);
        Some(Selection { dataset, sequence, dataset_opening, file_opening, is_write, left_out, form, rank, numbers })
    }
}

/// A place in a Python program.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Script {
    pub path: Vec<u8>,
    pub line: u64,
    /// The packages between that line and HDF5, the nearest to HDF5 first, each followed by a space.
    pub packages: Vec<u8>,
}

/// One HDF5 function, as called from one stack.
#[derive(Clone, Debug, Default)]
pub struct Site {
    pub function: Vec<u8>,
    /// An object's place and a return address in it, for each frame from the nearest.
    pub frames: Vec<[u64; 2]>,
    pub script: Option<Script>,
}

impl Site {
    pub fn encode(&self, out: &mut Vec<u8>) {
        put_bytes(out, &self.function);
        put_list(out, self.frames.as_flattened());
        put(out, self.script.is_some().into());
        if let Some(script) = &self.script {
            put_bytes(out, &script.path);
            put(out, script.line);
            put_bytes(out, &script.packages);
        }
    }

    pub fn decode(input: &mut Cursor) -> Option<Self> {
        let (function, frames) = (input.bytes()?.into(), list(input)?.as_chunks().0.into());
        let script = match input.number()? {
            0 => None,
            _ => Some(Script { path: input.bytes()?.into(), line: input.number()?, packages: input.bytes()?.into() }),
        };
        Some(Site { function, frames, script })
    }
}

/// What the debug information and symbols of a site's program say of it. What is not known is empty, or 0.
#[derive(Clone, Debug, Default)]
pub struct Source {
    pub path: Vec<u8>,
    pub line: u64,
    pub function: Vec<u8>,
}

impl Source {
    pub fn encode(&self, out: &mut Vec<u8>) {
        put_bytes(out, &self.path);
        put(out, self.line);
        put_bytes(out, &self.function);
    }

    pub fn decode(input: &mut Cursor) -> Option<Self> {
        Some(Source { path: input.bytes()?.into(), line: input.number()?, function: input.bytes()?.into() })
    }
}
