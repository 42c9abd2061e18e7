//! Where calls come from.
//!
//! Calls are told apart by their function and return address. The stack behind those is sampled, within a third of a
//! percent of the calls' time, and each call goes to the stack that was seen last. A long call gets a sample of its own.

use super::log::Locked;
use super::meter::Call;
use super::python;
use crate::locate;
use crate::objects::{Object, return_addresses};
use proftune_wire::calls::{Kind, Script, Site, SiteCounters};
use proftune_wire::codec::{put, put_bytes};
use rustc_hash::FxHashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;

/// Later stacks are known only by their function, and later return addresses share one sample.
const MOST_SITES: usize = 4096;
const MOST_FRAMES: usize = 12;
const SAMPLING_PERIODS: std::ops::RangeInclusive<u64> = 200_000..=10_000_000;

/// The calls of one function with one return address.
struct Origin {
    site: u32,
    /// The time of its calls that may pass before the next sample.
    nanos_left: u64,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Stack {
    function: usize,
    addresses: Vec<usize>,
    script: Option<Script>,
}

#[derive(Default)]
pub struct Sites {
    counters: Vec<&'static mut SiteCounters>,
    origins: FxHashMap<(usize, usize), Origin>,
    stacks: FxHashMap<Stack, u32>,
    /// The place of each object's record, by its path.
    objects: FxHashMap<Vec<u8>, u64>,
    period: u64,
}

fn function_of(call: Call) -> usize {
    std::ptr::from_ref(call.function) as usize
}

impl Sites {
    #[inline]
    pub fn counters(&mut self, site: u32) -> Option<&mut SiteCounters> {
        self.counters.get_mut(site as usize).map(|counters| &mut **counters)
    }
}

fn sample(call: Call) -> Stack {
    let (function, script) = (function_of(call), (call.caller != 0).then(python::script).flatten());
    let addresses = match (call.caller, &script) {
        (0, _) => Vec::new(),
        (caller, Some(_)) => vec![caller],
        (_, None) => return_addresses::<48>().filter(|&at| !locate::is_in_library(at)).take(MOST_FRAMES).collect(),
    };
    Stack { function, addresses, script }
}

/// The path of the object that holds an address, and the address in that.
fn frame_at(address: usize) -> Option<(Vec<u8>, u64)> {
    let object = Object::at(address)?;
    let path = match object.path.to_bytes() {
        [] => std::env::current_exe(),
        path => std::path::absolute(OsStr::from_bytes(path)),
    };
    Some((path.ok()?.as_os_str().as_bytes().into(), (address - object.bias) as u64))
}

impl Locked {
    #[inline]
    pub fn site_of(&mut self, call: Call, nanos: u64) -> Option<u32> {
        let key = (function_of(call), call.caller);
        if let Some(origin) = self.sites.origins.get_mut(&key).filter(|origin| nanos < origin.nanos_left) {
            origin.nanos_left -= nanos;
            return Some(origin.site);
        }
        self.resample(call, nanos)
    }

    #[cold]
    fn resample(&mut self, call: Call, nanos: u64) -> Option<u32> {
        let (key, is_full) = ((function_of(call), call.caller), self.sites.origins.len() >= MOST_SITES);
        if is_full && call.caller != 0 && !self.sites.origins.contains_key(&key) {
            return self.site_of(Call { caller: 0, ..call }, nanos);
        }
        let site = self.sampled_site(call)?;
        // The short calls that follow a long one may well come from elsewhere.
        let period = self.sites.period;
        self.sites.origins.insert(key, Origin { site, nanos_left: if nanos >= period { 0 } else { period } });
        Some(site)
    }

    /// For a call whose own line will be named. `likely` has to serve if there is no time for a sample.
    pub fn exact_site(&mut self, call: Call, likely: u32) -> Option<u32> {
        if self.can_afford_question() {
            self.ask(|| sample(call)).and_then(|stack| self.site_for(call, stack))
        } else {
            Some(likely)
        }
    }

    fn sampled_site(&mut self, call: Call) -> Option<u32> {
        let start = super::now();
        let stack = self.unlocked(|| super::meter::as_overhead(|| sample(call)))?;
        let period = 300 * super::now().saturating_sub(start);
        self.sites.period = period.clamp(*SAMPLING_PERIODS.start(), *SAMPLING_PERIODS.end());
        self.site_for(call, stack)
    }

    fn site_for(&mut self, call: Call, mut stack: Stack) -> Option<u32> {
        if self.sites.stacks.len() >= MOST_SITES && !self.sites.stacks.contains_key(&stack) {
            stack = Stack { function: stack.function, ..Stack::default() };
        }
        if let Some(&site) = self.sites.stacks.get(&stack) {
            return Some(site);
        }
        let located = || Vec::from_iter(stack.addresses.iter().filter_map(|&address| frame_at(address)));
        let frames = self.unlocked(|| super::meter::as_overhead(located))?.into_iter();
        let frames = frames.map(|(path, address)| Some([self.object_for(path)?, address])).collect::<Option<_>>()?;
        let site = Site { function: call.function.name.into(), frames, script: stack.script.clone() };
        let counters = self.file.add(Kind::Site, |out| site.encode(out))?;
        self.sites.counters.push(counters);
        let place = self.sites.counters.len() as u32 - 1;
        self.sites.stacks.insert(stack, place);
        Some(place)
    }

    /// Its size and time show a reader whether the file is still the one that ran.
    fn object_for(&mut self, path: Vec<u8>) -> Option<u64> {
        if let Some(&place) = self.sites.objects.get(&path) {
            return Some(place);
        }
        let stamp =
            std::fs::metadata(OsStr::from_bytes(&path)).map_or([0; 2], |file| [file.len(), file.mtime() as u64]);
        self.file.add_words(Kind::Object, &[], |out| {
            stamp.into_iter().for_each(|number| put(out, number));
            put_bytes(out, &path);
        })?;
        let place = self.sites.objects.len() as u64;
        Some(*self.sites.objects.entry(path).or_insert(place))
    }
}
