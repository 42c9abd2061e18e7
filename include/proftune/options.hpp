// Option structs, progress callbacks and command lines, as the C API wants them.
#ifndef PROFTUNE_OPTIONS_HPP
#define PROFTUNE_OPTIONS_HPP

#include <exception>
#include <functional>
#include <vector>

#include "core.hpp"

namespace proftune {

// Runs on the calling thread. An exception from it cancels the call, which then throws it on.
using Progress = std::function<void(const proftune_progress &)>;

// A program and its arguments.
using Command = std::vector<std::string>;

// A C option struct with its size set and all else at its default.
template <class C>
struct Options : C {
    Options() noexcept : C{} { this->size = sizeof(C); }
};

template <class C>
struct WatchedOptions : Options<C> {
    // If set, it takes the place of on_progress.
    Progress progress;
};

using OpenOptions = WatchedOptions<proftune_open_options>;
using ReportOptions = WatchedOptions<proftune_report_options>;
using RunOptions = WatchedOptions<proftune_run_options>;

namespace detail {

// Carries a callback's exception around the C frames, which it must not unwind.
class Watcher {
public:
    explicit Watcher(const Progress &progress) noexcept : progress_(progress) {}

    proftune_progress_callback callback() const noexcept { return progress_ ? report : nullptr; }

    template <class C>
    C watch(C options) noexcept {
        if (progress_) {
            options.on_progress = report;
            options.progress_data = this;
        }
        return options;
    }

    void finish(proftune_status status) const {
        if (thrown_) std::rethrow_exception(thrown_);
        check(status);
    }

private:
    static int report(const proftune_progress *progress, void *data) noexcept {
        auto &self = *static_cast<Watcher *>(data);
        try {
            if (!self.thrown_) self.progress_(*progress);
        } catch (...) {
            self.thrown_ = std::current_exception();
        }
        return self.thrown_ != nullptr;
    }

    const Progress &progress_;
    std::exception_ptr thrown_;
};

// For a call whose last parameters are its options and the object that it makes.
template <class Object, class C, class Call, class... Inputs>
Object make_watched(const WatchedOptions<C> &options, Call call, const Inputs &...inputs) {
    Watcher watcher(options.progress);
    const C watched = watcher.watch<C>(options);
    typename Object::Handle *handle = nullptr;
    const proftune_status status = call(inputs..., &watched, &handle);
    // Owned first, since the call may have succeeded after the callback threw.
    Object object(handle);
    watcher.finish(status);
    return object;
}

// For a call that ends with its options.
template <class C, class Call, class... Inputs>
void call_watched(const WatchedOptions<C> &options, Call call, const Inputs &...inputs) {
    Watcher watcher(options.progress);
    const C watched = watcher.watch<C>(options);
    watcher.finish(call(inputs..., &watched));
}

inline std::vector<const char *> argv(const Command &command) {
    std::vector<const char *> words;
    for (const std::string &word : command) words.push_back(word.c_str());
    words.push_back(nullptr);
    return words;
}

// For a call that runs a program and gives its exit status.
template <class C, class Call, class... Inputs>
int launch(const WatchedOptions<C> &options, Call call, const Command &command, const Inputs &...inputs) {
    Watcher watcher(options.progress);
    const C watched = watcher.watch<C>(options);
    int exit_status = -1;
    watcher.finish(call(argv(command).data(), inputs..., &watched, &exit_status));
    return exit_status;
}

}  // namespace detail
}  // namespace proftune

#endif
