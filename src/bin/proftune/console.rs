//! Progress and notices on stderr.

use crate::signals::{Response, Signals};
use indicatif::{ProgressBar, ProgressStyle};
use proftune::progress::{Progress, Stage};
use std::io::{self, Write};
use std::ops::ControlFlow;

pub fn say(text: &str) {
    // A file's name or contents must not steer the terminal.
    writeln!(io::stderr(), "proftune: {}", text.replace(|c: char| c.is_control() && c != '\n', "?")).ok();
}

/// Draws only on a terminal, and never while a program has the terminal to itself.
pub struct Console {
    bar: Option<ProgressBar>,
    signals: Signals,
}

impl Console {
    pub fn new(on_signal: Response) -> Self {
        Console { bar: None, signals: Signals::catch(on_signal) }
    }

    pub fn show(&mut self, progress: &Progress) -> ControlFlow<()> {
        if progress.notice.is_some() || progress.stage == Stage::Running {
            self.clear();
            progress.notice.inspect(|notice| say(notice));
        } else {
            let activity = match progress.stage {
                Stage::Searching => "searching",
                Stage::Proving => "rerunning",
                Stage::Reading => "reading the profile",
                Stage::Analysing => "analysing",
                Stage::Rewriting => "writing the new file",
                Stage::Verifying => "comparing it with the original",
                _ => "reading the recording",
            };
            let steps = if matches!(progress.stage, Stage::Rewriting | Stage::Verifying) {
                format!(", {}%", progress.done)
            } else if progress.total > 0 {
                format!(", {} of {}", progress.total.min(progress.done + 1), progress.total)
            } else {
                String::new()
            };
            let bar =
                self.bar.get_or_insert_with(|| ProgressBar::new_spinner().with_style(ProgressStyle::default_spinner()));
            bar.set_message(format!("{activity}{steps}"));
            bar.tick();
        }
        self.signals.respond(progress.process_id)
    }

    fn clear(&mut self) {
        self.bar.take().inspect(|bar| bar.finish_and_clear());
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        self.clear();
    }
}
