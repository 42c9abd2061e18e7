//! Recordings in each form, chosen by the first bytes, and then their explanations, their replays and now and then a search.

#![no_main]

use proftune::cache::Recording;
use proftune::cache::config::Settings;
use proftune::progress::ignore;
use proftune::report::{Form, Page, Render};
use std::fs;

const PACKED: &[u8] = b"proftune cache\n\x01";
const SPOOL: &[u8] = b"proftune spool\n\x01";

/// Mutations would never get past the compression and the checksum, so the input is one bare block.
fn pack(block: &[u8]) -> Vec<u8> {
    let stream = [&(block.len() as u32).to_le_bytes(), block, &[0; 4]].concat();
    [PACKED, &zstd::bulk::compress(&stream, 1).unwrap()].concat()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, bytes: &[u8]| fs::write(folder.path().join(name), bytes).unwrap();
    if let Some(block) = bytes.strip_prefix(PACKED) {
        write("a.cache", &pack(block));
    } else if bytes.starts_with(proftune_wire::calls::MAGIC) {
        write("a.calls", bytes);
    } else if bytes.starts_with(b"{") {
        write("a.spool", include_bytes!("../../tests/stored/spool-1-chunks/1798230164645265414-658.spool"));
        write("run.json", bytes);
    } else {
        write(if bytes.starts_with(SPOOL) { "a.spool" } else { "a.trace" }, bytes);
    }
    let Ok(recording) = Recording::open(folder.path()) else { return };
    let print = |result: &dyn Render| drop([Form::Text(40), Form::Json].map(|form| result.render(form)));
    if let Ok(explanation) = recording.explain(&mut ignore) {
        print(&explanation);
        drop(Page::of_explanation(&explanation));
    }
    let evicting = Settings::parse("evict_on_close = true\nrdcc_nbytes = 9000\nrdcc_nslots = 3").unwrap();
    for settings in [None, Some(&evicting)] {
        let Ok(replay) = recording.replay(settings, &mut ignore) else { return };
        print(&replay);
        drop(replay.trial());
    }
    // A search starts threads, which is slow.
    if bytes.len().is_multiple_of(64) {
        recording.tune(&Default::default(), &mut ignore).iter().for_each(|tuning| print(tuning));
    }
});
