//! What a trial holds: its threads, events, metrics and metadata.

use super::lend::Lender;
use crate::memory;
use crate::profile::{Event, EventKind, ThreadId, Trial};
use std::ffi::c_char;

/// A thread, as TAU numbers it. The node is usually the MPI rank. This struct will not grow.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct proftune_thread {
    pub node: u32,
    pub context: u32,
    pub thread: u32,
}

impl From<proftune_thread> for ThreadId {
    fn from(id: proftune_thread) -> Self {
        ThreadId { node: id.node, context: id.context, thread: id.thread }
    }
}

/// What an event measures. Only timers and phases hold time that no other event holds.
#[repr(C)]
pub enum proftune_event_kind {
    PROFTUNE_EVENT_TIMER = 0,
    PROFTUNE_EVENT_PHASE = 1,
    /// "a => b": the part of b that ran under a.
    PROFTUNE_EVENT_CALL_PATH = 2,
    PROFTUNE_EVENT_SAMPLE = 3,
    PROFTUNE_EVENT_SAMPLE_CONTEXT = 4,
    PROFTUNE_EVENT_UNWIND = 5,
    PROFTUNE_EVENT_PARAMETER = 6,
    /// A summary or shortened path that TAU's reader made from other events.
    PROFTUNE_EVENT_DERIVED = 7,
    PROFTUNE_EVENT_USER_EVENT = 8,
}

/// A timer, call path, sample or user event.
#[repr(C)]
pub struct proftune_event {
    pub name: *const c_char,
    /// Its place, from 0, in the order that the events were first seen.
    pub id: usize,
    pub kind: proftune_event_kind,
    /// TAU stopped measuring it, so its values are lower bounds.
    pub throttled: bool,
    pub groups: *const *const c_char,
    pub group_count: usize,
    /// Its source file, or NULL if the name gives no location. A number that the name lacks is 0.
    pub file: *const c_char,
    pub line: u32,
    pub column: u32,
    pub end_line: u32,
    pub end_column: u32,
}

/// The fields of a run or a thread, sorted by key. This struct will not grow.
#[repr(C)]
pub struct proftune_metadata {
    pub keys: *const *const c_char,
    pub values: *const *const c_char,
    pub count: usize,
}

#[repr(C)]
pub struct proftune_trial_result {
    /// That of its file or folder, unless a builder set one.
    pub name: *const c_char,
    /// A number for your own use; 0 unless a builder set it.
    pub id: i64,
    /// The path that it was read from, or NULL.
    pub source: *const c_char,
    /// Sorted. Other calls name a thread by its index here.
    pub threads: *const proftune_thread,
    pub thread_count: usize,
    /// The number of threads before any filter.
    pub original_threads: usize,
    /// Sorted.
    pub metrics: *const *const c_char,
    pub metric_count: usize,
    /// Timers, call paths and samples, sorted by name.
    pub events: *const *const proftune_event,
    /// The same events, by id.
    pub event_map: *const *const proftune_event,
    pub event_count: usize,
    /// Sorted by name.
    pub user_events: *const *const proftune_event,
    pub user_event_count: usize,
    /// The event with the greatest inclusive time on any thread, or NULL; and that time.
    pub main_event: *const proftune_event,
    pub main_inclusive: f64,
    /// The fields that are the same on all threads.
    pub metadata: *const proftune_metadata,
    /// The other fields, for each thread.
    pub thread_metadata: *const proftune_metadata,
    /// What was odd about the files, though they loaded.
    pub warnings: *const *const c_char,
    pub warning_count: usize,
    /// What salvaging could not load, and why.
    pub left_out: *const *const c_char,
    pub left_out_count: usize,
}

pub(super) fn lend_event(lender: &mut Lender, event: &Event) -> proftune_event {
    use proftune_event_kind::*;
    let location = event.location().unwrap_or_default();
    proftune_event {
        name: lender.text(event.name()),
        id: event.id(),
        kind: match event.kind() {
            EventKind::Timer => PROFTUNE_EVENT_TIMER,
            EventKind::Phase => PROFTUNE_EVENT_PHASE,
            EventKind::CallPath => PROFTUNE_EVENT_CALL_PATH,
            EventKind::Sample => PROFTUNE_EVENT_SAMPLE,
            EventKind::SampleContext => PROFTUNE_EVENT_SAMPLE_CONTEXT,
            EventKind::Unwind => PROFTUNE_EVENT_UNWIND,
            EventKind::Parameter => PROFTUNE_EVENT_PARAMETER,
            EventKind::Derived => PROFTUNE_EVENT_DERIVED,
            EventKind::UserEvent => PROFTUNE_EVENT_USER_EVENT,
            other => unreachable!("C has no name for {other:?}"),
        },
        throttled: event.is_throttled(),
        groups: lender.texts(event.groups()),
        group_count: event.groups().len(),
        file: lender.optional_text(event.location().map(|location| location.file)),
        line: location.line,
        column: location.column,
        end_line: location.end_line,
        end_column: location.end_column,
    }
}

pub(super) fn lend_info(lender: &mut Lender, trial: &Trial) -> proftune_trial_result {
    let mut metadata = |thread| {
        let (keys, values): (Vec<_>, Vec<_>) = trial.metadata(thread).unzip();
        proftune_metadata { keys: lender.texts(&keys), values: lender.texts(&values), count: keys.len() }
    };
    let (of_run, of_threads) = (metadata(None), memory::collect((0..trial.threads().len()).map(Some).map(metadata)));
    let events = lender.list(trial.events(), lend_event);
    trial.claim_memory(8);
    let mut event_map = vec![std::ptr::null(); trial.events().len()];
    trial.events().iter().enumerate().for_each(|(index, event)| event_map[event.id()] = unsafe { *events.add(index) });
    let threads =
        trial.threads().iter().map(|&ThreadId { node, context, thread }| proftune_thread { node, context, thread });
    let main = trial.main_event();
    proftune_trial_result {
        name: lender.text(trial.name()),
        id: trial.id(),
        source: lender.optional_text(trial.source().map(|path| path.as_os_str().as_encoded_bytes())),
        threads: lender.array(threads.collect()),
        thread_count: trial.threads().len(),
        original_threads: trial.original_threads(),
        metrics: lender.texts(trial.metrics()),
        metric_count: trial.metrics().len(),
        events,
        event_count: trial.events().len(),
        user_events: lender.list(trial.user_events(), lend_event),
        user_event_count: trial.user_events().len(),
        main_event: main.map_or(std::ptr::null(), |(event, _)| event_map[event.id()]),
        main_inclusive: main.map_or(0.0, |(_, inclusive)| inclusive),
        event_map: lender.array(event_map),
        metadata: lender.one(of_run),
        thread_metadata: lender.array(of_threads),
        warnings: lender.texts(trial.warnings()),
        warning_count: trial.warnings().len(),
        left_out: lender.texts(trial.left_out()),
        left_out_count: trial.left_out().len(),
    }
}
