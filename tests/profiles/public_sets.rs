//! Real profiles, against the values that TAU's own reader gives. `PROFTUNE_TEST_TAU` names their folder.

use super::*;
use proftune::analysis::summarize;
use serde_json::Value;

#[test]
#[ignore = "needs the public profiles"]
fn they_match_taus_reader_and_survive_conversion() {
    let sets = std::env::var("PROFTUNE_TEST_TAU").expect("PROFTUNE_TEST_TAU names no folder");
    let expected: BTreeMap<String, Value> =
        serde_json::from_slice(&std::fs::read(format!("{sets}/expected.json")).unwrap()).unwrap();
    assert!(!expected.is_empty());
    for (set, expected) in expected {
        let path = format!("{sets}/{set}");
        let summary: Value =
            serde_json::from_str(&Folder::new().run(&[crate::common::PROFTUNE, "profile", "summary", &path, "--json"]))
                .unwrap();
        for key in ["threads", "metrics", "events", "user_events"] {
            assert_eq!(summary[key], expected[key], "{set}: {key}");
        }
        for (key, value) in expected["top"].as_object().unwrap() {
            let found = &summary["top"][0][key];
            let is_near = found.as_f64().zip(value.as_f64()).is_some_and(|(a, b)| (a - b).abs() <= 1e-12 * b);
            assert!(is_near || found == value, "{set}: {key} is {found}, not {value}");
        }
        let trial = open(&path);
        writing::assert_survives_conversion(&trial, &set);
        let (stacks, total) = (writing::folded(&trial), summarize(&trial, &Default::default()).unwrap().total);
        assert!((stacks.values().sum::<f64>() - total).abs() <= stacks.len() as f64, "{set}: folded stacks");
    }
}
