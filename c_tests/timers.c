// Timers as a program uses them: reports, misuse, and the profiles that it leaves when it forks or exits.
#include "check.h"
#include <math.h>
#include <proftune_timers.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __cplusplus
#include <sstream>
#endif

static uint64_t read_clock(void *seconds) { return *(uint64_t *)seconds * 1000000000; }

static void report(void) {
    uint64_t seconds = 5;
    DEFAULT_OPTIONS(proftune_timers_options, options);
    options.clock = read_clock;
    options.clock_data = &seconds;
    proftune_timers *timers;
    proftune_timer *outer, *inner, *again;
    proftune_average *sizes;
    OK(proftune_timers_new_with("app", &options, &timers));
    OK(proftune_timers_timer(timers, "outer", &outer));
    OK(proftune_timers_timer(timers, "inner", &inner));
    OK(proftune_timers_timer(timers, "outer", &again));
    OK(proftune_timers_average(timers, inner, "size", &sizes));
    CHECK(again == outer);
    OK(proftune_timer_start(outer));
    seconds += 1;
    OK(proftune_timer_start(inner));
    seconds += 3;
    for (int size = 1; size <= 3; size++) OK(proftune_average_add(sizes, size));
    FAILS(proftune_timer_stop(outer), PROFTUNE_ERROR_ORDER, "\"outer\" while \"inner\"");
    FAILS(proftune_average_add(sizes, NAN), PROFTUNE_ERROR_ARGUMENT, "finite");
    FAILS(proftune_timer_start(NULL), PROFTUNE_ERROR_ARGUMENT, "NULL");
    OK(proftune_timer_stop(inner));
    proftune_timer_reading reading;
    OK(proftune_timer_read(outer, &reading));
    CHECK(reading.running && reading.inclusive_seconds == 4 && reading.exclusive_seconds == 1 && isnan(reading.inclusive_cpu_seconds));
    OK(proftune_timer_stop(outer));
    double median;
    OK(proftune_average_quantile(sizes, 0.5, &median));
    CHECK(median == 2);

    char whole[1000] = "", printed[1000] = "", cut[5];
    size_t length;
    OK(proftune_timers_format(timers, whole, sizeof whole, NULL));
    OK(proftune_timers_format(timers, cut, sizeof cut, &length));
    CHECK(!strcmp(cut, "app:") && length == strlen(whole) && strstr(whole, "\n    inner ") && strstr(whole, "\n      ~ size: 3 samples, mean 2, sd 1"));
    FILE *file = fmemopen(printed, sizeof printed, "w");
    OK(proftune_timers_print(timers, file));
    CHECK(!fclose(file) && !strcmp(printed, whole));
#ifdef __cplusplus
    std::ostringstream stream;
    stream << timers << *timers;
    CHECK(stream.str() == std::string(whole) + whole);
    try {
        proftune::Scope running(inner);
        seconds += 2;
        throw 1;
    } catch (int) {
    }
    OK(proftune_timer_read(inner, &reading));
    CHECK(!reading.running && reading.inclusive_seconds == 5);
#endif
    proftune_timers_free(timers);
}

// Simulations often run with floating-point traps on.
static void under_traps(void) {
#ifdef __x86_64__
    const unsigned usual = __builtin_ia32_stmxcsr(), trapping = usual & ~0x6bfu;
    proftune_timers *timers;
    proftune_average *large, *empty;
    char *text;
    __builtin_ia32_ldmxcsr(trapping);
    OK(proftune_timers_new("app", &timers));
    OK(proftune_timers_average(timers, NULL, "large", &large));
    OK(proftune_timers_average(timers, NULL, "empty", &empty));
    for (int i = 0; i < 2; i++) OK(proftune_average_add(large, 1e19));
    OK(proftune_timers_render(timers, PROFTUNE_FORM_JSON, 0, &text));
    check_text(text, "1e+19");
    proftune_timers_free(timers);
    CHECK((__builtin_ia32_stmxcsr() & ~0x3fu) == trapping);
    __builtin_ia32_ldmxcsr(usual);
#endif
}

static void wait_for(pid_t child) {
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static proftune_timers *never_freed;

static proftune_timer *late;

static void time_at_exit(void) {
    OK(proftune_timer_start(late));
    OK(proftune_timer_stop(late));
}

// It forks a child that outlives its writing, and exits with a timer running.
static void run_as_rank(const char *rank) {
    proftune_timer *timer;
    int ends[2];
    CHECK(!setenv("SLURM_PROCID", "9", 1) && !setenv("OMPI_COMM_WORLD_RANK", rank, 1) && !pipe(ends));
    CHECK(!atexit(time_at_exit));
    OK(proftune_timers_new("app", &never_freed));
    OK(proftune_timers_timer(never_freed, "late", &late));
    OK(proftune_timers_timer(never_freed, "solve", &timer));
    OK(proftune_timer_start(timer));
    CHECK(!chdir("/"));
    if (!fork()) {
        char nothing;
        CHECK(!close(ends[1]) && read(ends[0], &nothing, 1) == 0);
        OK(proftune_timer_start(timer));
    }
    exit(0);
}

static void profiles(const char *self) {
    char folder[] = "timers-XXXXXX", nothing;
    int ends[2];
    CHECK(mkdtemp(folder) && !setenv("PROFTUNE_OUT", folder, 1) && !pipe(ends));
    for (int rank = 0; rank < 2; rank++) {
        pid_t child = fork();
        if (!child) _exit(execl(self, self, rank ? "3" : "0", (char *)NULL));
        wait_for(child);
    }
    // This ends when the ranks' children have.
    CHECK(!close(ends[1]) && read(ends[0], &nothing, 1) == 0);
    proftune_trial *trial;
    const proftune_trial_result *info;
    proftune_column calls;
    OK(proftune_trial_open(folder, NULL, &trial));
    OK(proftune_trial_get(trial, &info));
    OK(proftune_trial_column(trial, "solve", NULL, PROFTUNE_CALLS, &calls));
    CHECK(info->thread_count == 4 && info->threads[2].node == 3 && calls.values[0] == 1 && calls.values[2] == 1);
    // Each child is another context of its rank, with the call that it inherited and its own.
    CHECK(info->threads[3].node == 3 && info->threads[3].context >= 1000 && calls.values[1] == 2 && calls.values[3] == 2);
    CHECK(!strcmp(info->events[6]->groups[0], "LEFT_RUNNING") && !strcmp(info->events[5]->name, "late"));
    CHECK(!strcmp(info->metadata->keys[0], "Hostname") && !strcmp(info->metadata->keys[1], "Timers left running"));
    double rank;
    OK(proftune_trial_value(trial, 2, "MPI Rank", NULL, PROFTUNE_METADATA, &rank));
    CHECK(rank == 3);
    proftune_trial_free(trial);

    CHECK(!setenv("PROFTUNE_OUT", "/dev/null/run", 1));
    FAILS(proftune_timers_new("app", &never_freed), PROFTUNE_ERROR_IO, "/dev/null/run");
    CHECK(!unsetenv("PROFTUNE_OUT"));
}

static int timed_block(int leaves_early) {
    PROFTUNE_TIME("block");
    if (leaves_early) return 1;
    return 0;
}

static void macro(void) {
    const proftune_timers *timers;
    proftune_timer *block;
    proftune_timer_reading reading;
    CHECK(timed_block(1) + timed_block(0) == 1);
    OK(proftune_timers_global(&timers));
    OK(proftune_timers_timer(timers, "block", &block));
    OK(proftune_timer_read(block, &reading));
    CHECK(reading.calls == 2 && !reading.running);

    // A compiler may take the message's address before it makes the call beside it.
    const char *message = proftune_last_error();
    CHECK(proftune_timer_set_group(block, "a\"b") == PROFTUNE_ERROR_ARGUMENT && strstr(message, "cannot be a group"));
}

int main(int argc, char **argv) {
    if (argc == 2) run_as_rank(argv[1]);
    profiles(argv[0]);
    under_traps();
    report();
    macro();
    return 0;
}
