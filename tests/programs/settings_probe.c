// Prints what HDF5 has in force for a file and its datasets, after settings came by the route that a macro names.
// Usage: settings_probe FILE DATASET... With no route, they can only have come from the preload.
#include <hdf5.h>
#include <stdio.h>
#include <string.h>

#if defined EMITTED_C
#include EMITTED_C
#elif defined EMITTED_FORTRAN
herr_t set_tuned_cache(hid_t fapl, const char *path);
herr_t set_tuned_dataset(hid_t dapl, const char *path, const char *dataset);
#elif defined HEADER
#include <proftune_hdf5.h>
static proftune_settings *for_file;
static herr_t set_tuned_cache(hid_t fapl, const char *path) {
    proftune_settings *all;
    if (proftune_settings_open("probe.toml", &all) || proftune_settings_for_file(all, path, &for_file)) return -1;
    return proftune_hdf5_apply(for_file, fapl);
}
static herr_t set_tuned_dataset(hid_t dapl, const char *path, const char *dataset) {
    proftune_settings *own;
    return path && !proftune_settings_for_dataset(for_file, dataset, &own) ? proftune_hdf5_apply_to_dataset(own, dapl) : -1;
}
#else
#define set_tuned_cache(fapl, path) 0
#define set_tuned_dataset(dapl, path, dataset) 0
#endif

static void print_chunk_cache(hid_t dataset) {
    size_t nslots, nbytes;
    double w0;
    if (H5Pget_chunk_cache(H5Dget_access_plist(dataset), &nslots, &nbytes, &w0) >= 0) printf(" %zu:%zu", nslots, nbytes);
    H5Dclose(dataset);
}

int main(int argc, char **argv) {
    hid_t fapl = H5Pcreate(H5P_FILE_ACCESS), chunked = H5Pcreate(H5P_DATASET_CREATE), links = H5Pcreate(H5P_LINK_CREATE);
    hsize_t length = 4;
    if (set_tuned_cache(fapl, argv[1]) < 0) return 1;
    hid_t file = H5Fcreate(argv[1], H5F_ACC_TRUNC, H5P_DEFAULT, fapl), space = H5Screate_simple(1, &length, NULL);
    TYPE value;
    if (GETTER(H5Fget_access_plist(file), &value) < 0) return 1;
    printf("%.0f", (double)value);
    H5Pset_chunk(chunked, 1, &length);
    H5Pset_create_intermediate_group(links, 1);
    for (int at = 2; at < argc; at++) {
        hid_t dapl = H5Pcreate(H5P_DATASET_ACCESS);
        if (set_tuned_dataset(dapl, argv[1], argv[at]) < 0) return 1;
        print_chunk_cache(H5Dcreate2(file, argv[at], H5T_NATIVE_INT, space, links, chunked, dapl));
#if !defined EMITTED_C && !defined EMITTED_FORTRAN && !defined HEADER
        dapl = H5P_DEFAULT;
#endif
        // From its own group, by a name that is not its whole path.
        char parent[100], name[100];
        snprintf(parent, sizeof parent, "%.*s", (int)(strrchr(argv[at], '/') + 1 - argv[at]), argv[at]);
        snprintf(name, sizeof name, ".//%s", argv[at] + strlen(parent));
        print_chunk_cache(H5Dopen2(H5Gopen2(file, parent, H5P_DEFAULT), name, dapl));
    }
#if !defined EMITTED_C && !defined EMITTED_FORTRAN && !defined HEADER
    // A link access list of the program's own must keep its effect: this one allows a single soft link.
    hid_t lapl = H5Pcreate(H5P_LINK_ACCESS);
    size_t nbytes = 0;
    H5Pset_nlinks(lapl, 1);
    H5Lcreate_soft("/plain", file, "/g/near", H5P_DEFAULT, H5P_DEFAULT);
    H5Lcreate_soft("/g/near", file, "/g/far", H5P_DEFAULT, H5P_DEFAULT);
    hid_t near = H5Oopen(file, "g/near", lapl);
    if (H5Pget_chunk_cache(H5Dget_access_plist(near), NULL, &nbytes, NULL) < 0 || nbytes != 2000) return 2;
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    if (H5Oopen(file, "g/far", lapl) >= 0) return 3;
#endif
    return 0;
}
