//! Status codes, and the message that goes with each failure.

use crate::cache::{self, RecordingError, config};
use crate::memory::OutOfMemory;
use crate::{advice, analysis, flow, profile, timers};
use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::io;

/// How a call ended. Later releases may add kinds of failure.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum proftune_status {
    #[allow(missing_docs)]
    PROFTUNE_OK = 0,
    /// A NULL pointer, a number out of range, or an unknown name.
    PROFTUNE_ERROR_ARGUMENT = 1,
    /// A configuration that HDF5 would refuse.
    PROFTUNE_ERROR_CONFIG = 2,
    /// A file could not be read or written.
    PROFTUNE_ERROR_IO = 3,
    /// A file's contents are damaged, or not of the expected kind.
    PROFTUNE_ERROR_FORMAT = 4,
    /// The program could not be started, failed, or gave the recorder nothing to record.
    PROFTUNE_ERROR_PROGRAM = 5,
    /// No call returns this.
    PROFTUNE_ERROR_NEEDS_PREPARE = 6,
    /// The progress callback asked to stop.
    PROFTUNE_ERROR_CANCELLED = 7,
    /// A fault in proftune, or a lack of threads.
    PROFTUNE_ERROR_INTERNAL = 8,
    /// A timer was stopped that is not the innermost running one.
    PROFTUNE_ERROR_ORDER = 9,
    /// A function was profiled with another control-flow graph.
    PROFTUNE_ERROR_STALE = 10,
    /// The data does not fit in the memory that the process may have.
    PROFTUNE_ERROR_MEMORY = 11,
}
use proftune_status::*;

/// A status with its message.
pub struct Failure(pub proftune_status, pub String);

impl Failure {
    pub(super) fn argument(message: String) -> Self {
        Failure(PROFTUNE_ERROR_ARGUMENT, message)
    }

    pub(super) fn report(self) -> proftune_status {
        // During a thread's own teardown there is nowhere to keep the message.
        let message = c_string(self.1);
        let bytes = &message.as_bytes()[..message.to_str().map_or(0, |text| floor_boundary(text, MESSAGE_ROOM - 1))];
        let keep = |last: &RefCell<Vec<u8>>| {
            let mut last = last.borrow_mut();
            last[..bytes.len()].copy_from_slice(bytes);
            last[bytes.len()] = 0;
        };
        LAST_ERROR.try_with(keep).ok();
        self.0
    }
}

/// The system, too, may be the one to find memory short.
fn of_io(error: &io::Error) -> proftune_status {
    if error.kind() == io::ErrorKind::OutOfMemory { PROFTUNE_ERROR_MEMORY } else { PROFTUNE_ERROR_IO }
}

impl From<OutOfMemory> for Failure {
    fn from(error: OutOfMemory) -> Self {
        Failure(PROFTUNE_ERROR_MEMORY, error.to_string())
    }
}

impl From<config::Violation> for Failure {
    fn from(violation: config::Violation) -> Self {
        Failure(PROFTUNE_ERROR_CONFIG, violation.to_string())
    }
}

impl From<config::Error> for Failure {
    fn from(error: config::Error) -> Self {
        let status = match error {
            config::Error::Io { .. } => PROFTUNE_ERROR_IO,
            config::Error::Syntax { .. } => PROFTUNE_ERROR_FORMAT,
            config::Error::Refused { .. } | config::Error::Invalid(_) => PROFTUNE_ERROR_CONFIG,
            config::Error::Argument(_) => PROFTUNE_ERROR_ARGUMENT,
            _ => PROFTUNE_ERROR_INTERNAL,
        };
        Failure(status, error.to_string())
    }
}

impl From<cache::Error> for Failure {
    fn from(error: cache::Error) -> Self {
        use cache::Error::*;
        let status = match error {
            Recording(RecordingError::Io { .. }) | Install(_) | Scratch(_) | Repack { .. } => PROFTUNE_ERROR_IO,
            Recording(RecordingError::Memory(_)) | Rules(advice::Error::Memory(_)) => PROFTUNE_ERROR_MEMORY,
            Recording(_) => PROFTUNE_ERROR_FORMAT,
            Settings(_) => PROFTUNE_ERROR_CONFIG,
            Options(_) => PROFTUNE_ERROR_ARGUMENT,
            Start { .. } | Program(_) => PROFTUNE_ERROR_PROGRAM,
            Cancelled => PROFTUNE_ERROR_CANCELLED,
            Threads(_) | Rules(_) => PROFTUNE_ERROR_INTERNAL,
            _ => PROFTUNE_ERROR_INTERNAL,
        };
        Failure(status, error.to_string())
    }
}

impl From<advice::Error> for Failure {
    fn from(error: advice::Error) -> Self {
        let status = match error {
            advice::Error::Io { .. } => PROFTUNE_ERROR_IO,
            advice::Error::Rule { .. } => PROFTUNE_ERROR_FORMAT,
            advice::Error::Memory(_) => PROFTUNE_ERROR_MEMORY,
            _ => PROFTUNE_ERROR_INTERNAL,
        };
        Failure(status, error.to_string())
    }
}

impl From<profile::Error> for Failure {
    fn from(error: profile::Error) -> Self {
        let status = match error {
            profile::Error::Io { ref source, .. } => of_io(source),
            profile::Error::Memory(_) => PROFTUNE_ERROR_MEMORY,
            profile::Error::Format { .. } => PROFTUNE_ERROR_FORMAT,
            profile::Error::Argument(_) => PROFTUNE_ERROR_ARGUMENT,
            profile::Error::Program(_) => PROFTUNE_ERROR_PROGRAM,
            profile::Error::Threads(_) => PROFTUNE_ERROR_INTERNAL,
            profile::Error::Cancelled => PROFTUNE_ERROR_CANCELLED,
            _ => PROFTUNE_ERROR_INTERNAL,
        };
        Failure(status, error.to_string())
    }
}

impl From<analysis::Error> for Failure {
    fn from(error: analysis::Error) -> Self {
        let status = match error {
            analysis::Error::Argument(_) => PROFTUNE_ERROR_ARGUMENT,
            analysis::Error::Memory(_) => PROFTUNE_ERROR_MEMORY,
            analysis::Error::Threads(_) => PROFTUNE_ERROR_INTERNAL,
            analysis::Error::Cancelled => PROFTUNE_ERROR_CANCELLED,
            _ => PROFTUNE_ERROR_INTERNAL,
        };
        Failure(status, error.to_string())
    }
}

impl From<crate::report::Error> for Failure {
    fn from(error: crate::report::Error) -> Self {
        match error {
            crate::report::Error::Io { .. } => Failure(PROFTUNE_ERROR_IO, error.to_string()),
            crate::report::Error::Analysis(error) => error.into(),
            crate::report::Error::Memory(error) => error.into(),
            crate::report::Error::Advice(error) => error.into(),
            _ => Failure(PROFTUNE_ERROR_INTERNAL, error.to_string()),
        }
    }
}

impl From<timers::Error> for Failure {
    fn from(error: timers::Error) -> Self {
        let status = match error {
            timers::Error::Argument(_) => PROFTUNE_ERROR_ARGUMENT,
            timers::Error::Order(_) => PROFTUNE_ERROR_ORDER,
            timers::Error::Io { ref source, .. } => of_io(source),
            _ => PROFTUNE_ERROR_INTERNAL,
        };
        Failure(status, error.to_string())
    }
}

impl From<flow::Error> for Failure {
    fn from(error: flow::Error) -> Self {
        let status = match error {
            flow::Error::Io { ref source, .. } => of_io(source),
            flow::Error::Memory(_) => PROFTUNE_ERROR_MEMORY,
            flow::Error::Format { .. } => PROFTUNE_ERROR_FORMAT,
            flow::Error::Argument(_) => PROFTUNE_ERROR_ARGUMENT,
            flow::Error::Stale(_) => PROFTUNE_ERROR_STALE,
            flow::Error::Start { .. } | flow::Error::Program(_) => PROFTUNE_ERROR_PROGRAM,
            flow::Error::Threads(_) => PROFTUNE_ERROR_INTERNAL,
            flow::Error::Cancelled => PROFTUNE_ERROR_CANCELLED,
            _ => PROFTUNE_ERROR_INTERNAL,
        };
        Failure(status, error.to_string())
    }
}

const MESSAGE_ROOM: usize = 8192;

/// The length of the most whole characters that fit in so many bytes.
pub(super) fn floor_boundary(text: &str, most: usize) -> usize {
    (0..=most.min(text.len())).rfind(|&end| text.is_char_boundary(end)).unwrap_or(0)
}

thread_local! {
    /// It never moves, since C may take its address before the call that fails, as among `printf`'s arguments.
    static LAST_ERROR: RefCell<Vec<u8>> = RefCell::new(vec![0; MESSAGE_ROOM]);
}

/// The reason for this thread's latest failure, or "". Never NULL. The pointer stays valid as long as the thread, and
/// each failure rewrites its text.
#[unsafe(no_mangle)]
pub extern "C" fn proftune_last_error() -> *const c_char {
    LAST_ERROR.try_with(|last| last.borrow().as_ptr().cast()).unwrap_or(c"".as_ptr())
}

/// The version of the library in use, such as "1.2.3".
#[unsafe(no_mangle)]
pub extern "C" fn proftune_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

pub(super) fn c_string(bytes: impl Into<Vec<u8>>) -> CString {
    let mut bytes = bytes.into();
    bytes.retain(|&byte| byte != 0);
    CString::new(bytes).unwrap_or_default()
}
