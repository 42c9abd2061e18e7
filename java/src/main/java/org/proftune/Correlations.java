package org.proftune;

import static org.proftune.c.proftune.*;

import java.util.Arrays;
import java.util.List;
import java.util.function.ToIntBiFunction;
import org.proftune.c.proftune;
import org.proftune.c.proftune_correlation_options;
import org.proftune.c.proftune_correlations;
import org.proftune.c.proftune_correlations_result;

/** The strongest correlations. */
public final class Correlations extends NativeResult<proftune_correlations, proftune_correlations_result>
        implements Renderable {
    public static final class Options extends NativeOptions<proftune_correlation_options, Options> {
        public Options() {
            super(proftune_correlation_options::new);
        }

        /** By default, time. */
        public Options metrics(String... metrics) {
            List<String> kept = List.of(metrics);
            return set((call, c) -> call.setTexts(c, "metrics", kept));
        }

        /** By default, exclusive values and numeric metadata. */
        public Options types(ValueType... types) {
            int[] codes = Arrays.stream(types).mapToInt(ValueType::ordinal).toArray();
            return set((call, c) -> c.value_types(call.ints(codes)).value_type_count(codes.length));
        }

        /** Pairs this with each of the others, or only with the {@link #comparison}. */
        public Options baseline(Series series) { return set((call, c) -> c.baseline(series.struct(call))); }

        public Options comparison(Series series) { return set((call, c) -> c.comparison(series.struct(call))); }

        /** Leaves out the events with less than this fraction of the run's time. */
        public Options minShare(double fraction) { return set((call, c) -> c.min_share(fraction)); }

        /** How many pairs to list: 20 by default, and all with -1. */
        public Options top(int count) { return set((call, c) -> c.top(count)); }

        /** Correlates ranks. The line is still fitted to the values. */
        public Options spearman(boolean byRank) { return set((call, c) -> c.spearman(flag(byRank))); }

        /** Keeps the pairs within one event, and the call paths that only repeat an event. */
        public Options trivial(boolean keeps) { return set((call, c) -> c.trivial(flag(keeps))); }

        public Options onProgress(Progress.Listener listener) { return listen(listener); }

        proftune_correlation_options watched(Call call) {
            return struct(call).on_progress(call.watch(listener));
        }
    }

    Correlations(ToIntBiFunction<Call, proftune_correlations> make) {
        super(Call.make(new proftune_correlations(), make), proftune::proftune_correlations_free,
                proftune::proftune_correlations_get, proftune_correlations_result::new);
    }

    /** By absolute correlation. */
    public List<CorrelationResult> pairs() {
        return read(c -> Read.list(c.pair_count(), c::pairs, CorrelationResult::of));
    }

    public long pairsTested() { return read(c -> c.pairs_tested()); }

    /** The series that are the same on every thread. */
    public List<Series> constant() { return read(c -> Read.list(c.constant_count(), c::constant, Series::of)); }

    /** The series left out because some thread's value is unknown or not finite. */
    public List<Series> incomplete() { return read(c -> Read.list(c.incomplete_count(), c::incomplete, Series::of)); }

    /** A "correlation" for each pair. */
    public void assertFacts(Facts facts) {
        Call.run(call -> proftune_facts_assert_correlations(call.change(facts), call.use(this)));
    }

    @Override
    public String render(Form form, int width) {
        return Call.string((call, text) -> proftune_correlations_render(call.use(this), form.ordinal(), width, text));
    }
}
