package org.proftune;

import static org.proftune.c.proftune.*;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import org.proftune.c.proftune;
import org.proftune.c.proftune_flow_edge;
import org.proftune.c.proftune_flow_function;
import org.proftune.c.proftune_flow_function_result;
import org.proftune.c.proftune_flow_loop;
import org.proftune.c.proftune_flow_path;
import org.proftune.c.proftune_flow_path_result;

/** How often each part of one function ran, under the names of Scale's class, with 64-bit counts. */
public final class ProfileInfo extends NativeResult<proftune_flow_function, proftune_flow_function_result>
        implements Renderable {
    /** A function that has not run. No edge may lead to block 0, and a block that none leaves is an exit. */
    public ProfileInfo(String symbol, int blocks, List<Graph.Edge> edges) {
        this(Call.make(new proftune_flow_function(), (call, made) -> {
            List<Graph.Edge> all = List.copyOf(edges);
            proftune_flow_edge structs = call.structs(proftune_flow_edge::new, all.size());
            for (int index = 0; index < all.size(); index++) {
                structs.getPointer(index).from(all.get(index).from()).to(all.get(index).to());
            }
            return proftune_flow_function_new(call.text(symbol), blocks, structs, all.size(), made);
        }));
    }

    ProfileInfo(proftune_flow_function pointer) {
        super(pointer, proftune::proftune_flow_function_free, proftune::proftune_flow_function_get,
                proftune_flow_function_result::new);
    }

    /** The symbol, demangled. */
    public String name() { return read(c -> Read.text(c.name())); }

    public String symbol() { return read(c -> Read.text(c.symbol())); }

    public String file() { return read(c -> Read.text(c.file())); }

    /** 0 if it is not known. */
    public int line() { return read(c -> c.line()); }

    public Graph graph() { return read(Graph::of); }

    /** It changes when the blocks or edges do. */
    public long hash() { return read(c -> c.hash()); }

    public int numLoops() { return read(c -> (int) c.loop_count()); }

    /** The count of each block. */
    public long[] blockArray() { return read(c -> Read.longs(c.block_count(), c.block_counts())); }

    public long[] edgeArray() { return read(c -> Read.longs(c.edge_count(), c.edge_counts())); }

    /** From path number to frequency, the most frequent first. */
    public Map<Long, Long> pathMap() {
        return read(c -> Read.map(c.path_count(), i -> c.path_numbers().get(i), i -> c.path_counts().get(i)));
    }

    /** From loop number to its histogram of trips, for the loops that have one. */
    public Map<Integer, long[]> loopHistMap() {
        return read(c -> {
            int[] loops = IntStream.range(0, numLoops()).filter(i -> c.loops(i).trip_histogram() != null).toArray();
            return Read.map(loops.length, i -> loops[i],
                    i -> Read.longs(PROFTUNE_FLOW_SLOTS, c.loops(loops[i]).trip_histogram()));
        });
    }

    /** Each loop's instruction count, or -1. */
    public int[] icArray() { return ofLoops(proftune_flow_loop::instructions); }

    /** Each loop's unroll count in the profiled build, or -1. */
    public int[] ucArray() { return ofLoops(proftune_flow_loop::unroll); }

    private int[] ofLoops(ToLongFunction<proftune_flow_loop> figure) {
        return read(c -> IntStream.range(0, numLoops()).map(loop -> (int) figure.applyAsLong(c.loops(loop))).toArray());
    }

    /** False if paths were not counted. */
    public boolean hasPaths() { return read(c -> c.has_paths()); }

    /** The runs of rare paths that {@link #pathMap} leaves out. */
    public long unlistedPaths() { return read(c -> c.unlisted_paths()); }

    public long partialPaths() { return read(c -> c.partial_paths()); }

    /** Where flow is not conserved. */
    public List<Integer> unbalancedBlocks() {
        return read(c -> Read.indexes(c.unbalanced_block_count(), c.unbalanced_blocks()));
    }

    public Graph.Route path(long number) {
        proftune_flow_path decoded = Call.make(
                new proftune_flow_path(), (call, made) -> proftune_flow_function_path(call.use(this), number, made));
        try (var path = new NativeResult<proftune_flow_path, proftune_flow_path_result>(decoded,
                proftune::proftune_flow_path_free, proftune::proftune_flow_path_get,
                proftune_flow_path_result::new) {}) {
            return path.read(Graph.Route::of);
        }
    }

    /** The Ball-Larus number of the path that has these edges. */
    public long pathNumber(int... edges) {
        long[] number = {0};
        Call.run(call -> proftune_flow_function_path_number(call.use(this), call.sizes(edges), edges.length, number));
        return number[0];
    }

    public void setSource(String file, int line) {
        Call.run(call -> proftune_flow_function_set_source(call.change(this), call.text(file), line));
    }

    /** Describes a block; do so before adding trips. -1 and null mean unknown. */
    public void setBlock(int block, int[] lines, int instructions, Boolean hasCall) {
        int calls = hasCall == null ? -1 : NativeOptions.flag(hasCall);
        Call.run(call ->
                proftune_flow_function_set_block(call.change(this), block, lines, lines.length, instructions, calls));
    }

    /** Each may be -1, for unknown. */
    public void setLoopSize(int loop, int instructions, int unroll) {
        Call.run(call -> proftune_flow_function_set_loop_size(call.change(this), loop, instructions, unroll));
    }

    /** Adds a run, from the counts of some edges: {@link Graph#edgesToCount} are enough. The rest are solved. */
    public void addEdgeCounts(Map<Integer, Long> counts) {
        Map<Integer, Long> known = new TreeMap<>(counts);
        int[] edges = known.keySet().stream().mapToInt(edge -> edge).toArray();
        long[] times = known.values().stream().mapToLong(ProfileInfo::count).toArray();
        Call.run(call ->
                proftune_flow_function_add_edge_counts(call.change(this), call.sizes(edges), times, edges.length));
    }

    /** Adds runs of a path, which {@code withEdges} count for its blocks and edges too. */
    public void addPath(long number, long times, boolean withEdges) {
        Call.run(call -> proftune_flow_function_add_path(
                call.change(this), number, count(times), NativeOptions.flag(withEdges)));
    }

    /** Adds {@code times} entries of a loop, in each of which its header ran {@code trips} times. */
    public void addTrips(int loop, long trips, long times) {
        Call.run(call -> proftune_flow_function_add_trips(call.change(this), loop, count(trips), count(times)));
    }

    private static long count(long count) {
        if (count < 0) {
            throw new IllegalArgumentException("a count cannot be " + count);
        }
        return count;
    }

    /** For Graphviz. */
    public String toDot() {
        return Call.string((call, text) -> proftune_flow_function_dot(call.use(this), text));
    }

    @Override
    public String render(Form form, int width) {
        return Call.string((call, text) -> proftune_flow_function_render(call.use(this), form.ordinal(), width, text));
    }

    /** All that is known of it. A debugger calls this too, so it does not throw when closed. */
    @Override
    public String toString() {
        try {
            return render(Form.TEXT);
        } catch (IllegalStateException closed) {
            return closed.getMessage();
        }
    }
}
