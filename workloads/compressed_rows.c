/* Imitates an image viewer reading rows across compressed tiles: a chunk cache problem, not a metadata one. */
#include "workload.h"

/* One row crosses 9 MiB of tiles, more than the default chunk cache of 1.x (1 MiB) or 2.x (8 MiB). */
enum { HEIGHT = 36, WIDTH = SCALED(65536), TILE = 1024 };

static void make(const char *path, hid_t fapl) {
    hsize_t dims[] = {HEIGHT, WIDTH}, chunk[] = {HEIGHT, TILE};
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, DEF, fapl), dcpl = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(dcpl, 2, chunk);
    H5Pset_deflate(dcpl, 1);
    hid_t set = H5Dcreate2(file, "image", INT, H5Screate_simple(2, dims, NULL), DEF, dcpl, DEF);
    static int image[HEIGHT * WIDTH];
    for (int i = 0; i < HEIGHT * WIDTH; i++) image[i] = pick(16);
    H5Dwrite(set, INT, H5S_ALL, H5S_ALL, DEF, image);
    H5Dclose(set);
    H5Fclose(file);
}

static uint64_t run(const char *path, hid_t fapl) {
    hsize_t count[] = {1, WIDTH};
    hid_t file = H5Fopen(path, H5F_ACC_RDONLY, fapl), set = H5Dopen2(file, "image", DEF);
    hid_t space = H5Dget_space(set), memory = H5Screate_simple(2, count, NULL);
    static int row[WIDTH];
    uint64_t sum = 0;
    for (hsize_t start[2] = {0}; start[0] < HEIGHT; start[0]++) {
        H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, count, NULL);
        H5Dread(set, INT, memory, space, DEF, row);
        for (int i = 0; i < WIDTH; i++) sum += row[i];
    }
    H5Dclose(set);
    H5Fclose(file);
    return sum;
}
