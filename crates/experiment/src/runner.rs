//! The order of an experiment's runs: a short screening picks one variant, and fresh pairs of runs judge it.

use super::evidence::{self, Evidence, FEWEST_FOR_SIGNS, Pair};
use super::{BASELINE, CONFIDENCE, Candidate, Conclusion, Executor, Measurement, Objection, Output, Plan, Run};
use super::{Speedup, Stop, Verdict, overlay_cost};

/// The numbers of pairs after which the result is looked at.
const USUAL_LOOKS: [u32; 3] = [5, 10, 20];
/// A longer run is measured more steadily, and costs more.
const LONG_RUN_SECONDS: f64 = 30.0;
const LOOKS_WHEN_LONG: [u32; 2] = [3, FEWEST_FOR_SIGNS];
const SCREENING_ROUNDS: u32 = 3;
/// In screening, a variant is dropped if another is faster by this factor in every round.
const CLEAR_LEAD: f64 = 1.25;
/// Variants within this factor of the fastest are told apart by memory, and then by their order.
const NEARLY: f64 = 1.05;
/// Output that differs under a variant counts once this many baseline runs, one of them later, have agreed on it.
const AGREEING_BASELINES: usize = 4;
/// A variant may write files this many times as large as the baseline's.
const MOST_OUTPUT: f64 = 1.25;

impl Plan {
    fn is_long(&self) -> bool {
        self.expected_seconds > LONG_RUN_SECONDS
    }

    fn looks(&self) -> Vec<u32> {
        match self.pairs {
            // So few pairs prove only the steadiest gains.
            Some(pairs) if pairs < USUAL_LOOKS[0] => vec![pairs, USUAL_LOOKS[0]],
            Some(pairs) => vec![pairs],
            None if self.is_long() => LOOKS_WHEN_LONG.into(),
            None => USUAL_LOOKS.into(),
        }
    }

    fn screening_rounds(&self, variants: usize) -> u32 {
        match self.pairs {
            _ if variants < 2 => 0,
            _ if self.is_long() => 1,
            pairs => pairs.map_or(SCREENING_ROUNDS, |pairs| SCREENING_ROUNDS.min(pairs - 1)),
        }
    }

    /// The runs for a clear result and for an unclear one, if no variant is dropped or ruled out.
    pub fn runs(&self) -> (u32, u32) {
        let (screening, looks) = (self.screening_rounds(self.variants) * (self.variants as u32 + 1), self.looks());
        (screening + 2 * looks[0], screening + 2 * looks[looks.len() - 1])
    }
}

/// All that has been seen of one variant, or of the baseline.
#[derive(Default)]
struct History {
    runs: Vec<Measurement>,
    outputs: Vec<Output>,
    /// Each of its screening runs is paired with the baseline's from the same round.
    screening: Vec<Pair>,
    objection: Option<Objection>,
}

struct Runner<'a, E> {
    plan: &'a Plan,
    executor: &'a mut E,
    random: fastrand::Rng,
    histories: Vec<History>,
    /// What the last run of the baseline took on the executor's clock.
    seconds_per_run: f64,
}

#[doc(hidden)]
pub fn run<E: Executor>(plan: &Plan, executor: &mut E) -> Result<Conclusion, Stop<E::Error>> {
    let mut runner = Runner {
        plan,
        executor,
        random: fastrand::Rng::with_seed(plan.seed),
        histories: (0..=plan.variants).map(|_| History::default()).collect(),
        seconds_per_run: plan.expected_seconds,
    };
    if !runner.has_time_for(4) {
        return Err(Stop::OutOfTime);
    }
    runner.screen()?;
    while let Some(winner) = runner.leader() {
        if let Some(conclusion) = runner.confirm(winner)? {
            return Ok(conclusion);
        }
    }
    let (baseline, ruled_out) = (runner.usual_baseline(), runner.ruled_out());
    Ok(Conclusion { verdict: Verdict::NoGain, speedup: Speedup::NONE, baseline, candidate: None, pairs: 0, ruled_out })
}

impl<E: Executor> Runner<'_, E> {
    fn seconds_left(&self) -> f64 {
        self.plan.deadline_seconds.map_or(f64::INFINITY, |deadline| deadline - self.executor.elapsed_seconds())
    }

    fn has_time_for(&self, runs: u32) -> bool {
        f64::from(runs) * self.seconds_per_run <= self.seconds_left()
    }

    fn usable(&self) -> Vec<usize> {
        (1..self.histories.len()).filter(|&variant| self.histories[variant].objection.is_none()).collect()
    }

    fn ruled_out(&self) -> Vec<(usize, Objection)> {
        let histories = self.histories.iter().enumerate();
        histories.filter_map(|(variant, history)| Some((variant, history.objection.clone()?))).collect()
    }

    fn screened(&self, variant: usize) -> Evidence<'_> {
        Evidence { pairs: &self.histories[variant].screening, plan: self.plan }
    }

    /// Gives nothing if the run rules the variant out.
    fn run_one(&mut self, variant: usize) -> Result<Option<Measurement>, Stop<E::Error>> {
        let slowest = self.histories[BASELINE].runs.iter().map(|run| run.wall_seconds);
        let patience = 30.0 + 10.0 * slowest.fold(self.plan.expected_seconds, f64::max);
        let (start, left) = (self.executor.elapsed_seconds(), self.seconds_left());
        if left <= 0.0 {
            return Err(Stop::OutOfTime);
        }
        let run = self.executor.run(variant, patience.min(left)).map_err(Stop::Executor)?;
        if variant == BASELINE {
            self.seconds_per_run = self.executor.elapsed_seconds() - start;
        }
        // A time stamp is known for what it is only between two runs of the baseline.
        let can_compare = variant == BASELINE || !self.histories[BASELINE].outputs.is_empty();
        let history = &mut self.histories[variant];
        match run {
            Run::Finished(measurement, output) => {
                history.runs.push(measurement);
                history.outputs.extend(can_compare.then_some(output));
                return Ok(Some(measurement));
            }
            Run::TimedOut if left < patience => return Err(Stop::OutOfTime),
            Run::TimedOut if variant == BASELINE => return Err(Stop::BaselineFailed("did not end".into())),
            Run::Failed(how) if variant == BASELINE => return Err(Stop::BaselineFailed(how)),
            Run::TimedOut => history.objection = Some(Objection::FarSlower),
            Run::Failed(how) => history.objection = Some(Objection::Failed(how)),
        }
        Ok(None)
    }

    /// Runs the baseline and each variant once, in random order. Gives a pair for each variant that finished.
    fn round(&mut self, variants: &[usize]) -> Result<Vec<(usize, Pair)>, Stop<E::Error>> {
        let mut order = [&[BASELINE], variants].concat();
        self.random.shuffle(&mut order);
        let (mut baseline, mut finished) = (Measurement::default(), Vec::new());
        for variant in order {
            match self.run_one(variant)? {
                Some(run) if variant == BASELINE => baseline = run,
                run => finished.extend(run.map(|run| (variant, run))),
            }
        }
        let excess = self.plan.first_system_seconds.map_or(0.0, |first| self.usual_baseline().system_seconds - first);
        let pair = |run| overlay_cost::discounted(Pair { baseline, variant: run }, excess);
        Ok(finished.into_iter().map(|(variant, run)| (variant, pair(run))).collect())
    }

    fn usual_baseline(&self) -> Measurement {
        evidence::median_of(self.histories[BASELINE].runs.iter().copied())
    }

    /// Rules the variant out if it changes output that is steady under the baseline.
    fn check_output(&mut self, variant: usize) -> Result<(), Stop<E::Error>> {
        let mut has_later_baseline = false;
        while let Some(part) = Output::difference(&self.histories[BASELINE].outputs, &self.histories[variant].outputs) {
            // A time stamp may just have stayed the same from one run of the baseline to the next.
            if has_later_baseline && self.histories[BASELINE].outputs.len() >= AGREEING_BASELINES {
                self.histories[variant].objection = Some(Objection::ChangedOutput(part));
                break;
            }
            self.run_one(BASELINE)?;
            has_later_baseline = true;
        }
        Ok(())
    }

    fn screen(&mut self) -> Result<(), Stop<E::Error>> {
        let mut contenders = self.usable();
        for _ in 0..self.plan.screening_rounds(contenders.len()) {
            // The confirmation matters more, so it keeps its share of the budget.
            if contenders.len() < 2 || !self.has_time_for(contenders.len() as u32 + 1 + 2 * self.plan.looks()[0]) {
                break;
            }
            for (variant, pair) in self.round(&contenders)? {
                self.histories[variant].screening.push(pair);
            }
            contenders.retain(|&variant| self.histories[variant].objection.is_none());
            let rivals = contenders.clone();
            contenders.retain(|&variant| !rivals.iter().any(|&rival| self.clearly_beats(rival, variant)));
        }
        Ok(())
    }

    fn excess_bytes(&self, evidence: Evidence) -> f64 {
        self.plan.memory_allowance.map_or(0.0, |allowance| (evidence.extra_bytes() - allowance).max(0.0))
    }

    fn clearly_beats(&self, rival: usize, variant: usize) -> bool {
        let (rival, variant) = (self.screened(rival), self.screened(variant));
        self.excess_bytes(rival) == 0.0
            && rival.looks_faster()
            && rival.ratios().zip(variant.ratios()).all(|(theirs, own)| theirs > CLEAR_LEAD * own)
    }

    /// The best of the variants that are not ruled out, as far as the screening shows.
    fn leader(&self) -> Option<usize> {
        let mut best = self.usable();
        if best.iter().any(|&variant| self.histories[variant].screening.is_empty()) {
            return best.first().copied();
        }
        let least_excess = best.iter().map(|&variant| self.excess_bytes(self.screened(variant))).reduce(f64::min)?;
        best.retain(|&variant| self.excess_bytes(self.screened(variant)) <= least_excess);
        if best.iter().any(|&variant| self.screened(variant).is_promising()) {
            best.retain(|&variant| self.screened(variant).is_promising());
        }
        let fastest = best.iter().map(|&variant| self.screened(variant).estimate()).reduce(f64::max)?;
        best.retain(|&variant| self.screened(variant).estimate() * NEARLY >= fastest);
        let memory = |variant| self.screened(variant).variant();
        best.iter().copied().find(|&this| !best.iter().any(|&other| evidence::is_leaner(memory(other), memory(this))))
    }

    /// Adds pairs until there are `wanted`, the variant is ruled out, or the time is up.
    fn add_pairs(&mut self, variant: usize, pairs: &mut Vec<Pair>, wanted: u32) -> Result<(), Stop<E::Error>> {
        while pairs.len() < wanted as usize && self.histories[variant].objection.is_none() && self.has_time_for(2) {
            match self.round(&[variant]) {
                Err(Stop::OutOfTime) => break,
                round => pairs.extend(round?.into_iter().map(|(_, pair)| pair)),
            }
            if pairs.len() == 2 {
                self.check_output(variant)?;
            }
        }
        self.check_output(variant)
    }

    /// Judges one variant on fresh runs alone, since it was picked partly for its luck in the screening. Gives nothing
    /// if it is ruled out.
    fn confirm(&mut self, variant: usize) -> Result<Option<Conclusion>, Stop<E::Error>> {
        let (looks, mut pairs) = (self.plan.looks(), Vec::new());
        // Each look takes its share of the risk, so that stopping at a good moment does not add to it.
        let risk = (1.0 - CONFIDENCE) / looks.len() as f64;
        for (look, &wanted) in looks.iter().enumerate() {
            self.add_pairs(variant, &mut pairs, wanted)?;
            if self.histories[variant].objection.is_some() {
                break;
            }
            if pairs.len() < 2 {
                return Err(Stop::OutOfTime);
            }
            let evidence = Evidence { pairs: &pairs, plan: self.plan };
            // If the baseline itself takes too much, the nearest variant is still the best that can be had.
            if self.excess_bytes(evidence) > 0.0 && self.plan.memory_allowance >= Some(0.0) {
                self.histories[variant].objection = Some(Objection::TooMuchMemory);
                break;
            }
            let [usual, written] = [evidence.baseline(), evidence.variant()].map(|runs| runs.output_bytes as f64);
            if written > MOST_OUTPUT * usual + evidence::LEAST_BYTES {
                self.histories[variant].objection = Some(Objection::TooMuchOutput);
                break;
            }
            let has_had_its_chance = look > 0 || self.plan.pairs.is_some() || self.plan.is_long();
            let is_last = look + 1 == looks.len()
                || pairs.len() < wanted as usize
                || !self.has_time_for(2)
                || (has_had_its_chance && !evidence.is_promising())
                || (self.plan.pairs.is_some() && !evidence.looks_faster());
            let speedup = evidence.speedup(risk);
            let verdict = evidence.verdict(speedup, is_last);
            if is_last || verdict != Verdict::Inconclusive {
                let (measurement, pairs_to_settle) = (evidence.variant(), evidence.pairs_to_settle());
                return Ok(Some(Conclusion {
                    verdict,
                    speedup,
                    baseline: evidence.baseline(),
                    candidate: Some(Candidate { variant, measurement, pairs_to_settle }),
                    pairs: pairs.len() as u32,
                    ruled_out: self.ruled_out(),
                }));
            }
        }
        Ok(None)
    }
}
