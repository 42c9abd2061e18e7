//! A file's bytes, unzipped and in UTF-8.

use super::fault::{Fault, text};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use proftune_base::memory;
use proftune_base::parallel::WorkerProgress;
use proftune_base::units::size;
use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;
use std::rc::Rc;

/// A gzipped file may unpack to this much, and `MOST_EXPANSION` times its size beyond.
const FREE_EXPANSION: u64 = 128 << 20;
const MOST_EXPANSION: u64 = 200;
/// Of one thread's text profile, which is held whole.
const LARGEST_TEXT: u64 = 1 << 30;
/// Of a file in a format that cannot be read as it comes.
const LARGEST_WHOLE: u64 = 4 << 30;
/// Of a table's row, and of a line or an element's text in XML. Each is held whole.
const LARGEST_ROW: u64 = 16 << 20;
const LARGEST_ELEMENT: u64 = 256 << 20;
const HEAD: u64 = 64 << 10;

pub struct Input<'a> {
    bytes: Box<dyn Read + 'a>,
    watch: &'a WorkerProgress,
    item: Option<Item>,
    /// Its first bytes, once they have been looked at.
    head: Vec<u8>,
}

/// Counts the bytes of the row or element being read, so that one with no end cannot fill the memory.
#[derive(Clone)]
pub struct Item {
    length: Rc<Cell<u64>>,
    limit: u64,
    what: &'static str,
}

impl Item {
    pub fn begin(&self) {
        self.length.set(0);
    }

    fn add(&self, length: usize) -> io::Result<usize> {
        self.length.set(self.length.get() + length as u64);
        if self.length.get() > self.limit {
            return Err(io::Error::other(format!("{} is over the limit of {}", self.what, size(self.limit))));
        }
        // The buffer that holds the item so far may yet double, and be copied.
        memory::claim(if self.length.get() > 2 * HEAD { 3 * self.length.get() as usize } else { 0 });
        Ok(length)
    }
}

impl<'a> Input<'a> {
    pub fn open(path: &Path, watch: &'a WorkerProgress) -> Result<Self, Fault> {
        Self::new(File::open(path)?, watch)
    }

    pub fn new(source: impl Read + 'a, watch: &'a WorkerProgress) -> Result<Self, Fault> {
        let (magic, source) = peek(source, 2)?;
        let unzipped: Box<dyn Read> = match magic[..] {
            [0x1f, 0x8b] => Box::new(Unzipped(MultiGzDecoder::new(BufReader::new(source.take(u64::MAX))), 0)),
            _ => Box::new(source),
        };
        let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(unzipped);
        Ok(Self::plain(decoded, watch))
    }

    /// The bytes as they are.
    pub fn plain(source: impl Read + 'a, watch: &'a WorkerProgress) -> Self {
        Input { bytes: Box::new(source), watch, item: None, head: Vec::new() }
    }

    pub fn watch(&self) -> &'a WorkerProgress {
        self.watch
    }

    pub fn head(&self) -> &[u8] {
        &self.head
    }

    pub fn limit_rows(&mut self) -> Item {
        self.item.insert(Item { length: Rc::default(), limit: LARGEST_ROW, what: "a row" }).clone()
    }

    pub fn limit_elements(&mut self) -> Item {
        self.item.insert(Item { length: Rc::default(), limit: LARGEST_ELEMENT, what: "a line or an element" }).clone()
    }

    pub fn read_all(self, bytes: &mut Vec<u8>) -> Result<(), Fault> {
        bytes.clear();
        let length = self.take(LARGEST_TEXT + 1).read_to_end(bytes)?;
        // For its metadata and its warnings.
        memory::claim(length);
        match length as u64 {
            ..=LARGEST_TEXT => Ok(()),
            _ => Err(Fault::whole(format!("one thread's profile is over the limit of {}", size(LARGEST_TEXT)))),
        }
    }

    pub fn whole(self) -> Result<Vec<u8>, Fault> {
        let mut bytes = Vec::new();
        match self.take(LARGEST_WHOLE + 1).read_to_end(&mut bytes)? as u64 {
            ..=LARGEST_WHOLE => Ok(bytes),
            _ => Err(Fault::whole(format!("a file of this format is over the limit of {}", size(LARGEST_WHOLE)))),
        }
    }

    /// `take` gets each line without its end. Its error is reported with the line's number.
    pub fn each_line(mut self, mut take: impl FnMut(&str) -> Result<(), String>) -> Result<(), Fault> {
        let row = self.limit_rows();
        let (mut lines, mut line) = (BufReader::with_capacity(HEAD as usize, self), Vec::new());
        let mut number = 0;
        loop {
            row.begin();
            line.clear();
            if lines.read_until(b'\n', &mut line)? == 0 {
                return Ok(());
            }
            for line in text(&line).trim_end().split('\r') {
                number += 1;
                take(line).map_err(|message| Fault::at(number, message))?;
            }
        }
    }

    /// Fills [`head`](Self::head). Reading still starts at the first byte.
    pub fn with_head(self) -> Result<Self, Fault> {
        let (head, bytes) = peek(self.bytes, HEAD)?;
        Ok(Input { head, ..Self::plain(bytes, self.watch) })
    }
}

impl Read for Input<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.watch.check().map_err(|_| io::Error::other("cancelled"))?;
        let length = self.bytes.read(buffer)?;
        self.item.as_ref().map_or(Ok(length), |item| item.add(length))
    }
}

/// The first bytes, and a reader that starts with them again. An end that comes too soon is left for that to meet.
fn peek(mut source: impl Read, length: u64) -> io::Result<(Vec<u8>, impl Read)> {
    let mut head = Vec::with_capacity(length as usize);
    match source.by_ref().take(length).read_to_end(&mut head) {
        Err(error) if error.kind() != io::ErrorKind::UnexpectedEof || head.is_empty() => Err(error),
        ending => Ok((head.clone(), Cursor::new(head).chain(Ending(ending.err())).chain(source))),
    }
}

struct Ending(Option<io::Error>);

impl Read for Ending {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.take().map_or(Ok(0), Err)
    }
}

/// The decoder, and how much has come out of it.
struct Unzipped<R>(MultiGzDecoder<BufReader<io::Take<R>>>, u64);

impl<R: Read> Read for Unzipped<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        self.1 += length as u64;
        let taken = u64::MAX - self.0.get_ref().get_ref().limit();
        if self.1 > FREE_EXPANSION + taken * MOST_EXPANSION {
            return Err(io::Error::other(format!(
                "it unpacks to more than the limit of {} plus {MOST_EXPANSION} times its size; if it is sound, gunzip it first",
                size(FREE_EXPANSION)
            )));
        }
        Ok(length)
    }
}
