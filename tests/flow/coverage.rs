//! `--coverage` builds, judged by gcov and llvm-cov.

use super::{STRICT, counts, function, items, number};
use crate::common::compilers::{Toolchain, toolchains, zlib};
use crate::common::{Folder, ROOT, assert_has, stderr, stdout};
use proftune::flow::FlowProfile;
use serde_json::{Value, json};
use std::collections::BTreeMap;

fn files_in(folder: &Folder, extension: &str) -> Vec<String> {
    let names = folder.path("").read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter(|name| name.ends_with(extension)).collect()
}

fn by_symbol<'a>(profile: &'a Value, symbol: &str) -> &'a Value {
    items(profile, "functions").iter().find(|one| one["symbol"] == symbol).unwrap()
}

/// Gives the number of functions compared.
fn compare_with_gcov(folder: &Folder, gcov: &str, counters: &str) -> usize {
    let ours = folder.json(&format!("flow show {counters}"), &[]);
    let report: Value = serde_json::from_str(&folder.run(&[gcov, "-b", "--json-format", "-t", counters])).unwrap();
    let lines = Vec::from_iter(items(&report, "files").iter().flat_map(|file| items(file, "lines")));
    let functions = Vec::from_iter(items(&report, "files").iter().flat_map(|file| items(file, "functions")));
    assert_eq!(functions.len(), items(&ours, "functions").len());
    for theirs in &functions {
        let (own, name) = (by_symbol(&ours, theirs["name"].as_str().unwrap()), &theirs["name"]);
        let blocks = counts(own, "blocks");
        // gcov leaves out the first block and the last.
        let executed = blocks[1..blocks.len() - 1].iter().filter(|&&count| count > 0).count();
        let expected = ["execution_count", "blocks", "blocks_executed", "start_line"].map(|key| theirs[key].clone());
        assert_eq!(json!([own["calls"], blocks.len() - 2, executed, own["line"]]), json!(expected), "{name}");

        let own_lines = lines.iter().filter(|line| line["function_name"] == *name);
        let branches = Vec::from_iter(own_lines.flat_map(|line| items(line, "branches")));
        let edges = items(own, "edges");
        let is_branch = |edge: &&Value| edges.iter().filter(|other| other["from"] == edge["from"]).count() > 1;
        let mut sides = [branches.clone(), Vec::from_iter(edges.iter().filter(is_branch))]
            .map(|side| Vec::from_iter(side.iter().map(|branch| number(&branch["count"]))));
        sides.iter_mut().for_each(|side| side.sort_unstable());
        assert_eq!(sides[0], sides[1], "{name}");
        for branch in branches.iter().filter(|branch| branch.get("source_block_id").is_some()) {
            let (from, to) = (&branch["source_block_id"], &branch["destination_block_id"]);
            assert!(edges.contains(&json!({"from": from, "to": to, "count": branch["count"]})), "{name}: {branch}");
        }
    }
    functions.len()
}

fn compare_with_llvm_cov(folder: &Folder, llvm_cov: &str, counters: &str) -> usize {
    let ours = folder.json(&format!("flow show {counters}"), &[]);
    let dump = stderr(&folder.command(&[llvm_cov, "gcov", "--dump", "-n", counters]).output().unwrap());
    let numbers = |text: &str| Vec::from_iter(text.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse::<u64>));
    let functions = Vec::from_iter(dump.split("===== ").skip(1));
    assert_eq!(functions.len(), items(&ours, "functions").len());
    for text in &functions {
        let own = by_symbol(&ours, text.split(' ').next().unwrap());
        let (mut theirs, mut blocks, mut surplus) = (BTreeMap::new(), Vec::new(), BTreeMap::<u64, i64>::new());
        for (from, block) in (0..).zip(text.split("Block : ").skip(1)) {
            blocks.push(numbers(block)[1]);
            let targets = block.lines().find_map(|line| line.split_once("Destination Edges"));
            for pair in numbers(targets.unwrap_or_default().1).chunks(2) {
                *theirs.entry((from, pair[0])).or_insert(0) += pair[1];
                *surplus.entry(from).or_default() -= pair[1] as i64;
                *surplus.entry(pair[0]).or_default() += pair[1] as i64;
            }
        }
        assert_eq!(own["unbalanced_blocks"], json!([]));
        // Where clang lost a counter, llvm-cov's own figures break conservation. A traced build judges those.
        if surplus.values().any(|&left| left != 0) {
            assert_eq!(own["name"], "inflate_table");
            continue;
        }
        // llvm-cov gives the exit no count, and adds an edge from it to the entry.
        blocks[1] = theirs.remove(&(1, 0)).unwrap();
        assert_eq!(blocks, counts(own, "blocks"), "{}", own["name"]);
        for edge in items(own, "edges") {
            *theirs.entry((number(&edge["from"]), number(&edge["to"]))).or_default() -= number(&edge["count"]);
        }
        assert!(theirs.values().all(|&left| left == 0), "{}", own["name"]);
    }
    functions.len()
}

#[test]
fn every_function_of_zlib_has_the_counts_that_the_compilers_own_tool_gives() {
    // From its release 20, clang writes another layout.
    let newer = std::env::var("PROFTUNE_TEST_CLANG").map(|bin| format!("{bin}/clang"));
    let newer = newer.map(|c| Toolchain { cpp: format!("{c}++"), c, gcov: None });
    for toolchain in toolchains().into_iter().chain(newer) {
        let (folder, mut compared) = (Folder::new(), 0);
        folder.build(&toolchain.c, "--coverage -o app", &zlib());
        folder.run(&["./app", "100"]);
        for counters in files_in(&folder, ".gcda") {
            compared += match &toolchain.gcov {
                Some(gcov) => compare_with_gcov(&folder, gcov, &counters),
                None => compare_with_llvm_cov(
                    &folder,
                    &(toolchain.c.trim_end_matches("clang").to_owned() + "llvm-cov"),
                    &counters,
                ),
            };
        }
        assert!(compared > 150, "{}: {compared}", toolchain.c);
        assert_eq!(items(&folder.json("flow show .", &[]), "functions").len(), compared);
    }
}

fn shapes(compiler: &str, scenario: &str) -> Folder {
    let folder = Folder::new();
    folder.build(
        compiler,
        &format!("{STRICT} --coverage -c -o app.o"),
        &[format!("{ROOT}/tests/programs/flow_shapes.c")],
    );
    folder.build(compiler, "--coverage -pthread -ldl -o app", &["app.o"]);
    folder.run(&["./app", scenario]);
    folder
}

#[test]
fn mean_trip_counts_are_exact_and_what_coverage_lacks_is_absent() {
    for toolchain in toolchains() {
        let folder = shapes(&toolchain.c, "plain");
        let profile = folder.json("flow show app.gcda", &[]);
        let (triangle, once) = (function(&profile, "triangle"), &function(&profile, "at_least_once")["loops"][0]);
        let inner = &triangle["loops"][1];
        let figures = ["line", "entries", "mean_trips", "iterations"].map(|key| inner[key].clone());
        assert_eq!(json!(figures), json!([18, 200, 100.5, 199 * 200 / 2]), "{}", toolchain.c);
        let figures = json!([once["line"], once["entries"], once["trips"], once["iterations"]]);
        // Some releases of clang do not count this loop's back edge.
        let is_doubted = profile["warnings"].to_string().contains("wrong in at_least_once");
        assert_eq!(
            figures,
            if is_doubted && toolchain.gcov.is_none() { json!([34, 3, 3, 3]) } else { json!([34, 3, 5, 5]) }
        );
        assert!(
            [&triangle["paths"], &inner["histogram"], &inner["instructions"], &inner["unroll"]].map(Value::is_null)
                == [true; 4]
        );
        assert_has(&stdout(&folder.proftune("flow show .", &[]).output().unwrap()), &["histogram absent"]);
        assert_eq!(folder.json("flow advise .", &[])["advice"][0]["rule"], "unroll_needs_trace");
    }
}

#[test]
fn a_second_return_from_setjmp_is_solved() {
    let folder = shapes("gcc", "jumps");
    assert!(compare_with_gcov(&folder, "gcov", "app.gcda") > 10);
}

#[test]
fn each_kind_of_bad_file_is_named_with_its_remedy() {
    for compiler in ["gcc", "clang"] {
        let folder = shapes(compiler, "plain");
        let [notes, counters] = ["app.gcno", "app.gcda"].map(|name| std::fs::read(folder.path(name)).unwrap());
        let refusal = |notes: &[u8], counters: &[u8]| {
            folder.write("app.gcno", notes);
            folder.write("app.gcda", counters);
            FlowProfile::open(folder.path("app.gcda"), &mut proftune::progress::ignore)
                .map(drop)
                .unwrap_err()
                .to_string()
        };
        let patched = |bytes: &[u8], at: usize, with: &[u8]| [&bytes[..at], with, &bytes[at + 4..]].concat();
        assert_has(
            &refusal(&notes, &patched(&counters, 8, b"else")),
            &["app.gcda: this is from another build", "delete it"],
        );
        assert_has(
            &refusal(&patched(&notes, 4, b"*19Z"), &counters),
            &["app.gcno: the version `Z91*`", "build with gcc"],
        );
        assert_has(&refusal(&counters, &counters), &["app.gcno: this is not a .gcno file"]);
        for length in (0..counters.len() - 4).step_by(4) {
            assert_has(
                &refusal(&notes, &counters[..length]),
                &["app.gcda: the file is cut short", "run the program again"],
            );
        }
        for length in (0..notes.len() - 2000).step_by(61) {
            assert_has(&refusal(&notes[..length], &counters), &["app.gcno: the file is cut short", "compile it again"]);
        }
        std::fs::remove_file(folder.path("app.gcno")).unwrap();
        assert_has(&folder.refusal("flow show .", &[]), &["app.gcda: app.gcno is missing", "copy it"]);
    }
}
