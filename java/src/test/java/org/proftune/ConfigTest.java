package org.proftune;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.bytedeco.hdf5.global.hdf5.*;
import static org.junit.jupiter.api.Assertions.*;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.bytedeco.hdf5.H5AC_cache_config_t;
import org.bytedeco.javacpp.BytePointer;
import org.bytedeco.javacpp.DoublePointer;
import org.bytedeco.javacpp.IntPointer;
import org.bytedeco.javacpp.Pointer;
import org.bytedeco.javacpp.SizeTPointer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.proftune.c.CacheConfig;

/** The configuration class and the emitted code, against bytedeco's class and the real HDF5 behind it. */
class ConfigTest {
    private static List<Method> getters() {
        return Arrays.stream(H5AC_cache_config_t.class.getDeclaredMethods())
                .filter(method -> Modifier.isPublic(method.getModifiers()) && method.getParameterCount() == 0)
                .toList();
    }

    private static Map<String, Object> fields(Pointer config) throws Exception {
        Map<String, Object> fields = new TreeMap<>();
        for (Method getter : getters()) {
            Object value = config.getClass().getMethod(getter.getName()).invoke(config);
            fields.put(getter.getName(), value instanceof BytePointer name ? name.getString(UTF_8) : value);
        }
        return fields;
    }

    private static H5AC_cache_config_t configOf(long fapl) {
        H5AC_cache_config_t config = new H5AC_cache_config_t().version(1);
        assertEquals(0, H5Pget_mdc_config(fapl, config));
        return config;
    }

    private static long accessList() {
        H5open();
        return H5Pcreate(H5P_CLS_FILE_ACCESS_ID_g());
    }

    @Test
    void hasAllOfBytedecosMembers() throws Exception {
        assertEquals(30, getters().size());
        for (Method theirs : H5AC_cache_config_t.class.getDeclaredMethods()) {
            if (Modifier.isPublic(theirs.getModifiers()) && !theirs.isBridge()) {
                Class<?> gives = theirs.getReturnType() == H5AC_cache_config_t.class
                        ? CacheConfig.class : theirs.getReturnType();
                assertEquals(gives, CacheConfig.class.getMethod(theirs.getName(), theirs.getParameterTypes())
                        .getReturnType());
            }
        }
    }

    @Test
    void sharesItsMemoryWithBytedecosClass() {
        try (CacheConfig ours = new CacheConfig(3)) {
            H5AC_cache_config_t theirs = new H5AC_cache_config_t(ours);
            ours.position(2).max_size(1L << 40).trace_file_name(1024, (byte) 'x').metadata_write_strategy(1);
            assertEquals(1L << 40, theirs.getPointer(2).max_size());
            assertEquals('x', theirs.getPointer(2).trace_file_name(1024));
            new CacheConfig(theirs.position(1)).decrement(0.25);
            assertEquals(0.25, ours.position(0).getPointer(1).decrement());
            assertThrows(IllegalArgumentException.class, () -> CacheConfigs.validate(ours.position(3)));
            assertThrows(IllegalArgumentException.class, () -> CacheConfigs.validate(new IntPointer(1L)));
        }
    }

    @Test
    void theDefaultAndTheVerdictAreHdf5s() throws Exception {
        H5AC_cache_config_t real = configOf(accessList());
        assertEquals(fields(real), fields(CacheConfigs.defaults()));
        assertEquals(0.3, CacheConfigs.parallelDefaults().min_clean_fraction(), 1e-7);
        Samples.assertHas(CacheConfigs.toJson(real), "\"max_size\": " + real.max_size());
        Samples.assertHas(Settings.of(real).toJson(), "\"epoch_length\": " + real.epoch_length());
        Samples.assertFails(ProftuneException.Kind.CONFIG, "max_size",
                () -> CacheConfigs.validate(real.max_size(1L << 30)));
    }

    @Test
    void settingsGoByName() {
        Settings file = new Settings().addDatasetSection("t*", new Settings().set("rdcc_nbytes", "3K"));
        Settings settings = new Settings().addFileSection("*.nc", file).set("min_size", "64MiB");
        Samples.assertFails(ProftuneException.Kind.CONFIG, "min_size is 64 MiB", settings::validate);
        assertEquals(java.util.Optional.empty(), settings.set("min_size", null).get("min_size"));
        assertEquals("3072", settings.forFile("a.nc").forDataset("/air/t2m").get("rdcc_nbytes").orElseThrow());
        assertEquals(List.of(), settings.properties());
    }

    @Test
    void emittedCodeSetsWhatTheSettingsHold(@TempDir Path folder) throws Exception {
        Settings settings = Settings.parse("""
                max_size = "96MiB"
                decr_mode = "off"
                increment = inf
                max_increment = 5000000000
                trace_file_name = "é\\"\\\\u0022\\n"
                rdcc_nbytes = "3GiB"
                rdcc_w0 = 1
                [files.'shard_[!0-2]?.h5']
                evict_on_close = true
                epoch_length = 101
                [files.'/é{a,b}\\u/*']
                epoch_length = 102
                [files.'[][:digit:]x-]*[']
                epoch_length = 103
                [datasets.'t*']
                rdcc_nbytes = 3072
                """);
        Path source = Files.writeString(folder.resolve("TunedCache.java"), settings.emit(Settings.Language.JAVA));
        assertEquals(0, javax.tools.ToolProvider.getSystemJavaCompiler()
                .run(null, null, null, "-Xlint:all,-path", "-Werror", source.toString()));
        try (var loader = new java.net.URLClassLoader(new java.net.URL[] {folder.toUri().toURL()})) {
            Method set = loader.loadClass("TunedCache").getDeclaredMethod("set", long.class, String.class);
            set.setAccessible(true);
            Method setDataset = set.getDeclaringClass()
                    .getDeclaredMethod("setDataset", long.class, String.class, String.class);
            setDataset.setAccessible(true);
            H5open();
            long dapl = H5Pcreate(H5P_CLS_DATASET_ACCESS_ID_g());
            SizeTPointer ownBytes = new SizeTPointer(1);
            assertEquals(0, setDataset.invoke(null, dapl, "a.nc", "/air/t2m"));
            H5Pget_chunk_cache(dapl, new SizeTPointer(1), ownBytes, new DoublePointer(1L));
            assertEquals(3072, ownBytes.get());
            Map<String, Long> epochs = Map.of("a/shard_31.h5", 101L, "shard_11.h5", 50000L, "shard_31xh5", 50000L,
                    "/é{a,b}\\u/x/y", 102L, "/éa\\u/x", 50000L, "]a[", 103L, "7[", 103L, "-[", 103L, "y[", 50000L);
            for (String path : epochs.keySet()) {
                long fapl = accessList();
                assertEquals(0, set.invoke(null, fapl, path));
                assertEquals(epochs.get(path), configOf(fapl).epoch_length(), path);
                assertEquals(fields(settings.forFile(path).applyTo(CacheConfigs.defaults())), fields(configOf(fapl)));
                boolean[] evicts = {false};
                H5Pget_evict_on_close(fapl, evicts);
                assertEquals(settings.forFile(path).evictOnClose().orElse(false), evicts[0]);
                SizeTPointer slots = new SizeTPointer(1), bytes = new SizeTPointer(1);
                DoublePointer w0 = new DoublePointer(1L);
                H5Pget_cache(fapl, (IntPointer) null, slots, bytes, w0);
                assertEquals(new Settings.ChunkCache(slots.get(), bytes.get(), w0.get()),
                        settings.applyTo(new Settings.ChunkCache(521, 1, 0)));
            }
        }
    }
}
