//! Sums the call logs of a run, one process at a time.

use super::binding::Binding;
use super::log::{self, Log};
use super::prospects::{self, Prospects, seconds};
use super::reuse::{boxes, span};
use super::sources::file_name;
use super::{Picture, TimeSplit};
use indexmap::IndexMap;
use proftune_base::memory;
use proftune_wire::calls::*;
use std::rc::Rc;

/// Following a visit to a chunk takes about 60 ns, so these keep the replays to 2 ms and a hundredth of the run.
const VISITS_ALLOWED: f64 = 30e3;
const VISITS_PER_SECOND: f64 = 150e3;
const MOST_VISITS: f64 = 4e6;
const MOST_BOXES_PICTURED: usize = 300;
const MOST_PICTURES: usize = 3;

/// A site, in words.
#[derive(Default)]
pub struct Place {
    /// `FILE:LINE`, or else a function's name, or else the program's.
    pub location: String,
    pub has_line: bool,
    /// The HDF5 function that it calls.
    pub function: String,
    pub binding: Binding,
}

#[derive(Clone, Default)]
pub struct FileSum {
    pub given: Vec<u8>,
    pub counters: FileCounters,
    /// The opens after each process's first.
    pub reopens: u64,
    pub open_site: Rc<Place>,
    pub flush_site: Rc<Place>,
}

#[derive(Clone, Default)]
pub struct DatasetSum {
    pub counters: DatasetCounters,
    /// The opens after each process's first.
    pub reopens: u64,
    /// These are from the process in which it took longest.
    pub description: Option<Description>,
    pub shape: Vec<u64>,
    pub transfer_site: Rc<Place>,
    pub open_site: Rc<Place>,
    pub prospects: Prospects,
    longest_nanos: u64,
    /// The most in any one process.
    pub growth: u64,
}

/// What a smaller chunk cache would save in one process.
#[derive(Default)]
pub struct IdleCaches {
    /// Of the memory of all its chunk caches.
    pub share: f64,
    pub enough: u64,
    /// The places of the datasets' sums, the largest cache first.
    pub datasets: Vec<usize>,
}

/// The identifiers that one process never closed.
#[derive(Default)]
pub struct Leak {
    pub count: u64,
    /// The sites that made most of them, the worst first.
    pub sites: Vec<Rc<Place>>,
    /// What HDF5 took to close them at the end.
    pub closing_seconds: f64,
}

pub struct Process {
    pub rank: Option<u32>,
    pub host: String,
    pub program: String,
    pub counters: ProcessCounters,
    pub timeline: Timeline,
    /// Its `outside` is 0.
    pub time: TimeSplit,
    pub functions: IndexMap<String, SiteCounters>,
    /// The time of its transfers in which it cannot have been waiting for other ranks.
    pub independent_seconds: f64,
    pub collective_storage_seconds: f64,
    pub costliest_dataset: Option<usize>,
    pub transfer_growth: u64,
    pub idle_caches: IdleCaches,
    pub leak: Leak,
}

#[derive(Default)]
pub struct Account {
    /// By the resolved path.
    pub files: IndexMap<Vec<u8>, FileSum>,
    /// These two are by the file's place and the name.
    pub datasets: IndexMap<(usize, Vec<u8>), DatasetSum>,
    pub attribute_owners: IndexMap<(usize, Vec<u8>), (AttributeCounters, Rc<Place>)>,
    /// By the location and the function.
    pub sites: IndexMap<(String, String), (SiteCounters, Rc<Place>)>,
    pub processes: Vec<Process>,
    /// Each comes with its dataset's place and time.
    pub pictures: Vec<(usize, u64, Picture)>,
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into()
}

/// For a message, whose later lines are taken to be code.
pub fn one_line(bytes: &[u8]) -> String {
    text(bytes).replace(char::is_control, "?")
}

impl Place {
    fn of(logged: &log::LoggedSite, log: &Log) -> Place {
        let (script, source) = (logged.site.script.as_ref(), logged.source.as_ref());
        let line = script.map(|at| (&at.path, at.line)).or(source.map(|at| (&at.path, at.line))).filter(|at| at.1 > 0);
        let location = match (line, source.filter(|source| !source.function.is_empty())) {
            (Some((path, line)), _) => {
                let relative = path.strip_prefix(&log.folder[..]).and_then(|rest| rest.strip_prefix(b"/"));
                format!("{}:{line}", one_line(relative.unwrap_or(path)).trim_start_matches("./"))
            }
            _ if logged.site.frames.is_empty() => one_line(&logged.site.function),
            (None, Some(source)) => one_line(&source.function),
            (None, None) => one_line(file_name(&log.program)),
        };
        Place {
            location,
            has_line: line.is_some(),
            function: one_line(&logged.site.function),
            binding: Binding::of(&logged.site, log),
        }
    }
}

impl TimeSplit {
    pub(super) fn of(nanos: u64, costs: &Costs) -> Self {
        let (codec, storage) = (seconds(costs.codec_nanos()), seconds(costs.storage_nanos));
        TimeSplit { codec, storage, library: (seconds(nanos) - codec - storage).max(0.0), outside: 0.0 }
    }
}

fn site_at(places: &[Rc<Place>], number: u64) -> Rc<Place> {
    places.get(number as usize).cloned().unwrap_or_default()
}

fn leak_of(log: &Log, places: &[Rc<Place>]) -> Leak {
    let mut left = IndexMap::<_, (u64, &Rc<Place>)>::new();
    for (site, place) in log.sites.iter().zip(places) {
        let open = &mut left.entry((&place.location, &place.function)).or_insert((0, place)).0;
        *open = open.saturating_add(site.counters.open_identifiers);
    }
    left.sort_by(|_, a, _, b| b.0.cmp(&a.0));
    let all = left.values().fold(0, |sum, site| site.0.saturating_add(sum));
    let closings = log.sites.iter().filter(|site| site.site.function.starts_with(b"H5close"));
    Leak {
        count: all,
        sites: left.values().take(3).filter(|site| site.0 > all / 10).map(|site| site.1.clone()).collect(),
        closing_seconds: closings.map(|site| TimeSplit::of(site.counters.nanos, &site.counters.costs).library).sum(),
    }
}

pub fn picture_of(shape: &[u64], chunk: &[u64], selections: &[Selection]) -> Option<Picture> {
    let all =
        selections.iter().filter(|selection| selection.rank == shape.len()).flat_map(boxes).take(MOST_BOXES_PICTURED);
    let boxes = Vec::from_iter(all.map(|patterns| patterns.into_iter().map(span).collect()));
    (!boxes.is_empty()).then(|| Picture { label: String::new(), shape: shape.into(), chunk: chunk.into(), boxes })
}

impl Account {
    pub fn add(&mut self, mut log: Log) {
        memory::claim(8192 + 1024 * (log.files.len() + log.datasets.len() + log.sites.len()));
        let places = Vec::from_iter(log.sites.iter().map(|site| Rc::new(Place::of(site, &log))));
        let mut process = Process {
            rank: log.rank,
            host: one_line(&log.host),
            program: text(file_name(&log.program)),
            counters: log.process,
            timeline: log.timeline,
            time: TimeSplit::default(),
            functions: IndexMap::new(),
            independent_seconds: 0.0,
            collective_storage_seconds: 0.0,
            costliest_dataset: None,
            transfer_growth: 0,
            idle_caches: IdleCaches::default(),
            leak: leak_of(&log, &places),
        };
        for (log::LoggedSite { counters, .. }, place) in log.sites.iter().zip(&places) {
            let key = (place.location.clone(), place.function.clone());
            self.sites.entry(key).or_insert_with(|| (SiteCounters::default(), place.clone())).0.add(counters);
            process.functions.entry(place.function.clone()).or_default().add(counters);
            process.time += TimeSplit::of(counters.nanos, &counters.costs);
        }
        let files = Vec::from_iter(log.files.iter().map(|file| self.add_file(file, &places)));
        for owner in &log.attribute_owners {
            let sum = self.attribute_owners.entry((files[owner.file], owner.name.clone())).or_default();
            sum.0.add(&owner.counters);
            sum.1 = site_at(&places, owner.counters.site);
        }
        log.datasets.sort_by_key(|dataset| std::cmp::Reverse(dataset.counters.nanos));
        let mut allowance = (VISITS_ALLOWED + VISITS_PER_SECOND * process.time.in_hdf5()).min(MOST_VISITS);
        let mut caches = Vec::new();
        self.datasets.reserve(log.datasets.len().saturating_sub(self.datasets.len()));
        for dataset in &log.datasets {
            let (counters, has_cache) = (&dataset.counters, log.files[dataset.file].counters.is_parallel == 0);
            let prospects = prospects::of(dataset, has_cache, &mut allowance).unwrap_or_default();
            let place = self.add_dataset(files[dataset.file], dataset, &prospects, &places);
            process.add_dataset(place, counters);
            let enough = prospects.enough_cache.unwrap_or(u64::MAX).min(counters.cache_bytes);
            caches.push((counters.cache_bytes, enough, place));
        }
        process.idle_caches = IdleCaches::of(caches);
        self.processes.push(process);
    }

    fn add_file(&mut self, file: &log::File, places: &[Rc<Place>]) -> usize {
        let entry = self.files.entry(file.whole.clone());
        let (place, counters) = (entry.index(), &file.counters);
        let sum = entry.or_insert_with(|| FileSum { given: file.given.clone(), ..FileSum::default() });
        if counters.opens > sum.counters.opens / 2 {
            sum.open_site = site_at(places, counters.open_site);
        }
        if counters.flushes > 0 {
            sum.flush_site = site_at(places, counters.flush_site);
        }
        sum.reopens =
            sum.reopens.saturating_add(if counters.is_series == 0 { counters.opens.saturating_sub(1) } else { 0 });
        sum.counters.add(counters);
        place
    }

    fn add_dataset(
        &mut self,
        file: usize,
        dataset: &log::Dataset,
        prospects: &Prospects,
        places: &[Rc<Place>],
    ) -> usize {
        let entry = self.datasets.entry((file, dataset.name.clone()));
        let (place, sum, counters) = (entry.index(), entry.or_default(), &dataset.counters);
        sum.counters.add(counters);
        sum.reopens =
            sum.reopens.saturating_add(if counters.is_series == 0 { counters.opens.saturating_sub(1) } else { 0 });
        sum.prospects.add(prospects);
        sum.growth = sum.growth.max(counters.growth.saturating_sub(counters.cache_bytes));
        if counters.nanos >= sum.longest_nanos {
            (sum.longest_nanos, sum.open_site) = (counters.nanos, site_at(places, counters.open_site));
            if counters.reads > 0 || counters.writes > 0 {
                sum.transfer_site = site_at(places, counters.transfer_site);
                (sum.description, sum.shape) = (dataset.description.clone(), dataset.shape.clone());
            }
            self.offer_picture(place, dataset);
        }
        place
    }

    fn offer_picture(&mut self, place: usize, dataset: &log::Dataset) {
        let nanos = dataset.counters.nanos;
        if self.pictures.get(MOST_PICTURES - 1).is_none_or(|last| last.1 < nanos) {
            self.pictures.retain(|picture| picture.0 != place);
            let picture = dataset
                .description
                .as_ref()
                .and_then(|known| picture_of(&dataset.shape, &known.chunk, &dataset.selections));
            self.pictures.extend(picture.map(|picture| (place, nanos, picture)));
            self.pictures.sort_by_key(|picture| std::cmp::Reverse(picture.1));
            self.pictures.truncate(MOST_PICTURES);
        }
    }
}

impl Process {
    /// The costliest must come first.
    fn add_dataset(&mut self, place: usize, counters: &DatasetCounters) {
        self.costliest_dataset.get_or_insert(place);
        self.transfer_growth =
            self.transfer_growth.saturating_add(counters.growth.saturating_sub(counters.cache_bytes));
        if counters.collective_transfers == 0 {
            self.independent_seconds += seconds(counters.transfer_nanos);
        } else {
            self.independent_seconds += seconds(counters.costs.codec_nanos());
            self.collective_storage_seconds += seconds(counters.costs.storage_nanos);
        }
    }
}

impl IdleCaches {
    /// Each cache comes with its peak, what would be enough, and its dataset. One setting has to serve them all.
    fn of(mut caches: Vec<(u64, u64, usize)>) -> Self {
        caches.sort_unstable_by(|a, b| b.cmp(a));
        let enough = caches.iter().map(|cache| cache.1).max().unwrap_or(0);
        let all: f64 = caches.iter().map(|cache| cache.0 as f64).sum();
        caches.retain(|cache| cache.0 > enough);
        let saved: f64 = caches.iter().map(|cache| (cache.0 - enough) as f64).sum();
        IdleCaches { share: saved / all, enough, datasets: caches.iter().map(|cache| cache.2).collect() }
    }
}
