/* Two ranks write a compressed dataset of 2 MiB collectively, and each reads its half back by itself. */
#include <hdf5.h>

enum { LENGTH = 1 << 18 };
static int values[LENGTH];

int main(int count, char **words) {
    int rank;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int place = 0; place < LENGTH; place++) values[place] = place % 1001 * rank;
    hid_t access = H5Pcreate(H5P_FILE_ACCESS), creation = H5Pcreate(H5P_DATASET_CREATE), together = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    H5Pset_chunk(creation, 1, (hsize_t[]){LENGTH / 8}), H5Pset_deflate(creation, 4), H5Pset_obj_track_times(creation, 0);
    H5Pset_dxpl_mpio(together, H5FD_MPIO_COLLECTIVE);
    hid_t file = H5Fcreate("out.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    hid_t space = H5Screate_simple(1, (hsize_t[]){2 * LENGTH}, NULL), memory = H5Screate_simple(1, (hsize_t[]){LENGTH}, NULL);
    hid_t set = H5Dcreate2(file, "data", H5T_NATIVE_INT, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){rank * LENGTH}, NULL, (hsize_t[]){LENGTH}, NULL);
    int has_failed = H5Dwrite(set, H5T_NATIVE_INT, memory, space, together, values) < 0;
    has_failed |= H5Dread(set, H5T_NATIVE_INT, memory, space, H5P_DEFAULT, values) < 0;
    H5Dclose(set), H5Fclose(file);
    MPI_Finalize();
    return has_failed;
}
