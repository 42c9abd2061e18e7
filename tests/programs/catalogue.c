// Reads many objects once each, and for each a few labels from one table. Usage: catalogue make|run LABELS
// The objects need no cache, which tempts a tuner to take a small one. The labels' heaps need one that holds them all.
#include <hdf5.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DEF H5P_DEFAULT
enum { OBJECTS = 4000, LOOKUPS = 2, LABEL = 100 };

static const char *name(int number) {
    static char text[32];
    snprintf(text, sizeof text, "item_%05d", number);
    return text;
}

static int make(hid_t type, hsize_t labels) {
    hid_t file = H5Fcreate("catalogue.h5", H5F_ACC_TRUNC, DEF, DEF), scalar = H5Screate(H5S_SCALAR);
    char label[LABEL] = {0}, **table = malloc(labels * sizeof *table);
    if (!table) return 1;
    memset(label, 'a', LABEL - 1);
    for (hsize_t i = 0; i < labels; i++) table[i] = label;
    hid_t set = H5Dcreate2(file, "labels", type, H5Screate_simple(1, &labels, NULL), DEF, DEF, DEF);
    int failed = H5Dwrite(set, type, H5S_ALL, H5S_ALL, DEF, table) < 0;
    for (int i = 0; i < OBJECTS; i++) H5Dclose(H5Dcreate2(file, name(i), H5T_NATIVE_INT, scalar, DEF, DEF, DEF));
    free(table);
    return failed | (H5Dclose(set) < 0) | (H5Fclose(file) < 0);
}

static int run(hid_t type, hsize_t labels) {
    hsize_t one = 1;
    hid_t file = H5Fopen("catalogue.h5", H5F_ACC_RDONLY, DEF), set = H5Dopen2(file, "labels", DEF);
    hid_t space = H5Dget_space(set), memory = H5Screate_simple(1, &one, NULL), list = H5Pcreate(H5P_DATASET_XFER);
    // Clearing the usual 1 MiB for conversions would take most of the time.
    H5Pset_buffer(list, 4096, NULL, NULL);
    for (int i = 0; i < OBJECTS; i++) {
        if (H5Dclose(H5Dopen2(file, name(i), DEF)) < 0) return 1;
        for (int lookup = 0; lookup < LOOKUPS; lookup++) {
            hsize_t start = (hsize_t)rand() % labels;
            char *label;
            H5Sselect_hyperslab(space, H5S_SELECT_SET, &start, NULL, &one, NULL);
            if (H5Dread(set, type, memory, space, list, &label) < 0) return 1;
            H5free_memory(label);
        }
    }
    return (H5Dclose(set) < 0) | (H5Fclose(file) < 0);
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, H5T_VARIABLE);
    return (strcmp(argv[1], "make") ? run : make)(type, (hsize_t)atoi(argv[2]));
}
