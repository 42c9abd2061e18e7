//! Advice, rules, comparison and scaling.

#[path = "../common/mod.rs"]
mod common;
mod diagnoses;
mod rule_files;
mod runs;
mod simulation;
