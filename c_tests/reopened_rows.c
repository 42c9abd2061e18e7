// Usage: reopened_rows FILE. The program that the tests explain, in which every count is known.
//
// It writes 256 by 1024 floats in compressed chunks of 128 rows, which is 1 MiB in all. Then it opens the file 60
// times and reads one row of 4 KiB each time, for which HDF5 inflates a chunk of 512 KiB. The read is on line 1000.
#include <hdf5.h>

enum { ROWS = 256, COLUMNS = 1024, CHUNK_ROWS = 128, READS = 60 };

static float grid[ROWS][COLUMNS];

static int write_grid(const char *path) {
    for (int row = 0; row < ROWS; row++)
        for (int column = 0; column < COLUMNS; column++) grid[row][column] = (float)(row * column % 251);
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT), dcpl = H5Pcreate(H5P_DATASET_CREATE);
    hid_t space = H5Screate_simple(2, (hsize_t[]){ROWS, COLUMNS}, NULL);
    H5Pset_chunk(dcpl, 2, (hsize_t[]){CHUNK_ROWS, COLUMNS});
    H5Pset_shuffle(dcpl);
    H5Pset_deflate(dcpl, 1);
    hid_t dataset = H5Dcreate2(file, "grid", H5T_IEEE_F32LE, space, H5P_DEFAULT, dcpl, H5P_DEFAULT);
    herr_t status = H5Dwrite(dataset, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, grid);
    return status || H5Dclose(dataset) || H5Sclose(space) || H5Pclose(dcpl) || H5Fclose(file);
}

static int read_row(const char *path, hsize_t row) {
    hid_t file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT), dataset = H5Dopen2(file, "grid", H5P_DEFAULT);
    hid_t space = H5Dget_space(dataset);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){row, 0}, NULL, (hsize_t[]){1, COLUMNS}, NULL);
#line 1000
    herr_t status = H5Dread(dataset, H5T_NATIVE_FLOAT, space, space, H5P_DEFAULT, grid);
    return status || H5Sclose(space) || H5Dclose(dataset) || H5Fclose(file);
}

int main(int argc, char **argv) {
    int failed = argc != 2 || write_grid(argv[1]);
    for (hsize_t row = 0; row < READS && !failed; row++) failed = read_row(argv[1], row);
    return failed;
}
