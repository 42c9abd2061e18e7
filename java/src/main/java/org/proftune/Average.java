package org.proftune;

import static org.proftune.c.proftune.*;

import org.proftune.c.proftune;
import org.proftune.c.proftune_average;
import org.proftune.c.proftune_average_reading;
import org.proftune.c.proftune_timer;

/** A running average. It lasts until its {@link Timers} is closed. */
public final class Average {
    /** The samples of all threads. Without any, the figures are NaN. */
    public record Reading(long count, double mean, double min, double max, double standardDeviation) {}

    private final Timers timers;
    private final proftune_average pointer;

    Average(Timers timers, proftune_timer under, String name) {
        this.timers = timers;
        pointer = Call.make(new proftune_average(),
                (call, made) -> proftune_timers_average(call.use(timers), under, call.text(name), made));
    }

    /** Adds a sample, which must be finite. */
    public void add(double value) {
        timers.pass(pointer, average -> proftune_average_add(average, value));
    }

    public void reset() {
        timers.pass(pointer, proftune::proftune_average_reset);
    }

    public Reading read() {
        return Call.get(call -> {
            proftune_average_reading c = call.struct(proftune_average_reading::new);
            timers.pass(pointer, average -> proftune_average_read(average, c));
            return new Reading(c.count(), c.mean(), c.min(), c.max(), c.standard_deviation());
        });
    }

    /** At a fraction from 0 to 1: within 1.6%, and exact for whole numbers below 64. */
    public double quantile(double fraction) {
        double[] value = {0};
        timers.pass(pointer, average -> proftune_average_quantile(average, fraction, value));
        return value[0];
    }
}
