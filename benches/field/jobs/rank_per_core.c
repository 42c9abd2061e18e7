/* Each rank computes, and saves and reloads its own compressed file, so no core is spare. */
#include "job.h"

enum { CELLS = 1 << 21, CHUNK = 1 << 16, STEPS = 4 };
static float cells[CELLS];

/* The job has no input. */
static void make(void) {}

static void run(bool cured) {
    (void)cured;
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    char path[32];
    snprintf(path, sizeof path, "out_%d.h5", rank);
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT), creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(creation, 1, (hsize_t[]){CHUNK});
    H5Pset_shuffle(creation);
    H5Pset_deflate(creation, 1);
    hid_t space = H5Screate_simple(1, (hsize_t[]){CELLS}, NULL);
    hid_t array = H5Dcreate2(file, "cells", H5T_NATIVE_FLOAT, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    for (int step = 0; step < STEPS; step++) {
        for (int sweep = 0; sweep < 20; sweep++)
            for (int i = 1; i < CELLS; i++) cells[i] = 0.5f * (cells[i] + cells[i - 1]) + (float)(i % 97);
        H5Dwrite(array, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, cells);
        H5Dread(array, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, cells);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    H5Dclose(array);
    H5Fclose(file);
}
