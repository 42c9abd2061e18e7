package org.proftune;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.proftune.c.proftune.*;

import java.lang.ref.Reference;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToIntBiFunction;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import org.bytedeco.javacpp.BytePointer;
import org.bytedeco.javacpp.DoublePointer;
import org.bytedeco.javacpp.IntPointer;
import org.bytedeco.javacpp.Loader;
import org.bytedeco.javacpp.Pointer;
import org.bytedeco.javacpp.PointerPointer;
import org.bytedeco.javacpp.SizeTPointer;
import org.proftune.c.proftune;
import org.proftune.c.proftune_progress_callback;

/** What one call into the library holds: its arguments' memory, and the objects that must last until it ends. */
final class Call {
    static {
        // Pointer's own native methods are in the same library.
        Loader.load(proftune.class);
    }

    private final List<Runnable> releases = new ArrayList<>();
    private Callbacks.Watch watch;

    private Call() {}

    static <T> T get(Function<Call, T> body) {
        Call call = new Call();
        try {
            return body.apply(call);
        } finally {
            call.releases.forEach(Runnable::run);
        }
    }

    static void run(ToIntFunction<Call> body) {
        get(call -> call.check(body.applyAsInt(call)));
    }

    /** For a call that gives an object through {@code output}. */
    static <P extends Pointer> P make(P output, ToIntBiFunction<Call, P> body) {
        run(call -> body.applyAsInt(call, output));
        return output;
    }

    /** The same for a call that also takes a list, whose output JavaCPP then wants as a list too. */
    static <P extends Pointer> P makeListed(Function<Pointer, P> cast, ToIntBiFunction<Call, PointerPointer<?>> body) {
        return get(call -> {
            PointerPointer<Pointer> output = call.list(List.of());
            call.check(body.applyAsInt(call, output));
            return cast.apply(output.get());
        });
    }

    /** For a call that gives text through a {@code char **}. */
    static String string(ToIntBiFunction<Call, BytePointer> body) {
        BytePointer text = make(new BytePointer(), body);
        try {
            return Read.text(text);
        } finally {
            proftune_string_free(text);
        }
    }

    Call check(int status) {
        if (watch != null && status != PROFTUNE_OK) {
            watch.rethrow();
        }
        ProftuneException.check(status);
        return this;
    }

    <P extends Pointer> P use(NativeObject<P> owner) {
        return hold(owner, false);
    }

    <P extends Pointer> P useOrNull(NativeObject<P> owner) {
        return owner == null ? null : use(owner);
    }

    PointerPointer<Pointer> useAll(List<Trial> trials) {
        return list(trials.stream().map(this::use).toList());
    }

    <P extends Pointer> P change(NativeObject<P> owner) {
        return hold(owner, true);
    }

    private <P extends Pointer> P hold(NativeObject<P> owner, boolean changes) {
        owner.lease.enter(changes, owner.getClass().getSimpleName());
        releases.add(owner.lease::leave);
        Reference.reachabilityFence(owner);
        return owner.pointer;
    }

    /** The callback to pass. It tells {@code listener}, if there is one, and cancels on an interrupt. */
    proftune_progress_callback watch(Progress.Listener listener) {
        watch = new Callbacks.Watch(listener);
        releases.add(watch::end);
        return Callbacks.PROGRESS;
    }

    /** Zeroed. JavaCPP's own allocators would refuse once a large trial has made the process large. */
    Pointer memory(long count, long size) {
        Pointer block = Pointer.calloc(Math.max(count, 1), size);
        if (block == null) {
            throw new OutOfMemoryError("no native memory for an argument");
        }
        releases.add(() -> Pointer.free(block));
        return block;
    }

    <S extends Pointer> S structs(Function<Pointer, S> cast, long count) {
        return cast.apply(memory(count, cast.apply(null).sizeof()));
    }

    <S extends Pointer> S struct(Function<Pointer, S> cast) {
        return structs(cast, 1);
    }

    /** Null stays null. */
    BytePointer text(String text) {
        if (text != null && text.indexOf(0) >= 0) {
            throw new IllegalArgumentException("text for the library cannot hold a NUL character");
        }
        return text == null ? null : bytes(text.getBytes(UTF_8));
    }

    BytePointer path(Path path) {
        return bytes(Proftune.bytesOf(path));
    }

    private BytePointer bytes(byte[] bytes) {
        return new BytePointer(memory(bytes.length + 1L, 1)).put(bytes);
    }

    /** It ends with NULL. */
    PointerPointer<Pointer> list(List<? extends Pointer> items) {
        PointerPointer<Pointer> list = new PointerPointer<>(memory(items.size() + 1L, Long.BYTES));
        IntStream.range(0, items.size()).forEach(index -> list.put(index, items.get(index)));
        return list;
    }

    PointerPointer<Pointer> texts(List<String> texts) {
        return list(List.copyOf(texts).stream().map(this::text).toList());
    }

    /** JavaCPP generates no setter for a constant list of pointers. */
    void setList(Pointer struct, String member, List<? extends Pointer> items) {
        new PointerPointer<>(struct).put(struct.offsetof(member) / Long.BYTES, list(items));
    }

    void setTexts(Pointer struct, String member, List<String> texts) {
        setList(struct, member, List.copyOf(texts).stream().map(this::text).toList());
    }

    SizeTPointer sizes(int... values) {
        return new SizeTPointer(memory(values.length, Long.BYTES)).put(Arrays.stream(values).asLongStream().toArray());
    }

    DoublePointer doubles(double... values) {
        return new DoublePointer(memory(values.length, Double.BYTES)).put(values);
    }

    IntPointer ints(int... values) {
        return new IntPointer(memory(values.length, Integer.BYTES)).put(values);
    }
}
