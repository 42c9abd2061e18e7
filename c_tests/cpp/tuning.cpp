// Settings, HDF5's lists, recording, replaying and tuning; and ownership and callbacks, which all areas share.
#include "check.hpp"

#include <proftune/advice.hpp>
#include <proftune/hdf5.hpp>

using namespace proftune;

static_assert(!std::is_copy_constructible_v<Settings> && std::is_nothrow_move_assignable_v<Settings>);

template <class T, class = void>
constexpr bool lends = false;
template <class T>
constexpr bool lends<T, std::void_t<decltype(std::declval<T>().result())>> = true;
static_assert(lends<const Tuning &> && !lends<Tuning>, "a temporary must not lend");

static void settings_and_ownership() {
    CHECK(has(version(), std::to_string(PROFTUNE_VERSION_MAJOR) + "." + std::to_string(PROFTUNE_VERSION_MINOR)));
    CacheConfig config = default_config();
    CHECK(config.max_size == 32 << 20 && default_parallel_config().min_clean_fraction > config.min_clean_fraction);
    CHECK(has(json(config), "33554432") && has(Settings::from_config(config).json(), "epoch_length"));
    config.epoch_length = 1;
    THROWS(validate(config), PROFTUNE_ERROR_CONFIG, "epoch_length");

    Settings::parse("max_size = '64M'\nevict_on_close = true"s).write("cache.toml");
    Settings first = Settings::open("cache.toml").for_file("any.h5");
    CHECK(first.apply(default_config()).max_size == 64 << 20 && first.evict_on_close() == true);
    CHECK(first.apply_chunk_cache({521, 1024, 0.75}).nbytes == 1024 && !Settings::parse("").evict_on_close());
    CHECK(has(first.emit(PROFTUNE_LANGUAGE_C), "H5Pset_mdc_config"));
    THROWS(Settings::open("absent.toml"), PROFTUNE_ERROR_IO, "absent.toml");

    Settings second = std::move(first);
    CHECK(second && !first);
    THROWS(first.json(), PROFTUNE_ERROR_ARGUMENT, "NULL");
    first = Settings(second.release());
    CHECK(!second && has(first.json(), "67108864"));
}

static void settings_by_name() {
    Settings settings = Settings::empty(), file = Settings::empty(), dataset = Settings::empty();
    dataset.set("rdcc_nbytes", "3K");
    file.add_dataset_section("t*", dataset);
    settings.add_file_section("*.nc", file);
    settings.set("min_size", "64MiB"s);
    THROWS(settings.validate(), PROFTUNE_ERROR_CONFIG, "min_size is 64 MiB");
    settings.unset("min_size");
    CHECK(!settings.get("min_size") && settings.properties().empty());
    const Settings own = settings.for_file("a.nc").for_dataset("/air/t2m");
    const hid_t dapl = H5Pcreate(H5P_DATASET_ACCESS);
    size_t nbytes = 0;
    hdf5::apply_to_dataset(own, dapl);
    CHECK(own.get("rdcc_nbytes") == "3072" && H5Pget_chunk_cache(dapl, nullptr, &nbytes, nullptr) >= 0 && nbytes == 3072);
    H5Pclose(dapl);
}

static void recording_to_hdf5(const Path &path) {
    const Recording recording = Recording::open(path);
    const Replay replay = recording.replay();
    const proftune_file_replay &file = files(replay.result())[0];
    uint64_t misses = 0;
    for (const auto &type : by_type(file)) misses += type.misses;
    CHECK(misses == 148 && timeline(file).end()[-1].misses == 148 && datasets(replay.result()).empty());
    CHECK(has(replay.render(PROFTUNE_FORM_JSON), "\"accesses\":331"));

    const Tuning tuning = recording.tune();
    CHECK(advice(tuning.result())[0].rule == "cache_entry_too_large"sv && has(tuning.render(), "What to set"));
    Facts facts;
    facts.assert_replay(replay);
    CHECK(has(facts.render(), "names.h5"));
    facts.assert_tuning(tuning);
    CHECK(has(facts.advise().render(), "local heap"));

    const hid_t fapl = H5Pcreate(H5P_FILE_ACCESS);
    CHECK(reports(tuning, "max_size = 134217728"));
    hdf5::apply(tuning.recommended_settings(), fapl);
    CacheConfig config = hdf5::get(fapl);
    CHECK(config.max_size == 128 << 20);
    config.min_size = config.initial_size = 64 << 20;
    hdf5::set(config, fapl);
    THROWS(hdf5::apply(Settings::parse("max_size = '8M'"), fapl), PROFTUNE_ERROR_CONFIG, "max_size");
    H5Pclose(fapl);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    THROWS(hdf5::get(fapl), PROFTUNE_ERROR_ARGUMENT, "HDF5 refused");
}

static void a_program(const std::string &workload) {
    const Command reading{workload, "run", "text.h5"};
    CHECK(run({workload, "make", "text.h5"}) == 0);
    THROWS(run({}), PROFTUNE_ERROR_ARGUMENT, "");

    const Settings small = Settings::parse("initial_size = '256K'\nmin_size = '256K'\nmax_size = '256K'");
    RunOptions running;
    running.settings = small.handle();
    CHECK(record(reading, "recording", running) == 0);
    const Replay replay = Recording::open("recording").replay();
    CHECK(files(replay.result())[0].final_max_size == 256 << 10);
    running.progress = stop;
    STOPS(run(reading, running), PROFTUNE_STAGE_RUNNING);

    int stages = 0;
    TuneOptions options;
    options.no_verify = 1;
    options.progress = [&](const proftune_progress &progress) { stages |= 1 << progress.stage; };
    const Tuning tuning = tune(reading, options);
    CHECK(stages == 7 && !tuning.result().measured_baseline && !frontier(tuning.result()).empty());
    options.progress = stop;
    STOPS(tune(reading, options), PROFTUNE_STAGE_RUNNING);
    options.progress = nullptr;
    options.on_progress = [](const proftune_progress *, void *) { return 1; };
    THROWS(tune(reading, options), PROFTUNE_ERROR_CANCELLED, "cancelled");
}

int main(int argc, char **argv) {
    CHECK(argc == 4);
    Scratch scratch;
    settings_and_ownership();
    settings_by_name();
    recording_to_hdf5(argv[2]);
    a_program(argv[1]);
}
