package org.proftune;

import static org.proftune.c.proftune.*;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.ToIntBiFunction;
import org.bytedeco.javacpp.PointerPointer;
import org.proftune.c.proftune;
import org.proftune.c.proftune_fit;
import org.proftune.c.proftune_growth;
import org.proftune.c.proftune_scaling;
import org.proftune.c.proftune_scaling_options;
import org.proftune.c.proftune_scaling_point;
import org.proftune.c.proftune_scaling_result;

/** How a series of runs scales. */
public final class Scaling extends NativeResult<proftune_scaling, proftune_scaling_result> implements Renderable {
    public static final class Options extends NativeOptions<proftune_scaling_options, Options> {
        public Options() {
            super(proftune_scaling_options::new);
        }

        public Options metric(String metric) { return set((call, c) -> c.metric(call.text(metric))); }

        public Options rules(Rules rules) { return set((call, c) -> c.rules(call.use(rules))); }

        /** How many events to list. By default, all. */
        public Options top(int count) { return set((call, c) -> c.top(count)); }

        /** A numeric metadata field that gives each run's size in place of its ranks. */
        public Options over(String field) { return set((call, c) -> c.over(call.text(field))); }

        /** The size to predict for. By default, four times the largest run's. */
        public Options target(int ranks) { return set((call, c) -> c.target(ranks)); }

        /** The problem grows with the ranks, so that the ideal is a constant time. */
        public Options weak(boolean grows) { return set((call, c) -> c.weak(flag(grows))); }
    }

    /** The runs of one size, against those of the smallest. */
    public record Point(int ranks, int runs, double time, double speedup, double efficiency, double weakSpeedup,
            double weakEfficiency) {
        static Point of(proftune_scaling_point c) {
            return new Point((int) c.ranks(), (int) c.runs(), c.time(), c.speedup(), c.efficiency(), c.weak_speedup(),
                    c.weak_efficiency());
        }
    }

    /** The model base * baseTerm(p) + coefficient * term(p), with its prediction and 95% interval at the target. */
    public record Fit(String term, double coefficient, String baseTerm, double base, double error, double predicted,
            double low, double high, double share) {
        static Fit of(proftune_fit c) {
            return new Fit(Read.text(c.term()), c.coefficient(), Read.text(c.base_term()), c.base(), c.error(),
                    c.predicted(), c.low(), c.high(), c.share());
        }
    }

    /** One event's mean exclusive value at each point. With fewer than three sizes it has no fit. */
    public record Growth(String event, List<Double> values, Optional<Fit> fit) {
        static Growth of(proftune_growth c, long points) {
            return new Growth(
                    Read.text(c.event()), Read.doubles(points, c.values()), Optional.ofNullable(c.fit()).map(Fit::of));
        }
    }

    /** The whole run's time at the target, with its range, and whether the runs support it. */
    public record Prediction(double time, double low, double high, boolean isSupported) {}

    private Scaling(ToIntBiFunction<Call, PointerPointer<?>> make) {
        super(Call.makeListed(proftune_scaling::new, make), proftune::proftune_scaling_free,
                proftune::proftune_scaling_get, proftune_scaling_result::new);
    }

    /** Runs of equal size are repeats. */
    public static Scaling of(List<Trial> runs, Options options) {
        List<Trial> all = List.copyOf(runs);
        return new Scaling((call, made) -> proftune_scale(call.useAll(all), all.size(), options.struct(call), made));
    }

    public String metric() { return read(c -> Read.text(c.metric())); }

    public long target() { return read(c -> c.target()); }

    /** From the smallest. */
    public List<Point> points() { return read(c -> Read.list(c.point_count(), c::points, Point::of)); }

    /** Each point's ranks, or its value of the field that the runs differ in. */
    public List<Double> sizes() { return read(c -> Read.list(c.point_count(), index -> c.points(index).size())); }

    /** Those of the run that took least time. */
    public long bestRanks() { return read(c -> c.best_ranks()); }

    /** Empty with fewer than three sizes. */
    public Optional<Prediction> prediction() {
        return read(c -> Optional.ofNullable(c.prediction())
                .map(total -> new Prediction(total.time(), total.low(), total.high(), total.supported())));
    }

    /** The events whose fits say nothing of a larger run. */
    public List<String> unsupportedEvents() {
        return read(c -> Read.list(c.event_count(), index -> c.events(index)).stream()
                .filter(event -> event.fit() != null && !event.fit().supported())
                .map(event -> Read.text(event.event())).toList());
    }

    /** By their predicted value. */
    public List<Growth> events() {
        return read(c -> Read.list(c.event_count(), index -> Growth.of(c.events(index), c.point_count())));
    }

    public List<Advice> advice() { return read(c -> Read.list(c.advice_count(), c::advice, Advice::of)); }

    /** One "scaling", and a "growth" for each event. */
    public void assertFacts(Facts facts) {
        Call.run(call -> proftune_facts_assert_scaling(call.change(facts), call.use(this)));
    }

    /** Writes one HTML page, whole or not at all. */
    public void report(Path path) {
        Call.run(call -> proftune_scaling_report(call.use(this), call.path(path)));
    }

    @Override
    public String render(Form form, int width) {
        return Call.string((call, text) -> proftune_scaling_render(call.use(this), form.ordinal(), width, text));
    }
}
