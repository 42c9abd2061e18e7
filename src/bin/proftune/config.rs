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
    /// The form to print in [default: toml for show, c for emit]
    #[arg(long = "as", value_name = "FORM", ignore_case = true)]
    form: Option<Form>,
    /// Start from the default of an HDF5 built with MPI
    #[arg(long)]
    parallel: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Action {
    /// Print all 30 fields: the file's, over HDF5's default
    Show,
    /// Say whether HDF5 accepts the file, and if not, why
    Check,
    /// Print code that applies the file's fields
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
