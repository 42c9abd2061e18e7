package org.proftune;

import static org.junit.jupiter.api.Assertions.*;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TimersTest {
    @Test
    void theGlobalTimersHaveGroupsAndOutliveTheirHandle() {
        try (Timers timers = Timers.global()) {
            timers.setMetadata("cells", "8");
            timers.timer("halo").setGroup("MPI");
            Timer.Scope scope = timers.timer("halo").scope();
            timers.timer("inner").start();
            Samples.assertFails(ProftuneException.Kind.ORDER, "inner", scope::close);
        }
        try (Timers timers = Timers.global()) {
            assertFalse(timers.timer("halo").read().isRunning());
            assertTrue(timers.trial().advise().overview().orElseThrow().communication() > 0);
        }
    }

    @Test
    void timesAndAverages(@TempDir Path folder) {
        try (Timers timers = Timers.withCpuTime("app")) {
            Timer outer = timers.timer("résoudre"), inner = timers.timer("inner");
            Average sizes = outer.average("size");
            long start = System.nanoTime();
            outer.time(() -> IntStream.rangeClosed(1, 3).forEach(size -> inner.time(() -> sizes.add(size))));
            double seconds = (System.nanoTime() - start) / 1e9;
            Timer.Reading reading = outer.read();
            assertEquals(reading.inclusiveSeconds(), reading.exclusiveSeconds() + inner.read().inclusiveSeconds(),
                    1e-8);
            assertTrue(reading.inclusiveSeconds() <= seconds * 1.01 && reading.inclusiveCpuSeconds() > 0);
            assertEquals(new Average.Reading(3, 2, 1, 3, 1), sizes.read());
            assertEquals(2, sizes.quantile(0.5));
            Samples.assertFails(ProftuneException.Kind.ORDER, "inner", inner::stop);
            Samples.assertHas(timers.format(), "résoudre");
            timers.write(folder);
            assertEquals(List.of(3.0, 3.0), List.of(timers.trial().getCalls(0, "inner"), Trial.open(folder)
                    .getCalls(0, "inner")));
            timers.overall().reset();
            assertEquals(List.of(0L, 0L), List.of(inner.read().calls(), sizes.read().count()));
        }
    }
}
