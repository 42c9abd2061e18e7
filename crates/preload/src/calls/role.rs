//! What the call log needs to know of an HDF5 function. A number is an argument's place in the function's plain form.

use super::sampler::Sampler;
use crate::hdf5::{Id, Library};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// Unless a role says otherwise, the first argument is what the call is about.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// It is only timed, and that always, since one call can take far longer than the others.
    Plain,
    /// It is only timed, and its calls are much alike.
    Query,
    /// It returns an identifier that the program has to close, as all the roles down to `CreateAttribute` do.
    Make,
    OpenFile {
        access: usize,
    },
    /// It gives another identifier of a file that is open.
    ShareFile,
    /// It opens a group or a dataset by the name in its second argument.
    Open,
    /// It opens one that has a name, though the call gives none.
    OpenByIndex,
    /// It opens one by a reference or an address. HDF5 would have to search the file for a name.
    OpenUnnamed,
    /// The name is the second argument. A dataset's type and space come next.
    Create,
    CreateAnonymous,
    /// `object` is the name of the attribute's owner, where the call has one.
    OpenAttribute {
        name: usize,
        object: Option<usize>,
    },
    CreateAttribute {
        name: usize,
        object: Option<usize>,
    },
    TransferAttribute,
    Transfer {
        is_write: bool,
    },
    TransferMany {
        is_write: bool,
    },
    /// It moves one chunk as it is stored.
    TransferChunk {
        is_write: bool,
    },
    Resize,
    /// HDF5 may now know another extent.
    Refresh,
    Link,
    Flush,
    /// It changes a dataspace.
    Select,
    /// The program's data follows the callback, and is the last of the callback's `arity` arguments.
    Iterate {
        callback: usize,
        arity: usize,
    },
    Close,
    /// It closes the identifier if it returns 0.
    Release,
    CloseAll,
}

impl Role {
    pub const READ: Role = Role::Transfer { is_write: false };
    pub const WRITE: Role = Role::Transfer { is_write: true };

    pub const fn iterate(callback: usize) -> Role {
        Role::Iterate { callback, arity: 4 }
    }

    pub fn makes_identifier(self) -> bool {
        use Role::*;
        matches!(self, Make | ShareFile | Open | OpenByIndex | OpenUnnamed | Create | CreateAnonymous)
            || matches!(self, OpenFile { .. } | OpenAttribute { .. } | CreateAttribute { .. })
    }

    pub fn is_transfer(self) -> bool {
        matches!(self, Role::Transfer { .. } | Role::TransferMany { .. } | Role::TransferChunk { .. })
    }
}

/// A row of the table of hooks, as the call log sees it.
pub struct Function {
    pub name: &'static str,
    pub role: Role,
    /// An asynchronous form has three more arguments at the start.
    pub leading_arguments: usize,
    /// The letter after `H5`, which says what kind of thing it works on.
    pub interface: u8,
    pub sampler: Sampler,
    calls: AtomicU32,
}

impl Function {
    pub const fn new(name: &'static str, role: Role, leading_arguments: usize) -> Self {
        let interface = if let [_, _, letter, ..] = name.as_bytes() { *letter } else { 0 };
        Function { name, role, leading_arguments, interface, sampler: Sampler::new(), calls: AtomicU32::new(0) }
    }

    /// Counts a call. Only the call log needs the functions that move no data, so a frequent one can lose its hook.
    #[inline]
    pub fn is_due_for_bypass(&self) -> bool {
        matches!(self.role, Role::Select | Role::Make | Role::Close) && {
            let calls = self.calls.load(Relaxed).wrapping_add(1);
            self.calls.store(calls, Relaxed);
            calls >= 4096 && calls.is_power_of_two()
        }
    }

    /// Whether the log loses nothing but its time if a call with this first argument passes unseen.
    #[inline]
    pub fn may_pass(&self, first: Id) -> bool {
        use Role::*;
        match self.role {
            Query
            | Make
            | Select
            | OpenAttribute { .. }
            | CreateAttribute { .. }
            | TransferAttribute
            | Iterate { .. } => true,
            Close | Release => self.leading_arguments == 0 && !Library::could_be_in_file(first),
            _ => false,
        }
    }
}
