// Configurations and settings, against the real library.
#include "check.h"

#include <proftune_hdf5.h>
#include <unistd.h>

static void defaults_are_hdf5s(void) {
    proftune_cache_config ours, theirs;
    hid_t fapl = H5Pcreate(H5P_FILE_ACCESS);
    OK(proftune_cache_config_default(&ours));
    CHECK(proftune_hdf5_get(fapl, &theirs) >= 0);
    CHECK(ours.initial_size == theirs.initial_size && ours.max_size == theirs.max_size);
    CHECK(ours.decr_mode == theirs.decr_mode && ours.decr_mode == PROFTUNE_DECR_AGE_OUT_WITH_THRESHOLD);
    CHECK(proftune_hdf5_set(&ours, fapl) >= 0);
    OK(proftune_cache_config_default_parallel(&ours));
    CHECK(ours.min_clean_fraction == 0.3);
    H5Pclose(fapl);
}

static void settings_reach_the_access_list(void) {
    proftune_settings *settings, *again;
    char path[] = "settings-XXXXXX", *text;
    close(mkstemp(path));
    OK(proftune_settings_parse("max_size = '64MiB'\ndecr_mode = 'off'", &settings));
    OK(proftune_settings_write(settings, path));
    OK(proftune_settings_open(path, &again));
    unlink(path);
    OK(proftune_settings_emit(again, PROFTUNE_LANGUAGE_C, &text));
    check_text(text, "config.decr_mode = H5C_decr__off;");

    H5AC_cache_config_t real;
    real.version = H5AC__CURR_CACHE_CONFIG_VERSION;
    hid_t fapl = H5Pcreate(H5P_FILE_ACCESS);
    CHECK(proftune_hdf5_apply(again, fapl) >= 0 && H5Pget_mdc_config(fapl, &real) >= 0);
    CHECK(real.max_size == 64 << 20 && real.decr_mode == H5C_decr__off && real.min_size == 1 << 20);
    H5Pclose(fapl);
    proftune_settings_free(settings);
    proftune_settings_free(again);
}

static void a_clash_changes_nothing(void) {
    proftune_cache_config config;
    proftune_settings *settings;
    char *text;
    OK(proftune_cache_config_default(&config));
    config.min_size = config.initial_size = 16 << 20;
    OK(proftune_settings_parse("max_size = '4M'", &settings));
    FAILS(proftune_settings_apply(settings, &config), PROFTUNE_ERROR_CONFIG, "min_size is 16 MiB");
    OK(proftune_cache_config_json(&config, &text));
    check_text(text, "\"max_size\": 33554432");
    proftune_settings_free(settings);

    OK(proftune_settings_from_config(&config, &settings));
    OK(proftune_settings_emit(settings, PROFTUNE_LANGUAGE_TOML, &text));
    check_text(text, "min_size = 16777216");
    proftune_settings_free(settings);
}

static void apply_a_section(void) {
    proftune_settings *settings, *for_shard;
    char *text;
    size_t nslots, nbytes;
    int evicts;
    OK(proftune_settings_parse("rdcc_nslots = 77\n[files.'shard*']\nrdcc_nbytes = '3M'\nevict_on_close = true", &settings));
    OK(proftune_settings_evict_on_close(settings, &evicts));
    CHECK(evicts == -1);
    OK(proftune_settings_json(settings, &text));
    check_text(text, "\"shard*\"");
    OK(proftune_settings_for_file(settings, "run/shard_7.h5", &for_shard));
    hid_t list = H5Pcreate(H5P_FILE_ACCESS);
    hbool_t is_set = 0;
    CHECK(proftune_hdf5_apply(for_shard, list) >= 0 && H5Pget_evict_on_close(list, &is_set) >= 0 && is_set);
    CHECK(H5Pget_cache(list, NULL, &nslots, &nbytes, NULL) >= 0 && nslots == 77 && nbytes == 3 << 20);
    H5Pclose(list);
    proftune_settings_free(for_shard);
    proftune_settings_free(settings);
}

static void set_by_name(void) {
    proftune_settings *settings, *section, *for_file, *for_dataset;
    char *text;
    OK(proftune_settings_new(&settings));
    OK(proftune_settings_new(&section));
    OK(proftune_settings_set(settings, "min_size", "64MiB"));
    FAILS(proftune_settings_validate(settings), PROFTUNE_ERROR_CONFIG, "min_size is 64 MiB");
    OK(proftune_settings_set(settings, "min_size", NULL));
    OK(proftune_settings_get(settings, "min_size", &text));
    CHECK(!text);
    FAILS(proftune_settings_set(settings, "rdcc_bytes", "1"), PROFTUNE_ERROR_ARGUMENT, "rdcc_nbytes");
    OK(proftune_settings_set(section, "rdcc_nbytes", "3K"));
    OK(proftune_settings_add_dataset_section(section, "t*", section));
    OK(proftune_settings_set(section, "rdcc_nbytes", "1K"));
    OK(proftune_settings_add_file_section(settings, "*.nc", section));
    OK(proftune_settings_for_file(settings, "a.nc", &for_file));
    OK(proftune_settings_for_dataset(for_file, "/air/t2m", &for_dataset));
    OK(proftune_settings_get(for_dataset, "rdcc_nbytes", &text));
    check_text(text, "3072");
    proftune_settings_free(for_dataset);
    proftune_settings_free(for_file);
    proftune_settings_free(section);
    proftune_settings_free(settings);
}

int main(void) {
    set_by_name();
    apply_a_section();
    char version[32];
    snprintf(version, sizeof version, "%d.%d.%d", PROFTUNE_VERSION_MAJOR, PROFTUNE_VERSION_MINOR, PROFTUNE_VERSION_PATCH);
    CHECK(!strcmp(proftune_version(), version));
    defaults_are_hdf5s();
    settings_reach_the_access_list();
    a_clash_changes_nothing();
    return 0;
}
