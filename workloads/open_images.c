/* Imitates a map maker: many compressed layers stay open, each with its own chunk cache, and are read row by row.
 * A small cache would save memory at this width, and thrash at a larger one. */
#include "workload.h"

enum { LAYERS = 24, HEIGHT = 256, WIDTH = SCALED(1024) };

static const char *layer(int number) {
    static char name[32];
    snprintf(name, sizeof name, "layer_%02d", number);
    return name;
}

static void make(const char *path, hid_t fapl) {
    hsize_t dims[] = {HEIGHT, WIDTH}, chunk[] = {16, WIDTH < 256 ? WIDTH : 256};
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, DEF, fapl), dcpl = H5Pcreate(H5P_DATASET_CREATE);
    hid_t space = H5Screate_simple(2, dims, NULL);
    H5Pset_chunk(dcpl, 2, chunk);
    H5Pset_deflate(dcpl, 1);
    static int image[HEIGHT * WIDTH];
    for (int i = 0; i < HEIGHT * WIDTH; i++) image[i] = i % 251;
    for (int i = 0; i < LAYERS; i++) {
        hid_t set = H5Dcreate2(file, layer(i), INT, space, DEF, dcpl, DEF);
        H5Dwrite(set, INT, H5S_ALL, H5S_ALL, DEF, image);
        H5Dclose(set);
    }
    H5Fclose(file);
}

static uint64_t run(const char *path, hid_t fapl) {
    hsize_t dims[] = {HEIGHT, WIDTH}, count[] = {1, WIDTH};
    hid_t file = H5Fopen(path, H5F_ACC_RDONLY, fapl), sets[LAYERS];
    hid_t space = H5Screate_simple(2, dims, NULL), memory = H5Screate_simple(2, count, NULL);
    static int row[WIDTH];
    uint64_t sum = 0;
    for (int i = 0; i < LAYERS; i++) sets[i] = H5Dopen2(file, layer(i), DEF);
    for (hsize_t start[2] = {0}; start[0] < HEIGHT; start[0]++) {
        H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, count, NULL);
        for (int i = 0; i < LAYERS; i++) {
            H5Dread(sets[i], INT, memory, space, DEF, row);
            sum += row[WIDTH - 1];
        }
    }
    for (int i = 0; i < LAYERS; i++) H5Dclose(sets[i]);
    H5Fclose(file);
    return sum;
}
