//! ParaProf's packed profiles, in version 2.

use super::{by_thread, check_density, counts, measured, user_values};
use crate::trial::by_id;
use crate::{Event, PPK_MAGIC, ThreadId, Trial};
use flate2::{Compression, write::GzEncoder};
use indexmap::IndexSet;
use proftune_base::memory;
use std::io::{self, BufWriter, Write};

struct Stream<W>(W);

fn too_large(what: String) -> io::Error {
    io::Error::other(format!("a .ppk file cannot hold {what}; the other formats can"))
}

impl<W: Write> Stream<W> {
    fn integer(&mut self, number: usize) -> io::Result<()> {
        let number = i32::try_from(number).map_err(|_| too_large(format!("the number {number}")))?;
        self.0.write_all(&number.to_be_bytes())
    }

    fn reals(&mut self, numbers: &[f64]) -> io::Result<()> {
        numbers.iter().try_for_each(|number| self.0.write_all(&number.to_be_bytes()))
    }

    fn string(&mut self, text: &str) -> io::Result<()> {
        let bytes = cesu8::to_java_cesu8(text);
        let length = u16::try_from(bytes.len())
            .map_err(|_| too_large(format!("text over 65,535 bytes, as in \"{text:.40}…\"")))?;
        self.0.write_all(&length.to_be_bytes())?;
        self.0.write_all(&bytes)
    }

    fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T) -> io::Result<()>,
    ) -> io::Result<()> {
        let items = memory::collect(items);
        self.integer(items.len())?;
        items.into_iter().try_for_each(|item| write(self, item))
    }

    fn thread(&mut self, id: &ThreadId) -> io::Result<()> {
        [id.node, id.context, id.thread].into_iter().try_for_each(|number| self.integer(number as usize))
    }

    fn metadata(&mut self, trial: &Trial, thread: Option<usize>) -> io::Result<()> {
        self.list(trial.metadata(thread), |stream, (key, value)| stream.string(key).and_then(|()| stream.string(value)))
    }

    fn header(&mut self, trial: &Trial) -> io::Result<()> {
        let (version, oldest_reader, reserved_bytes) = (2, 1, 0);
        let mut header = Stream(memory::Buffer::default());
        header.integer(reserved_bytes)?;
        header.metadata(trial, None)?;
        header.list(trial.threads().iter().enumerate(), |header, (thread, id)| {
            header.thread(id).and_then(|()| header.metadata(trial, Some(thread)))
        })?;
        self.0.write_all(PPK_MAGIC)?;
        [version, oldest_reader, header.0.0.len()].into_iter().try_for_each(|number| self.integer(number))?;
        self.0.write_all(&header.0.0)
    }

    fn names(&mut self, trial: &Trial) -> io::Result<()> {
        let groups: IndexSet<_> = trial.events().iter().flat_map(Event::groups).collect();
        self.list(trial.metrics(), |stream, metric| stream.string(metric))?;
        self.list(&groups, |stream, group| stream.string(group))?;
        self.list(by_id(trial.events()), |stream, event| {
            stream.string(event.name())?;
            stream.list(event.groups().iter().filter_map(|group| groups.get_index_of(group)), Self::integer)
        })?;
        self.list(by_id(trial.user_events()), |stream, event| stream.string(event.name()))
    }
}

pub fn write(trial: &Trial, file: &mut dyn Write) -> io::Result<()> {
    let (timers, user_events) = (by_thread(trial, trial.events()), by_thread(trial, trial.user_events()));
    check_density(trial, &timers)?;
    let mut stream = Stream(BufWriter::new(GzEncoder::new(file, Compression::default())));
    stream.header(trial)?;
    stream.names(trial)?;
    stream.list(trial.threads().iter().enumerate(), |stream, (thread, id)| {
        stream.thread(id)?;
        stream.list(&timers[thread], |stream, event| {
            stream.integer(event.id())?;
            stream.reals(&counts(event, thread))?;
            (0..trial.metrics().len()).try_for_each(|metric| stream.reals(&measured(trial, event, thread, metric)))
        })?;
        stream.list(&user_events[thread], |stream, event| {
            let [count, max, min, mean, squares] = user_values(event, thread);
            if f64::from(count as i32) != count {
                return Err(too_large(format!("the count {count} of {:?}", event.name())));
            }
            stream.integer(event.id())?;
            stream.0.write_all(&(count as i32).to_be_bytes())?;
            stream.reals(&[min, max, mean, squares])
        })
    })?;
    stream.0.into_inner()?.finish().map(drop)
}
