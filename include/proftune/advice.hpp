// Facts, the rules that run on them, and what those find.
#ifndef PROFTUNE_ADVICE_HPP
#define PROFTUNE_ADVICE_HPP

#include "flow.hpp"
#include "runs.hpp"
#include "tuning.hpp"

namespace proftune {

// Fields for Facts::assert_fact. They borrow their strings, so a string_view lasts only to the end of the statement.
inline proftune_field number_field(const Text &name, double number) {
    return {name, PROFTUNE_FIELD_NUMBER, number, nullptr};
}
inline proftune_field text_field(const Text &name, const Text &text) { return {name, PROFTUNE_FIELD_TEXT, 0, text}; }
inline proftune_field flag_field(const Text &name, bool flag) {
    return {name, PROFTUNE_FIELD_FLAG, flag ? 1. : 0., nullptr};
}

class Rules : public detail::Owner<proftune_rules, proftune_rules_free> {
public:
    using Owner::Owner;
    // The built-in ones.
    Rules() : Owner(detail::output<Handle *>(proftune_rules_new)) {}

    void add_file(const Path &path) { detail::check(proftune_rules_add_file(handle(), path.c_str())); }
    void add_text(Text toml) { detail::check(proftune_rules_add_text(handle(), toml)); }
};

class FactList : public detail::Lender<proftune_fact_list, proftune_fact_list_free, proftune_fact_list_result,
                                       proftune_fact_list_get> {
public:
    using Lender::Lender;
};

class Facts : public detail::Owner<proftune_facts, proftune_facts_free> {
public:
    using Owner::Owner;
    Facts() : Owner(detail::output<Handle *>(proftune_facts_new)) {}

    void assert_fact(Text kind, Text name, Span<proftune_field> fields) {
        detail::check(proftune_facts_assert(handle(), kind, name, fields.data(), fields.size()));
    }
    void remove(Text name) { detail::check(proftune_facts_remove(handle(), name)); }

    void assert_trial(const Trial &trial, double timer_cost_seconds = 0) {
        detail::check(proftune_facts_assert_trial(handle(), trial.handle(), timer_cost_seconds));
    }
    void assert_analyses(const Trial &trial, const Progress &progress = {}) { analyse(trial, nullptr, progress); }
    // Only the kinds that one of the rules matches.
    void assert_analyses(const Trial &trial, const Rules &rules, const Progress &progress = {}) {
        analyse(trial, detail::required(rules), progress);
    }
    void assert_statistics(const Statistics &statistics) {
        detail::check(proftune_facts_assert_statistics(handle(), statistics.handle()));
    }
    void assert_correlations(const Correlations &correlations) {
        detail::check(proftune_facts_assert_correlations(handle(), correlations.handle()));
    }
    void assert_comparison(const Comparison &comparison) {
        detail::check(proftune_facts_assert_comparison(handle(), comparison.handle()));
    }
    void assert_scaling(const Scaling &scaling) {
        detail::check(proftune_facts_assert_scaling(handle(), scaling.handle()));
    }
    void assert_replay(const Replay &replay) { detail::check(proftune_facts_assert_replay(handle(), replay.handle())); }
    void assert_tuning(const Tuning &tuning) { detail::check(proftune_facts_assert_tuning(handle(), tuning.handle())); }
    void assert_explanation(const Explanation &explanation) {
        detail::check(proftune_facts_assert_explanation(handle(), explanation.handle()));
    }
    void assert_flow(const Flow &flow) { detail::check(proftune_facts_assert_flow(handle(), flow.handle())); }
    // With shares of the time in a profile of the optimised build.
    void assert_flow(const Flow &flow, const Trial &samples) {
        detail::check(proftune_facts_assert_timed_flow(handle(), flow.handle(), samples.handle()));
    }

    Findings advise() const { return detail::make<Findings>(proftune_facts_advise, handle(), nullptr); }
    Findings advise(const Rules &rules) const {
        return detail::make<Findings>(proftune_facts_advise, handle(), detail::required(rules));
    }
    FactList list(Text kind = {}) const { return detail::make<FactList>(proftune_facts_list, handle(), kind); }
    std::string render(proftune_form form = PROFTUNE_FORM_TEXT, size_t width = 0) const {
        return detail::text(proftune_facts_render, handle(), form, width);
    }

private:
    void analyse(const Trial &trial, const proftune_rules *rules, const Progress &progress) {
        detail::Watcher watcher(progress);
        watcher.finish(proftune_facts_assert_analyses(handle(), trial.handle(), rules, watcher.callback(), &watcher));
    }
};

}  // namespace proftune

#endif
