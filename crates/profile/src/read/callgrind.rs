//! The output of Valgrind's callgrind and cachegrind, and of the other tools that write that format.

use super::fault::{CUT_SHORT, Fault, quoted, text};
use super::input::Input;
use super::tree::{CallTree, Owner, ROOT, Routine};
use crate::names::Names;
use proftune_base::memory;
use rustc_hash::FxHashMap;
use std::path::Path;

const UNKNOWN: &str = "???";

pub fn recognises(head: &[u8]) -> bool {
    let head = text(head);
    let mut lines = head.lines().map(str::trim).filter(|line| !line.is_empty()).take(40);
    let is_header = |line: &&str| line.starts_with('#') || line.split_once(':').is_some_and(|(key, _)| key.len() < 12);
    lines.clone().next() == Some("# callgrind format")
        || lines.by_ref().take_while(is_header).any(|line| line.starts_with("events:"))
}

/// Names of one kind. `(7) name` defines one, and `(7)` repeats it.
#[derive(Default)]
struct Dictionary {
    names: Names,
    by_id: FxHashMap<u64, u32>,
}

impl Dictionary {
    fn resolve(&mut self, text: &str) -> Result<u32, String> {
        let compressed = text.strip_prefix('(').and_then(|rest| rest.split_once(')'));
        match compressed.and_then(|(id, name)| Some((id.parse::<u64>().ok()?, name.trim()))) {
            None => Ok(self.names.intern(text)),
            Some((id, "")) => self.by_id.get(&id).copied().ok_or_else(|| format!("the name ({id}) was never defined")),
            Some((id, name)) => {
                memory::reserve(&mut self.by_id, 1);
                let number = self.names.intern(name);
                self.by_id.insert(id, number);
                Ok(number)
            }
        }
    }

    fn name(&self, number: Option<u32>) -> &str {
        number.map(|number| self.names.get(number)).filter(|&name| name != UNKNOWN).unwrap_or_default()
    }
}

/// What the lines so far have said of the caller, or of the callee.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Place {
    object: Option<u32>,
    file: Option<u32>,
    name: Option<u32>,
}

#[derive(Clone, Copy)]
struct Function {
    routine: u32,
    /// It is not `f'2`, which is how callgrind names the deeper levels of a recursion.
    is_outermost: bool,
}

#[derive(Default)]
struct Reader {
    objects: Dictionary,
    files: Dictionary,
    names: Dictionary,
    functions: FxHashMap<Place, Function>,
    metrics: Vec<u16>,
    /// How many positions open a cost line, and which of them is the source line.
    positions: (usize, Option<usize>),
    line: u64,
    here: Place,
    /// With the file that it is defined in, which inlined code leaves.
    function: Option<(Function, Option<u32>)>,
    callee: Place,
    /// The next cost line is that of so many calls to this function.
    call: Option<(Function, f64)>,
    /// The current function's own costs, which are added up here as it has many lines.
    own: Vec<f64>,
    process: i64,
    thread: i64,
    awaits_totals: bool,
}

fn integer(word: &str) -> Result<u64, String> {
    let parsed = word.strip_prefix("0x").map_or_else(|| word.parse(), |digits| u64::from_str_radix(digits, 16));
    parsed.map_err(|_| format!("expected a whole number, and found {}", quoted(word)))
}

impl Reader {
    fn owner(&self) -> Owner {
        Owner::Task { process: self.process, thread: self.thread }
    }

    fn function(&mut self, place: Place, tree: &mut CallTree) -> Function {
        memory::reserve(&mut self.functions, 1);
        *self.functions.entry(place).or_insert_with(|| {
            let name = self.names.name(place.name);
            let level = name.rsplit_once('\'').filter(|(_, level)| level.parse::<u32>().is_ok());
            let routine = Routine::named(level.map_or(name, |(name, _)| name)).at(self.files.name(place.file), 0);
            let routine = tree.routine(routine.in_module(self.objects.name(place.object)));
            Function { routine, is_outermost: level.is_none() }
        })
    }

    fn flush(&mut self, tree: &mut CallTree) {
        let Some((function, _)) = self.function.filter(|_| !self.own.is_empty()) else { return };
        let (node, owner) = (tree.call(ROOT, function.routine), self.owner());
        for (&metric, cost) in self.metrics.iter().zip(self.own.drain(..)) {
            tree.add(owner, node, metric, cost);
            tree.add_inclusive(owner, node, metric, if function.is_outermost { cost } else { 0.0 });
        }
    }

    fn costs(&mut self, line: &str, tree: &mut CallTree) -> Result<(), String> {
        let (function, file) = self.function.ok_or("a cost comes before any fn= line")?;
        let (mut words, is_first) = (line.split_ascii_whitespace(), self.own.is_empty());
        for (place, word) in words.by_ref().take(self.positions.0).enumerate() {
            self.line = match word.split_at_checked(1).unwrap_or_default() {
                _ if Some(place) != self.positions.1 => continue,
                ("*", "") => self.line,
                ("+", step) => self.line.wrapping_add(integer(step)?),
                ("-", step) => self.line.wrapping_sub(integer(step)?),
                _ => integer(word)?,
            };
        }
        if is_first && file == self.here.file {
            tree.note_line(function.routine, self.files.name(file), self.line as u32);
        }
        self.own.resize(self.metrics.len(), 0.0);
        let mut costs = words.map(|word| if word == "." { Ok(0.0) } else { integer(word).map(|cost| cost as f64) });
        if let Some((callee, count)) = self.call.take() {
            let (owner, calls) = (self.owner(), tree.calls());
            let [caller, called] = [function, callee].map(|function| tree.call(ROOT, function.routine));
            let edge = tree.call(caller, callee.routine);
            [edge, called].into_iter().for_each(|node| tree.add(owner, node, calls, count));
            // Without levels, a function's calls to itself are part of its own costs already.
            let is_counted = function.is_outermost && !(callee.is_outermost && callee.routine == function.routine);
            for (&metric, cost) in self.metrics.iter().zip(&mut costs) {
                let cost = if is_counted { cost? } else { 0.0 };
                [edge, caller].into_iter().for_each(|node| tree.add_inclusive(owner, node, metric, cost));
            }
        } else {
            self.own.iter_mut().zip(&mut costs).try_for_each(|(sum, cost)| cost.map(|cost| *sum += cost))?;
        }
        costs.next().map_or(Ok(()), |_| Err("there are more costs than the events: line names".into()))
    }

    fn specification(&mut self, key: &str, value: &str, tree: &mut CallTree) -> Result<(), String> {
        match key {
            "ob" => self.here.object = Some(self.objects.resolve(value)?),
            "fl" | "fi" | "fe" => self.here.file = Some(self.files.resolve(value)?),
            "fn" => {
                self.flush(tree);
                self.here.name = Some(self.names.resolve(value)?);
                self.function = Some((self.function(self.here, tree), self.here.file));
            }
            "cob" => self.callee.object = Some(self.objects.resolve(value)?),
            "cfi" | "cfl" => self.callee.file = Some(self.files.resolve(value)?),
            "cfn" => self.callee.name = Some(self.names.resolve(value)?),
            "calls" => {
                let Place { object, file, name } = self.callee;
                self.callee = Place { name, ..Place::default() };
                let callee = Place { object: object.or(self.here.object), file: file.or(self.here.file), name };
                let count = integer(value.split_ascii_whitespace().next().unwrap_or_default())?;
                self.call = Some((self.function(callee, tree), count as f64));
            }
            "jfi" => drop(self.files.resolve(value)?),
            "jfn" => drop(self.names.resolve(value)?),
            "jump" | "jcnd" | "rec" | "frfn" => {}
            _ => return Err(format!("the line {key}= is not one of callgrind's")),
        }
        Ok(())
    }

    fn header(&mut self, key: &str, value: &str, tree: &mut CallTree) -> Result<(), String> {
        self.flush(tree);
        match key {
            "events" => {
                // The time in system calls must not pass for the run's clock.
                let names = value.split_ascii_whitespace().map(|name| name.replace("sysCpuTime", "sysCpu"));
                let metrics = names.map(|name| tree.metric(&name.replace("sysTime", "sysElapsed")));
                self.metrics = metrics.collect::<Result<_, _>>().map_err(|fault| fault.to_string())?;
            }
            "positions" => {
                let mut kinds = value.split_ascii_whitespace();
                self.positions = (kinds.clone().count(), kinds.position(|kind| kind == "line"));
            }
            "pid" => self.process = integer(value)? as i64,
            "thread" => self.thread = integer(value)? as i64,
            "cmd" => tree.set("Command Line", value),
            "creator" => {
                self.awaits_totals = value.starts_with("callgrind-");
                tree.set("Creator", value);
            }
            "desc" => value.split_once(':').into_iter().for_each(|(key, value)| tree.set(key, value)),
            "totals" => self.awaits_totals = false,
            _ => {}
        }
        Ok(())
    }

    fn line(&mut self, line: &str, tree: &mut CallTree) -> Result<(), String> {
        match (line.as_bytes().first(), line.find(|c: char| !c.is_ascii_alphanumeric())) {
            (None | Some(b'#'), _) => Ok(()),
            (Some(b'0'..=b'9' | b'+' | b'-' | b'*'), _) => self.costs(line, tree),
            (_, Some(end)) if line[end..].starts_with('=') => {
                self.specification(&line[..end], line[end + 1..].trim(), tree)
            }
            (_, Some(end)) if line[end..].starts_with(':') => self.header(&line[..end], line[end + 1..].trim(), tree),
            _ => Err(format!("{} is not a line of callgrind's", quoted(line))),
        }
    }
}

pub fn read(input: Input, path: &Path, tree: &mut CallTree) -> Result<(), Fault> {
    let mut reader = Reader { positions: (1, Some(0)), ..Reader::default() };
    let result = input.each_line(|line| reader.line(line.trim(), tree));
    reader.flush(tree);
    // A process's threads and dumps are in files such as `callgrind.out.PID.2-01`.
    let (name, id) = (path.file_name().unwrap_or_default().to_string_lossy(), format!(".{}", reader.process));
    tree.process_name = name.rfind(&id).filter(|_| reader.process > 0).map(|at| name[..at + id.len()].into());
    result?;
    if reader.awaits_totals || reader.call.is_some() { Err(Fault::whole(CUT_SHORT)) } else { Ok(()) }
}
