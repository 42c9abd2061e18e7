//! Which library made a call, judged by the names of the objects on the stack.

use crate::objects::Object;
use proftune_wire::record::Interface;

pub fn interface() -> Interface {
    use Interface::*;
    const LIBRARIES: [(&str, Interface); 6] = [
        ("libnetcdf", NetCdf),
        ("fortran", Fortran),
        ("f90", Fortran),
        ("hdf5_java", Java),
        ("libjni", Java),
        ("hdf5_tools", Tool),
    ];
    const TOOLS: [&str; 6] = ["h5dump", "h5repack", "h5ls", "h5diff", "h5copy", "h5stat"];
    let of = |object: Object| {
        if object.path.is_empty() {
            let program = std::env::current_exe().ok()?;
            let name = program.file_name()?.to_str()?;
            return TOOLS.contains(&name.trim_end_matches("-shared")).then_some(Tool);
        }
        let name = String::from_utf8_lossy(object.file_name());
        let library = LIBRARIES.into_iter().find(|(sign, _)| name.starts_with("lib") && name.contains(sign));
        library.map(|(_, interface)| interface).or(object.path.to_string_lossy().contains("/h5py/").then_some(H5py))
    };
    Object::callers().find_map(of).unwrap_or_default()
}

/// Whether an MPI library, or one that serves it, made the call. Those talk only to other parts of the job.
pub fn is_mpi() -> bool {
    const RUNTIMES: [&str; 11] = [
        "libmpi",
        "libopen-pal",
        "libopen-rte",
        "libpmi",
        "libprrte",
        "mca_",
        "libucs",
        "libuct",
        "libfabric",
        "libpsm",
        "libhwloc",
    ];
    Object::callers().any(|object| RUNTIMES.iter().any(|runtime| object.file_name().starts_with(runtime.as_bytes())))
}

/// The first `backtrace` loads the unwinder, which must not happen in a signal handler or under a lock.
pub fn load_unwinder() {
    // SAFETY: there is room for one frame.
    unsafe { libc::backtrace(&mut std::ptr::null_mut(), 1) };
}
