// Control flow whose counts are known in closed form. Usage: flow_shapes SCENARIO
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static _Thread_local volatile long sink;

void triangle(int n) {
    for (int i = 0; i < n; i++) // outer
        for (int j = 0; j < i; j++) // inner
            sink += j;
}

int search(int wanted) {
    for (int i = 0; i < 10; i++) {
        if (i == wanted)
            return i; // found
        if (i + wanted == 0)
            break; // given up
    }
    return -1;
}

void at_least_once(int n) {
    do {
        sink++;
    } while (--n > 0);
}

void tree(int depth) {
    for (int child = 0; child < depth; child++)
        tree(depth - 1);
}

void two_doors(int n) {
    if (n % 2) goto middle;
    while (n > 0) {
        sink++;
    middle:
        n--;
    }
}

void threaded(int n) {
    static void *const next[] = {&&again, &&done};
again:
    goto *next[--n == 0];
done:
    sink++;
}

#define BIT(n) if (bits >> (n) & 1) sink++;
#define BYTE(n) BIT(n) BIT(n + 1) BIT(n + 2) BIT(n + 3) BIT(n + 4) BIT(n + 5) BIT(n + 6) BIT(n + 7)
void many_ways(unsigned long bits) {
    BYTE(0) BYTE(8) BYTE(16) BYTE(24) BYTE(32) BYTE(40) BYTE(48) BYTE(56) BYTE(0)
}

static int by_value(const void *a, const void *b) {
    sink++;
    return *(const int *)a - *(const int *)b;
}

static void *worker(void *unused) {
    for (int round = 0; round < 1000; round++) triangle(10);
    return unused;
}

static jmp_buf escape;
static void jump(int when) {
    if (when) longjmp(escape, 1);
}

void jumps(void) {
    for (volatile int i = 0; i < 6; i++)
        if (!setjmp(escape)) jump(i % 2);
}

static void end_by(const char *how) {
    if (!strcmp(how, "exit")) exit(3);
    raise(SIGKILL);
}

void cut_off(const char *how) {
    for (int i = 0; i < 100; i++)
        if (i == 4) end_by(how);
}

static void on_alarm(int number) { triangle(number); }

int main(int argc, char **argv) {
    const char *scenario = argc > 1 ? argv[1] : "";
    if (!strcmp(scenario, "plain")) {
        errno = 77;
        triangle(200);
        for (int wanted = -3; wanted < 12; wanted++) search(wanted);
        at_least_once(1), at_least_once(1), at_least_once(3);
        tree(5);
        threaded(9);
        two_doors(3), two_doors(4);
        many_ways(0), many_ways(~0ul), many_ways(~0ul);
        printf("%d %ld\n", errno, sink);
    } else if (!strcmp(scenario, "callback")) {
        int values[50];
        for (int i = 0; i < 50; i++) values[i] = i * 37 % 50;
        qsort(values, 50, sizeof *values, by_value);
        printf("%ld\n", sink);
    } else if (!strcmp(scenario, "threads")) {
        for (int pair = 0; pair < 3; pair++) {
            pthread_t threads[2];
            for (int i = 0; i < 2; i++) pthread_create(&threads[i], NULL, worker, NULL);
            for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
        }
    } else if (!strcmp(scenario, "forks")) {
        triangle(10);
        for (int child = 0; child < 20; child++) {
            if (fork() == 0) triangle(10), _exit(0);
            wait(NULL);
        }
    } else if (!strcmp(scenario, "jumps")) {
        jumps();
    } else if (!strcmp(scenario, "scattered")) {
        for (unsigned long bits = 0; bits < 200000; bits++) many_ways(bits << 20);
    } else if (!strcmp(scenario, "alarms")) {
        signal(SIGALRM, on_alarm);
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
        for (int round = 0; round < 2000; round++) at_least_once(5000);
    } else if (!strcmp(scenario, "plugins")) {
        for (int i = 2; i < argc; i++) {
            void *plugin = dlopen(argv[i], RTLD_NOW);
            ((void (*)(void))dlsym(plugin, "plug"))();
            dlclose(plugin);
        }
    } else {
        cut_off(scenario);
    }
    return 0;
}
