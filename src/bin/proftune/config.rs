//! `proftune config`.

use crate::{Failure, Output};
use clap::ValueEnum;
use proftune::cache::config::{CacheConfig, Language, Settings};
use proftune::report;
use serde_json::json;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  proftune config show
  proftune config check cache.toml
  proftune config emit cache.toml --as python")]
pub struct Arguments {
    action: Action,
    /// A configuration file [default: HDF5's default configuration]
    file: Option<PathBuf>,
    /// The language to print [default: toml for show, c for emit]
    #[arg(long = "as", value_name = "FORM", ignore_case = true)]
    form: Option<Form>,
    /// Start from the defaults of parallel (MPI) HDF5
    #[arg(long)]
    parallel: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Action {
    /// Print the settings, with HDF5's default for each metadata cache field that the file omits
    Show,
    /// Check that HDF5 would accept the settings, and if not, say why
    Check,
    /// Print source code that applies the settings
    Emit,
}

#[derive(Clone, Copy, ValueEnum)]
enum Form {
    Toml,
    C,
    Python,
    Fortran,
    Java,
}

pub fn config(arguments: Arguments, json: bool) -> Result<Output, Failure> {
    let base = if arguments.parallel { CacheConfig::parallel_default() } else { CacheConfig::default() };
    let settings = arguments.file.as_ref().map_or_else(|| Ok(Settings::whole(&base)), Settings::open)?;
    let config = settings.applied_to(&base)?;
    let language = arguments.form.map(|form| match form {
        Form::Toml => Language::Toml,
        Form::C => Language::C,
        Form::Python => Language::Python,
        Form::Fortran => Language::Fortran,
        Form::Java => Language::Java,
    });
    let code = || settings.emit(language.unwrap_or(Language::C));
    let name = arguments.file.map_or("the default".into(), |path| path.display().to_string());
    Ok(Output::from(match (arguments.action, json) {
        (Action::Show, true) => report::settings_json(&settings.with_all_fields(&config)),
        (Action::Show, false) => settings.with_all_fields(&config).emit(language.unwrap_or(Language::Toml)),
        (Action::Check, true) => format!("{}\n", json!({"valid": true})),
        (Action::Check, false) => format!("{name} is valid: HDF5 accepts it\n"),
        (Action::Emit, true) => format!("{}\n", json!({"code": code()})),
        (Action::Emit, false) => code(),
    }))
}
