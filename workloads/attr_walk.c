/* Imitates a catalogue indexer: one pass over many objects that reads every attribute of each. */
#include "workload.h"

enum { OBJECTS = SCALED(12000), ATTRIBUTES = 12 };

static void make(const char *path, hid_t fapl) {
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, DEF, fapl), scalar = H5Screate(H5S_SCALAR);
    char name[32];
    for (int i = 0; i < OBJECTS; i++) {
        snprintf(name, sizeof name, "scan_%06d", i);
        put(file, name, i, 4);
        hid_t object = H5Oopen(file, name, DEF);
        for (int a = 0; a < ATTRIBUTES; a++) {
            int value = pick(1000);
            snprintf(name, sizeof name, "setting_%02d", a);
            hid_t attribute = H5Acreate2(object, name, INT, scalar, DEF, DEF);
            H5Awrite(attribute, INT, &value);
            H5Aclose(attribute);
        }
        H5Oclose(object);
    }
    H5Fclose(file);
}

static herr_t each_attribute(hid_t object, const char *name, const H5A_info_t *info, void *sum) {
    (void)info;
    int value;
    hid_t attribute = H5Aopen(object, name, DEF);
    H5Aread(attribute, INT, &value);
    *(uint64_t *)sum += value;
    return H5Aclose(attribute);
}

static herr_t each_link(hid_t group, const char *name, const H5L_info_t *info, void *sum) {
    (void)info;
    hid_t object = H5Oopen(group, name, DEF);
    H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, each_attribute, sum);
    return H5Oclose(object);
}

static uint64_t run(const char *path, hid_t fapl) {
    hid_t file = H5Fopen(path, H5F_ACC_RDONLY, fapl);
    uint64_t sum = 0;
    H5Literate(file, H5_INDEX_NAME, H5_ITER_INC, NULL, each_link, &sum);
    H5Fclose(file);
    return sum;
}
