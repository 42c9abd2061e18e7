//! `proftune replay`.

use crate::console::Console;
use crate::signals::Response;
use crate::{Failure, Output};
use proftune::cache::Recording;
use proftune::cache::config::Settings;
use proftune::report::{Form, Render};
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  proftune replay my-recording --config cache.toml")]
pub struct Arguments {
    /// A folder made by `proftune record`, or a cache trace written by HDF5
    recording: PathBuf,
    /// Simulate the settings in this file instead of the recorded ones
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

pub fn replay(arguments: Arguments, json: bool) -> Result<Output, Failure> {
    let settings = arguments.config.map(Settings::open).transpose()?;
    let mut console = Console::new(Response::Cancel);
    let replay =
        Recording::open(arguments.recording)?.replay(settings.as_ref(), &mut |progress| console.show(progress))?;
    Ok(replay.render(if json { Form::Json } else { Form::Text(0) }).into())
}
