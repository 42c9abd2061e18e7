//! How the recorder tells the launcher's watcher what the program is doing outside its own memory.
//!
//! For each action it connects, sends a [`Header`] and two operands, and waits for one byte. So the watcher can save a
//! file before it changes. No byte comes if the process is not the watcher's to answer for.

/// The watcher's name in Linux's abstract namespace of sockets. Without it nothing is reported.
pub const WATCH_VARIABLE: &str = "PROFTUNE_WATCH";

/// The kernel refuses a longer path.
pub const LONGEST_OPERAND: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    /// The process has begun.
    Start,
    /// It will change the contents or attributes of what the path leads to, or make a file there.
    Write,
    /// It will remove or change the path's own entry, which may be a link.
    Replace,
    /// It will make the path, unless that exists.
    Create,
    /// It has made the path, under a name that was not known before.
    Created,
    /// It will make a file without a name in this folder.
    CreateUnnamed,
    /// It will give the first path's file or folder the second path as a name.
    Rename,
    /// It will run the program, with the recorder in its environment. The second operand is the `PATH` to search, if any.
    Execute,
    /// It will run the program without the recorder.
    ExecuteAlone,
    /// It has taken the socket address.
    Bind,
    /// It has reached the socket address.
    Connect,
}

impl Action {
    pub fn from_number(number: i32) -> Option<Self> {
        use Action::*;
        let all = [Start, Write, Replace, Create, Created, CreateUnnamed, Rename, Execute, ExecuteAlone, Bind, Connect];
        all.into_iter().find(|&action| action as i32 == number)
    }
}

/// The action, then for each operand the descriptor that a relative path starts from, and its length.
pub type Header = [[u8; 4]; 5];
