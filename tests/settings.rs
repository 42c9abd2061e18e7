//! The table of settings: calls by name, sections, and each route by which a setting reaches the real HDF5.

use crate::common::*;
use proftune::cache::config::{Language, Settings};
use std::path::Path;

const SECTIONS: &str = "
rdcc_nslots = 11
rdcc_nbytes = 1000
[datasets.'/g/*']
rdcc_nbytes = 2000
[datasets.'[^a-s]']
rdcc_nslots = 13
[files.'own*']
rdcc_nslots = 17
[files.'own*'.datasets.'u*']
rdcc_nbytes = 3000
";
const DATASETS: [&str; 4] = ["/plain", "/g/t", "/h/t", "/g/u"];
/// For each file, the slots and bytes that `SECTIONS` gives each of `DATASETS`.
const EXPECTED: [(&str, [&str; 4]); 2] = [
    ("other.h5", ["11:1000", "11:2000", "13:1000", "11:2000"]),
    ("own.h5", ["17:1000", "17:2000", "13:1000", "17:3000"]),
];

/// Checks `line` and `SECTIONS` through the preload, the header and emitted code. `getter` gives a `c_type`.
fn assert_every_route_applies(libraries: &[Hdf5], line: &str, getter: &str, c_type: &str, value: &str) {
    let folder = Folder::new();
    folder.write("probe.toml", format!("{line}\n{SECTIONS}"));
    let emitted = |language| Settings::open(folder.path("probe.toml")).unwrap().emit(language);
    folder.write("tuned.c", emitted(Language::C));
    folder.write("tuned.f90", emitted(Language::Fortran));
    let [probe, glue] = ["c", "f90"].map(|extension| format!("{ROOT}/tests/programs/settings_probe.{extension}"));
    folder.run(&["gfortran", "-Wall", "-Werror", "-std=f2008", "-c", "tuned.f90", &glue]);
    // Programs look for the library by its SONAME.
    let built = Path::new(PROFTUNE).with_file_name("deps/libproftune.so");
    std::os::unix::fs::symlink(built, folder.path("libproftune.so.0")).unwrap();
    // With `-lgfortran`, an old release's folder would supply its own.
    let runtime = folder.run(&["gfortran", "-print-file-name=libgfortran.so"]);
    let fortran = format!("-DEMITTED_FORTRAN tuned.o settings_probe.o {runtime}");
    let routes = [
        ("", &[PROFTUNE, "run", "--config", "probe.toml", "--"][..]),
        ("-DEMITTED_C=\"tuned.c\" -I.", &[]),
        (&fortran, &[]),
        ("-DHEADER libproftune.so.0 -Wl,-rpath,.", &[]),
    ];
    for (library, (route, prefix)) in libraries.iter().flat_map(|library| routes.map(|route| (library, route))) {
        let mut compiler = folder.command(&["cc", "-Wall", "-Wextra", "-Werror", &format!("-I{ROOT}/include"), &probe]);
        compiler.args([format!("-DGETTER={getter}"), format!("-DTYPE={c_type}")]).args(route.split_whitespace());
        succeed(compiler.args(&library.flags));
        for (file, caches) in EXPECTED {
            let printed = folder.run(&[prefix, &["./a.out", file], &DATASETS].concat());
            let twice = String::from_iter(caches.map(|cache| format!(" {cache} {cache}")));
            assert_eq!(printed, format!("{value}{twice}"), "{} {route}", library.name);
        }
    }
}

#[test]
fn sections_select_files_and_datasets_by_every_route() {
    assert_every_route_applies(&every_library(), "", "H5Pget_evict_on_close", "hbool_t", "0");
}

#[test]
#[ignore = "needs Open MPI"]
fn a_build_that_refuses_evict_on_close_gets_the_rest() {
    let flags = [package_flags("hdf5-openmpi"), package_flags("ompi-c")].concat();
    let parallel = [Hdf5 { name: "parallel".into(), flags }];
    assert_every_route_applies(&parallel, "evict_on_close = true", "H5Pget_evict_on_close", "hbool_t", "0");
}

#[test]
fn the_sieve_buffer_is_set_by_every_route() {
    assert_every_route_applies(&every_library(), "sieve_buf_size = '3K'", "H5Pget_sieve_buf_size", "size_t", "3072");
    let code = Settings::parse("sieve_buf_size = 0").unwrap().emit(Language::Python)
        + "print(open_tuned('new.h5', 'w').create_group('g').file.id.get_access_plist().get_sieve_buf_size())";
    let in_memory = "\nprint(len(open_tuned('new.h5', 'w', driver='core', backing_store=False)))";
    assert_eq!(Folder::new().run(&[&python(), "-c", &(code + in_memory)]), "0\n0\n");
}

#[test]
fn h5py_gets_the_sections_from_emitted_code_and_from_the_preload() {
    let folder = Folder::new();
    folder.write("probe.toml", SECTIONS);
    let script = |prelude: &str| {
        format!(
            "{prelude}\nimport sys\nwith h5py.File(sys.argv[1], 'w') as file:
    [file.create_dataset(name, (4,), 'i', chunks=(4,)).name for name in sys.argv[2:]]\nfile = open_tuned(sys.argv[1])
print(*('%d:%d' % open_tuned_dataset(file, name).id.get_access_plist().get_chunk_cache()[:2] for name in sys.argv[2:]))"
        )
    };
    let emitted = script(&Settings::parse(SECTIONS).unwrap().emit(Language::Python));
    let plain = script("import h5py\nopen_tuned, open_tuned_dataset = h5py.File, h5py.File.__getitem__");
    for (prefix, code) in [(&[][..], emitted), (&[PROFTUNE, "run", "--config", "probe.toml", "--"], plain)] {
        for (file, caches) in EXPECTED {
            let printed = folder.run(&[prefix, &[&python(), "-c", &code, file], &DATASETS].concat());
            assert_eq!(printed.trim(), caches.join(" "), "{prefix:?}");
        }
    }
}

#[test]
fn calls_by_name_build_what_a_file_says() {
    let given = |pairs: &[(&str, &str)]| {
        let mut settings = Settings::default();
        pairs.iter().for_each(|(name, value)| settings.set(name, value).unwrap());
        settings
    };
    let (mut built, mut own) =
        (given(&[("rdcc_nslots", "11"), ("RDCC_nbytes", "1000")]), given(&[("rdcc_nslots", "17")]));
    built.add_dataset_section("/g/*", &given(&[("rdcc_nbytes", "2000")])).unwrap();
    built.add_dataset_section("[^a-s]", &given(&[("rdcc_nslots", "13")])).unwrap();
    own.add_dataset_section("u*", &given(&[("rdcc_nbytes", "3000")])).unwrap();
    built.add_file_section("own*", &own).unwrap();
    assert_eq!(built, Settings::parse(SECTIONS).unwrap());
    assert_eq!(built, Settings::parse(&built.emit(Language::Toml)).unwrap());
    assert_has(&built.add_file_section("own*", &own).unwrap_err().to_string(), &["already a section"]);

    let spelt = [
        ("rdcc_nslots", "10_007", "10007"),
        ("min_size", "64 MiB", "67108864"),
        ("decr_mode", "2", "age_out"),
        ("evict_on_close", "1", "true"),
    ];
    for (name, written, read) in spelt {
        assert_eq!(given(&[(name, written)]).get(name).unwrap().as_deref(), Some(read));
        assert_eq!(Settings::default().get(name).unwrap(), None);
    }
    assert_has(&built.set("rdcc_w0", "2").unwrap_err().to_string(), &["from 0 to 1"]);
    assert_has(&built.get("rdcc_byte").unwrap_err().to_string(), &["did you mean `rdcc_nbytes`"]);
}

#[test]
fn fields_that_clash_are_never_written() {
    let (folder, mut settings) = (Folder::new(), Settings::default());
    settings.set("min_size", "64M").unwrap();
    assert_has(&settings.write(folder.path("out.toml")).unwrap_err().to_string(), &["min_size is 64 MiB"]);
    assert!(!folder.path("out.toml").exists());
    settings.unset("min_size").unwrap();
    assert!(settings.is_empty());
}

#[test]
fn a_mistyped_section_is_refused_with_its_cause() {
    for (text, words) in [
        ("\n[datasets.x]\nmin_size = '64M'", ":2: min_size is set for a whole file"),
        ("[datasets.'/frames/']", "write \"/frames/*\""),
        ("[datasets./frames/a]", "goes in quotes"),
        ("[files.data.h5]", "goes in quotes"),
    ] {
        assert_has(&Settings::parse(text).unwrap_err().to_string(), &[words]);
    }
}

#[test]
fn a_larger_sieve_never_overwrites_another_writers_rows() {
    let folder = Folder::new();
    folder.write("sieve.toml", "sieve_buf_size = '1M'");
    let script = "import h5py, subprocess, sys
def opened(mode): return h5py.File('rows.h5', mode, locking=False)
if sys.argv[1:]: opened('r+')['d'][1] = [2] * 2**15; sys.exit()
with opened('w') as file: file['d'] = [[0] * 2**15] * 3
with opened('r+') as file:
    rows = file['d']
    rows[0] = [1] * 2**15
    subprocess.run(sys.orig_argv + ['other'], check=True)
print(*opened('r')['d'][:, 0])";
    let output = folder.proftune("run --config sieve.toml", &[&python(), "-c", script]).output().unwrap();
    assert_eq!(stdout(&output), "1 2 0\n", "{}", stderr(&output));
    assert_has(&stderr(&output), &["without file locking"]);
}

#[test]
fn a_change_to_the_default_access_list_is_kept() {
    for library in every_library() {
        let (folder, program) = (Folder::new(), library.program("default_list"));
        let alone = folder.run(&[&program]);
        assert!(alone == "3" || library.name == "hdf5-2", "{alone}");
        assert_eq!(succeed(&mut folder.proftune("run --config /dev/null", &[&program])), alone, "{}", library.name);
    }
}

#[test]
fn a_replay_credits_a_section_only_where_it_is_in_force() {
    let folder = Folder::new();
    let make = "import h5py
h5py.File('data.h5', 'w').create_dataset('g/d', data=[range(4096)] * 16, chunks=(16, 256), compression=1)
h5py.File('links.h5', 'w')['linked'] = h5py.ExternalLink('data.h5', '/g/d')";
    folder.run(&[&python(), "-c", make]);
    let opens = [
        ("h5py.File('data.h5')['g']['d']", "g/d", 16),
        ("h5py.File('links.h5')['linked']", "g/d", 256),
        ("h5py.File('links.h5')['linked']", "/linked", 16),
        ("(file := h5py.File('data.h5'))[file['g/d'].ref]", "*", 256),
    ];
    for (number, (open, pattern, reads)) in opens.into_iter().enumerate() {
        folder.write("rows.toml", format!("rdcc_nbytes = '40K'\n[datasets.'{pattern}']\nrdcc_nbytes = '1M'"));
        let script = format!(
            "import h5py\ndef reads(): return int(open('/proc/self/io').read().split()[5])\nrows = {open}
rows[:0]\nbefore = reads()\nfor row in range(16): rows[row]\nprint(reads() - before)"
        );
        let mut record =
            folder.proftune(&format!("record --out {number} --config rows.toml"), &[&scipy_python(), "-c", &script]);
        // The kernel also counts the reads of the chunk index, and of its own figures.
        let real: u64 = succeed(&mut record).trim().parse().unwrap();
        assert!((reads..reads + 8).contains(&real), "{open} {pattern}: {real}");
        for options in ["", "--config rows.toml"] {
            let replay = folder.json(&format!("replay {number} {options}"), &[]);
            assert_eq!(replay["datasets"][0]["chunks"]["reads"], reads, "{open} {pattern} {options}");
        }
    }
}
