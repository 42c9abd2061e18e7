// Prints, for each round, the nanoseconds of: two bare reads, two clock_gettime calls, a start and stop, a sample,
// a start and stop on each of two threads, two bare reads on each of two threads, and the first again.
#include <proftune.h>
#include <pthread.h>
#include <time.h>

enum { ROUNDS = 41, REPEATS = 500000 };
static proftune_timer *timers_in_turn[4];
static proftune_average *average;
static pthread_barrier_t together;

static uint64_t now(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000ull + time.tv_nsec;
}

#ifdef __x86_64__
#define BARE() __builtin_ia32_rdtsc()
#else
#define BARE() now(CLOCK_MONOTONIC)
#endif

// In the thread's own CPU time, which leaves out the moments when another program has its core.
#define COST(name, body)                                            \
    static double name(void) {                                      \
        uint64_t start = now(CLOCK_THREAD_CPUTIME_ID);              \
        for (unsigned i = 0; i < REPEATS; i++) body;                \
        return (double)(now(CLOCK_THREAD_CPUTIME_ID) - start) / REPEATS; \
    }
COST(bare, (BARE(), BARE()))
COST(system_clock, (now(CLOCK_MONOTONIC), now(CLOCK_MONOTONIC)))
COST(pair, (proftune_timer_start(timers_in_turn[i % 4]), proftune_timer_stop(timers_in_turn[i % 4])))
COST(sample, proftune_average_add(average, i * 2654435761u >> 12))

static double beside_another(double (*cost)(void)) {
    pthread_barrier_wait(&together);
    return cost();
}

static void *second_thread(void *unused) {
    for (int round = 0; round < ROUNDS; round++) beside_another(pair), beside_another(bare);
    return unused;
}

int main(void) {
    proftune_timers *timers;
    pthread_t second;
    const char *names[] = {"a", "b", "c", "d"};
    if (proftune_timers_new("costs", &timers) || proftune_timers_average(timers, NULL, "size", &average)) return 1;
    for (int i = 0; i < 4; i++)
        if (proftune_timers_timer(timers, names[i], &timers_in_turn[i])) return 1;
    if (pthread_barrier_init(&together, NULL, 2) || pthread_create(&second, NULL, second_thread, NULL)) return 1;
    for (int round = 0; round < ROUNDS; round++) {
        double samples = sample(), system = system_clock(), reads = bare(), alone = pair();
        double shared = beside_another(pair), shared_reads = beside_another(bare);
        printf("[%f,%f,%f,%f,%f,%f,%f]\n", reads, system, alone, samples, shared, shared_reads, reads);
    }
    return pthread_join(second, NULL);
}
