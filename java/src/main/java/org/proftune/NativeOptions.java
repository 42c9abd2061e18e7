package org.proftune;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.bytedeco.javacpp.Pointer;
import org.bytedeco.javacpp.SizeTPointer;

/** Options, kept as steps on the C struct {@code S}, which exists only during a call. {@code O} is the subclass. */
public abstract class NativeOptions<S extends Pointer, O> {
    private final Function<Pointer, S> cast;
    private final List<BiConsumer<Call, S>> steps = new ArrayList<>();
    Progress.Listener listener;

    NativeOptions(Function<Pointer, S> cast) {
        this.cast = cast;
    }

    @SuppressWarnings("unchecked")
    final O set(BiConsumer<Call, S> step) {
        steps.add(step);
        return (O) this;
    }

    @SuppressWarnings("unchecked")
    final O listen(Progress.Listener listener) {
        this.listener = listener;
        return (O) this;
    }

    final S struct(Call call) {
        S struct = call.struct(cast);
        // Every option struct starts with its size.
        new SizeTPointer(struct).put(struct.sizeof());
        steps.forEach(step -> step.accept(call, struct));
        return struct;
    }

    /** In seconds, and never the 0 that stands for no limit. */
    static double limit(Duration time) {
        return Math.max(time.toNanos(), 1) / 1e9;
    }

    static int flag(boolean isSet) {
        return isSet ? 1 : 0;
    }
}
