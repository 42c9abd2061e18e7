//! What all the formats of call trees share: folders, names, groups, limits, and the advice that follows.

use super::judged::{make, sampled, totals};
use super::*;
use crate::common::assert_has;
use serde_json::json;

fn ids(trial: &Trial) -> Vec<String> {
    trial.threads().iter().map(ToString::to_string).collect()
}

#[test]
fn a_file_for_each_rank_is_one_run() {
    let stacks = |value: u32| format!("main;work {value}\n");
    let by_order = folder_with(&[("out.10", stacks(3)), ("out.9", stacks(2)), ("notes.txt", "ranks 4\n".into())]);
    let trial = open(by_order.path(""));
    assert_eq!(trial.column("work", "samples", ValueType::Exclusive).unwrap().values(), [2.0, 3.0]);
    let by_name = folder_with(&[("rank5.folded", stacks(1)), ("rank-2.folded", stacks(1))]);
    assert_eq!(ids(&open(by_name.path(""))), ["2.0.0", "5.0.0"]);
    let tables = folder_with(&[("a.csv", "rank,region,time\n0,f,1\n"), ("b.csv", "rank,region,time\n1,f,2\n")]);
    assert_eq!(ids(&open(tables.path(""))), ["0.0.0", "1.0.0"]);
    let unranked =
        open(folder_with(&[("rank0.csv", "region,time\nf,1\n"), ("rank7.csv", "region,time\nf,2\n")]).path(""));
    assert_eq!(ids(&unranked), ["0.0.0", "7.0.0"]);
    assert_has(&unranked.warnings().join(" "), &["has no unit, so it is read as microseconds"]);
    let doubtful = open(folder_with(&[("before", stacks(1)), ("after", stacks(2))]).path(""));
    assert_has(&doubtful.warnings().join(" "), &["2 files were read as the ranks of one run"]);
    assert_has(&refusal("iteration 1\niteration 2\n"), &["not a profile"]);
    assert_eq!(totals(&load("main;a 1\rmain;b 2\r").unwrap(), "samples")["main"], [0.0, 3.0]);
}

#[test]
fn files_that_each_hold_a_run_stay_apart() {
    let (folder, runs) = (Folder::new(), Folder::new());
    let cube = make(&folder, "cube", 10, 2);
    ["a.cubex", "b.cubex"].iter().for_each(|name| drop(runs.run(&["cp", &cube, name])));
    assert_has(
        &try_open(runs.path(""), false).unwrap_err().to_string(),
        &["several files hold rank 0", "Name one file"],
    );
    let open_all = || Trial::open_all(runs.path(""), &Default::default(), &mut proftune::progress::ignore).unwrap();
    assert_eq!(open_all().len(), 2);
    runs.write("c", "main;f 1\n");
    assert_has(&try_open(runs.path(""), false).unwrap_err().to_string(), &["Name one file"]);
    assert_eq!(open_all().len(), 3);
}

#[test]
fn a_routine_is_classed_by_the_call_that_it_mostly_runs_under() {
    let stacks = "main;PMPI_Barrier;opal_progress;memcpy 9\nmain;PMPI_Barrier;opal_progress 1\nmain;memcpy 1\nmain;solve;sqrt 5\nmain;MPI_Send;sqrt 1\n\
                  main;H5Dwrite;MPI_Allreduce 2\nmain;write;vfs_write_[k] 3\nmain;GOMP_barrier;task 4\n";
    let trial = load(stacks).unwrap();
    let groups = ["opal_progress", "memcpy", "sqrt", "MPI_Allreduce", "vfs_write", "GOMP_barrier", "task"];
    let groups = groups.map(|name| trial.event(name).unwrap().groups().join("|"));
    assert_eq!(groups, ["MPI", "MPI", "", "IO", "IO|KERNEL", "OPENMP|WAITING", ""]);
}

#[test]
fn odd_names_and_deep_recursion_keep_their_totals() {
    let trial = load("[unknown];(x) => y;[SAMPLE] f;operator<;g (a.py:7) 2\n[unknown];g (a.py:3) 1\n").unwrap();
    assert_eq!(totals(&trial, "samples").values().map(|[own, _]| own).sum::<f64>(), 3.0);
    assert_eq!((totals(&trial, "samples").len(), trial.event("g").unwrap().location().unwrap().line), (5, 3));
    assert!(trial.event("operator<").is_some());

    let deep = load(format!("main{};leaf 7\nmain;a 1\n", ";a;b".repeat(50_000))).unwrap();
    let found = totals(&deep, "samples");
    assert_eq!(
        [found["main"], found["a"], found["b"], found["leaf"]],
        [[0.0, 8.0], [1.0, 8.0], [0.0, 7.0], [7.0, 7.0]]
    );
    assert!(deep.events().len() < 600);
    assert_has(&deep.warnings().join(" "), &["totals are whole"]);
    assert_has(&refusal("main;f 1\nmain;g\n"), &["input:2", "a stack and a count"]);
}

#[test]
fn a_trace_may_have_unsorted_marks_counters_and_no_end() {
    let event =
        |phase: &str, name: &str, time: u32| json!({"ph": phase, "name": name, "ts": time, "pid": "p", "tid": 1});
    let counter =
        |value: u32| json!({"ph": "C", "name": "memory", "ts": 1, "pid": "p", "tid": 1, "args": {"heap": value}});
    let kernel = json!({"ph": "X", "cat": "kernel", "name": "gemm", "ts": 0, "dur": 900, "pid": 0, "tid": 7});
    let events =
        [event("E", "", 30), event("B", "main", 0), event("B", "f", 10), event("B", "f", 40), event("E", "", 50)];
    let text =
        String::from_iter(events.iter().chain(&[counter(2), counter(6), kernel]).map(|event| format!("{event},\n")));
    let trial = load(format!("[{text}")).unwrap();
    let found = totals(&trial, "TIME");
    assert_eq!([found["main"], found["f"]], [[20.0, 50.0], [30.0, 30.0]]);
    assert_eq!((ids(&trial), exclusive(&trial, 1, "gemm")), (vec!["0.0.0".into(), "0.0.1".into()], Some(900.0)));
    assert_eq!(trial.event("gemm").unwrap().groups(), ["GPU"]);
    assert_eq!(trial.value(0, "memory heap", "", ValueType::UserEventMean), Some(4.0));
    assert_has(&trial.warnings().join(" "), &["1 event never ended"]);
    assert_has(&refusal(format!("[{}", &text[..text.len() - 9])), &["cut short"]);
    assert_has(&refusal(format!("{{\"traceEvents\":[{text}")), &["cut short"]);
}

#[test]
fn calipers_units_and_records_are_understood() {
    let records = json!([
        {"path": "main/solve", "mpi.rank": 1, "sum#time.duration.ns": 4000, "max#time.duration.ns": 9, "sum#papi.PAPI_TOT_INS": 5},
        {"path": "main", "mpi.rank": 1, "sum#time.duration.ns": 1000, "sum#rc.count": 2, "loop.iteration": 3},
        {"path": "main/MPI_Send", "mpi.rank": 1, "avg#mms.avg": 16, "sum#mmc.send": 3},
    ]);
    let trial = load(records.to_string()).unwrap();
    assert_eq!(
        (ids(&trial)[0].as_str(), trial.metrics().join(" ")),
        ("1.0.0", "PAPI_TOT_INS TIME bytes_sent mmc.send".into())
    );
    assert_eq!((totals(&trial, "TIME")["main"], totals(&trial, "bytes_sent")["main"]), ([1.0, 5.0], [0.0, 48.0]));
    assert_eq!(trial.value(0, "main", "", ValueType::Calls), Some(2.0));
    assert_has(&refusal("__rec=node,id=12,attr=8,data=a,parent=3\n__rec=ctx,ref=40\n"), &["input:2", "40"]);
}

#[test]
fn a_table_may_have_the_names_that_people_use() {
    let long = load("thread,event,metric,value\n0,solve,time,1500\n1,solve,time,2500\n").unwrap();
    let same = [
        "rank,region,time\n0,solve,1500\n1,solve,2500\n",
        "Timings\nFunction;Host;Time (ms);MPI Rank\nsolve;a;1,5;0\nsolve;b;2,5;1\n",
        "process,name,metric,value\n0,solve,Time,1500\n1,solve,time,2500\n",
        ",rank,kernel,time,unit\n0,0,solve,1.5,ms\n1,1,solve,2500,us\n",
        r#"[{"rank": 0, "region": "solve", "time_ms": 1.5}, {"rank": 1, "region": "solve", "time_ms": 2.5}]"#,
    ];
    for text in same {
        let trial = load(text).unwrap();
        assert_eq!((trial.metrics().len(), totals(&trial, "time")), (1, totals(&long, "time")), "{text}");
    }
    let wide = load("rank,thread,routine,calls,time_s,inclusive time (s),flops\n3,1,f,4,1,3,9\n").unwrap();
    assert_eq!(
        (ids(&wide)[0].as_str(), totals(&wide, "time")["f"], totals(&wide, "flops")["f"]),
        ("3.0.1", [1e6, 3e6], [9.0; 2])
    );
    assert_eq!(wide.value(0, "f", "", ValueType::Calls), Some(4.0));
    assert_eq!(totals(&load("region,seconds\nf,2\n").unwrap(), "time")["f"], [2e6; 2]);
    assert_has(&refusal("rank,region,time\n0,f,1\n1,f,fast\n"), &["input:3", "not a plain number"]);
}

#[test]
fn a_known_format_that_is_not_read_is_named() {
    let darshan = [&b"3.41\0\0\0\0"[..], &6_567_223u64.to_le_bytes(), &[0; 64]].concat();
    let cases: [(&[u8], &[&str]); 6] = [
        (br#"{"format":"proftune-flow","version":1}"#, &["a flow profile", "flow show"]),
        (&darshan, &["a Darshan log", "PyDarshan"]),
        (b"\x0a\x04\x40\x01\x50\x02\x0a\x06\x32\x04\x0a\x02\x08\x06", &["a Perfetto trace", "traceconv json"]),
        (b"gmon\x01\0\0\0", &["gprof", "profile record"]),
        (b"<?xml version=\"1.0\"?>\n<HPCToolkitExperiment version=\"2.1\">", &["before version 4"]),
        (b"\x03\x42OTF2\0", &["an OTF2 trace"]),
    ];
    for (bytes, words) in cases {
        assert_has(&refusal(bytes), words);
        assert_has(&try_open(folder_with(&[("log", bytes)]).path(""), false).unwrap_err().to_string(), words);
    }
}

#[test]
fn data_needed_speaks_the_profilers_language() {
    let folder = Folder::new();
    ["cube", "cali", "hpctoolkit", "chrome"].into_iter().for_each(|format| drop(make(&folder, format, 10, 2)));
    folder.write("perf", "app 1 1.0: 1000 cpu-clock: 40 f+0x1 (/app)\n");
    folder.write("table", "rank,region,time\n0,f,1\n");
    let cases = [
        ("cube", "export SCOREP_METRIC_PAPI=PAPI_TOT_INS,PAPI_TOT_CYC # in another run: SCOREP_METRIC_PAPI="),
        (
            "cali",
            "export CALI_CONFIG=hatchet-region-profile,output.format=cali,region.count,profile.mpi,mpi.message.size",
        ),
        ("hpctoolkit", "hpcrun -e CPUTIME -e PAPI_TOT_INS -e PAPI_TOT_CYC PROGRAM # in another run: hpcrun"),
        ("perf", "perf record --call-graph dwarf --user-callchains -e cpu-clock,instructions,L1-dcache-loads,"),
        ("chrome", "proftune profile record --out DIR --event instructions,"),
        ("table", "proftune profile record"),
    ];
    for (path, setting) in cases {
        let text = folder.run(&[crate::common::PROFTUNE, "profile", "advise", path]);
        assert_has(&text, &[setting]);
        assert!(!text.to_lowercase().contains("tau_"), "{text}");
    }
    // Score-P counts the bytes of messages in a metric.
    assert!(!folder.json("profile advise cube", &[])["data_needed"]["missing"].to_string().contains("message_sizes"));
}

#[test]
fn profiles_of_one_program_from_different_tools_can_be_compared() {
    let folder = Folder::new();
    folder.json("profile record --out sampled", &[&sampled(&[]), "split", "200"]);
    let timers =
        ["\"void heavy(long) C [{sampled.c} {34,1}-{34,50}]\" 1 0 300000 300000 0", "\"LIGHT\" 1 0 200000 200000 0"];
    folder.write("profile.0.0.0", text_profile("TIME", &timers));
    let comparison = folder.json("profile compare profile.0.0.0 sampled", &[]);
    let row = |name: &str| comparison["events"].as_array().unwrap().iter().find(|row| row["event"] == name).unwrap();
    for (name, before, after) in [("heavy", 300e3, 600e3), ("light", 200e3, 200e3)] {
        assert_eq!(row(name)["before"], before, "{comparison}");
        assert!((row(name)["after"].as_f64().unwrap() / after - 1.0).abs() < 0.2, "{comparison}");
    }
    folder.write("stacks", "main;heavy 9\nmain;light 1\n");
    let shares = folder.json("profile compare profile.0.0.0 stacks", &[]);
    let heavy = shares["events"].as_array().unwrap().iter().find(|row| row["event"] == "heavy").unwrap();
    assert_eq!([&shares["metric"], &heavy["change"]], [&json!("percent of the run"), &json!(30.0)]);
}
