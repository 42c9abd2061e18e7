package org.proftune;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.proftune.c.proftune.*;

import java.net.URI;
import java.net.URLDecoder;
import java.nio.file.Path;
import java.util.HexFormat;

/** What belongs to the library as a whole. */
public final class Proftune {
    private Proftune() {}

    /** Prints the native library's version. */
    public static void main(String[] arguments) {
        System.out.println("proftune " + version());
    }

    /** The native library's version, such as "1.2.3". */
    public static String version() {
        return Read.text(proftune_version());
    }

    /** The path that is {@code text} in UTF-8. Unlike {@code Path.of}, it takes any name under {@code LC_ALL=C}. */
    public static Path path(String text) {
        String names = text.replaceAll("/+", "/").replaceAll("^/|/$", "");
        if (names.isEmpty()) {
            return Path.of(text);
        }
        String escaped = HexFormat.of().withPrefix("%").formatHex(names.getBytes(UTF_8)).replace("%2f", "/");
        Path absolute = Path.of(URI.create("file:///" + escaped));
        return text.startsWith("/") ? absolute : absolute.subpath(0, absolute.getNameCount());
    }

    /** A path's bytes, which its {@code toString} loses when the locale cannot spell them, and its URI keeps. */
    static byte[] bytesOf(Path path) {
        String escaped = Path.of("/").resolve(path).toUri().getRawPath().replaceAll("(?<=.)/$", "");
        String spelt = escaped.substring(path.isAbsolute() ? 0 : 1).replace("+", "%2B");
        return URLDecoder.decode(spelt, ISO_8859_1).getBytes(ISO_8859_1);
    }
}
