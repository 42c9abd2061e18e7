//! The XML on the second line of a text profile. Most of it is the same on every thread, and is parsed once.

use super::fault::Fault;
use super::markup::Markup;
use crate::metadata::{Draft, Fields};
use memchr::memmem;
use proftune_base::memory;

const START: &[u8] = b"<metadata>";
const END: &[u8] = b"</metadata>";
const END_OF_ATTRIBUTE: &[u8] = b"</attribute>";

/// Some XML, and what it says.
#[derive(Default)]
struct Piece {
    xml: Vec<u8>,
    fields: Fields,
    metric: Option<String>,
}

impl Piece {
    fn parse(&mut self, xml: &[u8], metadata: &mut Draft) -> Result<(), Fault> {
        memory::claim(6 * xml.len());
        *self = Piece::default();
        Markup::new(xml).attributes(|key, value| match key {
            "Metric Name" if !value.is_empty() => self.metric = Some(value.into()),
            _ => self.fields.push(metadata.intern(key, value)),
        })?;
        self.xml = xml.into();
        Ok(())
    }
}

/// The attributes of the file read last.
#[derive(Default)]
pub struct Attributes(Vec<Piece>);

impl Attributes {
    /// `xml` begins with `<metadata>`. What comes before a fault is kept.
    pub fn read(&mut self, xml: &[u8], thread: u32, metric: &mut String, metadata: &mut Draft) -> Result<(), Fault> {
        let mut rest = &xml[START.len()..memmem::rfind(xml, END).unwrap_or(xml.len())];
        // An end tag within CDATA is only text, so such XML is taken as one piece.
        let can_split = memmem::find(rest, b"<![CDATA[").is_none();
        for place in 0.. {
            if rest.is_empty() {
                break;
            }
            memory::lengthen(&mut self.0, place + 1);
            let (piece, mut result) = (&mut self.0[place], Ok(()));
            if !(can_split && piece.xml.ends_with(END_OF_ATTRIBUTE) && rest.starts_with(&piece.xml)) {
                let end = memmem::find(rest, END_OF_ATTRIBUTE).filter(|_| can_split);
                result = piece.parse(&rest[..end.map_or(rest.len(), |end| end + END_OF_ATTRIBUTE.len())], metadata);
            }
            memory::reserve(metadata.of(Some(thread)), piece.fields.len());
            metadata.of(Some(thread)).extend(&piece.fields);
            piece.metric.iter().for_each(|name| metric.clone_from(name));
            result?;
            rest = &rest[piece.xml.len()..];
        }
        Ok(())
    }
}
