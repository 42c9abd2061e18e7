//! Users' rules.

use crate::common::{Folder, PROFTUNE, ROOT, assert_has};
use proftune::advice::{Advice, Error, Fact, Facts, Rules};

fn load(text: &str) -> Result<Rules, Error> {
    let mut rules = Rules::builtin()?;
    rules.add_text(text, "mine.toml").map(|()| rules)
}

fn items(count: usize) -> Facts {
    let mut facts = Facts::default();
    facts.extend((0..count).map(|n| Fact::new("item", &format!("item {n}")).with("n", n).with("half", n / 2)));
    facts
}

fn run(rules: &str, facts: &Facts) -> Result<Vec<Advice>, Error> {
    Ok(load(&format!("[facts.item]\nn = 'number'\nhalf = 'number'\nrare = 'number'\n{rules}"))?.advise(facts)?.advice)
}

fn messages(rules: &str, facts: &Facts) -> Vec<String> {
    run(rules, facts).unwrap().into_iter().map(|advice| advice.message).collect()
}

#[test]
fn the_example_in_the_docs_gives_what_they_say_however_it_is_saved() {
    let page = std::fs::read_to_string(format!("{ROOT}/docs/rules.md")).unwrap();
    let block = |language: &str| page.split(&format!("```{language}\n")).nth(1).unwrap().split("```").next().unwrap();
    let folder = Folder::new();
    for text in [block("toml").into(), format!("\u{feff}{}", block("toml").replace('\n', "\r\n"))] {
        folder.write("site.toml", text);
        let printed = folder.run(&[
            PROFTUNE,
            "profile",
            "advise",
            &format!("{ROOT}/examples/heat.profile"),
            "--rules",
            "site.toml",
        ]);
        assert!(printed.contains(block("output")), "{printed}");
    }
}

#[test]
fn a_stored_file_of_format_1_runs_whole() {
    let (mut rules, mut facts) = (Rules::builtin().unwrap(), Facts::default());
    rules.add_file(format!("{ROOT}/tests/stored/rules-1.toml")).unwrap();
    facts.assert(Fact::new("run", "run").with("ranks", 4.0));
    for (routine, seconds) in [("MPI_Barrier", 1.0), ("MPI_Bcast", 2.0), ("MPI_Reduce", 4.0), ("f", 8.0)] {
        facts.assert(Fact::new("event", routine).with("routine", routine).with("seconds", seconds));
    }
    facts.assert(Fact::new("waiver", "w").with("routine", "MPI_Reduce"));
    let [advice] = &rules.advise(&facts).unwrap().advice[..] else { panic!() };
    assert_eq!(advice.message, "{MPI_Barrier MPI_Bcast } 3.00 s 50.0% 2.50 1,024 1 KiB 4 ranks g true");
    assert_eq!((advice.gain, &advice.evidence[..]), (Some(1.5), &[("z".into(), 7.0), ("a".into(), 3.0)][..]));
}

#[test]
fn rules_join_facts_and_use_those_that_later_rules_assert() {
    let rules = r#"
        [[rule]]
        name = "pairs"
        for = { a = "item", b = "item" }
        without = { big = "item" }
        when = "b.half == a.half && a.n < b.n && big.n == b.n + 1"
        message = "{a.name} and {b.n}"
        assert = "pair"
        set = { n = "a.n" }
        [[rule]]
        name = "total"
        for = { p = "pair" }
        message = "{p.n}"
        gain = "1 / p.n"
        [[rule]]
        name = "late"
        for = { i = "item" }
        when = "i.n == 2 || i.rare > 0 || 0 / 0 > i.n"
        assert = "pair"
        set = { n = "i.n" }"#;
    // A join on == takes no quadratic time.
    let tied = rules.replace("big.n == b.n + 1", "big.half == b.n && b.n > 19998");
    assert_eq!(messages(rules, &items(6)), ["2", "4", "item 4 and 5"]);
    assert_eq!(run(&tied.replace("&& b.n > 19998", ""), &items(20_000)).unwrap().len(), 10_001);
}

#[test]
fn a_rule_can_replace_a_built_in_one() {
    let folder = Folder::new();
    folder.write("off.toml", "[[rule]]\nname = 'load_imbalance'\nfor = { r = 'run' }\nwhen = 'false'\nmessage = ''");
    folder.write("both.toml", "off = ['load_imbalance', 'follows_metadata']");
    assert_eq!(
        folder.json(&format!("profile advise {ROOT}/examples/heat.profile --rules both.toml"), &[])["advice"][0]["rule"],
        "uneven_ranks"
    );
    let advice = folder.json(&format!("profile advise {ROOT}/examples/heat.profile --rules off.toml"), &[])["advice"]
        .to_string();
    assert!(advice.contains("follows_metadata") && !advice.contains("load_imbalance"));
}

#[test]
fn a_broken_file_is_refused_with_its_line_and_cause() {
    let rule = |lines: &str| format!("format = 1\n[[rule]]\nname = 'r'\nfor = {{ e = 'event' }}\n{lines}\n");
    let when = |condition: &str| rule(&format!("when = '''{condition}'''\nmessage = 'm'"));
    let cases = [
        (
            when("e.secnds > 1"),
            "mine.toml:5: in rule r: no fact of kind event has a field secnds; did you mean seconds?",
        ),
        (when("true || x.seconds > 1"), ":5: in rule r: no fact is called x here"),
        (when("e.seconds >"), ":5: in rule r: cannot read `e.seconds >`"),
        (when("e.seconds"), "expected true or false, but this gives a number"),
        (when("e.event > 3"), "> cannot take text and a number"),
        (when("cube(e.seconds) > 1"), "rules have no function or operator cube"),
        (when("e.event.matches('(')"), "unclosed group"),
        (when("[1].all(x, true)"), "rules take numbers"),
        (when(&format!("{}true", "true || ".repeat(300))), "over the limit of 2000 bytes"),
        (when(&format!("{}1 > 0", "1 + ".repeat(400))), "nested past the limit"),
        (rule("message = 'at {e.nothing}'"), ":5: in rule r: no fact of kind event has a field nothing; there are: "),
        (rule("message = '{'"), "a { has no }"),
        (rule("message = 'm'\nneeds = ['l4_misses']"), ":6: in rule r: l4_misses is not a need"),
        (rule("mesage = 'm'"), ":5: unknown field `mesage`"),
        (rule(""), ":3: in rule r: a rule needs a message"),
        (rule("message = 'm'").replace("'event'", "'evnt'"), ":4: in rule r: no kind of fact is called evnt"),
        (rule("assert = 'event'"), ":2: in rule r: it asserts event, on which it depends itself"),
        (rule("assert = 'run'\nset = { ranks = 'e.event' }"), ":6: in rule r: run.ranks is already a number"),
        ("format = 2\n[novelty]".into(), ":1: format 2 is unknown"),
        ("\n[[rule]\n".into(), "mine.toml:2: "),
    ];
    cases.iter().for_each(|(text, message)| assert_has(&load(text).unwrap_err().to_string(), &[message]));
}

#[test]
fn a_join_without_bounds_is_stopped() {
    let rule = "[[rule]]\nname = 'all'\nfor = { a = 'item', b = 'item', c = 'item' }\nmessage = 'm'";
    assert_has(&run(rule, &items(1000)).unwrap_err().to_string(), &["mine.toml:5: in rule all:", "limit"]);
}
