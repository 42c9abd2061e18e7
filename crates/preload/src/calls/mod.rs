//! The call log: times each HDF5 call, and charges it to a site, a file and a dataset.
//!
//! Opens and transfers are all counted, and quick calls of other kinds are sampled. What is dear is done once for each
//! object, or within a share of the run's time. HDF5 is asked only after a call that succeeded, so its error stack is kept.

mod attributes;
mod charge;
mod clock;
pub mod codec;
mod identifiers;
mod libraries;
mod log;
mod log_file;
pub mod meter;
mod objects;
mod python;
mod role;
mod sampler;
mod selections;
mod sites;
mod transfers;
mod upkeep;

pub use clock::now;
pub use libraries::filter_registered;
pub use log::{after_fork_in_child, is_on, note_process_start};
pub use role::{Function, Role};

use crate::hdf5::{Id, Library};
use crate::interpose::Word;
use crate::{nesting, session};
use meter::{Call, Span};

/// No function has more, and each is an integer or a pointer. Passing on more than a function takes does no harm.
pub type Arguments = [Word; 12];
type Next = unsafe extern "C" fn(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word) -> Word;

pub enum Passage {
    /// Through [`log`].
    Logged,
    Unlogged,
}

/// The way that a call from `caller` with this first argument is to go.
#[inline]
pub fn passage(function: &Function, caller: usize, first: Word) -> Passage {
    if function.role == Role::Select {
        selections::note_change();
    }
    let is_wanted = match is_on() {
        true => !(function.may_pass(first as Id) && function.sampler.lets_pass()),
        false => {
            matches!(function.role, Role::OpenFile { .. })
                && !nesting::is_nested()
                && session::get().calls_folder.is_some()
        }
    };
    if is_wanted && !nesting::is_nested() && meter::announce(caller) { Passage::Logged } else { Passage::Unlogged }
}

/// Makes the call, and logs it.
///
/// # Safety
/// `next` must be the address of a function that takes the arguments as `function` does.
#[inline(never)]
pub unsafe fn log(library: &'static Library, function: &'static Function, next: usize, words: &mut Arguments) -> Word {
    if !is_on() {
        log::turn_on();
    }
    let caller = meter::announced_caller();
    let subject = words.get(function.leading_arguments).map_or(0, |&word| word as Id);
    let call = Call { library, function, caller, subject };
    let mut iteration = Iteration { callback: 0, data: 0, place: 0 };
    match function.role {
        Role::Iterate { callback, arity } => iteration.stand_in(words, callback, arity),
        Role::CloseAll => take_last_census(library),
        _ => {}
    }
    let is_quick_transfer = matches!(function.role, Role::Transfer { .. }) && function.sampler.lets_pass();
    meter::begin(call, if is_quick_transfer { meter::UNTIMED } else { start_time() });
    let [a, b, c, d, e, f, g, h, i, j, k, l] = *words;
    let result = unsafe { std::mem::transmute::<usize, Next>(next)(a, b, c, d, e, f, g, h, i, j, k, l) };
    let arguments = words.get(function.leading_arguments..).unwrap_or_default();
    if is_quick_transfer && meter::end_if_untimed() {
        nesting::own_code(|| {
            (result as i32 >= 0).then(|| unsafe { transfers::count_untimed(&mut log::lock()?, call, arguments) })
        });
        return result;
    }
    let mut span = meter::end();
    nesting::own_code(|| {
        let log = &mut log::lock()?;
        if iteration.place != 0 {
            // Callbacks hide the program's own time in a call, so such calls must not pass untimed.
            function.sampler.start_again();
            (iteration.place != subject).then(|| log.objects.closed(library, iteration.place));
        }
        unsafe { charge::call(log, call, &mut span, arguments, result) }
    });
    log::set_in_call(false);
    result
}

/// The upkeep comes first if it is due, so that what the program did before the call is not taken for HDF5's doing.
#[inline]
fn start_time() -> u64 {
    let mut now = clock::now();
    if upkeep::is_due(now) && is_on() {
        nesting::own_code(|| log::lock().map(|mut log| log.do_upkeep(now)));
        now = clock::now();
    }
    log::set_in_call(true);
    now
}

/// Logs what a call has done so far. It may be anywhere inside HDF5, so nothing is asked of that.
fn note_part(call: Call, span: Span) {
    nesting::own_code(|| charge::part(&mut log::lock()?, call, &span));
    log::set_in_call(false);
}

/// Logs the part of the current call that is over, and goes on with the next after `interlude`.
fn between_parts<T>(interlude: impl FnOnce() -> T) -> T {
    // A connector may call back on a thread of its own.
    let Some(call) = meter::current() else { return interlude() };
    let frame = meter::frame();
    note_part(call, meter::end());
    let result = interlude();
    meter::resume(call, frame, start_time());
    result
}

/// Stands between HDF5 and the program's callback, whose time is not HDF5's.
struct Iteration {
    callback: Word,
    data: Word,
    /// The identifier that the callback was given, which HDF5 may have made for the iteration and closed after it.
    place: Id,
}

impl Iteration {
    fn stand_in(&mut self, words: &mut Arguments, place: usize, arity: usize) {
        if let Some([callback @ 1..=Word::MAX, data]) = words.get_mut(place..place + 2) {
            let visit = match arity {
                3 => visit::<3> as *const (),
                4 => visit::<4> as *const (),
                _ => visit::<5> as *const (),
            };
            (self.callback, self.data) = (*callback, *data);
            (*callback, *data) = (visit as Word, (&raw mut *self) as Word);
        }
    }
}

unsafe extern "C" fn visit<const ARITY: usize>(a: Word, b: Word, c: Word, d: Word, e: Word) -> Word {
    let mut words = [a, b, c, d, e];
    let Some(last) = words.get_mut(ARITY - 1) else { return 0 };
    // SAFETY: HDF5 passes back the data that it was given, which lasts for the whole iteration.
    let iteration = unsafe { &mut *(*last as *mut Iteration) };
    let callback = iteration.callback;
    (*last, iteration.place) = (iteration.data, a as Id);
    let [a, b, c, d, e] = words;
    // SAFETY: it is the program's callback, with the arguments that HDF5 meant for it.
    between_parts(|| unsafe {
        std::mem::transmute::<Word, unsafe extern "C" fn(Word, Word, Word, Word, Word) -> Word>(callback)(a, b, c, d, e)
    })
}

static AT_EXIT: Function = Function::new("H5close at exit", Role::CloseAll, 0);

#[cold]
fn take_last_census(library: &Library) {
    nesting::own_code(|| log::lock()?.take_last_census(library));
}

/// HDF5's exit handler closes what the program left open, which counts as a call.
pub fn before_exit_handler(library: &'static Library) {
    if is_on() && log::exists() && !nesting::is_nested() {
        // An MPI build may have shut down with MPI, and a call would start it again.
        library.H5Pget_dxpl_mpio.is_none().then(|| take_last_census(library));
        meter::resume(Call { library, function: &AT_EXIT, caller: 0, subject: 0 }, usize::MAX, start_time());
    }
}

pub fn after_exit_handler() {
    if let Some(call) = meter::current().filter(|call| std::ptr::eq(call.function, &AT_EXIT)) {
        note_part(call, meter::end());
    }
}

/// Notes how long the process has lived.
pub fn finish() {
    if is_on() && log::exists() && !nesting::is_nested() {
        nesting::own_code(|| log::lock().map(|mut log| log.do_upkeep(clock::now())));
    }
}
