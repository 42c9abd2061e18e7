//! The test suites of netCDF4 and PyTables. That of h5py is with the tuner's tests.

use super::*;
use std::collections::BTreeSet;

/// `results` gets a folder with the tests, and what to start Python with.
fn compare(tests: &str, results: impl Fn(&Folder, &[&str]) -> BTreeSet<String> + Sync) {
    let source = format!("{}/{tests}", std::env::var("PROFTUNE_TEST_SUITES").unwrap());
    let run = |start: &[&str]| {
        let folder = Folder::new();
        folder.run(&["cp", "-r", &source, "."]);
        results(&folder, start)
    };
    let (accelerated, plain) = std::thread::scope(|scope| {
        let plain = scope.spawn(|| run(&[]));
        (run(&[PROFTUNE, "run", "--threads", "2", "--"]), plain.join().unwrap())
    });
    assert_eq!(Vec::from_iter(plain.symmetric_difference(&accelerated)), [""; 0]);
}

#[test]
#[ignore = "needs the source of netCDF4"]
fn netcdf4_passes_and_fails_the_same_tests() {
    // That one file reaches the network.
    compare("netCDF4/test/.", |folder, start| folder.pytest(start, &["--ignore", "test_dap.py"], 80));
}

#[test]
#[ignore = "needs the source of PyTables"]
fn pytables_passes_and_fails_the_same_tests() {
    compare("tables/tests", |folder, start| {
        let output = folder.command(&[start, &[&scipy_python(), "-m", "tests.test_all"]].concat()).output().unwrap();
        let printed = stderr(&output);
        let is_result = |line: &&str| ["Ran ", "OK", "FAIL", "ERROR:"].iter().any(|word| line.starts_with(word));
        let count = printed.lines().find_map(|line| line.strip_prefix("Ran ")?.split(' ').next()?.parse::<u32>().ok());
        assert!(count > Some(5000), "{printed}");
        printed.lines().filter(is_result).map(|line| line.split(" in ").next().unwrap().to_owned()).collect()
    });
}
