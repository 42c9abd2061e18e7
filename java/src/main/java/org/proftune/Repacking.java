package org.proftune;

import static org.proftune.c.proftune.*;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.proftune.c.proftune;
import org.proftune.c.proftune_new_layout;
import org.proftune.c.proftune_repack_options;
import org.proftune.c.proftune_repacking;
import org.proftune.c.proftune_repacking_result;
import org.proftune.c.proftune_slower_access;

/** What came of looking for a better layout for a file. The original is only ever read. */
public final class Repacking extends NativeResult<proftune_repacking, proftune_repacking_result> implements Renderable {
    /** By default, whatever read the original can read the new file. */
    public static final class Options extends NativeOptions<proftune_repack_options, Options> {
        public Options() {
            super(proftune_repack_options::new);
        }

        /** Of programs that read the file. The layout has to suit them all. */
        public Options recordings(List<Recording> recordings) {
            List<Recording> all = List.copyOf(recordings);
            return set((call, c) -> {
                call.setList(c, "recordings", all.stream().map(call::use).toList());
                c.recording_count(all.size());
            });
        }

        /** The new file's size, divided by the original's, at most. By default it is 1.25. */
        public Options maxSizeRatio(double ratio) { return set((call, c) -> c.max_size_ratio(ratio)); }

        /** Allows lossless filters that the file does not have, as far as the program can load them. */
        public Options anyFilter(boolean allows) { return set((call, c) -> c.any_filter(flag(allows))); }

        /** Writes the format of HDF5 1.10, which older releases cannot read. */
        public Options newerFormat(boolean writes) { return set((call, c) -> c.newer_format(flag(writes))); }

        /** A shell command that resets what the program changes. It allows reruns that cannot be contained. */
        public Options prepare(String shell) { return set((call, c) -> c.prepare(call.text(shell))); }

        /** The pairs of runs that judge the new file: 2 to 100. */
        public Options runs(int runs) { return set((call, c) -> c.runs(runs)); }

        /** No rerun goes on once this much time has passed since the call began. */
        public Options budget(Duration budget) { return set((call, c) -> c.budget_seconds(limit(budget))); }

        public Options stdoutToStderr(boolean sends) { return set((call, c) -> c.stdout_to_stderr(flag(sends))); }

        public Options onProgress(Progress.Listener listener) { return listen(listener); }

        proftune_repack_options watched(Call call) {
            return struct(call).on_progress(call.watch(listener));
        }
    }

    /** A selection that takes {@code slowdown} times as long to read from the new layout, when nothing is cached. */
    public record SlowerAccess(List<Long> selection, double slowdown) {
        static SlowerAccess of(proftune_slower_access c) {
            return new SlowerAccess(Read.list(c.dimension_count(), index -> c.selection().get(index)), c.slowdown());
        }
    }

    /**
     * One dataset's old and new layout. A chunk is empty if the layout is contiguous.
     *
     * @param filters such as "shuffle" and "deflate 4"
     * @param sourceArguments what would create it this way, in the terms of the program that reads it
     * @param slower other ways of reading it that the model expects to suffer, the worst first
     */
    public record NewLayout(String name, List<Long> shape, List<Long> chunk, List<String> filters, List<Long> oldChunk,
            List<String> oldFilters, List<String> sourceArguments, List<SlowerAccess> slower) {
        static NewLayout of(proftune_new_layout c) {
            return new NewLayout(Read.text(c.name()), Read.list(c.dimension_count(), index -> c.shape().get(index)),
                    Read.list(c.chunk_dimension_count(), index -> c.chunk().get(index)),
                    Read.texts(c.filter_count(), c::filters),
                    Read.list(c.old_chunk_dimension_count(), index -> c.old_chunk().get(index)),
                    Read.texts(c.old_filter_count(), c::old_filters),
                    Read.texts(c.source_argument_count(), c::source_arguments),
                    Read.list(c.slower_count(), c::slower, SlowerAccess::of));
        }
    }

    /** What the reruns on the two files showed. */
    public record Proof(Tuning.Verdict verdict, Tuning.Speedup speedup, Tuning.Measurement baseline,
            Tuning.Measurement repacked, long runs) {}

    private Repacking(proftune_repacking pointer) {
        super(pointer, proftune::proftune_repacking_free, proftune::proftune_repacking_get,
                proftune_repacking_result::new);
    }

    /** Rewrites a file for the recordings among the options, so the gain is a prediction. See {@link Program#repack}. */
    public static Repacking of(Path file, Path out, Options options) {
        return of(file, out, null, options);
    }

    static Repacking of(Path file, Path out, List<String> command, Options options) {
        return new Repacking(Call.makeListed(proftune_repacking::new, (call, made) -> proftune_repack(call.path(file),
                call.path(out), command == null ? null : call.texts(command), options.watched(call), made)));
    }

    /** Empty if the new file was written. */
    public Optional<String> whyNotWritten() { return read(c -> Read.optional(c.why_not_written())); }

    /** Those that have another layout in the new file, the one that gains most first. */
    public List<NewLayout> datasets() { return read(c -> Read.list(c.dataset_count(), c::datasets, NewLayout::of)); }

    public long bytesBefore() { return read(c -> c.bytes_before()); }

    /** Empty if nothing was written. */
    public OptionalLong bytesAfter() { return read(c -> unlessZero(c.bytes_after())); }

    /** The time to write the new file, compare it with the original, and get it onto the disk. */
    public double rewriteSeconds() { return read(c -> c.rewrite_seconds()); }

    /** The runs after which the time saved has paid for that, if any is saved. */
    public OptionalLong breakEvenRuns() { return read(c -> unlessZero(c.break_even_runs())); }

    /** How many times as fast the model expects the recorded programs to be, taken together. */
    public double predictedSpeedup() { return read(c -> c.predicted_speedup()); }

    /** Empty if the gain is only a prediction. */
    public Optional<Proof> verified() {
        return read(c -> Optional.ofNullable(c.measured_baseline()).map(baseline -> new Proof(
                Tuning.Verdict.values()[c.verdict()], new Tuning.Speedup(c.speedup(), c.speedup_low(), c.speedup_high()),
                Tuning.Measurement.of(baseline), Tuning.Measurement.of(c.measured_repacked()), c.runs())));
    }

    /** What else to know, such as why the program was not rerun. */
    public List<String> warnings() { return read(c -> Read.texts(c.warning_count(), c::warnings)); }

    /** Writes one HTML page, whole or not at all. */
    public void report(Path path) {
        Call.run(call -> proftune_repacking_report(call.use(this), call.path(path)));
    }

    @Override
    public String render(Form form, int width) {
        return Call.string((call, text) -> proftune_repacking_render(call.use(this), form.ordinal(), width, text));
    }

    private static OptionalLong unlessZero(long count) {
        return count == 0 ? OptionalLong.empty() : OptionalLong.of(count);
    }
}
