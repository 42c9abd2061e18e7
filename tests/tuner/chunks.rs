//! The chunk cache, against the real library's reads and writes of raw data.

use crate::common::*;
use crate::{message, peak_memory, rules};

const PATTERNS: [&str; 9] = ["rows", "columns", "strided", "boxes", "points", "union", "update", "append", "widen"];

#[test]
fn predicted_reads_and_writes_are_the_real_librarys() {
    let mut random = fastrand::Rng::with_seed(7);
    for library in libraries() {
        let (folder, program) = (Folder::new(), library.program("chunks"));
        for (file, pattern) in ["packed", "plain"].into_iter().flat_map(|file| PATTERNS.map(|pattern| (file, pattern)))
        {
            let recording = format!("{file}-{pattern}");
            folder.run(&[&program, "make", file]);
            folder.json(&format!("record --out {recording}"), &[&program, pattern, file]);
            // A chunk has 2,048 bytes, so the first cache is bypassed.
            for nbytes in [1000, random.u64(2048..40_000), random.u64(40_000..900_000)] {
                let (nslots, w0) =
                    (random.choice([7, 64, 521, 10007]).unwrap(), random.choice([0.0, 0.3, 0.75, 1.0]).unwrap());
                let settings = format!("rdcc_nbytes = {nbytes}\nrdcc_nslots = {nslots}\nrdcc_w0 = {w0}");
                folder.write("chunks.toml", &settings);
                let predicted =
                    &folder.json(&format!("replay {recording} --config chunks.toml"), &[])["datasets"][0]["chunks"];
                let real_counts = folder.judged("run --config chunks.toml", &[&program, pattern, file]);
                for (key, real) in [("reads", real_counts.raw_reads), ("writes", real_counts.raw_writes)] {
                    let case = format!("{key} of {recording} on {} with {settings}", library.name);
                    let predicted = predicted[key].as_u64().unwrap();
                    // HDF5 2.1's sieve joins writes to chunks that lie side by side in the file, which is not recorded.
                    let is_bound_only = library.name.starts_with("hdf5-2")
                        && (file, nbytes) == ("plain", 1000)
                        && real_counts.raw_writes > 0;
                    let is_right =
                        if is_bound_only { predicted >= real } else { predicted.abs_diff(real) * 100 <= real };
                    assert!(is_right, "{case}: {predicted}, not {real}");
                }
            }
        }
    }
}

#[test]
fn rows_of_a_compressed_array_need_the_chunk_cache() {
    for library in libraries() {
        let (folder, workload) = (Folder::new(), library.workload("compressed_rows", 8));
        let program = folder.prepare(&workload, None);
        let tuning = folder.json("tune --no-verify --out found.toml", &program);
        assert_eq!(rules(&tuning), ["chunk_cache_too_small"]);
        assert_has(
            message(&tuning, "chunk_cache_too_small"),
            &["not the metadata cache", "/image is read and decompressed"],
        );
        assert_eq!(tuning["recommended"]["chunks"]["reads"], 64);
        for (side, settings) in [("baseline", "/dev/null"), ("recommended", "found.toml")] {
            assert_eq!(
                tuning[side]["chunks"]["reads"],
                folder.judged(&format!("run --config {settings}"), &program).raw_reads
            );
        }
    }
}

#[test]
fn where_memory_allows_no_cache_the_command_that_rechunks_cures_it() {
    let (folder, workload) = (Folder::new(), system_library().workload("compressed_rows", 4));
    let program = folder.prepare(&workload, None);
    let tuning = folder.json("tune --no-verify --memory 3M --out found.toml", &program);
    folder.write("least.toml", "rdcc_nbytes = 0");
    assert!(
        peak_memory(&folder, "found.toml", &program).saturating_sub(peak_memory(&folder, "least.toml", &program))
            <= 3 << 20
    );
    folder.run(&["sh", "-c", message(&tuning, "chunk_shape").lines().nth(1).unwrap()]);
    let rechunked = [&workload, "run", "rechunked.h5"];
    assert_eq!(folder.run(&rechunked), folder.run(&program));
    assert_eq!(folder.judged("run --config /dev/null", &rechunked).raw_reads, 36);
}

#[test]
fn a_name_stays_text_in_the_command() {
    let (folder, program) = (Folder::new(), system_library().program("chunks"));
    folder.run(&[&program, "make", "packed"]);
    let tuning = folder.json("tune --no-verify --memory 500K --read-latency 1ms", &[&program, "rows", "packed"]);
    folder.run(&["sh", "-c", message(&tuning, "chunk_shape").lines().nth(1).unwrap()]);
    assert_has(&folder.run(&["h5dump", "-pH", "rechunked.h5"]), &["CHUNKED ( 4, 700 )"]);
}

#[test]
fn an_old_chunk_index_and_frequent_flushes_get_their_cures() {
    let (folder, library) = (Folder::new(), system_library());
    let workload = library.workload("many_chunks", 2);
    let tuning = folder.json("tune --no-verify --read-latency 1ms", &folder.prepare(&workload, None));
    folder.run(&["sh", "-c", message(&tuning, "chunk_index_needs_latest_format").lines().nth(1).unwrap()]);
    folder.write("roomy.toml", fixed_size(64 << 20));
    let [old, latest] =
        ["data.h5", "latest.h5"].map(|file| peak_memory(&folder, "roomy.toml", &[&workload, "run", file]));
    assert!(latest + (40 << 20) < old, "{latest} {old}");

    // Without the recorded time, the model's own figures decide.
    folder.json("record --out log", &[&library.program("files"), "flushing"]);
    std::fs::remove_file(folder.path("log/run.json")).unwrap();
    assert_has(message(&folder.json("tune log", &[]), "frequent_flushes"), &["that 4,00", "Flush less often"]);
}

fn tune_h5py(folder: &Folder, options: &str, reading: &str) -> serde_json::Value {
    let making = "import h5py, numpy
with h5py.File('data.h5', 'w') as f:
    shape = (40, 80000)
    for name in 'abcd':
        f.create_dataset(name, data=numpy.ones(shape, 'i4'), chunks=(40, 2000), compression=1)
    f.create_dataset('sparse', shape, 'i4', chunks=(40, 2000), compression=1)
    layout = h5py.VirtualLayout(shape, 'i4')
    layout[:] = h5py.VirtualSource(f['a'])
    f.create_virtual_dataset('virtual', layout)";
    folder.run(&[&scipy_python(), "-c", making]);
    let script = format!("import h5py\nf = h5py.File('data.h5')\n{reading}");
    folder.json(&format!("tune --read-latency 10ms {options}"), &[&scipy_python(), "-c", &script])
}

#[test]
fn virtual_and_sparse_datasets_are_named_and_a_reopened_one_is_to_be_kept_open() {
    let (folder, rows) = (Folder::new(), |name: &str| format!("d = f['{name}']\nfor row in range(10): d[row]"));
    let tuning = tune_h5py(&folder, "--runs 2", &rows("virtual"));
    assert_has(message(&tuning, "not_modelled"), &["virtual datasets"]);
    assert_eq!(tuning["changed_fields"][0], "rdcc_nbytes");
    let tuning = tune_h5py(&folder, "--no-verify", &rows("sparse"));
    assert_eq!(rules(&tuning), ["not_modelled"]);
    let tuning = tune_h5py(&folder, "--no-verify", "for row in range(10): f['a'][row]");
    assert_has(message(&tuning, "dataset_reopened"), &["/a is read and decompressed 10 times over", "opened 10 times"]);
    assert!(!rules(&tuning).contains(&"chunk_shape"));
}

#[test]
fn a_limit_that_only_the_chunk_caches_break_leaves_the_metadata_cache_alone() {
    let tuning = tune_h5py(&Folder::new(), "--no-verify --memory 16M", "for d in [f[name] for name in 'abcd']: d[:]");
    assert_eq!(
        (rules(&tuning), &tuning["changed_fields"]),
        (vec!["chunk_cache_too_large"], &serde_json::json!(["rdcc_nbytes"]))
    );
}
