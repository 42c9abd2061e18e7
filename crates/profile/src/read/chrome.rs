//! Traces in Chrome's JSON format, as clang, PyTorch, Caliper, VizTracer and browsers write them.

use super::fault::{CUT_SHORT, Fault};
use super::input::Input;
use super::json::{fault_of, has_key};
use super::tree::{CallTree, DEVICE, Owner, ROOT, Routine, TIME};
use crate::group::{GPU, IO, MPI, OPENMP};
use crate::names::Names;
use indexmap::IndexMap;
use proftune_base::memory;
use proftune_base::units::counted;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;
use std::borrow::Cow;
use std::path::Path;

/// Writers round times to microseconds, so a callee may seem to outlast its caller by this much.
const ROUNDING: f64 = 1.001;

pub fn recognises(head: &[u8]) -> bool {
    has_key(head, "traceEvents") || head.trim_ascii_start().starts_with(b"[") && has_key(head, "ph")
}

#[derive(Deserialize)]
struct Event<'a> {
    #[serde(borrow, default)]
    ph: Cow<'a, str>,
    #[serde(borrow, default)]
    name: Cow<'a, str>,
    #[serde(borrow, default)]
    cat: Cow<'a, str>,
    #[serde(default)]
    pid: Value,
    #[serde(default)]
    tid: Value,
    #[serde(default)]
    ts: Value,
    #[serde(default)]
    dur: Value,
    #[serde(borrow)]
    args: Option<&'a RawValue>,
}

impl Event<'_> {
    fn arguments(&self) -> serde_json::Map<String, Value> {
        self.args.and_then(|args| serde_json::from_str(args.get()).ok()).unwrap_or_default()
    }

    /// clang adds up each kind of event again, on a thread of its own.
    fn is_summary(&self) -> bool {
        self.name.starts_with("Total ") && self.arguments().contains_key("avg ms")
    }

    fn routine(&self) -> Routine {
        let groups: &[&str] = match &*self.cat.to_lowercase() {
            "kernel" | "gpu" | "gpu_memcpy" | "gpu_memset" | "cuda_runtime" | "cuda_driver" => &[GPU],
            "mpi" => &[MPI],
            "openmp" | "omp" => &[OPENMP],
            "io" | "posix" | "stdio" => &[IO],
            _ => &[],
        };
        // VizTracer writes `name (file:line)`.
        let placed = self.name.strip_suffix(')').and_then(|rest| rest.rsplit_once(" (")).and_then(|(name, place)| {
            let (file, line) = place.rsplit_once(':')?;
            Some(Routine::named(name).at(file, line.parse().ok()?))
        });
        placed.unwrap_or_else(|| Routine::named(&self.name)).in_groups(groups)
    }
}

fn time(value: &Value, key: &str) -> Result<f64, String> {
    let time = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
    time.filter(|time| time.is_finite()).ok_or_else(|| format!("the event that ends here has no number for {key:?}"))
}

struct Span {
    start: f64,
    length: f64,
    routine: u32,
}

#[derive(Default)]
struct Track {
    /// In the order in which they ended.
    spans: Vec<Span>,
    /// Each time, with the routine that begins then, or with none for an end.
    marks: Vec<(f64, Option<u32>)>,
}

struct Reader<'t> {
    tree: &'t mut CallTree,
    tracks: IndexMap<(i64, i64), Track, FxBuildHasher>,
    programs: FxHashMap<i64, String>,
    /// By name, then category.
    routines: FxHashMap<String, FxHashMap<String, u32>>,
    /// Ids that are text.
    labels: Names,
    left_out: u64,
    is_in_bare_array: bool,
}

impl Reader<'_> {
    fn id(&mut self, value: &Value) -> i64 {
        let Value::String(text) = value else { return value.as_i64().unwrap_or(value.as_f64().unwrap_or(0.0) as i64) };
        text.parse().unwrap_or_else(|_| (1 << 40) + i64::from(self.labels.intern(text)))
    }

    fn routine(&mut self, event: &Event) -> u32 {
        if let Some(&known) = self.routines.get(&*event.name).and_then(|known| known.get(&*event.cat)) {
            return known;
        }
        memory::claim(512 + event.name.len() + event.cat.len());
        let routine = self.tree.routine(event.routine());
        *self.routines.entry(event.name.to_string()).or_default().entry(event.cat.to_string()).or_insert(routine)
    }

    fn add(&mut self, event: &Event) -> Result<(), String> {
        let key @ (process, thread) = (self.id(&event.pid), self.id(&event.tid));
        let owner = Owner::Task { process, thread };
        memory::reserve(&mut self.tracks, 1);
        if matches!(&*event.cat, "kernel" | "Kernel" | "gpu_memcpy" | "gpu_memset") {
            DEVICE.clone_into(&mut self.tree.thread(owner).program);
        }
        match &*event.ph {
            // PyTorch repeats the host's regions on the GPU's tracks, and its whole trace on a track of its own.
            "X" if event.is_summary() || matches!(&*event.cat, "gpu_user_annotation" | "Trace") => {}
            "X" => {
                let (start, length) = (time(&event.ts, "ts")?, time(&event.dur, "dur")?.max(0.0));
                let span = Span { start, length, routine: self.routine(event) };
                memory::push(&mut self.tracks.entry(key).or_default().spans, span);
            }
            "B" | "E" => {
                let mark = (time(&event.ts, "ts")?, (event.ph == "B").then(|| self.routine(event)));
                memory::push(&mut self.tracks.entry(key).or_default().marks, mark);
            }
            "C" => {
                let arguments = event.arguments();
                for (series, value) in arguments.iter().filter_map(|(series, value)| Some((series, value.as_f64()?))) {
                    let name = if *series == event.name { series.clone() } else { format!("{} {series}", event.name) };
                    self.tree.thread(owner).observe(&name, value);
                }
            }
            "M" => match (&*event.name, event.arguments().get("name").and_then(Value::as_str)) {
                ("process_name", Some(name)) => drop(self.programs.insert(process, name.into())),
                ("thread_name", Some(name)) => self.tree.thread(owner).set("Thread Name", name),
                _ => {}
            },
            "b" | "S" | "P" => self.left_out += 1,
            _ => {}
        }
        Ok(())
    }

    fn finish(self) -> Result<(), Fault> {
        let (tree, mut unended, mut overlapping) = (self.tree, 0, 0);
        let (metric, calls) = (tree.metric(TIME)?, tree.calls());
        for ((process, thread), mut track) in self.tracks {
            let owner = Owner::Task { process, thread };
            let (own, name) = (tree.thread(owner), self.programs.get(&process).map_or("", String::as_str));
            own.set("Process Name", name);
            if own.program.is_empty() {
                // The ranks of one program are often named `rank 0`, `rank 1` and so on.
                own.program = name.replace(|c: char| c.is_ascii_digit(), "");
            }
            unended += track.pair_marks();
            // Of two with the same times, the caller ended later.
            track.spans.reverse();
            memory::claim(size_of_val(&track.spans[..]));
            track.spans.sort_by(|a, b| a.start.total_cmp(&b.start).then(b.length.total_cmp(&a.length)));
            let mut open: Vec<(f64, u32)> = Vec::new();
            for Span { start, length, routine } in track.spans {
                let is_outside = |&mut (end, _): &mut (f64, u32)| {
                    start + length > end && (start >= end || start + length > end + ROUNDING)
                };
                while let Some((end, _)) = open.pop_if(is_outside) {
                    overlapping += u64::from(start + ROUNDING < end);
                }
                // An event with no length, at the very end of another, follows it.
                while open.pop_if(|&mut (end, _)| start >= end).is_some() {}
                let node = tree.call(open.last().map_or(ROOT, |&(_, node)| node), routine);
                tree.add_inclusive(owner, node, metric, length);
                tree.add(owner, node, calls, 1.0);
                memory::push(&mut open, (start + length, node));
            }
        }
        let warnings = [
            (unended, "never ended, so the thread's last time counts as the end"),
            (overlapping, "overlapped another on the same thread without nesting, so some time counts twice"),
            (self.left_out, "left out, for being asynchronous or a sample"),
        ];
        for (count, text) in warnings.into_iter().filter(|&(count, _)| count > 0) {
            tree.warnings.push(format!("{} {text}", counted(count, "event")));
        }
        Ok(())
    }
}

impl Track {
    /// Turns beginnings and ends into spans. Gives how many had no end.
    fn pair_marks(&mut self) -> u64 {
        memory::claim(size_of_val(&self.marks[..]));
        self.marks.sort_by(|a, b| a.0.total_cmp(&b.0));
        let ends = self.spans.iter().map(|span| span.start + span.length).chain(self.marks.last().map(|mark| mark.0));
        let (last, mut open) = (ends.fold(f64::MIN, f64::max), Vec::new());
        let mut close = |(start, routine), end: f64| {
            memory::push(&mut self.spans, Span { start, length: end - start, routine });
        };
        for &(time, routine) in &self.marks {
            match routine {
                Some(routine) => memory::push(&mut open, (time, routine)),
                None => open.pop().into_iter().for_each(|begun| close(begun, time)),
            }
        }
        open.iter().rev().for_each(|&begun| close(begun, last));
        open.len() as u64
    }
}

impl<'de> DeserializeSeed<'de> for &mut Reader<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Reader<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("an array of trace events")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut events: A) -> Result<(), A::Error> {
        while let Some(event) = events.next_element()? {
            self.add(&event).map_err(Error::custom)?;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<(), A::Error> {
        self.is_in_bare_array = false;
        while let Some(key) = object.next_key::<String>()? {
            if key == "traceEvents" {
                object.next_value_seed(&mut *self)?;
                continue;
            }
            let raw = object.next_value::<&RawValue>()?.get();
            let is_metadata = matches!(&*key, "otherData" | "metadata" | "distributedInfo") && raw.len() < 1 << 20;
            let fields = is_metadata.then(|| serde_json::from_str::<serde_json::Map<String, Value>>(raw).ok());
            for (field, value) in fields.flatten().unwrap_or_default() {
                match value {
                    Value::Number(rank) if key == "distributedInfo" && field == "rank" => {
                        rank.as_u64().into_iter().for_each(|rank| self.tree.set_rank(rank as u32));
                    }
                    Value::String(text) => self.tree.set(&field, text),
                    Value::Number(_) | Value::Bool(_) => self.tree.set(&field, value),
                    _ => {}
                }
            }
        }
        Ok(())
    }
}

pub fn read(input: Input, _: &Path, tree: &mut CallTree) -> Result<(), Fault> {
    let bytes = input.whole()?;
    let (tracks, programs, routines, labels) = Default::default();
    let mut reader = Reader { tree, tracks, programs, routines, labels, left_out: 0, is_in_bare_array: true };
    let mut json = serde_json::Deserializer::from_slice(&bytes);
    let result = match (&mut reader).deserialize(&mut json).and_then(|()| json.end()) {
        // The format lets a bare array go without its end, so that a program can write it as it runs.
        Err(error) if error.is_eof() && reader.is_in_bare_array && ends_between_events(&bytes) => Ok(()),
        Err(error) if error.is_eof() => Err(Fault::at(error.line() as u64, CUT_SHORT)),
        result => result.map_err(fault_of),
    };
    reader.finish().and(result)
}

/// Whether closing the array would make the whole of it valid.
fn ends_between_events(bytes: &[u8]) -> bool {
    let bytes = bytes.trim_ascii_end();
    let closed = std::io::Read::chain(bytes.strip_suffix(b",").unwrap_or(bytes), &b"]"[..]);
    serde_json::from_reader::<_, serde::de::IgnoredAny>(std::io::BufReader::new(closed)).is_ok()
}
