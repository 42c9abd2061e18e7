//! Advice, rules, comparison and scaling.

mod diagnoses;
mod rule_files;
mod runs;
mod simulation;
