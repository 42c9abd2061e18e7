//! Sections by file, links, slow storage, and what the model does not cover.

use super::{message, number, peak_memory, rules};
use crate::common::*;
use serde_json::json;

fn with_files() -> (Folder, String) {
    let (folder, program) = (Folder::new(), system_library().program("files"));
    folder.run(&[&program, "make"]);
    (folder, program)
}

#[test]
fn files_that_differ_get_sections_which_run_applies() {
    let (folder, program) = with_files();
    let tuning = folder.json("tune --no-verify --read-latency 100us --out found.toml", &[&program, "mixed"]);
    let sections = tuning["recommended"]["settings"]["files"]
        .as_object()
        .unwrap_or_else(|| panic!("{}", folder.read("found.toml")));
    assert_eq!(Vec::from_iter(sections.keys()), ["shard_*.h5"]);
    assert_eq!(tuning["recommended"]["misses"], folder.judged("run --config found.toml", &[&program, "mixed"]).misses);
    assert!(
        peak_memory(&folder, "found.toml", &[&program, "mixed"]) * 2
            < peak_memory(&folder, "/dev/null", &[&program, "mixed"])
    );
    assert!(number(&tuning["recommended"]["misses"]) <= 1.001 * number(&tuning["baseline"]["misses"]));
}

#[test]
fn a_linked_file_is_named_and_tuned_and_eviction_never_fails_its_open() {
    let (folder, program) = with_files();
    folder.json("record --out linked", &[&program, "linked"]);
    let replay = folder.json("replay linked", &[]);
    assert!(
        replay["files"].as_array().unwrap().iter().any(|file| file["path"].as_str().unwrap().ends_with("/index.h5"))
    );
    let tuning = folder.json("tune linked --read-latency 100us --out found.toml", &[]);
    assert_eq!(tuning["recommended"]["misses"], folder.judged("run --config found.toml", &[&program, "linked"]).misses);
    assert!(number(&tuning["recommended"]["misses"]) * 2.0 < number(&tuning["baseline"]["misses"]));
    for settings in
        ["evict_on_close = true", "[files.'index.h5']\nevict_on_close = true", "[files.'./*']\nevict_on_close = true"]
    {
        folder.write("evict.toml", settings);
        for scenario in ["linked", "linked_and_open"] {
            folder.json("run --config evict.toml", &[&program, scenario]);
        }
    }
}

#[test]
fn slow_reads_are_measured_and_buy_a_larger_cache() {
    let (folder, workload) = (Folder::new(), system_library().workload("big_group", 3));
    let program = folder.prepare(&workload, None);
    let slow_disk = compile("tests/programs/slow_disk.c", &["-shared".into(), "-fPIC".into()]);
    succeed(folder.proftune("record --out slow", &program).env("LD_PRELOAD", slow_disk));
    let (slow, local) = (folder.json("tune slow", &[]), folder.json("tune slow --read-latency 0s", &[]));
    assert!(number(&slow["read_latency"]) >= 200e-6 && rules(&slow).contains(&"slow_storage"), "{slow}");
    let [slow, local] =
        [slow, local].map(|tuning| number(&tuning["recommended"]["misses"]) / number(&tuning["baseline"]["misses"]));
    assert!(slow < 0.9 && local >= 1.0, "{slow} {local}");
}

#[test]
fn what_the_model_does_not_cover_is_named_and_left_to_real_runs() {
    let future = compile("tests/programs/other_release.c", &["-DRELEASE=7,1,0", "-shared", "-fPIC"].map(String::from));
    let (folder, program) = with_files();
    for (scenario, preload, words) in [
        ("swmr", "", "single-writer access (SWMR)"),
        ("image", "", "a cache image"),
        ("read_image", "", "a cache image"),
        ("linked", &future, "HDF5 7.1.0, which was never tested"),
    ] {
        let tune = |options: &str| -> serde_json::Value {
            let mut command =
                folder.proftune(&format!("--json tune --read-latency 10ms {options}"), &[&program, scenario]);
            serde_json::from_str(&succeed(command.env("LD_PRELOAD", preload))).unwrap()
        };
        let (predicted, proved) = (tune("--no-verify"), tune("--runs 2"));
        assert_has(message(&predicted, "not_modelled"), &[words, "needs real runs"]);
        assert_eq!(predicted["changed_fields"], json!([]));
        assert_has(message(&proved, "not_modelled"), &[words, "rests on the measured ones alone"]);
        assert!(scenario != "linked" || proved["changed_fields"] != json!([]));
    }
}

#[test]
fn sections_are_checked_shown_and_emitted() {
    let folder = Folder::new();
    for (text, words) in [
        ("[files.'*.h5']\n\nmax_size = '512K'", "bad.toml:3: "),
        ("rdcc_w0 = 2", "rdcc_w0 is 2, but it takes a number from 0 to 1"),
        ("[files]\nmax_size = 9", "a section is written as"),
        ("[files.a.h5]\nmax_size = 9", "there is no section [h5]"),
        ("rdcc_bytes = 1", "did you mean `rdcc_nbytes`"),
    ] {
        folder.write("bad.toml", text);
        assert_has(&folder.refusal("config check bad.toml", &[]), &[words]);
    }
    let odd = "a\"'*/?.h5";
    folder.write(
        "good.toml",
        format!("max_size = '9M'\nrdcc_nslots = 11\n[files.{odd:?}]\nrdcc_nslots = 13\n[Files.'*']\nmax_size = '7M'"),
    );
    folder.write("again.toml", succeed(&mut folder.proftune("config show good.toml", &[])));
    assert_eq!(
        folder.json("config show again.toml", &[])["files"],
        json!({odd: {"rdcc_nslots": 13}, "*": {"max_size": 7 << 20}})
    );
    std::fs::create_dir(folder.path("a\"'b")).unwrap();
    let (paths, expected) = (["a\"'b/c.h5", "d.h5"], format!("13 {}\n11 {}\n", 9 << 20, 7 << 20));

    let main = "int main(int n, char **paths) { for (int i = 1; i < n; i++) {
        hid_t list = H5Pcreate(H5P_FILE_ACCESS); H5AC_cache_config_t config = {.version = 1}; size_t slots;
        set_tuned_cache(list, paths[i]); H5Pget_mdc_config(list, &config); H5Pget_cache(list, NULL, &slots, NULL, NULL);
        printf(\"%zu %zu\\n\", slots, config.max_size); } }";
    folder.write(
        "tuned.c",
        succeed(&mut folder.proftune("config emit good.toml --as c", &[])) + "#include <stdio.h>\n" + main,
    );
    folder.build(
        "cc",
        "-Wall -Wextra -Werror -o tuned",
        &[&["tuned.c".to_owned()][..], &system_library().flags].concat(),
    );
    assert_eq!(folder.run(&[&["./tuned"][..], &paths].concat()), expected);
    let main = "import sys\nfor path in sys.argv[1:]:\n    file = open_tuned(path, 'w').id
    print(file.get_access_plist().get_cache()[1], file.get_mdc_config().max_size)";
    folder.write("tuned.py", succeed(&mut folder.proftune("config emit good.toml --as python", &[])) + main);
    assert_eq!(folder.run(&[&[&scipy_python(), "tuned.py"][..], &paths].concat()), expected);
}
