//! The accelerator in configurations, `explain` and `tune`.

use super::*;

#[test]
fn a_configuration_turns_it_on_only_by_naming_it() {
    let ((folder, _), program) = (packed(), system_library().program("accelerated"));
    let threads =
        |options: &str| succeed(&mut folder.proftune(options, &words(&program, "read threads"))).contains("threads 1");
    let old = format!("run --config {ROOT}/tests/stored/settings-1.toml");
    assert!(!threads(&old) && threads(&format!("{old} --threads 2")));
    for (text, is_on) in [("codec_threads = 2", true), ("codec_threads = 2\naccelerate = false", false)] {
        folder.write("settings.toml", text);
        assert_eq!(threads("run --config settings.toml"), is_on, "{text}");
    }
    folder.write("settings.toml", "[files.'*.h5']\nread_ahead = false");
    assert_has(
        &folder.refusal("run --config settings.toml", &[&program]),
        &["settings.toml:1", "for the whole program"],
    );
    assert_has(&folder.refusal("run --threads many", &[&program]), &["--threads"]);
}

#[test]
fn explain_says_what_was_accelerated_or_what_could_be() {
    let ((folder, _), program) = (packed(), system_library().program("accelerated"));
    let steps = words(&program, "walk walk walk");
    let plain = folder.json("explain", &steps);
    assert!(plain["acceleration"] == Value::Array(vec![]) && plain["accelerator_gain"].as_f64() > Some(0.03));
    assert_has(&succeed(&mut folder.proftune("explain", &steps)), &["The accelerator was off; under `proftune run`"]);

    let inside = [&[PROFTUNE, "run", "--threads", "2", "--"], &steps[..]].concat();
    for fast in [folder.json("explain --threads 2", &steps), folder.json("explain", &inside)] {
        let [cache, threads, codec] = ["cache", "threads", "codec"].map(|outcome| bytes_by(&fast, outcome));
        assert_eq!(cache + threads + codec, 3 * DATA);
        assert!(cache >= DATA / 2 && threads >= DATA, "{}", fast["acceleration"]);
        assert_eq!(fast["datasets"][0]["bytes_moved"], 3 * DATA);
    }
    let text = succeed(&mut folder.proftune("explain --accelerate", &words(&program, "read stdio read")));
    assert_has(
        &text,
        &[
            "Of the 32 MiB that went through filters, 50% was accelerated",
            "left to HDF5: 50% in a file with another driver",
        ],
    );
}

#[test]
fn tune_proves_the_accelerator_where_no_cache_setting_helps() {
    let ((folder, _), program) = (packed(), system_library().program("accelerated"));
    let steps = words(&program, "read read read read read read");
    let tuned = folder.json("tune --out tuned.toml", &steps);
    assert_eq!(tuned["verified"]["verdict"], "faster", "{tuned}");
    assert_has(&folder.read("tuned.toml"), &["accelerate = true"]);
    let predicted = succeed(&mut folder.proftune("tune --no-verify", &steps));
    assert_has(&predicted, &["The accelerator was off", "No change is recommended"]);
}
