package org.proftune;

import static org.proftune.c.proftune.*;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.ToIntBiFunction;
import org.bytedeco.javacpp.DoublePointer;
import org.bytedeco.javacpp.Pointer;
import org.bytedeco.javacpp.SizeTPointer;
import org.proftune.c.proftune;
import org.proftune.c.proftune_property;
import org.proftune.c.proftune_settings;

/** What the tuner recommends and a configuration file holds. A field left out keeps the program's own value. */
public final class Settings extends NativeObject<proftune_settings> {
    public enum Language { TOML, C, PYTHON, FORTRAN, JAVA }

    /** The values of {@code H5Pget_cache} and {@code H5Pset_cache}. */
    public record ChunkCache(long nslots, long nbytes, double w0) {}

    /** A setting as {@code H5Pset} takes it: the first {@code size} bytes of {@code value} as it lies in memory. */
    public record Property(String name, long size, long value) {}

    /** Settings that leave everything alone. */
    public Settings() {
        this((call, made) -> proftune_settings_new(made));
    }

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

    /** The value is spelt as in a file, but without quotes. Null leaves the setting to the program. */
    public Settings set(String name, String value) {
        Call.run(call -> proftune_settings_set(call.change(this), call.text(name), call.text(value)));
        return this;
    }

    /** A number without a unit, true or false, a mode's name, or a path. Empty if these leave it alone. */
    public Optional<String> get(String name) {
        return Optional.ofNullable(
                Call.string((call, value) -> proftune_settings_get(call.use(this), call.text(name), value)));
    }

    /** Checks that HDF5 accepts these, and each section, over its default configuration. */
    public void validate() {
        Call.run(call -> proftune_settings_validate(call.use(this)));
    }

    /** Adds a copy of a section for the files that match. It is tried after the earlier ones. */
    public Settings addFileSection(String pattern, Settings section) {
        Call.run(call -> proftune_settings_add_file_section(call.change(this), call.text(pattern), call.use(section)));
        return this;
    }

    public Settings addDatasetSection(String pattern, Settings section) {
        Call.run(call -> proftune_settings_add_dataset_section(call.change(this), call.text(pattern), call.use(section)));
        return this;
    }

    /** By the dataset's whole path in its file. Call it on the result of {@link #forFile}. */
    public Settings forDataset(String path) {
        return new Settings((call, made) -> proftune_settings_for_dataset(call.use(this), call.text(path), made));
    }

    /** Those that have a function to themselves, such as {@code H5Pset_sieve_buf_size}, but for evict-on-close. */
    public List<Property> properties() {
        return Call.get(call -> {
            proftune_settings settings = call.use(this);
            proftune_property next = call.struct(proftune_property::new);
            List<Property> all = new ArrayList<>();
            while (true) {
                call.check(proftune_settings_property(settings, all.size(), next));
                String name = Read.text(next.name());
                if (name == null) {
                    return List.copyOf(all);
                }
                all.add(new Property(name, next.size(), next.value()));
            }
        });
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
