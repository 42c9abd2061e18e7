//! What the library and the preload tell each other beside the spool: settings, notes and ranks.

#![no_main]

use proftune_wire::codec::Cursor;
use proftune_wire::rank::Rank;
use proftune_wire::session::{Note, settings_from_text, settings_to_text};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (text, mut input) = (String::from_utf8_lossy(bytes), Cursor(bytes));
    while Note::decode(&mut input).is_some() {}
    Rank::in_name(&text);
    settings_from_text(&text);
    if let Some(settings) = Cursor(bytes).settings() {
        assert_eq!(settings_from_text(&settings_to_text(&settings)), Some(settings));
    }
});
