// Asks for the latest format through the default access list, which HDF5 allows before 2.0. Prints the result.
#include <hdf5.h>
#include <stdio.h>

int main(void) {
    H5F_info2_t info;
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    H5Pset_libver_bounds(H5P_FILE_ACCESS_DEFAULT, H5F_LIBVER_LATEST, H5F_LIBVER_LATEST);
    if (H5Fget_info2(H5Fcreate("data.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT), &info) < 0) return 1;
    printf("%u", info.super.version);
    return 0;
}
