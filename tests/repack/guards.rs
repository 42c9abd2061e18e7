//! What stops a rewrite. Each gives a message that names the cause, and leaves nothing behind.

use super::*;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

const REPACK: &str = "repack film.h5 --out new.h5 --for pixels";

fn with_recording() -> (Folder, String) {
    let (folder, program) = with_film(&system_library());
    record(&folder, "pixels", &[&program, "pixels", "film.h5"]);
    (folder, program)
}

#[track_caller]
fn assert_refused(folder: &Folder, command: &mut std::process::Command, words: &[&str]) {
    let (before, output) = (names_in(folder), command.output().unwrap());
    assert_eq!(output.status.code(), Some(1), "{}{}", stdout(&output), stderr(&output));
    assert_has(&stderr(&output), words);
    assert_eq!(names_in(folder), before);
}

fn on_bad_disk(folder: &Folder, options: &str, fault: &str) -> std::process::Command {
    let mut command = folder.proftune(options, &[]);
    command.env("LD_PRELOAD", preloaded("bad_disk")).env("BAD_DISK", fault);
    command
}

#[test]
fn one_wrong_bit_in_the_copy_is_caught() {
    let (folder, program) = with_recording();
    // Deflate has a checksum of its own, so the second copy, which has no filter, shows that the values are compared.
    assert_refused(&folder, &mut on_bad_disk(&folder, REPACK, "flip"), &["failed its comparison", "at /film"]);
    record(&folder, "frames", &[&program, "frames", "film.h5"]);
    let unfiltered = "repack film.h5 --out new.h5 --for frames --max-size-ratio 9";
    assert_refused(&folder, &mut on_bad_disk(&folder, unfiltered, "flip"), &["at /film, the values differ"]);
}

#[test]
fn too_little_disk_is_named_before_or_during_the_rewrite() {
    let (folder, _) = with_recording();
    let limited =
        format!("ulimit -f 4000; exec {PROFTUNE} repack film.h5 --out new.h5 --for frames --max-size-ratio 9");
    record(&folder, "frames", &[&compile("c_tests/film.c", &system_library().flags), "frames", "film.h5"]);
    assert_refused(&folder, &mut folder.command(&["bash", "-c", &limited]), &["would take about 10 MiB", "ulimit -f"]);
    assert_refused(&folder, &mut on_bad_disk(&folder, REPACK, "full"), &["/film cannot be copied", "No space left"]);
}

#[test]
fn a_rewrite_that_is_interrupted_or_killed_leaves_nothing() {
    let (folder, _) = with_recording();
    let wait_until = |is_so: &dyn Fn() -> bool| {
        (0..1000).any(|_| is_so() || (std::thread::sleep(Duration::from_millis(20)), false).1)
    };
    let before = names_in(&folder);
    for signal in [libc::SIGTERM, libc::SIGKILL] {
        let mut running = on_bad_disk(&folder, REPACK, "hang").spawn().unwrap();
        assert!(wait_until(&|| std::fs::remove_file(folder.path("hanging")).is_ok()));
        assert_has(&names_in(&folder), &["proftune-"]);
        // SAFETY: the process is this test's child, and has not been waited for.
        unsafe { libc::kill(running.id() as i32, signal) };
        assert!(!running.wait().unwrap().success() && wait_until(&|| names_in(&folder) == before));
    }
}

#[test]
fn an_output_that_exists_and_an_input_that_is_none_are_refused() {
    let (folder, _) = with_recording();
    folder.write("notes.txt", "mine");
    folder.run(&["ln", "-s", "nowhere", "link"]);
    let cases = [
        ("film.h5 --out film.h5", "film.h5 exists"),
        ("film.h5 --out notes.txt", "notes.txt exists"),
        ("film.h5 --out link", "link exists"),
        ("film.h5 --out absent/new.h5", "absent/new.h5 cannot be written"),
        ("film.h5 --out new.h5 --report new.h5", "the same file"),
        ("film.h5 --out new.h5 --max-size-ratio 0.5", "--max-size-ratio is 0.5"),
        ("notes.txt --out new.h5", "not an HDF5 file"),
        ("absent.h5 --out new.h5", "absent.h5: No such file"),
        (&format!("film.h5 --out new.h5 --for {ROOT}/tests/stored/recording-1"), "no call log"),
    ];
    for (options, words) in cases {
        assert_refused(&folder, &mut folder.proftune(&format!("repack --for pixels {options}"), &[]), &[words]);
    }
    assert_eq!(folder.read("notes.txt"), "mine");
}

#[test]
fn a_file_that_is_being_written_is_refused_with_or_without_its_lock() {
    let (folder, _) = with_recording();
    for locks in ["TRUE", "FALSE"] {
        let writer = format!(
            "import h5py, os, sys\nwith h5py.File('film.h5', 'r+'): sys.exit(os.system('{PROFTUNE} {REPACK}') >> 8)"
        );
        let mut command = folder.command(&[&python(), "-c", &writer]);
        assert_refused(&folder, command.env("HDF5_USE_FILE_LOCKING", locks), &["film.h5: it is being written"]);
    }
}

#[test]
fn a_filter_that_only_the_program_has_is_named() {
    let (folder, program) = with_film(&system_library());
    folder.run(&[&program, "make-with-own-filter", "film.h5"]);
    let mut command = folder.proftune("repack film.h5 --out new.h5", &[&program, "pixels", "film.h5"]);
    assert_refused(&folder, &mut command, &["/film", "homemade (number 300) cannot be loaded"]);
}

#[test]
fn the_copy_has_the_originals_permissions() {
    let (folder, _) = with_recording();
    for mode in [0o400, 0o664] {
        std::fs::set_permissions(folder.path("film.h5"), PermissionsExt::from_mode(mode)).unwrap();
        folder.json(REPACK, &[]);
        assert_eq!(std::fs::metadata(folder.path("new.h5")).unwrap().permissions().mode() & 0o777, mode);
        std::fs::remove_file(folder.path("new.h5")).unwrap();
    }
}
