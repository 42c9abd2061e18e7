//! The preload as a guest in programs with threads, forks, signal handlers, cancellation and plugins.

use crate::common::*;
use serde_json::Value;
use std::collections::BTreeSet;
use std::path::Path;
use std::process::Output;

/// As in `hazards.c`.
const DATASET_BYTES: u64 = 8 * 16 * 4;
const READS: u64 = 30_000;

/// What the program printed under `record`, and the replay.
fn record_hazard(library: &Hdf5, hazard: &str, status: i32) -> (Output, Value) {
    let flags = [&library.flags[..], &["-pthread".into(), "-rdynamic".into()]].concat();
    let (folder, program) = (Folder::new(), compile("tests/programs/hazards.c", &flags));
    folder.run(&[&program, "make_data"]);
    let output = folder.proftune("record --out recording", &[&program, hazard]).output().unwrap();
    assert_eq!(output.status.code(), Some(status), "{hazard} on {}: {}", library.name, stderr(&output));
    (output, folder.json("replay recording", &[]))
}

/// Checks that every cache was replayed exactly, and that the recording has this many reads of a whole dataset.
fn assert_whole(hazard: &str, caches: usize, reads: u64) {
    for library in libraries() {
        let (output, replay) = record_hazard(&library, hazard, 0);
        let case = format!("{hazard} on {}", library.name);
        assert!(!stderr(&output).contains("stopped early"), "{case}");
        assert_eq!(self_checks(&replay), vec!["exact"; caches], "{case}");
        let wanted = replay["datasets"].as_array().unwrap().iter().map(|set| set["bytes_wanted"].as_u64().unwrap());
        assert_eq!(wanted.sum::<u64>(), reads * DATASET_BYTES, "{case}");
    }
}

#[test]
fn threads_that_share_a_file_and_have_their_own_are_recorded_exactly() {
    assert_whole("threads", 1 + 4 * (1 + 25), 1 + 4 * 25 * 2 * 2);
}

#[test]
fn a_fork_does_not_hang_on_the_programs_own_fork_handler() {
    assert_whole("fork_with_own_lock", 2, 1);
}

#[test]
fn a_fork_does_not_wait_on_a_handler_that_a_librarys_constructor_registered() {
    const SOURCE: &str = "tests/programs/fork_handler.c";
    let library = compile(SOURCE, &["-DLIBRARY", "-shared", "-fPIC", "-pthread"].map(Into::into));
    let program =
        compile(SOURCE, &[system_library().flags, vec![library, "-pthread".into(), "-rdynamic".into()]].concat());
    let folder = Folder::new();
    succeed(&mut folder.proftune("record --out recording", &[&program]));
    assert_eq!(self_checks(&folder.json("replay recording", &[])), ["exact"]);
}

#[test]
fn an_open_file_is_checked_at_exit_only_where_that_cannot_hang() {
    for library in libraries() {
        for (hazard, check) in [
            ("exit_while_held", "unchecked"),
            ("exit_in_child", "unchecked"),
            ("exit_unhandled", "exact"),
            ("exit_and_join", "exact"),
            ("exit_beside_thread", "exact"),
        ] {
            assert_eq!(self_checks(&record_hazard(&library, hazard, 0).1), [check], "{hazard} on {}", library.name);
        }
    }
}

#[test]
fn a_child_that_is_forked_while_another_thread_records_starts_afresh() {
    assert_whole("fork_under_lock", 3, 1 + READS + 2);
}

#[test]
fn a_thread_is_cancelled_only_where_it_would_be_alone() {
    assert_whole("cancelled", 2, 1 + READS + 2);
}

#[test]
fn calls_from_a_callback_are_recorded_and_errno_is_kept() {
    assert_whole("nested", 1, 3 + READS);
}

#[test]
fn a_signal_handler_may_exit_or_use_hdf5_in_the_middle_of_a_record() {
    for library in libraries() {
        for (hazard, status, printed) in
            [("exit_in_transfer", 7, ""), ("exit_in_trace", 7, ""), ("hdf5_in_handler", 0, "handled\n")]
        {
            let (output, replay) = record_hazard(&library, hazard, status);
            assert_eq!((stdout(&output).as_str(), self_checks(&replay)), (printed, vec!["unchecked"]), "{hazard}");
            assert_has(&replay["warnings"].to_string(), &["only part"]);
            if hazard == "hdf5_in_handler" {
                assert_has(&stderr(&output), &["stopped early because a signal handler"]);
            }
        }
    }
}

fn plugin(library: &Hdf5) -> String {
    compile("tests/programs/plugin.c", &[&library.flags[..], &["-shared".into(), "-fPIC".into()]].concat())
}

/// A plugin with a copy of the system's library, under another SONAME and with other symbol versions.
fn plugin_with_copy(folder: &Folder) -> String {
    let flags = system_library().flags;
    let folders = flags.iter().filter_map(|flag| flag.strip_prefix("-L"));
    let original = folders.map(|folder| Path::new(folder).join("libhdf5.so")).find(|path| path.exists()).unwrap();
    let mut bytes = std::fs::read(original).unwrap();
    // The two names of a version have the same ELF hash, which the version tables store.
    for (old, new) in [(b"libhdf5_ser", b"libhdf5_two"), (b"HDF5_SERIAL", b"HDF5_SERJ1L")] {
        let places = Vec::from_iter((0..bytes.len()).filter(|&at| bytes[at] == old[0] && bytes[at..].starts_with(old)));
        assert!(!places.is_empty());
        places.into_iter().for_each(|place| bytes[place..][..new.len()].copy_from_slice(new));
    }
    folder.write("copy.so", bytes);
    let listing = folder.run(&["objdump", "-p", "copy.so"]);
    let soname = listing.split_whitespace().skip_while(|&word| word != "SONAME").nth(1).unwrap();
    std::fs::rename(folder.path("copy.so"), folder.path(soname)).unwrap();
    let headers = Vec::from_iter(flags.iter().filter(|flag| flag.starts_with("-I")).cloned()).join(" ");
    let flags = format!("{headers} {soname} -Wl,-rpath,$ORIGIN -O2 -shared -fPIC -o plugin.so");
    folder.build("cc", &flags, &[format!("{ROOT}/tests/programs/plugin.c")]);
    folder.path("plugin.so").display().to_string()
}

fn check_host(mode: &str, plugins: &[String]) -> Value {
    check_linked_host(&[], mode, plugins)
}

/// Runs the host alone, under `run` and under `record`. Only the size of the cache may differ in what it prints.
fn check_linked_host(linked: &[String], mode: &str, plugins: &[String]) -> Value {
    let flags = ["-pthread", "-rdynamic", "-ldl", "-Wl,--no-as-needed"].map(Into::into);
    let host = compile("tests/programs/plugin_host.c", &[&flags, linked].concat());
    let (folder, program) = (Folder::new(), [&host, mode].into_iter().chain(plugins.iter().map(String::as_str)));
    let program = Vec::from_iter(program);
    let alone = folder.run(&program);
    folder.write("small.toml", fixed_size(50_000));
    assert_has(&alone, &[" 2097152"]);
    assert_eq!(succeed(&mut folder.proftune("run --config small.toml", &program)), alone.replace(" 2097152", " 50000"));
    assert_eq!(succeed(&mut folder.proftune("record --out recording", &program)), alone);
    folder.json("replay recording", &[])
}

#[test]
fn plugins_are_unloaded_and_each_reaches_its_own_library() {
    let folder = Folder::new();
    // Older builds would clash over their own dependencies, with or without the preload.
    let plugins = [plugin(&libraries().pop().unwrap()), plugin_with_copy(&folder)];
    let replay = check_host("local", &[&plugins[..], &plugins].concat());
    assert_eq!(self_checks(&replay), vec!["exact"; 2 * plugins.len()]);
}

/// The two libraries are loaded with the program, or the second or both of them later.
fn check_both_orders(first: String, second: String) {
    for plugins in [[first.clone(), second.clone()], [second, first]] {
        for linked in [&plugins[..], &plugins[..1], &[]] {
            assert_eq!(self_checks(&check_linked_host(linked, "together", &plugins)), ["exact"; 2], "{linked:?}");
        }
    }
}

#[test]
fn symbol_versions_keep_two_libraries_in_the_global_scope_apart() {
    let folder = Folder::new();
    check_both_orders(plugin(&system_library()), plugin_with_copy(&folder));
}

#[test]
#[ignore = "needs Open MPI"]
fn a_program_may_use_both_the_serial_and_the_parallel_build() {
    let flags = [package_flags("hdf5-openmpi"), package_flags("ompi-c"), vec!["-shared".into(), "-fPIC".into()]];
    check_both_orders(plugin(&system_library()), compile("tests/programs/plugin.c", &flags.concat()));
}

#[test]
fn a_library_in_the_global_scope_survives_dlclose() {
    for library in libraries() {
        assert_eq!(self_checks(&check_host("global", &vec![plugin(&library); 3])), ["exact"; 3]);
    }
}

#[test]
fn a_signal_handler_and_the_child_of_a_vfork_do_not_wait_for_the_loader() {
    assert_eq!(self_checks(&check_host("busy_loader", &[plugin(&system_library())])), ["exact"]);
}

#[test]
fn a_fork_leaves_no_lock_of_the_loader_held() {
    assert_eq!(self_checks(&check_host("forks", &[plugin(&system_library())])), ["exact"]);
}

#[test]
fn the_preload_exports_only_functions_of_hdf5_and_of_the_c_library() {
    let folder = Folder::new();
    folder.write("preload.so", proftune_embedded::PRELOAD.bytes);
    let exports = |path: &str| {
        let listing = folder.run(&["nm", "--dynamic", "--defined-only", "--format=just-symbols", path.trim()]);
        BTreeSet::from_iter(listing.lines().map(|line| line.split('@').next().unwrap().to_owned()))
    };
    let (own, of_libc) = (exports("preload.so"), exports(&folder.run(&["cc", "-print-file-name=libc.so.6"])));
    assert!(["H5Fopen", "H5Dread_async", "H5FO_delete", "execl", "pread64"].iter().all(|&name| own.contains(name)));
    let others = Vec::from_iter(own.difference(&of_libc).filter(|name| !name.starts_with("H5")));
    assert!(others.is_empty(), "{others:?}");
}
