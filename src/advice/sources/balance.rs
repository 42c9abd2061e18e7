//! How evenly each routine's work is shared, what the others wait in meanwhile, and what the work follows.

use super::accounts::{Accounts, Timer};
use super::slow_ranks::SlowRanks;
use crate::advice::Fact;
use crate::analysis::Source;
use crate::numeric::{Centre, Line, correlation_p_value, median};
use crate::profile::Event;
use statrs::distribution::{ChiSquared, ContinuousCDF};

/// Runs vary by about this much from thread to thread with nothing wrong.
const NOISE: f64 = 0.05;
/// An event whose greatest time is a smaller part of the run can gain too little to look into.
const LEAST_SHARE: f64 = 0.005;
const MOST_WAITS: usize = 10;
/// Of the events that are set against the waits and the metadata.
const MOST_EXPLAINED: usize = 50;

/// The standard deviations by which the greatest of so many normal values seldom exceeds the mean.
pub fn noise_allowance(count: usize) -> f64 {
    (2.0 * (count as f64).ln()).sqrt() + 2.5
}

/// And by which it does so on average (Blom's formula).
fn expected_excess(count: usize) -> f64 {
    let fraction = (count as f64 - 0.375) / (count as f64 + 0.25);
    std::f64::consts::SQRT_2 * statrs::function::erf::erf_inv(2.0 * fraction - 1.0)
}

struct Spread {
    mean: f64,
    max: f64,
    /// The standard deviation over the mean.
    variation: f64,
    is_uneven: bool,
}

impl Spread {
    fn of(values: &[f64]) -> Self {
        let (centre, max, freedom) =
            (Centre::of(values), values.iter().copied().fold(0.0, f64::max), values.len() as f64 - 1.0);
        let (mean, variation) = (centre.mean(), centre.norm / freedom.sqrt() / centre.mean());
        // Noise alone has a variation within this many of its standard errors.
        let is_wide = variation > NOISE * (1.0 + 5.5 / (2.0 * freedom).sqrt()).max(1.6);
        let allowance = noise_allowance(values.len());
        let is_uneven = is_wide || max > mean * (1.0 + NOISE * allowance) || Self::stands_clear(values, max, allowance);
        Spread { mean, max, variation, is_uneven }
    }

    /// The others are steadier than noise is taken to be, beyond any doubt that so few of them leave.
    fn stands_clear(values: &[f64], max: f64, allowance: f64) -> bool {
        let rest = Vec::from_iter(values.iter().copied().filter(|&value| value < max));
        let Ok(chi) = ChiSquared::new(rest.len() as f64 - 1.0) else { return false };
        let rest = Centre::of(&rest);
        // So low a spread would be too rare a chance, if noise were large enough to reach the maximum.
        max > rest.mean() * (1.0 + allowance * NOISE / 2.0)
            && chi.cdf((rest.norm * allowance / (max - rest.mean())).powi(2)) < 1e-5
    }
}

pub struct Balance<'a> {
    /// `None` for all of a rank's work together.
    event: Option<&'a Event>,
    peers: Vec<usize>,
    /// One for each peer.
    seconds: Vec<f64>,
    spread: Spread,
    /// It is uneven even among the ranks that are not slow at everything.
    is_own_fault: bool,
}

/// The threads that spend more than a trace of time in it.
fn working(accounts: &Accounts, timer: &Timer) -> Vec<usize> {
    let most = accounts.cells(timer.event).map(|(_, seconds)| seconds).fold(0.0, f64::max);
    accounts.cells(timer.event).filter(|&(_, seconds)| seconds > most * 0.01).map(|(thread, _)| thread).collect()
}

/// The threads that could share an event. Where the others have a large job of their own, as in a program that
/// divides its ranks by task, those are the ones that do it now.
fn team(accounts: &Accounts, timer: &Timer, dedicated: &[Vec<usize>]) -> Vec<usize> {
    let (peers, own) =
        (accounts.peers(timer), if dedicated.is_empty() { Vec::new() } else { working(accounts, timer) });
    let is_apart = |team: &&Vec<usize>| !own.is_empty() && team.iter().all(|thread| own.binary_search(thread).is_err());
    let others = Vec::from_iter(dedicated.iter().filter(is_apart));
    peers.into_iter().filter(|peer| others.iter().all(|team| team.binary_search(peer).is_err())).collect()
}

pub fn balances<'a>(accounts: &'a Accounts, slow: Option<&SlowRanks>) -> Vec<Balance<'a>> {
    let least = accounts.seconds * LEAST_SHARE;
    let matters =
        |timer: &&Timer| timer.activity.is_work() && accounts.cells(timer.event).any(|(_, seconds)| seconds > least);
    // Where TAU stopped timing a routine on some threads, its times there say nothing.
    let is_whole = |timer: &&Timer| {
        !timer.event.is_throttled() && accounts.trial.event(&format!("{} [THROTTLED]", timer.event.name())).is_none()
    };
    let large = accounts.timers.iter().filter(|timer| timer.activity.is_work()).take(MOST_WAITS);
    let large = large.filter(|timer| accounts.cells(timer.event).any(|(_, seconds)| seconds > accounts.seconds * 0.05));
    let dedicated = Vec::from_iter(
        large.map(|timer| working(accounts, timer)).filter(|threads| threads.len() < accounts.threads()),
    );
    let balance = |timer: &'a Timer| {
        let peers = Some(team(accounts, timer, &dedicated)).filter(|peers| peers.len() > 1)?;
        let seconds = accounts.on(timer.event, &peers);
        let is_slow = |peer: usize| {
            let rank = accounts.leads[accounts.leads.partition_point(|&lead| lead <= peer) - 1];
            slow.is_some_and(|slow| {
                slow.threads.binary_search(&peer).is_ok()
                    || accounts.leads.len() > 1 && slow.threads.binary_search(&rank).is_ok()
            })
        };
        let spread = Spread::of(&seconds);
        let usual = || {
            Vec::from_iter(peers.iter().zip(&seconds).filter(|&(&peer, _)| !is_slow(peer)).map(|(_, &seconds)| seconds))
        };
        let is_own_fault = spread.is_uneven
            && (slow.is_none() || Spread::of(&usual()).is_uneven || usual().iter().all(|&seconds| seconds == 0.0));
        Some(Balance { event: Some(timer.event), peers, seconds, spread, is_own_fault })
    };
    accounts.timers.iter().filter(matters).filter(is_whole).filter_map(balance).collect()
}

/// The mean time that a rank spends in communication calls only because another has more work.
pub fn explained_waiting(accounts: &Accounts, balances: &[Balance]) -> f64 {
    let mut by_event = vec![0.0; accounts.threads()];
    for balance in balances.iter().filter(|balance| balance.spread.is_uneven) {
        balance
            .peers
            .iter()
            .zip(&balance.seconds)
            .for_each(|(&peer, seconds)| by_event[peer] += balance.spread.max - seconds);
    }
    let most_work = accounts.leads.iter().map(|&lead| accounts.work[lead]).fold(0.0, f64::max);
    let explained =
        |&lead: &usize| by_event[lead].max(most_work - accounts.work[lead]).min(accounts.communication[lead]);
    accounts.leads.iter().map(explained).sum::<f64>() / accounts.leads.len() as f64
}

pub fn facts(accounts: &Accounts, balances: &[Balance]) -> Vec<Fact> {
    let waits = Vec::from_iter(accounts.timers.iter().filter(|timer| timer.activity.can_wait()).take(MOST_WAITS));
    // A field that only numbers the ranks or says where they ran explains nothing.
    let is_number_of_rank = |key: &str| {
        key.to_lowercase()
            .split(|c: char| !c.is_alphanumeric())
            .any(|word| ["id", "nodeid", "x", "y", "z", "allowed"].contains(&word))
    };
    let follows_rank =
        |values: &[f64]| values.iter().zip(accounts.trial.threads()).all(|(&value, id)| value == f64::from(id.node));
    let fields = Source::numeric_fields(accounts.trial).map(|field| (field.values(accounts.trial), field.series.event));
    let fields = Vec::from_iter(fields.filter(|(values, key)| !is_number_of_rank(key) && !follows_rank(values)));
    let mut noises =
        Vec::from_iter(balances.iter().take(MOST_EXPLAINED).filter_map(|balance| balance.noise(accounts, &fields)));
    noises.sort_by(f64::total_cmp);
    let noise = noises.get(noises.len().saturating_sub(1) / 2).copied().unwrap_or(0.0);
    let mut ranked = Vec::from_iter(balances.iter().map(|balance| (balance, balance.recoverable(accounts, noise))));
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    let (mut facts, tests) = (Vec::new(), (ranked.len().min(MOST_EXPLAINED) * fields.len()) as f64);
    for (place, &(balance, recoverable)) in ranked.iter().enumerate() {
        let is_explained = place < MOST_EXPLAINED;
        let name = balance.event.map_or("", Event::name);
        let about = |kind| Fact::about(kind, name).with("event", name);
        let fact = balance.describe(about("balance"), accounts, if is_explained { &waits } else { &[] });
        facts.push(
            fact.with("recoverable", recoverable)
                .with("from_slow_ranks", balance.spread.is_uneven && !balance.is_own_fault),
        );
        facts.extend(balance.driver(about("driver"), if is_explained { &fields } else { &[] }, tests));
    }
    let seconds = Vec::from_iter(accounts.leads.iter().map(|&lead| accounts.work[lead]));
    if seconds.len() > 1 {
        // The routines' noises are independent, so they partly cancel.
        let totals = || accounts.timers.iter().filter(|timer| timer.activity.is_work()).map(|timer| timer.total);
        let noise = noise * totals().map(|total| total * total).sum::<f64>().sqrt() / totals().sum::<f64>();
        let all = Balance {
            event: None,
            peers: accounts.leads.clone(),
            spread: Spread::of(&seconds),
            seconds,
            is_own_fault: false,
        };
        let fact = all
            .describe(Fact::new("work", "work"), accounts, &waits)
            .with("recoverable", all.recoverable(accounts, noise));
        facts.push(all.driver(fact.clone(), &fields, fields.len() as f64).unwrap_or(fact));
    }
    facts
}

impl Balance<'_> {
    /// Its variation apart from outliers, or from what the other work or a field explains; if that can be noise.
    fn noise(&self, accounts: &Accounts, fields: &[(Vec<f64>, String)]) -> Option<f64> {
        let on_peers = |values: &[f64]| Vec::from_iter(self.peers.iter().map(|&peer| values[peer]));
        let other_work = Vec::from_iter(on_peers(&accounts.work).iter().zip(&self.seconds).map(|(all, own)| all - own));
        let causes = fields.iter().map(|(values, _)| on_peers(values)).chain([other_work]);
        let explained = causes
            .filter_map(|cause| Line::fit(cause, self.seconds.clone()).correlation)
            .map(|r| r * r)
            .filter(|&share| share > 0.6);
        let middle = median(&self.seconds);
        let robust =
            1.48 * median(&Vec::from_iter(self.seconds.iter().map(|seconds| (seconds - middle).abs()))) / middle;
        let unexplained = self.spread.variation * (1.0 - explained.fold(0.0, f64::max)).sqrt();
        let noise = if self.spread.is_uneven { unexplained.min(robust) } else { unexplained };
        (noise <= NOISE * 1.5).then_some(noise.min(NOISE))
    }

    /// The maximum less the mean, but no more than the others really wait, and less what noise would leave.
    fn recoverable(&self, accounts: &Accounts, noise: f64) -> f64 {
        // Waiting that has no timer of its own falls to the outermost one.
        let main = accounts.main.filter(|&main| self.event.is_some_and(|event| !std::ptr::eq(main, event)));
        let hidden = main.map_or_else(|| vec![0.0; self.peers.len()], |main| accounts.on(main, &self.peers));
        let waited = |place: usize| {
            (self.spread.max - self.seconds[place]).min(accounts.slack[self.peers[place]] + hidden[place])
        };
        let waited = (0..self.peers.len()).map(waited).sum::<f64>() / self.peers.len() as f64;
        (waited - noise * self.spread.mean * expected_excess(self.peers.len())).max(0.0)
    }

    fn describe(&self, fact: Fact, accounts: &Accounts, waits: &[&Timer]) -> Fact {
        let lines =
            waits.iter().map(|wait| (wait, Line::fit(self.seconds.clone(), accounts.on(wait.event, &self.peers))));
        let opposed =
            lines.filter_map(|(wait, line)| Some((wait, line.correlation.filter(|&r| r < -0.5)?, line.slope?)));
        // The one that takes up most of the difference.
        let wait =
            opposed.min_by(|a, b| a.2.total_cmp(&b.2)).filter(|&(.., slope)| slope < -0.1 && self.peers.len() > 2);
        let slowest = self.seconds.iter().position(|&seconds| seconds == self.spread.max).unwrap_or(0);
        fact.with("threads", self.peers.len())
            .with("threads_working", self.seconds.iter().filter(|&&seconds| seconds > self.spread.max * 0.01).count())
            .with("mean", self.spread.mean)
            .with("max", self.spread.max)
            .with("slowest", accounts.thread_name(self.peers[slowest]))
            .with("variation", self.spread.variation)
            .with("uneven", self.spread.is_uneven)
            .with_known("waits_in", wait.map(|(wait, ..)| wait.event.name()))
            .with_known("wait_correlation", wait.map(|(_, correlation, _)| correlation))
    }

    /// The metadata field that its time follows most closely.
    fn driver(&self, fact: Fact, fields: &[(Vec<f64>, String)], tests: f64) -> Option<Fact> {
        let fit = |(values, key): &(Vec<f64>, String)| {
            let values = Vec::from_iter(self.peers.iter().map(|&peer| values[peer]));
            let line = Line::fit(values, self.seconds.clone());
            Some((key.clone(), line.correlation?, line.slope?))
        };
        let (field, correlation, slope) =
            fields.iter().filter_map(fit).max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()))?;

        let p_value = (correlation_p_value(correlation, self.peers.len()) * tests).min(1.0);
        Some(fact.with("field", field).with("correlation", correlation).with("slope", slope).with("p_value", p_value))
    }
}
