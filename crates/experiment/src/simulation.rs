//! The runner's error rates and decisions, against a simulated machine whose truth is known.

use super::*;
use fastrand::Rng;
use std::convert::Infallible;

const EXPERIMENTS: u64 = 10_000;
const MIB: u64 = 1 << 20;

#[derive(Clone, Copy, Default)]
struct Noise {
    /// The standard deviation of the logarithm of a run's time.
    spread: f64,
    /// By how much each run is slower than the last.
    drift: f64,
    /// The chance that a burst of load starts. It doubles the time, and lasts three runs on average.
    bursts: f64,
    /// The chance of a delay with a Pareto distribution that has no variance.
    heavy_tail: f64,
    /// The load slows the processor, so CPU time does not tell it from a gain.
    slows_cpu: bool,
}

impl Noise {
    const QUIET: Noise = Noise { spread: 0.01, drift: 0.0, bursts: 0.0, heavy_tail: 0.0, slows_cpu: true };

    fn any(random: &mut Rng) -> Noise {
        let mut sometimes = |most: f64| if random.bool() { most * random.f64() } else { 0.0 };
        let (drift, bursts, heavy_tail) = (sometimes(0.05) - sometimes(0.05), sometimes(0.3), sometimes(0.5));
        Noise { spread: 0.005 + sometimes(0.3), drift, bursts, heavy_tail, slows_cpu: random.u8(..4) > 0 }
    }
}

#[derive(Clone, Copy)]
struct Variant {
    seconds: f64,
    peak_rss: u64,
    /// Its gain, if any, saves no CPU time.
    is_threaded: bool,
    result: Option<u64>,
}

const PLAIN: Variant = Variant { seconds: 1.0, peak_rss: 100 * MIB, is_threaded: false, result: Some(7) };

fn taking(seconds: f64) -> Variant {
    Variant { seconds, ..PLAIN }
}

struct Machine {
    variants: Vec<Variant>,
    noise: Noise,
    random: Rng,
    is_loaded: bool,
    clock: f64,
    runs: Vec<usize>,
}

impl Executor for Machine {
    type Error = Infallible;

    fn run(&mut self, number: usize, limit_seconds: f64) -> Result<Run, Infallible> {
        let (variant, noise, random) = (self.variants[number], self.noise, &mut self.random);
        self.runs.push(number);
        self.is_loaded = random.f64() < if self.is_loaded { 2.0 / 3.0 } else { noise.bursts };
        let normal = (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (std::f64::consts::TAU * random.f64()).cos();
        let delay = if random.f64() < noise.heavy_tail { (1.0 - random.f64()).powf(-1.0 / 1.5) } else { 1.0 };
        let load = (noise.spread * normal + noise.drift * self.runs.len() as f64).exp()
            * delay
            * if self.is_loaded { 2.0 } else { 1.0 };
        let wall_seconds = variant.seconds * load;
        self.clock += wall_seconds.min(limit_seconds);
        let Some(result) = variant.result else { return Ok(Run::Failed("exited with status 1".into())) };
        let cpu_seconds =
            if variant.is_threaded { 1.0 } else { variant.seconds } * if noise.slows_cpu { load } else { 1.0 };
        let mut output = Output::default();
        output.add("out.h5", "/result", result);
        // A clock that moves on every third run or so.
        output.add("out.h5", "/written_at", self.runs.len() as u64 / 3);
        let measurement =
            Measurement { cpu_seconds, wall_seconds, peak_rss: variant.peak_rss, ..Measurement::default() };
        Ok(if wall_seconds > limit_seconds { Run::TimedOut } else { Run::Finished(measurement, output) })
    }

    fn elapsed_seconds(&self) -> f64 {
        self.clock
    }
}

fn simulate(variants: &[Variant], noise: Noise, plan: Plan) -> (Result<Conclusion, Stop<Infallible>>, Machine) {
    let plan = Plan { variants: variants.len(), expected_seconds: plan.expected_seconds.max(1.0), ..plan };
    let (variants, random) = ([&[PLAIN], variants].concat(), Rng::with_seed(!plan.seed));
    let mut machine = Machine { variants, noise, random, is_loaded: false, clock: 0.0, runs: Vec::new() };
    (run(&plan, &mut machine), machine)
}

fn conclusion(variants: &[Variant], plan: Plan) -> Conclusion {
    simulate(variants, Noise::QUIET, plan).0.unwrap()
}

/// The share of seeded experiments, with one to three variants alike, whose conclusion passes the test.
fn share(variant: Variant, plan: &Plan, noise: fn(&mut Rng) -> Noise, test: impl Fn(&Conclusion) -> bool) -> f64 {
    let passes = |&seed: &u64| {
        let (variants, noise) = (vec![variant; 1 + seed as usize % 3], noise(&mut Rng::with_seed(seed << 32)));
        simulate(&variants, noise, Plan { seed, ..plan.clone() }).0.is_ok_and(|conclusion| test(&conclusion))
    };
    (0..EXPERIMENTS).filter(passes).count() as f64 / EXPERIMENTS as f64
}

fn plans() -> [Plan; 5] {
    let pairs = |pairs| Plan { pairs, ..Plan::default() };
    let (long, short_of_time) =
        (Plan { expected_seconds: 60.0, ..pairs(None) }, Plan { deadline_seconds: Some(9.0), ..pairs(None) });
    [pairs(None), pairs(Some(2)), pairs(Some(5)), long, short_of_time]
}

#[test]
fn at_most_one_experiment_in_a_hundred_claims_a_gain_that_is_not_there() {
    for plan in plans() {
        let claims = share(PLAIN, &plan, Noise::any, |conclusion| conclusion.verdict.is_gain());
        assert!(claims <= 0.01, "{claims} under {plan:?}");
    }
}

#[test]
fn a_gain_of_a_fifth_is_found_under_five_percent_of_noise() {
    for variant in [taking(1.0 / 1.2), Variant { is_threaded: true, ..taking(1.0 / 1.2) }] {
        let noise = |_: &mut Rng| Noise { spread: 0.05, drift: 0.002, ..Noise::QUIET };
        let found = share(variant, &Plan::default(), noise, |conclusion| conclusion.verdict == Verdict::Faster);
        assert!(found >= 0.95, "{found}");
    }
}

#[test]
fn the_interval_covers_the_truth_at_its_stated_rate() {
    for plan in plans() {
        for truth in [1.0, 1.2, 3.0] {
            let misses = share(taking(1.0 / truth), &plan, Noise::any, |conclusion| {
                conclusion.candidate.is_some() && !(conclusion.speedup.low..=conclusion.speedup.high).contains(&truth)
            });
            assert!(misses <= 1.0 - CONFIDENCE, "{misses} of {truth} under {plan:?}");
        }
    }
}

#[test]
fn a_variant_that_fails_or_changes_a_result_gives_way_to_the_next() {
    let variants = [Variant { result: None, ..taking(0.1) }, Variant { result: Some(8), ..taking(0.2) }, taking(0.5)];
    for seed in 0..100 {
        let conclusion = conclusion(&variants, Plan { seed, ..Plan::default() });
        assert_eq!((conclusion.verdict, conclusion.candidate.unwrap().variant), (Verdict::Faster, 3));
        let objections =
            [Objection::Failed("exited with status 1".into()), Objection::ChangedOutput("/result in out.h5".into())];
        assert_eq!(conclusion.ruled_out, Vec::from_iter((1..).zip(objections)));
    }
    let none_left = conclusion(&variants[..2], Plan::default());
    assert!(none_left.verdict == Verdict::NoGain && none_left.candidate.is_none());
}

#[test]
fn a_clear_loser_runs_once_and_a_hung_variant_is_stopped() {
    let (conclusion, machine) = simulate(&[taking(0.9), taking(0.3), taking(1e6)], Noise::QUIET, Plan::default());
    let runs_of = |variant| machine.runs.iter().filter(|&&run| run == variant).count();
    assert_eq!([1, 2, 3].map(runs_of), [1, 1 + 5, 1]);
    assert!(conclusion.unwrap().ruled_out == [(3, Objection::FarSlower)] && machine.clock < 60.0);
}

#[test]
fn memory_is_saved_only_at_no_cost_in_time_unless_a_limit_asks_for_it() {
    let lean = |seconds| Variant { peak_rss: 30 * MIB, ..taking(seconds) };
    let verdict =
        |variant, memory_allowance| conclusion(&[variant], Plan { memory_allowance, ..Plan::default() }).verdict;
    assert_eq!(verdict(lean(1.0), None), Verdict::Leaner);
    assert_eq!(verdict(lean(1.3), None), Verdict::NoGain);
    assert_eq!(verdict(lean(1.3), Some(-50.0 * MIB as f64)), Verdict::Leaner);
    assert_eq!(verdict(Variant { peak_rss: 200 * MIB, ..taking(0.5) }, Some(50.0 * MIB as f64)), Verdict::NoGain);
    assert_eq!(conclusion(&[taking(0.5), lean(0.505)], Plan::default()).candidate.unwrap().variant, 2);
}

#[test]
fn a_gain_that_cpu_time_does_not_explain_needs_more_pairs() {
    let threaded = [Variant { is_threaded: true, ..taking(0.5) }];
    let few = conclusion(&threaded, Plan { pairs: Some(5), ..Plan::default() });
    assert_eq!(few.verdict, Verdict::Inconclusive);
    let enough = Plan { pairs: Some(few.candidate.unwrap().pairs_to_settle), ..Plan::default() };
    assert_eq!(conclusion(&threaded, enough).verdict, Verdict::Faster);
}

#[test]
fn the_deadline_is_kept() {
    for seed in 0..1000 {
        let (deadline, noise) = ((seed % 30) as f64, Noise::any(&mut Rng::with_seed(seed)));
        let plan = Plan { seed, deadline_seconds: Some(deadline), ..Plan::default() };
        let (conclusion, machine) = simulate(&[PLAIN, taking(0.9)], noise, plan);
        assert!(machine.clock <= deadline + 1e-9);
        assert!(deadline >= 4.0 || (matches!(conclusion, Err(Stop::OutOfTime)) && machine.runs.is_empty()));
    }
}
