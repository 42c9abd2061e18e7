package org.proftune;

import static org.proftune.c.proftune.*;

import java.nio.file.Path;
import java.util.List;
import java.util.function.ToIntBiFunction;
import org.bytedeco.javacpp.IntPointer;
import org.bytedeco.javacpp.Pointer;
import org.bytedeco.javacpp.PointerPointer;
import org.proftune.c.proftune_explanation;
import org.proftune.c.proftune_flow;
import org.proftune.c.proftune_profile_record_options;
import org.proftune.c.proftune_run_options;
import org.proftune.c.proftune_tuning;

/** A command to run, as for {@code ProcessBuilder}. An exit status is as a shell gives it. */
public final class Program {
    /** How to run it. */
    public static final class Options extends NativeOptions<proftune_run_options, Options> {
        public Options() {
            super(proftune_run_options::new);
        }

        /** Applied to every HDF5 file that it opens. */
        public Options settings(Settings settings) { return set((call, c) -> c.settings(call.use(settings))); }

        public Options stdoutToStderr(boolean sends) { return set((call, c) -> c.stdout_to_stderr(flag(sends))); }

        public Options onProgress(Progress.Listener listener) { return listen(listener); }

        proftune_run_options watched(Call call) {
            return struct(call).on_progress(call.watch(listener));
        }
    }

    /** How to sample it. */
    public static final class ProfileOptions extends NativeOptions<proftune_profile_record_options, ProfileOptions> {
        public ProfileOptions() {
            super(proftune_profile_record_options::new);
        }

        /** The samples in each second that a thread runs. */
        public ProfileOptions rate(int hertz) { return set((call, c) -> c.rate(hertz)); }

        /** perf's names of the counters to sample. */
        public ProfileOptions events(String... names) {
            List<String> copy = List.of(names);
            return set((call, c) -> call.setTexts(c, "events", copy));
        }

        /** The proftune command, which mpirun or srun is made to start for each rank. By default it is found in PATH. */
        public ProfileOptions command(Path path) { return set((call, c) -> c.command(call.path(path))); }

        public ProfileOptions stdoutToStderr(boolean sends) { return set((call, c) -> c.stdout_to_stderr(flag(sends))); }

        public ProfileOptions onProgress(Progress.Listener listener) { return listen(listener); }

        proftune_profile_record_options watched(Call call) {
            return struct(call).on_progress(call.watch(listener));
        }
    }

    /** A traced run. Close its profile. */
    public record Traced(int exitStatus, FlowProfile profile) {}

    private final List<String> command;

    public Program(List<String> command) {
        this.command = List.copyOf(command);
    }

    public Program(String... command) {
        this(List.of(command));
    }

    /** Runs it with the options' settings applied. It throws, as does recording, if no HDF5 file is opened. */
    public int run(Options options) {
        return status((call, status) -> proftune_run(call.texts(command), options.watched(call), status));
    }

    /** Records its calls and its caches in a folder, for {@link Recording#open}. */
    public int record(Path folder, Options options) {
        return status((call, status) ->
                proftune_record(call.texts(command), call.path(folder), options.watched(call), status));
    }

    /** Records without the trace of the caches. That is light enough for any run, and can be explained. */
    public int recordCalls(Path folder, Options options) {
        return status((call, status) ->
                proftune_record_calls(call.texts(command), call.path(folder), options.watched(call), status));
    }

    /** Samples it with Linux perf into a new folder, for {@link Trial#open}. */
    public int recordProfile(Path folder, ProfileOptions options) {
        return status((call, status) ->
                proftune_profile_record(call.texts(command), call.path(folder), options.watched(call), status));
    }

    /** Runs it once, and says where its time goes and why. If it fails or is killed, it is explained up to its end. */
    public Explanation explain(Explanation.Options options) {
        return new Explanation(Call.makeListed(proftune_explanation::new,
                (call, made) -> proftune_explain(call.texts(command), options.watched(call), made)));
    }

    public Explanation explain() {
        return explain(new Explanation.Options());
    }

    /** Records it, searches for the best settings, and proves them by running it again. */
    public Tuning tune(Tuning.Options options) {
        return new Tuning(Call.makeListed(
                proftune_tuning::new, (call, made) -> proftune_tune(call.texts(command), options.watched(call), made)));
    }

    public Tuning tune() {
        return tune(new Tuning.Options());
    }

    /** Writes a copy of a file in the layout that suits it, if it runs faster on that. The original is only read. */
    public Repacking repack(Path file, Path out, Repacking.Options options) {
        return Repacking.of(file, out, command, options);
    }

    public Repacking repack(Path file, Path out) {
        return repack(file, out, new Repacking.Options());
    }

    /** Runs a build that was made with {@link FlowProfile#compileFlags}. */
    public Traced trace(Options options) {
        return Call.get(call -> {
            IntPointer status = call.ints(0);
            PointerPointer<Pointer> made = call.list(List.of());
            call.check(proftune_flow_record(call.texts(command), null, options.watched(call), status, made));
            return new Traced(status.get(), new FlowProfile(new proftune_flow(made.get())));
        });
    }

    private static int status(ToIntBiFunction<Call, IntPointer> body) {
        return Call.get(call -> {
            IntPointer status = call.ints(0);
            call.check(body.applyAsInt(call, status));
            return status.get();
        });
    }
}
