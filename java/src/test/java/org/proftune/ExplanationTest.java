package org.proftune;

import static org.junit.jupiter.api.Assertions.*;
import static org.proftune.Samples.assertFails;
import static org.proftune.Samples.assertHas;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The counts follow from {@code c_tests/reopened_rows.c}. */
class ExplanationTest {
    private static final long READS = 60, ROW = 4096, CHUNK = 128 * ROW;

    @TempDir
    static Path folder;

    @BeforeAll
    static void compile() throws Exception {
        Samples.shell(folder, "cc -g -o rows '" + Samples.ROOT + "/c_tests/reopened_rows.c' "
                + "$(pkg-config --cflags --libs hdf5-serial || pkg-config --cflags --libs hdf5)");
    }

    private static Program endingWith(int status) {
        return new Program("sh", "-c", "cd \"$0\" && ./rows grid.h5 && exit " + status, folder.toString());
    }

    private static void assertCounts(Explanation explanation) {
        Explanation.DatasetCost grid = explanation.datasets().get(0);
        Explanation.SiteCost site = explanation.sites().get(0);
        Explanation.FileCost file = explanation.files().get(0);
        assertTrue(site.location().endsWith("reopened_rows.c:1000"), site.location());
        assertEquals(new Explanation.SiteCost(grid.location(), "H5Dread", READS, site.seconds()), site);
        assertEquals(List.of(new Explanation.FileCost("grid.h5", READS + 1, file.seconds())), explanation.files());
        assertEquals(new Explanation.DatasetCost("grid.h5", "/grid", READS + 1, READS, 1, 2 * CHUNK + READS * ROW,
                (2 + READS) * CHUNK, grid.time().inHdf5(), grid.time(), site.location(), List.of(256L, 1024L),
                "chunked", List.of(128L, 1024L), "H5T_IEEE_F32LE", List.of("shuffle", "deflate 1")), grid);
    }

    @Test
    void saysWhatWasAccelerated() {
        try (Settings settings = new Settings()) {
            settings.set("accelerate", "true");
            try (Explanation explanation = endingWith(0).explain(new Explanation.Options().settings(settings))) {
                assertTrue(explanation.acceleration().stream().allMatch(share -> share.isAccelerated()));
                assertEquals((2 + READS) * CHUNK, explanation.acceleration().stream().mapToLong(s -> s.bytes()).sum());
                assertEquals(0, explanation.acceleratorGain());
            }
        }
    }

    @Test
    void explainsAProgramThatFails() throws Exception {
        try (Explanation explanation = endingWith(3).explain(); Facts facts = new Facts()) {
            assertCounts(explanation);
            assertEquals(OptionalInt.of(3), explanation.exitStatus());
            assertHas(explanation.warnings().get(0), "status 3");
            TimeSplit time = explanation.time().orElseThrow();
            assertEquals(explanation.wallSeconds(), time.total(), 1e-6);
            assertTrue(0 < time.storage() && 0 < time.codec());
            assertEquals(time.codec(), explanation.timeline().stream().mapToDouble(s -> s.time().codec()).sum(), 1e-3);
            Explanation.MemoryUse memory = explanation.memory();
            Explanation.ProcessCost process = explanation.processes().get(0);
            assertTrue(CHUNK <= memory.chunkCaches() && memory.inHdf5() <= memory.peak());
            assertEquals(new Explanation.ProcessCost(
                    OptionalInt.empty(), process.host(), "rows", process.time(), memory.peak()), process);

            assertTrue(explanation.advice().stream().anyMatch(advice -> advice.rule().equals("file_reopened")));
            explanation.assertFacts(facts);
            assertEquals(explanation.advice(), facts.advise().advice());
            assertHas(explanation.render(Renderable.Form.CSV), "\"/grid\",61,60,1,");
            explanation.report(folder.resolve("page.html"));
            assertHas(Files.readString(folder.resolve("page.html")), "reopened_rows.c:1000");
            try (Trial trial = explanation.trial()) {
                assertEquals(READS * ROW, trial.getExclusive(0, "H5Dread", "BYTES_WANTED"));
            }
        }
        assertFails(ProftuneException.Kind.PROGRAM, "absent", () -> new Program("absent").explain());
    }

    @Test
    void explainsARecordingOfCallsAlone() {
        assertEquals(0, endingWith(0).recordCalls(folder.resolve("calls"), new Program.Options()));
        try (Recording recording = Recording.open(folder.resolve("calls"));
                Explanation explanation = recording.explain()) {
            assertCounts(explanation);
            assertHas(assertThrows(ProftuneException.class, recording::tune).getMessage(), "only a call log");
            assertFails(ProftuneException.Kind.CANCELLED, "cancelled",
                    () -> recording.explain(new Explanation.Options().onProgress(progress -> false)));
        }
    }

    @Test
    void aTuningsExplanationOutlivesIt() {
        Optional<Explanation> kept;
        try (Tuning tuning = endingWith(0).tune(new Tuning.Options().noVerify(true))) {
            kept = tuning.explanation();
        }
        try (Explanation explanation = kept.orElseThrow()) {
            assertCounts(explanation);
        }
    }

    @Test
    void aRecordingWithNoCallLogSaysSo() {
        try (Recording recording = Recording.open(Samples.ROOT.resolve("examples/long_names.recording"));
                Explanation explanation = recording.explain(); Tuning tuning = recording.tune()) {
            assertEquals(Optional.empty(), explanation.time());
            assertEquals(Optional.empty(), tuning.explanation());
            assertEquals("names.h5", explanation.files().get(0).path());
            assertHas(explanation.warnings().get(0), "no call log");
            assertFails(ProftuneException.Kind.PROGRAM, "no call log", explanation::trial);
        }
    }
}
