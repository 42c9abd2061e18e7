//! The text of `perf script`: a line for each sample, and below it a line for each frame of its stack.

use super::events::{Metrics, plain_name};
use super::routine_of_symbol;
use crate::read::fault::{Fault, quoted, text};
use crate::read::input::Input;
use crate::read::tree::{CallTree, Owner, ROOT};
use proftune_base::memory;
use rustc_hash::FxHashMap;
use std::path::Path;

/// What perf writes for the binary of a function that was inlined.
const INLINED: &str = "inlined";
const HEADER_FIELDS: [(&str, &str); 5] = [
    ("hostname", "Hostname"),
    ("os release", "OS Release"),
    ("perf version", "perf Version"),
    ("cpudesc", "CPU Type"),
    ("cmdline", "Command Line"),
];

/// `COMMAND [PID/]TID [CPU] TIME: [PERIOD] EVENT: [FRAME]`, where the command may have spaces.
struct Opening<'a> {
    command: &'a str,
    process: Option<i64>,
    thread: i64,
    period: Option<f64>,
    event: &'a str,
    rest: &'a str,
}

fn last_word(text: &str) -> (&str, &str) {
    text.trim_end().rsplit_once([' ', '\t']).unwrap_or(("", text.trim_end()))
}

fn first_word(text: &str) -> (&str, &str) {
    text.trim_start().split_once([' ', '\t']).unwrap_or((text.trim_start(), ""))
}

impl<'a> Opening<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let is_time = |word: &str| word.contains('.') && word.bytes().all(|byte| byte == b'.' || byte.is_ascii_digit());
        let colon = line.match_indices(':').map(|(at, _)| at).take(8).find(|&at| is_time(last_word(&line[..at]).1))?;
        let (before, _) = last_word(&line[..colon]);
        let before =
            Some(last_word(before)).filter(|(_, cpu)| cpu.starts_with('[')).map_or(before, |(before, _)| before);
        let (command, ids) = last_word(before);
        let (process, thread) =
            ids.split_once('/').map_or((None, ids), |(process, thread)| (process.parse().ok(), thread));
        let (word, after) = first_word(&line[colon + 1..]);
        let period = word.parse::<u64>().ok().map(|period| period as f64);
        let (event, rest) = if period.is_some() { first_word(after) } else { (word, after) };
        let event = if event.starts_with("PERF_RECORD_") { "" } else { event.strip_suffix(':')? };
        Some(Opening { command: command.trim(), process, thread: thread.parse().ok()?, period, event, rest })
    }
}

/// The symbol and the binary of `ADDRESS SYMBOL+0xOFFSET (BINARY)`.
fn frame(line: &str) -> Option<(&str, &str)> {
    let (address, rest) = first_word(line);
    u64::from_str_radix(address, 16).ok()?;
    let rest = rest.trim();
    let opening = [" (/", " ([", " ("].into_iter().find_map(|mark| rest.rfind(mark)).filter(|_| rest.ends_with(')'));
    let (symbol, binary) = opening.map_or((rest, ""), |at| (&rest[..at], &rest[at + 2..rest.len() - 1]));
    Some((symbol.rsplit_once("+0x").map_or(symbol, |(symbol, _)| symbol), binary))
}

pub fn recognises(head: &[u8]) -> bool {
    let head = text(head);
    let mut lines = head.lines().filter(|line| !line.trim().is_empty());
    lines.clone().nth(1).is_some_and(|line| line.starts_with("# captured on"))
        || lines.find(|line| !line.starts_with('#')).and_then(Opening::parse).is_some()
}

struct Sample {
    owner: Owner,
    metric: u16,
    value: f64,
}

#[derive(Default)]
struct Reader {
    metrics: Metrics,
    /// By a symbol and a binary, with a line break between.
    routines: FxHashMap<String, u32>,
    key: String,
    sample: Option<Sample>,
    /// The current sample's routines, from the innermost.
    stack: Vec<u32>,
    /// These wait for the function that they were inlined into, which says what binary they are in.
    inlined: Vec<String>,
}

impl Reader {
    fn push(&mut self, symbol: &str, binary: &str, tree: &mut CallTree) {
        self.key.clear();
        self.key.extend([symbol, "\n", binary]);
        let routine = self.routines.get(&self.key).copied().unwrap_or_else(|| {
            memory::claim(64 + self.key.len());
            let binary = if binary.starts_with("/tmp/perf-") || binary == "[unknown]" { "" } else { binary };
            *self.routines.entry(self.key.clone()).or_insert(tree.routine(routine_of_symbol(symbol, binary)))
        });
        memory::push(&mut self.stack, routine);
    }

    fn add_frame(&mut self, symbol: &str, binary: &str, tree: &mut CallTree) {
        if binary == INLINED {
            return memory::push(&mut self.inlined, symbol.into());
        }
        std::mem::take(&mut self.inlined).iter().for_each(|symbol| self.push(symbol, binary, tree));
        // Where the unwinding fails, perf goes on with numbers that are no addresses.
        if binary != "[unknown]" || self.stack.is_empty() {
            self.push(symbol, binary, tree);
        }
    }

    fn flush(&mut self, tree: &mut CallTree) {
        std::mem::take(&mut self.inlined).iter().for_each(|symbol| self.push(symbol, "", tree));
        let node = self.stack.drain(..).rev().fold(ROOT, |caller, routine| tree.call(caller, routine));
        self.sample.take().into_iter().for_each(|sample| tree.add(sample.owner, node, sample.metric, sample.value));
    }

    fn begin(&mut self, opening: Opening, tree: &mut CallTree) -> Result<(), Fault> {
        self.flush(tree);
        if opening.event.is_empty() {
            return Ok(());
        }
        let owner = Owner::Task { process: opening.process.unwrap_or(0), thread: opening.thread };
        let thread = tree.thread(owner);
        if thread.program != opening.command && thread.fields.len() < 64 {
            thread.program = opening.command.into();
            thread.set("Thread Name", opening.command);
            thread.set("Thread ID", opening.thread);
        }
        let (metric, scale) = match (opening.period, plain_name(opening.event)) {
            (Some(_), name) => self.metrics.of(name, tree)?,
            (None, name) => (tree.metric(&format!("{name} samples"))?, 1.0),
        };
        self.sample = Some(Sample { owner, metric, value: opening.period.unwrap_or(1.0) * scale });
        let own = frame(opening.rest).filter(|(_, binary)| !binary.is_empty());
        own.into_iter().for_each(|(symbol, binary)| self.add_frame(symbol, binary, tree));
        Ok(())
    }

    fn line(&mut self, line: &str, tree: &mut CallTree) -> Result<(), String> {
        if let Some(comment) = line.strip_prefix('#') {
            let (key, value) = comment.split_once(':').unwrap_or_default();
            HEADER_FIELDS.iter().filter(|(own, _)| *own == key.trim()).for_each(|(_, key)| tree.set(key, value));
        } else if let Some(opening) = Opening::parse(line) {
            self.begin(opening, tree).map_err(|fault| fault.to_string())?;
        } else if let Some((symbol, binary)) = frame(line).filter(|_| self.sample.is_some()) {
            self.add_frame(symbol, binary, tree);
        } else if !line.trim().is_empty() && (self.stack.is_empty() || !line.starts_with("  ")) {
            // An indented line below a frame is its place in the source.
            let remedy = "run `perf script` with its default fields";
            return Err(format!("{} is not a sample or a frame; if the file is whole, {remedy}", quoted(line)));
        }
        Ok(())
    }
}

pub fn read(input: Input, _: &Path, tree: &mut CallTree) -> Result<(), Fault> {
    let mut reader = Reader::default();
    input.each_line(|line| reader.line(line, tree))?;
    reader.flush(tree);
    Ok(())
}
