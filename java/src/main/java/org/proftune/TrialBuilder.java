package org.proftune;

import static org.proftune.c.proftune.*;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.function.ToIntBiFunction;
import org.proftune.c.proftune;
import org.proftune.c.proftune_trial_builder;

/**
 * Takes values in any order, under PerfExplorer's names. A thread given as an int is its index, as in the getters: one
 * of the trial that was copied, or beyond those a new rank, with none skipped. For other numbers use a ThreadId.
 */
public final class TrialBuilder extends NativeObject<proftune_trial_builder> {
    private final List<ThreadId> copied = new ArrayList<>();
    private final BitSet indexes = new BitSet();
    private String name = "";
    private long id;
    private int originalThreads;

    public TrialBuilder() {
        this(null);
    }

    /** Starts from a copy of a trial. */
    public TrialBuilder(Trial from) {
        super(Call.make(new proftune_trial_builder(),
                (call, made) -> proftune_trial_builder_new(call.useOrNull(from), made)),
                proftune::proftune_trial_builder_free);
        if (from != null) {
            copied.addAll(from.threadIds());
            indexes.set(0, copied.size());
            name = from.getName();
            id = from.getTrialID();
            originalThreads = from.getOriginalThreads();
        }
    }

    /** Sets one value, in place of any earlier one. A metric with TIME in its name is in microseconds. */
    public TrialBuilder putDataPoint(ThreadId thread, String event, String metric, ValueType type, double value) {
        return change((call, builder) -> proftune_trial_builder_put(
                builder, thread.struct(call), call.text(event), call.text(metric), type.ordinal(), value));
    }

    public TrialBuilder putDataPoint(int thread, String event, String metric, ValueType type, double value) {
        int lastRank = copied.isEmpty() ? -1 : copied.get(copied.size() - 1).node();
        boolean isCopied = Objects.checkIndex(thread, Integer.MAX_VALUE) < copied.size();
        ThreadId named = isCopied ? copied.get(thread) : ThreadId.rank(lastRank + 1 + thread - copied.size());
        putDataPoint(named, event, metric, type, value);
        indexes.set(thread);
        return this;
    }

    public TrialBuilder putInclusive(int thread, String event, String metric, double value) {
        return putDataPoint(thread, event, metric, ValueType.INCLUSIVE, value);
    }

    public TrialBuilder putExclusive(int thread, String event, String metric, double value) {
        return putDataPoint(thread, event, metric, ValueType.EXCLUSIVE, value);
    }

    public TrialBuilder putCalls(int thread, String event, double value) {
        return putDataPoint(thread, event, null, ValueType.CALLS, value);
    }

    public TrialBuilder putSubroutines(int thread, String event, double value) {
        return putDataPoint(thread, event, null, ValueType.SUBROUTINES, value);
    }

    public TrialBuilder putUsereventNumevents(int thread, String event, double value) {
        return putDataPoint(thread, event, null, ValueType.USEREVENT_NUMEVENTS, value);
    }

    public TrialBuilder putUsereventMax(int thread, String event, double value) {
        return putDataPoint(thread, event, null, ValueType.USEREVENT_MAX, value);
    }

    public TrialBuilder putUsereventMin(int thread, String event, double value) {
        return putDataPoint(thread, event, null, ValueType.USEREVENT_MIN, value);
    }

    public TrialBuilder putUsereventMean(int thread, String event, double value) {
        return putDataPoint(thread, event, null, ValueType.USEREVENT_MEAN, value);
    }

    public TrialBuilder putUsereventSumsqr(int thread, String event, double value) {
        return putDataPoint(thread, event, null, ValueType.USEREVENT_SUMSQR, value);
    }

    /** Sets a field of one thread, or with null of the run. */
    public TrialBuilder putMetadata(ThreadId thread, String key, String value) {
        return change((call, builder) -> proftune_trial_builder_put_metadata(
                builder, thread == null ? null : thread.struct(call), call.text(key), call.text(value)));
    }

    /** Adds a timer if it is new, which gives it the next id, and puts it in the groups. */
    public TrialBuilder addEvent(String event, String... groups) {
        return change((call, builder) ->
                proftune_trial_builder_add_event(builder, call.text(event), call.text(String.join(" | ", groups))));
    }

    public TrialBuilder setName(String name) {
        return describe(name, id, originalThreads);
    }

    public TrialBuilder setTrialID(long id) {
        return describe(name, id, originalThreads);
    }

    public TrialBuilder setOriginalThreads(int threads) {
        return describe(name, id, threads);
    }

    /** Gives the trial, and leaves this builder empty. */
    public Trial build() {
        if (indexes.cardinality() < indexes.length()) {
            throw new IllegalStateException("thread " + indexes.nextClearBit(0) + " has no value, so later threads "
                    + "would move to other indexes; put one, or name the threads by ThreadId");
        }
        Trial trial = new Trial((call, made) -> proftune_trial_builder_finish(call.change(this), made));
        describe("", 0, 0);
        copied.clear();
        indexes.clear();
        return trial;
    }

    private TrialBuilder describe(String name, long id, int threads) {
        change((call, builder) -> proftune_trial_builder_describe(builder, call.text(name), id, Math.max(threads, 0)));
        this.name = name;
        this.id = id;
        originalThreads = threads;
        return this;
    }

    private TrialBuilder change(ToIntBiFunction<Call, proftune_trial_builder> body) {
        Call.run(call -> body.applyAsInt(call, call.change(this)));
        return this;
    }
}
