// One run's measurements, and their analyses. A metric of {} means time, or else the first metric.
#ifndef PROFTUNE_TRIAL_HPP
#define PROFTUNE_TRIAL_HPP

#include <algorithm>
#include <optional>
#include <vector>

#include "options.hpp"

namespace proftune {

using SelectOptions = Options<proftune_select_options>;
using ProfileRecordOptions = WatchedOptions<proftune_profile_record_options>;
using SummaryOptions = Options<proftune_summary_options>;
using StatisticsOptions = Options<proftune_statistics_options>;
using CorrelationOptions = WatchedOptions<proftune_correlation_options>;

inline const char *name(proftune_value_type type) noexcept { return proftune_value_type_name(type); }

class Summary : public detail::Report<proftune_summary, proftune_summary_free, proftune_summary_result,
                                      proftune_summary_get, proftune_summary_render> {
public:
    using Report::Report;
};

class Statistics : public detail::Report<proftune_statistics, proftune_statistics_free, proftune_statistics_result,
                                         proftune_statistics_get, proftune_statistics_render> {
public:
    using Report::Report;
};

class Correlations
    : public detail::Report<proftune_correlations, proftune_correlations_free, proftune_correlations_result,
                            proftune_correlations_get, proftune_correlations_render> {
public:
    using Report::Report;
};

class Findings : public detail::Report<proftune_findings, proftune_findings_free, proftune_findings_result,
                                       proftune_findings_get, proftune_findings_render> {
public:
    using Report::Report;
};

// Places in the trial's list of events or user events, and their values, the greatest first.
struct SortedEvents {
    std::vector<size_t> indexes;
    std::vector<double> values;
};

class Trial : public detail::Lender<proftune_trial, proftune_trial_free, proftune_trial_result, proftune_trial_get> {
public:
    using Lender::Lender;

    static Trial open(const Path &path, const OpenOptions &options = {}) {
        return detail::make_watched<Trial>(options, proftune_trial_open, path.c_str());
    }
    static Trial copy(const proftune_trial *borrowed) { return detail::make<Trial>(proftune_trial_copy, borrowed); }

    Trial select(const SelectOptions &options) const {
        return detail::make<Trial>(proftune_trial_select, handle(), &options);
    }
    Trial derive(Text expression) const { return detail::make<Trial>(proftune_trial_derive, handle(), expression); }
    void write(const Path &path, proftune_trial_format format, Text metric = {}) const {
        detail::check(proftune_trial_write(handle(), path.c_str(), format, metric));
    }

    Findings advise(const ReportOptions &options = {}) const {
        return detail::make_watched<Findings>(options, proftune_trial_advise, handle());
    }
    void report(const Path &path, const ReportOptions &options = {}) const {
        detail::call_watched(options, proftune_trial_report, handle(), path.c_str());
    }

    std::optional<std::string> metric(proftune_metric_role role) const {
        const char *found = detail::output<const char *>(proftune_trial_metric, handle(), role);
        return found ? std::optional<std::string>(found) : std::nullopt;
    }
    // Borrowed from the trial. threads() and values() make spans of it.
    proftune_column column(Text event, Text metric = {}, proftune_value_type type = PROFTUNE_EXCLUSIVE) const & {
        return detail::output<proftune_column>(proftune_trial_column, handle(), event, metric, type);
    }
    void column(Text, Text = {}, proftune_value_type = PROFTUNE_EXCLUSIVE) const && = delete;
    double value(int64_t thread, Text event, Text metric = {}, proftune_value_type type = PROFTUNE_EXCLUSIVE) const {
        return detail::output<double>(proftune_trial_value, handle(), thread, event, metric, type);
    }
    // At most `limit` of them.
    SortedEvents sort_events(int64_t thread = PROFTUNE_ALL_THREADS, Text metric = {},
                             proftune_value_type type = PROFTUNE_EXCLUSIVE, size_t limit = SIZE_MAX) const {
        const bool of_user_events = type >= PROFTUNE_USEREVENT_NUMEVENTS && type <= PROFTUNE_USEREVENT_SUMSQR;
        const size_t count = std::min(limit, of_user_events ? result().user_event_count : result().event_count);
        SortedEvents sorted{std::vector<size_t>(count), std::vector<double>(count)};
        detail::check(proftune_trial_sort_events(handle(), thread, metric, type, count, sorted.indexes.data(),
                                                 sorted.values.data()));
        return sorted;
    }

    Summary summarize(const SummaryOptions &options = {}) const {
        return detail::make<Summary>(proftune_trial_summarize, handle(), &options);
    }
    Statistics statistics(Text metric = {}, proftune_value_type type = PROFTUNE_EXCLUSIVE,
                          const StatisticsOptions &options = {}) const {
        return detail::make<Statistics>(proftune_trial_statistics, handle(), metric, type, &options);
    }
    Correlations correlate(const CorrelationOptions &options = {}) const {
        return detail::make_watched<Correlations>(options, proftune_trial_correlate, handle());
    }
};

class TrialBuilder : public detail::Owner<proftune_trial_builder, proftune_trial_builder_free> {
public:
    using Owner::Owner;
    TrialBuilder() : Owner(detail::output<Handle *>(proftune_trial_builder_new, nullptr)) {}
    explicit TrialBuilder(const Trial &from)
        : Owner(detail::output<Handle *>(proftune_trial_builder_new, detail::required(from))) {}

    void put(proftune_thread thread, Text event, Text metric, proftune_value_type type, double value) {
        detail::check(proftune_trial_builder_put(handle(), thread, event, metric, type, value));
    }
    void put_metadata(Text key, Text value) {
        detail::check(proftune_trial_builder_put_metadata(handle(), nullptr, key, value));
    }
    void put_metadata(proftune_thread thread, Text key, Text value) {
        detail::check(proftune_trial_builder_put_metadata(handle(), &thread, key, value));
    }
    void add_event(Text event, Text groups = "") {
        detail::check(proftune_trial_builder_add_event(handle(), event, groups));
    }
    void describe(Text name, int64_t id = 0, size_t original_threads = 0) {
        detail::check(proftune_trial_builder_describe(handle(), name, id, original_threads));
    }
    // Leaves the builder empty.
    Trial finish() { return detail::make<Trial>(proftune_trial_builder_finish, handle()); }
};

// Samples a program with Linux perf into a folder for Trial::open, and gives its exit status.
[[nodiscard]] inline int record_profile(const Command &command, const Path &folder,
                                        const ProfileRecordOptions &options = {}) {
    return detail::launch(options, proftune_profile_record, command, folder.c_str());
}

}  // namespace proftune

#endif
