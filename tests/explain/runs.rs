//! Runs and recordings that are not whole, and the split of the time.

use super::*;
use serde_json::json;

#[test]
fn a_run_that_is_killed_in_one_long_call_is_explained_up_to_there() {
    let (folder, program) = with_data(&system_library());
    let output = folder.proftune("--json explain", &[&program, "killed", "data.h5"]).output().unwrap();
    let explained: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((output.status.code(), &explained["exit_status"]), (Some(137), &json!(137)));
    assert_has(&explained["warnings"].to_string(), &["status 137"]);
    assert!(
        explained["datasets"][0]["bytes_moved"].as_u64().unwrap() >= MIB && share(&explained, "outside") < 0.5,
        "{explained:#}"
    );
}

#[test]
fn a_callbacks_time_is_the_programs() {
    for library in every_library() {
        let (folder, program) = with_data(&library);
        let explained = folder.json("explain", &[&program, "callbacks", "data.h5"]);
        assert!(explained["time"]["outside"].as_f64().unwrap() >= 0.2, "{}: {:#}", library.name, explained["time"]);
        assert_eq!(counts(&explained, "/group/raw"), [1, 0, 0, 0]);
    }
}

#[test]
fn a_recording_of_the_first_release_says_what_it_lacks() {
    let (folder, recording) = (Folder::new(), format!("{ROOT}/tests/stored/spool-1-chunks"));
    let explained = folder.json(&format!("explain {recording}"), &[]);
    assert_eq!((&explained["time"], &explained["sites"]), (&Value::Null, &json!([])));
    assert!(explained["datasets"].as_array().unwrap().iter().any(|dataset| dataset["reads"] == 8), "{explained:#}");
    assert_has(&explained["warnings"].to_string(), &["no call log", "lacks the split of the time"]);
    assert_has(&succeed(&mut folder.proftune(&format!("tune {recording}"), &[])), &["only the caches were examined"]);
}

#[test]
fn a_program_without_hdf5_keeps_its_status_and_gets_a_warning() {
    let output = Folder::new().proftune("explain", &["sh", "-c", "exit 7"]).output().unwrap();
    assert_eq!(output.status.code(), Some(7));
    assert_has(&String::from_utf8_lossy(&output.stdout), &["HDF5"]);
}

#[test]
fn what_cannot_be_explained_or_tuned_is_refused_with_the_reason() {
    let (folder, program) = with_data(&system_library());
    folder.json("record --calls-only --out calls", &[&program, "one_block", "data.h5"]);
    for command in ["tune", "replay"] {
        assert_has(&folder.refusal(&format!("{command} calls"), &[]), &["only a call log", "without --calls-only"]);
    }
    folder.run(&["sh", "-c", "truncate --size=-9 calls/*.calls"]);
    assert_has(&folder.refusal("explain calls", &[]), &[".calls", "damaged"]);
}

#[test]
fn a_log_with_any_byte_changed_is_read_or_refused() {
    use proftune::report::{Form, Page, Render};
    let stored = std::fs::read_dir(format!("{ROOT}/tests/stored/calls-1-unfinished")).unwrap().next().unwrap().unwrap();
    let (whole, folder, mut random) =
        (std::fs::read(stored.path()).unwrap(), Folder::new(), fastrand::Rng::with_seed(3));
    let used = Vec::from_iter((0..whole.len()).filter(|&place| whole[place] != 0));
    let explained = sweep(10, 0..400).filter_map(|_| {
        let mut bytes = whole.clone();
        (0..3).for_each(|_| bytes[used[random.usize(..used.len())] + random.usize(..4)] = random.u8(..));
        folder.write("a.calls", bytes);
        proftune::cache::Recording::open(folder.path("a.calls")).unwrap().explain(&mut proftune::progress::ignore).ok()
    });
    let rendered =
        explained.map(|explained| explained.render(Form::Text(80)) + Page::of_explanation(&explained).html());
    assert!(rendered.count() > 0);
}
