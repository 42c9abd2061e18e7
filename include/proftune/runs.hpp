// Several runs: reading a folder of them, comparing them, and how they scale.
#ifndef PROFTUNE_RUNS_HPP
#define PROFTUNE_RUNS_HPP

#include "trial.hpp"

namespace proftune {

using ComparisonOptions = Options<proftune_comparison_options>;
using ScalingOptions = Options<proftune_scaling_options>;

class Comparison : public detail::Report<proftune_comparison, proftune_comparison_free, proftune_comparison_result,
                                         proftune_comparison_get, proftune_comparison_render> {
public:
    using Report::Report;

    void report(const Path &path) const { detail::check(proftune_comparison_report(handle(), path.c_str())); }
};

class Scaling : public detail::Report<proftune_scaling, proftune_scaling_free, proftune_scaling_result,
                                      proftune_scaling_get, proftune_scaling_render> {
public:
    using Report::Report;

    void report(const Path &path) const { detail::check(proftune_scaling_report(handle(), path.c_str())); }
};

// A parameter that takes one trial, a vector of them, or a list in braces.
class Trials {
public:
    Trials(const Trial &trial) : handles_{trial.handle()} {}
    Trials(const std::vector<Trial> &trials) {
        for (const Trial &trial : trials) handles_.push_back(trial.handle());
    }
    Trials(std::initializer_list<std::reference_wrapper<const Trial>> trials) {
        for (const Trial &trial : trials) handles_.push_back(trial.handle());
    }

    const proftune_trial *const *data() const noexcept { return handles_.data(); }
    size_t size() const noexcept { return handles_.size(); }

private:
    std::vector<const proftune_trial *> handles_;
};

inline std::vector<Trial> open_runs(const Path &path, const OpenOptions &options = {}) {
    using Runs = detail::Lender<proftune_runs, proftune_runs_free, proftune_runs_result, proftune_runs_get>;
    const Runs runs = detail::make_watched<Runs>(options, proftune_runs_open, path.c_str());
    std::vector<Trial> trials;
    for (const proftune_trial *trial : Span(runs.result().trials, runs.result().trial_count)) {
        trials.push_back(Trial::copy(trial));
    }
    return trials;
}

inline Comparison compare(const Trials &before, const Trials &after, const ComparisonOptions &options = {}) {
    return detail::make<Comparison>(proftune_compare, before.data(), before.size(), after.data(), after.size(),
                                    &options);
}

inline Scaling scale(const Trials &runs, const ScalingOptions &options = {}) {
    return detail::make<Scaling>(proftune_scale, runs.data(), runs.size(), &options);
}

}  // namespace proftune

#endif
