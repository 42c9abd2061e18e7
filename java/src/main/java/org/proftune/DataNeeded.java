package org.proftune;

import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.proftune.c.proftune_data_needed;

/**
 * What the rules needed and the profile lacked, with PerfExplorer's getters.
 *
 * @param notPossible the rules that could not run
 * @param environment the variables for a run that would let them, each as NAME=VALUE
 * @param command the command for such a run, where the profiler takes no variables; or null
 */
public record DataNeeded(Set<DataType> types, List<String> notPossible, List<String> environment, String command) {
    /** The first eight are PerfExplorer's, whose CLASSPATH means call paths. */
    public enum DataType {
        CLASSPATH, FLOATING_POINT, TOTAL_INSTRUCTIONS, TIME, CACHE_ACCESS_L1, CACHE_MISS_L1, CACHE_ACCESS_L2,
        CACHE_MISS_L2, CACHE_ACCESS_L3, CACHE_MISS_L3, TLB_MISS, CYCLES, MESSAGE_SIZES, IO_SIZES
    }

    static DataNeeded of(proftune_data_needed c) {
        boolean[] flags = {
            c.call_paths(), c.floating_point(), c.instructions(), c.time(), c.l1_accesses(), c.l1_misses(),
            c.l2_accesses(), c.l2_misses(), c.l3_accesses(), c.l3_misses(), c.tlb_misses(), c.cycles(),
            c.message_sizes(), c.io_sizes()
        };
        Set<DataType> types = EnumSet.allOf(DataType.class);
        types.removeIf(type -> !flags[type.ordinal()]);
        return new DataNeeded(Collections.unmodifiableSet(types), Read.texts(c.not_possible_count(), c::not_possible),
                Read.texts(c.environment_count(), c::environment), Read.text(c.command()));
    }

    /** The first that is needed, or null. */
    public DataType getDataType() { return types.stream().sorted().findFirst().orElse(null); }

    public boolean isClasspath() { return types.contains(DataType.CLASSPATH); }

    public boolean isFloatingPoint() { return types.contains(DataType.FLOATING_POINT); }

    public boolean isTotalInstruction() { return types.contains(DataType.TOTAL_INSTRUCTIONS); }

    public boolean isTime() { return types.contains(DataType.TIME); }

    public boolean isCacheAccessL1() { return types.contains(DataType.CACHE_ACCESS_L1); }

    public boolean isCacheMissL1() { return types.contains(DataType.CACHE_MISS_L1); }

    public boolean isCacheAccessL2() { return types.contains(DataType.CACHE_ACCESS_L2); }

    public boolean isCacheMissL2() { return types.contains(DataType.CACHE_MISS_L2); }
}
