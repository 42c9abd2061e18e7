//! The state of this process's call log, and the lock around it.

use super::attributes::Attributes;
use super::identifiers::Identifiers;
use super::libraries::Libraries;
use super::log_file::LogFile;
use super::objects::Objects;
use super::sites::Sites;
use super::transfers::Cycle;
use super::upkeep::Upkeep;
use super::{clock, meter, python};
use crate::lock::Lock;
use crate::{nesting, session, sys};
use proftune_wire::calls::{Kind, ProcessCounters};
use proftune_wire::codec::put_bytes;
use proftune_wire::session::Counter;
use std::ops::{Deref, DerefMut};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, Ordering::*};

/// Questions that are not essential may take this long, and half a percent of the run.
const QUESTION_ALLOWANCE: u64 = 3_000_000;
/// One that took longer was interrupted, which is no reason to ask fewer.
const LONGEST_QUESTION: u64 = 200_000;

pub struct Log {
    pub file: LogFile,
    pub process: &'static mut ProcessCounters,
    /// When the process started, and when a call last ended.
    pub start: u64,
    pub last_end: u64,
    /// All the time between calls so far.
    pub gap_nanos: u64,
    /// The time of calls that passed untimed, which is still to be taken out of the gaps.
    pub passed_nanos: u64,
    question_nanos: u64,
    random: u64,
    pub objects: Objects,
    pub libraries: Libraries,
    pub sites: Sites,
    pub identifiers: Identifiers,
    pub attributes: Attributes,
    pub cycle: Cycle,
    pub upkeep: Upkeep,
}

static LOCK: Lock<()> = Lock::new(());
/// It is never freed, so a thread that has let go of the lock may keep its address.
static LOG: AtomicPtr<Log> = AtomicPtr::new(null_mut());
/// From the first open of a file. A process that opens none leaves no log.
static IS_ON: AtomicBool = AtomicBool::new(false);
static HAS_STOPPED: AtomicBool = AtomicBool::new(false);
static STARTED: AtomicU64 = AtomicU64::new(0);
/// The process's `is_in_call`, which is set without the lock.
static IN_CALL: AtomicPtr<u64> = AtomicPtr::new(null_mut());

#[inline]
pub fn is_on() -> bool {
    IS_ON.load(Relaxed)
}

pub fn note_process_start() {
    clock::note_load();
    STARTED.store(clock::now(), Relaxed);
}

#[cold]
pub fn turn_on() {
    if !HAS_STOPPED.load(Relaxed) {
        nesting::own_io(|| meter::as_overhead(|| (clock::calibrate(), python::find_interpreter())));
        IS_ON.store(true, Relaxed);
    }
}

#[cold]
fn stop(reason: Counter) {
    IS_ON.store(false, Relaxed);
    if !HAS_STOPPED.swap(true, Relaxed) {
        session::get().count(reason);
    }
}

#[inline]
pub fn set_in_call(is_in_call: bool) {
    let flag = IN_CALL.load(Relaxed);
    if !flag.is_null() {
        // SAFETY: it is a word of a mapping that is never removed.
        unsafe { AtomicU64::from_ptr(flag) }.store(is_in_call.into(), Relaxed);
    }
}

/// The child shares the parent's mappings, so it lets go of them, and starts a log of its own at its first call.
///
/// # Safety
/// The process must have no other thread.
pub unsafe fn after_fork_in_child() {
    unsafe { (LOCK.recover_after_fork(()), python::after_fork_in_child()) };
    LOG.store(null_mut(), Relaxed);
    IN_CALL.store(null_mut(), Relaxed);
    STARTED.store(clock::now(), Relaxed);
    meter::take_overhead();
}

pub fn exists() -> bool {
    !LOG.load(Relaxed).is_null()
}

impl Log {
    #[cold]
    fn create() -> Option<*mut Log> {
        let (mut file, start) = (LogFile::create()?, STARTED.load(Relaxed));
        let paths = [std::env::current_exe(), std::env::current_dir()].map(Result::unwrap_or_default);
        let process: &mut ProcessCounters = file.add(Kind::Process, |out| {
            paths.iter().for_each(|path| put_bytes(out, path.as_os_str().as_encoded_bytes()));
            put_bytes(out, sys::host_name().as_bytes());
        })?;
        process.id = std::process::id().into();
        process.started_unix_nanos = session::unix_nanos().saturating_sub(clock::now().saturating_sub(start));
        IN_CALL.store(&raw mut process.is_in_call, Relaxed);
        let upkeep = Upkeep::new(file.add(Kind::Timeline, |_| {})?, start);
        Some(Box::into_raw(Box::new(Log {
            file,
            process,
            start,
            last_end: start,
            gap_nanos: 0,
            passed_nanos: 0,
            question_nanos: 0,
            random: 0,
            objects: Objects::default(),
            libraries: Libraries::default(),
            sites: Sites::default(),
            identifiers: Identifiers::default(),
            attributes: Attributes::default(),
            cycle: Cycle::default(),
            upkeep,
        })))
    }

    #[inline]
    pub fn random(&mut self) -> u32 {
        self.random = self.random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.random >> 32) as u32
    }

    /// Whether there is time for a question that could be left unasked.
    pub fn can_afford_question(&self) -> bool {
        self.question_nanos < QUESTION_ALLOWANCE + self.process.elapsed_nanos / 200
    }
}

/// The log, while this thread holds its lock.
pub struct Locked(*mut Log);

#[inline]
pub fn lock() -> Option<Locked> {
    if !LOCK.acquire() {
        stop(Counter::Interrupted);
        return None;
    }
    let log = Locked(LOG.load(Relaxed));
    if log.0.is_null() { log.create() } else { Some(log) }
}

impl Locked {
    #[cold]
    fn create(mut self) -> Option<Locked> {
        self.0 = nesting::own_io(|| meter::as_overhead(Log::create)).ok_or_else(|| stop(Counter::CutShort)).ok()?;
        LOG.store(self.0, Relaxed);
        let start = self.start;
        self.do_upkeep(start);
        self.process.starting_resident = self.process.peak_resident;
        Some(self)
    }

    /// Runs what may wait for HDF5 or the loader, which other threads may hold as they wait for the log.
    /// After `None` the log must not be used.
    #[inline]
    pub fn unlocked<T>(&mut self, work: impl FnOnce() -> T) -> Option<T> {
        // SAFETY: `self` is borrowed, so nothing refers to the log.
        unsafe { LOCK.release() };
        let result = work();
        LOCK.acquire().then_some(result)
    }

    /// As [`unlocked`](Self::unlocked), for a question that takes microseconds, and counts against the allowance.
    pub fn ask<T>(&mut self, question: impl FnOnce() -> T) -> Option<T> {
        let (start, answer) = (clock::now(), self.unlocked(|| meter::as_overhead(question))?);
        self.question_nanos += clock::now().saturating_sub(start).min(LONGEST_QUESTION);
        Some(answer)
    }
}

impl Deref for Locked {
    type Target = Log;

    fn deref(&self) -> &Log {
        // SAFETY: the lock is held.
        unsafe { &*self.0 }
    }
}

impl DerefMut for Locked {
    fn deref_mut(&mut self) -> &mut Log {
        // SAFETY: the lock is held.
        unsafe { &mut *self.0 }
    }
}

impl Drop for Locked {
    #[inline]
    fn drop(&mut self) {
        if !self.0.is_null() && self.file.is_full {
            stop(Counter::CutShort);
        }
        // SAFETY: this is the last use of the log.
        unsafe { LOCK.release() };
    }
}
