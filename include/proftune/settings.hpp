// HDF5's cache configuration, and the settings that are laid over it.
#ifndef PROFTUNE_SETTINGS_HPP
#define PROFTUNE_SETTINGS_HPP

#include <optional>

#include "core.hpp"

namespace proftune {

using CacheConfig = proftune_cache_config;

inline CacheConfig default_config() { return detail::output<CacheConfig>(proftune_cache_config_default); }
inline CacheConfig default_parallel_config() {
    return detail::output<CacheConfig>(proftune_cache_config_default_parallel);
}
inline void validate(const CacheConfig &config) { detail::check(proftune_cache_config_validate(&config)); }
inline std::string json(const CacheConfig &config) { return detail::text(proftune_cache_config_json, &config); }

// The values of H5Pget_cache.
struct ChunkCache {
    size_t nslots;
    size_t nbytes;
    double w0;
};

class Settings : public detail::Owner<proftune_settings, proftune_settings_free> {
public:
    using Owner::Owner;

    static Settings open(const Path &path) { return detail::make<Settings>(proftune_settings_open, path.c_str()); }
    static Settings parse(Text toml) { return detail::make<Settings>(proftune_settings_parse, toml); }
    static Settings from_config(const CacheConfig &config) {
        return detail::make<Settings>(proftune_settings_from_config, &config);
    }
    static Settings copy(const proftune_settings *borrowed) {
        return detail::make<Settings>(proftune_settings_copy, borrowed);
    }

    Settings for_file(const Path &path) const {
        return detail::make<Settings>(proftune_settings_for_file, handle(), path.c_str());
    }
    [[nodiscard]] CacheConfig apply(CacheConfig config) const {
        detail::check(proftune_settings_apply(handle(), &config));
        return config;
    }
    [[nodiscard]] ChunkCache apply_chunk_cache(ChunkCache cache) const {
        detail::check(proftune_settings_apply_chunk_cache(handle(), &cache.nslots, &cache.nbytes, &cache.w0));
        return cache;
    }
    // Empty if the settings leave it alone.
    std::optional<bool> evict_on_close() const {
        const int evicts = detail::output<int>(proftune_settings_evict_on_close, handle());
        return evicts < 0 ? std::nullopt : std::optional<bool>(evicts == 1);
    }

    void write(const Path &path) const { detail::check(proftune_settings_write(handle(), path.c_str())); }
    std::string emit(proftune_language language) const {
        return detail::text(proftune_settings_emit, handle(), language);
    }
    std::string json() const { return detail::text(proftune_settings_json, handle()); }
};

}  // namespace proftune

#endif
