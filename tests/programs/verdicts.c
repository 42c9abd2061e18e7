/* Prints the default configuration, then H5Pset_mdc_config's verdict on each struct read from stdin.
 * Including proftune_hdf5.h checks the layout, field by field, against this HDF5. */
#include <proftune_hdf5.h>
#include <stdio.h>

int main(void) {
    proftune_cache_config config;
    hid_t fapl = H5Pcreate(H5P_FILE_ACCESS);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    if (proftune_hdf5_get(fapl, &config) < 0) return 1;
    fwrite(&config, sizeof config, 1, stdout);
    for (H5AC_cache_config_t given; fread(&given, sizeof given, 1, stdin) == 1;)
        putchar(H5Pset_mdc_config(fapl, &given) >= 0);
    return 0;
}
