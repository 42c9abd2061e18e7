//! Statistics, correlation, filters and derived metrics, through the command.

use super::*;
use crate::common::{PROFTUNE, ROOT, assert_has, scipy_python, succeed};
use serde_json::{Value, json};

#[test]
fn the_figures_are_numpys_and_scipys() {
    assert_eq!(
        Folder::new().run(&[&scipy_python(), &format!("{ROOT}/tests/programs/oracle.py"), PROFTUNE]),
        "agreed\n"
    );
}

/// On rank r, `work` takes 10(r + 1) and `wait` the rest of 50. `copy` has two callers, and only rank 3 calls `rare`.
fn run() -> Folder {
    let profile = |rank: usize, metric: &str| {
        let (work, copy) = (10 * (rank + 1) * if metric == "TIME" { 1 } else { rank }, [3, 1, 4, 1][rank]);
        let rare = usize::from(rank == 3);
        let timers = [
            ("main", 1, 5, "TAU_DEFAULT"),
            ("void work(int) C [{w.c} {1,1}]", 2, work, "TAU_USER"),
            ("main => void work(int) C [{w.c} {1,1}]", 2, work, "TAU_CALLPATH"),
            ("MPI_Wait()", 1, 40 - 10 * rank, "MPI"),
            ("copy", 2, copy + rank, "TAU_USER"),
            ("main => copy", 1, copy, "TAU_CALLPATH"),
            ("MPI_Wait() => copy", 1, rank, "TAU_CALLPATH"),
            ("rare", rare, 8 * rare, "TAU_USER"),
            ("[SAMPLE] s", 1, 2, "TAU_SAMPLE"),
        ];
        let timers = timers
            .map(|(name, calls, time, group)| format!("\"{name}\" {calls} 0 {time} {} 0 GROUP=\"{group}\"", 2 * time));
        let fields = [("cells", 100 * rank + 100), ("pid", rank), ("Starting Timestamp", rank), ("cores", 8)];
        let fields =
            fields.map(|(key, value)| format!("<attribute><name>{key}</name><value>{value}</value></attribute>"));
        text_profile(metric, &timers.each_ref().map(String::as_str))
            .replace("ProfileCalls", &format!("ProfileCalls <metadata>{}</metadata>", fields.concat()))
    };
    let files = ["TIME", "MISS"]
        .map(|metric| [0, 1, 2, 3].map(|rank| (format!("MULTI__{metric}/profile.{rank}.0.0"), profile(rank, metric))));
    folder_with(&Vec::from_iter(files.as_flattened().iter().map(|(name, text)| (name.as_str(), text))))
}

fn names(rows: &Value) -> Vec<&str> {
    rows.as_array().unwrap().iter().map(|row| row["event"].as_str().unwrap()).collect()
}

#[test]
fn call_paths_and_samples_add_nothing_to_the_total() {
    let summary = run().json("profile summary .", &[]);
    assert_eq!((&summary["events"], &summary["total"]), (&json!(9), &json!(4.0 * 55.0 + 15.0 + 8.0)));
    assert_eq!(names(&summary["top"])[2..], ["main", "copy", "[SAMPLE] s", "rare"]);
    assert_eq!((&summary["top"][4]["kind"], &summary["top"][4]["sample"]), (&json!("sample"), &json!(true)));
}

#[test]
fn filters_choose_events_and_threads() {
    let folder = run();
    let events = |options: &str| folder.json(&format!("profile stats . --sort name {options}"), &[])["events"].take();
    assert_eq!(names(&events("--event work --event mpi_*")), ["MPI_Wait()", "void work(int) C [{w.c} {1,1}]"]);
    assert_eq!(names(&events("--group tau_user --exclude w*")), ["copy", "rare"]);
    assert_eq!(names(&events("--event copy --call-paths")), ["MPI_Wait() => copy", "copy", "main => copy"]);
    assert_eq!(events("--event work --threads 0,2-3")[0]["total"], 80.0);
    assert_eq!(events("--event work --threads 1.*.0")[0]["max_thread"], "1.0.0");
    assert_eq!([&events("--event rare")[0]["mean"], &events("--event rare --called-only")[0]["mean"]], [2.0, 8.0]);
    assert_has(&folder.refusal("profile stats . --event wor", &[]), &["no event matches"]);
    assert_has(&folder.refusal("profile stats . --threads 9", &[]), &["no thread matches", "0.0.0 to 3.0.0"]);
    assert_has(&folder.refusal("profile stats . --threads all", &[]), &["not a list of threads"]);
}

#[test]
fn a_derived_metric_has_no_value_where_it_is_undefined() {
    let folder = run();
    let work =
        |metric: &str| folder.json(&format!("profile stats . --event work --metric={metric}"), &[])["events"][0].take();
    assert_eq!(
        [&work("MISS/TIME")["mean"], &work("-1e1+{time}/calls*2^2")["max"], &work("TIME-1-2")["min"]],
        [1.5, 70.0, 7.0]
    );
    let inverse = work("TIME/MISS");
    assert_eq!(
        (&inverse["metric"], &inverse["threads"], &inverse["max"]),
        (&json!("(TIME/MISS)"), &json!(3), &json!(1.0))
    );
    folder.json("profile convert . --metric TIME/MISS --to ppk --out ratio.ppk", &[]);
    assert_eq!(folder.json("profile stats ratio.ppk --event work --metric (TIME/MISS)", &[])["events"][0], inverse);
    assert_has(&folder.refusal("profile stats . --metric MISS/HITS", &[]), &["no metric \"HITS\"", "MISS, TIME"]);
    assert_has(
        &folder.refusal("profile stats . --metric (MISS", &[]),
        &["not a metric of this profile, or an expression"],
    );
}

#[test]
fn trivial_and_undefined_pairs_are_not_ranked() {
    let folder = run();
    let correlate = |options: &str| folder.json(&format!("profile correlate . --top 0 {options}"), &[]);
    let sides = |result: &Value| {
        let side = |pair: &Value, side: &str| pair[side]["event"].as_str().unwrap().to_owned();
        Vec::from_iter(
            result["pairs"].as_array().unwrap().iter().map(|pair| [side(pair, "baseline"), side(pair, "comparison")]),
        )
    };
    let result = correlate("--type exclusive,inclusive,metadata");
    assert_eq!(names(&result["constant"]), ["[SAMPLE] s", "[SAMPLE] s", "main", "main"]);
    // Six events vary, with two series each, and one field does.
    assert_eq!(result["pairs_tested"], 13 * 12 / 2 - 6);
    assert!(sides(&result).iter().all(|[a, b]| a != b && !a.starts_with("main => void") && !b.contains("pid")));
    assert!(sides(&correlate("--trivial")).iter().any(|[a, b]| a.starts_with("main => void") && b.starts_with("void")));
    assert_eq!(sides(&correlate("--min-share 10% --type exclusive")).len(), 1);

    let field = &correlate("--baseline cells --event work")["pairs"][0];
    assert_eq!(field["comparison"], json!({"event": "cells", "metric": "METADATA", "type": "METADATA"}));
    assert!(
        (field["slope"].as_f64().unwrap() - 0.1).abs() < 1e-12 && field["intercept"].as_f64().unwrap().abs() < 1e-12
    );
    assert_eq!(correlate("--metric miss --type inclusive --baseline work")["pairs"][0]["baseline"]["metric"], "MISS");
    let constant = &correlate("--baseline work:MISS:inclusive --comparison main")["pairs"][0];
    assert_eq!(
        [&constant["correlation"], &constant["slope"], &constant["intercept"]],
        [&Value::Null, &json!(0.0), &json!(5.0)]
    );
    assert_has(
        &succeed(&mut folder.proftune("profile correlate . --baseline main --comparison work", &[])),
        &["undefined"],
    );
}

#[test]
fn tables_fit_the_terminal_and_cannot_steer_it() {
    let timers =
        |time| [format!("\"{}\x1b[2J\" 1 0 {time} {time} 0", "計算".repeat(60)), format!("\"f\" 1 0 {time}000000 9 0")];
    let [first, second] = [1, 2].map(|time| text_profile("TIME", &timers(time).each_ref().map(String::as_str)));
    let folder = folder_with(&[("profile.0.0.0", first), ("profile.1.0.0", second)]);
    for (command, width) in
        ["summary", "stats", "correlate"].into_iter().flat_map(|command| [(command, 60), (command, 120)])
    {
        let text = succeed(folder.proftune(&format!("profile {command} ."), &[]).env("COLUMNS", width.to_string()));
        let columns = |line: &str| line.chars().map(|c| if "計算".contains(c) { 2 } else { 1 }).sum::<usize>();
        assert!(
            text.lines().all(|line| columns(line) <= width) && text.contains('…') && !text.contains('\x1b'),
            "{text}"
        );
    }
    assert_has(
        &succeed(&mut folder.proftune("profile stats .", &[])),
        &["f 1.50 s 707 ms 1.00 s (0) 2.00 s (1) 500 ms 3.00 s"],
    );
}

#[test]
fn a_sign_applies_after_a_power() {
    let trial = load("thread,event,metric,value\n0,f,x,2\n0,f,a-b~,3\n").unwrap();
    for (expression, expected) in [
        ("-x^2", -4.0),
        ("(-x)^2", 4.0),
        ("8 / -x^2 * 3", -6.0),
        ("1 - -x^2", 5.0),
        ("--x^2", 4.0),
        ("-2^2*x", -8.0),
        ("x^-1", 0.5),
        ("x*5e-1-{a-b~}^2", -8.0),
    ] {
        let (derived, metric) = trial.derive(expression).unwrap();
        assert_eq!(derived.value(0, "f", &metric, proftune::profile::ValueType::Exclusive), Some(expected), "{metric}");
    }
    assert!(trial.derive("x~2").is_err());
}

#[test]
fn calls_that_only_the_ranks_make_are_balanced_among_the_ranks() {
    let rows =
        "0.0.0,MPI_Send,TIME,8\n1.0.0,MPI_Send,TIME,8\n0.0.0,write,TIME,6\n0.0.1,work,TIME,4\n1.0.1,work,TIME,8\n";
    let folder = folder_with(&[("run.csv", format!("thread,event,metric,value\n{rows}"))]);
    let found = folder.json("profile stats run.csv --sort name", &[]);
    let figures = |key: &str| [0, 1, 2].map(|event| found["events"][event][key].as_f64().unwrap());
    assert_eq!((figures("mean"), figures("imbalance")), ([4.0, 3.0, 1.5], [0.0, 5.0, 3.0]));
}

#[test]
fn a_reports_table_and_advice_give_the_same_share() {
    // The longest thread takes 10 s, and each rank sends for 4 s, whatever other threads there are.
    let ranks = "0,MPI_Send,TIME,4,s\n1,MPI_Send,TIME,4,s\n0,work,TIME,6,s\n1,work,TIME,6,s\n";
    for workers in ["", "0.0.1,work,TIME,6,s\n1.0.1,work,TIME,6,s\n"] {
        let folder = folder_with(&[("run.csv", format!("thread,event,metric,value,unit\n{ranks}{workers}"))]);
        folder.json("profile report run.csv --out page.html", &[]);
        let page = folder.read("page.html");
        let row = page.split_once("<th scope=\"row\">MPI_Send</th>").unwrap().1;
        assert_has(row.split_once("</td>").unwrap().0, &[">40.0%"]);
        assert!(page.contains("Communication takes 40.0% of the run"));
    }
}
