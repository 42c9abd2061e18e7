// Work whose split is known, for profilers to measure. Usage: sampled WAY [SCALE]
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

#define KEPT __attribute__((noinline, noclone))

static volatile double sink;
static long scale = 100;

static double cpu_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

static inline __attribute__((always_inline)) void compute(long steps) {
    for (long step = 0; step < steps; step++) sink = sink * 0.5 + 1;
}

// It counts processor time, so that a busy machine changes nothing.
static inline __attribute__((always_inline)) void spend(long milliseconds) {
    for (double end = cpu_seconds() + milliseconds / 1e3; cpu_seconds() < end;) compute(100000);
}

KEPT void heavy(long milliseconds) { spend(milliseconds); }
KEPT void light(void) { spend(scale); }
KEPT void in_child(void) { spend(scale + 1); }
KEPT void leaf(void) { compute(2000 * scale); }

KEPT void *in_thread(void *unused) {
    spend(2 * scale);
    return unused;
}

KEPT void odd(int depth);

KEPT void even(int depth) {
    compute(1000 * scale);
    if (depth) odd(depth - 1);
    leaf();
    sink = 0;
}

KEPT void odd(int depth) {
    compute(3000 * scale);
    even(depth);
    sink = 0;
}

KEPT void solve(void) {
    heavy(3 * scale);
    light();
    sink = 0;
}

// The arrays are too large for malloc to keep, so each round faults their pages in again.
KEPT void use_arrays(int reallocates) {
    size_t size = 40 << 20;
    char *array = malloc(size);
    for (long round = 0; round < scale / 2; round++) {
        for (size_t at = 0; at < size; at += 64) ((volatile char *)array)[at] = (char)at;
        if (reallocates) free(array), array = malloc(size);
    }
    free(array);
}

int main(int count, char **words) {
    const char *way = count > 1 ? words[1] : "";
    if (count > 2) scale = atol(words[2]);
#ifdef WITH_MPI
    int rank;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < 2; step++) {
        light();
        heavy(scale * (rank == 2 && !strcmp(way, "uneven") ? 4 : 1));
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
#endif
    if (!strcmp(way, "recursion")) {
        for (int round = 0; round < 10; round++) even(5), leaf();
    } else if (!strcmp(way, "reallocating") || !strcmp(way, "reusing")) {
        use_arrays(way[2] == 'a');
    } else if (!strcmp(way, "family")) {
        pthread_t thread;
        if (!fork()) return in_child(), 0;
        pthread_create(&thread, NULL, in_thread, NULL);
        solve();
        pthread_join(thread, NULL);
        wait(NULL);
    } else {
        solve();
    }
    return puts("done") < 0;
}
