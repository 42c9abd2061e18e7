package org.proftune;

import static org.proftune.c.proftune.*;

/** A call failed. The message is the library's, and says what to do about it. */
public final class ProftuneException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** The kind of failure, as in {@code proftune_status}. */
    public enum Kind {
        /** A number out of range, or an unknown name. */
        ARGUMENT,
        /** A configuration that HDF5 would refuse. */
        CONFIG,
        /** A file could not be read or written. */
        IO,
        /** A file is damaged, or not of the expected kind. */
        FORMAT,
        /** The program could not be started, failed, or gave nothing to record. */
        PROGRAM,
        /** No call gives this. */
        NEEDS_PREPARE,
        /** The listener asked to stop, or the thread was interrupted. */
        CANCELLED,
        /** A fault in proftune, or a lack of threads. */
        INTERNAL,
        /** A timer was stopped that is not the innermost running one. */
        ORDER,
        /** A function was profiled with another control-flow graph. */
        STALE,
        /** The data does not fit in the native memory that the process may have. */
        MEMORY
    }

    private final Kind kind;

    private ProftuneException(Kind kind, String message) {
        super(message);
        this.kind = kind;
    }

    public Kind kind() {
        return kind;
    }

    static void check(int status) {
        if (status != PROFTUNE_OK) {
            throw new ProftuneException(Kind.values()[status - 1], Read.text(proftune_last_error()));
        }
    }
}
