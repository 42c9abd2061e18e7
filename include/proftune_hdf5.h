// Applies proftune's settings with the HDF5 that your program is built against. MIT or Apache-2.0.
//
//     hid_t fapl = H5Pcreate(H5P_FILE_ACCESS);
//     if (proftune_hdf5_apply(settings, fapl) < 0) ...
//     hid_t file = H5Fopen(path, H5F_ACC_RDONLY, fapl);
//
// Each function returns a negative value on failure, as HDF5's do.
#ifndef PROFTUNE_HDF5_H
#define PROFTUNE_HDF5_H

#include <assert.h>
#include <hdf5.h>
#include <stddef.h>
#include <string.h>

#include "proftune.h"

#define PROFTUNE_SAME_FIELD(name)                                                                      \
    static_assert(offsetof(proftune_cache_config, name) == offsetof(H5AC_cache_config_t, name) &&      \
                      sizeof(((proftune_cache_config *)0)->name) == sizeof(((H5AC_cache_config_t *)0)->name), \
                  "this HDF5 lays out " #name " differently")
static_assert(sizeof(proftune_cache_config) == sizeof(H5AC_cache_config_t), "this HDF5's struct has another size");
PROFTUNE_SAME_FIELD(version);
PROFTUNE_SAME_FIELD(rpt_fcn_enabled);
PROFTUNE_SAME_FIELD(open_trace_file);
PROFTUNE_SAME_FIELD(close_trace_file);
PROFTUNE_SAME_FIELD(trace_file_name);
PROFTUNE_SAME_FIELD(evictions_enabled);
PROFTUNE_SAME_FIELD(set_initial_size);
PROFTUNE_SAME_FIELD(initial_size);
PROFTUNE_SAME_FIELD(min_clean_fraction);
PROFTUNE_SAME_FIELD(max_size);
PROFTUNE_SAME_FIELD(min_size);
PROFTUNE_SAME_FIELD(epoch_length);
PROFTUNE_SAME_FIELD(incr_mode);
PROFTUNE_SAME_FIELD(lower_hr_threshold);
PROFTUNE_SAME_FIELD(increment);
PROFTUNE_SAME_FIELD(apply_max_increment);
PROFTUNE_SAME_FIELD(max_increment);
PROFTUNE_SAME_FIELD(flash_incr_mode);
PROFTUNE_SAME_FIELD(flash_multiple);
PROFTUNE_SAME_FIELD(flash_threshold);
PROFTUNE_SAME_FIELD(decr_mode);
PROFTUNE_SAME_FIELD(upper_hr_threshold);
PROFTUNE_SAME_FIELD(decrement);
PROFTUNE_SAME_FIELD(apply_max_decrement);
PROFTUNE_SAME_FIELD(max_decrement);
PROFTUNE_SAME_FIELD(epochs_before_eviction);
PROFTUNE_SAME_FIELD(apply_empty_reserve);
PROFTUNE_SAME_FIELD(empty_reserve);
PROFTUNE_SAME_FIELD(dirty_bytes_threshold);
PROFTUNE_SAME_FIELD(metadata_write_strategy);
#undef PROFTUNE_SAME_FIELD

// Reads the configuration of a file access list.
static inline herr_t proftune_hdf5_get(hid_t fapl, proftune_cache_config *config) {
    H5AC_cache_config_t theirs;
    memset(&theirs, 0, sizeof theirs);
    theirs.version = H5AC__CURR_CACHE_CONFIG_VERSION;
    if (!config || H5Pget_mdc_config(fapl, &theirs) < 0) return -1;
    memcpy(config, &theirs, sizeof theirs);
    return 0;
}

// Sets all 30 fields of a file access list. If they are not valid, proftune_last_error() says why.
static inline herr_t proftune_hdf5_set(const proftune_cache_config *config, hid_t fapl) {
    H5AC_cache_config_t theirs;
    if (proftune_cache_config_validate(config) != PROFTUNE_OK) return -1;
    memcpy(&theirs, config, sizeof theirs);
    return H5Pset_mdc_config(fapl, &theirs);
}

// Lays settings over a file access list's own. If the two clash, proftune_last_error() says how. For settings with
// sections, call proftune_settings_for_file first. A build of HDF5 that refuses evict-on-close gets the rest.
static inline herr_t proftune_hdf5_apply(const proftune_settings *settings, hid_t fapl) {
    proftune_cache_config config;
    proftune_property property;
    size_t nslots, nbytes, size, index = 0;
    double w0;
    int evicts;
    if (proftune_hdf5_get(fapl, &config) < 0 || H5Pget_cache(fapl, NULL, &nslots, &nbytes, &w0) < 0) return -1;
    if (proftune_settings_apply(settings, &config) != PROFTUNE_OK ||
        proftune_settings_apply_chunk_cache(settings, &nslots, &nbytes, &w0) != PROFTUNE_OK ||
        proftune_settings_evict_on_close(settings, &evicts) != PROFTUNE_OK)
        return -1;
    if (evicts >= 0) {
        H5E_BEGIN_TRY { H5Pset_evict_on_close(fapl, evicts == 1); } H5E_END_TRY
    }
    while (proftune_settings_property(settings, index++, &property) == PROFTUNE_OK && property.name) {
        if (H5Pget_size(fapl, property.name, &size) < 0 || size != property.size) return -1;
        if (H5Pset(fapl, property.name, &property.value) < 0) return -1;
    }
    return H5Pset_cache(fapl, 0, nslots, nbytes, w0) < 0 ? -1 : proftune_hdf5_set(&config, fapl);
}

// Sets the chunk cache of a dataset access list from the result of proftune_settings_for_dataset. A value that the
// settings leave alone is then the file's.
static inline herr_t proftune_hdf5_apply_to_dataset(const proftune_settings *settings, hid_t dapl) {
    size_t nslots = H5D_CHUNK_CACHE_NSLOTS_DEFAULT, nbytes = H5D_CHUNK_CACHE_NBYTES_DEFAULT;
    double w0 = H5D_CHUNK_CACHE_W0_DEFAULT;
    if (proftune_settings_apply_chunk_cache(settings, &nslots, &nbytes, &w0) != PROFTUNE_OK) return -1;
    return H5Pset_chunk_cache(dapl, nslots, nbytes, w0);
}

#endif
