//! The chunk cache, against the real library's reads and writes of raw data.

use super::{message, number, peak_memory, rules};
use crate::common::*;

const PATTERNS: [&str; 9] = ["rows", "points", "update", "append", "columns", "strided", "boxes", "union", "widen"];

#[test]
fn predicted_reads_and_writes_are_the_real_librarys() {
    let mut random = fastrand::Rng::with_seed(7);
    for library in libraries() {
        let (folder, program) = (Folder::new(), library.program("chunks"));
        for (file, pattern) in
            ["packed", "plain"].into_iter().flat_map(|file| sweep(4, PATTERNS).map(move |pattern| (file, pattern)))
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
fn asynchronous_transfers_are_recorded_too() {
    for library in libraries() {
        let flags = [&library.flags[..], &[format!("-include{ROOT}/tests/programs/asynchronous.h")]].concat();
        let (folder, program) = (Folder::new(), compile("tests/programs/chunks.c", &flags));
        for pattern in ["make", "update", "append"] {
            let real = folder.judged(&format!("record --out {pattern}"), &[&program, pattern, "packed"]);
            let replayed = &folder.json(&format!("replay {pattern}"), &[])["datasets"][0]["chunks"];
            assert_eq!([&replayed["reads"], &replayed["writes"]], [real.raw_reads, real.raw_writes], "{pattern}");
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
    follow_repack(&folder, message(&tuning, "chunk_shape"), &program);
    let repacked = [&workload, "run", "data.repacked.h5"];
    assert_eq!(folder.run(&repacked), folder.run(&program));
    let [before, after] = [&program[..], &repacked].map(|run| folder.json("explain", run)["datasets"][0].clone());
    assert!(number(&after["bytes_moved"]) < 1.1 * number(&after["bytes_wanted"]), "{before:#} {after:#}");
}

/// Runs the command on a message's second line, with a recording of the program in that one's place.
fn follow_repack(folder: &Folder, message: &str, program: &[&str]) {
    folder.json("record --calls-only --out calls", program);
    let command = message.lines().nth(1).unwrap().replacen("proftune", PROFTUNE, 1);
    folder.run(&["sh", "-c", &command.replace("-- PROGRAM ARGS", "--for calls")]);
}

#[test]
fn a_name_stays_text_in_the_command() {
    let (folder, workload) = (Folder::new(), system_library().workload("compressed_rows", 4));
    let program = [&workload, "run", "-it's $HOME.h5"];
    folder.run(&[&workload, "make", program[2]]);
    follow_repack(&folder, message(&folder.json("tune --no-verify --memory 3M", &program), "chunk_shape"), &program);
    assert!(folder.path("-it's $HOME.repacked.h5").exists());
}

#[test]
fn an_old_chunk_index_and_frequent_flushes_get_their_cures() {
    let (folder, library) = (Folder::new(), system_library());
    let workload = library.workload("many_chunks", 2);
    let program = folder.prepare(&workload, None);
    let tuning = folder.json("tune --no-verify --read-latency 1ms", &program);
    follow_repack(&folder, message(&tuning, "chunk_index_needs_latest_format"), &program);
    folder.write("roomy.toml", fixed_size(64 << 20));
    let [old, latest] =
        ["data.h5", "data.repacked.h5"].map(|file| peak_memory(&folder, "roomy.toml", &[&workload, "run", file]));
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
    let tuning = tune_h5py(&folder, "--no-verify", &rows("virtual"));
    assert_has(message(&tuning, "not_modelled"), &["virtual datasets"]);
    assert_has(message(&tuning, "virtual_sources"), &["reads a source directly"]);
    let tuning = tune_h5py(&folder, "--runs 2", &format!("f['virtual'][0, 0]\n{}", rows("b")));
    // The clock chooses among finalists that all have it.
    assert!(tuning["changed_fields"].as_array().unwrap().contains(&"rdcc_nbytes".into()));
    let tuning = tune_h5py(&folder, "--no-verify", &rows("sparse"));
    assert_eq!(rules(&tuning), ["not_modelled"]);
    // With every row read, other chunks would save no more than keeping it open does.
    let tuning = tune_h5py(&folder, "--no-verify", "for row in range(40): f['a'][row]");
    let advice = message(&tuning, "dataset_reopened");
    // The call log's rule speaks in place of the trace's once the measured time is worth it, as on a busy machine.
    let waste = match advice.starts_with("/a in data.h5") {
        true => "488 MiB is decompressed for the 12 MiB that the program wants",
        false => "/a is read and decompressed 40 times over",
    };
    assert_has(advice, &[waste, "opened 40 times", "chunk cache is lost"]);
    assert!(!rules(&tuning).contains(&"chunk_shape"));
}

#[test]
fn a_limit_that_only_the_chunk_caches_break_leaves_the_metadata_cache_alone() {
    let tuning = tune_h5py(&Folder::new(), "--no-verify --memory 16M", "for d in [f[name] for name in 'abcd']: d[:]");
    assert_eq!(
        (rules(&tuning), &tuning["changed_fields"]),
        (vec!["chunk_cache_too_large", "memory_limit_caps_growth"], &serde_json::json!(["rdcc_nbytes"]))
    );
}
