/* Imitates a sample store: one group with very many small datasets, looked up by name at random. */
#include "workload.h"

enum { SAMPLES = SCALED(30000), LOOKUPS = SCALED(45000) };

static void make(const char *path, hid_t fapl) {
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, DEF, fapl);
    char name[32];
    for (int i = 0; i < SAMPLES; i++) {
        snprintf(name, sizeof name, "sample_%07d", i);
        put(file, name, i, 16);
    }
    H5Fclose(file);
}

static uint64_t run(const char *path, hid_t fapl) {
    hid_t file = H5Fopen(path, H5F_ACC_RDONLY, fapl);
    uint64_t sum = 0;
    char name[32];
    for (int i = 0; i < LOOKUPS; i++) {
        snprintf(name, sizeof name, "sample_%07u", pick(SAMPLES));
        sum += get(file, name);
    }
    H5Fclose(file);
    return sum;
}
