//! Settings that the call log points to and real runs decide: what each does, and when `tune` recommends it.

use super::*;
use proftune::cache::config::{Language, Settings};
use serde_json::json;

/// What `creator read` prints.
const SUM: usize = 400 * (63 * 64 / 2) + 2 * (4095 * 4096 / 2);

fn rules(tuning: &Value) -> Vec<&str> {
    tuning["advice"].as_array().unwrap().iter().map(|advice| advice["rule"].as_str().unwrap()).collect()
}

#[test]
fn blocks_of_any_size_give_the_same_values_and_a_large_one_takes_one_read() {
    for library in libraries() {
        let (folder, program) = (Folder::new(), library.program("creator"));
        folder.run(&[&program, "write", "data.h5"]);
        // Each of the 400 small datasets takes a read unless they share blocks.
        for (size, expected_reads) in [(1, 400..usize::MAX), (2500, 2..usize::MAX), (1 << 16, 2..100), (4 << 20, 1..2)]
        {
            folder.write("blocks.toml", format!("read_block_size = {size}"));
            let mut traced =
                folder.command(&["strace", "-f", "-P", "data.h5", "-e", "pread64", "-o", "calls", PROFTUNE]);
            let printed = succeed(traced.args(["run", "--config", "blocks.toml", "--", &program, "read", "data.h5"]));
            let reads = folder.read("calls").matches("pread64").count();
            assert_eq!(printed, SUM.to_string());
            assert!(expected_reads.contains(&reads), "{reads} reads in blocks of {size}");
        }
    }
}

#[test]
fn a_file_that_is_rewritten_between_two_opens_is_read_afresh() {
    let folder = Folder::new();
    folder.write("blocks.toml", "read_block_size = '1M'");
    let script = "import h5py
for value in range(3):
    with h5py.File('data.h5', 'w') as file: file['x'] = value
    with h5py.File('data.h5', 'r+') as file: file['x'][()] += 10; print(file['x'][()], end=' ')
    with h5py.File('data.h5') as file: print(file['x'][()], end=' ')";
    assert_eq!(
        succeed(&mut folder.proftune("run --config blocks.toml", &[&python(), "-c", script])),
        "10 10 11 11 12 12 "
    );
}

#[test]
fn what_a_program_creates_gets_the_chunks_the_level_and_the_format() {
    let lines =
        "format_version = 'v110'\nmax_deflate_level = 2\nchunk_shape = [100, 16]\n[datasets.small7]\nchunk_shape = 8";
    for library in every_library() {
        let (folder, program) = (Folder::new(), library.program("creator"));
        folder.write("output.toml", lines);
        folder.json("run --config output.toml", &[&program, "write", "data.h5"]);
        let layout = |name| folder.run(&["h5dump", "-pH", "-d", name, "data.h5"]);
        assert_has(&layout("plain"), &["CHUNKED ( 64, 16 )"]);
        assert_has(&layout("packed"), &["CHUNKED ( 64, 16 )", "LEVEL 2"]);
        assert_has(&layout("small7"), &["CHUNKED ( 8 )"]);
        assert_has(&layout("small8"), &["CONTIGUOUS"]);
        assert_eq!(std::fs::read(folder.path("data.h5")).unwrap()[8], 3, "the version of the superblock");
        assert_eq!(folder.run(&[&program, "read", "data.h5"]), SUM.to_string());
        // A chunk that the program has cut itself would land in the wrong places.
        assert_has(
            &folder.refusal("run --config output.toml", &[&program, "direct", "data.h5"]),
            &["H5Dwrite_chunk", "chunk_shape"],
        );
    }
}

#[test]
fn a_shape_is_read_as_people_write_it_and_code_only_mentions_it() {
    for written in ["'4x16'", "'4 X 16'", "'(4, 16)'", "[4, 16]"] {
        let settings = Settings::parse(&format!("chunk_shape = {written}")).unwrap();
        assert_eq!(settings.get("chunk_shape").unwrap().unwrap(), "4x16");
        assert_has(&settings.emit(Language::C), &["/* chunk_shape is in no access list: use proftune run. */"]);
    }
    for written in ["'4x0'", "''", "'4 16'", "[]", "-4"] {
        assert_has(
            &Settings::parse(&format!("chunk_shape = {written}")).unwrap_err().to_string(),
            &["a length for each dimension"],
        );
    }
}

#[test]
fn small_reads_on_slow_storage_get_blocks_and_on_fast_storage_none() {
    let (folder, program) = (Folder::new(), system_library().program("creator"));
    folder.run(&[&program, "write", "data.h5"]);
    let reading = [&program, "read", "data.h5"];
    let slow = succeed(folder.proftune("--json tune", &reading).env("LD_PRELOAD", preloaded("slow_disk")));
    let slow: Value = serde_json::from_str(&slow).unwrap();
    assert_eq!(slow["recommended"]["settings"]["read_block_size"], 4 << 20, "{slow:#}");
    assert!(slow["verified"]["recommended"]["reads"].as_u64() < Some(20) && rules(&slow).contains(&"many_small_reads"));
    let resident = |side: &str| slow[side]["resident_bytes"].as_u64().unwrap();
    let file_bytes = folder.path("data.h5").metadata().unwrap().len();
    assert_eq!(resident("recommended") - resident("baseline"), file_bytes, "the blocks hold the whole file");
    assert!(!folder.json("tune", &reading).to_string().contains("read_block_size"));
}

#[test]
fn pixels_of_an_unchunked_film_get_no_sieve_buffer() {
    let (folder, program) = with_film(&system_library());
    folder.run(&["h5repack", "-l", "CONTI", "-f", "NONE", "film.h5", "plain.h5"]);
    let script = "for turn in 1 2 3 4 5 6 7 8; do \"$0\" pixels plain.h5; done";
    let tuning = folder.json("tune", &["sh", "-c", script, &program]);
    assert_eq!(tuning["verified"]["candidate"]["settings"], json!({"sieve_buf_size": 0}), "{tuning:#}");
}

#[test]
fn a_lower_level_is_recommended_only_on_request() {
    let folder = Folder::new();
    let writing = "import h5py, numpy
values = numpy.random.default_rng(1).integers(0, 6, 400000, dtype='i4')
h5py.File('out.h5', 'w').create_dataset('x', data=values, compression=9)";
    let program = [&*python(), "-c", writing];
    let unasked = folder.json("tune --runs 2", &program);
    assert!(!unasked["verified"].to_string().contains("max_deflate_level"));
    assert_has(&unasked["advice"].to_string(), &["max_deflate_level = 6 may save", "--change-output"]);
    let asked = folder.json("tune --change-output", &program);
    assert_eq!(asked["recommended"]["settings"]["max_deflate_level"], 6, "{asked:#}");
    assert_has(&asked["advice"].to_string(), &["compression_opts=6", "of their size"]);
}
