// Control-flow profiles.
#ifndef PROFTUNE_FLOW_HPP
#define PROFTUNE_FLOW_HPP

#include <optional>

#include "options.hpp"

namespace proftune {

inline std::string flow_cflags() { return detail::text(proftune_flow_cflags); }
inline std::string flow_ldflags() { return detail::text(proftune_flow_ldflags); }

class FlowPath : public detail::Lender<proftune_flow_path, proftune_flow_path_free, proftune_flow_path_result,
                                       proftune_flow_path_get> {
public:
    using Lender::Lender;
};

class FlowFunction
    : public detail::Report<proftune_flow_function, proftune_flow_function_free, proftune_flow_function_result,
                            proftune_flow_function_get, proftune_flow_function_render> {
public:
    using Report::Report;
    FlowFunction(Text symbol, size_t block_count, Span<proftune_flow_edge> edges)
        : Report(detail::output<Handle *>(proftune_flow_function_new, symbol, block_count, edges.data(),
                                          edges.size())) {}

    void set_source(Text file, uint32_t line = 0) {
        detail::check(proftune_flow_function_set_source(handle(), file, line));
    }
    // Here and in the next, -1 is unknown.
    void set_block(size_t block, Span<uint32_t> lines, int64_t instructions = -1, int has_call = -1) {
        detail::check(
            proftune_flow_function_set_block(handle(), block, lines.data(), lines.size(), instructions, has_call));
    }
    void set_loop_size(size_t loop, int64_t instructions, int64_t unroll = -1) {
        detail::check(proftune_flow_function_set_loop_size(handle(), loop, instructions, unroll));
    }

    void add_edge_counts(Span<size_t> edges, Span<uint64_t> counts) {
        if (edges.size() != counts.size()) throw Error(PROFTUNE_ERROR_ARGUMENT, "each edge needs one count");
        detail::check(proftune_flow_function_add_edge_counts(handle(), edges.data(), counts.data(), edges.size()));
    }
    void add_path(uint64_t number, uint64_t times, bool with_edges = false) {
        detail::check(proftune_flow_function_add_path(handle(), number, times, with_edges));
    }
    void add_trips(size_t loop, uint64_t trips, uint64_t times) {
        detail::check(proftune_flow_function_add_trips(handle(), loop, trips, times));
    }

    uint64_t path_number(Span<size_t> edges) const {
        return detail::output<uint64_t>(proftune_flow_function_path_number, handle(), edges.data(), edges.size());
    }
    FlowPath path(uint64_t number) const {
        return detail::make<FlowPath>(proftune_flow_function_path, handle(), number);
    }
    std::string dot() const { return detail::text(proftune_flow_function_dot, handle()); }
};

class Flow : public detail::Lender<proftune_flow, proftune_flow_free, proftune_flow_result, proftune_flow_get> {
public:
    using Lender::Lender;
    Flow() : Lender(detail::output<Handle *>(proftune_flow_new)) {}

    static Flow open(const Path &path, const OpenOptions &options = {}) {
        return detail::make_watched<Flow>(options, proftune_flow_open, path.c_str());
    }

    void add(const FlowFunction &function) { detail::check(proftune_flow_add(handle(), function.handle())); }
    void merge(const Flow &other) { detail::check(proftune_flow_merge(handle(), other.handle())); }
    void write(const Path &path) const { detail::check(proftune_flow_write(handle(), path.c_str())); }

    void report(const Path &path, const ReportOptions &options = {}) const {
        detail::call_watched(options, proftune_flow_report, handle(), path.c_str());
    }

    FlowFunction function_at(size_t index) const {
        return detail::make<FlowFunction>(proftune_flow_function_at, handle(), index);
    }
    // `file` may be {}.
    std::optional<FlowFunction> find(Text symbol, Text file, uint64_t hash) const {
        auto found = detail::make<FlowFunction>(proftune_flow_find, handle(), symbol, file, hash);
        return found ? std::optional<FlowFunction>(std::move(found)) : std::nullopt;
    }
    // It begins as the other render methods do, and not as the C call does.
    std::string render(proftune_form form = PROFTUNE_FORM_TEXT, size_t width = 0, Text function = {},
                       size_t rows = 0) const {
        return detail::text(proftune_flow_render, handle(), function, rows, form, width);
    }
};

struct FlowRun {
    Flow flow;
    int exit_status;
};

// Also writes the profile to `out`, unless that is empty.
inline FlowRun record_flow(const Command &command, const Path &out = {}, const RunOptions &options = {}) {
    int exit_status = -1;
    const auto record = [&](const proftune_run_options *watched, proftune_flow **flow) {
        const char *file = out.empty() ? nullptr : out.c_str();
        return proftune_flow_record(detail::argv(command).data(), file, watched, &exit_status, flow);
    };
    Flow flow = detail::make_watched<Flow>(options, record);
    return {std::move(flow), exit_status};
}

}  // namespace proftune

#endif
