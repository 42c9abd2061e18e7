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
        for (iterations, pragma) in ["2", "10", "500"].into_iter().zip(expected) {
            let advice = advice_on(&folder, &["./app", "indexed_sum", iterations, "1"]);
            let Some(pragma) = pragma else {
                assert_eq!(rules(&advice), [""; 0]);
                continue;
            };
            let (first, message) = (&advice[0], advice[0]["message"].as_str().unwrap());
            assert_eq!(first["subject"], format!("{source}:17"));
            assert_eq!((&first["rule"], message.lines().nth(1)), (&"unroll".into(), Some(pragma)));
            assert_has(message, &["Measured:", &format!("averages {iterations} iterations"), "Heuristic:"]);
            let mut lines = Vec::from_iter(include_str!("../../benches/flow/kernels.c").lines());
            lines.insert(16, pragma);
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
        assert_has(
            &shown,
            &["Loop at app.c:4 in main", "for (int j = 0; j < (i % 10", "0 iterations 90.0% ####", "1 iteration 10.0%"],
        );

        folder.write("off.toml", "format = 1\noff = ['biased_branch', 'no_unroll_pragma']");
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
    assert_eq!(rules(&advice_for("gcc", "a.c", shared)), [""; 0]);
    let nest = "int main(void) {\nint i = 0;\nwhile (1) {\nwhile (i % 3 != 2)\ni++;\nif (++i > 9000) break;\n}\n}";
    assert!(!rules(&advice_for("gcc", "a.c", nest)).contains(&"unroll"));
}

#[test]
fn a_constant_trip_count_is_unrolled_whole() {
    let source = format!("{ROOT}/benches/flow/kernels.c");
    let advice = advice_on(&traced_build("gcc", STRICT, &[&source]), &["./app", "five_sums", "10", "1"]);
    assert_eq!(rules(&advice), ["constant_trip_count"]);
    assert_eq!(advice[0]["message"].as_str().unwrap().lines().nth(1), Some("#pragma GCC unroll 5"));
}

#[test]
fn a_sampled_profile_ranks_loops_by_their_time() {
    let source = Folder::new();
    source.write(
        "app.c",
        "volatile int sink;
        void many(void) { for (int i = 0; i < 90000; i++) sink++; }
        void slow(void) { for (int i = 0; i < 10000; i++) sink++; }
        int main(void) { many(); slow(); }",
    );
    let folder = traced_build("gcc", "", &[source.path("app.c").to_str().unwrap()]);
    let lines =
        |advice: &[Value]| Vec::from_iter(advice.iter().map(|one| one["subject"].as_str().unwrap().chars().last()));
    assert_eq!(lines(&advice_on(&folder, &["./app"])), [Some('2'), Some('3')]);
    folder.write("run.folded", "main;many 20\nmain;slow 80\n");
    let timed = folder.json("flow advise app.flow --samples run.folded", &[]);
    assert_eq!(lines(items(&timed, "advice")), [Some('3'), Some('2')]);
    assert_has(timed["advice"][0]["message"].as_str().unwrap(), &["80.0% of the time"]);
    folder.write("other.folded", "start;other 20\n");
    assert_has(
        &folder.refusal("flow advise app.flow --samples other.folded", &[]),
        &["no time in any traced function"],
    );
}

#[test]
fn the_standard_librarys_small_functions_are_left_out_unless_asked_for() {
    let source = Folder::new();
    source.write(
        "app.cpp",
        "#include <vector>
        int main() { std::vector<int> v(5000); for (int i = 0; i < 5000; i++) v[i] = i; return v[0]; }",
    );
    for compiler in ["g++", "clang++"] {
        let folder = traced_build(compiler, "", &[source.path("app.cpp").to_str().unwrap()]);
        for (all, is_traced) in [("0", false), ("1", true)] {
            succeed(folder.proftune("flow record --out app.flow", &["./app"]).env("PROFTUNE_FLOW_ALL", all));
            let profile = folder.json("flow show app.flow", &[]);
            assert_eq!(profile.to_string().contains("operator[]"), is_traced);
            assert_eq!(super::function(&profile, "main")["loops"][0]["iterations"], 5000);
        }
    }
}
