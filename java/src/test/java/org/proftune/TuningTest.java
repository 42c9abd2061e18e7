package org.proftune;

import static org.junit.jupiter.api.Assertions.*;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TuningTest {
    @Test
    void tunesARealProgram(@TempDir Path folder) throws Exception {
        Samples.shell(folder, "cc -O2 -DEIGHTHS=1 '" + Samples.ROOT + "/workloads/vlen_strings.c' "
                + "$(pkg-config --cflags --libs hdf5-serial || pkg-config --cflags --libs hdf5); ./a.out make data.h5");
        Program program = new Program("sh", "-c", "cd \"$0\" && ./a.out run data.h5 >/dev/null", folder.toString());
        assertEquals(0, program.record(folder.resolve("recorded"), new Program.Options()));
        List<String> notices = new ArrayList<>();
        Tuning.Options options = new Tuning.Options().runs(2).readLatency(Duration.ofMillis(1)).onProgress(progress -> {
            progress.notice().ifPresent(notices::add);
            return true;
        });
        Settings settings;
        try (Tuning tuning = program.tune(options)) {
            Tuning.Verification real = tuning.verified().orElseThrow();
            assertTrue(tuning.recommendsChange() && real.recommended().reads() < real.baseline().reads());
            assertEquals(real.baseline().reads(), tuning.baseline().reads(), real.baseline().reads() / 100.0);
            assertEquals(Tuning.Verdict.FASTER, tuning.verdict());
            assertTrue(1 < tuning.speedup().low() && tuning.speedup().low() <= tuning.speedup().high());
            assertEquals(real.recommended(), tuning.candidate().orElseThrow().measured());
            assertTrue(!notices.isEmpty() && !tuning.advice().isEmpty() && !tuning.frontier().isEmpty());
            settings = tuning.recommended().settings();
        }
        settings.write(folder.resolve("cache.toml"));
        assertEquals(0, program.run(new Program.Options().settings(Settings.open(folder.resolve("cache.toml")))));
        try (Recording recording = Recording.open(folder.resolve("recorded"))) {
            Replay.File before = recording.replay().files().get(0);
            Replay.File after = recording.replay(new Replay.Options().settings(settings)).files().get(0);
            assertEquals(SelfCheck.EXACT, before.selfCheck());
            assertEquals(before.total().misses(), before.byType().stream().mapToLong(Replay.Counts::misses).sum());
            assertTrue(after.total().misses() < before.total().misses());
        }
        Samples.assertFails(ProftuneException.Kind.PROGRAM, "absent", () -> new Program("absent").tune());
    }
}
