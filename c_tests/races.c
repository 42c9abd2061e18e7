// Threads that come and go, timing and sampling, while another takes snapshots. See scripts/race_test.sh.
#include "check.h"
#include <math.h>
#include <pthread.h>

enum { THREADS = 4, WAVES = 5, ROUNDS = 20000 };
static proftune_timers *timers;

static void *work(void *unused) {
    proftune_timer *outer, *inner;
    proftune_average *sizes, *scratch;
    OK(proftune_timers_timer(timers, "outer", &outer));
    OK(proftune_timers_timer(timers, "inner", &inner));
    OK(proftune_timers_average(timers, inner, "sizes", &sizes));
    OK(proftune_timers_average(timers, NULL, "scratch", &scratch));
    for (int round = 0; round < ROUNDS; round++) {
        OK(proftune_timer_start(outer));
        for (int depth = 0; depth <= round % 5; depth++) OK(proftune_timer_start(inner));
        OK(proftune_average_add(sizes, round % 2 ? 3 : 5));
        OK(proftune_average_add(scratch, round));
        for (int depth = 0; depth <= round % 5; depth++) OK(proftune_timer_stop(inner));
        OK(proftune_timer_stop(outer));
    }
    return unused;
}

static void look(proftune_average *scratch) {
    proftune_trial *trial;
    proftune_summary *summary;
    const proftune_summary_result *result;
    proftune_column overall;
    OK(proftune_timers_trial(timers, &trial));
    OK(proftune_trial_summarize(trial, NULL, &summary));
    OK(proftune_summary_get(summary, &result));
    OK(proftune_trial_column(trial, "stress", NULL, PROFTUNE_INCLUSIVE, &overall));
    double total = 0;
    for (size_t thread = 0; thread < overall.count; thread++) total += overall.values[thread];
    CHECK(fabs(result->total - total) <= 1e-9 * total && total < 1e10);
    proftune_summary_free(summary);
    proftune_trial_free(trial);
    OK(proftune_average_reset(scratch));
}

int main(void) {
    proftune_timer *outer;
    proftune_average *scratch, *sizes;
    OK(proftune_timers_new("stress", &timers));
    OK(proftune_timers_average(timers, NULL, "scratch", &scratch));
    for (int wave = 0; wave < WAVES; wave++) {
        pthread_t threads[THREADS];
        for (int i = 0; i < THREADS; i++) CHECK(!pthread_create(&threads[i], NULL, work, NULL));
        for (int i = 0; i < 30; i++) look(scratch);
        for (int i = 0; i < THREADS; i++) CHECK(!pthread_join(threads[i], NULL));
    }
    proftune_timer_reading reading;
    proftune_average_reading samples;
    OK(proftune_timers_timer(timers, "inner", &outer));
    OK(proftune_timer_read(outer, &reading));
    OK(proftune_timers_average(timers, outer, "sizes", &sizes));
    OK(proftune_average_read(sizes, &samples));
    CHECK(reading.calls == 3 * THREADS * WAVES * ROUNDS && samples.count == THREADS * WAVES * ROUNDS && fabs(samples.mean - 4) < 1e-9);
    proftune_timers_free(timers);
    puts("no race found");
    return 0;
}
