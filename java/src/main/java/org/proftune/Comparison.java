package org.proftune;

import static org.proftune.c.proftune.*;

import java.nio.file.Path;
import java.util.List;
import java.util.function.ToIntBiFunction;
import org.bytedeco.javacpp.PointerPointer;
import org.proftune.c.proftune;
import org.proftune.c.proftune_change;
import org.proftune.c.proftune_comparison;
import org.proftune.c.proftune_comparison_options;
import org.proftune.c.proftune_comparison_result;

/** What changed between two runs, or two sets of repeated runs. */
public final class Comparison extends NativeResult<proftune_comparison, proftune_comparison_result>
        implements Renderable {
    public static final class Options extends NativeOptions<proftune_comparison_options, Options> {
        public Options() {
            super(proftune_comparison_options::new);
        }

        public Options metric(String metric) { return set((call, c) -> c.metric(call.text(metric))); }

        public Options rules(Rules rules) { return set((call, c) -> c.rules(call.use(rules))); }

        /** How many events to list. By default, all. */
        public Options top(int count) { return set((call, c) -> c.top(count)); }

        /** The fraction by which the total may grow before {@link Comparison#failed} is true. */
        public Options failAbove(double fraction) { return set((call, c) -> c.fail_above(call.doubles(fraction))); }
    }

    /** One event's mean exclusive value. The p-value is Welch's, and NaN unless each side has two runs or more. */
    public record Change(String event, double before, double after, double pValue, boolean isSignificant,
            boolean isNew, boolean hasVanished) {
        static Change of(proftune_change c) {
            return new Change(Read.text(c.event()), c.before(), c.after(), c.p_value(), c.significant(), c.is_new(),
                    c.has_vanished());
        }
    }

    private Comparison(ToIntBiFunction<Call, PointerPointer<?>> make) {
        super(Call.makeListed(proftune_comparison::new, make), proftune::proftune_comparison_free,
                proftune::proftune_comparison_get, proftune_comparison_result::new);
    }

    public static Comparison of(List<Trial> before, List<Trial> after, Options options) {
        List<Trial> old = List.copyOf(before);
        List<Trial> fresh = List.copyOf(after);
        return new Comparison((call, made) -> proftune_compare(
                call.useAll(old), old.size(), call.useAll(fresh), fresh.size(), options.struct(call), made));
    }

    public static Comparison of(Trial before, Trial after) {
        return of(List.of(before), List.of(after), new Options());
    }

    public String metric() { return read(c -> Read.text(c.metric())); }

    /** The longest thread's time; for a counter, the mean over threads. */
    public Change total() { return read(c -> Change.of(c.total())); }

    /** By the size of the change, either way. */
    public List<Change> events() { return read(c -> Read.list(c.event_count(), c::events, Change::of)); }

    public List<Advice> advice() { return read(c -> Read.list(c.advice_count(), c::advice, Advice::of)); }

    /** The total grew by more than was allowed, and not, as far as repeated runs can tell, by chance. */
    public boolean failed() { return read(c -> c.failed()); }

    /** One "comparison", and a "change" for each event. */
    public void assertFacts(Facts facts) {
        Call.run(call -> proftune_facts_assert_comparison(call.change(facts), call.use(this)));
    }

    /** Writes one HTML page, whole or not at all. */
    public void report(Path path) {
        Call.run(call -> proftune_comparison_report(call.use(this), call.path(path)));
    }

    @Override
    public String render(Form form, int width) {
        return Call.string((call, text) -> proftune_comparison_render(call.use(this), form.ordinal(), width, text));
    }
}
