//! Walks TAU's XML one element at a time. It has many roots, and can hold bytes that XML forbids.

use super::fault::{CUT_SHORT, Fault, text};
use super::input::Item;
use quick_xml::errors::Error as XmlError;
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesStart, Event};
use std::io::{self, BufRead, Read};

const MOST_DEPTH: usize = 64;

/// Serves its source a line at a time, as UTF-8 with spaces for control bytes.
struct CleanLines<R> {
    source: R,
    line: Vec<u8>,
    served: usize,
    number: u64,
}

impl<R: BufRead> BufRead for CleanLines<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.served == self.line.len() {
            self.line.clear();
            self.served = 0;
            self.number += u64::from(self.source.read_until(b'\n', &mut self.line)? > 0);
            for byte in &mut self.line {
                *byte = if *byte < b' ' && !matches!(*byte, b'\t' | b'\n' | b'\r') { b' ' } else { *byte };
            }
            if let std::borrow::Cow::Owned(escaped) = text(&self.line) {
                self.line = escaped.into();
            }
        }
        Ok(&self.line[self.served..])
    }

    fn consume(&mut self, length: usize) {
        self.served += length;
    }
}

impl<R: BufRead> Read for CleanLines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?.read(buffer).inspect(|&length| self.consume(length))
    }
}

pub struct Tag(BytesStart<'static>);

impl Tag {
    pub fn is(&self, name: &str) -> bool {
        self.0.name().into_inner().eq_ignore_ascii_case(name)
    }

    pub fn get(&self, key: &str) -> Option<String> {
        Some(self.0.try_get_attribute(key).ok()??.value.trim().into())
    }
}

pub struct Markup<R> {
    reader: quick_xml::Reader<CleanLines<R>>,
    buffer: Vec<u8>,
    depth: usize,
    element: Option<Item>,
}

impl<R: BufRead> Markup<R> {
    pub fn new(source: R) -> Self {
        let mut reader = quick_xml::Reader::from_reader(CleanLines { source, line: Vec::new(), served: 0, number: 0 });
        let config = reader.config_mut();
        (config.expand_empty_elements, config.allow_dangling_amp) = (true, true);
        Markup { reader, buffer: Vec::new(), depth: 0, element: None }
    }

    /// For a source that is not in memory already.
    pub fn limited(source: R, element: Item) -> Self {
        Markup { element: Some(element), ..Self::new(source) }
    }

    pub fn line(&self) -> u64 {
        self.reader.get_ref().number
    }

    pub fn fault(&self, message: impl Into<String>) -> Fault {
        Fault::at(self.line(), message)
    }

    /// Goes on to the next start tag, which it gives, or end tag. The text on the way is added to `text`.
    fn advance(&mut self, mut text: Option<&mut String>) -> Result<Option<Tag>, Fault> {
        let mut keep = |piece: &str| text.iter_mut().for_each(|text| text.push_str(piece));
        loop {
            self.buffer.clear();
            match self.reader.read_event_into(&mut self.buffer) {
                Ok(Event::Start(_)) if self.depth == MOST_DEPTH => {
                    return Err(self.fault(format!("elements are nested past the limit of {MOST_DEPTH}")));
                }
                Ok(Event::Start(tag)) => {
                    self.depth += 1;
                    return Ok(Some(Tag(tag.into_owned())));
                }
                Ok(Event::End(_)) => {
                    self.depth = self.depth.saturating_sub(1);
                    return Ok(None);
                }
                Ok(Event::Text(piece)) => keep(&piece),
                Ok(Event::CData(piece)) => keep(&piece),
                Ok(Event::GeneralRef(name)) => match (name.resolve_char_ref(), resolve_xml_entity(&name)) {
                    (Ok(Some(character)), _) => keep(character.encode_utf8(&mut [0; 4])),
                    (_, Some(entity)) => keep(entity),
                    _ => keep(&format!("&{};", &*name)),
                },
                Ok(Event::Eof) if self.depth == 0 => return Ok(None),
                Ok(Event::Eof) => return Err(self.fault(CUT_SHORT)),
                Ok(_) => {}
                Err(error) => return Err(self.explain(error)),
            }
        }
    }

    fn explain(&mut self, error: XmlError) -> Fault {
        let is_at_end = self.reader.get_mut().fill_buf().is_ok_and(<[u8]>::is_empty);
        match error {
            XmlError::Io(error) => match std::sync::Arc::into_inner(error).map(Fault::from) {
                Some(Fault::Format { message, .. }) => self.fault(message),
                other => other.unwrap_or(self.fault("it cannot be read")),
            },
            XmlError::Syntax(_) if is_at_end => self.fault(CUT_SHORT),
            error => self.fault(error.to_string().chars().take(200).collect::<String>()),
        }
    }

    /// Enters the current element's next child, or leaves the element and gives `None`.
    pub fn child(&mut self) -> Result<Option<Tag>, Fault> {
        self.element.iter().for_each(Item::begin);
        self.advance(None)
    }

    fn leave(&mut self, mut text: Option<&mut String>) -> Result<(), Fault> {
        let depth = self.depth;
        while self.depth >= depth.max(1) {
            self.advance(text.as_deref_mut())?;
        }
        Ok(())
    }

    pub fn skip(&mut self) -> Result<(), Fault> {
        self.leave(None)
    }

    /// Leaves the current element, and puts the rest of its text in `text`.
    pub fn text(&mut self, text: &mut String) -> Result<(), Fault> {
        text.clear();
        self.leave(Some(text))
    }

    /// Leaves the current element, and puts the text of its children called `names` in `texts`.
    pub fn fields<const N: usize>(&mut self, names: [&str; N], texts: &mut [String; N]) -> Result<(), Fault> {
        texts.iter_mut().for_each(String::clear);
        while let Some(tag) = self.child()? {
            match names.iter().position(|name| tag.is(name)) {
                Some(place) => self.text(&mut texts[place])?,
                None => self.skip()?,
            }
        }
        Ok(())
    }

    /// The contents of `<metadata>`. A field recorded within a timer has that timer and the call in its key.
    pub fn attributes(&mut self, mut put: impl FnMut(&str, &str)) -> Result<(), Fault> {
        let mut texts = Default::default();
        while self.child()?.is_some() {
            self.fields(["name", "value", "timer_context", "call_number"], &mut texts)?;
            match texts.each_ref().map(|text| text.trim()) {
                ["", ..] => {}
                [name, value, "", _] => put(name, value),
                [name, value, timer, call] => put(&format!("{timer} : {call} : {name}"), value),
            }
        }
        Ok(())
    }
}
