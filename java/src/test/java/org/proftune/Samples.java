package org.proftune;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.*;

import java.nio.file.Path;

/** Inputs whose figures follow from their making. */
final class Samples {
    static final Path ROOT = Path.of(System.getProperty("proftune.root"));
    static final Path HEAT = ROOT.resolve("examples/heat.profile");

    private Samples() {}

    /** On rank r, "work" takes scale * (r + 1) and "wait" the rest of 100 * scale. */
    static Trial ramp(int ranks, double scale) {
        try (TrialBuilder builder = new TrialBuilder().setName("ramp").setTrialID(7).addEvent("work", "USER", "HOT")) {
            for (int rank = 0; rank < ranks; rank++) {
                double work = scale * (rank + 1);
                builder.putExclusive(rank, "work", "TIME", work).putInclusive(rank, "work", "TIME", work);
                builder.putExclusive(rank, "wait", "TIME", 100 * scale - work);
                builder.putInclusive(rank, "wait", "TIME", 100 * scale - work);
                builder.putCalls(rank, "work", 2).putSubroutines(rank, "work", 0).putCalls(rank, "wait", 1);
                builder.putMetadata(ThreadId.rank(rank), "host", "nœud " + rank);
            }
            builder.putUsereventNumevents(1, "size", 2).putUsereventMin(1, "size", 1).putUsereventMax(1, "size", 3);
            builder.putUsereventMean(1, "size", 2).putUsereventSumsqr(1, "size", 10);
            return builder.putMetadata(null, "code", "ramp").build();
        }
    }

    static void shell(Path folder, String command) throws Exception {
        Process shell = new ProcessBuilder("sh", "-ec", command).directory(folder.toFile()).redirectErrorStream(true)
                .start();
        String printed = new String(shell.getInputStream().readAllBytes(), UTF_8);
        assertEquals(0, shell.waitFor(), printed);
    }

    static void assertFails(ProftuneException.Kind kind, String words, Runnable call) {
        ProftuneException failure = assertThrows(ProftuneException.class, call::run);
        assertEquals(kind, failure.kind());
        assertHas(failure.getMessage(), words);
    }

    static void assertHas(String text, String words) {
        assertTrue(text.contains(words), text);
    }
}
