/* Imitates a text corpus: variable-length strings, which live in global heaps, fetched one by one at random. */
#include "workload.h"

enum { STRINGS = SCALED(200000), BATCH = 1000, LONGEST = 160, READS = SCALED(40000) };

static void make(const char *path, hid_t fapl) {
    hsize_t total = STRINGS, count = BATCH;
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, DEF, fapl), type = H5Tcopy(H5T_C_S1);
    hid_t space = H5Screate_simple(1, &total, NULL), memory = H5Screate_simple(1, &count, NULL);
    H5Tset_size(type, H5T_VARIABLE);
    hid_t set = H5Dcreate2(file, "text", type, space, DEF, DEF, DEF);
    char letters[LONGEST + 1] = {0}, *batch[BATCH];
    memset(letters, 'a', LONGEST);
    for (hsize_t start = 0; start < total; start += count) {
        for (int i = 0; i < BATCH; i++) batch[i] = letters + pick(LONGEST);
        H5Sselect_hyperslab(space, H5S_SELECT_SET, &start, NULL, &count, NULL);
        H5Dwrite(set, type, memory, space, DEF, batch);
    }
    H5Dclose(set);
    H5Fclose(file);
}

static uint64_t run(const char *path, hid_t fapl) {
    hsize_t one = 1;
    hid_t file = H5Fopen(path, H5F_ACC_RDONLY, fapl), set = H5Dopen2(file, "text", DEF), type = H5Dget_type(set);
    hid_t space = H5Dget_space(set), memory = H5Screate_simple(1, &one, NULL), dxpl = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_buffer(dxpl, 4096, NULL, NULL); /* or clearing 1 MiB of conversion buffer dominates each read */
    uint64_t sum = 0;
    for (int i = 0; i < READS; i++) {
        hsize_t start = pick(STRINGS);
        char *text;
        H5Sselect_hyperslab(space, H5S_SELECT_SET, &start, NULL, &one, NULL);
        H5Dread(set, type, memory, space, dxpl, &text);
        sum += strlen(text);
        H5free_memory(text);
    }
    H5Tclose(type);
    H5Dclose(set);
    H5Fclose(file);
    return sum;
}
