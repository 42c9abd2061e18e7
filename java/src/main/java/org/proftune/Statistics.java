package org.proftune;

import static org.proftune.c.proftune.*;

import java.util.List;
import java.util.Optional;
import java.util.function.ToIntBiFunction;
import org.proftune.c.proftune;
import org.proftune.c.proftune_event_statistics;
import org.proftune.c.proftune_statistics;
import org.proftune.c.proftune_statistics_options;
import org.proftune.c.proftune_statistics_result;

/** How each event's value is spread across the threads. */
public final class Statistics extends NativeResult<proftune_statistics, proftune_statistics_result>
        implements Renderable {
    public enum Order { TOTAL, IMBALANCE, NAME }

    public static final class Options extends NativeOptions<proftune_statistics_options, Options> {
        public Options() {
            super(proftune_statistics_options::new);
        }

        /** Fractions from 0 to 1. By default, the quartiles. */
        public Options quantiles(double... fractions) {
            double[] kept = fractions.clone();
            return set((call, c) -> c.quantiles(call.doubles(kept)).quantile_count(kept.length));
        }

        /** How many events to list. By default, all. */
        public Options top(int count) { return set((call, c) -> c.top(count)); }

        public Options order(Order order) { return set((call, c) -> c.order(order.ordinal())); }

        /** Leaves out the threads that never called an event, as PerfExplorer does. By default they count as 0. */
        public Options calledOnly(boolean leavesOut) { return set((call, c) -> c.called_only(flag(leavesOut))); }

        /** Divides the variance by n, and not by n - 1. */
        public Options population(boolean isWhole) { return set((call, c) -> c.population(flag(isWhole))); }

        public Options callPaths(boolean lists) { return set((call, c) -> c.call_paths(flag(lists))); }
    }

    /**
     * One event's value across threads.
     *
     * @param imbalance the maximum less the mean
     * @param quantiles one for each of {@link Statistics#fractions}
     */
    public record Row(Event event, int threads, int threadsCalled, double total, double mean, double variance,
            double standardDeviation, double min, int minThread, double max, int maxThread, double imbalance,
            List<Double> quantiles) {
        static Row of(proftune_event_statistics c, long quantiles) {
            return new Row(Event.of(c.event()), (int) c.threads(), (int) c.threads_called(), c.total(), c.mean(),
                    c.variance(), c.standard_deviation(), c.min(), (int) c.min_thread(), c.max(), (int) c.max_thread(),
                    c.imbalance(), Read.doubles(quantiles, c.quantiles()));
        }
    }

    Statistics(ToIntBiFunction<Call, proftune_statistics> make) {
        super(Call.make(new proftune_statistics(), make), proftune::proftune_statistics_free,
                proftune::proftune_statistics_get, proftune_statistics_result::new);
    }

    /** Empty for the types that have none. */
    public Optional<String> metric() { return read(c -> Read.optional(c.metric())); }

    public List<Double> fractions() { return read(c -> Read.doubles(c.quantile_count(), c.fractions())); }

    public List<Row> events() {
        return read(c -> Read.list(c.event_count(), index -> Row.of(c.events(index), c.quantile_count())));
    }

    /** A "statistic" for each event. */
    public void assertFacts(Facts facts) {
        Call.run(call -> proftune_facts_assert_statistics(call.change(facts), call.use(this)));
    }

    /** "microseconds" for a time, and null for a count. */
    public String unit() { return read(c -> Read.text(c.unit())); }

    @Override
    public String render(Form form, int width) {
        return Call.string((call, text) -> proftune_statistics_render(call.use(this), form.ordinal(), width, text));
    }
}
