/* Ways of storing and naming chunked datasets: `storage (make | sieve BYTES | paged | buffered | core | names)`. */
#include <hdf5.h>
#include <stdlib.h>
#include <string.h>

#define DEF H5P_DEFAULT
/* Two chunks of 1 MiB. */
enum { ROWS = 512, COLUMNS = 1024 };
static int values[ROWS][COLUMNS];

static herr_t fail(hid_t stack, void *unused) {
    (void)unused;
    H5Eprint2(stack, stderr);
    _Exit(9);
}

/* It is anonymous if `name` is null. */
static hid_t written(hid_t place, const char *name) {
    hid_t space = H5Screate_simple(2, (hsize_t[]){ROWS, COLUMNS}, NULL), list = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(list, 2, (hsize_t[]){ROWS / 2, COLUMNS});
    hid_t set = name ? H5Dcreate2(place, name, H5T_NATIVE_INT, space, DEF, list, DEF)
                     : H5Dcreate_anon(place, H5T_NATIVE_INT, space, list, DEF);
    H5Dwrite(set, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, DEF, values);
    return set;
}

static void read_column(hid_t set) {
    hid_t space = H5Dget_space(set), memory = H5Screate_simple(1, (hsize_t[]){ROWS}, NULL);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){0, 0}, NULL, (hsize_t[]){ROWS, 1}, NULL);
    H5Dread(set, H5T_NATIVE_INT, memory, space, DEF, values);
    H5Dclose(set);
}

static void make(const char *path, hid_t creation) {
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, creation, DEF);
    H5Dclose(written(file, "values"));
    H5Fclose(file);
}

/* The dataset outlives its file's identifier. Its chunks bypass the cache. */
static void read_file(const char *path, hid_t access) {
    H5Pset_cache(access, 0, 7, 1024, 0.75);
    hid_t file = H5Fopen(path, H5F_ACC_RDONLY, access), set = H5Dopen2(file, "values", DEF);
    H5Fclose(file);
    read_column(set);
}

static void names(void) {
    hid_t file = H5Fcreate("names.h5", H5F_ACC_TRUNC, DEF, DEF), group = H5Gcreate2(file, "group", DEF, DEF, DEF);
    H5Dclose(written(file, NULL));
    H5Dclose(written(file, NULL));
    hid_t late = written(file, NULL);
    H5Olink(late, group, "late", DEF, DEF);
    H5Dclose(late);
    H5Dclose(written(group, "plain"));
    hobj_ref_t reference;
    H5Rcreate(&reference, file, "group/plain", H5R_OBJECT, -1);
    read_column(H5Rdereference2(file, DEF, H5R_OBJECT, &reference));
    H5Dclose(written(group, "last"));
    H5Gclose(group);
    H5Fclose(file);
}

int main(int argc, char **argv) {
    H5Eset_auto2(H5E_DEFAULT, fail, NULL);
    hid_t access = H5Pcreate(H5P_FILE_ACCESS), paged = H5Pcreate(H5P_FILE_CREATE);
    const char *mode = argc > 1 ? argv[1] : "";
    H5Pset_file_space_strategy(paged, H5F_FSPACE_STRATEGY_PAGE, 0, 1);
    if (!strcmp(mode, "make")) make("data.h5", DEF), make("paged.h5", paged);
    else if (!strcmp(mode, "sieve") && argc > 2) H5Pset_sieve_buf_size(access, atol(argv[2])), read_file("data.h5", access);
    else if (!strcmp(mode, "paged")) read_file("paged.h5", access), read_file("paged.h5", access);
    else if (!strcmp(mode, "buffered")) H5Pset_page_buffer_size(access, 4 << 20, 0, 0), read_file("paged.h5", access);
    else if (!strcmp(mode, "core")) H5Pset_fapl_core(access, 1 << 20, 0), read_file("data.h5", access);
    else if (!strcmp(mode, "names")) names();
    else return 2;
    return 0;
}
