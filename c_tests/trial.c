// Builds a trial, looks into it, analyses it, and takes it through a file.
#include "check.h"
#include <math.h>
#include <unistd.h>

#define NEAR(value, expected) CHECK(fabs((value) - (expected)) < 1e-9)

// On rank r, work takes 10(r + 1) with 2(r + 1) misses, and wait takes the rest of 50. Only rank 2 calls rare.
static proftune_trial *build(void) {
    proftune_trial_builder *builder;
    OK(proftune_trial_builder_new(NULL, &builder));
    OK(proftune_trial_builder_describe(builder, "demo", 7, 64));
    OK(proftune_trial_builder_add_event(builder, "work [{w.c} {5,1}-{9,2}]", "SOLVER | HOT"));
    for (uint32_t rank = 4; rank-- > 0;) {
        proftune_thread thread = {rank, 0, 0};
        const char *work = "work [{w.c} {5,1}-{9,2}]";
        OK(proftune_trial_builder_put(builder, thread, work, "TIME", PROFTUNE_EXCLUSIVE, -1));
        OK(proftune_trial_builder_put(builder, thread, work, "TIME", PROFTUNE_EXCLUSIVE, 10 * (rank + 1)));
        OK(proftune_trial_builder_put(builder, thread, work, "PAPI_L1_DCM", PROFTUNE_EXCLUSIVE, 2 * (rank + 1)));
        OK(proftune_trial_builder_put(builder, thread, "wait", "TIME", PROFTUNE_EXCLUSIVE, 40 - 10.0 * rank));
        OK(proftune_trial_builder_put(builder, thread, "main", "TIME", PROFTUNE_INCLUSIVE, 50 + rank));
        OK(proftune_trial_builder_put(builder, thread, "bytes", NULL, PROFTUNE_USEREVENT_MAX, 8));
        OK(proftune_trial_builder_put(builder, thread, "cells", NULL, PROFTUNE_METADATA, rank * rank));
        OK(proftune_trial_builder_put_metadata(builder, &thread, "host", "n1"));
    }
    proftune_thread third = {2, 0, 0};
    OK(proftune_trial_builder_put(builder, third, "rare", NULL, PROFTUNE_CALLS, 3));
    FAILS(proftune_trial_builder_put(builder, third, "f", NULL, PROFTUNE_EXCLUSIVE, 1), PROFTUNE_ERROR_ARGUMENT, "metric is NULL");
    FAILS(proftune_trial_builder_put(builder, third, "f", "M", PROFTUNE_SLOPE, 1), PROFTUNE_ERROR_ARGUMENT, "type is 10");
    proftune_trial *trial;
    OK(proftune_trial_builder_finish(builder, &trial));
    proftune_trial_builder_free(builder);
    return trial;
}

static void look_up(const proftune_trial *trial) {
    const proftune_trial_result *info;
    OK(proftune_trial_get(trial, &info));
    CHECK(!strcmp(info->name, "demo") && info->id == 7 && !info->source && info->original_threads == 64);
    CHECK(info->thread_count == 4 && info->threads[3].node == 3 && info->event_count == 4 && info->user_event_count == 1);
    CHECK(!strcmp(info->main_event->name, "main") && info->main_inclusive == 53);
    const proftune_event *work = info->event_map[0];
    CHECK(work == info->events[3] && !strcmp(work->file, "w.c") && work->end_line == 9 && !strcmp(work->groups[0], "HOT"));
    CHECK(!strcmp(info->metadata->values[0], "n1") && !strcmp(info->thread_metadata[3].values[0], "9"));

    double value;
    proftune_column column;
    OK(proftune_trial_value(trial, 1, "wait", NULL, PROFTUNE_EXCLUSIVE, &value));
    CHECK(value == 30);
    OK(proftune_trial_value(trial, 1, "rare", NULL, PROFTUNE_CALLS, &value));
    CHECK(value == 0);
    OK(proftune_trial_value(trial, 2, "cells", NULL, PROFTUNE_METADATA, &value));
    CHECK(value == 4);
    OK(proftune_trial_column(trial, "rare", NULL, PROFTUNE_CALLS, &column));
    CHECK(column.count == 1 && column.threads[0] == 2 && column.values[0] == 3);
    FAILS(proftune_trial_value(trial, 4, "wait", NULL, PROFTUNE_CALLS, &value), PROFTUNE_ERROR_ARGUMENT, "has 4");
    FAILS(proftune_trial_column(trial, "wiat", NULL, PROFTUNE_CALLS, &column), PROFTUNE_ERROR_ARGUMENT, "no event");
    FAILS(proftune_trial_column(trial, "wait", "X", PROFTUNE_EXCLUSIVE, &column), PROFTUNE_ERROR_ARGUMENT, "no metric");

    const char *metric;
    OK(proftune_trial_metric(trial, PROFTUNE_METRIC_L2_ACCESS, &metric));
    CHECK(!strcmp(metric, "PAPI_L1_DCM"));
    OK(proftune_trial_metric(trial, PROFTUNE_METRIC_TLB_MISS, &metric));
    CHECK(!metric);
    FAILS(proftune_trial_metric(trial, 11, &metric), PROFTUNE_ERROR_ARGUMENT, "0 to 10");
    CHECK(!strcmp(proftune_value_type_name(8), "USEREVENT_SUMSQR") && !strcmp(proftune_value_type_name(10), "SLOPE"));
    CHECK(!*proftune_value_type_name(13));

    size_t order[2];
    double values[2];
    OK(proftune_trial_sort_events(trial, 3, NULL, PROFTUNE_EXCLUSIVE, 2, order, values));
    CHECK(info->events[order[0]] == work && values[0] == 40 && values[1] == 10);
    OK(proftune_trial_sort_events(trial, PROFTUNE_ALL_THREADS, NULL, PROFTUNE_INCLUSIVE, 1, order, NULL));
    CHECK(info->events[order[0]] == info->main_event);
    FAILS(proftune_trial_sort_events(trial, 0, NULL, PROFTUNE_CALLS, 5, order, NULL), PROFTUNE_ERROR_ARGUMENT, "4 events");
}

static void take_statistics(const proftune_trial *trial) {
    const char *const patterns[] = {"work", NULL};
    DEFAULT_OPTIONS(proftune_select_options, filter);
    filter.events = patterns;
    filter.threads = "1-3";
    proftune_trial *part, *derived;
    OK(proftune_trial_select(trial, &filter, &part));
    OK(proftune_trial_derive(part, "TIME + PAPI_L1_DCM", &derived));
    const double median = 0.5;
    DEFAULT_OPTIONS(proftune_statistics_options, options);
    options.quantiles = &median;
    options.quantile_count = 1;
    proftune_statistics *statistics;
    OK(proftune_trial_statistics(derived, "(TIME + PAPI_L1_DCM)", PROFTUNE_EXCLUSIVE, &options, &statistics));
    proftune_trial_free(part);
    proftune_trial_free(derived);
    const proftune_statistics_result *result;
    OK(proftune_statistics_get(statistics, &result));
    const proftune_event_statistics *row = result->events[0];
    CHECK(result->event_count == 1 && row->event->line == 5 && row->max == 48 && row->max_thread == 2 && row->quantiles[0] == 36);
    NEAR(row->variance, 144);
    NEAR(row->imbalance, 12);
    char *text;
    OK(proftune_statistics_render(statistics, PROFTUNE_FORM_CSV, 0, &text));
    check_text(text, "\"standard_deviation\"");
    FAILS(proftune_statistics_render(statistics, 3, 0, &text), PROFTUNE_ERROR_ARGUMENT, "form is 3");
    proftune_statistics_free(statistics);
}

static void correlate(const proftune_trial *trial) {
    proftune_correlations *correlations;
    const proftune_correlations_result *result;
    OK(proftune_trial_correlate(trial, NULL, &correlations));
    OK(proftune_correlations_get(correlations, &result));
    const proftune_pair *pair = result->pairs[0];
    CHECK(result->pair_count == 3 && !strcmp(pair->baseline->event, "wait") && pair->comparison->value_type == PROFTUNE_EXCLUSIVE);
    NEAR(pair->correlation, -1);
    NEAR(pair->slope, -1);
    NEAR(pair->intercept, 50);
    proftune_correlations_free(correlations);

    const proftune_series wait = {"wait", NULL, PROFTUNE_EXCLUSIVE}, constant = {"bytes", NULL, PROFTUNE_USEREVENT_MAX};
    DEFAULT_OPTIONS(proftune_correlation_options, options);
    options.baseline = &wait;
    options.comparison = &constant;
    OK(proftune_trial_correlate(trial, &options, &correlations));
    OK(proftune_correlations_get(correlations, &result));
    CHECK(isnan(result->pairs[0]->correlation) && result->constant_count == 1);
    char *text;
    OK(proftune_correlations_render(correlations, PROFTUNE_FORM_JSON, 0, &text));
    check_text(text, "\"correlation\":null");
    proftune_correlations_free(correlations);
}

static int cancel(const proftune_progress *progress, void *stage) {
    *(proftune_stage *)stage = progress->stage;
    return 1;
}

static void write_and_open(const proftune_trial *trial, const char *shipped) {
    char path[] = "trial-XXXXXX";
    CHECK(!close(mkstemp(path)));
    OK(proftune_trial_write(trial, path, PROFTUNE_TRIAL_PPK, NULL));
    proftune_trial *opened;
    proftune_summary *summary;
    const proftune_summary_result *result;
    OK(proftune_trial_open(path, NULL, &opened));
    DEFAULT_OPTIONS(proftune_summary_options, misses);
    misses.metric = "PAPI_L1_DCM";
    OK(proftune_trial_summarize(opened, &misses, &summary));
    proftune_trial_free(opened);
    OK(proftune_summary_get(summary, &result));
    CHECK(result->total == 20 && result->top[0]->event->line == 5);
    char *text;
    OK(proftune_summary_render(summary, PROFTUNE_FORM_TEXT, 80, &text));
    check_text(text, "4 threads, 4 events, 1 user event");
    proftune_summary_free(summary);
    CHECK(!truncate(path, 40));
    FAILS(proftune_trial_open(path, NULL, &opened), PROFTUNE_ERROR_FORMAT, "cut short");
    CHECK(!unlink(path) && !opened);
    FAILS(proftune_trial_open(path, NULL, &opened), PROFTUNE_ERROR_IO, path);

    proftune_stage stage = PROFTUNE_STAGE_RUNNING;
    DEFAULT_OPTIONS(proftune_open_options, options);
    options.on_progress = cancel;
    options.progress_data = &stage;
    FAILS(proftune_trial_open(shipped, &options, &opened), PROFTUNE_ERROR_CANCELLED, "cancelled");
    CHECK(stage == PROFTUNE_STAGE_READING);
    FAILS(proftune_trial_summarize(NULL, NULL, &summary), PROFTUNE_ERROR_ARGUMENT, "trial is NULL");
    FAILS(proftune_summary_get(NULL, &result), PROFTUNE_ERROR_ARGUMENT, "NULL");
}

static void sample_a_program(void) {
    const char *const busy[] = {"awk", "BEGIN { while (i < 5000000) i++; exit 3 }", NULL};
    char folder[] = "sampled-XXXXXX", file[64];
    int status;
    proftune_trial *trial;
    const proftune_trial_result *result;
    CHECK(mkdtemp(folder));
    OK(proftune_profile_record(busy, folder, NULL, &status));
    CHECK(status == 3);
    FAILS(proftune_profile_record(busy, folder, NULL, &status), PROFTUNE_ERROR_IO, "not empty");
    OK(proftune_trial_open(folder, NULL, &trial));
    OK(proftune_trial_get(trial, &result));
    CHECK(result->thread_count == 1 && !strcmp(result->metrics[0], "TIME"));
    snprintf(file, sizeof file, "%s/profile.pb.gz", folder);
    CHECK(!unlink(file) && !rmdir(folder));
    OK(proftune_trial_write(trial, "/dev/null", PROFTUNE_TRIAL_SPEEDSCOPE, "TIME"));
    FAILS(proftune_trial_write(trial, "/dev/null", PROFTUNE_TRIAL_PPROF, "TIME"), PROFTUNE_ERROR_ARGUMENT, "all metrics");
    proftune_trial_free(trial);
}

int main(int argc, char **argv) {
    CHECK(argc == 4);
    proftune_trial *trial = build();
    look_up(trial);
    take_statistics(trial);
    correlate(trial);
    write_and_open(trial, argv[3]);
    sample_a_program();
    proftune_trial_free(trial);
    return 0;
}
