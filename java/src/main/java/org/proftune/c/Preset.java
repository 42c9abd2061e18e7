package org.proftune.c;

import org.bytedeco.javacpp.annotation.Platform;
import org.bytedeco.javacpp.annotation.Properties;
import org.bytedeco.javacpp.tools.Info;
import org.bytedeco.javacpp.tools.InfoMap;
import org.bytedeco.javacpp.tools.InfoMapper;

/** Tells JavaCPP how to turn {@code proftune.h} into the rest of this package. */
@Properties(
        target = "org.proftune.c",
        global = "org.proftune.c.proftune",
        // Without the charset, a String argument is mangled under LC_ALL=C.
        value = @Platform(value = "linux", include = "proftune.h", define = "STRING_BYTES_CHARSET \"UTF-8\""))
public class Preset implements InfoMapper {
    @Override
    public void map(InfoMap types) {
        types.put(new Info("__cplusplus").define(false));
        types.put(new Info("FILE").cast().pointerTypes("Pointer"));
        types.put(new Info("proftune_cache_config").pointerTypes("CacheConfig"));
        // In place of the include guard: what proftune_timers_print needs from stdio.h.
        types.put(new Info("PROFTUNE_H").javaText("""
                public static native @MemberGetter @Name("stdout") Pointer standardOutput();
                public static native int fflush(@Cast("FILE*") Pointer file);"""));
    }
}
