package org.proftune;

import static org.proftune.c.proftune.*;

import java.nio.file.Path;
import java.util.function.ToIntBiFunction;
import java.util.function.ToIntFunction;
import org.bytedeco.javacpp.BytePointer;
import org.bytedeco.javacpp.SizeTPointer;
import org.proftune.c.proftune_timers;
import org.proftune.c.proftune_timers_options;

/**
 * An overall timer, with any number of named timers and averages. Threads may share it and all that it gives. If
 * PROFTUNE_OUT names a folder, TAU profiles are written there when it is closed, or else at exit.
 */
public final class Timers extends NativeObject<proftune_timers> implements Renderable {
    private final Gate gate;

    /** Starts the overall timer, which is called {@code name}. */
    public Timers(String name) {
        this(new Gate(), (call, made) -> proftune_timers_new(call.text(name), made));
    }

    private Timers(Gate gate, ToIntBiFunction<Call, proftune_timers> make) {
        super(Call.make(new proftune_timers(), make), timers -> {
            gate.close();
            proftune_timers_free(timers);
        });
        this.gate = gate;
    }

    private Timers(proftune_timers global) {
        super(global, timers -> {});
        gate = new Gate();
    }

    /** The whole process's timers, which native code's PROFTUNE_TIME uses too. Closing this leaves them running. */
    public static Timers global() {
        return new Timers(Call.make(new proftune_timers(), (call, made) -> proftune_timers_global(made)));
    }

    /** Sets a field of the run, such as the problem's size. */
    public void setMetadata(String key, String value) {
        Call.run(call -> proftune_timers_set_metadata(call.use(this), call.text(key), call.text(value)));
    }

    /** For the short calls of a timer or an average. */
    <P> void pass(P object, ToIntFunction<P> call) {
        gate.pass(object, call);
    }

    /** These measure each thread's CPU time too, which costs a system call at each start and stop. */
    public static Timers withCpuTime(String name) {
        return new Timers(new Gate(), (call, made) -> {
            proftune_timers_options options = call.struct(proftune_timers_options::new);
            return proftune_timers_new_with(call.text(name), options.size(options.sizeof()).cpu_time(1), made);
        });
    }

    /** The timer with this name, which is made if it is new. Look it up once. */
    public Timer timer(String name) {
        return new Timer(this, (call, made) -> proftune_timers_timer(call.use(this), call.text(name), made));
    }

    /** Stopping it pauses the overall time, and resetting it resets all timers and averages. */
    public Timer overall() {
        return new Timer(this, (call, made) -> proftune_timers_overall(call.use(this), made));
    }

    /** The average with this name that is under no timer. */
    public Average average(String name) {
        return new Average(this, null, name);
    }

    /** Each timer and call path on each thread so far, with averages as user events. */
    public Trial trial() {
        return new Trial((call, made) -> proftune_timers_trial(call.use(this), made));
    }

    /** Writes TAU profiles into a folder now. */
    public void write(Path folder) {
        Call.run(call -> proftune_timers_write(call.use(this), call.path(folder)));
    }

    /** Prints the report on C's stdout, in order with what native code prints there. */
    public void print() {
        Call.run(call -> proftune_timers_print(call.use(this), standardOutput()));
        fflush(standardOutput());
    }

    /** The report as {@link #print} gives it. */
    public String format() {
        return Call.get(call -> {
            SizeTPointer needed = call.sizes(0);
            BytePointer buffer;
            long size;
            // Other threads go on, so it can outgrow what it needed a moment ago.
            do {
                size = 2 * needed.get() + 1;
                buffer = new BytePointer(call.memory(size, 1));
                call.check(proftune_timers_format(call.use(this), buffer, size, needed));
            } while (needed.get() >= size);
            return Read.text(buffer);
        });
    }

    @Override
    public String render(Form form, int width) {
        return Call.string((call, text) -> proftune_timers_render(call.use(this), form.ordinal(), width, text));
    }
}
