//! Comparison and scaling.

use super::simulation::normal;
use crate::common::{Folder, assert_has, scipy_python, stdout};
use proftune::analysis::{ScalingOptions, Term, scale};
use proftune::profile::{Format, ThreadId, Trial, TrialBuilder, ValueType};
use serde_json::{Value, json};

fn trial(ranks: u32, metric: &str, events: &[(&str, f64)]) -> Trial {
    let mut builder = TrialBuilder::default();
    for (rank, &(event, seconds)) in (0..ranks).flat_map(|rank| events.iter().map(move |event| (rank, event))) {
        builder.put(ThreadId::rank(rank), event, metric, ValueType::Exclusive, seconds * 1e6);
    }
    builder.finish()
}

fn save(folder: &Folder, name: &str, trial: Trial) {
    std::fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
    trial.write(folder.path(name), &Format::Ppk).unwrap();
}

#[test]
fn events_match_though_their_lines_and_addresses_moved() {
    let folder = Folder::new();
    let old = [
        ("f [{/a/x.c} {5,1}]", 10.0),
        ("Loop: g [{x.c} {20}]", 1.0),
        ("Loop: g [{x.c} {30}]", 2.0),
        ("addr=<0x4005d6>", 3.0),
        ("gone", 4.0),
    ];
    let new = [
        ("f [{/b/x.c} {9,1}]", 16.0),
        ("Loop: g [{x.c} {30}]", 1.0),
        ("Loop: g [{x.c} {40}]", 2.5),
        ("addr=<0x7f01>", 2.0),
        ("fresh", 5.0),
    ];
    save(&folder, "old.ppk", trial(2, "TIME", &old));
    save(&folder, "new.ppk", trial(2, "P_WALL_CLOCK_TIME", &new));
    let result = folder.json("profile compare old.ppk new.ppk", &[]);
    let changes = result["events"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| json!([row["status"], row["change"].as_f64().unwrap() / 1e6]));
    assert_eq!(
        Value::from_iter(changes),
        json!([["both", 6.0], ["new", 5.0], ["vanished", -4.0], ["both", -1.0], ["both", 0.5], ["both", 0.0]])
    );
    assert_eq!(
        (&result["advice"][0]["subject"], &result["advice"][0]["gain_seconds"]),
        (&json!(new[0].0), &json!(6.0))
    );

    let failed = folder.proftune("profile compare old.ppk new.ppk --fail-above 32%", &[]).output().unwrap();
    assert_has(&stdout(&failed), &["from 20.0 s (1 run) to 26.5 s (1 run): +32.5%"]);
    assert_eq!(failed.status.code(), Some(1));
    assert_eq!(folder.json("profile compare old.ppk new.ppk --fail-above 32.5%", &[])["failed"], false);
    save(&folder, "ab.ppk", trial(1, "TIME", &[("init [{a.c} {1}]", 10.0), ("init [{b.c} {1}]", 1.0)]));
    save(&folder, "bc.ppk", trial(1, "TIME", &[("init [{c.c} {1}]", 10.0), ("init [{b.c} {1}]", 1.0)]));
    assert_eq!(folder.json("profile compare ab.ppk bc.ppk", &[])["events"][0]["change"], 0.0);
    save(&folder, "other.ppk", trial(2, "PAPI_L1_DCM", &new));
    assert_has(
        &folder.refusal("profile compare old.ppk other.ppk", &[]),
        &["no metric in common: old.ppk has TIME; other.ppk has PAPI_L1_DCM"],
    );
}

#[test]
fn repeated_runs_get_welchs_test() {
    let (folder, before, after) = (Folder::new(), [10.0, 14.0, 9.0], [12.0, 11.5, 13.0, 12.4]);
    for (side, times, steady) in [("a", &before[..], 1.0), ("b", &after[..], 1.2)] {
        for (run, &time) in times.iter().enumerate() {
            save(
                &folder,
                &format!("{side}/{run}.ppk"),
                trial(1, "TIME", &[("noisy", time), ("steady", steady + run as f64 * 1e-3)]),
            );
        }
    }
    for (name, time) in [("c/0.ppk", 30.0), ("c/1.ppk", 90.0)] {
        save(&folder, name, trial(1, "TIME", &[("noisy", time)]));
    }
    assert_has(&folder.refusal("profile compare a c --fail-above 5%", &[]), &["the total grew by 400.0%"]);
    let result = folder.json("profile compare a b --fail-above 5%", &[]);
    let script =
        format!("from scipy.stats import ttest_ind\nprint(ttest_ind({before:?}, {after:?}, equal_var=False).pvalue)");
    let expected: f64 = folder.run(&[&scipy_python(), "-c", &script]).trim().parse().unwrap();
    assert!((result["events"][0]["p_value"].as_f64().unwrap() / expected - 1.0).abs() < 1e-9);
    assert_eq!(
        json!([
            result["runs"],
            result["events"][0]["significant"],
            result["events"][1]["significant"],
            result["failed"]
        ]),
        json!([[3, 4], false, true, false])
    );
}

type Shape = fn(f64) -> f64;

#[test]
fn planted_growth_is_recovered() {
    let terms: [(Term, Shape); 6] = [
        (Term::Constant, |_| 0.0),
        (Term::Log, f64::log2),
        (Term::Linear, |p| p),
        (Term::LinearLog, |p| p * p.log2()),
        (Term::Square, |p| p * p),
        (Term::Inverse, f64::recip),
    ];
    for (sizes, base) in
        [(&[2, 4, 8, 16, 32, 64][..], 0.0), (&[2, 4, 8, 16, 32, 64], 1.0), (&[16, 32, 64, 128, 256], 0.5)]
    {
        let (mut recovered, mut covered) = ([0; 6], [0; 6]);
        // The term equals the base at the smallest size.
        let truth = |at: fn(f64) -> f64, p: f64| if at(p) == 0.0 { 3.0 } else { base + at(p) / at(sizes[0].into()) };
        for seed in 0..100 {
            let mut random = fastrand::Rng::with_seed(seed);
            let run = |&ranks: &u32| {
                trial(
                    ranks,
                    "TIME",
                    &terms
                        .map(|(term, at)| (term.name(), truth(at, ranks.into()) * (1.0 + 0.02 * normal(&mut random)))),
                )
            };
            let result = scale(&Vec::from_iter(sizes.iter().map(run)), &ScalingOptions::default()).unwrap();
            for (place, (term, at)) in terms.into_iter().enumerate() {
                let fit = result.events.iter().find(|growth| growth.event == term.name()).unwrap().fit.unwrap();
                recovered[place] += usize::from(fit.term == term);
                covered[place] += usize::from((fit.low..=fit.high).contains(&(1e6 * truth(at, result.target as f64))));
            }
        }
        println!("{sizes:?} with base {base}: recovered {recovered:?}, covered {covered:?}");
        assert!(
            recovered.iter().all(|&count| count >= 95) && covered.iter().all(|&count| count >= 90),
            "{sizes:?}: {recovered:?} {covered:?}"
        );
    }
}

#[test]
fn speedup_and_efficiency_are_against_the_smallest_run() {
    let folder = Folder::new();
    for ranks in [24, 3, 12, 6] {
        let p = f64::from(ranks);
        save(
            &folder,
            &format!("runs/{ranks}.ppk"),
            trial(ranks, "TIME", &[("work", 96.0 / p), ("MPI_Alltoall()", p / 12.0)]),
        );
    }
    let result = folder.json("profile scaling runs --at 240", &[]);
    let near = |found: &Value, expected: f64| {
        assert!((found.as_f64().unwrap() / expected - 1.0).abs() < 1e-9, "{found} against {expected}")
    };
    let speedup = 32.25 / 6.0;
    [("speedup", speedup), ("efficiency", speedup / 8.0), ("weak_speedup", speedup * 8.0)]
        .into_iter()
        .for_each(|(key, value)| near(&result["points"][3][key], value));
    near(&result["events"][0]["fit"]["predicted"], 20e6);
    near(&result["events"][0]["fit"]["share"], 20.0 / 20.4);
    assert_eq!(
        json!([result["advice"][0]["rule"], result["advice"][1]["rule"]]),
        json!(["poor_scaling", "will_dominate"])
    );
    assert_eq!(folder.json("profile scaling runs --weak", &[])["advice"][0]["rule"], "superlinear_scaling");
    assert_eq!(folder.json("profile scaling runs/3.ppk runs/6.ppk", &[])["events"][0]["fit"], Value::Null);
    assert_has(&folder.refusal("profile scaling runs/3.ppk runs/3.ppk", &[]), &["two different numbers of ranks"]);
}

#[test]
fn time_that_only_moved_is_no_regression() {
    let folder = Folder::new();
    save(&folder, "old.ppk", trial(2, "TIME", &[("solve", 90.0), ("pack", 5.0), ("MPI_Wait()", 5.0)]));
    save(&folder, "new.ppk", trial(2, "TIME", &[("solve", 10.0), ("pack", 12.0), ("MPI_Wait()", 8.0)]));
    assert_eq!(folder.json("profile compare old.ppk new.ppk", &[])["advice"], json!([]));
    let text = |runs: &str| stdout(&folder.proftune(&format!("profile compare {runs}"), &[]).output().unwrap());
    assert!(text("old.ppk new.ppk").starts_with("The run got faster. TIME went from 100 s"));
    assert!(text("old.ppk old.ppk").ends_with("No event changed.\n"));
    assert_eq!(folder.json("profile compare new.ppk old.ppk", &[])["advice"][0]["gain_seconds"], 70.0);
}

#[test]
fn scaling_leads_with_the_best_size_and_the_total_or_says_that_nothing_fits() {
    let folder = Folder::new();
    for (ranks, erratic) in [(2, 3.0), (4, 90.0), (8, 1.0), (16, 200.0), (32, 2.0), (64, 70.0)] {
        let p = f64::from(ranks);
        save(
            &folder,
            &format!("smooth/{ranks}.ppk"),
            trial(ranks, "TIME", &[("work", 512.0 / p), ("MPI_Alltoall()", p / 2.0)]),
        );
        save(&folder, &format!("erratic/{ranks}.ppk"), trial(ranks, "TIME", &[("MPI_Recv()", erratic)]));
    }
    let text = |runs: &str| stdout(&folder.proftune(&format!("profile scaling {runs}"), &[]).output().unwrap());
    assert!(
        text("smooth")
            .starts_with("The fastest run is 32.0 s at 32 ranks. Larger runs are slower: 40.0 s at 64 ranks.")
    );
    assert_has(&text("smooth"), &["At 256 ranks it would take 130 s", "98.5% of that in MPI_Alltoall"]);
    assert_has(&text("erratic"), &["cannot support a prediction for 256 ranks", "no fit - -"]);
    let result = folder.json("profile scaling erratic", &[]);
    assert_eq!(json!([result["best_ranks"], result["prediction"]["supported"]]), json!([8, false]));
}

#[test]
fn scaling_can_follow_a_field() {
    let folder = Folder::new();
    for edge in [10.0, 20.0, 30.0, 50.0f64] {
        let mut builder = TrialBuilder::from(&trial(2, "TIME", &[("solve", edge.powi(3) / 1e3), ("setup", 2.0)]));
        builder.put_metadata(None, "Edge", &edge.to_string());
        save(&folder, &format!("runs/{edge}.ppk"), builder.finish());
    }
    let result = folder.json("profile scaling runs --over edge --at 100", &[]);
    assert_eq!(json!([result["events"][0]["fit"]["term"], result["points"][3]["size"]]), json!(["p^3", 50.0]));
    assert!((result["prediction"]["time"].as_f64().unwrap() / 1002e6 - 1.0).abs() < 1e-6);
    assert_eq!(result["advice"], json!([]));
    assert_has(&folder.refusal("profile scaling runs --over cells", &[]), &["no metadata field \"cells\""]);
}

#[test]
fn a_serial_part_that_no_one_is_seen_to_wait_for_is_in_the_prediction() {
    let run = |ranks: u32| {
        let mut builder = TrialBuilder::from(&trial(ranks, "TIME", &[("solve", 1000.0 / f64::from(ranks))]));
        builder.put(ThreadId::rank(0), "write_output", "TIME", ValueType::Exclusive, 20e6);
        builder.finish()
    };
    let total = scale(&[2, 4, 8, 16, 32].map(run), &ScalingOptions::default()).unwrap().prediction.unwrap();
    assert!((total.low..=total.high).contains(&(1e9 / 128.0 + 20e6)), "{total:?}");
}
