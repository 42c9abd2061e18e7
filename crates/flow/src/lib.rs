//! Control-flow profiles: how often each block, edge and path of a function ran, and each loop's trip counts.

mod depth_first;
mod error;
mod function;
mod gcov;
mod graph;
mod histogram;
mod loop_data;
mod loop_profile;
mod loops;
mod open;
mod path_numbering;
mod paths;
mod profile;
mod solve;
mod stale;
mod stored;
mod traced;

pub use depth_first::Edge;
pub use error::Error;
pub use function::{Block, Compiler, FunctionProfile};
pub use graph::Graph;
pub use histogram::Histogram;
pub use loop_profile::LoopProfile;
pub use loops::Loop;
pub use open::fuzz;
pub use paths::Path;
pub use profile::{FlowProfile, Source};
pub use proftune_base::program::Program;
pub use stale::Stale;
pub use traced::{Recorded, compile_flags, link_flags, record};
