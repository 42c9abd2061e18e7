//! A thread that serves descriptors while a program runs.

use rustix::event::{EventfdFlags, PollFd, PollFlags, eventfd, poll};
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::Arc;
use std::thread::{self, JoinHandle};

pub struct Wait {
    stop: OwnedFd,
}

impl Wait {
    /// Waits until one of the descriptors is ready. Gives false once the worker is told to finish.
    pub fn for_any(&self, descriptors: &[BorrowedFd], event: PollFlags) -> bool {
        let others = descriptors.iter().map(|descriptor| PollFd::new(descriptor, event));
        let mut polled =
            Vec::from_iter([PollFd::from_borrowed_fd(self.stop.as_fd(), PollFlags::IN)].into_iter().chain(others));
        rustix::io::retry_on_intr(|| poll(&mut polled, None)).is_ok() && polled[0].revents().is_empty()
    }
}

pub struct Worker<T> {
    wait: Arc<Wait>,
    thread: Option<JoinHandle<T>>,
}

impl<T: Send + 'static> Worker<T> {
    pub fn start(work: impl FnOnce(&Wait) -> T + Send + 'static) -> io::Result<Self> {
        let wait = Arc::new(Wait { stop: eventfd(0, EventfdFlags::CLOEXEC)? });
        let theirs = wait.clone();
        Ok(Worker { wait, thread: Some(thread::Builder::new().spawn(move || work(&theirs))?) })
    }

    pub fn finish(mut self) -> io::Result<T> {
        self.stop().ok_or_else(|| io::Error::other("a thread failed"))
    }
}

impl<T> Worker<T> {
    fn stop(&mut self) -> Option<T> {
        let thread = self.thread.take()?;
        rustix::io::write(&self.wait.stop, &1u64.to_ne_bytes()).ok()?;
        thread.join().ok()
    }
}

impl<T> Drop for Worker<T> {
    fn drop(&mut self) {
        self.stop();
    }
}
