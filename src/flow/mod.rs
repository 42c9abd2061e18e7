//! Control-flow profiles: how often each block, edge and path of a function ran, and each loop's trip counts.
//!
//! A profile comes from a `--coverage` build ([`FlowProfile::open`]), from a traced build ([`record`]), or from a
//! compiler's own graph and counts:
//!
//! ```
//! use proftune::flow::{FunctionProfile, Graph};
//!
//! // Block 1 tests, block 2 is the loop's body, and block 3 returns.
//! let graph = Graph::new(4, [(0, 1), (1, 2), (2, 1), (1, 3)])?;
//! let counts = graph.solve(&[Some(2), Some(10), None, None])?;
//! let mut function = FunctionProfile::new("sum", graph);
//! function.add_edge_counts(&counts)?;
//! assert_eq!(function.block_counts(), [2, 12, 10, 2]);
//! assert_eq!(function.loops()[0].mean_iterations(), Some(5.0));
//! # Ok::<(), proftune::flow::Error>(())
//! ```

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

pub use crate::inject::Program;
pub use error::Error;
pub use function::{Block, Compiler, FunctionProfile};
pub use graph::{Edge, Graph};
pub use histogram::Histogram;
pub use loop_profile::LoopProfile;
pub use loops::Loop;
#[cfg(fuzzing)]
pub use open::fuzz;
pub use paths::Path;
pub use profile::{FlowProfile, Source, Stale};
pub use traced::{Recorded, compile_flags, link_flags, record};
