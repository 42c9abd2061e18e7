//! How long calls report on their work, and learn that they should stop.

use std::ops::ControlFlow;

/// What a long call is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// Running the program once, to record it or apply settings.
    Running,
    /// Packing a recording, or replaying it.
    Replaying,
    /// Trying configurations or layouts in the model.
    Searching,
    /// Rerunning the program under the best of them.
    Proving,
    /// Reading a profile's files.
    Reading,
    /// Working through a trial's values.
    Analysing,
    /// Writing a file in its new layout. The steps are hundredths.
    Rewriting,
    /// Comparing that with the original. The steps are hundredths.
    Verifying,
}

/// One report from a long call. They come on the calling thread, several times a second.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// What is under way.
    pub stage: Stage,
    /// The steps of this stage that are finished.
    pub done: u64,
    /// The steps in this stage, or 0 if that is not known.
    pub total: u64,
    /// A sentence that the user should see, such as how often the program is about to run.
    pub notice: Option<&'a str>,
    /// The process that is running now, for a caller that passes signals on.
    pub process_id: Option<u32>,
}

/// Receives progress, and cancels the call by returning `ControlFlow::Break`.
pub type OnProgress<'a> = &'a mut dyn FnMut(&Progress) -> ControlFlow<()>;

/// A receiver that lets every call run to its end.
pub fn ignore(_: &Progress) -> ControlFlow<()> {
    ControlFlow::Continue(())
}

#[doc(hidden)]
pub struct Cancelled;

#[doc(hidden)]
pub struct Reporter<'a> {
    receiver: OnProgress<'a>,
    state: Progress<'static>,
}

impl<'a> Reporter<'a> {
    pub fn new(receiver: OnProgress<'a>) -> Self {
        Reporter {
            receiver,
            state: Progress { stage: Stage::Running, done: 0, total: 0, notice: None, process_id: None },
        }
    }

    pub fn step(&mut self, stage: Stage, done: u64, total: u64) -> Result<(), Cancelled> {
        self.state = Progress { stage, done, total, ..self.state };
        self.tick()
    }

    pub fn tick(&mut self) -> Result<(), Cancelled> {
        self.send(self.state)
    }

    pub fn waiting_for(&mut self, process_id: u32) -> Result<(), Cancelled> {
        self.send(Progress { process_id: Some(process_id), ..self.state })
    }

    pub fn notice(&mut self, text: &str) -> Result<(), Cancelled> {
        self.send(Progress { notice: Some(text), ..self.state })
    }

    fn send(&mut self, progress: Progress) -> Result<(), Cancelled> {
        if (self.receiver)(&progress).is_break() { Err(Cancelled) } else { Ok(()) }
    }
}
