//! Reads and writes of datasets: their counts, their chunk caches, and the work that led up to them.

use super::charge::{Charge, Division};
use super::log::{Locked, Log};
use super::meter::Call;
use super::objects::Place;
use super::role::Role;
use super::selections::Transfer;
use super::{python, upkeep};
use crate::hdf5::{Id, Library};
use crate::interpose::Word;
use proftune_wire::calls::{Costs, Counters, Kind, Layout, Preparation};
use proftune_wire::codec::put;
use std::sync::atomic::Ordering::Relaxed;

/// A longer gap between two calls is the program's own work, and no part of preparing a transfer.
const LONGEST_GAP: u64 = 1_000_000;
/// A dataset is described whatever that costs once it has taken this long, or this many bytes were written to it.
const NANOS_WORTH_DESCRIBING: u64 = 2_000_000;
const BYTES_WORTH_DESCRIBING: u64 = 1 << 20;

/// The work since the last transfer.
#[derive(Default)]
pub struct Cycle {
    pub call_nanos: u64,
    gap_nanos: u64,
    longest_gap: u64,
    /// The file that was opened, and whether it had been before.
    pub opened_file: Option<(u32, bool)>,
}

/// How a dataset is being used.
#[derive(Default)]
pub struct Usage {
    /// The times that it got a new chunk cache.
    pub openings: u64,
    /// The lengths in its description, once it has one.
    pub shape: Option<&'static mut [u64]>,
    /// What its chunk cache can hold, and what it does.
    cache_limit: u64,
    pub cached_bytes: u64,
    /// The bytes in that cache that are not in the file yet, at most.
    pub unwritten: u64,
    pub is_listed_as_written: bool,
    pub is_filtered: bool,
    /// It is known not to be virtual.
    pub is_stored: bool,
    pub element_size: Option<u64>,
    /// The time by which its `transfer_site` leads all others.
    site_lead: u64,
}

impl Cycle {
    #[inline]
    pub fn add_gap(&mut self, nanos: u64) {
        if nanos <= LONGEST_GAP {
            (self.gap_nanos, self.longest_gap) = (self.gap_nanos + nanos, self.longest_gap.max(nanos));
        }
    }

    /// A loop's own work is likely to be its longest gap, so that counts for no more than half of all the rest. A
    /// binding for Python does much of its work in that gap too, so there it counts for up to twice the rest.
    #[inline]
    pub fn end(&mut self, transfer_nanos: u64) -> Preparation {
        let Cycle { call_nanos, gap_nanos, longest_gap, .. } = std::mem::take(self);
        let shorter = gap_nanos - longest_gap;
        let rest = shorter + call_nanos + transfer_nanos;
        Preparation {
            call_nanos,
            gap_nanos: shorter + longest_gap.min(if python::is_here() { 2 * rest } else { rest / 2 }),
        }
    }
}

impl Usage {
    pub fn forget_description(&mut self) {
        (self.shape, self.element_size) = (None, None);
    }
}

impl Locked {
    #[cold]
    unsafe fn describe(&mut self, library: &Library, place: Place, transfer: Transfer) -> Option<()> {
        // Under MPI, reading the dataset's header could be a collective call. Only a private hook can prevent the read.
        let is_parallel = self.objects.files.get(place.file as usize)?.counters.is_parallel != 0;
        let may_ask_layout = !is_parallel || library.is_hooked_inside.load(Relaxed);
        let (shape, description) =
            self.ask(|| unsafe { library.describe(transfer.id, transfer.kind, may_ask_layout) })?;
        self.objects.files.get_mut(place.file as usize)?.is_native |= description.layout == Layout::Contiguous;
        // A plugin is loaded only once it is needed.
        self.note_library(library)?;
        let dataset = place.dataset?;
        let shape = self.file.add_words(Kind::Description, &shape, |out| {
            put(out, dataset.into());
            description.encode(out);
        })?;
        let (chunk, usage) = (description.chunk_bytes(), &mut self.objects.datasets.get_mut(dataset as usize)?.usage);
        let chunks_held = description.cache_bytes.checked_div(chunk).unwrap_or(0).min(description.cache_slots);
        usage.is_stored = description.layout != Layout::Virtual;
        usage.is_filtered = !description.filters.is_empty();
        (usage.shape, usage.cache_limit) = (Some(shape), if is_parallel { 0 } else { chunks_held * chunk });
        Some(())
    }

    /// Counts one dataset's transfer. It gives the dataset's place and the bytes selected.
    #[inline]
    unsafe fn count(&mut self, library: &Library, transfer: Transfer, list: Id, nanos: u64) -> Option<(Place, u64)> {
        let (place, bytes) = unsafe { self.size_of(library, transfer) }?;
        let is_parallel = self.objects.files.get(place.file as usize)?.counters.is_parallel != 0;
        let is_collective = is_parallel && self.unlocked(|| library.is_collective(list))?;
        let sequence = self.add_transfer(place, transfer.is_write, bytes)?;
        let dataset = self.objects.datasets.get_mut(place.dataset? as usize)?;
        dataset.counters.collective_transfers += u64::from(is_collective);
        let (is_series, is_costly) = (
            dataset.counters.is_series != 0,
            dataset.counters.nanos + nanos >= NANOS_WORTH_DESCRIBING
                || dataset.counters.bytes_written >= BYTES_WORTH_DESCRIBING,
        );
        if dataset.usage.shape.is_none() && (is_costly || self.can_afford_question()) {
            unsafe { self.describe(library, place, transfer) }?;
        }
        if !is_series && bytes > 0 {
            unsafe { self.offer_selection(library, place, transfer, sequence, nanos) }?;
        }
        Some((place, bytes))
    }
}

impl Log {
    /// Gives the number of the dataset's earlier transfers.
    #[inline]
    fn add_transfer(&mut self, place: Place, is_write: bool, bytes: u64) -> Option<u64> {
        let counters = &mut self.objects.datasets.get_mut(place.dataset? as usize)?.counters;
        let sequence = counters.reads + counters.writes;
        if is_write {
            (counters.writes, counters.bytes_written) = (counters.writes + 1, counters.bytes_written + bytes);
        } else {
            (counters.reads, counters.bytes_read) = (counters.reads + 1, counters.bytes_read + bytes);
        }
        Some(sequence)
    }

    /// It comes before the call's own costs, which take off what the call has written itself.
    fn hold_unwritten(&mut self, place: Place, bytes: u64) -> Option<()> {
        let dataset = place.dataset?;
        let usage = &mut self.objects.datasets.get_mut(dataset as usize)?.usage;
        let written = &mut self.objects.files.get_mut(place.file as usize)?.written;
        if !std::mem::replace(&mut usage.is_listed_as_written, true) {
            written.push(dataset);
        }
        usage.unwritten += bytes;
        Some(())
    }

    /// `written` is what the program has put into the dataset's chunk cache.
    #[inline]
    fn follow_dataset(&mut self, place: Place, charge: Charge, written: u64) -> Option<()> {
        let dataset = self.objects.datasets.get_mut(place.dataset? as usize)?;
        let (counters, usage) = (&mut dataset.counters, &mut dataset.usage);
        // A majority vote, weighted by time.
        if counters.transfer_site == u64::from(charge.site) {
            usage.site_lead += charge.nanos;
        } else if charge.nanos >= usage.site_lead {
            (counters.transfer_site, usage.site_lead) = (charge.site.into(), charge.nanos - usage.site_lead);
        } else {
            usage.site_lead -= charge.nanos;
        }
        if usage.cached_bytes < usage.cache_limit {
            let more =
                charge.costs.map_or(0, Costs::bytes_moved).max(written).min(usage.cache_limit - usage.cached_bytes);
            usage.cached_bytes += more;
            counters.cache_bytes = counters.cache_bytes.max(usage.cached_bytes);
            self.objects.cached_bytes += more;
            self.process.chunk_cache_bytes = self.process.chunk_cache_bytes.max(self.objects.cached_bytes);
        }
        Some(())
    }

    /// The work that led up to a transfer is the file's if it included opening that, and otherwise the dataset's.
    #[inline]
    pub fn end_cycle(&mut self, dataset: Option<u32>, nanos: u64) -> Option<()> {
        let (opened_file, preparation) = (self.cycle.opened_file, self.cycle.end(nanos));
        match opened_file {
            Some((file, true)) => self.objects.files.get_mut(file as usize)?.counters.reopening.add(&preparation),
            Some((file, false)) => self.objects.files.get_mut(file as usize)?.counters.opening.add(&preparation),
            None => self.objects.datasets.get_mut(dataset? as usize)?.counters.preparation.add(&preparation),
        }
        Some(())
    }

    #[inline]
    fn finish_transfer(&mut self, call: Call, place: Place, bytes: u64, is_write: bool, charge: Charge) -> Option<()> {
        self.sites.counters(charge.site)?.bytes_wanted += bytes;
        if is_write {
            self.hold_unwritten(place, bytes);
        }
        self.charge_place(place, call.function, charge);
        self.follow_dataset(place, charge, if is_write { bytes } else { 0 });
        self.end_cycle(place.dataset, charge.nanos);
        self.process.gaps_until_last_transfer = self.gap_nanos;
        if upkeep::is_due(self.last_end) {
            self.do_upkeep(self.last_end);
        }
        let growth = self.upkeep.settle_growth(if is_write { 0 } else { bytes });
        self.objects.datasets.get_mut(place.dataset? as usize)?.counters.growth += growth;
        Some(())
    }
}

/// Its time comes with the next transfer that is timed.
///
/// # Safety
/// The arguments must be those of `H5Dread` or `H5Dwrite`, which succeeded.
#[inline]
pub unsafe fn count_untimed(log: &mut Locked, call: Call, arguments: &[Word]) -> Option<()> {
    let (&[id, kind, memory, space, list], is_write) = (arguments.first_chunk()?, call.function.role == Role::WRITE);
    let (place, bytes) =
        unsafe { log.count(call.library, Transfer::of([id, kind, memory, space], is_write), list as Id, 0) }?;
    is_write.then(|| log.hold_unwritten(place, bytes));
    let site = log.objects.datasets.get(place.dataset? as usize)?.counters.transfer_site;
    log.sites.counters(site as u32).map(|site| site.bytes_wanted += bytes)
}

pub fn note_part(log: &mut Log, place: Place, charge: Charge) {
    log.follow_dataset(place, charge, 0);
}

/// # Safety
/// The arguments must be those of a transfer that succeeded.
#[inline]
pub unsafe fn note(log: &mut Locked, call: Call, arguments: &[Word], charge: Charge) -> Option<()> {
    let &[first, second, third, fourth, fifth, sixth] = arguments.first_chunk()?;
    match call.function.role {
        Role::Transfer { is_write } => {
            let transfer = Transfer::of([first, second, third, fourth], is_write);
            let (place, bytes) = unsafe { log.count(call.library, transfer, fifth as Id, charge.nanos) }?;
            log.finish_transfer(call, place, bytes, is_write, charge)
        }
        Role::TransferMany { is_write } => {
            let each = (0..first).map(|place| {
                let at = |list: Word| unsafe { (list as *const Word).add(place).read() };
                Transfer::of([second, third, fourth, fifth].map(at), is_write)
            });
            unsafe { note_many(log, call, each, sixth as Id, charge) }
        }
        role => {
            let (place, is_write) =
                (log.handle_of(call.library, call.subject)?.place, role == Role::TransferChunk { is_write: true });
            let bytes = charge.costs.map_or(0, |costs| costs.raw_bytes);
            log.add_transfer(place, is_write, bytes)?;
            log.objects.datasets.get_mut(place.dataset? as usize)?.counters.direct_transfers += 1;
            log.finish_transfer(call, place, bytes, is_write, charge)
        }
    }
}

/// Each dataset gets the share of the costs that it has of the bytes.
#[cold]
unsafe fn note_many(
    log: &mut Locked,
    call: Call,
    transfers: impl Iterator<Item = Transfer>,
    list: Id,
    charge: Charge,
) -> Option<()> {
    let count = |transfer| Some((unsafe { log.count(call.library, transfer, list, charge.nanos) }?, transfer.is_write));
    let counted = transfers.map(count).collect::<Option<Vec<_>>>()?;
    let mut division = Division::among(counted.iter().map(|&((_, bytes), _)| bytes).sum());
    for ((place, bytes), is_write) in counted {
        let (nanos, costs) = division.take(bytes, charge);
        log.finish_transfer(call, place, bytes, is_write, Charge { nanos, costs: costs.as_ref(), ..charge });
    }
    Some(())
}
