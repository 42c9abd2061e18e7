//! The C ABI. `boundary` holds the rules that every export follows; the other files are one area each.
//!
//! SAFETY, throughout: the caller keeps the contract that `proftune.h` opens with. Pointers are null or valid.

#![allow(non_camel_case_types, reason = "these are the names that C sees")]
// The enums of the crates are non-exhaustive, so only this lint finds a case that C was not given.
#![warn(clippy::wildcard_enum_match_arm)]

mod advice;
mod averages;
mod boundary;
mod comparison;
mod config;
mod correlation;
mod explain;
mod explanation_result;
mod facts;
mod flow;
mod flow_function;
mod flow_result;
mod lend;
mod page;
mod profile_record;
mod progress;
mod record;
mod repack;
mod replay;
mod report;
mod rules;
mod scaling;
mod settings_by_name;
mod statistics;
mod status;
mod summary;
mod timers;
mod trial;
mod trial_builder;
mod trial_info;
mod trial_values;
mod tune;

pub use boundary::contain;
pub use status::{Failure, proftune_status};
