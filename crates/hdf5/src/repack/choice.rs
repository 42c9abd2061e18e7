//! Picks a layout for each group of datasets, within the size that the file may grow by.

use super::study::{Candidate, Study, nearly};
use super::usage::Run;

/// A layout must save this share of what the datasets' reads cost, and may cost any one program this share of its time.
const LEAST_SAVING: f64 = 0.2;
const MOST_LOSS: f64 = 0.05;

pub struct Choice<'a> {
    pub study: &'a Study<'a>,
    pub layout: &'a Candidate,
}

/// Among layouts that are nearly the fastest, one with the same filters wins, and then the one that does least harm.
fn best<'a>(study: &'a Study, runs: &[Run], room: f64) -> Option<&'a Candidate> {
    let spares_all = |one: &Candidate| one.gains.iter().all(|(&run, gain)| -gain <= MOST_LOSS * runs[run].wall_seconds);
    let is_allowed = |one: &&Candidate| {
        one.growth_bytes <= room && one.seconds <= (1.0 - LEAST_SAVING) * study.own.seconds && spares_all(one)
    };
    let least = study.others.iter().filter(is_allowed).map(|one| one.seconds).reduce(f64::min)?;
    let fastest =
        study.others.iter().filter(is_allowed).filter(|one| one.seconds <= nearly(least, study.own.seconds, runs));
    // Other readers may well count on there being chunks.
    let changes = |one: &Candidate| (one.storage.chunk.is_empty(), one.storage.filters != study.own.storage.filters);
    fastest.min_by(|a, b| changes(a).cmp(&changes(b)).then(a.harm.total_cmp(&b.harm)))
}

/// The costliest groups have the first claim to the `room`, which is in bytes.
pub fn choose<'a>(studies: &'a [Study], runs: &[Run], mut room: f64) -> Vec<Choice<'a>> {
    let pick = |study| {
        best(study, runs, room).inspect(|layout| room -= layout.growth_bytes).map(|layout| Choice { study, layout })
    };
    studies.iter().filter_map(pick).collect()
}

/// The wall time that they save all the recordings together.
pub fn gain_of(choices: &[Choice]) -> f64 {
    choices.iter().flat_map(|choice| choice.layout.gains.values()).sum()
}
