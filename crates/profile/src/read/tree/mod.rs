//! Routines, their call paths and each thread's values, as most profilers record them.
//!
//! A reader fills one tree for a file. The trees of a run's files are joined, and only then are threads numbered and
//! namesakes told apart, since both depend on all of the files.

mod cells;
mod classes;
mod naming;
mod numbering;
mod totals;

use super::fault::Fault;
use super::table_units::{Unit, converted_name};
use crate::event::Source;
use crate::names::Names;
use crate::profiler::{self, Profiler};
use crate::{ThreadId, TrialBuilder};
pub use cells::{Cell, Cells, Paths, ROOT};
use indexmap::IndexMap;
pub use numbering::{Overlap, rank_in_name};
use proftune_base::memory;
use proftune_base::units::counted;
use rustc_hash::FxBuildHasher;

/// The name of a profile's main clock, as in TAU.
pub const TIME: &str = "TIME";
/// In the place of a metric's number, it stands for the count of calls.
pub const CALLS: u16 = u16::MAX;
/// The program of a thread that is a GPU's stream.
pub const DEVICE: &str = "GPU";
/// Every routine has a value for each, so their number multiplies the memory.
const MOST_METRICS: u32 = 256;
/// A longer name, as of a C++ template, is cut.
const LONGEST_NAME: usize = 4096;

type Map<K, V> = IndexMap<K, V, FxBuildHasher>;
type Fields = Vec<(String, String)>;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Routine {
    pub name: String,
    pub source: Source,
    /// Those that the format gives. Others follow from the name.
    pub groups: &'static [&'static str],
}

impl Routine {
    pub fn named(name: &str) -> Self {
        let name = name.trim();
        let end = name.char_indices().nth(LONGEST_NAME).filter(|_| name.len() > LONGEST_NAME);
        let name = end.map_or(name, |(end, _)| &name[..end]);
        Routine { name: if name.is_empty() { "[unknown]" } else { name }.into(), ..Self::default() }
    }

    /// All the code of a program or library that has no symbol.
    pub fn unnamed_in(module: &str) -> Self {
        let file = module.rsplit('/').next().unwrap_or_default().trim_matches(['[', ']']);
        Routine::named(&format!("[{}]", if file.is_empty() { "unknown" } else { file })).in_module(module)
    }

    pub fn at(mut self, file: &str, line: u32) -> Self {
        (self.source.file, self.source.line) = (file.into(), if file.is_empty() { 0 } else { line });
        self
    }

    pub fn in_module(mut self, module: &str) -> Self {
        self.source.module = module.into();
        self
    }

    pub fn in_groups(self, groups: &'static [&'static str]) -> Self {
        Routine { groups, ..self }
    }
}

/// Whose values they are.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Owner {
    Numbered(ThreadId),
    /// The format has no ranks, so these ids only tell threads apart and put them in order.
    Task {
        process: i64,
        thread: i64,
    },
}

impl Owner {
    /// The one thread of a format that has none.
    pub const SOLE: Self = Owner::Task { process: 0, thread: 0 };
}

#[derive(Default)]
pub struct Thread {
    cells: Cells,
    /// What its process runs. Only the processes of the busiest program count as ranks.
    pub program: String,
    pub fields: Fields,
    /// By name, in the order of [`crate::ValueType::OF_USER_EVENTS`], with the sum in the place of the mean.
    series: Map<String, [f64; 5]>,
}

impl Thread {
    pub fn set(&mut self, key: &str, value: impl ToString) {
        push_field(&mut self.fields, key, value.to_string());
    }

    /// Adds a value to a user event.
    pub fn observe(&mut self, name: &str, value: f64) {
        memory::claim(128 + name.len());
        let [count, max, min, sum, squares] = self.series.entry(name.into()).or_insert([0.0, value, value, 0.0, 0.0]);
        (*count, *max, *min) = (*count + 1.0, max.max(value), min.min(value));
        (*sum, *squares) = (*sum + value, *squares + value * value);
    }
}

fn push_field(fields: &mut Fields, key: &str, value: String) {
    memory::claim(key.len() + value.len());
    if !value.trim().is_empty() {
        memory::push(fields, (key.trim().into(), value.trim().into()));
    }
}

/// What one file says of all its threads.
#[derive(Default)]
struct Part {
    rank: Option<u32>,
    metrics: Vec<u16>,
    fields: Fields,
}

/// What one file holds.
#[derive(Default)]
pub struct CallTree {
    /// With a place in the source that does not tell it from its namesakes.
    routines: Map<Routine, Option<(String, u32)>>,
    paths: Paths,
    metrics: Names,
    threads: Map<Owner, Thread>,
    part: Part,
    /// Files with the same one hold parts of one process.
    pub process_name: Option<String>,
    pub warnings: Vec<String>,
}

impl CallTree {
    pub fn routine(&mut self, routine: Routine) -> u32 {
        memory::claim(routine.name.len() + routine.source.file.len() + routine.source.module.len());
        memory::reserve(&mut self.routines, 1);
        let entry = self.routines.entry(routine);
        let number = entry.index() as u32;
        entry.or_default();
        number
    }

    /// Notes a line that the routine ran. The first file that is noted stands, with its lowest line.
    pub fn note_line(&mut self, routine: u32, file: &str, line: u32) {
        match &mut self.routines[routine as usize] {
            _ if file.is_empty() || line == 0 => {}
            Some((known, lowest)) if known == file => *lowest = line.min(*lowest),
            Some(_) => {}
            unknown => *unknown = Some((file.into(), line)),
        }
    }

    /// The node for a routine below another node, or below [`ROOT`].
    pub fn call(&mut self, caller: u32, routine: u32) -> u32 {
        self.paths.call(caller, routine)
    }

    pub fn routine_at(&self, node: u32) -> u32 {
        self.paths.get(node).1
    }

    pub fn metric(&mut self, name: &str) -> Result<u16, Fault> {
        let number = self.metrics.intern(name.trim());
        if number >= MOST_METRICS {
            return Err(Fault::whole(format!("it has more than the limit of {MOST_METRICS} metrics")));
        }
        self.add_metric(number as u16);
        Ok(number as u16)
    }

    /// Gives the metric's number, and the factor that makes its values microseconds or bytes.
    pub fn metric_in(&mut self, name: &str, unit: &str) -> Result<(u16, f64), Fault> {
        let unit = Unit::parse(unit);
        let name = if matches!(unit, Unit::Time(_)) { converted_name(name, Some(&unit)) } else { name.into() };
        Ok((self.metric(&name)?, unit.scale()))
    }

    pub fn has_metric(&self, name: &str) -> bool {
        self.metrics.iter().any(|known| known == name)
    }

    /// Says that the format counts calls, and gives [`CALLS`].
    pub fn calls(&mut self) -> u16 {
        self.add_metric(CALLS);
        CALLS
    }

    fn add_metric(&mut self, metric: u16) {
        if !self.part.metrics.contains(&metric) {
            self.part.metrics.push(metric);
        }
    }

    pub fn thread(&mut self, owner: Owner) -> &mut Thread {
        memory::reserve(&mut self.threads, 1);
        self.threads.entry(owner).or_default()
    }

    /// Adds to the value of a node itself, without what it calls.
    pub fn add(&mut self, owner: Owner, node: u32, metric: u16, value: f64) {
        self.add_cell(owner, Cell { node, metric, is_inclusive: false, value });
    }

    /// Adds to the value of a node with all that it calls.
    pub fn add_inclusive(&mut self, owner: Owner, node: u32, metric: u16, value: f64) {
        self.add_cell(owner, Cell { node, metric, is_inclusive: true, value });
    }

    fn add_cell(&mut self, owner: Owner, mut cell: Cell) {
        if cell.node == ROOT {
            let unknown = self.routine(Routine::named(""));
            cell.node = self.call(ROOT, unknown);
        }
        self.thread(owner).cells.add(cell);
    }

    /// Sets a field of all of the file's threads.
    pub fn set(&mut self, key: &str, value: impl ToString) {
        push_field(&mut self.part.fields, key, value.to_string());
    }

    /// Says that all of the file's threads are this rank's.
    pub fn set_rank(&mut self, rank: u32) {
        self.part.rank = Some(rank);
    }

    pub fn is_empty(&self) -> bool {
        self.threads.is_empty()
    }
}

/// The trees of all of a run's files.
#[derive(Default)]
pub struct Run {
    profiler: Option<Profiler>,
    /// It has the routines, paths, metrics and warnings of all files, and no threads.
    shared: CallTree,
    /// By the name of a file or process.
    parts: Map<String, (Part, Map<Owner, Thread>)>,
}

impl Run {
    pub fn of(profiler: Profiler, file_name: &str, mut tree: CallTree) -> Self {
        let (mut part, threads) = (std::mem::take(&mut tree.part), std::mem::take(&mut tree.threads));
        part.rank = part.rank.or_else(|| rank_in_name(file_name));
        part.fields.insert(0, (profiler::FIELD.into(), profiler.name().into()));
        let name = tree.process_name.take().unwrap_or_else(|| file_name.into());
        Run { profiler: Some(profiler), shared: tree, parts: Map::from_iter([(name, (part, threads))]) }
    }

    pub fn is_empty(&self) -> bool {
        self.parts.values().all(|(_, threads)| threads.is_empty())
    }

    pub fn append(&mut self, other: Run) -> Result<(), Fault> {
        if self.profiler.is_none() {
            *self = other;
            return Ok(());
        }
        let shared = &mut self.shared;
        let routines = memory::collect(other.shared.routines.into_iter().map(|(routine, noted)| {
            let number = shared.routine(routine);
            noted.into_iter().for_each(|(file, line)| shared.note_line(number, &file, line));
            number
        }));
        let nodes = other.shared.paths.map(ROOT, |caller, routine| shared.call(caller, routines[routine as usize]));
        let metrics = other.shared.metrics.iter().map(|name| shared.metric(name)).collect::<Result<Vec<_>, _>>()?;
        let metric = |old: u16| metrics.get(old as usize).copied().unwrap_or(CALLS);
        shared.warnings.extend(other.shared.warnings);
        for (name, (added, threads)) in other.parts {
            memory::reserve(&mut self.parts, 1);
            let (part, known) = self.parts.entry(name).or_default();
            part.rank = part.rank.or(added.rank);
            part.fields.extend(added.fields);
            part.metrics.extend(added.metrics.into_iter().map(metric));
            for (owner, mut thread) in threads {
                let cells = std::mem::take(&mut thread.cells).finish();
                memory::reserve(known, 1);
                let own = &mut known.entry(owner).or_insert(thread).cells;
                for cell in cells {
                    own.add(Cell { node: nodes[cell.node as usize], metric: metric(cell.metric), ..cell });
                }
            }
        }
        Ok(())
    }

    /// Puts it all into the builder, unless two files hold the same thread.
    pub fn finish(self, builder: &mut TrialBuilder) -> Result<(), Overlap> {
        let Some(profiler) = self.profiler else { return Ok(()) };
        let (mut shared, is_one_file) = (self.shared, self.parts.len() == 1);
        let clock = shared.metrics.iter().position(|name| name == TIME).unwrap_or(0) as u16;
        let unranked = self.parts.iter().filter(|(_, (part, _))| part.rank.is_none()).map(|(name, _)| name);
        let stem = |name: &str| name.replace(|c: char| c.is_ascii_digit(), "");
        if let Some(other) =
            unranked.clone().next().and_then(|first| unranked.clone().find(|name| stem(name) != stem(first)))
        {
            let count = counted(self.parts.len() as u64, "file");
            shared
                .warnings
                .push(format!("{count} were read as the ranks of one run; if {other} is another run, name one file"));
        }
        let (mut parts, mut threads) = numbering::number(self.parts, clock)?;
        for part in &mut parts {
            part.metrics.sort_unstable();
            part.metrics.dedup();
        }
        let cells = memory::collect(threads.iter_mut().map(|(.., thread)| std::mem::take(&mut thread.cells).finish()));
        let mut events = naming::Events::new(&shared, &cells, clock, profiler);
        let mut totals = totals::Totals::new(&shared, profiler, builder);
        for ((id, part, thread), cells) in threads.into_iter().zip(cells) {
            let number = builder.thread(id);
            totals.put(number, &cells, &parts[part].metrics, &mut events, builder);
            let fields = parts[part].fields.iter().filter(|_| !is_one_file).chain(&thread.fields);
            fields.for_each(|(key, value)| builder.metadata.put(Some(number), key, value));
            for (name, [count, max, min, sum, squares]) in thread.series {
                builder.user_events.named(name.trim()).put_user_event(number, [count, max, min, sum / count, squares]);
            }
        }
        for (key, value) in parts.iter().filter(|_| is_one_file).flat_map(|part| &part.fields) {
            builder.metadata.put(None, key, value);
        }
        let cut = events.warning();
        shared.warnings.extend(cut);
        let warnings = indexmap::IndexSet::<_>::from_iter(shared.warnings);
        warnings.into_iter().for_each(|warning| builder.warn(warning));
        Ok(())
    }
}
