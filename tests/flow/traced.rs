//! Traced builds, against closed forms and gcov.

use super::{STRICT, counts, function, items, number, record, traced_build};
use crate::common::compilers::{toolchains, zlib};
use crate::common::{Folder, PROFTUNE, ROOT, assert_has, stderr, succeed};
use serde_json::{Value, json};

fn shapes(compiler: &str, flags: &str) -> Folder {
    traced_build(
        compiler,
        &format!("{STRICT} -pthread -ldl {flags}"),
        &[format!("{ROOT}/tests/programs/flow_shapes.c")],
    )
}

fn for_each_build(check: impl Fn(&Folder)) {
    toolchains().iter().for_each(|toolchain| check(&shapes(&toolchain.c, "")));
}

/// The histogram of these counts, none above 256.
fn histogram(counts: impl IntoIterator<Item = u64>) -> Value {
    let mut histogram = json!({});
    for count in counts {
        let key = match count {
            0..=64 => count.to_string(),
            65..=128 => "65-128".into(),
            _ => "129-256".into(),
        };
        histogram[&key] = (histogram[&key].as_u64().unwrap_or(0) + 1).into();
    }
    histogram
}

fn line_of(mark: &str) -> usize {
    include_str!("../programs/flow_shapes.c").lines().position(|line| line.ends_with(&format!("// {mark}"))).unwrap()
        + 1
}

fn assert_paths_add_up(profile: &Value) {
    assert_eq!(profile["warnings"], json!([]));
    for function in items(profile, "functions") {
        for key in ["edges", "blocks"] {
            let mut sums = vec![0; items(function, key).len()];
            for path in items(function, "paths") {
                items(path, key).iter().for_each(|item| sums[number(item) as usize] += number(&path["count"]));
            }
            assert_eq!(sums, counts(function, key), "{}", function["name"]);
        }
        assert_eq!(function["unbalanced_blocks"], json!([]), "{}", function["name"]);
        for one in items(function, "loops") {
            assert_eq!(one["histogram"].as_object().unwrap().values().map(number).sum::<u64>(), one["entries"]);
        }
    }
}

#[test]
fn nests_early_exits_and_recursion_are_exact() {
    let builds = toolchains().into_iter().map(|toolchain| shapes(&toolchain.c, ""));
    for folder in builds.chain([shapes("gcc", "-fno-pie -no-pie"), shapes("gcc", "-fno-plt -fcf-protection")]) {
        let alone = folder.run(&["./app", "plain"]);
        assert!(alone.starts_with("77 "));
        assert_eq!(succeed(&mut folder.proftune("flow record --out app.flow", &["./app", "plain"])), alone);
        let profile = folder.json("flow show app.flow", &[]);
        assert_paths_add_up(&profile);

        let triangle = function(&profile, "triangle");
        let [outer, inner] = items(triangle, "loops") else { panic!("{triangle}") };
        assert_eq!(
            json!([outer["line"], inner["line"], inner["unroll"]]),
            json!([line_of("outer"), line_of("inner"), 1])
        );
        assert_eq!([&outer["histogram"], &inner["histogram"]], [&histogram([201]), &histogram(1..=200)]);
        assert_eq!(inner["iteration_histogram"], histogram(0..200));
        // Inner iterations after the first; first ones; inner exits; and the first and last of the outer loop.
        assert_eq!(counts(triangle, "paths"), [198 * 199 / 2, 199, 199, 1, 1]);

        // Three calls break, ten return, and two reach the end.
        let search = function(&profile, "search");
        let early = || (2..=4).chain(1..=10);
        assert_eq!(search["loops"][0]["histogram"], histogram(early().chain([11, 11])));
        assert_eq!(search["loops"][0]["iteration_histogram"], histogram(early().chain([10, 10])));
        let finding =
            items(search, "paths").iter().filter(|path| items(path, "lines").contains(&line_of("found").into()));
        assert_eq!(Vec::from_iter(finding.map(|path| number(&path["count"]))), [9, 1]);

        let once = &function(&profile, "at_least_once")["loops"][0];
        assert_eq!([&once["histogram"], &once["iteration_histogram"]], [&histogram([1, 1, 3]); 2]);
        // There are 5!/d! calls at depth d.
        let expected = json!({"1": 120, "2": 120, "3": 60, "4": 20, "5": 5, "6": 1});
        assert_eq!(function(&profile, "tree")["loops"][0]["histogram"], expected);
        assert_eq!(function(&profile, "threaded")["loops"][0]["histogram"], histogram([9]));
        let doors = function(&profile, "two_doors");
        assert_eq!((items(doors, "loops").len(), items(doors, "irreducible_regions").len()), (0, 1));
        // Its 2^72 paths are cut into pieces.
        let pieces = counts(function(&profile, "many_ways"), "paths");
        assert!(pieces.len() >= 4 && pieces.iter().sum::<u64>() == 3 * pieces.len() as u64 / 2, "{pieces:?}");
    }
}

#[test]
fn threads_forks_and_callbacks_are_counted_once_each() {
    for_each_build(|folder| {
        let inner_histogram = |profile: &Value| function(profile, "triangle")["loops"][1]["histogram"].clone();
        let times = |calls: usize| histogram((1..=10).cycle().take(10 * calls));
        let profile = record(folder, &["./app", "threads"]);
        assert_paths_add_up(&profile);
        assert_eq!(inner_histogram(&profile), times(6000));
        assert_eq!(inner_histogram(&record(folder, &["sh", "-c", "./app forks && ./app forks"])), times(42));
        let (comparisons, profile) = (folder.run(&["./app", "callback"]), record(folder, &["./app", "callback"]));
        assert_paths_add_up(&profile);
        assert_eq!(function(&profile, "by_value")["calls"].to_string(), comparisons.trim());
    });
}

#[test]
fn counts_survive_jumps_signals_and_sudden_ends() {
    for_each_build(|folder| {
        let profile = record(folder, &["./app", "jumps"]);
        assert_eq!(function(&profile, "jumps")["loops"][0]["histogram"], histogram([7]));
        assert_eq!(function(&profile, "jump")["calls"], 6);
        let profile = record(folder, &["./app", "alarms"]);
        assert_eq!(function(&profile, "at_least_once")["loops"][0]["histogram"], json!({"4097-8192": 2000}));
        assert_eq!(function(&profile, "at_least_once")["loops"][0]["trips"], 2000 * 5000);
        for (how, status) in [("exit", 3), ("kill", 137)] {
            std::fs::remove_file(folder.path("app.flow")).unwrap();
            let output = folder.proftune("flow record --out app.flow", &["./app", how]).output().unwrap();
            assert_eq!(output.status.code(), Some(status));
            let profile = folder.json("flow show app.flow", &[]);
            assert_eq!(profile["warnings"].to_string().contains("counted only in part"), how == "kill");
            let cut_off = function(&profile, "cut_off");
            assert_eq!([&cut_off["loops"][0]["histogram"], &cut_off["partial_paths"]], [&histogram([5]), &json!(1)]);
        }
    });
}

#[test]
fn a_run_that_fails_leaves_a_good_profile_alone_and_keeps_its_own_counts() {
    let folder = shapes("gcc", "");
    record(&folder, &["./app", "plain"]);
    let good = folder.read("app.flow");
    for (how, aside) in [("exit", "app.flow.partial"), ("kill", "app.flow.partial-2")] {
        let output = folder.proftune("flow record --out app.flow", &["./app", how]).output().unwrap();
        assert_has(&stderr(&output), &["app.flow is left as it is", aside]);
        let profile = folder.json(&format!("flow show {aside}"), &[]);
        assert_eq!(function(&profile, "cut_off")["loops"][0]["histogram"], histogram([5]));
    }
    folder.refusal("flow record --out app.flow", &["true"]);
    assert_has(&folder.refusal("flow merge app --out app.flow", &[]), &["has counts and this profile has none"]);
    assert_has(&folder.refusal("flow show app.flow --report app.flow", &[]), &["it is a flow profile"]);
    assert_has(&folder.refusal("flow merge app app.flow --out app", &[]), &["it is a program"]);
    assert_eq!(folder.read("app.flow"), good);

    let run = folder.json("flow record --out result", &["sh", "-c", "./app plain; echo 42 > result"]);
    assert_eq!((folder.read("result"), &run["out"]), ("42\n".into(), &json!("result.partial")));
    assert_has(&folder.refusal("flow record --out result", &["./app", "plain"]), &["another kind of file"]);
    folder.json("flow merge app.flow result.partial --out app.flow", &[]);
    assert_eq!(function(&folder.json("flow show app.flow", &[]), "main")["calls"], 2);
}

#[test]
fn the_collectors_socket_is_private_and_is_removed() {
    let folder = shapes("gcc", "");
    let script = "stat -c %a proftune-* > mode; ./app plain";
    let command = ["sh", "-c", "umask 0; exec \"$0\" flow record --out app.flow -- sh -c \"$1\"", PROFTUNE, script];
    folder.run(&command);
    assert_eq!(folder.read("mode"), "700\n");
    assert_eq!(folder.run(&["find", ".", "-name", "proftune-*"]), "");
}

#[test]
fn paths_that_never_repeat_leave_the_profile_bounded_and_the_edges_exact() {
    let folder = shapes("gcc", "");
    folder.json("flow record --out app.flow", &["./app", "scattered"]);
    let profile = proftune::flow::FlowProfile::open(folder.path("app.flow"), &mut proftune::progress::ignore).unwrap();
    let ways = profile.functions().iter().find(|one| one.symbol == "many_ways").unwrap();
    assert!(ways.paths().unwrap().len() <= 65_536 && ways.unlisted_paths() > 0);
    // Bit k of the counter is set in this many of the calls.
    let set = |bit: u32| (0..200_000u64).filter(|count| count >> bit & 1 == 1).count() as u64;
    assert!(ways.calls() == 200_000 && (0..18).all(|bit| ways.block_counts().contains(&set(bit))));
}

#[test]
fn libraries_that_take_each_others_addresses_are_told_apart() {
    let folder = shapes("gcc", "");
    for (name, trips) in [("a", 3), ("b", 5)] {
        let text =
            format!("static volatile int {name};\nvoid plug(void) {{ for (int i = 1; i < {trips}; i++) {name}++; }}");
        folder.write(&format!("{name}.c"), text);
        folder.build("clang", &format!("{} -shared -fPIC -o {name}.so", folder.trace_flags()), &[format!("{name}.c")]);
    }
    // The host is not traced, and does not link the runtime.
    folder.build("gcc", "-pthread -ldl -o app", &[format!("{ROOT}/tests/programs/flow_shapes.c")]);
    let profile = record(&folder, &["./app", "plugins", "./a.so", "./b.so", "./a.so"]);
    let plugs = items(&profile, "functions").iter().filter(|one| one["name"] == "plug");
    assert_eq!(Value::from_iter(plugs.map(|one| one["loops"][0]["histogram"].clone())), json!([{"3": 2}, {"5": 1}]));
}

#[test]
fn exceptions_are_edges() {
    for toolchain in toolchains() {
        let source = format!("{ROOT}/tests/programs/flow_throws.cpp");
        let profile = record(&traced_build(&toolchain.cpp, STRICT, &[source]), &["./app"]);
        assert_paths_add_up(&profile);
        let counter = function(&profile, "demo::count_failures");
        let one = &counter["loops"][0];
        assert_eq!([&one["histogram"], &one["iteration_histogram"]], [&histogram([31]), &histogram([30])]);
        // The first iteration, which throws, starts at the entry.
        assert_eq!(counts(counter, "paths"), [20, 9, 1, 1]);
    }
}

#[test]
fn zlibs_calls_and_loops_agree_with_its_coverage_build() {
    for compiler in ["gcc", "clang"] {
        let folder = traced_build(compiler, "", &zlib());
        let traced = record(&folder, &["./app", "30"]);
        assert_paths_add_up(&traced);
        folder.build(compiler, "--coverage -o covered", &zlib());
        folder.run(&["./covered", "30"]);
        let covered = folder.json("flow show .", &[]);
        let figures = |function: &Value| {
            let loops = items(function, "loops").iter().map(|one| [number(&one["entries"]), number(&one["trips"])]);
            let mut loops = Vec::from_iter(loops.filter(|&[entries, trips]| trips > entries));
            loops.sort_unstable();
            (number(&function["calls"]), loops)
        };
        for ran in items(&covered, "functions").iter().filter(|one| one["calls"] != 0) {
            let name = ran["name"].as_str().unwrap();
            assert_eq!(figures(function(&traced, name)), figures(ran), "{compiler}: {name}");
            if name == "inflate_table" {
                let [mut own, mut covered] = [function(&traced, name), ran].map(|function| counts(function, "blocks"));
                for counts in [&mut own, &mut covered] {
                    counts.retain(|&count| count > 0);
                    counts.sort_unstable();
                    counts.dedup();
                }
                assert!(own.iter().all(|count| covered.contains(count)), "{own:?} {covered:?}");
            }
        }
    }
}

#[test]
fn instruction_counts_are_those_of_objdump() {
    let folder = shapes("gcc", "");
    let listing = folder.run(&["objdump", "-d", "--no-show-raw-insn", "--disassemble=at_least_once", "app"]);
    let body = listing.lines().skip_while(|line| !line.contains("trace_pc")).skip(1);
    let instructions = body.take_while(|line| !line.contains("trace_pc")).count();
    assert_eq!(function(&folder.json("flow show app", &[]), "at_least_once")["loops"][0]["instructions"], instructions);
}

#[test]
fn builds_that_cannot_be_traced_get_the_remedy() {
    let refusal = |folder: &Folder| folder.refusal("flow record --out app.flow", &["./app", "plain"]);
    let folder = shapes("gcc", "-g0");
    assert_has(&refusal(&folder), &["/app: it has no debug information", "flow cflags"]);
    assert_has(&folder.refusal("flow record --out app", &["./app"]), &["app: it is a program"]);
    folder.run(&["strip", "app"]);
    assert_has(&refusal(&folder), &["/app: it has no debug information", "do not strip it"]);
    assert_has(&refusal(&shapes("gcc", "-O1 -fomit-frame-pointer")), &["no frame pointer"]);
    assert_has(&folder.refusal("flow record --out app.flow", &["true"]), &["true ran no traced code", "flow ldflags"]);
    assert_has(&folder.refusal("flow record --out no/app.flow", &["touch", "ran"]), &["no/app.flow"]);
    assert!(!folder.path("app.flow").exists() && !folder.path("ran").exists());

    let folder = shapes("clang", "-O2");
    let output = folder.proftune("flow record --out app.flow", &["./app", "plain"]).output().unwrap();
    assert_has(&stderr(&output), &["built with optimisation"]);
    assert!(function(&folder.json("flow show app.flow", &[]), "triangle")["loops"][0]["unroll"].is_null());
}

#[test]
fn a_profile_brings_only_source_files_into_a_report() {
    let folder = shapes("gcc", "");
    record(&folder, &["./app", "plain"]);
    let (stored, source) = (folder.read("app.flow"), format!("{ROOT}/tests/programs/flow_shapes.c"));
    ["copy.C", "key", "login.json"].iter().for_each(|name| folder.write(name, "marked words\n".repeat(1000)));
    folder.run(&["ln", "-s", "key", "link.c"]);
    for (name, is_shown) in [("copy.C", true), ("key", false), ("login.json", false), ("link.c", false)] {
        folder.write("other.flow", stored.replace(&source, name));
        let text = succeed(&mut folder.proftune("flow show other.flow --report page.html", &[]));
        assert_eq!(
            [text, folder.read("page.html")].map(|shown| shown.contains("marked words")),
            [is_shown; 2],
            "{name}"
        );
    }
}

#[test]
fn coroutines_are_counted_as_if_each_had_a_thread() {
    for toolchain in toolchains().iter() {
        let folder = traced_build(&toolchain.c, STRICT, &[format!("{ROOT}/tests/programs/flow_coroutines.c")]);
        let profile = record(&folder, &["./app"]);
        for (name, calls, iterations) in [("produce", 6, 9), ("consume", 3, 20), ("main", 1, 3)] {
            let found = function(&profile, name);
            assert_eq!([&found["calls"], &found["partial_paths"]], [calls, 0], "{name}");
            assert_eq!(found["loops"][0]["iteration_histogram"], histogram(vec![iterations; calls]), "{name}");
        }
    }
}
