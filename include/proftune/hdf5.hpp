// The calls of proftune_hdf5.h, with exceptions. Compiled with the HDF5 that your program is built against.
#ifndef PROFTUNE_HDF5_HPP
#define PROFTUNE_HDF5_HPP

#include "../proftune_hdf5.h"
#include "settings.hpp"

namespace proftune {
namespace detail {

inline void check_hdf5(herr_t result) {
    if (result < 0) throw Error(PROFTUNE_ERROR_ARGUMENT, "HDF5 refused a call on the access list");
}

}  // namespace detail

// Static like the C calls, since two files of a program may each have their own HDF5.
namespace hdf5 {

static inline CacheConfig get(hid_t fapl) {
    CacheConfig config;
    detail::check_hdf5(proftune_hdf5_get(fapl, &config));
    return config;
}

// This and the next judge the configuration first, so that the error can say what is wrong with it.
static inline void set(const CacheConfig &config, hid_t fapl) {
    validate(config);
    detail::check_hdf5(proftune_hdf5_set(&config, fapl));
}

static inline void apply(const Settings &settings, hid_t fapl) {
    validate(settings.apply(get(fapl)));
    detail::check_hdf5(proftune_hdf5_apply(settings.handle(), fapl));
}

static inline void apply_to_dataset(const Settings &settings, hid_t dapl) {
    detail::check_hdf5(proftune_hdf5_apply_to_dataset(settings.handle(), dapl));
}

}  // namespace hdf5
}  // namespace proftune

#endif
