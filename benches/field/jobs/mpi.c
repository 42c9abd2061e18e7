/* Each rank writes its slab along the last axis of a checkpoint, with independent transfers, so every row is a write of
 * its own. The cure is one chunk for each rank. */
#include "job.h"

enum { SIDE = 96, STEPS = 20 };

/* The job has no input. */
static void make(void) {}

static void run(bool cured) {
    int rank, ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    hsize_t whole[3] = {SIDE, SIDE, SIDE}, slab[3] = {SIDE, SIDE, SIDE / ranks}, start[3] = {0, 0, rank * slab[2]};
    hid_t access = H5Pcreate(H5P_FILE_ACCESS), creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    if (cured) {
        H5Pset_chunk(creation, 3, slab);
        H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
    }
    hid_t file = H5Fcreate("out.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    size_t cells = slab[0] * slab[1] * slab[2];
    double *values = malloc(cells * sizeof *values);
    for (int step = 0; step < STEPS; step++) {
        for (size_t i = 0; i < cells; i++) values[i] = step + rank + i * 1e-3;
        char name[32];
        snprintf(name, sizeof name, "u_%03d", step);
        hid_t disk = H5Screate_simple(3, whole, NULL), memory = H5Screate_simple(3, slab, NULL);
        hid_t field = H5Dcreate2(file, name, H5T_NATIVE_DOUBLE, disk, H5P_DEFAULT, creation, H5P_DEFAULT);
        H5Sselect_hyperslab(disk, H5S_SELECT_SET, start, NULL, slab, NULL);
        H5Dwrite(field, H5T_NATIVE_DOUBLE, memory, disk, H5P_DEFAULT, values);
        H5Dclose(field);
        H5Sclose(disk);
        H5Sclose(memory);
    }
    free(values);
    H5Fclose(file);
    H5Pclose(creation);
    H5Pclose(access);
}
