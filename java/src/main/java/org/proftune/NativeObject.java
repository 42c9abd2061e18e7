package org.proftune;

import java.lang.ref.Cleaner;
import java.util.function.Consumer;
import org.bytedeco.javacpp.Pointer;

/** Owns one native object. One that is never closed is freed after the collector finds it unused. */
public abstract class NativeObject<P extends Pointer> implements AutoCloseable {
    static final Cleaner CLEANER = Cleaner.create();

    final P pointer;
    final Lease lease;
    private final Cleaner.Cleanable closing;

    NativeObject(P pointer, Consumer<P> free) {
        this.pointer = pointer;
        lease = new Lease(() -> free.accept(pointer));
        closing = CLEANER.register(this, lease::close);
    }

    /** Frees the native object, when calls in progress have ended. Later calls throw IllegalStateException. */
    @Override
    public void close() {
        closing.clean();
    }
}
