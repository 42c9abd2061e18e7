//! What the reruns made of the search's finalists.

use crate::proof::NotRerun;
use crate::search::SearchResult;
use proftune_experiment::{Conclusion, Measurement, Objection, Speedup, Verdict};
use proftune_settings::Settings;

/// What the reruns showed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verification {
    /// Settings are recommended only if this is a gain.
    pub verdict: Verdict,
    /// That of the candidate, or 1 if there is none.
    pub speedup: Speedup,
    /// The program under its own settings.
    pub baseline: Measurement,
    /// Under the recommendation; the same as `baseline` when that is to change nothing.
    pub recommended: Measurement,
    /// The settings that the verdict is about. There are none if nothing was worth trying, or all were ruled out.
    pub candidate: Option<Candidate>,
    /// The pairs of runs that the verdict rests on.
    pub runs: u32,
    /// Half the width of the interval, as a time.
    pub noise_seconds: f64,
}

/// The best of the settings that were tried.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Candidate {
    #[allow(missing_docs)]
    pub settings: Settings,
    /// The median of its runs.
    pub measured: Measurement,
    /// About how many pairs of runs would settle an inconclusive verdict.
    pub runs_to_settle: u32,
}

pub(super) struct Proof {
    pub verification: Verification,
    /// The recommended one among the finalists.
    pub winner: Option<usize>,
    /// The memory that the caches took under the recommendation.
    pub cache_bytes: u64,
    /// By their place among the finalists.
    pub ruled_out: Vec<(usize, Objection)>,
}

pub(super) type Attempt = Result<Proof, NotRerun>;

impl Proof {
    /// The result when the search has left nothing to try, which takes no rerun.
    pub fn without_candidates(found: &SearchResult, baseline: Measurement) -> Proof {
        let (verdict, speedup) = (Verdict::NoGain, Speedup::NONE);
        Proof::new(found, Conclusion { verdict, speedup, baseline, candidate: None, pairs: 0, ruled_out: Vec::new() })
    }

    pub fn new(found: &SearchResult, conclusion: Conclusion) -> Proof {
        let Conclusion { verdict, speedup, baseline, candidate, pairs, ruled_out } = conclusion;
        let winner = candidate.filter(|_| verdict.is_gain());
        let recommended = winner.map_or(baseline, |winner| winner.measurement);
        let noise_share = ((1.0 / speedup.low - 1.0 / speedup.high) / 2.0).min(1.0);
        Proof {
            winner: winner.map(|winner| winner.variant - 1),
            // A run shows only the whole process's memory, so the caches' share starts from the baseline's estimate.
            cache_bytes: (found.evaluations[0].prediction.resident_bytes + recommended.peak_rss)
                .saturating_sub(baseline.peak_rss),
            ruled_out: ruled_out.into_iter().map(|(variant, objection)| (variant - 1, objection)).collect(),
            verification: Verification {
                verdict,
                speedup,
                baseline,
                recommended,
                candidate: candidate.map(|candidate| Candidate {
                    settings: found.finalist(candidate.variant - 1).clone(),
                    measured: candidate.measurement,
                    runs_to_settle: candidate.pairs_to_settle,
                }),
                runs: pairs,
                noise_seconds: noise_share * baseline.wall_seconds,
            },
        }
    }
}
