package org.proftune;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.bytedeco.javacpp.BytePointer;
import org.bytedeco.javacpp.DoublePointer;
import org.bytedeco.javacpp.IntPointer;
import org.bytedeco.javacpp.LongPointer;
import org.bytedeco.javacpp.SizeTPointer;

/** Copies of what the library lends. */
final class Read {
    private Read() {}

    /** NULL gives null. */
    static String text(BytePointer text) {
        return text == null || text.isNull() ? null : text.getString(UTF_8);
    }

    static Optional<String> optional(BytePointer text) {
        return Optional.ofNullable(text(text));
    }

    /** -1 means unknown. */
    static OptionalInt known(long number) {
        return number < 0 ? OptionalInt.empty() : OptionalInt.of((int) Math.min(number, Integer.MAX_VALUE));
    }

    static <T> List<T> list(long count, IntFunction<T> item) {
        return IntStream.range(0, Math.toIntExact(count)).mapToObj(item).toList();
    }

    static <C, T> List<T> list(long count, IntFunction<C> item, Function<C, T> copy) {
        return list(count, index -> copy.apply(item.apply(index)));
    }

    /** In the order of the indexes. */
    static <K, V> Map<K, V> map(long count, IntFunction<K> key, IntFunction<V> value) {
        Map<K, V> map = new LinkedHashMap<>();
        IntStream.range(0, Math.toIntExact(count)).forEach(index -> map.put(key.apply(index), value.apply(index)));
        return Collections.unmodifiableMap(map);
    }

    static List<String> texts(long count, IntFunction<BytePointer> item) {
        return list(count, item, Read::text);
    }

    static List<Integer> indexes(long count, SizeTPointer values) {
        return list(count, index -> Math.toIntExact(values.get(index)));
    }

    static List<Integer> ints(long count, IntPointer values) {
        return list(count, index -> values.get(index));
    }

    static List<Double> doubles(long count, DoublePointer values) {
        return list(count, index -> values.get(index));
    }

    static long[] longs(long count, LongPointer values) {
        return LongStream.range(0, count).map(index -> values.get(index)).toArray();
    }
}
