//! Whether some threads' times differ by more than noise.

use proftune_base::numeric::Centre;
use statrs::distribution::{ChiSquared, ContinuousCDF};

/// Runs vary by about this much from thread to thread with nothing wrong.
pub const NOISE: f64 = 0.05;

/// The standard deviations by which the greatest of so many normal values seldom exceeds the mean.
pub fn noise_allowance(count: usize) -> f64 {
    (2.0 * (count as f64).ln()).sqrt() + 2.5
}

/// And by which it does so on average (Blom's formula).
pub fn expected_excess(count: usize) -> f64 {
    let fraction = (count as f64 - 0.375) / (count as f64 + 0.25);
    std::f64::consts::SQRT_2 * statrs::function::erf::erf_inv(2.0 * fraction - 1.0)
}

pub struct Spread {
    pub threads: usize,
    pub mean: f64,
    pub max: f64,
    /// The standard deviation over the mean.
    pub variation: f64,
    pub is_uneven: bool,
}

impl Spread {
    /// Those of the `threads` that have no value count as 0.
    pub fn of(values: &[f64], threads: usize) -> Self {
        let (zeros, freedom) = (threads - values.len(), threads as f64 - 1.0);
        let (centre, max) = (Centre::with_zeros(values, zeros), values.iter().copied().fold(0.0, f64::max));
        let (mean, variation) = (centre.mean(), centre.norm / freedom.sqrt() / centre.mean());
        // Noise alone has a variation within this many of its standard errors.
        let is_wide = variation > NOISE * (1.0 + 5.5 / (2.0 * freedom).sqrt()).max(1.6);
        let allowance = noise_allowance(threads);
        let is_uneven = is_wide || max > mean * (1.0 + NOISE * allowance) || is_outlier(values, zeros, max, allowance);
        Spread { threads, mean, max, variation, is_uneven }
    }
}

/// The others are steadier than noise is taken to be, beyond any doubt that so few of them leave.
fn is_outlier(values: &[f64], zeros: usize, max: f64, allowance: f64) -> bool {
    let rest = Vec::from_iter(values.iter().copied().filter(|&value| value < max));
    let zeros = if max > 0.0 { zeros } else { 0 };
    let Ok(chi) = ChiSquared::new((rest.len() + zeros) as f64 - 1.0) else { return false };
    let rest = Centre::with_zeros(&rest, zeros);
    // So low a spread would be too rare a chance, if noise were large enough to reach the maximum.
    max > rest.mean() * (1.0 + allowance * NOISE / 2.0)
        && chi.cdf((rest.norm * allowance / (max - rest.mean())).powi(2)) < 1e-5
}
