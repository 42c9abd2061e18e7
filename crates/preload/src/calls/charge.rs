//! Charges a call's time to its site and its objects, and does what its role asks for.

use super::log::{Locked, Log};
use super::meter::{Call, Span};
use super::objects::{Dataset, Objects, Place};
use super::role::{Function, Role};
use super::{attributes, objects, selections, transfers, upkeep};
use crate::hdf5::Id;
use crate::interpose::Word;
use crate::zlib_hooks;
use proftune_wire::calls::{Costs, Counters};

/// A longer wait in a quick function is an accident, which the calls that passed are not taken to share.
const LONGEST_REPEATED: u64 = 1_000_000;
const MOST_PASSED_NANOS: u64 = 2_000_000;
/// Transfers are always counted, but of those as quick as this only some are timed.
const QUICK_TRANSFER: u32 = 1500;

/// What a call or a part of one took, without the preload's own time.
#[derive(Clone, Copy)]
pub struct Charge<'a> {
    pub nanos: u64,
    pub costs: Option<&'a Costs>,
    /// The place of its site.
    pub site: u32,
    /// Itself, and those that passed untimed.
    pub calls: u64,
}

impl Log {
    /// Threads take turns in HDF5, so a call that began before another ended was waiting until then.
    #[inline]
    fn take_span(&mut self, span: &Span) -> u64 {
        let [earlier_overhead, overhead] = span.overhead;
        let measured = span.costs.as_ref().map_or(0, |costs| costs.codec_nanos() + costs.storage_nanos);
        let nanos = span.end.saturating_sub(span.start.max(self.last_end) + overhead).max(measured);
        if self.last_end > self.start {
            let whole = span.start.saturating_sub(self.last_end + earlier_overhead);
            let gap = whole.saturating_sub(self.passed_nanos);
            self.passed_nanos -= whole - gap;
            self.gap_nanos += gap;
            self.cycle.add_gap(gap);
        }
        self.last_end = self.last_end.max(span.end);
        self.process.overhead_nanos += earlier_overhead + overhead;
        self.process.elapsed_nanos = self.last_end.saturating_sub(self.start);
        nanos
    }

    #[inline]
    fn add_to_site(&mut self, role: Role, charge: Charge) -> Option<()> {
        let site = self.sites.counters(charge.site)?;
        (site.calls, site.nanos) = (site.calls + charge.calls, site.nanos + charge.nanos);
        charge.costs.inspect(|costs| site.costs.add(costs));
        self.upkeep.add(charge, role.is_transfer());
        if !role.is_transfer() && role != Role::Flush {
            self.cycle.call_nanos += charge.nanos;
        }
        Some(())
    }

    #[inline]
    pub fn charge_place(&mut self, place: Place, function: &Function, charge: Charge) -> Option<()> {
        let file = self.objects.files.get_mut(place.file as usize)?;
        file.counters.nanos += charge.nanos;
        if function.role == Role::Flush {
            file.counters.flush_nanos += charge.nanos;
        }
        match place.dataset.filter(|_| function.interface != b'F') {
            Some(dataset) => {
                self.objects.datasets.get_mut(dataset as usize)?.charge(charge, function.role.is_transfer())
            }
            None => {
                self.share_flush(place.file, charge.costs.filter(|costs| costs.raw_bytes + costs.encoded_bytes > 0)?)?
            }
        }
        Some(())
    }

    /// As the library shuts down it writes what all datasets still hold, and each file is charged by its share of that.
    #[cold]
    fn share_shutdown(&mut self, function: &Function, charge: Charge) {
        let Objects { files, datasets, .. } = &self.objects;
        let is_encoding = charge.costs.is_some_and(|costs| costs.encoded_bytes > 0);
        let held_by = |&place: &u32| datasets.get(place as usize).map_or(0, |one| one.unwritten_if(is_encoding));
        let held = Vec::from_iter(files.iter().map(|file| file.written.iter().map(held_by).sum::<u64>()));
        let mut division = Division::among(held.iter().sum());
        for (file, bytes) in (0..).zip(held).filter(|&(_, bytes)| bytes > 0) {
            let (nanos, costs) = division.take(bytes, charge);
            self.charge_place(
                Place { file, dataset: None },
                function,
                Charge { nanos, costs: costs.as_ref(), ..charge },
            );
        }
    }

    /// Closing or flushing a file writes what its datasets still hold, and each is charged by its share of that.
    #[cold]
    fn share_flush(&mut self, file: u32, costs: &Costs) -> Option<()> {
        let Objects { files, datasets, .. } = &mut self.objects;
        let written = &mut files.get_mut(file as usize)?.written;
        written.retain(|&place| {
            datasets.get_mut(place as usize).is_some_and(|Dataset { usage, .. }| {
                usage.is_listed_as_written = usage.unwritten > 0;
                usage.is_listed_as_written
            })
        });
        let weight = |dataset: &Dataset| dataset.unwritten_if(costs.encoded_bytes > 0);
        let all = written.iter().filter_map(|&place| datasets.get(place as usize)).map(weight).sum();
        let (mut division, raw) = (Division::among(all), Costs { metadata_calls: 0, ..*costs });
        let whole = Charge { nanos: raw.codec_nanos() + raw.storage_nanos, costs: Some(&raw), site: 0, calls: 0 };
        for &place in written.iter() {
            let dataset = datasets.get_mut(place as usize)?;
            let (nanos, part) = division.take(weight(dataset), whole);
            dataset.charge(Charge { nanos, costs: part.as_ref(), ..whole }, false);
        }
        Some(())
    }
}

impl Dataset {
    fn unwritten_if(&self, is_filtered: bool) -> u64 {
        if self.usage.is_filtered == is_filtered { self.usage.unwritten } else { 0 }
    }

    #[inline]
    fn charge(&mut self, charge: Charge, is_transfer: bool) {
        self.counters.nanos += charge.nanos;
        self.counters.transfer_nanos += if is_transfer { charge.nanos } else { 0 };
        if let Some(costs) = charge.costs {
            self.counters.costs.add(costs);
            let written = if self.usage.is_filtered { costs.encoded_bytes } else { costs.raw_bytes };
            self.usage.unwritten = self.usage.unwritten.saturating_sub(written);
        }
    }
}

pub fn share(whole: u64, part: u64, of: u64) -> u64 {
    (u128::from(whole) * u128::from(part.min(of)) / u128::from(of.max(1))) as u64
}

/// Shares out a charge by weight. What rounding takes from one part goes to a later one, so no call is lost.
pub struct Division {
    all: u64,
    taken: u64,
}

impl Division {
    pub fn among(all: u64) -> Self {
        Division { all, taken: 0 }
    }

    /// Gives the nanoseconds and the costs of the next part.
    pub fn take(&mut self, weight: u64, charge: Charge) -> (u64, Option<Costs>) {
        let before = self.taken;
        self.taken = before.saturating_add(weight);
        let part = |&whole: &u64| share(whole, self.taken, self.all) - share(whole, before, self.all);
        (part(&charge.nanos), charge.costs.map(|costs| Costs::from_words(costs.words().iter().map(part))))
    }
}

#[inline]
fn charge_site<'a>(
    log: &mut Locked,
    call: Call,
    nanos: u64,
    costs: Option<&'a Costs>,
    calls: u64,
) -> Option<Charge<'a>> {
    let charge = Charge { nanos, costs, site: log.site_of(call, nanos)?, calls };
    log.add_to_site(call.function.role, charge).map(|()| charge)
}

impl Log {
    /// Adds the calls that passed untimed to one that was not, and gives their number. They are taken to wait as it did.
    #[inline]
    fn add_passed(&mut self, function: &Function, nanos: &mut u64, costs: &mut Option<Costs>) -> u64 {
        let is_transfer = function.role.is_transfer();
        let inner = costs.as_ref().map_or(0, |costs| costs.codec_nanos() + costs.storage_nanos);
        let passed = function.sampler.take_timed(
            [*nanos, *nanos - inner],
            if is_transfer { QUICK_TRANSFER } else { u32::MAX },
            self.random(),
        );
        // A timed call takes a little longer, so the estimates are held to what the gaps can bear.
        let mut more = passed.library_nanos.min(MOST_PASSED_NANOS.saturating_sub(self.passed_nanos));
        if let Some(costs) = costs
            .as_mut()
            .filter(|costs| !is_transfer && costs.raw_calls == 0 && costs.storage_nanos < LONGEST_REPEATED)
        {
            more += passed.calls * costs.storage_nanos;
            costs.storage_nanos *= 1 + passed.calls;
            costs.metadata_calls *= 1 + passed.calls;
        }
        (*nanos, self.passed_nanos) = (*nanos + more, self.passed_nanos + more);
        passed.calls
    }
}

pub fn part(log: &mut Locked, call: Call, span: &Span) -> Option<()> {
    let nanos = log.take_span(span);
    let charge = charge_site(log, call, nanos, span.costs.as_ref(), 0)?;
    if call.function.role == Role::CloseAll {
        log.share_shutdown(call.function, charge);
    } else if let Some(place) = log.objects.place_of(call) {
        log.charge_place(place, call.function, charge);
        if call.function.role.is_transfer() {
            transfers::note_part(log, place, charge);
        }
    }
    upkeep::is_due(span.end).then(|| log.do_upkeep(span.end))
}

/// # Safety
/// The arguments must be those of the call, which has returned `result`.
#[inline]
pub unsafe fn call(log: &mut Locked, call: Call, span: &mut Span, arguments: &[Word], result: Word) -> Option<()> {
    let (Call { function, subject, .. }, role, mut nanos) = (call, call.function.role, log.take_span(span));
    let passed = if function.may_pass(subject) || matches!(role, Role::Transfer { .. }) {
        log.add_passed(function, &mut nanos, &mut span.costs)
    } else {
        0
    };
    let charge = charge_site(log, call, nanos, span.costs.as_ref(), 1 + passed)?;
    let has_failed = if role.makes_identifier() { result as Id <= 0 } else { (result as i32) < 0 };
    if role.is_transfer() && !has_failed {
        return unsafe { transfers::note(log, call, arguments, charge) };
    }
    let subject = log.objects.place_of(call);
    let opened = if has_failed { None } else { unsafe { follow(log, call, arguments, result, charge) }? };
    opened.or(subject).and_then(|place| log.charge_place(place, call.function, charge));
    if role == Role::CloseAll {
        log.share_shutdown(function, charge);
        log.objects.all_closed(call.library);
    }
    upkeep::is_due(span.end).then(|| log.do_upkeep(span.end))
}

/// Follows what a call that succeeded has changed. It gives the place of what that opened, if anything.
#[inline]
unsafe fn follow(
    log: &mut Locked,
    call: Call,
    arguments: &[Word],
    result: Word,
    charge: Charge,
) -> Option<Option<Place>> {
    let (role, id) = (call.function.role, result as Id);
    if role.makes_identifier() {
        log.note_identifier(call.library, id, charge.site, charge.calls)?;
    }
    unsafe {
        match role {
            Role::OpenFile { access } => {
                log.process.hides_filters |= u64::from(log.unlocked(|| zlib_hooks::install_if_hidden(call.library))?);
                return objects::file_opened(log, call, arguments, access, id, charge).map(Some);
            }
            Role::ShareFile | Role::Open | Role::OpenByIndex | Role::OpenUnnamed => {
                return objects::opened(log, call, arguments, id, charge);
            }
            Role::Create | Role::CreateAnonymous => return objects::opened(log, call, arguments, id, charge),
            Role::OpenAttribute { .. } | Role::CreateAttribute { .. } => {
                attributes::opened(log, call, arguments, charge)?
            }
            Role::TransferAttribute => attributes::transferred(log),
            Role::Resize => objects::resized(log, call, *arguments.get(1)? as *const u64)?,
            Role::Refresh => selections::note_change(),
            Role::Link => objects::linked(log, call, arguments)?,
            Role::Flush => _ = log.objects.flushed(call, charge.site),
            Role::Release if result as i32 > 0 => {}
            Role::Close | Role::Release => _ = log.objects.closed(call.library, call.subject),
            Role::Plain | Role::Query | Role::Make | Role::Select | Role::Iterate { .. } | Role::CloseAll => {}
            Role::Transfer { .. } | Role::TransferMany { .. } | Role::TransferChunk { .. } => {}
        }
    }
    Some(None)
}
