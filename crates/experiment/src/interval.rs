//! The centre of values that scatter evenly around it, and an interval for it.

use proftune_base::numeric::{Centre, median};
use statrs::distribution::{ContinuousCDF, StudentsT};

/// From this many values, ranks can reach the confidence. They assume no shape of the noise, and outliers count little.
const FEWEST_FOR_RANKS: usize = 10;

/// The mean of each two values, and of each with itself, in order.
fn walsh_averages(values: &[f64]) -> Vec<f64> {
    let with_later = |(place, a): (usize, &f64)| Vec::from_iter(values[place..].iter().map(|b| (a + b) / 2.0));
    let mut averages = Vec::from_iter(values.iter().enumerate().flat_map(with_later));
    averages.sort_by(f64::total_cmp);
    averages
}

/// The mean of a few values, and the Hodges-Lehmann estimate of more.
pub fn centre(values: &[f64]) -> f64 {
    if values.len() < FEWEST_FOR_RANKS { Centre::of(values).mean() } else { median(&walsh_averages(values)) }
}

/// The lower and upper bound. `risk` is the chance that they miss the true centre.
pub fn bounds(values: &[f64], risk: f64) -> (f64, f64) {
    if values.len() < FEWEST_FOR_RANKS {
        // Bursts of load give times two peaks, and then Student's interval misses more often than it should.
        let margin = standard_error(values) * critical_value(values.len(), risk / 2.0);
        return (centre(values) - margin, centre(values) + margin);
    }
    let (averages, beyond) = (walsh_averages(values), largest_rare_rank_sum(values.len(), risk / 2.0));
    (averages[beyond], averages[averages.len() - 1 - beyond])
}

pub fn standard_error(values: &[f64]) -> f64 {
    let (centre, count) = (Centre::of(values), values.len() as f64);
    (values.iter().map(|&value| centre.deviation(value).powi(2)).sum::<f64>() / (count * (count - 1.0))).sqrt()
}

/// By how many standard errors the mean of `count` values is off, either way, with the chance `risk`.
pub fn critical_value(count: usize, risk: f64) -> f64 {
    StudentsT::new(0.0, 1.0, count as f64 - 1.0).map_or(f64::INFINITY, |t| t.inverse_cdf(1.0 - risk / 2.0))
}

/// The critical value of Wilcoxon's signed-rank test: the largest sum that is undercut or met with at most `chance`.
fn largest_rare_rank_sum(count: usize, chance: f64) -> usize {
    let mut chances = vec![0.0; count * (count + 1) / 2 + 1];
    chances[0] = 1.0;
    for rank in 1..=count {
        for sum in (0..chances.len()).rev() {
            chances[sum] = (chances[sum] + sum.checked_sub(rank).map_or(0.0, |without| chances[without])) / 2.0;
        }
    }
    let running = chances.iter().scan(0.0, |total, each| {
        *total += each;
        Some(*total)
    });
    running.take_while(|&total| total <= chance).count().saturating_sub(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_few_values_get_students_interval() {
        // The standard error is 0.1 / sqrt(3), and the tables give 9.925 for a risk of 0.01 and two degrees of freedom.
        let (low, high) = bounds(&[0.1, 0.2, 0.3], 0.02);
        assert!((low + 0.373).abs() < 1e-4 && (high - 0.773).abs() < 1e-4);
    }

    #[test]
    fn the_critical_rank_sums_are_those_of_the_tables() {
        assert_eq!([10, 15, 20, 30].map(|count| largest_rare_rank_sum(count, 0.005)), [3, 15, 37, 109]);
    }

    #[test]
    fn among_many_values_an_outlier_counts_little() {
        let values = [vec![1.0; 19], vec![-50.0]].concat();
        assert_eq!((centre(&values), bounds(&values, 0.01)), (1.0, (1.0, 1.0)));
    }
}
