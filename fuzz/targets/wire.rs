//! What the library and the recorder tell each other beside the spool: settings, notes and ranks.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| proftune::fuzz_wire(bytes));
