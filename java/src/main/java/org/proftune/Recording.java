package org.proftune;

import static org.proftune.c.proftune.*;

import java.nio.file.Path;
import java.util.function.ToIntBiFunction;
import org.proftune.c.proftune;
import org.proftune.c.proftune_explanation;
import org.proftune.c.proftune_recording;
import org.proftune.c.proftune_tuning;

/** A program's calls to HDF5, and what it asked of its caches. Its files must stay while it is in use. */
public final class Recording extends NativeObject<proftune_recording> {
    private Recording(ToIntBiFunction<Call, proftune_recording> make) {
        super(Call.make(new proftune_recording(), make), proftune::proftune_recording_free);
    }

    /** Opens a folder made by {@link Program#record}, or a text trace written by HDF5. */
    public static Recording open(Path path) {
        return new Recording((call, made) -> proftune_recording_open(call.path(path), made));
    }

    public static Recording open(String path) {
        return open(Proftune.path(path));
    }

    /** Says where the run's time went, and why. Without a call log it gives what the cache trace shows. */
    public Explanation explain() {
        return explain(new Explanation.Options());
    }

    public Explanation explain(Explanation.Options options) {
        return new Explanation(Call.make(new proftune_explanation(),
                (call, made) -> proftune_recording_explain(call.use(this), options.watched(call), made)));
    }

    /** Replays it in the model, under the configuration that was recorded. */
    public Replay replay() {
        return replay(new Replay.Options());
    }

    public Replay replay(Replay.Options options) {
        return new Replay((call, made) -> proftune_recording_replay(call.use(this), options.watched(call), made));
    }

    /** Searches for the best settings. The result is the model's prediction. */
    public Tuning tune() {
        return tune(new Tuning.Options());
    }

    public Tuning tune(Tuning.Options options) {
        return new Tuning(Call.make(new proftune_tuning(),
                (call, made) -> proftune_recording_tune(call.use(this), options.watched(call), made)));
    }
}
