//! The facts of analyses, replays and tunings: their figures, as they are.

use crate::Facts;
use proftune_base::memory;
use proftune_base::progress::OnProgress;
use proftune_hdf5::{Explanation, Replay, Tuning};
use proftune_profile::Trial;
use proftune_profile::analysis::{self, Comparison, CorrelationOptions, Correlations, Scaling, Series, Statistics};
use proftune_rules::{Fact, Rules};

const CALL_LOG_KINDS: [&str; 10] = [
    "io_run",
    "io_dataset",
    "io_codec",
    "io_recompression",
    "io_file",
    "io_small_objects",
    "io_attributes",
    "io_idle_caches",
    "io_leak",
    "io_rank",
];

impl Facts {
    /// Takes a trial's usual statistics, and its 1,000 strongest correlations among events with 0.1% of the run, and
    /// asserts them. They cost more than all other facts, so with `rules` only a kind that one of them matches is made.
    pub fn assert_analyses(
        &mut self,
        trial: &Trial,
        rules: Option<&Rules>,
        on_progress: OnProgress,
    ) -> Result<(), analysis::Error> {
        let is_wanted = |kind| !trial.metrics().is_empty() && rules.is_none_or(|rules| rules.match_on(kind));
        memory::catch(|| {
            if is_wanted("statistic") {
                self.assert_statistics(&analysis::statistics(trial, &Default::default())?);
            }
            if is_wanted("correlation") {
                let mut options = CorrelationOptions::default();
                (options.top, options.min_share) = (Some(1000), 0.001);
                self.assert_correlations(&analysis::correlate(trial, &options, on_progress)?);
            }
            Ok(())
        })
    }

    /// A `statistic` for each event.
    pub fn assert_statistics(&mut self, statistics: &Statistics) {
        let (metric, value_type) =
            (statistics.options.metric.as_deref().unwrap_or_default(), statistics.options.value_type.name());
        self.extend(statistics.events.iter().map(|row| {
            let event = statistics.event(row).name();
            let figures = [
                ("total", row.total),
                ("mean", row.mean),
                ("standard_deviation", row.standard_deviation),
                ("min", row.min),
                ("max", row.max),
                ("imbalance", row.imbalance),
            ];
            let fact = Fact::about("statistic", &format!("{event}:{metric}:{value_type}"))
                .with("event", event)
                .with("metric", metric);
            figures
                .into_iter()
                .fold(fact.with("type", value_type).with("threads", row.threads), |fact, (field, value)| {
                    fact.with(field, value)
                })
        }));
    }

    /// A `correlation` for each pair.
    pub fn assert_correlations(&mut self, correlations: &Correlations) {
        self.extend(correlations.pairs.iter().map(|pair| {
            let [a, b] = [pair.baseline, pair.comparison].map(|index| &correlations.series[index]);
            let name = |series: &Series| format!("{}:{}:{}", series.event, series.metric, series.value_type.name());
            Fact::about("correlation", &format!("{}/{}", name(a), name(b)))
                .with("event", &*a.event)
                .with("metric", &*a.metric)
                .with("type", a.value_type.name())
                .with("event2", &*b.event)
                .with("metric2", &*b.metric)
                .with("type2", b.value_type.name())
                .with_known("correlation", pair.correlation)
                .with_known("slope", pair.slope)
                .with_known("intercept", pair.intercept)
                .with_known("p_value", pair.p_value)
        }));
    }

    /// One `comparison`, a `change` for each event, and a `metadata_change` for each field that differs.
    pub fn assert_comparison(&mut self, comparison: &Comparison) {
        self.forget(&["comparison", "change", "metadata_change"]);
        let unit = if comparison.is_time() { 1e-6 } else { 1.0 };
        let whole = (
            Fact::new("comparison", "comparison")
                .with("metric", &*comparison.metric)
                .with("is_time", comparison.is_time())
                .with("seconds", (comparison.total.after - comparison.total.before) * unit),
            &comparison.total,
        );
        let events = comparison.events.iter().map(|change| {
            (
                Fact::about("change", &change.event).with("event", &*change.event).with("status", change.status.name()),
                change,
            )
        });
        self.extend([whole].into_iter().chain(events).map(|(fact, change)| {
            let fact = fact.with("before", change.before * unit).with("after", change.after * unit);
            fact.with_known("p_value", change.p_value).with("significant", change.significant != Some(false))
        }));
        self.extend(comparison.metadata.iter().map(|[field, before, after]| {
            Fact::about("metadata_change", field)
                .with("field", &**field)
                .with("before", &**before)
                .with("after", &**after)
        }));
    }

    /// One `scaling`, and a `growth` for each event.
    pub fn assert_scaling(&mut self, scaling: &Scaling) {
        self.forget(&["scaling", "growth"]);
        let (Some(first), Some(last)) = (scaling.points.first(), scaling.points.last()) else { return };
        let unit = if scaling.is_time() { 1e-6 } else { 1.0 };
        let (efficiency, ideal) = match scaling.weak {
            // More of a field, such as a larger problem, is not meant to make a run faster.
            _ if scaling.over.is_some() => (f64::NAN, f64::NAN),
            true => (last.weak_efficiency, 1.0),
            false => (last.efficiency, first.ranks as f64 / last.ranks as f64),
        };
        self.assert(
            Fact::new("scaling", "scaling")
                .with("weak", scaling.weak)
                .with("is_time", scaling.is_time())
                .with("first_ranks", first.ranks)
                .with("last_ranks", last.ranks)
                .with("target_ranks", scaling.target)
                .with("target", scaling.size_name(scaling.target as f64))
                .with_known("best_ranks", scaling.best().map(|best| best.ranks))
                .with("seconds", last.time * unit)
                .with("efficiency", efficiency),
        );
        self.extend(scaling.events.iter().map(|growth| {
            let [at_first, at_last] =
                [growth.values.first(), growth.values.last()].map(|value| value.copied().unwrap_or(0.0) * unit);
            let fact = Fact::about("growth", &growth.event)
                .with("event", &*growth.event)
                .with("first", at_first)
                .with("last", at_last);
            let fact = fact.with("lost", at_last - at_first * ideal);
            growth.fit.iter().fold(fact, |fact, fit| {
                let fact = fact
                    .with("term", fit.term.name())
                    .with("model", fit.model())
                    .with("supported", fit.is_supported)
                    .with("predicted", fit.predicted * unit)
                    .with("share", fit.share);
                fact.with("low", fit.low * unit).with("high", fit.high * unit)
            })
        }));
    }

    /// A `cache_replay` for each time that a file had a cache.
    pub fn assert_replay(&mut self, replay: &Replay) {
        self.forget(&["cache_replay"]);
        self.extend(replay.files.iter().enumerate().map(|(place, file)| {
            let (path, total) = (file.path.to_string_lossy(), file.total);
            let counts = [
                ("accesses", file.accesses),
                ("misses", total.misses),
                ("reloads", total.reloads),
                ("writes", total.writes),
                ("bytes_read", total.bytes_read),
                ("max_size", file.final_state.max_size),
            ];
            let fact = Fact::about("cache_replay", &format!("{place}/{path}"))
                .with("path", &*path)
                .with("self_check", file.self_check.name());
            counts.into_iter().fold(fact, |fact, (field, count)| fact.with(field, count))
        }));
    }

    /// The facts that the tuning's own advice came from.
    pub fn assert_tuning(&mut self, tuning: &Tuning) {
        self.forget(&["tuning", "cache_entries", "cache_growth", "cache_proof", "chunked_dataset"]);
        self.forget(&CALL_LOG_KINDS);
        self.extend(tuning.facts.iter().cloned());
    }

    /// The facts that the explanation's own advice came from.
    pub fn assert_explanation(&mut self, explanation: &Explanation) {
        self.forget(&CALL_LOG_KINDS);
        self.extend(explanation.facts.iter().cloned());
    }
}
