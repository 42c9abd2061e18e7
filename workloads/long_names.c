/* Imitates a database keyed by long paths or URLs: the group's local heap outgrows the largest default cache. */
#include "workload.h"

/* The heap doubles as it fills; these names leave it at 61 MiB. The keys share a few records to keep `make` short. */
enum { KEYS = SCALED(84000), NAME = 400, RECORDS = 1000, LOOKUPS = 20 };

static const char *key(unsigned i) {
    static char name[NAME];
    memset(name, 'x', NAME - 1);
    name[sprintf(name, "%08u", i)] = '_';
    return name;
}

static void make(const char *path, hid_t fapl) {
    /* In a cache that evicts the heap, building this group rewrites all of it for each link. */
    H5AC_cache_config_t config = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    H5Pget_mdc_config(fapl, &config);
    config.evictions_enabled = 0;
    config.incr_mode = H5C_incr__off, config.flash_incr_mode = H5C_flash_incr__off, config.decr_mode = H5C_decr__off;
    H5Pset_mdc_config(fapl, &config);
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, DEF, fapl), keys = H5Gcreate2(file, "keys", DEF, DEF, DEF);
    char record[32];
    for (int i = 0; i < KEYS; i++) {
        snprintf(record, sizeof record, "record_%d", i % RECORDS);
        if (i < RECORDS) put(file, record, i, 4);
        H5Lcreate_hard(file, record, keys, key(i), DEF, DEF);
    }
    H5Gclose(keys);
    H5Fclose(file);
}

static uint64_t run(const char *path, hid_t fapl) {
    hid_t file = H5Fopen(path, H5F_ACC_RDONLY, fapl), keys = H5Gopen2(file, "keys", DEF);
    uint64_t sum = 0;
    for (int i = 0; i < LOOKUPS; i++) sum += get(keys, key(pick(KEYS)));
    H5Gclose(keys);
    H5Fclose(file);
    return sum;
}
