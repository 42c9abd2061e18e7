package org.proftune;

import static org.proftune.c.proftune.*;

import java.nio.file.Path;
import java.util.Optional;
import java.util.function.ToIntBiFunction;
import org.bytedeco.javacpp.DoublePointer;
import org.bytedeco.javacpp.Pointer;
import org.bytedeco.javacpp.SizeTPointer;
import org.proftune.c.proftune;
import org.proftune.c.proftune_settings;

/** What the tuner recommends and a configuration file holds. A field left out keeps the program's own value. */
public final class Settings extends NativeObject<proftune_settings> {
    public enum Language { TOML, C, PYTHON, FORTRAN, JAVA }

    /** The values of {@code H5Pget_cache} and {@code H5Pset_cache}. */
    public record ChunkCache(long nslots, long nbytes, double w0) {}

    private Settings(ToIntBiFunction<Call, proftune_settings> make) {
        super(Call.make(new proftune_settings(), make), proftune::proftune_settings_free);
    }

    static Settings copyOf(proftune_settings borrowed) {
        return new Settings((call, made) -> proftune_settings_copy(borrowed, made));
    }

    /** Reads a configuration file. */
    public static Settings open(Path path) {
        return new Settings((call, made) -> proftune_settings_open(call.path(path), made));
    }

    public static Settings open(String path) {
        return open(Proftune.path(path));
    }

    /** From the text of a file, such as {@code max_size = "64MiB"}. */
    public static Settings parse(String toml) {
        return new Settings((call, made) -> proftune_settings_parse(call.text(toml), made));
    }

    /** All 30 fields of a valid {@link CacheConfig} or {@code H5AC_cache_config_t}. */
    public static Settings of(Pointer config) {
        return new Settings((call, made) -> proftune_settings_from_config(CacheConfigs.cast(config), made));
    }

    /** Those of the first section that the path matches, over the others. */
    public Settings forFile(String path) {
        return new Settings((call, made) -> proftune_settings_for_file(call.use(this), call.text(path), made));
    }

    /** Lays these over a {@link CacheConfig} or {@code H5AC_cache_config_t} in place, unless HDF5 would refuse it. */
    public <C extends Pointer> C applyTo(C config) {
        Call.run(call -> proftune_settings_apply(call.use(this), CacheConfigs.cast(config)));
        return config;
    }

    public ChunkCache applyTo(ChunkCache own) {
        return Call.get(call -> {
            SizeTPointer slots = call.sizes(0).put(own.nslots);
            SizeTPointer bytes = call.sizes(0).put(own.nbytes);
            DoublePointer w0 = call.doubles(own.w0);
            call.check(proftune_settings_apply_chunk_cache(call.use(this), slots, bytes, w0));
            return new ChunkCache(slots.get(), bytes.get(), w0.get());
        });
    }

    /** Empty if these leave it alone. */
    public Optional<Boolean> evictOnClose() {
        int[] evicts = {0};
        Call.run(call -> proftune_settings_evict_on_close(call.use(this), evicts));
        return evicts[0] < 0 ? Optional.empty() : Optional.of(evicts[0] == 1);
    }

    public String emit(Language language) {
        return Call.string((call, text) -> proftune_settings_emit(call.use(this), language.ordinal(), text));
    }

    public String toJson() {
        return Call.string((call, text) -> proftune_settings_json(call.use(this), text));
    }

    /** Writes a configuration file, whole or not at all. */
    public void write(Path path) {
        Call.run(call -> proftune_settings_write(call.use(this), call.path(path)));
    }
}
