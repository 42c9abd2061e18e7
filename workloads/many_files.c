/* Imitates a merge over shards (FILE, FILE.1, ...): all stay open, each with its own cache, and are read once. */
#include "workload.h"

enum { SHARDS = 30, RECORDS = SCALED(1200) };

static const char *shard(const char *path, int s) {
    static char name[4096];
    snprintf(name, sizeof name, "%s.%d", path, s);
    return s ? name : path;
}

static void make(const char *path, hid_t fapl) {
    char name[32];
    for (int s = 0; s < SHARDS; s++) {
        hid_t file = H5Fcreate(shard(path, s), H5F_ACC_TRUNC, DEF, fapl);
        for (int i = 0; i < RECORDS; i++) {
            snprintf(name, sizeof name, "record_%05d", i);
            put(file, name, s + i, 8);
        }
        H5Fclose(file);
    }
}

static uint64_t run(const char *path, hid_t fapl) {
    hid_t files[SHARDS];
    uint64_t sum = 0;
    char name[32];
    for (int s = 0; s < SHARDS; s++) files[s] = H5Fopen(shard(path, s), H5F_ACC_RDONLY, fapl);
    for (int i = 0; i < RECORDS; i++) {
        snprintf(name, sizeof name, "record_%05d", i);
        for (int s = 0; s < SHARDS; s++) sum += get(files[s], name);
    }
    for (int s = 0; s < SHARDS; s++) H5Fclose(files[s]);
    return sum;
}
