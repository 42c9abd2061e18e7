//! The groups that routines are put in, whichever tool measured them.

#![allow(missing_docs)]

pub const MPI: &str = "MPI";
pub const IO: &str = "IO";
pub const OPENMP: &str = "OPENMP";
pub const GPU: &str = "GPU";
/// The operating system's own code.
pub const KERNEL: &str = "KERNEL";
pub const PYTHON: &str = "PYTHON";
/// A thread waits there for other threads, or for a GPU.
pub const WAITING: &str = "WAITING";
/// `MPI_Init`, and what it calls.
pub const STARTUP: &str = "STARTUP";

#[rustfmt::skip]
const SYSTEM_IO: [&str; 21] = [
    "open", "openat", "close", "read", "write", "pread", "pwrite", "readv", "writev", "lseek", "fsync", "fdatasync",
    "stat", "fopen", "fclose", "fread", "fwrite", "fflush", "fprintf", "fscanf", "fseek",
];
const IO_LIBRARIES: [&str; 5] = ["mpi_file_", "nc_", "ncmpi_", "nf90_", "adios"];
/// How the runtimes of Fortran, Go and Python name their own I/O.
const IO_RUNTIMES: [&str; 5] =
    ["_gfortran_st_", "_gfortran_transfer_", "os.(*file).", "<built-in method io.open", "<built-in method _io.open"];
const COMMUNICATION: [&str; 4] = ["mpi collective", "shmem_", "upc_", "nccl"];
/// The word after `MPI_` in the standard's calls, without the `I` of one that does not block. Programs have routines
/// such as `mpi_solver` too.
const MPI_WORDS: &str = "abort accumulate address aint allgather allgatherv alloc allreduce alltoall alltoallv alltoallw \
    attr barrier bcast bsend buffer cancel cart cartdim comm compare dims dist errhandler error exscan fetch finalize \
    finalized free gather gatherv get graph grequest group info init initialized intercomm keyval mprobe mrecv neighbor \
    op pack parrived pready precv probe psend put query raccumulate recv reduce request rget rput rsend scan scatter \
    scatterv send sendrecv session ssend start startall status test testall testany testsome topo type unpack wait \
    waitall waitany waitsome win wtick wtime";
const OPENMP_CALLS: [&str; 6] = ["gomp_", "__kmp", "omp_", "!$omp", "openmp", "ompt_"];
const OPENMP_LIBRARIES: [&str; 3] = ["libgomp", "libomp", "libiomp"];
const GPU_CALLS: [&str; 4] = ["cuda", "cu", "hip", "cl"];
const GPU_LIBRARIES: [&str; 4] = ["libcuda", "libamdhip", "libhsa-runtime", "libOpenCL"];

fn starts_with_any(name: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| name.starts_with(prefix))
}

/// MPI's calls have a second name for profilers to use. `name` is in lower case, here and below.
pub fn without_profiling_prefix(name: &str) -> &str {
    if name.starts_with("pmpi_") { &name[1..] } else { name }
}

pub fn is_startup(name: &str) -> bool {
    matches!(without_profiling_prefix(name).trim_end_matches('_'), "mpi_init" | "mpi_init_thread" | "shmem_init")
}

pub fn is_io(name: &str) -> bool {
    let is_hdf5 = name.starts_with("h5") && name.as_bytes().get(2).is_some_and(u8::is_ascii_alphabetic);
    // The C library's symbols are such as `__GI___libc_write`, and Python's such as `<built-in method posix.read>`.
    let prefixes = ["__gi_", "__libc_", "_io_", "__", "syscall.", "<built-in method posix."];
    let call = prefixes.iter().fold(name, |name, prefix| name.strip_prefix(prefix).unwrap_or(name));
    let call = [">", "_nocancel", "64"].iter().fold(call, |call, suffix| call.strip_suffix(suffix).unwrap_or(call));
    is_hdf5
        || starts_with_any(without_profiling_prefix(name), &IO_LIBRARIES)
        || starts_with_any(name, &IO_RUNTIMES)
        || name.contains(" of '_io.")
        || SYSTEM_IO.contains(&call)
}

pub fn is_communication(name: &str) -> bool {
    let call = without_profiling_prefix(name).strip_prefix("mpi_");
    let word = call.and_then(|call| call.split(|c: char| !c.is_ascii_alphabetic()).next());
    let is_standard =
        |word: &str| MPI_WORDS.split(' ').any(|known| known == word || Some(known) == word.strip_prefix('i'));
    word.is_some_and(is_standard) || starts_with_any(name, &COMMUNICATION) || name.contains("mpi4py.mpi.")
}

/// Such as `cudaMemcpy` or `clFinish`, in their own letter case.
fn is_gpu_call(routine: &str) -> bool {
    let rest = GPU_CALLS.iter().find_map(|prefix| routine.strip_prefix(prefix));
    rest.is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_uppercase())) || routine.starts_with("<gpu ")
}

/// Those that a routine's own name and its library's file name put it in.
pub(crate) fn of(routine: &str, library: &str) -> &'static [&'static str] {
    let name = routine.to_lowercase();
    let waits = || ["barrier", "wait", "synchronize", "_spin", "yield"].iter().any(|word| name.contains(word));
    // The program's own `write` or `nc_solve` may do anything.
    let is_programs_own = !library.is_empty() && !library.contains(".so") && routine == name && !name.contains('.');
    match () {
        _ if is_startup(&name) => &[MPI, STARTUP],
        _ if is_io(&name) && !is_programs_own => &[IO],
        _ if is_communication(&name) || library.starts_with("libmpi") => &[MPI],
        // A stripped runtime has no name for the loop that its threads spin in.
        _ if starts_with_any(library, &OPENMP_LIBRARIES) && name.starts_with('[') => &[OPENMP, WAITING],
        _ if starts_with_any(&name, &OPENMP_CALLS) || starts_with_any(library, &OPENMP_LIBRARIES) => {
            if waits() {
                &[OPENMP, WAITING]
            } else {
                &[OPENMP]
            }
        }
        _ if name.contains("._omp_fn.") || name.contains("omp_outlined") => &[OPENMP],
        _ if is_gpu_call(routine) || starts_with_any(library, &GPU_LIBRARIES) => {
            if waits() || name == "clfinish" {
                &[GPU, WAITING]
            } else {
                &[GPU]
            }
        }
        _ if name.contains("pthread_") && (waits() || name.contains("join")) => &[WAITING],
        _ => &[],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tools_spelling_is_classed() {
        let cases: [(&str, &str, &[&str]); 15] = [
            ("mpi_iallreduce_", "", &[MPI]),
            ("mpi_heat_solver_", "heat", &[]),
            ("nc_solve", "heat", &[]),
            ("PMPI_Allreduce", "", &[MPI]),
            ("PMPI_Init_thread", "", &[MPI, STARTUP]),
            ("PMPI_File_write_all", "libmpi.so.40", &[IO]),
            ("__GI___libc_write", "libc.so.6", &[IO]),
            ("<method 'read' of '_io.BufferedReader' objects>", "", &[IO]),
            ("[libgomp.so.1]", "libgomp.so.1", &[OPENMP, WAITING]),
            ("GOMP_parallel", "libgomp.so.1", &[OPENMP]),
            ("!$omp implicit barrier @a.c:9", "", &[OPENMP, WAITING]),
            ("cudaStreamSynchronize", "", &[GPU, WAITING]),
            ("cuLaunchKernel", "", &[GPU]),
            ("cube_root", "", &[]),
            ("read_mesh", "", &[]),
        ];
        for (routine, library, groups) in cases {
            assert_eq!(of(routine, library), groups, "{routine}");
        }
    }
}
