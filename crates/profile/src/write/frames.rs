//! A frame of a call path, for the viewers that keep a name apart from its place.

use crate::{Trial, name};

pub struct Frame<'a> {
    pub name: String,
    /// This and the rest are empty or 0 where they are not known.
    pub file: &'a str,
    pub line: u32,
    pub module: &'a str,
}

impl<'a> Frame<'a> {
    pub fn of(trial: &'a Trial, frame: &'a str) -> Self {
        let (name, location) = match name::split_location(frame) {
            Some((before, location, after)) => (format!("{before}{after}"), location),
            None => (frame.into(), Default::default()),
        };
        match trial.event(frame).and_then(|event| event.source.as_deref()) {
            Some(source) => Frame { name, file: &source.file, line: source.line, module: &source.module },
            None => Frame { name, file: location.file, line: location.line, module: "" },
        }
    }
}
