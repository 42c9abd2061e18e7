//! Answers the runtime's requests, on a thread of its own, while the program runs.

use super::collector::Collector;
use crate::FlowProfile;
use proftune_base::{files, memory};
use proftune_wire::flow::message::{ASK_AREA, ASK_TABLE, Reply, Request, bytes_of, bytes_of_mut};
use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::JoinHandle;
use std::time::Duration;

pub const LOST: &str = "a process is not counted to its end";

pub struct Server {
    listener: Arc<UnixListener>,
    is_ending: Arc<AtomicBool>,
    thread: JoinHandle<Collector>,
    address: String,
    _folder: (File, tempfile::TempDir),
}

/// How another process of this user's opens a file of this one's. It is short enough for a socket's address.
fn path_of(file: &File) -> String {
    format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd())
}

impl Server {
    pub fn start() -> io::Result<Self> {
        let folder = files::private_folder(&std::env::temp_dir())?;
        let (handle, is_ending) = (File::open(folder.path())?, Arc::new(AtomicBool::new(false)));
        let address = path_of(&handle) + "/socket";
        let listener = Arc::new(UnixListener::bind(&address)?);
        let shared = (listener.clone(), is_ending.clone());
        let thread = proftune_base::threads::builder().spawn(move || serve(&shared.0, &shared.1))?;
        Ok(Server { listener, is_ending, thread, address, _folder: (handle, folder) })
    }

    pub fn address(&self) -> &str {
        &self.address
    }

    pub fn finish(self) -> FlowProfile {
        self.is_ending.store(true, Relaxed);
        // SAFETY: the descriptor is open. This wakes the thread from `accept`.
        unsafe { libc::shutdown(self.listener.as_raw_fd(), libc::SHUT_RDWR) };
        self.thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).finish()
    }
}

fn serve(listener: &UnixListener, is_ending: &AtomicBool) -> Collector {
    let mut collector = Collector::default();
    while !is_ending.load(Relaxed) {
        // This thread must outlive a lack of memory, or the program would wait for it for ever.
        let answer = |(stream, _)| memory::catch(|| answer(&stream, &mut collector, is_ending));
        let answered = listener.accept().and_then(answer);
        if let Err(error) = answered.or_else(|error| if is_ending.load(Relaxed) { Ok(()) } else { Err(error) }) {
            let warning = format!("{LOST}: {error}; see `ulimit -v`, `-f` and `-n`");
            collector.warnings.extend((collector.warnings.last() != Some(&warning)).then_some(warning));
        }
    }
    collector
}

fn answer(mut stream: &UnixStream, collector: &mut Collector, is_ending: &AtomicBool) -> io::Result<()> {
    // A process that is stopped in mid-request must not keep the run from ending.
    stream.set_read_timeout(Some(Duration::from_millis(100)))?;
    let receive = |mut stream: &UnixStream, bytes: &mut [u8]| loop {
        match stream.read_exact(bytes) {
            Err(error) if error.kind() == ErrorKind::WouldBlock && !is_ending.load(Relaxed) => {}
            other => return other,
        }
    };
    let mut request = Request::default();
    receive(stream, bytes_of_mut(&mut request))?;
    let (mut reply, file) = match request.kind {
        ASK_TABLE => collector.table_for(&request).map(|(reply, file)| (reply, Some(file)))?,
        ASK_AREA => collector.area_for(&request).map(|(reply, file)| (reply, Some(file)))?,
        _ => collector.drain(request.subject).map(|()| (Reply::default(), None))?,
    };
    if let Some(file) = &file {
        reply.size = file.metadata()?.len();
        reply.path.as_mut_slice().write_all(path_of(file).as_bytes())?;
    }
    stream.write_all(bytes_of(&[reply]))?;
    receive(stream, &mut [0]).map_err(|_| io::Error::other("it was killed, or could not map the memory to count in"))
}
