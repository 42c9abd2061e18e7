package org.proftune;

import static org.proftune.c.proftune.*;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.ToIntBiFunction;
import org.proftune.c.proftune;
import org.proftune.c.proftune_column;
import org.proftune.c.proftune_metadata;
import org.proftune.c.proftune_runs;
import org.proftune.c.proftune_runs_result;
import org.proftune.c.proftune_thread;
import org.proftune.c.proftune_trial;

/** One run's measurements: threads by events by metrics. It never changes. Times are in microseconds. */
public final class Trial extends AbstractResult {
    public enum Format { TAU, PPK, CSV, JSON, FOLDED, PPROF, SPEEDSCOPE }

    /** Estimates, for deciding when closed trials are worth a collection. */
    private static final long BYTES_A_VALUE = 24, BYTES_AN_EVENT = 1024;

    private final AtomicLong lentBytes = new AtomicLong();

    Trial(ToIntBiFunction<Call, proftune_trial> make) {
        super(make);
    }

    /** Reads a folder of TAU profiles or snapshots, or one text, XML, .ppk, CSV or JSON file. */
    public static Trial open(Path path, OpenOptions options) {
        return new Trial((call, made) -> proftune_trial_open(call.path(path), options.watched(call), made));
    }

    public static Trial open(Path path) {
        return open(path, new OpenOptions());
    }

    public static Trial open(String path) {
        return open(Proftune.path(path));
    }

    /** Reads one run, or each run in a folder of runs, in order of name. Close each. */
    public static List<Trial> openAll(Path path, OpenOptions options) {
        proftune_runs opened = Call.make(new proftune_runs(),
                (call, made) -> proftune_runs_open(call.path(path), options.watched(call), made));
        try (var runs = new NativeResult<proftune_runs, proftune_runs_result>(
                opened, proftune::proftune_runs_free, proftune::proftune_runs_get, proftune_runs_result::new) {}) {
            return runs.read(c -> Read.list(c.trial_count(),
                    index -> new Trial((call, made) -> proftune_trial_copy(c.trials(index), made))));
        }
    }

    /** By index. */
    public List<ThreadId> threadIds() {
        return read(c -> Read.list(c.thread_count(), index -> c.threads().getPointer(index),
                (proftune_thread id) -> new ThreadId(id.node(), id.context(), id.thread())));
    }

    /** Timers, call paths and samples, sorted by name. */
    public List<Event> events() { return read(c -> Read.list(c.event_count(), c::events, Event::of)); }

    public List<Event> userEvents() { return read(c -> Read.list(c.user_event_count(), c::user_events, Event::of)); }

    /** The fields that are the same on all threads. */
    public Map<String, String> metadata() { return read(c -> fields(c.metadata())); }

    /** The other fields, of one thread. */
    public Map<String, String> metadata(int thread) {
        return read(c -> fields(c.thread_metadata().getPointer(Objects.checkIndex(thread, c.thread_count()))));
    }

    private static Map<String, String> fields(proftune_metadata c) {
        return Read.map(c.count(), index -> Read.text(c.keys(index)), index -> Read.text(c.values(index)));
    }

    /** What was odd about the files, though they loaded. */
    public List<String> warnings() { return read(c -> Read.texts(c.warning_count(), c::warnings)); }

    /** What salvaging could not load, and why. */
    public List<String> leftOut() { return read(c -> Read.texts(c.left_out_count(), c::left_out)); }

    /** One value across threads, without a copy. */
    public Column column(String event, String metric, ValueType type) {
        lentBytes.set(read(c -> (c.event_count() + c.user_event_count())
                * (BYTES_AN_EVENT + c.thread_count() * (c.metric_count() + 1) * BYTES_A_VALUE)));
        return Call.get(call -> {
            proftune_column column = call.struct(proftune_column::new);
            call.check(
                    proftune_trial_column(call.use(this), call.text(event), call.text(metric), type.ordinal(), column));
            return Column.of(column, lease);
        });
    }

    public Trial select(Filter filter) {
        return new Trial((call, made) -> proftune_trial_select(call.use(this), filter.struct(call), made));
    }

    /** With one more metric, such as "PAPI_L1_DCM / PAPI_L1_DCA". Its name is the expression in parentheses. */
    public Trial derive(String expression) {
        return new Trial((call, made) -> proftune_trial_derive(call.use(this), call.text(expression), made));
    }

    public Summary summarize(Summary.Options options) {
        return new Summary((call, made) -> proftune_trial_summarize(call.use(this), options.struct(call), made));
    }

    public Summary summarize() {
        return summarize(new Summary.Options());
    }

    /** Of every event across threads, or for their types of every user event. */
    public Statistics statistics(String metric, ValueType type, Statistics.Options options) {
        return new Statistics((call, made) -> proftune_trial_statistics(
                call.use(this), call.text(metric), type.ordinal(), options.struct(call), made));
    }

    /** Of exclusive time. */
    public Statistics statistics() {
        return statistics(null, ValueType.EXCLUSIVE, new Statistics.Options());
    }

    public Correlations correlate(Correlations.Options options) {
        return new Correlations((call, made) -> proftune_trial_correlate(call.use(this), options.watched(call), made));
    }

    public Correlations correlate() {
        return correlate(new Correlations.Options());
    }

    /** What the built-in rules make of it, as {@code proftune profile advise} prints. */
    public Findings advise() {
        return advise(new ReportOptions());
    }

    /** The metric of the options is the clock to go by. */
    public Findings advise(ReportOptions options) {
        return new Findings((call, made) -> proftune_trial_advise(call.use(this), options.watched(call), made));
    }

    /** Writes one HTML page, whole or not at all. */
    public void report(Path path, ReportOptions options) {
        Call.run(call -> proftune_trial_report(call.use(this), call.path(path), options.watched(call)));
    }

    public void report(Path path) {
        report(path, new ReportOptions());
    }

    /** Writes it whole or not at all. */
    public void write(Path path, Format format) {
        write(path, format, null);
    }

    /** {@code metric} is that of folded stacks or speedscope; for the other formats it must be null. */
    public void write(Path path, Format format, String metric) {
        Call.run(call -> proftune_trial_write(call.use(this), call.path(path), format.ordinal(), call.text(metric)));
    }

    /** Results and columns that came from it stay valid. */
    @Override
    public void close() {
        super.close();
        long bytes = lentBytes.getAndSet(0);
        if (bytes > 0 && lease.awaitsBuffers()) {
            Column.holdBack(bytes);
        }
    }
}
