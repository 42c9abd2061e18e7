//! Timers and running averages for a program to measure itself with.

mod accumulator;
mod clock;
mod handles;
mod job;
mod ledger;
mod local;
mod options;
mod output;
mod registry;
#[doc(hidden)]
pub mod snapshot;
mod to_trial;

pub use accumulator::Distribution;
pub use handles::{Average, Scope, Timer};
pub use options::{Clock, TimersOptions};
#[doc(hidden)]
pub use output::write_last_profiles;
#[doc(hidden)]
pub use registry::ForkSafe;
pub use snapshot::{Reading, Snapshot};

use clock::Clocks;
use proftune_profile::name;
use registry::{Core, OVERALL, OVERFLOW_NAME};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Why a call did nothing. The data so far is kept.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    /// A name or a value cannot be used.
    #[error("{0}")]
    Argument(String),
    /// A timer was stopped that is not the innermost running one.
    #[error("{0}")]
    Order(String),
    #[error("cannot write profiles to {}: {source}", path.display())]
    Io { path: PathBuf, source: std::io::Error },
}

/// An overall timer, which runs from now, with any number of named timers and averages.
///
/// If `PROFTUNE_OUT` names a folder, TAU profiles are written there when this is dropped, or else at exit.
pub struct Timers(Arc<Core>);

/// A name that reads back the same from a profile.
fn checked(name: &str) -> Result<String, Error> {
    let name = name::collapsed(name);
    if name.is_empty() || name.contains(char::is_control) || name::is_path(&name) || name == OVERFLOW_NAME {
        return Err(Error::Argument(format!("{name:?} cannot be a name: it must be one line of text, without =>")));
    }
    Ok(name.into())
}

impl Timers {
    /// `name` is the overall timer's. It is an error if the folder of `PROFTUNE_OUT` cannot be made.
    pub fn new(name: &str, options: &TimersOptions) -> Result<Self, Error> {
        job::note_process();
        let core = Core::new(checked(name)?, Clocks::new(options), output::folder_from_environment()?);
        // The overall time is this thread's from the start, whether or not it runs a timer.
        local::with(&core, |_| ());
        Ok(Timers(core))
    }

    /// The timer with this name, which is made if it is new. Look it up once, and use it from any thread.
    pub fn timer(&self, name: &str) -> Result<Timer, Error> {
        let name = checked(name)?;
        Ok(Timer::new(&self.0, self.0.with(|object| object.timers.insert_full(name).0 as u32 + 1)))
    }

    /// Stopping it pauses the overall time, and resetting it resets all timers and averages.
    pub fn overall(&self) -> Timer {
        Timer::new(&self.0, OVERALL)
    }

    /// The average with this name, alone or under a timer, which is made if it is new.
    pub fn average(&self, name: &str, under: Option<&Timer>) -> Result<Average, Error> {
        if under.is_some_and(|timer| timer.owner != self.0.id) {
            return Err(Error::Argument(format!("the timer for {name:?} belongs to other timers")));
        }
        if name.contains(": ") {
            return Err(Error::Argument(format!(
                "{name:?} cannot be an average's name: \": \" parts it from its timer's"
            )));
        }
        let key = (under.map_or(OVERALL, |timer| timer.index), checked(name)?);
        Ok(self.0.with(|object| {
            let entry = object.averages.entry(key);
            Average::new(&self.0, entry.index(), entry.or_default().clone())
        }))
    }

    /// Sets a field of the run, such as the problem's size or this rank's share of it.
    pub fn set_metadata(&self, key: &str, value: &str) -> Result<(), Error> {
        if key.trim().is_empty() || [key, value].iter().any(|text| text.contains(char::is_control)) {
            return Err(Error::Argument(format!("the field {key:?} needs a name and a value of one line each")));
        }
        self.0.with(|object| object.labels.metadata.insert(key.trim().into(), value.into()));
        Ok(())
    }

    /// The figures at this moment. Other threads go on, and a running timer counts up to now.
    pub fn snapshot(&self) -> Snapshot {
        self.0.with(|object| Snapshot::take(object))
    }

    /// Writes TAU profiles into `folder` now, as `PROFTUNE_OUT` does at the end. An earlier run there is moved
    /// into a `timers-N` folder.
    pub fn write(&self, folder: impl AsRef<Path>) -> Result<(), Error> {
        output::write(&self.snapshot(), folder.as_ref())
    }
}

impl Drop for Timers {
    fn drop(&mut self) {
        self.0.with(output::last_snapshot).into_iter().for_each(output::write_quietly);
    }
}
