//! TAU's text profiles, and the folders that hold them.

use super::*;
use crate::common::assert_has;
use proftune::profile::{EventKind, MetricRole, ThreadId, ValueType::*};

const MAIN: &str = r#""main" 1 0 10 10 0 GROUP="TAU_DEFAULT""#;
const USER_EVENTS: &str = "userevents\n# eventname numevents max min mean sumsqr\n";
const WHOLE: &str = include_str!("../../fuzz/seeds/seed.txt");

#[test]
fn every_part_of_a_profile_is_kept() {
    let trial = load(WHOLE).unwrap();
    let [main, path, work] = trial.events() else { panic!() };
    assert_eq!((main.name(), main.id(), main.kind()), ("main", 0, EventKind::Timer));
    assert_eq!(path.frames().collect::<Vec<_>>(), ["main", work.name()]);
    assert_eq!((work.id(), work.groups()), (1, &["IO".to_owned(), "TAU_USER".into()][..]));
    assert_eq!(work.location().map(|at| (at.file, at.line, at.end_line)), Some(("w.c", 5, 17)));
    let values =
        |event, types: &[ValueType]| Vec::from_iter(types.iter().map(|&of| trial.value(0, event, "TIME", of).unwrap()));
    assert_eq!(values("main", &[Calls, Subroutines, Exclusive, Inclusive]), [1.0, 3.0, 40.0, 100.0]);
    assert_eq!(values("Message \"size\"", &ValueType::ALL[4..9]), [2.0, 8.0, 4.0, 6.0, 80.0]);
    assert_eq!(trial.metadata_value(Some(0), "A & B"), Some("<é>"));
    assert_eq!(trial.main_event().map(|(event, time)| (event.name(), time)), Some(("main", 100.0)));
    assert!(trial.warnings().is_empty());
    assert_survives_resaving(WHOLE);
    assert_same(&load(WHOLE.replace('\n', "\r")).unwrap(), &trial, "CR");
}

#[test]
fn time_is_found_by_name() {
    let both = folder_with(&[
        ("MULTI__TIME/profile.0.0.0", text_profile("TIME", &[MAIN])),
        ("MULTI__PAPI_L1_DCM/profile.0.0.0", text_profile("PAPI_L1_DCM", &[&MAIN.replace("10", "7")])),
    ]);
    let trial = open(both.path(""));
    assert_eq!(
        (trial.metrics(), trial.metric_for(MetricRole::Time)),
        (&["PAPI_L1_DCM".into(), "TIME".into()][..], Some("TIME"))
    );
    assert_eq!([Exclusive, Calls].map(|of| trial.value(0, "main", "PAPI_L1_DCM", of)), [Some(7.0), Some(1.0)]);
    assert_eq!(both.json("profile summary .", &[])["top"][0]["exclusive_sum"], 10.0);
    assert_has(&both.run(&[crate::common::PROFTUNE, "profile", "summary", "MULTI__PAPI_L1_DCM"]), &["Time is missing"]);
    for (metric, is_time) in
        [("PAPI_L1_DCM", false), ("Time", true), ("LINUX_TIMERS", true), ("PAPI_TOT_CYC", true), ("(TIME)", false)]
    {
        assert_eq!(
            load(text_profile(metric, &[MAIN])).unwrap().metric_for(MetricRole::Time),
            is_time.then_some(metric)
        );
    }
    let old = "1 templated_functions\n# Name Calls Subrs Excl Incl SumExclSqr ProfileCalls\n\"main\" 1 0 9 10 81 0\n0 aggregates\n";
    assert_eq!(load(old).unwrap().value(0, "main", "Time", Exclusive), Some(9.0));
    let renamed = WHOLE.replace("A &amp; B", "Metric Name");
    assert_eq!(
        load(renamed).map(|trial| (trial.metrics().to_vec(), trial.metadata(None).count())).unwrap(),
        (vec!["<é>".into()], 0)
    );
}

#[test]
fn threads_sort_by_number_past_gaps_and_strays() {
    let (plain, unwind) = (text_profile("TIME", &[MAIN]), "main => [UNWIND] [a.c.12] [@] f");
    let first = text_profile("TIME", &[MAIN, &format!("\"{unwind}\" 1 0 0 5 0 GROUP=\"TAU_UNWIND\"")]);
    let folder = folder_with(&[
        ("profile.0.0.0", first.as_bytes()),
        ("profile.0.0.1", plain.as_bytes()),
        ("profile.10.0.0.gz", &gzip(&plain)),
        ("PROFILE.9.0.1", plain.as_bytes()),
        ("profile.Max", b"junk"),
        ("profile.-1.0.0", b"junk"),
        ("profile.0.0.0~", b"junk"),
        ("._profile.0.0.0", b"junk"),
        ("profile.5.0.0/notes", b"junk"),
    ]);
    let trial = open(folder.path(""));
    assert_eq!(Vec::from_iter(trial.threads().iter().map(ThreadId::to_string)), ["0.0.0", "0.0.1", "9.0.1", "10.0.0"]);
    assert_eq!([0, 1, 2, 3].map(|thread| exclusive(&trial, thread, unwind)), [Some(0.0), None, None, None]);
    assert_eq!(open(folder.path("PROFILE.9.0.1")).threads(), [ThreadId { node: 9, context: 0, thread: 1 }]);
}

#[test]
fn a_folder_without_profiles_is_described() {
    let folder = folder_with(&[("run/tautrace.0.0.0.trc", "")]);
    std::fs::create_dir(folder.path("bare")).unwrap();
    assert_has(&folder.refusal("profile summary run", &[]), &["run:", "tautrace.0.0.0.trc", "TAU_PROFILE=1"]);
    assert_has(&folder.refusal("profile summary bare", &[]), &["bare: the folder is empty"]);
    assert_has(&folder.refusal("profile summary absent", &[]), &["absent: No such file"]);
}

#[test]
fn wrong_counts_are_warnings() {
    let plain = text_profile("TIME", &[MAIN]);
    let short = load(format!("{plain}2 {USER_EVENTS}\"bytes\" 1 4 4 4 16\n")).unwrap();
    assert_eq!(short.user_events().len(), 1);
    assert_has(&short.warnings()[0], &["input:5: it declares 2 user events and holds 1"]);
    let stale =
        load(format!("{plain}1 {USER_EVENTS}\"bytes\" 1 4 4 4 16\n0 GROUP=\"A\"\n{MAIN}\n0 aggregates\n")).unwrap();
    assert_eq!((stale.user_events().len(), stale.warnings().len()), (1, 1));
    for count in ["0", "7", "4000000000000000000000"] {
        let trial =
            load(WHOLE.replacen('3', count, 1).replace("0 aggregates", &format!("{count} aggregates"))).unwrap();
        assert_same(&trial, &load(WHOLE).unwrap(), count);
        assert_has(&trial.warnings()[0], &["input:1:", "holds 3"]);
    }
}

#[test]
fn odd_names_and_numbers_load() {
    let timers = [
        "\"a  b\" 1 0 2 3 0",
        "\"a b \" 2 0 5 6 0",
        "\"n\" 1 0 -nan inf 0",
        "\"m\" 1 0 -4 1.5E+20 0",
        "\"f [THROTTLED]\" 9 0 1 1 0",
        "\"@\" 1 0 1 1 0",
        "\"~\" 1 0 2 2 0",
    ];
    let text = format!("{}2 {USER_EVENTS}\"u\" 1 4 4 4 16\n\"u \" 3 9 7 8 194\n", text_profile("TIME", &timers));
    let trial = load(Vec::from_iter(text.bytes().map(|byte| match byte {
        b'@' => 0xe9,
        b'~' => 0xe8,
        _ => byte,
    })))
    .unwrap();
    assert_eq!(
        ["a b", "m", "f", "\\xe9", "\\xe8"].map(|event| exclusive(&trial, 0, event).unwrap()),
        [7.0, 0.0, 1.0, 1.0, 2.0]
    );
    assert!(exclusive(&trial, 0, "n").unwrap().is_nan() && trial.event("f").unwrap().is_throttled());
    assert_eq!(
        Vec::from_iter(ValueType::ALL[4..9].iter().map(|&of| trial.value(0, "u", "", of).unwrap())),
        [4.0, 9.0, 4.0, 7.0, 210.0]
    );
    assert_has(&trial.warnings().join("\n"), &["input:6: negative", "nan and inf: 2 values"]);
    assert_has(&refusal(WHOLE.replace("40 100", "40 1,5")), &["input:3: expected a timer"]);
}

#[test]
fn a_cut_anywhere_is_noticed() {
    // Without user events a profile ends here, and these cuts leave whole lines with a count that is too high.
    let is_whole = |text: &str| text.trim_end().ends_with("0 aggregates");
    let is_short = |text: &str| text.ends_with("userevents\n") || text.ends_with("sumsqr\n");
    for text in (0..WHOLE.len() - 1).filter_map(|length| WHOLE.get(..length)).filter(|text| !is_whole(text)) {
        let folder = folder_with(&[("profile.0.0.0", text)]);
        match try_open(folder.path(""), false) {
            Ok(trial) => assert!(is_short(text) && trial.warnings().len() == 1, "{text}"),
            Err(error) => assert_has(&error.to_string(), &["profile.0.0.0:", "cut short"]),
        }
    }
}

#[test]
fn salvage_leaves_out_the_whole_thread_and_says_so() {
    let (time, other) = (text_profile("TIME", &[MAIN]), text_profile("X", &[MAIN]));
    let files = [
        ("MULTI__TIME/profile.0.0.0", &time[..]),
        ("MULTI__TIME/profile.1.0.0", &time),
        ("MULTI__X/profile.0.0.0", &other),
        ("MULTI__X/profile.1.0.0", &other[..85]),
    ];
    let folder = folder_with(&files);
    assert_has(&folder.refusal("profile summary .", &[]), &["MULTI__X/profile.1.0.0:3", "cut short", "--salvage"]);
    let summary = folder.json("profile summary . --salvage", &[]);
    assert_eq!((&summary["threads"], &summary["top"][0]["exclusive_sum"]), (&1.into(), &10.0.into()));
    assert_has(summary["left_out"][0].as_str().unwrap(), &["MULTI__X/profile.1.0.0"]);

    std::fs::remove_file(folder.path(files[3].0)).unwrap();
    let statistics = folder.json("profile stats . --metric X", &[]);
    assert_eq!(statistics["events"][0]["mean"], 10.0, "a value that is unknown is not 0");
    assert_eq!(statistics["warnings"][0], "only 1 of 2 threads have the metric X");
}

#[test]
fn unpacking_has_a_limit() {
    let bomb = [gzip("<profile_xml>"), gzip(vec![b' '; 16 << 20]).repeat(64)].concat();
    assert_has(&refusal(bomb), &["input", "more than the limit of 128 MiB"]);
}
