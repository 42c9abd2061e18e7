/* Imitates a result cache kept in one file: entries are deleted and created again at random. */
#include "workload.h"

enum { ENTRIES = SCALED(12000), REPLACEMENTS = SCALED(20000) };

static void make(const char *path, hid_t fapl) {
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, DEF, fapl);
    char name[32];
    for (int i = 0; i < ENTRIES; i++) {
        snprintf(name, sizeof name, "result_%06d", i);
        put(file, name, i, 8);
    }
    H5Fclose(file);
}

static uint64_t run(const char *path, hid_t fapl) {
    make(path, fapl); /* every run starts from the same contents */
    hid_t file = H5Fopen(path, H5F_ACC_RDWR, fapl);
    uint64_t sum = 0;
    char name[32];
    for (int i = 0; i < REPLACEMENTS; i++) {
        snprintf(name, sizeof name, "result_%06u", pick(ENTRIES));
        sum += get(file, name);
        H5Ldelete(file, name, DEF);
        put(file, name, i, 1 + pick(16));
    }
    H5Fclose(file);
    return sum;
}
