//! Reads a spool, the raw form in which the recorder leaves a process's trace.

use super::Error;
use super::distill::RecordSource;
use proftune_wire::codec::Cursor;
use proftune_wire::record::{Control, Record, SPOOL_MAGIC, SpoolCodec, VERSION, WINDOW};
use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// Generations of forked processes that a cache can be handed down.
const DEEPEST_INHERITANCE: u32 = 64;

pub struct Reader {
    path: PathBuf,
    file: std::io::Take<File>,
    window: Vec<u8>,
    position: usize,
    codec: SpoolCodec,
    current: u32,
    /// For a parent's spool: the one cache that the child takes from it.
    only: Option<u32>,
    generation: u32,
    has_inherited: bool,
    parent: Option<Box<Reader>>,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self, Error> {
        Self::open_part(path, u64::MAX, None, 0)
    }

    fn open_part(path: &Path, length: u64, only: Option<u32>, generation: u32) -> Result<Self, Error> {
        let file = File::open(path).map_err(|source| Error::io(path, source))?.take(length);
        let (window, codec) = (Vec::with_capacity(WINDOW), SpoolCodec::new(VERSION));
        let mut reader = Reader {
            path: path.into(),
            file,
            window,
            position: 0,
            codec,
            current: 0,
            only,
            generation,
            has_inherited: false,
            parent: None,
        };
        reader.next_window()?;
        if let Some(&[version, ..]) = reader.window.strip_prefix(SPOOL_MAGIC) {
            (reader.position, reader.codec) = (SPOOL_MAGIC.len() + 1, SpoolCodec::new(version));
        }
        Ok(reader)
    }

    fn next_window(&mut self) -> Result<bool, Error> {
        self.window.clear();
        self.position = 0;
        let read = self.file.by_ref().take(WINDOW as u64).read_to_end(&mut self.window);
        Ok(read.map_err(|source| Error::io(&self.path, source))? > 0)
    }

    fn damaged(&self) -> Error {
        Error::format(&self.path, "the recording is damaged".into())
    }

    #[inline]
    fn next_own(&mut self) -> Result<Option<Record>, Error> {
        while self.window.get(self.position).is_none_or(|&tag| tag == 0) {
            if !self.next_window()? {
                return Ok(None);
            }
        }
        let mut input = Cursor(&self.window[self.position..]);
        let record = self.codec.decode(&mut input);
        self.position = self.window.len() - input.0.len();
        record.map(Some).ok_or_else(|| self.damaged())
    }

    #[cold]
    fn inherit(&mut self, spool: &[u8], length: u64) -> Result<(), Error> {
        // A cache is inherited once. Allowing more would let the work double with each generation.
        let is_repeated = std::mem::replace(&mut self.has_inherited, true) && self.only.is_some();
        if is_repeated || spool.contains(&b'/') || self.generation >= DEEPEST_INHERITANCE {
            return Err(self.damaged());
        }
        let path = self.path.with_file_name(OsStr::from_bytes(spool));
        self.parent = Some(Box::new(Reader::open_part(&path, length, Some(self.current), self.generation + 1)?));
        Ok(())
    }
}

impl RecordSource for Reader {
    /// Never gives `Record::Inherit`: the parent's records come in its place, then `Control::Forked`.
    #[inline]
    fn next(&mut self) -> Result<Option<Record>, Error> {
        loop {
            if let Some(parent) = &mut self.parent {
                return Ok(parent.next()?.or_else(|| {
                    self.parent = None;
                    Some(Record::Control(Control::Forked))
                }));
            }
            let Some(record) = self.next_own()? else { return Ok(None) };
            if let Record::Control(Control::Switch(cache)) = record {
                self.current = cache;
            }
            match record {
                _ if self.only.is_some_and(|only| only != self.current) => {}
                Record::Inherit { spool, length } => self.inherit(&spool, length)?,
                record => return Ok(Some(record)),
            }
        }
    }
}
