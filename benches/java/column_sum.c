// Prints the median nanoseconds to fetch and sum a column of a million values.
#include <proftune.h>
#include <stdlib.h>
#include <time.h>

enum { THREADS = 1000000, ROUNDS = 401 };

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(void) {
    proftune_trial_builder *builder;
    proftune_trial *trial;
    double times[ROUNDS];
    if (proftune_trial_builder_new(NULL, &builder)) return 1;
    for (uint32_t rank = 0; rank < THREADS; rank++)
        proftune_trial_builder_put(builder, (proftune_thread){rank, 0, 0}, "work", "TIME", PROFTUNE_EXCLUSIVE, rank);
    if (proftune_trial_builder_finish(builder, &trial)) return 1;
    for (int round = 0; round < ROUNDS; round++) {
        proftune_column column;
        double start = now(), sum = 0;
        if (proftune_trial_column(trial, "work", "TIME", PROFTUNE_EXCLUSIVE, &column)) return 1;
        for (size_t index = 0; index < column.count; index++) sum += column.values[index];
        if (sum != THREADS * (THREADS - 1.0) / 2) return 1;
        times[round] = now() - start;
    }
    qsort(times, ROUNDS, sizeof *times, ascending);
    printf("%.0f\n", times[ROUNDS / 2]);
}
