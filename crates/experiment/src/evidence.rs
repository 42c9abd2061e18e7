//! What pairs of runs say: the speed-up, its interval, and the verdict.
//!
//! The two runs of a pair come in random order. So if the variant changes nothing, the logarithm of their ratio is as
//! likely to be negative as positive, whatever the drift and load, and the interval keeps its rate.

use super::{CONFIDENCE, Measurement, Plan, Speedup, Verdict, interval};
use proftune_base::numeric::median;
use statrs::distribution::{Binomial, DiscreteCDF};

/// Gains under these are not worth a user's trouble.
const LEAST_SPEEDUP: f64 = 1.05;
#[doc(hidden)]
pub const LEAST_SECONDS: f64 = 0.005;
const LEAST_MEMORY_SHARE: f64 = 0.2;
#[doc(hidden)]
pub const LEAST_BYTES: f64 = (4 << 20) as f64;
/// A variant with this speed-up or more counts as no slower.
const AS_FAST: f64 = 0.97;
/// CPU time that falls by this factor is no accident of the machine.
const CLEAR_CPU_RATIO: f64 = 1.5;
/// The sign test needs this many pairs to reach the confidence.
pub const FEWEST_FOR_SIGNS: u32 = 8;

#[derive(Clone, Copy)]
pub struct Pair {
    pub baseline: Measurement,
    pub variant: Measurement,
}

/// It needs at least one pair.
#[derive(Clone, Copy)]
pub struct Evidence<'a> {
    pub pairs: &'a [Pair],
    pub plan: &'a Plan,
}

pub fn median_of(runs: impl Iterator<Item = Measurement>) -> Measurement {
    let runs = Vec::from_iter(runs);
    let of = |figure: fn(&Measurement) -> f64| median(&Vec::from_iter(runs.iter().map(figure)));
    Measurement {
        reads: of(|run| run.reads as f64) as u64,
        cpu_seconds: of(|run| run.cpu_seconds),
        wall_seconds: of(|run| run.wall_seconds),
        peak_rss: of(|run| run.peak_rss as f64) as u64,
        output_bytes: of(|run| run.output_bytes as f64) as u64,
        system_seconds: of(|run| run.system_seconds),
        io_calls: of(|run| run.io_calls as f64) as u64,
    }
}

#[doc(hidden)]
pub fn saves_memory(bytes: f64, other_bytes: f64) -> bool {
    other_bytes - bytes > (other_bytes * LEAST_MEMORY_SHARE).max(LEAST_BYTES)
}

pub fn is_leaner(this: Measurement, other: Measurement) -> bool {
    saves_memory(this.peak_rss as f64, other.peak_rss as f64)
}

impl Evidence<'_> {
    fn seconds(&self, run: Measurement) -> f64 {
        let waiting_removed = run.cpu_seconds.min(run.wall_seconds);
        (run.wall_seconds + run.reads as f64 * self.plan.added_latency).max(waiting_removed).max(1e-9)
    }

    pub fn ratios(&self) -> impl Iterator<Item = f64> {
        self.pairs.iter().map(|pair| self.seconds(pair.baseline) / self.seconds(pair.variant))
    }

    fn log_ratios(&self) -> Vec<f64> {
        self.ratios().map(f64::ln).collect()
    }

    pub fn estimate(&self) -> f64 {
        interval::centre(&self.log_ratios()).exp()
    }

    /// `risk` is the chance that the interval misses the truth.
    pub fn speedup(&self, risk: f64) -> Speedup {
        // Two very different pairs would give an infinite bound, which JSON cannot hold.
        const WIDEST: f64 = 100.0;
        let (low, high) = interval::bounds(&self.log_ratios(), risk);
        Speedup { estimate: self.estimate(), low: low.max(-WIDEST).exp(), high: high.min(WIDEST).exp() }
    }

    pub fn baseline(&self) -> Measurement {
        median_of(self.pairs.iter().map(|pair| pair.baseline))
    }

    pub fn variant(&self) -> Measurement {
        median_of(self.pairs.iter().map(|pair| pair.variant))
    }

    fn median(&self, figure: impl Fn(&Pair) -> f64) -> f64 {
        median(&Vec::from_iter(self.pairs.iter().map(figure)))
    }

    fn seconds_saved(&self) -> f64 {
        self.median(|pair| self.seconds(pair.baseline) - self.seconds(pair.variant))
    }

    pub fn looks_faster(&self) -> bool {
        self.estimate() >= LEAST_SPEEDUP && self.seconds_saved() >= LEAST_SECONDS
    }

    pub fn is_leaner(&self) -> bool {
        is_leaner(self.variant(), self.baseline())
    }

    /// Whether it is faster, or leaner at no cost in time, going by the estimates alone.
    pub fn is_promising(&self) -> bool {
        self.looks_faster() || (self.is_leaner() && self.looks_as_fast())
    }

    /// CPU time is the steadier of the two on a busy machine.
    fn looks_as_fast(&self) -> bool {
        self.estimate() >= AS_FAST
            || self.seconds_saved() > -LEAST_SECONDS
            || self.median(|pair| self.work(pair.baseline) / self.work(pair.variant).max(1e-9)) >= AS_FAST
    }

    pub fn extra_bytes(&self) -> f64 {
        self.variant().peak_rss as f64 - self.baseline().peak_rss as f64
    }

    /// CPU time and the wait for reads, which load on the machine does not stretch.
    fn work(&self, run: Measurement) -> f64 {
        run.cpu_seconds + run.reads as f64 * self.plan.read_latency
    }

    /// Whether less work accounts for half of the gain. Steady load stretches the seconds saved, but not the ratio.
    fn is_explained(&self) -> bool {
        let work_saved = self.median(|pair| self.work(pair.baseline) - self.work(pair.variant));
        let cpu_ratio = self.median(|pair| pair.baseline.cpu_seconds / pair.variant.cpu_seconds.max(LEAST_SECONDS));
        work_saved >= self.seconds_saved() / 2.0 || cpu_ratio >= self.estimate().sqrt().max(CLEAR_CPU_RATIO)
    }

    /// The sign test, which assumes nothing about the noise. It can vouch for a gain from threads or fewer waits.
    fn wins_nearly_always(&self) -> bool {
        let losses = self.ratios().filter(|&ratio| ratio <= 1.0).count() as u64;
        Binomial::new(0.5, self.pairs.len() as u64).is_ok_and(|coin| coin.cdf(losses) <= (1.0 - CONFIDENCE) / 2.0)
    }

    /// `is_last` says that no more pairs will come.
    pub fn verdict(&self, speedup: Speedup, is_last: bool) -> Verdict {
        let is_slower = speedup.high < 1.0 && !self.looks_as_fast();
        let must_shrink = self.plan.memory_allowance.is_some_and(|allowance| allowance < 0.0);
        if speedup.low > 1.0 && self.looks_faster() && (self.is_explained() || self.wins_nearly_always()) {
            Verdict::Faster
        } else if must_shrink && self.extra_bytes() < 0.0 {
            Verdict::Leaner
        } else if self.is_leaner() && !is_slower {
            // While it may yet prove faster too, the runs go on.
            let is_settled = speedup.low >= 1.0 / LEAST_SPEEDUP && !self.looks_faster();
            if is_settled || (is_last && self.looks_as_fast()) { Verdict::Leaner } else { Verdict::Inconclusive }
        } else if speedup.high < LEAST_SPEEDUP || (speedup.low > 1.0 && !self.looks_faster()) {
            Verdict::NoGain
        } else {
            Verdict::Inconclusive
        }
    }

    /// About how many pairs would decide, if the estimate and the noise stay as they are.
    pub fn pairs_to_settle(&self) -> u32 {
        const MOST: u32 = 100;
        let (count, estimate) = (self.pairs.len() as u32, self.estimate().ln());
        let distance = if self.looks_faster() { estimate } else { (LEAST_SPEEDUP.ln() - estimate).abs() };
        let spread = interval::standard_error(&self.log_ratios()) * f64::from(count).sqrt();
        // One more standard error is allowed for, since the next estimate may fall short of this one.
        let errors = |pairs: u32| 1.0 + interval::critical_value(pairs as usize, 1.0 - CONFIDENCE);
        let is_enough = |&pairs: &u32| errors(pairs) * spread / f64::from(pairs).sqrt() < distance;
        ((2 * count).max(FEWEST_FOR_SIGNS)..MOST).find(is_enough).unwrap_or(MOST)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Five pairs, on a machine that gives each run a third of a core.
    fn verdict_when_busy(variant_cpu_seconds: f64) -> Verdict {
        let run = |cpu_seconds, wall_seconds| Measurement { cpu_seconds, wall_seconds, ..Measurement::default() };
        let pair = |wall| Pair { baseline: run(0.5, wall), variant: run(variant_cpu_seconds, 0.06) };
        let evidence = Evidence { pairs: &[1.5, 1.4, 1.6, 1.3, 1.7].map(pair), plan: &Plan::default() };
        evidence.verdict(evidence.speedup(1.0 - CONFIDENCE), true)
    }

    #[test]
    fn steady_load_does_not_hide_a_gain_in_cpu_time() {
        assert_eq!(verdict_when_busy(0.02), Verdict::Faster);
        assert_eq!(verdict_when_busy(0.5), Verdict::Inconclusive);
    }
}
