//! Work on all cores. HDF5 lets only one thread in at a time, and a filter need not be safe for several, so each core
//! gets a forked process.

use crate::hdf5::*;
use rustix::process::{Pid, Signal, WaitOptions};
use std::fs::File;
use std::io::{PipeReader, PipeWriter, Read, Write};
use std::os::fd::AsRawFd;

pub fn cores() -> u64 {
    std::thread::available_parallelism().map_or(1, |cores| cores.get() as u64)
}

struct Child {
    id: Option<Pid>,
    results: PipeReader,
}

impl Drop for Child {
    fn drop(&mut self) {
        if let Some(id) = self.id {
            rustix::process::kill_process(id, Signal::KILL).ok();
            rustix::process::waitpid(Some(id), WaitOptions::empty()).ok();
        }
    }
}

/// HDF5 before 1.10.5 seeks and then reads, so processes must not share a position in the file.
fn reopen_file_of(object: &Handle) -> Result<()> {
    let descriptor = descriptor_of(object)?;
    let own = File::open(format!("/proc/self/fd/{descriptor}")).map_err(|error| error.to_string())?;
    // SAFETY: both are open, and HDF5's stays so under its number.
    unsafe {
        libc::lseek(own.as_raw_fd(), libc::lseek(descriptor, 0, libc::SEEK_CUR), libc::SEEK_SET);
        libc::dup2(own.as_raw_fd(), descriptor);
    }
    Ok(())
}

/// A result is sent as its length, with the top bit set if it is a reason for failing, and then its bytes.
fn send(pipe: &mut PipeWriter, result: Result<&[u8]>) -> bool {
    let (bytes, has_failed) = result.as_ref().map_or_else(|why| (why.as_bytes(), true), |bytes| (bytes, false));
    let head = bytes.len() as u64 | u64::from(has_failed) << 63;
    pipe.write_all(&head.to_ne_bytes()).and_then(|()| pipe.write_all(bytes)).is_ok() && !has_failed
}

fn receive(pipe: &mut PipeReader, bytes: &mut Vec<u8>) -> Result<()> {
    const CRASHED: &str = "HDF5 or a filter crashed on it, or memory ran out";
    let mut head = [0; 8];
    pipe.read_exact(&mut head).map_err(|_| CRASHED)?;
    let head = u64::from_ne_bytes(head);
    bytes.resize((head << 1 >> 1) as usize, 0);
    pipe.read_exact(bytes).map_err(|_| CRASHED)?;
    if head >> 63 == 0 { Ok(()) } else { Err(String::from_utf8_lossy(bytes).into()) }
}

fn fork(serve: impl FnOnce(PipeWriter)) -> Result<Child> {
    let (results, pipe) = std::io::pipe().map_err(|error| error.to_string())?;
    rustix::pipe::fcntl_setpipe_size(&pipe, 1 << 20).ok();
    // SAFETY: the child makes no call that a thread of the parent could have left half done, and never returns.
    match unsafe { libc::fork() } {
        ..0 => Err(format!("no process can be started: {}", std::io::Error::last_os_error())),
        0 => {
            rustix::process::set_parent_process_death_signal(Some(Signal::KILL)).ok();
            drop(results);
            serve(pipe);
            // Nothing that the parent has yet to write may be written from here.
            unsafe { libc::_exit(0) }
        }
        id => Ok(Child { id: Pid::from_raw(id), results }),
    }
}

/// Has `work` append each job's result to a buffer, and gives those to `take` in the order of the jobs.
///
/// `work` may read only the file that `source` is in, and files in memory.
pub fn map<Job>(
    source: &Handle,
    jobs: impl Iterator<Item = Job> + Clone,
    processes: u64,
    mut work: impl FnMut(&Job, &mut Vec<u8>) -> Result<()>,
    mut take: impl FnMut(&Job, &[u8]) -> Result<()>,
) -> Result<()> {
    let (processes, mut bytes) = (jobs.clone().take(processes as usize).count(), Vec::new());
    let mut work = |job: &Job, bytes: &mut Vec<u8>| {
        bytes.clear();
        work(job, bytes)
    };
    if processes <= 1 {
        return { jobs }.try_for_each(|job| work(&job, &mut bytes).and_then(|()| take(&job, &bytes)));
    }
    let mut start = |first: usize| {
        fork(|mut pipe| match reopen_file_of(source) {
            Err(why) => _ = send(&mut pipe, Err(why)),
            Ok(()) => {
                let mut own = jobs.clone().skip(first).step_by(processes);
                own.all(|job| send(&mut pipe, work(&job, &mut bytes).map(|()| &bytes[..])));
            }
        })
    };
    let mut children = (0..processes).map(&mut start).collect::<Result<Vec<_>>>()?;
    jobs.enumerate().try_for_each(|(place, job)| {
        receive(&mut children[place % processes].results, &mut bytes).and_then(|()| take(&job, &bytes))
    })
}
