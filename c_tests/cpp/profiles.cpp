// Trials, their analyses, and advice on them.
#include "check.hpp"

#include <cmath>
#include <fstream>
#include <numeric>
#include <proftune.hpp>

using namespace proftune;

// On rank r, f takes r + 1 seconds times `slowness`, and g takes half a second.
static Trial run_of(uint32_t ranks, double slowness) {
    TrialBuilder builder;
    builder.describe("made", 7);
    builder.add_event("f", "SOLVER");
    builder.put_metadata("queue", "debug");
    for (uint32_t rank = 0; rank < ranks; rank++) {
        builder.put({rank, 0, 0}, "f", "TIME", PROFTUNE_EXCLUSIVE, 1e6 * slowness * (rank + 1));
        builder.put({rank, 0, 0}, "g", "TIME", PROFTUNE_EXCLUSIVE, 5e5);
        builder.put_metadata({rank, 0, 0}, "cells", std::to_string(10 * rank));
    }
    return builder.finish();
}

static void values_and_analyses() {
    run_of(4, 1).write("made.json", PROFTUNE_TRIAL_JSON);
    const Trial trial = Trial::open("made.json"), made = run_of(4, 1);
    CHECK(reports(trial, "4 threads"));
    THROWS(trial.report("absent/page.html"), PROFTUNE_ERROR_IO, "absent/page.html");
    CHECK(made.result().id == 7 && groups(events(made.result())[0])[0] == "SOLVER"sv);
    CHECK(threads(trial.result())[3].node == 3 && values(thread_metadata(trial.result())[2])[0] == "20"sv);
    CHECK(trial.metric(PROFTUNE_METRIC_TIME) == "TIME" && !trial.metric(PROFTUNE_METRIC_L1_MISS));
    const Span<double> column = values(trial.column("f"));
    CHECK(std::accumulate(column.begin(), column.end(), 0.0) == 1e7 && trial.value(2, "f"s) == 3e6);
    THROWS(trial.column("absent"), PROFTUNE_ERROR_ARGUMENT, "absent");
    CHECK(trial.sort_events().values == (std::vector{1e7, 2e6}) && name(PROFTUNE_CALLS) == "CALLS"sv);
    CHECK(trial.sort_events(0, {}, PROFTUNE_EXCLUSIVE, 1).indexes == std::vector<size_t>{0});
    CHECK(trial.sort_events(0, {}, PROFTUNE_USEREVENT_MAX).indexes.empty());
    CHECK(trial.derive("TIME * 2").value(1, "f", "(TIME * 2)") == 4e6);
    SelectOptions last_two;
    last_two.threads = "2-3";
    CHECK(TrialBuilder(trial.select(last_two)).finish().value(1, "f") == 4e6);

    const Summary summary = trial.summarize();
    CHECK(top(summary.result())[1].exclusive_sum == 2e6 && has(summary.render(), "4 threads"));
    const Statistics statistics = trial.statistics();
    const auto spreads = events(statistics.result());
    const auto even = std::find_if(spreads.begin(), spreads.end(), [](auto &each) { return each.imbalance == 0; });
    CHECK(even->event->name == "g"sv && quantiles(statistics.result(), spreads[0])[1] == 2.5e6);
    CHECK(has(statistics.render(PROFTUNE_FORM_CSV), "2500000"));
    const Correlations correlations = trial.correlate();
    CHECK(std::abs(pairs(correlations.result())[0].slope - 1e5) < 1e-3 && has(correlations.render(), "cells"));
    CHECK(constant(correlations.result())[0].event == "g"sv);

    Facts facts;
    facts.assert_statistics(statistics);
    facts.assert_correlations(correlations);
    const FactList listed = facts.list("statistic");
    CHECK(proftune::facts(listed.result()).size() == 2 && has(facts.render(PROFTUNE_FORM_JSON), "\"correlation\""));
}

static void several_runs() {
    const Trial two = run_of(2, 1), four = run_of(4, 1), eight = run_of(8, 1);
    const double limit = 0.05;
    ComparisonOptions options;
    options.fail_above = &limit;
    const Comparison comparison = compare(two, run_of(2, 3), options);
    CHECK(comparison.result().failed && events(comparison.result())[0].after == 4.5e6);
    CHECK(has(comparison.render(PROFTUNE_FORM_CSV), "4500000"));
    CHECK(reports(comparison, "The largest changes"));
    THROWS(compare(two, std::vector<Trial>()), PROFTUNE_ERROR_ARGUMENT, "a run on each side");

    const Scaling scaling = scale({two, four, eight});
    CHECK(scaling.result().prediction && scaling.result().best_ranks > 0);
    CHECK(reports(scaling, "Strong scaling has an efficiency of"));
    // f's mean, and what the last rank takes beyond that, grow alike.
    const auto at_eight = [&](size_t place) { return values(scaling.result(), events(scaling.result())[place])[2]; };
    CHECK(points(scaling.result())[2].ranks == 8 && std::max(at_eight(0), at_eight(1)) == 4.5e6);
    CHECK(std::min(at_eight(0), at_eight(1)) == 3.5e6);
    CHECK(has(scaling.render(PROFTUNE_FORM_JSON), "\"speedup\""));
    Facts facts;
    facts.assert_comparison(comparison);
    facts.assert_scaling(scaling);
    const std::string found = facts.advise().render(PROFTUNE_FORM_JSON);
    CHECK(has(found, "regression") && has(found, "poor_scaling"));
}

static void rules_on(const Path &path) {
    OpenOptions stopping;
    stopping.progress = stop;
    STOPS(open_runs(path, stopping), PROFTUNE_STAGE_READING);
    const std::vector<Trial> runs = open_runs(path);
    CHECK(runs.size() == 1 && runs[0].result().thread_count == 8);

    std::ofstream("job.toml") << "[facts.job]\nqueue = 'text'\nhours = 'number'\nurgent = 'flag'\n";
    Rules rules;
    rules.add_file("job.toml");
    rules.add_text("[[rule]]\nname = 'queue'\nfor = { j = 'job', r = 'run' }\nwhen = 'j.urgent'\n"
                   "message = '{j.queue} for {r.ranks} ranks'\ngain = 'j.hours * 3600'\n");
    Facts facts;
    facts.assert_trial(runs[0]);
    STOPS(facts.assert_analyses(runs[0], stop), PROFTUNE_STAGE_ANALYSING);
    facts.assert_analyses(runs[0], rules);
    facts.assert_fact("job", "mine", {text_field("queue", "debug"), number_field("hours", 2), flag_field("urgent", 1)});
    Findings findings = facts.advise(rules);
    const proftune_advice &first = advice(findings.result())[0];
    CHECK(first.message == "debug for 8 ranks"sv && first.gain_seconds == 7200);
    facts.remove("mine");
    findings = facts.advise(rules);
    CHECK(advice(findings.result())[0].rule == "follows_metadata"sv);
    CHECK(environment(*findings.result().data_needed)[1] == "TAU_CALLPATH=1"sv);

    const Rules moved = std::move(rules);
    THROWS(facts.advise(rules), PROFTUNE_ERROR_ARGUMENT, "moved from");
}

static void sampling() {
    ProfileRecordOptions options;
    options.rate = 1000;
    CHECK(record_profile({"awk", "BEGIN { while (i < 5000000) i++; exit 3 }"}, "sampled", options) == 3);
    const Trial sampled = Trial::open("sampled");
    CHECK(sampled.result().metrics[0] == "TIME"sv);
    options.progress = stop;
    STOPS(record_profile({"true"}, "stopped", options), PROFTUNE_STAGE_RUNNING);
}

int main(int argc, char **argv) {
    CHECK(argc == 4);
    Scratch scratch;
    values_and_analyses();
    several_runs();
    sampling();
    rules_on(argv[3]);
    const Trial heat = Trial::open(argv[3]);
    CHECK(heat.value(0, "MPI_Allreduce", {}, PROFTUNE_CALLS) == 1000);
}
