//! Files of programs that have only Python's wheels, with their own libhdf5 and filters.

use super::*;
use serde_json::json;

/// Gives the result, once `reading` has printed the same for both files.
fn repacked(folder: &Folder, options: &str, making: &str, reading: &str) -> Value {
    let python = scipy_python();
    folder.run(&[&python, "-c", making]);
    record(folder, "calls", &[&python, "-c", reading, "old.h5"]);
    let result = folder.json(&format!("repack old.h5 --out new.h5 --for calls {options}"), &[]);
    assert_eq!(result["written"], true, "{result:#}");
    assert_eq!(folder.run(&[&python, "-c", reading, "new.h5"]), folder.run(&[&python, "-c", reading, "old.h5"]));
    result
}

#[test]
fn a_filter_inside_h5py_is_used_for_the_new_chunks() {
    let making = "import h5py, numpy
values = numpy.random.default_rng(1).integers(0, 4, (200, 128, 128), 'i4')
h5py.File('old.h5', 'w').create_dataset('film', data=values, chunks=(1, 128, 128), compression='lzf', fletcher32=True)";
    let reading = "import h5py, sys
film = h5py.File(sys.argv[1])['film']
print(film.compression, [film[:, 7 * step % 128, 5 * step].sum() for step in range(25)])";
    let result = repacked(&Folder::new(), "", making, reading);
    assert_eq!(result["datasets"][0]["filters"], json!(["lzf", "fletcher32"]));
    assert_has(&result["datasets"][0]["source_arguments"].to_string(), &["create_dataset(..., chunks=("]);
}

#[test]
fn another_filter_comes_only_on_request() {
    // Each chunk inflates far more slowly than LZF decodes it, and with no filter the file would be too large.
    let making = "import h5py, numpy
random = numpy.random.default_rng(1)
values = numpy.tile(random.integers(0, 128, (256, 256, 256), 'u1'), 2).reshape(256, -1)
h5py.File('old.h5', 'w').create_dataset('film', data=values, chunks=(16, 131072), compression=1)";
    let reading = "import h5py, sys\nfilm = h5py.File(sys.argv[1])['film']\nprint([film[37 * step % 256][0] for step in range(400)])";
    let folder = Folder::new();
    let filters = |result: Value| result["datasets"][0]["filters"].to_string();
    assert!(!filters(repacked(&folder, "--max-size-ratio 1.6", making, reading)).contains("lzf"));
    let widened = folder.json("repack old.h5 --out other.h5 --for calls --max-size-ratio 1.6 --any-filter", &[]);
    assert_has(&filters(widened), &["lzf"]);
}

#[test]
fn a_lossy_filter_is_not_applied_again_though_the_samples_survive_it() {
    let making = "import h5py, numpy
values = numpy.zeros((200, 128, 128), 'f4')
values[3:9, 2:9, 2:9] = numpy.random.default_rng(1).normal(size=(6, 7, 7))
h5py.File('old.h5', 'w').create_dataset('rain', data=values, chunks=(1, 128, 128), scaleoffset=2, compression=1)";
    let reading = "import h5py, sys\nrain = h5py.File(sys.argv[1])['rain']\nprint([rain[:, step, step].sum() for step in range(25)])";
    let result = repacked(&Folder::new(), "--max-size-ratio 20", making, reading);
    assert!(!result["datasets"][0]["filters"].to_string().contains("scale"), "{result:#}");
}

#[test]
fn a_netcdf_file_keeps_its_dimensions_types_and_order() {
    let making = "import netCDF4, numpy
with netCDF4.Dataset('old.h5', 'w') as file:
    file.createDimension('time', None), file.createDimension('part', 6)
    file.title = 'reports'
    pair = file.createCompoundType(numpy.dtype([('low', 'f4'), ('high', 'f4')]), 'pair')
    for name in ['zulu', 'alpha'] + [f'v{9 - number}' for number in range(9)]:
        file.createVariable(name, 'i2', ('time', 'part'), fill_value=-9).units = name
    file['alpha'][:20000] = numpy.arange(120000).reshape(-1, 6) % 59
    file.createVariable('part', str, ('part',))[:] = numpy.array(list('abcdef'), object)
    file.createGroup('inner').createVariable('range', pair, ('part',))[2] = (1, 2)";
    let reading = "import netCDF4, sys
with netCDF4.Dataset(sys.argv[1]) as file:
    print(file, *file.variables.values(), file['alpha'][:].sum(), file['part'][:], file['inner/range'], file['inner/range'][:])";
    let folder = Folder::new();
    let result = repacked(&folder, "", making, reading);
    assert!(lengths(&result["datasets"][0]["chunk"])[0] >= 300, "{result:#}");
    let growing = "import netCDF4
with netCDF4.Dataset('new.h5', 'a') as file:
    file['alpha'][20002] = 1
    print(file['alpha'][19999:, 0].tolist())";
    assert_eq!(folder.run(&[&scipy_python(), "-c", growing]), format!("[{}, None, None, 1]\n", 19999 * 6 % 59));
}
