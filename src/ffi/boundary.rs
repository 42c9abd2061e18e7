//! The panic guard, and every conversion between a C pointer and a Rust value.

pub(super) use super::status::c_string;
use super::status::{Failure, proftune_status};
use crate::memory;
use proftune_base::host_state::HostStateGuard;
use std::cell::Cell;
use std::ffi::{CStr, CString, OsStr, c_char, c_int};
use std::os::unix::ffi::OsStrExt;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

pub(super) type CallResult<T = ()> = Result<T, Failure>;

/// Wraps the body of every fallible export.
pub(super) fn guard(body: impl FnOnce() -> CallResult) -> proftune_status {
    let _guard = HostStateGuard::enter();
    catch(body)
}

/// The same without a [`HostStateGuard`], for calls that must be cheap, and do no I/O and no arithmetic that could trap.
pub(super) fn catch(body: impl FnOnce() -> CallResult) -> proftune_status {
    contain(body).map_or_else(Failure::report, |()| proftune_status::PROFTUNE_OK)
}

/// Turns a panic or a lack of memory into a failure, and prints nothing.
pub fn contain<T>(body: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    silence_own_panics();
    CALL_DEPTH.set(CALL_DEPTH.get() + 1);
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| memory::catch(body))).unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        let message = format!("a fault in proftune: {}", text.unwrap_or("unknown"));
        Err(Failure(proftune_status::PROFTUNE_ERROR_INTERNAL, message))
    });
    CALL_DEPTH.set(CALL_DEPTH.get() - 1);
    outcome
}

/// Rust prints a panic before it can be caught. A program in Rust may share this hook, so its own panics go on to the
/// hook that it had. They are told apart by the thread: one that is within a call, or one of the library's workers.
fn silence_own_panics() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let earlier = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if CALL_DEPTH.get() == 0 && !proftune_base::threads::is_own() {
                earlier(panic);
            }
        }));
    });
}

thread_local! {
    static CALL_DEPTH: Cell<u32> = const { Cell::new(0) };
}

pub(super) fn null(name: &str) -> Failure {
    Failure::argument(format!("{name} is NULL"))
}

pub(super) unsafe fn borrow<'a, T>(pointer: *const T, name: &str) -> CallResult<&'a T> {
    unsafe { pointer.as_ref() }.ok_or_else(|| null(name))
}

pub(super) unsafe fn borrow_mut<'a, T>(pointer: *mut T, name: &str) -> CallResult<&'a mut T> {
    unsafe { pointer.as_mut() }.ok_or_else(|| null(name))
}

pub(super) unsafe fn slice<'a, T>(pointer: *const T, count: usize, name: &str) -> CallResult<&'a [T]> {
    match count {
        0 => Ok(&[]),
        _ if count > isize::MAX as usize / size_of::<T>() => Err(Failure::argument(format!("{name} is too long"))),
        _ => unsafe { borrow(pointer, name).map(|_| std::slice::from_raw_parts(pointer, count)) },
    }
}

pub(super) unsafe fn bytes<'a>(text: *const c_char, name: &str) -> CallResult<&'a OsStr> {
    unsafe { borrow(text, name) }?;
    Ok(OsStr::from_bytes(unsafe { CStr::from_ptr(text) }.to_bytes()))
}

pub(super) unsafe fn text<'a>(text: *const c_char, name: &str) -> CallResult<&'a str> {
    unsafe { bytes(text, name) }?.to_str().ok_or_else(|| Failure::argument(format!("{name} is not UTF-8")))
}

pub(super) unsafe fn optional_text(given: *const c_char, name: &str) -> CallResult<Option<String>> {
    (!given.is_null()).then(|| unsafe { text(given, name) }.map(Into::into)).transpose()
}

/// A list that ends with NULL, or is NULL.
pub(super) unsafe fn texts(list: *const *const c_char, name: &str) -> CallResult<Vec<String>> {
    let items = (0..).take_while(|_| !list.is_null()).map(|index| unsafe { *list.add(index) });
    items.take_while(|item| !item.is_null()).map(|item| unsafe { text(item, name) }.map(Into::into)).collect()
}

/// An enumeration that is numbered from 0.
pub(super) fn choice<T, const N: usize>(value: c_int, name: &str, choices: [T; N]) -> CallResult<T> {
    let chosen = usize::try_from(value).ok().and_then(|index| choices.into_iter().nth(index));
    chosen.ok_or_else(|| Failure::argument(format!("{name} is {value}, but it takes 0 to {}", N - 1)))
}

pub(super) fn boolean(value: c_int, name: &str) -> CallResult<bool> {
    match value {
        0 | 1 => Ok(value == 1),
        _ => Err(Failure::argument(format!("{name} is {value}, but it takes 0 or 1"))),
    }
}

/// A later release may give the field a meaning, which no older program must have set by accident.
pub(super) fn unused(reserved: c_int) -> CallResult {
    if reserved == 0 { Ok(()) } else { Err(Failure::argument("options->reserved must be 0".into())) }
}

/// Checks where a result goes before the work that makes it. A failure leaves `cleared` there.
pub(super) unsafe fn fill<T>(
    output: *mut T,
    name: &str,
    cleared: T,
    make: impl FnOnce() -> CallResult<T>,
) -> proftune_status {
    guard(|| {
        if output.is_null() {
            return Err(null(name));
        }
        unsafe { output.write(cleared) };
        make().map(|value| unsafe { output.write(value) })
    })
}

/// Gives the caller an object, which it returns to [`free`].
pub(super) unsafe fn give<T>(output: *mut *mut T, name: &str, make: impl FnOnce() -> CallResult<T>) -> proftune_status {
    unsafe { fill(output, name, std::ptr::null_mut(), || make().map(|object| Box::into_raw(Box::new(object)))) }
}

pub(super) unsafe fn free<T>(object: *mut T) {
    if !object.is_null() {
        drop(unsafe { Box::from_raw(object) });
    }
}

pub(super) unsafe fn give_text(output: *mut *mut c_char, make: impl FnOnce() -> CallResult<String>) -> proftune_status {
    unsafe {
        fill(output, "text", std::ptr::null_mut(), || {
            let mut text = make()?.into_bytes();
            memory::reserve_exact(&mut text, 1);
            Ok(c_string(text).into_raw())
        })
    }
}

/// Frees text that a call gave through a `char **`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_string_free(text: *mut c_char) {
    if !text.is_null() {
        drop(unsafe { CString::from_raw(text) });
    }
}

/// Reads an option struct, which starts with its size and for which zeros are the defaults. NULL gives those.
pub(super) unsafe fn options<T>(given: *const T) -> CallResult<T> {
    /// The size of the smallest. This catches a size left at 0, or taken of a pointer.
    const SMALLEST: usize = 24;
    let mut options: T = unsafe { std::mem::zeroed() };
    let Some(&size) = (unsafe { given.cast::<usize>().as_ref() }) else { return Ok(options) };
    if !(SMALLEST..=4096).contains(&size) || size % size_of::<usize>() != 0 {
        return Err(Failure::argument(format!("options->size is {size}; set it to the size of the struct")));
    }
    let bytes = unsafe { std::slice::from_raw_parts(given.cast::<u8>(), size) };
    let (known, newer) = bytes.split_at(size.min(size_of::<T>()));
    if newer.iter().any(|&byte| byte != 0) {
        return Err(Failure::argument("options sets a field that only a newer proftune knows".into()));
    }
    unsafe { (&raw mut options).cast::<u8>().copy_from_nonoverlapping(known.as_ptr(), known.len()) };
    Ok(options)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status_and_the_programs_own_hook_stays() {
        static SEEN: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(0);
        panic::set_hook(Box::new(|_| _ = SEEN.fetch_add(1, std::sync::atomic::Ordering::Relaxed)));
        let status = guard(|| panic!("planted"));
        panic::catch_unwind(|| panic!("the program's own")).unwrap_err();
        drop(panic::take_hook());
        assert_eq!(SEEN.load(std::sync::atomic::Ordering::Relaxed), 1);
        assert_eq!(status as i32, proftune_status::PROFTUNE_ERROR_INTERNAL as i32);
        let message = unsafe { CStr::from_ptr(super::super::status::proftune_last_error()) };
        assert_eq!(message, c"a fault in proftune: planted");
    }
}
