// Recording, replaying and tuning an HDF5 program's caches.
#ifndef PROFTUNE_TUNING_HPP
#define PROFTUNE_TUNING_HPP

#include "explanation.hpp"
#include "options.hpp"
#include "settings.hpp"

namespace proftune {

using ReplayOptions = WatchedOptions<proftune_replay_options>;
using TuneOptions = WatchedOptions<proftune_tune_options>;

class Replay : public detail::Report<proftune_replay, proftune_replay_free, proftune_replay_result,
                                     proftune_replay_get, proftune_replay_render> {
public:
    using Report::Report;
};

class Tuning : public detail::Report<proftune_tuning, proftune_tuning_free, proftune_tuning_result,
                                     proftune_tuning_get, proftune_tuning_render> {
public:
    using Report::Report;

    Settings recommended_settings() const { return Settings::copy(result().recommended->settings); }
    // Empty if the recording has no call log.
    std::optional<Explanation> explanation() const {
        const proftune_explanation *borrowed = result().explanation;
        return borrowed ? std::optional(Explanation::copy(borrowed)) : std::nullopt;
    }

    void report(const Path &path) const { detail::check(proftune_tuning_report(handle(), path.c_str())); }
};

class Recording : public detail::Owner<proftune_recording, proftune_recording_free> {
public:
    using Owner::Owner;

    static Recording open(const Path &path) { return detail::make<Recording>(proftune_recording_open, path.c_str()); }

    Explanation explain(const ExplainOptions &options = {}) const {
        return detail::make_watched<Explanation>(options, proftune_recording_explain, handle());
    }
    Replay replay(const ReplayOptions &options = {}) const {
        return detail::make_watched<Replay>(options, proftune_recording_replay, handle());
    }
    Tuning tune(const TuneOptions &options = {}) const {
        return detail::make_watched<Tuning>(options, proftune_recording_tune, handle());
    }
};

inline Tuning tune(const Command &command, const TuneOptions &options = {}) {
    return detail::make_watched<Tuning>(options, proftune_tune, detail::argv(command).data());
}

// These three give the program's exit status.
[[nodiscard]] inline int run(const Command &command, const RunOptions &options = {}) {
    return detail::launch(options, proftune_run, command);
}

[[nodiscard]] inline int record(const Command &command, const Path &folder, const RunOptions &options = {}) {
    return detail::launch(options, proftune_record, command, folder.c_str());
}

[[nodiscard]] inline int record_calls(const Command &command, const Path &folder, const RunOptions &options = {}) {
    return detail::launch(options, proftune_record_calls, command, folder.c_str());
}

}  // namespace proftune

#endif
