//! Reads one process's call log.

use crate::RecordingError as Error;
use crate::recording::rank_of;
use proftune_base::{files, memory};
use proftune_wire::calls::*;
use proftune_wire::codec::{Cursor, put};
use proftune_wire::record::WINDOW;
use std::io::Write;
use std::path::Path;

/// The sources that are added once the run is over may take as much again.
const LARGEST_FILE: u64 = 2 * MOST_BYTES;
/// No counter of a real run comes near this, and sums of smaller ones cannot overflow.
const LARGEST_COUNTER: u64 = 1 << 60;

const START: usize = MAGIC.len() + 1;
const DAMAGED: &str = "the call log is damaged";

pub struct File {
    pub given: Vec<u8>,
    pub whole: Vec<u8>,
    pub counters: FileCounters,
}

#[derive(Default)]
pub struct Dataset {
    pub file: usize,
    pub name: Vec<u8>,
    pub counters: DatasetCounters,
    pub description: Option<Description>,
    pub shape: Vec<u64>,
    pub selections: Vec<Selection>,
}

pub struct Object {
    pub path: Vec<u8>,
    /// Its size and time of change when it ran.
    pub stamp: [u64; 2],
}

pub struct Library {
    pub path: Vec<u8>,
    pub filter_code: Vec<Vec<u8>>,
}

pub struct LoggedSite {
    pub site: Site,
    pub counters: SiteCounters,
    pub source: Option<Source>,
}

pub struct AttributeOwner {
    pub file: usize,
    pub name: Vec<u8>,
    pub counters: AttributeCounters,
}

/// Each place that one record gives of another is in range, but those among the counters need not be.
#[derive(Default)]
pub struct Log {
    pub rank: Option<u32>,
    pub program: Vec<u8>,
    pub folder: Vec<u8>,
    pub host: Vec<u8>,
    pub process: ProcessCounters,
    pub timeline: Timeline,
    pub files: Vec<File>,
    pub datasets: Vec<Dataset>,
    pub objects: Vec<Object>,
    pub libraries: Vec<Library>,
    pub sites: Vec<LoggedSite>,
    pub attribute_owners: Vec<AttributeOwner>,
    /// The file, up to the end of its last record.
    bytes: Vec<u8>,
}

/// In a finished log, the records are one zstd frame. No record starts as that does.
fn unpacked(bytes: Vec<u8>) -> Option<Vec<u8>> {
    const FRAME: [u8; 4] = zstd::zstd_safe::MAGICNUMBER.to_le_bytes();
    let Some((start, frame)) = bytes.split_at_checked(START).filter(|(_, rest)| rest.starts_with(&FRAME)) else {
        return Some(bytes);
    };
    let length =
        zstd::zstd_safe::get_frame_content_size(frame).ok()?.filter(|&length| length <= LARGEST_FILE)? as usize;
    memory::claim(2 * length);
    Some([start, &zstd::bulk::decompress(frame, length).ok()?].concat())
}

fn place_in<T>(items: &[T], input: &mut Cursor) -> Option<usize> {
    input.narrow().filter(|&place| place < items.len())
}

impl Log {
    pub fn read(path: &Path) -> Result<Log, Error> {
        let bytes = files::read_bytes(path, LARGEST_FILE).map_err(|source| Error::io(path, source))?;
        let bytes = unpacked(bytes).ok_or_else(|| Error::format(path, DAMAGED.into()))?;
        memory::claim(8 * bytes.len());
        let mut log = Log { rank: rank_of(path).map(|rank| rank.number), ..Log::default() };
        let end = match bytes.strip_prefix(MAGIC) {
            Some([VERSION, ..]) => log.take_records(&bytes),
            Some(&[version, ..]) if version > VERSION => return Err(Error::newer(path, version.into())),
            // The process was killed as it made the file.
            _ => bytes.iter().all(|&byte| byte == 0).then_some(0),
        };
        log.bytes = bytes;
        log.bytes.truncate(end.ok_or_else(|| Error::format(path, DAMAGED.into()))?);
        Ok(log)
    }

    /// Gives the end of the last.
    fn take_records(&mut self, bytes: &[u8]) -> Option<usize> {
        let (mut position, mut end) = (START, START);
        while position < bytes.len() {
            let head = Head::from_word(u64::from_le_bytes(*bytes[position..].first_chunk()?));
            if head.kind == 0 {
                position = (position + 1).next_multiple_of(WINDOW);
                continue;
            }
            let (counters, payload) = bytes.get(position + 8..position + head.bytes())?.split_at(8 * head.counters);
            let words = counters.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word));
            if let Some(kind) = Kind::of(head.kind) {
                self.take(kind, words, &mut Cursor(&payload[..head.payload_bytes]))?;
            }
            position += head.bytes();
            end = position;
        }
        Some(end)
    }

    fn take(&mut self, kind: Kind, words: impl Iterator<Item = u64>, input: &mut Cursor) -> Option<()> {
        let words = words.map(|word| if kind == Kind::Process { word } else { word.min(LARGEST_COUNTER) });
        match kind {
            Kind::Process => {
                (self.program, self.folder, self.host) =
                    (input.bytes()?.into(), input.bytes()?.into(), input.bytes()?.into());
                self.process = Counters::from_words(words);
            }
            Kind::Timeline => self.timeline = Counters::from_words(words),
            Kind::File => {
                let (given, whole) = (input.bytes()?.into(), input.bytes()?.into());
                self.files.push(File { given, whole, counters: Counters::from_words(words) });
            }
            Kind::Dataset => {
                let (file, name) = (place_in(&self.files, input)?, input.bytes()?.into());
                self.datasets.push(Dataset { file, name, counters: Counters::from_words(words), ..Dataset::default() });
            }
            Kind::Description => {
                let place = place_in(&self.datasets, input)?;
                self.datasets[place].description = Some(Description::decode(input)?);
                self.datasets[place].shape = words.collect();
            }
            Kind::Name => {
                let place = place_in(&self.datasets, input)?;
                self.datasets[place].name = input.bytes()?.into();
            }
            Kind::Object => {
                self.objects.push(Object { stamp: [input.number()?, input.number()?], path: input.bytes()?.into() })
            }
            Kind::Site => {
                let is_whole = |site: &Site| site.frames.iter().all(|&[object, _]| object < self.objects.len() as u64);
                let site = Site::decode(input).filter(is_whole)?;
                self.sites.push(LoggedSite { site, counters: Counters::from_words(words), source: None });
            }
            Kind::Selection => {
                let selection = Selection::decode(input)?;
                self.datasets.get_mut(selection.dataset as usize)?.selections.push(selection);
            }
            Kind::AttributeOwner => {
                let (file, name) = (place_in(&self.files, input)?, input.bytes()?.into());
                self.attribute_owners.push(AttributeOwner { file, name, counters: Counters::from_words(words) });
            }
            Kind::Library => self.libraries.push(Library { path: input.bytes()?.into(), filter_code: Vec::new() }),
            Kind::FilterCode => {
                let place = place_in(&self.libraries, input)?;
                self.libraries[place].filter_code.push(input.bytes()?.into());
            }
            Kind::Source => {
                let place = place_in(&self.sites, input)?;
                self.sites[place].source = Some(Source::decode(input)?);
            }
        }
        Some(())
    }

    /// Replaces the file with a packed one that also holds the sites' sources, and so outlasts the program's own files.
    pub fn write_with_sources(mut self, path: &Path) -> Result<(), Error> {
        for (place, source) in
            self.sites.iter().enumerate().filter_map(|(place, site)| Some((place, site.source.as_ref()?)))
        {
            let mut payload = Vec::new();
            put(&mut payload, place as u64);
            source.encode(&mut payload);
            let head = Head { kind: Kind::Source as u8, counters: 0, payload_bytes: payload.len() };
            payload.resize(payload.len().next_multiple_of(8), 0);
            self.bytes.extend(head.word().to_le_bytes().into_iter().chain(payload));
        }
        let Some((start, records)) = self.bytes.split_at_checked(START) else { return Ok(()) };
        let write = |file: &mut dyn Write| {
            let mut packer = zstd::bulk::Compressor::new(3)?;
            packer.include_checksum(true)?;
            file.write_all(&[start, &packer.compress(records)?].concat())
        };
        files::write_whole_with(path, write).map_err(|source| Error::io(path, source))
    }
}
