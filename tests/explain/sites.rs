//! The first site is the line that was planted, in each language.

use super::*;

fn first_site(explanation: &Value) -> &str {
    explanation["sites"][0]["location"].as_str().unwrap()
}

#[track_caller]
fn assert_first(explanation: &Value, source: &str, mark: &str) {
    assert!(first_site(explanation).ends_with(&planted(source, mark)), "{:#}", explanation["sites"]);
}

#[test]
fn c_has_its_line_also_from_a_separate_file_and_after_the_program_is_gone() {
    let (folder, built) = with_data(&system_library());
    let script = "objcopy --only-keep-debug --compress-debug-sections \"$0\" calls.debug && \
                  objcopy --strip-all --add-gnu-debuglink=calls.debug \"$0\" calls";
    folder.run(&["sh", "-c", script, &built]);
    folder.json("record --calls-only --out recording", &["./calls", "bands", "data.h5"]);
    folder.run(&["rm", "calls", "calls.debug"]);
    let explained = folder.json("explain recording", &[]);
    assert_first(&explained, "calls.c", "The planted line");
    assert_eq!(
        (&explained["sites"][0]["function"], &explained["warnings"]),
        (&"H5Dread".into(), &Value::Array(Vec::new()))
    );
}

#[test]
fn without_debug_information_a_site_is_a_function_and_there_is_a_hint() {
    let (folder, built) = with_data(&system_library());
    for (strip, location) in [("--strip-debug", "main"), ("--strip-all", "calls")] {
        folder.run(&["objcopy", strip, &built, "calls"]);
        let explained = folder.json("explain", &["./calls", "one_block", "data.h5"]);
        assert_eq!(first_site(&explained), location);
        assert_has(&explained["warnings"].to_string(), &["compile it with -g"]);
    }
}

#[test]
fn fortran_has_its_line() {
    let (folder, _) = with_data(&system_library());
    let source = [&format!("{ROOT}/tests/programs/calls.f90"), "-lhdf5hl_fortran", "-lhdf5_fortran"].map(String::from);
    folder.build(
        "gfortran",
        "-g -O2 -Wall -Werror -std=f2008 -o calls",
        &[&source[..], &system_library().flags].concat(),
    );
    assert_first(&folder.json("explain", &["./calls"]), "calls.f90", "The planted line");
    assert_first(&folder.json("explain", &["./calls", "loop"]), "calls.f90", "Not the last line");
}

#[test]
fn python_has_the_scripts_line_and_a_cure_in_its_terms() {
    let ((folder, _), script) = (with_data(&system_library()), format!("{ROOT}/tests/programs/calls.py"));
    folder.run(&["h5copy", "-i", "data.h5", "-o", "grid.h5", "-s", "grid", "-d", "grid"]);
    let cases = [
        ("h5py", python(), "file_reopened", "rdcc_nbytes="),
        ("netcdf", scipy_python(), "chunk_cache_too_small", "netCDF4.set_chunk_cache("),
        ("pool", python(), "chunk_cache_too_small", "h5py.File("),
    ];
    for (way, python, rule, cure) in sweep(1, cases) {
        let (explained, mark) = (folder.json("explain", &[&python, &script, way]), format!("planted line of {way}"));
        assert_first(&explained, "calls.py", &mark);
        assert_has(message(&explained, rule), &["/grid", cure]);
    }
}

#[test]
#[ignore = "needs each version of Python"]
fn every_version_of_python_gives_its_line_in_a_folder_of_any_name() {
    let (folder, _) = with_data(&system_library());
    let library = compile(
        "tests/programs/read_grid.c",
        &[&system_library().flags[..], &["-shared".into(), "-fPIC".into()]].concat(),
    );
    for python in std::env::var("PROFTUNE_TEST_PYTHONS").unwrap().split(':').filter(|path| !path.is_empty()) {
        for name in ["plain", "été", "数据", "🌊"] {
            let script = format!("{name}/calls.py");
            folder.run(&["install", "-D", &format!("{ROOT}/tests/programs/calls.py"), &script]);
            let expected = format!("{name}/{}", planted("calls.py", "planted line of a library"));
            assert_eq!(first_site(&folder.json("explain", &[python, &script, &library])), expected, "{python}");
        }
    }
}
