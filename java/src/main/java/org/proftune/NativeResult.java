package org.proftune;

import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.ToIntBiFunction;
import org.bytedeco.javacpp.Pointer;

/** An owner whose object has a {@code _get}. All that is read is copied, so it outlives the object. */
public abstract class NativeResult<P extends Pointer, R extends Pointer> extends NativeObject<P> {
    private final ToIntBiFunction<P, R> get;
    private final Function<Pointer, R> cast;

    NativeResult(P pointer, Consumer<P> free, ToIntBiFunction<P, R> get, Function<Pointer, R> cast) {
        super(pointer, free);
        this.get = get;
        this.cast = cast;
    }

    final <T> T read(Function<R, T> copy) {
        return Call.get(call -> {
            R result = cast.apply(null);
            call.check(get.applyAsInt(call.use(this), result));
            return copy.apply(result);
        });
    }
}
