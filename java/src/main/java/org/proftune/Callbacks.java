package org.proftune;

import org.bytedeco.javacpp.Pointer;
import org.proftune.c.proftune_progress;
import org.proftune.c.proftune_progress_callback;

/** One native callback serves all calls, since JavaCPP can make only a few, and each runs on its caller's thread. */
final class Callbacks {
    private static final ThreadLocal<Watch> CURRENT = new ThreadLocal<>();

    /** Retained, or a PointerScope that the user had open at the first call would free it. */
    static final proftune_progress_callback PROGRESS = new proftune_progress_callback() {
        @Override
        public int call(proftune_progress progress, Pointer data) {
            return CURRENT.get().goesOn(progress) ? 0 : 1;
        }
    }.retainReference();

    private Callbacks() {}

    /** One long call's listener. What that throws must not cross the library, so it waits here. */
    static final class Watch {
        private final Watch outer = CURRENT.get();
        private final Progress.Listener listener;
        private Throwable thrown;

        Watch(Progress.Listener listener) {
            this.listener = listener;
            CURRENT.set(this);
        }

        private boolean goesOn(proftune_progress progress) {
            try {
                return thrown == null
                        && !Thread.currentThread().isInterrupted()
                        && (listener == null || listener.goesOn(Progress.of(progress)));
            } catch (Throwable failure) {
                thrown = failure;
                return false;
            }
        }

        void rethrow() {
            if (thrown instanceof Error error) {
                throw error;
            } else if (thrown != null) {
                throw thrown instanceof RuntimeException unchecked ? unchecked : new IllegalStateException(thrown);
            }
        }

        void end() {
            CURRENT.set(outer);
        }
    }
}
