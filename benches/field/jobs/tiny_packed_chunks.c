/* Writes and reads compressed chunks of 64 bytes, on which any cost for each chunk shows. */
#include "job.h"

enum { VALUES = 400000, CHUNK = 16 };
static int values[VALUES];

/* The job has no input. */
static void make(void) {}

static void run(bool cured) {
    (void)cured;
    hid_t file = H5Fcreate("out.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT), creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(creation, 1, (hsize_t[]){CHUNK});
    H5Pset_deflate(creation, 1);
    hid_t space = H5Screate_simple(1, (hsize_t[]){VALUES}, NULL);
    hid_t array = H5Dcreate2(file, "values", H5T_NATIVE_INT, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    for (int i = 0; i < VALUES; i++) values[i] = i / 3;
    H5Dwrite(array, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
    for (int pass = 0; pass < 5; pass++) H5Dread(array, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
    H5Dclose(array);
    H5Fclose(file);
}
