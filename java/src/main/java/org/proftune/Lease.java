package org.proftune;

import java.util.ConcurrentModificationException;

/** Frees a native object once it is closed and nothing uses it. It never waits, so it cannot deadlock. */
final class Lease {
    private final Runnable free;
    private int calls;
    private int buffers;
    private boolean isChanging;
    private boolean isClosed;

    Lease(Runnable free) {
        this.free = free;
    }

    synchronized void enter(boolean changes, String name) {
        if (isClosed) {
            throw new IllegalStateException("this " + name + " is closed");
        }
        if (isChanging || changes && calls > 0) {
            throw new ConcurrentModificationException("a " + name + " cannot be changed while another call uses it");
        }
        calls++;
        isChanging = changes;
    }

    synchronized void leave() {
        calls--;
        isChanging = false;
        freeIfUnused();
    }

    /** Only between {@link #enter} and {@link #leave}. */
    synchronized void lendBuffer() {
        buffers++;
    }

    synchronized void returnBuffer() {
        buffers--;
        freeIfUnused();
    }

    synchronized boolean awaitsBuffers() {
        return buffers > 0;
    }

    /** To be called once. */
    synchronized void close() {
        isClosed = true;
        freeIfUnused();
    }

    private void freeIfUnused() {
        if (isClosed && calls == 0 && buffers == 0) {
            free.run();
        }
    }
}
