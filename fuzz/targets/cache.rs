//! Configuration files, and recordings as the recorder leaves them.

#![no_main]

use proftune::cache::Recording;
use proftune::cache::config::{Language, Settings};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if bytes.starts_with(b"proftune") {
        let path = std::env::temp_dir().join(format!("proftune-fuzz-{}", std::process::id()));
        std::fs::write(&path, bytes).unwrap();
        let evicting = Settings::parse("evict_on_close = true\nrdcc_nbytes = 9000\nrdcc_nslots = 3").unwrap();
        for (recording, settings) in Recording::open(&path).iter().flat_map(|one| [(one, None), (one, Some(&evicting))])
        {
            recording.replay(settings, &mut proftune::progress::ignore).map(|replay| replay.trial()).ok();
        }
        std::fs::remove_file(path).unwrap();
    } else if let Some(settings) = str::from_utf8(bytes).ok().and_then(|text| Settings::parse(text).ok()) {
        drop([Language::C, Language::Python, Language::Fortran, Language::Java].map(|language| settings.emit(language)));
        Settings::parse(&settings.emit(Language::Toml)).unwrap();
    }
});
