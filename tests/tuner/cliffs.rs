//! Recommendations on larger data than they were made for, by the real library's own counts.

use super::{message, peak_memory, rules};
use crate::common::*;

/// Under the program's own settings, and under the recommended ones.
fn both(folder: &Folder, program: &[&str]) -> [Judged; 2] {
    ["/dev/null", "found.toml"].map(|file| folder.judged(&format!("run --config {file}"), program))
}

#[test]
fn a_chunk_cache_that_is_in_use_shrinks_only_for_a_memory_limit() {
    for library in libraries() {
        let (folder, workload) = (Folder::new(), library.workload("open_images", 4));
        folder.json("record --out recording", &folder.prepare(&workload, None));
        for options in ["", "--memory 1G"] {
            let tuning = folder.json(&format!("tune recording {options}"), &[]);
            assert_eq!(tuning["recommended"], tuning["baseline"], "{options} on {}", library.name);
            assert_eq!(rules(&tuning), ["gain_not_safe"]);
            assert_has(message(&tuning, "gain_not_safe"), &["cut the memory", "--memory"]);
        }
        let tuning = folder.json("tune recording --memory 4M --out found.toml", &[]);
        assert_has(message(&tuning, "memory_limit_caps_growth"), &["on larger data", "slower"]);
        let wider = library.workload("open_images", 10);
        let [own, tuned] = both(&folder, &folder.prepare(&wider, None));
        assert!(tuned.raw_reads > 8 * own.raw_reads, "the cliff is real: {own:?} {tuned:?}");
    }
}

#[test]
fn a_chunk_cache_that_nothing_comes_back_to_shrinks() {
    let (folder, frames) = (Folder::new(), system_library().program("frames"));
    folder.run(&[&frames, "make", "stream", "100"]);
    let program = [&frames, "run", "stream", "100"];
    let tuning = folder.json("tune --no-verify --out found.toml", &program);
    assert_eq!(rules(&tuning), ["chunk_cache_too_large"]);
    assert!(peak_memory(&folder, "found.toml", &program) + (15 << 20) < peak_memory(&folder, "/dev/null", &program));
    // Ten frames of 128 by 128 ints must fit.
    assert!(tuning["recommended"]["settings"]["rdcc_nbytes"].as_u64().unwrap() >= 10 * 128 * 128 * 4);
    folder.run(&[&frames, "make", "stream", "200"]);
    let [own, tuned] = both(&folder, &[&frames, "run", "stream", "200"]);
    assert_eq!([own.raw_reads, tuned.raw_reads], [800; 2]);
}

/// A cache that overflows would read 1.4 MiB for each strip of 80 bytes.
#[test]
fn unfiltered_chunks_that_bypassed_the_cache_get_one_that_holds_ten_times_as_many() {
    let (folder, frames) = (Folder::new(), system_library().program("frames"));
    folder.run(&[&frames, "make", "sample", "3"]);
    let tuning = folder.json("tune --no-verify --out found.toml", &[&frames, "run", "sample", "3"]);
    assert_has(message(&tuning, "chunk_cache_too_small"), &["bypass it, and are read in 40,000 pieces"]);
    folder.run(&[&frames, "make", "sample", "30"]);
    let [own, tuned] = both(&folder, &[&frames, "run", "sample", "30"]);
    assert_eq!([own.raw_reads, tuned.raw_reads], [40_000, 30]);
}

#[test]
fn a_lean_metadata_cache_reads_little_more_on_up_to_ten_times_the_objects() {
    for name in sweep(1, ["many_files", "attr_walk"]) {
        let (folder, library) = (Folder::new(), system_library());
        let workload = library.workload(name, 1);
        let tuning = folder.json("tune --no-verify --out found.toml", &folder.prepare(&workload, None));
        assert_eq!(rules(&tuning), ["cache_too_large"], "{name}");
        for eighths in [2, 10] {
            let larger = library.workload(name, eighths);
            let [own, tuned] = both(&folder, &folder.prepare(&larger, None));
            assert!(tuned.misses * 10 <= own.misses * 11, "{name} at {eighths}: {own:?} {tuned:?}");
        }
    }
}

/// HDF5 would not grow the small cache, since cheap hits keep its hit rate high.
#[test]
fn a_metadata_cache_stays_large_enough_for_ten_times_what_is_reused() {
    let (folder, catalogue) = (Folder::new(), system_library().program("catalogue"));
    folder.run(&[&catalogue, "make", "1200"]);
    folder.json("tune --no-verify --out found.toml", &[&catalogue, "run", "1200"]);
    folder.write("lean.toml", "initial_size = '256K'\nmin_size = '256K'\nlower_hr_threshold = 0.6");
    for (labels, has_cliff) in [("1200", false), ("2400", true), ("12000", true)] {
        folder.run(&[&catalogue, "make", labels]);
        let program = [&catalogue, "run", labels];
        let ([own, tuned], lean) = (both(&folder, &program), folder.judged("run --config lean.toml", &program));
        assert!(tuned.misses * 10 <= own.misses * 11, "{labels}: {own:?} {tuned:?}");
        assert_eq!(lean.misses * 10 > own.misses * 11, has_cliff, "{labels}: {own:?} {lean:?}");
    }
}
