//! Each format reads back the same, and is written whole or not at all.

use super::*;
use crate::common::assert_has;
use proftune::profile::{Format, ThreadId, TrialBuilder, ValueType::*};

pub fn assert_survives_conversion(trial: &Trial, case: &str) {
    let folder = Folder::new();
    for format in [Format::Ppk, Format::Tau, Format::Csv, Format::Json] {
        let path = folder.path(&format!("{format:?}"));
        trial.write(&path, &format).unwrap();
        assert_same(&open(path), trial, &format!("{case} as {format:?}"));
    }
}

#[test]
fn random_trials_survive_every_format() {
    let pieces = ["f", "\"", "é", "\u{1f600}", " => ", "<&>", ",", ";", "=", "'", "-", "@", "\" 1 1 GROUP=\"", "#"];
    for seed in 0..20 {
        let (random, mut builder) = (&mut fastrand::Rng::with_seed(seed), TrialBuilder::default());
        let name =
            |random: &mut fastrand::Rng| (0..3).map(|_| pieces[random.usize(..pieces.len())]).collect::<String>() + "x";
        let number = |random: &mut fastrand::Rng| match random.u8(..20) {
            0 => f64::NAN,
            1 => f64::INFINITY,
            _ => random.f64() * 10f64.powi(random.i32(-30..30)),
        };
        let metrics = &["TIME", "A/B", "A:B"][..random.usize(1..=3)];
        builder.add_event("never called", "A | B");
        builder.put_metadata(None, "note", "two\nlines & <more>");
        for _ in 0..30 {
            let (thread, event) =
                (ThreadId { node: random.u32(..4) * 7, context: 0, thread: random.u32(..2) }, name(random));
            for (metric, of) in
                metrics.iter().flat_map(|metric| ValueType::ALL[..9].iter().map(move |&of| (metric, of)))
            {
                builder.put(thread, &event, metric, of, if of == UserEventCount { 3.0 } else { number(random) });
            }
            builder.put_metadata(Some(thread), &name(random), &name(random));
        }
        assert_survives_conversion(&builder.finish(), &format!("seed {seed}"));
    }
}

#[test]
fn names_stay_text_in_a_spreadsheet() {
    let timers = ["\"=cmd()\" 1 0 1 1 0", "\"@a;=b\" 1 0 2 2 0"];
    let folder = folder_with(&[("profile.0.0.0", text_profile("+M", &timers))]);
    for command in [
        "summary . --csv",
        "stats . --csv",
        "correlate . --csv --baseline =cmd() --comparison @a;=b",
        "convert . --to csv --out /dev/stdout",
    ] {
        let table = crate::common::succeed(&mut folder.proftune(&format!("profile {command}"), &[]));
        assert_has(&table, &["\"'=cmd()\",\"'+M\"", "\"'@a;=b\""]);
    }
}

#[test]
fn a_failed_write_changes_nothing() {
    let long = format!("\"{}\" 1 0 1 1 0", "n".repeat(70_000));
    let folder = folder_with(&[("run/profile.0.0.0", text_profile("TIME", &[&long])), ("old.ppk", "old".into())]);
    assert_has(
        &folder.refusal("profile convert run --to ppk --out old.ppk", &[]),
        &["cannot hold text over 65,535 bytes"],
    );
    assert_has(&folder.refusal("profile convert run --to tau --out run", &[]), &["run: the folder is not empty"]);
    assert_eq!((folder.read("old.ppk").as_str(), std::fs::read_dir(folder.path("")).unwrap().count()), ("old", 2));
}

pub fn folded(trial: &Trial) -> BTreeMap<String, f64> {
    let folder = Folder::new();
    trial.write(folder.path("stacks"), &Format::Folded(None)).unwrap();
    let stack =
        |line: &str| line.rsplit_once(' ').map(|(stack, value)| (stack.into(), value.parse().unwrap())).unwrap();
    folder.read("stacks").lines().map(stack).collect()
}

#[test]
fn folded_stacks_hold_each_microsecond_once() {
    let events = [
        ("main", 1),
        ("a", 20),
        ("b", 4),
        ("c;d", 30),
        ("e [THROTTLED]", 7),
        ("main => a", 20),
        ("main => b", 4),
        ("a => c;d", 10),
        ("b => c;d", 15),
        ("c;d => e", 7),
        ("[SAMPLE] s", 12),
        ("main => a => [CONTEXT] a => [SAMPLE] s", 12),
        ("a [ <n> = <1> ]", 20),
    ];
    let timers = events.map(|(name, time)| format!("\"{name}\" 1 0 {time} {time} 0"));
    let trial = load(text_profile("TIME", &timers.each_ref().map(String::as_str))).unwrap();
    // Which of its two callers `c;d` had when it called `e` is not recorded, so that stack starts there.
    let expected = [
        ("main", 1),
        ("main;a", 8),
        ("main;a;[SAMPLE] s", 12),
        ("main;b", 4),
        ("main;a;c,d", 10),
        ("main;b;c,d", 15),
        ("c,d", 5),
        ("c,d;e", 7),
    ];
    assert_eq!(folded(&trial), expected.map(|(stack, time)| (stack.into(), time.into())).into());
}
