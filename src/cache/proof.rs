//! The proof: the program is rerun under its own configuration and the best few, and the measurement decides.

use super::config::Settings;
use super::search::Found;
use super::search::frontier::{Point, leanest, leanest_nearly_fastest};
use super::{Error, Program, TuneOptions};
use crate::inject::{self, Launch, Streams, describe_status};
use crate::numeric;
use crate::progress::{Reporter, Stage};
use std::fs::File;
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::os::fd::AsFd;
use std::process::Stdio;

/// The median of several runs under one configuration.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Measurement {
    /// Calls of `pread`, for metadata and raw data together.
    pub reads: u64,
    /// User and system time, of all processes.
    pub cpu_seconds: f64,
    /// From start to exit.
    pub wall_seconds: f64,
    /// The peak resident memory of the largest process, in bytes.
    pub peak_rss: u64,
}

/// What the reruns showed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verification {
    /// The program as it is.
    pub baseline: Measurement,
    /// Under the recommendation; the same as `baseline` when that is to change nothing.
    pub recommended: Measurement,
    /// How often each configuration ran.
    pub runs: u32,
    /// A difference in wall time under this could be chance.
    pub noise_seconds: f64,
}

pub(super) struct Proof {
    pub verification: Verification,
    /// Among the finalists.
    pub winner: Option<usize>,
    /// The memory that the caches took under the recommendation.
    pub cache_bytes: u64,
    /// Finalists under which the program failed, and how.
    pub failures: Vec<(usize, String)>,
    /// The program prints the same every time as it is, and something else under the winner.
    pub output_changed: bool,
}

#[derive(Default)]
struct Contender {
    runs: Vec<Measurement>,
    outputs: Vec<u64>,
    failure: Option<String>,
}

fn median_or_zero(values: impl Iterator<Item = f64>) -> f64 {
    let values = Vec::from_iter(values);
    if values.is_empty() { 0.0 } else { numeric::median(&values) }
}

impl Contender {
    fn measurement(&self) -> Measurement {
        let of = |figure: fn(&Measurement) -> f64| median_or_zero(self.runs.iter().map(figure));
        Measurement {
            reads: of(|run| run.reads as f64) as u64,
            cpu_seconds: of(|run| run.cpu_seconds),
            wall_seconds: of(|run| run.wall_seconds),
            peak_rss: of(|run| run.peak_rss as f64) as u64,
        }
    }

    fn deviations(&self) -> impl Iterator<Item = f64> + '_ {
        let typical = self.measurement().wall_seconds;
        let mut deviations: Vec<_> = self.runs.iter().map(|run| (run.wall_seconds - typical).abs()).collect();
        // One run is the median itself, or as near as makes no difference, and says nothing of the spread.
        deviations.sort_by(f64::total_cmp);
        deviations.into_iter().skip(1)
    }
}

/// Where the program's input stood before the first run, if it is a file that can be read again.
pub(super) struct Input(Option<(File, u64)>);

impl Input {
    pub fn capture() -> Self {
        let file = io::stdin().as_fd().try_clone_to_owned().map(File::from).ok();
        let file = file.filter(|file| file.metadata().is_ok_and(|metadata| metadata.is_file()));
        Input(file.and_then(|mut file| file.stream_position().ok().map(|start| (file, start))))
    }

    fn rewound(&self) -> io::Result<Stdio> {
        let Some((file, start)) = &self.0 else { return Ok(Stdio::null()) };
        let mut file = file.try_clone()?;
        file.seek(SeekFrom::Start(*start)).map(|_| file.into())
    }
}

pub(super) struct Prover<'a> {
    pub program: &'a Program,
    pub options: &'a TuneOptions,
    pub input: Input,
    /// What a read would take on the storage tuned for, beyond what it takes here.
    pub added_latency: f64,
}

impl Prover<'_> {
    pub fn prepare(&self, reporter: &mut Reporter) -> Result<(), Error> {
        let Some(script) = &self.options.prepare else { return Ok(()) };
        let status = inject::run_shell(script, reporter)?;
        if status.success() {
            Ok(())
        } else {
            Err(Error::Program(format!("the --prepare command {}", describe_status(status))))
        }
    }

    pub fn prove(
        &self,
        found: &Found,
        recorded_reads: u64,
        runs: u32,
        reporter: &mut Reporter,
    ) -> Result<Proof, Error> {
        let finalists = found.finalists.iter().map(|&index| &found.outcomes[index].prediction.settings);
        let unchanged = Settings::default();
        let settings: Vec<_> = [&unchanged].into_iter().chain(finalists).collect();
        let mut contenders: Vec<_> = settings.iter().map(|_| Contender::default()).collect();
        let total = runs as usize * settings.len();
        for turn in 0..total {
            reporter.step(Stage::Proving, turn as u64, total as u64)?;
            // Each round starts one further on, so that no configuration always follows the same other.
            let index = (turn + turn / settings.len()) % settings.len();
            if contenders[index].failure.is_none() {
                self.rerun(settings[index], &mut contenders[index], reporter)?;
            }
            let as_it_is = &mut contenders[0];
            if let Some(run) = as_it_is.runs.last().filter(|run| run.reads * 2 + 100 < recorded_reads) {
                as_it_is.failure =
                    Some(format!("did less work: {} reads, against {recorded_reads} the first time.", run.reads));
            }
            if let Some(failure) = &as_it_is.failure {
                return Err(Error::Program(format!(
                    "when run again with nothing changed, {} {failure}\nGive --prepare with a shell command that restores \
                     what it needs, or --no-verify to skip the reruns.",
                    self.program.name()
                )));
            }
        }
        Ok(self.decide(found, contenders, runs))
    }

    fn rerun(&self, settings: &Settings, contender: &mut Contender, reporter: &mut Reporter) -> Result<(), Error> {
        self.prepare(reporter)?;
        let capture = || {
            let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
            let streams = Streams::Redirected {
                stdin: self.input.rewound()?,
                stdout: stdout.try_clone()?,
                stderr: stderr.try_clone()?,
            };
            Ok((streams, stdout, stderr))
        };
        let (streams, stdout, stderr) = capture().map_err(Error::Scratch)?;
        let finished =
            Launch { program: self.program, settings, spool_folder: None, measure: true }.run(streams, reporter)?;
        if !finished.status.success() {
            contender.failure =
                Some(format!("{}{}", describe_status(finished.status), last_line(stderr).unwrap_or_default()));
            return Ok(());
        }
        if let Some(reason) = finished.unreached {
            return Err(Error::Program(format!("on a rerun, {reason} A rerun's stdin is empty unless it is a file.")));
        }
        if let Some(changed) =
            finished.changed_files.iter().find(|changed| !changed.replaced && self.options.prepare.is_none())
        {
            return Err(Error::Program(format!(
                "on its second run the program added to {}, which its first run made, so the reruns were stopped. Give \
                 --prepare with a shell command that removes the file, or --no-verify.",
                changed.path.display()
            )));
        }
        contender.outputs.push(digest(stdout).map_err(Error::Scratch)?);
        let (reads, cpu_seconds, wall_seconds) = (finished.reads, finished.cpu_seconds, finished.wall_seconds);
        contender.runs.push(Measurement { reads, cpu_seconds, wall_seconds, peak_rss: finished.peak_resident });
        Ok(())
    }

    fn decide(&self, found: &Found, contenders: Vec<Contender>, runs: u32) -> Proof {
        let measured: Vec<_> = contenders.iter().map(Contender::measurement).collect();
        // Two standard errors of the difference between two medians, from the typical deviation of all the runs.
        let noise = 5.0 * median_or_zero(contenders.iter().flat_map(Contender::deviations)) / f64::from(runs).sqrt();
        let mut working: Vec<_> = (0..contenders.len()).filter(|&index| contenders[index].failure.is_none()).collect();
        // Only the reads that some configuration avoids are charged the latency, or raw data's would drown the rest.
        let fewest_reads = working.iter().map(|&index| measured[index].reads).min().unwrap_or(0);
        let point = |index: usize| Point {
            seconds: measured[index].wall_seconds + (measured[index].reads - fewest_reads) as f64 * self.added_latency,
            bytes: measured[index].peak_rss as f64,
        };
        working.retain(|&index| index != 0 && (found.over_budget || point(index).improves_on(point(0), noise)));
        // A run shows only the whole process's memory, so the caches' share is counted from the baseline's estimate.
        let cache_bytes = |index: usize| {
            (found.outcomes[0].prediction.resident_bytes + measured[index].peak_rss)
                .saturating_sub(measured[0].peak_rss)
        };
        let nearest = leanest(working.iter().copied(), point).filter(|_| found.over_budget);
        working.retain(|&index| {
            Some(index) == nearest || self.options.memory.is_none_or(|limit| cache_bytes(index) <= limit)
        });
        // The search's order stands unless the measurement shows a real difference.
        let best = leanest_nearly_fastest(&working, point, noise);
        let winner =
            best.and_then(|best| working.iter().copied().find(|&index| !point(best).improves_on(point(index), noise)));
        let usual = &contenders[0].outputs;
        let steady = usual.len() > 1 && usual.iter().all(|output| Some(output) == usual.first());
        Proof {
            verification: Verification {
                baseline: measured[0],
                recommended: measured[winner.unwrap_or(0)],
                runs,
                noise_seconds: noise,
            },
            winner: winner.map(|index| index - 1),
            cache_bytes: cache_bytes(winner.unwrap_or(0)),
            output_changed: steady && winner.is_some_and(|index| contenders[index].outputs != *usual),
            failures: contenders
                .into_iter()
                .skip(1)
                .enumerate()
                .filter_map(|(index, contender)| Some((index, contender.failure?)))
                .collect(),
        }
    }
}

fn digest(mut file: File) -> io::Result<u64> {
    file.rewind()?;
    let (mut input, mut hasher) = (BufReader::new(file), DefaultHasher::new());
    while let chunk @ [_, ..] = input.fill_buf()? {
        let length = chunk.len();
        hasher.write(chunk);
        input.consume(length);
    }
    Ok(hasher.finish())
}

/// The last thing that a failed run printed, in brackets.
fn last_line(mut file: File) -> Option<String> {
    let (length, mut tail) = (file.metadata().ok()?.len(), Vec::new());
    file.seek(SeekFrom::Start(length.saturating_sub(200))).and_then(|_| file.read_to_end(&mut tail)).ok()?;
    String::from_utf8_lossy(&tail)
        .trim()
        .lines()
        .last()
        .map(|line| format!(" ({})", line.trim().replace(char::is_control, " ")))
}
