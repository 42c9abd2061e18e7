//! Where reruns take place, and one rerun from start to end.

use super::FirstRun;
use super::capture::Capture;
use super::contents::{self, Written};
use super::journal::Before;
use super::launchers;
use super::namespaces::Namespaces;
use super::results::Results;
use super::supervisor::{self, Confinement, Report};
use super::view::View;
use crate::Output;
use landlock::{ABI, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, path_beneath_rules};
use proftune_base::files::device_of;
use proftune_base::mention;
use proftune_base::process;
use proftune_base::process::{Error as ChildError, Usage, describe_status};
use proftune_base::procfs::Process;
use proftune_base::progress::{Cancelled, Progress, Reporter};
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::ops::ControlFlow;
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use std::{fs, io};
use walkdir::WalkDir;

enum Setting {
    Contained(View),
    /// The program changes nothing, and runs in place. The rules are there if the kernel has Landlock.
    Guarded {
        rules: Option<OwnedFd>,
        covers_working_folder: bool,
    },
    /// The program runs in place, after the user's command has reset the files. The results are there if they fitted.
    Prepared(Option<Results>),
}

pub struct Stage<'a> {
    first: &'a FirstRun,
    setting: Setting,
    prepare: Option<&'a OsStr>,
}

pub enum Ending {
    Succeeded {
        usage: Usage,
        io_calls: u64,
        output: Output,
        output_bytes: u64,
    },
    /// Says how, in words that follow "it".
    Failed(String),
    TimedOut,
    Cancelled,
}

impl<'a> Stage<'a> {
    /// Fails unless the kernel allows all that it takes.
    pub(super) fn contained(first: &'a FirstRun, view: View, prepare: Option<&'a OsStr>) -> io::Result<Self> {
        view.clear()?;
        let mut trial = Command::new("/bin/sh");
        let confinement = Confinement::Namespaces(Namespaces::new(&view, &first.shared)?);
        supervisor::install(trial.args(["-c", ":"]), confinement, None, None, [-1; 2])?;
        let refusal = |error: io::Error| match error.kind() {
            io::ErrorKind::PermissionDenied => io::Error::other("user namespaces with overlays are not allowed"),
            _ => error,
        };
        trial.spawn().map_err(refusal)?.wait()?;
        Ok(Stage { first, setting: Setting::Contained(view), prepare })
    }

    pub(super) fn guarded(first: &'a FirstRun, writable: BTreeSet<&Path>) -> Self {
        let working_folder = std::env::current_dir().unwrap_or_default();
        let overlaps = |folder: &&Path| working_folder.starts_with(folder) || folder.starts_with(&working_folder);
        // Landlock does not follow a launcher to other hosts.
        let covers_working_folder = !first.spans_hosts && !writable.iter().any(overlaps);
        let (writes, folders) = (AccessFs::from_write(ABI::V3), writable.into_iter().chain([&*first.shared]));
        let rules = Ruleset::default()
            .handle_access(writes)
            .and_then(Ruleset::create)
            .and_then(|rules| rules.add_rules(path_beneath_rules(folders, writes)))
            .and_then(|rules| {
                rules.add_rules(path_beneath_rules(["/dev", "/proc"], AccessFs::WriteFile | AccessFs::Truncate))
            });
        Stage {
            first,
            setting: Setting::Guarded { rules: rules.ok().and_then(Into::into), covers_working_folder },
            prepare: None,
        }
    }

    pub(super) fn prepared(first: &'a FirstRun, prepare: &'a OsStr) -> Self {
        let results = Results::keep(real_files(first), &first.journal).ok();
        Stage { first, setting: Setting::Prepared(results), prepare: Some(prepare) }
    }

    /// Whether the kernel keeps a rerun in place from writing to the user's files.
    pub fn forbids_changes(&self) -> bool {
        matches!(self.setting, Setting::Guarded { rules: Some(_), covers_working_folder: true })
    }

    /// This follows a failed rerun. It gives whether the files are again as the first run left them.
    pub fn repair(&self) -> bool {
        match &self.setting {
            Setting::Prepared(results) => results.as_ref().is_some_and(|results| results.put_back().is_ok()),
            _ => true,
        }
    }

    /// Whether the user is left with the files of the last rerun. Such a rerun is not cut short by a cancellation.
    pub fn writes_real_files(&self) -> bool {
        matches!(self.setting, Setting::Prepared(_))
    }

    pub fn has_overlays(&self) -> bool {
        matches!(&self.setting, Setting::Contained(view) if !view.layers.is_empty())
    }

    /// An HDF5 file that reruns write on another device than the first run did, which changes what a write costs.
    pub fn displaced_file(&self) -> Option<&Path> {
        let Setting::Contained(view) = &self.setting else { return None };
        let device = |path: &Path| device_of(path.parent()?);
        let own = device(&view.layers.first()?.folder);
        self.first
            .sightings
            .written
            .iter()
            .map(PathBuf::as_path)
            .find(|file| device(file).is_some_and(|theirs| Some(theirs) != own))
    }

    pub fn run(&self, command: Command, limit_seconds: f64, reporter: &mut Reporter) -> Ending {
        self.try_run(command, limit_seconds, reporter)
            .unwrap_or_else(|error| Ending::Failed(format!("could not be started ({error})")))
    }

    fn try_run(&self, mut command: Command, limit_seconds: f64, reporter: &mut Reporter) -> io::Result<Ending> {
        let confinement = match &self.setting {
            Setting::Contained(view) => {
                view.reset(&self.first.journal)?;
                Confinement::Namespaces(Namespaces::new(view, &self.first.shared)?)
            }
            Setting::Guarded { rules, .. } => Confinement::Guard {
                rules: rules.as_ref().map(OwnedFd::try_clone).transpose()?,
                runs_to_end: self.first.spans_hosts,
            },
            Setting::Prepared(_) => Confinement::None,
        };
        let input = self.first.input.as_ref().map_err(|why| io::Error::other(why.as_str()))?;
        command.stdin(input.open_stdin()?);
        let capture = Capture::attach(&mut command)?;
        let mailbox = supervisor::install(&mut command, confinement, self.prepare, Some(input), capture.descriptors())?;
        if let Some(ending) = self.wait(&mut command, limit_seconds, reporter)? {
            return Ok(ending);
        }
        let printed = capture.finish()?;
        let (usage, io_calls) = match mailbox.read() {
            Report::Nothing => return Ok(Ending::Failed("was killed".into())),
            Report::PrepareFailed(status) => {
                return Ok(Ending::Failed(format!(
                    "did not start, as the command of {} {}",
                    mention::option("prepare"),
                    describe_status(status)
                )));
            }
            Report::Ran { usage, io_calls } if usage.status.success() => (usage, io_calls),
            Report::Ran { usage, .. } => {
                return Ok(Ending::Failed(describe_status(usage.status) + &printed.last_words()));
            }
        };
        let written = self.written();
        if let Some(file) = written.iter().find(|file| self.was_not_restored(file)) {
            return Ok(Ending::Failed(format!("wrote to {}, whose earlier state is not known", file.path.display())));
        }
        let Ok(mut output) = contents::digest(&written, &*self.first.sightings.digester, reporter) else {
            return Ok(Ending::Cancelled);
        };
        output.add_stream("stdout", printed.stdout);
        let output_bytes =
            written.iter().flat_map(|file| fs::symlink_metadata(&file.stored_at)).map(|file| file.len()).sum();
        Ok(Ending::Succeeded { usage, io_calls, output, output_bytes })
    }

    /// Gives an ending if the rerun was stopped.
    fn wait(&self, command: &mut Command, limit_seconds: f64, reporter: &mut Reporter) -> io::Result<Option<Ending>> {
        let (start, mut is_cancelled) = (Instant::now(), false);
        let mut decide = |progress: &Progress| {
            if !is_cancelled && let Err(Cancelled) = reporter.tick() {
                is_cancelled = true;
                if self.writes_real_files() {
                    reporter.notice("letting the rerun end, so that its files are whole").ok();
                }
            }
            let stops = (is_cancelled && !self.writes_real_files()) || start.elapsed().as_secs_f64() > limit_seconds;
            progress.process_id.filter(|_| stops).inspect(|&supervisor| launchers::kill_job(Process(supervisor)));
            if stops { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        match process::run(command, &mut Reporter::new(&mut decide)) {
            Err(ChildError::Start { source, .. }) => Err(source),
            _ if is_cancelled => Ok(Some(Ending::Cancelled)),
            Err(ChildError::Cancelled) => Ok(Some(Ending::TimedOut)),
            Ok(_) => Ok(None),
        }
    }

    fn written(&self) -> Vec<Written> {
        match &self.setting {
            Setting::Contained(view) => {
                view.layers.iter().flat_map(|layer| tree(&layer.upper(), &layer.target)).collect()
            }
            Setting::Guarded { .. } => Vec::new(),
            Setting::Prepared(_) => {
                real_files(self.first).into_iter().map(|path| Written { stored_at: path.clone(), path }).collect()
            }
        }
    }

    /// Whether the first run changed the file without our knowing, so that this run started from its result.
    fn was_not_restored(&self, file: &Written) -> bool {
        let is_recent = |real: fs::Metadata| real.is_file() && (real.ctime(), real.ctime_nsec()) >= self.first.started;
        matches!(self.setting, Setting::Contained(_))
            && !self.first.journal.knows(&file.path)
            && fs::symlink_metadata(&file.path).is_ok_and(is_recent)
    }
}

/// The files under `stored`, which the program knows as `seen_as`.
fn tree(stored: &Path, seen_as: &Path) -> Vec<Written> {
    let entries = WalkDir::new(stored).follow_root_links(false).into_iter().flatten();
    let seen = |entry: &Path| Some(seen_as.iter().chain(entry.strip_prefix(stored).ok()?).collect());
    let files = entries.filter(|entry| !entry.file_type().is_dir());
    files.filter_map(|entry| Some(Written { path: seen(entry.path())?, stored_at: entry.into_path() })).collect()
}

/// The paths that the first run changed, and all that its new folders hold now.
fn real_files(first: &FirstRun) -> BTreeSet<PathBuf> {
    let own = first.journal.restorable().filter(|(path, _)| first.is_its_own(path));
    let changed =
        own.filter(|(_, before)| !matches!(before, Before::Folder { is_whole: false, .. })).map(|(path, _)| path);
    let with_contents = |path: &PathBuf| tree(path, path).into_iter().map(|file| file.path).chain([path.clone()]);
    changed.chain(&first.sightings.written).flat_map(with_contents).collect()
}
