package org.proftune;

import static org.proftune.c.proftune.*;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.proftune.c.proftune;
import org.proftune.c.proftune_accelerator_share;
import org.proftune.c.proftune_dataset_cost;
import org.proftune.c.proftune_explain_options;
import org.proftune.c.proftune_explanation;
import org.proftune.c.proftune_explanation_result;
import org.proftune.c.proftune_file_cost;
import org.proftune.c.proftune_memory_use;
import org.proftune.c.proftune_process_cost;
import org.proftune.c.proftune_site_cost;
import org.proftune.c.proftune_time_slice;

/** Where a run's time and memory went, and why. Files, datasets, sites and processes have the costliest first. */
public final class Explanation extends NativeResult<proftune_explanation, proftune_explanation_result>
        implements Renderable {
    public static final class Options extends NativeOptions<proftune_explain_options, Options> {
        public Options() {
            super(proftune_explain_options::new);
        }

        /** Applied to the program, such as {@code accelerate}. */
        public Options settings(Settings settings) { return set((call, c) -> c.settings(call.use(settings))); }

        public Options stdoutToStderr(boolean sends) { return set((call, c) -> c.stdout_to_stderr(flag(sends))); }

        public Options onProgress(Progress.Listener listener) { return listen(listener); }

        proftune_explain_options watched(Call call) {
            return struct(call).on_progress(call.watch(listener));
        }
    }

    /**
     * The peak resident memory of one process in bytes, and the parts of it that are HDF5's.
     *
     * @param transfers what reads and writes took for themselves, beyond the program's buffers
     * @param metadata what other calls took, mostly for metadata caches and open objects
     * @param identifiers what the identifiers that were never closed took
     */
    public record MemoryUse(long peak, long chunkCaches, long transfers, long metadata, long identifiers) {
        static MemoryUse of(proftune_memory_use c) {
            return new MemoryUse(c.peak(), c.chunk_caches(), c.transfers(), c.metadata(), c.identifiers());
        }

        /** All the parts that are HDF5's. */
        public long inHdf5() { return chunkCaches + transfers + metadata + identifiers; }
    }

    /** One file, over all processes. A creation counts as an open, and the time includes that of its datasets. */
    public record FileCost(String path, long opens, double seconds) {
        static FileCost of(proftune_file_cost c) {
            return new FileCost(Read.text(c.path()), c.opens(), c.seconds());
        }
    }

    /**
     * One dataset, over all its opens and all processes.
     *
     * @param name with a {@code *}, a series of datasets past the limit
     * @param bytesWanted what the reads and writes selected
     * @param bytesMoved the raw data that HDF5 fetched or sent for them, before compression
     * @param location where its transfers take most time; this and the rest are empty if they are not known
     * @param layout "compact", "contiguous", "chunked" or "virtual"
     * @param filters such as "shuffle" and "deflate 4"
     */
    public record DatasetCost(String path, String name, long opens, long reads, long writes, long bytesWanted,
            long bytesMoved, double seconds, TimeSplit time, String location, List<Long> shape, String layout,
            List<Long> chunk, String elementType, List<String> filters) {
        static DatasetCost of(proftune_dataset_cost c) {
            return new DatasetCost(Read.text(c.path()), Read.text(c.name()), c.opens(), c.reads(), c.writes(),
                    c.bytes_wanted(), c.bytes_moved(), c.seconds(), TimeSplit.of(c.time()), Read.text(c.location()),
                    Read.list(c.dimension_count(), index -> c.shape().get(index)), Read.text(c.layout()),
                    Read.list(c.chunk_dimension_count(), index -> c.chunk().get(index)), Read.text(c.element_type()),
                    Read.texts(c.filter_count(), c::filters));
        }
    }

    /**
     * One place in the program from which it calls HDF5.
     *
     * @param location FILE:LINE; without debug information it is a function's name, or else the program's
     * @param function the HDF5 function that takes most time there
     * @param calls exact where the program calls HDF5 itself, and sampled behind a binding
     */
    public record SiteCost(String location, String function, long calls, double seconds) {
        static SiteCost of(proftune_site_cost c) {
            return new SiteCost(Read.text(c.location()), Read.text(c.function()), c.calls(), c.seconds());
        }
    }

    /** One process that opened a file. Its peak resident memory is in bytes. */
    public record ProcessCost(OptionalInt rank, String host, String program, TimeSplit time, long peakMemory) {
        static ProcessCost of(proftune_process_cost c) {
            return new ProcessCost(Read.known(c.rank()), Read.text(c.host()), Read.text(c.program()),
                    TimeSplit.of(c.time()), c.peak_memory());
        }
    }

    /** A stretch of the run, with what all processes spent in HDF5 during it. */
    public record TimeSlice(double start, double seconds, TimeSplit time) {
        static TimeSlice of(proftune_time_slice c) {
            return new TimeSlice(c.start(), c.seconds(), TimeSplit.of(c.time()));
        }
    }

    /**
     * The chunks that the accelerator dealt with in one way, and their size before compression.
     *
     * @param outcome what it did, such as "cache", or why it left them to HDF5, such as "other_filter"
     */
    public record AcceleratorShare(String outcome, String description, boolean isAccelerated, long bytes) {
        static AcceleratorShare of(proftune_accelerator_share c) {
            return new AcceleratorShare(Read.text(c.outcome()), Read.text(c.description()), c.is_accelerated() != 0,
                    c.bytes());
        }
    }

    Explanation(proftune_explanation pointer) {
        super(pointer, proftune::proftune_explanation_free, proftune::proftune_explanation_get,
                proftune_explanation_result::new);
    }

    static Explanation copyOf(proftune_explanation borrowed) {
        return new Explanation(
                Call.make(new proftune_explanation(), (call, made) -> proftune_explanation_copy(borrowed, made)));
    }

    /** The length of the whole run, without the cost of recording it. */
    public double wallSeconds() { return read(c -> c.wall_seconds()); }

    /** Summed over processes. Empty for a recording with no call log, which also has no sites, processes or advice. */
    public Optional<TimeSplit> time() { return read(c -> Optional.ofNullable(c.time()).map(TimeSplit::of)); }

    /** It describes the process with the highest peak. */
    public MemoryUse memory() { return read(c -> MemoryUse.of(c.memory())); }

    public List<FileCost> files() { return read(c -> Read.list(c.file_count(), c::files, FileCost::of)); }

    public List<DatasetCost> datasets() {
        return read(c -> Read.list(c.dataset_count(), c::datasets, DatasetCost::of));
    }

    public List<SiteCost> sites() { return read(c -> Read.list(c.site_count(), c::sites, SiteCost::of)); }

    public List<ProcessCost> processes() {
        return read(c -> Read.list(c.process_count(), c::processes, ProcessCost::of));
    }

    /** The run in equal slices, from the start of the first process that opened a file. */
    public List<TimeSlice> timeline() { return read(c -> Read.list(c.slice_count(), c::timeline, TimeSlice::of)); }

    /** What became of the chunks that went through filters, the largest share first. Empty without the accelerator. */
    public List<AcceleratorShare> acceleration() {
        return read(c -> Read.list(c.share_count(), c::acceleration, AcceleratorShare::of));
    }

    /** The wall time that the accelerator would save a run that went without it, or 0 if that is very little. */
    public double acceleratorGain() { return read(c -> c.accelerator_gain()); }

    /** The causes and their cures, by the time or memory at stake. */
    public List<Advice> advice() { return read(c -> Read.list(c.advice_count(), c::advice, Advice::of)); }

    /** What the explanation lacks, and how to get it. */
    public List<String> warnings() { return read(c -> Read.texts(c.warning_count(), c::warnings)); }

    /** The program's exit status, as a shell gives it, if that is known. */
    public OptionalInt exitStatus() { return read(c -> Read.known(c.exit_status())); }

    /** The call log, with a thread for each process and an event for each HDF5 function. It throws without a log. */
    public Trial trial() {
        return new Trial((call, made) -> proftune_explanation_trial(call.use(this), made));
    }

    /** The facts that its advice came from. */
    public void assertFacts(Facts facts) {
        Call.run(call -> proftune_facts_assert_explanation(call.change(facts), call.use(this)));
    }

    /** Writes one HTML page, whole or not at all. */
    public void report(Path path) {
        Call.run(call -> proftune_explanation_report(call.use(this), call.path(path)));
    }

    @Override
    public String render(Form form, int width) {
        return Call.string((call, text) -> proftune_explanation_render(call.use(this), form.ordinal(), width, text));
    }
}
