//! A Cube archive's `anchor.xml`: its metrics, regions, call tree and threads.

use crate::group::{GPU, IO, MPI, OPENMP, WAITING};
use crate::read::fault::{Fault, text};
use crate::read::tree::{CallTree, Owner, ROOT, Routine};
use crate::{OVERALL_GROUP, ThreadId};
use proftune_base::memory;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};
use rustc_hash::FxHashMap;
use std::borrow::Cow;

#[derive(Default)]
pub struct Metric {
    pub id: u64,
    pub name: String,
    pub data_type: String,
    pub unit: String,
    pub is_inclusive: bool,
}

#[derive(Default)]
pub struct Anchor {
    pub metrics: Vec<Metric>,
    /// The nodes in the order of an exclusive metric's rows.
    pub depth_first: Vec<u32>,
    /// And of an inclusive metric's, where a node's callees follow one another before any of theirs.
    pub callees_together: Vec<u32>,
    /// By location. One that only holds a metric is no thread.
    pub threads: Vec<Option<Owner>>,
}

/// The texts of an element's children, still escaped.
#[derive(Clone, Default)]
struct Element<'a> {
    tag: Option<BytesStart<'a>>,
    name: &'a str,
    /// The `paradigm`, `dtype` or `type`.
    kind: &'a str,
    /// The `role`, `uom` or `rank`.
    detail: &'a str,
}

fn plain(escaped: &str) -> Cow<'_, str> {
    unescape(escaped.trim()).unwrap_or(escaped.trim().into())
}

fn attribute(tag: &BytesStart, key: &str) -> String {
    tag.try_get_attribute(key).ok().flatten().map(|found| plain(&found.value).into()).unwrap_or_default()
}

fn id(tag: &BytesStart, key: &str) -> Result<u64, String> {
    let found = tag.try_get_attribute(key).ok().flatten();
    found.and_then(|found| found.value.trim().parse().ok()).ok_or_else(|| format!("an element has no number for {key}"))
}

fn routine(region: &Element) -> Routine {
    let groups: &[&str] = match (region.kind, region.detail) {
        (_, "artificial") => &[OVERALL_GROUP],
        (_, "file_io" | "file_io_metadata" | "file io") | ("io", _) => &[IO],
        ("mpi" | "shmem", _) => &[MPI],
        ("openmp", "barrier" | "implicit barrier" | "task_wait" | "critical") => &[OPENMP, WAITING],
        ("openmp", _) => &[OPENMP],
        ("cuda" | "hip" | "opencl" | "openacc", _) => &[GPU],
        _ => &[],
    };
    let given = |key| region.tag.as_ref().map(|tag| attribute(tag, key)).unwrap_or_default();
    let [line, end_line] = ["begin", "end"].map(|key| given(key).parse().unwrap_or(0));
    // A library's regions have its name in the place of a file.
    let file = Some(given("mod")).filter(|file| line > 0 || file.contains(['.', '/'])).unwrap_or_default();
    let mut routine = Routine::named(&plain(region.name)).at(&file, line).in_groups(groups);
    routine.source.end_line = end_line;
    routine
}

#[derive(Default)]
struct Reader<'a> {
    anchor: Anchor,
    open: Vec<Element<'a>>,
    /// With the routine, once a call path needs it.
    regions: FxHashMap<u64, (Element<'a>, Option<u32>)>,
    /// The places in `depth_first` of the call paths that are open, and of each path's callees.
    callers: Vec<usize>,
    callees: Vec<Vec<usize>>,
    roots: Vec<usize>,
    locations: Vec<(u64, Option<Owner>)>,
    /// By the name of a process.
    ranks: FxHashMap<String, u32>,
    /// The process that started the accelerator context being read.
    creator: String,
    thread_counts: FxHashMap<u32, u32>,
}

impl<'a> Reader<'a> {
    fn call(&mut self, tag: &BytesStart, tree: &mut CallTree) -> Result<(), String> {
        let (region, known) = self.regions.get_mut(&id(tag, "calleeId")?).ok_or("a call path has no region")?;
        let callee = *known.get_or_insert_with(|| tree.routine(routine(region)));
        let (caller, place) = (self.callers.last().copied(), self.callees.len());
        let node = tree.call(caller.map_or(ROOT, |caller| self.anchor.depth_first[caller]), callee);
        memory::push(&mut self.anchor.depth_first, node);
        memory::push(caller.map_or(&mut self.roots, |caller| &mut self.callees[caller]), place);
        memory::push(&mut self.callees, Vec::new());
        memory::push(&mut self.callers, place);
        Ok(())
    }

    fn location(&mut self, location: &Element, tag: &BytesStart, tree: &mut CallTree) -> Result<(), String> {
        let [.., host, process] = &self.open[..] else { return Err("a thread is in no process".into()) };
        let own_rank = process.detail.trim().parse().map_err(|_| "a process has no rank")?;
        memory::claim(256);
        let node = *self.ranks.get(&self.creator).unwrap_or(&own_rank);
        self.ranks.insert(plain(process.name).into(), node);
        let owner = (location.kind.trim() != "metric").then(|| {
            let thread = *self.thread_counts.entry(node).and_modify(|count| *count += 1).or_insert(0);
            let owner = Owner::Numbered(ThreadId { node, context: 0, thread });
            tree.thread(owner).set("Hostname", plain(host.name).trim_start_matches("node "));
            tree.thread(owner).set("Thread Name", plain(location.name));
            owner
        });
        memory::push(&mut self.locations, (id(tag, "Id")?, owner));
        Ok(())
    }

    fn field(&mut self, tag: &BytesStart, tree: &mut CallTree) {
        match (attribute(tag, "key"), attribute(tag, "value")) {
            (key, value) if key == "Creating location group" => self.creator = value,
            (key, _) if self.open.len() > 1 || key.contains("::") => {}
            (key, value) => {
                let clustered = "Score-P clustered this run's iterations, so each cluster counts as one of them";
                tree.warnings.extend((key == "CLUSTERING" && value == "ON").then(|| clustered.into()));
                tree.set(&key, value);
            }
        }
    }

    fn close(&mut self, tree: &mut CallTree) -> Result<(), String> {
        let element = self.open.pop().unwrap_or_default();
        let Some(tag) = &element.tag else { return Ok(()) };
        match tag.name().into_inner() {
            "cnode" => drop(self.callers.pop()),
            "region" => {
                memory::reserve(&mut self.regions, 1);
                self.regions.insert(id(tag, "id")?, (element, None));
            }
            "metric" => {
                let [name, data_type, unit] =
                    [element.name, element.kind, element.detail].map(|text| plain(text).into());
                let is_inclusive = attribute(tag, "type") == "INCLUSIVE";
                memory::push(
                    &mut self.anchor.metrics,
                    Metric { id: id(tag, "id")?, name, data_type, unit, is_inclusive },
                );
            }
            "location" | "thread" => self.location(&element, tag, tree)?,
            "locationgroup" => self.creator.clear(),
            _ => {}
        }
        Ok(())
    }

    fn walk(&mut self, xml: &mut quick_xml::Reader<&'a [u8]>, all: &'a str, tree: &mut CallTree) -> Result<(), String> {
        loop {
            match xml.read_event().map_err(|error| error.to_string())? {
                Event::Empty(tag) if tag.name().into_inner() == "attr" => self.field(&tag, tree),
                Event::Empty(tag) if tag.name().into_inner() == "cnode" => {
                    self.call(&tag, tree)?;
                    self.callers.pop();
                }
                Event::Start(tag) => {
                    let slot = self.open.last_mut().and_then(|parent| match tag.name().into_inner() {
                        "name" | "uniq_name" => Some(&mut parent.name),
                        "paradigm" | "dtype" | "type" => Some(&mut parent.kind),
                        "role" | "uom" | "rank" => Some(&mut parent.detail),
                        _ => None,
                    });
                    if let Some(slot) = slot {
                        let span = xml.read_to_end(tag.name()).map_err(|error| error.to_string())?;
                        *slot = all.get(span.start as usize..span.end as usize).unwrap_or_default();
                        continue;
                    }
                    if tag.name().into_inner() == "cnode" {
                        self.call(&tag, tree)?;
                    }
                    memory::push(&mut self.open, Element { tag: Some(tag), ..Element::default() });
                }
                Event::End(_) => self.close(tree)?,
                Event::Eof if self.open.is_empty() => return Ok(()),
                Event::Eof => return Err("it is cut short".into()),
                _ => {}
            }
        }
    }
}

impl Anchor {
    pub fn read(bytes: &[u8], tree: &mut CallTree) -> Result<Self, Fault> {
        let all = text(bytes);
        let all = all.trim_start_matches('\u{feff}');
        let (mut xml, mut reader) = (quick_xml::Reader::from_str(all), Reader::default());
        reader.walk(&mut xml, all, tree).map_err(|message| {
            let before = &all.as_bytes()[..all.len().min(xml.buffer_position() as usize)];
            Fault::whole(format!(
                "line {} of its anchor.xml: {message}",
                memchr::memchr_iter(b'\n', before).count() + 1
            ))
        })?;
        let Reader { mut anchor, callees, roots, mut locations, .. } = reader;
        let mut roots = roots.into_iter().peekable();
        for (place, callees) in callees.iter().enumerate() {
            for listed in roots.next_if_eq(&place).iter().chain(callees) {
                memory::push(&mut anchor.callees_together, anchor.depth_first[*listed]);
            }
        }
        locations.sort_by_key(|&(id, _)| id);
        anchor.threads = memory::collect(locations.into_iter().map(|(_, owner)| owner));
        Ok(anchor)
    }
}
