//! Merged XML and snapshots.

use super::*;
use crate::common::assert_has;
use proftune::profile::ValueType::*;

const MERGED: &str = include_str!("../../fuzz/seeds/seed.xml");

#[test]
fn roots_are_read_past_nul_bytes() {
    let trial = load(MERGED.replace("><profile_xml", ">\0\0<profile_xml")).unwrap();
    assert_eq!(Vec::from_iter(trial.threads().iter().map(|id| id.node)), [2, 5]);
    assert_eq!(Vec::from_iter(trial.events().iter().map(|event| event.name())), ["f<int>", "main", "never"]);
    assert_eq!([exclusive(&trial, 0, "main"), exclusive(&trial, 1, "main")], [Some(9.0), Some(3.0)]);
    assert_eq!(
        [exclusive(&trial, 0, "f<int>"), exclusive(&trial, 1, "f<int>")],
        [None, Some(1.0 + 2.0)],
        "two ids with one name add up"
    );
    assert_eq!(trial.value(1, "main", "CYCLES", Inclusive), Some(40.0));
    assert_eq!(trial.value(1, "size sent", "", UserEventMax), Some(8.0));
    assert_eq!([0, 1].map(|thread| trial.value(thread, "cells", "", Metadata)), [None, Some(7.0)]);
    assert_eq!(load(MERGED.replace("node=\"5\"", "node=\"-1\"")).unwrap().threads().len(), 1);
    let twice = load(MERGED.replace("0 2 8 4 6 80", "0 2 8 4 6 80\n0 1 3 3 3 9")).unwrap();
    let pooled = [UserEventCount, UserEventMax, UserEventMin, UserEventMean, UserEventSumOfSquares];
    assert_eq!(pooled.map(|of| twice.value(1, "size sent", "", of)), [3.0, 8.0, 3.0, 5.0, 89.0].map(Some));
    assert_survives_resaving(MERGED);
    assert_same(&load(format!("<?xml version=\"1.0\"?>\n<!-- note -->{MERGED}")).unwrap(), &trial, "declaration");
}

fn snapshot(node: u32, names: [&str; 2]) -> String {
    let profile = |name, time| {
        format!(
            "<profile thread=\"t\"><name>{name}</name><interval_data metrics=\"0\">0 1 0 {time} {time}\n1 1 0 1 1</interval_data></profile>\n"
        )
    };
    format!(
        "<profile_xml><thread id=\"t\" node=\"{node}\" context=\"0\" thread=\"0\"/>\n<definitions thread=\"t\"><metric id=\"0\"><name>TIME</name></metric>\
         <event id=\"0\"><name>{}</name></event><event id=\"1\"><name>{}</name></event></definitions>\n{}{}</profile_xml>",
        names[0],
        names[1],
        profile("step 1", 5),
        profile("final", 8)
    )
}

#[test]
fn the_last_snapshot_is_the_result_and_ids_are_private() {
    let (first, second) = (snapshot(0, ["a", "b"]), snapshot(1, ["b", "a"]));
    let trial = open(folder_with(&[("snapshot.0.0.0", first.as_bytes()), ("snapshot.1.0.0", &gzip(&second))]).path(""));
    assert_eq!(trial.column("a", "TIME", Exclusive).unwrap().values(), [8.0, 1.0]);

    let folder = folder_with(&[("snapshot.0.0.0", &first[..first.len() - 45]), ("snapshot.1.0.0", &second)]);
    assert_has(&try_open(folder.path(""), false).unwrap_err().to_string(), &["snapshot.0.0.0:", "cut short"]);
    let salvaged = try_open(folder.path(""), true).unwrap();
    assert_eq!(salvaged.column("a", "TIME", Exclusive).unwrap().values(), [5.0, 1.0]);
    assert_has(&salvaged.warnings()[0], &["ends at the snapshot \"step 1\""]);
}

#[test]
fn faults_name_their_line() {
    assert_has(
        &refusal(MERGED.replace("1 2 0 10 10 1 1", "9 2 0 10 10 1 1")),
        &["input:12: no event has the id \"9\""],
    );
    assert_has(&refusal(MERGED.replace("2 2 0 20 20 2 2", "2 2 0 20 x 2 2")), &["input:13: \"x\" is not a number"]);
    assert_has(&refusal(MERGED.replace("0 1 2 30 40 3 4", "0 1 2 30 40 3")), &["input:11: expected 7 numbers"]);
    assert_has(&refusal(MERGED.replace("thread=\"a\"", "thread=\"z\"")), &["input:19: no thread has the id \"z\""]);
    assert_has(&refusal(MERGED.replace("node=\"5\"", "node=\"five\"")), &["input:9: node is \"five\""]);
    assert_has(&refusal(format!("<profile_xml>{}", "<a>".repeat(100_000))), &["limit of 64"]);
    assert_has(&refusal("<html></html>"), &["not a TAU profile"]);
    for length in (1..MERGED.len()).filter(|&length| !MERGED[..length].trim_end().ends_with("</profile_xml>")) {
        assert_has(&refusal(&MERGED[..length]), &["input:", "cut short"]);
    }
}
