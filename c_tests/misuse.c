// Every misuse that the library can see is an error with a reason.
#include "check.h"

#include <math.h>
#include <pthread.h>

#define REFUSED(call, words) FAILS(call, PROFTUNE_ERROR_ARGUMENT, words)

static void null_pointers(const proftune_recording *recording, const proftune_settings *settings) {
    const char *argv[] = {"true", NULL}, *empty[] = {NULL};
    proftune_cache_config config;
    proftune_settings *new_settings;
    proftune_recording *new_recording;
    proftune_replay *replay;
    proftune_tuning *tuning;
    const proftune_replay_result *replayed;
    const proftune_tuning_result *tuned;
    char *text;
    int status;
    OK(proftune_cache_config_default(&config));

    REFUSED(proftune_cache_config_default(NULL), "config is NULL");
    REFUSED(proftune_cache_config_default_parallel(NULL), "config is NULL");
    REFUSED(proftune_cache_config_validate(NULL), "config is NULL");
    REFUSED(proftune_cache_config_json(NULL, &text), "config is NULL");
    REFUSED(proftune_cache_config_json(&config, NULL), "text is NULL");
    REFUSED(proftune_settings_from_config(NULL, &new_settings), "config is NULL");
    REFUSED(proftune_settings_from_config(&config, NULL), "settings is NULL");
    REFUSED(proftune_settings_open(NULL, &new_settings), "path is NULL");
    REFUSED(proftune_settings_open("x", NULL), "settings is NULL");
    REFUSED(proftune_settings_parse(NULL, &new_settings), "toml is NULL");
    REFUSED(proftune_settings_write(NULL, "x"), "settings is NULL");
    REFUSED(proftune_settings_write(settings, NULL), "path is NULL");
    REFUSED(proftune_settings_emit(NULL, PROFTUNE_LANGUAGE_C, &text), "settings is NULL");
    REFUSED(proftune_settings_apply(NULL, &config), "settings is NULL");
    REFUSED(proftune_settings_apply(settings, NULL), "config is NULL");
    REFUSED(proftune_run(NULL, NULL, &status), "argv is NULL");
    REFUSED(proftune_run(empty, NULL, &status), "argv[0] is NULL");
    REFUSED(proftune_run(argv, NULL, NULL), "exit_status is NULL");
    REFUSED(proftune_record(argv, NULL, NULL, &status), "folder is NULL");
    REFUSED(proftune_recording_open(NULL, &new_recording), "path is NULL");
    REFUSED(proftune_recording_open("x", NULL), "recording is NULL");
    REFUSED(proftune_recording_replay(NULL, NULL, &replay), "recording is NULL");
    REFUSED(proftune_recording_replay(recording, NULL, NULL), "replay is NULL");
    REFUSED(proftune_replay_get(NULL, &replayed), "replay is NULL");
    REFUSED(proftune_replay_render(NULL, PROFTUNE_FORM_TEXT, 0, &text), "replay is NULL");
    REFUSED(proftune_replay_render(NULL, PROFTUNE_FORM_JSON, 0, &text), "replay is NULL");
    REFUSED(proftune_tune(NULL, NULL, &tuning), "argv is NULL");
    REFUSED(proftune_tune(argv, NULL, NULL), "tuning is NULL");
    REFUSED(proftune_recording_tune(NULL, NULL, &tuning), "recording is NULL");
    REFUSED(proftune_tuning_get(NULL, &tuned), "tuning is NULL");
    REFUSED(proftune_tuning_render(NULL, PROFTUNE_FORM_TEXT, 0, &text), "tuning is NULL");
    REFUSED(proftune_tuning_render(NULL, PROFTUNE_FORM_JSON, 0, &text), "tuning is NULL");
    CHECK(!new_settings && !new_recording && !replay && !tuning && !replayed && !tuned && !text && status == -1);

    proftune_settings_free(NULL);
    proftune_recording_free(NULL);
    proftune_replay_free(NULL);
    proftune_tuning_free(NULL);
    proftune_string_free(NULL);
}

static void values_out_of_range(const proftune_recording *recording, const proftune_settings *settings) {
    proftune_cache_config config;
    proftune_tuning *tuning;
    char *text;
    OK(proftune_cache_config_default(&config));
    config.decr_mode = 4;
    FAILS(proftune_cache_config_validate(&config), PROFTUNE_ERROR_CONFIG, "decr_mode is 4");
    memset(&config, 0xff, sizeof config);
    FAILS(proftune_cache_config_validate(&config), PROFTUNE_ERROR_CONFIG, "version is -1");
    REFUSED(proftune_settings_emit(settings, 99, &text), "language is 99");

    DEFAULT_OPTIONS(proftune_tune_options, options);
    options.no_verify = 2;
    REFUSED(proftune_recording_tune(recording, &options, &tuning), "no_verify is 2");
    options.no_verify = 0;
    options.read_latency_seconds = NAN;
    REFUSED(proftune_recording_tune(recording, &options, &tuning), "read_latency_seconds");
    options.read_latency_seconds = 0;
    options.runs = 1;
    REFUSED(proftune_recording_tune(recording, &options, &tuning), "runs is 1");
    options.size = 0;
    REFUSED(proftune_recording_tune(recording, &options, &tuning), "size is 0");
}

static void options_from_a_later_release(const proftune_recording *recording) {
    struct {
        proftune_replay_options known;
        uint64_t added;
    } later;
    proftune_replay *replay;
    memset(&later, 0, sizeof later);
    later.known.size = sizeof later;
    OK(proftune_recording_replay(recording, &later.known, &replay));
    proftune_replay_free(replay);
    later.added = 1;
    REFUSED(proftune_recording_replay(recording, &later.known, &replay), "newer");
}

static void bad_input(const char *not_a_recording) {
    const char *absent[] = {"./no-such-program", NULL}, *idle[] = {"true", NULL};
    proftune_settings *settings;
    proftune_recording *recording;
    proftune_tuning *tuning;
    int status;
    FAILS(proftune_settings_open("absent.toml", &settings), PROFTUNE_ERROR_IO, "absent.toml");
    FAILS(proftune_settings_parse("\nmax_sise = 1", &settings), PROFTUNE_ERROR_FORMAT, ":2: unknown key");
    REFUSED(proftune_settings_parse("\xff", &settings), "UTF-8");
    FAILS(proftune_recording_open(not_a_recording, &recording), PROFTUNE_ERROR_FORMAT, "not a recording");
    FAILS(proftune_tune(absent, NULL, &tuning), PROFTUNE_ERROR_PROGRAM, "no-such-program");
    FAILS(proftune_run(idle, NULL, &status), PROFTUNE_ERROR_PROGRAM, "opened no HDF5 file");
    CHECK(status == 0);
}

// Shares the recording with other threads, and has a last error of its own.
static void *work_in_thread(void *recording) {
    proftune_tuning *tuning;
    CHECK(!strcmp(proftune_last_error(), ""));
    OK(proftune_recording_tune((const proftune_recording *)recording, NULL, &tuning));
    proftune_tuning_free(tuning);
    REFUSED(proftune_cache_config_validate(NULL), "config is NULL");
    return NULL;
}

int main(int argc, char **argv) {
    proftune_recording *recording;
    proftune_settings *settings;
    pthread_t threads[4];
    CHECK(argc == 4);
    OK(proftune_recording_open(argv[2], &recording));
    OK(proftune_settings_parse("", &settings));
    null_pointers(recording, settings);
    values_out_of_range(recording, settings);
    options_from_a_later_release(recording);
    bad_input(argv[1]);
    for (int i = 0; i < 4; i++) CHECK(!pthread_create(&threads[i], NULL, work_in_thread, recording));
    for (int i = 0; i < 4; i++) CHECK(!pthread_join(threads[i], NULL));
    CHECK(strstr(proftune_last_error(), "opened no HDF5 file"));
    proftune_settings_free(settings);
    proftune_recording_free(recording);
    return 0;
}
