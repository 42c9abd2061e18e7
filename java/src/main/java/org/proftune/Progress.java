package org.proftune;

import java.util.Optional;
import org.proftune.c.proftune_progress;

/**
 * One report from a long call.
 *
 * @param processId the process that is running now, or 0
 * @param total the steps in this stage, or 0 if that is not known
 * @param notice a sentence that the user should see
 */
public record Progress(Stage stage, int processId, long done, long total, Optional<String> notice) {
    public enum Stage { RUNNING, REPLAYING, SEARCHING, PROVING, READING, ANALYSING, REWRITING, VERIFYING }

    /** Called on the calling thread, several times a second. What it throws cancels the call and is thrown from it. */
    @FunctionalInterface
    public interface Listener {
        /** False cancels the call, as interrupting the thread does. */
        boolean goesOn(Progress progress);
    }

    static Progress of(proftune_progress c) {
        return new Progress(Stage.values()[c.stage()], c.process_id(), c.done(), c.total(), Read.optional(c.notice()));
    }
}
