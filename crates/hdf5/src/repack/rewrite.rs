//! From how a file is read to a checked copy in a better layout.

use super::choice::{Choice, choose, gain_of};
use super::draft::{Draft, Stamp};
use super::pipelines::FAST_PLUGINS;
use super::study::{Study, groups};
use super::usage::Usage;
use super::{NewLayout, RepackOptions};
use crate::worker::{Failure, Worker};
use proftune_base::mention;
use proftune_base::progress::{Reporter, Stage};
use proftune_base::units::{percent, seconds};
use proftune_experiment::LEAST_SECONDS;
use proftune_wire::calls::{DEFLATE, Filter};
use proftune_wire::worker::{Dataset, Request, Survey};
use std::path::Path;
use std::time::Instant;

/// Of the recorded programs' time together.
const LEAST_GAIN: f64 = 0.05;
/// Samples can understate a file's size. It is then written again with leaner layouts, up to this many times in all.
const MOST_DRAFTS: usize = 3;

pub struct Rewritten {
    pub draft: Draft,
    pub datasets: Vec<NewLayout>,
    pub seconds: f64,
    /// The wall time that the model expects all the recordings together to save.
    pub gain: f64,
}

pub struct Rewriter<'a> {
    pub file: &'a Path,
    pub out: &'a Path,
    pub bytes: u64,
    pub usage: &'a Usage,
    pub options: &'a RepackOptions,
}

impl Rewriter<'_> {
    /// Python is started only if the file, or the choice of filters, needs what its packages register.
    fn survey(&self, reporter: &mut Reporter) -> Result<(Worker, Survey), Failure> {
        let installations = &self.usage.installations;
        let installation = installations.iter().find(|one| one.library.exists()).ok_or_else(|| {
            Failure::Failed(match installations.first() {
                Some(gone) => format!("the program's HDF5, {}, is not on this machine", gone.library.display()),
                None => {
                    format!("the recording does not name its HDF5; make a new one with {}", mention::call("record"))
                }
            })
        })?;
        let names = self.usage.reads.keys().chain(&self.usage.pinned).cloned().collect();
        let others = FAST_PLUGINS.iter().map(|plugin| plugin.0).chain([DEFLATE]).filter(|_| self.options.any_filter);
        let request = Request::Survey { file: self.file.into(), names, other_filters: others.collect() };
        let mut ask = |in_python| {
            let mut worker = Worker::start(installation, in_python, reporter)?;
            worker.ask::<Survey>(&request, reporter).map(|survey| (worker, survey))
        };
        let plain = ask(false)?;
        let lacks_filter = plain.1.filters.iter().any(|(filter, _)| !plain.1.loaded_filters.contains(&filter.number));
        match (installation.has_packages() && (lacks_filter || self.options.any_filter)).then(|| ask(true)) {
            None | Some(Err(Failure::Failed(_))) => Ok(plain),
            Some(in_python) => in_python,
        }
    }

    fn studies<'s>(
        &'s self,
        worker: &mut Worker,
        survey: &'s Survey,
        reporter: &mut Reporter,
    ) -> Result<Vec<Study<'s>>, Failure> {
        let (read, pinned) = survey.datasets.split_at(self.usage.reads.len());
        let mut allowed = survey.loaded_filters.clone();
        allowed.retain(|&number| number == DEFLATE || self.options.any_filter);
        let groups = groups(self.usage, read, pinned);
        let count = groups.len() as u64;
        let study = |(done, group)| {
            reporter.step(Stage::Searching, done, count)?;
            let sampler = &mut |dataset: &Dataset, chunk: &[u64], pipelines: &[Vec<Filter>]| {
                let (file, chunk, pipelines) = (self.file.into(), chunk.into(), pipelines.into());
                match worker.ask(&Request::Try { file, dataset: dataset.address, chunk, pipelines }, reporter) {
                    Err(Failure::Failed(why)) => {
                        Err(Failure::Failed(format!("{} cannot be read: {why}", dataset.name)))
                    }
                    samples => samples,
                }
            };
            Study::new(group, self.usage, &allowed, sampler)
        };
        (0..).zip(groups).map(study).collect()
    }

    fn is_worthwhile(&self, choices: &[Choice]) -> bool {
        let wall: f64 = self.usage.runs.iter().map(|run| run.wall_seconds).sum();
        gain_of(choices) >= (LEAST_GAIN * wall).max(LEAST_SECONDS)
    }

    fn why_nothing_gains(&self, studies: &[Study]) -> String {
        if studies.is_empty() {
            let elsewhere = self.usage.costliest_file.as_ref().filter(|path| path.file_name() != self.file.file_name());
            return match elsewhere {
                Some(path) => format!("the costliest reads are of another file, {}", path.display()),
                None => "no dataset that is read with H5Dread both takes 1% of the time and can have another layout; \
                         that leaves out virtual datasets, types of variable length, and chunks that are read as stored"
                    .into(),
            };
        }
        let unbounded = choose(studies, &self.usage.runs, f64::MAX);
        if !self.is_worthwhile(&unbounded) {
            return format!("no other layout would save {} of the time", percent(LEAST_GAIN));
        }
        let growth: f64 = unbounded.iter().map(|choice| choice.layout.growth_bytes).sum();
        format!(
            "only a file about {:.1} times as large would gain, by about {}; {} allows that",
            (1.0 + growth / self.bytes as f64).max(self.options.size_ratio()) + 0.05,
            seconds(gain_of(&unbounded)),
            mention::option("max_size_ratio")
        )
    }

    /// Gives the reason if there is nothing to write.
    pub fn rewrite(&self, reporter: &mut Reporter) -> Result<Result<Rewritten, String>, Failure> {
        reporter.step(Stage::Searching, 0, 0)?;
        let (stamp, (mut worker, survey)) = (Stamp::of(self.file)?, self.survey(reporter)?);
        let studies = self.studies(&mut worker, &survey, reporter)?;
        let (start, limit) = (Instant::now(), self.options.size_ratio() * self.bytes as f64);
        let mut room = limit - self.bytes as f64;
        for _ in 0..MOST_DRAFTS {
            let choices = choose(&studies, &self.usage.runs, room);
            // What a newer format gains is not modelled.
            if !self.is_worthwhile(&choices) && !self.options.newer_format {
                return Ok(Err(self.why_nothing_gains(&studies)));
            }
            let growth: f64 = choices.iter().map(|choice| choice.layout.growth_bytes).sum();
            let expected = (self.bytes as f64 + growth) as u64;
            let changes = choices.iter().flat_map(|Choice { study, layout }| {
                study.group.members.iter().map(|dataset| (dataset.address, layout.storage.clone()))
            });
            let draft = Draft::new(self.out, expected)?;
            let written =
                draft.write(&mut worker, self.file, (changes.collect(), self.options.newer_format), expected, reporter);
            let is_small_enough = draft.bytes() as f64 <= limit;
            let verified = written
                .and_then(|()| if is_small_enough { draft.verify(&mut worker, self.file, reporter) } else { Ok(()) });
            if Stamp::of(self.file)? != stamp {
                return Err(Failure::Failed("it is being written; wait until its writer has closed it".into()));
            }
            if verified.map(|()| is_small_enough)? {
                let datasets = choices.iter().flat_map(|choice| choice.study.new_layouts(choice.layout)).collect();
                return Ok(Ok(Rewritten {
                    draft,
                    datasets,
                    seconds: start.elapsed().as_secs_f64(),
                    gain: gain_of(&choices),
                }));
            }
            room = growth - (draft.bytes() as f64 - limit);
        }
        Ok(Err(format!(
            "each layout that gains made the file larger than {} allows",
            mention::option("max_size_ratio")
        )))
    }
}
