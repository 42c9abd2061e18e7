package org.proftune;

import static org.junit.jupiter.api.Assertions.*;
import static org.proftune.Samples.assertFails;
import static org.proftune.Samples.assertHas;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The shapes follow from {@code c_tests/film.c}. */
class RepackingTest {
    @TempDir
    static Path folder;
    static Path film;

    @BeforeAll
    static void makeTheFilm() throws Exception {
        Samples.shell(folder, "cc -o film '" + Samples.ROOT + "/c_tests/film.c' "
                + "$(pkg-config --cflags --libs hdf5-serial || pkg-config --cflags --libs hdf5) && ./film make film.h5");
        film = folder.resolve("film.h5");
    }

    private static Program readingBy(String way) {
        return new Program(folder.resolve("film").toString(), way, film.toString());
    }

    @Test
    void provesALayoutForAProgram() throws Exception {
        Path out = folder.resolve("proved.h5");
        Repacking.Options options = new Repacking.Options().runs(3).budget(Duration.ofMinutes(5));
        try (Repacking repacking = readingBy("pixels").repack(film, out, options)) {
            assertEquals(Optional.empty(), repacking.whyNotWritten());
            assertEquals(Files.size(film), repacking.bytesBefore());
            assertEquals(OptionalLong.of(Files.size(out)), repacking.bytesAfter());
            Repacking.NewLayout layout = repacking.datasets().get(0);
            assertEquals(List.of(160L, 128L, 128L), layout.shape());
            assertEquals(List.of(1L, 128L, 128L), layout.oldChunk());
            assertEquals(List.of("shuffle", "deflate 1"), layout.oldFilters());
            assertHas(layout.filters().toString(), "deflate");
            assertTrue(layout.chunk().get(0) >= 40 && layout.slower().get(0).slowdown() > 10);
            assertEquals(Tuning.Verdict.FASTER, repacking.verified().orElseThrow().verdict());
            assertTrue(repacking.rewriteSeconds() > 0 && repacking.breakEvenRuns().isPresent());
            assertHas(repacking.render(Renderable.Form.TEXT), "H5Pset_chunk");
            repacking.report(folder.resolve("page.html"));
            assertHas(Files.readString(folder.resolve("page.html")), "/film");
        }
        assertFails(ProftuneException.Kind.IO, "exists", () -> readingBy("pixels").repack(film, out, options));
    }

    @Test
    void predictsForARecordingAndGrowsOnlyOnRequest() {
        Path out = folder.resolve("larger.h5");
        assertEquals(0, readingBy("frames").recordCalls(folder.resolve("calls"), new Program.Options()));
        try (Recording recording = Recording.open(folder.resolve("calls"))) {
            Repacking.Options options = new Repacking.Options().recordings(List.of(recording));
            try (Repacking repacking = Repacking.of(film, out, options)) {
                assertHas(repacking.whyNotWritten().orElseThrow(), "only a file about");
                assertEquals(OptionalLong.empty(), repacking.bytesAfter());
            }
            try (Repacking repacking = Repacking.of(film, out, options.maxSizeRatio(9))) {
                assertEquals(List.of(), repacking.datasets().get(0).filters());
                assertEquals(Optional.empty(), repacking.verified());
                assertTrue(repacking.predictedSpeedup() > 1 && repacking.warnings().isEmpty());
            }
        }
    }
}
