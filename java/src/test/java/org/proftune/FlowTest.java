package org.proftune;

import static org.junit.jupiter.api.Assertions.*;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FlowTest {
    @Test
    void buildsStoresAndApplies(@TempDir Path folder) {
        List<Graph.Edge> edges = List.of(new Graph.Edge(0, 1), new Graph.Edge(1, 2), new Graph.Edge(2, 1),
                new Graph.Edge(1, 3));
        try (ProfileInfo sum = new ProfileInfo("sum", 4, edges); FlowProfile flow = new FlowProfile()) {
            sum.setSource("sum.c", 5);
            sum.setBlock(1, new int[] {7}, 2, false);
            sum.addEdgeCounts(Map.of(0, 2L, 1, 5_000_000_000L));
            sum.setLoopSize(0, 9, 4);
            sum.addTrips(0, 65, 2);
            long path = sum.pathNumber(0, 1, 2);
            sum.addPath(path, 2, false);
            flow.add(sum);
            flow.write(folder.resolve("sum.flow"));
            flow.merge(FlowProfile.open(folder.resolve("sum.flow")));
            ProfileInfo twice = flow.find("sum", null, sum.hash()).orElseThrow();
            assertArrayEquals(new long[] {4, 10_000_000_004L, 10_000_000_000L, 4}, twice.blockArray());
            assertArrayEquals(new long[] {4, 10_000_000_000L, 10_000_000_000L, 4}, twice.edgeArray());
            assertEquals(Map.of(path, 4L), twice.pathMap());
            assertEquals(List.of(1, 9, 4, 4L), List.of(
                    twice.numLoops(), twice.icArray()[0], twice.ucArray()[0], twice.loopHistMap().get(0)[65]));
            assertEquals(new Graph.Route(List.of(0, 1, 2), List.of(0, 1, 2), List.of(7)), twice.path(path));
            assertEquals(edges, twice.graph().edges());
            Samples.assertHas(twice.toString(), "instructions 9, unroll 4");
            Samples.assertHas(twice.toDot(), "2 -> 1");
            assertEquals(Optional.empty(), flow.find("other", null, 0));
            Samples.assertFails(ProftuneException.Kind.STALE, "sum", () -> flow.find("sum", null, 1));
            Samples.assertFails(ProftuneException.Kind.ARGUMENT, "function", () -> flow.function(-1));
        }
    }

    @Test
    void tracesARealProgram(@TempDir Path folder) throws Exception {
        Files.writeString(folder.resolve("a.c"), "volatile int n = 12;\nint main(void) {\nwhile (n) n--;\nreturn 3; }");
        Samples.shell(folder, "cc " + FlowProfile.compileFlags().strip() + " a.c " + FlowProfile.linkFlags().strip());
        Program.Traced traced = new Program(folder + "/a.out").trace(new Program.Options());
        assertEquals(3, traced.exitStatus());
        assertEquals(12, traced.profile().function(0).graph().loops().get(0).iterations());
    }
}
