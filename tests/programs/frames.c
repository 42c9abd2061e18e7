// Reads large chunks in ways that tempt a tuner. Usage: frames make|run stream|sample FRAMES
// `stream` reads each compressed frame of several stacks once. `sample` reads strips of unfiltered frames at random.
#include <hdf5.h>
#include <stdlib.h>
#include <string.h>

#define DEF H5P_DEFAULT
enum { STACKS = 4, SMALL = 128, LARGE = 600 };
static int values[LARGE * LARGE];

static void transfer(hid_t set, hsize_t frame, hsize_t column, hsize_t rows, hsize_t columns, int writes) {
    hsize_t start[] = {frame, 0, column}, count[] = {1, rows, columns};
    hid_t space = H5Dget_space(set), memory = H5Screate_simple(3, count, NULL);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, count, NULL);
    herr_t status = writes ? H5Dwrite(set, H5T_NATIVE_INT, memory, space, DEF, values)
                           : H5Dread(set, H5T_NATIVE_INT, memory, space, DEF, values);
    if (status < 0) exit(1);
    H5Sclose(memory), H5Sclose(space);
}

static void make(hid_t file, const char *name, hsize_t frames, hsize_t side, int is_compressed) {
    hid_t list = H5Pcreate(H5P_DATASET_CREATE), space = H5Screate_simple(3, (hsize_t[]){frames, side, side}, NULL);
    H5Pset_chunk(list, 3, (hsize_t[]){1, side, side});
    if (is_compressed) H5Pset_deflate(list, 1);
    hid_t set = H5Dcreate2(file, name, H5T_NATIVE_INT, space, DEF, list, DEF);
    for (hsize_t frame = 0; frame < frames; frame++) transfer(set, frame, 0, side, side, 1);
    H5Dclose(set);
}

int main(int argc, char **argv) {
    if (argc != 4) return 2;
    const char *names[STACKS] = {"a", "b", "c", "d"};
    int streams = !strcmp(argv[2], "stream");
    hsize_t frames = (hsize_t)atoi(argv[3]);
    if (!strcmp(argv[1], "make")) {
        hid_t file = H5Fcreate("frames.h5", H5F_ACC_TRUNC, DEF, DEF);
        for (int i = 0; i < (streams ? STACKS : 1); i++) make(file, names[i], frames, streams ? SMALL : LARGE, streams);
        return H5Fclose(file) < 0;
    }
    // The first is as large as netCDF's. The second is bypassed, as HDF5 1.x's is.
    hid_t list = H5Pcreate(H5P_FILE_ACCESS), sets[STACKS];
    H5Pset_cache(list, 0, 521, streams ? 64 << 20 : 1 << 20, 0.75);
    hid_t file = H5Fopen("frames.h5", H5F_ACC_RDONLY, list);
    for (int i = 0; i < (streams ? STACKS : 1); i++) sets[i] = H5Dopen2(file, names[i], DEF);
    for (hsize_t step = 0; streams && step < frames * STACKS; step++)
        transfer(sets[step % STACKS], step / STACKS, 0, SMALL, SMALL, 0);
    srand(1);
    for (int step = 0; !streams && step < 2000; step++)
        transfer(sets[0], (hsize_t)rand() % frames, (hsize_t)rand() % LARGE, 20, 1, 0);
    return 0;
}
