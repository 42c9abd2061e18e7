/* Imitates an event table with one small chunk per row, whose rows are read at random. */
#include "workload.h"

enum { ROWS = SCALED(600000), WIDTH = 8, BATCH = 1000, READS = SCALED(150000) };

static void make(const char *path, hid_t fapl) {
    hsize_t dims[] = {ROWS, WIDTH}, max[] = {H5S_UNLIMITED, WIDTH}, chunk[] = {1, WIDTH}, count[] = {BATCH, WIDTH};
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, DEF, fapl), dcpl = H5Pcreate(H5P_DATASET_CREATE);
    hid_t space = H5Screate_simple(2, dims, max), memory = H5Screate_simple(2, count, NULL);
    H5Pset_chunk(dcpl, 2, chunk);
    hid_t set = H5Dcreate2(file, "events", INT, space, DEF, dcpl, DEF);
    static int rows[BATCH][WIDTH];
    for (hsize_t start[2] = {0}; start[0] < ROWS; start[0] += BATCH) {
        for (int i = 0; i < BATCH; i++) rows[i][0] = (int)start[0] + i;
        H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, count, NULL);
        H5Dwrite(set, INT, memory, space, DEF, rows);
    }
    H5Dclose(set);
    H5Fclose(file);
}

static uint64_t run(const char *path, hid_t fapl) {
    hsize_t count[] = {1, WIDTH};
    hid_t file = H5Fopen(path, H5F_ACC_RDONLY, fapl), set = H5Dopen2(file, "events", DEF);
    hid_t space = H5Dget_space(set), memory = H5Screate_simple(2, count, NULL);
    uint64_t sum = 0;
    for (int i = 0, row[WIDTH]; i < READS; i++) {
        hsize_t start[] = {pick(ROWS), 0};
        H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, count, NULL);
        H5Dread(set, INT, memory, space, DEF, row);
        sum += row[0];
    }
    H5Dclose(set);
    H5Fclose(file);
    return sum;
}
