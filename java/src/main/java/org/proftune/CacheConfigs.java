package org.proftune;

import static org.proftune.c.proftune.*;

import org.bytedeco.javacpp.Pointer;
import org.proftune.c.CacheConfig;

/** The library's calls on a {@link CacheConfig}. Each also takes bytedeco's {@code H5AC_cache_config_t}. */
public final class CacheConfigs {
    private CacheConfigs() {}

    /** The default of a serial build of HDF5. */
    public static CacheConfig defaults() {
        return Call.make(new CacheConfig(), (call, config) -> proftune_cache_config_default(config));
    }

    /** The default of a build of HDF5 with MPI. */
    public static CacheConfig parallelDefaults() {
        return Call.make(new CacheConfig(), (call, config) -> proftune_cache_config_default_parallel(config));
    }

    /** Throws if {@code H5Pset_mdc_config} would refuse it, naming the field and what is accepted. */
    public static void validate(Pointer config) {
        Call.run(call -> proftune_cache_config_validate(cast(config)));
    }

    /** The 30 fields as a JSON object. */
    public static String toJson(Pointer config) {
        return Call.string((call, text) -> proftune_cache_config_json(cast(config), text));
    }

    static CacheConfig cast(Pointer config) {
        if (config.isNull()) {
            throw new IllegalStateException("this configuration is closed");
        }
        CacheConfig cast = new CacheConfig(config);
        boolean isOutside = config.position() < 0 || config.capacity() > 0 && config.position() >= config.capacity();
        if (config.sizeof() != cast.sizeof() || isOutside) {
            throw new IllegalArgumentException("this " + config.getClass().getName() + " is not a cache configuration");
        }
        return cast;
    }
}
