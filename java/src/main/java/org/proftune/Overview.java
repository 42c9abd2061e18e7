package org.proftune;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.proftune.c.proftune_hot_spot;
import org.proftune.c.proftune_overview;

/**
 * The account of a run. Its four parts are shares of all the threads' time, and add up to 1. The seconds are NaN if the
 * metric is a counter, and the efficiencies if there is one thread.
 */
public record Overview(String metric, double seconds, List<HotSpot> hotSpots, double compute, double communication,
        double io, double idle, double parallelEfficiency, double loadBalance, double communicationEfficiency) {
    /** One of the costliest routines, with the shares of its commonest samples and what its counters show. */
    public record HotSpot(String event, double share, Map<String, Double> samples, Map<String, Double> counters) {
        static HotSpot of(proftune_hot_spot c) {
            return new HotSpot(Read.text(c.event()), c.share(),
                    named(Read.texts(c.sample_count(), c::sample_names),
                            Read.doubles(c.sample_count(), c.sample_shares())),
                    named(Read.texts(c.counter_count(), c::counter_names),
                            Read.doubles(c.counter_count(), c.counter_values())));
        }
    }

    private static Map<String, Double> named(List<String> names, List<Double> values) {
        Map<String, Double> figures = new LinkedHashMap<>();
        for (int place = 0; place < names.size(); place++) {
            figures.put(names.get(place), values.get(place));
        }
        return Collections.unmodifiableMap(figures);
    }

    static Overview of(proftune_overview c) {
        return new Overview(Read.text(c.metric()), c.seconds(), Read.list(c.hot_spot_count(), c::hot_spots, HotSpot::of),
                c.compute(), c.communication(), c.io(), c.idle(), c.parallel_efficiency(), c.load_balance(),
                c.communication_efficiency());
    }
}
