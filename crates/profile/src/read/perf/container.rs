//! The frame of a `perf.data` file or stream: its events, its description, and its records in order of time.
//!
//! A crate parses the events and the records. The crate for the frame allocates whatever sizes a file states, so a
//! damaged file would abort the caller's program.

use crate::read::bytes::Bytes;
use crate::read::fault::{CUT_SHORT, Fault};
use crate::read::input::Input;
use byteorder::LittleEndian;
use linux_perf_event_reader::{Endianness, PerfEventAttr, RawEventRecord, RecordParseInfo, RecordType, SampleFormat};
use proftune_base::memory;
use proftune_base::parallel::WorkerProgress;
use rustc_hash::FxHashMap;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use zstd::stream::raw::{Decoder, InBuffer, Operation, OutBuffer};

pub const MAGIC: &[u8; 8] = b"PERFILE2";
const STREAM_HEADER: u64 = 16;
const FILE_HEADER: u64 = 104;
/// The kernel has no more events than this at once.
const MOST_EVENTS: usize = 4096;
/// Records wait to be sorted until perf marks a round, or until they take this much.
const MOST_WAITING: usize = 64 << 20;
/// Compressed records may unpack to this many times their size. Copies of stacks are mostly zeros.
const MOST_EXPANSION: usize = 1 << 15;

// The kinds of record that perf adds to the kernel's.
const ATTRIBUTE: u32 = 64;
const TRACING_DATA: u32 = 66;
const BUILD_ID: u32 = 67;
const FINISHED_ROUND: u32 = 68;
const AUXILIARY_TRACE: u32 = 71;
const FEATURE: u32 = 80;
const COMPRESSED: u32 = 81;
const COMPRESSED_AND_PADDED: u32 = 83;

// The features that are read, by their bits in the header.
const BUILD_IDS: u64 = 2;
const COMMAND_LINE: u64 = 11;
const EVENT_NAMES: u64 = 12;
const IN_A_FOLDER: u64 = 24;
pub const KERNEL_RELEASE: &str = "OS Release";
const TEXTS: [(u64, &str); 5] =
    [(3, "Hostname"), (4, KERNEL_RELEASE), (5, "perf Version"), (6, "OS Machine"), (8, "CPU Type")];

pub struct Event {
    pub attributes: PerfEventAttr,
    pub name: Option<String>,
    layout: RecordParseInfo,
}

#[derive(Default)]
pub struct Header {
    pub events: Vec<Event>,
    by_id: FxHashMap<u64, usize>,
    pub fields: Vec<(&'static str, String)>,
    /// By a binary's path.
    pub build_ids: FxHashMap<String, Vec<u8>>,
}

pub struct Record<'a> {
    /// An index into the header's.
    pub event: usize,
    pub raw: RawEventRecord<'a>,
}

fn unsupported(what: &str) -> Fault {
    Fault::whole(format!("it {what}, which is not read. Give the output of `perf script` instead"))
}

fn take_text(bytes: &mut Bytes) -> Result<String, Fault> {
    let length = bytes.take(4)?.number(0, 4)?;
    Ok(bytes.take(length)?.text().into())
}

impl Header {
    fn add_event(&mut self, attributes: Bytes, ids: Bytes) -> Result<(), Fault> {
        let damaged = || Fault::whole("it is damaged: an event's description cannot be read");
        let (attributes, _) = PerfEventAttr::parse::<_, LittleEndian>(attributes.0).map_err(|_| damaged())?;
        if attributes.sample_format.contains(SampleFormat::READ) {
            return Err(unsupported("samples a group of counters by its leader"));
        } else if self.events.len() == MOST_EVENTS {
            return Err(damaged());
        }
        for id in ids.array(0, ids.0.len() as u64 / 8, 8)? {
            memory::reserve(&mut self.by_id, 1);
            self.by_id.insert(id.number(0, 8)?, self.events.len());
        }
        let layout = RecordParseInfo::new(&attributes, Endianness::LittleEndian);
        self.events.push(Event { attributes, name: None, layout });
        Ok(())
    }

    fn add_build_id(&mut self, body: Bytes) -> Result<(), Fault> {
        memory::claim(128 + body.0.len());
        self.build_ids.insert(body.from(28)?.text().into(), body.part(4, 20)?.0.into());
        Ok(())
    }

    fn add_feature(&mut self, feature: u64, mut bytes: Bytes) -> Result<(), Fault> {
        match feature {
            IN_A_FOLDER => return Err(unsupported("was recorded with --threads")),
            BUILD_IDS => {
                while !bytes.0.is_empty() {
                    self.add_build_id(bytes.take(bytes.number(6, 2)?)?.from(8)?)?;
                }
            }
            COMMAND_LINE => {
                let words = (0..bytes.take(4)?.number(0, 4)?).map(|_| take_text(&mut bytes));
                self.fields.push(("Command Line", words.collect::<Result<Vec<_>, _>>()?.join(" ")));
            }
            EVENT_NAMES => {
                let sizes = bytes.take(8)?;
                for event in self.events.iter_mut().take(sizes.number(0, 4)? as usize) {
                    bytes.take(sizes.number(4, 4)?)?;
                    let ids = bytes.take(4)?.number(0, 4)?;
                    event.name = Some(take_text(&mut bytes)?);
                    bytes.take(8 * ids)?;
                }
            }
            _ => {
                if let Some(&(_, key)) = TEXTS.iter().find(|&&(bit, _)| bit == feature) {
                    memory::push(&mut self.fields, (key, take_text(&mut bytes)?));
                }
            }
        }
        Ok(())
    }

    fn record<'a>(&self, kind: u32, misc: u16, body: &'a [u8]) -> Option<Record<'a>> {
        let raw = |event: &Event| RawEventRecord::new(RecordType(kind), misc, body.into(), event.layout);
        // perf puts the id at the same place in the records of all events.
        let id = (self.events.len() > 1).then(|| raw(&self.events[0]).id()).flatten();
        let event = id.and_then(|id| self.by_id.get(&id).copied()).unwrap_or(0);
        Some(Record { event, raw: raw(self.events.get(event)?) })
    }
}

struct Waiting {
    time: u64,
    kind: u32,
    misc: u16,
    body: Vec<u8>,
}

pub struct Container<'a> {
    header: Header,
    source: Box<dyn Read + 'a>,
    /// What is wrong with the file, though the records that it has can be read.
    fault: Option<Fault>,
    /// Each processor's records come in turn, so one is in order only once the round after its own has ended.
    waiting: Vec<Waiting>,
    waiting_bytes: usize,
    end_of_last_round: u64,
}

type Sink<'s> = dyn FnMut(&Header, Record) -> Result<(), Fault> + 's;

fn part_of(file: &mut (impl Read + Seek), place: Bytes) -> Result<Vec<u8>, Fault> {
    let (start, length, mut bytes) = (place.number(0, 8)?, place.number(8, 8)?, Vec::new());
    if start.saturating_add(length) > file.seek(SeekFrom::End(0))? {
        return Err(Fault::whole(CUT_SHORT));
    }
    file.seek(SeekFrom::Start(start))?;
    file.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn place(start: u64, length: u64) -> Vec<u8> {
    [start.to_le_bytes(), length.to_le_bytes()].concat()
}

impl<'a> Container<'a> {
    pub fn is_stream(head: &[u8]) -> bool {
        Bytes(head).number(8, 8).is_ok_and(|size| size == STREAM_HEADER)
    }

    fn new(header: Header, source: impl Read + 'a, fault: Option<Fault>) -> Self {
        Container {
            header,
            source: Box::new(source),
            fault,
            waiting: Vec::new(),
            waiting_bytes: 0,
            end_of_last_round: 0,
        }
    }

    pub fn of_stream(mut stream: impl Read + 'a) -> Result<Self, Fault> {
        stream.read_exact(&mut [0; STREAM_HEADER as usize])?;
        Ok(Self::new(Header::default(), stream, None))
    }

    pub fn of_file(mut file: impl Read + Seek + 'a, watch: &'a WorkerProgress) -> Result<Self, Fault> {
        let (opening, mut header) = (part_of(&mut file, Bytes(&place(0, FILE_HEADER)))?, Header::default());
        let opening = Bytes(&opening);
        let (size, events) = (opening.number(16, 8)?.max(16), part_of(&mut file, opening.from(24)?)?);
        let mut room = file.seek(SeekFrom::End(0))? as usize;
        for event in Bytes(&events).array(0, events.len() as u64 / size, size)? {
            let ids = part_of(&mut file, event.from(size - 16)?)?;
            room = room.checked_sub(ids.len()).ok_or_else(|| Fault::whole("it is damaged: its events overlap"))?;
            header.add_event(event, Bytes(&ids))?;
        }
        // perf gives the size of the records, and adds the features, only when it ends in good order.
        let (start, length) = (opening.number(40, 8)?, opening.number(48, 8)?);
        let features =
            Vec::from_iter((0..64).filter(|bit| opening.number(72, 8).is_ok_and(|bits| bits >> bit & 1 != 0)));
        let mut read_features = || {
            let end = start.checked_add(length).filter(|_| length > 0).ok_or_else(|| Fault::whole(CUT_SHORT))?;
            let places = part_of(&mut file, Bytes(&place(end, 16 * features.len() as u64)))?;
            let mut places = features.iter().zip(places.chunks_exact(16));
            places.try_for_each(|(&feature, place)| {
                header.add_feature(feature, Bytes(&part_of(&mut file, Bytes(place))?))
            })
        };
        let fault = read_features().err();
        file.seek(SeekFrom::Start(start))?;
        let records = Input::plain(file.take(if length == 0 { u64::MAX } else { length }), watch);
        Ok(Self::new(header, BufReader::with_capacity(1 << 16, records), fault))
    }

    fn pass_on(&mut self, up_to: u64, sink: &mut Sink) -> Result<(), Fault> {
        memory::claim(size_of_val(&self.waiting[..]));
        self.waiting.sort_by_key(|record| record.time);
        self.end_of_last_round = self.waiting.last().map_or(self.end_of_last_round, |record| record.time);
        let ready = self.waiting.partition_point(|record| record.time <= up_to);
        for Waiting { kind, misc, body, .. } in self.waiting.drain(..ready) {
            self.waiting_bytes -= 64 + body.len();
            self.header.record(kind, misc, &body).map_or(Ok(()), |record| sink(&self.header, record))?;
        }
        Ok(())
    }

    fn add(&mut self, kind: u32, misc: u16, body: Vec<u8>, sink: &mut Sink) -> Result<(), Fault> {
        let bytes = Bytes(&body);
        match kind {
            ATTRIBUTE => self.header.add_event(bytes, bytes.from(bytes.number(4, 4)?)?)?,
            BUILD_ID => self.header.add_build_id(bytes)?,
            FEATURE => self.header.add_feature(bytes.number(0, 8)?, bytes.from(8)?)?,
            FINISHED_ROUND if self.waiting.len() > 256 || self.waiting_bytes > 1 << 16 => {
                let before = self.waiting.len();
                self.pass_on(self.end_of_last_round, sink)?;
                // Times that run backwards must not have the same records sorted again and again.
                if self.waiting.len() == before && before > 1 << 16 {
                    self.pass_on(u64::MAX, sink)?;
                }
            }
            // Such a record is followed by data that its size leaves out.
            TRACING_DATA | AUXILIARY_TRACE => {
                let length = bytes.number(0, if kind == TRACING_DATA { 4 } else { 8 })?;
                io::copy(&mut self.source.by_ref().take(length), &mut io::sink())?;
            }
            ..ATTRIBUTE => {
                let time = self.header.record(kind, misc, &body).and_then(|record| record.raw.timestamp());
                self.waiting_bytes += 64 + body.len();
                let time = time.filter(|&time| time != u64::MAX).unwrap_or(0);
                memory::push(&mut self.waiting, Waiting { time, kind, misc, body });
                if self.waiting_bytes > MOST_WAITING {
                    self.pass_on(u64::MAX, sink)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// One stream of zstd runs through all compressed records, and a record within may span two of them.
    fn unpack(&mut self, packed: &[u8], unpacker: &mut (Decoder, Vec<u8>), sink: &mut Sink) -> Result<(), Fault> {
        let (mut input, (decoder, unpacked), mut piece) = (InBuffer::around(packed), unpacker, vec![0; 1 << 17]);
        let mut room = MOST_EXPANSION * packed.len();
        loop {
            let mut output = OutBuffer::around(&mut piece[..]);
            decoder.run(&mut input, &mut output)?;
            room = room.checked_sub(output.pos()).ok_or_else(|| Fault::whole("a record unpacks to too much"))?;
            unpacked.extend_from_slice(output.as_slice());
            let mut rest = &unpacked[..];
            while Bytes(rest).number(6, 2).is_ok_and(|size| size as usize <= rest.len()) {
                let Some((kind, misc, body)) = next_record(&mut rest)? else { break };
                self.add(kind, misc, body, sink)?;
            }
            let used = unpacked.len() - rest.len();
            unpacked.drain(..used);
            if input.pos() == packed.len() && output.pos() < output.capacity() {
                return Ok(());
            }
        }
    }

    fn read_all(&mut self, sink: &mut Sink) -> Result<(), Fault> {
        let mut unpacker = None;
        while let Some((kind, misc, body)) = next_record(&mut self.source)? {
            let packed = match kind {
                COMPRESSED => Bytes(&body),
                COMPRESSED_AND_PADDED => Bytes(&body).part(8, Bytes(&body).number(0, 8)?)?,
                _ => {
                    self.add(kind, misc, body, sink)?;
                    continue;
                }
            };
            let unpacker = match &mut unpacker {
                Some(unpacker) => unpacker,
                none => none.insert((Decoder::new()?, Vec::new())),
            };
            self.unpack(packed.0, unpacker, sink)?;
        }
        Ok(())
    }

    /// The records before a fault are passed on too.
    pub fn each_record(
        mut self,
        mut sink: impl FnMut(&Header, Record) -> Result<(), Fault>,
    ) -> (Header, Result<(), Fault>) {
        let read = self.read_all(&mut sink);
        let passed_on = self.pass_on(u64::MAX, &mut sink);
        (self.header, self.fault.map_or(read.and(passed_on), Err))
    }
}

/// Its kind, flags and body.
fn next_record(source: &mut impl Read) -> Result<Option<(u32, u16, Vec<u8>)>, Fault> {
    let mut opening = [0; 8];
    if source.read(&mut opening[..1])? == 0 {
        return Ok(None);
    }
    source.read_exact(&mut opening[1..])?;
    let opening = Bytes(&opening);
    let length =
        opening.number(6, 2)?.checked_sub(8).ok_or_else(|| Fault::whole("it is damaged: a record has no size"))?;
    memory::claim(length as usize);
    let mut body = vec![0; length as usize];
    source.read_exact(&mut body)?;
    Ok(Some((opening.number(0, 4)? as u32, opening.number(4, 2)? as u16, body)))
}
