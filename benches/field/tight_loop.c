/* Usage: tight_loop select|read CALLS. Makes that many of HDF5's cheapest calls, then writes the CPU nanoseconds a call
 * and its own peak bytes to cost.json. The offsets are random, so that a log cannot fold them into one stride. */
#include <hdf5.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

/* The dataset fits in the sieve buffer, so the loop makes no system call. */
enum { LENGTH = 8192 };

static double cpu_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return now.tv_sec * 1e9 + now.tv_nsec;
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    static int values[LENGTH];
    long calls = atol(argv[2]), reads = !strcmp(argv[1], "read");
    hsize_t length = LENGTH, one = 1;
    hid_t file = H5Fcreate("values.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    hid_t disk = H5Screate_simple(1, &length, NULL), memory = H5Screate_simple(1, &one, NULL);
    hid_t dataset = H5Dcreate2(file, "values", H5T_NATIVE_INT, disk, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    if (H5Dwrite(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) < 0) return 1;

    uint64_t random = 1;
    double before = cpu_nanoseconds();
    for (long made = 0; made < calls; made += 1 + reads) {
        random = random * 6364136223846793005u + 1442695040888963407u;
        hsize_t start = (random >> 33) % LENGTH;
        if (H5Sselect_hyperslab(disk, H5S_SELECT_SET, &start, NULL, &one, NULL) < 0) return 1;
        if (reads && H5Dread(dataset, H5T_NATIVE_INT, memory, disk, H5P_DEFAULT, values) < 0) return 1;
    }
    double elapsed = cpu_nanoseconds() - before;

    H5Dclose(dataset);
    H5Sclose(memory);
    H5Sclose(disk);
    H5Fclose(file);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    FILE *cost = fopen("cost.json", "w");
    return !cost || fprintf(cost, "[%f, %ld]\n", elapsed / calls, usage.ru_maxrss * 1024) < 0 || fclose(cost);
}
