//! Has a launcher pass the preload and its variables on to every rank.

use proftune_base::cache_folder::variable;
use proftune_base::launcher::{is_launcher, plain_name};
use proftune_base::program;
use proftune_wire::rank::Task;
use proftune_wire::session::EVERY_RANK_VARIABLE;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::process::{Command, Stdio};

const PRELOAD: &str = "LD_PRELOAD";
/// Open MPI refuses `-x` beside this parameter.
const ENV_LIST: &str = "mca_base_env_list";

/// Gives the command its arguments, such that every rank gets the variables that were set on it.
pub fn add_arguments(command: &mut Command, arguments: &[OsString]) {
    let program = command.get_program().to_owned();
    // After the launcher, each rank has a proftune of its own.
    match Task::own().is_some_and(Task::has_selective_launcher) {
        true => command.env(EVERY_RANK_VARIABLE, "1"),
        false => command.env_remove(EVERY_RANK_VARIABLE),
    };
    let preload = variables(command).into_iter().find(|(name, _)| name == PRELOAD).unwrap_or_default().1;
    let mut job = Job { command, arguments: arguments.into(), preload };
    if is_launcher(&program, arguments) {
        job.keep_preload();
    }
    match plain_name(&program) {
        "mpirun" | "mpiexec" | "orterun" | "prterun" => {
            let version = output_of(Command::new(&program).arg("--version"));
            let is_any = |names: &[&str]| names.iter().any(|name| version.contains(name));
            if is_any(&["Open MPI", "OpenRTE", "PRRTE"]) {
                job.for_open_mpi();
            } else if is_any(&["HYDRA", "Intel(R) MPI"]) {
                job.for_hydra();
            }
        }
        "srun" => job.for_srun(),
        "mpirun_rsh" => job.for_mpirun_rsh(),
        "jsrun" => job.for_jsrun(),
        _ => {}
    }
    // `sbatch --export` leaves these for each `srun` of the job, even one inside a script.
    for name in ["SLURM_EXPORT_ENV", "SRUN_EXPORT_ENV"] {
        if let Some(list) = variable(name).map(|list| job.exports(list.as_bytes())) {
            job.command.env(name, list);
        }
    }
    job.command.args(job.arguments);
}

fn output_of(command: &mut Command) -> String {
    let output = command.stdin(Stdio::null()).output();
    output.map(|output| String::from_utf8_lossy(&output.stdout).into()).unwrap_or_default()
}

fn variables(command: &Command) -> Vec<(OsString, OsString)> {
    command.get_envs().filter_map(|(name, value)| Some((name.into(), value?.into()))).collect()
}

fn joined(parts: &[&[u8]]) -> OsString {
    OsString::from_vec(parts.concat())
}

/// Whether the word is one of these options, with one dash or two.
fn is_option(word: &[u8], names: &[&str]) -> bool {
    let name = word.strip_prefix(b"--").or(word.strip_prefix(b"-"));
    names.iter().any(|other| name == Some(other.as_bytes()))
}

/// Splits `--name=value`.
fn split_option(word: &OsStr) -> Option<(&[u8], &[u8])> {
    let (name, rest) = word.as_bytes().split_at(memchr::memchr(b'=', word.as_bytes())?);
    Some((name, &rest[1..]))
}

struct Job<'a> {
    command: &'a mut Command,
    arguments: Vec<OsString>,
    preload: OsString,
}

impl Job<'_> {
    fn has_option(&self, names: &[&str]) -> bool {
        let name_of = |word| split_option(word).map_or(word.as_bytes(), |(name, _)| name);
        self.arguments.iter().any(|word| is_option(name_of(word), names))
    }

    /// Puts the preload in front if the item is the user's own `LD_PRELOAD=…`, which would take its place.
    fn merged(&self, item: &[u8]) -> OsString {
        match item.strip_prefix(b"LD_PRELOAD=") {
            Some(theirs) => joined(&[b"LD_PRELOAD=", self.preload.as_bytes(), b":", theirs]),
            None => joined(&[item]),
        }
    }

    /// Puts the names of the command's variables in front of a list of variables.
    fn extended(&self, list: &[u8], separator: u8) -> OsString {
        let theirs = list.split(|&byte| byte == separator).filter(|item| !item.is_empty());
        let names = variables(self.command).into_iter().map(|(name, _)| name);
        Vec::from_iter(names.chain(theirs.map(|item| self.merged(item)))).join(OsStr::from_bytes(&[separator]))
    }

    /// Covers `-x NAME=VALUE`, `-genv NAME VALUE`, `--env=NAME=VALUE` and their like.
    fn keep_preload(&mut self) {
        let sets_variable = |word: &[u8]| is_option(word, &["x", "genv", "env", "E"]);
        for place in 0..self.arguments.len() {
            let word = &self.arguments[place];
            self.arguments[place] = match (&self.arguments[..place], split_option(word)) {
                (_, Some((option, item))) if sets_variable(option) => {
                    joined(&[option, b"=", self.merged(item).as_bytes()])
                }
                ([.., option], _) if sets_variable(option.as_bytes()) => self.merged(word.as_bytes()),
                ([.., option, name], _) if is_option(option.as_bytes(), &["genv", "env"]) && name == PRELOAD => {
                    joined(&[self.preload.as_bytes(), b":", word.as_bytes()])
                }
                _ => continue,
            };
        }
    }

    fn for_open_mpi(&mut self) {
        // An application file has its own contexts, which the command line does not reach.
        if self.has_option(&["app"]) {
            return;
        }
        self.command.env(EVERY_RANK_VARIABLE, "1");
        let (list, separator) = self.open_mpi_list();
        if let Some(place) = self.arguments.windows(2).position(|pair| pair[0] == ENV_LIST) {
            self.arguments[place + 1] = self.extended(self.arguments[place + 1].as_bytes(), separator);
        } else if !list.is_empty() && !self.has_option(&["x"]) {
            let list = self.extended(list.as_bytes(), separator);
            self.command.env(format!("OMPI_MCA_{ENV_LIST}"), list);
        } else {
            // Each program between colons has its own options.
            let options = Vec::from_iter(variables(self.command).into_iter().flat_map(|(name, _)| ["-x".into(), name]));
            let contexts = self.arguments.split_inclusive(|word| word == ":");
            self.arguments = contexts.flat_map(|context| [&options, context].concat()).collect();
        }
    }

    /// Gives the list of variables that Open MPI is set to pass on, and its separator. Any of several files may set
    /// those, so its own tool is asked.
    fn open_mpi_list(&self) -> (OsString, u8) {
        let launcher = program::find_here(self.command.get_program()).and_then(|path| path.canonicalize().ok());
        let beside = launcher.map(|path| path.with_file_name("ompi_info")).filter(|path| path.exists());
        let mut tool = Command::new(beside.unwrap_or("ompi_info".into()));
        for words in self.arguments.windows(3) {
            if is_option(words[0].as_bytes(), &["mca", "gmca"]) {
                tool.env(joined(&[b"OMPI_MCA_", words[1].as_bytes()]), &words[2]);
            } else if is_option(words[0].as_bytes(), &["tune"]) {
                tool.env("OMPI_MCA_mca_base_envar_file_prefix", &words[1]);
            }
        }
        // Loading its components would take a quarter of a second.
        tool.env("OMPI_MCA_mca_base_component_path", "/dev/null");
        let report = output_of(tool.args(["--param", "mca", "base", "--level", "9", "--parsable"]));
        let value = |name: &str| {
            let start = format!("mca:mca:base:param:{name}:value:");
            let text = report.lines().find_map(|line| line.strip_prefix(&start))?;
            // It quotes a value that holds a colon.
            let unquoted = text.strip_prefix('"').and_then(|text| text.strip_suffix('"'));
            Some(OsString::from(unquoted.filter(|_| text.contains(':')).unwrap_or(text)))
        };
        let separator = value(&format!("{ENV_LIST}_delimiter")).and_then(|text| text.as_bytes().first().copied());
        let list = variable(&format!("OMPI_MCA_{ENV_LIST}")).or_else(|| value(ENV_LIST));
        (list.unwrap_or_default(), separator.unwrap_or(b';'))
    }

    /// It passes the whole environment on, unless it is told otherwise.
    fn for_hydra(&mut self) {
        if self.has_option(&["genvnone", "genvlist", "envnone", "envlist"]) || variable("HYDRA_ENV").is_some() {
            let options = variables(self.command).into_iter().flat_map(|(name, value)| ["-genv".into(), name, value]);
            self.arguments.splice(..0, options);
        }
    }

    fn for_srun(&mut self) {
        let mut is_among_options = true;
        for place in 0..self.arguments.len() {
            let (word, before) = (self.arguments[place].clone(), self.arguments[..place].last());
            let takes_value =
                |option: &&OsString| option.as_bytes().starts_with(b"-") && split_option(option).is_none();
            let option = before.filter(takes_value).map(|option| option.as_bytes());
            match (option, split_option(&word)) {
                _ if word == ":" => is_among_options = true,
                _ if !is_among_options => {}
                (Some(b"--export"), _) => self.arguments[place] = self.exports(word.as_bytes()),
                (_, Some((b"--export", list))) => {
                    self.arguments[place] = joined(&[b"--export=", self.exports(list).as_bytes()]);
                }
                _ if word.as_bytes().starts_with(b"-") => {}
                // The program's own arguments must stay as they are. Slurm also looks for it in the working folder.
                _ => {
                    let is_program = program::find_here(&word).or(program::find(&word, "".as_ref(), "".as_ref()));
                    is_among_options = option.is_some() && is_program.is_none();
                }
            }
        }
    }

    /// Extends a value of Slurm's `--export`.
    fn exports(&mut self, list: &[u8]) -> OsString {
        let items = Vec::from_iter(list.split(|&byte| byte == b','));
        let has = |word: &str| items.iter().any(|item| item.eq_ignore_ascii_case(word.as_bytes()));
        if !has("ALL") {
            return self.extended(if has("NONE") || has("NIL") { b"" } else { list }, b',');
        }
        // Beside `ALL`, the caller's value takes the place of one in the list.
        let theirs = items.iter().find_map(|item| item.strip_prefix(b"LD_PRELOAD="));
        if let Some(theirs) = theirs.filter(|_| variable(PRELOAD).is_none()) {
            self.command.env(PRELOAD, joined(&[self.preload.as_bytes(), b":", theirs]));
        }
        Vec::from_iter(items.iter().map(|item| self.merged(item))).join(OsStr::new(","))
    }

    /// It passes nothing on by itself, and takes `NAME=VALUE` just before the program.
    fn for_mpirun_rsh(&mut self) {
        self.command.env(EVERY_RANK_VARIABLE, "1");
        if let Some(place) = self.arguments.iter().position(|word| word.as_bytes().starts_with(b"LD_PRELOAD=")) {
            self.arguments[place] = self.merged(self.arguments[place].as_bytes());
        }
        if !self.has_option(&["export", "export-all"]) {
            self.arguments.insert(0, "-export".into());
        }
    }

    /// Spectrum MPI gives each rank an `LD_PRELOAD` of its own, with this variable's value in front.
    fn for_jsrun(&mut self) {
        const PREPEND: &str = "OMPI_LD_PRELOAD_PREPEND";
        let own = self.preload.as_bytes().split(|&byte| byte == b':').take(1).map(|path| joined(&[path]));
        self.command.env(PREPEND, Vec::from_iter(own.chain(variable(PREPEND))).join(OsStr::new(":")));
    }
}
