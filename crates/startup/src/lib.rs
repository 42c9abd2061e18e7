//! Has a Rust program's `Trial::open` read recordings from the program's start.
//!
//! A constructor keeps all that it reaches in a program. In a crate of its own it is an object of its own, which a C
//! program's static link leaves out.

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = proftune_hdf5::open_recordings_as_trials;
