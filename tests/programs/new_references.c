// Usage: new_references make|make-far|read FILE. The references that came with HDF5 1.12, of each kind.
// With "make-far", one leads into another file.
#include <hdf5.h>
#include <stdio.h>
#include <string.h>

#if H5_VERSION_GE(1, 12, 0)
static void make(const char *path, int is_far) {
    int values[100] = {0};
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT), space = H5Screate_simple(1, (hsize_t[]){100}, NULL);
    hid_t other = H5Fcreate("other.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    hid_t target = H5Dcreate2(file, "target", H5T_NATIVE_INT, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    H5Dwrite(target, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
    H5Aclose(H5Acreate2(target, "units", H5T_NATIVE_INT, H5Screate(H5S_SCALAR), H5P_DEFAULT, H5P_DEFAULT));
    H5R_ref_t references[5];
    memset(references, 0, sizeof references);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){10}, NULL, (hsize_t[]){7}, NULL);
    H5Rcreate_object(file, "target", H5P_DEFAULT, &references[0]);
    H5Rcreate_region(file, "target", space, H5P_DEFAULT, &references[1]);
    H5Rcreate_attr(file, "target", "units", H5P_DEFAULT, &references[2]);
    H5Rcreate_object(is_far ? other : file, "/", H5P_DEFAULT, &references[3]);
    space = H5Screate_simple(1, (hsize_t[]){5}, NULL);
    hid_t set = H5Dcreate2(file, "all", H5T_STD_REF, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    H5Dwrite(set, H5T_STD_REF, H5S_ALL, H5S_ALL, H5P_DEFAULT, references);
    for (int i = 0; i < 4; i++) H5Rdestroy(&references[i]);
}

static void show(const char *path) {
    H5R_ref_t references[5];
    char name[64];
    hid_t file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    H5Dread(H5Dopen2(file, "all", H5P_DEFAULT), H5T_STD_REF, H5S_ALL, H5S_ALL, H5P_DEFAULT, references);
    for (int i = 0; i < 4; i++) {
        H5Iget_name(H5Ropen_object(&references[i], H5P_DEFAULT, H5P_DEFAULT), name, sizeof name);
        printf("%s ", name);
    }
    H5Rget_attr_name(&references[2], name, sizeof name);
    printf("%s %d", name, (int)H5Sget_select_npoints(H5Ropen_region(&references[1], H5P_DEFAULT, H5P_DEFAULT)));
    for (int i = 0; i < 4; i++) H5Rdestroy(&references[i]);
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    if (strcmp(argv[1], "read")) make(argv[2], !strcmp(argv[1], "make-far"));
    else show(argv[2]);
    return 0;
}
#else
int main(void) { return puts("too old") < 0; }
#endif
