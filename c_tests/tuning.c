// The main job from C: record, replay, tune with progress, cancel, and read the results.
#include "check.h"

#include <pthread.h>
#include <unistd.h>

typedef struct {
    pthread_t caller;
    int cancel_at, stages_seen, notices;
} Watch;

static int watch(const proftune_progress *progress, void *data) {
    Watch *seen = (Watch *)data;
    CHECK(pthread_equal(seen->caller, pthread_self()));
    seen->stages_seen |= 1 << progress->stage;
    seen->notices += progress->notice != NULL;
    return (int)progress->stage == seen->cancel_at;
}

static void check_replay(const proftune_recording *recording) {
    proftune_replay *replay;
    const proftune_replay_result *result;
    char *text;
    OK(proftune_recording_replay(recording, NULL, &replay));
    OK(proftune_replay_get(replay, &result));
    CHECK(result->file_count == 1);
    const proftune_file_replay *file = result->files[0];
    CHECK(!strcmp(file->path, "text.h5") && file->self_check == PROFTUNE_SELF_CHECK_EXACT);
    CHECK(file->final_max_size == 256 << 10 && file->rank == -1 && result->missing_rank_count == 0);
    CHECK(result->dataset_count == 0);
    uint64_t misses = 0;
    for (size_t i = 0; i < file->type_count; i++) misses += file->by_type[i]->misses;
    CHECK(misses == file->total->misses && misses == file->timeline[file->sample_count - 1].misses);
    OK(proftune_replay_render(replay, PROFTUNE_FORM_TEXT, 0, &text));
    check_text(text, "global heap");
    OK(proftune_replay_render(replay, PROFTUNE_FORM_JSON, 0, &text));
    check_text(text, "\"exact\"");
    proftune_replay_free(replay);

    // In a cache that holds everything, nothing is read twice.
    proftune_settings *roomy;
    OK(proftune_settings_parse("initial_size = '32M'\nmin_size = '32M'", &roomy));
    DEFAULT_OPTIONS(proftune_replay_options, options);
    options.settings = roomy;
    OK(proftune_recording_replay(recording, &options, &replay));
    OK(proftune_replay_get(replay, &result));
    file = result->files[0];
    CHECK(file->self_check == PROFTUNE_SELF_CHECK_UNCHECKED && file->total->misses == file->final_entries);
    proftune_replay_free(replay);
    proftune_settings_free(roomy);
}

static void record_and_replay(const char *const *argv) {
    proftune_settings *small;
    proftune_recording *recording;
    int status;
    OK(proftune_settings_parse("initial_size = '256K'\nmin_size = '256K'\nmax_size = '256K'", &small));
    DEFAULT_OPTIONS(proftune_run_options, options);
    options.settings = small;
    OK(proftune_record(argv, "recording", &options, &status));
    CHECK(status == 0);
    FAILS(proftune_record(argv, "recording", &options, &status), PROFTUNE_ERROR_IO, "already holds");
    OK(proftune_recording_open("recording", &recording));
    check_replay(recording);
    proftune_recording_free(recording);
    proftune_settings_free(small);
}

static void tune(const char *const *argv) {
    Watch seen = {pthread_self(), -1, 0, 0};
    proftune_tuning *tuning;
    const proftune_tuning_result *result;
    char *text;
    DEFAULT_OPTIONS(proftune_tune_options, options);
    options.on_progress = watch;
    options.progress_data = &seen;
    options.read_latency_seconds = 0.01;  // so that the outcome rests on counts, not on the clock
    options.runs = 2;
    OK(proftune_tune(argv, &options, &tuning));
    CHECK(seen.stages_seen == 15 && seen.notices == 2);
    OK(proftune_tuning_get(tuning, &result));
    CHECK(result->self_check == PROFTUNE_SELF_CHECK_EXACT && result->runs >= 2);
    CHECK(result->verdict == PROFTUNE_VERDICT_FASTER && result->runs_to_settle == 0);
    CHECK(1 < result->speedup_low && result->speedup_low <= result->speedup && result->speedup <= result->speedup_high);
    CHECK(result->candidate && result->measured_candidate->reads == result->measured_recommended->reads);
    CHECK(result->measured_recommended->reads < result->measured_baseline->reads);
    // Reading in blocks, which the model leaves out, saves more.
    CHECK(result->recommended->reads > result->measured_recommended->reads);
    CHECK(result->baseline->reads == result->measured_baseline->reads);
    CHECK(result->frontier[0]->resident_bytes < result->frontier[result->frontier_count - 1]->resident_bytes);
    CHECK(!strcmp(result->advice[0]->subject, "global heap") && !strcmp(result->advice[0]->evidence_names[0], "reloads"));
    CHECK(!strcmp(result->caller, "c") && result->read_latency_seconds == 0.01 && result->baseline->chunks->reads == 0);
    OK(proftune_cache_config_validate(result->recommended->config));
    OK(proftune_tuning_render(tuning, PROFTUNE_FORM_TEXT, 0, &text));
    check_text(text, "What to set");
    OK(proftune_tuning_render(tuning, PROFTUNE_FORM_JSON, 0, &text));
    check_text(text, "\"peak_rss\"");
    proftune_tuning_free(tuning);

    options.budget_seconds = 1e-6;
    OK(proftune_tune(argv, &options, &tuning));
    OK(proftune_tuning_get(tuning, &result));
    CHECK(result->verdict == PROFTUNE_VERDICT_PREDICTED && !result->measured_baseline && !result->candidate);
    proftune_tuning_free(tuning);
    options.budget_seconds = 0;

    for (seen.cancel_at = PROFTUNE_STAGE_RUNNING; seen.cancel_at <= PROFTUNE_STAGE_PROVING; seen.cancel_at++) {
        FAILS(proftune_tune(argv, &options, &tuning), PROFTUNE_ERROR_CANCELLED, "cancelled");
        CHECK(!tuning);
    }
}

int main(int argc, char **argv) {
    char folder[] = "tuning-XXXXXX";
    CHECK(argc == 4 && mkdtemp(folder) && !chdir(folder));
    const char *make[] = {argv[1], "make", "text.h5", NULL}, *run[] = {argv[1], "run", "text.h5", NULL};
    int status;
    OK(proftune_run(make, NULL, &status));
    CHECK(status == 0);
    record_and_replay(run);
    tune(run);
    CHECK(!system("rm -r recording text.h5") && !chdir("..") && !rmdir(folder));
    return 0;
}
