//! Each way in which people use HDF5.

use super::{message, number, replay_of_unchanged_writer, rules};
use crate::common::*;

fn script(name: &str) -> String {
    format!("{ROOT}/tests/programs/{name}")
}

/// The writer's files are unchanged, its caches are replayed exactly, and it is known for what it is.
#[track_caller]
fn assert_reached(folder: &Folder, program: &[&str], caller: &str) {
    let replay = replay_of_unchanged_writer(folder, program);
    assert!(self_checks(&replay).iter().all(|&check| check == "exact"), "{:?}", self_checks(&replay));
    let tuning = folder.json("tune written", &[]);
    assert_eq!([&tuning["self_check"], &tuning["caller"]], ["exact", caller]);
}

#[test]
fn the_wheels_are_reached_alone_and_together() {
    let python = scipy_python();
    assert_reached(&Folder::new(), &[&python, &script("h5py_samples.py"), "make", "FILE"], "h5py");
    let folder = Folder::new();
    let both = "
import sys, h5py, netCDF4
try:
    h5py.File('absent.h5')
except FileNotFoundError:
    pass
with h5py.File(sys.argv[1], 'w') as first, netCDF4.Dataset('second.nc', 'w') as second:
    second.createDimension('x', 4)
    for i in range(100):
        first.create_dataset(str(i), data=[i] * 4, chunks=(2,))
        second.createVariable(f'v{i}', 'i4', 'x', chunksizes=(2,))[:] = i
assert len({line.split()[-1] for line in open('/proc/self/maps') if '/libhdf5-' in line}) == 2";
    let replay = replay_of_unchanged_writer(&folder, &[&python, "-c", both, "FILE"]);
    assert_eq!(self_checks(&replay), ["exact", "exact"]);
    assert_eq!(replay["datasets"].as_array().unwrap().len(), 200);
}

#[test]
fn workers_that_never_close_are_checked_and_get_a_leaner_cache() {
    let (folder, python, workers) = (Folder::new(), scipy_python(), script("workers.py"));
    folder.run(&[&python, &script("h5py_samples.py"), "make", "data.h5"]);
    for method in ["fork", "spawn"] {
        folder.json(&format!("record --out {method}"), &[&python, &workers, "data.h5", method]);
        let replay = folder.json(&format!("replay {method}"), &[]);
        assert_eq!(self_checks(&replay), ["exact", "exact"]);
        assert_eq!(replay["datasets"].as_array().unwrap().len(), 1800);
    }
    let tuning = folder.json("tune fork", &[]);
    assert_has(message(&tuning, "cache_too_large"), &["The metadata cache takes about"]);
    assert!(number(&tuning["recommended"]["resident_bytes"]) * 3.0 < number(&tuning["baseline"]["resident_bytes"]));
}

#[test]
fn a_netcdf_file_of_many_variables_is_slow_to_open_whatever_the_cache() {
    let (folder, python, variables) = (Folder::new(), scipy_python(), script("netcdf_variables.py"));
    folder.run(&[&python, &variables, "make", "data.nc"]);
    let tuning = folder.json("tune --no-verify", &[&python, &variables, "run", "data.nc"]);
    assert_has(
        message(&tuning, "each_entry_read_once"),
        &["No cache setting helps", "each entry is read once", "fewer variables"],
    );
    assert_eq!([&tuning["self_check"], &tuning["caller"]], ["exact", "netcdf"]);
}

#[test]
fn netcdf_c_is_reached_and_its_own_chunk_cache_is_overridden() {
    let (folder, program) = (Folder::new(), compile("tests/programs/netcdf_rows.c", &package_flags("netcdf")));
    assert_reached(&folder, &[&program, "FILE"], "netcdf");
    assert_has(&succeed(&mut folder.proftune("tune written --out found.toml", &[])), &["nc_set_chunk_cache"]);
    assert_eq!(rules(&folder.json("tune written", &[])), ["chunk_cache_too_small"]);
    let reads = |settings| folder.judged(&format!("run --config {settings}"), &[&program, "again.nc"]).raw_reads;
    assert!(reads("/dev/null") >= 40 * 16 && reads("found.toml") < 2 * 16);
}

#[test]
fn fortran_is_reached_and_can_apply_settings_itself() {
    let folder = Folder::new();
    folder.write(
        "own.toml",
        "max_size = '9M'\nrdcc_nbytes = 5000\n[files.\"it's*\"]\nrdcc_nbytes = 7000\nevict_on_close = true",
    );
    folder.write("tuned.f90", succeed(&mut folder.proftune("config emit own.toml --as fortran", &[])));
    let sources = ["tuned.f90", &script("groups.f90"), "-lhdf5_fortran"].map(String::from);
    folder.build("gfortran", "-Wall -Werror -std=f2008 -o groups", &[&sources[..], &system_library().flags].concat());
    assert_eq!([folder.run(&["./groups", "a.h5"]), folder.run(&["./groups", "./it's.h5"])], ["5000\n", "7000\n"]);
    assert_reached(&folder, &["./groups", "FILE"], "fortran");
}

#[test]
fn java_is_reached() {
    let (folder, jars) =
        (Folder::new(), ["jarhdf5", "slf4j-api", "slf4j-nop"].map(|jar| format!("/usr/share/java/{jar}.jar")));
    folder.run(&["javac", "-Xlint:all,-path", "-Werror", "-cp", &jars.join(":"), "-d", ".", &script("Groups.java")]);
    assert_reached(&folder, &["java", "-cp", &format!(".:{}", jars.join(":")), "Groups", "FILE"], "java");
}

#[test]
fn hdf5s_own_tools_are_reached() {
    let (folder, workload) = (Folder::new(), system_library().workload("attr_walk", 1));
    folder.prepare(&workload, None);
    assert_reached(&folder, &["h5repack", "data.h5", "FILE"], "tool");
    folder.json("record --out dumped", &["h5dump", "-H", "-O", "data.h5"]);
    assert_eq!(self_checks(&folder.json("replay dumped", &[])), ["exact"]);
}

/// The model counts chunks that were never written, and takes a large attribute for many small ones.
#[test]
fn the_caches_are_never_said_to_take_more_memory_than_the_process_had() {
    let script = "
import h5py, numpy
with h5py.File('data.h5', 'w') as file:
    kept = [file.create_dataset(str(n), shape=(1 << 20,), dtype='f8', chunks=(1 << 20,)) for n in range(30)]
    total = sum(dataset[0] for dataset in kept)
    for n in range(1000):
        file.create_group(f'g{n}').attrs['a'] = numpy.zeros(3500, 'u1')";
    let (folder, python) = (Folder::new(), scipy_python());
    folder.json("record --out recording", &["/usr/bin/time", "-f%M", "-opeak", &python, "-c", script]);
    let peak = folder.read("peak").trim().parse::<f64>().unwrap() * 1024.0;
    for figures in [&folder.json("tune recording", &[])["baseline"], &folder.json("replay recording", &[])] {
        assert!(
            (peak / 4.0..peak).contains(&number(&figures["resident_bytes"])),
            "{peak}: {}",
            figures["resident_bytes"]
        );
    }
}

/// Each file's `x` is read a row at a time, so a chunk of 10 or 20 rows is read that many times.
#[test]
fn datasets_of_one_name_are_kept_apart_unless_they_are_many_and_alike() {
    let script = "
import sys, h5py, numpy
for name, rows in (word.split(':') for word in sys.argv[2:]):
    with h5py.File(name, sys.argv[1], rdcc_nbytes=1000) as file:
        if sys.argv[1] == 'w':
            file.create_dataset('x', data=numpy.ones((40, 20000)), chunks=(int(rows), 20000), compression='gzip')
        else:
            dataset = file['x']
            total = sum(dataset[row].sum() for row in range(40))";
    for (files, expected) in [
        (
            "a.h5:10 b.h5:20",
            &["/x in a.h5 is read and decompressed 10 times", "/x in b.h5 is read and decompressed 20 times"][..],
        ),
        (
            "a.h5:10 b.h5:10",
            &["/x in a.h5 is read and decompressed 10 times", "/x in b.h5 is read and decompressed 10 times"],
        ),
        ("a.h5:10 b.h5:10 c.h5:10 d.h5:10 e.h5:10", &["/x is read and decompressed 10 times"]),
    ] {
        let (folder, python) = (Folder::new(), scipy_python());
        let program = |mode| Vec::from_iter([&python, "-c", script, mode].into_iter().chain(files.split(' ')));
        folder.run(&program("w"));
        assert_has(&folder.json("tune --no-verify", &program("r"))["advice"].to_string(), expected);
    }
}
