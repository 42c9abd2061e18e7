//! Sums, lines and tests that keep their digits when the values are large and close together.

use statrs::function::beta::checked_beta_reg;

/// In eight running sums, which the compiler can keep in vector registers.
pub fn sum_by(values: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    let ((chunks, rest), mut sums) = (values.as_chunks::<8>(), [0.0; 8]);
    for chunk in chunks {
        sums = std::array::from_fn(|lane| sums[lane] + term(chunk[lane]));
    }
    sums.into_iter().chain(rest.iter().map(|&value| term(value))).fold(0.0, |sum, part| sum + part)
}

/// The mean and spread of some values.
///
/// The mean is kept in two parts. Near 1e15 a double has steps of 1/8, but distances from one of the values are exact.
#[derive(Clone, Copy, Debug, Default)]
pub struct Centre {
    anchor: f64,
    offset: f64,
    /// The root of the sum of squared deviations: 0 if the values are all the same.
    pub norm: f64,
}

impl Centre {
    /// Of `values` and as many zeros again as `zeros` says.
    pub fn with_zeros(values: &[f64], zeros: usize) -> Self {
        let anchor = values.first().copied().filter(|_| zeros == 0).unwrap_or(0.0);
        let offset = sum_by(values, |value| value - anchor) / (values.len() + zeros) as f64;
        let centre = Centre { anchor, offset, norm: 0.0 };
        let norm_in = |unit: f64| {
            let square = |value| (centre.deviation(value) * unit.recip()).powi(2);
            (sum_by(values, square) + if zeros > 0 { zeros as f64 * square(0.0) } else { 0.0 }).sqrt() * unit
        };
        // Squares leave a double's range long before the values do.
        let norm = match norm_in(1.0) {
            f64::INFINITY => norm_in(2f64.powi(600)),
            ..1e-140 => norm_in(2f64.powi(-600)),
            norm => norm,
        };
        Centre { norm, ..centre }
    }

    pub fn of(values: &[f64]) -> Self {
        Self::with_zeros(values, 0)
    }

    pub fn mean(self) -> f64 {
        self.anchor + self.offset
    }

    #[inline]
    pub fn deviation(self, value: f64) -> f64 {
        value - self.anchor - self.offset
    }

    /// Gives the values a mean of 0 and a length of 1, so that a dot product is a correlation.
    pub fn standardise(self, values: &mut [f64]) {
        let scale = self.norm.recip();
        values.iter_mut().for_each(|value| *value = self.deviation(*value) * scale);
    }
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest), mut sums) = (a.as_chunks::<8>(), b.as_chunks::<8>(), [0.0; 8]);
    for (a, b) in a.iter().zip(b) {
        sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    sums.into_iter().chain(a_rest.iter().zip(b_rest).map(|(a, b)| a * b)).sum()
}

/// Pearson's correlation, and the least-squares line of y on x.
#[derive(Clone, Copy, Debug)]
pub struct Line {
    /// `None` if either series is constant.
    pub correlation: Option<f64>,
    /// `None` if x is constant.
    pub slope: Option<f64>,
    pub intercept: Option<f64>,
}

impl Line {
    pub fn new(x: Centre, y: Centre, correlation: Option<f64>) -> Self {
        let slope = (x.norm > 0.0).then(|| correlation.unwrap_or(0.0) * y.norm / x.norm);
        let intercept = slope.map(|slope| (y.anchor - slope * x.anchor) + (y.offset - slope * x.offset));
        Line { correlation, slope, intercept }
    }

    pub fn fit(mut x: Vec<f64>, mut y: Vec<f64>) -> Self {
        let (of_x, of_y) = (Centre::of(&x), Centre::of(&y));
        let correlation = (of_x.norm > 0.0 && of_y.norm > 0.0).then(|| {
            of_x.standardise(&mut x);
            of_y.standardise(&mut y);
            dot(&x, &y).clamp(-1.0, 1.0)
        });
        Line::new(of_x, of_y, correlation)
    }
}

/// Puts each value's rank in its place. Equal values share the mean of their ranks.
pub fn rank(values: &mut [f64]) {
    let mut sorted: Vec<_> = values.iter().copied().zip(0..).collect();
    sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut below = 0;
    for equals in sorted.chunk_by(|a, b| a.0 == b.0) {
        equals.iter().for_each(|&(_, place)| values[place] = below as f64 + (equals.len() + 1) as f64 / 2.0);
        below += equals.len();
    }
}

/// Finds values by their place in order, and sorts no more than that takes.
pub struct Ranked {
    /// As integers of the same order, which compare faster.
    keys: Vec<i64>,
    /// The places whose values are where sorting would put them; ascending.
    settled: Vec<usize>,
}

impl Ranked {
    /// Its own inverse.
    fn flip(bits: i64) -> i64 {
        bits ^ (bits >> 63 & i64::MAX)
    }

    pub fn new(values: &[f64]) -> Self {
        Ranked { keys: values.iter().map(|value| Self::flip(value.to_bits() as i64)).collect(), settled: Vec::new() }
    }

    pub fn nth(&mut self, place: usize) -> f64 {
        if let Err(at) = self.settled.binary_search(&place) {
            let start = at.checked_sub(1).map_or(0, |before| self.settled[before] + 1);
            let end = self.settled.get(at).copied().unwrap_or(self.keys.len());
            self.keys[start..end].select_nth_unstable(place - start);
            self.settled.insert(at, place);
        }
        f64::from_bits(Self::flip(self.keys[place]) as u64)
    }
}

/// NumPy's default: a straight line between the two nearest of `count` sorted values, which `nth` gives.
pub fn quantile(fraction: f64, count: usize, mut nth: impl FnMut(usize) -> f64) -> f64 {
    let place = fraction * (count - 1) as f64;
    let (below, above) = (nth(place.floor() as usize), nth(place.ceil() as usize));
    below + (above - below) * place.fract()
}

/// The chance of a correlation this strong, of either sign, between unrelated normal series. Two points prove nothing.
pub fn correlation_p_value(correlation: f64, points: usize) -> f64 {
    let unexplained = (1.0 - correlation) * (1.0 + correlation);
    checked_beta_reg(points.saturating_sub(2) as f64 / 2.0, 0.5, unexplained.clamp(0.0, 1.0)).unwrap_or(1.0)
}

/// Of values that are not empty.
pub fn median(values: &[f64]) -> f64 {
    let mut ranked = Ranked::new(values);
    quantile(0.5, values.len(), |place| ranked.nth(place))
}

/// Welch's two-sided test of equal means, if each sample has two values or more.
pub fn welch_p_value(a: &[f64], b: &[f64]) -> Option<f64> {
    let side = |values: &[f64]| {
        let (centre, count) = (Centre::of(values), values.len() as f64);
        (count >= 2.0).then(|| (centre.mean(), centre.norm.powi(2) / (count - 1.0) / count, count - 1.0))
    };
    let ((mean_a, error_a, freedom_a), (mean_b, error_b, freedom_b)) = (side(a)?, side(b)?);
    let freedom = (error_a + error_b).powi(2) / (error_a.powi(2) / freedom_a + error_b.powi(2) / freedom_b);
    let t_squared = (mean_a - mean_b).powi(2) / (error_a + error_b);
    match freedom.is_finite() {
        true => checked_beta_reg(freedom / 2.0, 0.5, freedom / (freedom + t_squared)).ok(),
        false => Some(f64::from(mean_a == mean_b)),
    }
}
