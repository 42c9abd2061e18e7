//! The `proftune` command: a thin edge over the library.

mod config;
mod console;
mod explain;
mod flow;
mod help_files;
mod link_files;
mod options;
mod profile;
mod record;
mod repack;
mod replay;
mod signals;
mod tune;
mod witness;

use clap::{Parser, Subcommand};
use proftune_base::mention;
use std::io::{self, Write};
use std::process::ExitCode;

const EXAMPLES: &str = "Examples:
  # Speed up a program that uses HDF5 or netCDF-4, and see where its time goes
  proftune run -- ./my-program data.h5
  proftune explain -- ./my-program data.h5

  # Find better settings and apply them, or rewrite the file in a better layout
  proftune tune --out cache.toml -- ./my-program data.h5
  proftune run --config cache.toml -- ./my-program data.h5
  proftune repack data.h5 --out fast.h5 -- ./my-program data.h5

  # Profile any program, and get advice on what to fix
  proftune profile record --out run/ -- ./my-program
  proftune profile advise run/";

/// Makes scientific programs faster from their own measurements.
#[derive(Parser)]
#[command(name = "proftune", version, after_help = EXAMPLES)]
struct Arguments {
    /// Print the result as JSON; the output of any program that is run goes to stderr
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run an unmodified HDF5 or netCDF-4 program with faster compression and decompression
    Run(record::RunArguments),
    /// Show where an HDF5 program's time goes, why, and on which source line
    Explain(explain::Arguments),
    /// Find the best HDF5 settings for a program, and measure the speedup
    Tune(tune::Arguments),
    /// Copy an HDF5 file into the best layout for a program, and measure the speedup
    Repack(repack::Arguments),
    /// Record a program's HDF5 calls and cache accesses, to analyse later
    Record(record::RecordArguments),
    /// Simulate HDF5's cache on a recording, without running the program
    Replay(replay::Arguments),
    /// Show or check a configuration file, or turn it into code
    Config(config::Arguments),
    /// Profile any program, or analyse a profile from another tool
    Profile(profile::Arguments),
    /// Count a program's basic blocks, paths and loop iterations, and suggest what to unroll
    Flow(flow::Arguments),
    /// Print a tab-completion script for your shell
    Completions(help_files::CompletionsArguments),
    /// Write a manual page for each subcommand
    #[command(hide = true)]
    Manual(help_files::ManualArguments),
    /// Write the accelerator as a library
    #[command(hide = true)]
    LinkFiles(link_files::Arguments),
}

type Failure = Box<dyn std::error::Error>;

/// How a subcommand ended.
#[derive(Default)]
struct Output {
    stdout: String,
    /// For stderr, after the result.
    complaint: Option<String>,
    status: u8,
}

impl Output {
    /// A result, which is a failure too if it could not be saved everywhere.
    fn despite(stdout: String, saved: impl IntoIterator<Item = Result<(), Failure>>) -> Self {
        let failures = Vec::from_iter(saved.into_iter().filter_map(Result::err).map(|error| error.to_string()));
        let complaint = (!failures.is_empty()).then(|| failures.join("; "));
        Output { stdout, status: complaint.is_some().into(), complaint }
    }
}

impl From<String> for Output {
    fn from(stdout: String) -> Self {
        Output { stdout, ..Output::default() }
    }
}

/// The library's messages then name the command's flags and subcommands.
const FLAGS: mention::Spelling = mention::Spelling {
    option: |name| format!("--{}", if name == "value_type" { "type" } else { name }.replace('_', "-")),
    call: |name| format!("`proftune {}`", name.replace("trial_", "profile_").replace('_', " ")),
};

fn main() -> ExitCode {
    mention::spell_with(FLAGS);
    let Arguments { json, command } = Arguments::parse();
    let result = proftune::memory::catch(|| match command {
        Command::Explain(arguments) => explain::explain(arguments, json),
        Command::Tune(arguments) => tune::tune(arguments, json),
        Command::Repack(arguments) => repack::repack(arguments, json),
        Command::Record(arguments) => record::record(arguments, json),
        Command::Replay(arguments) => replay::replay(arguments, json),
        Command::Run(arguments) => record::run(arguments, json),
        Command::Config(arguments) => config::config(arguments, json),
        Command::Profile(arguments) => profile::profile(arguments, json),
        Command::Flow(arguments) => flow::flow(arguments, json),
        Command::Completions(arguments) => help_files::completions(arguments, json),
        Command::Manual(arguments) => help_files::manual(arguments, json),
        Command::LinkFiles(arguments) => link_files::write(arguments),
    });
    let mut output = result.unwrap_or_else(|failure| {
        let stdout =
            if json { format!("{}\n", serde_json::json!({"error": failure.to_string()})) } else { String::new() };
        Output { stdout, complaint: Some(failure.to_string()), status: 1 }
    });
    match io::stdout().write_all(output.stdout.as_bytes()).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            (output.complaint, output.status) = (Some(format!("cannot write the result: {error}")), 1);
        }
        _ => {}
    }
    output.complaint.inspect(|complaint| console::say(complaint));
    signals::die_if_cancelled();
    output.status.into()
}
