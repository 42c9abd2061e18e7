package org.proftune;

import org.proftune.c.proftune_report_options;

/** For the advice and the report of a {@link Trial}. That of a {@link FlowProfile} uses only the rules and samples. */
public final class ReportOptions extends NativeOptions<proftune_report_options, ReportOptions> {
    public ReportOptions() {
        super(proftune_report_options::new);
    }

    public ReportOptions rules(Rules rules) { return set((call, c) -> c.rules(call.use(rules))); }

    /** That of the pictures. By default, time. */
    public ReportOptions metric(String metric) { return set((call, c) -> c.metric(call.text(metric))); }

    /** What starting and stopping a timer costs. By default it is estimated. */
    public ReportOptions timerCostSeconds(double seconds) { return set((call, c) -> c.timer_cost_seconds(seconds)); }

    /** For a flow report: a profile of the optimised build, by which to rank the advice. */
    public ReportOptions samples(Trial samples) { return set((call, c) -> c.samples(call.use(samples))); }

    public ReportOptions onProgress(Progress.Listener listener) { return listen(listener); }

    proftune_report_options watched(Call call) {
        return struct(call).on_progress(call.watch(listener));
    }
}
