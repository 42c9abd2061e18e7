/* Imitates a data logger: opens each of many channels in turn, appends a record, and flushes now and then. */
#include "workload.h"

enum { CHANNELS = SCALED(2000), TICKS = 24, FLUSH_EVERY = 8, RECORD = 16 };

static void make(const char *path, hid_t fapl) {
    hsize_t empty = 0, unlimited = H5S_UNLIMITED, chunk = RECORD;
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, DEF, fapl), dcpl = H5Pcreate(H5P_DATASET_CREATE);
    hid_t space = H5Screate_simple(1, &empty, &unlimited);
    H5Pset_chunk(dcpl, 1, &chunk);
    char name[32];
    for (int c = 0; c < CHANNELS; c++) {
        snprintf(name, sizeof name, "channel_%04d", c);
        H5Dclose(H5Dcreate2(file, name, INT, space, DEF, dcpl, DEF));
    }
    H5Fclose(file);
}

static uint64_t run(const char *path, hid_t fapl) {
    make(path, fapl); /* every run starts from the same empty log */
    hsize_t count = RECORD;
    hid_t file = H5Fopen(path, H5F_ACC_RDWR, fapl), memory = H5Screate_simple(1, &count, NULL);
    uint64_t sum = 0;
    char name[32];
    for (int tick = 1; tick <= TICKS; tick++) {
        hsize_t length = tick * count, start = length - count;
        for (int c = 0; c < CHANNELS; c++) {
            int record[RECORD] = {(int)pick(1000)};
            snprintf(name, sizeof name, "channel_%04d", c);
            hid_t set = H5Dopen2(file, name, DEF);
            H5Dset_extent(set, &length);
            hid_t space = H5Dget_space(set);
            H5Sselect_hyperslab(space, H5S_SELECT_SET, &start, NULL, &count, NULL);
            H5Dwrite(set, INT, memory, space, DEF, record);
            H5Sclose(space);
            H5Dclose(set);
            sum += record[0];
        }
        if (tick % FLUSH_EVERY == 0) H5Fflush(file, H5F_SCOPE_LOCAL);
    }
    H5Fclose(file);
    return sum;
}
