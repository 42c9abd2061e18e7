//! Shell completions and manual pages, made from the definition of the arguments so that they cannot drift from it.

use crate::{Failure, Output};
use clap::{Args, CommandFactory};
use clap_complete::Shell;
use serde_json::json;
use std::fs;
use std::path::PathBuf;

#[derive(Args)]
#[command(after_help = "Example:\n  source <(proftune completions bash)")]
pub struct CompletionsArguments {
    /// The shell to print the script for
    shell: Shell,
}

#[derive(Args)]
pub struct ManualArguments {
    /// The folder for the pages
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

/// The command without its hidden subcommands, which the completion generators would offer.
fn public_command() -> clap::Command {
    let whole = crate::Arguments::command();
    clap::Command::new("proftune")
        .version(env!("CARGO_PKG_VERSION"))
        .args(whole.get_arguments())
        .subcommands(whole.get_subcommands().filter(|subcommand| !subcommand.is_hide_set()))
}

pub fn completions(arguments: CompletionsArguments, json: bool) -> Result<Output, Failure> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut public_command(), "proftune", &mut script);
    let script = String::from_utf8(script)?;
    Ok(if json { format!("{}\n", json!({"script": script})) } else { script }.into())
}

pub fn manual(ManualArguments { out }: ManualArguments, json: bool) -> Result<Output, Failure> {
    fs::create_dir_all(&out)
        .and_then(|()| clap_mangen::generate_to(crate::Arguments::command(), &out))
        .map_err(|error| format!("cannot write the manual to {}: {error}", out.display()))?;
    Ok(if json { format!("{}\n", json!({"out": out.to_string_lossy()})) } else { String::new() }.into())
}
