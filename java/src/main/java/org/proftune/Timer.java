package org.proftune;

import static org.proftune.c.proftune.*;

import java.util.function.ToIntBiFunction;
import org.proftune.c.proftune;
import org.proftune.c.proftune_timer;
import org.proftune.c.proftune_timer_reading;

/** One named timer. It lasts until its {@link Timers} is closed. A virtual thread must not block while one runs. */
public final class Timer {
    /** Calls count those still running. CPU times are NaN unless {@link Timers#withCpuTime} made it. */
    public record Reading(long calls, double inclusiveSeconds, double exclusiveSeconds, double inclusiveCpuSeconds,
            double exclusiveCpuSeconds, boolean isRunning) {}

    /** Closing it calls {@link #endScope}. */
    public interface Scope extends AutoCloseable {
        @Override
        void close();
    }

    private final Timers timers;
    private final proftune_timer pointer;

    Timer(Timers timers, ToIntBiFunction<Call, proftune_timer> make) {
        this.timers = timers;
        pointer = Call.make(new proftune_timer(), make);
    }

    /** Starts it on this thread, within whichever timer the thread is in. */
    public void start() {
        timers.pass(pointer, proftune::proftune_timer_start);
    }

    /** It must be the innermost timer running on this thread. */
    public void stop() {
        timers.pass(pointer, proftune::proftune_timer_stop);
    }

    /** Stops it. If other timers still run inside it, it stops those too, and throws. */
    public void endScope() {
        timers.pass(pointer, proftune::proftune_timer_end_scope);
    }

    /** Starts it, for try-with-resources. */
    public Scope scope() {
        start();
        return new Scope() {
            private boolean isClosed;

            @Override
            public void close() {
                if (!isClosed) {
                    isClosed = true;
                    endScope();
                }
            }
        };
    }

    /** Says what kind of work it times. The advice knows "MPI", "IO" and "WAITING". */
    public void setGroup(String group) {
        Call.run(call -> proftune_timer_set_group(held(call), call.text(group)));
    }

    private proftune_timer held(Call call) {
        call.use(timers);
        return pointer;
    }

    public void time(Runnable work) {
        Scope scope = scope();
        try (scope) {
            work.run();
        }
    }

    /** Forgets its time and its averages on all threads, with the time of what ran within it. */
    public void reset() {
        timers.pass(pointer, proftune::proftune_timer_reset);
    }

    /** Its figures up to now, summed over threads. */
    public Reading read() {
        return Call.get(call -> {
            proftune_timer_reading c = call.struct(proftune_timer_reading::new);
            timers.pass(pointer, timer -> proftune_timer_read(timer, c));
            return new Reading(c.calls(), c.inclusive_seconds(), c.exclusive_seconds(), c.inclusive_cpu_seconds(),
                    c.exclusive_cpu_seconds(), c.running());
        });
    }

    /** The average with this name under this timer, which is made if it is new. */
    public Average average(String name) {
        return new Average(timers, pointer, name);
    }
}
