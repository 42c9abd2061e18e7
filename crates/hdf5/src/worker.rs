//! Starts the worker, which reads and writes HDF5 files with a program's own libhdf5 and filters, and asks things of it.

use proftune_base::process::describe_status;
use proftune_base::progress::{Cancelled, Reporter};
use proftune_embedded::{WORKER, WORKER_HOST, install};
use proftune_wire::worker::{Reply, Request};
use rustix::net::SendFlags;
use rustix::process::{Signal, set_parent_process_death_signal};
use serde::de::DeserializeOwned;
use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

const REPORT_EVERY: Duration = Duration::from_millis(50);
/// Its arguments are the worker and the packages' folders. The working folder is taken off the path to import from.
const IN_PYTHON: &str = "import sys
sys.path = [folder for folder in sys.path if folder]
import contextlib, ctypes, importlib, os.path
for folder, name in map(os.path.split, sys.argv[2:]):
    sys.path.insert(0, folder)
    with contextlib.suppress(Exception):
        importlib.import_module(name)
ctypes.CDLL(sys.argv[1]).proftune_serve()";

/// What a program read its files with.
#[derive(Clone, Debug, Default)]
pub struct Installation {
    pub library: PathBuf,
    /// The objects that hold the filters which were registered with it.
    pub filter_code: BTreeSet<PathBuf>,
    /// The program, if it is a Python.
    pub python: Option<PathBuf>,
}

pub enum Failure {
    Cancelled,
    Failed(String),
}

pub struct Worker {
    child: Child,
    socket: BufReader<UnixStream>,
    complaints: File,
}

impl From<Cancelled> for Failure {
    fn from(_: Cancelled) -> Self {
        Failure::Cancelled
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Failure::Failed(error.to_string())
    }
}

impl Installation {
    /// The folder of the top package that holds an object.
    fn package_of<'a>(&self, object: &'a Path) -> Option<&'a Path> {
        let is_package = |folder: &&Path| folder.join("__init__.py").exists();
        let above = object.ancestors().skip(1).filter(|_| self.python.is_some());
        above.skip_while(|folder| !is_package(folder)).take_while(is_package).last()
    }

    /// Whether more filters can be had in the program's Python, which takes longer to start.
    pub fn has_packages(&self) -> bool {
        self.filter_code.iter().any(|object| self.package_of(object).is_some())
    }
}

impl Worker {
    pub fn start(installation: &Installation, in_python: bool, reporter: &mut Reporter) -> Result<Worker, Failure> {
        let (worker, code) = (install(&WORKER)?, installation.filter_code.iter());
        let mut command;
        if let Some(python) = installation.python.as_ref().filter(|_| in_python) {
            command = Command::new(python);
            let packages = BTreeSet::from_iter(code.clone().filter_map(|object| installation.package_of(object)));
            command.args(["-B", "-c", IN_PYTHON]).arg(worker).args(packages);
        } else {
            command = Command::new(install(&WORKER_HOST)?);
            command.arg(worker);
        }
        // It takes its own lock. It forks, after which a pool of threads would hang.
        command.env("HDF5_USE_FILE_LOCKING", "FALSE").env("OMP_NUM_THREADS", "1").env("OPENBLAS_NUM_THREADS", "1");
        let ((socket, theirs), complaints) = (UnixStream::pair()?, tempfile::tempfile()?);
        socket.set_read_timeout(Some(REPORT_EVERY))?;
        command.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).stderr(complaints.try_clone()?);
        // SAFETY: it only makes a system call.
        unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?)) };
        let mut worker = Worker { child: command.spawn()?, socket: BufReader::new(socket), complaints };
        drop(command);
        // A package's plugin may work only once that has been imported.
        let plugins = code.filter(|object| in_python || installation.package_of(object).is_none());
        let load =
            Request::Load { library: installation.library.clone().into(), plugins: plugins.map(Into::into).collect() };
        worker.ask(&load, reporter).map(|()| worker)
    }

    pub fn ask<T: DeserializeOwned>(&mut self, request: &Request, reporter: &mut Reporter) -> Result<T, Failure> {
        self.follow(request, |_| reporter.tick())
    }

    /// `watch` is called several times a second, with the progress that the worker last reported.
    pub fn follow<T: DeserializeOwned>(
        &mut self,
        request: &Request,
        mut watch: impl FnMut(u64) -> Result<(), Cancelled>,
    ) -> Result<T, Failure> {
        let mut line = [serde_json::to_vec(request).map_err(io::Error::from)?, vec![b'\n']].concat();
        // A worker that has ended must not end the caller with SIGPIPE. The reading below reports it.
        while let Ok(sent @ 1..) =
            rustix::io::retry_on_intr(|| rustix::net::send(self.socket.get_ref(), &line, SendFlags::NOSIGNAL))
        {
            line.drain(..sent);
        }
        let (mut line, mut progress) = (Vec::new(), 0);
        loop {
            watch(progress)?;
            match self.socket.read_until(b'\n', &mut line) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                Ok(_) if line.ends_with(b"\n") => {
                    match serde_json::from_slice(&std::mem::take(&mut line)).map_err(io::Error::from)? {
                        Reply::Progress(bytes) => progress = bytes,
                        Reply::Done(answer) => return Ok(answer),
                        Reply::Failed(why) => return Err(Failure::Failed(why)),
                    }
                }
                // The signal that ended it may have been meant to cancel the call.
                _ => return Err(watch(progress).map_or(Failure::Cancelled, |()| Failure::Failed(self.last_words()))),
            }
        }
    }

    fn last_words(&mut self) -> String {
        let mut said = Vec::new();
        self.complaints.rewind().and_then(|()| (&self.complaints).take(1 << 16).read_to_end(&mut said)).ok();
        let said = String::from_utf8_lossy(&said).lines().next_back().map(|line| format!(": {line}"));
        self.child.kill().ok();
        let ending = self.child.wait().map_or("ended".into(), describe_status);
        format!("the process that ran HDF5 {ending}{}", said.unwrap_or_default())
    }

    pub fn has_ended(&mut self) -> bool {
        !matches!(self.child.try_wait(), Ok(None))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
