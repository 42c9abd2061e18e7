//! HPCToolkit's database, version 4: the calling contexts in `meta.db`, and each thread's values in `profile.db`.
//!
//! The offsets are those of the `FORMATS.md` in each database. Loops, lines and instructions count to their function.

use super::bytes::Bytes;
use super::fault::{CUT_SHORT, Fault};
use super::input::Input;
use super::table_units::split_last_word;
use super::tree::{CallTree, Owner, ROOT, Routine, TIME};
use crate::{OVERALL_GROUP, ThreadId};
use proftune_base::memory;
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::path::Path;

pub const META: &[u8] = b"HPCTOOLKITmeta";
pub const VALUES: &[u8] = b"HPCTOOLKITprof";
const VERSION: u64 = 4;
/// The scope whose values are inclusive.
const EXECUTION: u64 = 2;
/// A context's size before its flexible part.
const CONTEXT: u64 = 0x20;
const CLOCKS: [&str; 2] = ["CPUTIME", "REALTIME"];

#[derive(Clone, Copy)]
struct Database<'a>(Bytes<'a>);

impl<'a> Database<'a> {
    fn new(bytes: &'a [u8], magic: &[u8], footer: &[u8]) -> Result<Self, Fault> {
        match Bytes(bytes).number(0x0e, 1)? {
            _ if !bytes.starts_with(magic) => Err(Fault::whole("it is not a file of HPCToolkit's")),
            VERSION if bytes.ends_with(footer) => Ok(Database(Bytes(bytes))),
            VERSION => Err(Fault::whole(CUT_SHORT)),
            other => Err(Fault::whole(format!("it is of HPCToolkit's version {other}, and only {VERSION} is read"))),
        }
    }

    /// What the pointer at this place in a structure leads to, unless it is null.
    fn follow(self, structure: Bytes, at: u64) -> Result<Option<Bytes<'a>>, Fault> {
        Some(structure.number(at, 8)?).filter(|&pointer| pointer != 0).map(|pointer| self.0.from(pointer)).transpose()
    }

    fn text(self, structure: Option<Bytes>, at: u64) -> Result<Cow<'a, str>, Fault> {
        let target = structure.map(|structure| self.follow(structure, at)).transpose()?.flatten();
        Ok(target.map(|target| Bytes(&target.0[..target.0.len().min(1 << 16)]).text()).unwrap_or_default())
    }

    fn section(self, index: u64) -> Result<Bytes<'a>, Fault> {
        self.0.from(self.0.number(0x18 + 0x10 * index, 8)?)
    }

    /// By the id of its inclusive values: each metric's number and scale.
    fn metrics(self, tree: &mut CallTree) -> Result<FxHashMap<u64, (u16, f64)>, Fault> {
        let (section, mut metrics, mut has_clock) = (self.section(2)?, FxHashMap::default(), false);
        for metric in self.0.array(section.number(0, 8)?, section.number(8, 4)?, section.number(0x0c, 1)?)? {
            let name = self.text(Some(metric), 0)?;
            let (stem, unit) = if name.ends_with(')') { split_last_word(&name) } else { (&*name, "") };
            let is_clock = CLOCKS.contains(&stem) && !std::mem::replace(&mut has_clock, true);
            let name = if is_clock { TIME } else { name.trim_start_matches("perf::") };
            let count = metric.number(0x18, 2)?.min(16);
            for scoped in self.0.array(metric.number(8, 8)?, count, section.number(0x0d, 1)?)? {
                if self.0.from(scoped.number(0, 8)?)?.number(8, 1)? == EXECUTION {
                    metrics.insert(scoped.number(8, 2)?, tree.metric_in(name, unit)?);
                }
            }
        }
        Ok(metrics)
    }

    fn function(self, function: Bytes) -> Result<Routine, Fault> {
        let (name, module) = (self.text(Some(function), 0)?, self.text(self.follow(function, 8)?, 8)?);
        // Without debug information, a function's name ends with its library's, which also stands for its file.
        let library = format!("[{}]", module.rsplit('/').next().unwrap_or_default());
        let file = Some(self.text(self.follow(function, 0x18)?, 8)?).filter(|file| *file != library);
        let routine = match name.strip_suffix(&library).unwrap_or(&name) {
            "" => Routine::unnamed_in(&module),
            name => Routine::named(name).in_module(&module),
        };
        Ok(routine.at(&file.unwrap_or_default(), function.number(0x20, 4)? as u32))
    }

    /// The routine that a context enters, unless it is only a part of its parent.
    fn callee(
        self,
        context: Bytes,
        known: &mut FxHashMap<u64, u32>,
        tree: &mut CallTree,
    ) -> Result<Option<u32>, Fault> {
        let [flags, relation, lexical_type] = [0x14, 0x15, 0x16].map(|at| context.number(at, 1));
        let (flags, is_call) = (flags?, relation? != 0 || lexical_type? == 0);
        if !is_call {
            return Ok(None);
        }
        if flags & 1 == 0 {
            let module = if flags & 4 == 0 { None } else { self.follow(context, CONTEXT + 8 * (flags & 2))? };
            return Ok(Some(tree.routine(Routine::unnamed_in(&self.text(module, 8)?))));
        }
        let pointer = context.number(CONTEXT, 8)?;
        if let std::collections::hash_map::Entry::Vacant(entry) = known.entry(pointer) {
            entry.insert(tree.routine(self.function(self.0.from(pointer)?)?));
        }
        Ok(Some(known[&pointer]))
    }

    /// By its id: the node of each context that enters a routine.
    fn contexts(self, tree: &mut CallTree) -> Result<FxHashMap<u64, u32>, Fault> {
        let (section, mut nodes, mut functions) = (self.section(3)?, FxHashMap::default(), FxHashMap::default());
        let children = |context: Bytes| self.0.part(context.number(8, 8)?, context.number(0, 8)?);
        let mut pending = Vec::new();
        for entry in self.0.array(section.number(0, 8)?, section.number(8, 2)?, section.number(0x0a, 1)?)? {
            let name = format!("<{}>", self.text(Some(entry), 0x18)?);
            let routine = tree.routine(Routine::named(&name).in_groups(&[OVERALL_GROUP]));
            let node = tree.call(ROOT, routine);
            nodes.insert(entry.number(0x10, 4)?, node);
            pending.push((node, children(entry)?));
        }
        let mut room = self.0.0.len() as u64 / CONTEXT;
        while let Some((caller, mut siblings)) = pending.pop() {
            while !siblings.0.is_empty() {
                room = room.checked_sub(1).ok_or_else(|| Fault::whole("it is damaged: its contexts form a loop"))?;
                let context = siblings.take(CONTEXT + 8 * siblings.number(0x17, 1)?)?;
                let node = self.callee(context, &mut functions, tree)?.map(|routine| tree.call(caller, routine));
                memory::claim(64);
                nodes.extend(node.map(|node| context.number(0x10, 4).map(|id| (id, node))).transpose()?);
                memory::push(&mut pending, (node.unwrap_or(caller), children(context)?));
            }
        }
        Ok(nodes)
    }
}

/// Which thread a profile is of.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Identity {
    rank: Option<u32>,
    /// The ids of its GPU, context and stream, if it is a GPU's.
    stream: Vec<u64>,
    thread: u64,
    host: Option<u64>,
}

fn identity(tuple: Bytes, kinds: &[Cow<str>]) -> Result<Identity, Fault> {
    let mut identity = Identity::default();
    for id in tuple.array(8, tuple.number(0, 2)?.min(16), 0x10)? {
        let number = id.number(4, 4)?;
        match kinds.get(id.number(0, 1)? as usize).map_or("", |kind| kind) {
            "NODE" => identity.host = Some(id.number(8, 8)?),
            "RANK" => identity.rank = Some(number as u32),
            "THREAD" => identity.thread = number,
            kind if kind.starts_with("GPU") => identity.stream.push(number),
            _ => {}
        }
    }
    Ok(identity)
}

pub fn parse(meta: &[u8], values: &[u8], tree: &mut CallTree) -> Result<(), Fault> {
    let meta = Database::new(meta, META, b"_meta.db")?;
    tree.set("Title", meta.text(Some(meta.section(0)?), 0)?);
    let names = meta.section(1)?;
    let kinds = meta.0.array(names.number(0, 8)?, names.number(8, 1)?, 8)?.map(|kind| meta.text(Some(kind), 0));
    let (kinds, metrics, nodes) = (kinds.collect::<Result<Vec<_>, _>>()?, meta.metrics(tree)?, meta.contexts(tree)?);
    let mut read_values = || {
        let values = Database::new(values, VALUES, b"_prof.db")?;
        let (section, mut threads) = (values.section(0)?, Vec::new());
        for profile in values.0.array(section.number(0, 8)?, section.number(8, 4)?, section.number(0x0c, 1)?)? {
            let is_summary = profile.number(0x28, 4)? & 1 != 0;
            if let Some(tuple) = values.follow(profile, 0x20)?.filter(|_| !is_summary) {
                memory::push(&mut threads, (identity(tuple, &kinds)?, profile));
            }
        }
        threads.sort_by(|a, b| a.0.cmp(&b.0));
        let (mut counts, mut room) = (FxHashMap::default(), values.0.0.len());
        for (identity, profile) in threads {
            let node = identity.rank.unwrap_or(0);
            let thread = *counts.entry(node).and_modify(|count| *count += 1).or_insert(0);
            let owner = Owner::Numbered(ThreadId { node, context: 0, thread });
            tree.thread(owner).set("Hostname", identity.host.map(|host| format!("host {host:x}")).unwrap_or_default());
            let (count, mut start) = (profile.number(0, 8)?, 0);
            let cells = values.0.part(profile.number(8, 8)?, count.saturating_mul(10))?;
            let contexts = values.0.array(profile.number(0x18, 8)?, profile.number(0x10, 4)?, 12)?;
            let size = cells.0.len() + 12 * profile.number(0x10, 4)? as usize;
            room = room.checked_sub(size).ok_or_else(|| Fault::whole("it is damaged: its profiles overlap"))?;
            let ends = contexts.clone().skip(1).map(|next| next.number(4, 8)).chain([Ok(count)]);
            for (context, end) in contexts.zip(ends) {
                let end = end?;
                let own = cells.array(10 * start, end.wrapping_sub(start), 10)?;
                start = end;
                let Some(&node) = nodes.get(&context.number(0, 4)?) else { continue };
                for cell in own {
                    if let Some(&(metric, scale)) = metrics.get(&cell.number(0, 2)?) {
                        tree.add_inclusive(owner, node, metric, f64::from_bits(cell.number(2, 8)?) * scale);
                    }
                }
            }
        }
        Ok(())
    };
    read_values().map_err(|fault: Fault| Fault::whole(format!("the profile.db beside it cannot be read: {fault}")))
}

pub fn read(input: Input, path: &Path, tree: &mut CallTree) -> Result<(), Fault> {
    let values = Input::open(&path.with_file_name("profile.db"), input.watch()).and_then(Input::whole);
    let values = values.map_err(|fault| Fault::whole(format!("the profile.db beside it cannot be read: {fault}")))?;
    parse(&input.whole()?, &values, tree)
}
