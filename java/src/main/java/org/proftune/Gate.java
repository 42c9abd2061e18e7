package org.proftune;

import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.function.ToIntFunction;

/** Keeps timers from being freed under a short call. Threads count on separate cache lines, for speed. */
final class Gate {
    private static final int LINES = 64, INTS_A_LINE = 32;

    private final AtomicIntegerArray inside = new AtomicIntegerArray(LINES * INTS_A_LINE);
    private volatile boolean isClosed;

    /** Runs a call that gives a status. */
    <P> void pass(P object, ToIntFunction<P> call) {
        int line = (int) (Thread.currentThread().getId() % LINES) * INTS_A_LINE;
        inside.incrementAndGet(line);
        try {
            if (isClosed) {
                throw new IllegalStateException("its Timers is closed");
            }
            ProftuneException.check(call.applyAsInt(object));
        } finally {
            inside.decrementAndGet(line);
        }
    }

    /** Returns when no call is left inside. */
    void close() {
        isClosed = true;
        for (int line = 0; line < inside.length(); line += INTS_A_LINE) {
            while (inside.get(line) > 0) {
                Thread.yield();
            }
        }
    }
}
