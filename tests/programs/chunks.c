// Reads and writes one chunked dataset in many ways. Usage: chunks make|PATTERN plain|packed
#include <hdf5.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DEF H5P_DEFAULT
enum { ROWS = 300, COLUMNS = 700 };
static int values[ROWS * COLUMNS];
static hid_t set;
static unsigned long sum;

static hsize_t pick(unsigned n) {
    static unsigned long state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (state >> 33) % n;
}

static void transfer(hid_t space, hid_t memory, int writes) {
    herr_t status = writes ? H5Dwrite(set, H5T_NATIVE_INT, memory, space, DEF, values)
                           : H5Dread(set, H5T_NATIVE_INT, memory, space, DEF, values);
    if (status < 0) exit(1);
    sum += (unsigned)values[0];
    H5Sclose(memory), H5Sclose(space);
}

static void box(hsize_t row, hsize_t column, hsize_t rows, hsize_t columns, hsize_t stride, int writes) {
    hsize_t start[] = {row, column}, count[] = {rows, columns}, strides[] = {stride, stride};
    hid_t space = H5Dget_space(set);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, start, strides, count, NULL);
    transfer(space, H5Screate_simple(2, count, NULL), writes);
}

static void scattered(hid_t space) {
    hsize_t count = (hsize_t)H5Sget_select_npoints(space);
    transfer(space, H5Screate_simple(1, &count, NULL), 0);
}

static hid_t create(hid_t file, hsize_t rows, hsize_t columns, int packed) {
    hsize_t lengths[] = {rows, columns}, most[] = {H5S_UNLIMITED, H5S_UNLIMITED}, chunk[] = {16, 32};
    hid_t list = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(list, 2, chunk);
    if (packed) H5Pset_deflate(list, 1);
    return H5Dcreate2(file, "it's a grid", H5T_NATIVE_INT, H5Screate_simple(2, lengths, most), DEF, list, DEF);
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    const char *pattern = argv[1], *path = argv[2];
    int packed = !strcmp(path, "packed"), is_new = !strcmp(pattern, "append") || !strcmp(pattern, "widen");
    for (int i = 0; i < ROWS * COLUMNS; i++) values[i] = (int)pick(1000);
    hid_t file = is_new || !strcmp(pattern, "make") ? H5Fcreate(is_new ? "grown" : path, H5F_ACC_TRUNC, DEF, DEF)
                                                    : H5Fopen(path, strcmp(pattern, "update") ? 0 : H5F_ACC_RDWR, DEF);
    if (!strcmp(pattern, "make")) {
        set = create(file, ROWS, COLUMNS, packed);
        box(0, 0, ROWS, COLUMNS, 1, 1);
    } else if (is_new) {
        int widens = !strcmp(pattern, "widen");
        set = create(file, 0, 0, packed);
        for (hsize_t step = 0; step < ROWS; step++) {
            H5Dset_extent(set, (hsize_t[]){widens ? 100 : step + 1, widens ? 32 * (step / 32 + 1) : COLUMNS});
            widens ? box(0, step, 100, 1, 1, 1) : box(step, 0, 1, COLUMNS, 1, 1);
            if (step % 50 == 49) H5Fflush(file, H5F_SCOPE_LOCAL);
        }
    } else {
        // The program's own list for the dataset, which wins over the file's.
        hid_t list = H5Pcreate(H5P_DATASET_ACCESS);
        if (!strcmp(pattern, "rows")) H5Pset_chunk_cache(list, 101, 20000, 0.5);
        set = H5Dopen2(file, "it's a grid", list);
    }
    for (hsize_t step = 0; step < ROWS; step++) {
        if (!strcmp(pattern, "rows")) box(step, 0, 1, COLUMNS, 1, 0);
        if (!strcmp(pattern, "columns")) box(0, step, ROWS, 1, 1, 0);
        if (!strcmp(pattern, "strided")) box(pick(100), pick(400), 20, 30, 7, 0);
        if (!strcmp(pattern, "boxes") || !strcmp(pattern, "update")) {
            hsize_t row = pick(200), column = pick(500), rows = 1 + pick(60);
            box(row, column, rows, 1 + pick(120), 1, pattern[0] == 'u' && pick(2));
        }
        if (!strcmp(pattern, "points")) {
            hsize_t points[20];
            for (int i = 0; i < 20; i++) points[i] = pick(i % 2 ? COLUMNS : ROWS);
            hid_t space = H5Dget_space(set);
            H5Sselect_elements(space, H5S_SELECT_SET, 10, points);
            scattered(space);
        }
        if (!strcmp(pattern, "union")) {
            hid_t space = H5Dget_space(set);
            H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){pick(100), 40}, NULL, (hsize_t[]){33, 70}, NULL);
            H5Sselect_hyperslab(space, H5S_SELECT_OR, (hsize_t[]){200, pick(600)}, NULL, (hsize_t[]){20, 90}, NULL);
            scattered(space);
        }
    }
    printf("%lu\n", sum);
    return H5Dclose(set) < 0 || H5Fclose(file) < 0;
}
