//! `proftune flow`.

use crate::console::{self, Console};
use crate::options::{Printing, Report, RuleFiles, form};
use crate::signals::Response;
use crate::{Failure, Output, record};
use proftune::advice::{Facts, Rules};
use proftune::flow::{self, FlowProfile};
use proftune::profile::Trial;
use proftune::report::{FlowView, Page, Render, flow_dot};
use serde_json::json;
use std::ffi::OsString;
use std::path::PathBuf;

const EXAMPLES: &str = "Examples:
  cc $(proftune flow cflags) app.c $(proftune flow ldflags) -o app
  proftune flow record --out app.flow -- ./app
  proftune flow show app.flow
  proftune flow show build/ --function solve --dot | dot -Tsvg > solve.svg
  proftune flow advise app.flow";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print the gcc or clang flags that compile a program for tracing; put them after any other flags
    #[command(after_help = "Example:
  cc $(proftune flow cflags) -c app.c")]
    Cflags,
    /// Print the flags that link a program for tracing
    #[command(after_help = "Example:
  cc app.o $(proftune flow ldflags) -o app")]
    Ldflags,
    /// Run a program that was built for tracing, and count its paths and loop iterations
    #[command(after_help = "Examples:
  cc $(proftune flow cflags) app.c $(proftune flow ldflags) -o app
  proftune flow record --out app.flow -- ./app input.dat")]
    Record {
        /// The file to write the profile to. If the run fails, its counts go to FILE.partial instead
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
        /// The program and its arguments
        #[arg(last = true, required = true)]
        program: Vec<OsString>,
    },
    /// Show the hottest functions, paths and loops
    #[command(after_help = "Examples:
  proftune flow show app.flow
  proftune flow show app.flow --function 'solve*'
  proftune flow show app.flow --function solve --dot | dot -Tsvg > solve.svg")]
    #[command(mut_arg("top", |top| top.help("Show this many rows; 0 shows all [default: 10, or all in JSON and CSV]")))]
    Show {
        #[command(flatten)]
        input: Input,
        /// Show full details of the functions with this name; * is a wildcard
        #[arg(long, value_name = "NAME")]
        function: Option<String>,
        /// Print the control-flow graph of the hottest function, or of --function, for Graphviz
        #[arg(long, conflicts_with_all = ["json", "csv"])]
        dot: bool,
        #[command(flatten)]
        printing: Printing,
        #[command(flatten)]
        report: Report,
    },
    /// Find loops to unroll, loops that seldom repeat, and biased branches
    #[command(after_help = "Examples:
  proftune flow advise app.flow
  proftune flow advise app.flow --samples run/")]
    Advise {
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        rules: RuleFiles,
        /// Rank loops by time, taken from a sampled profile of the optimised build (see `profile record`)
        #[arg(long, value_name = "PROFILE")]
        samples: Option<PathBuf>,
        /// Print the facts that rules can match, instead of the advice
        #[arg(long)]
        facts: bool,
        /// Print the advice as CSV
        #[arg(long, conflicts_with = "json")]
        csv: bool,
        #[command(flatten)]
        report: Report,
    },
    /// Add up the counts of several runs into one file
    #[command(after_help = "Example:
  proftune flow merge rank0.flow rank1.flow --out all.flow")]
    Merge {
        #[command(flatten)]
        input: Input,
        /// The file to write
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
    },
}

#[derive(clap::Args)]
struct Input {
    /// Flow profiles, .gcda files, or folders of a --coverage build. A function whose code differs from that in the
    /// first path is left out as stale. To check profiles against the current code, name the traced program first
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

impl Input {
    fn open(&self) -> Result<FlowProfile, Failure> {
        let mut console = Console::new(Response::Die);
        let profile = FlowProfile::open_all(&self.paths, &mut |progress| console.show(progress))?;
        drop(console);
        say_caveats(&profile);
        Ok(profile)
    }
}

fn say_caveats(profile: &FlowProfile) {
    profile.warnings().iter().for_each(|warning| console::say(warning));
    profile.stale().iter().for_each(|stale| console::say(&stale.to_string()));
}

pub fn flow(arguments: Arguments, json: bool) -> Result<Output, Failure> {
    let flags = |flags: String| if json { format!("{}\n", json!({"flags": flags})) } else { flags + "\n" };
    let if_json = |value: serde_json::Value| if json { format!("{value}\n") } else { String::new() };
    Ok(match arguments.command {
        Command::Cflags => flags(flow::compile_flags()?).into(),
        Command::Ldflags => flags(flow::link_flags()?).into(),
        Command::Record { out, program } => {
            let (program, mut console) = (record::program(program, json), Console::new(Response::PassOn));
            let run = flow::record(&program, Some(&out), &mut |progress| console.show(progress))?;
            say_caveats(&run.profile);
            let (out, warnings) = (run.written.as_ref().map(|path| path.to_string_lossy()), run.profile.warnings());
            let stdout = if_json(json!({"exit_status": run.exit_status, "warnings": warnings, "out": out}));
            Output { stdout, complaint: record::failure(run.exit_status), status: run.exit_status as u8 }
        }
        Command::Show { input, function, dot, printing, report } => {
            let profile = input.open()?;
            let view = FlowView::new(&profile, function.as_deref(), printing.asked_top())?;
            report.write(|| Ok(Page::of_flow(&profile, &Rules::builtin()?)?))?;
            match dot {
                true => flow_dot(view.hottest().ok_or("the profile has no function to draw")?).into(),
                false => printing.print(&view, json)?,
            }
        }
        Command::Advise { input, rules, samples, facts: prints_facts, csv, report } => {
            let (rules, profile, mut facts) = (rules.load()?, input.open()?, Facts::default());
            if let Some(path) = samples {
                let samples = Trial::open(path, &Default::default(), &mut proftune::progress::ignore)?;
                facts.assert_timed_flow(&profile, &samples)?;
                report.write(|| Ok(Page::of_timed_flow(&profile, &samples, &rules)?))?;
            } else {
                facts.assert_flow(&profile);
                report.write(|| Ok(Page::of_flow(&profile, &rules)?))?;
            }
            if prints_facts { facts.render(form(json, csv)) } else { rules.advise(&facts)?.render(form(json, csv)) }
                .into()
        }
        Command::Merge { input, out } => {
            let profile = input.open()?;
            profile.write(out)?;
            let stale = Vec::from_iter(profile.stale().iter().map(|stale| &stale.name));
            if_json(json!({"functions": profile.functions().len(), "stale": stale})).into()
        }
    })
}
