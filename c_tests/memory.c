// Under ever higher limits on memory, each call gives its result or PROFTUNE_ERROR_MEMORY, and the host goes on.
#include "check.h"
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RANKS = 20000, TOO_LITTLE = 42 };

// Ends the process with TOO_LITTLE if the call ran short, after showing that the library still works.
static void step(proftune_status status) {
    if (status == PROFTUNE_OK) return;
    CHECK(status == PROFTUNE_ERROR_MEMORY && strstr(proftune_last_error(), "memory"));
    FAILS(proftune_trial_open(NULL, NULL, NULL), PROFTUNE_ERROR_ARGUMENT, "NULL");
    exit(TOO_LITTLE);
}

static void build(const char *path) {
    proftune_trial_builder *builder;
    proftune_trial *trial;
    step(proftune_trial_builder_new(NULL, &builder));
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        const proftune_thread thread = {rank, 0, 0};
        char own[32];
        snprintf(own, sizeof own, "write %u", (unsigned)rank);
        step(proftune_trial_builder_put(builder, thread, own, "TIME", PROFTUNE_EXCLUSIVE, rank + 1));
        step(proftune_trial_builder_put(builder, thread, "main", "TIME", PROFTUNE_EXCLUSIVE, 1000 + rank % 17));
    }
    step(proftune_trial_builder_finish(builder, &trial));
    step(proftune_trial_write(trial, path, PROFTUNE_TRIAL_CSV, NULL));
}

static void analyse(const char *path) {
    proftune_trial *trial;
    proftune_statistics *statistics;
    proftune_correlations *correlations;
    proftune_facts *facts;
    char *text;
    const proftune_trial_result *info;
    step(proftune_trial_open(path, NULL, &trial));
    OK(proftune_trial_get(trial, &info));
    CHECK(info->thread_count == RANKS && info->event_count == RANKS + 1);
    step(proftune_trial_statistics(trial, NULL, PROFTUNE_EXCLUSIVE, NULL, &statistics));
    step(proftune_statistics_render(statistics, PROFTUNE_FORM_JSON, 0, &text));
    step(proftune_trial_correlate(trial, NULL, &correlations));
    step(proftune_facts_new(&facts));
    step(proftune_facts_assert_trial(facts, trial, 0));
}

static rlim_t mapped_bytes(void) {
    unsigned long pages;
    FILE *sizes = fopen("/proc/self/statm", "r");
    CHECK(sizes && fscanf(sizes, "%lu", &pages) == 1 && !fclose(sizes));
    return pages * (rlim_t)sysconf(_SC_PAGESIZE);
}

static void sweep(void (*work)(const char *), const char *path, int resource) {
    const rlim_t least = resource == RLIMIT_AS ? mapped_bytes() + (1 << 20) : 8 << 20;
    for (rlim_t limit = least, refusals = 0;; limit += limit / 3, refusals++) {
        int status;
        const pid_t child = fork();
        if (!child) {
            const struct rlimit bounds = {limit, limit};
            CHECK(!setrlimit(resource, &bounds));
            work(path);
            exit(0);
        }
        CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status) && limit < 1 << 30);
        if (WEXITSTATUS(status) == TOO_LITTLE) continue;
        CHECK(WEXITSTATUS(status) == 0 && refusals > 0);
        return;
    }
}

int main(void) {
    char path[] = "memory-XXXXXX";
    CHECK(!close(mkstemp(path)));
    sweep(build, path, RLIMIT_AS);
    if (getenv("PROFTUNE_TEST_ALL")) sweep(analyse, path, RLIMIT_AS);
    sweep(analyse, path, RLIMIT_DATA);
    return unlink(path);
}
