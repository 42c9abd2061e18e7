//! Control-flow profiles: how often each block, edge and path of a function ran, and each loop's trip counts.

mod error;
mod function;
mod gcov;
mod graph;
mod histogram;
mod loop_profile;
mod loops;
mod open;
mod paths;
mod profile;
mod solve;
mod stored;
mod traced;

pub use error::Error;
pub use function::{Block, Compiler, FunctionProfile};
pub use graph::{Edge, Graph};
pub use histogram::Histogram;
pub use loop_profile::LoopProfile;
pub use loops::Loop;
pub use open::fuzz;
pub use paths::Path;
pub use profile::{FlowProfile, Source, Stale};
pub use proftune_base::program::Program;
pub use traced::{Recorded, compile_flags, link_flags, record};
