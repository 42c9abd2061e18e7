//! Which layout is chosen, and what the reruns make of it. Gains are judged by the bytes that HDF5 has to move.

use super::*;
use serde_json::json;

fn bytes_moved(folder: &Folder, program: &[&str]) -> u64 {
    folder.json("explain", program)["datasets"][0]["bytes_moved"].as_u64().unwrap()
}

#[test]
fn a_film_that_is_read_by_pixels_gets_deep_chunks_which_the_oldest_library_reads() {
    let oldest = compile("c_tests/film.c", &system_library().flags);
    for library in every_library() {
        let (folder, program) = with_film(&library);
        let (before, expected) =
            (std::fs::read(folder.path("film.h5")).unwrap(), folder.run(&[&program, "pixels", "film.h5"]));
        let result = folder.json("repack film.h5 --out new.h5", &[&program, "pixels", "film.h5"]);
        assert_eq!(result["verified"]["verdict"], "faster", "{}: {result:#}", library.name);
        assert_has(&result["datasets"][0]["filters"].to_string(), &["deflate"]);
        let sizes = [before.len() as u64, std::fs::metadata(folder.path("new.h5")).unwrap().len()];
        assert_eq!([&result["bytes_before"], &result["bytes_after"]], sizes);
        assert!(4 * sizes[1] <= 5 * sizes[0] && result["break_even_runs"].as_u64() > Some(0));
        assert_eq!(lengths(&result["datasets"][0]["slower"][0]["selection"])[0], 1);
        assert_eq!(folder.run(&[&oldest, "pixels", "new.h5"]), expected);
        assert!(50 * bytes_moved(&folder, &[&oldest, "pixels", "new.h5"]) < 24 * 160 * 128 * 128 * 4);
        assert!(std::fs::read(folder.path("film.h5")).unwrap() == before);
        assert_eq!(names_in(&folder), "film.h5\nnew.h5\n");
    }
}

#[test]
fn a_second_reader_keeps_the_layout_from_suiting_only_the_first() {
    let (folder, program) = with_film(&system_library());
    ["pixels", "frames"].into_iter().for_each(|action| record(&folder, action, &[&program, action, "film.h5"]));
    assert_eq!(folder.json("repack film.h5 --out one.h5 --for pixels", &[])["verified"], Value::Null);
    let both = folder.json("repack film.h5 --out both.h5 --for pixels --for frames", &[]);
    let for_frames = |file| bytes_moved(&folder, &[&program, "frames", file]);
    let old = for_frames("film.h5");
    assert!(
        for_frames("one.h5") > 30 * old && (both["written"] == false || for_frames("both.h5") <= 2 * old),
        "{both:#}"
    );
}

#[test]
fn a_layout_that_suits_already_writes_nothing_and_a_larger_file_needs_the_option() {
    let (folder, program) = with_film(&system_library());
    record(&folder, "frames", &[&program, "frames", "film.h5"]);
    let said = succeed(&mut folder.proftune("repack film.h5 --out new.h5 --for frames", &[]));
    assert_has(&said, &["Nothing was written: only a file about", "--max-size-ratio"]);
    assert!(!folder.path("new.h5").exists());
    let larger = folder.json("repack film.h5 --out new.h5 --for frames --max-size-ratio 9", &[]);
    assert_eq!(larger["datasets"][0]["filters"], json!([]));
    assert_has(&larger["datasets"][0]["source_arguments"].to_string(), &["H5Premove_filter"]);

    let result = folder.json("repack new.h5 --out newer.h5", &[&program, "frames", "new.h5"]);
    assert_eq!(
        [&result["written"], &result["bytes_after"], &result["datasets"]],
        [&json!(false), &Value::Null, &json!([])]
    );
    assert!(!folder.path("newer.h5").exists());
}

#[test]
fn a_recording_of_one_file_serves_for_its_siblings() {
    let (folder, program) = with_film(&system_library());
    record(&folder, "pixels", &[&program, "pixels", "film.h5"]);
    folder.run(&["cp", "film.h5", "second.h5"]);
    let result = folder.json("repack second.h5 --out new.h5 --for pixels", &[]);
    assert!(lengths(&result["datasets"][0]["chunk"])[0] >= 40);
    assert_has(&result["warnings"].to_string(), &["does not have this file", "film.h5"]);
    assert_has(
        &folder.refusal("repack second.h5 --out other.h5", &[&program, "pixels", "film.h5"]),
        &["does not open it"],
    );
}

#[test]
fn a_program_whose_results_depend_on_the_layout_gets_no_file() {
    let (folder, program) = with_film(&system_library());
    let result = folder.json("repack film.h5 --out new.h5", &[&program, "pixels-and-chunk", "film.h5"]);
    assert_has(result["why_not_written"].as_str().unwrap(), &["depends on the layout", "stdout"]);
    assert_eq!(names_in(&folder), "film.h5\n");
}

#[test]
fn a_file_that_is_only_opened_for_writing_is_proved_and_one_that_changes_is_predicted() {
    let (folder, program) = with_film(&system_library());
    let opened = folder.json("repack film.h5 --out opened.h5", &[&program, "pixels-writable", "film.h5"]);
    assert_eq!(opened["verified"]["verdict"], "faster", "{opened:#}");
    let changed = folder.json("repack film.h5 --out changed.h5", &[&program, "pixels-and-update", "film.h5"]);
    assert_has(&changed["warnings"].to_string(), &["not rerun", "it changes the file"]);
    folder.run(&["h5diff", "film.h5", "changed.h5"]);
}

#[test]
fn a_program_that_opens_a_symbolic_link_is_proved() {
    let (folder, program) = with_film(&system_library());
    folder.run(&["ln", "-s", "film.h5", "link.h5"]);
    let result = folder.json("repack film.h5 --out new.h5", &[&program, "pixels", "link.h5"]);
    assert_eq!(result["verified"]["verdict"], "faster", "{result:#}");
}

/// Reads pixels of the film in `path` with h5py, and then does `more`.
fn repack_for_script(folder: &Folder, path: &str, mode: &str, more: &str) -> Value {
    let script = format!(
        "import h5py\nfile = h5py.File('{path}', '{mode}')\nfilm = file['film']\n[film[:, step, step] for step in range(20)]\n{more}"
    );
    folder.json(&format!("repack {path} --out new.h5"), &[&python(), "-c", &script])
}

#[test]
fn what_stands_in_the_way_of_a_layout_or_its_proof_is_named() {
    let (folder, _) = with_film(&system_library());
    let direct = repack_for_script(&folder, "film.h5", "r", "film.id.read_direct_chunk((0, 0, 0))");
    assert_has(direct["why_not_written"].as_str().unwrap(), &["chunks that are read as stored"]);
    let linking = "import h5py\nh5py.File('master.h5', 'w')['film'] = h5py.ExternalLink('film.h5', 'film')";
    folder.run(&[&python(), "-c", linking]);
    let linked = repack_for_script(&folder, "master.h5", "r", "");
    assert_has(linked["why_not_written"].as_str().unwrap(), &["another file", "film.h5"]);
    let counted = repack_for_script(&folder, "film.h5", "r+", "file.attrs['runs'] = file.attrs.get('runs', 0) + 1");
    assert_has(&counted["warnings"].to_string(), &["not rerun", "it changes the file"]);
    assert_eq!(counted["written"], true);
}
