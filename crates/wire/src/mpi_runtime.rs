//! MPI's own files and daemons. They are gone with the job, so they are no reason not to run it again.

/// These name the folders where Open MPI and PMIx keep their files on each host.
pub const FOLDER_VARIABLES: [&str; 3] = ["OMPI_MCA_orte_top_session_dir", "PMIX_SERVER_TMPDIR", "OMPI_FILE_LOCATION"];

/// Whether the path is in the folder that Slurm's PMIx gives a step, or is one of the locks that Open MPI puts beside a
/// file that it opens, even for reading: `FILE.locktest.RANK` and `FILE-JOB-PROCESS.lock`. It allocates nothing.
pub fn has_scratch_name(path: &[u8]) -> bool {
    fn without_number<'a>(path: &'a [u8], separator: &[u8]) -> Option<&'a [u8]> {
        let digits = path.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
        path.get(..path.len() - digits).filter(|_| digits > 0)?.strip_suffix(separator)
    }
    path.split(|&byte| byte == b'/').any(|part| part.starts_with(b"spmix_appdir_"))
        || without_number(path, b".locktest.").is_some()
        || path.strip_suffix(b".lock").and_then(|path| without_number(without_number(path, b"-")?, b"-")).is_some()
}

/// Whether the program is one that a launcher runs on each host to start the ranks there.
pub fn is_daemon(program: &std::path::Path) -> bool {
    ["orted", "prted", "hydra_pmi_proxy", "hydra_bstrap_proxy", "mpispawn"].iter().any(|name| program.ends_with(name))
}
