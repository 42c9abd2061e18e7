/* Usage: accelerated STEP... Takes each step in turn on data.h5, as packed.py writes it, and prints what it finds. */
#define _GNU_SOURCE
#include <dirent.h>
#include <hdf5.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHUNKS = 64, LENGTH = 1 << 16 };
static int values[CHUNKS][LENGTH];
static hid_t access_list;
static unsigned flags;

static void fork_and_read(hid_t set);

static void transfer(hid_t set, hsize_t first, hsize_t chunks, hsize_t part, int writes) {
    hid_t space = H5Dget_space(set);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){first, part}, NULL, (hsize_t[]){chunks, LENGTH / (part ? 2 : 1)}, NULL);
    herr_t status = writes ? H5Dwrite(set, H5T_NATIVE_INT, space, space, H5P_DEFAULT, values)
                           : H5Dread(set, H5T_NATIVE_INT, space, space, H5P_DEFAULT, values);
    if (status < 0) printf("failed from chunk %d\n", (int)first);
    H5Sclose(space);
}

static void print_sum(void) {
    long long sum = 0;
    for (int chunk = 0; chunk < CHUNKS; chunk++)
        for (int place = 0; place < LENGTH; place++) sum += values[chunk][place];
    printf("sum %lld\n", sum);
}

static void read_in_calls(hid_t set, hsize_t each, int forks) {
    memset(values, 0, sizeof values);
    for (hsize_t first = 0; first < CHUNKS; first += each) {
        transfer(set, first, each, 0, 0);
        if (forks && first % 24 == 12) fork_and_read(set);
    }
    print_sum();
}

/* Chunks are being read ahead at the fork. */
static void fork_and_read(hid_t set) {
    int status;
    fflush(stdout);
    if (fork() == 0) {
        read_in_calls(set, 1, 0);
        fflush(stdout);
        _exit(0);
    }
    if (wait(&status) < 0 || status != 0) exit(1);
}

static void read_file(hsize_t each, int forks) {
    hid_t file = H5Fopen("data.h5", flags, access_list), set = H5Dopen2(file, "data", H5P_DEFAULT);
    read_in_calls(set, each, forks);
    H5Dclose(set), H5Fclose(file);
}

/* In halves, no call covers a chunk, and all are encoded at the close. */
static void write_file(int in_halves) {
    hid_t timeless = H5Pcreate(H5P_FILE_CREATE);
    H5Pset_obj_track_times(timeless, 0);
    hid_t file = H5Fcreate("out.h5", H5F_ACC_TRUNC | (flags ? H5F_ACC_SWMR_WRITE : 0), timeless, access_list);
    hid_t list = H5Pcreate(H5P_DATASET_CREATE), cache = H5Pcreate(H5P_DATASET_ACCESS);
    H5Pset_chunk(list, 2, (hsize_t[]){1, LENGTH}), H5Pset_shuffle(list), H5Pset_deflate(list, 1), H5Pset_obj_track_times(list, 0);
    H5Pset_chunk_cache(cache, 521, in_halves ? 2 * sizeof values : 1 << 20, 0.75);
    hid_t set = H5Dcreate2(file, "data", H5T_NATIVE_INT, H5Screate_simple(2, (hsize_t[]){CHUNKS, LENGTH}, NULL), H5P_DEFAULT, list, cache);
    if (in_halves) transfer(set, 0, CHUNKS, LENGTH / 2, 1);
    transfer(set, 0, CHUNKS, 0, 1);
    H5Dclose(set), H5Fclose(file);
}

static long long status_field(const char *folder, const char *format) {
    char line[512];
    long long value = -1;
    snprintf(line, sizeof line, "%.400s/status", folder);
    FILE *status = fopen(line, "r");
    while (status && fgets(line, sizeof line, status) && sscanf(line, format, &value) != 1) {}
    if (status) fclose(status);
    return value;
}

/* Signals 32 and 33 are the C library's own, and two others cannot be blocked. */
static void print_threads(void) {
    int others = 0, deaf = 0;
    char folder[300];
    DIR *tasks = opendir("/proc/self/task");
    for (struct dirent *task; (task = readdir(tasks));) {
        if (atoi(task->d_name) == 0 || atoi(task->d_name) == getpid()) continue;
        snprintf(folder, sizeof folder, "/proc/self/task/%s", task->d_name);
        others++, deaf += (status_field(folder, "SigBlk: %llx") & 0x7fffffff) == 0x7ffbfeff;
    }
    closedir(tasks);
    printf("threads %d, of which %d take no signal\n", others, deaf);
}

int main(int count, char **steps) {
    access_list = H5Pcreate(H5P_FILE_ACCESS);
    while (--count > 0) {
        const char *step = *++steps;
        if (!strcmp(step, "read")) read_file(CHUNKS, 0);
        else if (!strcmp(step, "walk")) read_file(1, 0);
        else if (!strcmp(step, "fork")) read_file(1, 1);
        else if (!strcmp(step, "write")) write_file(0);
        else if (!strcmp(step, "halves")) write_file(1);
        else if (!strcmp(step, "stdio")) H5Pset_fapl_stdio(access_list);
        else if (!strcmp(step, "swmr")) flags = H5F_ACC_SWMR_READ, H5Pset_libver_bounds(access_list, H5F_LIBVER_LATEST, H5F_LIBVER_LATEST);
        else if (!strcmp(step, "threads")) print_threads();
        else if (!strcmp(step, "peak")) printf("peak %lld\n", status_field("/proc/self", "VmHWM: %lld") >> 10);
        else if (fflush(stdout) != 0 || system(step) != 0) return 1;
    }
    return 0;
}
