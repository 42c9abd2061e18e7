package org.proftune;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.IntBuffer;
import org.bytedeco.javacpp.BytePointer;
import org.bytedeco.javacpp.Pointer;
import org.proftune.c.proftune_column;

/**
 * One value across threads, read in place. The buffers are read-only, and stay valid after the trial is closed: its
 * memory is then freed once they, and all slices of them, are unreachable.
 *
 * @param threads the indexes of the threads that have a value, ascending
 */
public record Column(IntBuffer threads, DoubleBuffer values) {
    private static final long BYTES_BETWEEN_COLLECTIONS = 16 << 20;
    private static long heldBack;
    private static long earliestCollection = System.nanoTime();

    static Column of(proftune_column c, Lease trial) {
        return new Column(
                lend(c.threads(), c.count() * Integer.BYTES, trial).asIntBuffer(),
                lend(c.values(), c.count() * Double.BYTES, trial).asDoubleBuffer());
    }

    /** Every view of a direct buffer keeps the first one reachable, so that is the one to watch. */
    private static ByteBuffer lend(Pointer start, long bytes, Lease trial) {
        if (bytes == 0) {
            return ByteBuffer.allocate(0).asReadOnlyBuffer();
        }
        ByteBuffer first = new BytePointer(start).capacity(bytes).asByteBuffer();
        trial.lendBuffer();
        NativeObject.CLEANER.register(first, trial::returnBuffer);
        return first.asReadOnlyBuffer().order(ByteOrder.nativeOrder());
    }

    /** The collector cannot see what buffers hold back, so it is asked to run, for a tenth of the time at most. */
    static synchronized void holdBack(long bytes) {
        heldBack += bytes;
        long start = System.nanoTime();
        if (heldBack > BYTES_BETWEEN_COLLECTIONS && start - earliestCollection > 0) {
            System.gc();
            heldBack = 0;
            earliestCollection = start + 10 * (System.nanoTime() - start);
        }
    }
}
