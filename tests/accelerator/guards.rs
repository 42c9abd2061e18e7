//! What must never be served, and what is left to HDF5.

use super::*;

#[test]
fn a_file_rewritten_with_its_size_and_time_kept_is_read_afresh() {
    for library in every_library() {
        let ((folder, old), program, rewrite) = (packed(), library.program("accelerated"), pack("2"));
        // Nothing may hold the file open or locked in between.
        let is_free = "! ls -l /proc/$PPID/fd | grep data.h5 && flock --nonblock data.h5 true";
        let steps = [&program, "read", "walk", "read", is_free, &rewrite, "walk", "read"];
        let output = folder.proftune("--json explain --accelerate", &steps).output().unwrap();
        let printed = stderr(&output);
        let new = printed.lines().nth(3).unwrap().to_owned() + "\n";
        assert_ne!(old, new);
        assert_eq!(printed, old.repeat(3) + &new.repeat(3), "{}", library.name);
        assert!(bytes_by(&serde_json::from_slice(&output.stdout).unwrap(), "cache") >= DATA / 2);
    }
}

#[test]
fn a_damaged_chunk_or_checksum_gives_hdf5s_own_error() {
    for (library, damage) in
        every_library().iter().flat_map(|library| ["bit", "cut", "checksum"].map(|kind| (library, kind)))
    {
        let (folder, program) = (Folder::new(), library.program("accelerated"));
        folder.run(&["sh", "-c", &pack(&format!("1 {damage}"))]);
        let steps = words(&program, "walk read walk");
        let [plain, fast] =
            [folder.command(&steps), folder.proftune("run --threads 3", &steps)].map(|mut one| one.output().unwrap());
        assert_has(&stdout(&plain), &["failed from chunk 40"]);
        // The first line of a report has the thread's address.
        let errors = |output| String::from_iter(stderr(output).lines().filter(|line| !line.starts_with("HDF5-DIAG")));
        assert_eq!((stdout(&fast), errors(&fast)), (stdout(&plain), errors(&plain)), "{} {damage}", library.name);
    }
}

#[test]
fn other_drivers_and_single_writer_access_are_left_to_hdf5() {
    for library in every_library() {
        let ((folder, _), program) = (packed(), library.program("accelerated"));
        for (steps, reason) in [("stdio read write", "driver"), ("swmr read write", "single_writer")] {
            let explained = folder.json("explain --accelerate", &words(&program, steps));
            assert_eq!(bytes_by(&explained, reason), 2 * DATA, "{}: {}", library.name, explained["acceleration"]);
        }
    }
}

#[test]
fn a_file_with_another_driver_does_not_slow_the_next_one() {
    let script = "import h5py, io, numpy
for target in io.BytesIO(), 'plain.h5':
    with h5py.File(target, 'w') as file: file.create_dataset('a', data=numpy.ones(1 << 18), chunks=(1 << 14,), compression=1)";
    let explained = Folder::new().json("explain --threads 1", &[&python(), "-c", script]);
    assert_eq!(["driver", "codec"].map(|outcome| bytes_by(&explained, outcome)), [2 << 20; 2]);
}

#[test]
#[ignore = "needs the netCDF4 wheel"]
fn a_wheel_keeps_its_hdf5_when_a_global_one_is_loaded_later() {
    let script = "import ctypes, ctypes.util, netCDF4
ctypes.CDLL(ctypes.util.find_library('hdf5_serial'), ctypes.RTLD_GLOBAL)
with netCDF4.Dataset('a.nc', 'w') as file: file.createVariable('a', 'i4')[...] = 7
print(netCDF4.Dataset('a.nc')['a'][...])";
    assert_eq!(succeed(&mut Folder::new().proftune("run", &[&scipy_python(), "-c", script])), "7\n");
}

#[test]
fn a_connector_switches_it_off() {
    let (folder, _) = packed();
    let steps = [&*system_library().program("accelerated"), "read", "write"].map(String::from);
    let mut command = folder.proftune("--json explain --accelerate", &steps.each_ref().map(String::as_str));
    let explained =
        serde_json::from_str(&succeed(command.env("HDF5_VOL_CONNECTOR", "pass_through under_vol=0;under_info={}")))
            .unwrap();
    assert_eq!(bytes_by(&explained, "connector"), 2 * DATA);
}

#[test]
#[ignore = "needs Open MPI"]
fn ranks_that_share_a_file_are_left_to_hdf5() {
    let (folder, program) =
        (Folder::new(), compile("tests/programs/parallel_packed.c", &package_flags("hdf5-openmpi")));
    let command =
        ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader", "-n", "2", &program];
    folder.run(&command);
    let (expected, explained) =
        (std::fs::read(folder.path("out.h5")).unwrap(), folder.json("explain --accelerate", &command));
    assert!(std::fs::read(folder.path("out.h5")).unwrap() == expected);
    assert_eq!(explained["acceleration"].as_array().unwrap().len(), 1, "{}", explained["acceleration"]);
    assert!(bytes_by(&explained, "mpi") >= 4 << 20);
}
