//! Configuration files, and the code that is made of them.

#![no_main]

use proftune::cache::config::{Language, Settings};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(settings) = Settings::parse(text) else { return };
    drop([Language::C, Language::Python, Language::Fortran, Language::Java].map(|language| settings.emit(language)));
    Settings::parse(&settings.emit(Language::Toml)).unwrap();
});
