//! proftune makes scientific programs faster from their own measurements.
//!
//! Its main job is in [`cache`]: it records an unmodified HDF5 program, finds the settings or the file layout that
//! suit it, and proves the gain on the real library. The C ABI in `proftune.h`, the Python module and the `proftune`
//! command are thin layers over these calls.
//!
//! ```
//! use proftune::cache::{Recording, TuneOptions};
//! use proftune::report::{Form, Render};
//!
//! let recording = Recording::open("examples/long_names.recording")?;
//! let tuning = recording.tune(&TuneOptions::default(), &mut proftune::progress::ignore)?;
//! assert!(tuning.recommended.seconds < tuning.baseline.seconds);
//! print!("{}", tuning.render(Form::Text(0)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]
#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::print_stdout, clippy::print_stderr)]

mod ffi;

use proftune_startup as _;

#[doc(hidden)]
pub mod binding {
    //! What the Python module shares with the C boundary, so that a failure is the same in both.

    pub use crate::ffi::{Failure, contain, proftune_status};
}

pub mod advice {
    //! From results to advice: results assert [`Facts`], and [`Rules`] turn those into findings.
    //!
    //! ```
    //! use proftune::advice::{Facts, Rules};
    //! use proftune::profile::Trial;
    //!
    //! let trial = Trial::open("examples/heat.profile", &Default::default(), &mut proftune::progress::ignore)?;
    //! let mut facts = Facts::default();
    //! facts.assert_trial(&trial, &Default::default());
    //! let findings = Rules::builtin()?.advise(&facts)?;
    //! assert_eq!(findings.advice[0].rule, "follows_metadata");
    //! # Ok::<(), Box<dyn std::error::Error>>(())
    //! ```

    pub use proftune_advice::{Facts, TrialOptions};
    pub use proftune_rules::*;
}

pub mod cache {
    //! Tuning HDF5's caches: [`record`] a program, [`Recording::replay`] it in a model, [`tune`] it, and [`run`] it
    //! with the settings found, or [`repack`] its file.

    pub use proftune_hdf5::*;
    #[doc(inline)]
    pub use proftune_settings as config;
}

pub mod experiment {
    //! Experiments: real runs decide whether a variant of a command is better than its baseline.

    pub use proftune_experiment::{CONFIDENCE, Measurement, Speedup, Verdict};
}

pub mod flow {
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

    pub use proftune_flow::*;
}

pub mod profile {
    //! [`Trial`], the one table of measurements, with its readers and writers.
    //!
    //! ```
    //! use proftune::profile::{OpenOptions, Trial, ValueType};
    //!
    //! let trial = Trial::open("examples/heat.profile", &OpenOptions::default(), &mut proftune::progress::ignore)?;
    //! let waits = trial.column("MPI_Allreduce()", "TIME", ValueType::Exclusive).ok_or("no such event")?;
    //! assert_eq!(waits.values().len(), trial.threads().len());
    //! # Ok::<(), Box<dyn std::error::Error>>(())
    //! ```

    pub use proftune_profile::*;
}

pub mod timers {
    //! Timers and running averages for a program to measure itself with.
    //!
    //! ```
    //! use proftune::report::{Form, Render};
    //! use proftune::timers::Timers;
    //!
    //! let timers = Timers::new("compiler", &Default::default())?;
    //! let parse = timers.timer("parse")?;
    //! let lines = timers.average("lines", Some(&parse))?;
    //! for length in [120.0, 80.0] {
    //!     let _running = parse.scope();
    //!     lines.add(length)?;
    //! }
    //! assert_eq!((parse.read().calls, lines.read().mean), (2, 100.0));
    //! print!("{}", timers.snapshot().render(Form::Text(80)));
    //! # Ok::<(), proftune::timers::Error>(())
    //! ```

    pub use proftune_timers::*;
}

#[doc(inline)]
pub use {
    proftune_base::{memory, progress, units},
    proftune_profile::analysis,
    proftune_report as report,
};
