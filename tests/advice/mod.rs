//! Advice, rules, comparison and scaling.

mod account;
mod diagnoses;
mod public_sets;
mod rule_files;
mod runs;
mod simulation;
