//! The tests on real programs and libraries. They are one binary, so that it is linked once and keeps every core busy.

mod accelerator;
mod advice;
mod common;
mod config;
mod explain;
mod flow;
mod model;
mod preload;
mod profiles;
mod recorder;
mod recordings;
mod releases;
mod repack;
mod settings;
mod stored_formats;
mod stress;
mod timers;
mod tuner;
