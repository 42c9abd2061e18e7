// Two coroutines and their caller, each of which switches stacks in every iteration of a loop.
#define _DEFAULT_SOURCE
#include <ucontext.h>

static ucontext_t caller, coroutines[2];

static void produce(int which) {
    for (int item = 0; item < 9; item++)
        swapcontext(&coroutines[which], &caller);
}

static void prepare(int which, char *stack, size_t size) {
    getcontext(&coroutines[which]);
    coroutines[which].uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
    coroutines[which].uc_link = &caller;
    makecontext(&coroutines[which], (void (*)(void))produce, 1, which);
}

static void consume(void) {
    for (int turn = 0; turn < 20; turn++)
        swapcontext(&caller, &coroutines[turn % 2]);
}

int main(void) {
    // One stack lies above the frame of `consume`, and one below.
    static char below[1 << 16];
    char above[1 << 16];
    for (int round = 0; round < 3; round++) {
        prepare(0, below, sizeof below);
        prepare(1, above, sizeof above);
        consume();
    }
    return 0;
}
