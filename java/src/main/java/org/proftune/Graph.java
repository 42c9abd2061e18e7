package org.proftune;

import static org.proftune.c.proftune.*;

import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.bytedeco.javacpp.LongPointer;
import org.proftune.c.proftune_flow_block;
import org.proftune.c.proftune_flow_edge;
import org.proftune.c.proftune_flow_function_result;
import org.proftune.c.proftune_flow_loop;
import org.proftune.c.proftune_flow_path_result;
import org.proftune.c.proftune_flow_region;

/**
 * A function's control-flow graph. Blocks, edges and loops are named by their indexes, and block 0 is the entry.
 *
 * @param loops each before those inside it
 * @param irreducibleRegions the blocks of each cycle that can be entered at several of them
 * @param edgesToCount a smallest set of edges whose counts give all the others
 * @param cutEdges those that end a path
 * @param possiblePaths paths are numbered from 0 up to this
 */
public record Graph(List<Block> blocks, List<Edge> edges, List<Loop> loops, List<List<Integer>> irreducibleRegions,
        List<Integer> edgesToCount, List<Integer> cutEdges, long possiblePaths) {
    public record Edge(int from, int to) {}

    /** Its branch's line comes last. */
    public record Block(List<Integer> lines, OptionalInt instructions, OptionalInt dominator,
            Optional<Boolean> hasCall) {
        static Block of(proftune_flow_block c) {
            return new Block(Read.ints(c.line_count(), c.lines()), Read.known(c.instructions()),
                    Read.known(c.dominator()), c.has_call() < 0 ? Optional.empty() : Optional.of(c.has_call() == 1));
        }
    }

    /**
     * A natural loop. A trip is an execution of its header, and an iteration is a trip that got past the test at its
     * top. A histogram is empty if it was not counted. Counts up to 64 have a slot each; slot 65 is 65 to 128,
     * and so on.
     */
    public record Loop(int header, OptionalInt parent, List<Integer> blocks, List<Integer> exits, int line,
            long entries, long trips, long iterations, List<Long> tripHistogram, List<Long> iterationHistogram,
            OptionalInt instructions, OptionalInt unroll) {
        static Loop of(proftune_flow_loop c) {
            return new Loop((int) c.header(), Read.known(c.parent()), Read.indexes(c.block_count(), c.blocks()),
                    Read.indexes(c.exit_count(), c.exits()), c.line(), c.entries(), c.trips(), c.iterations(),
                    slots(c.trip_histogram()), slots(c.iteration_histogram()), Read.known(c.instructions()),
                    Read.known(c.unroll()));
        }

        private static List<Long> slots(LongPointer histogram) {
            return Read.list(histogram == null ? 0 : PROFTUNE_FLOW_SLOTS, slot -> histogram.get(slot));
        }
    }

    /** One path. Its edges include the cut edge that ends it, and its blocks leave out the block after that. */
    public record Route(List<Integer> edges, List<Integer> blocks, List<Integer> lines) {
        static Route of(proftune_flow_path_result c) {
            return new Route(Read.indexes(c.edge_count(), c.edges()), Read.indexes(c.block_count(), c.blocks()),
                    Read.ints(c.line_count(), c.lines()));
        }
    }

    static Graph of(proftune_flow_function_result c) {
        return new Graph(
                Read.list(c.block_count(), c::blocks, Block::of),
                Read.list(c.edge_count(), index -> c.edges().getPointer(index),
                        (proftune_flow_edge edge) -> new Edge((int) edge.from(), (int) edge.to())),
                Read.list(c.loop_count(), c::loops, Loop::of),
                Read.list(c.irreducible_region_count(), c::irreducible_regions,
                        (proftune_flow_region region) -> Read.indexes(region.block_count(), region.blocks())),
                Read.indexes(c.edges_to_count_count(), c.edges_to_count()),
                Read.indexes(c.cut_edge_count(), c.cut_edges()),
                c.possible_paths());
    }
}
