/* Shared by the workloads: `prog make|run FILE [latest]`, a seeded generator, and exit 1 on any HDF5 error.
 * `run` prints a checksum that depends on neither the cache settings, the file format nor the library version. */
#include <hdf5.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* -DEIGHTHS=1 makes the data an eighth of its size, and -DEIGHTHS=16 twice. */
#ifndef EIGHTHS
#define EIGHTHS 8
#endif
#define SCALED(count) ((count) / 8 * EIGHTHS)

#define DEF H5P_DEFAULT
#define INT H5T_NATIVE_INT

static void make(const char *path, hid_t fapl);
static uint64_t run(const char *path, hid_t fapl);

static inline unsigned pick(unsigned n) {
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (unsigned)(state >> 33) % n;
}

/* A contiguous dataset of up to 16 ints, the first of which is `value`. */
static inline void put(hid_t parent, const char *name, int value, hsize_t length) {
    int data[16] = {value};
    hid_t space = H5Screate_simple(1, &length, NULL), set = H5Dcreate2(parent, name, INT, space, DEF, DEF, DEF);
    H5Dwrite(set, INT, H5S_ALL, H5S_ALL, DEF, data);
    H5Dclose(set);
    H5Sclose(space);
}

static inline int get(hid_t parent, const char *name) {
    int data[16];
    hid_t set = H5Dopen2(parent, name, DEF);
    H5Dread(set, INT, H5S_ALL, H5S_ALL, DEF, data);
    H5Dclose(set);
    return data[0];
}

static herr_t fail(hid_t stack, void *unused) {
    (void)unused;
    H5Eprint2(stack, stderr);
    _Exit(1);
}

int main(int argc, char **argv) {
    int latest = argc == 4 && !strcmp(argv[3], "latest");
    if (argc != 3 + latest || (strcmp(argv[1], "make") && strcmp(argv[1], "run"))) {
        fprintf(stderr, "usage: %s make|run FILE [latest]\n", argv[0]);
        return 2;
    }
    H5Eset_auto2(H5E_DEFAULT, fail, NULL);
    hid_t fapl = H5Pcreate(H5P_FILE_ACCESS);
    /* The lower bound is explicit because its default differs between 1.x and 2.x. */
    H5Pset_libver_bounds(fapl, latest ? H5F_LIBVER_LATEST : H5F_LIBVER_EARLIEST, H5F_LIBVER_LATEST);
    if (!strcmp(argv[1], "make")) make(argv[2], fapl);
    else printf("%llu\n", (unsigned long long)run(argv[2], fapl));
    H5Pclose(fapl);
    return 0;
}
