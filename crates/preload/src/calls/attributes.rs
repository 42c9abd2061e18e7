//! The objects that have many attributes.

use super::charge::Charge;
use super::log::{Locked, Log};
use super::meter::Call;
use super::objects::{hash, put_name, text};
use super::role::Role;
use crate::hdf5::Library;
use crate::interpose::Word;
use proftune_wire::calls::{AttributeCounters, Counters, Kind};
use proftune_wire::codec::put;
use rustc_hash::FxHashMap;

const CANDIDATES: usize = 32;
const MOST_OWNERS: usize = 256;
/// It takes about 90 different names to set this many of 64 bits.
const MANY_NAMES: u32 = 48;

/// An object whose attributes were used lately.
#[derive(Clone, Copy, Default)]
struct Candidate {
    key: u64,
    /// A bit for the hash of each name.
    names: u64,
    counters: AttributeCounters,
}

#[derive(Default)]
pub struct Attributes {
    candidates: [Candidate; CANDIDATES],
    owners: FxHashMap<u64, &'static mut AttributeCounters>,
    /// The owner of the attribute that was opened last.
    last: u64,
}

/// # Safety
/// The arguments must be those of a call that opened or made an attribute.
pub unsafe fn opened(log: &mut Locked, call: Call, arguments: &[Word], charge: Charge) -> Option<()> {
    let role = call.function.role;
    let (Role::OpenAttribute { name, object } | Role::CreateAttribute { name, object }) = role else { return Some(()) };
    if !Library::could_be_in_file(call.subject) {
        return Some(());
    }
    let start = log.handle_of(call.library, call.subject)?;
    let owner =
        object.and_then(|place| arguments.get(place)).map(|&word| unsafe { text(word) }).filter(|&name| name != b".");
    let key = hash(start.path.as_deref().unwrap_or(b"?"))
        ^ owner.map_or(0, hash).rotate_left(1)
        ^ u64::from(start.place.file);
    // A call that opens by index has no name, and then the index serves.
    let name = match call.function.name.contains("idx") {
        true => *arguments.get(name)? as u64,
        false => hash(unsafe { text(*arguments.get(name)?) }),
    };
    let is_new = matches!(role, Role::CreateAttribute { .. });
    let Attributes { candidates, owners, last } = &mut log.attributes;
    let candidate = candidates.get_mut(key as usize % CANDIDATES)?;
    if candidate.key != key {
        *candidate = Candidate { key, ..Candidate::default() };
    }
    (candidate.names, *last) = (candidate.names | 1 << (name % 64), key);
    let counters = owners.get_mut(&key).map_or(&mut candidate.counters, |counters| counters);
    (counters.opens, counters.creates) =
        (counters.opens + charge.calls, counters.creates + charge.calls * u64::from(is_new));
    candidate.counters.site = charge.site.into();
    if candidate.names.count_ones() >= MANY_NAMES && owners.len() < MOST_OWNERS && !owners.contains_key(&key) {
        let so_far = candidate.counters;
        let (file, path) = log.path_from(call.library, call.subject, owner.unwrap_or(b"."))?;
        let counters: &mut AttributeCounters = log.file.add(Kind::AttributeOwner, |out| {
            put(out, file.into());
            put_name(out, path.as_deref().map_or(b"*", |path| if path.is_empty() { b"/" } else { path }));
        })?;
        *counters = so_far;
        log.attributes.owners.insert(key, counters);
    }
    Some(())
}

/// With few attributes on their owner, the work counts towards the next transfer of a dataset instead.
pub fn transferred(log: &mut Log) {
    if let Some(counters) = log.attributes.owners.get_mut(&log.attributes.last) {
        counters.work.add(&log.cycle.end(0));
    }
}
