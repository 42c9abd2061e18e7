//! No output takes the place of an input, or of another kind of file.

use super::*;
use crate::common::{PROFTUNE, ROOT, assert_has};
use proftune::cache::config::Settings;
use proftune::profile::{Format, TrialBuilder};

#[test]
fn inputs_and_other_data_are_not_replaced() {
    let folder = folder_with(&[
        ("own.csv", "thread,event,metric,value\n0,f,TIME,1\n"),
        ("notes.csv", "day,rain\n1,2\n"),
        ("main.c", "int main(void) {}\n"),
        ("points", "1 2\n3 4\n"),
        ("rules.html", "format = 1\n[[rule]]\nname = 'r'\nfor = { r = 'run' }\nmessage = 'm'\n"),
        ("packed/.keep", ""),
    ]);
    folder.run(&["cp", "-r", &format!("{ROOT}/examples/heat.profile"), "run"]);
    folder.run(&["ln", "-s", "main.c", "link.html"]);
    folder.run(&["ln", "-s", "export.csv", "alias.csv"]);
    for made in ["csv --out export.csv", "json --out export.json", "ppk --out packed/run.ppk"] {
        folder.json(&format!("profile convert run --to {made}"), &[]);
    }
    let state = || folder.run(&["sh", "-c", "find . -type f -exec cksum {} + | sort"]);
    let before = state();
    for (arguments, cause) in [
        ("report own.csv --out own.csv", "a table of measurements"),
        ("report run --out run/profile.3.0.0", "it is a profile"),
        ("report run --out packed/run.ppk", "a packed profile"),
        ("report run --out link.html", "another kind of file"),
        ("report run --rules rules.html --out rules.html", "a file of rules"),
        ("compare run export.json --report ./run/../export.json", "exported as JSON"),
        ("convert export.csv --threads 0 --to csv --out alias.csv", "was read from this file"),
        ("convert packed --threads 0 --to ppk --out packed/run.ppk", "was read from this file"),
        ("convert run --to csv --out own.csv", "a table of measurements"),
        ("convert run --to csv --out notes.csv", "another kind of file"),
        ("convert run --to folded --out export.csv", "exported as CSV"),
        ("convert run --to folded --out points", "another kind of file"),
        ("convert run --to tau --out run", "not empty"),
    ] {
        assert_has(&folder.refusal(&format!("profile {arguments}"), &[]), &[cause]);
    }
    assert_eq!(state(), before);
}

#[test]
fn an_output_replaces_an_earlier_one_of_its_kind() {
    let (folder, run) = (Folder::new(), format!("{ROOT}/examples/heat.profile"));
    for command in ["report", "convert --to csv", "convert --to json", "convert --to ppk", "convert --to folded"] {
        folder.write("out", "");
        let sizes = ["0", "0-7"].map(|threads| {
            folder.json(&format!("profile {command} {run} --threads {threads} --out out"), &[]);
            std::fs::metadata(folder.path("out")).unwrap().len()
        });
        assert!(0 < sizes[0] && sizes[0] < sizes[1], "{command}");
    }
    folder.write("log", "so far\n");
    folder.run(&["sh", "-c", &format!("{PROFTUNE} profile convert {run} --to csv --out /dev/stdout >> log")]);
    assert!(folder.read("log").starts_with("so far\n\"thread\""));
}

#[test]
fn an_empty_trial_replaces_no_profile() {
    let (folder, trial) = (Folder::new(), load("thread,event,metric,value\n0,f,TIME,7\n").unwrap());
    for (name, format) in [("a", Format::Csv), ("b", Format::Json), ("c", Format::Ppk)] {
        trial.write(folder.path(name), &format).unwrap();
        let refused = TrialBuilder::default().finish().write(folder.path(name), &format).unwrap_err();
        assert_has(&refused.to_string(), &["this trial is empty"]);
        assert_eq!(exclusive(&open(folder.path(name)), 0, "f"), Some(7.0));
    }
}

#[test]
fn settings_replace_only_settings() {
    let files = [("own.toml", "# Mine.\r\nMAX_SIZE = '32MiB'\r\n"), ("input.toml", "steps = 9\n"), ("data", "1 2\n")];
    let (folder, settings) = (folder_with(&files), Settings::parse("max_size = '64MiB'").unwrap());
    for _ in 0..2 {
        settings.write(folder.path("own.toml")).unwrap();
    }
    assert_has(&folder.read("own.toml"), &["max_size = 67108864"]);
    for (name, text) in &files[1..] {
        assert!(Settings::check_destination(folder.path(name)).is_err());
        assert_has(&settings.write(folder.path(name)).unwrap_err().to_string(), &["so it is not replaced"]);
        assert_eq!(folder.read(name), *text);
    }
}
