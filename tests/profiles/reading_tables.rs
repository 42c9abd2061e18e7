//! Anyone's measurements, as CSV and JSON.

use super::*;
use crate::common::assert_has;
use proftune::profile::ValueType::*;

const TABLE: &str = "thread,event,metric,value\n0,solve,TIME,1.5\n1,solve,TIME,2500\n1.0.2,\"f(a, b)\",TIME,4\n";

#[test]
fn a_table_loads_however_it_was_saved() {
    let trial = load(TABLE).unwrap();
    assert_eq!(trial.column("solve", "TIME", Exclusive).unwrap().values(), [1.5, 2500.0]);
    assert_eq!(trial.value(2, "f(a, b)", "TIME", Inclusive), Some(4.0));
    assert_survives_resaving(TABLE);
    let parted = |separator: &str| TABLE.replace(',', separator).replace(&format!("a{separator}"), "a,");
    let json = r#"[{"thread":0,"event":"solve","metric":"TIME","value":1.5}, {"Thread":1.0,"EVENT":"solve","metric":"TIME","value":"2500"},
        {"thread":"1.0.2","event":"f(a, b)","metric":"TIME","value":4,"note":[]}]"#;
    let forms = [
        parted("\t"),
        TABLE.replace("TIME,25", "Time,25"),
        parted(";").replace("1.5", "1,5"),
        format!("sep=;\n{};;;\n", parted(";")),
        format!("Run of Monday,,,\n,,,\n{}", TABLE.replace("thread,event", " Thread ,\"EVENT\"")),
        TABLE.replace('\n', ",\n"),
        TABLE.replace('\n', "\r"),
        "value,Units,metric,event,thread\n1500,ns,TIME,solve,0\n2.5,ms,TIME,solve,1\n4,us,TIME,\"f(a, b)\",1.0.2"
            .into(),
        json.into(),
        format!("{{\"format\": 1, \"rows\": {json}}}"),
    ];
    forms.iter().for_each(|form| assert_same(&load(form).unwrap(), &trial, form));
}

#[test]
fn what_is_ambiguous_or_wrong_is_named_with_its_line() {
    let cases = [
        (TABLE.replace("2500", "\"2,500\""), "input:3: the value \"2,500\" is not a plain number"),
        (
            TABLE.replace("2500", "2,500").replace('\n', "\r\n\r\n"),
            "input:5: the header has 4 cells, and this row has 5",
        ),
        ("thread;event;metric;value\n0;f;TIME;2,500\n".into(), "input:2: the comma in the value \"2,500\" could mark"),
        ("thread;event;metric;value\n0;f;TIME;2,5\n1;f;TIME;1.234\n".into(), "input:3: the value \"1.234\" has '.'"),
        (TABLE.replace("\n1,", "\n0,"), "input:3: an earlier row also gives this value of \"solve\" on thread 0"),
        (TABLE.replace("\n1,", "\nworker,"), "input:3: the thread is \"worker\""),
        (TABLE.replace("metric,", "counter,"), "input:1: the header lacks the column metric"),
        (TABLE.replace(",TIME,4", ""), "input:4: the header has 4 cells, and this row has 2"),
        ("thread,event,metric,value\n".into(), "it holds no measurements"),
        ("thread,event,metric,value,unit\n0,f,TIME,1.8".into(), "input:2: the header has 5 cells, and this row has 4"),
        ("thread,event,metric,value,group\n0,f,T,1,\"A\n1,f,T,1,A\n".into(), "input:2: a quote is never closed"),
        ("hello".into(), "it is not a profile in a known format"),
        (
            "[\n{\"thread\":0,\"event\":\"f\",\"metric\":\"T\"}]".into(),
            "input:2: the row that ends here has no \"value\"",
        ),
        ("{\"format\":2,\"rows\":[]}".into(), "format 2 needs a newer proftune"),
        ("[{\"thread\":0,".into(), "cut short"),
    ];
    cases.iter().for_each(|(table, message)| assert_has(&refusal(table), &[message]));
    assert_has(&refusal(b"thread,event,metric,value\n0,caf\xe9,TIME,1\n"), &["input:2: the text is not UTF-8"]);
}
