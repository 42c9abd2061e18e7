//! How evenly each routine's work is shared, what the others wait in meanwhile, and what the work follows.
//!
//! Only the few events that are explained get a value for every thread, so the work follows the values present.

use super::activity::Activity;
use super::breakdown::{TimeBreakdown, Timer};
use super::hidden_waits::may_hide_waits;
use super::slow_ranks::SlowRanks;
use super::spread::{NOISE, Spread, expected_excess};
use super::teams::{Slack, TeamId, Teams};
use crate::Facts;
use proftune_base::memory;
use proftune_base::numeric::{Line, correlation_p_value, median};
use proftune_profile::analysis::Source;
use proftune_profile::{Event, PEAK_MEMORY, WALL_SECONDS};
use proftune_rules::Fact;

/// An event whose greatest time is a smaller part of the run can gain too little to look into.
const LEAST_SHARE: f64 = 0.005;
const MOST_WAITS: usize = 10;
/// Of the events that are set against the waits and the metadata.
const MOST_EXPLAINED: usize = 50;

/// A metadata field's value on each thread, and its name.
type Field = (Vec<f64>, String);

struct Balance<'a> {
    /// `None` for all of a rank's work together.
    event: Option<&'a Event>,
    team: TeamId,
    spread: Spread,
    /// It is uneven even among the ranks that are not slow at everything.
    is_own_fault: bool,
    /// The maximum less the mean, but no more than the others really wait.
    waited: f64,
    /// The mean time that its team's threads wait for anything.
    team_slack: f64,
    slowest: usize,
    threads_working: usize,
}

pub struct Balances<'a> {
    breakdown: &'a TimeBreakdown<'a>,
    teams: Teams,
    /// The costliest first.
    events: Vec<Balance<'a>>,
    /// By thread: its lead over the slowest thread, summed over the uneven events.
    ahead: Vec<f64>,
    serial_io: f64,
}

fn is_slow(breakdown: &TimeBreakdown, slow: Option<&SlowRanks>, thread: usize) -> bool {
    let rank = || breakdown.main_threads[breakdown.main_threads.partition_point(|&lead| lead <= thread) - 1];
    slow.is_some_and(|slow| {
        slow.threads.binary_search(&thread).is_ok()
            || breakdown.main_threads.len() > 1 && slow.threads.binary_search(&rank()).is_ok()
    })
}

impl<'a> Balances<'a> {
    /// `serial_io` is what the ranks wait for one that does the I/O for all, which is then no imbalance.
    pub fn new(breakdown: &'a TimeBreakdown, slow: Option<&SlowRanks>, serial_io: Option<f64>) -> Self {
        let (least, teams) = (breakdown.seconds * LEAST_SHARE, Teams::new(breakdown));
        let (period, hides_waits) = (breakdown.sample_period(), breakdown.hidden.iter().any(|&hidden| hidden > least));
        let matters = |timer: &Timer| {
            timer.activity.is_work()
                && !(hides_waits && may_hide_waits(breakdown, timer))
                && (timer.activity != Activity::Io || serial_io.is_none())
                && breakdown.cells(timer.event).any(|(_, seconds)| seconds > least)
        };
        // Where TAU stopped timing a routine on some threads, its times there say nothing.
        let is_whole = |timer: &Timer| {
            !timer.event.is_throttled()
                && breakdown.trial.event(&format!("{} [THROTTLED]", timer.event.name())).is_none()
        };
        let timers = breakdown.timers.iter().enumerate().filter(|(_, timer)| matters(timer) && is_whole(timer));
        let mut timers = Vec::from_iter(timers.map(|(place, timer)| (teams.of(breakdown, timer), place)));
        timers.sort_unstable();
        // Waiting that has no timer of its own falls to the outermost one.
        let mut with_hidden = breakdown.slack.clone();
        let in_main = breakdown.main.into_iter().flat_map(|main| breakdown.cells(main));
        in_main.for_each(|(thread, seconds)| with_hidden[thread] += seconds);
        let (mut events, mut ahead) = (Vec::new(), vec![0.0; breakdown.threads()]);
        for of_team in timers.chunk_by(|a, b| a.0 == b.0) {
            let (team, mut maxima) = (of_team[0].0, 0.0);
            let threads = teams.threads(breakdown, team);
            let usual_threads = threads.iter().filter(|&&thread| !is_slow(breakdown, slow, thread)).count();
            let [of_main, of_others] = [&breakdown.slack, &with_hidden].map(|slack| Slack::new(slack, &threads));
            for &(_, place) in of_team.iter().filter(|_| threads.len() > 1) {
                let event = breakdown.timers[place].event;
                let cells = breakdown.cells(event).filter(|&(thread, _)| teams.has(breakdown, team, thread));
                let (cells, is_main) =
                    (Vec::from_iter(cells), breakdown.main.is_some_and(|main| std::ptr::eq(main, event)));
                let mut balance =
                    Balance::new(Some(event), team, &threads, &cells, if is_main { &of_main } else { &of_others });
                // A count of samples varies by its square root.
                let Spread { max, mean, .. } = balance.spread;
                balance.spread.is_uneven &= max - mean > 3.0 * (max * period).sqrt();
                if balance.spread.is_uneven {
                    let usual = cells.iter().filter(|&&(thread, _)| !is_slow(breakdown, slow, thread));
                    let usual = Vec::from_iter(usual.map(|&(_, seconds)| seconds));
                    balance.is_own_fault = slow.is_none()
                        || Spread::of(&usual, usual_threads).is_uneven
                        || usual.iter().all(|&seconds| seconds == 0.0);
                    maxima += balance.spread.max;
                    cells.iter().for_each(|&(thread, seconds)| ahead[thread] -= seconds);
                }
                memory::push(&mut events, (place, balance));
            }
            threads.iter().for_each(|&thread| ahead[thread] += maxima);
        }
        events.sort_unstable_by_key(|&(place, _)| place);
        let events = memory::collect(events.into_iter().map(|(_, balance)| balance));
        Balances { breakdown, teams, events, ahead, serial_io: serial_io.unwrap_or(0.0) }
    }

    /// The mean time that a rank spends in communication calls only because another has more work.
    pub fn explained_waiting(&self) -> f64 {
        let breakdown = self.breakdown;
        let most_work = breakdown.main_threads.iter().map(|&lead| breakdown.work[lead]).fold(0.0, f64::max);
        let explained = |&lead: &usize| {
            (self.ahead[lead] + self.serial_io).max(most_work - breakdown.work[lead]).min(breakdown.communication[lead])
        };
        breakdown.main_threads.iter().map(explained).sum::<f64>() / breakdown.main_threads.len() as f64
    }

    /// The fields that could explain some event, and the number of those that were considered.
    fn fields(&self) -> (Vec<Field>, usize) {
        let trial = self.breakdown.trial;
        // A field that only numbers the ranks or says where they ran explains nothing.
        let is_number_of_rank = |key: &str| {
            key.to_lowercase()
                .split(|c: char| !c.is_alphanumeric())
                .any(|word| ["id", "nodeid", "x", "y", "z", "allowed"].contains(&word))
        };
        // What the profiler measured of a rank is an effect of its work.
        let is_measured = |key: &str| [WALL_SECONDS, PEAK_MEMORY].contains(&key) || key.starts_with("TAU_EBS_SAMPLES");
        let follows_rank =
            |values: &[f64]| values.iter().zip(trial.threads()).all(|(&value, id)| value == f64::from(id.node));
        let teams = self.events.iter().map(|balance| balance.spread.threads);
        let smallest_team = teams.chain(Some(self.breakdown.main_threads.len()).filter(|&ranks| ranks > 1)).min();
        let fields = Source::numeric_fields(trial)
            .filter(|field| !is_number_of_rank(&field.series.event) && !is_measured(&field.series.event));
        // One that is unknown on a thread of a team has no correlation there.
        let (rare, others): (Vec<_>, Vec<_>) = fields.partition(|field| {
            field.sparse(trial).is_some_and(|known| smallest_team.is_none_or(|team| known.threads.len() < team))
        });
        let others = others.into_iter().map(|field| (field.values(trial), field.series.event));
        let others = Vec::from_iter(others.filter(|(values, _)| !follows_rank(values)));
        let count = rare.len() + others.len();
        (others, count)
    }

    fn times(&self, balance: &Balance) -> Times {
        memory::claim(96 * self.breakdown.threads());
        let threads = self.teams.threads(self.breakdown, balance.team);
        let seconds = match balance.event {
            Some(event) => self.breakdown.on(event, &threads),
            None => threads.iter().map(|&thread| self.breakdown.work[thread]).collect(),
        };
        Times { threads, seconds }
    }

    pub fn assert(&self, facts: &mut Facts) {
        let (breakdown, (fields, field_count)) = (self.breakdown, self.fields());
        let waits = Vec::from_iter(breakdown.timers.iter().filter(|timer| timer.activity.can_wait()).take(MOST_WAITS));
        let noise = |balance: &Balance| self.times(balance).noise(&balance.spread, breakdown, &fields);
        let mut noises = Vec::from_iter(self.events.iter().take(MOST_EXPLAINED).filter_map(noise));
        noises.sort_by(f64::total_cmp);
        let noise = noises.get(noises.len().saturating_sub(1) / 2).copied().unwrap_or(0.0);
        memory::claim(32 * self.events.len());
        let mut ranked = Vec::from_iter(self.events.iter().map(|balance| (balance, balance.recoverable(noise))));
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        // Each routine is held to the time that the threads wait, and so are all of them together.
        let is_uneven = |&&(balance, _): &&(&Balance, f64)| balance.spread.is_uneven;
        let claimed: f64 = ranked.iter().filter(is_uneven).map(|&(_, seconds)| seconds).sum();
        let waited = ranked.iter().filter(is_uneven).map(|(balance, _)| balance.team_slack).fold(0.0, f64::max);
        let part = if claimed > 0.0 { ((waited - self.serial_io) / claimed).clamp(0.0, 1.0) } else { 1.0 };
        ranked.iter_mut().for_each(|(_, seconds)| *seconds *= part);
        let tests = (ranked.len().min(MOST_EXPLAINED) * field_count) as f64;
        for (place, &(balance, recoverable)) in ranked.iter().enumerate() {
            let (name, times) =
                (balance.event.map_or("", Event::name), (place < MOST_EXPLAINED).then(|| self.times(balance)));
            let about = |kind| Fact::about(kind, name).with("event", name);
            let fact = balance.describe(about("balance"), breakdown);
            let fact = times.iter().fold(fact, |fact, times| times.with_wait(fact, breakdown, &waits));
            facts.assert(
                fact.with("recoverable", recoverable)
                    .with("from_slow_ranks", balance.spread.is_uneven && !balance.is_own_fault),
            );
            facts.extend(times.and_then(|times| times.driver(about("driver"), &fields, tests)));
        }
        if breakdown.main_threads.len() > 1 {
            // The routines' noises are independent, so they partly cancel.
            let totals = || breakdown.timers.iter().filter(|timer| timer.activity.is_work()).map(|timer| timer.total);
            let noise = noise * totals().map(|total| total * total).sum::<f64>().sqrt() / totals().sum::<f64>();
            memory::claim(64 * breakdown.main_threads.len());
            let cells = Vec::from_iter(breakdown.main_threads.iter().map(|&lead| (lead, breakdown.work[lead])));
            let slack = Slack::new(&breakdown.slack, &breakdown.main_threads);
            let all = Balance::new(None, TeamId::RANKS, &breakdown.main_threads, &cells, &slack);
            let (times, fact) = (self.times(&all), all.describe(Fact::new("work", "work"), breakdown));
            let fact = times.with_wait(fact, breakdown, &waits).with("recoverable", all.recoverable(noise));
            facts.assert(times.driver(fact.clone(), &fields, field_count as f64).unwrap_or(fact));
        }
    }
}

impl<'a> Balance<'a> {
    /// `cells` are those of the team's `threads` that have a time.
    fn new(event: Option<&'a Event>, team: TeamId, threads: &[usize], cells: &[(usize, f64)], slack: &Slack) -> Self {
        let spread = Spread::of(&Vec::from_iter(cells.iter().map(|&(_, seconds)| seconds)), threads.len());
        let slowest = cells.iter().find(|&&(_, seconds)| seconds == spread.max && seconds > 0.0);
        Balance {
            event,
            team,
            is_own_fault: false,
            waited: slack.mean_wait(spread.max, cells),
            team_slack: slack.mean(),
            slowest: slowest.map_or(threads[0], |&(thread, _)| thread),
            threads_working: cells.iter().filter(|&&(_, seconds)| seconds > spread.max * 0.01).count(),
            spread,
        }
    }

    /// What the others wait, less what noise would leave.
    fn recoverable(&self, noise: f64) -> f64 {
        (self.waited - noise * self.spread.mean * expected_excess(self.spread.threads)).max(0.0)
    }

    fn describe(&self, fact: Fact, breakdown: &TimeBreakdown) -> Fact {
        fact.with("threads", self.spread.threads)
            .with("threads_working", self.threads_working)
            .with("mean", self.spread.mean)
            .with("max", self.spread.max)
            .with("slowest", breakdown.thread_name(self.slowest))
            .with("variation", self.spread.variation)
            .with("uneven", self.spread.is_uneven)
    }
}

/// An event's time on each thread of its team.
struct Times {
    threads: Vec<usize>,
    seconds: Vec<f64>,
}

impl Times {
    fn pick(&self, by_thread: &[f64]) -> Vec<f64> {
        self.threads.iter().map(|&thread| by_thread[thread]).collect()
    }

    /// Its variation apart from outliers, or from what the other work or a field explains; if that can be noise.
    fn noise(&self, spread: &Spread, breakdown: &TimeBreakdown, fields: &[Field]) -> Option<f64> {
        let other_work =
            Vec::from_iter(self.pick(&breakdown.work).iter().zip(&self.seconds).map(|(all, own)| all - own));
        let causes = fields.iter().map(|(values, _)| self.pick(values)).chain([other_work]);
        let explained = causes
            .filter_map(|cause| Line::fit(cause, self.seconds.clone()).correlation)
            .map(|r| r * r)
            .filter(|&share| share > 0.6);
        let middle = median(&self.seconds);
        let robust =
            1.48 * median(&Vec::from_iter(self.seconds.iter().map(|seconds| (seconds - middle).abs()))) / middle;
        let unexplained = spread.variation * (1.0 - explained.fold(0.0, f64::max)).sqrt();
        let noise = if spread.is_uneven { unexplained.min(robust) } else { unexplained };
        (noise <= NOISE * 1.5).then_some(noise.min(NOISE))
    }

    fn with_wait(&self, fact: Fact, breakdown: &TimeBreakdown, waits: &[&Timer]) -> Fact {
        let lines =
            waits.iter().map(|wait| (wait, Line::fit(self.seconds.clone(), breakdown.on(wait.event, &self.threads))));
        let opposed =
            lines.filter_map(|(wait, line)| Some((wait, line.correlation.filter(|&r| r < -0.5)?, line.slope?)));
        // The one that takes up most of the difference.
        let wait =
            opposed.min_by(|a, b| a.2.total_cmp(&b.2)).filter(|&(.., slope)| slope < -0.1 && self.threads.len() > 2);
        fact.with_known("waits_in", wait.map(|(wait, ..)| wait.event.name()))
            .with_known("wait_correlation", wait.map(|(_, correlation, _)| correlation))
    }

    /// The metadata field that its time follows most closely.
    fn driver(&self, fact: Fact, fields: &[Field], tests: f64) -> Option<Fact> {
        let fit = |(values, key): &Field| {
            let line = Line::fit(self.pick(values), self.seconds.clone());
            Some((key.clone(), line.correlation?, line.slope?))
        };
        let (field, correlation, slope) =
            fields.iter().filter_map(fit).max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()))?;
        let p_value = (correlation_p_value(correlation, self.threads.len()) * tests).min(1.0);
        Some(fact.with("field", field).with("correlation", correlation).with("slope", slope).with("p_value", p_value))
    }
}
