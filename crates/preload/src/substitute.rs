//! Has the program open a rewritten file in place of the original, under the original's name.

use crate::interpose::Text;
use crate::{nesting, session};
use proftune_wire::session::Counter;
use std::mem::MaybeUninit;

/// It allocates nothing, since a signal handler may open a file.
unsafe fn identity(path: Text) -> Option<(libc::dev_t, libc::ino_t)> {
    let mut found = MaybeUninit::uninit();
    // SAFETY: a call that succeeds fills the value in.
    let found = unsafe { (libc::stat(path, found.as_mut_ptr()) == 0).then(|| found.assume_init()) }?;
    Some((found.st_dev, found.st_ino))
}

/// The path to open for this one.
///
/// # Safety
/// It must be null or a C string.
#[inline]
pub unsafe fn path_for(path: Text) -> Text {
    let Some(session) = session::get_if_ready().filter(|_| !path.is_null()) else { return path };
    let Some([original, substitute]) = &session.substitute else { return path };
    // Only this process can tell, since its view of the files may give the original another number.
    let is_original = || unsafe { identity(path).is_some_and(|own| identity(original.as_ptr()) == Some(own)) };
    if !nesting::own_code(is_original) {
        return path;
    }
    session.count(Counter::Substituted);
    substitute.as_ptr()
}
