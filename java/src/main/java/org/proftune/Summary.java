package org.proftune;

import static org.proftune.c.proftune.*;

import java.util.List;
import java.util.function.ToIntBiFunction;
import org.proftune.c.proftune;
import org.proftune.c.proftune_summary;
import org.proftune.c.proftune_summary_options;
import org.proftune.c.proftune_summary_result;
import org.proftune.c.proftune_top_event;

/** A trial's costliest events. */
public final class Summary extends NativeResult<proftune_summary, proftune_summary_result> implements Renderable {
    public static final class Options extends NativeOptions<proftune_summary_options, Options> {
        public Options() {
            super(proftune_summary_options::new);
        }

        public Options metric(String metric) { return set((call, c) -> c.metric(call.text(metric))); }

        /** How many events to list. By default, all. */
        public Options top(int count) { return set((call, c) -> c.top(count)); }
    }

    /** One event's sums over all threads. */
    public record Row(Event event, double exclusiveSum, double inclusiveSum, double callsSum) {
        static Row of(proftune_top_event c) {
            return new Row(Event.of(c.event()), c.exclusive_sum(), c.inclusive_sum(), c.calls_sum());
        }
    }

    Summary(ToIntBiFunction<Call, proftune_summary> make) {
        super(Call.make(new proftune_summary(), make), proftune::proftune_summary_free, proftune::proftune_summary_get,
                proftune_summary_result::new);
    }

    public String metric() { return read(c -> Read.text(c.metric())); }

    /** The exclusive values of all timers and phases on all threads. */
    public double total() { return read(c -> c.total()); }

    /** The events that are not call paths, by their summed exclusive value. */
    public List<Row> top() { return read(c -> Read.list(c.top_count(), c::top, Row::of)); }

    @Override
    public String render(Form form, int width) {
        return Call.string((call, text) -> proftune_summary_render(call.use(this), form.ordinal(), width, text));
    }
}
