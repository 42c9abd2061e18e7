//! A thread that serves descriptors while a program runs.

use rustix::event::{EventfdFlags, PollFd, PollFlags, Timespec, eventfd, poll};
use std::io;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

pub struct Wait {
    stop: OwnedFd,
}

impl Wait {
    /// Waits until one of the descriptors can be read. Like the next, it gives false once told to finish.
    pub fn for_input(&self, descriptors: &[BorrowedFd]) -> bool {
        self.poll(descriptors.iter().map(|descriptor| PollFd::new(descriptor, PollFlags::IN)), None)
    }

    pub fn for_a_while(&self, pause: Duration) -> bool {
        self.poll(std::iter::empty(), pause.try_into().ok())
    }

    fn poll<'a>(&'a self, others: impl Iterator<Item = PollFd<'a>>, limit: Option<Timespec>) -> bool {
        let mut polled = Vec::from_iter([PollFd::new(&self.stop, PollFlags::IN)].into_iter().chain(others));
        rustix::io::retry_on_intr(|| poll(&mut polled, limit.as_ref())).is_ok() && polled[0].revents().is_empty()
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
        Ok(Worker { wait, thread: Some(proftune_base::threads::builder().spawn(move || work(&theirs))?) })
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
