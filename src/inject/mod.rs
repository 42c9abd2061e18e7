//! Running a program with code of ours inside it. The sources of that are in `recorder/` and `flow_runtime/`.

mod cache_folder;
mod child;
mod digests;
#[allow(dead_code, reason = "the flow runtime uses the other direction")]
pub(crate) mod flow_wire;
pub(crate) mod install;
mod launch;
mod mpi;
mod program;
mod reports;
mod unreached;
#[allow(dead_code, reason = "the recorder uses the other direction")]
pub(crate) mod wire;

pub(crate) use child::{Error as ChildError, Usage, describe_status, kill_family, run as run_to_end};
pub(crate) use digests::digest_hdf5_files;
pub(crate) use launch::{Finished, Launch};
pub(crate) use mpi::is_launcher;
pub use program::Program;
pub(crate) use reports::Sightings;

#[cfg(fuzzing)]
#[doc(hidden)]
pub fn fuzz_wire(bytes: &[u8]) {
    let (text, mut input) = (String::from_utf8_lossy(bytes), wire::codec::Cursor(bytes));
    while wire::session::Note::decode(&mut input).is_some() {}
    wire::rank::Rank::in_name(&text);
    wire::session::settings_from_text(&text);
    if let Some(settings) = wire::codec::Cursor(bytes).settings() {
        assert!(wire::session::settings_from_text(&wire::session::settings_to_text(&settings)).is_some());
    }
}
