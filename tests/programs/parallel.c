// Usage under MPI: parallel write|read|die FILE. Every rank writes its part of many datasets, or reads them in a
// scattered order; odd ranks read twice as many. With `die`, rank 2 is killed before it closes the file.
#include <hdf5.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#define DEF H5P_DEFAULT
#ifndef DATASETS
#define DATASETS 8000
#endif

int main(int argc, char **argv) {
    int rank, ranks, writes = !strcmp(argv[1], "write");
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    hid_t list = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_mpio(list, MPI_COMM_WORLD, MPI_INFO_NULL);
    hid_t file = writes ? H5Fcreate(argv[2], H5F_ACC_TRUNC, DEF, list) : H5Fopen(argv[2], H5F_ACC_RDONLY, list);
    hsize_t length = 4, one = 1, place = (hsize_t)rank;
    hid_t space = H5Screate_simple(1, &length, NULL), memory = H5Screate_simple(1, &one, NULL);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, &place, NULL, &one, NULL);
    int failed = file < 0;
    for (int step = 0; step < DATASETS * (writes ? 1 : 2 + rank % 2 * 2); step++) {
        char name[32];
        int number = writes ? step : (int)(step * 2654435761u % DATASETS), value = number + rank;
        snprintf(name, sizeof name, "%d/%d", number % 8, number);
        if (writes && step < 8) H5Gclose(H5Gcreate2(file, (char[]){name[0], 0}, DEF, DEF, DEF));
        hid_t set = writes ? H5Dcreate2(file, name, H5T_NATIVE_INT, space, DEF, DEF, DEF) : H5Dopen2(file, name, DEF);
        failed |= (writes ? H5Dwrite(set, H5T_NATIVE_INT, memory, space, DEF, &value)
                          : H5Dread(set, H5T_NATIVE_INT, memory, space, DEF, &value)) < 0;
        failed |= value != number + rank || H5Dclose(set) < 0;
    }
    H5AC_cache_config_t own = {.version = 1}, in_force = {.version = 1};
    H5Pget_mdc_config(list, &own);
    H5Fget_mdc_config(file, &in_force);
    printf("own %zu in force %zu\n", own.max_size, in_force.max_size);
    fflush(stdout);
    MPI_Barrier(MPI_COMM_WORLD);
    if (!strcmp(argv[1], "die") && rank == 2) raise(SIGKILL);
    failed |= H5Fclose(file) < 0;
    H5Pclose(list);
    MPI_Finalize();
    return failed;
}
