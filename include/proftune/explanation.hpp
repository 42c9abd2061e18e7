// Where an HDF5 program's time and memory go, and why.
#ifndef PROFTUNE_EXPLANATION_HPP
#define PROFTUNE_EXPLANATION_HPP

#include "trial.hpp"

namespace proftune {

using ExplainOptions = WatchedOptions<proftune_explain_options>;

class Explanation : public detail::Report<proftune_explanation, proftune_explanation_free, proftune_explanation_result,
                                          proftune_explanation_get, proftune_explanation_render> {
public:
    using Report::Report;

    static Explanation copy(const proftune_explanation *borrowed) {
        return detail::make<Explanation>(proftune_explanation_copy, borrowed);
    }

    Trial trial() const { return detail::make<Trial>(proftune_explanation_trial, handle()); }

    void report(const Path &path) const { detail::check(proftune_explanation_report(handle(), path.c_str())); }
};

inline Explanation explain(const Command &command, const ExplainOptions &options = {}) {
    return detail::make_watched<Explanation>(options, proftune_explain, detail::argv(command).data());
}

}  // namespace proftune

#endif
