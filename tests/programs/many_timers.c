// Usage: many_timers THREADS TIMERS CALLS. Each thread calls each timer, and the profiles go to PROFTUNE_OUT.
#include <proftune.h>
#include <pthread.h>
#include <stdlib.h>

static proftune_timers *timers;
static int timer_count, calls;

static void *work(void *unused) {
    for (int i = 0; i < timer_count; i++) {
        char name[32];
        proftune_timer *timer;
        snprintf(name, sizeof name, "timer %d", i);
        if (proftune_timers_timer(timers, name, &timer)) exit(1);
        for (int call = 0; call < calls; call++)
            if (proftune_timer_start(timer) || proftune_timer_stop(timer)) exit(1);
    }
    return unused;
}

int main(int argc, char **argv) {
    if (argc != 4 || proftune_timers_new("all", &timers)) return 1;
    timer_count = atoi(argv[2]), calls = atoi(argv[3]);
    work(NULL);
    for (int i = 1; i < atoi(argv[1]); i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, work, NULL) || pthread_join(thread, NULL)) return 1;
    }
    return 0;
}
