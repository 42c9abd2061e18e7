// Usage: every_argument STORED REOPENED_ROWS. Makes the calls that every_argument.py derives from the header: alone,
// and then on many threads that share every const object.
#include "check.h"

#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>

enum { THREADS = 8 };
enum Sort { SOUND, NULLS, NUMBERS, TEXTS, SORTS };
// Expected outcomes, beside the statuses.
enum { REFUSED = -1, SURVIVED = -2 };

static atomic_int counts[SORTS], faults, paths_made;
static const char *stored_folder, *hdf5_program;
static char scratch_folder[] = "every_argument-XXXXXX", hdf5_file[64];
static FILE *nowhere;

static void fault(const char *call, const char *what, int status) {
    fprintf(stderr, "%s: %s (status %d, last error: %s)\n", call, what, status, proftune_last_error());
    faults++;
}

static void judge(enum Sort sort, const char *call, int status, int expected) {
    counts[sort]++;
    if (expected == SURVIVED ? status == PROFTUNE_ERROR_INTERNAL
                             : status != (expected == REFUSED ? PROFTUNE_ERROR_ARGUMENT : expected))
        fault(call, "wrong status", status);
    if (status && !*proftune_last_error()) fault(call, "no reason", status);
}

#define UNSET ((void *)&faults)
#define GIVEN(output) \
    if (status ? output != NULL : output == UNSET) fault(call, #output " was not set or cleared", status)

static const char *stored(const char *name) {
    static _Thread_local char path[4096];
    snprintf(path, sizeof path, "%s/%s", stored_folder, name);
    return path;
}

static const char *scratch_path(void) {
    static _Thread_local char path[64];
    snprintf(path, sizeof path, "%s/%d", scratch_folder, paths_made++);
    return path;
}

static int go_on(const proftune_progress *progress, void *data) {
    (void)data;
    return !progress;
}

static const proftune_flow_edge EDGES[] = {{0, 1}, {1, 1}, {1, 2}};
static const size_t whole_path[] = {0, 2}, whole_path_length = 2;
static uint64_t function_hash;
static const proftune_trial *shared_runs_of_two_sizes[2];
static proftune_settings *no_settings;
static proftune_timer *shared_timer;
static proftune_average *shared_average;

static proftune_repacking *repack_a_new_file(void) {
    char file[64];
    proftune_repacking *made;
    int status;
    const char *command[] = {hdf5_program, strcpy(file, scratch_path()), NULL};
    OK(proftune_run(command, NULL, &status));
    OK(proftune_repack(file, scratch_path(), command, NULL, &made));
    if (!*hdf5_file) strcpy(hdf5_file, file);
    return made;
}

// Each may use the shared ones above it.
#define OBJECTS(X)                                                                                  \
    X(trial, OK(proftune_trial_open(stored("profile-1.csv"), NULL, &made)))                         \
    X(runs, OK(proftune_runs_open(stored("profile-1.csv"), NULL, &made)))                           \
    X(trial_builder, OK(proftune_trial_builder_new(shared_trial, &made)))                           \
    X(summary, OK(proftune_trial_summarize(shared_trial, NULL, &made)))                             \
    X(statistics, OK(proftune_trial_statistics(shared_trial, NULL, PROFTUNE_EXCLUSIVE, NULL, &made))) \
    X(correlations, OK(proftune_trial_correlate(shared_trial, NULL, &made)))                        \
    X(comparison, OK(proftune_compare(shared_runs_of_two_sizes, 1, shared_runs_of_two_sizes, 1, NULL, &made))) \
    X(scaling, OK(proftune_scale(shared_runs_of_two_sizes, 2, NULL, &made)))                        \
    X(rules, OK(proftune_rules_new(&made)))                                                         \
    X(facts, OK(proftune_facts_new(&made)); OK(proftune_facts_assert(made, "run", "run", NULL, 0))) \
    X(fact_list, OK(proftune_facts_list(shared_facts, NULL, &made)))                                \
    X(findings, OK(proftune_facts_advise(shared_facts, NULL, &made)))                               \
    X(settings, OK(proftune_settings_open(stored("settings-1.toml"), &made)))                       \
    X(recording, OK(proftune_recording_open(stored("recording-1"), &made)))                         \
    X(replay, OK(proftune_recording_replay(shared_recording, NULL, &made)))                         \
    X(tuning, OK(proftune_recording_tune(shared_recording, NULL, &made)))                           \
    X(explanation, OK(proftune_explain((const char *[]){hdf5_program, scratch_path(), NULL}, NULL, &made))) \
    X(repacking, made = repack_a_new_file())                                                        \
    X(flow_function, OK(proftune_flow_function_new("f", 3, EDGES, 3, &made)))                       \
    X(flow_path, OK(proftune_flow_function_path(shared_flow_function, 0, &made)))                   \
    X(flow, OK(proftune_flow_new(&made)); OK(proftune_flow_add(made, shared_flow_function)))        \
    X(timers, OK(proftune_timers_new("all", &made)))

#define DEFINE(type, make)                     \
    static proftune_##type *shared_##type;     \
    static proftune_##type *new_##type(void) { \
        proftune_##type *made;                 \
        make;                                  \
        return made;                           \
    }
OBJECTS(DEFINE)

static char *new_string(void) {
    char *text;
    OK(proftune_settings_json(shared_settings, &text));
    return text;
}

#include "every_argument.inc"

static void *call_all(void *unused) {
    for (size_t i = 0; i < sizeof CALLERS / sizeof *CALLERS; i++) CALLERS[i]();
    return unused;
}

int main(int argc, char **argv) {
    CHECK(argc == 3 && mkdtemp(scratch_folder) && (nowhere = fopen("/dev/null", "w")));
    stored_folder = argv[1], hdf5_program = argv[2];
    proftune_trial *whole = new_trial(), *part;
    DEFAULT_OPTIONS(proftune_select_options, filter);
    filter.threads = "0";
    OK(proftune_trial_select(whole, &filter, &part));
    shared_runs_of_two_sizes[0] = part, shared_runs_of_two_sizes[1] = whole;
#define MAKE(type, make) shared_##type = new_##type();
    OBJECTS(MAKE)
    OK(proftune_settings_new(&no_settings));
    OK(proftune_timers_timer(shared_timers, "timer", &shared_timer));
    OK(proftune_timers_average(shared_timers, shared_timer, "average", &shared_average));
    const proftune_flow_function_result *function;
    OK(proftune_flow_function_get(shared_flow_function, &function));
    function_hash = function->hash;

    call_all(NULL);
    printf("%d functions, and calls with %d NULLs, %d wrong or extreme numbers and %d texts that are not UTF-8\n",
           counts[SOUND], counts[NULLS], counts[NUMBERS], counts[TEXTS]);
    CHECK(!faults);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) CHECK(!pthread_create(&threads[i], NULL, call_all, NULL));
    for (int i = 0; i < THREADS; i++) CHECK(!pthread_join(threads[i], NULL));

#define FREE(type, make) proftune_##type##_free(shared_##type);
    OBJECTS(FREE)
    proftune_settings_free(no_settings);
    proftune_trial_free(whole);
    proftune_trial_free(part);
    char command[64];
    snprintf(command, sizeof command, "rm -r %s", scratch_folder);
    return fclose(nowhere) || system(command) || faults;
}
