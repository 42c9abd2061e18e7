/* A library for any Python to call, whether or not it has h5py. */
#include <hdf5.h>

int read_grid(void) {
    static int values[2048 * 2048];
    hid_t grid = H5Dopen2(H5Fopen("data.h5", H5F_ACC_RDONLY, H5P_DEFAULT), "grid", H5P_DEFAULT);
    return H5Dread(grid, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
}
