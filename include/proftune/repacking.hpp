// Rewriting an HDF5 file in the layout that suits its readers.
#ifndef PROFTUNE_REPACKING_HPP
#define PROFTUNE_REPACKING_HPP

#include "tuning.hpp"

namespace proftune {

using RepackOptions = WatchedOptions<proftune_repack_options>;

class Repacking : public detail::Report<proftune_repacking, proftune_repacking_free, proftune_repacking_result,
                                        proftune_repacking_get, proftune_repacking_render> {
public:
    using Report::Report;

    bool is_written() const { return result().why_not_written == nullptr; }

    void report(const Path &path) const { detail::check(proftune_repacking_report(handle(), path.c_str())); }
};

// With an empty command, the recordings among the options decide, and the gain is a prediction.
inline Repacking repack(const Path &file, const Path &out, const Command &command, const RepackOptions &options = {}) {
    const std::vector<const char *> words = detail::argv(command);
    const char *const *argv = command.empty() ? nullptr : words.data();
    return detail::make_watched<Repacking>(options, proftune_repack, file.c_str(), out.c_str(), argv);
}

}  // namespace proftune

#endif
