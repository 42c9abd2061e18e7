//! Stored bytes through the accelerator's decoders, and any chunk through its encoders and back.

#![no_main]

use proftune_accelerator::{Accelerator, Neighbours, Place, Recipe, Stored};
use proftune_settings::Settings;
use std::io::Read;

#[link(name = "z")]
unsafe extern "C" {
    fn compress2(out: *mut u8, room: *mut usize, data: *const u8, length: usize, level: i32) -> i32;
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let &[shape, size, low, high, ref bytes @ ..] = input else { return };
    let recipe = Recipe {
        has_inner_checksum: shape & 1 != 0,
        has_outer_checksum: shape & 2 != 0,
        deflate_level: Some(u32::from(shape >> 4)).filter(|&level| level <= 9),
        element_size: usize::from(size).max(1),
    };
    let Some(options) = Settings::default().acceleration(true) else { return };
    let mut engine = Accelerator::new(options, Neighbours { ranks: 1, census: None });
    engine.use_zlib(compress2);
    if let Some((inflated, _)) = engine.inflate(bytes) {
        let mut expected = Vec::new();
        // libdeflate overlooks some faults in parts of a header that the data does not use.
        if flate2::read::ZlibDecoder::new(bytes).read_to_end(&mut expected).is_ok() {
            assert_eq!(*inflated, expected);
        }
    }
    let encoded = engine.encode(recipe, bytes).filter(|_| !bytes.is_empty());
    let mut decode = |bytes, decoded_length| {
        let stored = Stored { filters: 1, recipe: Some(recipe), place: Place::default(), bytes, decoded_length };
        engine.decode(stored, None).ok().map(|(decoded, _)| decoded.to_vec())
    };
    let length = usize::from(u16::from_le_bytes([low, high]));
    assert!(decode(bytes, length).is_none_or(|decoded| decoded.len() == length));
    if let Some((encoded, _)) = &encoded {
        assert_eq!(decode(encoded, bytes.len()).as_deref(), Some(bytes));
    }
});
