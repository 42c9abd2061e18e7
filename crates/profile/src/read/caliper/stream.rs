//! Caliper's own `.cali` text: a tree of attributes' values, and records that refer to its nodes.

use super::{Context, Records};
use crate::read::fault::{Fault, number, quoted};
use crate::read::input::Input;
use crate::read::tree::CallTree;
use proftune_base::memory;
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::path::Path;
use std::rc::Rc;

/// The ids below this are defined by Caliper itself. These two name an attribute and give its properties.
const FIRST_ID: u64 = 12;
const NAME: u64 = 8;
const PROPERTIES: u64 = 10;
const HIDDEN: u32 = 128;
const NESTED: u32 = 256;
pub const SAMPLED_LINE: &str = "sourceloc#cali.sampler.pc";

pub fn recognises(head: &[u8]) -> bool {
    head.trim_ascii_start().starts_with(b"__rec=")
}

#[derive(Clone)]
struct Node {
    attribute: u64,
    data: Rc<str>,
    parent: Option<u64>,
    /// The rest is gathered from it and the nodes above it.
    context: Context,
    line: Rc<str>,
    properties: u32,
    unit: Rc<str>,
}

/// The lists of one line, such as `ref=28=30`, by their keys.
#[derive(Default)]
struct Line<'a>([Vec<Cow<'a, str>>; 6]);

const KEYS: [&str; 6] = ["__rec", "id", "attr", "data", "parent", "ref"];

impl<'a> Line<'a> {
    fn parse(text: &'a str) -> Self {
        let (mut line, mut key, mut start, mut is_escaped) = (Line::default(), None, 0, false);
        for (at, byte) in text.bytes().chain([b',']).enumerate() {
            if std::mem::take(&mut is_escaped) && at < text.len() || !matches!(byte, b'\\' | b'=' | b',') {
                continue;
            }
            is_escaped = byte == b'\\';
            if !is_escaped {
                let word = &text[std::mem::replace(&mut start, at + 1)..at];
                match key {
                    None => key = Some(KEYS.iter().position(|&key| key == word)),
                    Some(list) => list.into_iter().for_each(|list| memory::push(&mut line.0[list], unescaped(word))),
                }
                key = key.filter(|_| byte == b'=');
            }
        }
        line
    }
}

fn unescaped(word: &str) -> Cow<'_, str> {
    if !word.contains('\\') {
        return word.into();
    }
    let mut characters = word.chars();
    let mut next = || match characters.next()? {
        '\\' => characters.next().map(|escaped| if escaped == 'n' { ' ' } else { escaped }),
        plain => Some(plain),
    };
    std::iter::from_fn(&mut next).collect()
}

fn id(word: &str) -> Result<u64, String> {
    word.parse().map_err(|_| format!("expected a node's id, and found {}; is the file cut short?", quoted(word)))
}

#[derive(Default)]
struct Reader {
    nodes: FxHashMap<u64, Node>,
    records: Records,
}

impl Reader {
    fn node(&self, id: u64) -> Result<&Node, String> {
        self.nodes.get(&id).ok_or_else(|| format!("the node {id} was never defined"))
    }

    fn define(&mut self, line: &Line, tree: &mut CallTree) -> Result<(), String> {
        let [_, own, attribute, data, parent, _] = line.0.each_ref().map(|list| list.first().map(|word| &**word));
        let (own, attribute) = (id(own.unwrap_or_default())?, id(attribute.unwrap_or_default())?);
        let (data, parent) = (Rc::<str>::from(data.unwrap_or_default()), parent.map(id).transpose()?);
        let parent = parent.filter(|&parent| parent >= FIRST_ID);
        let mut node = match parent {
            Some(above) => Node { attribute, data, parent, ..self.node(above)?.clone() },
            None => Node {
                attribute,
                data,
                parent,
                context: Context::EMPTY,
                line: "".into(),
                properties: 0,
                unit: "".into(),
            },
        };
        match attribute {
            PROPERTIES => node.properties = node.data.parse().unwrap_or(0),
            ..FIRST_ID => {}
            _ => match self.node(attribute)? {
                kind if *kind.data == *"attribute.unit" => node.unit = node.data.clone(),
                kind if *kind.data == *SAMPLED_LINE => node.line = node.data.clone(),
                kind if kind.properties & HIDDEN != 0 => {}
                kind => drop(node.context.note(&kind.data, kind.properties & NESTED != 0, &node.data, tree)),
            },
        }
        memory::claim(64 + node.data.len());
        memory::reserve(&mut self.nodes, 1);
        self.nodes.insert(own, node);
        Ok(())
    }

    /// The values that a record holds itself, each with its attribute.
    fn values<'l>(&self, line: &'l Line) -> Result<Vec<(Node, &'l str)>, String> {
        let [_, _, attributes, data, ..] = &line.0;
        if attributes.len() != data.len() {
            return Err(format!(
                "it has {} attributes and {} values; is the file cut short?",
                attributes.len(),
                data.len()
            ));
        }
        let value = |(attribute, value): (&Cow<str>, &'l Cow<str>)| Ok((self.node(id(attribute)?)?.clone(), &**value));
        let values = attributes.iter().zip(data).map(value).collect::<Result<Vec<_>, String>>()?;
        Ok(values.into_iter().filter(|(kind, _)| kind.attribute == NAME && kind.properties & HIDDEN == 0).collect())
    }

    fn record(&mut self, line: &Line, tree: &mut CallTree) -> Result<(), String> {
        let (mut context, mut sampled, mut numbers) = (Context::EMPTY, Rc::from(""), Vec::new());
        for reference in &line.0[5] {
            let node = self.node(id(reference)?)?;
            context = context.with(node.context);
            sampled = if node.line.is_empty() { sampled } else { node.line.clone() };
        }
        for (kind, value) in self.values(line)? {
            if *kind.data == *SAMPLED_LINE {
                sampled = value.into();
            } else if !context.note(&kind.data, kind.properties & NESTED != 0, value, tree) {
                numbers
                    .extend(number(value.as_bytes()).map(|value| (self.records.column(&kind.data, &kind.unit), value)));
            }
        }
        self.records.add(context, &sampled, &numbers, tree);
        Ok(())
    }

    fn globals(&mut self, line: &Line) -> Result<(), String> {
        for reference in &line.0[5] {
            // Each node is taken once, so that many references to one long chain cost no more than the chain.
            let mut next = Some(id(reference)?);
            while let Some(id) = next {
                let Node { attribute, data, .. } = self.node(id)?.clone();
                next = self.nodes.get_mut(&id).and_then(|node| node.parent.take());
                if let Some(kind) = self.nodes.get(&attribute) {
                    self.records.globals.entry(kind.data.to_string()).or_insert_with(|| data.to_string());
                }
            }
        }
        let values = self.values(line)?;
        self.records.globals.extend(values.into_iter().map(|(kind, value)| (kind.data.to_string(), value.into())));
        Ok(())
    }
}

pub fn read(input: Input, _: &Path, tree: &mut CallTree) -> Result<(), Fault> {
    let mut reader = Reader::default();
    let result = input.each_line(|text| {
        let line = Line::parse(text.trim());
        match line.0[0].first().map(|kind| &**kind) {
            Some("node") => reader.define(&line, tree),
            Some("ctx") => reader.record(&line, tree),
            Some("globals") => reader.globals(&line),
            _ if text.trim().is_empty() => Ok(()),
            _ => Err(format!("{} is not a record of Caliper's; is the file cut short?", quoted(text))),
        }
    });
    reader.records.finish(tree).and(result)
}
