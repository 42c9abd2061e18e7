//! The worker: it reads and writes HDF5 files for the library, with the very libhdf5 and filters that a program used.
//!
//! It runs in a process of its own, so that a crash in those harms no one. It is a shared object, because some filters
//! exist only inside a Python that has imported their package.
//!
//! SAFETY, throughout: each buffer is as large as the call is told, or as its type and selection make it.

mod attributes;
mod compare;
mod copy;
mod creation;
mod dataset;
mod digest;
mod encoder;
mod hdf5;
mod original;
mod processes;
mod rechunk;
mod references;
mod sample;
mod survey;
mod tiles;
mod tree;
mod values;

use hdf5::Result;
use original::Original;
use proftune_wire::worker::{Reply, Request};
use serde::Serialize;
use std::io::{BufRead, BufReader, Write};
use std::os::fd::FromRawFd;
use std::os::unix::net::UnixStream;

/// Answers requests until there are no more.
#[unsafe(no_mangle)]
pub extern "C" fn proftune_serve() -> ! {
    // A file that reaches `ulimit -f` is then an error, and a lease that is broken at once is none.
    [libc::SIGXFSZ, libc::SIGIO].into_iter().for_each(|signal| _ = unsafe { libc::signal(signal, libc::SIG_IGN) });
    let socket = unsafe { UnixStream::from_raw_fd(0) };
    let lines = BufReader::new(&socket).lines().map_while(std::io::Result::ok);
    lines.map_while(|line| serde_json::from_str(&line).ok()).for_each(|request| answer(request, &socket));
    // HDF5's exit handler can crash on a file that it failed to write.
    unsafe { libc::_exit(0) }
}

fn send(mut socket: &UnixStream, reply: Reply<impl Serialize>) {
    socket.write_all(&[serde_json::to_vec(&reply).unwrap_or_default(), vec![b'\n']].concat()).ok();
}

fn finish(socket: &UnixStream, result: Result<impl Serialize>) {
    send(socket, result.map_or_else(Reply::Failed, Reply::Done));
}

fn answer(request: Request, socket: &UnixStream) {
    match request {
        Request::Load { library, plugins } => finish(socket, hdf5::load(&library, &plugins)),
        Request::Digest { file } => finish(socket, digest::of_file(&file)),
        Request::Survey { file, names, other_filters } => {
            finish(socket, Original::open(&file).and_then(|file| survey::of(&file, names, other_filters)));
        }
        Request::Try { file, dataset, chunk, pipelines } => {
            finish(socket, Original::open(&file).and_then(|file| sample::of(&file, dataset, &chunk, pipelines)));
        }
        Request::Rewrite(job) => finish(socket, Original::open(&job.file).and_then(|file| copy::write(&file, &job))),
        Request::Compare { file, copy } => {
            let report = &mut |bytes| send(socket, Reply::<()>::Progress(bytes));
            finish(socket, Original::open(&file).and_then(|file| compare::files(&file, &copy, report)));
        }
    }
}
