//! What a program is linked with in place of the preload, whose name it has.
//!
//! It defines nothing. The linker would otherwise take HDF5's functions from the preload, and could drop libhdf5.
