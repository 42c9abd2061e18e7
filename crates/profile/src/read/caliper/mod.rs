//! Caliper's records, whether they come as `.cali` or as JSON: where each was taken, and which columns are metrics.

pub mod json;
pub mod stream;

use super::fault::Fault;
use super::table_units::Unit;
use super::tree::{CallTree, Owner, ROOT, Routine, TIME};
use crate::group::{GPU, MPI, OPENMP};
use crate::{OVERALL_GROUP, ThreadId};
use indexmap::{IndexMap, IndexSet};
use proftune_base::memory;
use rustc_hash::FxBuildHasher;

/// Operators whose results can be added up. The second list's are inclusive.
const ADDING: [&str; 4] = ["sum", "scale", "scsum", "scount"];
const INCLUSIVE: [&str; 3] = ["inclusive", "iscale", "iscsum"];
/// The first of these that a profile has is its clock.
const CLOCKS: [&str; 6] = ["time.duration", "time", "report.t", "cupti.host.duration", "rocm.host.duration", "scount"];
/// What Caliper's own configurations call the metrics that rules use.
const RENAMED: [(&str, &str); 5] = [
    ("ibw.bytes", "io_bytes_written"),
    ("io.bytes.written", "io_bytes_written"),
    ("ibr.bytes", "io_bytes_read"),
    ("io.bytes.read", "io_bytes_read"),
    ("mpi.msg.size", "bytes_sent"),
];
const MEAN_MESSAGE: &str = "avg#mms.avg";
const MESSAGE_COUNTS: [&str; 2] = ["sum#mmc.send", "sum#mmc.coll"];

/// Where a record was taken.
#[derive(Clone, Copy)]
struct Context {
    rank: Option<u32>,
    /// OpenMP's number, then the system's id.
    thread: (u64, u64),
    regions: u32,
    /// The sampled call stack, which takes the place of the regions.
    stack: u32,
    /// The sampled function or the GPU's kernel, which goes below the regions.
    leaf: Option<u32>,
    /// A time series counts the profile's time again.
    is_repeat: bool,
}

impl Context {
    const EMPTY: Self =
        Context { rank: None, thread: (0, 0), regions: ROOT, stack: ROOT, leaf: None, is_repeat: false };

    /// Takes in one attribute's value. Gives whether that says where the record was taken.
    fn note(&mut self, attribute: &str, is_region: bool, value: &str, tree: &mut CallTree) -> bool {
        let groups: &[&str] = match attribute.split('.').next().unwrap_or_default() {
            "mpi" => &[MPI],
            "omp" | "ompt" => &[OPENMP],
            "cupti" | "cuda" | "rocm" => &[GPU],
            _ => &[],
        };
        let mut routine = || tree.routine(Routine::named(value).in_groups(groups));
        match attribute {
            "mpi.rank" => self.rank = value.parse().ok(),
            "omp.thread.id" => self.thread.0 = value.parse().unwrap_or(0),
            "pthread.id" => self.thread.1 = value.parse().unwrap_or(0),
            "spot.channel" => self.is_repeat = value == "timeseries",
            "source.function#cali.sampler.pc" | "cupti.kernel.name" | "rocm.kernel.name" => self.leaf = Some(routine()),
            "source.function#callpath.address" => {
                let routine = routine();
                self.stack = tree.call(self.stack, routine);
            }
            _ if is_region => {
                let routine = routine();
                self.regions = tree.call(self.regions, routine);
            }
            _ => return false,
        }
        true
    }

    /// What `other` knows, and the rest from this one.
    fn with(self, other: Context) -> Self {
        let known = |own: u32, others: u32| if others == ROOT { own } else { others };
        Context {
            rank: other.rank.or(self.rank),
            thread: (self.thread.0.max(other.thread.0), self.thread.1.max(other.thread.1)),
            regions: known(self.regions, other.regions),
            stack: known(self.stack, other.stack),
            leaf: other.leaf.or(self.leaf),
            is_repeat: self.is_repeat || other.is_repeat,
        }
    }

    fn node(self, tree: &mut CallTree) -> u32 {
        match self.leaf {
            _ if self.stack != ROOT => self.stack,
            Some(leaf) => tree.call(self.regions, leaf),
            None if self.regions != ROOT => self.regions,
            None => {
                let outside = tree.routine(Routine::named("[outside any region]").in_groups(&[OVERALL_GROUP]));
                tree.call(ROOT, outside)
            }
        }
    }
}

struct Column {
    unit: String,
    is_all_whole: bool,
}

/// What a column's name, such as `sum#inclusive#sum#time.duration`, says that it holds.
struct Meaning {
    quantity: String,
    is_inclusive: bool,
    /// It is a mean over ranks, which serves only if there is no sum.
    is_mean: bool,
    unit: String,
}

impl Meaning {
    fn of(name: &str, column: &Column) -> Option<Self> {
        let mut operators = Vec::from_iter(name.split('#'));
        let base = operators.pop().unwrap_or_default();
        let is_mean = operators.first() == Some(&"avg");
        let operators = &operators[usize::from(is_mean)..];
        let quantity = base.replace(".inclusive.", ".").replace(" (inc)", "");
        let is_inclusive = quantity != base || operators.iter().any(|operator| INCLUSIVE.contains(operator));
        let is_scaled = base == "scount" || operators.iter().any(|operator| operator.contains("sc"));
        let is_time = CLOCKS.contains(&&*quantity) || quantity.contains(".duration");
        let unit = match () {
            _ if !column.unit.is_empty() || !is_time => &*column.unit,
            _ if is_scaled => "s",
            _ if quantity.ends_with(".ns") || !quantity.starts_with("time") => "ns",
            // Caliper's clock counted whole microseconds before it gave seconds, and its files do not say which.
            _ if column.is_all_whole => "us",
            _ => "s",
        };
        let is_measured = is_time || !unit.is_empty() || ["count", "papi.", "bytes"].iter().any(|of| base.contains(of));
        let adds_up = operators.iter().all(|operator| ADDING.contains(operator) || INCLUSIVE.contains(operator));
        let is_statistic =
            is_mean && !is_time || ["(min)", "(max)", "(avg)", "%", "order"].iter().any(|of| base.contains(of));
        let quantity = quantity.trim_end_matches(".ns").trim_start_matches("papi.").into();
        (adds_up && !is_statistic && (is_measured || !operators.is_empty())).then(|| Meaning {
            quantity,
            is_inclusive,
            is_mean,
            unit: unit.into(),
        })
    }
}

/// Where a column's values go.
#[derive(Clone, Copy)]
struct Target {
    metric: u16,
    scale: f64,
    is_inclusive: bool,
}

/// The sums of all records that were taken at the same place.
#[derive(Default)]
struct Records {
    columns: IndexMap<String, Column>,
    threads: IndexSet<(Option<u32>, (u64, u64)), FxBuildHasher>,
    /// By thread, node and column.
    sums: IndexMap<(u32, u32, u32), f64, FxBuildHasher>,
    /// The fields of the whole file.
    globals: IndexMap<String, String>,
}

impl Records {
    fn column(&mut self, name: &str, unit: &str) -> u32 {
        self.columns.get_index_of(name).unwrap_or_else(|| {
            memory::claim(256 + name.len());
            self.columns.insert_full(name.into(), Column { unit: unit.into(), is_all_whole: true }).0
        }) as u32
    }

    /// `line` is where a sample fell, as `FILE:LINE`.
    fn add(&mut self, context: Context, line: &str, values: &[(u32, f64)], tree: &mut CallTree) {
        if context.is_repeat || values.is_empty() {
            return;
        }
        memory::reserve(&mut self.threads, 1);
        let (thread, node) = (self.threads.insert_full((context.rank, context.thread)).0 as u32, context.node(tree));
        if let Some((file, line)) = line.rsplit_once(':').filter(|_| context.stack != ROOT || context.leaf.is_some()) {
            tree.note_line(tree.routine_at(node), file, line.parse().unwrap_or(0));
        }
        memory::reserve(&mut self.sums, values.len());
        for &(column, value) in values {
            self.columns[column as usize].is_all_whole &= value.fract() == 0.0;
            *self.sums.entry((thread, node, column)).or_default() += value;
        }
    }

    /// The option `mpi.message.size` gives only the mean, so the bytes come from that and the count.
    fn add_message_bytes(&mut self) {
        let Some(mean) = self.columns.get_index_of(MEAN_MESSAGE) else { return };
        let counts = Vec::from_iter(MESSAGE_COUNTS.iter().filter_map(|&name| self.columns.get_index_of(name)));
        let means = memory::collect(self.sums.iter().filter(|(key, _)| key.2 == mean as u32).map(|(&k, &v)| (k, v)));
        for ((thread, node, _), size) in means.into_iter().filter(|_| !counts.is_empty()) {
            let count: f64 = counts.iter().filter_map(|&column| self.sums.get(&(thread, node, column as u32))).sum();
            let bytes = self.column("sum#mpi.msg.size", "");
            self.sums.insert((thread, node, bytes), size * count);
        }
    }

    /// Gives nothing for a column that is not used.
    fn metrics(&self, tree: &mut CallTree) -> Result<Vec<Option<Target>>, Fault> {
        let meanings = self.columns.iter().enumerate();
        let meanings = meanings.filter_map(|(place, (name, column))| Some((place, Meaning::of(name, column)?)));
        let mut meanings = Vec::from_iter(meanings);
        meanings.sort_by_key(|(_, meaning)| (meaning.quantity.clone(), meaning.is_mean, meaning.is_inclusive));
        meanings.dedup_by(|a, b| a.1.quantity == b.1.quantity);
        let is_timed = |clock: &&str| {
            meanings.iter().any(|(_, it)| it.quantity == *clock && matches!(Unit::parse(&it.unit), Unit::Time(_)))
        };
        let (clock, mut metrics) = (CLOCKS.into_iter().find(is_timed), vec![None; self.columns.len()]);
        for (place, Meaning { quantity, is_inclusive, unit, .. }) in &meanings {
            let renamed = RENAMED.iter().find(|(name, _)| name == quantity).map_or(&**quantity, |(_, name)| name);
            let (metric, scale) = match renamed {
                "region.count" | "rc.count" | "Calls" => (tree.calls(), 1.0),
                name => tree.metric_in(if Some(name) == clock { TIME } else { name }, unit)?,
            };
            metrics[*place] = Some(Target { metric, scale, is_inclusive: *is_inclusive });
        }
        Ok(metrics)
    }

    fn finish(mut self, tree: &mut CallTree) -> Result<(), Fault> {
        self.add_message_bytes();
        let global = |key: &str| self.globals.get(key).and_then(|value| value.parse::<u32>().ok());
        let has_ranks = self.threads.iter().any(|(rank, _)| rank.is_some());
        match (global("mpi.rank"), global("mpi.world.size")) {
            _ if has_ranks => {}
            (Some(rank), _) => tree.set_rank(rank),
            (None, Some(ranks)) => {
                let pooled = format!("Caliper pooled the values of {ranks} ranks, which now stand as one thread");
                tree.warnings.extend((ranks > 1).then_some(pooled));
                tree.set_rank(0);
            }
            (None, None) => {}
        }
        self.globals.iter().for_each(|(key, value)| tree.set(key, value));
        let (mut order, mut owners) =
            (memory::collect(self.threads.iter().enumerate()), vec![Owner::SOLE; self.threads.len()]);
        order.sort_by_key(|&(_, &(rank, (number, _)))| (rank.unwrap_or(0), number));
        for of_rank in order.chunk_by(|a, b| a.1.0.unwrap_or(0) == b.1.0.unwrap_or(0)) {
            for (&(place, &(rank, _)), thread) in of_rank.iter().zip(0..) {
                owners[place] = match has_ranks {
                    true => Owner::Numbered(ThreadId { node: rank.unwrap_or(0), context: 0, thread }),
                    false => Owner::Task { process: 0, thread: thread.into() },
                };
            }
        }
        let metrics = self.metrics(tree)?;
        for ((thread, node, column), value) in self.sums {
            let Some(Target { metric, scale, is_inclusive }) = metrics[column as usize] else { continue };
            let add = if is_inclusive { CallTree::add_inclusive } else { CallTree::add };
            add(tree, owners[thread as usize], node, metric, value * scale);
        }
        Ok(())
    }
}
