package org.proftune;

import static org.proftune.c.proftune.*;

import java.util.List;
import java.util.OptionalInt;
import java.util.function.ToIntBiFunction;
import org.proftune.c.proftune;
import org.proftune.c.proftune_cache_counts;
import org.proftune.c.proftune_cache_sample;
import org.proftune.c.proftune_dataset_replay;
import org.proftune.c.proftune_file_replay;
import org.proftune.c.proftune_replay;
import org.proftune.c.proftune_replay_options;
import org.proftune.c.proftune_replay_result;

/** A recording, replayed under one configuration. */
public final class Replay extends NativeResult<proftune_replay, proftune_replay_result> implements Renderable {
    public static final class Options extends NativeOptions<proftune_replay_options, Options> {
        public Options() {
            super(proftune_replay_options::new);
        }

        /** Laid over the program's own configuration. */
        public Options settings(Settings settings) { return set((call, c) -> c.settings(call.use(settings))); }

        public Options onProgress(Progress.Listener listener) { return listen(listener); }

        proftune_replay_options watched(Call call) {
            return struct(call).on_progress(call.watch(listener));
        }
    }

    /** A cache's work for one type of entry, or with type -1 for all. A reload is a miss on an entry held before. */
    public record Counts(int entryType, String entryTypeName, long misses, long reloads, long bytesRead, long writes,
            long bytesWritten, long peakSize) {
        static Counts of(proftune_cache_counts c) {
            return new Counts(c.entry_type(), Read.text(c.entry_type_name()), c.misses(), c.reloads(), c.bytes_read(),
                    c.writes(), c.bytes_written(), c.peak_size());
        }
    }

    /** A cache at one moment. The counts run from the file's opening. */
    public record Sample(long accesses, long misses, long writes, long bytesRead, long maxSize, long curSize) {
        static Sample of(proftune_cache_sample c) {
            return new Sample(c.accesses(), c.misses(), c.writes(), c.bytes_read(), c.max_size(), c.cur_size());
        }
    }

    /** As {@code H5Fget_mdc_size} and {@code H5Fget_mdc_hit_rate} give it. */
    public record State(long maxSize, long curSize, long entries, double hitRate) {}

    /** What one file's cache did between its opening and its close. */
    public record File(String path, OptionalInt rank, long accesses, Counts total, List<Counts> byType,
            List<Sample> timeline, State finalState, SelfCheck selfCheck) {
        static File of(proftune_file_replay c) {
            return new File(Read.text(c.path()), Read.known(c.rank()), c.accesses(), Counts.of(c.total()),
                    Read.list(c.type_count(), c::by_type, Counts::of),
                    Read.list(c.sample_count(), index -> Sample.of(c.timeline().getPointer(index))),
                    new State(c.final_max_size(), c.final_cur_size(), c.final_entries(), c.final_hit_rate()),
                    SelfCheck.values()[c.self_check()]);
        }
    }

    /** What one dataset's chunk cache did. {@code chunk} has a chunk's lengths. */
    public record Dataset(String path, String name, OptionalInt rank, List<Long> chunk, boolean isFiltered,
            long bytesWanted, ChunkCounts counts) {
        static Dataset of(proftune_dataset_replay c) {
            return new Dataset(Read.text(c.path()), Read.text(c.name()), Read.known(c.rank()),
                    Read.list(c.dimension_count(), index -> c.chunk().get(index)), c.is_filtered(), c.bytes_wanted(),
                    ChunkCounts.of(c.counts()));
        }
    }

    Replay(ToIntBiFunction<Call, proftune_replay> make) {
        super(Call.make(new proftune_replay(), make), proftune::proftune_replay_free, proftune::proftune_replay_get,
                proftune_replay_result::new);
    }

    /** In order of closing. */
    public List<File> files() { return read(c -> Read.list(c.file_count(), c::files, File::of)); }

    public List<Dataset> datasets() { return read(c -> Read.list(c.dataset_count(), c::datasets, Dataset::of)); }

    /** The lines of HDF5's trace that the recording stands for. */
    public long events() { return read(c -> c.events()); }

    /** The estimated peak memory of one process's caches. */
    public long residentBytes() { return read(c -> c.resident_bytes()); }

    /** The ranks of an MPI job that left no recording. */
    public List<Integer> missingRanks() { return read(c -> Read.ints(c.missing_rank_count(), c.missing_ranks())); }

    /** A "cache_replay" for each file. */
    public void assertFacts(Facts facts) {
        Call.run(call -> proftune_facts_assert_replay(call.change(facts), call.use(this)));
    }

    @Override
    public String render(Form form, int width) {
        return Call.string((call, text) -> proftune_replay_render(call.use(this), form.ordinal(), width, text));
    }
}
