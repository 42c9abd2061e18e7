//! Turns the table of HDF5's functions into exports, and sends each call where it should go.
//!
//! SAFETY, throughout: each row has the signature of its function, and passes its arguments on.

use crate::calls::{self, Arguments, Function, Passage, Role, meter};
use crate::hdf5::Library;
use crate::interpose::{Word, function};
use crate::locate::{self, Hook};
use crate::{accelerator, nesting, session};
use std::cell::Cell;

macro_rules! hooks {
    (
        public {$(
            [$role:expr] $name:ident $(| $asynchronous:ident)? ($($parameter:ident: $type:ty),*) -> $result:ty =
                |$library:pat_param, $real:ident| $body:expr;
        )*}
        private {$(
            $private:ident $private_parameters:tt -> $private_result:ty =
                |$private_library:pat_param, $private_real:ident| $private_body:expr;
        )*}
        timed {$([$timed_role:expr] $($timed:ident $(| $timed_asynchronous:ident)?),+;)*}
    ) => {
        #[allow(non_camel_case_types)]
        enum Number { $($name, $($asynchronous,)?)* $($private,)* $($($timed, $($timed_asynchronous,)?)+)* }
        pub static HOOKS: &[crate::locate::Hook] = &[
            $($name::HOOK, $($asynchronous::HOOK,)?)* $($private::HOOK,)*
            $($($timed::HOOK, $($timed_asynchronous::HOOK,)?)+)*
        ];
        $(hooks!(@public $role, $name $($asynchronous)? ($($parameter: $type),*) $result, $library, $real, $body);)*
        $(hooks!(@private $private $private_parameters $private_result, $private_library, $private_real, $private_body);)*
        $($(
            mod $timed { hooks!(@logged $timed, $timed_role, 0, 0); }
            $(mod $timed_asynchronous { hooks!(@logged $timed_asynchronous, $timed_role, 3, 0); })?
        )+)*
    };
    (@public $role:expr, $name:ident $asynchronous:ident ($($parameter:ident: $type:ty),*) $result:ty,
        $library:pat_param, $real:ident, $body:expr) => {
        hooks!(@public $role, $name ($($parameter: $type),*) $result, $library, $real, $body);
        hooks!(@typed $role, 3, $asynchronous (source: Text, caller: Text, line: c_uint, $($parameter: $type,)* events: Id)
            $result, $library, real, {
                let $real = |$($parameter),*| real(source, caller, line, $($parameter,)* events);
                $body
            });
    };
    (@public $role:expr, $name:ident $parameters:tt $result:ty, $library:pat_param, $real:ident, $body:expr) => {
        hooks!(@typed $role, 0, $name $parameters $result, $library, $real, $body);
    };
    (@typed $role:expr, $leading:literal, $name:ident ($($parameter:ident: $type:ty),*) $result:ty,
        $library:pat_param, $real:ident, $body:expr) => {
        mod $name {
            unsafe extern "C" fn body($($parameter: $type),*) -> $result {
                let found = unsafe { real_of::<unsafe extern "C" fn($($type),*) -> $result>(Number::$name as usize) };
                let Some(($library, next)) = found else { return Default::default() };
                let own = OwnWork::start();
                let $real = |$($parameter),*| own.program_call(|| unsafe { next($($parameter),*) });
                #[allow(unused_unsafe)]
                own.run(|| unsafe { $body })
            }
            hooks!(@logged $name, $role, $leading, body as *const () as usize);
        }
    };
    (@private $name:ident ($($parameter:ident: $type:ty),*) $result:ty, $library:pat_param, $real:ident, $body:expr) => {
        mod $name {
            use super::*;

            unsafe extern "C" fn body($($parameter: $type),*) -> $result {
                let found = unsafe { real_of::<unsafe extern "C" fn($($type),*) -> $result>(Number::$name as usize) };
                let Some(($library, next)) = found else { return Default::default() };
                let $real = |$($parameter),*| unsafe { next($($parameter),*) };
                #[allow(unused_unsafe)]
                unsafe { $body }
            }
            extern "C" fn route(caller: usize, _: Word) -> usize {
                private_target(caller, HOOKS, Number::$name as usize, body as *const () as usize)
            }
            hooks!(@export $name ($($parameter: $type),*) $result);
        }
    };
    (@logged $name:ident, $role:expr, $leading:literal, $body:expr) => {
        hooks!(@logged $name, $role, $leading, $body, a b c d e f g h i j k l);
    };
    (@logged $name:ident, $role:expr, $leading:literal, $body:expr, $($word:ident)*) => {
        use super::*;

        static FUNCTION: Function = Function::new(stringify!($name), $role, $leading);

        unsafe extern "C" fn logged($($word: Word),*) -> Word {
            unsafe { log(&FUNCTION, Number::$name as usize, $body, &mut [$($word),*]) }
        }
        extern "C" fn route(caller: usize, first: Word) -> usize {
            public_target([caller, first], HOOKS, Number::$name as usize, &FUNCTION, [logged as *const () as usize, $body])
        }
        hooks!(@export $name ($($word: Word),*) Word);
    };
    (@export $name:ident ($($parameter:ident: $type:ty),*) $result:ty) => {
        export_routed!($name($($parameter: $type),*) -> $result, route);

        unsafe extern "C" fn entry<const N: usize>($($parameter: $type),*) -> $result {
            let address = route(crate::locate::entry_address(N), [$($parameter as Word,)* 0][0]);
            let next = unsafe { function::<unsafe extern "C" fn($($type),*) -> $result>(address) };
            next.map_or(Default::default(), |next| unsafe { next($($parameter),*) })
        }
        pub const HOOK: crate::locate::Hook = crate::locate::Hook {
            name: c_name!($name),
            entries: [entry::<0> as _, entry::<1> as _, entry::<2> as _, entry::<3> as _],
        };
    };
}

/// Where a call goes: where `choose` says, or else straight to HDF5.
#[inline]
fn target(caller: usize, hooks: &[Hook], number: usize, choose: impl Fn(&Library) -> Option<usize>) -> usize {
    extern "C" fn missing() -> isize {
        -1
    }
    let loaded = locate::for_caller(caller, hooks);
    match loaded.and_then(|loaded| Some((*loaded.real.get(number)?, &loaded.library))) {
        None | Some((0, _)) => missing as *const () as usize,
        Some((real, library)) => library.as_ref().and_then(choose).unwrap_or(real),
    }
}

/// A function that is only timed has a `body` of zero.
#[inline(never)]
pub fn public_target(
    [caller, first]: [usize; 2],
    hooks: &[Hook],
    number: usize,
    function: &Function,
    [logged, body]: [usize; 2],
) -> usize {
    if body == 0 && function.is_due_for_bypass() && session::get().calls_folder.is_none() && !nesting::is_nested() {
        locate::bypass(caller, hooks, number);
    }
    let wants_hint = accelerator::note_public_call(function.role, first);
    target(caller, hooks, number, |_| match calls::passage(function, caller, first) {
        Passage::Logged => Some(logged),
        Passage::Unlogged => {
            Some(body).filter(|&body| (wants_hint || is_needed(function, body)) && !nesting::is_nested())
        }
    })
}

/// Most bodies have work only if caches are traced or set up.
#[inline]
fn is_needed(function: &Function, body: usize) -> bool {
    body != 0
        && match function.role {
            Role::OpenFile { .. } | Role::Plain => true,
            _ => !session::get().leaves_caches_alone,
        }
}

/// These also serve the preload's own calls. Their signatures are known only for the releases that were checked.
#[inline(never)]
pub fn private_target(caller: usize, hooks: &[Hook], number: usize, body: usize) -> usize {
    target(caller, hooks, number, |library| library.is_checked.then_some(body))
}

/// What [`target`] has just found.
#[inline]
pub unsafe fn real_of<F: Copy>(number: usize) -> Option<(&'static Library, F)> {
    let loaded = locate::latest()?;
    Some((loaded.library.as_ref()?, unsafe { function(*loaded.real.get(number)?) }?))
}

#[inline(never)]
pub unsafe fn log(function: &'static Function, number: usize, body: usize, words: &mut Arguments) -> Word {
    let Some((library, real)) = (unsafe { real_of::<usize>(number) }) else { return 0 };
    let may_want_hint = matches!(function.role, Role::Transfer { .. }) && accelerator::is_on();
    unsafe {
        calls::log(library, function, if may_want_hint || is_needed(function, body) { body } else { real }, words)
    }
}

/// The time of a hook's body. It counts only while caches are traced, when it is long enough to mislead the call log.
pub struct OwnWork(Cell<Option<u64>>);

impl OwnWork {
    #[inline]
    pub fn start() -> Self {
        OwnWork(Cell::new(session::is_recording().then(meter::start_overhead)))
    }

    #[inline]
    pub fn run<T>(&self, body: impl FnOnce() -> T) -> T {
        let result = nesting::own_code(body);
        self.0.get().into_iter().for_each(meter::end_overhead);
        result
    }

    #[inline]
    pub fn program_call<T>(&self, real: impl FnOnce() -> T) -> T {
        let was_timed = self.0.get().map(meter::end_overhead).is_some();
        let result = nesting::program_call(real);
        self.0.set(was_timed.then(meter::start_overhead));
        result
    }
}
