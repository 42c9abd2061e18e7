//! Events that few threads have, against the same with their zeros written out and against the textbook's formula.

use proftune::advice::{Facts, Value};
use proftune::analysis::{CorrelationOptions, Series, correlate};
use proftune::profile::{ThreadId, Trial, TrialBuilder, ValueType::*};

const THREADS: usize = 200;

/// By event and thread. The first three events are on every thread, and the others on up to five.
fn random_values(seed: u64) -> Vec<Vec<f64>> {
    let mut random = fastrand::Rng::with_seed(seed);
    let event = |number| {
        let mut values = Vec::from_iter((0..THREADS).map(|_| if number < 3 { 1e5 * random.f64() } else { 0.0 }));
        (0..random.usize(1..6)).for_each(|_| values[random.usize(..THREADS / 2)] = 1e6 * random.f64());
        values
    };
    (0..40).map(event).collect()
}

fn name(event: usize) -> String {
    if event == 0 { "MPI_Wait()".into() } else { format!("e{event:02}") }
}

fn trial(values: &[Vec<f64>], with_zeros: bool) -> Trial {
    let mut builder = TrialBuilder::default();
    for (event, values) in values.iter().enumerate() {
        for (&value, rank) in values.iter().zip(0..).filter(|&(&value, _)| with_zeros || value != 0.0) {
            builder.put(ThreadId::rank(rank), &name(event), "TIME", Exclusive, value);
        }
    }
    builder.finish()
}

fn pearson(x: &[f64], y: &[f64]) -> f64 {
    let moment = |a: &[f64], b: &[f64]| {
        let [of_a, of_b] = [a, b].map(|values| values.iter().sum::<f64>() / THREADS as f64);
        a.iter().zip(b).map(|(a, b)| (a - of_a) * (b - of_b)).sum::<f64>()
    };
    moment(x, y) / (moment(x, x) * moment(y, y)).sqrt()
}

fn ranks(values: &[f64]) -> Vec<f64> {
    let rank = |own: &f64| values.iter().map(|other| f64::from(other < own) + f64::from(other == own) / 2.0).sum();
    values.iter().map(rank).collect()
}

#[test]
fn the_strongest_pairs_are_those_of_the_whole_matrix() {
    for (seed, top) in (0..12).zip([5, 150, 780].into_iter().cycle()) {
        let (values, mut options) = (random_values(seed), CorrelationOptions::default());
        let trial = trial(&values, false);
        (options.top, options.spearman) = (Some(top), seed % 2 == 1);
        let rows = Vec::from_iter(values.iter().map(|row| if options.spearman { ranks(row) } else { row.clone() }));
        for baseline in [None, Some(1), Some(7)] {
            options.baseline = baseline.map(|event| Series::parse(&trial, &name(event), &options).unwrap());
            let pairs = (0..40).flat_map(|a| (0..a).map(move |b| [a, b]));
            let pairs = pairs.filter(|pair| baseline.is_none_or(|event| pair.contains(&event)));
            let mut expected = Vec::from_iter(pairs.map(|[a, b]| pearson(&rows[a], &rows[b]).abs()));
            expected.sort_by(|a, b| b.total_cmp(a));
            let found = correlate(&trial, &options, &mut proftune::progress::ignore).unwrap();
            assert_eq!((found.pairs_tested, found.pairs.len()), (expected.len() as u64, top.min(expected.len())));
            for (pair, strength) in found.pairs.iter().zip(expected) {
                let event = |side: usize| (0..40).find(|&event| name(event) == found.series[side].event).unwrap();
                let (x, y, correlation) = (event(pair.baseline), event(pair.comparison), pair.correlation.unwrap());
                assert!((correlation.abs() - strength).abs() < 1e-9, "seed {seed}: {pair:?}");
                assert!((correlation - pearson(&rows[x], &rows[y])).abs() < 1e-9, "seed {seed}: {pair:?}");
                // The least-squares line goes through the means.
                let [x, y] = [x, y].map(|event| values[event].iter().sum::<f64>() / THREADS as f64);
                assert!((pair.intercept.unwrap() + pair.slope.unwrap() * x - y).abs() < 1e-6, "seed {seed}: {pair:?}");
            }
        }
    }
}

#[test]
fn the_facts_are_the_same_without_the_zeros() {
    for seed in 0..20 {
        let [sparse, dense] = [false, true].map(|with_zeros| {
            let mut facts = Facts::default();
            facts.assert_trial(&trial(&random_values(seed), with_zeros), &Default::default());
            facts
        });
        assert_eq!(
            sparse.iter().filter(|fact| fact.kind() == "balance").count(),
            dense.iter().filter(|fact| fact.kind() == "balance").count()
        );
        assert!(dense.get("balance/e07").is_some() || dense.get("balance/e08").is_some());
        for (fact, (field, expected)) in dense.iter().flat_map(|fact| fact.fields().map(move |field| (fact, field))) {
            match (sparse.get(fact.name()).unwrap().get(field), expected) {
                (Some(Value::Number(found)), Value::Number(expected)) => {
                    assert!((found - expected).abs() < 1e-9, "seed {seed}: {} {field}", fact.name())
                }
                (found, _) => assert_eq!(found, Some(expected), "seed {seed}: {} {field}", fact.name()),
            }
        }
    }
}
