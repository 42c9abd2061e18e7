//! Units in tables: converted, or refused with the line and the cause.

use super::*;
use crate::common::assert_has;
use proftune::profile::ValueType::*;
use proftune::profile::{Format, MetricRole};

const HEADER: &str = "thread,event,metric,value,unit\n";

#[test]
fn units_in_cells_and_in_names_are_converted() {
    // Each is a metric, a value and a unit; then the metric and the value in the trial.
    let cases = [
        ("wall,1.5,s", "wall (time)", 1.5e6),
        ("TIME,2,Minutes", "TIME", 120e6),
        ("TIME,3,[µs]", "TIME", 3.0),
        ("time_s,1520,", "time", 1520e6),
        ("time_s,2,seconds", "time", 2e6),
        ("Time (ms),2,", "Time", 2e3),
        ("cpu time [h],1,", "cpu time", 3.6e9),
        ("runtime_in_ms,2,", "runtime", 2e3),
        ("wallTimeMs,2,", "wallTime", 2e3),
        ("time/s,2,", "time", 2e6),
        ("elapsed_s,2,", "elapsed (time)", 2e6),
        ("latency_ns,2000,", "latency (time)", 2.0),
        ("seconds,2,", "time", 2e6),
        ("time_min,2,ms", "time_min", 2e3),
        ("BYTES,2,GB", "BYTES", 2e9),
        ("memory,2,KiB", "memory", 2048.0),
        ("rss_mb,2,", "rss (bytes)", 2e6),
        ("heap (MiB),1,", "heap (bytes)", 1_048_576.0),
        ("io_bytes,7,", "io_bytes", 7.0),
        ("MB/s,7,", "MB/s", 7.0),
        ("flop_s,7,", "flop_s", 7.0),
        ("ops_per_ms,7,", "ops_per_ms", 7.0),
        ("PAPI_TOT_INS,7,", "PAPI_TOT_INS", 7.0),
        ("link,7,Gb", "link", 7.0),
        ("energy,7,kJ", "energy", 7.0),
    ];
    for (row, metric, value) in cases {
        let trial = load(format!("{HEADER}0,f,{row}\n")).unwrap();
        let as_written = row.split(',').next().unwrap();
        assert_eq!((&*trial.metrics()[0], trial.value(0, "f", as_written, Exclusive)), (metric, Some(value)), "{row}");
        for format in [Format::Csv, Format::Json, Format::Ppk, Format::Tau] {
            let folder = Folder::new();
            trial.write(folder.path("copy"), &format).unwrap();
            assert_eq!(open(folder.path("copy")).value(0, "f", metric, Exclusive), Some(value), "{row} {format:?}");
        }
    }
}

#[test]
fn one_metric_can_come_in_several_units() {
    let row = |thread, rest| format!(r#"{{"thread":{thread},"event":"f","metric":"wall",{rest}}}"#);
    let tables = [
        format!("{HEADER}0,f,wall,1.5,s\n1,f,Wall,1500,ms\n"),
        format!("{HEADER}0,f,wall_s,1.5,\n1,f,wall (ms),1500,\n"),
        "thread,event,metric,value (ms)\n0,f,wall,1500\n1,f,wall,1500\n".into(),
        "thread;event;metric;value;Time unit\n0;f;wall;1,5;s\n1;f;wall;1500;ms\n".into(),
        format!("[{},{}]", row(0, r#""value":1.5,"unit":"s""#), row(1, r#""value_ms":1500"#)),
        format!(r#"{{"unit":"s","rows":[{},{}]}}"#, row(0, r#""value":1.5"#), row(1, r#""value":1.5"#)),
    ];
    for table in tables {
        let trial = load(&table).unwrap();
        assert_eq!(trial.metric_for(MetricRole::Time), Some("wall (time)"), "{table}");
        assert_eq!(trial.column("f", "wall", Exclusive).unwrap().values(), [1.5e6; 2], "{table}");
    }
    let both = load(format!("{HEADER}0,f,latency,1,ms\n0,f,time,1,s\n")).unwrap();
    assert_eq!(both.metric_for(MetricRole::Time), Some("time"));
    let rows = "0,size,,3,KiB,userevent_numevents\n0,size,,2,KiB,userevent_mean\n0,size,,12,KiB,userevent_sumsqr\n";
    let sizes = load(format!("thread,event,metric,value,unit,type\n{rows}")).unwrap();
    let values = [UserEventCount, UserEventMean, UserEventSumOfSquares].map(|of| sizes.value(0, "size", "", of));
    assert_eq!(values, [3.0, 2048.0, 12.0 * 1024.0 * 1024.0].map(Some));
}

#[test]
fn units_that_cannot_be_reconciled_are_refused() {
    let cases = [
        ("0,f,TIME,1520,s\n1,f,TIME,1870,", "input:3: \"TIME\" has no unit here"),
        ("0,f,wall,1520,\n1,f,wall,1870,s", "input:3: \"wall\" has a unit here"),
        ("0,f,time_s,1,\n1,f,time,1,", "input:3: \"time\" has no unit here"),
        ("0,f,energy,1,kJ\n1,f,energy,1,J", "input:3: \"energy\" has a unit that cannot be converted"),
        ("0,f,cost,1,s\n1,f,cost,1,MB", "input:3: \"cost\" has a unit that cannot be converted"),
        ("0,f,time_s,1,ms", "input:2: the unit is \"ms\", but the name"),
        ("0,f,TIME,1,ticks", "input:2: the unit of \"TIME\" is \"ticks\""),
        ("0,f,time_min,1,", "input:2: in the metric \"time_min\", min could be minutes or a minimum"),
    ];
    cases.iter().for_each(|(rows, message)| assert_has(&refusal(format!("{HEADER}{rows}\n")), &[message]));
    assert_has(&refusal("thread,event,metric,value_s,unit\n0,f,TIME,1,ms\n"), &["input:2:", "the heading gives"]);
    assert_has(&refusal(r#"{"rows":[],"unit":"s"}"#), &["the unit must come before"]);
}

#[test]
fn what_the_first_release_exported_is_not_converted_again() {
    let csv =
        "\"thread\",\"event\",\"metric\",\"type\",\"value\",\"group\"\n0,\"f\",\"time_s\",\"EXCLUSIVE\",1500000,\"\"\n";
    let row = r#"{"thread":"0","event":"f","metric":"time_s","type":"EXCLUSIVE","value":1500000,"group":""}"#;
    for export in [csv.into(), format!("{{\"format\":1,\"rows\":[\n{row}\n]}}\n")] {
        let trial = load(export).unwrap();
        assert_eq!((&*trial.metrics()[0], trial.value(0, "f", "time_s", Exclusive)), ("time_s", Some(1.5e6)));
    }
}
