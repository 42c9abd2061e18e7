//! Sizes, times, fractions, and file patterns with their translation into each language.

#![no_main]

use proftune::cache::config::{Language, Settings};
use proftune::units::{parse_fraction, parse_size, parse_time};

libfuzzer_sys::fuzz_target!(|text: &str| {
    drop((parse_size(text), parse_time(text), parse_fraction(text)));
    let pattern = String::from_iter(text.chars().map(|character| format!("\\U{:08x}", u32::from(character))));
    let Ok(settings) = Settings::parse(&format!("[files.\"{pattern}\"]\nevict_on_close = true")) else { return };
    drop([Language::C, Language::Python, Language::Fortran, Language::Java].map(|language| settings.emit(language)));
    let again = Settings::parse(&settings.emit(Language::Toml)).unwrap();
    assert_eq!(again.for_file(text).evict_on_close(), settings.for_file(text).evict_on_close());
});
