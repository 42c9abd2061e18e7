package org.proftune;

import org.proftune.c.proftune_thread;

/** A thread, as TAU numbers it. The node is usually the MPI rank. */
public record ThreadId(int node, int context, int thread) {
    public static ThreadId rank(int node) {
        return new ThreadId(node, 0, 0);
    }

    proftune_thread struct(Call call) {
        if ((node | context | thread) < 0) {
            throw new IllegalArgumentException(this + " has a negative number");
        }
        return call.struct(proftune_thread::new).node(node).context(context).thread(thread);
    }
}
