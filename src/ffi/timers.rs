//! Timers and averages. Starting, stopping and sampling try their usual case before any guard, as it cannot fail.

use super::boundary::{self, *};
use super::report::form_of;
use super::status::{Failure, floor_boundary, proftune_status};
use super::trial::proftune_trial;
use crate::report::{Form, Render};
use crate::timers::{Average, Clock, ForkSafe, Timer, Timers, TimersOptions};
use libc::FILE;
use proftune_base::host_state::HostStateGuard;
use std::collections::BTreeMap;
use std::ffi::{c_char, c_int, c_void};
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, Mutex};

/// An overall timer, with any number of named timers and averages. Threads may share it, and all that it gives.
pub struct proftune_timers(Timers, Handles<proftune_timer>, Handles<proftune_average>);

/// One for each number, at an address that stays, however often a name is looked up.
type Handles<T> = ForkSafe<BTreeMap<usize, Box<T>>>;

fn keep<T>(handles: &Handles<T>, number: usize, handle: T) -> *mut T {
    handles.with(|kept| &raw mut **kept.entry(number).or_insert_with(|| Box::new(handle)))
}

/// One named timer. It belongs to its `proftune_timers`.
pub struct proftune_timer(Timer);

/// A running average. It belongs to its `proftune_timers`.
pub struct proftune_average(pub(super) Average);

/// Options for `proftune_timers_new_with`.
#[repr(C)]
pub struct proftune_timers_options {
    /// `sizeof(proftune_timers_options)`.
    pub size: usize,
    /// In place of the wall clock: nanoseconds that never run backwards. Any thread may call it. It must not use timers.
    pub clock: Option<unsafe extern "C" fn(data: *mut c_void) -> u64>,
    pub clock_data: *mut c_void,
    /// 1 measures each thread's CPU time too, which costs a system call at each start and stop.
    pub cpu_time: c_int,
    /// Keeps the struct free of padding; leave it 0.
    pub reserved: c_int,
}

/// Makes timers, and starts the overall one, which is called `name`.
///
/// If PROFTUNE_OUT names a folder, TAU profiles are written there when they are freed, or else at exit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_timers_new(
    name: *const c_char,
    timers: *mut *mut proftune_timers,
) -> proftune_status {
    unsafe { proftune_timers_new_with(name, std::ptr::null(), timers) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_timers_new_with(
    name: *const c_char,
    options: *const proftune_timers_options,
    timers: *mut *mut proftune_timers,
) -> proftune_status {
    let make = || {
        let (name, given) = unsafe { (text(name, "name")?, boundary::options(options)?) };
        unused(given.reserved)?;
        let data = given.clock_data.expose_provenance();
        let clock = given
            .clock
            .map(|clock| Arc::new(move || unsafe { clock(std::ptr::with_exposed_provenance_mut(data)) }) as Clock);
        let mut options = TimersOptions::default();
        (options.cpu_time, options.clock) = (boolean(given.cpu_time, "cpu_time")?, clock);
        Ok(proftune_timers(Timers::new(name, &options)?, ForkSafe::default(), ForkSafe::default()))
    };
    unsafe { give(timers, "timers", make) }
}

/// The whole process's timers, which are made on the first call and never freed. `PROFTUNE_TIME` uses them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_timers_global(timers: *mut *const proftune_timers) -> proftune_status {
    static GLOBAL: AtomicPtr<proftune_timers> = AtomicPtr::new(std::ptr::null_mut());
    static MAKING: Mutex<()> = Mutex::new(());
    let find = || {
        let _making = GLOBAL.load(Acquire).is_null().then(|| MAKING.lock());
        if GLOBAL.load(Acquire).is_null() {
            let made =
                proftune_timers(Timers::new("program", &Default::default())?, Default::default(), Default::default());
            GLOBAL.store(Box::into_raw(Box::new(made)), Release);
        }
        Ok(GLOBAL.load(Acquire).cast_const())
    };
    unsafe { fill(timers, "timers", std::ptr::null(), find) }
}

/// Sets a field of the run, such as the problem's size or this rank's share of it. The host and the rank are set anyway.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_timers_set_metadata(
    timers: *const proftune_timers,
    key: *const c_char,
    value: *const c_char,
) -> proftune_status {
    guard(|| unsafe { Ok(borrow(timers, "timers")?.0.set_metadata(text(key, "key")?, text(value, "value")?)?) })
}

/// The timer with this name, which is made if it is new. Look it up once, and use it from any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_timers_timer(
    timers: *const proftune_timers,
    name: *const c_char,
    timer: *mut *mut proftune_timer,
) -> proftune_status {
    let find = || unsafe {
        let timers = borrow(timers, "timers")?;
        let timer = timers.0.timer(text(name, "name")?)?;
        Ok(keep(&timers.1, timer.number(), proftune_timer(timer)))
    };
    unsafe { fill(timer, "timer", std::ptr::null_mut(), find) }
}

/// The overall timer. Stopping it pauses the overall time, and resetting it resets all timers and averages.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_timers_overall(
    timers: *const proftune_timers,
    timer: *mut *mut proftune_timer,
) -> proftune_status {
    let find =
        || unsafe { borrow(timers, "timers").map(|timers| keep(&timers.1, 0, proftune_timer(timers.0.overall()))) };
    unsafe { fill(timer, "timer", std::ptr::null_mut(), find) }
}

/// The average with this name, under a timer or with NULL alone, which is made if it is new.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_timers_average(
    timers: *const proftune_timers,
    under: *const proftune_timer,
    name: *const c_char,
    average: *mut *mut proftune_average,
) -> proftune_status {
    let find = || unsafe {
        let timers = borrow(timers, "timers")?;
        let average = timers.0.average(text(name, "name")?, under.as_ref().map(|under| &under.0))?;
        Ok(keep(&timers.2, average.number(), proftune_average(average)))
    };
    unsafe { fill(average, "average", std::ptr::null_mut(), find) }
}

/// The report, in a `proftune_form`. Here and below, other threads go on, and a running timer counts up to now.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_timers_render(
    timers: *const proftune_timers,
    form: c_int,
    width: usize,
    text: *mut *mut c_char,
) -> proftune_status {
    unsafe { give_text(text, || Ok(borrow(timers, "timers")?.0.snapshot().render(form_of(form, width)?))) }
}

unsafe fn report(timers: *const proftune_timers) -> CallResult<String> {
    Ok(unsafe { borrow(timers, "timers") }?.0.snapshot().render(Form::Text(0)))
}

/// Prints the report: a tree of timers, each with its averages under it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_timers_print(timers: *const proftune_timers, file: *mut FILE) -> proftune_status {
    guard(|| unsafe {
        let report = report(timers)?;
        if file.is_null() {
            return Err(null("file"));
        }
        let failure = || {
            Failure(proftune_status::PROFTUNE_ERROR_IO, format!("cannot print: {}", std::io::Error::last_os_error()))
        };
        (libc::fwrite(report.as_ptr().cast(), 1, report.len(), file) == report.len()).then_some(()).ok_or_else(failure)
    })
}

/// Puts as much of the report in `buffer` as fits, with a NUL, like snprintf. `length`, unless NULL, gets all it needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_timers_format(
    timers: *const proftune_timers,
    buffer: *mut c_char,
    size: usize,
    length: *mut usize,
) -> proftune_status {
    guard(|| unsafe {
        let report = report(timers)?;
        if let Some(length) = length.as_mut() {
            *length = report.len();
        }
        if let Some(fitting) = size.checked_sub(1).map(|room| floor_boundary(&report, room)) {
            borrow(buffer, "buffer")?;
            buffer.copy_from_nonoverlapping(report.as_ptr().cast(), fitting);
            buffer.add(fitting).write(0);
        }
        Ok(())
    })
}

/// Each timer and call path on each thread, with averages as user events, for statistics, comparison and advice.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_timers_trial(
    timers: *const proftune_timers,
    trial: *mut *mut proftune_trial,
) -> proftune_status {
    unsafe { give(trial, "trial", || Ok(borrow(timers, "timers")?.0.snapshot().trial().into())) }
}

/// Writes TAU profiles into `folder` now, as PROFTUNE_OUT does at the end. An earlier run there is moved into a
/// timers-N folder.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_timers_write(
    timers: *const proftune_timers,
    folder: *const c_char,
) -> proftune_status {
    guard(|| unsafe { Ok(borrow(timers, "timers")?.0.write(bytes(folder, "folder")?)?) })
}

/// Frees its timers and averages too, so no thread may still use them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_timers_free(timers: *mut proftune_timers) {
    // It writes files.
    let _guard = HostStateGuard::enter();
    unsafe { free(timers) }
}

#[cold]
#[inline(never)]
pub(super) unsafe fn guarded<T>(
    handle: *const T,
    work: impl FnOnce(&T) -> Result<(), crate::timers::Error>,
) -> proftune_status {
    catch(|| Ok(work(unsafe { borrow(handle, "the timer or average") }?)?))
}

/// Starts it on this thread, within whichever timer the thread is in, itself included.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_timer_start(timer: *const proftune_timer) -> proftune_status {
    match unsafe { timer.as_ref() } {
        Some(timer) if timer.0.start_quickly() => proftune_status::PROFTUNE_OK,
        _ => unsafe { guarded(timer, |timer| timer.0.start()) },
    }
}

/// It must be the innermost timer running on this thread. Otherwise the error names both, and nothing changes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_timer_stop(timer: *const proftune_timer) -> proftune_status {
    match unsafe { timer.as_ref() } {
        Some(timer) if timer.0.stop_quickly() => proftune_status::PROFTUNE_OK,
        _ => unsafe { guarded(timer, |timer| timer.0.stop()) },
    }
}

/// As `proftune_timer_stop`, for the end of a block, where no one can see an error. Timers that still run inside it are
/// stopped too, so that later times stay right, and every report names them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_timer_end_scope(timer: *const proftune_timer) -> proftune_status {
    match unsafe { timer.as_ref() } {
        Some(timer) if timer.0.stop_quickly() => proftune_status::PROFTUNE_OK,
        _ => unsafe { guarded(timer, |timer| timer.0.end_scope()) },
    }
}

/// Says what kind of work it times. The advice knows "MPI", "IO" and "WAITING".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_timer_set_group(
    timer: *const proftune_timer,
    group: *const c_char,
) -> proftune_status {
    guard(|| unsafe { Ok(borrow(timer, "timer")?.0.set_group(text(group, "group")?)?) })
}

/// Forgets its time and its averages on all threads, with the time of what ran within it. It may be running.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_timer_reset(timer: *const proftune_timer) -> proftune_status {
    guard(|| unsafe { borrow(timer, "timer") }.map(|timer| timer.0.reset()))
}

/// One timer's figures. This struct will not grow.
#[repr(C)]
#[derive(Default)]
pub struct proftune_timer_reading {
    /// Those still running too.
    pub calls: u64,
    /// Recursion counts once.
    pub inclusive_seconds: f64,
    pub exclusive_seconds: f64,
    /// NaN unless CPU time was asked for.
    pub inclusive_cpu_seconds: f64,
    pub exclusive_cpu_seconds: f64,
    /// On some thread.
    pub running: bool,
}

/// Its figures up to now, summed over threads. The overall timer's are those of the thread that made it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_timer_read(
    timer: *const proftune_timer,
    reading: *mut proftune_timer_reading,
) -> proftune_status {
    let read = || {
        let read = unsafe { borrow(timer, "timer") }?.0.read();
        Ok(proftune_timer_reading {
            calls: read.calls,
            inclusive_seconds: read.inclusive_seconds,
            exclusive_seconds: read.exclusive_seconds,
            inclusive_cpu_seconds: read.inclusive_cpu_seconds,
            exclusive_cpu_seconds: read.exclusive_cpu_seconds,
            running: read.is_running,
        })
    };
    unsafe { fill(reading, "reading", Default::default(), read) }
}
