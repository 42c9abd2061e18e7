//! Causes that are plain on any machine, and their healthy twins.

use super::*;

#[test]
fn a_reopened_file_is_named_with_its_line_by_explain_and_first_by_tune() {
    let (folder, program) = with_data(&system_library());
    let bands = [&*program, "bands", "data.h5"];
    let explained = folder.json("explain", &bands);
    // A column crosses four chunks of 1 MiB.
    assert_has(
        message(&explained, "file_reopened"),
        &["data.h5 is opened 16 times at", "H5Pset_chunk_cache(dapl, 521, 5242880,"],
    );
    assert_has(
        message(&explained, "chunk_shape"),
        &["64 MiB of /grid", &planted("calls.c", "The planted line"), "2048x1"],
    );
    assert_eq!(folder.json("explain", &[&program, "one_block", "data.h5"])["advice"], Value::Array(Vec::new()));

    let tuned = succeed(&mut folder.proftune("tune --no-verify", &bands));
    assert!(tuned.starts_with("The run took"), "{tuned}");
    assert_has(&tuned, &["in the codec", "The main cause", "which cannot cure that"]);
}

#[test]
fn a_leak_is_named_with_its_line() {
    let (folder, program) = with_data(&system_library());
    let [leaking, closing] =
        ["leak", "single_values"].map(|way| folder.json("explain", &[&program, way, "data.h5", "40000"]));
    assert_has(
        message(&leaking, "leaked_identifiers"),
        &["H5Dget_space at", &planted("calls.c", "The leaking line"), "H5Sclose"],
    );
    let count = item(&leaking, "advice", "rule", "leaked_identifiers")["evidence"]["identifiers"].as_f64().unwrap();
    assert!((count / 40_000.0 - 1.0).abs() < 0.05, "{count}");
    assert!(!closing["advice"].to_string().contains("leaked_identifiers"), "{closing:#}");
}

#[test]
fn only_chunks_that_are_unchanged_count_as_recompressed() {
    let (folder, program) = with_data(&system_library());
    let [copied, edited] = ["copied", "edited"].map(|way| folder.json("explain", &[&program, way, "data.h5"]));
    assert_eq!(item(&copied, "advice", "rule", "recompression")["evidence"]["bytes"], (4 * MIB) as f64);
    assert!(!edited["advice"].to_string().contains("recompression"), "{edited:#}");
}

#[test]
#[ignore = "needs Open MPI"]
fn a_slow_or_late_rank_is_named() {
    let program =
        compile("tests/programs/slow_rank.c", &[package_flags("hdf5-openmpi"), package_flags("ompi-c")].concat());
    let mpirun =
        ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "mpi_yield_when_idle", "1", "-n", "4", &program];
    let folder = Folder::new();
    for (way, evidence) in [("pieces", "reaches the storage 262,144 times"), ("late", "outside HDF5 between its calls")]
    {
        let explained = folder.json("explain", &[&mpirun[..], &[way]].concat());
        assert_has(message(&explained, "slow_io_rank"), &["Rank 2 on", "/rows", evidence]);
        assert_eq!(counts(&explained, "/rows")[3], 4 * 4 * 4 * (1 << 17));
    }
    assert!(!folder.json("explain", &[&mpirun[..], &["even"]].concat())["advice"].to_string().contains("slow_io_rank"));
}
