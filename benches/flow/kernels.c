// Small loops, most with trip counts that are known only at run time. Usage: kernels NAME ITERATIONS BATCHES
// Prints a checksum, and the nanoseconds an element of the fastest batch.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define KERNEL __attribute__((noinline, aligned(64))) static double
enum { SIZE = 2000, PASSES = 100 };
static int starts[SIZE + 1], indexes[SIZE], numbers[SIZE];
static double x[SIZE], y[SIZE];

KERNEL indexed_sum(int rows) {
    long sum = 0;
    for (int row = 0; row < rows; row++) {
        for (int k = starts[row]; k < starts[row + 1]; k++)
            sum += numbers[indexes[k]];
    }
    return (double)sum;
}

KERNEL sparse_dot(int rows) {
    double total = 0;
    for (int row = 0; row < rows; row++) {
        double sum = 0;
        for (int k = starts[row]; k < starts[row + 1]; k++)
            sum += y[k] * x[indexes[k]];
        total += sum;
    }
    return total;
}

KERNEL serial_hash(int rows) {
    uint64_t hash = 1;
    for (int row = 0; row < rows; row++) {
        for (int k = starts[row]; k < starts[row + 1]; k++)
            hash = (hash ^ (uint64_t)numbers[k]) * 1099511628211u;
    }
    return (double)(hash >> 32);
}

KERNEL scale_add(int rows) {
    for (int row = 0; row < rows; row++) {
        for (int k = starts[row]; k < starts[row + 1]; k++)
            y[k] = 0.5 * y[k] + x[k];
    }
    return y[7];
}

KERNEL plain_sum(int rows) {
    int sum = 0;
    for (int row = 0; row < rows; row++) {
        for (int k = starts[row]; k < starts[row + 1]; k++)
            sum += numbers[k];
    }
    return sum;
}

KERNEL rare_branch(int rows) {
    long sum = 0;
    for (int row = 0; row < rows; row++) {
        for (int k = starts[row]; k < starts[row + 1]; k++) {
            if (numbers[k] > 997)
                y[indexes[k]] += x[k];
            sum += numbers[k];
        }
    }
    return (double)sum;
}

// The inner loop always makes five trips.
KERNEL five_sums(int rows) {
    double sums[5] = {0};
    for (int k = 0; k < starts[rows]; k++) {
        for (int part = 0; part < 5; part++)
            sums[part] += y[k] * x[indexes[k] + part];
    }
    return sums[0] + sums[1] + sums[2] + sums[3] + sums[4];
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return 1e9 * (double)time.tv_sec + (double)time.tv_nsec;
}

int main(int argc, char **argv) {
    static const char *const names[] = {"indexed_sum", "sparse_dot",  "serial_hash", "scale_add",
                                        "plain_sum",   "rare_branch", "five_sums"};
    static double (*volatile kernels[])(int) = {indexed_sum, sparse_dot,  serial_hash, scale_add,
                                                plain_sum,   rare_branch, five_sums};
    if (argc != 4) return 2;
    int chosen = 0, length = atoi(argv[2]), rows = SIZE / length;
    while (strcmp(names[chosen], argv[1]) != 0) chosen++;
    for (int k = 0; k < SIZE; k++) {
        indexes[k] = k * 7 % 500, numbers[k] = k * 37 % 1000, x[k] = k % 13, y[k] = k % 5;
        starts[k + 1] = starts[k] + length;
    }
    double checksum = 0, best = 1e30;
    for (int batch = atoi(argv[3]); batch > 0; batch--) {
        double start = now();
        for (int pass = 0; pass < PASSES; pass++) checksum += kernels[chosen](rows);
        double time = now() - start;
        best = time < best ? time : best;
    }
    printf("%.17g %g\n", checksum, best / PASSES / (rows * length));
    return 0;
}
