//! `proftune profile record`.

use crate::console::{Console, say};
use crate::record::{failure, program};
use crate::signals::Response;
use crate::{Failure, Output};
use proftune::profile::{self, RecordOptions};
use std::ffi::OsString;
use std::path::PathBuf;

const EXAMPLES: &str = "Examples:
  proftune profile record --out run -- ./my-program input.dat
  proftune profile record --out run -- mpirun -n 4 ./my-program
  srun proftune profile record --out run -- ./my-program
  proftune profile advise run";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A new or empty folder for the profile
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Take this many samples per second of each thread's CPU time [default: 397]
    #[arg(long, value_name = "HERTZ")]
    rate: Option<u32>,
    /// Sample this counter, as `perf list` names it; can be repeated [default: cycles, instructions and L1 cache loads
    /// and misses, if available]
    #[arg(long, value_name = "NAME")]
    event: Vec<String>,
    /// The program and its arguments
    #[arg(last = true, required = true)]
    program: Vec<OsString>,
}

pub fn record(arguments: Arguments, json: bool) -> Result<Output, Failure> {
    let (mut options, mut console) = (RecordOptions::default(), Console::new(Response::PassOn));
    (options.rate, options.events, options.command) = (arguments.rate, arguments.event, std::env::current_exe().ok());
    let program = program(arguments.program, json);
    let recorded = profile::record(&program, &arguments.out, &options, &mut |progress| console.show(progress))?;
    recorded.warnings.iter().for_each(|warning| say(&format!("warning: {warning}")));
    let status = recorded.exit_status;
    let result = serde_json::json!({"out": arguments.out.to_string_lossy(), "exit_status": status, "warnings": recorded.warnings});
    let stdout = if json { format!("{result}\n") } else { String::new() };
    Ok(Output { stdout, complaint: failure(status), status: status as u8 })
}
