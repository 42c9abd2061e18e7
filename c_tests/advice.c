// Facts, rules, data needed, comparison and scaling.
#include "check.h"
#include <math.h>

static const char rule[] = "[facts.job]\nqueue = 'text'\nhours = 'number'\nurgent = 'flag'\n"
                           "[[rule]]\nname = 'queue'\nfor = { j = 'job', r = 'run', s = 'statistic', c = 'correlation' }\n"
                           "when = \"j.urgent && s.event == c.event2 && c.event == 'MPI_Allreduce()' && c.correlation < -0.9995\"\n"
                           "message = '{j.queue} for {r.ranks} ranks'\ngain = 'j.hours * 3600'\n";

static void check_first(const proftune_facts *facts, const proftune_rules *rules, const char *name, const char *words) {
    proftune_findings *findings;
    const proftune_findings_result *result;
    OK(proftune_facts_advise(facts, rules, &findings));
    OK(proftune_findings_get(findings, &result));
    CHECK(result->advice_count && !strcmp(result->advice[0]->rule, name) && strstr(result->advice[0]->message, words));
    char *text;
    OK(proftune_findings_render(findings, PROFTUNE_FORM_JSON, 0, &text));
    check_text(text, "\"data_needed\"");
    proftune_findings_free(findings);
}

static void on_a_trial(const proftune_trial *trial) {
    proftune_facts *facts;
    proftune_statistics *statistics;
    proftune_correlations *correlations;
    OK(proftune_facts_new(&facts));
    OK(proftune_trial_statistics(trial, NULL, PROFTUNE_EXCLUSIVE, NULL, &statistics));
    OK(proftune_trial_correlate(trial, NULL, &correlations));
    OK(proftune_facts_assert_trial(facts, trial, 0));
    OK(proftune_facts_assert_statistics(facts, statistics));
    OK(proftune_facts_assert_correlations(facts, correlations));
    OK(proftune_facts_assert_analyses(facts, trial, NULL, NULL, NULL));
    FAILS(proftune_facts_assert_trial(facts, trial, -1), PROFTUNE_ERROR_ARGUMENT, "timer_cost_seconds");
    FAILS(proftune_facts_assert_statistics(facts, NULL), PROFTUNE_ERROR_ARGUMENT, "NULL");
    proftune_statistics_free(statistics);
    proftune_correlations_free(correlations);

    proftune_findings *findings;
    const proftune_findings_result *result;
    OK(proftune_facts_advise(facts, NULL, &findings));
    OK(proftune_findings_get(findings, &result));
    const proftune_data_needed *needed = result->data_needed;
    CHECK(needed->call_paths && needed->l1_misses && !needed->time && needed->data_type == PROFTUNE_NEED_CALL_PATHS);
    CHECK(strstr(needed->environment[0], "TAU_METRICS=TIME:") && !strcmp(needed->environment[1], "TAU_CALLPATH=1"));
    proftune_findings_free(findings);

    proftune_rules *rules;
    OK(proftune_rules_new(&rules));
    OK(proftune_rules_add_text(rules, rule));
    FAILS(proftune_rules_add_text(rules, "\n[[rule]]\nname = 1"), PROFTUNE_ERROR_FORMAT, "rules:3:");
    FAILS(proftune_rules_add_file(rules, "absent.toml"), PROFTUNE_ERROR_IO, "absent.toml");
    const proftune_field fields[] = {{"queue", PROFTUNE_FIELD_TEXT, 0, "debug"}, {"hours", PROFTUNE_FIELD_NUMBER, 2, NULL}, {"urgent", PROFTUNE_FIELD_FLAG, 1, NULL}};
    OK(proftune_facts_assert(facts, "job", "my job", fields, 3));
    check_first(facts, rules, "queue", "debug for 8 ranks");

    proftune_fact_list *list;
    const proftune_fact_list_result *listed;
    OK(proftune_facts_list(facts, "job", &list));
    OK(proftune_facts_remove(facts, "my job"));
    FAILS(proftune_facts_remove(facts, "my job"), PROFTUNE_ERROR_ARGUMENT, "no fact is called");
    OK(proftune_fact_list_get(list, &listed));
    CHECK(listed->fact_count == 1 && listed->facts[0]->field_count == 3 && !strcmp(listed->facts[0]->fields[0].text, "debug"));
    check_first(facts, rules, "follows_metadata", "cells");
    char *text;
    OK(proftune_facts_render(facts, PROFTUNE_FORM_TEXT, 0, &text));
    check_text(text, "event/MPI_Init()");
    proftune_fact_list_free(list);
    proftune_rules_free(rules);
    proftune_facts_free(facts);
}

// Its one event takes a second for each rank.
static proftune_trial *run_of(uint32_t ranks) {
    proftune_trial_builder *builder;
    proftune_trial *trial;
    OK(proftune_trial_builder_new(NULL, &builder));
    for (uint32_t rank = 0; rank < ranks; rank++) {
        proftune_thread thread = {rank, 0, 0};
        OK(proftune_trial_builder_put(builder, thread, "f", "TIME", PROFTUNE_EXCLUSIVE, 1e6 * ranks));
    }
    OK(proftune_trial_builder_finish(builder, &trial));
    proftune_trial_builder_free(builder);
    return trial;
}

static void on_several_runs(void) {
    proftune_trial *owned[] = {run_of(2), run_of(4), run_of(8)};
    const proftune_trial *runs[] = {owned[0], owned[1], owned[2]};
    proftune_facts *facts;
    OK(proftune_facts_new(&facts));

    const double limit = 0.05;
    DEFAULT_OPTIONS(proftune_comparison_options, options);
    options.fail_above = &limit;
    proftune_comparison *comparison;
    const proftune_comparison_result *compared;
    OK(proftune_compare(runs, 1, runs + 1, 1, &options, &comparison));
    OK(proftune_comparison_get(comparison, &compared));
    CHECK(compared->failed && compared->total->after == 4e6 && isnan(compared->events[0]->p_value) && compared->advice[0]->gain_seconds == 2);
    OK(proftune_facts_assert_comparison(facts, comparison));
    check_first(facts, NULL, "regression", "2.00 s to 4.00 s");
    proftune_comparison_free(comparison);
    FAILS(proftune_compare(runs, 1, NULL, 0, NULL, &comparison), PROFTUNE_ERROR_ARGUMENT, "a run on each side");

    proftune_scaling *scaling;
    const proftune_scaling_result *scaled;
    OK(proftune_scale(runs, 3, NULL, &scaling));
    OK(proftune_scaling_get(scaling, &scaled));
    CHECK(scaled->points[2]->speedup == 0.25 && !strcmp(scaled->events[0]->fit->term, "p") && fabs(scaled->events[0]->fit->predicted - 32e6) < 1);
    OK(proftune_facts_assert_scaling(facts, scaling));
    check_first(facts, NULL, "poor_scaling", "8 ranks");
    proftune_scaling_free(scaling);
    proftune_facts_free(facts);
    for (int run = 0; run < 3; run++) proftune_trial_free(owned[run]);
}

static void on_a_recording(const char *path) {
    proftune_recording *recording;
    proftune_replay *replay;
    proftune_tuning *tuning;
    proftune_facts *facts;
    OK(proftune_recording_open(path, &recording));
    OK(proftune_recording_replay(recording, NULL, &replay));
    OK(proftune_recording_tune(recording, NULL, &tuning));
    OK(proftune_facts_new(&facts));
    OK(proftune_facts_assert_replay(facts, replay));
    char *text;
    OK(proftune_facts_render(facts, PROFTUNE_FORM_JSON, 0, &text));
    check_text(text, "\"kind\":\"cache_replay\"");
    OK(proftune_facts_assert_tuning(facts, tuning));
    check_first(facts, NULL, "cache_entry_too_large", "local heap");
    proftune_facts_free(facts);
    proftune_tuning_free(tuning);
    proftune_replay_free(replay);
    proftune_recording_free(recording);
}

int main(int argc, char **argv) {
    CHECK(argc == 4);
    proftune_runs *runs;
    const proftune_runs_result *opened;
    proftune_trial *copy;
    OK(proftune_runs_open(argv[3], NULL, &runs));
    OK(proftune_runs_get(runs, &opened));
    CHECK(opened->trial_count == 1);
    OK(proftune_trial_copy(opened->trials[0], &copy));
    proftune_runs_free(runs);
    on_a_trial(copy);
    proftune_trial_free(copy);
    on_several_runs();
    on_a_recording(argv[2]);
    return 0;
}
