//! Advice on loops whose trip counts are set from outside.

use super::{STRICT, items, record, traced_build};
use crate::common::{Folder, ROOT, assert_has, succeed};
use serde_json::Value;

fn advice_on(folder: &Folder, program: &[&str]) -> Vec<Value> {
    record(folder, program);
    items(&folder.json("flow advise app.flow", &[]), "advice").into()
}

fn rules(advice: &[Value]) -> Vec<&str> {
    advice.iter().map(|one| one["rule"].as_str().unwrap()).collect()
}

#[test]
fn the_unroll_count_follows_the_histogram_and_the_compiler_accepts_the_pragma() {
    let source = format!("{ROOT}/benches/flow/kernels.c");
    for (compiler, expected) in [
        ("gcc", [None, Some("#pragma GCC unroll 4"), Some("#pragma GCC unroll 8")]),
        ("clang", [Some("#pragma nounroll"), None, None]),
    ] {
        let folder = traced_build(compiler, STRICT, &[&source]);
        for (iterations, pragma) in ["2", "8", "500"].into_iter().zip(expected) {
            let advice = advice_on(&folder, &["./app", "indexed_sum", iterations, "1"]);
            let (first, message) = (&advice[0], advice[0]["message"].as_str().unwrap());
            assert_eq!(first["subject"], format!("{source}:17"));
            assert_eq!(first["rule"], if pragma.is_some() { "unroll" } else { "no_unroll_pragma" });
            assert_eq!(message.lines().nth(1), pragma);
            assert_has(message, &["Measured:", &format!("averages {iterations} iterations"), "Heuristic:"]);
            let mut lines = Vec::from_iter(include_str!("../../benches/flow/kernels.c").lines());
            lines.insert(16, pragma.unwrap_or_default());
            folder.write("followed.c", lines.join("\n"));
            folder.build(compiler, &format!("{STRICT} -fsyntax-only"), &["followed.c"]);
        }
    }
}

#[test]
fn empty_loops_single_iterations_and_biased_branches_are_found() {
    let source = Folder::new();
    source.write(
        "app.c",
        "volatile int sink;
        int main(void) {
            for (int i = 0; i < 10000; i++) {
                for (int j = 0; j < (i % 10 == 0); j++) sink++;
                for (int j = 0; j < 1 + (i % 10 == 0); j++) sink++;
                if (i % 500 == 0)
                    sink--;
                if (i % 2) sink--;
            }
        }",
    );
    for compiler in ["gcc", "clang"] {
        let folder = traced_build(compiler, "", &[source.path("app.c").to_str().unwrap()]);
        let advice = advice_on(&folder, &["./app"]);
        let found = |rule: &str| {
            let [one] = &Vec::from_iter(advice.iter().filter(|one| one["rule"] == rule))[..] else {
                panic!("{rule}: {:?}", rules(&advice))
            };
            one["message"].as_str().unwrap()
        };
        assert_has(found("loop_mostly_empty"), &["app.c:4", "90.0% of its 10,000 entries"]);
        assert_has(found("loop_mostly_once"), &["app.c:5", "90.0% of its 10,000 entries"]);
        assert_has(found("biased_branch"), &["app.c:6", "99.8% of its 10,000 runs go to line 8, and not to line 7"]);
        let shown = succeed(&mut folder.proftune("flow show app.flow", &[]));
        assert_has(&shown, &["Loop at app.c:4 in main", "for (int j = 0; j < (i % 10", "0 iterations 90.0% ####"]);

        folder.write("off.toml", "format = 1\noff = ['biased_branch']");
        let fewer = folder.json("flow advise app.flow --rules off.toml", &[]);
        assert_eq!(items(&fewer, "advice").len(), advice.len() - 1);
    }
}

#[test]
fn each_language_gets_its_own_directive_and_none_where_it_would_not_work() {
    let advice_for = |compiler: &str, name: &str, text: &str| {
        let source = Folder::new();
        source.write(name, text);
        advice_on(&traced_build(compiler, "-fopenmp", &[source.path(name).to_str().unwrap()]), &["./app"])
    };
    let fortran = advice_for("gfortran", "a.f90", "integer, volatile :: s\ndo i = 1, 9000\ns = i\nend do\nend");
    assert_eq!(fortran[0]["message"].as_str().unwrap().lines().nth(1), Some("!GCC$ unroll 8"));
    let shared =
        "int a[9000];\nint main(void) {\n#pragma omp parallel for\nfor (int i = 0; i < 9000; i++) a[i] = i;\n}";
    assert_eq!(rules(&advice_for("gcc", "a.c", shared)), ["no_unroll_pragma"]);
    let nest = "int main(void) {\nint i = 0;\nwhile (1) {\nwhile (i % 3 != 2)\ni++;\nif (++i > 9000) break;\n}\n}";
    assert!(!rules(&advice_for("gcc", "a.c", nest)).contains(&"unroll"));
}
