package org.proftune;

import org.proftune.c.proftune_open_options;

/** For opening a {@link Trial} or a {@link FlowProfile}. */
public final class OpenOptions extends NativeOptions<proftune_open_options, OpenOptions> {
    public OpenOptions() {
        super(proftune_open_options::new);
    }

    /** Loads what is whole of a damaged trial; {@link Trial#leftOut} then lists the rest. */
    public OpenOptions salvage(boolean salvages) { return set((call, c) -> c.salvage(flag(salvages))); }

    public OpenOptions onProgress(Progress.Listener listener) { return listen(listener); }

    proftune_open_options watched(Call call) {
        return struct(call).on_progress(call.watch(listener));
    }
}
