//! ParaProf's packed profiles. Every count in one is only a promise: items are read until the bytes run out.

use super::fault::{Fault, text};
use super::input::Input;
use crate::{PPK_MAGIC, ThreadId, TrialBuilder, name};
use proftune_base::memory;
use rustc_hash::FxHashMap;
use std::io::{self, BufReader, Read};

const NEWEST_VERSION: i32 = 2;
/// An item takes many times its bytes in memory, and zeros are valid items.
const LONGEST_LIST: usize = 1 << 22;

type Fields = Vec<(String, String)>;

struct Stream<'a>(BufReader<Input<'a>>);

impl Stream<'_> {
    fn bytes<const N: usize>(&mut self) -> Result<[u8; N], Fault> {
        let mut bytes = [0; N];
        self.0.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    fn integer(&mut self) -> Result<i32, Fault> {
        self.bytes().map(i32::from_be_bytes)
    }

    fn natural(&mut self, what: &str) -> Result<u32, Fault> {
        let number = self.integer()?;
        number.try_into().map_err(|_| Fault::whole(format!("the packed profile is damaged: {what} is {number}")))
    }

    fn real(&mut self) -> Result<f64, Fault> {
        self.bytes().map(f64::from_be_bytes)
    }

    fn string(&mut self) -> Result<String, Fault> {
        let mut bytes = vec![0; u16::from_be_bytes(self.bytes()?).into()];
        memory::claim(32 + bytes.len());
        self.0.read_exact(&mut bytes)?;
        Ok(cesu8::from_java_cesu8(&bytes).unwrap_or_else(|_| text(&bytes)).trim().into())
    }

    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T, Fault>) -> Result<Vec<T>, Fault> {
        let mut items = Vec::new();
        for _ in 0..self.natural("a count")? {
            if items.len() == LONGEST_LIST {
                return Err(Fault::whole(format!("a list in it is over the limit of {LONGEST_LIST} items")));
            }
            memory::push(&mut items, item(self)?);
        }
        Ok(items)
    }

    fn one_of<'t, T>(&mut self, items: &'t [T], what: &str) -> Result<&'t T, Fault> {
        let (index, count) = (self.natural("an index")?, items.len());
        let damaged =
            || Fault::whole(format!("the packed profile is damaged: it refers to {what} {index}, of {count}"));
        items.get(index as usize).ok_or_else(damaged)
    }

    fn skip_block(&mut self) -> Result<(), Fault> {
        let length = self.natural("a length")?.into();
        io::copy(&mut self.0.by_ref().take(length), &mut io::sink())?;
        Ok(())
    }

    fn thread(&mut self) -> Result<ThreadId, Fault> {
        let mut number = || self.natural("a thread's number");
        Ok(ThreadId { node: number()?, context: number()?, thread: number()? })
    }

    fn fields(&mut self) -> Result<Fields, Fault> {
        self.list(|stream| Ok((stream.string()?, stream.string()?)))
    }

    /// Gives the threads' metadata.
    fn header(&mut self, builder: &mut TrialBuilder) -> Result<FxHashMap<ThreadId, Fields>, Fault> {
        self.bytes::<{ PPK_MAGIC.len() }>()?;
        let (version, oldest_reader) = (self.integer()?, self.integer()?);
        if oldest_reader > NEWEST_VERSION {
            let message = format!("it is a packed profile of version {version}; proftune reads up to {NEWEST_VERSION}");
            return Err(Fault::whole(message));
        }
        if version < 2 {
            return self.skip_block().map(|()| FxHashMap::default());
        }
        self.integer()?;
        self.skip_block()?;
        self.fields()?.iter().for_each(|(key, value)| builder.put_metadata(None, key, value));
        let of_threads = self.list(|stream| Ok((stream.thread()?, stream.fields()?)))?;
        memory::claim(3 * size_of_val(&of_threads[..]));
        Ok(of_threads.into_iter().collect())
    }
}

pub fn read(input: Input, builder: &mut TrialBuilder) -> Result<(), Fault> {
    let mut stream = Stream(BufReader::with_capacity(1 << 16, input));
    let mut metadata = stream.header(builder)?;
    let metrics = stream.list(|stream| Ok(builder.metrics.intern(&stream.string()?)))?;
    let groups = stream.list(Stream::string)?;
    let events = stream.list(|stream| {
        let number = builder.events.intern(&stream.string()?);
        let joined = stream.list(|stream| stream.one_of(&groups, "group"))?;
        let joined: std::collections::BTreeSet<_> = joined.into_iter().map(String::as_str).collect();
        builder.events.at(number).join(&Vec::from_iter(joined).join("|"));
        Ok(number)
    })?;
    let user_events = stream.list(|stream| Ok(builder.user_events.intern(&name::collapsed(&stream.string()?))))?;
    let width = 2 + 2 * metrics.len();
    for _ in 0..stream.natural("a count")? {
        let (id, mut numbers) = (stream.thread()?, Vec::new());
        let timers = stream.list(|stream| {
            let event = stream.one_of(&events, "event")?;
            (0..width).try_for_each(|_| stream.real().map(|number| memory::push(&mut numbers, number))).map(|()| *event)
        })?;
        let atomics = stream.list(|stream| {
            let (event, count) = (*stream.one_of(&user_events, "user event")?, stream.integer()?.into());
            let (min, max) = (stream.real()?, stream.real()?);
            Ok((event, [count, max, min, stream.real()?, stream.real()?]))
        })?;
        let thread = builder.thread(id);
        for (event, row) in timers.into_iter().zip(numbers.chunks_exact(width)) {
            builder.events.at(event).put_timer(thread, &metrics, row);
        }
        atomics.into_iter().for_each(|(event, values)| builder.user_events.at(event).put_user_event(thread, values));
        metadata.remove(&id).iter().flatten().for_each(|(key, value)| builder.put_metadata(Some(id), key, value));
    }
    // Reading to the end checks gzip's checksum.
    io::copy(&mut stream.0, &mut io::sink())?;
    Ok(())
}
