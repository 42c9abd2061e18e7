// HDF5's cache configuration, and the settings that are laid over it.
#ifndef PROFTUNE_SETTINGS_HPP
#define PROFTUNE_SETTINGS_HPP

#include <optional>
#include <vector>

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

    static Settings empty() { return detail::make<Settings>(proftune_settings_new); }
    static Settings open(const Path &path) { return detail::make<Settings>(proftune_settings_open, path.c_str()); }
    static Settings parse(Text toml) { return detail::make<Settings>(proftune_settings_parse, toml); }
    static Settings from_config(const CacheConfig &config) {
        return detail::make<Settings>(proftune_settings_from_config, &config);
    }
    static Settings copy(const proftune_settings *borrowed) {
        return detail::make<Settings>(proftune_settings_copy, borrowed);
    }

    // A value is spelt as in a file, but without quotes.
    void set(Text name, Text value) { detail::check(proftune_settings_set(handle(), name, value)); }
    void unset(Text name) { detail::check(proftune_settings_set(handle(), name, nullptr)); }
    // Empty if the settings leave it alone.
    std::optional<std::string> get(Text name) const {
        char *value = detail::output<char *>(proftune_settings_get, handle(), name);
        return value ? std::optional<std::string>(detail::take_text(value)) : std::nullopt;
    }
    void validate() const { detail::check(proftune_settings_validate(handle())); }
    void add_file_section(Text pattern, const Settings &section) {
        detail::check(proftune_settings_add_file_section(handle(), pattern, section.handle()));
    }
    void add_dataset_section(Text pattern, const Settings &section) {
        detail::check(proftune_settings_add_dataset_section(handle(), pattern, section.handle()));
    }

    Settings for_dataset(Text path) const {
        return detail::make<Settings>(proftune_settings_for_dataset, handle(), path);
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
    std::vector<proftune_property> properties() const {
        std::vector<proftune_property> all;
        for (;;) {
            const auto next = detail::output<proftune_property>(proftune_settings_property, handle(), all.size());
            if (!next.name) return all;
            all.push_back(next);
        }
    }

    void write(const Path &path) const { detail::check(proftune_settings_write(handle(), path.c_str())); }
    std::string emit(proftune_language language) const {
        return detail::text(proftune_settings_emit, handle(), language);
    }
    std::string json() const { return detail::text(proftune_settings_json, handle()); }
};

}  // namespace proftune

#endif
