//! Has the program open a rewritten file in place of the original, under the original's name.

use crate::interpose::Text;
use crate::{nesting, session};
use proftune_wire::session::Counter;
use std::ffi::CString;
use std::mem::MaybeUninit;

/// It allocates nothing, since a signal handler may open a file.
unsafe fn identity(path: Text) -> Option<(libc::dev_t, libc::ino_t)> {
    let mut found = MaybeUninit::uninit();
    // SAFETY: a call that succeeds fills the value in.
    let found = unsafe { (libc::stat(path, found.as_mut_ptr()) == 0).then(|| found.assume_init()) }?;
    Some((found.st_dev, found.st_ino))
}

/// The original and its substitute, if `path` leads to the original.
#[inline]
unsafe fn pair_for(path: Text) -> Option<&'static [CString; 2]> {
    let pair @ [original, _] = session::get_if_ready().filter(|_| !path.is_null())?.substitute.as_ref()?;
    // Only this process can tell, since its view of the files may give the original another number.
    let is_original = || unsafe { identity(path).is_some_and(|own| identity(original.as_ptr()) == Some(own)) };
    nesting::own_code(is_original).then_some(pair)
}

/// The path to open for this one.
///
/// # Safety
/// It must be null or a C string.
#[inline]
pub unsafe fn path_for(path: Text) -> Text {
    let Some([_, substitute]) = (unsafe { pair_for(path) }) else { return path };
    session::get_if_ready().inspect(|session| session.count(Counter::Substituted));
    substitute.as_ptr()
}

/// The name to give HDF5, which refuses a symbolic link that does not lead to the file that it has opened.
///
/// # Safety
/// It must be null or a C string.
pub unsafe fn name_for(path: Text) -> Text {
    let is_link = || nesting::own_code(|| unsafe { libc::readlink(path, &mut 0, 1) } >= 0);
    unsafe { pair_for(path) }.filter(|_| is_link()).map_or(path, |[original, _]| original.as_ptr())
}
