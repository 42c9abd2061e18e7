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
  proftune run -- ./my-program data.h5
  proftune explain -- ./my-program data.h5
  proftune tune --out cache.toml -- ./my-program data.h5
  proftune run --config cache.toml -- ./my-program data.h5
  proftune repack data.h5 --out fast.h5 -- ./my-program data.h5
  proftune config emit cache.toml --as c
  proftune profile summary tau-run/";

/// Makes scientific programs faster from their own measurements.
#[derive(Parser)]
#[command(name = "proftune", version, after_help = EXAMPLES)]
struct Arguments {
    /// Print one JSON value on stdout; what a program prints goes to stderr
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run an unmodified HDF5 program faster
    Run(record::RunArguments),
    /// Say where an HDF5 program's time goes, why, and on which line
    Explain(explain::Arguments),
    /// Find the settings that suit a program, and prove the gain
    Tune(tune::Arguments),
    /// Copy a file into the layout that suits a program, and prove the gain
    Repack(repack::Arguments),
    /// Record a program's HDF5 calls, and what it asks of the caches
    Record(record::RecordArguments),
    /// Replay a recording in the model of the cache
    Replay(replay::Arguments),
    /// Show or check a configuration file, or turn it into code
    Config(config::Arguments),
    /// Sample a program or read another tool's profile, and say where the time goes
    Profile(profile::Arguments),
    /// Count the blocks, paths and loops of a compiled program, and say what to unroll
    Flow(flow::Arguments),
    /// Print the script that lets a shell complete these commands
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
