// Usage: creator write|direct|read FILE. It makes small datasets and two large ones, or reads them all and prints a sum.
#include <hdf5.h>
#include <stdio.h>
#include <string.h>

enum { SMALL = 400, SIDE = 64 };

static int values[SIDE * SIDE];

static hid_t create(hid_t file, const char *name, int rank, hid_t list) {
    hid_t space = H5Screate_simple(rank, (hsize_t[]){SIDE, SIDE}, NULL);
    hid_t set = H5Dcreate2(file, name, H5T_NATIVE_INT, space, H5P_DEFAULT, list, H5P_DEFAULT);
    H5Dwrite(set, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
    return set;
}

static long sum_of(hid_t file, const char *name, int count) {
    long sum = 0;
    hid_t set = H5Dopen2(file, name, H5P_DEFAULT);
    H5Dread(set, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
    for (int i = 0; i < count; i++) sum += values[i];
    return sum + H5Dclose(set);
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    int reads = !strcmp(argv[1], "read");
    hid_t file = reads ? H5Fopen(argv[2], H5F_ACC_RDONLY, H5P_DEFAULT) : H5Fcreate(argv[2], H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    long sum = 0;
    for (int i = 0; i < SIDE * SIDE; i++) values[i] = i;
    for (int number = 0; number < SMALL; number++) {
        char name[16];
        snprintf(name, sizeof name, "small%d", number);
        sum += reads ? sum_of(file, name, SIDE) : H5Dclose(create(file, name, 1, H5P_DEFAULT));
    }
    if (reads) return printf("%ld", sum + sum_of(file, "plain", SIDE * SIDE) + sum_of(file, "packed", SIDE * SIDE)) < 0;
    hid_t list = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(list, 2, (hsize_t[]){8, 8});
    hid_t plain = create(file, "plain", 2, strcmp(argv[1], "direct") ? H5P_DEFAULT : list);
    H5Pset_deflate(list, 9);
    create(file, "packed", 2, list);
    return !strcmp(argv[1], "direct") && H5Dwrite_chunk(plain, H5P_DEFAULT, 0, (hsize_t[]){0, 0}, 256, values) < 0;
}
