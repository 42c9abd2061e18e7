/* A plugin that brings HDF5 into plugin_host.c, which has none of its own. */
#include <hdf5.h>
#include <stdio.h>

void while_loading(void);

__attribute__((constructor)) static void loaded(void) { while_loading(); }
__attribute__((destructor)) static void unloaded(void) { puts("unloaded"); }

/* Prints the version of the library that this was linked to, the size of the cache, and the files open in that library. */
hid_t plugin_create(const char *path) {
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    size_t limit = 0;
    H5Gclose(H5Gcreate2(file, "group", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    H5Fget_mdc_size(file, &limit, NULL, NULL, NULL);
    printf("%d.%d.%d %zu %zd\n", H5_VERS_MAJOR, H5_VERS_MINOR, H5_VERS_RELEASE, limit,
           H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_FILE));
    return file;
}

/* As a tail call, this returns straight to the host. */
herr_t plugin_close(hid_t file) { return H5Fclose(file); }

int plugin_touch(hid_t file) { return H5Iinc_ref(file) == 2 && H5Idec_ref(file) == 1; }
