/* Usage under MPI: slow_rank pieces|late|even. Each rank writes its row of a dataset. Rank 2 does that in tiny pieces, or
 * comes late to each collective write. */
#include <hdf5.h>
#include <string.h>
#include <unistd.h>

enum { LENGTH = 1 << 17, STEPS = 4 };

int main(int argc, char **argv) {
    static int values[LENGTH];
    int rank, failed = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS), transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    int is_late = !strcmp(argv[1], "late");
    if (is_late) H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE);
    hsize_t piece = rank == 2 && !strcmp(argv[1], "pieces") ? 2 : LENGTH;
    hid_t file = H5Fcreate("rows.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    hid_t space = H5Screate_simple(2, (hsize_t[]){4, LENGTH}, NULL), memory = H5Screate_simple(1, &piece, NULL);
    hid_t set = H5Dcreate2(file, "rows", H5T_NATIVE_INT, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    for (int step = 0; step < STEPS; step++) {
        if (is_late && rank == 2) usleep(200000);
        for (hsize_t start = 0; start < LENGTH; start += piece) {
            H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){rank, start}, NULL, (hsize_t[]){1, piece}, NULL);
            failed |= H5Dwrite(set, H5T_NATIVE_INT, memory, space, transfer, values) < 0;
        }
    }
    failed |= H5Dclose(set) < 0 || H5Fclose(file) < 0;
    MPI_Finalize();
    return failed;
}
