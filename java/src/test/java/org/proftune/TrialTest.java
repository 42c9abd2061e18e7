package org.proftune;

import static org.junit.jupiter.api.Assertions.*;

import java.nio.DoubleBuffer;
import java.nio.IntBuffer;
import java.nio.ReadOnlyBufferException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TrialTest {
    @Test
    void givesBackWhatWasPut() {
        try (Trial trial = Samples.ramp(4, 10); TrialBuilder copy = new TrialBuilder(trial)) {
            assertEquals(List.of(0, 1, 2, 3), trial.getThreads());
            assertEquals(ThreadId.rank(3), trial.threadIds().get(3));
            assertEquals(List.of("wait", "work"), trial.getEvents());
            assertEquals(Map.of(0, "work", 1, "wait"), trial.getEventMap());
            assertEquals(Set.of("USER", "HOT"), Set.copyOf(trial.events().get(1).groups()));
            assertEquals(List.of(30.0, 970.0, 2.0), List.of(
                    trial.getExclusive(2, "work", "TIME"), trial.getInclusive(2, "wait", null),
                    trial.getCalls(0, "work")));
            assertEquals(List.of(List.of(), List.of("size")), List.of(trial.getUserEvents(0), trial.getUserEvents(1)));
            assertEquals(List.of(1.0, 3.0, 2.0, 10.0), List.of(trial.getUsereventMin(1, "size"),
                    trial.getUsereventMax(1, "size"), trial.getUsereventMean(1, "size"),
                    trial.getUsereventSumsqr(1, "size")));
            assertEquals("{work=100.0, wait=3900.0}", trial.getSortedByValue("TIME", ValueType.EXCLUSIVE, true)
                    .toString());
            assertEquals("wait 990.0 TIME null 9", trial.getMainEvent() + " " + trial.getMainInclusive() + " "
                    + trial.getTimeMetric() + " " + trial.getFPMetric() + " " + trial.getTypes().size());
            assertEquals(List.of(Map.of("code", "ramp"), Map.of("host", "nœud 2")),
                    List.of(trial.metadata(), trial.metadata(2)));
            assertThrows(IndexOutOfBoundsException.class, () -> trial.metadata(4));
            Samples.assertFails(ProftuneException.Kind.ARGUMENT, "wörk", () -> trial.getCalls(0, "wörk"));
            assertThrows(IllegalArgumentException.class, () -> trial.getCalls(0, "work\0"));
            Trial changed = copy.setOriginalThreads(9).build();
            assertEquals("ramp 7 9",
                    changed.getName() + " " + changed.getTrialID() + " " + changed.getOriginalThreads());
            assertEquals("CALLS", ValueType.typeToString(2));
        }
    }

    @Test
    void aProgramIsSampledAndItsProfileWrittenForViewers(@TempDir Path folder) {
        Program program = new Program("awk", "BEGIN { while (i < 5000000) i++; exit 3 }");
        Program.ProfileOptions options = new Program.ProfileOptions().rate(1000).events("context-switches")
                .command(folder.resolve("unused")).stdoutToStderr(true).onProgress(progress -> true);
        assertEquals(3, program.recordProfile(folder.resolve("run"), options));
        try (Trial trial = Trial.open(folder.resolve("run")); Findings findings = trial.advise()) {
            assertEquals(List.of("TIME", "context-switches", "page-faults"), trial.getMetrics());
            assertTrue(findings.dataNeeded().command().startsWith("proftune profile record"));
            trial.write(folder.resolve("view"), Trial.Format.SPEEDSCOPE, "TIME");
            trial.write(folder.resolve("copy"), Trial.Format.PPROF);
            try (Trial copy = Trial.open(folder.resolve("copy"))) {
                assertEquals(trial.getEvents(), copy.getEvents());
            }
        }
    }

    @Test
    void anyPathWorksInTheCLocale(@TempDir Path folder) throws Exception {
        assertEquals("C", System.getenv("LC_ALL"));
        try (Trial trial = Samples.ramp(4, 10)) {
            trial.write(folder.resolve(Proftune.path("é + 50%")), Trial.Format.TAU);
        }
        Samples.shell(folder, "test -f \"$(printf '\\303\\251') + 50%/profile.3.0.0\"");
        try (Trial named = Trial.open(folder + "/é + 50%/"); Stream<Path> listed = Files.list(folder)) {
            assertEquals("é + 50%", named.getName());
            Trial first = Trial.openAll(listed.findFirst().orElseThrow(), new OpenOptions().salvage(true)).get(0);
            assertEquals(40, first.getExclusive(3, "work", null));
        }
        Samples.assertFails(ProftuneException.Kind.IO, "../absent/ü", () -> Trial.open("../absent/ü"));
    }

    @Test
    void aThreadsIndexIsTheSameInPutAndGet() {
        TrialBuilder builder = new TrialBuilder().putCalls(1, "f", 10);
        assertThrows(IllegalStateException.class, builder::build);
        Trial threaded = new TrialBuilder()
                .putDataPoint(new ThreadId(4, 0, 0), "f", null, ValueType.CALLS, 1)
                .putDataPoint(new ThreadId(4, 0, 1), "f", null, ValueType.CALLS, 2).build();
        Trial changed = new TrialBuilder(threaded).putCalls(1, "f", 20).putCalls(2, "f", 30).build();
        assertEquals(List.of(1.0, 20.0, 30.0),
                changed.getThreads().stream().map(i -> changed.getCalls(i, "f")).toList());
    }

    @Test
    void selectsAndDerives() {
        Trial part = Samples.ramp(4, 10)
                .select(new Filter().events("w*").exclude("wait").exclude("none").threads("1-2"));
        assertEquals(List.of("work"), part.getEvents());
        Trial derived = part.derive("TIME / calls");
        Column column = derived.column("work", derived.getMetrics().get(0), ValueType.EXCLUSIVE);
        assertEquals(new Column(IntBuffer.wrap(new int[] {0, 1}), DoubleBuffer.wrap(new double[] {10, 15})), column);
        assertThrows(ReadOnlyBufferException.class, () -> column.values().put(0, 1));
    }

    @Test
    void statisticsAndCorrelationsMatchTheirClosedForms() {
        try (Trial trial = Samples.ramp(5, 10);
                Summary summary = trial.summarize(new Summary.Options().metric("TIME").top(1));
                Statistics statistics = trial.statistics("TIME", ValueType.EXCLUSIVE,
                        new Statistics.Options().order(Statistics.Order.NAME).population(true).quantiles(0.5));
                Correlations correlations = trial.correlate(new Correlations.Options().metrics("TIME").top(-1)
                        .types(ValueType.EXCLUSIVE).baseline(new Series("work", null, ValueType.EXCLUSIVE)))) {
            assertEquals(List.of(5000.0, 4850.0), List.of(summary.total(), summary.top().get(0).exclusiveSum()));
            Statistics.Row work = statistics.events().get(1);
            assertArrayEquals(new double[] {5, 150, 30, 200, 10, 0, 50, 4, 20, 30},
                    new double[] {work.threads(), work.total(), work.mean(), work.variance(), work.min(),
                        work.minThread(), work.max(), work.maxThread(), work.imbalance(), work.quantiles().get(0)},
                    1e-9);
            CorrelationResult pair = correlations.pairs().get(0);
            assertEquals("work wait", pair.getBaselineEvent() + " " + pair.getComparisonEvent());
            assertArrayEquals(new double[] {-1, -1, 1000},
                    new double[] {pair.getCorrelation(), pair.getSlope(), pair.getIntercept()}, 1e-9);
            for (Renderable result : List.of(summary, statistics, correlations)) {
                Samples.assertHas(result.render(Renderable.Form.CSV), "wait");
            }
        }
    }

    @Test
    void comparesAndScales() {
        try (Comparison slower = Comparison.of(List.of(Samples.ramp(4, 10)), List.of(Samples.ramp(4, 12)),
                        new Comparison.Options().failAbove(0.1).rules(new Rules()));
                Scaling ideal = Scaling.of(List.of(Samples.ramp(2, 40), Samples.ramp(4, 20), Samples.ramp(8, 10)),
                        new Scaling.Options().target(64))) {
            assertTrue(slower.failed());
            assertEquals(List.of(975.0, 1170.0),
                    List.of(slower.events().get(0).before(), slower.events().get(0).after()));
            assertEquals(new Scaling.Point(8, 1, 1000, 4, 1, 16, 4), ideal.points().get(2));
            assertTrue(ideal.events().stream().allMatch(growth -> growth.fit().isPresent()));
        }
    }
}
