/* Images that were stored as big-endian doubles are read as native floats, which HDF5 converts bit by bit. The cure
 * stores them as native floats. */
#include "job.h"

enum { IMAGES = 48, SIDE = 512, PIXELS = SIDE * SIDE };

static float pixels[PIXELS];

static void write_survey(const char *path, hid_t stored_type) {
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    hid_t space = H5Screate_simple(2, (hsize_t[]){SIDE, SIDE}, NULL);
    for (int number = 0; number < IMAGES; number++) {
        for (int i = 0; i < PIXELS; i++) pixels[i] = 1 + (i + number) % 1009 / 4.0f;
        char name[32];
        snprintf(name, sizeof name, "image_%02d", number);
        hid_t image = H5Dcreate2(file, name, stored_type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
        H5Dwrite(image, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, pixels);
        H5Dclose(image);
    }
    H5Sclose(space);
    H5Fclose(file);
}

static void make(void) {
    write_survey("survey.h5", H5T_IEEE_F64BE);
    write_survey("native.h5", H5T_NATIVE_FLOAT);
}

static void run(bool cured) {
    hid_t file = H5Fopen(cured ? "native.h5" : "survey.h5", H5F_ACC_RDONLY, H5P_DEFAULT);
    double flux = 0;
    for (int number = 0; number < IMAGES; number++) {
        char name[32];
        snprintf(name, sizeof name, "image_%02d", number);
        hid_t image = H5Dopen2(file, name, H5P_DEFAULT);
        H5Dread(image, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, pixels); /* This is the planted line. */
        H5Dclose(image);
        for (int i = 0; i < PIXELS; i++) flux += pixels[i];
    }
    printf("%.2f\n", flux);
    H5Fclose(file);
}
