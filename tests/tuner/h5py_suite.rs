//! h5py's own test suite, which reaches corners of HDF5 that no other program here does.

use crate::common::*;
use std::collections::BTreeSet;

/// The chunk cache is left alone, since some tests read its settings back. So is evict-on-close: some tests make writes
/// fail, and HDF5 itself crashes if that happens as it evicts.
const SETTINGS: &str = "initial_size = '4K'\nmin_size = '4K'\nmax_size = '4K'";

fn results(proftune: &[&str], folder: &Folder) -> BTreeSet<String> {
    folder.pytest(proftune, &["--pyargs", "h5py", "-m", "not network"], 800)
}

#[test]
#[ignore = "needs pytest"]
fn its_results_are_the_same_under_record_and_run_and_no_cache_differs() {
    let (plain, recorded, tuned) = (Folder::new(), Folder::new(), Folder::new());
    tuned.write("settings.toml", SETTINGS);
    let expected = results(&[], &plain);
    for (folder, options) in
        [(&recorded, "record --out suite"), (&tuned, "run --config settings.toml"), (&Folder::new(), "run")]
    {
        let found = results(&Vec::from_iter([PROFTUNE].into_iter().chain(options.split(' ')).chain(["--"])), folder);
        assert_eq!(Vec::from_iter(found.symmetric_difference(&expected)), [""; 0], "{options:?}");
    }
    let replay = recorded.json("replay suite", &[]);
    let count = |result| self_checks(&replay).into_iter().filter(|&check| check == result).count();
    assert_eq!(count("differs"), 0);
    assert!(count("exact") > 1200, "{}", count("exact"));
}
