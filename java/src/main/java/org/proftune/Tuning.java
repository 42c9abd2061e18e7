package org.proftune;

import static org.proftune.c.proftune.*;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.bytedeco.javacpp.Pointer;
import org.proftune.c.CacheConfig;
import org.proftune.c.proftune;
import org.proftune.c.proftune_measurement;
import org.proftune.c.proftune_prediction;
import org.proftune.c.proftune_tune_options;
import org.proftune.c.proftune_tuning;
import org.proftune.c.proftune_tuning_result;

/** What the tuner found. */
public final class Tuning extends NativeResult<proftune_tuning, proftune_tuning_result> implements Renderable {
    /** A recording is not rerun, so it ignores {@code prepare}, {@code runs}, {@code budget} and {@code noVerify}. */
    public static final class Options extends NativeOptions<proftune_tune_options, Options> {
        public Options() {
            super(proftune_tune_options::new);
        }

        /** A bound on the resident memory of one process's caches, all files together. */
        public Options memory(long bytes) {
            if (bytes <= 0) {
                throw new IllegalArgumentException("memory is " + bytes + ", but it takes a positive number of bytes");
            }
            return set((call, c) -> c.memory(bytes));
        }

        /** What another machine's storage adds to each read. */
        public Options readLatency(Duration latency) {
            return set((call, c) -> c.read_latency_seconds(latency.toNanos() / 1e9));
        }

        /** A shell command that resets what the program changes. It allows reruns that cannot be contained. */
        public Options prepare(String shell) { return set((call, c) -> c.prepare(call.text(shell))); }

        /** The pairs of runs that judge the best settings: 2 to 100. */
        public Options runs(int runs) { return set((call, c) -> c.runs(runs)); }

        /** No rerun goes on once this much time has passed since the call began. */
        public Options budget(Duration budget) { return set((call, c) -> c.budget_seconds(limit(budget))); }

        /** Allows settings that change how the program's own files are stored: their chunks, compression and format. */
        public Options changeOutput(boolean allows) { return set((call, c) -> c.change_output(flag(allows))); }

        /** Trusts the model, and runs the program only to record it. */
        public Options noVerify(boolean trusts) { return set((call, c) -> c.no_verify(flag(trusts))); }

        public Options stdoutToStderr(boolean sends) { return set((call, c) -> c.stdout_to_stderr(flag(sends))); }

        public Options onProgress(Progress.Listener listener) { return listen(listener); }

        proftune_tune_options watched(Call call) {
            return struct(call).on_progress(call.watch(listener));
        }
    }

    /**
     * What the model expects of the whole program. Its objects are small copies, which need no closing.
     *
     * @param settings empty for the baseline
     * @param config the settings laid over the program's own configuration
     * @param reads with those of raw data, if the recording counted them
     */
    public record Prediction(Settings settings, CacheConfig config, long misses, long writes, long bytesRead,
            long reads, double seconds, long residentBytes, ChunkCounts chunks) {
        static Prediction of(proftune_prediction c) {
            CacheConfig config = new CacheConfig();
            Pointer.memcpy(config, c.config(), config.sizeof());
            return new Prediction(Settings.copyOf(c.settings()), config, c.misses(), c.writes(), c.bytes_read(),
                    c.reads(), c.seconds(), c.resident_bytes(), ChunkCounts.of(c.chunks()));
        }
    }

    /** The median of several real runs. */
    public record Measurement(long reads, double cpuSeconds, double wallSeconds, long peakRss) {
        static Measurement of(proftune_measurement c) {
            return new Measurement(c.reads(), c.cpu_seconds(), c.wall_seconds(), c.peak_rss());
        }
    }

    /** The reruns. A difference in wall time under {@code noiseSeconds} could be chance. */
    public record Verification(Measurement baseline, Measurement recommended, long runs, double noiseSeconds) {}

    /** What real runs say of the best settings. {@code PREDICTED} means that there were none. */
    public enum Verdict { PREDICTED, FASTER, LEANER, NO_GAIN, INCONCLUSIVE }

    /** The baseline's time, divided by the candidate's, with its 99% interval. */
    public record Speedup(double estimate, double low, double high) {}

    /**
     * The settings that the verdict is about.
     *
     * @param runsToSettle about how many pairs of runs would settle an inconclusive verdict, and otherwise 0
     */
    public record Candidate(Settings settings, Measurement measured, long runsToSettle) {}

    Tuning(proftune_tuning pointer) {
        super(pointer, proftune::proftune_tuning_free, proftune::proftune_tuning_get, proftune_tuning_result::new);
    }

    /** A copy to close, or empty if the recording has no call log. Its own advice leaves the tuning out. */
    public Optional<Explanation> explanation() {
        return read(c -> Optional.ofNullable(c.explanation()).map(Explanation::copyOf));
    }

    /** The program under its own settings. */
    public Prediction baseline() { return read(c -> Prediction.of(c.baseline())); }

    public Prediction recommended() { return read(c -> Prediction.of(c.recommended())); }

    /** False when the advice is to change nothing. */
    public boolean recommendsChange() { return read(c -> c.recommended().address() != c.baseline().address()); }

    /** From the leanest to the fastest, the configurations that no other beats in both time and memory. */
    public List<Prediction> frontier() { return read(c -> Read.list(c.frontier_count(), c::frontier, Prediction::of)); }

    public Verdict verdict() { return read(c -> Verdict.values()[c.verdict()]); }

    /** All its figures are 1 if there is no candidate. */
    public Speedup speedup() { return read(c -> new Speedup(c.speedup(), c.speedup_low(), c.speedup_high())); }

    /** Empty if nothing was worth trying, all was ruled out, or the result is a prediction. */
    public Optional<Candidate> candidate() {
        return read(c -> Optional.ofNullable(c.measured_candidate()).map(measured -> new Candidate(
                Settings.copyOf(c.candidate()), Measurement.of(measured), c.runs_to_settle())));
    }

    /** Empty if the result is a prediction. */
    public Optional<Verification> verified() {
        return read(c -> Optional.ofNullable(c.measured_baseline()).map(baseline -> new Verification(
                Measurement.of(baseline), Measurement.of(c.measured_recommended()), c.runs(), c.noise_seconds())));
    }

    /** The most important first. */
    public List<Advice> advice() { return read(c -> Read.list(c.advice_count(), c::advice, Advice::of)); }

    /** What the predicted times include for each read. */
    public double readLatencySeconds() { return read(c -> c.read_latency_seconds()); }

    public double writeLatencySeconds() { return read(c -> c.write_latency_seconds()); }

    /** The size of the chunks that the program touched, each once. */
    public long chunkBytes() { return read(c -> c.chunk_bytes()); }

    /** How the program uses HDF5: "c", "h5py", "netcdf", "fortran", "java" or "tool". */
    public String caller() { return read(c -> Read.text(c.caller())); }

    /** The ranks of an MPI job that left no recording. */
    public List<Integer> missingRanks() { return read(c -> Read.ints(c.missing_rank_count(), c.missing_ranks())); }

    public SelfCheck selfCheck() { return read(c -> SelfCheck.values()[c.self_check()]); }

    /** The facts that its advice came from. */
    public void assertFacts(Facts facts) {
        Call.run(call -> proftune_facts_assert_tuning(call.change(facts), call.use(this)));
    }

    /** Writes one HTML page, whole or not at all. */
    public void report(Path path) {
        Call.run(call -> proftune_tuning_report(call.use(this), call.path(path)));
    }

    @Override
    public String render(Form form, int width) {
        return Call.string((call, text) -> proftune_tuning_render(call.use(this), form.ordinal(), width, text));
    }
}
