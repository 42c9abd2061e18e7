package org.proftune;

import static org.proftune.c.proftune.*;

import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.function.ToIntBiFunction;
import org.bytedeco.javacpp.BytePointer;
import org.bytedeco.javacpp.DoublePointer;
import org.bytedeco.javacpp.SizeTPointer;
import org.proftune.c.proftune;
import org.proftune.c.proftune_trial;
import org.proftune.c.proftune_trial_result;

/** The part of {@link Trial} that PerfExplorer's AbstractResult has, under its names. */
public abstract class AbstractResult extends NativeResult<proftune_trial, proftune_trial_result> {
    AbstractResult(ToIntBiFunction<Call, proftune_trial> make) {
        super(Call.make(new proftune_trial(), make), proftune::proftune_trial_free, proftune::proftune_trial_get,
                proftune_trial_result::new);
    }

    public String getName() { return read(c -> Read.text(c.name())); }

    public long getTrialID() { return read(c -> c.id()); }

    /** The path that it was read from, or null. */
    public String getDataSource() { return read(c -> Read.text(c.source())); }

    /** The threads' indexes, by which other calls name them. */
    public List<Integer> getThreads() { return read(c -> Read.list(c.thread_count(), index -> index)); }

    /** The number of threads before any filter. */
    public int getOriginalThreads() { return read(c -> (int) c.original_threads()); }

    /** Sorted, as are the next two. */
    public List<String> getEvents() { return read(c -> Read.texts(c.event_count(), i -> c.events(i).name())); }

    public List<String> getUserEvents() {
        return read(c -> Read.texts(c.user_event_count(), index -> c.user_events(index).name()));
    }

    public List<String> getMetrics() { return read(c -> Read.texts(c.metric_count(), c::metrics)); }

    /** Those that occurred on one thread. */
    public List<String> getUserEvents(int thread) {
        return getUserEvents().stream().filter(event -> getUsereventNumevents(thread, event) > 0).toList();
    }

    /** The events' names by id. */
    public Map<Integer, String> getEventMap() {
        return read(c -> Read.map(c.event_count(), id -> id, id -> Read.text(c.event_map(id).name())));
    }

    /** The types of value that it holds. */
    public List<ValueType> getTypes() {
        ValueType last = read(c -> c.user_event_count()) > 0 ? ValueType.USEREVENT_SUMSQR : ValueType.SUBROUTINES;
        return List.copyOf(EnumSet.range(ValueType.INCLUSIVE, last));
    }

    /** The event with the greatest inclusive time on any thread, or null. */
    public String getMainEvent() { return read(c -> c.main_event() == null ? null : Read.text(c.main_event().name())); }

    public double getMainInclusive() { return read(c -> c.main_inclusive()); }

    /**
     * One thread's value, which is 0 if it has none. An unknown name throws. {@code metric} matters only for inclusive
     * and exclusive values; here and elsewhere, null means time, or else the first metric.
     */
    public double getDataPoint(int thread, String event, String metric, ValueType type) {
        return Call.get(call -> {
            DoublePointer value = call.doubles(0);
            call.check(proftune_trial_value(
                    call.use(this), thread, call.text(event), call.text(metric), type.ordinal(), value));
            return value.get();
        });
    }

    public double getInclusive(int thread, String event, String metric) {
        return getDataPoint(thread, event, metric, ValueType.INCLUSIVE);
    }

    public double getExclusive(int thread, String event, String metric) {
        return getDataPoint(thread, event, metric, ValueType.EXCLUSIVE);
    }

    public double getCalls(int thread, String event) {
        return getDataPoint(thread, event, null, ValueType.CALLS);
    }

    public double getSubroutines(int thread, String event) {
        return getDataPoint(thread, event, null, ValueType.SUBROUTINES);
    }

    public double getUsereventNumevents(int thread, String event) {
        return getDataPoint(thread, event, null, ValueType.USEREVENT_NUMEVENTS);
    }

    public double getUsereventMax(int thread, String event) {
        return getDataPoint(thread, event, null, ValueType.USEREVENT_MAX);
    }

    public double getUsereventMin(int thread, String event) {
        return getDataPoint(thread, event, null, ValueType.USEREVENT_MIN);
    }

    public double getUsereventMean(int thread, String event) {
        return getDataPoint(thread, event, null, ValueType.USEREVENT_MEAN);
    }

    public double getUsereventSumsqr(int thread, String event) {
        return getDataPoint(thread, event, null, ValueType.USEREVENT_SUMSQR);
    }

    /** The events, or for their types the user events, by their sum over threads. */
    public Map<String, Double> getSortedByValue(String metric, ValueType type, boolean ascending) {
        return getSortedByValue(PROFTUNE_ALL_THREADS, metric, type, ascending);
    }

    public Map<String, Double> getSortedByValue(int thread, String metric, ValueType type, boolean ascending) {
        List<String> names = type.compareTo(ValueType.SUBROUTINES) > 0 ? getUserEvents() : getEvents();
        int count = names.size();
        return Call.get(call -> {
            SizeTPointer indexes = call.sizes(new int[count]);
            DoublePointer values = call.doubles(new double[count]);
            call.check(proftune_trial_sort_events(
                    call.use(this), thread, call.text(metric), type.ordinal(), count, indexes, values));
            IntFunction<Integer> from = place -> ascending ? count - 1 - place : place;
            return Read.map(count, place -> names.get((int) indexes.get(from.apply(place))),
                    place -> values.get(from.apply(place)));
        });
    }

    /** The metric that plays this role, or null; as are the next ten. */
    public String getTimeMetric() { return metric(PROFTUNE_METRIC_TIME); }

    public String getFPMetric() { return metric(PROFTUNE_METRIC_FLOATING_POINT); }

    public String getTotalInstructionMetric() { return metric(PROFTUNE_METRIC_INSTRUCTIONS); }

    public String getL1AccessMetric() { return metric(PROFTUNE_METRIC_L1_ACCESS); }

    public String getL1MissMetric() { return metric(PROFTUNE_METRIC_L1_MISS); }

    public String getL2AccessMetric() { return metric(PROFTUNE_METRIC_L2_ACCESS); }

    public String getL2MissMetric() { return metric(PROFTUNE_METRIC_L2_MISS); }

    public String getL3AccessMetric() { return metric(PROFTUNE_METRIC_L3_ACCESS); }

    public String getL3MissMetric() { return metric(PROFTUNE_METRIC_L3_MISS); }

    public String getTLBMissMetric() { return metric(PROFTUNE_METRIC_TLB_MISS); }

    public String getCycleMetric() { return metric(PROFTUNE_METRIC_CYCLES); }

    private String metric(int role) {
        return Call.get(call -> {
            BytePointer name = new BytePointer();
            call.check(proftune_trial_metric(call.use(this), role, name));
            return Read.text(name);
        });
    }
}
